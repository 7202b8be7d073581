//! Work that runs off the screen's thread, and the way back for its results.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::Instant;

use super::app::App;
use super::context::Context;

/// A key waits no longer than this for a local job, so that a stalled disk cannot hold up the keyboard.
const LONGEST_KEY_WAIT: Duration = Duration::from_millis(500);

/// Something to do on the screen's thread.
pub type Callback = Box<dyn FnOnce(&mut App) + Send>;

/// A piece of the screen that owns its state. The result of a job finds its way back to it by its type.
pub trait Part: Sized + 'static {
    fn of(app: &App) -> &Self;
    fn with_context(app: &mut App) -> (&mut Self, &Context);
}

/// Reaches the screen from any thread.
#[derive(Clone)]
pub struct Mailbox(UnboundedSender<Callback>);

impl Mailbox {
    pub fn send<P: Part>(&self, change: impl FnOnce(&mut P, &Context) + Send + 'static) {
        self.call(|app| app.update(change));
    }

    pub fn call(&self, callback: impl FnOnce(&mut App) + Send + 'static) {
        // Sending fails only when the screen has closed, and then nobody waits for the result.
        drop(self.0.send(Box::new(callback)));
    }
}

pub struct Jobs {
    mailbox: Mailbox,
    /// These callbacks run before the next key is handled or the next frame is drawn.
    ready: RefCell<VecDeque<Callback>>,
    /// How many local jobs are running.
    local: Cell<usize>,
    last_local_start: Cell<Instant>,
}

impl Jobs {
    pub fn new() -> (Self, UnboundedReceiver<Callback>) {
        let (sender, receiver) = unbounded_channel();
        let jobs = Self {
            mailbox: Mailbox(sender),
            ready: RefCell::default(),
            local: Cell::new(0),
            last_local_start: Cell::new(Instant::now()),
        };
        (jobs, receiver)
    }

    pub fn mailbox(&self) -> Mailbox {
        self.mailbox.clone()
    }

    pub fn defer(&self, callback: impl FnOnce(&mut App) + Send + 'static) {
        self.ready.borrow_mut().push_back(Box::new(callback));
    }

    pub fn next_ready(&self) -> Option<Callback> {
        self.ready.borrow_mut().pop_front()
    }

    /// Runs the job up to its first wait at once, so that keys take effect in the order in which they were pressed.
    pub fn spawn<T: Send + 'static>(
        &self,
        job: impl Future<Output = T> + Send + 'static,
        done: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        let mut job = job.boxed();
        if let Some(outcome) = job.as_mut().now_or_never() {
            return self.defer(|app| done(app, outcome));
        }

        let mailbox = self.mailbox();
        tokio::spawn(async move {
            let outcome = job.await;
            mailbox.call(|app| done(app, outcome));
        });
    }

    /// Runs a local job: one that blocks on this machine's disk or processor, and never on the network.
    /// Keys that are typed ahead wait a moment for it, since they are meant for the screen that it leads to.
    pub fn spawn_local<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
        done: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        self.local.update(|count| count + 1);
        self.last_local_start.set(Instant::now());

        let mailbox = self.mailbox();
        tokio::task::spawn_blocking(move || {
            let outcome = work();
            mailbox.call(|app| {
                app.jobs().local.update(|count| count - 1);
                done(app, outcome);
            });
        });
    }

    /// Gives a time if the next key should wait for a local job.
    pub fn keys_wait_until(&self) -> Option<Instant> {
        let deadline = self.last_local_start.get() + LONGEST_KEY_WAIT;
        (self.local.get() > 0 && Instant::now() < deadline).then_some(deadline)
    }
}
