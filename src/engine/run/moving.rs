//! Moving a run. A move is sent once, whatever happens to its answer.

use std::sync::Arc;

use super::hits::HitOutcome;
use super::reading::StopData;
use super::{Ending, Reason, RunId, RunSession, Step, Stop, StopId};
use crate::adt::debuggee::{self, Move, StopAnswer};
use crate::adt::{self, ErrorKind};
use crate::config::Level;
use crate::engine::{Engine, Error, Kind, Result, Snapshot};

impl Snapshot {
    /// Of two moves from one stop, only the first gets through.
    pub(super) fn begin_move(&mut self, stop: StopId) -> Result<RunId> {
        let run = self.run_at(stop)?.id;
        self.runs.begin_move(run);
        Ok(run)
    }
}

impl Engine {
    /// Returns at the next stop or at the end of the run. The move goes on if the caller stops waiting.
    pub async fn step(&self, step: Step, stop: StopId) -> Result<()> {
        self.begin_step(step, stop).await?.await
    }

    /// Returns as soon as the move is on its way, with the wait for its end.
    pub async fn begin_step(&self, step: Step, stop: StopId) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.permit_move(&step, stop).await?;
        let run = self.change(|state| state.begin_move(stop))?;
        self.did(step.to_string());
        Ok(self.owned(move |engine| async move { engine.session_of(run).await?.step(step).await }))
    }

    pub(super) async fn permit_move(&self, step: &Step, stop: StopId) -> Result<()> {
        self.require(Level::Drive, "move the run")?;
        let run = self.read(|state| state.run_at(stop).cloned())?;

        if run.dump.is_some() {
            let message = "The run has dumped: it can be looked at, but not moved. Release it, or run again.";
            return Err(Error::new(Kind::Refused, message));
        }

        if let Step::JumpTo(_, line) = step {
            let here = run.stop.top().position();
            self.permit_change(format!("jump from {here} to line {line}, skipping or repeating code")).await?;
        }

        if run.is_non_exclusive { self.permit_commits(run.id).await } else { Ok(()) }
    }

    pub async fn terminate(&self, stop: StopId) -> Result<()> {
        let position = self.read(|state| state.run_at(stop).map(|run| run.stop.top().position()))?;
        self.permit_change(format!("terminate the run at {position}")).await?;

        let run = self.change(|state| state.begin_move(stop))?;
        self.did("terminated the run");
        self.owned(move |engine| async move {
            let mut session = engine.session_of(run).await?;
            match session.http.call(debuggee::terminate()).await {
                Err(error) if error.kind != ErrorKind::Ended => {
                    engine.change(|state| state.runs.end_move(run, None));
                    session.check(Err(error))
                }
                _ => {
                    session.end(Ending::Terminated);
                    Ok(())
                }
            }
        })
        .await
    }

    /// The step as SAP takes it.
    pub(super) async fn move_for(&self, step: &Step) -> Move {
        match step {
            Step::Into => Move::Into,
            Step::Over => Move::Over,
            Step::Out => Move::Out,
            Step::Continue => Move::Continue,
            Step::RunTo(source, line) => Move::RunTo(self.spelled_destination(source, *line).await),
            Step::JumpTo(source, line) => Move::JumpTo(self.spelled_destination(source, *line).await),
        }
    }
}

impl RunSession {
    async fn step(&mut self, step: Step) -> Result<()> {
        let is_single_step = matches!(step, Step::Into | Step::Over | Step::Out);
        let is_step_into = step == Step::Into;
        match self.advance(step, self.stack.len()).await {
            Ok(Some(mut stop)) => {
                self.read_globals_at(&mut stop).await;
                let stop = self.remember(Stop { is_single_step, is_step_into, ..stop });
                self.publish(Some(stop)).await;
                Ok(())
            }
            Ok(None) => Ok(()),
            Err(error) => {
                self.publish(None).await;
                Err(error)
            }
        }
    }

