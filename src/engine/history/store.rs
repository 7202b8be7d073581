//! The stops of the last runs, within a limit of memory.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::engine::run::POST_MORTEM_PATIENCE;
use crate::engine::table::SeenTable;
use crate::engine::{At, Engine, Error, Kind, Reason, Result, Row, RunId, Source, SourceUri, Stop, StopId};
use crate::recording::{Past, Recording};

const MAX_RUNS: usize = 10;
/// Beyond this the oldest stops are forgotten.
const MAX_BYTES: usize = 48 << 20;
/// A dump that comes later after a run has ended is taken for that of another run.
const MAX_POST_MORTEM_DELAY: Duration = Duration::from_secs(5);

/// The recording with the latest stop is last.
#[derive(Default)]
pub struct History(Mutex<VecDeque<Recording>>);

impl History {
    pub(super) fn add_recording(&self, recording: Recording) {
        self.0.lock().push_back(recording);
    }

    /// It goes before the latest run, which stays the one that is meant where none is named. Gives its stop, which is
    /// that of before if the dump has been opened with the same result already.
    pub(in crate::engine) fn add_old_dump(&self, recording: Recording) -> StopId {
        let mut recordings = self.0.lock();
        let is_same = |known: &&Recording| {
            known.old_dump == recording.old_dump && known.stops[0].frames == recording.stops[0].frames
        };
        if let Some(known) = recordings.iter().find(is_same) {
            return known.stops[0].id;
        }

        let stop = recording.stops[0].id;
        let latest_run = recordings.iter().rposition(|known| known.old_dump.is_none()).unwrap_or(recordings.len());
        recordings.insert(latest_run, recording);
        forget_oldest(&mut recordings);
        stop
    }

    pub(super) fn forget_run(&self, run: RunId) {
        self.0.lock().retain(|known| known.run != run);
    }
}

/// The latest stop always stays.
fn forget_oldest(recordings: &mut VecDeque<Recording>) {
    if recordings.len() > MAX_RUNS {
        recordings.pop_front();
    }
    while recordings.iter().map(Recording::bytes).sum::<usize>() > MAX_BYTES {
        if recordings.len() == 1 && recordings[0].stops.len() == 1 {
            return;
        }
        recordings[0].forget_first();
        recordings.pop_front_if(|oldest| oldest.stops.is_empty());
    }
}

impl Engine {
    /// Adds the stop, or replaces it if more has been read there since.
    pub(in crate::engine) fn record(&self, run: RunId, stop: &Arc<Stop>) {
        let epoch = self.read(|state| state.sources.epoch());
        let title = self.title_of_run(stop);
        let mut recordings = self.core.history.0.lock();

        let index = recordings.iter().position(|known| known.run == run);
        let mut recording =
            index.and_then(|index| recordings.remove(index)).unwrap_or_else(|| Recording::new(run, title, epoch));

        for (index, frame) in stop.frames.iter().enumerate() {
            if let Some(uri) = &frame.source
                && (index == 0 || !frame.is_system)
                && recording.source(uri).is_none()
            {
                recording.sources.insert(uri.clone(), self.repository().source_of_epoch(uri, epoch));
            }
        }

        // Later the source may have been edited. One that cannot be fetched is reported by whoever needs it.
        if let Some(uri) = stop.top().source.clone()
            && recording.source(&uri).is_none()
            && recording.requested.insert(uri.clone())
        {
            self.in_background(|engine| async move {
                drop(engine.core.closing.run_until_cancelled(engine.repository().source(&uri)).await);
            });
        }

        recording.keep(stop.clone());
        recordings.push_back(recording);
        forget_oldest(&mut recordings);
    }

    /// What has been launched, or else the object that the run is in.
    pub(in crate::engine) fn title_of_run(&self, stop: &Stop) -> String {
        let launch = self.read(|state| state.launch.awaited().map(ToString::to_string));
        // The keys and the query of an OData call are values.
        launch.as_deref().and_then(|launch| launch.split(['?', '(', '%']).next()).unwrap_or(stop.top().object()).into()
    }

    /// Adds rows to what has been seen of a table at a stop. `table` has none itself.
    pub(in crate::engine) fn record_rows(&self, stop: StopId, table: SeenTable, rows: &[Row], columns: &[usize]) {
        let mut recordings = self.core.history.0.lock();
        let Some(recording) = recordings.iter_mut().find(|known| known.index_of(stop).is_some()) else { return };
        recording.add_rows(stop, table, rows, columns);
        forget_oldest(&mut recordings);
    }

