//! Parses `SELECT`, in the old syntax and in the new.

use super::cursor::Cursor;
use super::tree::*;
use crate::abap::token::{Kind, tokenize};

const CLAUSES: [&str; 12] = [
    "FROM",
    "FIELDS",
    "INTO",
    "APPENDING",
    "FOR ALL ENTRIES IN",
    "WHERE",
    "GROUP BY",
    "HAVING",
    "ORDER BY",
    "UP TO",
    "OFFSET",
    "BYPASSING BUFFER",
];
const JOINS: [(&str, &str); 7] = [
    ("JOIN", "JOIN"),
    ("INNER JOIN", "JOIN"),
    ("LEFT OUTER JOIN", "LEFT JOIN"),
    ("LEFT JOIN", "LEFT JOIN"),
    ("RIGHT OUTER JOIN", "RIGHT JOIN"),
    ("RIGHT JOIN", "RIGHT JOIN"),
    ("CROSS JOIN", "CROSS JOIN"),
];
const COMPARISONS: [[&str; 2]; 6] = [["=", "EQ"], ["<>", "NE"], ["<", "LT"], ["<=", "LE"], [">", "GT"], [">=", "GE"]];
const ARITHMETIC: [&[&str]; 2] = [&["+", "-", "&&"], &["*"]];

/// A target of `INTO`. The type of an inline one is known only once the whole query has been read.
enum IntoTarget {
    Declared(Expr),
    Inline(Name),
}

/// Parses a `SELECT` that stands alone and has no target. The error is worded as SAP's compiler words it.
pub fn free_query(text: &str) -> Result<Query, String> {
    let mut cursor = Cursor::new(tokenize(text));
    if !cursor.eat("SELECT") {
        return Err("Only SELECT statement is allowed.".into());
    }
    let parsed = cursor.clauses();
    if let Some(token) = cursor.peek(0) {
        return Err(invalid_here(token.text));
    }
    let Some((Select { query, .. }, targets)) = parsed else { return Err("The statement is incomplete.".into()) };

    // SAP puts `INTO TABLE … UP TO n ROWS` behind the text, and these either clash with that or have to follow it.
    let follows_target = query.up_to.is_some() || query.offset.is_some() || query.bypasses_buffer;
    if !targets.is_empty() || query.is_single || follows_target {
        return Err(invalid_here("INTO"));
    }
    if query.lacks_commas {
        return Err("The elements in the list must be separated using commas.".into());
    }
    Ok(query)
}

fn invalid_here(word: &str) -> String {
    format!("\"{}\" is invalid here (due to grammar).", word.to_uppercase())
}

