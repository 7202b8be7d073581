//! Moving a run. A move is sent once, whatever happens to its answer.

use std::sync::Arc;
use std::time::Instant;

use super::arrival::{Seen, Verdict};
use super::debuggee::{Held, PATIENT_TRIES, patiently};
use super::fallbacks::Feature;
use super::state::Answers;
use super::{Ending, Engine, Error, Kind, Place, Reason, Result, Run, Step, Stop, StopId, back_off};
use crate::adt::debuggee::Arrival;
use crate::adt::{self, ErrorKind};
use crate::config::Level;

const OLD_RELEASE: &str = "SAP took the attach, but has no run in the session. The likely cause is a release below 7.51, \
                           which ignores stateful HTTP sessions, or a proxy that drops the sap-contextid cookie.";
const POST_MORTEM_TRIES: usize = 3;

impl Engine {
    /// Returns at the next stop or at the end of the run. The move goes on if the caller stops waiting.
    pub async fn step(&self, step: Step, stop: StopId) -> Result<()> {
        self.begin_step(step, stop).await?.await
    }

    /// Returns as soon as the move is on its way, with the wait for its end.
    pub async fn begin_step(&self, step: Step, stop: StopId) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.permit_move(&step, stop).await?;
        let run = self.change(|state| state.begin_move(stop))?;
        self.did(match destination(&step).and_then(|place| place.line()) {
            Some(line) => format!("{} {line}", step.name()),
            None => step.name().into(),
        });
        Ok(self.owned(move |engine| async move { engine.hold_run(run).await?.travel(step).await }))
    }

    pub(super) async fn permit_move(&self, step: &Step, stop: StopId) -> Result<()> {
        self.require(Level::Drive, "move the run")?;
        let run = self.read(|state| state.run_at(stop).cloned())?;
        if run.dump.is_some() {
            return Err(Error::new(
                Kind::Refused,
                "The run has dumped: it can be looked at, but not moved. Release it, or run again.",
            ));
        }
        if let (Step::JumpTo(_), Some(line)) = (step, destination(step).and_then(|place| place.line())) {
            self.permit_change(format!(
                "jump from {} to line {line}, skipping or repeating code",
                run.stop.top().position()
            ))
            .await?;
        }
        if run.is_non_exclusive { self.permit_commits(run.id).await } else { Ok(()) }
    }
}

fn destination(step: &Step) -> Option<Place> {
    if let Step::RunTo(uri) | Step::JumpTo(uri) = step { Place::parse(uri) } else { None }
}

/// How to go on towards the goal of `step`, after a breakpoint on the way has turned out not to count.
fn onward(step: &Step, start_depth: usize, here: &Stop) -> Option<Step> {
    match step {
        Step::Over => (here.frames.len() > start_depth).then_some(Step::Out),
        Step::Out => (here.frames.len() >= start_depth).then_some(Step::Out),
        Step::RunTo(_) => {
            let has_arrived =
                destination(step).is_some_and(|goal| here.top().is_at(&goal.source, goal.line().unwrap_or(0)));
            (!has_arrived).then(|| step.clone())
        }
        Step::Continue => Some(Step::Continue),
        Step::Into | Step::JumpTo(_) => None,
    }
}