    /// Ends a move. With no stop, the run stands where it stood.
    pub(super) async fn publish(&mut self, stop: Option<Arc<Stop>>) {
        if self.is_over() {
            return;
        }

        if let Some(stop) = &stop
            && stop.reason != Reason::Step
        {
            let detail = stop.reason.detail().unwrap_or_else(|| stop.reason.name().into());
            self.engine.tell(format!("stopped at {} ({detail})", stop.top().position()));
        }

        let held_back = self.hold_back_values().await;
        self.engine.change(|state| {
            state.runs.note_answer(self.run, self.last_move.clone(), self.is_non_exclusive);
            state.runs.end_move(self.run, stop.clone());
        });
        if let Some(stop) = &stop {
            self.read_secrets(stop).await;
        }
        drop(held_back);

        // What was changed while the run moved could not be sent.
        self.arm_ahead().await;
    }

    /// Gives the next stop that counts, or `None` if the run is over. Fails only if the run has not moved.
    pub(super) async fn advance(&mut self, goal: Step, start_depth: usize) -> Result<Option<Stop>> {
        let mut step = goal.clone();
        let mut passed = None;
        loop {
            let (stop, outcome) = match self.arm_and_send(&step).await {
                Ok(Some(arrived)) => arrived,
                Ok(None) => return Ok(None),
                Err(error) if passed.is_none() => return Err(error),
                Err(error) => {
                    self.engine.warn(error.message);
                    return Ok(passed);
                }
            };

            // Stepping out of a call that was only passed through may take several steps.
            let is_leaving_call = outcome == HitOutcome::NoBreakpoint && step == Step::Out && passed.is_some();
            let is_on_the_way = outcome == HitOutcome::GoOn || is_leaving_call;
            if !is_on_the_way || self.is_release_requested() || self.is_non_exclusive {
                return Ok(Some(stop));
            }

            let Some(next) = goal.onward(start_depth, &stop) else { return Ok(Some(stop)) };
            step = next;
            passed = Some(stop);
        }
    }

    async fn arm_and_send(&mut self, step: &Step) -> Result<Option<(Stop, HitOutcome)>> {
        match self.arm_for_move().await {
            Err(_) if self.is_over() => return Ok(None),
            armed => armed?,
        }

        let (answer, data) = self.step_and_read(step).await;
        self.settle(answer, data).await
    }

    /// Works out where a move has led, from its answer and from what was read after it. `None` if the run is over.
    pub(super) async fn settle(
        &mut self,
        answer: adt::Result<StopAnswer>,
        data: adt::Result<StopData>,
    ) -> Result<Option<(Stop, HitOutcome)>> {
        let data = match (&answer, data) {
            (Err(error), _) if matches!(error.kind, ErrorKind::Ended | ErrorKind::Logon | ErrorKind::GivenUp) => {
                Err(error.clone())
            }
            (Err(error), _) if matches!(error.kind, ErrorKind::Unreachable | ErrorKind::Tls) => {
                return Err(error.clone().into());
            }
            (_, Err(error)) if error.kind != ErrorKind::Ended => self.read_stop_patiently().await,
            (_, data) => data,
        };

        let data = match data {
            Ok(data) => data,
            Err(error) => {
                self.end(match error.kind {
                    ErrorKind::GivenUp => Ending::GivenUp,
                    // Some releases report the end of a run only as a session with nothing attached.
                    ErrorKind::Ended | ErrorKind::NotAttached => Ending::Finished,
                    _ => Ending::Lost(format!("The run is lost. {error}")),
                });
                return Ok(None);
            }
        };

        match answer {
            Ok(answer) => Ok(Some(self.stop_from(answer, data).await)),
            // A request that is answered with a refusal may have run all the same.
            Err(error) if error.is_passing() || data.stack != self.stack => {
                self.engine.warn(format!("The step was not sent again, and the position was read again. {error}"));
                let (stop, _) = self.stop_from(StopAnswer::default(), data).await;
                Ok(Some((Stop { reason: Reason::Recovered, ..stop }, HitOutcome::Stop)))
            }
            Err(refusal) => Err(refusal.into()),
        }
    }
}
