//! Letting runs go on without the debugger, also those that do not come back from a move.

use std::time::Duration;

use tokio::time::timeout;

use super::debuggee::Held;
use super::fallbacks::Feature;
use super::{Ending, Engine, Error, Kind, Result, RunId, Step};
use crate::adt::breakpoints::Scope;
use crate::adt::{self, ErrorKind, debuggee, watchpoints};
use crate::config::Level;

/// A move that has not answered after this long may never do so: its program may have gone back to a screen.
pub const LONG_MOVE: Duration = Duration::from_secs(2);
/// Closing the session of a run that has been given up may let it end at once, and its output is worth a moment.
const OUTPUT_PATIENCE: Duration = Duration::from_secs(1);
const MAX_CONTINUES: usize = 20;

impl Engine {
    /// Lets the run that is shown go on without the debugger.
    pub async fn release(&self) -> Result<()> {
        self.require(Level::Drive, "release the run")?;
        // One that only passes logpoints is attached, and never shown.
        let passing = self.core.debuggees.lock().keys().next().copied();
        let launch_wait = self.core.launch_wait.lock().clone();
        match self.read(|state| (state.run().map(|run| run.id).or(passing), state.is_launched)) {
            (Some(run), _) => {
                self.did("released the run");
                self.release_runs(vec![run]).await?;
                if self.read(|state| state.ending == Some(Ending::GivenUp) && state.runs.is_empty()) {
                    self.wait_until(OUTPUT_PATIENCE, |state| !state.is_launched).await;
                    launch_wait.cancel();
                }
                Ok(())
            }
            (None, true) => {
                self.did("gave up waiting for the run");
                launch_wait.cancel();
                Ok(())
            }
            (None, false) => Err(Error::new(Kind::NotStopped, "No run is held, so there is nothing to release.")),
        }
    }

    /// SAP cannot interrupt a run that is moving. It is released at its next stop, or given up if that is long in coming.
    pub(super) async fn release_runs(&self, runs: Vec<RunId>) -> Result<()> {
        self.core.wanted_back.lock().extend(&runs);
        let mut jobs = Vec::new();
        for run in runs {
            let was_moving =
                self.change(|state| state.run_mut(run).is_none_or(|held| std::mem::replace(&mut held.is_moving, true)));
            jobs.push(self.owned(move |engine| async move {
                if let Ok(mut held) = engine.hold_or_give_up(run, was_moving).await {
                    held.let_go().await;
                }
                engine.core.wanted_back.lock().retain(|wanted| *wanted != run);
                Ok(())
            }));
        }
        futures_util::future::join_all(jobs).await.into_iter().collect()
    }

    async fn hold_or_give_up(&self, run: RunId, is_moving: bool) -> Result<Held> {
        let session = self.core.debuggees.lock().get(&run).map(|shared| shared.session.clone());
        if let Some(session) = session.filter(|_| is_moving) {
            let patience = LONG_MOVE.saturating_sub(session.running_for().unwrap_or_default());
            match timeout(patience, self.hold_run(run)).await {
                Ok(held) => return held,
                Err(_) => session.give_up(),
            }
        }
        self.hold_run(run).await
    }

    /// The runs whose move has not answered for long.
    pub(super) fn runs_away(&self) -> Vec<RunId> {
        let debuggees = self.core.debuggees.lock();
        let away = debuggees.iter().filter(|(_, shared)| shared.session.running_for() >= Some(LONG_MOVE));
        away.map(|(run, _)| *run).collect()
    }

    /// Returns once the moves that are on their way have answered, or have turned out to be long.
    pub(super) async fn await_short_moves(&self) {
        let event = self.read(|state| state.event);
        let youngest = self.core.debuggees.lock().values().filter_map(|shared| shared.session.running_for()).min();
        if let Some(age) = youngest {
            self.wait_until(LONG_MOVE.saturating_sub(age), |state| state.event > event).await;
        }
    }
}

impl Held {
    /// Never terminates. What is not deleted first would stop the run again.
    pub async fn let_go(&mut self) {
        let session = self.lane.session.clone();
        // What cannot be deleted goes with the session, which is closed in any case.
        for id in std::mem::take(&mut self.lane.watchpoints).into_values() {
            drop(session.call(watchpoints::delete(&id)).await);
        }
        let can_move = !self.lane.hit.is_post_mortem();
        if can_move {
            self.lane.set.options.get_or_insert(self.engine.read(|state| state.options(Scope::Debugger)));
            drop(self.lane.set.clear(&session).await);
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
                self.engine.warn(format!("The run will be released when its session can be closed. {error}"))
            }
            _ => {}
        }
        self.end(Ending::Finished);
    }

    /// The recorded way to let a run go.
    async fn continue_to_the_end(&mut self) -> adt::Result<()> {
        let session = self.lane.session.clone();
        // A breakpoint that stays only costs another continue.
        drop(self.lane.set.withdraw(&session).await);
        for _ in 0..MAX_CONTINUES {
            // A run that does not answer is going on, which is what is wanted.
            let Ok(moved) = timeout(LONG_MOVE, session.call(debuggee::step(&Step::Continue))).await else { break };
            moved?;
        }
        Ok(())
    }
}
