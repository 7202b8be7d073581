//! Waiting for runs to stop, without ever fighting another debugger for them.

use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::task::AbortOnDropHandle;

use super::fallbacks::Feature;
use super::{Engine, Listener, Result, back_off};
use crate::adt::listener::{self, Mode};
use crate::adt::{self, Connection, ErrorKind, Identity, Session};
use crate::config::Level;

/// A poll does not say when it is registered. Other clients wait this long; we ask, for at most as long.
const REGISTRATION_PATIENCE: Duration = Duration::from_millis(1500);
/// A poll that is cut after this long has met a time-out on the way, and no fault.
const LONG_POLL: Duration = Duration::from_secs(5);

pub struct Lane {
    pub session: Arc<Session>,
    polling: Option<AbortOnDropHandle<()>>,
    /// Under whose name a poll has been sent. The registration outlives the poll.
    pub registered: Option<Identity>,
    is_proven: bool,
    /// Locked by the one instance on this machine that uses the saved IDE id.
    pub claim: Option<File>,
}

impl Lane {
    pub fn new(connection: &Arc<Connection>) -> Self {
        let session = Session::new(connection, adt::Lane::Stateless).into();
        Self { session, polling: None, registered: None, is_proven: false, claim: None }
    }
}

impl Engine {
    /// Arms the breakpoints and listens. Fails as `Conflict` if another debugger listens, unless it is to `take_over`.
    pub async fn listen(&self, take_over: bool) -> Result<()> {
        self.require(Level::Drive, "listen for runs")?;
        if take_over {
            self.permit_change("take over listening from another debugger".into()).await?;
        }
        if !self.read(|state| state.listener.is_on()) {
            self.did(if take_over { "took over listening" } else { "started listening" });
        }
        self.change(|state| state.ending.take_if(|_| !state.is_launched));
        self.owned(|engine| async move { engine.engage(take_over).await }).await
    }

    pub async fn stop_listening(&self) -> Result<()> {
        self.require(Level::Drive, "stop listening")?;
        self.did("stopped listening");
        self.owned(|engine| async move {
            // Changing the user's set under an attached run can detach it, so that waits for the run's end.
            let outcome = if engine.read(|state| state.is_attached()) {
                engine.core.listening.lock().await.polling = None;
                engine.change(|state| (state.listener, state.is_disengage_due) = (Listener::Off, true));
                Ok(())
            } else {
                engine.disengage().await
            };
            engine.change(|state| state.ending.take_if(|_| !state.is_launched));
            Ok(outcome?)
        })
        .await
    }

    pub(super) async fn engage(&self, take_over: bool) -> Result<()> {
        let mut lane = self.core.listening.lock().await;
        if self.read(|state| state.listener.is_on()) {
            drop(lane);
            self.relocate_breakpoints().await;
            return self.sync().await;
        }
        self.claim_ide_id(&mut lane);
        {
            let _no_arming_meanwhile = self.core.arming.lock().await;
            self.clear_leftovers(true).await;
        }
        let identity = self.change(|state| {
            (state.listener, state.is_disengage_due) = (Listener::Starting, false);
            state.identity.clone()
        });
        // Arming replaces the other debugger's breakpoints, so the check comes first.
        let check = async {
            if take_over { Ok(()) } else { self.core.control.call(listener::check_conflict(&identity)).await }
        };
        let engine = self.clone();
        tokio::spawn(async move { engine.has_feature("/debugger/batch").await });
        let (checked, (), _) = tokio::join!(check, self.relocate_breakpoints(), lane.session.open());
        let armed = match checked {
            Err(error) if error.kind != ErrorKind::NotFound => Err(error.into()),
            _ => {
                self.core.arming.lock().await.set.doubt();
                self.sync().await
            }
        };
        if let Err(error) = armed.clone() {
            self.change(|state| state.listener = Listener::ended_by(error));
            return armed;
        }
        self.change(|state| state.listener = Listener::On);
        (lane.registered, lane.is_proven) = (Some(identity.clone()), false);
        let polling = self.clone().poll(lane.session.clone(), identity, take_over);
        lane.polling = Some(AbortOnDropHandle::new(tokio::spawn(polling)));
        Ok(())
    }

    /// SAP tells debuggers apart by IDE id alone. With the same one, two instances would steal each other's runs.
    fn claim_ide_id(&self, lane: &mut Lane) {
        let Some(file) = self.store().lock_file("listener").ok().filter(|_| lane.claim.is_none()) else { return };
        if file.try_lock().is_ok() {
            lane.claim = Some(file);
        } else if self.read(|state| state.has_saved_ide_id) {
            self.change(|state| (state.identity.ide_id, state.has_saved_ide_id) = (super::saved::fresh_id(), false));
        }
    }

    /// A run that starts before the listener is registered would not stop.
    pub(super) async fn await_registration(&self) {
        let mut lane = self.core.listening.lock().await;
        let Some(identity) = lane.registered.clone().filter(|_| !lane.is_proven) else { return };
        let started = Instant::now();
        for pause in back_off().map(|pause| pause / 5) {
            let is_registered = self.core.control.call(listener::is_registered(&identity)).await;
            if is_registered.unwrap_or_else(|error| !error.is_passing()) || started.elapsed() > REGISTRATION_PATIENCE {
                break;
            }
            tokio::time::sleep(pause).await;
        }
        lane.is_proven = true;
    }

