//! Clearing what an instance that was killed has left on the system.
//!
//! While an instance has breakpoints or a listener there, it keeps a file locked that says under which identity.
//! A file that nobody has locked is therefore a dead instance's.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::adt::breakpoints::{self, Options};
use crate::adt::{self, ErrorKind, Identity, listener};
use crate::engine::Engine;
use crate::engine::saved::fresh_id;

const ENDING: &str = "armed";
/// Of a note that has met a rejected password. Trying it at every start would lock the user.
const ENDING_AFTER_REJECTION: &str = "waiting";
const VERSION: u32 = 1;

/// Our own note, while there is one.
#[derive(Default)]
pub struct Presence(Mutex<Option<LockedNote>>);

struct LockedNote {
    note: Note,
    path: PathBuf,
    _lock: File,
}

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
        if let Some(note) = self.0.lock().take() {
            // A note that stays only makes the next start clear what is already gone.
            drop(fs::remove_file(note.path));
        }
    }
}

impl LockedNote {
    fn write(path: PathBuf, note: Note) -> std::io::Result<Self> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        let mut file = File::create_new(&path)?;
        file.lock()?;
        file.write_all(&serde_json::to_vec(&note)?)?;
        Ok(Self { note, path, _lock: file })
    }
}

impl Engine {
    /// Call it before listening, and with `arms` before a set of breakpoints is sent.
    pub(in crate::engine) fn note_presence(&self, arms: bool) {
        let identity = self.read(|state| state.listener.identity().clone());
        let presence = &self.core.presence;
        let is_noted = presence.0.lock().as_ref().is_some_and(|own| own.note.covers(&identity, arms));
        // An embedded sandbox dies with its debugger.
        if is_noted || self.core.setup.is_sandbox {
            return;
        }

        // Debugging works without a state folder, and saving warns that there is none.
        let path = self.store().path(&format!("{}.{ENDING}", fresh_id()));
        let written = LockedNote::write(path, Note { version: VERSION, identity, only_listens: !arms }).ok();
        presence.remove();
        *presence.0.lock() = written;
    }

    /// A note stays until the system has been reached, and one that cannot be renamed or removed is tried again.
    pub(in crate::engine) async fn clear_leftovers(&self, is_asked_for: bool) {
        let _no_arming_meanwhile = self.core.user_set.lock().await;
        let mut paths = self.store().all(ENDING);
        if is_asked_for {
            paths.extend(self.store().all(ENDING_AFTER_REJECTION));
        }

        for path in paths {
            let Some(mut file) = File::open(&path).ok().filter(|file| file.try_lock().is_ok()) else { continue };
            let mut bytes = Vec::new();
            let note = file.read_to_end(&mut bytes).ok().and_then(|_| serde_json::from_slice::<Note>(&bytes).ok());
            let Some(note) = note.filter(|note| note.version == VERSION) else { continue };

            match self.clear_after(note).await {
                Ok(()) => self.tell("cleared the breakpoints and the listener that an earlier abapdbg had left"),
                // Another debugger has taken over since, and what is there now is that one's.
                Err(error) if error.kind == ErrorKind::Conflict => {}
                Err(error) if error.kind == ErrorKind::Logon => {
                    drop(file);
                    drop(fs::rename(&path, path.with_extension(ENDING_AFTER_REJECTION)));
                    continue;
                }
                Err(_) => continue,
            }

            drop(file);
            drop(fs::remove_file(path));
        }
    }

    async fn clear_after(&self, Note { identity, only_listens, .. }: Note) -> adt::Result<()> {
        let session = &self.core.control;
        session.call(listener::check_conflict(&identity).if_not_found(())).await?;
        if !only_listens {
            let options = Options { identity: identity.clone(), ..Options::default() };
            session.call(breakpoints::set(&options, Vec::new(), |_| false)).await?;
        }
        self.delete_listener_of(&identity).await
    }
}
