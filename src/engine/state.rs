//! Everything that a front end shows, and the short transitions that change it.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;

use super::{
    Activity, Breakpoint, Dump, Error, Kind, Launch, Question, Result, Settings, SourceUri, Stop, StopId, Target, Test,
};
use crate::adt::{Identity, Verbatim};
use crate::config::Level;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub struct RunId(pub u32);

#[derive(Debug, Clone, Default)]
pub struct System {
    pub name: String,
    pub url: String,
    pub client: String,
    pub user: String,
    pub is_sandbox: bool,
    pub is_production: bool,
    pub is_insecure: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Idle,
    Listening,
    Running,
    Stopped,
    Finished,
    Dumped,
    Lost,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Listener {
    #[default]
    Off,
    Starting,
    On,
    Retrying(String),
    Conflict(Error),
    Failed(Error),
}

impl Listener {
    pub(super) fn ended_by(error: Error) -> Self {
        if error.kind == Kind::Conflict { Self::Conflict(error) } else { Self::Failed(error) }
    }

    pub fn failure(&self) -> Option<&Error> {
        if let Self::Conflict(error) | Self::Failed(error) = self { Some(error) } else { None }
    }

    pub fn is_on(&self) -> bool {
        matches!(self, Self::On | Self::Retrying(_))
    }
}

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

#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    pub system: System,
    pub identity: Identity,
    pub settings: Settings,
    pub listener: Listener,
    pub breakpoints: Vec<Breakpoint>,
    pub watches: Vec<String>,
    /// The first is the one that is shown and moved.
    pub runs: Vec<Run>,
    /// Further runs are released while this one lasts.
    pub only_run: Option<RunId>,
    /// How many caught runs are on their way into `runs`.
    pub attaching: usize,
    pub last_launch: Option<Launch>,
    /// Whether the answer to `last_launch` is still awaited.
    pub is_launched: bool,
    pub ending: Option<Ending>,
    pub output: Option<Arc<str>>,
    pub tests: Option<Arc<[Test]>>,
    pub tests_answer: Verbatim,
    /// The last lines that logpoints have written since the last launch.
    pub log: VecDeque<Arc<super::LogLine>>,
    /// Of all lines ever written.
    pub log_count: u64,
    /// The steps taken and the steps wanted, while a trace runs.
    pub tracing: Option<(u32, u32)>,
    /// There is no system, only a recording.
    pub is_replay: bool,
    /// The source epoch in which the last launch began.
    pub(super) launch_epoch: u64,
    /// The run that has ended last since the last launch, and when.
    pub(super) last_ended: Option<(RunId, Instant)>,
    /// The id of the last dump that was shown before the last launch.
    pub(super) earlier_dump: Option<String>,
    /// Why there is no output, if the answer to the last launch was lost.
    pub lost_output: Option<Arc<str>>,
    /// How many runs have been given up whose sessions are not closed yet.
    pub(super) unclosed_runs: usize,
    /// Whether the last launch was answered with an error page.
    pub has_launch_failed: bool,
    pub activity: VecDeque<Arc<Activity>>,
    /// Rises with every stop that is shown and every ending.
    pub event: u64,
    /// Rises when sources may have changed on the system.
    pub source_epoch: u64,
    pub level: Level,
    pub is_ai_paused: bool,
    pub question: Option<Question>,
    /// Where the person is looking.
    pub cursor: Option<(SourceUri, u32)>,
    /// Every id that SAP has given one of our breakpoints, so that a hit of a removed one is recognised.
    pub(super) known_ids: HashSet<String>,
    /// Whether the IDE id is the one that every instance on this machine would use.
    pub(super) has_saved_ide_id: bool,
    pub(super) commits_agreed: Option<RunId>,
    pub(super) has_failed_to_save: bool,
    /// When the user's set was last changed on the system.
    pub(super) armed_at: Option<jiff::Timestamp>,
    /// Sent along with the breakpoints for a caller that asks for it. SAP is not known to heed it.
    pub(super) is_deactivated: bool,
    /// SAP's ids of the runs caught lately.
    pub(super) caught: VecDeque<String>,
    /// Listening was switched off while a run was attached, and the system has yet to be told.
    pub(super) is_disengage_due: bool,
    pub(super) last_run: u32,
    pub(super) last_stop: u64,
    pub(super) last_breakpoint: u32,
}

impl Snapshot {
    pub fn phase(&self) -> Phase {
        match (self.run(), &self.ending) {
            (Some(run), _) if run.is_moving => Phase::Running,
            (Some(run), _) if run.dump.is_some() => Phase::Dumped,
            (Some(_), _) => Phase::Stopped,
            (None, Some(Ending::Lost(_))) => Phase::Lost,
            _ if self.is_launched || self.attaching > 0 => Phase::Running,
            (None, Some(Ending::Dumped(_))) => Phase::Dumped,
            (None, Some(_)) => Phase::Finished,
            _ if self.listener.is_on() => Phase::Listening,
            _ => Phase::Idle,
        }
    }

    pub fn run(&self) -> Option<&Run> {
        self.runs.first()
    }

    /// The stop that can be inspected now.
    pub fn stop(&self) -> Option<&Arc<Stop>> {
        self.run().filter(|run| !run.is_moving).map(|run| &run.stop)
    }

    pub fn require_stop(&self) -> Result<&Arc<Stop>> {
        self.stop().ok_or_else(|| match self.phase() {
            Phase::Running => Error::new(Kind::NotStopped, "The run is moving. Wait for its next stop."),
            _ => Error::new(Kind::NotStopped, "No run is stopped. Set a breakpoint, and start or wait for a run."),
        })
    }

