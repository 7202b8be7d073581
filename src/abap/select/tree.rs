//! A parsed SELECT. It has as much structure as is needed to fill it in and to rewrite it, and keeps the rest as words.

use super::hosts::Host;

#[derive(Debug, Clone, Default)]
pub struct Query {
    pub first: Branch,
    /// The further SELECTs, each with the words that join it, such as `UNION ALL`.
    pub others: Vec<(&'static str, Branch)>,
    pub order: Vec<SortKey>,
    /// From SINGLE, TOP, UP TO, LIMIT or FETCH FIRST.
    pub limit: Option<Term>,
    pub offset: Option<Term>,
    pub bypasses_buffer: bool,
    /// What follows `%_HINTS`.
    pub hints: Term,
}

/// One SELECT of a UNION, or the only one.
#[derive(Debug, Clone, Default)]
pub struct Branch {
    pub is_distinct: bool,
    pub columns: Vec<Column>,
    /// All that follows FROM, with its joins.
    pub from: Term,
    pub sources: Vec<Source>,
    /// The table of FOR ALL ENTRIES.
    pub entries: Option<Host>,
    pub filter: Option<Condition>,
    pub group_by: Vec<Term>,
    pub having: Option<Condition>,
}

#[derive(Debug, Clone)]
pub struct Column {
    pub term: Term,
    pub alias: Option<String>,
}

/// A table or view, and the name by which the statement calls it. Both are in upper case.
#[derive(Debug, Clone, PartialEq)]
pub struct Source {
    pub table: String,
    pub alias: String,
}

#[derive(Debug, Clone)]
pub struct SortKey {
    pub term: Term,
    /// Such as `DESCENDING` and `NULLS LAST`.
    pub additions: Vec<&'static str>,
}

/// A value, or another stretch of the statement, as the parts that are written one after the other.
#[derive(Debug, Clone, Default)]
pub struct Term(pub Vec<Part>);

#[derive(Debug, Clone)]
pub enum Part {
    /// A keyword, an operator, a literal, a comma, or the start of a call such as `SUM(`.
    Word(String),
    /// Such as `kunnr`, `a~kunnr`, `*` or `a~*`.
    Column(String),
    Host(Host),
    Condition(Condition),
    Subquery(Box<Query>),
}

#[derive(Debug, Clone)]
pub enum Condition {
    And(Vec<Condition>),
    Or(Vec<Condition>),
    Not(Box<Condition>),
    Parenthesized(Box<Condition>),
    /// `value IN ranges`
    InRanges(Term, Host),
    /// Any other comparison.
    Test(Term),
}

/// The one spelling of a count of all rows. SAP treats a query with no other column in a way of its own.
pub const COUNT_ALL: &str = "COUNT(*)";

impl Term {
    pub fn word(text: impl Into<String>) -> Self {
        Self(vec![Part::Word(text.into())])
    }

    pub fn push_word(&mut self, text: impl Into<String>) {
        self.0.push(Part::Word(text.into()));
    }

    pub fn append(&mut self, more: Term) {
        self.0.extend(more.0);
    }

    /// The name, if the term is nothing but a column or a star.
    pub fn as_column(&self) -> Option<&str> {
        match &self.0[..] {
            [Part::Column(name)] => Some(name),
            _ => None,
        }
    }

    /// The text, if the term is a single word such as a literal.
    pub fn as_word(&self) -> Option<&str> {
        match &self.0[..] {
            [Part::Word(text)] => Some(text),
            _ => None,
        }
    }

    pub fn is_star(&self) -> bool {
        self.as_column().is_some_and(|name| name.ends_with('*'))
    }
}

impl Column {
    /// Its name in the result, in upper case. An expression has one only by an alias.
    pub fn name(&self) -> Option<String> {
        let own = self.term.as_column().and_then(|column| column.rsplit(['~', '-']).next());
        self.alias.as_deref().or(own).map(str::to_uppercase)
    }
}

impl Branch {
    pub fn only_counts(&self) -> bool {
        matches!(&self.columns[..], [only] if only.term.as_word() == Some(COUNT_ALL))
    }
}

impl Query {
    /// The SELECT that further clauses belong to.
    pub fn last_branch(&mut self) -> &mut Branch {
        match self.others.last_mut() {
            Some((_, branch)) => branch,
            None => &mut self.first,
        }
    }

    /// Whether each row that matches is a row of the result. An aggregate with no GROUP BY gives too few rows to matter.
    pub fn lists_rows_as_they_are(&self) -> bool {
        let Branch { is_distinct, entries, group_by, .. } = &self.first;
        self.others.is_empty() && !is_distinct && entries.is_none() && group_by.is_empty()
    }

    pub fn only_table(&self) -> Option<String> {
        match &self.first.sources[..] {
            [only] if self.others.is_empty() => Some(only.table.clone()),
            _ => None,
        }
    }
}
