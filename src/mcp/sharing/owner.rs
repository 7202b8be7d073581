//! The process that has the engine. It serves those that join, and leaves its seat to a screen.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::line::Line;
use super::seat::{Address, Seat};
use super::{Progress, Request, Terms};
use crate::engine::{Asker, Engine, Inquiry, Snapshot};
use crate::mcp::Invocation;
use crate::mcp::host::{Answer, Host, Limits, Standing};

const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(200);

pub struct Owner {
    pub host: Host,
    seat: Mutex<Option<Seat>>,
    /// What the engine's shutdown could not finish.
    left: OnceCell<Vec<String>>,
    /// Is cancelled once the engine has shut down and the seat is free.
    pub ended: CancellationToken,
}

impl Owner {
    /// Nobody can join it until it is seated.
    pub fn new(engine: Engine) -> Arc<Self> {
        let host = Host::new(engine);
        Arc::new(Self { host, seat: Mutex::default(), left: OnceCell::new(), ended: CancellationToken::new() })
    }

    pub fn take_seat(self: &Arc<Self>, seat: Seat, listener: std::net::TcpListener) -> io::Result<()> {
        let listener = TcpListener::from_std(listener)?;
        let accepting = self.clone().accept(listener, seat.address.clone());
        *self.seat.lock() = Some(seat);
        let ended = self.ended.clone();
        tokio::spawn(async move { _ = ended.run_until_cancelled(accepting).await });
        Ok(())
    }

    /// Shuts the engine down before it frees the seat, so that its clean-up cannot undo the next owner's work.
    pub async fn close(&self) -> Vec<String> {
        let closing = || async {
            self.host.close();
            let left = self.host.engine.shutdown().await;
            self.seat.lock().take();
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
            // A line that fails has lost its other end, which notices that by itself.
            let serving = self.clone().serve(stream, address.clone());
            tokio::spawn(async { drop(serving.await) });
        }
    }

    async fn serve(self: Arc<Self>, stream: TcpStream, address: Address) -> io::Result<()> {
        let (line, request) = Line::accept(stream, &address).await?;
        match request {
            Request::Join { client, limits, earlier } => self.serve_member(line, &client, limits, earlier).await,
            Request::Call(invocation) => self.serve_call(line, invocation).await,
            Request::Succeed if address.has_screen => Ok(()),
            Request::Succeed => self.serve_successor(line).await,
        }
    }

    async fn serve_call(&self, mut line: Line, invocation: Invocation) -> io::Result<()> {
        self.make_way_if_rejected().await;
        let (asker, mut inquiries) = Asker::new();
        let call = self.host.call(Invocation { asker: invocation.can_ask.then_some(asker), ..invocation });
        tokio::pin!(call);
        let mut unanswered = None;
        loop {
            tokio::select! {
                answer = &mut call => return line.send(&answer).await,
                Some(Inquiry { text, answer }) = inquiries.recv(), if unanswered.is_none() => {
                    unanswered = Some(answer);
                    line.send(&Answer::Asks(text)).await?;
                }
                // This fails when the client has gone, which ends the call.
                reply = line.receive::<Option<bool>>() => {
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

    async fn serve_member(&self, mut line: Line, client: &str, limits: Limits, earlier: Standing) -> io::Result<()> {
        self.make_way_if_rejected().await;
        if !self.host.admit(client, limits, earlier).await {
            return Ok(());
        }
        let outcome = self.report_standing(&mut line, client).await;
        self.host.dismiss(client).await;
        outcome
    }

    /// The member must know at any time what to arm again, since this process may be killed.
    async fn report_standing(&self, line: &mut Line, client: &str) -> io::Result<()> {
        let mut state = self.host.engine.subscribe();
        let mut sent = None;
        loop {
            let standing = self.host.standing(client);
            if sent.replace(standing.serial) != Some(standing.serial) {
                line.send(&standing).await?;
            }
            tokio::select! {
                biased;
                _ = state.changed() => {}
                () = line.closed() => return Ok(()),
                () = self.ended.cancelled() => return Ok(()),
            }
        }
    }

    async fn serve_successor(&self, mut line: Line) -> io::Result<()> {
        let engine = &self.host.engine;
        let own_level = engine.read(|state| state.access.chosen_level());
        let own_terms = Terms { is_paused: false, level: own_level, takes_over: false };
        if let Err(error) = self.see_run_through(&mut line, own_terms).await {
            // The screen has closed again, and its limits end with it.
            obey(engine, own_terms);
            return Err(error);
        }
        self.close().await;
        line.send(&Progress { held_run: None, handover: self.host.handover() }).await
    }

    /// Returns when no run is held, or the person has agreed to its release.
    async fn see_run_through(&self, line: &mut Line, own_terms: Terms) -> io::Result<()> {
        let engine = &self.host.engine;
        let mut terms: Terms = line.receive().await?;
        let mut state = engine.subscribe();
        let mut sent = None;
        let idle = self.host.close_when_idle();
        tokio::pin!(idle);
        while !terms.takes_over {
            obey(engine, Terms { level: terms.level.min(own_terms.level), ..terms });
            let progress = Progress { held_run: engine.read(held_run), handover: self.host.handover() };
            if sent.as_ref() != Some(&progress) {
                line.send(&progress).await?;
                sent = Some(progress);
            }
            tokio::select! {
                biased;
                next = line.receive() => terms = next?,
                () = &mut idle => break,
                _ = state.changed() => {}
            }
        }
        Ok(())
    }
}

fn obey(engine: &Engine, terms: Terms) {
    if engine.read(|state| state.access.is_ai_paused()) != terms.is_paused {
        engine.pause_ai(terms.is_paused);
    }
    if engine.read(|state| state.access.chosen_level()) != terms.level {
        engine.set_level(terms.level);
    }
}

fn held_run(state: &Snapshot) -> Option<String> {
    match state.run() {
        Some(run) => Some(format!("at {}", run.stop.top().position())),
        None if state.is_busy() => Some("that has not stopped yet".into()),
        None => None,
    }
}