    pub(in crate::engine) fn tables_seen_at(&self, at: At) -> Result<Vec<Arc<SeenTable>>> {
        let past = self.past(at.stop)?;
        let mut tables = self.recording(Some(past.run), |recording| recording.tables_at(&past.stop))?;
        tables.retain(|table| table.frame == at.frame);
        Ok(tables)
    }

    /// SAP reports a dump as a run of its own. The stops that led to it, and their log, become that run's.
    pub(in crate::engine) async fn hand_over_to_post_mortem(&self, run: RunId, dump: &Stop) {
        self.wait_until(POST_MORTEM_PATIENCE, |state| state.runs.iter().all(|held| !held.is_moving)).await;
        let (ended, epoch) = self.read(|state| (state.runs.last_ended(), state.sources.epoch()));
        let Some((ended, _)) = ended.filter(|(_, at)| at.elapsed() < MAX_POST_MORTEM_DELAY) else { return };
        let entry = |stop: &Stop| {
            let outermost = stop.frames.iter().rfind(|frame| !frame.is_system);
            outermost.map(|frame| (frame.program.clone(), frame.procedure.clone()))
        };
        let leads_there = |last: &Arc<Stop>| last.reason != Reason::Dump && entry(last) == entry(dump);
        let mut recordings = self.core.history.0.lock();
        let lead_up =
            recordings.iter_mut().find(|known| known.run == ended && known.stops.back().is_some_and(leads_there));
        let Some(lead_up) = lead_up else { return };
        lead_up.run = run;
        lead_up.source_epoch = Some(epoch);
        drop(recordings);
        self.change(|state| state.log.hand_over(ended, run));
    }

    /// Whether the output and the test results at hand are those of this run.
    pub fn is_latest_run(&self, run: RunId) -> bool {
        let launch_epoch = self.read(|state| state.launch.epoch());
        let is_since_launch = |latest: &Recording| {
            latest.old_dump.is_none() && latest.source_epoch.is_none_or(|epoch| epoch >= launch_epoch)
        };
        self.recordings(|all| all.back().is_some_and(|latest| latest.run == run && is_since_launch(latest)))
    }

    /// Gives a source that has just been fetched to the recordings of its epoch that lack it.
    pub(in crate::engine) fn record_source(&self, source: &Arc<Source>, epoch: u64) {
        for recording in self.core.history.0.lock().iter_mut().filter(|known| known.source_epoch == Some(epoch)) {
            if let Some(slot) = recording.sources.get_mut(&source.uri) {
                slot.get_or_insert(source.clone());
            }
        }
    }

    /// Has a recording keep these sources too, once they are fetched.
    pub(super) fn want_sources(&self, run: RunId, uris: Vec<SourceUri>) {
        let epoch = Some(self.read(|state| state.sources.epoch()));
        let mut recordings = self.core.history.0.lock();
        if let Some(recording) = recordings.iter_mut().rfind(|known| known.run == run && known.source_epoch == epoch) {
            for uri in uris {
                recording.sources.entry(uri).or_default();
            }
        }
    }

    /// The oldest first.
    pub fn recordings<T>(&self, read: impl FnOnce(&VecDeque<Recording>) -> T) -> T {
        read(&self.core.history.0.lock())
    }

    /// With no run named, the one that is shown, or else the latest.
    pub fn recording<T>(&self, run: Option<RunId>, read: impl FnOnce(&Recording) -> T) -> Result<T> {
        let run = run.or(self.read(|state| state.run().map(|run| run.id)));
        let found = self.recordings(|all| all.iter().rfind(|known| run.is_none_or(|run| known.run == run)).map(read));
        found.ok_or_else(|| Error::new(Kind::NotFound, "No stop has been kept yet. Stop a run first."))
    }

    pub fn past(&self, stop: StopId) -> Result<Past> {
        let found = self.recordings(|all| all.iter().find_map(|recording| recording.past(recording.index_of(stop)?)));
        found.ok_or_else(|| {
            Error::new(Kind::NotFound, format!("Stop {stop} is not in the history. List the stops that are."))
        })
    }
}
