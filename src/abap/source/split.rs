//! Splits a text into statements, with chains (`DATA: a, b.`) written out. A body in SQL gives no statement.

use std::ops::Range;

use super::native;
use crate::abap::token::{Kind, Token, Tokens, span_of};

/// The start of a chain is written out before each of its parts, which without a limit takes quadratic time. So all
/// copies together may have so many bytes for each byte of the text, and so many more.
const COPIED_BYTES_PER_BYTE: usize = 4;
const COPIED_BYTES_IN_ANY_TEXT: usize = 50_000;

/// The tokens of one statement, before anything is known about them.
#[derive(Debug, Clone)]
pub struct RawStatement<'a> {
    /// Never empty, and without comments, the colon and the closing period or comma.
    pub tokens: Vec<Token<'a>>,
    /// How many of the tokens stand before the colon of its chain.
    pub shared: usize,
    /// The bytes of its own part, with the period or comma. The first part of a chain includes the chain's start.
    pub span: Range<usize>,
    pub first_line: u32,
    pub last_line: u32,
    /// Whether the limit on copies has left only the first word of its chain's start in `tokens`.
    pub is_cut: bool,
    /// False if the text ends before its period.
    pub is_closed: bool,
}

pub fn split(text: &str) -> impl Iterator<Item = RawStatement<'_>> {
    let copies_left = COPIED_BYTES_PER_BYTE * text.len() + COPIED_BYTES_IN_ANY_TEXT;
    Splitter { unread: Tokens::new(text), chain_start: Vec::new(), copies_left }
}

struct Splitter<'a> {
    unread: Tokens<'a>,
    /// The tokens before the colon, while a chain is being read.
    chain_start: Vec<Token<'a>>,
    copies_left: usize,
}

impl<'a> Iterator for Splitter<'a> {
    type Item = RawStatement<'a>;

    fn next(&mut self) -> Option<RawStatement<'a>> {
        loop {
            let statement = self.read_to_end_mark()?;
            if let Some(keyword) = native::closing_keyword(&statement.tokens) {
                self.unread.skip_bytes(native::body_length(self.unread.rest(), keyword));
            }
            if !statement.tokens.is_empty() {
                return Some(statement);
            }
        }
    }
}

impl<'a> Splitter<'a> {
    fn next_token(&mut self) -> Option<Token<'a>> {
        self.unread.find(|token| token.kind != Kind::Comment)
    }

    /// Reads up to a period, or in a chain a comma. A period that stands alone gives no tokens.
    fn read_to_end_mark(&mut self) -> Option<RawStatement<'a>> {
        let first = self.next_token()?;
        let mut last = first;
        let mut own = Vec::new();
        let is_closed = loop {
            match last.text {
                "." => break true,
                "," if !self.chain_start.is_empty() => break true,
                ":" if self.chain_start.is_empty() => self.chain_start = std::mem::take(&mut own),
                // ABAP takes any further colon of a chain for a blank.
                ":" => {}
                _ => own.push(last),
            }
            let Some(next) = self.next_token() else { break false };
            last = next;
        };

        let copied = span_of(&self.chain_start).len();
        let is_cut = self.chain_start.len() > 1 && copied > self.copies_left;
        self.copies_left = self.copies_left.saturating_sub(copied);
        let shared = if is_cut { 1 } else { self.chain_start.len() };
        own.splice(0..0, self.chain_start[..shared].iter().copied());
        if last.text == "." {
            self.chain_start.clear();
        }

        let span = first.offset..last.end();
        Some(RawStatement {
            tokens: own,
            shared,
            span,
            first_line: first.line,
            last_line: last.line,
            is_cut,
            is_closed,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abap::token::spelled;

    #[test]
    fn chains_are_written_out() {
        let text = "CLEAR: a, \" b,\n* c.\n d: e. . f( : 1 ), 2 ). g, h. last";
        let found: Vec<_> = split(text).map(|statement| spelled(&statement.tokens)).collect();
        assert_eq!(found, ["CLEAR a", "CLEAR d e", "f( 1 )", "f( 2 )", "g, h", "last"]);
    }

    #[test]
    fn a_chain_with_a_long_start_takes_linear_memory() {
        let text = format!("CLEAR {}: {} z.", "a ".repeat(8_000), "b,".repeat(8_000));
        let found: Vec<_> = split(&text).collect();
        assert_eq!((found.len(), found[0].is_cut, found[8_000].is_cut), (8_001, false, true));
        assert!(found.iter().map(|statement| statement.tokens.len()).sum::<usize>() < 4 * text.len());
    }
}
