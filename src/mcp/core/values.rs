//! Looking at a stop, and changing it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fit::{from_offset, page_beside, shorten};
use super::state::location;
use super::{merged, present};
use crate::engine::{At, Branch, Diff, Error, NoValue, Result, Shape, StopId, Values, clean_expression};
use crate::mcp::Context;

const MAX_NAMES: usize = 100;
const MAX_DEPTH: u32 = 5;
const LISTED_CHARACTERS: usize = 255;

impl Context {
    /// A recording has no present, so there it is the stop that was looked at last, or the last one.
    pub(super) fn at(&self, stop: Option<u64>, frame: Option<usize>) -> Result<At> {
        let in_replay = || {
            self.memory
                .lock()
                .core
                .looked_at
                .or_else(|| self.engine.recording(None, |all| all.stops.back().map(|stop| stop.id)).ok()?)
        };
        let stop = stop.map(StopId).or_else(|| self.engine.read(|state| state.system.is_replay).then(in_replay)?);
        let stop = stop.map_or_else(|| self.engine.read(|state| state.require_stop().map(|stop| stop.id)), Ok)?;
        Ok(At { stop, frame: frame.unwrap_or(0) })
    }
}

pub fn variable(values: &Values, branch: &Branch, max_characters: usize) -> Value {
    let Branch { node, parts, cycle_to, .. } = branch;
    let cut = if node.variable.is_cut && max_characters >= LISTED_CHARACTERS { "…" } else { "" };
    let children: Vec<_> = parts.iter().map(|part| variable(values, part, max_characters)).collect();
    present(json!({
        "name": node.path,
        "type": node.variable.type_text(),
        "value": shorten(&format!("{}{cut}", values.text(node)), max_characters),
        "rows": (node.variable.shape == Shape::Table).then_some(node.variable.rows),
        "children": (!children.is_empty()).then_some(children),
        "cycle_to": cycle_to,
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stack {
    from: Option<usize>,
    /// An earlier stop
    stop_id: Option<u64>,
}

pub async fn stack(context: Arc<Context>, Stack { from, stop_id }: Stack) -> Result<Value> {
    let stop = context.engine.stop(context.at(stop_id, None)?.stop)?;
    let frames = futures_util::future::join_all(stop.frames.iter().map(|frame| context.engine.located(frame))).await;
    let frames = frames.iter().enumerate().skip(from.unwrap_or(0));
    let frames = frames.map(|(index, frame)| {
        merged(merged(json!({"index": index}), location(frame)), json!({"system": frame.is_system}))
    });
    Ok(json!({"stop_id": stop.id, "frames": frames.collect::<Vec<_>>()}))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variables {
    /// Names or expressions: lo_a->b, <fs>-c, lines( lt ) - 1, lt[ id = 7 ]-d
    names: Option<Vec<String>>,
    /// Compare two names, or one with the stop before
    diff: Option<Vec<String>>,
    /// An index from stack; default 0
    frame: Option<usize>,
    /// Levels of children; default 1 with names, else 0
    depth: Option<u32>,
    /// Also give the bytes
    #[serde(default)]
    hex: bool,
    /// true: report these names at every stop; false: no longer
    watch: Option<bool>,
    /// Where to go on in a long text
    offset: Option<usize>,
    /// An earlier stop
    stop_id: Option<u64>,
}

pub async fn variables(
    context: Arc<Context>,
    Variables { names, diff, frame, depth, hex, watch, offset, stop_id }: Variables,
) -> Result<Value> {
    let engine = &context.engine;
    let at = context.at(stop_id, frame)?;
    let names = names.unwrap_or_default();
    if let Some(mut pair) = diff {
        pair.retain(|name| !name.trim().is_empty());
        if !names.is_empty() {
            return Err(Error::invalid("Give only one of names and diff."));
        }
        return Ok(differences(&engine.diff(at, &pair).await?));
    }
    if names.len() > MAX_NAMES {
        return Err(Error::invalid(format!("A call takes at most {MAX_NAMES} names.")));
    }
    let names = names.iter().map(|name| clean_expression(name)).collect::<Result<Vec<_>>>()?;
    if let Some(watch) = watch {
        for name in &names {
            if watch != engine.read(|state| state.watches.contains(name)) {
                engine.toggle_watch(name)?;
            }
        }
    }
    let mut values = engine.compute(at, &names).await?;
    let nodes = if names.is_empty() {
        let scopes: Vec<String> = values.scopes().iter().map(ToString::to_string).collect();
        let watches = engine.read(|state| state.watches.to_vec());
        engine.open(at, &[], &scopes).await?;
        values = engine.compute(at, &watches).await?;
        values.in_view(&watches)
    } else {
        names.iter().filter_map(|name| values.value_of(name).ok()).collect()
    };

    let asked_depth = depth.unwrap_or(u32::from(!names.is_empty()));
    let depth = asked_depth.min(MAX_DEPTH);
    let values = engine.open_deeply(at, nodes.clone(), depth).await?;
    let branches = values.branches(nodes, depth);
    let past = engine.is_past(at.stop).then_some(true);
    let cut = if past.is_none() { limit_of_depth(&branches, asked_depth) } else { None };

    let mut found = Vec::new();
    for branch in branches {
        let node = &branch.node;
        let mut described = variable(&values, &branch, LISTED_CHARACTERS + 1);
        if !names.is_empty() && node.variable.shape == Shape::Elementary {
            let whole = engine.whole_value(at, &node.variable).await?;
            let (value, cut) = from_offset(&whole, offset, "variables with this name alone");
            described["value"] = value.into();
            described = merged(described, cut);
        }
        // A structure's bytes would show its secret fields. Each field has its own.
        let has_hex = hex && node.variable.shape != Shape::Structure;
        found.push(merged(described, present(json!({"hex": has_hex.then_some(&node.variable.hex)}))));
    }

    let (mut unknown, mut not_read, mut why) = (Vec::new(), Vec::new(), serde_json::Map::new());
    for (name, reason) in engine.reasons(at, &values, &names).await? {
        let is_unread = matches!(values.value_of(&name), Err(NoValue::Unread(_)));
        if is_unread { &mut not_read } else { &mut unknown }.push(name.clone());
        why.insert(name, reason.into());
    }
    let why = Some(why).filter(|why| !why.is_empty());
    Ok(present(
        json!({"variables": found, "unknown": unknown, "why": why, "not_read": Some(not_read).filter(|names| !names.is_empty()), "past": past, "cut": cut}),
    ))
}

/// Names the limit that has kept parts closed which `asked_depth` would show.
fn limit_of_depth(branches: &[Branch], asked_depth: u32) -> Option<String> {
    let mut closed = Vec::new();
    collect_closed(branches, asked_depth, &mut closed);
    let first = closed.first()?;
    let limit = if asked_depth > MAX_DEPTH {
        format!("`depth` is at most {MAX_DEPTH}")
    } else {
        "One call opens only so many parts".into()
    };
    Some(format!("{limit}, so {} stayed closed. Ask for them by name, such as {first}.", closed.len()))
}

fn collect_closed<'a>(branches: &'a [Branch], depth: u32, closed: &mut Vec<&'a str>) {
    let Some(below) = depth.checked_sub(1) else { return };
    for branch in branches {
        if branch.is_closed {
            closed.push(&branch.node.path);
        }
        collect_closed(&branch.parts, below, closed);
    }
}

fn differences(diff: &Diff) -> Value {
    let mut all = Vec::new();
    for difference in &diff.differences {
        let moved = present(json!({"other_path": difference.other_path}));
        all.push(merged(json!({"path": difference.path, "a": difference.a, "b": difference.b}), moved));
    }

    let mut not_compared = diff.not_compared.clone();
    if diff.not_compared_count > not_compared.len() {
        not_compared.push(format!("and {} more", diff.not_compared_count - not_compared.len()));
    }
    let listed = page_beside(&json!(not_compared), all);
    let rest = present(json!({
        "message": diff.verdict(),
        "stop_before": diff.stop_before,
        "cut": (listed.len() < diff.count).then(|| format!("{} of {} are listed. Ask for the diff of a part.", listed.len(), diff.count)),
        "not_compared": diff.advice.map(|_| &not_compared),
        "hint": diff.advice,
    }));
    merged(json!({"differences": listed}), rest)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetVariable {
    name: String,
    value: String,
    stop_id: u64,
    frame: Option<usize>,
}

pub async fn set_variable(
    context: Arc<Context>,
    SetVariable { name, value, stop_id, frame }: SetVariable,
) -> Result<Value> {
    let written = context.engine.write(At { stop: StopId(stop_id), frame: frame.unwrap_or(0) }, &name, &value).await?;
    Ok(present(json!({"old": written.change.old, "value": written.change.value, "warning": written.warning})))
}
