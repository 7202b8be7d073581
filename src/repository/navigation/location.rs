//! A place that a look-up has found.

use std::sync::Arc;

use super::Mention;
use crate::abap::flow::Write;
use crate::adt::{Place, Position, SourceUri};
use crate::repository::Source;

const MAX_TEXT_CHARACTERS: usize = 255;

#[derive(Debug, Clone, Default)]
pub struct Location {
    /// The object's name, in upper case.
    pub object: String,
    pub uri: String,
    /// `None` for an object that has no source. The position is a line once the source has been read.
    pub place: Option<Place>,
    /// The byte of the name in its line.
    pub column: Option<usize>,
    pub procedure: Option<String>,
    /// The line, without its indentation.
    pub text: String,
    /// Whether the statement writes what was looked for.
    pub writes: bool,
    /// Whether this is the code of the object that the stopped run holds.
    pub is_live: bool,
    /// Where a run can be stopped before the statement.
    stop_line: Option<u32>,
}

#[derive(Debug, Clone, Default)]
pub struct Locations {
    pub all: Vec<Location>,
    /// What the user should know, such as that the list is not whole.
    pub note: Option<String>,
}

impl From<Location> for Locations {
    fn from(location: Location) -> Self {
        Self { all: vec![location], note: None }
    }
}

impl Location {
    pub(super) fn of_object(name: &str, uri: &str) -> Self {
        Self { object: name.to_uppercase(), uri: uri.into(), ..Self::default() }
    }

    /// A place whose source has not been read.
    pub(super) fn unread(place: Place) -> Self {
        let procedure = match &place.position {
            Some(Position::InMethod { method, .. }) => Some(method.clone()),
            _ => None,
        };
        let named = Self::of_object(place.source.name(), &place.source.to_string());
        Self { place: Some(place), procedure, ..named }
    }

    pub(super) fn of_source(source: SourceUri) -> Self {
        Self::unread(Place { source, position: None })
    }

    /// The line that holds this byte.
    pub(super) fn at(source: &Source, offset: usize) -> Self {
        let line = source.line_at(offset);
        Self {
            column: Some(offset - source.start_of(line)),
            procedure: source.procedure_at(line).map(|procedure| procedure.name.clone()),
            text: source.line(line).trim().chars().take(MAX_TEXT_CHARACTERS).collect(),
            stop_line: if source.uri.kind().is_dictionary() { None } else { source.stop_before(offset) },
            ..Self::unread(Place { source: source.uri.clone(), position: Some(Position::Line(line)) })
        }
    }

    /// A line in which SAP has found `word`, which is in upper case.
    pub(super) fn of_word(source: &Source, line: u32, word: &str) -> Self {
        let names = source.names_in(line);
        let start = source.start_of(line);
        let mut parts = names.iter().flat_map(|name| &name.parts);
        let part = parts.find(|part| part.word == word && part.span.start >= start);
        let indentation = source.line(line).len() - source.line(line).trim_start().len();
        let offset = part.map_or(start + indentation, |part| part.span.start);

        // A statement of several lines may read the name in one of them, and write it in another. SAP may also give
        // the line in which the statement starts, and not that of the name.
        let all_writes = source.statements_in(line..=line).flat_map(|statement| &statement.flow().writes);
        let mut written_lines = all_writes.filter_map(|write| line_of_written_word(source, write, word));
        let writes = written_lines.any(|written| written == line || part.is_none());
        Self { writes, ..Self::at(source, offset) }
    }

    pub fn line(&self) -> Option<u32> {
        self.place.as_ref()?.line()
    }

    /// Where a breakpoint belongs. `None` for a declaration, and for a place whose source has not been read.
    pub fn stop_place(&self) -> Option<(SourceUri, u32)> {
        Some((self.place.as_ref()?.source.clone(), self.stop_line?))
    }

    /// The name that stands at this place of its source.
    pub fn mention(&self, source: &Arc<Source>) -> Option<Mention> {
        Mention::at(source, source.start_of(self.line()?) + self.column?)
    }
}

/// The line in which the target of a write names `word`, if the write changes that variable or component.
fn line_of_written_word(source: &Source, write: &Write, word: &str) -> Option<u32> {
    if !write.target.changes_name(word) {
        return None;
    }
    let lines = source.line_at(write.span.start)..=source.line_at(write.span.end);
    let names = lines.flat_map(|line| source.names_in(line));
    let part =
        names.flat_map(|name| name.parts).find(|part| part.word == word && write.span.contains(&part.span.start));

    // A component that `TRANSPORTING` lists stands outside its target.
    Some(source.line_at(part.map_or(write.span.start, |part| part.span.start)))
}
