//! Writing a SELECT in ABAP's strict syntax, with values in the place of its host variables. What cannot be filled in
//! stays a name, and the reason is noted.

use indexmap::{IndexMap, IndexSet};

use super::hosts::{Host, HostRow, HostValue, Known, Needs, Role};
use super::ranges;
use super::tree::{Branch, Column, Condition, Part, Query, Term};
use crate::abap::types::Type;
use crate::abap::value::constant;

/// Stands for a condition that every row meets, where it cannot be left out.
const ALWAYS: &str = "1 = 1";

pub struct Writer<'a> {
    known: &'a Known,
    /// Set while the WHERE of a FOR ALL ENTRIES is written.
    entry: Option<Entry<'a>>,
    /// The names that have not been filled in, by reason.
    unfilled: IndexMap<String, IndexSet<String>>,
    /// Whole sentences on what the statement no longer shows.
    pub remarks: IndexSet<String>,
    /// All that it has looked for among the known values.
    pub needs: Needs,
}

struct Entry<'a> {
    table: String,
    /// With no row, the table's components stay names.
    row: Option<&'a HostRow>,
}

/// A term with its host variables as names.
pub fn plain_text(term: &Term) -> String {
    Writer::new(&Known::default()).term(term)
}

impl<'a> Writer<'a> {
    pub fn new(known: &'a Known) -> Self {
        Self { known, entry: None, unfilled: IndexMap::new(), remarks: IndexSet::new(), needs: Needs::default() }
    }

    /// Whole sentences on what has not been filled in.
    pub fn gaps(&self) -> Vec<String> {
        let mut gaps = Vec::new();
        for (reason, names) in &self.unfilled {
            let names = Vec::from_iter(names.iter().map(String::as_str));
            gaps.push(format!("{} {reason}.", names[0]));
            if names.len() > 1 {
                gaps.push(format!("The same goes for {}.", names[1..].join(", ")));
            }
        }
        gaps
    }

    /// With all that the statement means, so that it can be parsed again.
    pub fn whole_statement(&mut self, query: &Query) -> String {
        let mut text = self.statement(query, Self::kept_entries);
        if let Some(limit) = &query.limit {
            text += &format!(" UP TO {} ROWS", self.term(limit));
        }
        if let Some(offset) = &query.offset {
            text += &format!(" OFFSET {}", self.term(offset));
        }
        if query.bypasses_buffer {
            text += " BYPASSING BUFFER";
        }
        text
    }

    /// SAP puts an INTO and an UP TO behind the text, and so takes none of the additions that follow an INTO.
    pub fn statement_to_send(&mut self, query: &Query) -> String {
        self.statement(query, Self::expanded_entries)
    }

    /// `entries` writes a FOR ALL ENTRIES with its WHERE.
    fn statement(&mut self, query: &Query, entries: fn(&mut Self, &Host, Option<&Condition>) -> String) -> String {
        let mut text = self.select_and_from(&query.first);
        match &query.first.entries {
            Some(table) => text += &entries(self, table, query.first.filter.as_ref()),
            None => text += &self.filter("WHERE", query.first.filter.as_ref()),
        }
        text += &self.grouping(&query.first);

        for (operator, branch) in &query.others {
            text += &format!(" {operator} {}", self.select_and_from(branch));
            text += &self.filter("WHERE", branch.filter.as_ref());
            text += &self.grouping(branch);
        }

        let mut keys = Vec::new();
        for key in &query.order {
            let term = self.term(&key.term);
            keys.push([&[term.as_str()], &key.additions[..]].concat().join(" "));
        }
        text += &clause("ORDER BY", &keys.join(", "));
        text + &clause("%_HINTS", &self.term(&query.hints))
    }

    fn select_and_from(&mut self, branch: &Branch) -> String {
        let distinct = if branch.is_distinct { "DISTINCT " } else { "" };
        let columns: Vec<_> = branch.columns.iter().map(|column| self.column(column)).collect();
        format!("SELECT {distinct}{} FROM {}", columns.join(", "), self.term(&branch.from))
    }

    fn column(&mut self, Column { term, alias }: &Column) -> String {
        self.term(term) + &clause("AS", alias.as_deref().unwrap_or_default())
    }

    fn grouping(&mut self, branch: &Branch) -> String {
        let keys: Vec<_> = branch.group_by.iter().map(|key| self.term(key)).collect();
        clause("GROUP BY", &keys.join(", ")) + &self.filter("HAVING", branch.having.as_ref())
    }

    fn filter(&mut self, keyword: &str, condition: Option<&Condition>) -> String {
        clause(keyword, &condition.and_then(|condition| self.condition(condition)).unwrap_or_default())
    }

    /// FOR ALL ENTRIES as it was written. It says what its table lacks all the same.
    fn kept_entries(&mut self, table: &Host, filter: Option<&Condition>) -> String {
        self.entry = Some(Entry { table: table.name.clone(), row: None });
        let filter = self.filter("WHERE", filter);
        self.entry = None;

        if !self.needs.tables.contains_key(&table.name) {
            self.note_gap(table, "is not used in the WHERE");
        } else if self.rows_of(table).is_some_and(<[_]>::is_empty) {
            self.remarks.insert(format!("{} is empty, so FOR ALL ENTRIES ignores the whole WHERE.", table.name));
        }
        format!(" FOR ALL ENTRIES IN {}{filter}", table.marked())
    }

