//! What is kept for a system between starts. No variable value is.

use serde::{Deserialize, Serialize};

use super::{Breakpoint, BreakpointId, Engine, Settings, Setup, Snapshot, SourceUri, System};
use crate::adt::Identity;
use crate::adt::listener::Mode;
use crate::config::{Profile, Store};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    terminal_id: String,
    ide_id: String,
    breakpoints: Vec<Breakpoint>,
    watches: Vec<String>,
    last_source: Option<SourceUri>,
    last_line: u32,
}

pub fn fresh_id() -> String {
    uuid::Uuid::new_v4().simple().to_string().to_uppercase()
}

impl Saved {
    fn identity(&self, profile: &Profile) -> Identity {
        let id = |configured: &Option<String>, saved: &str| {
            configured.clone().unwrap_or_else(|| if saved.is_empty() { fresh_id() } else { saved.into() })
        };
        Identity {
            mode: if profile.by_terminal { Mode::Terminal } else { Mode::User },
            user: profile.debug_user.clone().unwrap_or(profile.user.clone()),
            terminal_id: id(&profile.terminal_id, &self.terminal_id),
            ide_id: id(&profile.ide_id, &self.ide_id),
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
    if !setup.keeps_state {
        saved = Saved { terminal_id: saved.terminal_id, ide_id: saved.ide_id, ..Saved::default() };
    }
    let profile = &setup.profile;
    saved.breakpoints.iter_mut().zip(1..).for_each(|(breakpoint, id)| breakpoint.id = BreakpointId(id));
    let snapshot = Snapshot {
        system: System {
            name: profile.name.clone(),
            url: profile.url.as_str().trim_end_matches('/').into(),
            client: profile.client.clone().unwrap_or_default(),
            user: profile.user.clone(),
            is_sandbox: setup.is_sandbox,
            is_production: profile.is_production,
            is_insecure: profile.is_insecure,
        },
        identity: saved.identity(profile),
        has_saved_ide_id: true,
        settings: Settings { system_debugging: profile.system_debugging, ..Settings::default() },
        last_breakpoint: saved.breakpoints.len() as u32,
        breakpoints: saved.breakpoints,
        watches: saved.watches,
        cursor: saved.last_source.filter(|_| setup.has_screen).map(|source| (source, saved.last_line)),
        level: setup.level,
        ..Snapshot::default()
    };
    Ok((snapshot, warning))
}

impl Engine {
    fn save(&self, change: impl FnOnce(&mut Saved, &Snapshot)) {
        if !self.core.setup.keeps_state {
            return;
        }
        let saved = self.store().update(|saved: &mut Saved| {
            self.read(|state| {
                if saved.ide_id.is_empty() && state.has_saved_ide_id {
                    (saved.terminal_id, saved.ide_id) =
                        (state.identity.terminal_id.clone(), state.identity.ide_id.clone());
                }
                change(saved, state);
            });
        });
        let Err(error) = saved else { return };
        if !self.change(|state| std::mem::replace(&mut state.has_failed_to_save, true)) {
            self.warn(format!("Breakpoints and watches will not survive a restart: {error:#}."));
        }
    }

    pub(super) fn save_breakpoints(&self) {
        let mut own = self.core.saved_targets.lock();
        self.save(|saved, state| {
            let present: Vec<_> = state.breakpoints.iter().filter(|known| !known.target.is_watch()).cloned().collect();
            // What this instance has never had is another's, and stays.
            saved
                .breakpoints
                .retain(|old| !own.contains(&old.target) && present.iter().all(|new| new.target != old.target));
            *own = present.iter().map(|known| known.target.clone()).collect();
            saved.breakpoints.extend(present);
        });
    }

    pub(super) fn save_watch(&self, expression: &str, is_watched: bool) {
        self.save(|saved, _| {
            saved.watches.retain(|known| known != expression);
            saved.watches.extend(is_watched.then(|| expression.into()));
        });
    }

    pub(super) fn save_last_source(&self) {
        if let Some((source, line)) = self.read(|state| state.cursor.clone()) {
            self.save(|saved, _| (saved.last_source, saved.last_line) = (Some(source), line));
        }
    }
}
