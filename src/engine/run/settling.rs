//! Waiting until there is something to tell: a stop, or the end of the run with its results.

use tokio::time::Instant;

use super::{Launch, StopId};
use crate::config::Level;
use crate::engine::{Engine, Phase, Result, Snapshot};

impl Snapshot {
    /// Whether the run has stopped or ended. A post-mortem may come before the failed request's answer, which belongs with it.
    pub fn is_settled(&self) -> bool {
        match self.phase() {
            Phase::Running => false,
            Phase::Dumped => !(self.launch.is_awaited() && matches!(self.launch.last(), Some(Launch::Object(_)))),
            _ => true,
        }
    }

    /// Whether there is a stop other than `known_stop`, or an ending that came after `known_event`.
    fn has_news(&self, known_event: u64, known_stop: Option<StopId>) -> bool {
        if !self.is_settled() {
            return false;
        }

        let is_new = self.runs.event() > known_event;
        match self.stop() {
            // A dump that is known of is over, and must not end every later wait.
            Some(stop) => Some(stop.id) != known_stop && (self.dump().is_none() || is_new),
            None => is_new && self.runs.ending().is_some(),
        }
    }
}

impl Engine {
    async fn wait_by(&self, deadline: Instant, condition: impl FnMut(&Snapshot) -> bool) -> bool {
        self.wait_until(deadline.duration_since(Instant::now()), condition).await
    }

    pub async fn await_settled(&self, deadline: Instant) {
        self.wait_by(deadline, Snapshot::is_settled).await;
    }

    /// Drives a launch until its first stop, its end or the deadline. Fails if the launch fails before that.
    pub async fn await_launch(&self, launching: impl Future<Output = Result<()>>, deadline: Instant) -> Result<()> {
        let before = self.read(|state| state.runs.event());
        let settled = async {
            // The launch begins even for a caller that will not wait for the run.
            let mut state = self.subscribe();
            drop(state.wait_for(|state| state.launch.is_awaited() || state.runs.event() > before).await);
            self.wait_by(deadline, |state| state.runs.event() > before && state.is_settled()).await;
        };

        tokio::pin!(launching);
        tokio::select! {
            biased;
            outcome = &mut launching => return outcome,
            () = settled => {}
        }
        // A launch that has failed shows in the state a moment before its error comes back.
        if self.read(|state| state.launch.is_awaited()) { Ok(()) } else { launching.await }
    }

    /// Listens if it may, and gives the state once there is news in it or the deadline has passed.
    pub async fn await_news(
        &self,
        known_event: u64,
        known_stop: Option<StopId>,
        deadline: Instant,
    ) -> Result<Snapshot> {
        let has_news = |state: &Snapshot| state.has_news(known_event, known_stop);
        if !self.read(has_news) {
            let is_busy = self.read(|state| state.runs.has_live_run() || state.launch.is_awaited());
            if !is_busy && self.require(Level::Drive, "listen").is_ok() {
                self.listen(false).await?;
            }
            let has_failed = |state: &Snapshot| state.listener.failure().is_some() && state.phase() != Phase::Running;
            self.wait_by(deadline, |state| has_news(state) || has_failed(state)).await;
        }

        let state = self.snapshot();
        match state.listener.failure() {
            Some(failure) if !has_news(&state) && state.run().is_none() => Err(failure.clone()),
            _ => Ok(state),
        }
    }

    /// The phase then shows whether anything listens, and no longer how the last run has ended.
    pub(in crate::engine) fn forget_ending(&self) {
        self.change(|state| {
            if !state.launch.is_awaited() {
                state.runs.forget_ending();
            }
        });
    }
}
