//! One source, with its lines and procedures.

use crate::abap::outline::{Procedure, outline};
use crate::abap::token::{self, tokenize};
use crate::adt::Position;
use crate::engine::SourceUri;

#[derive(Debug)]
pub struct Source {
    pub uri: SourceUri,
    pub text: String,
    pub procedures: Vec<Procedure>,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(uri: SourceUri, text: String) -> Self {
        let after_breaks = text.match_indices('\n').map(|(at, _)| at + 1).filter(|start| *start < text.len());
        Self { uri, procedures: outline(&text), line_starts: std::iter::once(0).chain(after_breaks).collect(), text }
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

    pub fn line_of(&self, position: &Position) -> Option<u32> {
        match position {
            Position::Line(line) => Some(*line),
            Position::InMethod { class, method, line } => self
                .procedure(class.as_deref(), method)
                .map(|found| found.first_line.saturating_add(line.saturating_sub(1))),
        }
    }
}