    pub fn dump(&self) -> Option<&Arc<Dump>> {
        match (self.run(), &self.ending) {
            (Some(run), _) => run.dump.as_ref(),
            (None, Some(Ending::Dumped(dump))) => Some(dump),
            _ => None,
        }
    }

    /// A dumped run executes nothing more, so it does not count.
    pub fn holds_live_run(&self) -> bool {
        self.runs.iter().any(|run| run.dump.is_none())
    }

    /// How many runs are attached that can still move, shown or not.
    pub(super) fn attached(&self) -> usize {
        self.runs.iter().filter(|run| run.dump.is_none()).count() + self.attaching
    }

    pub(super) fn is_attached(&self) -> bool {
        self.attached() > 0
    }

    pub fn run_at(&self, stop: StopId) -> Result<&Run> {
        self.runs.iter().find(|run| run.stop.id == stop && !run.is_moving).ok_or_else(|| match self.require_stop() {
            Err(nothing_stopped) if self.last_stop == 0 => nothing_stopped,
            Err(_) => Error::new(Kind::StaleStop, format!("The run has left stop {stop}, so nothing was done.")),
            Ok(now) => {
                Error::new(Kind::StaleStop, format!("The run is at stop {}, not {stop}, so nothing was done.", now.id))
            }
        })
    }

    pub(super) fn run_mut(&mut self, id: RunId) -> Option<&mut Run> {
        self.runs.iter_mut().find(|run| run.id == id)
    }

    pub(super) fn next_run_id(&mut self) -> RunId {
        self.last_run += 1;
        RunId(self.last_run)
    }

    pub(super) fn next_stop_id(&mut self) -> StopId {
        self.last_stop += 1;
        StopId(self.last_stop)
    }

    /// Of two moves from one stop, only the first gets through.
    pub(super) fn begin_move(&mut self, stop: StopId) -> Result<RunId> {
        let id = self.run_at(stop)?.id;
        self.run_mut(id).into_iter().for_each(|run| run.is_moving = true);
        Ok(id)
    }

    /// With no new stop, the move did not happen.
    pub(super) fn end_move(&mut self, id: RunId, stop: Option<Arc<Stop>>) {
        self.event += u64::from(self.run().is_some_and(|shown| shown.id == id));
        if let Some(run) = self.run_mut(id) {
            run.is_moving = false;
            run.stop = stop.unwrap_or_else(|| run.stop.clone());
        }
    }

    /// A new run waits behind the live ones, but goes before those that have dumped or are `away` for long.
    pub(super) fn add_run(&mut self, run: Run, away: &[RunId]) {
        let has_to_wait = self.runs.iter().any(|held| held.dump.is_none() && !away.contains(&held.id));
        let place = if has_to_wait { self.runs.len() } else { 0 };
        if self.runs.is_empty() && !self.is_launched {
            (self.output, self.tests, self.has_launch_failed) = (None, None, false);
            self.lost_output = None;
        }
        self.runs.insert(place, run);
        self.ending = None;
        self.event += u64::from(place == 0);
    }

    pub(super) fn end_run(&mut self, id: RunId, ending: Ending) {
        let place = self.runs.iter().position(|run| run.id == id);
        let dump = place.and_then(|place| self.runs.remove(place).dump);
        self.breakpoints.retain(|breakpoint| !matches!(breakpoint.target, Target::Watch { run, .. } if run == id));
        self.only_run.take_if(|only| *only == id);
        self.last_ended = Some((id, Instant::now()));
        if place == Some(0) || self.runs.is_empty() {
            self.ending = Some(dump.map_or(ending, Ending::Dumped));
            self.event += 1;
        }
    }

    pub(super) fn show_run(&mut self, id: RunId) -> Result<()> {
        let place = self.runs.iter().position(|run| run.id == id);
        let place = place.ok_or_else(|| Error::new(Kind::NotFound, format!("Run {} is not held any more.", id.0)))?;
        self.runs[..=place].rotate_right(1);
        self.event += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn stop(state: &mut Snapshot) -> Arc<Stop> {
        Stop { id: state.next_stop_id(), ..Stop::default() }.into()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_stop_is_left_twice_and_no_run_steals_the_focus(script in prop::collection::vec((0..5, 0..12u32), 0..60)) {
            let mut state = Snapshot::default();
            let mut left = Vec::new();
            for (transition, number) in script {
                let (shown, shown_stop, event) = (state.run().map(|run| run.id), state.stop().map(|stop| stop.id), state.event);
                match transition {
                    0 => {
                        let (id, stop) = (state.next_run_id(), stop(&mut state));
                        let (user, since) = (String::new(), Instant::now());
                        state.add_run(Run { id, user, since, is_moving: false, stop, dump: None, is_non_exclusive: false, may_change: true, answers: Answers::default() }, &[]);
                        prop_assert_eq!(state.runs[0].id, shown.unwrap_or(id));
                    }
                    1 if state.begin_move(StopId(number.into())).is_ok() => {
                        prop_assert!(!left.contains(&number));
                        left.push(number);
                    }
                    2 => {
                        let stop = stop(&mut state);
                        state.end_move(RunId(number), Some(stop));
                    }
                    3 => state.end_run(RunId(number), Ending::Finished),
                    4 => drop(state.show_run(RunId(number))),
                    _ => {}
                }
                prop_assert_eq!(state.phase() == Phase::Stopped, state.stop().is_some());
                if state.stop().is_some_and(|stop| Some(stop.id) != shown_stop) {
                    prop_assert!(state.event > event, "a waiter would miss this stop");
                }
            }
        }
    }
}
