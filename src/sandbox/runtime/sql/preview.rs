//! A query that stands alone, as the data preview takes it: with literals only, and checked as strictly as SAP does.

use std::rc::Rc;

use super::{Term, Translator, convert, decimals, packed, read};
use crate::sandbox::CLIENT;
use crate::sandbox::database::Cell;
use crate::sandbox::runtime::{Abort, Kind, Outcome, Type, Typed, unsupported};
use crate::sandbox::syntax::{AGGREGATES, Column, Expr, Name, Query, Sql};

pub struct Preview {
    pub columns: Vec<PreviewColumn>,
    /// Counts the rows that were not wanted, too.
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

fn run(query: &Query, wanted: usize) -> Outcome<Preview> {
    let hosts = |expr: &Expr, _: Option<&Typed>| match expr {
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
    };
    let mut translator = Translator { is_strict: true, ..Translator::new(&hosts) };
    if query.for_all_entries.is_some() {
        return unsupported("FOR ALL ENTRIES needs an internal table.");
    }
    let (sql, terms) = translator.query(query)?;
    check_grouping(query, &terms)?;
    let mut columns: Vec<PreviewColumn> = Vec::new();
    for (index, (name, term)) in terms.iter().enumerate() {
        let name = if name.is_empty() { format!("COLUMN{}", index + 1) } else { name.to_string() };
        if columns.iter().any(|column| column.name == name) {
            return unsupported(format!("The column name \"{name}\" is used more than once."));
        }
        columns.push(PreviewColumn { name, letter: letter(&term.ty), cells: Vec::new() });
    }
    let rows = translator.fetch(&sql, wanted)?;
    for row in rows.first {
        for ((cell, column), (_, term)) in row.into_iter().zip(&mut columns).zip(&terms) {
            column.cells.push(written(cell, &term.ty)?);
        }
    }
    Ok(Preview { columns, total: rows.total })
}

/// SQLite would take the value of any row for a column that is neither grouped nor aggregated.
fn check_grouping(query: &Query, terms: &[(Name, Term)]) -> Outcome<()> {
    let is_aggregate = |term: &Term| AGGREGATES.iter().any(|name| term.sql.contains(&format!("{name}(")));
    if query.group_by.is_empty() && !terms.iter().any(|(_, term)| is_aggregate(term)) {
        return Ok(());
    }
    let field = |name: &Name| name.rsplit('~').next().map(String::from);
    let is_grouped =
        |name| query.group_by.iter().any(|value| matches!(value, Sql::Column(own) if field(own) == field(name)));
    for column in &query.columns {
        match column {
            Column::All(_) => return unsupported("\"*\" cannot be used with GROUP BY or an aggregate function."),
            Column::One(Sql::Column(name), _) if !is_grouped(name) => {
                return unsupported(format!(
                    "The field \"{name}\" from the SELECT list is missing in the GROUP BY clause."
                ));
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
