//! The life of one attached run: a session of its own, which carries one request at a time.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::arming::Set;
use super::fallbacks::Feature;
use super::globals::ManyGlobals;
use super::{BreakpointId, Ending, Engine, Error, Kind, Result, RunId, Settings, Stop, StopId, back_off};
use crate::adt::debuggee::{self, StackEntry};
use crate::adt::listener::Hit;
use crate::adt::{self, ErrorKind, Identity, Session, Verbatim};
use crate::config::Level;

/// Each held run pins a dialog work process.
pub const MAX_RUNS: usize = 8;
/// SAP drops a debugger that has been silent for 600 s.
const KEEP_ALIVE: Duration = Duration::from_secs(120);
/// For how many tries a run is worth waiting for a system that does not answer: about ten minutes.
pub const PATIENT_TRIES: usize = 65;

/// An attached run. Its session is at hand also while a move holds its lane.
#[derive(Clone)]
pub struct Shared {
    lane: Arc<Mutex<Lane>>,
    pub session: Arc<Session>,
}

pub struct Lane {
    pub run: RunId,
    pub session: Arc<Session>,
    pub hit: Hit,
    pub has_batch: bool,
    /// Every step then commits the database, so none is taken unasked.
    pub is_non_exclusive: bool,
    pub stack: Vec<StackEntry>,
    /// The frame that SAP reads variables in. `None` if that is not certain.
    pub selected: Option<usize>,
    /// The last stop in each call that is still on the stack.
    pub earlier: Vec<Arc<Stop>>,
    /// Names of structures met lately. They are asked for with each step, in case they are in view again.
    pub structures: IndexSet<String>,
    pub many_globals: ManyGlobals,
    /// The size of the last answers, by which a trace sizes its batches.
    pub bytes_per_stop: usize,
    /// The ids of the tables that SAP has given no page of.
    pub unpaged: HashSet<String>,
    pub set: Set,
    pub watchpoints: HashMap<BreakpointId, String>,
    pub last_move: Verbatim,
    pub is_over: bool,
}

/// The sole right to talk to one run.
pub struct Held {
    pub engine: Engine,
    pub lane: OwnedMutexGuard<Lane>,
}

impl Engine {
    /// Fails if the run has moved on, also while waiting for its turn.
    pub(super) async fn hold(&self, stop: StopId) -> Result<Held> {
        let held = self.hold_run(self.read(|state| state.run_at(stop).map(|run| run.id))?).await?;
        self.read(|state| state.run_at(stop).map(drop))?;
        Ok(held)
    }

    pub(super) async fn hold_run(&self, run: RunId) -> Result<Held> {
        let gone = || Error::new(Kind::NotStopped, "The run has ended.");
        let shared = self.core.debuggees.lock().get(&run).cloned().ok_or_else(gone)?;
        let lane = shared.lane.lock_owned().await;
        if lane.is_over { Err(gone()) } else { Ok(Held { engine: self.clone(), lane }) }
    }

    /// Attaches at once: SAP lets a run go on that nobody has attached to for 30 s.
    pub(super) fn catch(&self, identity: &Identity, hit: Hit) {
        // It may be reported both by a poll and in the list of waiting runs.
        let is_new = self.change(|state| {
            state.caught.truncate(4 * MAX_RUNS);
            let is_new = !state.caught.contains(&hit.debuggee_id);
            state.caught.push_front(hit.debuggee_id.clone());
            is_new
        });
        if !is_new {
            return;
        }
        let refusal = self.change(|state| match () {
            () if !hit.can_attach() => Err("SAP says that it cannot be attached".into()),
            () if state.only_run.is_some() => Err("only one run is being kept".into()),
            () if state.runs.len() + state.attaching >= MAX_RUNS => {
                Err::<_, String>(format!("{MAX_RUNS} runs are held already, which is the limit"))
            }
            () => {
                state.attaching += 1;
                state.source_epoch += u64::from(!state.is_launched && state.runs.is_empty());
                Ok(state.next_run_id())
            }
        });
        let lane = adt::Lane::Debug { instance: hit.instance_name.clone() };
        let session = Arc::new(Session::new(&self.core.setup.connection, lane));
        let identity = identity.clone();
        self.in_background(|engine| async move {
            match refusal {
                Ok(run) => engine.attach(run, session, identity, hit).await,
                Err(reason) => {
                    engine.warn(format!("A run of {} was released: {reason}.", hit.debuggee_user));
                    drop(patiently(6, || session.call(debuggee::dismiss(&hit.debuggee_id))).await);
                    drop(patiently(PATIENT_TRIES, || session.close()).await);
                }
            }
        });
    }

