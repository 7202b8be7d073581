//! Rows with their structures and the tables in them, as the JSON and ABAP exports keep them.

use super::export::{Format, Hiding};
use super::{Row, Table};
use crate::abap::types::Type;
use crate::engine::{Result, Shape};

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Value {
        technical_type: Type,
        text: String,
    },
    /// What has no value to export, such as a reference, as it is shown.
    Shown(String),
    /// SAP's answer lacks it.
    Missing,
    Structure(Vec<(String, Cell)>),
    Table(Vec<Cell>),
}

impl Table {
    /// Each row as a structure, with its secrets hidden. For CSV it stays flat, and a table in it is only counted.
    pub async fn cells(
        &self,
        rows: Vec<Row>,
        columns: &[usize],
        format: Format,
        hiding: &mut Hiding,
    ) -> Result<Vec<Cell>> {
        let columns = self.chosen(columns);
        let is_nested = format != Format::Csv;

        let mut places = Vec::new();
        for row in &rows {
            let with_tables = columns.iter().filter(|column| is_nested && column.shape == Shape::Table);
            places.extend(with_tables.map(|column| (row.index, *column)));
        }
        let mut tables = self.source.nested_tables(&places).await?.into_iter();

        let mut cells = Vec::new();
        for row in rows {
            let mut fields = Vec::new();
            for (column, text) in columns.iter().zip(row.values) {
                let cell = match (column.shape, text) {
                    (Shape::Table, _) if is_nested => tables.next().unwrap_or(Cell::Missing),
                    (_, None) => Cell::Missing,
                    (Shape::Elementary, Some(text)) => {
                        Cell::Value { technical_type: column.technical_type.clone(), text }
                    }
                    (_, Some(text)) => Cell::Shown(text),
                };
                if is_nested {
                    insert(&mut fields, &column.name, cell);
                } else {
                    fields.push((column.name.clone(), cell));
                }
            }
            cells.push(Cell::Structure(fields));
        }

        hiding.hide_in(&mut cells);
        Ok(cells)
    }
}

/// Puts the cell of the column `PLACE-CITY` into the structure `PLACE`.
fn insert(fields: &mut Vec<(String, Cell)>, path: &str, cell: Cell) {
    let (name, rest) = path.split_once('-').unwrap_or((path, ""));
    match fields.iter_mut().rfind(|(known, _)| known == name) {
        Some((_, Cell::Structure(inner))) if !rest.is_empty() => insert(inner, rest, cell),
        // A column that has been chosen twice is written once.
        Some(_) => {}
        None if rest.is_empty() => fields.push((name.into(), cell)),
        None => {
            let mut inner = Vec::new();
            insert(&mut inner, rest, cell);
            fields.push((name.into(), Cell::Structure(inner)));
        }
    }
}
