//! An edit: one text for one source, with the source that it was begun from. All of this blocks.
//!
//! Each edit has a folder of its own, so that no other can replace its text or its base. A process that is working on
//! an edit keeps it locked.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::files::{self, Files, MAX_TEXT_BYTES, failure, file_name};
use crate::abap::diff::plain;
use crate::config::read_text;
use crate::engine::{Result, SourceUri, Who};

#[derive(Debug, Clone)]
pub struct Edit {
    pub source: SourceUri,
    /// The text, which an editor may change at any time.
    pub file: PathBuf,
    _lock: Arc<File>,
}

#[derive(Serialize, Deserialize)]
struct Base {
    text: String,
}

impl Files {
    pub fn begin_edit(&self, source: &SourceUri, author: Who, base: &str, text: &str) -> Result<Edit> {
        let folder = self.new_folder().map_err(failure)?;
        let file = folder.join(file_name(source, if author == Who::Ai { "ai.abap" } else { "abap" }));
        let edit = Edit::lock(source, file).map_err(failure)?;

        // The base is first, so that no text is ever without one.
        edit.set_base(base)?;
        files::write(&edit.file, text.as_bytes())?;
        Ok(edit)
    }

    /// The person's texts for this source that have not become active, and that no process is working on.
    pub fn abandoned_edits(&self, source: &SourceUri) -> Vec<Edit> {
        let mut folders: Vec<PathBuf> =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        // An edit from before each had a folder lies in this one.
        folders.push(self.folder.clone());

        let files = folders.into_iter().map(|folder| folder.join(file_name(source, "abap")));
        let edits = files.filter(|file| file.is_file()).filter_map(|file| Edit::lock(source, file).ok());
        edits.filter(Edit::has_work).collect()
    }

    /// Making a folder fails if it is there, so two processes never get the same one.
    fn new_folder(&self) -> anyhow::Result<PathBuf> {
        let cannot_write = || format!("cannot write in {}", self.folder.display());
        fs::create_dir_all(&self.folder).with_context(cannot_write)?;

        let mut number = 1;
        loop {
            let folder = self.folder.join(number.to_string());
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => number += 1,
                made => return made.map(|()| folder).with_context(cannot_write),
            }
        }
    }
}

impl Edit {
    fn lock(source: &SourceUri, file: PathBuf) -> anyhow::Result<Self> {
        let path = file.with_file_name(file_name(source, "lock"));
        let cannot_lock = || format!("cannot lock {}", path.display());
        let lock = File::options().create(true).append(true).read(true).open(&path).with_context(cannot_lock)?;
        lock.try_lock().with_context(cannot_lock)?;
        Ok(Self { source: source.clone(), file, _lock: lock.into() })
    }

    fn beside(&self, ending: &str) -> PathBuf {
        self.file.with_file_name(file_name(&self.source, ending))
    }

    pub fn text(&self) -> Result<String> {
        read_text(&self.file, MAX_TEXT_BYTES).map_err(failure)
    }

    /// `None` if its file has been removed.
    pub fn base(&self) -> Result<Option<String>> {
        Ok(files::load::<Base>(&self.beside("base.json"))?.map(|base| base.text))
    }

    /// For when the changes up to this text have gone elsewhere. What an editor saves later counts from there.
    pub fn set_base(&self, text: &str) -> Result<()> {
        files::save(&self.beside("base.json"), Base { text: text.into() })
    }

    /// Whether the text differs from its base. One that cannot be read may be somebody's work too.
    pub fn has_work(&self) -> bool {
        match (self.text(), self.base()) {
            (Ok(text), Ok(Some(base))) => plain(&text) != plain(&base),
            _ => self.file.exists(),
        }
    }

    pub fn last_saved(&self) -> Option<std::time::SystemTime> {
        self.file.metadata().and_then(|file| file.modified()).ok()
    }

    /// Gives the text a name under which it is no longer offered, and which no later one takes.
    pub fn set_aside(&self) -> Result<PathBuf> {
        let names = (1..).map(|number| self.beside(&format!("kept-{number}.abap")));
        let kept = names.into_iter().find(|name| !name.exists()).unwrap_or_default();
        fs::rename(&self.file, &kept).with_context(|| format!("cannot write {}", kept.display())).map_err(failure)?;
        Ok(kept)
    }

    /// A file that cannot be removed holds no work, and is never offered.
    pub fn remove(&self) {
        for file in [self.file.clone(), self.beside("base.json"), self.beside("lock")] {
            drop(fs::remove_file(file));
        }
        // This fails while the folder holds anything else.
        drop(fs::remove_dir(self.file.parent().unwrap_or(Path::new(""))));
    }
}
