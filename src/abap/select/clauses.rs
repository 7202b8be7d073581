//! The grammar of a SELECT's clauses, in ABAP's old and new syntax and with the habits of other databases.

use super::parser::{Parsed, Parser};
use super::tree::{Branch, COUNT_ALL, Column, Part, Query, SortKey, Source, Term};
use super::words;
use crate::abap::token::Kind;
use crate::abap::value::unquoted;

pub const NO_WHOLE_NUMBER: &str = "Write the limit of rows as a whole number, like UP TO 100 ROWS.";

/// These come in this order, each at most once in a SELECT.
const ORDERED_CLAUSES: [&str; 7] = ["FROM", "FIELDS", "FOR ALL ENTRIES IN", "WHERE", "GROUP BY", "HAVING", "ORDER BY"];
/// These may stand between any two clauses.
const ADDITIONS: [&str; 8] =
    ["INTO", "APPENDING", "PACKAGE SIZE", "UP TO", "FETCH FIRST", "FETCH NEXT", "BYPASSING BUFFER", "%_HINTS"];
const SET_OPERATORS: [&str; 7] =
    ["UNION ALL", "UNION DISTINCT", "UNION", "INTERSECT DISTINCT", "INTERSECT", "EXCEPT DISTINCT", "EXCEPT"];
const JOINS: [&str; 7] =
    ["JOIN", "INNER JOIN", "LEFT OUTER JOIN", "LEFT JOIN", "RIGHT OUTER JOIN", "RIGHT JOIN", "CROSS JOIN"];
const CARDINALITIES: [&str; 3] = ["MANY", "ONE", "EXACT ONE"];
const AGGREGATES: [&str; 6] = ["COUNT(", "SUM(", "MIN(", "MAX(", "AVG(", COUNT_ALL];

