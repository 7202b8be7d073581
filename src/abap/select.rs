//! A SELECT as people and programs write it, and the one form of it that SAP's data preview takes.
//!
//! This is no parser of ABAP SQL. It finds the clauses and the host variables, and SAP judges the rest.

mod filling;
mod habits;
mod hosts;
mod lines;
mod origins;
mod pieces;
mod ranges;
#[cfg(test)]
mod tests;

use std::fmt;

pub use filling::{Filled, HostRow, HostValue, Known};
pub use lines::{in_lines, literal};
pub use origins::Origins;

use super::statement::statements;
use super::token::Kind;
use pieces::Piece;

const MAX_CHARACTERS: usize = 100_000;
/// The words that start a clause, where they stand outside of parentheses.
const KEYWORDS: [&str; 20] = [
    "SELECT",
    "FROM",
    "FIELDS",
    "INTO",
    "APPENDING",
    "PACKAGE SIZE",
    "FOR ALL ENTRIES IN",
    "WHERE",
    "GROUP BY",
    "HAVING",
    "ORDER BY",
    "UP TO",
    "LIMIT",
    "OFFSET",
    "UNION",
    "INTERSECT",
    "EXCEPT",
    "BYPASSING BUFFER",
    "CONNECTION",
    "%_HINTS",
];
/// These say where a program puts the rows.
const TARGETS: [&str; 3] = ["INTO", "APPENDING", "PACKAGE SIZE"];

#[derive(Debug, Clone)]
pub struct Select {
    clauses: Vec<Clause>,
    /// Whether a host variable has an `@`. Where one has, all have.
    marks_hosts: bool,
    /// In a program, a name with no table before it is a host variable if it is compared with. People mean a column too.
    is_from_source: bool,
}

#[derive(Debug, Clone)]
struct Clause {
    keyword: &'static str,
    pieces: Vec<Piece>,
}

/// What can be sent.
#[derive(Debug, PartialEq)]
pub struct Prepared {
    pub statement: String,
    /// How many rows the SELECT has asked for, if it has.
    pub limit: Option<u64>,
    /// The database table, if there is only one.
    pub table: Option<String>,
    pub origins: Origins,
}

impl Select {
    /// Takes one SELECT, or the name of a table. The error is a message for the user.
    pub fn typed(text: &str) -> Result<Self, String> {
        if text.chars().nth(MAX_CHARACTERS).is_some() {
            return Err(too_long());
        }
        let mut pieces = pieces::of_one_statement(text)?;
        let is_table = match &pieces[..] {
            [name, rest @ ..] if name.kind == Kind::Word && !name.is("SELECT") => {
                rest.first().is_none_or(|next| ["WHERE", "ORDER", "UP", "LIMIT"].iter().any(|word| next.is(word)))
            }
            _ => false,
        };
        if is_table {
            pieces.splice(..0, pieces::of("SELECT * FROM"));
        }
        if !pieces.first().is_some_and(|first| first.is("SELECT")) {
            return Err("Only a SELECT can be sent. Write one, or the name of a table.".into());
        }
        refuse_lock(&pieces)?;
        Ok(Self::of(pieces, false))
    }

    /// The SELECT that a line of a source is part of. It is for looking, so it takes no lock.
    pub fn at_line(source: &str, line: u32) -> Option<Self> {
        let mut on_line = statements(source).into_iter().filter(|it| (it.first_line..=it.last_line).contains(&line));
        on_line.find_map(|statement| {
            let tokens = &statement.tokens[..];
            let start = tokens.iter().position(|token| token.is("SELECT"))?;
            if start > 0 && !tokens[0].is("OPEN") {
                return None;
            }
            let mut pieces = pieces::of_tokens(&tokens[start..]);
            if let Some(at) = lock_in(&pieces) {
                pieces.drain(at..at + 2);
            }
            Some(Self::of(pieces, true))
        })
    }

