//! Old ABAP and the SQL of other databases, rewritten in the strict syntax that SAP's data preview compiles.

use super::Clause;
use super::pieces::Piece;
use crate::abap::token::Kind;

/// In a list of columns, these belong to the column before them.
const ADDITIONS: [&str; 6] = ["AS", "ASCENDING", "DESCENDING", "NULLS", "FIRST", "LAST"];

/// Takes out SINGLE, TOP, UP TO and LIMIT, since SAP adds an UP TO of its own. Gives the lowest of them.
pub fn take_limit(clauses: &mut Vec<Clause>) -> Result<Option<u64>, String> {
    let mut limits = Vec::new();
    let list = &mut clauses[0].pieces;
    match &list[..] {
        [single, ..] if single.is("SINGLE") => {
            limits.push(1);
            list.remove(0);
        }
        [top, count, ..] if top.is("TOP") && count.kind == Kind::Number => {
            limits.push(number(count)?);
            list.drain(..2);
        }
        _ => {}
    }
    for clause in clauses.extract_if(.., |clause| matches!(clause.keyword, "UP TO" | "LIMIT")) {
        match &clause.pieces[..] {
            [count] => limits.push(number(count)?),
            [count, rows] if rows.is("ROWS") => limits.push(number(count)?),
            _ => return Err(bad_limit()),
        }
    }
    // In ABAP, 0 rows are all rows.
    Ok(limits.into_iter().filter(|limit| *limit > 0).min())
}

fn number(piece: &Piece) -> Result<u64, String> {
    piece.text.trim_matches('\'').parse().map_err(|_| bad_limit())
}

fn bad_limit() -> String {
    "Write the limit of rows as a whole number, like UP TO 100 ROWS.".into()
}

pub fn mend(clause: &mut Clause) {
    if clause.keyword == "ORDER BY" {
        spell_directions(&mut clause.pieces);
    }
    if matches!(clause.keyword, "SELECT" | "FIELDS" | "GROUP BY" | "ORDER BY") {
        add_commas(&mut clause.pieces);
    }
    add_blanks(&mut clause.pieces);
}

fn spell_directions(pieces: &mut [Piece]) {
    for at in 1..pieces.len() {
        if pieces[at - 1].is(",") {
            continue;
        }
        if pieces[at].is("ASC") {
            pieces[at].text = "ASCENDING".into();
        } else if pieces[at].is("DESC") {
            pieces[at].text = "DESCENDING".into();
        }
    }
}

/// Only a list of plain columns and aggregates can be an old one, so any other stays as it is.
fn add_commas(pieces: &mut Vec<Piece>) {
    let mut starts = Vec::new();
    let mut depth = 0;
    for (at, piece) in pieces.iter().enumerate() {
        let is_outside = depth == 0;
        depth += piece.nesting();
        if !is_outside {
            continue;
        }
        if piece.is_any(&[",", "CASE", "PRIMARY"]) || (piece.kind != Kind::Word && !piece.is_joined) {
            return;
        }
        let starts_column = !piece.is_joined && !piece.is_any(&ADDITIONS);
        if at > 0 && starts_column && !pieces[at - 1].is_any(&["AS", "DISTINCT"]) {
            starts.push(at);
        }
    }
    for at in starts.into_iter().rev() {
        pieces.insert(at, Piece::new(Kind::Symbol, ","));
    }
}

/// ABAP wants blanks around a comparison and inside of parentheses.
fn add_blanks(pieces: &mut [Piece]) {
    for at in 1..pieces.len() {
        let before = &pieces[at - 1];
        let piece = &pieces[at];
        let is_apart = before.is_any(&["(", ","])
            || before.is_comparison()
            || piece.is(")")
            || piece.is_comparison()
            || (before.is_any(&["IN", "AND", "OR", "NOT", "EXISTS"]) && piece.is("("));
        pieces[at].is_joined = piece.is(",") || (piece.is_joined && !is_apart);
    }
}
