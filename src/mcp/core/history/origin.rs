//! Where a value came from, in a size that fits a result.

use std::collections::{HashSet, VecDeque};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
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
    origin: Option<Origin>,
    /// For why: how often the recording has the line
    ran: Option<usize>,
    /// For why and missing: the decisions
    because: Option<Vec<Origin>>,
    hint: Option<String>,
}

/// A value, and the statement that last wrote it
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Origin {
    /// Empty, as is the value, for a decision or a whole statement
    name: String,
    value: String,
    stop_id: Option<u64>,
    object: Option<String>,
    include: Option<&'static str>,
    line: Option<u32>,
    statement: Option<String>,
    /// Which way a decision went
    outcome: Option<String>,
    /// The part of its condition that has settled it
    condition: Option<String>,
    note: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    suspicious: bool,
    /// The write was not recorded
    #[serde(skip_serializing_if = "is_default")]
    gap: bool,
    more: Option<More>,
    /// The values that the statement read
    from: Option<Vec<Origin>>,
    /// The decisions that let it run, or kept another statement from writing the value
    #[serde(skip_serializing_if = "Vec::is_empty")]
    because: Vec<Origin>,
}

/// The arguments of history for the part of the tree that is cut here
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct More {
    origin: String,
    stop_id: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Line {
    object: String,
    include: Option<String>,
    line: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MissingRow {
    table: String,
    /// Such as ID = 7
    r#where: String,
}

/// What a client wants explained.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// A variable, `*` for every value in the stop's statement, or a test.
    Named(&'a str),
    Line(&'a Line),
    MissingRow(&'a MissingRow),
}

pub async fn explain(
    context: &Context,
    subject: Subject<'_>,
    stop_id: Option<u64>,
    retrace: bool,
) -> Result<Explanation> {
    let test = match subject {
        Subject::Named(name) if stop_id.is_none() => test_named(context, name),
        _ => None,
    };
    let root = match &test {
        Some(test) => context.engine.origin_of_test(test).await?,
        None => origin_from(context, subject.start(context, stop_id).await?, stop_id, retrace).await?,
    };

    let all = root.walk();
    let suspects = all.iter().filter(|node| node.concern == Concern::Suspicious).take(MAX_SUSPECTS);
    let is_traced = test.is_some() || retrace;
    let trace_would_help = !is_traced && all.iter().any(|node| node.concern == Concern::Gap);
    let mut explanation = Explanation {
        suspects: suspects.map(|node| Origin::alone(node)).collect(),
        origin: None,
        ran: root.ran,
        because: None,
        hint: trace_would_help
            .then(|| "The recording has gaps. Call this with retrace=true to run again with a trace.".into()),
    };

    let tree = Origin::with_children(&root, &nodes_that_fit(&root));
    if matches!(subject, Subject::Named(_)) {
        explanation.origin = Some(tree);
    } else {
        explanation.because = Some(tree.because);
        explanation.hint = explanation.hint.or(tree.note);
    }
    Ok(explanation)
}

impl Subject<'_> {
    async fn start(self, context: &Context, stop_id: Option<u64>) -> Result<Start> {
        Ok(match self {
            Self::Named(name) => start_named(name),
            Self::MissingRow(row) => Start::MissingRow { table: row.table.clone(), condition: row.r#where.clone() },
            Self::Line(Line { object, include, line }) => {
                let uri = context.engine.repository().resolve(object, include.as_deref()).await?;
                let stop = named_or_last_stop(context, stop_id).ok().map(|at| at.stop);
                Start::Line(context.engine.source_at(stop, &uri).await?, *line)
            }
        })
    }
}

pub fn start_named(name: &str) -> Start {
    if name.trim() == "*" { Start::Statement } else { Start::Value(name.into()) }
}

async fn origin_from(context: &Context, start: Start, stop_id: Option<u64>, retrace: bool) -> Result<engine::Origin> {
    let engine = &context.engine;
    if retrace && engine.read(|state| state.runs.has_live_run()) {
        return Err(Error::new(Kind::Busy, "A run is still held. Release it, and call this again with stop_id."));
    }

    // A line may be asked about because the run has never stopped.
    let has_no_stop = stop_id.is_none() && (context.last_kept_stop().is_none() || engine.last_run_has_no_stop());
    if matches!(start, Start::Line(..)) && has_no_stop {
        let launch = engine.traceable_launch()?;
        let message =
            format!("The last run has not stopped. Call this with retrace=true to run {launch} again, traced.");
        return if retrace {
            engine.origin_in_whole_run(start).await
        } else {
            Err(Error::new(Kind::NotFound, message))
        };
    }

    let at = named_or_last_stop(context, stop_id)?;
    if retrace { engine.origin_anew(at, start).await } else { engine.origin(at, start).await }
}

/// After a run has ended, it is the last stop of that run.
fn named_or_last_stop(context: &Context, stop_id: Option<u64>) -> Result<At> {
    context.at(stop_id, None).or_else(|not_stopped| match context.last_kept_stop() {
        Some(stop) => Ok(At { stop, frame: 0 }),
        None => Err(not_stopped),
    })
}

/// In a package, tests of several objects may have one name, so one that has failed goes first.
fn test_named(context: &Context, name: &str) -> Option<Test> {
    let name = name.trim().to_uppercase();
    let method = name.rsplit(['>', '.']).next()?;

    let tests = context.engine.read(|state| state.launch.tests().cloned())?;
    let named = tests.iter().filter(|test| test.method == method && (name == method || name.starts_with(&test.class)));
    named.filter(|test| test.verdict() != Verdict::Skipped).min_by_key(|test| test.verdict()).cloned()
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
            unvisited.extend(node.children().filter(|child| child.worst_concern() >= wanted));
        }
    }
    kept
}

impl Origin {
    fn with_children(node: &engine::Origin, kept: &HashSet<*const engine::Origin>) -> Self {
        let (from, because) = (Self::those_kept(&node.from, kept), Self::those_kept(&node.because, kept));

        let is_cut = from.len() + because.len() < node.children().count();
        let more = is_cut.then(|| match node.name.as_str() {
            "" => More { origin: "*".into(), stop_id: node.stop.map(|stop| stop.0) },
            name => More { origin: name.into(), stop_id: node.read_at.map(|stop| stop.0) },
        });
        Self { more, from: Some(from), because, ..Self::alone(node) }
    }

    fn those_kept(nodes: &[engine::Origin], kept: &HashSet<*const engine::Origin>) -> Vec<Self> {
        let nodes = nodes.iter().filter(|node| kept.contains(&std::ptr::from_ref(*node)));
        nodes.map(|node| Self::with_children(node, kept)).collect()
    }

    fn alone(node: &engine::Origin) -> Self {
        let source = node.place.as_ref().map(|(source, _)| source);
        Self {
            name: node.name.to_string(),
            value: shorten(
                node.value.as_deref().unwrap_or(if node.name.is_empty() { "" } else { "(not read)" }),
                VALUE_CHARACTERS,
            ),
            stop_id: node.stop.map(|stop| stop.0),
            object: source.map(|source| source.name().into()),
            include: source.and_then(include_of),
            line: node.place.as_ref().map(|(_, line)| *line),
            statement: node.statement.as_ref().map(|statement| shorten(statement, STATEMENT_CHARACTERS)),
            outcome: node.outcome.clone(),
            condition: node.deciding_part.as_ref().map(|part| shorten(part, STATEMENT_CHARACTERS)),
            note: node.note.clone(),
            suspicious: node.concern == Concern::Suspicious,
            gap: node.concern == Concern::Gap,
            more: None,
            from: None,
            because: Vec::new(),
        }
    }
}