    /// `pieces` start with SELECT.
    fn of(pieces: Vec<Piece>, is_from_source: bool) -> Self {
        let marks_hosts = pieces.iter().any(|piece| piece.is("@"));
        let mut clauses: Vec<Clause> = Vec::new();
        let (mut at, mut depth) = (0, 0);
        while let Some(piece) = pieces.get(at) {
            if depth == 0
                && let Some(keyword) = keyword_at(&pieces, at, &clauses)
            {
                clauses.push(Clause { keyword, pieces: Vec::new() });
                at += keyword.split(' ').count();
                continue;
            }
            depth += piece.nesting();
            if let Some(clause) = clauses.last_mut() {
                clause.pieces.push(piece.clone());
            }
            at += 1;
        }
        clauses.retain(|clause| !TARGETS.contains(&clause.keyword));
        Self { clauses, marks_hosts, is_from_source }
    }

    fn clause(&self, keyword: &str) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.keyword == keyword)
    }

    /// Call it once the host variables are filled in. The error is a message for the user.
    pub fn prepare(mut self) -> Result<Prepared, String> {
        if self.clause("FROM").is_none_or(|from| from.pieces.is_empty()) {
            return Err("The SELECT names no table. Write it like SELECT * FROM t000.".into());
        }
        let limit = habits::take_limit(&mut self.clauses)?;
        for clause in &mut self.clauses {
            habits::mend(clause);
        }
        let statement = self.to_string();
        if statement.chars().nth(MAX_CHARACTERS).is_some() {
            return Err(too_long());
        }
        // The text is checked again as SAP will read it, since pieces have been taken out and put in.
        let sent = pieces::of(&statement);
        pieces::refuse_foreign(&sent)?;
        refuse_lock(&sent)?;
        if !lines::fits_lines(&statement) {
            return Err("A literal or a name is longer than a line of ABAP, which holds 255 characters.".into());
        }
        Ok(Prepared { statement, limit, table: self.only_table(), origins: Origins::of(&self) })
    }

    fn only_table(&self) -> Option<String> {
        let mut sources = self.clauses.iter().filter(|clause| clause.keyword == "FROM");
        match (&sources.next()?.pieces[..], sources.next()) {
            ([name], None) => Some(name.text.to_uppercase()),
            ([name, word, _], None) if word.is("AS") => Some(name.text.to_uppercase()),
            _ => None,
        }
    }
}

/// On one line.
impl fmt::Display for Select {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = Vec::new();
        for clause in &self.clauses {
            parts.push(clause.keyword.to_owned());
            if !clause.pieces.is_empty() {
                parts.push(pieces::text(&clause.pieces));
            }
        }
        formatter.write_str(&parts.join(" "))
    }
}

fn too_long() -> String {
    "The query is longer than 100,000 characters.".into()
}

fn lock_in(pieces: &[Piece]) -> Option<usize> {
    pieces.windows(2).position(|pair| pair[0].is("FOR") && pair[1].is("UPDATE"))
}

fn refuse_lock(pieces: &[Piece]) -> Result<(), String> {
    match lock_in(pieces) {
        Some(_) => Err("FOR UPDATE would lock rows, so nothing was sent. Leave it out.".into()),
        None => Ok(()),
    }
}

/// `earlier` are the clauses before it. A column or a variable may have the name of a keyword.
fn keyword_at(pieces: &[Piece], at: usize, earlier: &[Clause]) -> Option<&'static str> {
    let before = at.checked_sub(1).map(|before| &pieces[before]);
    if before.is_some_and(|before| ["@", "->", "=>", "AS", "CORRESPONDING"].iter().any(|word| before.is(word))) {
        return None;
    }
    let stands_here = |keyword: &&str| {
        keyword.split(' ').enumerate().all(|(offset, word)| pieces.get(at + offset).is_some_and(|piece| piece.is(word)))
    };
    let keyword = KEYWORDS.into_iter().find(stands_here)?;
    let next = pieces.get(at + 1);
    let follows = |keyword: &str| earlier.last().is_some_and(|last| last.keyword == keyword);
    let is_meant = match keyword {
        "LIMIT" | "OFFSET" => next.is_some_and(|next| next.kind == Kind::Number || next.is("@")),
        "FIELDS" => follows("FROM"),
        "CONNECTION" => earlier.last().is_some_and(|last| TARGETS.contains(&last.keyword)) || follows("UP TO"),
        _ => true,
    };
    is_meant.then_some(keyword)
}
