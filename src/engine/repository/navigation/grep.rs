//! Searching sources for a text. SAP's own text search is usually switched off, so they are fetched and searched here.

use std::collections::VecDeque;

use indexmap::IndexSet;

use super::{Location, Locations};
use crate::adt::repository;
use crate::engine::repository::search::MAX_NAME_CHARACTERS;
use crate::engine::{Engine, Error, Kind, Object, ObjectKind, Progress, Result, Source, SourceUri, typed};

const MAX_OBJECTS: usize = 1_000;
const MAX_PACKAGES: usize = 100;
const MAX_MATCHES: usize = 2_000;

impl Engine {
    /// What is directly in a package.
    pub async fn package(&self, name: &str) -> Result<Vec<Object>> {
        let name = typed("package name", name, MAX_NAME_CHARACTERS)?.to_uppercase();
        let members = self.members("DEVC/K", &name).await?;
        if members.is_empty() && !self.objects_named(&name).await?.iter().any(Object::is_package) {
            return Err(Error::new(
                Kind::NotFound,
                format!("There is no package {name} on this system. Check the name."),
            ));
        }
        Ok(members)
    }

    /// Searches all includes of an object, in any letter case.
    pub async fn grep_object(&self, text: &str, object: &SourceUri, progress: &Progress) -> Result<Locations> {
        let main = object.with_include("main").unwrap_or_else(|| object.clone());
        self.grep(&sought(text)?, IndexSet::from([main]), None, progress).await
    }

    /// Searches a package and those below it.
    pub async fn grep_package(&self, text: &str, package: &str, progress: &Progress) -> Result<Locations> {
        let sought = sought(text)?;
        let mut members = VecDeque::from(self.package(package).await?);
        let mut packages = IndexSet::from([package.trim().to_uppercase()]);
        let mut objects = IndexSet::new();
        let mut note = None;
        while let Some(member) = members.pop_front() {
            if objects.len() == MAX_OBJECTS || packages.len() > MAX_PACKAGES {
                note = Some(format!("Only the first {} objects were searched. Name a smaller package.", objects.len()));
                break;
            }
            if !member.is_package() {
                objects.extend(member.source());
            } else if packages.insert(member.name.clone()) {
                members.extend(self.look_up(repository::members(&member.kind, &member.name)).await?);
            }
        }
        self.grep(&sought, objects, note, progress).await
    }

    async fn grep(
        &self,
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

    /// Sends one request at a time, so that the caller's limit holds.
    async fn grep_in(&self, sought: &str, object: &SourceUri) -> Result<Vec<Location>> {
        let mut uris = IndexSet::from([object.clone()]);
        let parent_type = match object.kind() {
            ObjectKind::Program => Some("PROG/P"),
            ObjectKind::FunctionGroup => Some("FUGR/F"),
            _ => None,
        };
        match parent_type {
            Some(kind) => {
                let members = self.look_up(repository::members(kind, object.name())).await?;
                let sources = members.iter().filter_map(Object::source);
                uris.extend(sources.filter(|uri| matches!(uri.kind(), ObjectKind::Include | ObjectKind::Function)));
            }
            None => uris.extend(self.siblings(object).await?),
        }
        let mut found = Vec::new();
        for uri in &uris {
            let source = match self.source(uri).await {
                // A function group need not have a text of its own.
                Err(error) if error.is_refusal() && uri.kind() == ObjectKind::FunctionGroup => continue,
                source => source?,
            };
            let offsets = matches(&source, sought);
            if !offsets.is_empty() {
                let source = self.source(uri).await?;
                found.extend(offsets.into_iter().map(|offset| Location::at(&source, offset.min(source.text.len()))));
            }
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
