//! How a screen becomes the owner.

use std::io;
use std::sync::Arc;

use anyhow::{Result, bail};
use tokio::task::JoinHandle;

use super::line::Line;
use super::owner::Owner;
use super::seat::{self, Address, Claim, Found, ScreenLock};
use super::{Progress, Reach, Request, Terms, pauses};
use crate::engine::{BridgeStatus, Engine, Handover, Predecessor, Snapshot};

const SECOND_SCREEN: &str =
    "Another abapdbg is open on this system. `abapdbg mcp` joins that one, and only one of the two can listen.";

/// A screen's hold on the seat, or its place in the queue for it.
pub struct ScreenOwnership {
    owner: Arc<Owner>,
    task: JoinHandle<Option<ScreenLock>>,
}

impl ScreenOwnership {
    pub fn claim(engine: &Engine, reach: Reach) -> Self {
        let owner = Owner::new(engine.clone());
        let is_wanted = reach == Reach::Shared || engine.read(|state| state.access.bridge() == BridgeStatus::On);
        // The first try comes before the first frame, so that whoever sees the screen finds it seated.
        let first_try = is_wanted.then(|| try_at_once(&owner));
        let claiming = claim(owner.clone(), first_try);
        let engine = engine.clone();
        let task = tokio::spawn(async move {
            let outcome = claiming.await;
            if let Err(error) = &outcome {
                engine.set_predecessor(None);
                engine.tell(format!("`abapdbg mcp` cannot join this debugger: {error:#}."));
            }
            outcome.ok()
        });
        Self { owner, task }
    }

    /// Shuts the engine down, and gives what it could not finish.
    pub async fn close(self) -> Vec<String> {
        self.task.abort();
        // The lock is given back before the seat, so that the next owner need not look twice.
        drop(self.task.await);
        self.owner.close().await
    }
}

enum FirstTry {
    Seated(ScreenLock),
    /// A process without a screen has the seat.
    Next(ScreenLock),
    BehindAnotherScreen,
}

fn try_at_once(owner: &Arc<Owner>) -> Result<FirstTry> {
    let engine = &owner.host.engine;
    let Some(lock) = ScreenLock::try_take(&engine.seat_store())? else {
        engine.tell(SECOND_SCREEN);
        return Ok(FirstTry::BehindAnotherScreen);
    };
    if let Found::Taken(seat, listener) = seat::find(&engine.seat_store(), Claim::Screen)? {
        owner.take_seat(seat, listener)?;
        return Ok(FirstTry::Seated(lock));
    }
    engine.set_predecessor(Some(Predecessor::Leaving));
    Ok(FirstTry::Next(lock))
}

async fn claim(owner: Arc<Owner>, first_try: Option<Result<FirstTry>>) -> Result<ScreenLock> {
    let engine = &owner.host.engine;
    let first_try = if let Some(first_try) = first_try {
        first_try?
    } else {
        engine.subscribe().wait_for(|state| state.access.bridge() == BridgeStatus::On).await?;
        try_at_once(&owner)?
    };
    let lock = match first_try {
        FirstTry::Seated(lock) => return Ok(lock),
        FirstTry::Next(lock) => lock,
        FirstTry::BehindAnotherScreen => ScreenLock::take(&engine.seat_store()).await?,
    };
    let mut handover = Handover::default();
    for pause in pauses() {
        match seat::find(&engine.seat_store(), Claim::Screen)? {
            Found::Taken(seat, listener) => {
                engine.reload_breakpoints().await;
                engine.set_predecessor(None);
                owner.host.inherit(engine, &handover).await;
                owner.take_seat(seat, listener)?;
                break;
            }
            // A line that fails was to an owner that has ended, and the seat is then free.
            Found::Owner(address) if !address.has_screen => drop(await_owner(engine, &address, &mut handover).await),
            Found::Incompatible => bail!("an abapdbg of another version is at work on this system"),
            Found::Owner(_) | Found::Changing | Found::Nobody => {}
        }
        tokio::time::sleep(pause).await;
    }
    Ok(lock)
}

/// Passes the person's limits on to the owner until it has left, and keeps what it hands over.
async fn await_owner(engine: &Engine, address: &Address, handover: &mut Handover) -> io::Result<()> {
    let mut line = Line::open(address, &Request::Succeed).await?;
    let mut state = engine.subscribe();
    let mut sent = None;
    loop {
        let terms = engine.read(terms);
        if sent.replace(terms) != Some(terms) {
            // What the owner has sent last can still be read, and the failure then shows there.
            drop(line.send(&terms).await);
        }
        let progress: Progress = tokio::select! {
            progress = line.receive() => progress?,
            _ = state.changed() => continue,
        };
        *handover = progress.handover;
        engine.set_predecessor(Some(progress.held_run.map_or(Predecessor::Leaving, Predecessor::HoldsRun)));
    }
}

fn terms(state: &Snapshot) -> Terms {
    Terms {
        is_paused: state.access.is_ai_paused() || state.access.bridge() == BridgeStatus::SwitchedOff,
        level: state.access.level(),
        takes_over: state.listener.predecessor() == Some(&Predecessor::Displaced),
    }
}
