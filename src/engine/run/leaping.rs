//! Continuing a traced run over the middle of a long loop.

use std::sync::Arc;

use super::{Reason, RunSession, Step, Stop};
use crate::adt::breakpoints::Row;
use crate::engine::fallbacks::Feature;
use crate::engine::{Error, Recording, Result};
use crate::explain::{Waypoint, shortcut};

impl RunSession {
    /// `None` if the run has not moved, or has ended.
    pub(super) async fn leap_towards(&mut self, destination: Arc<Stop>) -> Result<Option<Arc<Stop>>> {
        if self.engine.avoids(Feature::RunBreakpoints) {
            return Ok(None);
        }

        self.engine.fetch_missing_sources(self.run).await;
        let recording = self.engine.recording(Some(self.run), Recording::clone)?;
        let planning = tokio::task::spawn_blocking(move || shortcut(&recording, &destination));
        let Some(waypoints) = planning.await.map_err(|_| Error::closing())? else { return Ok(None) };

        // Without each of them, the run might go past its destination.
        let rows = waypoints.into_iter().enumerate().map(|(index, waypoint)| row_of(index, waypoint)).collect();
        let armed = self.engine.arm_run_with(&self.http, &mut self.breakpoints, rows).await;
        let mut landed = None;
        if armed.is_ok_and(|answers| answers.iter().all(|answer| answer.refusal().is_none())) {
            let (answer, data) = self.step_and_read(&Step::Continue).await;
            landed = self.settle(answer, data).await?;
        }

        if !self.is_over() {
            self.arm_ahead().await;
        }
        Ok(landed.map(|(stop, _)| {
            let reason = if stop.reason == Reason::Recovered { Reason::Recovered } else { Reason::Step };
            self.remember(Stop { is_leap: true, reason, ..stop })
        }))
    }
}

fn row_of(index: usize, Waypoint { source, line, condition }: Waypoint) -> Row {
    let client_id = format!("abapdbg-leap-{index}");
    Row { kind: "line".into(), client_id, uri: Some(source.at(line)), condition, ..Row::default() }
}
