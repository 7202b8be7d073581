//! Letting runs go on without the debugger, also those that do not come back from a move.

use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tokio::time::timeout;

use super::{Ending, RunId, RunSession};
use crate::adt::breakpoints::Scope;
use crate::adt::debuggee::{self, Move};
use crate::adt::{self, ErrorKind, watchpoints};
use crate::config::Level;
use crate::engine::fallbacks::Feature;
use crate::engine::{Engine, Error, Kind, Result};

/// A move that has not answered after this long may never do so: its program may have gone back to a screen.
const LONG_MOVE: Duration = Duration::from_secs(2);
/// Closing the session of a run that has been given up may let it end at once, and its output is worth a moment.
const OUTPUT_PATIENCE: Duration = Duration::from_secs(1);
const MAX_CONTINUES: usize = 20;

impl Engine {
    /// Lets the run that is shown go on without the debugger.
    pub async fn release(&self) -> Result<()> {
        self.require(Level::Drive, "release the run")?;
        // A run that only passes logpoints is attached, and never shown.
        let passing = self.core.sessions.all().first().map(|(run, _)| *run);
        let launch_wait = self.core.launcher.wait.lock().clone();

        if let Some(run) = self.read(|state| state.run().map(|run| run.id)).or(passing) {
            self.did("released the run");
            self.change(|state| state.launch.note_release());
            self.release_runs(vec![run]).await?;
            if self.read(|state| state.runs.ending() == Some(&Ending::GivenUp) && state.runs.is_empty()) {
                self.wait_until(OUTPUT_PATIENCE, |state| !state.launch.is_awaited()).await;
                launch_wait.cancel();
            }
        } else if self.read(|state| state.launch.is_awaited()) {
            self.did("gave up waiting for the run");
            launch_wait.cancel();
        } else {
            return Err(Error::new(Kind::NotStopped, "No run is held, so there is nothing to release."));
        }
        Ok(())
    }

    pub fn show_run(&self, run: RunId) -> Result<()> {
        self.require(Level::Drive, "switch to another run")?;
        self.change(|state| state.runs.show(run))?;
        self.did(format!("switched to run {}", run.0));
        Ok(())
    }

    /// Releases the others, and those that stop while this one lasts.
    pub async fn keep_only(&self, run: RunId) -> Result<()> {
        self.require(Level::Drive, "release the other runs")?;
        let others = self.change(|state| state.runs.keep_only(run))?;
        self.did("released the other runs");
        self.release_runs(others).await
    }

    pub(in crate::engine) async fn release_all(&self) -> Result<()> {
        self.change(|state| state.launch.note_release());
        self.release_runs(self.core.sessions.all().into_iter().map(|(run, _)| run).collect()).await
    }

    /// SAP cannot interrupt a run that is moving. It is released at its next stop, or given up if that is long in coming.
    pub(super) async fn release_runs(&self, runs: Vec<RunId>) -> Result<()> {
        let mut jobs = Vec::new();
        for run in runs {
            let Some(entry) = self.core.sessions.get(run) else { continue };
            entry.is_release_requested.store(true, Ordering::Relaxed);
            let stood_still = self.change(|state| state.runs.begin_move(run));
            jobs.push(self.owned(move |engine| async move {
                let session =
                    if stood_still { engine.session_of(run).await } else { engine.session_or_give_up(run).await };
                // A run that has no session any more has ended by itself.
                if let Ok(mut session) = session {
                    session.let_go().await;
                }
                Ok(())
            }));
        }
        futures_util::future::join_all(jobs).await.into_iter().collect()
    }

    async fn session_or_give_up(&self, run: RunId) -> Result<OwnedMutexGuard<RunSession>> {
        if let Some(entry) = self.core.sessions.get(run) {
            let patience = LONG_MOVE.saturating_sub(entry.http.running_for().unwrap_or_default());
            match timeout(patience, self.session_of(run)).await {
                Ok(session) => return session,
                Err(_) => entry.http.give_up(),
            }
        }
        self.session_of(run).await
    }

    /// The runs whose move has not answered for long.
    pub(in crate::engine) fn runs_away(&self) -> Vec<RunId> {
        let sessions = self.core.sessions.all().into_iter();
        sessions.filter(|(_, entry)| entry.http.running_for() >= Some(LONG_MOVE)).map(|(run, _)| run).collect()
    }

    /// Returns once the moves that are on their way have answered, or have turned out to be long.
    pub(in crate::engine) async fn await_short_moves(&self) {
        let event = self.read(|state| state.runs.event());
        let youngest = self.core.sessions.all().iter().filter_map(|(_, entry)| entry.http.running_for()).min();
        if let Some(age) = youngest {
            self.wait_until(LONG_MOVE.saturating_sub(age), |state| state.runs.event() > event).await;
        }
    }
}

impl RunSession {
    /// Never terminates. What is not deleted first would stop the run again.
    pub(super) async fn let_go(&mut self) {
        let session = self.http.clone();
        // What cannot be deleted goes with the session, which is closed in any case.
        for id in std::mem::take(&mut self.watchpoints).into_values() {
            drop(session.call(watchpoints::delete(&id)).await);
        }

        let can_move = !self.hit.is_post_mortem();
        if can_move {
            drop(self.breakpoints.clear(&session, self.engine.arming_options(Scope::Debugger)).await);
        }

        let mut outcome = session.call(debuggee::detach()).await;
        if let Err(refusal) = &outcome
            && refusal.is_refusal()
            && can_move
        {
            self.engine.note_lack(Feature::Detach, refusal);
            outcome = self.continue_to_the_end().await;
        }

        match outcome {
            Err(error) if error.kind == ErrorKind::GivenUp => return self.end(Ending::GivenUp),
            Err(error) if error.is_passing() => {
                self.engine.warn(format!("The run will be released when its session can be closed. {error}"));
            }
            _ => {}
        }
        self.end(Ending::Finished);
    }

    /// For a system that cannot detach.
    async fn continue_to_the_end(&mut self) -> adt::Result<()> {
        let session = self.http.clone();
        // A breakpoint that stays only costs another continue.
        drop(self.breakpoints.withdraw(&session).await);
        for _ in 0..MAX_CONTINUES {
            // A run that does not answer is going on, which is what is wanted.
            let Ok(moved) = timeout(LONG_MOVE, session.call(debuggee::step(&Move::Continue))).await else { break };
            moved?;
        }
        Ok(())
    }
}
