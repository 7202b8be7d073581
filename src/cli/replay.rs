//! `abapdbg replay`: a recording, with no system.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::{Shared, lifetime};
use crate::adt::{Connection, Endpoint, Transport};
use crate::config::{Config, Level, Profile, Store, System};
use crate::engine::{Engine, Loaded, Setup};
use crate::mcp::{Reach, ScreenOwnership};
use crate::tui;

/// Each file has a store of its own, so that `abapdbg mcp --replay` joins only a debugger that has the same file open.
pub fn store(file: &Path) -> Result<Store> {
    let mut hasher = DefaultHasher::new();
    file.canonicalize().unwrap_or(file.into()).hash(&mut hasher);
    Store::new(&format!("replay-{:x}", hasher.finish()))
}

pub fn engine(file: &Path, has_screen: bool) -> Result<Engine> {
    let loaded = Loaded::read(file)?;

    // An engine needs a profile and a connection. These name the recorded system, and reach nothing.
    let nowhere = System { url: "http://replay.invalid".into(), user: Some("nobody".into()), ..System::default() };
    let header = &loaded.header;
    let profile = Profile::new(&format!("replay of {}", header.system), nowhere, Path::new(""))?;
    let profile = Profile { user: header.user.clone(), client: Some(header.client.clone()), ..profile };
    let (url, client) = (profile.url.clone(), profile.client.clone());
    let endpoint = Endpoint { url, client, language: None, transport: Transport::default() };
    let connection = Connection::offline(endpoint, "This is a recording: only what it holds can be shown.");

    let setup = Setup {
        profile,
        connection,
        store: store(file)?,
        is_sandbox: false,
        source_folder: None,
        is_replay: true,
        last_stop_id: 0,
        has_screen,
        keeps_state: false,
        level: Level::Look,
        idle_release: Duration::ZERO,
    };
    let engine = Engine::new(setup)?;
    engine.replay(loaded);
    Ok(engine)
}

pub async fn run(file: &Path, shared: Shared) -> Result<()> {
    let config = Config::load(shared.config.as_deref())?;
    let keymap = tui::Keymap::new(&config)?;
    let engine = engine(file, true)?;
    super::debug::require_terminal()?;

    let options = tui::Options {
        keymap,
        theme: config.ui.theme.unwrap_or_default(),
        first_object: None,
        packages: Vec::new(),
        systems: Vec::new(),
        bridge: None,
        bridge_address: config.mcp.listen,
        tools: shared.tools.or(config.mcp.tools).unwrap_or_default(),
    };

    let ownership = ScreenOwnership::claim(&engine, Reach::Private);
    let outcome = lifetime::until_the_end(tui::run(engine, options)).await;
    ownership.close().await;
    outcome.map(drop)
}
