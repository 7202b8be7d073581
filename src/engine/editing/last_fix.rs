//! What has been written to each source from here, which is the way back. All of this blocks.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Fix;
use super::files::{self, Files, file_name};
use super::lines::plain;
use crate::engine::{Result, SourceUri};

const MAX_PENDING: usize = 4;
const MAX_EARLIER: usize = 4;

/// It is kept for each source, since each may have an inactive version of ours.
#[derive(Clone, Serialize, Deserialize)]
pub struct LastFix {
    pub source: SourceUri,
    /// The text that undoing puts back.
    pub before: String,
    /// The active text since then. Until the fix is active, that is `before`.
    pub after: String,
    /// The texts that have been sent since, and may be the inactive version or have become the active one.
    pending: Vec<String>,
    /// The fixes before this one, the latest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<EarlierFix>,
}

#[derive(Clone, Serialize, Deserialize)]
struct EarlierFix {
    before: String,
    after: String,
}

impl LastFix {
    pub fn has_sent(&self, text: &str) -> bool {
        self.pending.iter().any(|sent| plain(sent) == plain(text))
    }

    /// The record for a fix whose `text` is about to be sent.
    fn sending(last: Option<Self>, fix: &Fix, text: &str) -> Self {
        let fresh = Self {
            source: fix.source.clone(),
            before: fix.before.clone(),
            after: fix.before.clone(),
            pending: Vec::new(),
            earlier: Vec::new(),
        };
        let mut record = match last {
            // An undo that fails must leave the way back as it is.
            Some(last) if fix.is_undo => last,
            Some(last) => Self { pending: last.pending.clone(), earlier: last.into_earlier(&fix.before), ..fresh },
            None => fresh,
        };
        record.pending.insert(0, text.into());
        record.pending.truncate(MAX_PENDING);
        record
    }

    /// This fix and those before it, now that `active` is the active text. One that never became active is left out.
    fn into_earlier(mut self, active: &str) -> Vec<EarlierFix> {
        let after = if self.has_sent(active) { active.into() } else { self.after };
        if plain(&after) != plain(&self.before) {
            self.earlier.insert(0, EarlierFix { before: self.before, after });
        }
        self.earlier.truncate(MAX_EARLIER);
        self.earlier
    }
}

impl Files {
    fn last_fix_file(&self, source: &SourceUri) -> PathBuf {
        self.folder.join(file_name(source, "last.json"))
    }

    pub fn last_fix_of(&self, source: &SourceUri) -> Result<Option<LastFix>> {
        Ok(files::load::<LastFix>(&self.last_fix_file(source))?.filter(|last| last.source == *source))
    }

    /// The latest of any source.
    pub fn last_fix(&self) -> Result<Option<LastFix>> {
        let all = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let fixes = all.filter(|file| file.file_name().to_string_lossy().ends_with(".last.json"));
        match fixes.max_by_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok()) {
            Some(latest) => files::load(&latest.path()),
            None => Ok(None),
        }
    }

    /// Call it before the text is sent. Gives the record as it was.
    pub fn note_sent(&self, fix: &Fix, text: &str) -> Result<Option<LastFix>> {
        let last = self.last_fix_of(&fix.source)?;
        self.set_last_fix(&fix.source, Some(LastFix::sending(last.clone(), fix, text)))?;
        Ok(last)
    }

    /// After an undo, the fix before that one is the next to be undone.
    pub fn note_active(&self, fix: &Fix, active: &str) -> Result<()> {
        let mut earlier = self.last_fix_of(&fix.source)?.map_or(Vec::new(), |last| last.earlier);
        if fix.is_undo && earlier.is_empty() {
            return self.set_last_fix(&fix.source, None);
        }

        let EarlierFix { before, after } = if fix.is_undo {
            earlier.remove(0)
        } else {
            EarlierFix { before: fix.before.clone(), after: active.into() }
        };
        let source = fix.source.clone();
        self.set_last_fix(&fix.source, Some(LastFix { source, before, after, pending: Vec::new(), earlier }))
    }

    pub fn set_last_fix(&self, source: &SourceUri, last: Option<LastFix>) -> Result<()> {
        let file = self.last_fix_file(source);
        if let Some(last) = last {
            return files::save(&file, last);
        }
        // A record that stays no longer matches the source, and is refused then.
        drop(std::fs::remove_file(file));
        Ok(())
    }
}
