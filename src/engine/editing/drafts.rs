//! The ways to a fix: a file in the user's editor, an AI's replacement, and the way back from the last one.

use std::path::PathBuf;

use futures_util::future::try_join_all;
use indexmap::IndexSet;

use super::lines::{carry_over, merge, replace};
use super::{Edit, Fix, Part, Review, keeping_text};
use crate::abap::diff::plain;
use crate::engine::{Engine, Error, Kind, Result, SourceUri, Who};
use crate::secrets::HIDDEN;

const MERGED: &str = "The source has changed since, so your changes were carried over to it.";
const NO_BASE: &str =
    "It is not known which source your text was made from, so check the diff for other people's changes.";

/// An edit that this process has handed to an editor.
#[derive(Clone)]
pub struct Opened {
    pub edit: Edit,
    /// The editor has returned at once, so it probably still has the text open in a window of its own.
    pub may_be_open: bool,
}

/// One change that an AI asks for.
pub struct Replacing {
    pub source: SourceUri,
    pub old: String,
    pub new: String,
}

/// An edit as the editor has left it.
struct Draft {
    edit: Edit,
    text: String,
    /// The source that it was made from.
    base: String,
    note: Option<&'static str>,
}

impl Engine {
    /// The texts for this source that have not become active, the latest first. Another screen's are not among them.
    pub async fn unfinished_edits(&self, source: &SourceUri) -> Result<Vec<Edit>> {
        self.require_editable(source)?;
        let (source, opened) = (source.clone(), self.opened_edits(source));
        self.with_files(move |files| {
            let mut edits: Vec<Edit> = opened.into_iter().map(|opened| opened.edit).filter(Edit::has_work).collect();
            edits.extend(files.abandoned_edits(&source));
            edits.sort_by_key(|edit| std::cmp::Reverse(edit.last_saved()));
            Ok(edits)
        })
        .await
    }

    fn opened_edits(&self, source: &SourceUri) -> Vec<Opened> {
        self.core.editing.opened.lock().values().filter(|opened| opened.edit.source == *source).cloned().collect()
    }

    /// Keeps the edit until the program ends, since an editor may save to its file at any time.
    pub fn note_opened(&self, edit: &Edit, may_be_open: bool) {
        self.core.editing.opened.lock().insert(edit.file.clone(), Opened { edit: edit.clone(), may_be_open });
    }

    /// An edit for the editor, with no changes yet. `in_place_of` are set aside, and their new files are given.
    pub async fn new_edit(&self, source: &SourceUri, in_place_of: Vec<Edit>) -> Result<(Edit, Vec<PathBuf>)> {
        self.require_editable(source)?;
        let active = self.untouched_source(source).await?;
        let (source, opened) = (source.clone(), self.opened_edits(source));

        let making = self.with_files(move |files| {
            let kept = in_place_of.iter().map(Edit::set_aside).collect::<Result<_>>()?;
            // A window that still shows an unchanged text is used again. Its base stays, so what is saved there is merged.
            let can_be_used = |opened: &Opened| {
                let is_current =
                    opened.edit.base().is_ok_and(|base| base.is_some_and(|base| plain(&base) == plain(&active)));
                opened.edit.file.exists() && !opened.edit.has_work() && (is_current || opened.may_be_open)
            };
            match opened.into_iter().rfind(can_be_used) {
                Some(opened) => Ok((opened.edit, kept)),
                None => Ok((files.begin_edit(&source, Who::Person, &active, &active)?, kept)),
            }
        });
        let (edit, kept) = making.await?;
        self.note_opened(&edit, false);
        Ok((edit, kept))
    }

    /// A new edit that has `addition` at its end. Also gives the number of lines before that.
    pub async fn edit_with_addition(&self, source: &SourceUri, addition: String) -> Result<(Edit, u32)> {
        self.require_editable(source)?;
        let (active, source) = (self.untouched_source(source).await?, source.clone());
        let kept = if plain(&active).is_empty() { String::new() } else { plain(&active) + "\n" };
        let lines = kept.lines().count() as u32;

        let edit =
            self.with_files(move |files| files.begin_edit(&source, Who::Person, &active, &(kept + &addition))).await?;
        Ok((edit, lines))
    }

    /// Checks what the editor has left in sources of one object, on top of what others have activated since. `None` if it
    /// changes nothing.
    pub async fn review_edits(&self, edits: Vec<Edit>) -> Result<Option<Review>> {
        let reviewing = async {
            let mut drafts = try_join_all(edits.iter().map(|edit| self.draft_of(edit.clone()))).await?;
            let refusal = match self.review_drafts(&drafts).await {
                Ok(review) => return Ok(review),
                Err(refusal) => refusal,
            };

            let sources: Vec<SourceUri> = edits.iter().map(|edit| edit.source.clone()).collect();
            let Ok(stored) = self.untouched_sources(&sources).await else { return Err(refusal) };
            let mut has_merged = false;
            for (draft, stored) in
                drafts.iter_mut().zip(stored).filter(|(draft, stored)| plain(&stored.active) != plain(&draft.base))
            {
                *draft = self.merged(draft, stored.active).await?;
                has_merged = true;
            }

            let merged: Vec<Edit> = drafts.iter().map(|draft| draft.edit.clone()).collect();
            if has_merged {
                self.review_drafts(&drafts).await.map_err(|error| keeping_text(&merged, error))
            } else {
                Err(refusal)
            }
        };
        reviewing.await.map_err(|error| keeping_text(&edits, error))
    }

