//! Where a value came from, in a size that fits a result.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use crate::engine::{self, At, Concern, Error, Kind, Result, Start, Test, Trail, Verdict};
use crate::mcp::Context;
use crate::mcp::core::fit::{shorten, size};
use crate::mcp::core::results::{include_of, is_default};

/// Beyond so many nodes, a tree gets only those that lead to a statement which it lacks.
const USUAL_NODES: usize = 45;
const MAX_TREE_BYTES: usize = 17_000;
const BYTES_AROUND_A_NODE: usize = 40;
const VALUE_CHARACTERS: usize = 60;
const STATEMENT_CHARACTERS: usize = 120;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    /// Where to look first, best guess first. The note has the reason
    #[serde(skip_serializing_if = "Vec::is_empty")]
    suspects: Vec<Origin>,
    /// How many other tests were traced for the ranking
    #[serde(skip_serializing_if = "is_default")]
    compared_tests: usize,
    origin: Option<Origin>,
    /// For why: how often the recording has the line
    ran: Option<usize>,
    /// For why and missing: the decisions
    because: Option<Vec<Origin>>,
    hint: Option<String>,
}

/// A value, and the statement that last wrote it
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
struct Origin {
    /// Empty, as is the value, for a decision or a whole statement
    name: String,
    value: String,
    /// What the assertion has expected
    expected: Option<String>,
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
    /// The note states a fact that right code hardly ever shows
    #[serde(skip_serializing_if = "is_default")]
    suspicious: bool,
    /// The write was not recorded
    #[serde(skip_serializing_if = "is_default")]
    gap: bool,
    /// For a suspect: the source's latest transport request, if that changed this statement
    changed_in: Option<String>,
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
    let engine = &context.engine;
    let found = match &test {
        Some(test) => engine.compare_with_neighbours(test, engine.origin_of_test(test).await?).await?,
        None => origin_from(context, subject.start(context, stop_id).await?, stop_id, retrace).await?,
    };

    let sources: Vec<_> = found.suspects.iter().map(|suspect| suspect.source.clone()).collect();
    engine.repository().learn_latest_changes(sources).await;

    let root = &found.tree;
    let is_traced = test.is_some() || (retrace && !found.has_skipped_passes);
    let trace_would_help = !is_traced && root.walk().iter().any(|node| node.concern == Concern::Gap);
    let mut explanation = Explanation {
        suspects: found.suspects.iter().map(|suspect| Origin::of_suspect(context, suspect, root)).collect(),
        compared_tests: found.compared_tests,
        origin: None,
        ran: root.ran,
        because: None,
        hint: trace_would_help.then(|| gap_hint(engine.read(|state| state.runs.has_live_run()))),
    };

    let tree = Origin::with_children(root, &[], &nodes_that_fit(&found));
    if matches!(subject, Subject::Named(_)) {
        explanation.origin = Some(tree);
    } else {
        explanation.because = Some(tree.because);
        explanation.hint = explanation.hint.or(tree.note);
    }
    Ok(explanation)
}

