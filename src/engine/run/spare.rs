//! A debug session that logs on while a launch is prepared, so that the attach need not wait for a logon.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::adt::{Lane, Session};
use crate::engine::Engine;
use crate::engine::retry::{PATIENT_TRIES, patiently};

/// An attach is sent once, so it is not risked in a session that may have timed out.
const MAX_AGE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Spare {
    /// With the time of its logon.
    session: Mutex<Option<(Session, Instant)>>,
    /// The application server of the last run, where the next one is likely to stop too.
    last_instance: Mutex<String>,
}

impl Engine {
    pub(super) async fn open_spare(&self) {
        let spare = &self.core.launcher.spare;
        let instance = spare.last_instance.lock().clone();
        let session = self.new_debug_session(&instance);
        // If it fails, the attach logs on by itself.
        if session.open().await.is_ok() {
            self.close_spare();
            *spare.session.lock() = Some((session, Instant::now()));
        }
    }

    /// The session for a run on this application server: the spare if it is there too, or else a new one.
    pub(super) fn debug_session(&self, instance: &str) -> Session {
        let spare = &self.core.launcher.spare;
        *spare.last_instance.lock() = instance.into();
        let fitting =
            spare.session.lock().take_if(|(session, opened)| opened.elapsed() < MAX_AGE && session.is_on(instance));

        match fitting {
            Some((session, _)) => session.routed_to(instance),
            None => self.new_debug_session(instance),
        }
    }

    pub(super) fn new_debug_session(&self, instance: &str) -> Session {
        Session::new(&self.core.setup.connection, Lane::Debug { instance: instance.into() })
    }

    pub(super) fn close_spare(&self) {
        let Some((session, _)) = self.core.launcher.spare.session.lock().take() else { return };
        self.in_background(|_| async move {
            // A session that cannot be closed times out on the server.
            drop(patiently(PATIENT_TRIES, || session.close()).await);
        });
    }
}
