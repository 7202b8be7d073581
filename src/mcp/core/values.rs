//! Reading, comparing and changing the values at a stop.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use super::fit::{from_offset, page_beside, size};
use super::results::{Cut, LISTED_CHARACTERS, Variable, is_default};
use crate::engine::{self, At, Branch, Diff, Engine, Error, NoValue, Node, Result, Shape, StopId, clean_expression};
use crate::mcp::Context;

const MAX_NAMES: usize = 100;
const MAX_DEPTH: u32 = 5;

impl Context {
    /// With no `stop`, it is the present one. A recording has none, so there it is the one that was looked at last.
    pub(super) fn at(&self, stop: Option<u64>, frame: Option<usize>) -> Result<At> {
        let mut stop = stop.map(StopId);
        if stop.is_none() && self.engine.read(|state| state.system.is_replay) {
            let looked_at = self.memory.lock().core.looked_at;
            stop = looked_at.or_else(|| self.last_kept_stop());
        }

        let stop = match stop {
            Some(stop) => stop,
            None => self.engine.read(|state| state.require_stop().map(|stop| stop.id))?,
        };
        Ok(At { stop, frame: frame.unwrap_or(0) })
    }

    pub(super) fn last_kept_stop(&self) -> Option<StopId> {
        self.engine.recording(None, |recording| recording.stops.back().map(|stop| stop.id)).ok()?
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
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

/// The values, or with `diff` their differences.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Values {
    variables: Option<Vec<Variable>>,
    /// The names that have no value here
    unknown: Option<Vec<String>>,
    /// The reason for each name in unknown and not_read
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(with = "HashMap<String, String>")]
    why: IndexMap<String, String>,
    /// The names that were not read at this earlier stop
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_read: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    past: bool,
    differences: Option<Vec<Difference>>,
    message: Option<String>,
    /// For a diff of one name, the stop that `a` is from
    stop_before: Option<u64>,
    not_compared: Option<Vec<String>>,
    hint: Option<String>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    cut: Cut,
}

/// A side that lacks the row or field is null
#[derive(Serialize, JsonSchema)]
struct Difference {
    path: String,
    a: Option<String>,
    b: Option<String>,
    /// If the row has another number on the other side
    #[serde(skip_serializing_if = "Option::is_none")]
    other_path: Option<String>,
}

pub async fn variables(context: Arc<Context>, mut arguments: Arguments) -> Result<Values> {
    let engine = &context.engine;
    let at = context.at(arguments.stop_id, arguments.frame)?;
    let names = arguments.names.take().unwrap_or_default();

    if let Some(mut pair) = arguments.diff {
        if !names.is_empty() {
            return Err(Error::invalid("Give only one of names and diff."));
        }
        pair.retain(|name| !name.trim().is_empty());
        return Ok(differences(engine.diff(at, &pair).await?));
    }

    if names.len() > MAX_NAMES {
        return Err(Error::invalid(format!("A call takes at most {MAX_NAMES} names.")));
    }
    let names = names.iter().map(|name| clean_expression(name)).collect::<Result<Vec<_>>>()?;
    if let Some(is_watched) = arguments.watch {
        set_watches(engine, &names, is_watched)?;
    }
    read(engine, at, &names, &arguments).await
}

fn set_watches(engine: &Engine, names: &[String], is_watched: bool) -> Result<()> {
    for name in names {
        if is_watched != engine.read(|state| state.watches.contains(name)) {
            engine.toggle_watch(name)?;
        }
    }
    Ok(())
}

/// With no names, it reads all that is in view.
async fn read(engine: &Engine, at: At, names: &[String], arguments: &Arguments) -> Result<Values> {
    let nodes = if names.is_empty() { all_in_view(engine, at).await? } else { named(engine, at, names).await? };
    let asked_depth = arguments.depth.unwrap_or(u32::from(!names.is_empty()));
    let depth = asked_depth.min(MAX_DEPTH);
    let values = engine.open_deeply(at, nodes.clone(), depth).await?;
    let branches = values.branches(nodes, depth);

    let mut variables = Vec::new();
    for branch in &branches {
        let own = &branch.node.variable;
        let mut variable = Variable::new(&values, branch, LISTED_CHARACTERS + 1);
        if !names.is_empty() && own.shape == Shape::Elementary {
            let whole = engine.whole_value(at, own).await?;
            (variable.value, variable.cut) = from_offset(&whole, arguments.offset, "variables with this name alone");
        }
        // A structure's bytes would show its secret fields. Each field has its own.
        variable.hex = (arguments.hex && own.shape != Shape::Structure).then(|| own.hex.clone());
        variables.push(variable);
    }

    let past = engine.is_past(at.stop);
    let cut = if past { Cut::default() } else { Cut::saying(limit_of_depth(&branches, asked_depth)) };
    let mut result = Values { variables: Some(variables), past, cut, ..Values::default() };
    result.add_names_without_value(&values, engine.reasons(at, &values, names).await?);
    Ok(result)
}

async fn named(engine: &Engine, at: At, names: &[String]) -> Result<Vec<Node>> {
    let values = engine.compute(at, names).await?;
    Ok(names.iter().filter_map(|name| values.value_of(name).ok()).collect())
}

async fn all_in_view(engine: &Engine, at: At) -> Result<Vec<Node>> {
    let scopes: Vec<String> = engine.compute(at, &[]).await?.scopes().iter().map(ToString::to_string).collect();
    engine.open(at, &[], &scopes).await?;

    let watches = engine.read(|state| state.watches.to_vec());
    Ok(engine.compute(at, &watches).await?.in_view(&watches))
}

impl Values {
    fn add_names_without_value(&mut self, values: &engine::Values, reasons: Vec<(String, String)>) {
        let mut unknown = Vec::new();
        for (name, reason) in reasons {
            if matches!(values.value_of(&name), Err(NoValue::Unread(_))) {
                self.not_read.push(name.clone());
            } else {
                unknown.push(name.clone());
            }
            self.why.insert(name, reason);
        }
        self.unknown = Some(unknown);
    }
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

fn differences(diff: Diff) -> Values {
    let mut result =
        Values { message: Some(diff.verdict()), stop_before: diff.stop_before.map(|stop| stop.0), ..Values::default() };

    if let Some(advice) = diff.advice {
        let mut not_compared = diff.not_compared;
        if diff.not_compared_count > not_compared.len() {
            not_compared.push(format!("and {} more", diff.not_compared_count - not_compared.len()));
        }
        (result.not_compared, result.hint) = (Some(not_compared), Some(advice.into()));
    }

    let all = diff.differences.into_iter().map(|difference| Difference {
        path: difference.path.to_string(),
        a: difference.a,
        b: difference.b,
        other_path: difference.other_path.map(|path| path.to_string()),
    });
    let listed = page_beside(size(&result), all);
    if listed.len() < diff.count {
        result.cut = format!("{} of {} are listed. Ask for the diff of a part.", listed.len(), diff.count).into();
    }
    result.differences = Some(listed);
    result
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetVariable {
    name: String,
    value: String,
    stop_id: u64,
    frame: Option<usize>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Written {
    old: String,
    /// As it was read back
    value: String,
    /// If SAP has stored something else
    warning: Option<String>,
}

pub async fn set_variable(context: Arc<Context>, arguments: SetVariable) -> Result<Written> {
    let at = At { stop: StopId(arguments.stop_id), frame: arguments.frame.unwrap_or(0) };
    let written = context.engine.write(at, &arguments.name, &arguments.value).await?;
    Ok(Written { old: written.change.old, value: written.change.value, warning: written.warning })
}
