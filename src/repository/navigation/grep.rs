//! Searching sources for a text. SAP's own text search is usually switched off, so they are fetched and searched here.

use indexmap::IndexSet;

use super::{Location, Locations};
use crate::adt::{ObjectKind, SourceUri};
use crate::error::{Kind, Result, typed};
use crate::repository::search::MAX_NAME_CHARACTERS;
use crate::repository::{Contents, Progress, Repository, Source};

const MAX_MATCHES: usize = 2_000;

impl Repository<'_> {
    /// Searches all includes of an object, in any letter case.
    pub async fn grep_object(self, text: &str, object: &SourceUri, progress: &Progress) -> Result<Locations> {
        let main = object.with_include("main").unwrap_or_else(|| object.clone());
        self.grep(&sought(text)?, IndexSet::from([main]), None, progress).await
    }

    /// Searches a package and those below it.
    pub async fn grep_package(self, text: &str, package: &str, progress: &Progress) -> Result<Locations> {
        let sought = sought(text)?;
        let Contents { objects, is_cut } = self.contents_below(package).await?;
        let note =
            is_cut.then(|| format!("Only the first {} objects were searched. Name a smaller package.", objects.len()));
        self.grep(&sought, objects, note, progress).await
    }

    async fn grep(
        self,
        sought: &str,
        objects: IndexSet<SourceUri>,
        note: Option<String>,
        progress: &Progress,
    ) -> Result<Locations> {
        let mut notes = Vec::from_iter(note);
        let jobs: Vec<_> = objects.iter().map(|object| self.grep_in(sought, object)).collect();
        let outcomes = progress.run(jobs).await;
        if outcomes.len() < objects.len() {
            let (done, total) = (outcomes.len(), objects.len());
            notes.push(format!("The time ran out after {done} of {total} objects. Ask again to go on."));
        }

        let mut all = Vec::new();
        let mut refused = Vec::new();
        for (object, outcome) in objects.iter().zip(outcomes) {
            match outcome {
                Ok(found) => all.extend(found),
                Err(error) if error.kind == Kind::NotFound && object.kind() == ObjectKind::Other => {}
                Err(error) if error.is_refusal() && objects.len() > 1 => refused.push(object.name()),
                Err(error) => return Err(error),
            }
        }
        if let Some(first) = refused.first() {
            notes.push(format!("SAP refused the source of {} objects, such as {first}.", refused.len()));
        }

        // A program's include is also an object of the package.
        let mut seen = IndexSet::new();
        all.retain(|location| seen.insert((location.uri.clone(), location.line())));
        if all.len() > MAX_MATCHES {
            all.truncate(MAX_MATCHES);
            notes.push(format!("Only the first {MAX_MATCHES} matches are listed. Search for a longer text."));
        }
        Ok(Locations { all, note: (!notes.is_empty()).then(|| notes.join(" ")) })
    }

    async fn grep_in(self, sought: &str, object: &SourceUri) -> Result<Vec<Location>> {
        let mut found = Vec::new();
        for source in self.sources_of(object).await? {
            let offsets = matches(&source, sought).into_iter();
            found.extend(offsets.map(|offset| Location::at(&source, offset.min(source.text.len()))));
        }
        Ok(found)
    }
}

fn sought(text: &str) -> Result<String> {
    Ok(typed("search text", text, MAX_NAME_CHARACTERS)?.to_lowercase())
}

/// A byte in each line that holds the text, which is in lower case.
fn matches(source: &Source, sought: &str) -> Vec<usize> {
    let mut found = Vec::new();
    for line in 1..=source.line_count() {
        // Lower case can have another length than the line, but only outside ASCII.
        if let Some(column) = source.line(line).to_lowercase().find(sought) {
            found.push(source.start_of(line) + source.line(line).floor_char_boundary(column));
        }
        if found.len() > MAX_MATCHES {
            break;
        }
    }
    found
}
