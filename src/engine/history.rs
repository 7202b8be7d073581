//! Every stop is kept with what was read there anyway, so that one can look back without running again.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::trigger::POST_MORTEM_PATIENCE;
use super::{Engine, Error, Kind, Reason, Result, RunId, Source, SourceUri, Stop, StopId};

const MAX_RUNS: usize = 10;
/// Beyond this the oldest stops are forgotten.
const MAX_BYTES: usize = 48 << 20;
const MAX_LOG_LINES: usize = 2_000;
/// A dump that comes later after a run has ended is taken for that of another run.
const MAX_POST_MORTEM_DELAY: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct Recording {
    pub run: RunId,
    pub title: String,
    pub stops: VecDeque<Arc<Stop>>,
    /// How many stops before the first have been forgotten.
    pub forgotten: usize,
    /// As they were during the run. `None` for one that has not been fetched.
    pub(super) sources: HashMap<SourceUri, Option<Arc<Source>>>,
    pub(super) source_epoch: Option<u64>,
    /// Of each stop, roughly.
    pub(super) bytes: VecDeque<usize>,
}

#[derive(Default)]
pub struct History {
    /// The one with the latest stop is last.
    pub(super) recordings: VecDeque<Recording>,
    bytes: usize,
}

/// A stop that has been kept, and its place in its run.
#[derive(Clone)]
pub struct Past {
    pub stop: Arc<Stop>,
    pub run: RunId,
    pub index: usize,
    pub count: usize,
}

/// What a logpoint has written.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LogLine {
    #[serde(skip)]
    pub run: RunId,
    pub at: String,
    pub text: String,
}

impl Recording {
    pub fn index_of(&self, stop: StopId) -> Option<usize> {
        self.stops.binary_search_by_key(&stop, |known| known.id).ok()
    }

    pub fn past(&self, index: usize) -> Option<Past> {
        Some(Past { stop: self.stops.get(index)?.clone(), run: self.run, index, count: self.stops.len() })
    }

    pub fn source(&self, uri: &SourceUri) -> Option<Arc<Source>> {
        self.sources.get(uri)?.clone()
    }
}

impl History {
    fn forget_oldest(&mut self) {
        while self.bytes > MAX_BYTES || self.recordings.len() > MAX_RUNS {
            let Some(oldest) = self.recordings.front_mut() else { return };
            self.bytes -= oldest.bytes.pop_front().unwrap_or(0);
            oldest.stops.pop_front();
            oldest.forgotten += 1;
            self.recordings.pop_front_if(|oldest| oldest.stops.is_empty());
        }
    }
}

impl Engine {
    /// Adds the stop, or replaces it if more has been read there since.
    pub(super) fn record(&self, run: RunId, stop: &Arc<Stop>) {
        let (title, epoch) = self.read(|state| {
            (state.last_launch.as_ref().filter(|_| state.is_launched).map(ToString::to_string), state.source_epoch)
        });
        let history = &mut *self.core.history.lock();
        let place = history.recordings.iter().position(|known| known.run == run);
        let mut recording = place.and_then(|place| history.recordings.remove(place)).unwrap_or_else(|| Recording {
            run,
            // The keys and the query of an OData call are values.
            title: title
                .as_deref()
                .and_then(|title| title.split(['?', '(']).next())
                .unwrap_or(stop.top().object())
                .into(),
            source_epoch: Some(epoch),
            ..Recording::default()
        });
        if recording.stops.pop_back_if(|last| last.id == stop.id).is_some() {
            history.bytes -= recording.bytes.pop_back().unwrap_or(0);
        }
        for uri in stop
            .frames
            .iter()
            .enumerate()
            .filter(|(index, frame)| *index == 0 || !frame.is_system)
            .filter_map(|(_, frame)| frame.source.as_ref())
        {
            if recording.source(uri).is_none() {
                recording.sources.insert(uri.clone(), self.source_of_epoch(uri, epoch));
            }
        }
        let bytes = stop.own_bytes();
        recording.stops.push_back(stop.clone());
        recording.bytes.push_back(bytes);
        history.bytes += bytes;
        history.recordings.push_back(recording);
        history.forget_oldest();
    }

    /// SAP reports a dump as a run of its own. The stops that led to it, and their log, become that run's.
    pub(super) async fn hand_over_to_post_mortem(&self, run: RunId, dump: &Stop) {
        self.wait_until(POST_MORTEM_PATIENCE, |state| state.runs.iter().all(|held| !held.is_moving)).await;
        let (ended, epoch) = self.read(|state| (state.last_ended, state.source_epoch));
        let Some((ended, _)) = ended.filter(|(_, at)| at.elapsed() < MAX_POST_MORTEM_DELAY) else { return };
        let entry = |stop: &Stop| {
            let outermost = stop.frames.iter().rfind(|frame| !frame.is_system);
            outermost.map(|frame| (frame.program.clone(), frame.procedure.clone()))
        };
        {
            let mut history = self.core.history.lock();
            let leads_there = |last: &Arc<Stop>| last.reason != Reason::Dump && entry(last) == entry(dump);
            let lead_up = history.recordings.iter_mut().find(|known| known.run == ended);
            let Some(lead_up) = lead_up.filter(|known| known.stops.back().is_some_and(leads_there)) else { return };
            (lead_up.run, lead_up.source_epoch) = (run, Some(epoch));
        }
        self.change(|state| {
            state.log.iter_mut().filter(|line| line.run == ended).for_each(|line| Arc::make_mut(line).run = run)
        });
    }

    /// Whether the output and the test results at hand are those of this run.
    pub fn is_latest_run(&self, run: RunId) -> bool {
        let launch_epoch = self.read(|state| state.launch_epoch);
        let is_since_launch = |latest: &Recording| latest.source_epoch.is_none_or(|epoch| epoch >= launch_epoch);
        self.recordings(|all| all.back().is_some_and(|latest| latest.run == run && is_since_launch(latest)))
    }

    pub(super) fn record_source(&self, source: &Arc<Source>, epoch: u64) {
        for recording in
            self.core.history.lock().recordings.iter_mut().filter(|known| known.source_epoch == Some(epoch))
        {
            recording.sources.get_mut(&source.uri).map(|slot| slot.get_or_insert(source.clone()));
        }
    }

    pub(super) fn log_line(&self, line: LogLine) {
        self.change(|state| {
            state.log.push_back(line.into());
            state.log_count += 1;
            state.log.drain(..state.log.len().saturating_sub(MAX_LOG_LINES));
        });
    }

    /// The oldest first.
    pub fn recordings<T>(&self, read: impl FnOnce(&VecDeque<Recording>) -> T) -> T {
        read(&self.core.history.lock().recordings)
    }

    /// With no run named, the one that is shown, or else the latest.
    pub fn recording<T>(&self, run: Option<RunId>, read: impl FnOnce(&Recording) -> T) -> Result<T> {
        let run = run.or(self.read(|state| state.run().map(|run| run.id)));
        let none = || Error::new(Kind::NotFound, "No stop has been kept yet. Stop a run first.");
        self.recordings(|all| {
            all.iter().rfind(|known| run.is_none_or(|run| known.run == run)).map(read).ok_or_else(none)
        })
    }

    pub fn past(&self, stop: StopId) -> Result<Past> {
        let found = self.recordings(|all| all.iter().find_map(|recording| recording.past(recording.index_of(stop)?)));
        found.ok_or_else(|| {
            Error::new(Kind::NotFound, format!("Stop {stop} is not in the history. List the stops that are."))
        })
    }
}
