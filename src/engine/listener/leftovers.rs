//! Clearing what an instance that was killed has left on the system.
//!
//! While an instance has breakpoints or a listener there, it keeps a note that says under which identity.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::adt::breakpoints::{self, Options};
use crate::adt::{self, Identity, listener};
use crate::engine::Engine;
use crate::engine::notes::{Endings, LockedNote};

const ENDINGS: Endings = Endings { usual: "armed", after_rejection: "waiting" };
const VERSION: u32 = 1;

/// Our own note, while there is one.
#[derive(Default)]
pub struct Presence(Mutex<Option<(Note, LockedNote)>>);

#[derive(Serialize, Deserialize)]
struct Note {
    version: u32,
    identity: Identity,
    /// No breakpoint was armed, so those on the system are another IDE's.
    #[serde(default)]
    only_listens: bool,
}

impl Note {
    fn covers(&self, identity: &Identity, arms: bool) -> bool {
        self.identity == *identity && !(arms && self.only_listens)
    }
}

impl Presence {
    pub(super) fn remove(&self) {
        if let Some((_, file)) = self.0.lock().take() {
            file.remove();
        }
    }
}

impl Engine {
    /// Call it before listening, and with `arms` before a set of breakpoints is sent.
    pub(in crate::engine) fn note_presence(&self, arms: bool) {
        let identity = self.read(|state| state.listener.identity().clone());
        let presence = &self.core.presence;
        if presence.0.lock().as_ref().is_some_and(|(own, _)| own.covers(&identity, arms)) {
            return;
        }

        let note = Note { version: VERSION, identity, only_listens: !arms };
        let written = self.write_note(&ENDINGS, &note);
        presence.remove();
        *presence.0.lock() = written.map(|file| (note, file));
    }

    pub(in crate::engine) async fn clear_leftovers(&self, is_asked_for: bool) {
        let no_arming_meanwhile = self.core.user_set.lock().await;
        let clear = |note: Note| (note.version == VERSION).then(|| self.clear_after(note));
        self.clear_after_dead_instances(&ENDINGS, is_asked_for, clear).await;
        drop(no_arming_meanwhile);

        if self.rejection().is_none() {
            self.delete_profiles_of_dead_instances(is_asked_for).await;
        }
    }

    async fn clear_after(&self, Note { identity, only_listens, .. }: Note) -> adt::Result<()> {
        let session = &self.core.control;
        session.call(listener::check_conflict(&identity).if_not_found(())).await?;
        if !only_listens {
            let options = Options { identity: identity.clone(), ..Options::default() };
            session.call(breakpoints::set(&options, Vec::new(), |_| false)).await?;
        }
        self.delete_listener_of(&identity).await?;
        self.tell("cleared the breakpoints and the listener that an earlier abapdbg had left");
        Ok(())
    }
}
