//! Where a value came from, in a size that fits a result.

use std::collections::{HashSet, VecDeque};

use schemars::JsonSchema;
use serde::Serialize;
use serde_with_macros::skip_serializing_none;

use crate::engine::{self, At, Concern, Error, Kind, Result, Start, Test, Verdict};
use crate::mcp::Context;
use crate::mcp::core::fit::shorten;
use crate::mcp::core::results::{include_of, is_default};

const MAX_NODES: usize = 45;
const MAX_SUSPECTS: usize = 5;
const VALUE_CHARACTERS: usize = 60;
const STATEMENT_CHARACTERS: usize = 120;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    /// The suspicious values of the tree
    #[serde(skip_serializing_if = "Vec::is_empty")]
    suspects: Vec<Origin>,
    origin: Origin,
    hint: Option<&'static str>,
}

/// A value, and the statement that last wrote it
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Origin {
    name: String,
    value: String,
    stop_id: Option<u64>,
    object: Option<String>,
    include: Option<&'static str>,
    line: Option<u32>,
    statement: Option<String>,
    note: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    suspicious: bool,
    /// The write was not recorded
    #[serde(skip_serializing_if = "is_default")]
    gap: bool,
    more: Option<More>,
    /// The values that the statement read
    from: Option<Vec<Origin>>,
}

/// The arguments of history for the part of the tree that is cut here
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct More {
    origin: String,
    stop_id: Option<u64>,
}

/// `name` is a variable, `*` for every value in the stop's statement, or a test that has failed.
pub async fn explain(context: &Context, name: &str, stop_id: Option<u64>, retrace: bool) -> Result<Explanation> {
    let test = if stop_id.is_none() { failed_test(context, name) } else { None };
    let root = match &test {
        Some(test) => context.engine.origin_of_failure(test).await?,
        None => origin_of_value(context, name, stop_id, retrace).await?,
    };

    let all = root.walk();
    let suspects = all.iter().filter(|node| node.concern == Concern::Suspicious).take(MAX_SUSPECTS);
    let is_traced = test.is_some() || retrace;
    let trace_would_help = !is_traced && all.iter().any(|node| node.concern == Concern::Gap);
    Ok(Explanation {
        suspects: suspects.map(|node| Origin::alone(node)).collect(),
        origin: Origin::with_inputs(&root, &nodes_that_fit(&root)),
        hint: trace_would_help
            .then_some("The recording has gaps. Call this with retrace=true to run again with a trace."),
    })
}

pub fn start_named(name: &str) -> Start {
    if name.trim() == "*" { Start::Statement } else { Start::Value(name.into()) }
}

async fn origin_of_value(context: &Context, name: &str, stop_id: Option<u64>, retrace: bool) -> Result<engine::Origin> {
    let at = named_or_last_stop(context, stop_id)?;
    if !retrace {
        return context.engine.origin(at, start_named(name)).await;
    }

    if context.engine.read(|state| state.runs.has_live_run()) {
        return Err(Error::new(Kind::Busy, "A run is still held. Release it, and call this again with stop_id."));
    }
    context.engine.origin_anew(at, start_named(name)).await
}

/// After a run has ended, it is the last stop of that run.
fn named_or_last_stop(context: &Context, stop_id: Option<u64>) -> Result<At> {
    context.at(stop_id, None).or_else(|not_stopped| match context.last_kept_stop() {
        Some(stop) => Ok(At { stop, frame: 0 }),
        None => Err(not_stopped),
    })
}

/// In a package, tests of several objects may have one name, so only those that have failed are looked at.
fn failed_test(context: &Context, name: &str) -> Option<Test> {
    let name = name.trim().to_uppercase();
    let method = name.rsplit(['>', '.']).next()?;

    let tests = context.engine.read(|state| state.launch.tests().cloned())?;
    let mut failed = tests.iter().filter(|test| test.verdict() == Verdict::Failed);
    failed.find(|test| test.method == method && (name == method || name.starts_with(&test.class))).cloned()
}

/// The ways to what is suspicious, and then the nearest of the others. A node is known by its address.
fn nodes_that_fit(root: &engine::Origin) -> HashSet<*const engine::Origin> {
    let mut kept = HashSet::new();
    for wanted in [Concern::Suspicious, Concern::None] {
        let mut unvisited = VecDeque::from([root]);
        while kept.len() < MAX_NODES
            && let Some(node) = unvisited.pop_front()
        {
            kept.insert(std::ptr::from_ref(node));
            unvisited.extend(node.from.iter().filter(|input| input.worst_concern() >= wanted));
        }
    }
    kept
}

impl Origin {
    fn with_inputs(node: &engine::Origin, kept: &HashSet<*const engine::Origin>) -> Self {
        let inputs = node.from.iter().filter(|input| kept.contains(&std::ptr::from_ref(*input)));
        let from: Vec<Self> = inputs.map(|input| Self::with_inputs(input, kept)).collect();

        let is_cut = from.len() < node.from.len();
        let more = is_cut.then(|| More { origin: node.name.to_string(), stop_id: node.read_at.map(|stop| stop.0) });
        Self { more, from: Some(from), ..Self::alone(node) }
    }

    fn alone(node: &engine::Origin) -> Self {
        let source = node.place.as_ref().map(|(source, _)| source);
        Self {
            name: node.name.to_string(),
            value: shorten(node.value.as_deref().unwrap_or("(not read)"), VALUE_CHARACTERS),
            stop_id: node.stop.map(|stop| stop.0),
            object: source.map(|source| source.name().into()),
            include: source.and_then(include_of),
            line: node.place.as_ref().map(|(_, line)| *line),
            statement: node.statement.as_ref().map(|statement| shorten(statement, STATEMENT_CHARACTERS)),
            note: node.note.clone(),
            suspicious: node.concern == Concern::Suspicious,
            gap: node.concern == Concern::Gap,
            more: None,
            from: None,
        }
    }
}
