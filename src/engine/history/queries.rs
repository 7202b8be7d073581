//! Questions to the history that need to know the present state too.

use std::sync::Arc;

use crate::engine::{At, Engine, Error, Frame, Kind, Result, RunId};
use crate::recording::{LogLine, Recording};

impl Engine {
    pub(in crate::engine) fn stop_before(&self, at: At, name: &str) -> Result<At> {
        let recording = self.recording(Some(self.past(at.stop)?.run), Recording::clone)?;
        recording.stop_before(at, name).ok_or_else(|| {
            let message = format!("No earlier stop has this {name}. Step first, or name a second variable.");
            Error::new(Kind::NotFound, message)
        })
    }

    /// Learns what the latest transports have changed in the sources of these frames. SAP's own are left out.
    pub async fn learn_changes_in(&self, frames: &[Arc<Frame>]) {
        let own: Vec<_> =
            frames.iter().filter(|frame| !frame.is_saps()).filter_map(|frame| frame.source.clone()).collect();
        self.repository().learn_latest_changes(own).await;
    }

    /// Whether the stops that are kept are all from before the last run, as when that has met only logpoints.
    pub fn last_run_has_no_stop(&self) -> bool {
        let Some(kept) = self.recordings(|all| all.back().map(|latest| latest.run)) else { return false };
        let (is_held, logged) = self.read(|state| (state.run().is_some(), state.log.back().map(|line| line.run)));
        let is_unkept = |run: RunId| self.recordings(|all| all.iter().all(|known| known.run.0 < run.0));
        !is_held && (!self.is_latest_run(kept) || logged.is_some_and(is_unkept))
    }

    pub(in crate::engine) fn log_line(&self, line: LogLine) {
        self.change(|state| state.log.add(line.into()));
    }
}
