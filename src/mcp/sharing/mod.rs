//! One owner for each system, client and user on a machine.
//!
//! SAP gives a user one listener and one set of breakpoints. So one process holds the `OwnerLock` and has the engine, and
//! every other `abapdbg mcp` relays its calls to that `Owner`. A screen goes before a process without one.

mod connection;
mod owner;
mod ownership;
mod relay;
mod screen;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use relay::{Purpose, Relay};
pub use screen::ScreenOwnership;

use super::Invocation;
use super::host::{ClientStake, Limits};
use crate::config::Level;
use crate::engine::Handover;

/// Whether processes that name this system reach the same one.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Shared,
    /// Each has its own embedded sandbox or recording, so only a screen with a bridge is joined.
    Private,
}

/// The first message on a connection to the owner.
#[derive(Serialize, Deserialize)]
enum Request {
    /// A client joins for as long as the connection is open. The owner sends its `ClientStake` whenever that changes.
    Join { client: String, limits: Limits, earlier: ClientStake },
    /// The owner sends one `Answer`, and before it an `Asks` for each question, to which the client replies.
    Call(Invocation),
    /// A screen asks for the owner's lock. It sends `AiLimits`, and the owner sends `OwnerReport`.
    HandOver,
}

/// What the person at a screen decides for an AI that still holds a run in another process.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct AiLimits {
    is_paused: bool,
    level: Level,
    /// The person has agreed to have that run released.
    takes_over: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct OwnerReport {
    /// Where the run is that keeps the owner from leaving.
    held_run: Option<String>,
    handover: Handover,
}

/// The pauses between looks at an ownership that is changing hands. That usually takes milliseconds.
fn pauses() -> impl Iterator<Item = Duration> {
    let longest = Duration::from_millis(500);
    std::iter::successors(Some(Duration::from_millis(5)), move |pause| Some((*pause * 3 / 2).min(longest)))
}
