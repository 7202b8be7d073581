//! Reading the tables that stand in the rows of an internal table, with all that is in them.

use std::collections::HashMap;
use std::sync::Arc;

use super::cells::Cell;
use super::internal::InternalTable;
use super::pages::IDS_PER_REQUEST;
use crate::engine::values::Wanted;
use crate::engine::{Error, Kind, Result, Shape, Variable};

/// What is nested in a page of rows is held in memory at once.
const MAX_NESTED_VALUES: u64 = 100_000;

/// Everything below some tables, by SAP's ids.
#[derive(Default)]
struct Nested {
    /// The tables and their rows, by the id that was asked for.
    named: HashMap<String, Arc<Variable>>,
    components: HashMap<String, Vec<Arc<Variable>>>,
    /// The values that SAP has cut in its lists.
    uncut: HashMap<String, String>,
}

impl InternalTable {
    /// Level by level, so that the tables of many rows share their requests.
    pub async fn read_nested(&self, tables: Vec<String>) -> Result<Vec<Cell>> {
        let (engine, at) = (&self.engine, self.at);
        let mut nested = Nested::default();
        let mut names = tables.clone();
        let mut parents: Vec<String> = Vec::new();
        let mut count = 0;

        while !names.is_empty() || !parents.is_empty() {
            // Each turn reads one level, and leaves the names and the structures of the next.
            let mut found = Vec::new();
            for some in std::mem::take(&mut names).chunks(IDS_PER_REQUEST) {
                let values = engine.read_apart(at, Wanted::names(some.to_vec())).await?;
                for name in some {
                    let Some(variable) = values.answer_to(name) else { continue };
                    nested.named.insert(name.clone(), variable.clone());
                    found.push(variable.clone());
                }
            }

            // A structure's answer holds all of its components, so fewer are asked for at once.
            for some in std::mem::take(&mut parents).chunks(IDS_PER_REQUEST / 5) {
                let values = engine.read_apart(at, Wanted::parents(some.to_vec())).await?;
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
                        nested.uncut.insert(variable.id.clone(), engine.whole_value(at, &variable).await?);
                    }
                    _ => {}
                }
            }
        }
        Ok(tables.iter().map(|id| nested.cell_named(id)).collect())
    }
}

fn check_limit(count: u64) -> Result<()> {
    if count <= MAX_NESTED_VALUES {
        return Ok(());
    }
    let advice = "Hide their columns, or open such a table and export it by itself";
    Err(Error::new(Kind::Refused, format!("The tables inside the rows pass the limit of 100,000 values. {advice}.")))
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
