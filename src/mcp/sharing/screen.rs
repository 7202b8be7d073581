//! How a screen becomes the owner.

use std::io;
use std::sync::Arc;

use anyhow::{Result, bail};
use tokio::task::JoinHandle;

use super::connection::Connection;
use super::owner::Owner;
use super::ownership::{self, Address, Claim, Found, ScreenLock};
use super::{AiLimits, OwnerReport, Reach, Request, pauses};
use crate::engine::{BridgeStatus, Engine, Handover, Predecessor, Snapshot};

const SECOND_SCREEN: &str =
    "Another abapdbg is open on this system. `abapdbg mcp` joins that one, and only one of the two can listen.";

/// A screen's ownership, or its place in the queue for it.
pub struct ScreenOwnership {
    owner: Arc<Owner>,
    task: JoinHandle<Option<ScreenLock>>,
}

impl ScreenOwnership {
    pub fn claim(engine: &Engine, reach: Reach) -> Self {
        let owner = Owner::new(engine.clone());
        let is_wanted = reach == Reach::Shared || engine.read(|state| state.access.bridge() == BridgeStatus::On);
        // The first try comes before the first frame, so that whoever sees the screen finds it to be the owner.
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
        // The lock is given back before the owner's lock, so that the next owner need not look twice.
        drop(self.task.await);
        self.owner.close().await
    }
}

enum FirstTry {
    Owner(ScreenLock),
    /// A process without a screen has the owner's lock.
    Next(ScreenLock),
    BehindAnotherScreen,
}

fn try_at_once(owner: &Arc<Owner>) -> Result<FirstTry> {
    let engine = &owner.host.engine;
    let Some(lock) = ScreenLock::try_take(&engine.session_store())? else {
        engine.tell(SECOND_SCREEN);
        return Ok(FirstTry::BehindAnotherScreen);
    };
    if let Found::Taken(owner_lock, listener) = ownership::find(&engine.session_store(), Claim::Screen)? {
        owner.become_owner(owner_lock, listener)?;
        return Ok(FirstTry::Owner(lock));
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
        FirstTry::Owner(lock) => return Ok(lock),
        FirstTry::Next(lock) => lock,
        FirstTry::BehindAnotherScreen => ScreenLock::take(&engine.session_store()).await?,
    };

    let mut handover = Handover::default();
    let mut has_named_owner = false;
    for pause in pauses() {
        match ownership::find(&engine.session_store(), Claim::Screen)? {
            Found::Taken(owner_lock, listener) => {
                engine.reload_breakpoints().await;
                engine.set_predecessor(None);
                owner.host.inherit(engine, &handover).await;
                owner.become_owner(owner_lock, listener)?;
                break;
            }
            // A connection that fails was to an owner that has ended, and the owner's lock is then free.
            Found::Owner(address) if !address.has_screen => {
                if let Err(error) = await_owner(engine, &address, &mut handover).await
                    && error.kind() == io::ErrorKind::TimedOut
                    && !std::mem::replace(&mut has_named_owner, true)
                {
                    engine.warn(error.to_string());
                }
            }
            Found::Incompatible => bail!("an abapdbg of another version is at work on this system"),
            Found::Owner(_) | Found::Changing | Found::Nobody => {}
        }
        tokio::time::sleep(pause).await;
    }
    Ok(lock)
}

/// Passes the person's limits on to the owner until it has left, and keeps what it hands over.
async fn await_owner(engine: &Engine, address: &Address, handover: &mut Handover) -> io::Result<()> {
    let mut connection = Connection::open(address, &Request::HandOver).await?;
    let mut state = engine.subscribe();
    let mut sent = None;
    loop {
        let ai_limits = engine.read(ai_limits);
        if sent.replace(ai_limits) != Some(ai_limits) {
            // What the owner has sent last can still be read, and the failure then shows there.
            drop(connection.send(&ai_limits).await);
        }

        let report: OwnerReport = tokio::select! {
            report = connection.receive() => report?,
            _ = state.changed() => continue,
        };
        *handover = report.handover;
        engine.set_predecessor(Some(report.held_run.map_or(Predecessor::Leaving, Predecessor::HoldsRun)));
    }
}

fn ai_limits(state: &Snapshot) -> AiLimits {
    AiLimits {
        is_paused: state.access.is_ai_paused() || state.access.bridge() == BridgeStatus::SwitchedOff,
        level: state.access.level(),
        takes_over: state.listener.predecessor() == Some(&Predecessor::Displaced),
    }
}
