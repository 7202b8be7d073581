//! The one way out, for quit, signals, the end of input and panics alike.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::Engine;
use super::retry::patiently;

// Each of these counts from the start of the shutdown.
/// A run that has just been started may be about to stop, and can be released only once it has been caught.
const CATCH_PATIENCE: Duration = Duration::from_secs(1);
const RELEASE_PATIENCE: Duration = Duration::from_millis(2500);
/// Logging off may cut a released run short, so it gets a moment to end.
const RUN_PATIENCE: Duration = Duration::from_millis(3500);
const TASK_PATIENCE: Duration = Duration::from_secs(4);
const PATIENCE: Duration = Duration::from_secs(5);

const RUN_LEFT: &str =
    "A run was moving and could not be released. If it stops again, SAP frees it within ten minutes.";
const LAUNCH_LEFT: &str = "The run that was started here has not ended yet. It goes on without the debugger.";
const PROFILES_LEFT: &str = "Profiles, or a request for one, may be left on the system. The next start deletes them.";
const LOGOFF_LEFT: &str = "The system did not answer the logoff in time. It ends idle sessions by itself.";

impl Engine {
    /// Releases runs, and removes breakpoints, listener and sessions. Gives what it could not finish.
    pub async fn shutdown(&self) -> Vec<String> {
        let start = Instant::now();
        let time_left = |patience: Duration| patience.saturating_sub(start.elapsed());
        let mut left = Vec::new();
        self.core.closing.cancel();

        if self.read(|state| state.sources.cursor().is_some()) {
            self.save();
        }

        let was_listening = self.read(|state| state.listener.is_on());
        if was_listening {
            self.wait_until(CATCH_PATIENCE, |state| !state.launch.is_awaited() || state.runs.is_any_attached()).await;
        }
        self.stop_polling();
        // A run that is still being attached releases itself, since the engine is closing.
        let are_released = timeout_at(start + RELEASE_PATIENCE, self.release_all()).await.is_ok()
            && self.wait_until(time_left(RELEASE_PATIENCE), |state| state.runs.attaching() == 0).await;

        let problem = match timeout_at(start + PATIENCE, patiently(4, || self.withdraw_from_system())).await {
            Ok(outcome) => outcome.err().map(|error| error.message),
            Err(_) => Some("The system did not answer in time.".into()),
        };
        if let Some(problem) = problem {
            left.push(format!(
                "Breakpoints or the listener may be left on the system; the next start clears them. {problem}"
            ));
        } else if was_listening {
            // SAP lets such a run go on after 30 s in any case.
            drop(timeout_at(start + RUN_PATIENCE, self.dismiss_waiting_runs()).await);
        }

        let has_run_ended = self.wait_until(time_left(RUN_PATIENCE), |state| !state.launch.is_awaited()).await;
        self.give_up_launch();
        self.core.tasks.close();
        // Tasks close the sessions of their runs, and may still use the others. What they leave is named below.
        drop(timeout_at(start + TASK_PATIENCE, self.core.tasks.wait()).await);
        if !are_released || self.read(|state| state.runs.unclosed() > 0) {
            left.insert(0, RUN_LEFT.into());
        } else if !has_run_ended {
            left.push(LAUNCH_LEFT.into());
        }
        if !timeout_at(start + PATIENCE, self.delete_own_profiles()).await.is_ok_and(|deletion| deletion.is_ok()) {
            left.push(PROFILES_LEFT.into());
        }
        if timeout_at(start + PATIENCE, self.close_sessions(has_run_ended)).await.is_err() && left.is_empty() {
            left.push(LOGOFF_LEFT.into());
        }

        left.extend(self.close_editing());
        left
    }

    /// A session that cannot be closed times out on the server, so failures are dropped.
    async fn close_sessions(&self, has_run_ended: bool) {
        let close_launcher = async {
            if has_run_ended {
                drop(patiently(3, || self.core.launcher.close()).await);
            }
        };
        let (user_set, polling) = (&self.core.user_set, &self.core.polling);
        drop(tokio::join!(patiently(3, || user_set.close()), patiently(3, || polling.close()), close_launcher));
        let control = &self.core.control;
        let close_control = || async { if has_run_ended { control.close_last().await } else { control.close().await } };
        drop(patiently(3, close_control).await);
    }
}