impl Parser<'_> {
    /// Reads up to the first word that starts no clause.
    pub fn query(&mut self) -> Parsed<Query> {
        let mut query = Query::default();
        self.branch(&mut query)?;
        while let Some(operator) = self.eat_any(&SET_OPERATORS) {
            if query.limit.is_some() || query.offset.is_some() || !query.order.is_empty() {
                return Err(format!("An order or a limit stands before {operator}. Put it at the end, for all rows."));
            }
            query.others.push((operator, Branch::default()));
            self.branch(&mut query)?;
        }
        refuse_misused_entries(&query)?;
        Ok(query)
    }

    /// Whether a clause or an addition starts here. A column may be called LIMIT or OFFSET.
    pub fn at_clause(&self) -> bool {
        let is_fields = self.at("FIELDS");
        (self.at_any(&ORDERED_CLAUSES) && !is_fields)
            || self.at_any(&ADDITIONS)
            || self.at_any(&SET_OPERATORS)
            || self.at_counted("LIMIT")
            || self.at_counted("OFFSET")
    }

    fn at_counted(&self, keyword: &str) -> bool {
        self.at(keyword) && (self.is_kind_ahead(1, Kind::Number) || self.is_ahead(1, "@"))
    }

    fn branch(&mut self, query: &mut Query) -> Parsed<()> {
        self.expect("SELECT")?;
        self.limit_before_list(query)?;
        query.last_branch().is_distinct = self.eat("DISTINCT");
        self.limit_before_list(query)?;
        if !self.at("FROM") {
            query.last_branch().columns = self.columns()?;
        }

        let mut possible_clauses = &ORDERED_CLAUSES[..];
        loop {
            if let Some(place) = possible_clauses.iter().position(|keyword| self.eat(keyword)) {
                self.ordered_clause(possible_clauses[place], query)?;
                possible_clauses = &possible_clauses[place + 1..];
            } else if !self.addition(query)? {
                break;
            }
        }

        let branch = query.last_branch();
        if branch.from.0.is_empty() {
            return Err(match self.peek(0) {
                Some(_) => self.expected("a comma, AS or FROM"),
                None => "The SELECT names no table. Write it like SELECT * FROM t000.".into(),
            });
        }
        if branch.columns.is_empty() {
            return Err("The SELECT names no column. Write it like SELECT * FROM t000.".into());
        }
        Ok(())
    }

    fn limit_before_list(&mut self, query: &mut Query) -> Parsed<()> {
        if !self.at("SINGLE") && !self.at_counted("TOP") {
            return Ok(());
        }
        if !query.others.is_empty() {
            return Err(self.expected("a column. Put the limit of a UNION at its end"));
        }
        if self.eat("SINGLE") {
            return set_limit(query, Term::word("1"));
        }
        self.expect("TOP")?;
        set_limit(query, self.foreign_limit()?)
    }

    fn ordered_clause(&mut self, keyword: &str, query: &mut Query) -> Parsed<()> {
        let branch = query.last_branch();
        match keyword {
            "FROM" => self.from(branch)?,
            "FIELDS" if branch.columns.is_empty() => {
                branch.is_distinct |= self.eat("DISTINCT");
                branch.columns = self.columns()?;
            }
            "FIELDS" => return Err("The columns are listed twice, after SELECT and after FIELDS.".into()),
            "FOR ALL ENTRIES IN" => branch.entries = Some(self.host()?),
            "WHERE" => branch.filter = Some(self.condition()?),
            "GROUP BY" => branch.group_by = self.list(Self::group_key)?,
            "HAVING" => branch.having = Some(self.condition()?),
            _ => query.order = self.order()?,
        }
        Ok(())
    }

    /// Tells whether there was one.
    fn addition(&mut self, query: &mut Query) -> Parsed<bool> {
        if self.eat_any(&["INTO", "APPENDING"]).is_some() {
            self.target()?;
        } else if self.eat("PACKAGE SIZE") {
            self.row_count()?;
        } else if self.eat("UP TO") {
            set_limit(query, self.row_count()?)?;
            self.eat("ROWS");
        } else if self.eat("LIMIT") {
            set_limit(query, self.foreign_limit()?)?;
        } else if self.eat_any(&["FETCH FIRST", "FETCH NEXT"]).is_some() {
            set_limit(query, self.foreign_limit()?)?;
            self.eat_any(&["ROWS", "ROW"]);
            self.expect("ONLY")?;
        } else if query.offset.is_none() && self.eat("OFFSET") {
            query.offset = Some(self.row_count()?);
            self.eat_any(&["ROWS", "ROW"]);
        } else if self.eat("BYPASSING BUFFER") {
            query.bypasses_buffer = true;
        } else if self.eat("%_HINTS") {
            self.hints(&mut query.hints)?;
        } else if self.at("CONNECTION") {
            return Err("SAP's data preview reads only the system's own database, so it takes no CONNECTION.".into());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// What follows INTO says where a program puts the rows, and is not sent.
    fn target(&mut self) -> Parsed<()> {
        self.eat("CORRESPONDING FIELDS OF");
        self.eat("TABLE");
        if self.eat("(") {
            self.list(Self::target_variable)?;
            return self.expect(")");
        }

        self.target_variable()?;
        if self.eat("INDICATORS") {
            self.eat("NOT");
            self.expect("NULL")?;
            self.eat_any(&["STRUCTURE", "BITFIELD"]);
            self.name("the name of the indicators")?;
        }
        Ok(())
    }

    fn target_variable(&mut self) -> Parsed<()> {
        if self.at("NEW @") {
            self.take(1);
        }
        self.host().map(drop)
    }

    fn row_count(&mut self) -> Parsed<Term> {
        let count = if self.is_kind_ahead(0, Kind::Number) || self.is_kind_ahead(0, Kind::Text) {
            self.literal()?
        } else {
            Term(vec![Part::Host(self.host().map_err(|_| NO_WHOLE_NUMBER)?)])
        };
        if self.at(",") { Err(NO_WHOLE_NUMBER.into()) } else { Ok(count) }
    }

    /// The number after LIMIT, TOP or FETCH FIRST.
    fn foreign_limit(&mut self) -> Parsed<Term> {
        if !self.is_kind_ahead(0, Kind::Number) {
            return Err(NO_WHOLE_NUMBER.into());
        }
        let count = self.row_count()?;
        if count.as_word().is_some_and(|digits| digits.trim_matches('0').is_empty()) {
            return Err("A limit of 0 means no rows in SQL, and all rows in ABAP. Give another number.".into());
        }
        Ok(count)
    }

    /// Each is the name of a database and a literal.
    fn hints(&mut self, hints: &mut Term) -> Parsed<()> {
        loop {
            hints.push_word(self.name("the name of a database")?);
            hints.append(self.compared_operand()?);
            if !self.is_kind_ahead(0, Kind::Word) || !self.is_kind_ahead(1, Kind::Text) {
                return Ok(());
            }
        }
    }

    /// Items between commas or, in the old syntax, all between blanks.
    fn list<T>(&mut self, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        if self.at(",") {
            while self.eat(",") {
                items.push(item(self)?);
            }
        } else {
            while self.at_name() && !self.at("CONNECTION") {
                items.push(item(self)?);
            }
        }
        Ok(items)
    }

    fn columns(&mut self) -> Parsed<Vec<Column>> {
        self.list(Self::column)
    }

    fn column(&mut self) -> Parsed<Column> {
        if self.eat("*") {
            return Ok(Column { term: Term(vec![Part::Column("*".into())]), alias: None });
        }
        let mut term = self.term()?;
        // Other databases write DISTINCT(kunnr), and the column is to keep its name.
        if let [Part::Word(opening), column @ Part::Column(_), Part::Word(_)] = &term.0[..]
            && opening == "("
        {
            term = Term(vec![column.clone()]);
        }
        let alias = if self.eat("AS") { Some(self.name("a name for the column")?) } else { None };
        Ok(Column { term, alias })
    }

    fn group_key(&mut self) -> Parsed<Term> {
        if self.eat("GROUPING SETS") {
            let mut sets = Term::word("GROUPING SETS");
            sets.append(self.words_in_parentheses("(")?);
            return Ok(sets);
        }
        if self.is_kind_ahead(0, Kind::Number) {
            return Err(self.expected("the name of a column, and not its place in the list"));
        }
        self.term()
    }

    fn order(&mut self) -> Parsed<Vec<SortKey>> {
        if self.eat("PRIMARY KEY") {
            return Ok(vec![SortKey { term: Term::word("PRIMARY KEY"), additions: Vec::new() }]);
        }
        self.list(Self::sort_key)
    }

    fn sort_key(&mut self) -> Parsed<SortKey> {
        let term = self.term()?;
        let mut additions = Vec::new();
        if self.eat_any(&["ASCENDING", "ASC"]).is_some() {
            additions.push("ASCENDING");
        } else if self.eat_any(&["DESCENDING", "DESC"]).is_some() {
            additions.push("DESCENDING");
        }
        additions.extend(self.eat_any(&["NULLS FIRST", "NULLS LAST"]));
        Ok(SortKey { term, additions })
    }

    fn from(&mut self, branch: &mut Branch) -> Parsed<()> {
        self.joined_sources(branch)?;
        if let Some(words) = self.eat_any(&["CLIENT SPECIFIED", "USING ALL CLIENTS"]) {
            branch.from.push_word(words);
        } else if self.eat("USING CLIENT") {
            branch.from.push_word("USING CLIENT");
            branch.from.append(self.compared_operand()?);
        }
        Ok(())
    }

    fn joined_sources(&mut self, branch: &mut Branch) -> Parsed<()> {
        self.source(branch)?;
        loop {
            if self.eat("ON") {
                branch.from.push_word("ON");
                branch.from.0.push(Part::Condition(self.condition()?));
            } else if let Some(join) = self.join()? {
                branch.from.push_word(join);
                self.source(branch)?;
            } else {
                return Ok(());
            }
        }
    }

    /// The words that join the next source, if there is one.
    fn join(&mut self) -> Parsed<Option<String>> {
        if let Some(join) = self.eat_any(&JOINS) {
            return Ok(Some(join.into()));
        }
        let Some(kind) = self.eat_any(&["INNER", "LEFT OUTER"]) else { return Ok(None) };
        let from = self.eat_any(&CARDINALITIES).ok_or_else(|| self.expected("`JOIN`"))?;
        self.expect("TO")?;
        let to = self.eat_any(&CARDINALITIES).ok_or_else(|| self.expected("MANY or ONE"))?;
        self.expect("JOIN")?;
        Ok(Some(format!("{kind} {from} TO {to} JOIN")))
    }

    fn source(&mut self, branch: &mut Branch) -> Parsed<()> {
        if self.at("(") && !self.at_dynamic_part() {
            self.take(1);
            branch.from.push_word("(");
            self.nested(|parser| parser.joined_sources(branch))?;
            branch.from.push_word(")");
            return self.expect(")");
        }

        let mut table = self.peek(0).map(|word| word.text.to_uppercase()).unwrap_or_default();
        if let Some(name) = self.table_in_quotes() {
            branch.from.push_word(&name);
            table = name;
        } else if self.at("@") {
            branch.from.0.push(Part::Host(self.host()?.as_source()));
        } else if self.at_name() || self.at_dynamic_part() {
            branch.from.append(self.operand()?);
        } else {
            return Err(self.expected("the name of a table"));
        }
        if self.eat("WITH PRIVILEGED ACCESS") {
            branch.from.push_word("WITH PRIVILEGED ACCESS");
        }

        let mut alias = table.clone();
        if self.eat("AS") {
            alias = self.name("a name for the table")?;
            branch.from.push_word(format!("AS {alias}"));
        }
        branch.sources.push(Source { table, alias: alias.to_uppercase() });
        Ok(())
    }

    /// Programs write `FROM ('TADIR')` for a table that not every release has.
    fn table_in_quotes(&mut self) -> Option<String> {
        let literal = self.peek(1).filter(|word| self.at_dynamic_part() && word.kind != Kind::Word)?;
        let name = unquoted(&literal.text).to_uppercase();
        if !matches!(&words::of(&name)[..], [only] if only.kind == Kind::Word) {
            return None;
        }
        self.take(3);
        Some(name)
    }
}

fn set_limit(query: &mut Query, limit: Term) -> Parsed<()> {
    match query.limit.replace(limit) {
        Some(_) => Err("The query limits its rows twice. Keep one of SINGLE, TOP, UP TO and LIMIT.".into()),
        None => Ok(()),
    }
}

/// FOR ALL ENTRIES is rewritten here, so SAP cannot refuse the uses that have no meaning.
fn refuse_misused_entries(query: &Query) -> Parsed<()> {
    let Query { first, others, .. } = query;
    if first.entries.is_none() && others.iter().all(|(_, branch)| branch.entries.is_none()) {
        return Ok(());
    }

    let mut parts = first.columns.iter().flat_map(|column| &column.term.0);
    let has_aggregate = parts.any(|part| matches!(part, Part::Word(word) if is_aggregate(word)));
    if !others.is_empty() || !first.group_by.is_empty() || (has_aggregate && !first.only_counts()) {
        return Err("FOR ALL ENTRIES takes no UNION, no GROUP BY, and no aggregate but COUNT(*) by itself.".into());
    }
    Ok(())
}

fn is_aggregate(word: &str) -> bool {
    AGGREGATES.iter().any(|start| word.eq_ignore_ascii_case(start))
}
