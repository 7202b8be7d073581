//! The ways to a fix: a file in the user's editor, an AI's replacement, and the way back from the last one.

use std::path::PathBuf;

use super::lines::{carry_over, merge, plain, replace};
use super::{Fix, keeping_text};
use crate::engine::{Engine, Error, Kind, Result, SourceUri};

/// A file that is ready for the editor.
pub struct Draft {
    pub file: PathBuf,
    /// What has become of an earlier text.
    pub note: Option<String>,
}

impl Engine {
    /// The file with a text for this source that has not become active.
    pub async fn earlier_draft(&self, source: &SourceUri) -> Result<Option<PathBuf>> {
        self.require_editable(source)?;
        let source = source.clone();
        self.with_files(move |files| Ok(files.has_work(&source).then(|| files.draft(&source)))).await
    }

    /// With `resumes`, an earlier text goes on, on top of what others have changed since. Otherwise it is set aside.
    pub async fn open_draft(&self, source: &SourceUri, resumes: bool) -> Result<Draft> {
        self.require_editable(source)?;
        let active = self.untouched_source(source).await?;
        self.core.editing.drafts.lock().insert(source.clone());
        let source = source.clone();
        self.with_files(move |files| {
            let file = files.draft(&source);
            if !files.has_work(&source) {
                files.begin_draft(&source, &active, &active)?;
                return Ok(Draft { file, note: None });
            }
            let base = files.base(&source)?;
            if resumes && base.as_ref().is_some_and(|base| plain(base) == plain(&active)) {
                return Ok(Draft { file, note: None });
            }
            let kept = files.set_aside(&source)?;
            let (text, note) = match (resumes, base) {
                (false, _) => (active.clone(), "Your earlier text is kept in"),
                (true, None) => (files.read_draft(&source)?, "It is not known which source your text was made from, so check the diff for other people's changes. A copy is kept in"),
                (true, Some(base)) => (
                    merge(&base, &files.read_draft(&source)?, &active),
                    "The source has changed since, so your changes were carried over to it. Your text as it was is kept in",
                ),
            };
            files.begin_draft(&source, &active, &text)?;
            Ok(Draft { file, note: Some(format!("{note} {}", kept.display())) })
        })
        .await
    }

    /// What the editor has left. `None` if that changes nothing.
    pub async fn fix_from_draft(&self, source: &SourceUri) -> Result<Option<Fix>> {
        let source = source.clone();
        self.with_files(move |files| {
            let file = Some(files.draft(&source));
            let text = files.read_draft(&source)?;
            let missing = || Error::new(Kind::NotFound, "It is no longer known which source the text was made from.");
            let before =
                files.base(&source)?.ok_or_else(missing).map_err(|error| keeping_text(file.as_ref(), error))?;
            let after = carry_over(&before, &text).map_err(|error| keeping_text(file.as_ref(), error))?;
            Ok((after != before).then_some(Fix { source, before, after, file, is_undo: false }))
        })
        .await
    }

    pub async fn fix_by_replacing(&self, source: &SourceUri, old: &str, new: &str) -> Result<Fix> {
        self.require_editable(source)?;
        let before = self.untouched_source(source).await?;
        let (source, old, new) = (source.clone(), old.to_owned(), new.to_owned());
        self.with_files(move |_| {
            let after = replace(&before, &old, &new)?;
            if after == before {
                return Err(Error::invalid("`new` changes nothing but blanks at the ends of lines."));
            }
            Ok(Fix { source, before, after, file: None, is_undo: false })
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
        Ok(Fix { source: last.source, before, after: last.before, file: None, is_undo: true })
    }
}
