//! Files that say what this instance has on the system, for the case that it is killed.
//!
//! An instance keeps its notes locked. A note that nobody has locked is therefore a dead instance's.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Engine;
use super::saved::fresh_id;
use crate::adt::{self, ErrorKind};

/// Of the files of one kind of note.
pub struct Endings {
    pub usual: &'static str,
    /// For a note that has met a rejected password. Trying it at every start would lock the user.
    pub after_rejection: &'static str,
}

pub struct LockedNote {
    path: PathBuf,
    _lock: File,
}

impl LockedNote {
    fn write(path: PathBuf, note: &impl Serialize) -> std::io::Result<Self> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        let mut file = File::create_new(&path)?;
        file.lock()?;
        file.write_all(&serde_json::to_vec(note)?)?;
        Ok(Self { path, _lock: file })
    }

    /// A note that stays only makes the next start clear what is already gone.
    pub fn remove(self) {
        drop(fs::remove_file(self.path));
    }
}

impl Engine {
    /// `None` for an embedded sandbox, which dies with its debugger, and where there is no state folder. Saving warns of
    /// the latter.
    pub(super) fn write_note(&self, endings: &Endings, note: &impl Serialize) -> Option<LockedNote> {
        let path = self.store().path(&format!("{}.{}", fresh_id(), endings.usual));
        if self.core.setup.is_sandbox { None } else { LockedNote::write(path, note).ok() }
    }

    /// A note stays until the system has been reached, and one that cannot be renamed or removed is tried again. `clear`
    /// gives `None` for a note of another version.
    pub(super) async fn clear_after_dead_instances<Note: DeserializeOwned, Job: Future<Output = adt::Result<()>>>(
        &self,
        endings: &Endings,
        is_asked_for: bool,
        clear: impl Fn(Note) -> Option<Job>,
    ) {
        let mut paths = self.store().all(endings.usual);
        if is_asked_for {
            paths.extend(self.store().all(endings.after_rejection));
        }

        for path in paths {
            let Some(mut file) = File::open(&path).ok().filter(|file| file.try_lock().is_ok()) else { continue };
            let mut bytes = Vec::new();
            let note = file.read_to_end(&mut bytes).ok().and_then(|_| serde_json::from_slice(&bytes).ok());
            let Some(clearing) = note.and_then(&clear) else { continue };

            let outcome = clearing.await;
            drop(file);
            match outcome.map_err(|error| error.kind) {
                // After a conflict, another debugger has taken over, and what is there now is that one's.
                Ok(()) | Err(ErrorKind::Conflict) => drop(fs::remove_file(path)),
                Err(ErrorKind::Logon) => drop(fs::rename(&path, path.with_extension(endings.after_rejection))),
                Err(_) => {}
            }
        }
    }
}
