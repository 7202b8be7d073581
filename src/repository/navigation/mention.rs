//! A name where it stands in a source.

use std::sync::Arc;

use crate::abap::names::{Name, name_at};
use crate::abap::source::Statement;
use crate::adt::{ObjectKind, SourceUri, navigation};
use crate::error::{Error, Kind, Result};
use crate::repository::{Repository, Source};

#[derive(Clone)]
pub struct Mention {
    pub source: Arc<Source>,
    /// Its bytes count from the start of the source.
    pub name: Name,
}

impl Mention {
    /// The name at this byte, up to the part that the byte is in.
    pub fn at(source: &Arc<Source>, offset: usize) -> Option<Self> {
        let name = name_at(&source.names_in(source.line_at(offset)), offset)?;
        Some(Self { source: source.clone(), name })
    }

    /// `text` is a whole path, the start of one, or a single part. A whole path goes first.
    pub fn in_line(source: &Arc<Source>, line: u32, text: &str) -> Option<Self> {
        let sought = squeezed(text);
        let whole = source.names_in(line);
        let starts = whole.iter().flat_map(|name| (0..name.parts.len()).map(|last| name.up_to(last)));
        let mut candidates: Vec<Name> = whole.iter().cloned().chain(starts).collect();
        candidates.retain(|name| name.last().span.start >= source.start_of(line));

        let texts: Vec<String> = candidates.iter().map(|name| squeezed(&source.text[name.span.clone()])).collect();
        let exact = texts.iter().position(|text| *text == sought);
        let index = exact.or_else(|| texts.iter().position(|text| ends_with_parts(text, &sought)))?;
        Some(Self { source: source.clone(), name: candidates.swap_remove(index) })
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.name.span.clone()]
    }

    /// The last part, in upper case.
    pub fn word(&self) -> &str {
        &self.name.last().word
    }

    /// The byte at which the last part starts.
    pub fn offset(&self) -> usize {
        self.name.last().span.start
    }

    pub fn line(&self) -> u32 {
        self.source.line_at(self.offset())
    }

    /// A byte of the name's line as SAP counts it.
    pub(super) fn column(&self, offset: usize) -> usize {
        self.source.text[self.source.start_of(self.line())..offset].encode_utf16().count()
    }

    /// The statement that it stands in.
    pub(in crate::repository) fn statement(&self) -> Option<Statement<'_>> {
        self.source.statement_around(self.offset())
    }
}

/// A name in upper case, and without the blanks, quotes and parentheses that people type with it.
fn squeezed(name: &str) -> String {
    name.to_uppercase().replace([' ', '\''], "").trim_end_matches("()").to_owned()
}

/// Whether `end` is the last parts of `name`, and not only the end of a word.
fn ends_with_parts(name: &str, end: &str) -> bool {
    name.strip_suffix(end).is_some_and(|start| start.ends_with(['>', '-', '~']))
}

impl Repository<'_> {
    /// With no `name`, the line's first call, or else its first name.
    pub async fn mention(self, uri: &SourceUri, line: u32, name: Option<&str>) -> Result<Mention> {
        let source = self.source(uri).await?;
        if !(1..=source.line_count()).contains(&line) {
            return Err(Error::invalid(format!("{} has lines 1 to {}.", uri.title(), source.line_count())));
        }
        let names = source.names_in(line);
        let found = match name {
            Some(name) => Mention::in_line(&source, line, name),
            None => {
                let first = names.iter().find(|name| name.last().is_call).or(names.first());
                first.map(|name| Mention { source: source.clone(), name: name.clone() })
            }
        };

        found.ok_or_else(|| {
            let texts: Vec<_> = names.iter().take(20).map(|name| &source.text[name.span.clone()]).collect();
            let message = match name {
                Some(name) if !texts.is_empty() => {
                    format!("Line {line} of {} has no name {}. It has: {}.", uri.title(), name.trim(), texts.join(", "))
                }
                _ => format!("Line {line} of {} has no name in it. Check the line and the include.", uri.title()),
            };
            Error::new(Kind::NotFound, message)
        })
    }

    /// How SAP is told where the name stands.
    pub(in crate::repository) async fn uri_of(self, mention: &Mention) -> String {
        let uri = &mention.source.uri;
        let program = if uri.kind() == ObjectKind::Include { self.main_program(uri).await } else { None };
        navigation::name_uri(uri, program.as_ref(), mention.line(), mention.column(mention.offset()))
    }
}
