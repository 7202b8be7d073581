//! One source, with its lines and procedures.

use std::sync::OnceLock;

use crate::abap::declarations::Declarations;
use crate::abap::names::{Name, names};
use crate::abap::outline::{Procedure, outline};
use crate::abap::scope::Unit;
use crate::abap::token::{self, tokenize};
use crate::adt::Position;
use crate::engine::SourceUri;

#[derive(Debug)]
pub struct Source {
    pub uri: SourceUri,
    pub text: String,
    pub procedures: Vec<Procedure>,
    line_starts: Vec<usize>,
    /// Most sources are only passed through by a run, so this is made when it is first needed.
    declarations: OnceLock<Declarations>,
}

impl Source {
    pub fn new(uri: SourceUri, text: String) -> Self {
        let after_breaks = text.match_indices('\n').map(|(at, _)| at + 1).filter(|start| *start < text.len());
        let line_starts = std::iter::once(0).chain(after_breaks).collect();
        Self { uri, procedures: outline(&text), line_starts, text, declarations: OnceLock::new() }
    }

    /// The first call reads the whole source, so it is not for the screen's thread.
    pub fn unit(&self) -> Unit<'_> {
        Unit { text: &self.text, declarations: self.declarations.get_or_init(|| Declarations::of(&self.text)) }
    }

    pub(super) fn is_read_through(&self) -> bool {
        self.declarations.get().is_some()
    }

    /// The byte at which a line starts.
    pub fn start_of(&self, line: u32) -> usize {
        self.line_starts.get(line.saturating_sub(1) as usize).copied().unwrap_or(self.text.len())
    }

    /// The line that holds a byte.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|start| *start <= offset) as u32
    }

    /// The names of a line. Their bytes count from the start of the source.
    pub fn names_in(&self, line: u32) -> Vec<Name> {
        let declarations = self.unit().declarations;
        let found = names(self.line(line), &|keyword| declarations.is_declared(keyword));
        found.into_iter().map(|name| name.shifted(self.start_of(line))).collect()
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// Counts from 1. Empty past either end.
    pub fn line(&self, number: u32) -> &str {
        let start = number.checked_sub(1).and_then(|index| self.line_starts.get(index as usize));
        start.and_then(|start| self.text[*start..].lines().next()).unwrap_or_default()
    }

    /// The lines of the statement that `line` is part of, judged by where lines end in a period.
    pub fn statement_at(&self, line: u32) -> std::ops::RangeInclusive<u32> {
        const MAX_LINES: usize = 10;
        let ends = |number: &u32| {
            let last = tokenize(self.line(*number)).into_iter().rfind(|token| token.kind != token::Kind::Comment);
            last.is_none_or(|token| token.text == ".")
        };
        let first = (1..line).rev().take(MAX_LINES).take_while(|number| !ends(number)).last().unwrap_or(line);
        first..=(line..).take(MAX_LINES).find(ends).unwrap_or(line)
    }

    pub fn procedure_at(&self, line: u32) -> Option<&Procedure> {
        let next = self.procedures.partition_point(|procedure| procedure.last_line < line);
        self.procedures.get(next).filter(|procedure| procedure.first_line <= line)
    }

    /// An interface's method is found by its own name too.
    pub fn procedure(&self, class: Option<&str>, name: &str) -> Option<&Procedure> {
        let mut candidates = self.procedures.iter().filter(|known| class.is_none() || known.class.as_deref() == class);
        let exact = candidates.clone().find(|known| known.name == name);
        exact.or_else(|| candidates.find(|known| known.name.rsplit('~').next() == Some(name)))
    }

    /// Where a run of this procedure can begin: at its first statement, or in the fixture of its test class.
    pub fn entries_with_fixture(&self, procedure: &Procedure) -> Vec<(SourceUri, u32)> {
        let is_fixture =
            |other: &&Procedure| other.class == procedure.class && ["SETUP", "CLASS_SETUP"].contains(&&*other.name);
        let fixtures = self.procedures.iter().filter(is_fixture);
        fixtures.chain([procedure]).map(|first| (self.uri.clone(), first.entry_line)).collect()
    }

    pub fn line_of(&self, position: &Position) -> Option<u32> {
        match position {
            Position::Line(line) => Some(*line),
            Position::InMethod { class, method, line } => self
                .procedure(class.as_deref(), method)
                .map(|found| found.first_line.saturating_add(line.saturating_sub(1))),
        }
    }
}
