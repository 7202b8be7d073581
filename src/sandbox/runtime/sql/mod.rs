//! Translates a query of ABAP SQL to SQLite's dialect, and reads the result. It needs no run: whoever asks
//! supplies the host variables. Names come from the dictionary and values are bound, so no user text becomes SQL.

mod condition;
mod preview;
mod term;

use std::rc::Rc;

use bigdecimal::BigDecimal;

pub use self::preview::preview;
use super::data::{Kind, Type, Typed, Value, convert};
use super::types::of_dictionary;
use super::{Abort, Outcome, fault, unsupported};
use crate::sandbox::database::{self, Cell};
use crate::sandbox::syntax::{Column, Expr, Name, Query, Sql};
use crate::sandbox::{CLIENT, dictionary};

/// The demo tables are small, but their joins multiply.
const MAX_SOURCES: usize = 7;

/// Evaluates a host expression. Under `FOR ALL ENTRIES`, it is given the entry in question.
pub type Hosts<'a> = &'a dyn Fn(&Expr, Option<&Typed>) -> Outcome<Typed>;

/// A translated expression. A packed one is an integer of its smallest unit, and a decfloat is a real number.
#[derive(Clone)]
struct Term {
    sql: String,
    ty: Rc<Type>,
}

/// A table that a query reads.
struct SourceTable {
    alias: Name,
    sql_name: String,
    row: Rc<Type>,
    key: usize,
}

pub struct Translator<'a> {
    hosts: Hosts<'a>,
    entry: Option<Typed>,
    /// For the query and each subquery around the current place, its tables.
    scopes: Vec<Vec<SourceTable>>,
    /// Every table that has been named so far.
    tables: Vec<Name>,
    parameters: Vec<Cell>,
    /// Whether a literal has to fit the column that it is compared with.
    is_strict: bool,
}

fn decimals(ty: &Type) -> i64 {
    if let Kind::Packed { decimals, .. } = ty.kind { decimals } else { 0 }
}

fn packed(decimals: i64) -> Rc<Type> {
    Type::anonymous(Kind::Packed { length: 16, decimals })
}

/// Joins in halves, since SQLite limits how deep an expression is.
fn joined(parts: &[String], word: &str) -> String {
    match parts {
        [] => if word == "AND" { "1" } else { "0" }.into(),
        [only] => only.clone(),
        _ => {
            let (left, right) = parts.split_at(parts.len() / 2);
            format!("({} {word} {})", joined(left, word), joined(right, word))
        }
    }
}

/// Brings the terms to one unit, and gives the type that holds them all.
fn align(terms: &mut [Term]) -> Outcome<Rc<Type>> {
    let widest = terms.iter().max_by_key(|term| (decimals(&term.ty), term.ty.layout().0));
    let Some(widest) = widest.map(|term| term.ty.clone()) else {
        return unsupported("the expression has no operand");
    };
    if terms.iter().any(|term| term.ty.is_numeric() != widest.is_numeric()) {
        return unsupported("it mixes a number with a text");
    }

    let real = terms.iter().find(|term| matches!(term.ty.kind, Kind::Decfloat(_))).map(|term| term.ty.clone());
    for term in terms.iter_mut() {
        let missing = decimals(&widest) - decimals(&term.ty);
        if real.is_some() {
            term.sql = format!("({} / 1e{})", term.sql, decimals(&term.ty));
        } else if missing > 0 {
            term.sql = format!("({} * 1{})", term.sql, "0".repeat(missing as usize));
        }
    }
    Ok(real.unwrap_or(if decimals(&widest) > 0 { packed(decimals(&widest)) } else { widest }))
}

fn row_type(columns: &[(Name, Term)]) -> Rc<Type> {
    Type::anonymous(Kind::Structure(columns.iter().map(|(name, term)| (name.clone(), term.ty.clone())).collect()))
}

fn read(cell: Cell, ty: &Rc<Type>) -> Outcome<Value> {
    let value = match (cell, &ty.kind) {
        (Cell::Null, _) => ty.initial(),
        (Cell::Text(text), _) => Typed::string(&text),
        (Cell::Real(number), Kind::Decfloat(_)) => Typed::string(&number.to_string()),
        (Cell::Integer(units), _) => {
            Typed { ty: ty.clone(), value: Value::decimal(BigDecimal::new(units.into(), decimals(ty))) }
        }
        // SQLite goes on with a real number where an integer overflows.
        _ => return Err(fault::SQL_OVERFLOW),
    };

    let source =
        if matches!(value.value, Value::Decimal(_)) { Typed { ty: packed(decimals(ty)), ..value } } else { value };
    Ok(convert(source, ty)?.value)
}

impl<'a> Translator<'a> {
    pub fn new(hosts: Hosts<'a>) -> Self {
        Self { hosts, entry: None, scopes: Vec::new(), tables: Vec::new(), parameters: Vec::new(), is_strict: false }
    }

    pub fn row_type(mut self, query: &Query) -> Outcome<Rc<Type>> {
        self.sources(query)?;
        Ok(row_type(&self.columns(query)?))
    }

    pub fn run(mut self, query: &Query) -> Outcome<Vec<Typed>> {
        let (sql, columns) = self.query(query)?;
        let rows = self.fetch(&sql, usize::MAX)?.first;
        let ty = row_type(&columns);

        let mut result = Vec::new();
        for cells in rows {
            let fields = cells.into_iter().zip(ty.fields()).map(|(cell, (_, ty))| read(cell, ty));
            result.push(Typed { ty: ty.clone(), value: Value::structure(fields.collect::<Outcome<_>>()?) });
        }
        Ok(result)
    }

