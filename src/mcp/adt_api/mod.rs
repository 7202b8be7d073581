//! The debugging tools of mcp-abap-abap-adt-api, with its names and shapes, as a thin mapping over the engine.

mod browsing;
mod debugger;
mod launching;
mod left_out;
mod listening;
mod position;
mod shapes;

use std::sync::{Arc, LazyLock};

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::{Value, json};

pub use position::Position;

use super::Context;
use super::tool::Effect::{Browses, Destroys, Drives, Reads, Waits};
use super::tool::Tool;
use crate::engine::{Error, Result};

pub const INSTRUCTIONS: &str = "Debugs ABAP on an SAP system. Call debuggerSetBreakpoints, then debuggerListen and, while it \
waits, runClass or unitTestRun. Then debuggerAttach, and read or step. Continue the run when done: it holds a work process.";

/// A tool's `remark` is how the original begins the message of its failure.
pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    vec![
        Tool::new("debuggerListeners", Reads, "Check whether another debugger is listening.", listening::listeners)
            .remark("Failed to get debugger listeners"),
        Tool::new(
            "debuggerListen",
            Waits,
            "Wait up to 50 s for a run to stop. No result means none did.",
            listening::listen,
        )
        .remark("Failed to start debugger listener"),
        Tool::new("debuggerDeleteListener", Drives, "Stop listening.", listening::delete_listener)
            .remark("Failed to delete debugger listener"),
        Tool::new(
            "debuggerSetBreakpoints",
            Drives,
            "Replace the line breakpoints, all or those of one object.",
            listening::set_breakpoints,
        )
        .remark("Failed to set breakpoints"),
        Tool::new("debuggerDeleteBreakpoints", Drives, "Delete one breakpoint.", listening::delete_breakpoint)
            .remark("Failed to delete breakpoints"),
        Tool::new("debuggerAttach", Drives, "Turn to a run that debuggerListen has returned.", debugger::attach)
            .remark("Failed to attach debugger"),
        Tool::new("debuggerSaveSettings", Drives, "Set the debugger's settings.", debugger::save_settings)
            .remark("Failed to save debugger settings"),
        Tool::new("debuggerStackTrace", Reads, "The call stack, innermost first.", debugger::stack)
            .remark("Failed to get stack trace"),
        Tool::new("debuggerVariables", Reads, "Read variables by id.", debugger::variables)
            .remark("Failed to get variables"),
        Tool::new("debuggerChildVariables", Reads, "Read the children of scopes or variables.", debugger::children)
            .remark("Failed to get child variables"),
        Tool::new("debuggerStep", Destroys, "Step, continue or terminate the run.", debugger::step)
            .remark("Failed to perform debug step"),
        Tool::new("debuggerGoToStack", Reads, "Choose the frame that variables are read in.", debugger::go_to_stack)
            .remark("Failed to go to stack position"),
        Tool::new(
            "debuggerSetVariableValue",
            Destroys,
            "Change a value. Returns what SAP stored.",
            debugger::set_value,
        )
        .remark("Failed to set variable value"),
        Tool::new("login", Browses, "Log on now, and not at first use.", browsing::login).remark("Login failed"),
        Tool::new("logout", Drives, "Release runs, stop listening and log off.", browsing::logout)
            .remark("Logout failed"),
        Tool::new("dropSession", Drives, "Release runs and end the stateful sessions.", browsing::drop_session)
            .remark("Drop session failed"),
        Tool::new(
            "healthcheck",
            Browses,
            "Check that this server answers. SAP is not contacted.",
            browsing::healthcheck,
        ),
        Tool::new("searchObject", Browses, "Find objects by name; * is a wildcard.", browsing::search)
            .remark("Failed to search objects"),
        Tool::new("getObjectSource", Browses, "Read a source, whole or in part.", browsing::source)
            .giving_source()
            .remark("Failed to get object source"),
        Tool::new("objectStructure", Browses, "An object's metadata, links and includes.", browsing::structure)
            .remark("Failed to get object structure"),
        Tool::new("nodeContents", Browses, "The contents of a package, program or function group.", browsing::nodes)
            .remark("Failed to get node contents"),
        Tool::new("classIncludes", Browses, "The source URL of each include of a class.", browsing::includes)
            .remark("Failed to get class includes"),
        Tool::new("classComponents", Browses, "The methods, attributes and types of a class.", browsing::components)
            .remark("Failed to get class components"),
        Tool::new(
            "runClass",
            Destroys,
            "Run a class, and wait up to 50 s for its output. If it stops, the last debuggerStep has the output.",
            launching::run_class,
        )
        .remark("Run class failed"),
        Tool::new(
            "unitTestRun",
            Destroys,
            "Run ABAP Unit tests, and wait up to 50 s for the result.",
            launching::run_tests,
        )
        .remark("Failed to run unit test"),
    ]
});

fn success(result: impl Into<Value>) -> Result<Value> {
    Ok(json!({"status": "success", "result": result.into()}))
}

fn no_result() -> Result<Value> {
    Ok(json!({"status": "success"}))
}

/// A failure as the original writes it, with a JSON-RPC code.
fn coded(code: i32, message: &str, kind: Value) -> CallToolResult {
    let inner = json!({"error": format!("MCP error {code}: {message}"), "code": code, "kind": kind});
    CallToolResult::error(vec![ContentBlock::text(inner.to_string())])
}

pub fn failure(prefix: &str, error: &Error) -> CallToolResult {
    coded(-32603, &format!("{prefix}: {error}"), json!(error.kind))
}

pub async fn call(context: Context, name: &str, arguments: JsonObject) -> CallToolResult {
    let Some(tool) = TOOLS.iter().find(|tool| tool.listing.name == name) else {
        let advice = left_out::advice(name).map(|advice| format!(". {advice}")).unwrap_or_default();
        return coded(-32601, &format!("Unknown tool: {name}{advice}"), "unknown_tool".into());
    };
    match tool.call(Arc::new(context), arguments).await {
        Ok(value) => CallToolResult::success(vec![ContentBlock::text(value.to_string())]),
        Err(error) => failure(tool.remark, &error),
    }
}