impl Held {
    pub(super) async fn first_stop(&mut self, attached: adt::Result<Arrival>) {
        let (id, user) = (self.lane.hit.debuggee_id.clone(), self.lane.hit.debuggee_user.clone());
        let seen = match &attached {
            Err(error) if !error.is_passing() => Err(error.clone()),
            _ => self.look_patiently().await,
        };
        let seen = match (seen, &attached) {
            (Ok(seen), _) => seen,
            (Err(error), _) if error.kind == ErrorKind::GivenUp => return self.end(Ending::GivenUp),
            (Err(error), _) if self.lane.hit.is_post_mortem() => return self.end_as_dump(error).await,
            (Err(error), Ok(_)) if error.kind == ErrorKind::NotAttached => {
                return self.end(Ending::Lost(OLD_RELEASE.into()));
            }
            (Err(error), Ok(_)) => return self.end(Ending::Lost(format!("The run is lost. {error}"))),
            (Err(_), Err(error)) => {
                drop(patiently(6, || self.lane.session.call(adt::debuggee::dismiss(&id))).await);
                return self.end(Ending::Lost(format!("A run of {user} stopped, but could not be attached. {error}")));
            }
        };
        let arrival = attached.unwrap_or_default();
        let is_dump = arrival.is_post_mortem || self.lane.hit.is_post_mortem();
        let may_change = arrival.may_change != Some(false);
        let answers = Answers {
            debuggee_id: id,
            hit: self.lane.hit.answer.clone(),
            attach: arrival.answer.clone(),
            ..Answers::default()
        };
        let (mut stop, verdict) = self.judge(arrival, seen).await;
        match verdict {
            _ if is_dump => stop.reason = Reason::Dump,
            Verdict::Stop => {}
            Verdict::GoOn if self.lane.is_non_exclusive => stop.reason = Reason::Breakpoint(None),
            Verdict::NoBreakpoint => stop.reason = Reason::Breakpoint(None),
            Verdict::GoOn => match self.advance(Step::Continue, 0).await {
                Ok(Some(later)) => stop = later,
                Ok(None) => return,
                Err(error) => self.engine.warn(error.message),
            },
        }
        if self.lane.is_over {
            return;
        }
        if self.is_wanted_back() {
            return self.let_go().await;
        }
        self.read_globals_at(&mut stop).await;
        self.open_structures(&mut stop).await;
        let dump =
            if is_dump { Some(self.engine.dump_of(&self.lane.hit, stop.bare_dump().place).await.into()) } else { None };
        self.engine.tell(format!(
            "a run of {user} {} at {}",
            if is_dump { "dumped" } else { "stopped" },
            stop.top().position()
        ));
        if is_dump {
            self.engine.hand_over_to_post_mortem(self.lane.run, &stop).await;
        }
        let stop = self.remember(stop);
        let run = Run {
            id: self.lane.run,
            user,
            since: Instant::now(),
            is_moving: false,
            stop,
            dump,
            is_non_exclusive: self.lane.is_non_exclusive,
            may_change,
            answers,
        };
        let away = self.engine.runs_away();
        self.engine.change(|state| {
            state.attaching -= 1;
            state.add_run(run, &away);
        });
        if !is_dump {
            drop(self.arm().await);
        }
    }

    /// For a post-mortem that cannot be attached or read.
    async fn end_as_dump(&mut self, cause: adt::Error) {
        self.engine.note_lack(Feature::PostMortem, cause);
        let hit = self.lane.hit.clone();
        // If this fails too, SAP drops the run by itself.
        drop(self.lane.session.call(adt::debuggee::dismiss(&hit.debuggee_id)).await);
        let dump = self.engine.dump_of(&hit, Place::parse(&hit.uri)).await;
        self.end(Ending::Dumped(dump.into()));
    }

    async fn travel(&mut self, step: Step) -> Result<()> {
        let depth = self.lane.stack.len();
        let is_single_step = matches!(step, Step::Into | Step::Over | Step::Out);
        let (stop, outcome) = match self.advance(step, depth).await {
            Ok(Some(mut stop)) => {
                self.read_globals_at(&mut stop).await;
                (Some(self.remember(Stop { is_single_step, ..stop })), Ok(()))
            }
            Ok(None) => (None, Ok(())),
            Err(error) => (None, Err(error)),
        };
        self.publish(stop).await;
        outcome
    }

    /// Ends a move. With no stop, the run stands where it stood.
    pub(super) async fn publish(&mut self, stop: Option<Arc<Stop>>) {
        if self.lane.is_over {
            return;
        }
        if let Some(stop) = stop.as_ref().filter(|stop| stop.reason != Reason::Step) {
            let detail = stop.reason.detail().unwrap_or_else(|| stop.reason.name().into());
            self.engine.tell(format!("stopped at {} ({detail})", stop.top().position()));
        }
        self.engine.change(|state| {
            state.run_mut(self.lane.run).into_iter().for_each(|run| {
                (run.answers.last_move, run.is_non_exclusive) =
                    (self.lane.last_move.clone(), self.lane.is_non_exclusive)
            });
            state.end_move(self.lane.run, stop);
        });
        // What was changed while it moved could not be sent.
        drop(self.arm().await);
    }