    /// The WHERE once for each row of the table.
    fn expanded_entries(&mut self, table: &Host, filter: Option<&Condition>) -> String {
        let kept = self.kept_entries(table, filter);
        let (Some(filter), Some(Ok(rows))) = (filter, self.known.tables.get(&table.name)) else { return kept };

        let mut alternatives = IndexSet::new();
        for row in rows {
            self.entry = Some(Entry { table: table.name.clone(), row: Some(row) });
            alternatives.insert(format!("( {} )", self.condition(filter).as_deref().unwrap_or(ALWAYS)));
        }
        self.entry = None;
        clause("WHERE", &Vec::from_iter(alternatives).join(" OR "))
    }

    /// `None` for one that every row meets, as with an empty range. Old releases do not take `1 = 1`.
    fn condition(&mut self, condition: &Condition) -> Option<String> {
        match condition {
            Condition::And(parts) => {
                let parts: Vec<_> = parts.iter().filter_map(|part| self.condition(part)).collect();
                (!parts.is_empty()).then(|| parts.join(" AND "))
            }
            Condition::Or(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.condition(part)).collect();
                Some(parts.into_iter().collect::<Option<Vec<_>>>()?.join(" OR "))
            }
            Condition::Not(inner) => Some(match self.condition(inner) {
                Some(text) if !text.starts_with("NOT ") => format!("NOT {text}"),
                text => format!("NOT ( {} )", text.as_deref().unwrap_or(ALWAYS)),
            }),
            Condition::Parenthesized(inner) => Some(format!("( {} )", self.condition(inner)?)),
            Condition::InRanges(value, table) => self.in_ranges(value, table),
            Condition::Test(test) => Some(self.term(test)),
        }
    }

    fn in_ranges(&mut self, value: &Term, table: &Host) -> Option<String> {
        let value = self.term(value);
        if table.role == Role::Variable {
            self.needs.tables.entry(table.name.clone()).or_default().extend(ranges::COLUMNS.map(String::from));
        }
        if let Some(rows) = self.rows_of(table) {
            match ranges::condition(&value, rows) {
                Ok(condition) => return condition,
                Err(reason) => self.note_gap(table, &reason),
            }
        }
        Some(format!("{value} IN {}", table.marked()))
    }

    pub fn term(&mut self, term: &Term) -> String {
        let mut text = String::new();
        for part in &term.0 {
            let written = match part {
                Part::Word(text) | Part::Column(text) => text.clone(),
                Part::Host(host) => self.host(host),
                Part::Condition(condition) => self.condition(condition).unwrap_or(ALWAYS.into()),
                Part::Subquery(query) => format!("( {} )", self.whole_statement(query)),
            };
            if !text.is_empty() && written != "," {
                text.push(' ');
            }
            text += &written;
        }
        text
    }

    fn host(&mut self, host: &Host) -> String {
        if let Some(obstacle) = host.obstacle() {
            self.note_gap(host, obstacle);
            return host.marked();
        }
        let Some(value) = self.value_of(host) else {
            return if host.may_be_column && !self.is_entry(host) { host.text.clone() } else { host.marked() };
        };

        match literal_of(host, value) {
            Ok(literal) => literal,
            Err(reason) => {
                self.note_gap(host, &reason);
                host.marked()
            }
        }
    }

    fn is_entry(&self, host: &Host) -> bool {
        self.entry.as_ref().is_some_and(|entry| host.column_of(&entry.table).is_some())
    }

    /// `None` for a name that is right to stay in the statement.
    fn value_of(&mut self, host: &Host) -> Option<Result<HostValue, String>> {
        if let Some(entry) = &self.entry
            && let Some(column) = host.column_of(&entry.table)
        {
            self.needs.tables.entry(entry.table.clone()).or_default().insert(column.into());
            return Some(entry.row?.get(column).cloned().ok_or_else(|| self.known.absence.clone()));
        }
        if let Some(text) = constant(&host.name) {
            return Some(Ok(HostValue { technical_type: Type::Characters, text: text.into(), is_cut: false }));
        }

        let name = &host.name;
        self.needs.values.insert(name.clone());
        if let Some(value) = self.known.values.get(name) {
            if host.may_be_column {
                self.remarks
                    .insert(format!("{name} is taken for the program's variable. For a column, write table~{name}."));
            }
            return Some(value.clone());
        }
        // The program that SAP makes for a query has system fields too.
        if name.starts_with("SY-") {
            self.remarks.insert(format!("{name} has the value of the query's own session."));
            return None;
        }
        (!host.may_be_column).then(|| Err(self.known.absence.clone()))
    }

    /// Where there are none to be had, the reason is noted.
    fn rows_of(&mut self, table: &Host) -> Option<&'a [HostRow]> {
        let reason = match self.known.tables.get(&table.name) {
            Some(Ok(rows)) if table.role == Role::Variable => return Some(rows),
            Some(Err(reason)) => reason,
            _ => table.obstacle().unwrap_or(&self.known.absence),
        };
        self.note_gap(table, reason);
        None
    }

    fn note_gap(&mut self, host: &Host, reason: &str) {
        self.unfilled.entry(reason.into()).or_default().insert(host.name.clone());
    }
}

fn literal_of(host: &Host, value: Result<HostValue, String>) -> Result<String, String> {
    let value = match &host.role {
        Role::Part(characters) => value?.part(characters)?,
        _ => value?,
    };
    Ok(value.literal()?)
}

/// With a blank in front, or nothing if there is no content.
fn clause(keyword: &str, content: &str) -> String {
    if content.is_empty() { String::new() } else { format!(" {keyword} {content}") }
}
