//! Putting values in the place of host variables. What cannot be filled in stays a name, with the reason.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::hosts::{ENTRIES, Host, Role};
use super::lines::literal;
use super::pieces::{self, Piece};
use super::{Clause, Select, ranges};
use crate::abap::token::Kind;
use crate::abap::types::Type;
use crate::abap::value::constant;

/// What stands for a ranges table with no rows, which lets every value pass.
const ALWAYS: &str = "1 = 1";

#[derive(Debug, Clone)]
pub struct HostValue {
    pub technical_type: Type,
    pub text: String,
    pub is_cut: bool,
}

/// It has every column that `Select::needs` names for its table.
pub type HostRow = HashMap<String, HostValue>;

/// What has been read from the program. Each error ends a sentence whose subject is the variable.
#[derive(Default)]
pub struct Known {
    pub values: HashMap<String, Result<HostValue, String>>,
    pub tables: HashMap<String, Result<Vec<HostRow>, String>>,
    /// Why a name is in neither.
    pub absence: String,
}

/// Both hold whole sentences.
#[derive(Debug)]
pub struct Filled {
    /// What has not been filled in, and why.
    pub gaps: IndexSet<String>,
    /// What the statement no longer shows.
    pub remarks: IndexSet<String>,
}

impl HostValue {
    /// The error ends the sentence "a value that …".
    pub(super) fn literal(&self) -> Result<String, &'static str> {
        if self.is_cut {
            return Err("has been cut by SAP");
        }
        // These signs stand for characters that XML could not carry.
        if self.text.contains(|character| matches!(character, '\u{2400}'..='\u{241f}' | '\u{fffd}')) {
            return Err("holds a character that cannot be written");
        }
        if self.technical_type.may_be_numeric() && self.text.parse::<i32>().is_ok() {
            return Ok(self.text.clone());
        }
        let quoted = literal(&self.text)?;
        // Only a string literal keeps the blanks at its end.
        Ok(if self.text.ends_with(' ') { format!("`{}`", self.text.replace('`', "``")) } else { quoted })
    }

    fn part(&self, part: &Range<usize>) -> Result<Self, &'static str> {
        if !self.technical_type.is_characters() {
            return Err("has an offset, and is no text");
        }
        Ok(Self { text: self.text.chars().skip(part.start).take(part.len()).collect(), ..self.clone() })
    }
}

/// One row of the table of FOR ALL ENTRIES, with that table's name.
type Entry<'a> = (&'a str, &'a HostRow);

impl Select {
    pub fn fill(&mut self, known: &Known) -> Filled {
        let mut filling =
            Filling { select: self, known, entries: self.entries(), gaps: IndexMap::new(), remarks: IndexSet::new() };
        let entries = filling.condition_for_all_entries();
        let mut clauses = Vec::new();
        for clause in &self.clauses {
            let mut pieces = match (clause.keyword, &entries) {
                (ENTRIES, Some(_)) => continue,
                ("WHERE", Some(condition)) => condition.clone(),
                _ => filling.clause(clause, None),
            };
            if clause.keyword == "WHERE" && pieces::text(&pieces) == ALWAYS {
                continue;
            }
            // FOR ALL ENTRIES gives each row once.
            let is_list = clause.keyword == "SELECT";
            if is_list && entries.is_some() && !pieces.first().is_some_and(|first| first.is("DISTINCT")) {
                pieces.insert(0, Piece::new(Kind::Word, "DISTINCT"));
            }
            clauses.push(Clause { keyword: clause.keyword, pieces });
        }
        let filled = filling.finish();
        self.clauses = clauses;
        filled
    }
}

struct Filling<'a> {
    select: &'a Select,
    known: &'a Known,
    entries: Option<String>,
    /// The names that have not been filled in, by reason.
    gaps: IndexMap<String, IndexSet<String>>,
    remarks: IndexSet<String>,
}

impl<'a> Filling<'a> {
    fn note_gap(&mut self, name: &str, why: &str) {
        self.gaps.entry(why.into()).or_default().insert(name.into());
    }

    fn finish(self) -> Filled {
        let mut gaps = IndexSet::new();
        for (why, names) in self.gaps {
            let names = Vec::from_iter(names);
            let mut sentences = format!("{} {why}.", names[0]);
            if names.len() > 1 {
                sentences += &format!(" The same goes for {}.", names[1..].join(", "));
            }
            gaps.insert(sentences);
        }
        Filled { gaps, remarks: self.remarks }
    }

