//! `abapdbg`: the debugger.

use std::io::{IsTerminal, stdin, stdout};

use anyhow::{Result, ensure};

use super::system::Chosen;
use super::{Arguments, lifetime};
use crate::config::{Choice, Config, Prompting};
use crate::mcp::Bridge;
use crate::{sandbox, tui};

pub async fn run(Arguments { object, mcp, mcp_listen, shared, .. }: Arguments) -> Result<()> {
    let config = Config::load(shared.config.as_deref())?;
    let (keymap, chosen) = (tui::Keymap::new(&config)?, Chosen::new(&shared, &config)?);
    ensure!(
        stdin().is_terminal() && stdout().is_terminal(),
        "the debugger needs a terminal. For an MCP client, run `abapdbg mcp`"
    );
    let engine = chosen.start(true, Prompting::Allowed)?;
    let (bridge_address, tools) =
        (mcp_listen.or(config.mcp.listen), shared.tools.or(config.mcp.tools).unwrap_or_default());
    let wants_bridge = mcp || mcp_listen.is_some() || config.mcp.enabled;
    let is_sandbox = matches!(chosen.choice, Choice::Sandbox);
    let options = tui::Options {
        keymap,
        theme: config.ui.theme.unwrap_or_default(),
        first_object: object.or(is_sandbox.then(|| sandbox::FIRST_SOURCE.into())),
        packages: sandbox::PACKAGES.into_iter().filter(|_| is_sandbox).map(String::from).collect(),
        bridge: wants_bridge.then(|| Bridge::start(&engine, bridge_address, tools)).transpose()?,
        bridge_address,
        tools,
    };
    let outcome = lifetime::until_the_end(tui::run(engine.clone(), options)).await;
    engine.shutdown().await.iter().for_each(|left| lifetime::report(left));
    outcome
}
