//! The list of attached runs, and its transitions.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

use super::{Stop, StopId};
use crate::adt::Verbatim;
use crate::engine::{Dump, Error, Kind, Result};
use crate::recording::RunId;

/// Each held run pins a dialog work process.
const MAX_RUNS: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    Finished,
    Terminated,
    /// It was released while it moved, so how it ends is not known.
    GivenUp,
    Dumped(Arc<Dump>),
    Lost(String),
}

/// What SAP has said about a run, in its own words.
#[derive(Debug, Clone, Default)]
pub struct Answers {
    pub debuggee_id: String,
    pub hit: Verbatim,
    pub attach: Verbatim,
    pub last_move: Verbatim,
}

/// A run that is attached, and holds a work process.
#[derive(Debug, Clone)]
pub struct Run {
    pub id: RunId,
    pub user: String,
    pub since: Instant,
    /// While it moves, `stop` is the one that it has left.
    pub is_moving: bool,
    pub stop: Arc<Stop>,
    /// Set for a run that has dumped, which can be looked at but not moved.
    pub dump: Option<Arc<Dump>>,
    /// Every step then commits the database.
    pub is_non_exclusive: bool,
    pub may_change: bool,
    pub answers: Answers,
}

/// The first run is the one that is shown and moved.
#[derive(Debug, Clone, Default)]
pub struct Runs {
    list: Vec<Run>,
    /// Further runs are released while this one lasts.
    only: Option<RunId>,
    /// How many caught runs are on their way into the list.
    attaching: usize,
    /// How many runs have been given up whose sessions are not closed yet.
    unclosed: usize,
    /// SAP's ids of the runs caught lately.
    caught: VecDeque<String>,
    ending: Option<Ending>,
    last_ended: Option<(RunId, Instant)>,
    tracing: Option<(u32, u32)>,
    comparing: Option<(u32, u32)>,
    event: u64,
    last_run_id: u32,
    last_stop_id: u64,
}

/// What becomes of a run that the listener reports.
pub enum Catch {
    Attach(RunId),
    /// With the reason.
    Dismiss(String),
    /// It is a part of a suite that is not to stop.
    Pass,
    /// It may be reported both by a poll and in the list of waiting runs.
    Known,
}

impl Deref for Runs {
    type Target = [Run];

    fn deref(&self) -> &[Run] {
        &self.list
    }
}

impl Runs {
    pub(in crate::engine) fn after(last_stop_id: u64) -> Self {
        Self { last_stop_id, ..Self::default() }
    }

    pub fn with_id(&self, id: RunId) -> Option<&Run> {
        self.list.iter().find(|run| run.id == id)
    }

    /// How the run that was shown last has ended.
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// The steps taken and the steps wanted, while a trace runs.
    pub fn tracing(&self) -> Option<(u32, u32)> {
        self.tracing
    }

    /// The tests that have been traced and those that are to be, while a failed one is compared with them.
    pub fn comparing(&self) -> Option<(u32, u32)> {
        self.comparing
    }

    /// Rises with every stop that is shown and every ending.
    pub fn event(&self) -> u64 {
        self.event
    }

    pub fn last_stop_id(&self) -> u64 {
        self.last_stop_id
    }

    /// How many runs have been caught, and are not in the list yet.
    pub fn attaching(&self) -> usize {
        self.attaching
    }

    /// A dumped run executes nothing more, so it does not count.
    pub fn has_live_run(&self) -> bool {
        self.list.iter().any(|run| run.dump.is_none())
    }

    /// How many runs are attached that can still move, in the list or not.
    pub(in crate::engine) fn attached(&self) -> usize {
        self.list.iter().filter(|run| run.dump.is_none()).count() + self.attaching
    }

    pub fn is_any_attached(&self) -> bool {
        self.attached() > 0
    }

    pub(in crate::engine) fn unclosed(&self) -> usize {
        self.unclosed
    }

    /// The run that has ended last since the last launch, and when.
    pub(in crate::engine) fn last_ended(&self) -> Option<(RunId, Instant)> {
        self.last_ended
    }

    fn with_id_mut(&mut self, id: RunId) -> Option<&mut Run> {
        self.list.iter_mut().find(|run| run.id == id)
    }

