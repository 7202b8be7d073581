//! `abapdbg mcp`: the tools on standard input and output.

use anyhow::Result;

use super::system::Chosen;
use super::{Shared, lifetime};
use crate::config::{Config, Prompting};
use crate::mcp::{Relay, serve_stdio};

pub async fn run(shared: Shared) -> Result<()> {
    let config = Config::load(shared.config.as_deref())?;
    let chosen = Chosen::new(&shared, &config)?;
    let relay = Relay::new(chosen.store.clone(), Box::new(move || chosen.start(false, Prompting::Never)))?;
    let tools = shared.tools.or(config.mcp.tools).unwrap_or_default();
    let outcome = lifetime::until_the_end(serve_stdio(relay.clone(), tools, shared.allow)).await;
    relay.shutdown().await.iter().for_each(|left| lifetime::report(left));
    outcome
}
