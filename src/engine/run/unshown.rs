//! Tracing a test only to compare it with another. Its run is never shown, and its stops are in no history.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedMutexGuard, oneshot};

use super::launch::Stops;
use super::trace::Progress;
use super::traced::END_PATIENCE;
use super::{Launch, Plan, RunSession, Step, Stop, Trace, Until};
use crate::engine::{Engine, Result, SourceUri};

/// A test that takes more steps is compared as far as these go.
const MAX_STEPS: u32 = 1_500;

#[derive(Default)]
pub struct UnshownRuns {
    awaited: Mutex<Option<AwaitedRun>>,
    /// It is held from the first such run of a comparison to the end of its last.
    turn: Arc<tokio::sync::Mutex<()>>,
}

pub(super) struct AwaitedRun {
    entries: Vec<(SourceUri, u32)>,
    plan: Plan,
    stops: oneshot::Sender<Vec<Arc<Stop>>>,
}

/// While it lives, the front ends show that tests are being compared.
pub struct Comparison {
    engine: Engine,
    total: u32,
    _turn: OwnedMutexGuard<()>,
}

impl Engine {
    /// `None` if another is under way.
    pub(in crate::engine) fn begin_comparison(&self, total: u32) -> Option<Comparison> {
        let turn = self.core.launcher.unshown.turn.clone().try_lock_owned().ok()?;
        self.change(|state| state.runs.begin_comparing(total));
        Some(Comparison { engine: self.clone(), total, _turn: turn })
    }

    /// Whatever the user asks for goes first. Returns when the test that is running has ended.
    pub(in crate::engine) async fn end_comparison(&self) {
        if self.read(|state| state.runs.comparing().is_some()) {
            self.change(|state| state.runs.end_comparing());
        }
        drop(self.core.launcher.unshown.turn.lock().await);
    }
}

impl Comparison {
    /// Tells whether it is to go on.
    pub fn note_done(&self, count: u32) -> bool {
        let engine = &self.engine;
        !engine.core.closing.is_cancelled() && engine.change(|state| state.runs.note_compared(count.min(self.total)))
    }

    /// Gives the stops once the run has ended. There are none if it has not stopped at one of `entries`.
    pub async fn trace(&self, launch: Launch, entries: Vec<(SourceUri, u32)>, plan: Plan) -> Result<Vec<Arc<Stop>>> {
        let awaited = &self.engine.core.launcher.unshown.awaited;
        let (sender, stops) = oneshot::channel();
        *awaited.lock() = Some(AwaitedRun { entries: entries.clone(), plan, stops: sender });

        let outcome = async {
            let ended = self.engine.begin_launch(launch, true, Stops::Unshown(entries))?;
            tokio::select! {
                outcome = tokio::time::timeout(END_PATIENCE, ended) => outcome.unwrap_or(Ok(())),
                // A run that is shown is for the user to end.
                _ = self.engine.wait_until(END_PATIENCE, |state| !state.runs.is_empty()) => Ok(()),
            }
        };
        let outcome = outcome.await;
        awaited.lock().take();

        // The next launch must find no session of this one.
        self.engine.wait_until(END_PATIENCE, |state| state.runs.attaching() == 0).await;
        outcome?;

        // The run may have ended while its last steps are still being read.
        Ok(tokio::time::timeout(END_PATIENCE, stops).await.ok().and_then(|stops| stops.ok()).unwrap_or_default())
    }
}

impl Drop for Comparison {
    fn drop(&mut self) {
        self.engine.change(|state| state.runs.end_comparing());
    }
}

impl RunSession {
    /// The comparison's wish, if this first stop is of the run that it has started.
    pub(super) fn awaited_at(&self, first: &Stop) -> Option<AwaitedRun> {
        let is_ours = self.hit.debuggee_user == self.engine.read(|state| state.system.user.clone());
        let is_meant =
            |awaited: &mut AwaitedRun| awaited.entries.iter().any(|(source, line)| first.top().is_at(source, *line));
        self.engine.core.launcher.unshown.awaited.lock().take_if(|awaited| is_ours && is_meant(awaited))
    }

    pub(super) async fn trace_unshown(&mut self, first: Stop, AwaitedRun { plan, stops, .. }: AwaitedRun) {
        self.unshown_stops = Some(Vec::new());
        self.remember(first);

        // There each step would commit the database, which nobody has agreed to.
        if !self.is_non_exclusive {
            let trace = Trace { steps: MAX_STEPS, step: Step::Into, until: Some(Until::Around(plan.into())) };
            // The stops up to a failure count all the same.
            drop(self.trace_on(&trace, &mut Progress::default()).await);
        }

        // Nobody waits any more if the comparison was given up.
        drop(stops.send(self.unshown_stops.take().unwrap_or_default()));
        self.engine.change(|state| state.launch.note_release());
        if !self.is_over() {
            self.let_go().await;
        }
    }
}
