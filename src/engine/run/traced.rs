//! A launch that is traced from its first statement, and then let go.

use std::time::Duration;

use super::launch::Stops;
use super::{Launch, MAX_STEPS, Plan, RunId, Step, StopId, Trace, TraceEnd, Until};
use crate::config::Level;
use crate::engine::{Engine, Error, Kind, Result, Snapshot, SourceUri};

/// How long a run that has been let go may take to end, before the next is refused.
pub(super) const END_PATIENCE: Duration = Duration::from_secs(20);

pub struct TracedLaunch {
    pub run: RunId,
    pub last_stop: StopId,
    ending: TraceEnd,
}

impl TracedLaunch {
    /// Why the trace has ended before its goal and the run's end, if it has.
    pub fn shortfall(&self) -> Option<String> {
        match self.ending {
            TraceEnd::Goal | TraceEnd::RunEnded => None,
            TraceEnd::OutOfSteps => Some(format!("The trace has met its limit of {MAX_STEPS} steps.")),
            other => Some(format!("The trace has ended early, since {}.", other.text())),
        }
    }
}

impl Engine {
    /// For a handle from `permit_launch`. Returns when the run has ended.
    pub(in crate::engine) async fn trace_launch(
        &self,
        launch: Launch,
        entries: Vec<(SourceUri, u32)>,
        plan: Plan,
    ) -> Result<TracedLaunch> {
        let Some((first, _)) = entries.first().cloned() else {
            return Err(Error::new(
                Kind::NotFound,
                format!("It is not known where {launch} begins, so it cannot be traced."),
            ));
        };
        let ended = self.begin_launch(launch.clone(), true, Stops::TracedFrom(entries.clone()))?;

        self.owned(move |engine| async move {
            let mut state = engine.subscribe();
            let is_caught = |state: &Snapshot| state.stop().is_some() && state.dump().is_none();
            let caught = async { drop(state.wait_for(|state| is_caught(state) || !state.launch.is_awaited()).await) };
            // With these at hand, the steps bring the structures of each procedure along. Without them they go too.
            let sources = async { engine.repository().whole_object(&engine.repository().source(&first).await?).await };
            drop(tokio::join!(caught, sources));

            let run = engine.read(|state| if is_caught(state) { state.run().cloned() } else { None });
            let Some(run) = run else {
                ended.await?;
                return Err(Error::new(
                    Kind::NotFound,
                    format!("The run of {launch} has ended without stopping at its start."),
                ));
            };
            if !entries.iter().any(|(source, line)| run.stop.top().is_at(source, *line)) {
                let position = run.stop.top().position();
                let message =
                    format!("A run has stopped at {position} before the trace could begin. It is left there.");
                return Err(Error::new(Kind::Busy, message));
            }

            let trace = Trace { steps: MAX_STEPS, step: Step::Into, until: Some(Until::Around(plan.into())) };
            let traced = engine.trace(trace, run.stop.id).await;

            engine.change(|state| state.launch.note_release());
            engine.release_runs(vec![run.id]).await?;
            // A run that takes long to end does not keep its trace from being read.
            drop(tokio::time::timeout(END_PATIENCE, ended).await);
            // The stops of a run that has dumped have become those of its post-mortem.
            let kept_as = engine.past(run.stop.id).map_or(run.id, |first| first.run);
            let last = engine.recording(Some(kept_as), |kept| kept.stops.back().map(|stop| stop.id));
            Ok(TracedLaunch {
                run: kept_as,
                last_stop: last.ok().flatten().unwrap_or(run.stop.id),
                ending: traced?.ending,
            })
        })
        .await
    }

    /// Lets every held run go on, and waits for the one that was started here to end.
    pub async fn finish_runs(&self) -> Result<()> {
        self.require(Level::Drive, "release the run")?;
        if self.read(|state| !state.runs.is_empty()) {
            self.did("released the run");
        }

        self.release_all().await?;
        if !self.wait_until(END_PATIENCE, |state| state.runs.is_empty() && !state.launch.is_awaited()).await {
            return Err(Error::new(
                Kind::Busy,
                "The run has been released, and has not ended yet. Try again when it has.",
            ));
        }
        Ok(())
    }
}
