//! Starting and ending the listener, together with the user's breakpoint set.

use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::adt::listener::Mode;
use crate::adt::{self, Connection, ErrorKind, Identity, Lane, Session, listener};
use crate::config::Level;
use crate::engine::retry::back_off;
use crate::engine::saved::fresh_id;
use crate::engine::{Engine, ListenerStatus, Result};

/// A poll does not say when it is registered, so SAP is asked, for at most as long as other clients simply wait.
const REGISTRATION_PATIENCE: Duration = Duration::from_millis(1500);
/// A question that overtakes the poll finds no listener, and costs a round trip.
const POLL_HEAD_START: Duration = Duration::from_millis(3);
/// A check for conflicts that was made ahead counts for this long. The poll and its proof check again in any case.
const CLEARANCE_HOLDS: Duration = Duration::from_secs(1);

/// The polls, and what SAP has registered for them. Its lock is taken before that of the user's set.
pub struct Polling {
    session: Arc<Session>,
    registration: Mutex<Registration>,
    /// This lock is taken before the registration's.
    pub(super) inheriting: Mutex<()>,
}

#[derive(Default)]
struct Registration {
    task: Option<AbortOnDropHandle<()>>,
    /// Under whose name a poll has been sent. The registration outlives the poll.
    identity: Option<Identity>,
    /// Whether SAP has been seen to have it.
    is_proven: bool,
    /// For whom no other debugger was found to listen, and when, ahead of a start.
    cleared: Option<(Identity, Instant)>,
    /// This file is locked by the one instance on this machine that uses the saved IDE id.
    claim: Option<File>,
}

impl Polling {
    pub fn new(connection: &Arc<Connection>) -> Self {
        let session = Session::new(connection, Lane::Stateless).into();
        Self { session, registration: Mutex::default(), inheriting: Mutex::default() }
    }

    pub async fn close(&self) -> adt::Result<()> {
        let _no_start_meanwhile = self.registration.lock().await;
        self.session.close().await
    }

    /// After a broken poll. If the lock is taken, the listener is being started or ended anyway.
    pub(super) fn mark_stale(&self) {
        if let Ok(mut registration) = self.registration.try_lock() {
            registration.is_proven = false;
        }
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

        self.forget_ending();
        self.owned(|engine| async move { engine.arm_and_listen(take_over).await }).await
    }

    pub async fn stop_listening(&self) -> Result<()> {
        self.require(Level::Drive, "stop listening")?;
        self.did("stopped listening");
        self.owned(|engine| async move {
            let mut outcome = Ok(());
            // Changing the user's set under an attached run can detach it, so that waits for the run's end.
            if engine.read(|state| state.runs.is_any_attached()) {
                engine.core.polling.registration.lock().await.task = None;
                engine.change(|state| state.listener.switch_off(true));
            } else {
                outcome = engine.withdraw_from_system().await;
            }
            engine.forget_ending();
            Ok(outcome?)
        })
        .await
    }

    /// Also deletes a listener that an earlier process has left under this identity.
    pub async fn delete_listener(&self) -> Result<()> {
        self.require(Level::Drive, "stop listening")?;
        let identity = self.read(|state| state.listener.identity().clone());
        self.core.polling.registration.lock().await.identity = Some(identity);
        self.stop_listening().await
    }

    /// Tells the system what had to wait for the end of a run.
    pub(in crate::engine) async fn catch_up_after_run(&self) -> Result<()> {
        if self.core.closing.is_cancelled() {
            return Ok(());
        }
        if self.read(|state| state.listener.is_withdrawal_due && !state.runs.is_any_attached()) {
            return Ok(self.withdraw_from_system().await?);
        }
        self.sync_if_armed().await
    }

    /// Arms the breakpoints, and listens unless it does already.
    pub(in crate::engine) async fn arm_and_listen(&self, take_over: bool) -> Result<()> {
        self.await_predecessor(take_over).await?;
        let mut registration = self.core.polling.registration.lock().await;
        if self.read(|state| state.listener.is_on()) {
            drop(registration);
            self.relocate_breakpoints().await;
            return self.sync().await;
        }

        self.claim_ide_id(&mut registration);
        self.clear_leftovers(true).await;
        self.change(|state| state.listener.start());

        let armed = self.register_and_arm(&mut registration, take_over).await;

        let outcome = self.change(|state| {
            let outcome = state.listener.finish_start(armed);
            if outcome.is_err() {
                state.breakpoints.unarm();
            }
            outcome
        });
        if outcome.is_err() {
            registration.task = None;
        }
        outcome
    }

