//! The debugger as MCP tools: on stdio, and on the bridge of an open debugger.

mod adt_api;
mod approvals;
mod arguments;
mod blanks;
mod bridge;
mod callers;
mod core;
mod elicitation;
mod host;
mod prompts;
mod server;
mod sharing;
mod tool;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

pub use bridge::Bridge;
pub use host::Limits;
pub use server::serve_stdio;
pub use sharing::{Purpose, Reach, Relay, ScreenOwnership};

use crate::config::ToolSet;
use crate::engine::{Asker, BreakpointId, Engine, Error};
use host::Memory;
use tool::{Effect, Tool};

/// Every call is answered within 50 s, because clients give up at 60 s.
const MAX_CALL: Duration = Duration::from_millis(49_700);
/// A wait ends sooner, so that there is time to describe what it has found.
const MAX_WAIT: Duration = Duration::from_secs(49);

/// One call of a tool, as it travels to the owner.
#[derive(Clone, Serialize, Deserialize)]
struct Invocation {
    tools: ToolSet,
    limits: Limits,
    /// This tells clients apart, since each is told only what is news to it.
    client: String,
    name: String,
    arguments: JsonObject,
    /// The client's relative paths start here.
    folder: String,
    /// How long the call has been on its way.
    waited: Duration,
    /// Whether the client offers to ask its person.
    #[serde(default)]
    can_ask: bool,
    /// An owner in another process makes its own, which asks over the connection.
    #[serde(skip)]
    asker: Option<Asker>,
}

impl Invocation {
    fn effect(&self) -> Effect {
        let tool = tools_of(self.tools).iter().find(|tool| tool.listing.name == self.name);
        tool.map_or(Effect::Browses, |tool| tool.effect)
    }
}

/// What a tool works with.
struct Context {
    /// This handle acts as the AI.
    engine: Engine,
    memory: Arc<Mutex<Memory>>,
    /// Whether a person or another client uses the engine too.
    is_shared: bool,
    breakpoints_of_others: Vec<BreakpointId>,
    others_rely_on_breakpoints: bool,
    folder: String,
    /// When the client made the call.
    started: Instant,
}

impl Context {
    /// No wait of this call lasts longer.
    fn last_moment(&self) -> Instant {
        self.started + MAX_WAIT
    }

    fn path(&self, typed: &str) -> PathBuf {
        PathBuf::from(&self.folder).join(crate::config::typed_path(typed))
    }
}

fn tools_of(set: ToolSet) -> &'static [Tool] {
    match set {
        ToolSet::Core => &core::TOOLS,
        ToolSet::AdtApi => &adt_api::TOOLS,
    }
}

/// A failure in the form that the tool set's clients expect.
fn refusal(tools: ToolSet, error: &Error) -> CallToolResult {
    match tools {
        ToolSet::Core => CallToolResult::structured_error(core::failure(error)),
        ToolSet::AdtApi => adt_api::failure("Failed", error),
    }
}

fn with_notice(mut result: CallToolResult, tools: ToolSet, notice: &str) -> CallToolResult {
    match result.structured_content.take() {
        Some(mut value) if tools == ToolSet::Core => {
            value["notice"] = format!("{notice} {}", value["notice"].as_str().unwrap_or_default()).trim_end().into();
            if result.is_error == Some(true) {
                CallToolResult::structured_error(value)
            } else {
                CallToolResult::structured(value)
            }
        }
        _ => {
            result.content.push(ContentBlock::text(notice));
            result
        }
    }
}
