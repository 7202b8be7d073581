//! The one way out, for quit, signals, the end of input and panics alike.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::Engine;
use super::debuggee::patiently;

const PATIENCE: Duration = Duration::from_secs(5);
const RELEASE_PATIENCE: Duration = Duration::from_millis(2500);
/// Logging off may cut a released run short, so it gets a moment to end.
const RUN_PATIENCE: Duration = Duration::from_millis(3500);
const RUN_LEFT: &str =
    "A run was moving and could not be released. If it stops again, SAP frees it within ten minutes.";

impl Engine {
    /// Releases runs, and removes breakpoints, listener and sessions. Gives what it could not finish.
    pub async fn shutdown(&self) -> Vec<String> {
        let start = Instant::now();
        let mut left = Vec::new();
        self.core.closing.cancel();
        self.save_last_source();
        self.stop_polling();
        let runs = self.core.debuggees.lock().keys().copied().collect();
        let are_released = timeout_at(start + RELEASE_PATIENCE, self.release_runs(runs)).await.is_ok();
        let problem = match timeout_at(start + PATIENCE, patiently(4, || self.disengage())).await {
            Ok(outcome) => outcome.err().map(|error| error.message),
            Err(_) => Some("The system did not answer in time.".into()),
        };
        left.extend(problem.map(|problem| {
            format!("Breakpoints or the listener may be left on the system; the next start clears them. {problem}")
        }));
        let has_run_ended =
            self.wait_until((start + RUN_PATIENCE).duration_since(Instant::now()), |state| !state.is_launched).await;
        self.core.launch_wait.lock().cancel();
        self.core.tasks.close();
        let close = async {
            let (arming, listening) = (self.core.arming.lock().await, self.core.listening.lock().await);
            let sessions = [&arming.session, &*listening.session].into_iter();
            let sessions = sessions.chain(has_run_ended.then_some(&self.core.trigger));
            futures_util::future::join_all(sessions.map(|session| patiently(3, || session.close()))).await;
            let control = &self.core.control;
            patiently(3, || async { if has_run_ended { control.close_last().await } else { control.close().await } })
                .await
        };
        // Tasks close the sessions of their runs, and may still use the others.
        drop(timeout_at(start + PATIENCE - Duration::from_secs(1), self.core.tasks.wait()).await);
        if !are_released || self.read(|state| state.unclosed_runs > 0) {
            left.insert(0, RUN_LEFT.into());
        }
        if timeout_at(start + PATIENCE, close).await.is_err() && left.is_empty() {
            left.push("The system did not answer the logoff in time. It ends idle sessions by itself.".into());
        }
        left
    }
}
