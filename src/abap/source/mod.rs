//! The model of a source: its statements with their kinds, and its blocks, procedures and declarations.
//!
//! Every question about what code says is answered from here. A text is parsed once, and any text has a model: what
//! is not understood becomes an unknown statement, which still has the names that it mentions.

mod anchor;
mod blocks;
mod branching;
mod database;
pub mod declarations;
mod description;
#[cfg(test)]
mod fuzzing;
mod kind;
mod native;
mod predecessor;
mod procedures;
mod selection;
mod split;
mod statement;
mod system_fields;
mod test_classes;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

pub use anchor::Anchor;
pub use blocks::Block;
pub use branching::Joined;
pub(super) use database::gives_one_row;
use declarations::Declarations;
pub(super) use kind::assignment_sign;
pub use kind::{BlockKind, Branch, DeclarationKeyword, Event, Jump, StatementKind};
pub use procedures::Procedure;
pub use selection::SelectionField;
pub use split::{RawStatement, split};
use statement::Record;
pub use statement::Statement;
pub use test_classes::Risk;

use super::names::{Name, name_at, names};
use super::path::Path;
use super::token::Tokens;

/// Lines count from 1, and bytes from the start of the text.
#[derive(Debug)]
pub struct SourceModel {
    pub text: String,
    /// In the order of their heads.
    pub blocks: Vec<Block>,
    /// In the order of the text.
    pub procedures: Vec<Procedure>,
    pub declarations: Declarations,
    records: Vec<Record>,
    line_starts: Vec<usize>,
}

impl SourceModel {
    /// Takes time in proportion to the text, so it is not for the screen's thread.
    pub fn parse(text: String) -> Self {
        let after_breaks = text.match_indices('\n').map(|(at, _)| at + 1).filter(|start| *start < text.len());
        let line_starts = std::iter::once(0).chain(after_breaks).collect();

        let mut records: Vec<Record> = split(&text).map(|raw| Record::new(&raw)).collect();
        records.shrink_to_fit();
        database::settle_kinds(&text, &mut records);
        let blocks = blocks::nest(&mut records);

        let (procedures, declarations) = Default::default();
        let mut model = Self { text, blocks, procedures, declarations, records, line_starts };
        model.procedures = procedures::of(&model);
        model.declarations = Declarations::of(&model);
        model
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// Without its line break. Empty past either end.
    pub fn line(&self, number: u32) -> &str {
        let start = number.checked_sub(1).and_then(|index| self.line_starts.get(index as usize));
        start.and_then(|start| self.text[*start..].lines().next()).unwrap_or_default()
    }

    /// The byte at which a line starts.
    pub fn start_of(&self, line: u32) -> usize {
        self.line_starts.get(line.saturating_sub(1) as usize).copied().unwrap_or(self.text.len())
    }

    /// The line that holds a byte.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|start| *start <= offset) as u32
    }

    pub fn statement(&self, index: usize) -> Statement<'_> {
        Statement { model: self, index }
    }

    pub fn statements(&self) -> impl DoubleEndedIterator<Item = Statement<'_>> + Clone {
        self.statements_from(0)
    }

    fn statements_from(&self, first: usize) -> impl DoubleEndedIterator<Item = Statement<'_>> + Clone {
        (first..self.records.len()).map(|index| self.statement(index))
    }

    /// The statements that have some of their text in these lines.
    pub fn statements_in(&self, lines: RangeInclusive<u32>) -> impl Iterator<Item = Statement<'_>> + Clone {
        let first = self.records.partition_point(|record| record.last_line < *lines.start());
        self.statements_from(first).take_while(move |statement| statement.first_line() <= *lines.end())
    }

    /// The statement that is meant by a line: the first executable one that starts there, or else the first that is
    /// there at all. A comment line inside a statement is part of it.
    pub fn statement_at(&self, line: u32) -> Option<Statement<'_>> {
        let mut here = self.statements_in(line..=line);
        let starting = here.clone().find(|statement| statement.first_line() == line && statement.is_executable());
        starting.or_else(|| here.next())
    }

    /// The lines of the statement at `line`, with the rest of its chain. Where there is none, the line itself.
    pub fn statement_lines(&self, line: u32) -> RangeInclusive<u32> {
        self.statement_at(line).map_or(line..=line, Statement::chain_lines)
    }

    /// The lines, widened so that no statement or chain which has text in them is cut.
    pub fn lines_of_whole_statements(&self, lines: RangeInclusive<u32>) -> RangeInclusive<u32> {
        let statements = self.statements_in(lines.clone());
        let (start, end) = lines.into_inner();
        let first = statements.clone().next().map_or(start, |first| start.min(*first.chain_lines().start()));
        let last = statements.last().map_or(end, |last| end.max(*last.chain_lines().end()));
        first..=last
    }

    /// The statement that holds a byte. The start of a chain belongs to its first part.
    pub fn statement_around(&self, offset: usize) -> Option<Statement<'_>> {
        let index = self.records.partition_point(|record| record.span.end <= offset);
        self.records.get(index).filter(|record| record.span.start <= offset).map(|_| self.statement(index))
    }

    /// The name that has a part at this byte, cut after that part. It may be a keyword.
    pub fn name_at(&self, offset: usize) -> Option<Name> {
        name_at(self.statement_around(offset)?.names(), offset)
    }

    /// The index of the declaration whose name starts at this byte.
    pub fn declared_at(&self, offset: usize) -> Option<usize> {
        let mut candidates = self.declarations.in_statement(self.statement_around(offset)?.index);
        candidates.find(|index| self.declarations.all[*index].offset == offset)
    }

    /// The names that end in a line. A keyword counts only if the source declares something that is called so.
    pub fn names_in(&self, line: u32) -> Vec<Name> {
        let mut found = self.words_in(line);
        found.retain(|name| !name.is_keyword || self.declarations.has_keyword_as_name(&name.last().word));
        found
    }

    /// Whatever in a line may be a variable or a part of one. Keywords are among them, since another source may
    /// declare a variable that is called so.
    pub fn paths_in(&self, line: u32) -> Vec<Path> {
        self.words_in(line).iter().filter_map(|name| name.path(&self.text)).collect()
    }

    fn words_in(&self, line: u32) -> Vec<Name> {
        let bytes = self.start_of(line)..self.start_of(line) + self.line(line).len();
        // No statement covers a body in SQL.
        if self.statement_at(line).is_none() {
            return names(&Tokens::within(&self.text, bytes, line).collect::<Vec<_>>());
        }

        let mut found = Vec::new();
        for statement in self.statements_in(line..=line) {
            // The start of a chain is among the names of each part, and counts only in the first.
            let start = bytes.start.max(self.records[statement.index].span.start);
            let all = statement.names();
            let first = all.partition_point(|name| name.last().span.start < start);
            found.extend(all[first..].iter().take_while(|name| name.last().span.start < bytes.end).cloned());
        }
        found
    }

    /// For each `LOOP AT` over the table, the line of the first statement inside it.
    pub fn loops_over(&self, table: &Path) -> Vec<u32> {
        let table = table.without_me().without_body();
        let mut lines = Vec::new();
        for block in self.blocks.iter().filter(|block| block.kind == BlockKind::Loop) {
            let head = self.statement(block.head);
            if head.flow().table.as_ref().is_some_and(|own| own.without_me().without_body() == table) {
                lines.extend(head.first_inside().map(Statement::first_line));
            }
        }
        lines
    }
}
