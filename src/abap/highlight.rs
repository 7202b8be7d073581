//! What each stretch of a line is, for colouring.

use std::ops::Range;

use super::keywords::{BEFORE_A_NAME, is_keyword};
use super::token::{Kind, tokenize};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Keyword,
    Name,
    Literal,
    Number,
    Comment,
}

/// Byte ranges within one line, in order. Blanks and symbols have none.
pub type LineRoles = Vec<(Range<usize>, Role)>;

/// One entry for each `\n`-separated line of `source`.
pub fn highlight(source: &str) -> Vec<LineRoles> {
    let starts: Vec<usize> = std::iter::once(0).chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let mut lines = vec![LineRoles::new(); starts.len()];
    let mut is_name_due = false;

    for token in tokenize(source) {
        let leads_to_name = matches!(token.text, "->" | "=>") || token.is_any(&BEFORE_A_NAME);
        let is_name = std::mem::replace(&mut is_name_due, leads_to_name);
        let role = match token.kind {
            Kind::Symbol => continue,
            Kind::Comment => Role::Comment,
            Kind::Number => Role::Number,
            Kind::Text | Kind::String | Kind::Template => Role::Literal,
            Kind::Word if !is_name && is_keyword(&token.text.to_ascii_uppercase()) => Role::Keyword,
            Kind::Word => Role::Name,
        };

        // A template may run over several lines.
        let mut offset = token.offset;
        for (index, piece) in (token.line as usize - 1..).zip(token.text.split('\n')) {
            let column = offset - starts[index];
            lines[index].push((column..column + piece.len(), role));
            offset += piece.len() + 1;
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_named_like_a_keyword_is_a_name() {
        let lines = highlight("write 1.\nout->write( |{ a\n}| ).");
        assert_eq!(lines[0], [(0..5, Role::Keyword), (6..7, Role::Number)]);
        assert_eq!(lines[1], [(0..3, Role::Name), (5..10, Role::Name), (12..16, Role::Literal)]);
        assert_eq!(lines[2], [(0..2, Role::Literal)]);
        assert_eq!(highlight("method add.")[0], [(0..6, Role::Keyword), (7..10, Role::Name)]);
    }
}
