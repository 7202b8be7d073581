//! Clearing what an instance that was killed has left on the system.
//!
//! While an instance has breakpoints or a listener there, it keeps a file locked that says under which identity.
//! A file that nobody has locked is therefore a dead instance's.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Engine;
use crate::adt::breakpoints::{self, Options};
use crate::adt::{self, ErrorKind, Identity, listener};

const ENDING: &str = "armed";
/// Of a note that has met a rejected password. Trying it at every start would lock the user.
const ENDING_AFTER_REJECTION: &str = "waiting";
const VERSION: u32 = 1;

pub struct Presence {
    identity: Identity,
    path: PathBuf,
    _lock: File,
}

#[derive(Serialize, Deserialize)]
struct Note {
    version: u32,
    identity: Identity,
}

impl Engine {
    pub(super) fn note_presence(&self, is_present: bool) {
        // An embedded sandbox dies with its debugger.
        let identity = self.read(|state| state.identity.clone());
        let identity = (is_present && !self.core.setup.is_sandbox).then_some(identity);
        let mut presence = self.core.presence.lock();
        if presence.as_ref().map(|known| &known.identity) == identity.as_ref() {
            return;
        }
        presence.take().map(|old| old.path).into_iter().for_each(|path| drop(fs::remove_file(path)));
        *presence = identity.and_then(|identity| {
            let path = self.store().path(&format!("{}.{ENDING}", super::saved::fresh_id()));
            fs::create_dir_all(path.parent()?).ok()?;
            let mut file = File::create_new(&path).ok()?;
            file.lock().ok()?;
            file.write_all(&serde_json::to_vec(&Note { version: VERSION, identity: identity.clone() }).ok()?).ok()?;
            Some(Presence { identity, path, _lock: file })
        });
    }

    /// A note stays until the system has been reached.
    pub(super) async fn clear_leftovers(&self, is_asked_for: bool) {
        let rejected = self.store().all(ENDING_AFTER_REJECTION).into_iter().filter(|_| is_asked_for);
        for path in self.store().all(ENDING).into_iter().chain(rejected) {
            let Some(mut file) = File::open(&path).ok().filter(|file| file.try_lock().is_ok()) else { continue };
            let mut bytes = Vec::new();
            let note = file.read_to_end(&mut bytes).ok().and_then(|_| serde_json::from_slice::<Note>(&bytes).ok());
            let Some(note) = note.filter(|note| note.version == VERSION) else { continue };
            match self.clear_under(note.identity).await {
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

    async fn clear_under(&self, identity: Identity) -> adt::Result<()> {
        let session = &self.core.control;
        session.call(listener::check_conflict(&identity).if_not_found(())).await?;
        session
            .call(breakpoints::set(&Options { identity: identity.clone(), ..Options::default() }, Vec::new(), |_| {
                false
            }))
            .await?;
        for call in listener::delete(&identity) {
            session.call(call).await?;
        }
        Ok(())
    }
}