    /// An earlier engine has given out the ids up to this one.
    pub(in crate::engine) fn go_on_above(&mut self, last_stop_id: u64) {
        self.last_stop_id = self.last_stop_id.max(last_stop_id);
    }

    pub(super) fn next_stop_id(&mut self) -> StopId {
        self.last_stop_id += 1;
        StopId(self.last_stop_id)
    }

    pub(in crate::engine) fn ids_for_old_dump(&mut self) -> (RunId, StopId) {
        self.last_run_id += 1;
        (RunId(self.last_run_id), self.next_stop_id())
    }

    pub(super) fn catch(&mut self, debuggee_id: &str, can_attach: bool) -> Catch {
        if self.caught.iter().any(|known| known == debuggee_id) {
            return Catch::Known;
        }
        self.caught.truncate(4 * MAX_RUNS);
        self.caught.push_front(debuggee_id.into());
        if !can_attach {
            return Catch::Dismiss("SAP says that it cannot be attached".into());
        }
        if self.only.is_some() {
            return Catch::Dismiss("only one run is being kept".into());
        }
        if self.list.len() + self.attaching >= MAX_RUNS {
            return Catch::Dismiss(format!("{MAX_RUNS} runs are held already, which is the limit"));
        }
        self.attaching += 1;
        self.last_run_id += 1;
        Catch::Attach(RunId(self.last_run_id))
    }

    /// A caught run waits behind the live ones, but goes before those that have dumped or are `away` for long.
    pub(super) fn add(&mut self, run: Run, away: &[RunId]) {
        self.attaching -= 1;
        self.ending = None;
        if self.list.iter().any(|held| held.dump.is_none() && !away.contains(&held.id)) {
            self.list.push(run);
        } else {
            self.list.insert(0, run);
            self.event += 1;
        }
    }

    /// Tells whether it stood still before.
    pub(super) fn begin_move(&mut self, id: RunId) -> bool {
        self.with_id_mut(id).is_some_and(|run| !std::mem::replace(&mut run.is_moving, true))
    }

    /// With no new stop, the move did not happen.
    pub(super) fn end_move(&mut self, id: RunId, stop: Option<Arc<Stop>>) {
        if self.list.first().is_some_and(|shown| shown.id == id) {
            self.event += 1;
        }
        let Some(run) = self.with_id_mut(id) else { return };
        run.is_moving = false;
        if let Some(stop) = stop {
            run.stop = stop;
        }
    }

    pub(super) fn note_answer(&mut self, id: RunId, last_move: Verbatim, is_non_exclusive: bool) {
        if let Some(run) = self.with_id_mut(id) {
            run.answers.last_move = last_move;
            run.is_non_exclusive = is_non_exclusive;
        }
    }

    /// For what is read or written at the stop that the run stands at.
    pub(super) fn change_stop(&mut self, id: RunId, change: impl FnOnce(&mut Stop)) {
        if let Some(run) = self.with_id_mut(id) {
            change(Arc::make_mut(&mut run.stop));
        }
    }

    /// The run is in the list, or is still being attached.
    pub(super) fn end(&mut self, id: RunId, mut ending: Ending) {
        if ending == Ending::GivenUp {
            self.unclosed += 1;
        }
        let index = self.list.iter().position(|run| run.id == id);
        match index.map(|index| self.list.remove(index)) {
            Some(Run { dump: Some(dump), .. }) => ending = Ending::Dumped(dump),
            Some(_) => {}
            None => self.attaching -= 1,
        }
        self.only.take_if(|only| *only == id);
        self.last_ended = Some((id, Instant::now()));
        if index == Some(0) || self.list.is_empty() {
            self.ending = Some(ending);
            self.event += 1;
        }
    }

    pub(super) fn note_given_up_run_closed(&mut self) {
        self.unclosed -= 1;
    }

    pub(super) fn show(&mut self, id: RunId) -> Result<()> {
        let index = self.list.iter().position(|run| run.id == id);
        let index = index.ok_or_else(|| Error::new(Kind::NotFound, format!("Run {} is not held any more.", id.0)))?;
        self.list[..=index].rotate_right(1);
        self.event += 1;
        Ok(())
    }