    fn rows(&self, table: &str) -> Result<&'a [HostRow], String> {
        let rows = self.known.tables.get(table).ok_or(&self.known.absence)?;
        rows.as_deref().map_err(Clone::clone)
    }

    /// The WHERE once for each row. `None` if there is no FOR ALL ENTRIES, or if it has to stay.
    fn condition_for_all_entries(&mut self) -> Option<Vec<Piece>> {
        let table = self.entries.clone()?;
        let (Some(condition), true) = (self.select.clause("WHERE"), self.select.needs().tables.contains_key(&table))
        else {
            self.note_gap(&table, "is not used in the WHERE");
            return None;
        };
        let rows = self.rows(&table).inspect_err(|why| self.note_gap(&table, why)).ok()?;
        if rows.is_empty() {
            self.remarks.insert(format!("{table} is empty, so FOR ALL ENTRIES ignores the whole WHERE."));
            return Some(pieces::of(ALWAYS));
        }
        let mut alternatives = IndexSet::new();
        for row in rows {
            alternatives.insert(format!("( {} )", pieces::text(&self.clause(condition, Some((&table, row))))));
        }
        if self.gaps.is_empty() { Some(pieces::of(&Vec::from_iter(alternatives).join(" OR "))) } else { None }
    }

    fn clause(&mut self, clause: &Clause, entry: Option<Entry>) -> Vec<Piece> {
        let mut done: Vec<Piece> = Vec::new();
        let mut next = 0;
        for host in self.select.hosts_in(clause) {
            done.extend_from_slice(&clause.pieces[next..host.span.start]);
            next = host.span.end;
            let own = &clause.pieces[host.span.clone()];
            let is_known = self.known.values.contains_key(&host.name) || constant(&host.name).is_some();
            let is_of_entries = self.entries.as_ref().is_some_and(|table| host.column_of(table).is_some());
            if !(host.is_certain || is_known || is_of_entries) {
                done.extend_from_slice(own);
                continue;
            }
            // Why FOR ALL ENTRIES stays has been noted already.
            if !is_of_entries || entry.is_some() {
                match self.put(&host, entry, &mut done) {
                    Ok(()) => continue,
                    // The program that SAP makes for a query has system fields too.
                    Err(_) if host.name.starts_with("SY-") && !is_known => {
                        self.remarks.insert(format!("{} has the value of the query's own session.", host.name));
                    }
                    Err(why) => self.note_gap(&host.name, &why),
                }
            }
            done.extend(marked(own));
        }
        done.extend_from_slice(&clause.pieces[next..]);
        without_needless_truths(done)
    }

    /// Adds the host's value to `done`, or leaves that as it is and tells why.
    fn put(&self, host: &Host, entry: Option<Entry>, done: &mut Vec<Piece>) -> Result<(), String> {
        let part = match &host.role {
            Role::Value(part) => part,
            Role::Ranges => return put_ranges(self.rows(&host.name)?, done),
            Role::Expression => return Err("is an expression, and only variables are filled in".into()),
            Role::Dynamic => return Err("is a dynamic part of the statement".into()),
        };
        let in_entry = entry.and_then(|(table, row)| row.get(host.column_of(table)?));
        let mut value = match (in_entry, constant(&host.name)) {
            (Some(value), _) => value.clone(),
            (None, Some(text)) => HostValue { technical_type: Type::Characters, text: text.into(), is_cut: false },
            (None, None) => self.known.values.get(&host.name).ok_or(&self.known.absence)?.clone()?,
        };
        if let Some(part) = part {
            value = value.part(part)?;
        }
        done.extend(pieces::of(&value.literal()?));
        Ok(())
    }
}

/// `done` ends in `column IN` or `column NOT IN`, which the condition replaces.
fn put_ranges(rows: &[HostRow], done: &mut Vec<Piece>) -> Result<(), String> {
    let (start, is_negated) = match &done[..] {
        [before @ .., _, not, _] if not.is("NOT") => (before.len(), true),
        [before @ .., _, _] => (before.len(), false),
        _ => return Err("is compared with no column".into()),
    };
    let is_in_expression = start > 0 && done[start - 1].is_any(&["+", "-", "*", "/", "&&", "@"]);
    if done[start].kind != Kind::Word || done[start].is("END") || is_in_expression {
        return Err("is compared with more than a column".into());
    }
    let condition = ranges::condition(&done[start].text, rows)?.unwrap_or(ALWAYS.into());
    done.truncate(start);
    done.extend(pieces::of(&if is_negated { format!("NOT ( {condition} )") } else { condition }));
    Ok(())
}

/// With an `@`, a name that is left cannot be taken for a column.
fn marked(host: &[Piece]) -> Vec<Piece> {
    if host[0].kind == Kind::Word { pieces::of(&format!("@{}", pieces::text(host))) } else { host.into() }
}

/// Leaves out `1 = 1` where AND joins it, since old releases take no literal on the left.
fn without_needless_truths(mut pieces: Vec<Piece>) -> Vec<Piece> {
    let mut at = 0;
    while at + 3 <= pieces.len() {
        let before = at.checked_sub(1).map(|before| &pieces[before]);
        let after = pieces.get(at + 3);
        let is_whole = pieces::text(&pieces[at..at + 3]) == ALWAYS
            && before.is_none_or(|before| before.is_any(&["AND", "OR", "(", "ON", "WHERE"]))
            && after.is_none_or(|after| after.is_any(&["AND", "OR", ")"]));
        if is_whole && before.is_some_and(|before| before.is("AND")) {
            at -= 1;
            pieces.drain(at..at + 4);
        } else if is_whole && after.is_some_and(|after| after.is("AND")) {
            pieces.drain(at..at + 4);
        } else {
            at += 1;
        }
    }
    pieces
}