    fn fetch(&self, sql: &str, wanted: usize) -> Outcome<database::QueryResult> {
        let rows = database::query(sql, &self.parameters, &self.tables, wanted);
        rows.map_err(|error| Abort::Unsupported(format!("the database says: {}", error.root_cause())))
    }

    fn host(&self, expr: &Expr) -> Outcome<Typed> {
        (self.hosts)(expr, self.entry.as_ref())
    }

    fn query(&mut self, query: &Query) -> Outcome<(String, Vec<(Name, Term)>)> {
        let sources = self.sources(query)?;
        let columns = self.columns(query)?;
        let list: Vec<&str> = columns.iter().map(|(_, term)| term.sql.as_str()).collect();
        let distinct = if query.is_distinct || query.for_all_entries.is_some() { "DISTINCT " } else { "" };
        let mut sql = format!("SELECT {distinct}{} FROM {sources} WHERE {}", list.join(", "), self.filter(query)?);

        for (index, value) in query.group_by.iter().enumerate() {
            sql += if index == 0 { " GROUP BY " } else { ", " };
            sql += &self.term(value, None)?.sql;
        }
        if let Some(having) = &query.having {
            sql += &format!(" HAVING {}", self.condition(having)?);
        }
        let order = self.order(query, &columns)?;
        if !order.is_empty() {
            sql += &format!(" ORDER BY {}", order.join(", "));
        }

        let limit = if query.is_single { 1 } else { self.row_count(&query.up_to)? };
        // No limit is 0 to ABAP, and -1 to SQLite.
        let limit = if limit == 0 { -1 } else { limit };
        sql += &format!(" LIMIT {limit} OFFSET {}", self.row_count(&query.offset)?);
        self.scopes.pop();
        Ok((sql, columns))
    }

    /// The number after `UP TO` or `OFFSET`, or 0 where there is no such clause.
    fn row_count(&self, count: &Option<Expr>) -> Outcome<i64> {
        count.as_ref().map_or(Ok(0), |count| self.host(count)?.whole_number())
    }

    /// Opens the query's scope.
    fn sources(&mut self, query: &Query) -> Outcome<String> {
        if self.scopes.iter().flatten().count() + query.sources.len() > MAX_SOURCES {
            return unsupported(format!("it joins more than {MAX_SOURCES} tables"));
        }

        let (mut scope, mut tables) = (Vec::new(), Vec::new());
        for source in &query.sources {
            let (Some(table), Some(row)) = (dictionary::table(&source.table), of_dictionary(&source.table)) else {
                return unsupported(if self.is_strict {
                    format!("Cannot find '{}'", source.table)
                } else {
                    format!("the sandbox's database has no table {}", source.table)
                });
            };
            self.tables.push(source.table.clone());
            let sql_name = format!("t{}", self.tables.len());
            let client = if table.cross_client { String::new() } else { format!(" WHERE MANDT = '{CLIENT}'") };
            tables.push(format!("{} (SELECT * FROM [{}]{client}) AS {sql_name}", source.join, source.table));
            scope.push(SourceTable { alias: source.alias.clone(), sql_name, row, key: table.key });
        }

        // An ON may name any table of the query, so all are in scope first.
        self.scopes.push(scope);
        for (table, source) in tables.iter_mut().zip(&query.sources) {
            if let Some(on) = &source.on {
                *table += &format!(" ON {}", self.condition(on)?);
            }
        }
        Ok(tables.join(" "))
    }

    fn columns(&mut self, query: &Query) -> Outcome<Vec<(Name, Term)>> {
        let mut columns = Vec::new();
        for column in &query.columns {
            match column {
                Column::All(alias) => {
                    let sources = self.scopes.last().into_iter().flatten();
                    for source in sources.filter(|source| alias.as_ref().is_none_or(|alias| *alias == source.alias)) {
                        columns
                            .extend(source.row.fields().iter().map(|(name, ty)| (name.clone(), source.term(name, ty))));
                    }
                }
                Column::One(Sql::Column(name), alias) => {
                    let term = self.known_column(name)?;
                    columns.push((alias.clone().unwrap_or(name.rsplit('~').next().unwrap_or(name).into()), term));
                }
                Column::One(value, alias) => columns.push((alias.clone().unwrap_or_default(), self.term(value, None)?)),
            }
        }
        Ok(columns)
    }

    fn filter(&mut self, query: &Query) -> Outcome<String> {
        let Some(filter) = &query.filter else { return Ok("1".into()) };
        let Some(entries) = &query.for_all_entries else { return self.condition(filter) };

        let mut conditions = Vec::new();
        for entry in self.host(&Expr::Body(entries.clone().into()))?.rows()? {
            self.entry = Some(entry);
            conditions.push(self.condition(filter)?);
        }
        self.entry = None;
        // ABAP's well-known trap: with no entries, the whole condition is dropped.
        Ok(if conditions.is_empty() { "1".into() } else { joined(&conditions, "OR") })
    }

    fn order(&mut self, query: &Query, columns: &[(Name, Term)]) -> Outcome<Vec<String>> {
        let mut order = Vec::new();
        if query.by_primary_key
            && let Some([source, ..]) = self.scopes.last().map(Vec::as_slice)
        {
            order.extend(source.row.fields()[..source.key].iter().map(|(name, ty)| source.term(name, ty).sql));
        }
        for (value, is_descending) in &query.order_by {
            let named = columns.iter().find(|(own, _)| matches!(value, Sql::Column(name) if name == own));
            let term = named.map_or_else(|| self.term(value, None), |(_, term)| Ok(term.clone()))?;
            order.push(term.sql + if *is_descending { " DESC" } else { "" });
        }
        Ok(order)
    }
}

impl SourceTable {
    fn term(&self, field: &str, ty: &Rc<Type>) -> Term {
        Term { sql: format!("{}.[{field}]", self.sql_name), ty: ty.clone() }
    }
}
