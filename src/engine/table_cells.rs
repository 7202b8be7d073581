//! Rows with their structures and the tables in them, as the JSON and ABAP exports keep them.

use std::collections::HashMap;
use std::sync::Arc;

use super::export::Format;
use super::reading::Wanted;
use super::table_rows::IDS_PER_REQUEST;
use super::{At, Engine, Error, Kind, Result, Row, Shape, Table, Variable};

/// What is nested in a page of rows is held in memory at once.
const MAX_NESTED_VALUES: u64 = 100_000;

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Value {
        technical_type: String,
        text: String,
    },
    /// What has no value to export, such as a reference, as it is shown.
    Shown(String),
    /// SAP's answer lacks it.
    Missing,
    Structure(Vec<(String, Cell)>),
    Table(Vec<Cell>),
}

/// Everything below some tables, by SAP's ids.
#[derive(Default)]
struct Nested {
    /// The tables and their rows, by the id that was asked for.
    named: HashMap<String, Arc<Variable>>,
    components: HashMap<String, Vec<Arc<Variable>>>,
    /// The values that SAP has cut in its lists.
    uncut: HashMap<String, String>,
}

impl Engine {
    /// Each row as a structure. For CSV it stays flat, and a table in it is only counted.
    pub async fn cells(&self, table: &Table, rows: Vec<Row>, columns: &[usize], format: Format) -> Result<Vec<Cell>> {
        let columns: Vec<_> = columns.iter().map(|index| &table.columns[*index]).collect();
        let is_nested = format != Format::Csv;
        let mut tables = Vec::new();
        for column in columns.iter().filter(|column| is_nested && column.shape == Shape::Table) {
            tables.extend(rows.iter().map(|row| table.id_in_row(row.index, &column.name)));
        }
        let nested = self.read_nested(table.at, tables).await?;
        let mut cells = Vec::new();
        for row in rows {
            let mut fields = Vec::new();
            for (column, text) in columns.iter().zip(row.values) {
                let cell = match (column.shape, text) {
                    (_, None) => Cell::Missing,
                    (Shape::Elementary, Some(text)) => {
                        Cell::Value { technical_type: column.technical_type.clone(), text }
                    }
                    (Shape::Table, _) if is_nested => nested.cell_named(&table.id_in_row(row.index, &column.name)),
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
        Ok(cells)
    }

    /// Level by level, so that the tables of many rows share their requests.
    async fn read_nested(&self, at: At, tables: Vec<String>) -> Result<Nested> {
        let mut nested = Nested::default();
        let mut names = tables;
        let mut parents: Vec<String> = Vec::new();
        let mut count = 0;
        while !names.is_empty() || !parents.is_empty() {
            let mut found = Vec::new();
            for some in std::mem::take(&mut names).chunks(IDS_PER_REQUEST) {
                let values =
                    self.read_apart(at, Wanted { names: some.iter().cloned().collect(), ..Wanted::default() }).await?;
                for name in some {
                    let Some(variable) = values.answer_to(name) else { continue };
                    nested.named.insert(name.clone(), variable.clone());
                    found.push(variable.clone());
                }
            }
            // A structure's answer holds all of its components, so fewer are asked for at once.
            for some in std::mem::take(&mut parents).chunks(IDS_PER_REQUEST / 5) {
                let values = self
                    .read_apart(at, Wanted { parents: some.iter().cloned().collect(), ..Wanted::default() })
                    .await?;
                for id in some {
                    nested.components.insert(id.clone(), values.children_of(id).cloned().collect());
                    found.extend(values.children_of(id).cloned());
                }
                check_limit(count + found.len() as u64)?;
            }
            count += found.len() as u64;
            for variable in found {
                match variable.shape {
                    Shape::Table => {
                        check_limit(count + names.len() as u64 + variable.rows)?;
                        names.extend((1..=variable.rows).map(|index| variable.row_id(index)));
                    }
                    Shape::Structure => parents.push(variable.id.clone()),
                    Shape::Elementary if variable.is_cut => {
                        nested.uncut.insert(variable.id.clone(), self.whole_value(at, &variable).await?);
                    }
                    _ => {}
                }
            }
        }
        Ok(nested)
    }
}

fn check_limit(count: u64) -> Result<()> {
    if count <= MAX_NESTED_VALUES {
        return Ok(());
    }
    let advice = "Hide their columns, or open such a table and export it by itself";
    Err(Error::new(Kind::Refused, format!("The tables inside the rows pass the limit of 100,000 values. {advice}.")))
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

impl Nested {
    fn cell_named(&self, id: &str) -> Cell {
        self.named.get(id).map_or(Cell::Missing, |variable| self.cell(variable))
    }

    fn cell(&self, variable: &Variable) -> Cell {
        match variable.shape {
            Shape::Elementary => {
                let text = self.uncut.get(&variable.id).unwrap_or(&variable.value).clone();
                Cell::Value { technical_type: variable.technical_type.clone(), text }
            }
            Shape::Table => {
                Cell::Table((1..=variable.rows).map(|index| self.cell_named(&variable.row_id(index))).collect())
            }
            Shape::Structure => {
                let components = self.components.get(&variable.id).into_iter().flatten();
                Cell::Structure(components.map(|part| (part.own_name().into(), self.cell(part))).collect())
            }
            Shape::Object | Shape::Reference | Shape::Unknown => Cell::Shown(variable.text()),
        }
    }
}
