//! The ways to a fix: a file in the user's editor, an AI's replacement, and the way back from the last one.

use std::path::PathBuf;

use super::lines::{carry_over, merge, plain, replace};
use super::{Edit, Fix, Review, keeping_text};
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

    /// Checks what the editor has left, on top of what others have activated since. `None` if it changes nothing.
    pub async fn review_edit(&self, edit: Edit) -> Result<Option<Review>> {
        let reviewing = async {
            let own = edit.clone();
            let (text, base) = self.with_files(move |_| Ok((own.text()?, own.base()?))).await?;
            let Some(base) = base else {
                let active = self.untouched_source(&edit.source).await?;
                return self.review_text(&edit, active, text, Some(NO_BASE)).await;
            };

            let refusal = match self.review_text(&edit, base.clone(), text.clone(), None).await {
                Ok(review) => return Ok(review),
                Err(refusal) => refusal,
            };
            match self.untouched_source(&edit.source).await {
                Ok(active) if plain(&active) != plain(&base) => self.review_merged(&edit, base, text, active).await,
                _ => Err(refusal),
            }
        };
        reviewing.await.map_err(|error| keeping_text(Some(&edit), error))
    }

    /// The merged text is an edit of its own, since an editor may still have the first one open.
    async fn review_merged(&self, first: &Edit, base: String, text: String, active: String) -> Result<Option<Review>> {
        let (first, current) = (first.clone(), active.clone());
        let merging = self.with_files(move |files| {
            let merged = merge(&base, &text, &current);
            let edit = files.begin_edit(&first.source, Who::Person, &current, &merged)?;
            first.set_base(&text)?;
            Ok((edit, merged))
        });
        let (edit, merged) = merging.await?;
        self.note_opened(&edit, false);
        self.review_text(&edit, active, merged, Some(MERGED)).await.map_err(|error| keeping_text(Some(&edit), error))
    }

    async fn review_text(
        &self,
        edit: &Edit,
        before: String,
        text: String,
        note: Option<&str>,
    ) -> Result<Option<Review>> {
        let edit = edit.clone();
        let making = self.with_files(move |_| {
            let after = carry_over(&before, &text)?;
            Ok(Fix { source: edit.source.clone(), before, after, edit: Some(edit), is_undo: false })
        });
        let fix = making.await?;
        if fix.after == fix.before {
            return Ok(None);
        }

        let mut review = self.review(fix).await?;
        review.notes.extend(note.map(String::from));
        Ok(Some(review))
    }

    pub async fn fix_by_replacing(&self, source: &SourceUri, old: &str, new: &str) -> Result<Fix> {
        self.require_editable(source)?;
        if new.contains(HIDDEN) && !old.contains(HIDDEN) {
            let message =
                format!("`new` holds {HIDDEN}, which only stands for a secret. Copy the line from read_source.");
            return Err(Error::invalid(message));
        }

        let before = self.untouched_source(source).await?;
        let (source, old, new) = (source.clone(), old.to_owned(), new.to_owned());
        self.with_files(move |_| {
            let after = replace(&before, &old, &new)?;
            if after == before {
                return Err(Error::invalid("`new` changes nothing but blanks at the ends of lines."));
            }
            Ok(Fix { source, before, after, edit: None, is_undo: false })
        })
        .await
    }

    /// Puts back the text from before the last fix: of this source, or else of any.
    pub async fn fix_by_undoing(&self, source: Option<&SourceUri>) -> Result<Fix> {
        let named = source.cloned();
        let last = self.with_files(move |files| named.map_or_else(|| files.last_fix(), |own| files.last_fix_of(&own)));
        let last = last.await?.ok_or_else(|| Error::new(Kind::NotFound, "There is no fix to undo."))?;
        self.require_editable(&last.source)?;
        let before = self.untouched_source(&last.source).await?;
        let is_as_left = plain(&before) == plain(&last.after) || last.has_sent(&before);
        if !is_as_left {
            let title = last.source.title();
            return Err(Error::new(
                Kind::Refused,
                format!("{title} has changed since the fix, and undoing would lose that. Edit it instead."),
            ));
        }
        Ok(Fix { source: last.source, before, after: last.before, edit: None, is_undo: true })
    }
}
