//! What is kept for a system between starts. No variable value is.

use serde::{Deserialize, Serialize};

use super::{Breakpoint, BreakpointId, Engine, Settings, Setup, Snapshot, SourceUri, System};
use crate::adt::Identity;
use crate::adt::listener::Mode;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    terminal_id: String,
    ide_id: String,
    breakpoints: Vec<Breakpoint>,
    watches: Vec<String>,
    last_source: Option<SourceUri>,
    /// Set while breakpoints or a listener are on the system, so that the start after a kill can clear them.
    pub present_as: Option<Identity>,
}

pub fn fresh_id() -> String {
    uuid::Uuid::new_v4().simple().to_string().to_uppercase()
}

/// The first state, and a warning if the saved one could not be used.
pub fn restore(setup: &Setup) -> anyhow::Result<(Snapshot, Option<String>)> {
    let (mut saved, warning): (Saved, _) = setup.store.load()?;
    let profile = &setup.profile;
    saved.breakpoints.iter_mut().zip(1..).for_each(|(breakpoint, id)| breakpoint.id = BreakpointId(id));
    let id = |configured: &Option<String>, saved: String| {
        configured.clone().unwrap_or(if saved.is_empty() { fresh_id() } else { saved })
    };
    let snapshot = Snapshot {
        system: System {
            name: profile.name.clone(),
            url: profile.url.as_str().trim_end_matches('/').into(),
            client: profile.client.clone().unwrap_or_default(),
            user: profile.user.clone(),
            is_sandbox: setup.is_sandbox,
            is_production: profile.is_production,
        },
        identity: Identity {
            mode: if profile.by_terminal { Mode::Terminal } else { Mode::User },
            user: profile.debug_user.clone().unwrap_or(profile.user.clone()),
            terminal_id: id(&profile.terminal_id, saved.terminal_id),
            ide_id: id(&profile.ide_id, saved.ide_id),
        },
        has_saved_ide_id: true,
        settings: Settings { system_debugging: profile.system_debugging, ..Settings::default() },
        last_breakpoint: saved.breakpoints.len() as u32,
        breakpoints: saved.breakpoints,
        watches: saved.watches,
        cursor: saved.last_source.filter(|_| setup.has_screen).map(|source| (source, 1)),
        level: setup.level,
        ..Snapshot::default()
    };
    Ok((snapshot, warning))
}

impl Engine {
    fn save(&self, change: impl FnOnce(&mut Saved, &Snapshot)) {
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
        self.save(|saved, state| {
            saved.breakpoints = state.breakpoints.iter().filter(|known| !known.target.is_watch()).cloned().collect()
        });
    }

    pub(super) fn save_watches(&self) {
        self.save(|saved, state| saved.watches = state.watches.clone());
    }

    pub(super) fn save_last_source(&self) {
        if let Some((source, _)) = self.read(|state| state.cursor.clone()) {
            self.save(|saved, _| saved.last_source = Some(source));
        }
    }

    pub(super) fn note_presence(&self, is_present: bool) {
        let presence = self.read(|state| is_present.then(|| state.identity.clone()));
        if self.change(|state| std::mem::replace(&mut state.present_as, presence.clone())) != presence {
            self.save(|saved, _| saved.present_as = presence);
        }
    }
}