    /// Gives the next stop that counts, or `None` if the run is over. Fails only if the run has not moved.
    pub(super) async fn advance(&mut self, goal: Step, start_depth: usize) -> Result<Option<Stop>> {
        let (mut step, mut passed) = (goal.clone(), None);
        loop {
            let sent = match self.arm().await {
                Err(_) if self.lane.is_over => return Ok(None),
                _ => self.send(&step).await,
            };
            let is_detour = passed.is_some();
            let (stop, verdict) = match (sent, passed) {
                (Ok(Some(arrived)), _) => arrived,
                (Ok(None), _) => return Ok(None),
                (Err(error), None) => return Err(error),
                (Err(error), passed) => {
                    self.engine.warn(error.message);
                    return Ok(passed);
                }
            };
            // Stepping out of a call that was only passed through may take several steps.
            let is_on_the_way =
                verdict == Verdict::GoOn || (verdict == Verdict::NoBreakpoint && step == Step::Out && is_detour);
            let may_go_on = is_on_the_way && !self.is_wanted_back() && !self.lane.is_non_exclusive;
            match onward(&goal, start_depth, &stop).filter(|_| may_go_on) {
                Some(next) => (step, passed) = (next, Some(stop)),
                None => return Ok(Some(stop)),
            }
        }
    }

    async fn send(&mut self, step: &Step) -> Result<Option<(Stop, Verdict)>> {
        let step = self.engine.spelled_step(step).await;
        let (moved, seen) = self.step_and_look(&step).await;
        self.settle(moved, seen).await
    }

    /// Works out where a move has led, from its answer and from what was read after it.
    pub(super) async fn settle(
        &mut self,
        moved: adt::Result<Arrival>,
        seen: adt::Result<Seen>,
    ) -> Result<Option<(Stop, Verdict)>> {
        let seen = match (&moved, seen) {
            (Err(error), _) if matches!(error.kind, ErrorKind::Ended | ErrorKind::Logon | ErrorKind::GivenUp) => {
                Err(error.clone())
            }
            (Err(error), _) if matches!(error.kind, ErrorKind::Unreachable | ErrorKind::Tls) => {
                return Err(error.clone().into());
            }
            (_, Err(error)) if error.kind != ErrorKind::Ended => self.look_patiently().await,
            (_, seen) => seen,
        };
        match (moved, seen) {
            (Ok(arrival), Ok(seen)) => Ok(Some(self.judge(arrival, seen).await)),
            // A request that is answered with a refusal may have run all the same.
            (Err(error), Ok(seen)) if error.is_passing() || seen.stack != self.lane.stack => {
                self.engine.warn(format!("The move was not sent again, and the position was read afresh. {error}"));
                let (stop, _) = self.judge(Arrival::default(), seen).await;
                Ok(Some((Stop { reason: Reason::Recovered, ..stop }, Verdict::Stop)))
            }
            (Err(refusal), Ok(_)) => Err(refusal.into()),
            (_, Err(error)) if error.kind == ErrorKind::GivenUp => {
                self.end(Ending::GivenUp);
                Ok(None)
            }
            // Some releases report the end of a run only as a session with nothing attached.
            (_, Err(error)) if matches!(error.kind, ErrorKind::Ended | ErrorKind::NotAttached) => {
                self.end(Ending::Finished);
                Ok(None)
            }
            (_, Err(error)) => {
                self.end(Ending::Lost(format!("The run is lost. {error}")));
                Ok(None)
            }
        }
    }

    async fn look_patiently(&mut self) -> adt::Result<Seen> {
        // A dumped run is not worth minutes of waiting: its dump tells most.
        let max_tries = if self.lane.hit.is_post_mortem() { POST_MORTEM_TRIES } else { PATIENT_TRIES };
        for (tries, pause) in back_off().take(max_tries).enumerate() {
            match self.look().await {
                Err(error) if error.is_passing() && (error.kind != ErrorKind::SessionLost || tries == 0) => {
                    if tries == 3 {
                        self.engine.warn(format!("Trying to reach the run again. {error}"));
                    }
                    if self.engine.core.closing.run_until_cancelled(self.lane.session.pause(pause)).await.is_none() {
                        return Err(error);
                    }
                }
                outcome => return outcome,
            }
        }
        self.look().await
    }
}
