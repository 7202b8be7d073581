//! Finding what a SELECT takes from its program: host variables, ranges, and the table of FOR ALL ENTRIES.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::pieces::{self, Piece};
use super::{Clause, Select, ranges};
use crate::abap::token::Kind;

pub const ENTRIES: &str = "FOR ALL ENTRIES IN";
/// In the old syntax, a host variable stands after a comparison or one of these.
const OPERATORS: [&str; 9] = ["EQ", "NE", "LT", "LE", "GT", "GE", "LIKE", "BETWEEN", "ESCAPE"];
const NO_NAMES: [&str; 6] = ["ALL", "ANY", "SOME", "CASE", "NULL", "SELECT"];

pub struct Host {
    /// Its place in its clause, with the `@`.
    pub span: Range<usize>,
    /// In upper case, and without an offset.
    pub name: String,
    pub role: Role,
    /// If not, it is a column unless the program has such a variable.
    pub is_certain: bool,
}

#[derive(PartialEq)]
pub enum Role {
    /// It holds the characters that are meant, if they are not all.
    Value(Option<Range<usize>>),
    Ranges,
    Expression,
    /// A part of the statement, such as in `WHERE (lv_condition)`.
    Dynamic,
}

/// The names of what has to be read from the program.
#[derive(Default)]
pub struct Needs {
    pub values: IndexSet<String>,
    /// Each internal table with its columns.
    pub tables: IndexMap<String, IndexSet<String>>,
}

impl Select {
    pub fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        let entries = self.entries();
        for host in self.clauses.iter().filter(|clause| clause.keyword != ENTRIES).flat_map(|it| self.hosts_in(it)) {
            if host.role == Role::Ranges {
                needs.tables.entry(host.name).or_default().extend(ranges::COLUMNS.map(String::from));
            } else if let Some(table) = &entries
                && let Some(column) = host.column_of(table)
            {
                needs.tables.entry(table.clone()).or_default().insert(column.into());
            } else if matches!(host.role, Role::Value(_)) {
                needs.values.insert(host.name);
            }
        }
        needs
    }

    /// The name of the table of FOR ALL ENTRIES.
    pub(super) fn entries(&self) -> Option<String> {
        Some(self.hosts_in(self.clause(ENTRIES)?).into_iter().next()?.name)
    }

    pub(super) fn hosts_in(&self, clause: &Clause) -> Vec<Host> {
        let pieces = &clause.pieces[..];
        let mut hosts = Vec::new();
        let mut position = Position::default();
        let mut at = 0;
        while let Some(piece) = pieces.get(at) {
            let before = at.checked_sub(1).map(|before| &pieces[before]);
            let follows_in = before.is_some_and(|before| before.is("IN"));
            let is_operand = position.is_operand || (at == 0 && matches!(clause.keyword, ENTRIES | "UP TO"));
            let host = if piece.is("@") {
                Some(Host::at(pieces, at, follows_in))
            } else if !follows_in && is_dynamic(pieces, at) {
                let name = pieces::text(&pieces[at..end_of_operand(pieces, at)]).to_uppercase();
                Some(Host { span: at..end_of_operand(pieces, at), name, role: Role::Dynamic, is_certain: true })
            } else if (is_operand || follows_in) && piece.kind == Kind::Word && !piece.is_any(&NO_NAMES) {
                self.unmarked_host(pieces, at, follows_in)
            } else {
                None
            };
            position.pass(piece, follows_in);
            at = host.as_ref().map_or(at + 1, |host| host.span.end);
            hosts.extend(host);
        }
        hosts
    }

    /// `None` for a column or a function of SQL.
    fn unmarked_host(&self, pieces: &[Piece], at: usize, follows_in: bool) -> Option<Host> {
        let host = Host::at(pieces, at, follows_in);
        let is_path = host.name.contains(['-', '>']);
        if !is_path && (host.name.contains('~') || host.role == Role::Expression || (self.marks_hosts && !follows_in)) {
            return None;
        }
        Some(Host { is_certain: is_path || follows_in || self.is_from_source, ..host })
    }
}

/// What the pieces so far say about the next one.
#[derive(Default)]
struct Position {
    is_operand: bool,
    awaits_upper_bound: bool,
    is_in_list: bool,
}

impl Position {
    fn pass(&mut self, piece: &Piece, follows_in: bool) {
        if piece.is_any(&["(", ")", "SELECT"]) {
            self.is_in_list = follows_in && piece.is("(");
        }
        let is_before_upper_bound = piece.is("AND") && std::mem::take(&mut self.awaits_upper_bound);
        self.awaits_upper_bound |= piece.is("BETWEEN");
        self.is_operand = piece.is_comparison()
            || piece.is_any(&OPERATORS)
            || is_before_upper_bound
            || (self.is_in_list && piece.is_any(&["(", ","]));
    }
}

impl Host {
    fn at(pieces: &[Piece], at: usize, follows_in: bool) -> Self {
        let span = at..end_of_operand(pieces, at);
        let own = &pieces[at + usize::from(pieces[at].is("@"))..span.end];
        let whole: String = own.iter().map(|piece| piece.text.to_uppercase()).collect();
        let (name, rest) = whole.split_at(whole.find(['+', '(']).unwrap_or(whole.len()));
        let is_plain =
            !name.is_empty() && own.iter().all(|piece| !piece.is("=") && !piece.text.starts_with(['\'', '`']));
        let (name, role) = match part(rest) {
            _ if is_plain && rest.is_empty() => {
                (name.into(), if follows_in { Role::Ranges } else { Role::Value(None) })
            }
            Some(part) if is_plain => (name.into(), Role::Value(Some(part))),
            _ => (pieces::text(own), Role::Expression),
        };
        Self { span, name: name.trim_end_matches("[]").into(), role, is_certain: true }
    }

    /// The column that it names, if it is a component of this table.
    pub fn column_of(&self, table: &str) -> Option<&str> {
        let Role::Value(_) = self.role else { return None };
        let rest = self.name.strip_prefix(table)?;
        if rest.is_empty() { Some("TABLE_LINE") } else { rest.strip_prefix('-') }
    }
}

/// The characters that `+2(3)`, `+2` or `(3)` stand for.
fn part(text: &str) -> Option<Range<usize>> {
    let (offset, length) = text.split_once('(').unwrap_or((text, "*)"));
    let offset = if offset.is_empty() { 0 } else { offset.strip_prefix('+')?.parse().ok()? };
    let length = if length == "*)" { usize::MAX } else { length.strip_suffix(')')?.parse().ok()? };
    Some(offset..length.saturating_add(offset))
}

/// An operand ends at the first blank outside of its own brackets.
fn end_of_operand(pieces: &[Piece], start: usize) -> usize {
    let mut depth = 0;
    for (at, piece) in pieces.iter().enumerate().skip(start) {
        let is_other = !piece.is_joined || piece.is_any(&[",", ")"]) || piece.is_comparison();
        if at > start && depth == 0 && is_other {
            return at;
        }
        depth += piece.nesting();
    }
    pieces.len()
}

/// Whether a name in parentheses starts here, with no blank inside and no function before it.
fn is_dynamic(pieces: &[Piece], at: usize) -> bool {
    if !pieces[at].is("(") || pieces[at].is_joined {
        return false;
    }
    let inside = pieces[at + 1..].iter().take_while(|piece| piece.is_joined);
    let mut after_name = inside.skip_while(|piece| piece.kind == Kind::Word || piece.is_any(&["->", "=>"]));
    after_name.next().is_some_and(|piece| piece.is(")"))
}
