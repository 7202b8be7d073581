//! Where a value came from, in a size that fits a result.

use std::collections::{HashSet, VecDeque};

use serde_json::{Value, json};

use super::fit::shorten;
use super::present;
use crate::engine::{Concern, Error, Kind, Origin, Result, Start, Test, Verdict};
use crate::mcp::Context;

const MAX_NODES: usize = 45;
const MAX_SUSPECTS: usize = 5;

/// `name` is a variable, `*` for every value in the stop's statement, or a test that has failed.
pub async fn origin(context: &Context, name: &str, stop_id: Option<u64>, retrace: bool) -> Result<Value> {
    let engine = &context.engine;
    let test = if stop_id.is_none() { failed_test(context, name) } else { None };
    let root = match &test {
        Some(test) => engine.origin_of_failure(test).await?,
        None => {
            let last_stop = || engine.recording(None, |kept| kept.stops.back().map(|stop| stop.id.0)).ok()?;
            let at = context.at(stop_id, None).or_else(|none| context.at(last_stop(), None).map_err(|_| none))?;
            let start = if name.trim() == "*" { Start::Statement } else { Start::Value(name.into()) };
            if retrace && engine.read(|state| state.runs.has_live_run()) {
                return Err(Error::new(
                    Kind::Busy,
                    "A run is still held. Release it, and call this again with stop_id.",
                ));
            }
            if retrace { engine.origin_anew(at, start).await? } else { engine.origin(at, start).await? }
        }
    };
    let all = root.walk();
    let suspects: Vec<_> = all.iter().filter(|node| node.concern == Concern::Suspicious).take(MAX_SUSPECTS).collect();
    let has_gap = all.iter().any(|node| node.concern == Concern::Gap) && test.is_none() && !retrace;
    Ok(present(json!({
        "suspects": (!suspects.is_empty()).then(|| suspects.iter().map(|node| described(node)).collect::<Vec<_>>()),
        "origin": tree(&root, &nodes_that_fit(&root)),
        "hint": has_gap.then_some("The recording has gaps. Call this with retrace=true to run again with a trace."),
    })))
}

fn failed_test(context: &Context, name: &str) -> Option<Test> {
    let name = name.trim().to_uppercase();
    let method = name.rsplit(['>', '.']).next()?;
    let is_meant = |test: &&Test| test.method == method && (name == method || name.starts_with(&test.class));
    // In a package, tests of several objects may have one name.
    let has_failed = |test: &&Test| test.verdict() == Verdict::Failed;
    context.engine.read(|state| state.launch.tests()?.iter().filter(has_failed).find(is_meant).cloned())
}

/// The ways to what is suspicious, and then the nearest of the others.
fn nodes_that_fit(root: &Origin) -> HashSet<*const Origin> {
    let mut kept = HashSet::new();
    for wanted in [Concern::Suspicious, Concern::None] {
        let mut unvisited = VecDeque::from([root]);
        while kept.len() < MAX_NODES
            && let Some(node) = unvisited.pop_front()
        {
            kept.insert(std::ptr::from_ref(node));
            unvisited.extend(node.from.iter().filter(|child| child.worst_concern() >= wanted));
        }
    }
    kept
}

fn tree(node: &Origin, kept: &HashSet<*const Origin>) -> Value {
    let shown = node.from.iter().filter(|child| kept.contains(&std::ptr::from_ref(*child)));
    let from: Vec<_> = shown.map(|child| tree(child, kept)).collect();
    let mut result = described(node);
    if from.len() < node.from.len() {
        result["more"] = present(json!({"origin": node.name, "stop_id": node.read_at}));
    }
    result["from"] = from.into();
    result
}

fn described(node: &Origin) -> Value {
    let source = node.place.as_ref().map(|(source, _)| source);
    present(json!({
        "name": node.name,
        "value": shorten(node.value.as_deref().unwrap_or("(not read)"), 60),
        "stop_id": node.stop,
        "object": source.map(|source| source.name()),
        "include": source.map(|source| source.include()).filter(|include| *include != "main"),
        "line": node.place.as_ref().map(|(_, line)| line),
        "statement": node.statement.as_ref().map(|statement| shorten(statement, 120)),
        "note": node.note,
        "suspicious": (node.concern == Concern::Suspicious).then_some(true),
        "gap": (node.concern == Concern::Gap).then_some(true),
    }))
}