    async fn attach(self, run: RunId, session: Arc<Session>, identity: Identity, hit: Hit) {
        let attached = async {
            // The logon may be repeated; the attach may not.
            drop(patiently(6, || session.open()).await);
            session.call(debuggee::attach(&identity, &hit.debuggee_id)).await
        };
        let (attached, has_batch) = tokio::join!(attached, self.has_feature("/debugger/batch"));
        let lane = Arc::new(Mutex::new(Lane {
            run,
            session: session.clone(),
            hit,
            has_batch: has_batch == Some(true) && !self.avoids(Feature::Batches),
            is_non_exclusive: false,
            stack: Vec::new(),
            selected: Some(0),
            earlier: Vec::new(),
            structures: IndexSet::new(),
            many_globals: ManyGlobals::default(),
            bytes_per_stop: 0,
            unpaged: HashSet::new(),
            set: Set::default(),
            watchpoints: HashMap::new(),
            last_move: Verbatim::default(),
            is_over: false,
        }));
        let mut held = Held { engine: self.clone(), lane: lane.clone().lock_owned().await };
        self.core.debuggees.lock().insert(run, Shared { lane, session });
        let settings = self.read(|state| state.settings);
        if attached.is_ok()
            && settings != (Settings { system_debugging: settings.system_debugging, ..Settings::default() })
        {
            drop(held.lane.session.call(debuggee::set_settings(settings)).await);
        }
        held.first_stop(attached).await;
        if !held.lane.is_over {
            tokio::spawn(self.keep_alive(run));
        }
    }

    async fn keep_alive(self, run: RunId) {
        let (has_screen, idle_limit) = (self.core.setup.has_screen, self.core.setup.idle_release);
        let mut last_sign = Instant::now();
        loop {
            let idle_left = || idle_limit.saturating_sub(self.core.last_ai_call.lock().elapsed());
            let alive_left = KEEP_ALIVE.saturating_sub(last_sign.elapsed());
            let pause = if has_screen { alive_left } else { alive_left.min(idle_left()) };
            if self.wait_until(pause, |state| state.runs.iter().all(|held| held.id != run)).await {
                return;
            }
            let Ok(mut held) = self.hold_run(run).await else { return };
            if !has_screen && idle_left().is_zero() {
                self.warn(format!("The run was released, because no tool was called for {} s.", idle_limit.as_secs()));
                return held.let_go().await;
            }
            if last_sign.elapsed() >= KEEP_ALIVE {
                let answer = held.lane.session.call(debuggee::stack()).await;
                drop(held.check(answer).await);
                last_sign = Instant::now();
            }
        }
    }

    pub fn show_run(&self, run: RunId) -> Result<()> {
        self.require(Level::Drive, "switch to another run")?;
        self.change(|state| state.show_run(run))?;
        self.did(format!("switched to run {}", run.0));
        Ok(())
    }

    /// Releases the others, and those that stop while this one lasts.
    pub async fn keep_only(&self, run: RunId) -> Result<()> {
        self.show_run(run)?;
        self.did("released the other runs");
        let others = self.change(|state| {
            state.only_run = Some(run);
            state.runs[1..].iter().map(|other| other.id).collect()
        });
        self.release_runs(others).await
    }

