//! Which rows the source pane shows. A line takes one, but the current statement is wrapped and followed by its values.

use std::ops::{Range, RangeInclusive};

use super::SourcePane;
use super::remarks::Remarks;
use crate::engine::Source;
use crate::tui::text;

pub(super) const MAX_DRAWN_BYTES: usize = 4_000;
/// So many lines around the cursor stay in view.
const MARGIN: usize = 3;

#[derive(Clone)]
pub(super) enum SourceRow {
    Code(Piece),
    /// Values of the current statement that have no room beside its code.
    Values(String),
}

/// A line of source, or one part of a wrapped one.
#[derive(Clone)]
pub(super) struct Piece {
    pub line: u32,
    pub bytes: Range<usize>,
    /// The blank columns before it.
    pub indent: usize,
    /// The columns that are scrolled out to the left.
    pub scroll: usize,
    /// Whether the line ends here.
    pub is_last: bool,
}

impl Piece {
    pub fn is_first(&self) -> bool {
        self.bytes.start == 0
    }

    /// The column in which a byte of the line is drawn. A byte outside the piece is taken to be at its edge.
    pub fn column_of(&self, line: &str, byte: usize) -> usize {
        let before = line.get(self.bytes.start..byte.clamp(self.bytes.start, self.bytes.end)).unwrap_or_default();
        (self.indent + text::width(before)).saturating_sub(self.scroll)
    }

    /// The byte of the line that is drawn in this column.
    pub fn byte_at(&self, line: &str, column: usize) -> usize {
        let piece = line.get(self.bytes.clone()).unwrap_or_default();
        self.bytes.start + bytes_within(piece, (column + self.scroll).saturating_sub(self.indent))
    }
}

/// How many bytes of the text fit into so many columns.
fn bytes_within(text: &str, columns: usize) -> usize {
    let mut used = 0;
    for (byte, letter) in text.char_indices() {
        used += text::width(letter.encode_utf8(&mut [0; 4]));
        if used > columns {
            return byte;
        }
    }
    text.len()
}

/// The part of a line that is ever drawn.
pub(super) fn drawn_text(source: &Source, number: u32) -> &str {
    let line = source.line(number).trim_end();
    &line[..line.floor_char_boundary(MAX_DRAWN_BYTES)]
}

/// Breaks a line after a blank, or inside a word that is longer than a row.
fn wrap(number: u32, line: &str, width: usize) -> Vec<Piece> {
    let code_start = line.len() - line.trim_start().len();
    let hanging = (text::width(&line[..code_start]) + 2).min(width / 3);

    let mut pieces = Vec::new();
    let (mut start, mut indent) = (0, 0);
    loop {
        let rest = &line[start..];
        let mut length = bytes_within(rest, width - indent).max(rest.ceil_char_boundary(1));
        if length < rest.len()
            && let Some(blank) = rest[..length].rfind(' ').filter(|blank| start + blank > code_start)
        {
            length = blank + 1;
        }

        let is_last = length == rest.len();
        pieces.push(Piece { line: number, bytes: start..start + length, indent, scroll: 0, is_last });
        if is_last {
            return pieces;
        }
        start += length;
        indent = hanging;
    }
}

impl SourcePane {
    /// Scrolls, and gives the rows in view. No more lines are touched than three times the height.
    pub(super) fn lay_out(
        &mut self,
        source: &Source,
        remarks: &Remarks,
        width: usize,
        height: usize,
    ) -> Vec<SourceRow> {
        let view = self.cursor.view(source.line_count() as usize, height, MARGIN);
        let cursor = self.line();
        let mut lines = view.start as u32 + 1..=view.end as u32;

        // With the cursor in the current statement, all of that is wanted in view. Otherwise only the cursor's line is.
        let mut wanted = cursor..=cursor;
        if let Some(statement) = remarks.statement().filter(|statement| statement.contains(&cursor)) {
            let reach = height as u32;
            wanted = cursor.saturating_sub(reach).max(*statement.start())..=(cursor + reach).min(*statement.end());
            lines = *lines.start().min(wanted.start())..=*lines.end().max(wanted.end());
        }

        let by_line = self.rows_by_line(source, remarks, lines.clone(), width);

        // Wrapped lines take more rows than the cursor has reckoned with, so the view may have to start further down.
        let index = |line: u32| (line - lines.start()) as usize;
        let rows_between = |first: u32, last: u32| -> usize {
            by_line.iter().take(index(last) + 1).skip(index(first)).map(Vec::len).sum()
        };
        let mut top = *lines.start();
        // One row to spare shows what comes next, and keeps the statement clear of a message.
        while top < *wanted.start() && rows_between(top, *wanted.end()) >= height {
            top += 1;
        }
        while top < cursor && rows_between(top, cursor) > height {
            top += 1;
        }

        self.cursor.scroll_to(top as usize - 1);
        by_line.into_iter().skip(index(top)).flatten().take(height).collect()
    }

    /// For each of these lines, the rows that it takes.
    fn rows_by_line(
        &self,
        source: &Source,
        remarks: &Remarks,
        lines: RangeInclusive<u32>,
        width: usize,
    ) -> Vec<Vec<SourceRow>> {
        let mut by_line = Vec::new();
        let mut without_room = Vec::new();
        for number in lines {
            let line = drawn_text(source, number);
            let Some(statement) = remarks.statement().filter(|statement| statement.contains(&number)) else {
                let whole = Piece { line: number, bytes: 0..line.len(), indent: 0, scroll: self.left, is_last: true };
                by_line.push(vec![SourceRow::Code(whole)]);
                continue;
            };

            let pieces = wrap(number, line, width);
            let end = pieces.last().map_or(0, |last| last.column_of(line, line.len()));
            without_room.extend(remarks.names_without_room(number, width.saturating_sub(end + 2)));

            // The values that had no room beside the statement's lines follow its last one.
            let mut rows: Vec<_> = pieces.into_iter().map(SourceRow::Code).collect();
            if number == *statement.end() {
                rows.extend(remarks.value_rows(&without_room, width).into_iter().map(SourceRow::Values));
            }
            by_line.push(rows);
        }
        by_line
    }
}
