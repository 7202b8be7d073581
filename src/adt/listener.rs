//! Waiting for a run to stop.

use std::time::Duration;

use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::call::{ASX, Call, Query, Request, Response};
use super::error::Result;
use super::traffic::EMPTY_POLL;
use super::verbatim::Verbatim;
use super::xml::List;

/// Under the 60 s after which an ICM or a proxy usually cuts a request.
const POLL_SECONDS: u64 = 50;
const POLL_DEADLINE: Duration = Duration::from_secs(POLL_SECONDS + 30);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    User,
    Terminal,
}

/// Whose runs are caught, and who catches them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub mode: Mode,
    pub user: String,
    pub terminal_id: String,
    pub ide_id: String,
}

impl Identity {
    pub(super) fn mode_name(&self) -> &'static str {
        if self.mode == Mode::User { "user" } else { "terminal" }
    }

    pub(super) fn named_in(&self, request: Request) -> Request {
        let request = request.query("debuggingMode", self.mode_name()).query("requestUser", &self.user);
        request.query("terminalId", &self.terminal_id).query("ideId", &self.ide_id)
    }

    pub fn subject(&self) -> String {
        if self.mode == Mode::User { self.user.clone() } else { format!("terminal {}", self.terminal_id) }
    }
}

/// A stopped run that waits to be attached.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "SCREAMING_SNAKE_CASE")]
pub struct Hit {
    pub debuggee_id: String,
    pub debuggee_user: String,
    pub instance_name: String,
    pub uri: String,
    pub dump_uri: String,
    /// The whole answer that it came in.
    #[serde(skip)]
    pub answer: Verbatim,
    dbgee_kind: String,
    is_attach_impossible: String,
}

impl Hit {
    pub fn is_post_mortem(&self) -> bool {
        self.dbgee_kind.contains("MORTEM")
    }

    pub fn can_attach(&self) -> bool {
        self.is_attach_impossible != "true"
    }
}

fn request(method: Method, identity: &Identity) -> Request {
    identity.named_in(Request::new(method, "/debugger/listeners"))
}

/// Fails as `Conflict` if another IDE listens.
pub fn check_conflict(identity: &Identity) -> Query<()> {
    request(Method::GET, identity).query("checkConflict", true).meaning("no other debugger listens").read_only()
}

pub fn is_registered(identity: &Identity) -> Query<bool> {
    let call = request(Method::GET, identity).query("checkConflict", false).reading(|_| Ok(true)).if_not_found(false);
    call.explained(|is_registered| if *is_registered { "a listener is registered" } else { "no listener yet" }.into())
        .read_only()
}

pub fn poll(identity: &Identity, take_over: bool) -> Call<Vec<Hit>> {
    let mut request = request(Method::POST, identity).accept(ASX).query("timeout", POLL_SECONDS).once();
    if !take_over {
        request = request.query("checkConflict", true).query("isNotifiedOnConflict", true);
    }
    let call = request.deadline(Some(POLL_DEADLINE)).reading(hits);
    call.explained(|hits| hits.first().map_or(EMPTY_POLL.into(), |hit| format!("a run stopped at {}", hit.uri)))
}

/// The runs that have stopped and wait to be attached, for when a poll's answer may have been lost.
pub fn waiting() -> Call<Vec<Hit>> {
    Request::debugger("getDebuggeeSessions")
        .accept(ASX)
        .reading(hits)
        .explained(|hits| format!("{} runs wait", hits.len()))
}

fn hits(response: &Response) -> Result<Vec<Hit>> {
    let hits = response.data::<List<Hit>>()?.items.into_iter();
    Ok(hits.map(|hit| Hit { answer: response.body.as_str().into(), ..hit }).collect())
}

pub fn delete(identity: &Identity) -> Call<()> {
    request(Method::DELETE, identity).meaning("listener deleted").if_not_found(())
}

/// Some releases find a listener only by its user.
pub fn delete_by_user(identity: &Identity) -> Call<()> {
    let request = Request::new(Method::DELETE, "/debugger/listeners").query("debuggingMode", "user");
    request.query("requestUser", &identity.user).meaning("listener deleted").if_not_found(())
}
