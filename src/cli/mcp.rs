//! `abapdbg mcp`: the tools on standard input and output.
//!
//! A client gives up on a server that is slow to greet it, and seldom shows its standard error. So the greeting waits
//! for nothing, and what keeps the debugger from starting is the answer to the first call.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::system::Chosen;
use super::{Shared, lifetime, replay};
use crate::config::{Auth, Choice, Config, Level, ToolSet, variable};
use crate::engine::{Error, Kind};
use crate::mcp::{Limits, Reach, Relay, serve_stdio};

const SANDBOX_UNASKED: &str = "No system is configured, so this is abapdbg's built-in sandbox and no SAP system. \
    For a real one, the person runs `abapdbg login`, or adds --config or SAP_URL to this server's set-up.";

pub async fn run(recording: Option<PathBuf>, shared: Shared) -> Result<()> {
    let config = Config::load(shared.config.as_deref());
    let tools = shared.tools.or(config.as_ref().ok().and_then(|config| config.mcp.tools)).unwrap_or_default();
    let relay = match (config, recording) {
        (Err(error), _) => Err(error),
        (Ok(_), Some(file)) => for_recording(file).await,
        (Ok(config), None) => for_system(&shared, &config).await,
    };

    match relay {
        Ok(relay) => serve(relay, tools).await,
        Err(error) => serve_failure(error, tools).await,
    }
}

async fn serve(relay: Arc<Relay>, tools: ToolSet) -> Result<()> {
    let serving = async {
        if !serve_stdio(Ok(relay.clone()), tools).await? {
            // With no client to tell, what keeps the debugger from starting is this command's failure.
            return relay.outcome_of_preparing().await;
        }
        relay.await_runs_of_others().await;
        Ok(())
    };
    let outcome = lifetime::until_the_end(serving).await;

    for left in relay.shutdown().await {
        lifetime::report(&left);
    }
    outcome.map(drop)
}

/// At a terminal there is no client, and the person reads the error at once.
async fn serve_failure(error: anyhow::Error, tools: ToolSet) -> Result<()> {
    if !std::io::IsTerminal::is_terminal(&std::io::stdin()) {
        let message =
            format!("abapdbg cannot start: {error:#}. Ask the person to mend that, and to restart this server.");
        lifetime::until_the_end(serve_stdio(Err(Error::new(Kind::Logon, message)), tools)).await?;
    }
    Err(error)
}

async fn for_recording(file: PathBuf) -> Result<Arc<Relay>> {
    let store = replay::store(&file)?;
    let limits = Limits { alone: Level::Look, with_screen: Level::Look, production: None };
    let start = move |_| Box::pin(std::future::ready(replay::engine(&file, false))) as _;
    let relay = Relay::new(store, Reach::Private, String::new(), limits, Box::new(start));
    relay.prepare().await?;
    Ok(relay)
}

async fn for_system(shared: &Shared, config: &Config) -> Result<Arc<Relay>> {
    let chosen = Arc::new(Chosen::new(shared, config)?);
    let starting = chosen.clone();
    let start = move |purpose| {
        let chosen = starting.clone();
        Box::pin(async move { chosen.start_headless(purpose).await }) as _
    };
    let logon = if let Choice::System(profile) = &chosen.choice { profile.logon_key() } else { String::new() };
    let relay = Relay::new(chosen.session_store(), chosen.reach(), logon, chosen.limits, Box::new(start));

    match &chosen.choice {
        Choice::Sandbox => {
            if !shared.sandbox {
                relay.say_first(SANDBOX_UNASKED.into());
            }
            relay.prepare().await?;
        }
        // A logon that needs the network or the browser waits for the first call.
        Choice::System(profile) if profile.auth != Auth::Basic => {}
        Choice::System(_) if variable("SAP_PASSWORD").is_some() => relay.prepare().await?,
        // A command or the keyring may keep the password waiting.
        Choice::System(_) => relay.prepare_in_background(),
    }
    Ok(relay)
}
