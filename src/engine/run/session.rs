//! The session of one attached run. It carries one request at a time, so it is behind a lock.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::{Mutex, OwnedMutexGuard, RwLock};

use super::expressions::FollowedExpressions;
use super::globals::ManyGlobals;
use super::secrets::SecretNames;
use super::structures::KnownStructures;
use super::{Ending, RunId, Stop, StopId};
use crate::adt::debuggee::StackEntry;
use crate::adt::listener::Hit;
use crate::adt::{self, ErrorKind, Session, Verbatim};
use crate::engine::breakpoints::ArmedSet;
use crate::engine::retry::{PATIENT_TRIES, patiently};
use crate::engine::{BreakpointId, Engine, Error, Kind, Result};

#[derive(Default)]
pub struct Sessions {
    entries: parking_lot::Mutex<HashMap<RunId, Entry>>,
    /// Those at the first stop of the last run.
    pub(super) first_structures: parking_lot::Mutex<KnownStructures>,
    /// Each run holds it for reading while it reads the secrets of a stop.
    pub(super) reading_secrets: Arc<RwLock<()>>,
}

/// What of a run is at hand also while a move holds its lock.
#[derive(Clone)]
pub(super) struct Entry {
    locked: Arc<Mutex<RunSession>>,
    pub http: Arc<Session>,
    /// Set when the run is to be released as soon as it stands still.
    pub is_release_requested: Arc<AtomicBool>,
}

pub struct RunSession {
    /// The handle of whoever holds the lock.
    pub(super) engine: Engine,
    pub(super) run: RunId,
    pub(super) http: Arc<Session>,
    pub(super) hit: Hit,
    pub(super) has_batch: bool,
    /// Every step then commits the database, so none is taken unasked.
    pub(super) is_non_exclusive: bool,
    pub(super) stack: Vec<StackEntry>,
    /// The frame that SAP reads variables in. `None` if that is not certain.
    pub(super) selected: Option<usize>,
    /// The last stop in each of the innermost calls that are still on the stack.
    pub(super) earlier: VecDeque<Arc<Stop>>,
    /// For a run that is not shown, its stops in place of the history.
    pub(super) unshown_stops: Option<Vec<Arc<Stop>>>,
    pub(super) structures: KnownStructures,
    pub(super) many_globals: ManyGlobals,
    pub(super) secret_names: SecretNames,
    pub(super) followed: FollowedExpressions,
    /// The size of the last answers, by which a trace sizes its batches.
    pub(super) bytes_per_stop: usize,
    pub(super) breakpoints: ArmedSet,
    /// SAP's id of each.
    pub(super) watchpoints: HashMap<BreakpointId, String>,
    pub(super) last_move: Verbatim,
    is_release_requested: Arc<AtomicBool>,
    is_over: bool,
}

impl Sessions {
    pub(super) fn get(&self, run: RunId) -> Option<Entry> {
        self.entries.lock().get(&run).cloned()
    }

    pub(super) fn all(&self) -> Vec<(RunId, Entry)> {
        self.entries.lock().iter().map(|(run, entry)| (*run, entry.clone())).collect()
    }
}

impl Engine {
    /// Gives the new session locked, so that nobody uses it before its first stop.
    pub(super) async fn add_session(
        &self,
        run: RunId,
        http: Arc<Session>,
        hit: Hit,
        has_batch: bool,
    ) -> OwnedMutexGuard<RunSession> {
        let is_release_requested = Arc::<AtomicBool>::default();
        let locked = Arc::new(Mutex::new(RunSession {
            engine: self.clone(),
            run,
            http: http.clone(),
            hit,
            has_batch,
            is_non_exclusive: false,
            stack: Vec::new(),
            selected: Some(0),
            earlier: VecDeque::new(),
            unshown_stops: None,
            structures: KnownStructures::default(),
            many_globals: ManyGlobals::default(),
            secret_names: SecretNames::default(),
            followed: FollowedExpressions::default(),
            bytes_per_stop: 0,
            breakpoints: ArmedSet::default(),
            watchpoints: HashMap::new(),
            last_move: Verbatim::default(),
            is_release_requested: is_release_requested.clone(),
            is_over: false,
        }));

        let session = locked.clone().lock_owned().await;
        self.core.sessions.entries.lock().insert(run, Entry { locked, http, is_release_requested });
        session
    }

    /// The sole right to talk to the run that stands at this stop. Fails if it moves on, also while this waits its turn.
    pub(in crate::engine) async fn session_at(&self, stop: StopId) -> Result<OwnedMutexGuard<RunSession>> {
        let session = self.session_of(self.read(|state| state.run_at(stop).map(|run| run.id))?).await?;
        self.read(|state| state.run_at(stop).map(drop))?;
        Ok(session)
    }

    pub(super) async fn session_of(&self, run: RunId) -> Result<OwnedMutexGuard<RunSession>> {
        let mut session = self.core.sessions.get(run).ok_or_else(run_has_ended)?.locked.lock_owned().await;
        session.engine = self.clone();
        if session.is_over { Err(run_has_ended()) } else { Ok(session) }
    }
}

fn run_has_ended() -> Error {
    Error::new(Kind::NotStopped, "The run has ended.")
}

impl RunSession {
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// The stop that front ends have for the run. `None` before its first.
    pub fn stop(&self) -> Option<Arc<Stop>> {
        self.engine.read(|state| state.runs.with_id(self.run).map(|run| run.stop.clone()))
    }

    /// Publishes what has been read or written at the present stop, and keeps it in the history.
    pub fn change_stop(&self, change: impl FnOnce(&mut Stop)) {
        self.engine.change(|state| state.runs.change_stop(self.run, change));
        if let Some(stop) = self.stop() {
            self.engine.record(self.run, &stop);
        }
    }

    /// Whether going on by itself must end, because the run is to be released.
    pub(super) fn is_release_requested(&self) -> bool {
        self.engine.core.closing.is_cancelled() || self.is_release_requested.load(Ordering::Relaxed)
    }

    /// Ends the run if the failure says that it is gone.
    pub(super) fn check<T>(&mut self, outcome: adt::Result<T>) -> Result<T> {
        let error = match outcome {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };

        match error.kind {
            ErrorKind::Ended => self.end(Ending::Finished),
            ErrorKind::GivenUp => self.end(Ending::GivenUp),
            ErrorKind::SessionLost | ErrorKind::NotAttached | ErrorKind::Logon => {
                let message = format!("The run is lost. {error}");
                self.end(Ending::Lost(message.clone()));
                return Err(Error::new(Kind::Lost, message));
            }
            _ => {}
        }
        Err(error.into())
    }

    /// Closing the session also frees a run that SAP still holds for it.
    pub(super) fn end(&mut self, ending: Ending) {
        if std::mem::replace(&mut self.is_over, true) {
            return;
        }
        if let Ending::Lost(reason) = &ending {
            self.engine.warn(reason.clone());
        }

        let is_given_up = ending == Ending::GivenUp;
        self.engine.core.sessions.entries.lock().remove(&self.run);
        self.engine.change(|state| {
            state.breakpoints.remove_watchpoints_of(self.run);
            state.runs.end(self.run, ending);
        });

        let http = self.http.clone();
        self.engine.in_background(|engine| async move {
            let close = async {
                // A session that cannot be closed times out on the server.
                if patiently(PATIENT_TRIES, || http.close()).await.is_ok() && is_given_up {
                    engine.change(|state| state.runs.note_given_up_run_closed());
                }
            };
            // Breakpoints that cannot be armed now are armed with the next change or launch.
            drop(tokio::join!(close, engine.catch_up_after_run()));
        });
    }
}
