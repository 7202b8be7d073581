//! `abapdbg`: the debugger.

use std::io::{IsTerminal, stdin, stdout};

use anyhow::{Result, ensure};

use super::system::Chosen;
use super::{Arguments, Shared, lifetime};
use crate::config::{Asking, Config};
use crate::engine::Engine;
use crate::mcp::{Bridge, ScreenOwnership};
use crate::sandbox;
use crate::tui::{self, Exit};

const SANDBOX: &str = "sandbox";

pub async fn run(Arguments { mut object, mcp, mcp_listen, shared, .. }: Arguments) -> Result<()> {
    let config = Config::load(shared.config.as_deref())?;
    let keymap = tui::Keymap::new(&config)?;
    let mut chosen = Chosen::new(&shared, &config)?;
    require_terminal()?;
    let mut engine = chosen.start_with_screen(Asking::IfNeeded, None).await?;

    let bridge_address = mcp_listen.or(config.mcp.listen);
    let tools = shared.tools.or(config.mcp.tools).unwrap_or_default();
    let mut wants_bridge = mcp || mcp_listen.is_some() || config.mcp.enabled;

    // Each pass shows one engine, until the person quits, logs on anew or switches the system.
    loop {
        let is_sandbox = engine.read(|state| state.system.is_sandbox);
        let bridge = wants_bridge.then(|| Bridge::start(&engine, bridge_address, tools)).transpose();
        let ownership = ScreenOwnership::claim(&engine, chosen.reach());

        let screen = async {
            let options = tui::Options {
                keymap: keymap.clone(),
                theme: config.ui.theme.unwrap_or_default(),
                first_object: object.take().or(is_sandbox.then(|| sandbox::FIRST_SOURCE.into())),
                packages: if is_sandbox { sandbox::PACKAGES.map(String::from).into() } else { Vec::new() },
                systems: system_names(&config),
                bridge: bridge?,
                bridge_address,
                tools,
            };
            tui::run(engine.clone(), options).await
        };
        let exit = lifetime::until_the_end(screen).await;

        // A prompt for the next system's password must not keep this one's runs waiting.
        for left in ownership.close().await {
            lifetime::report(&left);
        }

        let starting_next = async {
            let Some((exit, had_bridge)) = exit? else { return Ok(None) };
            wants_bridge = had_bridge;
            match exit {
                Exit::Quit => Ok(None),
                Exit::LogOnAnew => log_on_anew(&chosen, &engine).await.map(Some),
                Exit::Switch(name) => {
                    chosen = choose_by_name(name, &shared, &config)?;
                    chosen.start_with_screen(Asking::ForAnotherSystem, Some(&engine)).await.map(Some)
                }
            }
        };
        let Some(next) = lifetime::until_the_end(starting_next).await?.flatten() else { return Ok(()) };

        if engine.read(|state| state.access.is_ai_paused()) {
            next.pause_ai(true);
        }
        engine = next;
    }
}

/// The systems that the person can switch to. A configured system named `sandbox` hides the built-in one.
fn system_names(config: &Config) -> Vec<String> {
    let mut names: Vec<String> = config.systems.keys().cloned().collect();
    if !config.systems.contains_key(SANDBOX) {
        names.push(SANDBOX.to_owned());
    }
    names
}

/// Chooses one of [`system_names`], with the other options as the program was started with.
fn choose_by_name(name: String, shared: &Shared, config: &Config) -> Result<Chosen> {
    let is_sandbox = name == SANDBOX && !config.systems.contains_key(SANDBOX);
    let source = if is_sandbox { shared.source.clone() } else { None };
    let options = Shared { sandbox: is_sandbox, system: Some(name), source, ..shared.clone() };
    Chosen::new(&options, config)
}

/// Asks for the password again. The new engine keeps the level that the person has given the AI.
async fn log_on_anew(chosen: &Chosen, earlier: &Engine) -> Result<Engine> {
    let level = earlier.read(|state| state.access.level());
    let engine = chosen.start_with_screen(Asking::Always, Some(earlier)).await?;
    if engine.read(|state| state.access.level()) != level {
        engine.set_level(level);
    }
    Ok(engine)
}

pub fn require_terminal() -> Result<()> {
    ensure!(
        stdin().is_terminal() && stdout().is_terminal(),
        "the debugger needs a terminal. For an MCP client, run `abapdbg mcp`"
    );
    Ok(())
}
