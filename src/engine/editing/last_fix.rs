//! What has been written to each source from here, which is the way back. All of this blocks.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use super::files::{self, Files, file_name};
use super::{Fix, Part};
use crate::abap::diff::plain;
use crate::engine::{Error, Kind, Result, SourceUri};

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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    together: Option<Together>,
    /// The fixes before this one, the latest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<EarlierFix>,
}

#[derive(Clone, Serialize, Deserialize)]
struct EarlierFix {
    before: String,
    after: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    together: Option<Together>,
}

/// Marks the parts of a fix of several sources, which are undone as one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Together {
    sources: Vec<SourceUri>,
    /// A digest of the new texts, which tells two fixes of the same sources apart.
    id: String,
}

impl Together {
    fn of(fix: &Fix) -> Option<Self> {
        let texts: String = fix.parts.iter().map(|part| part.after.as_str()).collect();
        let id = BASE64_STANDARD.encode(digest(&SHA256, texts.as_bytes()));
        (fix.parts.len() > 1).then(|| Self { sources: fix.sources(), id })
    }
}

impl LastFix {
    pub fn has_sent(&self, text: &str) -> bool {
        self.pending.iter().any(|sent| plain(sent) == plain(text))
    }

    /// The record for a fix whose `text` is about to be sent.
    fn sending(last: Option<Self>, fix: &Fix, part: &Part, text: &str) -> Self {
        let fresh = Self {
            source: part.source.clone(),
            before: part.before.clone(),
            after: part.before.clone(),
            together: Together::of(fix),
            pending: Vec::new(),
            earlier: Vec::new(),
        };
        let mut record = match last {
            // An undo that fails must leave the way back as it is.
            Some(last) if fix.is_undo => last,
            Some(last) => Self { pending: last.pending.clone(), earlier: last.into_earlier(&part.before), ..fresh },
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
            self.earlier.insert(0, EarlierFix { before: self.before, after, together: self.together });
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

    /// The records of all parts of the fix that `last` is a part of. One whose write has failed has none.
    pub fn with_other_parts(&self, last: LastFix) -> Result<Vec<LastFix>> {
        let Some(together) = &last.together else { return Ok(vec![last]) };

        let mut parts = Vec::new();
        for source in &together.sources {
            let Some(other) = self.last_fix_of(source)? else { continue };
            if other.together == last.together {
                parts.push(other);
            } else if other.earlier.iter().any(|earlier| earlier.together == last.together) {
                let message =
                    format!("That fix has changed {} too, which has had a later one. Undo that first.", source.title());
                return Err(Error::new(Kind::Refused, message));
            }
        }
        Ok(parts)
    }

    /// Call it before the text is sent. Gives the record as it was.
    pub fn note_sent(&self, fix: &Fix, part: &Part, text: &str) -> Result<Option<LastFix>> {
        let last = self.last_fix_of(&part.source)?;
        self.set_last_fix(&part.source, Some(LastFix::sending(last.clone(), fix, part, text)))?;
        Ok(last)
    }

    /// After an undo, the fix before that one is the next to be undone.
    pub fn note_active(&self, fix: &Fix, part: &Part, active: &str) -> Result<()> {
        let mut earlier = self.last_fix_of(&part.source)?.map_or(Vec::new(), |last| last.earlier);
        if fix.is_undo && earlier.is_empty() {
            return self.set_last_fix(&part.source, None);
        }

        let EarlierFix { before, after, together } = if fix.is_undo {
            earlier.remove(0)
        } else {
            EarlierFix { before: part.before.clone(), after: active.into(), together: Together::of(fix) }
        };
        let source = part.source.clone();
        self.set_last_fix(&part.source, Some(LastFix { source, before, after, pending: Vec::new(), together, earlier }))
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
