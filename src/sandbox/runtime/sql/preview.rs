//! A query that stands alone, as the data preview takes it: with literals only, and checked as strictly as SAP does.

use std::rc::Rc;

use super::{Term, Translator, convert, decimals, packed, read};
use crate::sandbox::CLIENT;
use crate::sandbox::database::Cell;
use crate::sandbox::runtime::{Abort, Kind, Outcome, Type, Typed, unsupported};
use crate::sandbox::syntax::{AGGREGATES, Column, Expr, Name, Query, Sql};

pub struct Preview {
    pub columns: Vec<PreviewColumn>,
    /// How many rows meet the WHERE. As in SAP, they are counted before they are grouped or aggregated.
    pub total: usize,
}

pub struct PreviewColumn {
    pub name: String,
    /// ABAP's type kind, such as `C` or `P`.
    pub letter: char,
    pub cells: Vec<String>,
}

pub fn preview(query: &Query, wanted: usize) -> Result<Preview, String> {
    run(query, wanted).map_err(|abort| match abort {
        Abort::Unsupported(reason) => reason,
        _ => "A value does not fit the type of its column.".into(),
    })
}

pub(super) fn unknown_column(name: &str) -> String {
    format!("Unknown column name \"{name}\".")
}

/// The value of a literal or a system field. A query of its own has no other host variables.
fn host(expr: &Expr, _entry: Option<&Typed>) -> Outcome<Typed> {
    match expr {
        Expr::Field(system, field) if matches!(&**system, Expr::Name(name) if &**name == "SY") => match &**field {
            "LANGU" => Ok(Typed::characters("E")),
            "MANDT" => Ok(Typed::characters(CLIENT)),
            _ => unsupported("Of SY, the sandbox's data preview knows only LANGU and MANDT."),
        },
        Expr::Name(name) => unsupported(format!("Field \"{name}\" is unknown.")),
        Expr::Integer(number) => Ok(Typed::integer((*number).into())),
        Expr::LongNumber(digits) => convert(Typed::string(digits), &packed(0)),
        Expr::Text(text) => Ok(Typed::characters(text)),
        Expr::String(text) => Ok(Typed::string(text)),
        _ => unsupported("Only literals can be used as values."),
    }
}

fn strict_translator() -> Translator<'static> {
    Translator { is_strict: true, ..Translator::new(&host) }
}

fn run(query: &Query, wanted: usize) -> Outcome<Preview> {
    if query.for_all_entries.is_some() {
        return unsupported("FOR ALL ENTRIES needs an internal table.");
    }

    let mut translator = strict_translator();
    let (sql, terms) = translator.query(query)?;
    let is_grouped = !query.group_by.is_empty() || terms.iter().any(|(_, term)| is_aggregate(term));
    if is_grouped {
        check_grouping(query)?;
    }
    let mut columns = named_columns(query, &terms)?;

    let rows = translator.fetch(&sql, wanted)?;
    for row in rows.first {
        for ((cell, column), (_, term)) in row.into_iter().zip(&mut columns).zip(&terms) {
            column.cells.push(written(cell, &term.ty)?);
        }
    }
    let total = if is_grouped || query.is_distinct { count_matching_rows(query)? } else { rows.total };
    Ok(Preview { columns, total })
}

/// The result's columns, with no cells yet. SAP declares a table from them, so each needs a name of its own.
fn named_columns(query: &Query, terms: &[(Name, Term)]) -> Outcome<Vec<PreviewColumn>> {
    if let ([(alias, _)], true) = (terms, query.only_counts()) {
        // SAP reads a lone count into one variable, and with a GROUP BY the program that it makes does not compile.
        if !query.group_by.is_empty() {
            return unsupported("Incorrect nesting: CATCH stands in a SELECT loop, and not directly in its TRY.");
        }
        let name = if alias.is_empty() { "COUNT".into() } else { alias.to_string() };
        return Ok(vec![PreviewColumn { name, letter: '8', cells: Vec::new() }]);
    }

    let mut columns: Vec<PreviewColumn> = Vec::new();
    for (name, term) in terms {
        if name.is_empty() {
            return unsupported(
                "With an inline declaration, all expressions in the projection list must have an alias name.",
            );
        }
        if columns.iter().any(|column| *column.name == **name) {
            return unsupported(format!("The column name \"{name}\" is used more than once."));
        }
        columns.push(PreviewColumn { name: name.to_string(), letter: letter(&term.ty), cells: Vec::new() });
    }
    Ok(columns)
}

fn count_matching_rows(query: &Query) -> Outcome<usize> {
    let columns = vec![Column::One(Sql::Host(Expr::Integer(1)), None)];
    let rows = Query { columns, sources: query.sources.clone(), filter: query.filter.clone(), ..Query::default() };
    let mut translator = strict_translator();
    let (sql, _) = translator.query(&rows)?;
    Ok(translator.fetch(&sql, 0)?.total)
}

fn is_aggregate(term: &Term) -> bool {
    AGGREGATES.iter().any(|name| term.sql.contains(&format!("{name}(")))
}

/// Whether two names, each with or without its table, may be the same column.
fn is_same_column(one: &str, other: &str) -> bool {
    if one.contains('~') && other.contains('~') {
        one == other
    } else {
        one.rsplit('~').next() == other.rsplit('~').next()
    }
}

/// SQLite would take the value of any row for a column that is neither grouped nor aggregated.
fn check_grouping(query: &Query) -> Outcome<()> {
    for column in &query.columns {
        match column {
            Column::All(_) => return unsupported("\"*\" cannot be used with GROUP BY or an aggregate function."),
            Column::One(Sql::Column(name), _) => {
                if !query.group_by.iter().any(|key| matches!(key, Sql::Column(key) if is_same_column(key, name))) {
                    let reason =
                        format!("The field \"{name}\" from the SELECT list is missing in the GROUP BY clause.");
                    return unsupported(reason);
                }
            }
            Column::One(..) => {}
        }
    }
    Ok(())
}

fn letter(ty: &Type) -> char {
    match ty.kind {
        Kind::Integer(1) => 'b',
        Kind::Integer(2) => 's',
        Kind::Integer(4) => 'I',
        Kind::Integer(_) => '8',
        Kind::Packed { .. } => 'P',
        Kind::Decfloat(_) => 'e',
        Kind::Float => 'F',
        Kind::Digits(_) => 'N',
        Kind::Date => 'D',
        Kind::Time => 'T',
        Kind::Bytes(_) => 'X',
        Kind::String => 'g',
        _ => 'C',
    }
}

/// A value as ABAP assigns it to a string: a number ends in its sign, or in a blank.
fn written(cell: Cell, ty: &Rc<Type>) -> Outcome<String> {
    Ok(match cell {
        Cell::Text(text) => text,
        Cell::Integer(units) if !matches!(ty.kind, Kind::Decfloat(_)) => {
            let decimals = decimals(ty) as usize;
            let mut text = format!("{:01$}", units.unsigned_abs(), decimals + 1);
            if decimals > 0 {
                text.insert(text.len() - decimals, '.');
            }
            text + if units < 0 { "-" } else { " " }
        }
        Cell::Null if matches!(ty.kind, Kind::Integer(_) | Kind::Packed { .. }) => written(Cell::Integer(0), ty)?,
        _ => Typed { ty: ty.clone(), value: read(cell, ty)? }.text().into_owned(),
    })
}
