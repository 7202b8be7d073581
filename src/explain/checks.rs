//! What ran for each assertion of a test. An assertion that has passed speaks for its statements, and one that has failed
//! against them, also where they are in one test.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::choices::Outcome;
use super::decisions::Way;
use super::timeline::{Execution, Timeline, with_timeline};
use super::{Origin, assertion};
use crate::abap::source::{BlockKind, StatementKind};
use crate::adt::SourceUri;
use crate::recording::{Expression, Recording, StopId};

/// Of one test's assertions, the last so many are followed back. Of the others only what ran counts.
const MAX_FOLLOWED: usize = 6;
/// The conditions of one statement are computed at its last so many runs.
const MAX_COMPUTED_RUNS: usize = 60;
/// What a statement in an origin has done before the last assertion is looked for so far back.
const MAX_STOPS_FOR_EARLIER_EVENTS: usize = 2_000;

/// A statement, by its source and its first line.
pub type Spot = (SourceUri, u32);

/// Something that a statement has done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Event {
    Ran,
    Held(bool),
    /// The condition of this index in a `COND`.
    CondHeld(usize, bool),
    /// A loop has made no pass, one, or with 2 several.
    Passes(usize),
    Raised,
    /// It has compared two values by size that were equal.
    Borderline,
}

/// One assertion, or the end of a test, with what has led to it.
#[derive(Default)]
pub struct Check {
    pub(super) has_failed: bool,
    /// What has happened since the assertion before.
    pub(super) events: FxHashMap<Spot, FxHashSet<Event>>,
    /// The statements in the origin of the asserted value. `None` if that has not been worked out.
    pub(super) origin: Option<FxHashSet<Spot>>,
}

/// For the trace of one test. `failure` is the stop at which it has failed.
pub fn checks_in(recording: &Recording, failure: Option<StopId>) -> Vec<Check> {
    with_timeline(recording, |timeline| {
        let failure = failure.and_then(|stop| recording.index_of(stop));
        let (mut checks, since) = timeline.passed_checks(failure);

        match failure.and_then(|stop| Some((stop, timeline.execution_in_frame(stop, 0)?))) {
            Some((stop, by)) => {
                checks.push(timeline.failed_check(since..stop + 1, &assertion::origin(timeline, &by, true)));
            }
            // A test that expects an exception may assert nothing.
            None if checks.is_empty() => checks.push(timeline.check(since..timeline.moments.len(), None)),
            None => {}
        }
        checks
    })
}