    pub async fn terminate(&self, stop: StopId) -> Result<()> {
        let position = self.read(|state| state.run_at(stop).map(|run| run.stop.top().position()))?;
        self.permit_change(format!("terminate the run at {position}")).await?;
        let run = self.change(|state| state.begin_move(stop))?;
        self.did("terminated the run");
        self.owned(move |engine| async move {
            let mut held = engine.hold_run(run).await?;
            match held.lane.session.call(debuggee::terminate()).await {
                Err(error) if error.kind != ErrorKind::Ended => {
                    engine.change(|state| state.end_move(run, None));
                    held.check(Err(error)).await
                }
                _ => {
                    held.end(Ending::Terminated);
                    Ok(())
                }
            }
        })
        .await
    }
}

impl Held {
    pub fn stop(&self) -> Option<Arc<Stop>> {
        self.engine.read(|state| state.runs.iter().find(|run| run.id == self.lane.run).map(|run| run.stop.clone()))
    }

    /// Whether going on by itself must end, because the run is to be released.
    pub fn is_wanted_back(&self) -> bool {
        self.engine.core.closing.is_cancelled() || self.engine.core.wanted_back.lock().contains(&self.lane.run)
    }

    /// Ends the run if the failure says that it is gone.
    pub async fn check<T>(&mut self, outcome: adt::Result<T>) -> Result<T> {
        match outcome.as_ref().map_err(|error| error.kind) {
            Err(ErrorKind::Ended) => self.end(Ending::Finished),
            Err(ErrorKind::GivenUp) => self.end(Ending::GivenUp),
            Err(ErrorKind::SessionLost | ErrorKind::NotAttached | ErrorKind::Logon) => {
                let error = Error::from(outcome.err().expect("it was matched as a failure"));
                let message = format!("The run is lost. {error}");
                self.end(Ending::Lost(message.clone()));
                return Err(Error::new(Kind::Lost, message));
            }
            _ => {}
        }
        Ok(outcome?)
    }

    /// Closing the session also frees a run that SAP still holds for it.
    pub fn end(&mut self, ending: Ending) {
        if std::mem::replace(&mut self.lane.is_over, true) {
            return;
        }
        let (run, session) = (self.lane.run, self.lane.session.clone());
        if let Ending::Lost(reason) = &ending {
            self.engine.warn(reason.clone());
        }
        self.engine.core.debuggees.lock().remove(&run);
        let was_shown = self.stop().is_some();
        let unclosed = usize::from(ending == Ending::GivenUp);
        self.engine.change(|state| {
            state.unclosed_runs += unclosed;
            state.attaching -= usize::from(!was_shown);
            state.end_run(run, ending);
        });
        self.engine.in_background(|engine| async move {
            let close = async {
                if patiently(PATIENT_TRIES, || session.close()).await.is_ok() {
                    engine.change(|state| state.unclosed_runs -= unclosed);
                }
            };
            let deferred = async {
                match engine.read(|state| (state.is_disengage_due, state.is_attached())) {
                    _ if engine.core.closing.is_cancelled() => Ok(()),
                    (true, false) => Ok(engine.disengage().await?),
                    _ => engine.sync_if_armed().await,
                }
            };
            drop(tokio::join!(close, deferred));
        });
    }
}

/// Tries again while the system is out of reach. Only for what may be sent twice.
pub async fn patiently<T, Try: Future<Output = adt::Result<T>>>(
    tries: usize,
    attempt: impl Fn() -> Try,
) -> adt::Result<T> {
    for pause in back_off().take(tries - 1) {
        match attempt().await {
            Err(error) if error.is_passing() && error.kind != ErrorKind::SessionLost => tokio::time::sleep(pause).await,
            outcome => return outcome,
        }
    }
    attempt().await
}