impl Cursor<'_> {
    /// Reads what follows the word `SELECT`.
    pub(super) fn select(&mut self) -> Option<Select> {
        let (mut select, targets) = self.clauses()?;
        let is_list = targets.len() > 1;
        for (index, target) in targets.into_iter().enumerate() {
            let target = match target {
                IntoTarget::Declared(target) => target,
                IntoTarget::Inline(name) => {
                    let is_one_value = !select.into_table && matches!(select.query.columns[..], [Column::One(..)]);
                    let row =
                        TypeSpec::Selected(select.query.clone().into(), (is_list || is_one_value).then_some(index));
                    let spec = if select.into_table { TypeSpec::standard_table(row) } else { row };
                    self.inline.push((name.clone(), Role::Inline, spec));
                    Expr::Name(name)
                }
            };
            select.targets.push(target);
        }
        Some(select)
    }

    fn clauses(&mut self) -> Option<(Select, Vec<IntoTarget>)> {
        let mut query = Query { is_single: self.eat("SINGLE"), is_distinct: self.eat("DISTINCT"), ..Query::default() };
        query.columns = self.sql_list(&mut query.lacks_commas, Self::column)?;
        let (mut targets, mut into_table, mut is_appending, mut is_corresponding) = (Vec::new(), false, false, false);

        while let Some(clause) = self.eat_any(&CLAUSES) {
            match clause {
                "FROM" => query.sources = self.sources()?,
                "FIELDS" => {
                    query.is_distinct |= self.eat("DISTINCT");
                    query.columns = self.sql_list(&mut query.lacks_commas, Self::column)?;
                }
                "INTO" | "APPENDING" => {
                    is_appending = clause == "APPENDING";
                    is_corresponding = self.eat("CORRESPONDING FIELDS OF");
                    into_table = self.eat("TABLE");
                    targets =
                        if self.eat("(") { self.parenthesized(Self::sql_target)? } else { vec![self.sql_target()?] };
                }
                "FOR ALL ENTRIES IN" => query.for_all_entries = Some(self.host()?),
                "WHERE" => query.filter = Some(self.sql_condition()?),
                "GROUP BY" => query.group_by = self.sql_list(&mut query.lacks_commas, Self::sql_value)?,
                "HAVING" => query.having = Some(self.sql_condition()?),
                "ORDER BY" if self.eat("PRIMARY KEY") => query.by_primary_key = true,
                "ORDER BY" => {
                    query.order_by = self.sql_list(&mut query.lacks_commas, |cursor| {
                        Some((cursor.sql_value()?, cursor.eat_any(&["ASCENDING", "DESCENDING"]) == Some("DESCENDING")))
                    })?;
                }
                "UP TO" => query.up_to = Some(self.closed_by("ROWS", Self::host)?),
                "BYPASSING BUFFER" => query.bypasses_buffer = true,
                _ => query.offset = Some(self.host()?),
            }
        }

        if query.columns.is_empty() || query.sources.is_empty() {
            return None;
        }
        Some((Select { query, targets: Vec::new(), into_table, is_appending, is_corresponding }, targets))
    }

    fn subquery(&mut self) -> Option<Box<Query>> {
        let (select, targets) = self.nested(Self::clauses)?;
        self.expect(")")?;
        (targets.is_empty() && select.query.for_all_entries.is_none()).then(|| select.query.into())
    }

    /// Items between commas or, in the old syntax, between blanks.
    fn sql_list<T>(&mut self, lacks_commas: &mut bool, parse: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while self.list_goes_on() {
            items.push(self.nested(&parse)?);
            *lacks_commas |= self.eat(",") != self.list_goes_on();
        }
        Some(items)
    }

    fn list_goes_on(&self) -> bool {
        !self.at_end() && !self.at_any(&CLAUSES) && !self.at(")")
    }

    /// Reads up to and with the closing parenthesis.
    fn parenthesized<T>(&mut self, parse: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let items = self.sql_list(&mut false, parse)?;
        self.expect(")")?;
        Some(items)
    }

    fn sql_target(&mut self) -> Option<IntoTarget> {
        self.eat("@");
        match self.inline_name() {
            Some(name) => Some(IntoTarget::Inline(name)),
            None => self.operand().map(IntoTarget::Declared),
        }
    }

    fn host(&mut self) -> Option<Expr> {
        if self.eat("@ (") {
            return self.closed_by(")", Self::expression);
        }
        self.eat("@");
        self.operand()
    }

    fn column(&mut self) -> Option<Column> {
        if self.eat("*") {
            return Some(Column::All(None));
        }
        if self.is_ahead(1, "~") && self.is_ahead(2, "*") {
            return Some(Column::All(Some(self.closed_by("~ *", Self::name)?)));
        }
        Some(Column::One(self.sql_value()?, self.after("AS", Self::name)?))
    }

    fn sources(&mut self) -> Option<Vec<Source>> {
        let mut sources = Vec::new();
        let mut join = "";
        loop {
            let table = self.name()?;
            self.mentions.push(Mention::DatabaseTable(table.clone()));
            let alias = self.after("AS", Self::name)?.unwrap_or(table.clone());
            sources.push(Source { table, alias, join, on: self.after("ON", Self::sql_condition)? });

            let Some((_, next)) = JOINS.iter().find(|(words, _)| self.eat(words)) else { return Some(sources) };
            join = next;
        }
    }

    fn sql_condition(&mut self) -> Option<Sql> {
        self.nested(|cursor| cursor.sql_joined("OR", |cursor| cursor.sql_joined("AND", Self::sql_comparison)))
    }

    fn sql_joined(&mut self, word: &'static str, part: fn(&mut Self) -> Option<Sql>) -> Option<Sql> {
        let mut parts = vec![part(self)?];
        while self.eat(word) {
            parts.push(part(self)?);
        }
        if parts.len() == 1 { parts.pop() } else { Some(Sql::Logical(word, parts)) }
    }

    fn sql_comparison(&mut self) -> Option<Sql> {
        if self.eat("NOT") {
            return Some(Sql::Not(self.nested(Self::sql_comparison)?.into()));
        }
        if self.eat("EXISTS ( SELECT") {
            return self.subquery().map(Sql::Exists);
        }

        let left = Box::new(self.sql_value()?);
        if let Some([symbol, _]) = COMPARISONS.iter().find(|spellings| self.eat_any(*spellings).is_some()) {
            return Some(Sql::Compare(left, symbol, self.sql_value()?.into()));
        }

        let is_predicate = self.eat("IS");
        let is_negated = self.eat("NOT");
        let condition = match self.eat_any(&["NULL", "INITIAL", "BETWEEN", "LIKE", "IN ( SELECT", "IN (", "IN"]) {
            None if !is_predicate && !is_negated => *left,
            Some("NULL") if is_predicate => Sql::IsNull(left),
            Some("INITIAL") if is_predicate => Sql::IsInitial(left),
            Some("BETWEEN") => {
                let from = Sql::Compare(left.clone(), ">=", self.sql_value()?.into());
                Sql::Logical("AND", vec![from, Sql::Compare(left, "<=", self.after("AND", Self::sql_value)??.into())])
            }
            Some("LIKE") => Sql::Like {
                value: left,
                pattern: self.sql_value()?.into(),
                escape: self.after("ESCAPE", Self::sql_value)?.map(Box::new),
            },
            Some("IN ( SELECT") => Sql::InQuery(left, self.subquery()?),
            Some("IN (") => {
                let values = self.parenthesized(Self::sql_value)?.into_iter();
                Sql::Logical("OR", values.map(|value| Sql::Compare(left.clone(), "=", value.into())).collect())
            }
            Some("IN") => Sql::InRange(left, self.host()?),
            _ => return None,
        };
        Some(if is_negated { Sql::Not(condition.into()) } else { condition })
    }

    fn sql_value(&mut self) -> Option<Sql> {
        self.nested(|cursor| cursor.sql_arithmetic(0))
    }

    fn sql_arithmetic(&mut self, level: usize) -> Option<Sql> {
        let Some(operators) = ARITHMETIC.get(level) else { return self.sql_operand() };
        let mut left = self.sql_arithmetic(level + 1)?;
        while let Some(operator) = self.eat_any(operators) {
            self.lengthen_chain()?;
            left = Sql::Arithmetic(left.into(), operator, self.sql_arithmetic(level + 1)?.into());
        }
        Some(left)
    }

    fn sql_operand(&mut self) -> Option<Sql> {
        if self.eat("( SELECT") {
            return self.subquery().map(Sql::Subquery);
        }
        if self.at("(") && !self.is_attached(1) {
            self.advance();
            return self.closed_by(")", Self::sql_condition);
        }
        if self.eat("CASE") {
            return self.sql_case();
        }
        if self.at("-") && self.peek(1)?.kind != Kind::Number {
            self.advance();
            return Some(Sql::Arithmetic(
                Sql::Host(Expr::Integer(-1)).into(),
                "*",
                self.nested(Self::sql_operand)?.into(),
            ));
        }

        let token = self.peek(0)?;
        let is_call = self.is_ahead(1, "(") && self.is_attached(1) && (!self.is_attached(2) || self.is_ahead(2, "*"));
        if token.kind == Kind::Word && is_call {
            let name = self.name()?;
            self.advance();
            let is_distinct = self.eat("DISTINCT");
            self.eat("*");
            return Some(Sql::Function { name, is_distinct, arguments: self.parenthesized(Self::sql_value)? });
        }

        let has_selector = self.is_attached(1) && !self.is_ahead(1, ",") && !self.is_ahead(1, ")");
        if token.kind == Kind::Word && !token.text.contains(['-', '<']) && !has_selector {
            return self.name().map(Sql::Column);
        }
        self.host().map(Sql::Host)
    }

    fn sql_case(&mut self) -> Option<Sql> {
        let operand = if self.at("WHEN") { None } else { Some(self.sql_value()?) };
        let mut branches = Vec::new();
        while self.eat("WHEN") {
            let test = match &operand {
                Some(operand) => Sql::Compare(operand.clone().into(), "=", self.sql_value()?.into()),
                None => self.sql_condition()?,
            };
            branches.push((test, self.after("THEN", Self::sql_value)??));
        }

        let otherwise = self.after("ELSE", Self::sql_value)?.map(Box::new);
        self.expect("END")?;
        Some(Sql::Case { branches, otherwise })
    }
}
