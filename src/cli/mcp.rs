//! `abapdbg mcp`: the tools on standard input and output.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::system::Chosen;
use super::{Shared, lifetime, replay};
use crate::config::{Asking, Auth, Choice, Config};
use crate::mcp::{Relay, serve_stdio};

pub async fn run(recording: Option<PathBuf>, shared: Shared) -> Result<()> {
    let config = Config::load(shared.config.as_deref())?;
    let (relay, starts_at_once) = match recording {
        Some(file) => (
            Relay::new(
                replay::store(&file)?,
                Box::new(move || Box::pin(std::future::ready(replay::engine(&file, false)))),
            ),
            true,
        ),
        None => {
            let chosen = Arc::new(Chosen::new(&shared, &config)?);
            // A logon that needs the network or the browser waits for the first call, so that the client's start does not.
            let starts_at_once = !matches!(&chosen.choice, Choice::System(profile) if profile.auth != Auth::Basic);
            let relay = Relay::new(
                chosen.store.clone(),
                Box::new(move || {
                    let chosen = chosen.clone();
                    Box::pin(async move { chosen.start(false, Asking::Never).await })
                }),
            );
            (relay, starts_at_once)
        }
    };
    if starts_at_once {
        relay.prepare().await?;
    }
    let tools = shared.tools.or(config.mcp.tools).unwrap_or_default();
    let outcome = lifetime::until_the_end(serve_stdio(relay.clone(), tools, shared.allow)).await;
    relay.shutdown().await.iter().for_each(|left| lifetime::report(left));
    outcome.map(drop)
}