    /// Arming replaces the user's whole set, so it comes last: two debuggers can pass the check for conflicts at once,
    /// but SAP registers only one.
    async fn register_and_arm(&self, registration: &mut Registration, take_over: bool) -> Result<()> {
        let identity = self.read(|state| state.listener.identity().clone());
        let is_cleared = registration
            .cleared
            .take()
            .is_some_and(|(cleared, checked)| cleared == identity && checked.elapsed() < CLEARANCE_HOLDS);
        if !is_cleared {
            if take_over {
                self.open_lanes().await;
            } else {
                self.check_and_open_lanes(&identity).await?;
            }
        }

        self.note_presence(false);
        registration.identity = Some(identity.clone());
        let polls = self.clone().poll(self.core.polling.session.clone(), identity.clone(), take_over);
        registration.task = Some(AbortOnDropHandle::new(tokio::spawn(polls)));

        let (proven, ()) = tokio::join!(self.prove_registration(&identity, take_over), self.relocate_breakpoints());
        proven?;
        registration.is_proven = true;

        self.core.user_set.mark_stale().await;
        self.sync().await
    }

    /// Gives the outcome of `looking_up`, after which the caller means to listen. While that waits for the system, the
    /// lanes log on. Nothing is registered or armed.
    pub async fn before_listening<T>(&self, looking_up: impl Future<Output = T>) -> T {
        tokio::pin!(looking_up);
        if let Some(outcome) = looking_up.as_mut().now_or_never() {
            return outcome;
        }

        self.in_background(|engine| async move {
            let mut registration = engine.core.polling.registration.lock().await;
            let listener = engine.read(|state| state.listener.clone());
            if listener.is_on() || listener.predecessor().is_some() || engine.core.closing.is_cancelled() {
                return;
            }
            if engine.check_and_open_lanes(listener.identity()).await.is_ok() {
                registration.cleared = Some((listener.identity().clone(), Instant::now()));
            }
        });
        looking_up.await
    }

    /// Fails as `Conflict` if another debugger listens.
    async fn check_and_open_lanes(&self, identity: &Identity) -> adt::Result<()> {
        tokio::join!(self.check_conflict(identity), self.open_lanes()).0
    }

    /// Logs on for listening and arming.
    async fn open_lanes(&self) {
        // The first stop needs to know whether the system has batches.
        let engine = self.clone();
        tokio::spawn(async move { _ = engine.repository().has_resource("/debugger/batch").await });
        // A logon that fails here fails again with the first poll or set, which reports it.
        _ = tokio::join!(self.core.polling.session.open(), self.core.user_set.open());
    }

    /// For a caller whose next step is to listen. Fails as `Conflict` if it would replace another debugger's set.
    pub(in crate::engine) async fn arm_without_listening(&self) -> Result<()> {
        let _no_start_meanwhile = self.core.polling.registration.lock().await;
        if !self.read(|state| state.listener.is_on()) {
            self.check_conflict(&self.read(|state| state.listener.identity().clone())).await?;
            self.change(|state| state.listener.forget_conflict());
        }
        self.sync().await
    }

    /// Returns when the user's listener is ours. Only a conflict is a failure here: the poll reports any other.
    async fn prove_registration(&self, identity: &Identity, take_over: bool) -> Result<()> {
        let started = Instant::now();
        tokio::time::sleep(POLL_HEAD_START).await;
        if self.is_registered_alone(identity).await {
            return self.read(|state| state.listener.failure().cloned()).map_or(Ok(()), Err);
        }

        for pause in back_off() {
            self.await_any_listener(identity).await;
            match self.check_conflict(identity).await {
                Err(error) if error.kind == ErrorKind::Conflict && !take_over => return Err(error.into()),
                // The listener that is being taken over is still there.
                Err(error) if error.kind == ErrorKind::Conflict && started.elapsed() < REGISTRATION_PATIENCE => {
                    tokio::time::sleep(pause / 5).await;
                }
                _ => break,
            }
        }
        self.read(|state| state.listener.failure().cloned()).map_or(Ok(()), Err)
    }

