//! Changing source on the system. A text becomes a `Fix`, a fix that has been checked a `Review`, and only a review
//! can be written.

mod activating;
mod drafts;
mod edit;
mod files;
mod last_fix;
mod lines;
mod locked;
mod review;
mod writing;

use std::collections::HashMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use parking_lot::Mutex;

pub use drafts::Replacing;
pub use edit::Edit;
use files::Files;
pub use review::Review;
pub use writing::{Applied, FixState, Outcome};

use super::{Engine, Error, Kind, ObjectKind, Result, SourceUri};
pub use crate::abap::diff::DiffLine;
use crate::abap::diff::{hunks, plain};
pub use crate::adt::editing::{Message, Recording as Transports, Severity};
use crate::config::Level;

#[derive(Default)]
pub struct Editing {
    /// It is held from before the lock on the system until after the activation.
    turn: tokio::sync::Mutex<()>,
    /// By their files, the oldest first.
    opened: Mutex<IndexMap<PathBuf, drafts::Opened>>,
    /// For each fix that is under way, what to say if the program ends now.
    unfinished: Mutex<HashMap<SourceUri, String>>,
}

/// New texts for sources of one object, which become active together.
#[derive(Debug, Clone)]
pub struct Fix {
    /// There is at least one.
    pub parts: Vec<Part>,
    pub is_undo: bool,
}

/// A new text for a source, with the active text that it was made from. Both are as SAP has them, byte for byte.
#[derive(Debug, Clone)]
pub struct Part {
    pub source: SourceUri,
    /// It is empty for a test include that is still to be made.
    before: String,
    after: String,
    /// Where the user's text is until it is active.
    pub edit: Option<Edit>,
}

impl Part {
    /// By their numbers in the new text.
    fn changed_lines(&self) -> Vec<u32> {
        let hunks = hunks(&plain(&self.before), &plain(&self.after));
        hunks.into_iter().flat_map(|hunk| hunk.after).map(|index| index + 1).collect()
    }
}

impl Fix {
    /// The first of its sources, which also stands for their object.
    pub fn source(&self) -> &SourceUri {
        &self.parts[0].source
    }

    fn sources(&self) -> Vec<SourceUri> {
        self.parts.iter().map(|part| part.source.clone()).collect()
    }

    pub fn title(&self) -> String {
        let labels: Vec<&str> = self.parts.iter().map(|part| part.source.include_label()).collect();
        if labels.len() == 1 {
            self.source().title()
        } else {
            format!("{} ({})", self.source().name(), labels.join(", "))
        }
    }

    pub fn edits(&self) -> Vec<Edit> {
        self.parts.iter().filter_map(|part| part.edit.clone()).collect()
    }

    /// Adds to a failure where the texts are.
    pub fn keeping_text(&self, error: Error) -> Error {
        keeping_text(&self.edits(), error)
    }
}

/// An error that names a file already stays as it is.
fn keeping_text(edits: &[Edit], error: Error) -> Error {
    const KEPT: &str = "The text is kept in";
    if edits.is_empty() || error.message.contains(KEPT) {
        return error;
    }
    let files: Vec<String> = edits.iter().map(|edit| edit.file.display().to_string()).collect();
    Error { message: format!("{} {KEPT} {}", error.message, files.join(" and ")), ..error }
}

impl Engine {
    /// What holds whoever asks, and whoever agrees.
    fn require_editable(&self, source: &SourceUri) -> Result<()> {
        if self.read(|state| state.system.is_production) {
            return Err(Error::new(
                Kind::NotAllowed,
                "This is a production system, so its source is never changed from here.",
            ));
        }
        let can_ask = self.can_ask_for(Level::Edit);
        self.require(if can_ask { Level::Drive } else { Level::Edit }, "change source")?;
        use ObjectKind::*;
        if !matches!(source.kind(), Class | Interface | Program | Include | Function | FunctionGroup) {
            let message = format!(
                "{} is not a class, interface, program, include or function module, so it cannot be changed here.",
                source.name()
            );
            return Err(Error::invalid(message));
        }
        Ok(())
    }

    /// Works on the files of fixes, off the threads that wait for the network.
    async fn with_files<T: Send + 'static>(&self, work: impl FnOnce(Files) -> Result<T> + Send + 'static) -> Result<T> {
        let files = Files::new(self.store());
        tokio::task::spawn_blocking(|| work(files)).await.map_err(|_| Error::closing())?
    }

    /// Removes the edits that hold no work. Gives what the user should know of the others, and of unfinished fixes.
    pub(super) fn close_editing(&self) -> Vec<String> {
        let unfinished = std::mem::take(&mut *self.core.editing.unfinished.lock());
        let mut left: Vec<String> = unfinished.values().cloned().collect();

        for drafts::Opened { edit, .. } in std::mem::take(&mut *self.core.editing.opened.lock()).into_values() {
            if !edit.has_work() {
                edit.remove();
            } else if !unfinished.contains_key(&edit.source) {
                let (title, file) = (edit.source.title(), edit.file.display());
                left.push(format!("Your text for {title} is not active. It is kept in {file}"));
            }
        }
        left
    }
}
