//! What people leave out when they type a filter: whether it is a condition at all, and the quotes around its values.

use crate::abap::keywords::{EVERYDAY_OPERATORS, ORDERING_OPERATORS, SEARCH_OPERATORS};
use crate::abap::value::{constant, unquoted};
use crate::engine::Column;

const QUOTES: [char; 3] = ['\'', '`', '"'];
const COMPARISON_SIGNS: [char; 4] = ['<', '>', '=', '!'];
/// A longer run of digits is passed on as a text, which any type can read.
const MAX_NUMBER_DIGITS: usize = 18;

/// Whether someone who typed this has meant a condition, rightly written or not.
pub fn starts_like_condition(text: &str, columns: &[Column]) -> bool {
    let mut pieces = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let piece = first_piece(rest);
        pieces.push(piece);
        rest = rest[piece.len()..].trim_start();
    }

    let start = pieces.iter().position(|piece| !is_any(piece, &["NOT", "("])).unwrap_or(0);
    let [first, second, later @ ..] = &pieces[start..] else { return false };
    if is_comparison_sign(first) {
        return false;
    }
    if starts_with_column(first, columns) || pieces.iter().any(|piece| is_comparison_sign(piece)) {
        return true;
    }

    // The first word may be a misspelt column.
    if is_any(second, &EVERYDAY_OPERATORS) {
        return later
            .iter()
            .any(|piece| is_quoted(piece) || piece.contains('%') || is_any(piece, &["(", "INITIAL", "NULL"]));
    }
    !later.is_empty() && (is_any(second, &ORDERING_OPERATORS) || is_any(second, &SEARCH_OPERATORS))
}

/// A text to search for.
pub fn without_quotes(text: &str) -> String {
    match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => unquoted(text),
    }
}

/// What the pieces so far say about the next one.
#[derive(Default)]
struct Position {
    expected: Expected,
    awaits_upper_bound: bool,
    follows_in: bool,
    is_in_list: bool,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Expected {
    #[default]
    Anything,
    ValueOrColumn,
    Text,
}

impl Position {
    fn pass(&mut self, piece: &str) {
        if is_any(piece, &["(", ")"]) {
            self.is_in_list = self.follows_in && piece == "(";
        }
        let is_before_upper_bound = is_any(piece, &["AND"]) && std::mem::take(&mut self.awaits_upper_bound);
        let is_before_item = self.is_in_list && is_any(piece, &["(", ","]);

        self.expected = if is_comparison_sign(piece)
            || is_any(piece, &ORDERING_OPERATORS)
            || is_before_upper_bound
            || is_before_item
        {
            Expected::ValueOrColumn
        } else if is_any(piece, &SEARCH_OPERATORS) {
            Expected::Text
        } else {
            Expected::Anything
        };
        self.awaits_upper_bound |= is_any(piece, &["BETWEEN"]);
        self.follows_in = is_any(piece, &["IN"]);
    }
}

/// The condition with each value in single quotes, where it had none or double ones.
pub fn with_values_quoted(text: &str, columns: &[Column]) -> String {
    let mut spelled = String::new();
    let mut position = Position::default();
    let mut rest = text;
    while let Some(start) = rest.find(|character: char| !character.is_whitespace()) {
        spelled += if start > 0 { " " } else { "" };
        rest = &rest[start..];

        let piece = first_piece(rest);
        let value =
            if piece.starts_with('"') && is_quoted(piece) { Some(piece) } else { bare_value(rest, &position, columns) };
        if let Some(value) = value {
            spelled += &format!("'{}'", without_quotes(value).replace('\'', "''"));
            position.expected = Expected::Anything;
        } else {
            spelled += piece;
            position.pass(piece);
        }
        rest = &rest[value.unwrap_or(piece).len()..];
    }
    spelled
}

/// The value with no quotes that `rest` starts with, if that is what stands there.
fn bare_value<'a>(rest: &'a str, position: &Position, columns: &[Column]) -> Option<&'a str> {
    if position.expected == Expected::Anything || rest.starts_with(['\'', '`', '"', '|', '(', '<', '>', '=']) {
        return None;
    }
    let end = rest.find(|character: char| character.is_whitespace() || (position.is_in_list && character == ','));
    let mut run = &rest[..end.unwrap_or(rest.len())];
    while run.ends_with(')') && run.matches(')').count() > run.matches('(').count() {
        run = &run[..run.len() - 1];
    }

    let is_column = position.expected == Expected::ValueOrColumn && starts_with_column(run, columns);
    (!run.is_empty() && !is_column && !starts_expression(run)).then_some(run)
}

/// Whether ABAP reads these characters as the person means them.
fn starts_expression(run: &str) -> bool {
    let digits = run.strip_prefix('-').unwrap_or(run);
    let is_number = digits.len() <= MAX_NUMBER_DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit());
    let has_leading_zero = digits.len() > 1 && digits.starts_with('0');
    // A filter knows no variables. A system field is refused as a name, and not searched for as a text.
    let is_system_field = run.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("SY-"));
    (is_number && !has_leading_zero && !digits.is_empty())
        || run.ends_with('(')
        || is_any(run, &["CONV"])
        || constant(run).is_some()
        || is_system_field
}

/// Whether it is a column's name, with or without an offset or a length.
fn starts_with_column(run: &str, columns: &[Column]) -> bool {
    let name = run.split(['+', '(']).next().unwrap_or(run);
    columns.iter().any(|column| column.name.eq_ignore_ascii_case(name))
}

/// A text in quotes, a run of comparison signs, a parenthesis, a comma, or a word.
fn first_piece(text: &str) -> &str {
    let Some(first) = text.chars().next() else { return text };
    let end = if QUOTES.contains(&first) || first == '|' {
        end_of_quoted(text, first)
    } else if COMPARISON_SIGNS.contains(&first) {
        text.find(|character| !COMPARISON_SIGNS.contains(&character))
    } else if matches!(first, '(' | ')' | ',') {
        Some(1)
    } else {
        end_of_word(text)
    };
    &text[..end.unwrap_or(text.len())]
}

/// Inside the text, a quote is written twice.
fn end_of_quoted(text: &str, quote: char) -> Option<usize> {
    let mut end = 1;
    loop {
        end += text[end..].find(quote)? + 1;
        if !text[end..].starts_with(quote) {
            return Some(end);
        }
        end += 1;
    }
}

fn end_of_word(text: &str) -> Option<usize> {
    let mut previous = ' ';
    for (offset, character) in text.char_indices() {
        let is_arrow = previous == '-' && character == '>';
        if character.is_whitespace()
            || "(),".contains(character)
            || (COMPARISON_SIGNS.contains(&character) && !is_arrow)
        {
            return Some(offset);
        }
        previous = character;
    }
    None
}

fn is_quoted(piece: &str) -> bool {
    piece.len() > 1 && QUOTES.iter().any(|quote| piece.starts_with(*quote) && piece.ends_with(*quote))
}

fn is_comparison_sign(piece: &str) -> bool {
    piece.starts_with(COMPARISON_SIGNS) && piece.contains(['<', '>', '='])
}

fn is_any(piece: &str, words: &[&str]) -> bool {
    words.iter().any(|word| piece.eq_ignore_ascii_case(word))
}
