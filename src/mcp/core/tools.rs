//! The list of the `core` tools. A tool's arguments and result are the structs of its function.

use std::sync::{Arc, LazyLock};

use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{
    breakpoints, dumps, editing, history, measuring, navigation, running, schema, source, sql, stack, status, table,
    traffic, values,
};
use crate::engine::Result;
use crate::mcp::Context;
use crate::mcp::tool::Effect::{self, Browses, Destroys, Drives, Reads, Waits};
use crate::mcp::tool::Tool;

const WHOLE_OUTPUT: &str = "Call traffic with the id of the run's request for the whole answer.";

/// A tool's `remark` says how to get what a result that is too long leaves out.
pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    vec![
        tool(
            "status",
            "Show the debugger's state",
            Reads,
            "The present stop or last result, the system, the breakpoints, the person's cursor, and hints on why a run did not stop.",
            status::status,
        ).remark("Call variables or traffic for single parts."),
        tool(
            "search",
            "Search objects and sources",
            Browses,
            "Find objects by name, list a package, or find text in sources.",
            navigation::search,
        ).giving_source().remark("Call search with a longer query or a type."),
        tool(
            "read_source",
            "Read source",
            Browses,
            "Active source with line numbers, and the object's other includes; or its versions.",
            source::read_source,
        ).giving_source(),
        tool(
            "navigate",
            "Follow a name",
            Browses,
            "From a name to its code, its usages (marked `writes`), its implementations, or its signature, fields and fixed values.",
            navigation::navigate,
        ).giving_source().remark("Call navigate with `from`."),
        tool(
            "set_breakpoints",
            "Set or mute breakpoints",
            Drives,
            "Add breakpoints and start listening. Each is one of: object with line or method; exception; statement; message; watch; or the id of one to enable or disable. A refused line gives nearest_line.",
            breakpoints::set,
        ).remark("Call status for the whole list."),
        tool(
            "remove_breakpoints",
            "Remove breakpoints",
            Drives,
            "Remove breakpoints. Returns those left.",
            breakpoints::remove,
        ),
        tool(
            "run",
            "Start a run",
            Destroys,
            "Start one of class, program, function, transaction, tests or http (with none, repeat the last), and wait for its first stop or its end.",
            running::run,
        ).remark(WHOLE_OUTPUT),
        tool(
            "wait",
            "Wait for a stop",
            Waits,
            "Listen, and wait for the next stop or end, also of a run started elsewhere.",
            running::wait,
        ).remark(WHOLE_OUTPUT),
        tool(
            "step",
            "Step or continue",
            Destroys,
            "Move the stopped run, and wait for its next stop or its end. The marked line has not run yet.",
            running::step,
        ).remark(WHOLE_OUTPUT),
        tool(
            "stack",
            "Show the call stack",
            Reads,
            "The call stack, innermost first.",
            stack::stack,
        ).remark("Call stack with `from` for the outer frames."),
        tool(
            "variables",
            "Read values",
            Reads,
            "Values at the stop: all in view, or the named ones.",
            values::variables,
        ).remark("Call variables with fewer names or less depth."),
        tool(
            "table",
            "Read an internal table",
            Reads,
            "Rows of an internal table of any size. Continue from `next`.",
            table::table,
        ).remark("Call table with fewer columns, or variables for one cell."),
        tool(
            "sql",
            "Read database rows",
            Reads,
            "Database rows of one ABAP SQL SELECT, or of a table. It cannot see a run's uncommitted changes. Needs allow=drive.",
            sql::sql,
        ).remark("Call sql with fewer columns, or a WHERE."),
        tool(
            "set_variable",
            "Change a value",
            Destroys,
            "Change a value, and read back what SAP stored. Needs allow=change, or the person's yes.",
            values::set_variable,
        ),
        tool(
            "edit_source",
            "Change and activate source",
            Destroys,
            "Replace `old` by `new`, check, write and activate. Needs allow=edit, or the person's yes.",
            editing::edit_source,
        ),
        tool(
            "release",
            "Release or terminate the run",
            Destroys,
            "Let the stopped run go on without the debugger.",
            running::release,
        ),
        tool(
            "traffic",
            "Show the requests to SAP",
            Reads,
            "The last HTTP exchanges with SAP, or one in full.",
            traffic::traffic,
        ).remark("Call traffic with a smaller `last`, or with `id` and `offset`."),
        tool(
            "dumps",
            "Read runtime errors",
            Browses,
            "Recent runtime errors with their source positions, or one in full and as a stop.",
            dumps::dumps,
        ).remark("Call dumps with a smaller max, or with `id` and `offset`."),
        tool(
            "profiles",
            "Read profiles",
            Drives,
            "List the user's profiles, read or compare one, or ask for one of a run elsewhere.",
            measuring::profiles,
        ),
        tool(
            "history",
            "Look back, trace, and find origins",
            Destroys,
            "Every stop is kept. With no arguments: the run's stops, loops folded, and its log lines. `origin` finds the statements and decisions behind a wrong value.",
            history::history,
        ).remark("Call history with `from`, or with a stop_id."),
    ]
});

/// `title` is for people, and `description` for models.
fn tool<Arguments, Success, Call>(
    name: &'static str,
    title: &'static str,
    effect: Effect,
    description: &'static str,
    function: fn(Arc<Context>, Arguments) -> Call,
) -> Tool
where
    Arguments: DeserializeOwned + JsonSchema + 'static,
    Success: Serialize + JsonSchema + 'static,
    Call: Future<Output = Result<Success>> + Send + 'static,
{
    let mut tool = Tool::new(name, effect, description, function);
    let output = schema::of_result::<Success>().into();
    tool.listing = tool.listing.with_title(title).annotate(hints(title, effect)).with_raw_output_schema(output);
    tool
}

/// Whatever does more than read can replace or remove something, if only the breakpoints of another IDE.
fn hints(title: &str, effect: Effect) -> ToolAnnotations {
    ToolAnnotations::with_title(title)
        .read_only(effect.only_reads())
        .destructive(!effect.only_reads())
        .idempotent(effect.only_reads() || effect == Drives)
        .open_world(effect == Destroys)
}
