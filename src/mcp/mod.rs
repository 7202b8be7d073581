//! The debugger as MCP tools: on stdio, and on the bridge of an open debugger.

mod adt_api;
mod blanks;
mod bridge;
mod core;
mod relay;
mod server;
mod tool;

use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::{CallToolResult, JsonObject};
use serde::{Deserialize, Serialize};

pub use bridge::{Bridge, Claim};
pub use relay::Relay;
pub use server::serve_stdio;

use crate::config::{Level, ToolSet};
use crate::engine::Engine;

/// No tool call waits longer, because clients give up at 60 s.
const MAX_WAIT: std::time::Duration = std::time::Duration::from_secs(50);

/// One call of a tool, as it travels from a relay to a bridge.
#[derive(Clone, Serialize, Deserialize)]
struct Invocation {
    tools: ToolSet,
    /// The client's own limit.
    allow: Option<Level>,
    /// Tells clients apart, since each is told only what is news to it.
    client: String,
    name: String,
    arguments: JsonObject,
}

/// What one client has been told so far.
#[derive(Default)]
struct Memory {
    core: core::Told,
    adt_api: adt_api::Position,
}

/// An engine, with the memories of the clients that use it.
#[derive(Clone)]
struct Host {
    engine: Engine,
    memories: Arc<Mutex<indexmap::IndexMap<String, Arc<Mutex<Memory>>>>>,
}

/// What a tool works with.
struct Context {
    /// Acts as the AI.
    engine: Engine,
    memory: Arc<Mutex<Memory>>,
}

impl Host {
    const MAX_CLIENTS: usize = 64;

    fn new(engine: Engine) -> Self {
        Self { engine, memories: Arc::default() }
    }

    async fn call(&self, Invocation { tools, allow, client, name, mut arguments }: Invocation) -> CallToolResult {
        let memory = {
            let mut memories = self.memories.lock();
            if memories.len() > Self::MAX_CLIENTS {
                memories.shift_remove_index(0);
            }
            let fresh = || Mutex::new(Memory { core: core::Told::new(&self.engine), ..Memory::default() }).into();
            memories.entry(client).or_insert_with(fresh).clone()
        };
        let reason = arguments.shift_remove("reason");
        let context =
            Context { engine: self.engine.as_ai(allow, reason.as_ref().and_then(|reason| reason.as_str())), memory };
        let result = match tools {
            ToolSet::Core => core::call(context, &name, arguments).await,
            ToolSet::AdtApi => adt_api::call(context, &name, arguments).await,
        };
        self.engine.note_ai_call();
        result
    }
}

/// A failure in the form that the tool set's clients expect.
fn refusal(tools: ToolSet, error: &crate::engine::Error) -> CallToolResult {
    match tools {
        ToolSet::Core => CallToolResult::structured_error(core::failure(error)),
        ToolSet::AdtApi => adt_api::failure("Failed", error),
    }
}
