//! A place that a look-up has found.

use std::sync::Arc;

use super::Mention;
use crate::abap::declarations::Kind;
use crate::abap::effects::written;
use crate::abap::token::Tokens;
use crate::adt::Position;
use crate::engine::{Place, Source, SourceUri, Target};

const MAX_TEXT_CHARACTERS: usize = 255;
/// SAP refuses a breakpoint on these.
const DECLARING: [&str; 17] = [
    "DATA",
    "TYPES",
    "CONSTANTS",
    "STATICS",
    "FIELD-SYMBOLS",
    "TABLES",
    "RANGES",
    "PARAMETERS",
    "SELECT-OPTIONS",
    "SELECTION-SCREEN",
    "REPORT",
    "PROGRAM",
    "FUNCTION-POOL",
    "INCLUDE",
    "CLASS",
    "INTERFACE",
    "DEFINE",
];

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
            stop_line: stop_line(source, offset),
            ..Self::unread(Place { source: source.uri.clone(), position: Some(Position::Line(line)) })
        }
    }

    /// A line in which SAP has found `word`, which is in upper case.
    pub(super) fn of_word(source: &Source, line: u32, word: &str) -> Self {
        let names = source.names_in(line);
        let part = names.iter().flat_map(|name| &name.parts).find(|part| part.word == word);
        let indentation = source.line(line).len() - source.line(line).trim_start().len();
        let offset = part.map_or(source.start_of(line) + indentation, |part| part.span.start);
        let mut written_lines = lines_that_write(source, offset, word);
        // A statement of several lines may read the name in one of them, and write it in another.
        written_lines.retain(|written| *written == line || part.is_none());
        Self { writes: !written_lines.is_empty(), ..Self::at(source, offset) }
    }

    pub fn line(&self) -> Option<u32> {
        self.place.as_ref()?.line()
    }

    /// `None` for a declaration, and for a place whose source has not been read.
    pub fn breakpoint(&self) -> Option<Target> {
        Some(Target::Line { source: self.place.as_ref()?.source.clone(), line: self.stop_line? })
    }

    /// The name that stands at this place of its source.
    pub fn mention(&self, source: &Arc<Source>) -> Option<Mention> {
        Mention::at(source, source.start_of(self.line()?) + self.column?)
    }
}

fn stop_line(source: &Source, offset: usize) -> Option<u32> {
    if source.uri.kind().is_dictionary() {
        return None;
    }
    let declarations = source.unit().declarations;
    let statement = declarations.statement_at(offset)?;
    let line = source.line_at(statement.start);
    if let Some(procedure) = source.procedure_at(line).filter(|procedure| procedure.first_line == line) {
        return Some(procedure.entry_line);
    }
    let block = declarations.around(offset).map(|index| declarations.all[index].kind);
    let mut tokens = Tokens::new(&source.text[statement]);
    let keyword = tokens.next()?;
    let is_inline = tokens.next().is_some_and(|next| next.text == "(");
    let declares = !is_inline && DECLARING.iter().any(|word| keyword.is(word));
    (!declares && matches!(block, None | Some(Kind::MethodCode | Kind::Routine))).then_some(line)
}

/// The lines in which the statement at this byte writes `word`, or a component of it.
fn lines_that_write(source: &Source, offset: usize, word: &str) -> Vec<u32> {
    let Some(statement) = source.unit().declarations.statement_at(offset) else { return Vec::new() };
    let text = &source.text[statement.clone()];
    let mut lines = Vec::new();
    for name in written(text) {
        // A write through a reference leaves the reference as it is.
        let is_written = |end: usize| !text[end..name.span.end].contains("->");
        if let Some(part) = name.parts.iter().find(|part| part.word == word && is_written(part.span.end)) {
            lines.push(source.line_at(statement.start + part.span.start));
        }
    }
    lines
}