fn gap_hint(is_held: bool) -> String {
    let how = if is_held { "Release the run, and call this with its stop_id and" } else { "Call this with" };
    format!("The recording has gaps. {how} retrace=true to run again with a trace.")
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

async fn origin_from(
    context: &Context,
    start: Start,
    stop_id: Option<u64>,
    retrace: bool,
) -> Result<engine::Explanation> {
    let engine = &context.engine;
    if retrace && engine.read(|state| state.runs.has_live_run()) {
        return Err(Error::new(Kind::Busy, "A run is still held. Release it, and call this again with stop_id."));
    }

    // The stops of an earlier run must not answer for one that has never stopped.
    let has_no_stop = stop_id.is_none() && (context.last_kept_stop().is_none() || engine.last_run_has_no_stop());
    if has_no_stop && (matches!(start, Start::Line(..)) || engine.traceable_launch().is_ok()) {
        let launch = engine.traceable_launch()?;
        let message = format!(
            "The last run has not stopped. Call this with retrace=true to run {launch} again, traced. \
             A test is known by its name only after a run of its tests."
        );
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
pub fn named_or_last_stop(context: &Context, stop_id: Option<u64>) -> Result<At> {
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

/// The ways to the suspects and to what is marked, then to each statement once, and then the nearest other nodes.
fn nodes_that_fit(found: &engine::Explanation) -> HashSet<Trail> {
    let nodes = found.tree.by_level();
    let mut places = HashSet::new();
    let suspects = found.suspects.iter().filter_map(|suspect| suspect.trail.as_ref());
    let marked = nodes.iter().filter(|(_, node)| node.concern == Concern::Suspicious).map(|(trail, _)| trail);
    let firsts = nodes.iter().filter(|(_, node)| places.insert(&node.place)).map(|(trail, _)| trail);

    let mut kept = HashSet::from([Trail::new()]);
    let mut bytes = 0;
    let mut keep_way = |kept: &mut HashSet<Trail>, trail: &Trail| {
        let way: Vec<&[usize]> =
            (1..=trail.len()).map(|end| &trail[..end]).filter(|part| !kept.contains(*part)).collect();
        let on_the_way = way.iter().filter_map(|part| found.tree.node_at(part));
        let needed: usize = on_the_way.map(|node| size(&Origin::alone(node)) + BYTES_AROUND_A_NODE).sum();
        if bytes + needed <= MAX_TREE_BYTES {
            bytes += needed;
            kept.extend(way.into_iter().map(<[usize]>::to_vec));
        }
    };

    for trail in suspects.chain(marked).chain(firsts) {
        keep_way(&mut kept, trail);
    }
    for (trail, _) in &nodes {
        if kept.len() < USUAL_NODES {
            keep_way(&mut kept, trail);
        }
    }
    kept
}

impl Origin {
    fn with_children(node: &engine::Origin, trail: &[usize], kept: &HashSet<Trail>) -> Self {
        let (mut from, mut because) = (Vec::new(), Vec::new());
        for (index, child) in node.children().enumerate() {
            let trail = [trail, &[index]].concat();
            if kept.contains(&trail) {
                let siblings = if index < node.from.len() { &mut from } else { &mut because };
                siblings.push(Self::with_children(child, &trail, kept));
            }
        }

        let is_cut = from.len() + because.len() < node.children().count();
        let more = is_cut.then(|| match node.name.as_str() {
            "" => More { origin: "*".into(), stop_id: node.stop.map(|stop| stop.0) },
            name => More { origin: name.into(), stop_id: node.read_at.map(|stop| stop.0) },
        });
        Self { more, from: Some(from), because, ..Self::alone(node) }
    }

    /// It has the name and the value of its node, if it is in the tree.
    fn of_suspect(context: &Context, suspect: &engine::Suspect, root: &engine::Origin) -> Self {
        let node = suspect.trail.as_ref().and_then(|trail| root.node_at(trail));
        Self {
            stop_id: suspect.stop.map(|stop| stop.0),
            object: Some(suspect.source.name().into()),
            include: include_of(&suspect.source),
            line: Some(suspect.line),
            statement: Some(shorten(&suspect.statement, STATEMENT_CHARACTERS)),
            note: Some(suspect.reason.clone()),
            suspicious: suspect.is_fact,
            changed_in: context.engine.repository().recent_transport(&suspect.source, suspect.line),
            ..node.map(Self::alone).unwrap_or_default()
        }
    }

    fn alone(node: &engine::Origin) -> Self {
        let source = node.place.as_ref().map(|(source, _)| source);
        Self {
            name: node.name.to_string(),
            value: shorten(
                node.value.as_deref().unwrap_or(if node.name.is_empty() { "" } else { "(not read)" }),
                VALUE_CHARACTERS,
            ),
            expected: node.expected.as_ref().map(|expected| shorten(expected, VALUE_CHARACTERS)),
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
            changed_in: None,
            more: None,
            from: None,
            because: Vec::new(),
        }
    }
}
