//! What is kept for a system between starts. No variable value is.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::task::JoinHandle;

use super::access::Access;
use super::breakpoints::{self, Breakpoints};
use super::listener::Listener;
use super::run::Runs;
use super::sources::Sources;
use super::values::Watches;
use super::{Breakpoint, Engine, Settings, Setup, Snapshot, SourceUri, System};
use crate::adt::Identity;
use crate::adt::listener::Mode;
use crate::config::{Profile, Store};
use crate::secrets::spells_a_secret;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    terminal_id: String,
    ide_id: String,
    breakpoints: Vec<Breakpoint>,
    /// Only the sandbox has these.
    #[serde(skip_serializing_if = "Option::is_none")]
    folders: Option<Folders>,
    watches: Vec<String>,
    last_source: Option<SourceUri>,
    last_line: u32,
}

/// The breakpoints that belong to each folder of sources.
#[derive(Serialize, Deserialize)]
struct Folders {
    by_path: BTreeMap<String, Vec<Breakpoint>>,
    /// What a folder starts with: the breakpoints of a file from before they were kept apart, which may be of any.
    unsorted: Vec<Breakpoint>,
}

pub fn fresh_id() -> String {
    uuid::Uuid::new_v4().simple().to_string().to_uppercase()
}

/// The profile's id, or else the saved one, or else a new one.
fn chosen_id(configured: Option<&str>, saved: &str) -> String {
    match configured {
        Some(id) => id.into(),
        None if saved.is_empty() => fresh_id(),
        None => saved.into(),
    }
}

impl Saved {
    fn breakpoints_for(&mut self, setup: &Setup) -> &mut Vec<Breakpoint> {
        if !setup.is_sandbox {
            return &mut self.breakpoints;
        }

        let folders = self
            .folders
            .get_or_insert_with(|| Folders { by_path: BTreeMap::new(), unsorted: self.breakpoints.clone() });
        match &setup.source_folder {
            Some(folder) => folders.by_path.entry(folder.to_string_lossy().into()).or_insert(folders.unsorted.clone()),
            None => &mut self.breakpoints,
        }
    }

    fn identity(&self, profile: &Profile) -> Identity {
        Identity {
            mode: if profile.by_terminal { Mode::Terminal } else { Mode::User },
            user: profile.debug_user.clone().unwrap_or(profile.user.clone()),
            terminal_id: chosen_id(profile.terminal_id.as_deref(), &self.terminal_id),
            ide_id: chosen_id(profile.ide_id.as_deref(), &self.ide_id),
        }
    }

    /// Takes in what has changed from `before` to `now`. Whatever else another instance has saved meanwhile stays.
    fn merge(&mut self, setup: &Setup, before: &Lists, now: &Lists) {
        breakpoints::merge(self.breakpoints_for(setup), &before.breakpoints, &now.breakpoints);
        self.watches.retain(|watch| now.watches.contains(watch) || !before.watches.contains(watch));
        for watch in &now.watches {
            if !before.watches.contains(watch) && !self.watches.contains(watch) {
                self.watches.push(watch.clone());
            }
        }
    }
}

/// The identity that a debugger would start with.
pub fn saved_identity(profile: &Profile, store: &Store) -> anyhow::Result<Identity> {
    Ok(store.load::<Saved>()?.0.identity(profile))
}

/// The first state, and a warning if the saved one could not be used.
pub fn restore(setup: &Setup) -> anyhow::Result<(Snapshot, Option<String>)> {
    let (mut saved, warning): (Saved, _) = setup.store.load()?;
    let profile = &setup.profile;
    let settings = Settings { system_debugging: profile.system_debugging, ..Settings::default() };
    let listener = Listener::new(saved.identity(profile), settings);

    if !setup.keeps_state {
        saved = Saved::default();
    }

    let breakpoints = std::mem::take(saved.breakpoints_for(setup));
    let cursor = if setup.has_screen { saved.last_source.map(|source| (source, saved.last_line)) } else { None };
    let snapshot = Snapshot {
        system: System {
            name: profile.name.clone(),
            url: profile.url.as_str().trim_end_matches('/').into(),
            client: profile.client.clone().unwrap_or_default(),
            user: profile.user.clone(),
            is_sandbox: setup.is_sandbox,
            is_production: profile.is_production,
            is_insecure: profile.is_insecure,
            is_replay: setup.is_replay,
        },
        access: Access::new(setup),
        listener,
        breakpoints: Breakpoints::restore(breakpoints),
        watches: Watches::new(saved.watches),
        runs: Runs::after(setup.last_stop_id),
        sources: Sources::new(cursor),
        ..Snapshot::default()
    };
    Ok((snapshot, warning))
}

struct Lists {
    breakpoints: Vec<Breakpoint>,
    watches: Vec<String>,
}

impl Lists {
    /// A watchpoint ends with its run, and what spells a secret out is not stored.
    fn of(state: &Snapshot) -> Self {
        let mut breakpoints = state.breakpoints.to_vec();
        breakpoints
            .retain(|known| !known.target.is_watch() && !known.condition.as_deref().is_some_and(spells_a_secret));
        let mut watches = state.watches.to_vec();
        watches.retain(|watch| !spells_a_secret(watch));
        Self { breakpoints, watches }
    }
}

pub struct Saver(Mutex<Progress>);

struct Progress {
    /// As this instance has last loaded or saved them.
    saved: Lists,
    has_warned: bool,
}

impl Saver {
    pub fn new(restored: &Snapshot) -> Self {
        Self(Progress { saved: Lists::of(restored), has_warned: false }.into())
    }
}

impl Engine {
    /// Saves on another thread, since the file's lock may have to be waited for. The caller need not wait.
    pub(super) fn save(&self) -> JoinHandle<()> {
        self.on_another_thread(|engine| engine.write_state())
    }

    /// Takes in what another process has saved since this one has last loaded or saved.
    pub async fn reload_breakpoints(&self) {
        // The list stays as it is if the file cannot be read, and saving warns of that.
        _ = self.on_another_thread(|engine| drop(engine.read_breakpoints())).await;
    }

    fn read_breakpoints(&self) -> anyhow::Result<()> {
        if self.core.setup.keeps_state {
            let mut progress = self.core.saver.0.lock();
            let (mut saved, _) = self.store().load::<Saved>()?;
            let breakpoints = std::mem::take(saved.breakpoints_for(&self.core.setup));
            self.change(|state| state.breakpoints.take_in(&progress.saved.breakpoints, &breakpoints));
            progress.saved.breakpoints = breakpoints;
        }
        Ok(())
    }

    fn write_state(&self) {
        if !self.core.setup.keeps_state {
            return;
        }

        let mut progress = self.core.saver.0.lock();
        let state = self.snapshot();
        let now = Lists::of(&state);
        let written = self.store().update(|saved: &mut Saved| {
            if saved.ide_id.is_empty() && state.listener.has_saved_ide_id() {
                saved.terminal_id = state.listener.identity().terminal_id.clone();
                saved.ide_id = state.listener.identity().ide_id.clone();
            }
            saved.merge(&self.core.setup, &progress.saved, &now);
            if let Some((source, line)) = state.sources.cursor() {
                saved.last_source = Some(source.clone());
                saved.last_line = *line;
            }
        });

        match written {
            Ok(()) => progress.saved = now,
            Err(error) if !progress.has_warned => {
                progress.has_warned = true;
                self.warn(format!("Breakpoints and watches will not survive a restart: {error:#}."));
            }
            // The user has been told.
            Err(_) => {}
        }
    }
}
