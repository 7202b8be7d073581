//! What the words around a name make of it: a variable, a type, or a parameter or component of something else.

use crate::abap::source::assignment_sign;
use crate::abap::token::{Kind, Token, is_at, is_attached};

const BEFORE_A_TYPE: [&str; 8] = ["TYPE", "OF", "TO", "NEW", "VALUE", "CAST", "CONV", "CORRESPONDING"];
/// In these statements and expressions, `a = b` compares, and names no parameter or component.
const CONDITIONS: [&str; 5] = ["IF", "ELSEIF", "WHILE", "CHECK", "ASSERT"];
const CONDITIONS_IN_BRACKETS: [&str; 4] = ["COND", "SWITCH", "XSDBOOL", "BOOLC"];
const OVER_TABLES: [&str; 7] = ["LOOP", "READ", "DELETE", "MODIFY", "SORT", "SELECT", "AT"];
const BEFORE_A_COLUMN: [&str; 9] = ["WHERE", "AND", "OR", "NOT", "KEY", "BY", "COMPARING", "TRANSPORTING", "SELECT"];

#[derive(PartialEq)]
pub enum Role {
    Plain,
    Type,
    /// A parameter or a component of what is named at this byte.
    PartOf(usize),
    Unknown,
}

/// The role of the name at the index `at` of a statement's tokens.
pub fn role(tokens: &[Token], at: usize) -> Role {
    let Some(before) = at.checked_sub(1).and_then(|before| tokens.get(before)) else { return Role::Plain };

    if names_type(tokens, at) {
        Role::Type
    } else if tokens[0].is_any(&OVER_TABLES) && before.is_any(&BEFORE_A_COLUMN) {
        role_of_column(&tokens[..at])
    } else if is_at(tokens, at + 1, "=") && !before.is_any(&["FOR", "LET", "INIT", "NEXT"]) {
        role_before_sign(tokens, at)
    } else {
        Role::Plain
    }
}

fn names_type(tokens: &[Token], at: usize) -> bool {
    if !tokens[at - 1].is_any(&BEFORE_A_TYPE) {
        return false;
    }
    // `TO` and `OF` also stand before data, as in `APPEND LINES OF a TO b`.
    let typing = tokens[..at].iter().rfind(|token| token.is_any(&["TYPE", "LIKE"]));
    let is_constructor = is_at(tokens, at + 1, "(") && tokens[at - 1].kind == Kind::Word;
    is_constructor || typing.is_some_and(|keyword| keyword.is("TYPE"))
}

/// `before` are the statement's tokens before the column.
fn role_of_column(before: &[Token]) -> Role {
    let table = before[1..].iter().find(|token| !token.is_any(&["AT", "TABLE", "ADJACENT", "DUPLICATES", "FROM"]));
    match table {
        Some(table) if !before[0].is("SELECT") => Role::PartOf(table.end() - 1),
        _ => Role::Unknown,
    }
}

/// The role of the `a` in `a = b`, inside a statement.
fn role_before_sign(tokens: &[Token], at: usize) -> Role {
    if let Some(open) = bracket_of_holder(&tokens[..at]) {
        let is_condition = tokens[open.saturating_sub(2)..open].iter().any(|word| word.is_any(&CONDITIONS_IN_BRACKETS));
        return if is_condition { Role::Plain } else { Role::PartOf(tokens[open].offset - 1) };
    }

    // As in `a = b = c`.
    if assignment_sign(tokens).is_some() || tokens[0].is("COMPUTE") {
        return Role::Plain;
    }

    match tokens {
        [first, ..] if first.is_any(&CONDITIONS) => Role::Plain,
        [call, method, rest @ ..] if call.is("CALL") && method.is("METHOD") => {
            let called =
                rest.iter().take_while(|token| !token.is_any(&["EXPORTING", "IMPORTING", "CHANGING", "RECEIVING"]));
            called.last().map_or(Role::Unknown, |called| Role::PartOf(called.end() - 1))
        }
        _ => Role::Unknown,
    }
}

/// The index of the innermost bracket that is still open after these tokens, and that is attached to a name.
fn bracket_of_holder(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().rev() {
        match token.text {
            ")" | "]" => depth += 1,
            "(" | "[" if depth > 0 => depth -= 1,
            "(" | "[" if is_attached(tokens, index) => return Some(index),
            _ => {}
        }
    }
    None
}
