//! The process that has the engine. It serves those that join, and hands over to a screen.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use super::ownership::{Address, OwnerLock};
use super::{AiLimits, OwnerReport, Request};
use crate::engine::{Asker, Engine, Inquiry, Snapshot};
use crate::mcp::Invocation;
use crate::mcp::host::{Answer, ClientStake, Host, Limits};

const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(200);

pub struct Owner {
    pub host: Host,
    owner_lock: Mutex<Option<OwnerLock>>,
    /// What the engine's shutdown could not finish.
    left: OnceCell<Vec<String>>,
    /// Is cancelled once the engine has shut down and the owner's lock is free.
    pub ended: CancellationToken,
}

impl Owner {
    /// Nobody can join it until it has the owner's lock.
    pub fn new(engine: Engine) -> Arc<Self> {
        let host = Host::new(engine);
        Arc::new(Self { host, owner_lock: Mutex::default(), left: OnceCell::new(), ended: CancellationToken::new() })
    }

    pub fn become_owner(self: &Arc<Self>, owner_lock: OwnerLock, listener: std::net::TcpListener) -> io::Result<()> {
        let listener = TcpListener::from_std(listener)?;
        let accepting = self.clone().accept(listener, owner_lock.address.clone());
        *self.owner_lock.lock() = Some(owner_lock);
        let ended = self.ended.clone();
        tokio::spawn(async move { _ = ended.run_until_cancelled(accepting).await });
        Ok(())
    }

    /// Shuts the engine down before it frees the owner's lock, so that its clean-up cannot undo the next owner's work.
    pub async fn close(&self) -> Vec<String> {
        let closing = || async {
            self.host.close();
            let left = self.host.engine.shutdown().await;
            self.owner_lock.lock().take();
            self.ended.cancel();
            left
        };
        self.left.get_or_init(closing).await.clone()
    }

    async fn accept(self: Arc<Self>, listener: TcpListener, address: Address) {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                continue;
            };
            // A connection that fails has lost its other end, which notices that by itself.
            let serving = self.clone().serve(stream, address.clone());
            tokio::spawn(async { drop(serving.await) });
        }
    }

    async fn serve(self: Arc<Self>, stream: TcpStream, address: Address) -> io::Result<()> {
        let (connection, request) = Connection::accept(stream, &address).await?;
        match request {
            Request::Join { client, limits, earlier } => self.serve_member(connection, &client, limits, earlier).await,
            Request::Call(invocation) => self.serve_call(connection, invocation).await,
            Request::HandOver if address.has_screen => Ok(()),
            Request::HandOver => self.serve_successor(connection).await,
        }
    }

    async fn serve_call(&self, mut connection: Connection, invocation: Invocation) -> io::Result<()> {
        self.make_way_if_rejected().await;
        let (asker, mut inquiries) = Asker::new();
        let call = self.host.call(Invocation { asker: invocation.can_ask.then_some(asker), ..invocation });
        tokio::pin!(call);

        let mut unanswered = None;
        loop {
            tokio::select! {
                answer = &mut call => return connection.send(&answer).await,
                Some(Inquiry { text, answer }) = inquiries.recv(), if unanswered.is_none() => {
                    unanswered = Some(answer);
                    connection.send(&Answer::Asks(text)).await?;
                }
                // This fails when the client has gone, which ends the call.
                reply = connection.receive::<Option<bool>>() => {
                    let reply = reply?;
                    if let Some((answer, is_allowed)) = unanswered.take().zip(reply) {
                        // The engine may have stopped waiting.
                        _ = answer.send(is_allowed);
                    }
                }
            }
        }
    }

    /// An engine whose password was rejected sends nothing more, and another client may have the right one.
    async fn make_way_if_rejected(&self) {
        if self.host.engine.rejection().is_some() && !self.host.engine.has_screen() {
            self.close().await;
        }
    }

    async fn serve_member(
        &self,
        mut connection: Connection,
        client: &str,
        limits: Limits,
        earlier: ClientStake,
    ) -> io::Result<()> {
        self.make_way_if_rejected().await;
        if !self.host.admit(client, limits, earlier).await {
            return Ok(());
        }
        let outcome = self.report_stake(&mut connection, client).await;
        self.host.dismiss(client).await;
        outcome
    }

    /// The member must know at any time what to arm again, since this process may be killed.
    async fn report_stake(&self, connection: &mut Connection, client: &str) -> io::Result<()> {
        let mut state = self.host.engine.subscribe();
        let mut sent = None;
        loop {
            let stake = self.host.stake(client);
            if sent.replace(stake.serial) != Some(stake.serial) {
                connection.send(&stake).await?;
            }
            tokio::select! {
                biased;
                _ = state.changed() => {}
                () = connection.closed() => return Ok(()),
                () = self.ended.cancelled() => return Ok(()),
            }
        }
    }

    async fn serve_successor(&self, mut connection: Connection) -> io::Result<()> {
        let engine = &self.host.engine;
        let own_level = engine.read(|state| state.access.chosen_level());
        let own_limits = AiLimits { is_paused: false, level: own_level, takes_over: false };

        if let Err(error) = self.await_end_of_run(&mut connection, own_limits).await {
            // The screen has closed again, and its limits end with it.
            apply_limits(engine, own_limits);
            return Err(error);
        }
        self.close().await;
        connection.send(&OwnerReport { held_run: None, handover: self.host.handover() }).await
    }

    /// Returns when no run is held, or the person has agreed to its release.
    async fn await_end_of_run(&self, connection: &mut Connection, own_limits: AiLimits) -> io::Result<()> {
        let engine = &self.host.engine;
        let mut ai_limits: AiLimits = connection.receive().await?;
        let mut state = engine.subscribe();
        let mut sent = None;
        let idle = self.host.close_when_idle();
        tokio::pin!(idle);

        while !ai_limits.takes_over {
            apply_limits(engine, AiLimits { level: ai_limits.level.min(own_limits.level), ..ai_limits });

            let report = OwnerReport { held_run: engine.read(held_run), handover: self.host.handover() };
            if sent.as_ref() != Some(&report) {
                connection.send(&report).await?;
                sent = Some(report);
            }
            tokio::select! {
                biased;
                next = connection.receive() => ai_limits = next?,
                () = &mut idle => break,
                _ = state.changed() => {}
            }
        }
        Ok(())
    }
}

fn apply_limits(engine: &Engine, ai_limits: AiLimits) {
    if engine.read(|state| state.access.is_ai_paused()) != ai_limits.is_paused {
        engine.pause_ai(ai_limits.is_paused);
    }
    if engine.read(|state| state.access.chosen_level()) != ai_limits.level {
        engine.set_level(ai_limits.level);
    }
}

fn held_run(state: &Snapshot) -> Option<String> {
    match state.run() {
        Some(run) => Some(format!("at {}", run.stop.top().position())),
        None if state.is_busy() => Some("that has not stopped yet".into()),
        None => None,
    }
}
