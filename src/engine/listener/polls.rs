//! The long polls that report stopped runs, and finding the way back when one breaks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::adt::listener::{self, Hit, Mode};
use crate::adt::{self, ErrorKind, Identity, Session, debuggee};
use crate::engine::Engine;
use crate::engine::fallbacks::Feature;
use crate::engine::retry::{back_off, patiently};

/// A poll that is cut after this long has met a time-out on the way, and no fault.
const LONG_POLL: Duration = Duration::from_secs(5);
/// A server that ends its polls sooner must not be flooded.
const SHORT_POLL: Duration = Duration::from_secs(1);

impl Engine {
    pub(super) async fn poll(self, session: Arc<Session>, identity: Identity, mut take_over: bool) {
        let mut pauses = back_off();
        let end = loop {
            let started = Instant::now();
            let error = match session.call(listener::poll(&identity, std::mem::take(&mut take_over))).await {
                Ok(hits) if hits.is_empty() && started.elapsed() < SHORT_POLL => {
                    tokio::time::sleep(pauses.next().unwrap_or_default()).await;
                    continue;
                }
                Ok(hits) => {
                    pauses = back_off();
                    for hit in hits {
                        self.catch(&identity, hit);
                    }
                    continue;
                }
                Err(error) => error,
            };

            if started.elapsed() > LONG_POLL {
                pauses = back_off();
                if matches!(error.kind, ErrorKind::ServerPage | ErrorKind::TimedOut) {
                    continue;
                }
            }
            if !error.is_passing() {
                break error;
            }

            if let Err(lasting) = self.reconnect(&identity, error, &mut pauses).await {
                break lasting;
            }
            self.change(|state| state.listener.listen());
            self.in_background(|engine| engine.catch_missed(identity.clone()));
        };

        self.warn(format!("Not listening any more. {end}"));
        self.change(|state| {
            state.listener.fail(end.into());
            state.breakpoints.unarm();
        });
    }

    /// Waits until the system answers again, and arms anew: a restart forgets the breakpoints.
    async fn reconnect(
        &self,
        identity: &Identity,
        error: adt::Error,
        pauses: &mut impl Iterator<Item = Duration>,
    ) -> adt::Result<()> {
        self.core.polling.mark_stale();
        let mut reason = error.message;
        for pause in pauses {
            self.change(|state| state.listener.reconnect(reason));
            tokio::time::sleep(pause).await;
            reason = match self.core.control.call(listener::check_conflict(identity).if_not_found(())).await {
                Err(again) if again.is_passing() => again.message,
                Err(lasting) => return Err(lasting),
                Ok(()) => {
                    self.core.user_set.mark_stale().await;
                    // `sync` gets a task of its own, since it may wait for a held run and this task can be aborted.
                    match self.owned(|engine| async move { engine.sync().await }).await {
                        Ok(()) => break,
                        Err(again) => again.message,
                    }
                }
            };
        }
        Ok(())
    }

    /// The runs that have stopped for this identity, and that nobody has attached to.
    async fn waiting_runs(&self, identity: &Identity) -> adt::Result<Vec<Hit>> {
        let mut waiting = self.core.control.call(listener::waiting()).await?;
        waiting.retain(|hit| identity.mode == Mode::User && hit.debuggee_user == identity.user);
        Ok(waiting)
    }

    /// The poll that broke may have carried a hit, which SAP does not report twice.
    async fn catch_missed(self, identity: Identity) {
        self.await_registration().await;
        match patiently(4, || self.waiting_runs(&identity)).await {
            Ok(waiting) if self.read(|state| state.listener.is_on() && *state.listener.identity() == identity) => {
                for hit in waiting {
                    self.catch(&identity, hit);
                }
            }
            Err(error) if error.is_refusal() || error.kind == ErrorKind::Unreadable => {
                self.note_lack(Feature::WaitingRuns, error);
            }
            // Listening has ended, or the network is away again and the next recovery asks anew.
            _ => {}
        }
    }

    /// Lets the runs go on that have stopped after our last poll, unless another debugger is there to catch them.
    pub(in crate::engine) async fn dismiss_waiting_runs(&self) -> adt::Result<()> {
        let identity = self.read(|state| state.listener.identity().clone());
        let waiting = self.waiting_runs(&identity).await?;
        if waiting.is_empty() || self.core.control.call(listener::is_registered(&identity)).await? {
            return Ok(());
        }

        for hit in waiting {
            self.core.control.call(debuggee::dismiss(&hit.debuggee_id)).await?;
        }
        Ok(())
    }
}