    async fn draft_of(&self, edit: Edit) -> Result<Draft> {
        let own = edit.clone();
        Ok(match self.with_files(move |_| Ok((own.text()?, own.base()?))).await? {
            (text, Some(base)) => Draft { edit, text, base, note: None },
            (text, None) => Draft { base: self.untouched_source(&edit.source).await?, edit, text, note: Some(NO_BASE) },
        })
    }

    /// The merged text is an edit of its own, since an editor may still have the first one open.
    async fn merged(&self, first: &Draft, active: String) -> Result<Draft> {
        let (edit, base, text) = (first.edit.clone(), first.base.clone(), first.text.clone());
        let merging = self.with_files(move |files| {
            let merged = merge(&base, &text, &active);
            let new = files.begin_edit(&edit.source, Who::Person, &active, &merged)?;
            edit.set_base(&text)?;
            Ok(Draft { edit: new, text: merged, base: active, note: Some(MERGED) })
        });

        let draft = merging.await?;
        self.note_opened(&draft.edit, false);
        Ok(draft)
    }

    async fn review_drafts(&self, drafts: &[Draft]) -> Result<Option<Review>> {
        let mut parts = Vec::new();
        for Draft { edit, text, base, .. } in drafts {
            let (before, text) = (base.clone(), text.clone());
            let after = self.with_files(move |_| carry_over(&before, &text)).await?;
            if after != *base {
                parts.push(Part { source: edit.source.clone(), before: base.clone(), after, edit: Some(edit.clone()) });
            }
        }
        if parts.is_empty() {
            return Ok(None);
        }

        let mut review = self.review(Fix { parts, is_undo: false }).await?;
        review.notes.extend(drafts.iter().find_map(|draft| draft.note).map(String::from));
        Ok(Some(review))
    }

    /// The changes are in sources of one object. Those to one source are made in their order.
    pub async fn fix_by_replacing(&self, changes: Vec<Replacing>) -> Result<Fix> {
        let sources = Vec::from_iter(changes.iter().map(|change| change.source.clone()).collect::<IndexSet<_>>());
        self.require_editable(sources.first().ok_or_else(|| Error::invalid("No change was given."))?)?;
        if changes.iter().any(|change| change.new.contains(HIDDEN) && !change.old.contains(HIDDEN)) {
            let message =
                format!("`new` holds {HIDDEN}, which only stands for a secret. Copy the line from read_source.");
            return Err(Error::invalid(message));
        }

        let stored = self.untouched_sources(&sources).await?;
        self.with_files(move |_| {
            let mut parts = Vec::new();
            for (source, stored) in sources.into_iter().zip(stored) {
                let first = changes.iter().find(|change| change.source == source);
                if !stored.exists && first.is_some_and(|change| !change.old.trim().is_empty()) {
                    let message = format!("{} has no test include. An empty `old` makes one.", source.name());
                    return Err(Error::new(Kind::NotFound, message));
                }

                let mut after = stored.active.clone();
                for (number, change) in (1..).zip(&changes).filter(|(_, change)| change.source == source) {
                    after = replace(&after, &change.old, &change.new).map_err(|error| match changes.len() {
                        1 => error,
                        _ => Error { message: format!("In edit {number}: {error}"), ..error },
                    })?;
                }
                if after != stored.active {
                    parts.push(Part { source, before: stored.active, after, edit: None });
                }
            }

            if parts.is_empty() {
                return Err(Error::invalid("`new` changes nothing but blanks at the ends of lines."));
            }
            Ok(Fix { parts, is_undo: false })
        })
        .await
    }

    /// Puts back the texts from before the last fix: of this source, or else of any.
    pub async fn fix_by_undoing(&self, source: Option<&SourceUri>) -> Result<Fix> {
        let named = source.cloned();
        let finding = self.with_files(move |files| {
            let last = named.map_or_else(|| files.last_fix(), |own| files.last_fix_of(&own))?;
            files.with_other_parts(last.ok_or_else(|| Error::new(Kind::NotFound, "There is no fix to undo."))?)
        });
        let records = finding.await?;
        let sources: Vec<SourceUri> = records.iter().map(|last| last.source.clone()).collect();
        self.require_editable(&sources[0])?;

        let mut parts = Vec::new();
        for (last, stored) in records.into_iter().zip(self.untouched_sources(&sources).await?) {
            if plain(&stored.active) != plain(&last.after) && !last.has_sent(&stored.active) {
                let title = last.source.title();
                let message =
                    format!("{title} has changed since the fix, and undoing would lose that. Edit it instead.");
                return Err(Error::new(Kind::Refused, message));
            }
            parts.push(Part { source: last.source, before: stored.active, after: last.before, edit: None });
        }
        Ok(Fix { parts, is_undo: true })
    }
}
