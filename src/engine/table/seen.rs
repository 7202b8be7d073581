//! The rows that were seen at a stop, as its table once the run has left it.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::cells::Cell;
use super::{Column, Row, RowSource, SeenTable, Table};
use crate::abap::path::Path;
use crate::engine::{At, Engine, Error, Kind, LOCALS, PARAMETERS, Result, Shape, Values, clean_name};

impl Table {
    /// With no rows yet.
    pub(super) fn as_seen(&self, frame: usize, revision: u32) -> SeenTable {
        let Self { name, columns, is_structured, row_type, .. } = self.clone();
        SeenTable {
            frame,
            name,
            revision,
            total: self.total(),
            columns,
            is_structured,
            row_type,
            rows: BTreeMap::new(),
        }
    }
}

impl RowSource for SeenTable {
    fn total(&self) -> u64 {
        self.total
    }

    /// A sum, a filter or an export of some rows would pass for one of all.
    fn rows<'a>(&'a self, indexes: &'a [u64], columns: &'a [&'a Column]) -> BoxFuture<'a, Result<Vec<Row>>> {
        let rows: Vec<_> = indexes.iter().map(|index| self.row(*index, columns)).collect();
        let outcome = match rows.iter().find(|row| row.values.contains(&None)) {
            Some(Row { index, .. }) => Err(not_read(&format!("Row {index} of {} was", self.name))),
            None => Ok(rows),
        };
        Box::pin(async { outcome })
    }

    fn rows_to_show<'a>(&'a self, indexes: &'a [u64], columns: &'a [&'a Column]) -> BoxFuture<'a, Result<Vec<Row>>> {
        Box::pin(async { Ok(indexes.iter().map(|index| self.row(*index, columns)).collect()) })
    }

    fn nested_tables<'a>(&'a self, cells: &'a [(u64, &'a Column)]) -> BoxFuture<'a, Result<Vec<Cell>>> {
        Box::pin(async { Ok(vec![Cell::Missing; cells.len()]) })
    }

    fn is_hashed(&self) -> bool {
        false
    }

    fn first_indexes(&self, count: usize) -> Vec<u64> {
        self.rows.keys().copied().take(count).collect()
    }
}

/// An attribute goes by its name with and without `ME->`, unless a local variable hides it.
fn shortest_name<'a>(name: &'a str, values: &Values) -> &'a str {
    let Some(attribute) = name.strip_prefix("ME->") else { return name };
    let mut locals = [LOCALS, PARAMETERS].into_iter().filter_map(|scope| values.members(scope)).flatten();
    if locals.any(|local| local.path == attribute || local.has_part(attribute)) { name } else { attribute }
}

fn not_read(subject: &str) -> Error {
    let advice = "Only rows that are looked at while the run stands there are kept";
    Error::new(Kind::NotFound, format!("{subject} not read at that stop. {advice}."))
}

impl Engine {
    /// A table as far as it was seen at a stop. It sends nothing.
    pub async fn seen_table(&self, at: At, typed: &str) -> Result<Table> {
        let name = self.name_of(at, typed).await.or_else(|_| clean_name(typed))?;
        let body = Path::new(name).without_body();
        let name = body.as_str();
        let values = self.evaluate(at, &[]).await?;
        let wanted = shortest_name(name, &values);
        let not_read = |subject: &str| {
            if self.is_of_old_dump(at.stop) {
                Error::new(Kind::NotFound, format!("{subject} not kept in this dump."))
            } else {
                not_read(subject)
            }
        };
        let kept = self.tables_seen_at(at)?.into_iter().find(|table| shortest_name(&table.name, &values) == wanted);

        let seen = match (kept, values.find_table(name), values.find(name)) {
            (Some(kept), ..) => kept,
            (None, Some(table), _) => Arc::new(SeenTable::in_tree(&table, &values)),
            (None, None, Some(other)) if other.variable.shape != Shape::Unknown => {
                return Err(Error::invalid(format!(
                    "{name} is not a table, but of type {}.",
                    other.variable.type_text()
                )));
            }
            (None, None, _) => return Err(not_read(&format!("{name} was"))),
        };
        if seen.total > 0 && seen.columns.is_empty() {
            return Err(not_read(&format!("The rows of {name} were")));
        }

        let (columns, is_structured, row_type) = (seen.columns.clone(), seen.is_structured, seen.row_type.clone());
        Ok(Table { name: name.into(), columns, is_structured, row_type, query: None, source: seen })
    }

    /// From the run if it stands at that stop, and else from the history.
    pub async fn table_at(&self, at: At, name: &str) -> Result<Table> {
        if self.is_past(at.stop) { self.seen_table(at, name).await } else { self.table(at, name).await }
    }
}