    /// Asks whether a listener is registered and whether it is another's, in one round trip. The second question is sent
    /// a moment later, so that it sees any listener that the first has seen.
    async fn is_registered_alone(&self, identity: &Identity) -> bool {
        let check = async {
            tokio::time::sleep(POLL_HEAD_START).await;
            self.check_conflict(identity).await
        };
        matches!(tokio::join!(self.core.control.call(listener::is_registered(identity)), check), (Ok(true), Ok(())))
    }

    async fn await_any_listener(&self, identity: &Identity) {
        let started = Instant::now();
        for pause in back_off() {
            let is_registered = self.core.control.call(listener::is_registered(identity)).await;
            let is_over =
                started.elapsed() > REGISTRATION_PATIENCE || self.read(|state| state.listener.failure().is_some());
            if is_registered.unwrap_or_else(|error| !error.is_passing()) || is_over {
                break;
            }
            tokio::time::sleep(pause / 5).await;
        }
    }

    async fn check_conflict(&self, identity: &Identity) -> adt::Result<()> {
        self.core.control.call(listener::check_conflict(identity).if_not_found(())).await
    }

    /// SAP tells debuggers apart by IDE id alone. With the same one, two instances would steal each other's runs.
    fn claim_ide_id(&self, registration: &mut Registration) {
        if registration.claim.is_some() {
            return;
        }
        let file = self.store().lock_file("listener");
        // Without a state folder, only an id from the profile is worth the risk of sharing it.
        if file.is_err() && self.core.setup.profile.ide_id.is_some() {
            return;
        }
        registration.claim = file.ok().filter(|file| file.try_lock().is_ok());
        if registration.claim.is_none() && self.read(|state| state.listener.has_saved_ide_id) {
            self.change(|state| {
                let identity = Identity { ide_id: fresh_id(), ..state.listener.identity().clone() };
                state.listener.change_identity(identity);
            });
        }
    }

    /// A run that starts before the listener is registered would not stop.
    pub(in crate::engine) async fn await_registration(&self) {
        let mut registration = self.core.polling.registration.lock().await;
        if !registration.is_proven
            && let Some(identity) = registration.identity.clone()
        {
            self.await_any_listener(&identity).await;
            registration.is_proven = true;
        }
    }

    /// Takes our breakpoints and our listener off the system.
    pub(in crate::engine) async fn withdraw_from_system(&self) -> adt::Result<()> {
        let mut registration = self.core.polling.registration.lock().await;
        registration.task = None;
        let status = self.change(|state| {
            state.breakpoints.unarm();
            state.listener.switch_off(false)
        });

        let mut user_set = self.core.user_set.lock().await;
        let Some(identity) = registration.identity.clone().or(user_set.identity()) else { return Ok(()) };
        // Once another debugger listens, the listener and the set are that one's. Even a row with one of our ids is,
        // since an id names only a line.
        let check = self.core.control.call(listener::check_conflict(&identity)).await;
        let is_displaced = matches!(status, ListenerStatus::Conflict(_))
            || check.is_err_and(|error| error.kind == ErrorKind::Conflict);

        if !is_displaced {
            user_set.clear().await?;
            if registration.identity.is_some() {
                self.delete_listener_of(&identity).await?;
            } else {
                // A release that only adds still has the rows.
                user_set.withdraw().await?;
            }
        }

        user_set.forget();
        registration.identity = None;
        registration.claim = None;
        self.core.presence.remove();
        Ok(())
    }

    /// SAP drops breakpoints together with a listener. A request that names only the user could take another IDE's
    /// along, so it goes only to a release that has not found our listener by its ids.
    pub(super) async fn delete_listener_of(&self, identity: &Identity) -> adt::Result<()> {
        let control = &self.core.control;
        control.call(listener::delete(identity)).await?;
        if identity.mode == Mode::User && control.call(listener::is_registered(identity)).await.unwrap_or(true) {
            control.call(listener::delete_by_user(identity)).await?;
        }
        Ok(())
    }

    /// So that no new run is caught while the held ones are being released.
    pub(in crate::engine) fn stop_polling(&self) {
        // Whoever holds the lock is followed by `withdraw_from_system`, which ends the polls too.
        if let Ok(mut registration) = self.core.polling.registration.try_lock() {
            registration.task = None;
        }
    }
}