    async fn poll(self, session: Arc<Session>, identity: Identity, mut take_over: bool) {
        let mut pauses = back_off();
        let end = loop {
            let started = Instant::now();
            let error = match session.call(listener::poll(&identity, std::mem::take(&mut take_over))).await {
                Ok(hits) => {
                    // A server that ends its polls at once must not be flooded.
                    if hits.is_empty() && started.elapsed() < Duration::from_secs(1) {
                        tokio::time::sleep(pauses.next().unwrap_or_default()).await;
                    } else {
                        pauses = back_off();
                    }
                    hits.into_iter().for_each(|hit| self.catch(&identity, hit));
                    continue;
                }
                Err(error) => error,
            };
            if started.elapsed() > LONG_POLL {
                pauses = back_off();
            }
            match error.kind {
                ErrorKind::ServerPage | ErrorKind::TimedOut if started.elapsed() > LONG_POLL => {}
                _ if error.is_passing() => match self.recover(&identity, error, &mut pauses).await {
                    Ok(()) => {
                        self.change(|state| state.listener = Listener::On);
                        self.in_background(|engine| engine.catch_missed(identity.clone()));
                    }
                    Err(error) => break error,
                },
                _ => break error,
            }
        };
        self.warn(format!("Not listening any more. {end}"));
        self.change(|state| {
            state.listener = Listener::ended_by(end.into());
            if matches!(state.listener, Listener::Conflict(_)) {
                state.unarm();
            }
        });
    }

    /// The poll that broke may have carried a hit, which SAP does not report twice.
    async fn catch_missed(self, identity: Identity) {
        self.await_registration().await;
        let waiting = match super::debuggee::patiently(4, || self.core.control.call(listener::waiting())).await {
            Ok(waiting) => waiting,
            Err(error) if error.is_refusal() || error.kind == ErrorKind::Unreadable => {
                return self.note_lack(Feature::WaitingRuns, error);
            }
            // The network is away again, and the next recovery asks anew.
            Err(_) => return,
        };
        let is_wanted =
            identity.mode == Mode::User && self.read(|state| state.listener.is_on() && state.identity == identity);
        waiting
            .into_iter()
            .filter(|hit| is_wanted && hit.debuggee_user == identity.user)
            .for_each(|hit| self.catch(&identity, hit));
    }

    /// Waits until the system answers again, and arms anew: a restart forgets the breakpoints.
    async fn recover(
        &self,
        identity: &Identity,
        mut error: adt::Error,
        pauses: &mut impl Iterator<Item = Duration>,
    ) -> adt::Result<()> {
        self.core.listening.try_lock().into_iter().for_each(|mut lane| lane.is_proven = false);
        for pause in pauses {
            self.change(|state| state.listener = Listener::Retrying(error.message.clone()));
            tokio::time::sleep(pause).await;
            match self.core.control.call(listener::check_conflict(identity)).await {
                Err(again) if again.is_passing() => error = again,
                Err(lasting) if lasting.kind != ErrorKind::NotFound => return Err(lasting),
                _ => {
                    self.core.arming.lock().await.set.doubt();
                    // On a task of its own: `sync` may wait for a held run, and this task can be aborted.
                    match self.owned(|engine| async move { engine.sync().await }).await {
                        Ok(()) => break,
                        Err(again) => error.message = again.message,
                    }
                }
            }
        }
        Ok(())
    }

    /// Takes our breakpoints and our listener off the system.
    pub(super) async fn disengage(&self) -> adt::Result<()> {
        let mut lane = self.core.listening.lock().await;
        lane.polling = None;
        let was = self.change(|state| {
            state.unarm();
            state.is_disengage_due = false;
            std::mem::take(&mut state.listener)
        });
        let mut arming = self.core.arming.lock().await;
        let super::arming::Lane { session, set, .. } = &mut *arming;
        let Some(identity) = lane.registered.clone().or(set.options.clone().map(|options| options.identity)) else {
            return Ok(());
        };
        // Deleting ends whichever listener the user has, so it must still be ours.
        let check = self.core.control.call(listener::check_conflict(&identity)).await;
        if matches!(was, Listener::Conflict(_)) || check.is_err_and(|error| error.kind == ErrorKind::Conflict) {
            set.withdraw(session).await?;
        } else {
            set.clear(session).await?;
            for call in lane.registered.iter().flat_map(listener::delete).collect::<Vec<_>>() {
                self.core.control.call(call).await?;
            }
        }
        // Deleting the listener drops the rows too. Without one, a release that only adds still has them.
        if lane.registered.is_none() {
            set.withdraw(session).await?;
        }
        set.forget();
        lane.registered = None;
        self.note_presence(false);
        Ok(())
    }

    /// So that no new run is caught while the held ones are being released.
    pub(super) fn stop_polling(&self) {
        self.core.listening.try_lock().into_iter().for_each(|mut lane| lane.polling = None);
    }
}
