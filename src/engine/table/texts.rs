//! A table whose rows are all at hand, and belong to no run.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::cells::Cell;
use super::{Column, Row, RowSource, Table};
use crate::abap::types::Type;
use crate::engine::Result;

struct Texts {
    names: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub(in crate::engine) fn of_texts(name: &str, columns: &[(&str, Type)], rows: Vec<Vec<String>>) -> Self {
        let names = columns.iter().map(|(name, _)| (*name).into()).collect();
        let columns = columns.iter().map(|(name, kind)| Column::of_type(name, kind.clone())).collect();
        let source = Arc::new(Texts { names, rows });
        Self { name: name.into(), columns, is_structured: true, row_type: None, query: None, source }
    }
}

impl RowSource for Texts {
    fn total(&self) -> u64 {
        self.rows.len() as u64
    }

    fn rows<'a>(&'a self, indexes: &'a [u64], columns: &'a [&'a Column]) -> BoxFuture<'a, Result<Vec<Row>>> {
        let places: Vec<_> =
            columns.iter().map(|wanted| self.names.iter().position(|name| *name == wanted.name)).collect();
        let row = |index: &u64| {
            let cells = &self.rows[*index as usize - 1];
            Row { index: *index, values: places.iter().map(|place| Some(cells[(*place)?].clone())).collect() }
        };
        Box::pin(std::future::ready(Ok(indexes.iter().map(row).collect())))
    }

    fn nested_tables<'a>(&'a self, _: &'a [(u64, &'a Column)]) -> BoxFuture<'a, Result<Vec<Cell>>> {
        Box::pin(std::future::ready(Ok(Vec::new())))
    }

    fn is_hashed(&self) -> bool {
        false
    }
}
