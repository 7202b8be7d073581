//! Which lines have run in one call, and in the passes of the loops that a stop is in.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::timeline::{Execution, Pass, Timeline, last_between, with_timeline};
use crate::abap::source::Statement;
use crate::adt::SourceUri;
use crate::recording::{At, Recording};

#[derive(Debug, Clone, PartialEq)]
pub struct Course {
    pub source: SourceUri,
    /// The lines that the run is known to have passed over.
    pub skipped: BTreeSet<u32>,
    /// For the first line of each loop that has run, such as `pass 2 of 3` or `3 passes`.
    pub loops: BTreeMap<u32, String>,
}

/// `None` if the recording does not have that frame's call.
pub fn course(recording: &Recording, at: At) -> Option<Course> {
    let stop = recording.index_of(at.stop)?;
    with_timeline(recording, |timeline| Some(Walk::of(timeline, timeline.execution_in_frame(stop, at.frame)?).course()))
}

/// The way of a run through one call.
struct Walk<'t, 'a> {
    timeline: &'t Timeline<'a>,
    here: Execution,
    /// The passes of this call that the stop is in.
    passes: Vec<&'t Pass>,
    /// The statements that have begun, without those in other passes of the same loops.
    executions: Vec<Execution>,
}

impl<'t, 'a> Walk<'t, 'a> {
    fn of(timeline: &'t Timeline<'a>, here: Execution) -> Self {
        let passes = timeline.passes_from(here.pass).take_while(|pass| pass.head.call == here.call).collect();
        let mut walk = Self { timeline, here, passes, executions: Vec::new() };

        let call = &timeline.calls[here.call];
        let begun = (call.first_stop..=call.last_stop).filter_map(|stop| timeline.begun_at(stop));
        walk.executions = begun.filter(|at| at.call == here.call && walk.is_in_these_passes(at)).collect();
        walk
    }

    fn is_in_these_passes(&self, at: &Execution) -> bool {
        let around: Vec<&Pass> = self.timeline.passes_from(at.pass).collect();
        self.passes.iter().all(|own| {
            let is_inside = self.timeline.statement(at).loops_around().any(|head| head == own.head.statement);
            !is_inside || around.iter().any(|pass| std::ptr::eq(*pass, *own))
        })
    }

    fn course(&self) -> Course {
        let code = self.timeline.code(self.here.call);
        let mut ran: FxHashSet<usize> = self.executions.iter().map(|at| at.statement).collect();
        // Some releases do not stop at an `ELSEIF` that they test.
        let choices =
            self.timeline.calls[self.here.call].choices.iter().map(|choice| &self.timeline.choices[*choice].at);
        ran.extend(choices.filter(|at| self.is_in_these_passes(at)).map(|at| at.statement));
        let lines_that_ran: FxHashSet<u32> = ran.iter().map(|index| code.statement(*index).first_line()).collect();

        let mut skipped = BTreeSet::new();
        for statement in self.known_statements().map(|index| code.statement(index)) {
            if statement.acts() && !statement.kind().handles_exception() && !self.may_have_run_unseen(statement) {
                skipped.extend(
                    (statement.first_line()..=statement.last_line())
                        .filter(|_| !lines_that_ran.contains(&statement.first_line())),
                );
            }
        }
        skipped.retain(|line| !lines_that_ran.contains(line));

        Course { source: code.source.uri.clone(), skipped, loops: self.loops() }
    }

    /// The statements that the run has got past while it was recorded.
    fn known_statements(&self) -> RangeInclusive<usize> {
        let indexes = self.executions.iter().map(|at| at.statement);
        let first = self.executions.first().map_or(self.here.statement, |first| first.statement);
        let last = indexes.max().unwrap_or(first);

        let call = &self.timeline.calls[self.here.call];
        let next = self.timeline.moments.get(call.last_stop + 1).copied().flatten();
        let has_returned = next.is_some_and(|next| next.call < self.here.call);
        first..=if has_returned {
            self.timeline.statement(&self.here).end_of_procedure().saturating_sub(1)
        } else {
            last
        }
    }

    /// In another loop, a statement may run in a pass that was skipped, or that is still to come.
    fn may_have_run_unseen(&self, statement: Statement) -> bool {
        let call = &self.timeline.calls[self.here.call];
        let last = self.timeline.moments[call.last_stop].map(|last| self.timeline.statement(&last));
        let is_recording_over = call.last_stop + 1 == self.timeline.moments.len();
        let leaps: Vec<usize> = self.timeline.leaps.iter().map(|leap| leap.stop).collect();

        let mut other_loops =
            statement.loops_around().filter(|head| self.passes.iter().all(|own| own.head.statement != *head));
        let is_unfinished =
            |head: usize| is_recording_over && last.is_some_and(|last| last.loops_around().any(|open| open == head));
        let has_leap = last_between(&leaps, call.first_stop, call.last_stop).is_some();
        let is_ahead = statement.index > self.here.statement && has_leap;
        is_ahead || other_loops.any(|head| has_leap || is_unfinished(head))
    }

    fn loops(&self) -> BTreeMap<u32, String> {
        let timeline = self.timeline;
        let mut last_passes: BTreeMap<usize, &Pass> = BTreeMap::new();
        for pass in timeline.passes.iter().filter(|pass| pass.head.call == self.here.call) {
            let own = self.passes.iter().find(|own| own.head.statement == pass.head.statement);
            if own.map_or_else(|| self.is_in_these_passes(&pass.head), |own| own.is_of_same_loop(pass)) {
                last_passes.insert(pass.head.statement, pass);
            }
        }

        let mut loops = BTreeMap::new();
        for (head, last) in last_passes {
            // Passes are counted from the loop's head, which a recording that begins inside the loop lacks.
            if timeline.moments[last.head.stop].is_none_or(|start| start.statement != head) {
                continue;
            }

            let text = match (self.passes.iter().find(|own| own.head.statement == head), self.has_ended(last)) {
                (Some(own), true) => format!("pass {own} of {last}"),
                (Some(own), false) => format!("pass {own}"),
                (None, true) if last.number == 1 => "1 pass".into(),
                (None, true) => format!("{last} passes"),
                (None, false) => continue,
            };
            loops.insert(timeline.statement(&last.head).first_line(), text);
        }
        loops
    }

    /// Whether the recording shows the run leaving the loop after this pass.
    fn has_ended(&self, last: &Pass) -> bool {
        let timeline = self.timeline;
        let is_inside = |at: &Execution| timeline.passes_from(at.pass).any(|pass| std::ptr::eq(pass, last));
        let mut later = timeline.moments.iter().enumerate().skip(last.begun_after + 1);
        let exit = later.find(|(_, moment)| moment.as_ref().is_some_and(|at| !is_inside(at)));
        exit.is_some_and(|(stop, _)| timeline.recording.stops[stop].is_single_step)
    }
}