    /// Gives the other runs.
    pub(super) fn keep_only(&mut self, id: RunId) -> Result<Vec<RunId>> {
        self.show(id)?;
        self.only = Some(id);
        Ok(self.list.iter().map(|run| run.id).filter(|other| *other != id).collect())
    }

    pub(super) fn forget_ending(&mut self) {
        self.ending = None;
    }

    /// What has ended before is nothing to do with the run that is about to start.
    pub(super) fn begin_launch(&mut self) {
        self.ending = None;
        self.last_ended = None;
    }

    /// The request that started the run knows less of a dump, a termination or a loss than its session did.
    pub(super) fn end_launch(&mut self, ending: Option<Ending>) {
        if ending.is_some() && matches!(self.ending, None | Some(Ending::Finished | Ending::GivenUp)) {
            self.ending = ending;
        }
        if self.list.is_empty() {
            self.event += 1;
        }
    }

    pub(in crate::engine) fn end_as_recorded(&mut self, ending: Ending) {
        self.ending = Some(ending);
    }

    pub(super) fn begin_trace(&mut self, steps: u32) {
        self.tracing = Some((0, steps));
    }

    /// Tells whether the trace is to go on.
    pub(super) fn note_traced(&mut self, steps: u32) -> bool {
        let Some((done, _)) = &mut self.tracing else { return false };
        *done = steps;
        true
    }

    /// Tells whether there was a trace, or a comparison that traces.
    pub(super) fn end_trace(&mut self) -> bool {
        self.tracing.take().or(self.comparing.take()).is_some()
    }

    pub(super) fn begin_comparing(&mut self, tests: u32) {
        self.comparing = Some((0, tests));
    }

    /// Tells whether the comparison is to go on.
    pub(super) fn note_compared(&mut self, tests: u32) -> bool {
        let Some((done, _)) = &mut self.comparing else { return false };
        *done = tests;
        true
    }

    pub(super) fn end_comparing(&mut self) {
        self.comparing = None;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::engine::{Phase, Snapshot};

    fn stop(runs: &mut Runs) -> Arc<Stop> {
        Stop { id: runs.next_stop_id(), ..Stop::default() }.into()
    }

    fn catch(runs: &mut Runs) -> Option<RunId> {
        let Catch::Attach(id) = runs.catch(&runs.last_run_id.to_string(), true) else { return None };
        let run = Run {
            id,
            user: String::new(),
            since: Instant::now(),
            is_moving: false,
            stop: stop(runs),
            dump: None,
            is_non_exclusive: false,
            may_change: true,
            answers: Answers::default(),
        };
        runs.add(run, &[]);
        Some(id)
    }

    #[test]
    fn keeping_only_a_run_that_has_just_ended_is_refused() {
        let mut runs = Runs::default();
        let id = catch(&mut runs).unwrap();
        runs.end(id, Ending::Finished);
        assert_eq!(runs.keep_only(id).unwrap_err().kind, Kind::NotFound);
        assert!(catch(&mut runs).is_some());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_stop_is_left_twice_and_no_run_steals_the_focus(script in prop::collection::vec((0..5, 0..12u32), 0..60)) {
            let mut state = Snapshot::default();
            let mut left = Vec::new();
            for (transition, number) in script {
                let (shown, shown_stop, event) = (state.run().map(|run| run.id), state.stop().map(|stop| stop.id), state.runs.event);
                match transition {
                    0 => {
                        let caught = catch(&mut state.runs);
                        prop_assert_eq!(state.run().map(|run| run.id), shown.or(caught));
                    }
                    1 if state.begin_move(StopId(number.into())).is_ok() => {
                        prop_assert!(!left.contains(&number));
                        left.push(number);
                    }
                    2 => {
                        let stop = stop(&mut state.runs);
                        state.runs.end_move(RunId(number), Some(stop));
                    }
                    3 if state.runs.with_id(RunId(number)).is_some() => state.runs.end(RunId(number), Ending::Finished),
                    4 => drop(state.runs.show(RunId(number))),
                    _ => {}
                }
                prop_assert_eq!(state.phase() == Phase::Stopped, state.stop().is_some());
                if state.stop().is_some_and(|stop| Some(stop.id) != shown_stop) {
                    prop_assert!(state.runs.event > event, "a waiter would miss this stop");
                }
            }
        }
    }
}