impl Timeline<'_> {
    /// The assertions before the failure. Also gives the first stop after the last of them.
    pub fn passed_checks(&self, failure: Option<usize>) -> (Vec<Check>, usize) {
        let end = failure.and_then(|stop| self.moments[stop]).map_or(self.moments.len(), |failed| failed.stop);
        let begun = (0..end).filter_map(|stop| self.begun_at(stop));
        let assertions: Vec<Execution> = begun.filter(|at| self.is_assertion(at)).collect();

        let mut checks = Vec::new();
        let mut since = 0;
        for (index, at) in assertions.iter().enumerate() {
            let is_within =
                |stop: &usize| self.moments[*stop].is_none_or(|later| later.call > at.call || later.stop == at.stop);
            let done = (at.stop + 1..self.moments.len()).find(|stop| !is_within(stop));
            // An assertion whose argument has raised, or that the trace has ended in, has checked nothing.
            let Some(done) = done.filter(|done| *done <= end) else { break };

            let origin = (index + MAX_FOLLOWED >= assertions.len()).then(|| assertion::origin(self, at, false));
            checks.push(self.check(since..done, origin.as_ref()));
            since = done;
        }
        (checks, since)
    }

    /// A helper of a test may be named like an assertion, and holds the real ones.
    fn is_assertion(&self, at: &Execution) -> bool {
        let flow = self.flow(at);
        let own_call = flow.calls.len().wrapping_sub(1);
        flow.assertion().is_some()
            && self.code(at.call).is_test(self.statement(at))
            && self.entered.get(&(at.call, at.calls_from, own_call)).is_none_or(|callees| !self.is_own(callees[0]))
    }

    /// Whether a call is in the code of a customer, or in the object that the recording begins in.
    pub fn is_own(&self, call: usize) -> bool {
        let (stops, call) = (&self.recording.stops, &self.calls[call]);
        let top =
            stops[call.first_stop].frames.iter().find(|frame| frame.source.as_ref() == Some(&call.code.source.uri));
        top.is_some_and(|top| !top.is_saps() || top.object() == stops[0].top().object())
    }

    pub fn failed_check(&self, stops: Range<usize>, origin: &Origin) -> Check {
        Check { has_failed: true, ..self.check(stops, Some(origin)) }
    }

    /// What has run before `stops` counts too, where the origin has it.
    fn check(&self, stops: Range<usize>, origin: Option<&Origin>) -> Check {
        let mut check = Check { origin: origin.map(|origin| self.spots_in(origin)), ..Check::default() };
        check.events = self.events_in(stops.clone());

        if let Some(origin) = check.origin.as_ref().filter(|_| stops.start > 0) {
            let earliest = stops.start.saturating_sub(MAX_STOPS_FOR_EARLIER_EVENTS);
            for (spot, events) in self.events_in(earliest..stops.start) {
                if origin.contains(&spot) {
                    check.events.entry(spot).or_insert(events);
                }
            }
        }
        for spot in check.origin.iter().flatten() {
            check.events.entry(spot.clone()).or_default().insert(Event::Ran);
        }
        check
    }

    pub fn spot_of(&self, node: &Origin) -> Option<Spot> {
        let (uri, line) = node.place.as_ref()?;
        Some((uri.clone(), self.code_of(uri)?.source.statement_at(*line)?.first_line()))
    }

    fn spots_in(&self, origin: &Origin) -> FxHashSet<Spot> {
        origin.walk().into_iter().filter_map(|node| self.spot_of(node)).collect()
    }

    /// The runs of each statement in these stops, the latest first. The end of a loop counts as a run of its head.
    pub fn runs_in(&self, stops: Range<usize>) -> FxHashMap<Spot, Vec<Execution>> {
        let chosen = self.choices_between(stops.start, stops.end).iter();
        let whens = chosen.clone().flat_map(|choice| self.whens_of(&choice.at, choice.outcome)).map(|when| when.at);
        let unstopped = chosen
            .map(|choice| choice.at)
            .filter(|at| self.moments[at.stop].is_some_and(|own| own.statement != at.statement));

        let mut by_index: FxHashMap<_, Vec<Execution>> = FxHashMap::default();
        for mut at in stops.filter_map(|stop| self.begun_at(stop)).chain(unstopped).chain(whens) {
            let statement = self.statement(&at);
            if statement.kind() == StatementKind::Close(BlockKind::While) {
                at.statement = statement.block().map_or(at.statement, |block| block.head);
            }
            by_index.entry((std::ptr::from_ref(self.code(at.call)), at.statement)).or_default().push(at);
        }

        let mut runs: FxHashMap<Spot, Vec<Execution>> = FxHashMap::default();
        for mut own in by_index.into_values() {
            own.sort_by_key(|at| std::cmp::Reverse(at.stop));
            runs.entry(self.spot(&own[0])).or_default().extend(own);
        }
        runs
    }

    fn spot(&self, at: &Execution) -> Spot {
        (self.code(at.call).source.uri.clone(), self.statement(at).first_line())
    }

    fn events_in(&self, stops: Range<usize>) -> FxHashMap<Spot, FxHashSet<Event>> {
        let mut events: FxHashMap<Spot, FxHashSet<Event>> = FxHashMap::default();
        for (spot, runs) in self.runs_in(stops.clone()) {
            events.insert(spot, self.computed_events(&runs[..runs.len().min(MAX_COMPUTED_RUNS)]));
        }

        for choice in self.choices_between(stops.start, stops.end) {
            let event = match choice.outcome {
                Outcome::Held(has_held) => Event::Held(has_held),
                Outcome::LoopEnded { passes } => Event::Passes(passes.min(2)),
                Outcome::Raised { .. } => Event::Raised,
                Outcome::Took(_) | Outcome::Jumped => Event::Ran,
            };
            events.entry(self.spot(&choice.at)).or_default().extend([Event::Ran, event]);

            for when in self.whens_of(&choice.at, choice.outcome) {
                let has_held = when.way == Way::Chosen(Outcome::Held(true));
                events.entry(self.spot(&when.at)).or_default().insert(Event::Held(has_held));
            }
        }
        events
    }

    /// What only the values tell of these runs of one statement.
    fn computed_events(&self, runs: &[Execution]) -> FxHashSet<Event> {
        let mut events = FxHashSet::from_iter([Event::Ran]);
        let tests = self.statement(&runs[0]).borderline_tests();
        let tests: Vec<Expression> = tests.iter().filter_map(|test| Expression::condition(test)).collect();

        for at in runs {
            let Some(values) = self.values(at.call, at.stop) else { continue };
            if tests.iter().any(|test| test.holds(values) == Ok(true)) {
                events.insert(Event::Borderline);
            }
            for decision in self.conds_of(at) {
                if let Way::Cond(index, has_held) = decision.way {
                    events.insert(Event::CondHeld(index, has_held));
                }
            }
        }
        events
    }
}
