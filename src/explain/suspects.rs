//! Where to look first: the statements that have run, ranked by the evidence against them.
//!
//! A rank is a sum of weights, each of which is a log of odds. They were fitted to one-line bugs in other people's code,
//! and rounded. docs/performance.md has the method.

use std::collections::BTreeMap;

use super::checks::{Check, Spot};
use super::clues::{Evidence, Symptom};
use super::spectrum::Spectrum;
use super::timeline::{Execution, Timeline};
use super::{Concern, Origin, Trail};
use crate::abap::source::{BlockKind, Branch, Statement, StatementKind};
use crate::adt::SourceUri;
use crate::recording::StopId;

const MAX_SUSPECTS: usize = 5;

#[derive(Debug, Clone)]
pub struct Suspect {
    pub source: SourceUri,
    pub line: u32,
    pub statement: String,
    pub reason: String,
    /// Where the statement was about to run.
    pub stop: Option<StopId>,
    /// Its node, if it is in the tree.
    pub trail: Option<Trail>,
    /// Whether the reason is a fact that right code hardly ever shows.
    pub is_fact: bool,
}

/// A statement with what the one run shows against it.
struct Candidate {
    suspect: Suspect,
    spot: Spot,
    weight: f64,
    /// Whether its reason says more than a comparison of tests could.
    has_telling_reason: bool,
}

/// What a ranking needs of a recording. It is kept, since other tests come later.
#[derive(Default)]
pub struct Case {
    candidates: Vec<Candidate>,
    /// The first is the failure that is asked about.
    checks: Vec<Check>,
}

/// Where a statement stands in the tree, the nearest first.
pub type Nodes<'t> = Vec<(Trail, &'t Origin)>;

impl Case {
    pub fn of_value(timeline: &Timeline, tree: &Origin, stop: usize) -> Self {
        Self::of(timeline, tree, stop, Vec::new(), timeline.stretch_start(stop))
    }

    pub fn of_failure(timeline: &Timeline, tree: &Origin, stop: usize) -> Self {
        let (passed, since) = timeline.passed_checks(Some(stop));
        Self::of(timeline, tree, stop, passed, since)
    }

    /// `since` is the first stop after the `checks` that have passed.
    fn of(timeline: &Timeline, tree: &Origin, stop: usize, mut checks: Vec<Check>, since: usize) -> Self {
        checks.insert(0, timeline.failed_check(since..stop + 1, tree));
        let runs = timeline.runs_in(0..stop + 1);
        let symptom = Symptom::of(tree);

        let (mut in_code, mut in_tests) = (Vec::new(), Vec::new());
        for (spot, nodes) in statements_of(timeline, tree, runs.keys()) {
            let Some(code) = timeline.code_of(&spot.0) else { continue };
            let Some(statement) = code.source.statement_at(spot.1) else { continue };
            let runs: &[Execution] = runs.get(&spot).map_or(&[], Vec::as_slice);
            if runs.first().is_some_and(|last| !can_be_wrong(statement) || !timeline.is_own(last.call)) {
                continue;
            }

            // The statement at the stop itself is still to run.
            if nodes.is_empty() && runs.iter().all(|run| run.stop == stop) {
                continue;
            }

            let evidence = Evidence { timeline, tree, symptom: symptom.as_ref(), stop, statement, runs, nodes };
            let candidate = Candidate::of(spot, &evidence);
            if !code.is_test(statement) {
                in_code.push(candidate);
            } else if candidate.suspect.trail.is_some() {
                in_tests.push(candidate);
            }
        }
        Self { candidates: if in_code.is_empty() { in_tests } else { in_code }, checks }
    }

    /// `others` are the checks of other tests.
    pub fn rank(&self, others: &[&Check]) -> Vec<Suspect> {
        let checks: Vec<&Check> = self.checks.iter().chain(others.iter().copied()).collect();

        let mut ranked = Vec::new();
        for candidate in &self.candidates {
            let spectrum = Spectrum::of(&candidate.spot, &checks);
            let mut suspect = candidate.suspect.clone();
            if let Some(reason) = spectrum.reason().filter(|_| !candidate.has_telling_reason) {
                suspect.reason = reason;
            }
            ranked.push((candidate.weight + spectrum.weight(), suspect));
        }
        ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));

        // A fact goes before any guess.
        if let Some(fact) = ranked.iter().position(|(_, suspect)| suspect.is_fact) {
            ranked[..=fact].rotate_right(1);
        }
        ranked.into_iter().take(MAX_SUSPECTS).map(|(_, suspect)| suspect).collect()
    }
}

/// Those that have run and those in the tree, which has declarations too. The order makes a ranking repeatable.
fn statements_of<'s, 't>(
    timeline: &Timeline,
    tree: &'t Origin,
    ran: impl Iterator<Item = &'s Spot>,
) -> Vec<(Spot, Nodes<'t>)> {
    let key = |spot: &Spot| (spot.0.to_string(), spot.1);
    let mut statements: BTreeMap<_, _> = ran.map(|spot| (key(spot), (spot.clone(), Nodes::new()))).collect();

    for (trail, node) in tree.by_level() {
        if let Some(spot) = timeline.spot_of(node) {
            statements.entry(key(&spot)).or_insert((spot, Nodes::new())).1.push((trail, node));
        }
    }
    statements.into_values().collect()
}

fn can_be_wrong(statement: Statement) -> bool {
    let kind = statement.kind();
    let only_encloses = kind == StatementKind::Open(BlockKind::Try) || kind.handles_exception();
    (statement.acts() || kind == StatementKind::Branch(Branch::When)) && !only_encloses
}

impl Candidate {
    fn of(spot: Spot, evidence: &Evidence) -> Self {
        let fact = marked_node(&evidence.nodes);
        let clues = evidence.clues();
        let telling = fact.as_ref().and_then(|(_, node)| node.note.clone());
        let telling = telling.or(clues.iter().find_map(|clue| clue.telling_reason()));

        let node = fact.as_ref().or(evidence.nodes.first());
        let last_run = evidence.runs.first().map(|at| evidence.timeline.recording.stops[at.stop].id);
        let suspect = Suspect {
            source: spot.0.clone(),
            line: spot.1,
            statement: evidence.statement.text(),
            reason: telling.clone().unwrap_or_else(|| evidence.role()),
            stop: node.and_then(|(_, node)| node.stop.or(node.read_at)).or(last_run),
            trail: node.map(|(trail, _)| trail.clone()),
            is_fact: fact.is_some(),
        };
        let weight = clues.iter().map(|clue| clue.weight()).sum();
        Self { suspect, spot, weight, has_telling_reason: telling.is_some() }
    }
}

/// A value that no statement has written counts against the one that reads it.
fn marked_node<'t>(nodes: &Nodes<'t>) -> Option<(Trail, &'t Origin)> {
    let mut concerned = nodes.clone();
    for (trail, node) in nodes {
        let unwritten = node.from.iter().enumerate().filter(|(_, input)| input.place.is_none());
        concerned.extend(unwritten.map(|(index, input)| ([&trail[..], &[index]].concat(), input)));
    }
    concerned.into_iter().find(|(_, node)| node.concern == Concern::Suspicious)
}
