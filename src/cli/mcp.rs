//! `abapdbg mcp`: the tools on standard input and output.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::system::Chosen;
use super::{Shared, lifetime, replay};
use crate::config::{Auth, Choice, Config, Level};
use crate::mcp::{Limits, Reach, Relay, serve_stdio};

pub async fn run(recording: Option<PathBuf>, shared: Shared) -> Result<()> {
    let config = Config::load(shared.config.as_deref())?;
    let relay = match recording {
        Some(file) => for_recording(file).await?,
        None => for_system(Chosen::new(&shared, &config)?).await?,
    };
    let tools = shared.tools.or(config.mcp.tools).unwrap_or_default();
    let serving = async {
        serve_stdio(relay.clone(), tools).await?;
        relay.see_others_through().await;
        Ok(())
    };
    let outcome = lifetime::until_the_end(serving).await;
    for left in relay.shutdown().await {
        lifetime::report(&left);
    }
    outcome.map(drop)
}

async fn for_recording(file: PathBuf) -> Result<Arc<Relay>> {
    let store = replay::store(&file)?;
    let limits = Limits { alone: Level::Look, with_screen: Level::Look, production: None };
    let start = move |_| Box::pin(std::future::ready(replay::engine(&file, false))) as _;
    let relay = Relay::new(store, Reach::Private, String::new(), limits, Box::new(start));
    relay.prepare().await?;
    Ok(relay)
}

async fn for_system(chosen: Chosen) -> Result<Arc<Relay>> {
    let chosen = Arc::new(chosen);
    let starting = chosen.clone();
    let start = move |purpose| {
        let chosen = starting.clone();
        Box::pin(async move { chosen.start_headless(purpose).await }) as _
    };
    let logon = if let Choice::System(profile) = &chosen.choice { profile.logon_key() } else { String::new() };
    let relay = Relay::new(chosen.store.clone(), chosen.reach(), logon, chosen.limits, Box::new(start));
    // A logon that needs the network or the browser waits for the first call, so that the client's start does not.
    if !matches!(&chosen.choice, Choice::System(profile) if profile.auth != Auth::Basic) {
        relay.prepare().await?;
    }
    Ok(relay)
}
