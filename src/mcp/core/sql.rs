//! The rows of a SELECT.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fit::{page_beside, shorten};
use super::present;
use super::table::{MAX_ROWS, column_names, row};
use crate::engine::sql::Limit;
use crate::engine::{Error, Kind, Result};
use crate::mcp::Context;

const USUAL_ROWS: u64 = 100;
const MAX_ECHOED_CHARACTERS: usize = 1_000;
/// A page takes hardly more cells than this, so no more are made into JSON.
const MAX_CELLS: usize = 7_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sql {
    /// At a stop, host variables are filled in
    query: String,
    /// Default 100
    max: Option<u64>,
}

pub async fn sql(context: Arc<Context>, Sql { query, max }: Sql) -> Result<Value> {
    let limit = max.map_or(Limit::Usually(USUAL_ROWS), Limit::AtMost);
    // A query needs no stop, and the engine names the host variables that lack one.
    let answer = context.engine.sql(&query, limit, context.at(None, None).ok());
    let table = tokio::time::timeout_at(context.last_moment(), answer).await.map_err(|_| {
        Error::new(Kind::Busy, "The database has not answered in time, and may still be working. Narrow the query.")
    })??;
    let columns = table.all_columns();
    let names = column_names(&table, &columns);
    let candidates = MAX_ROWS.min((MAX_CELLS / columns.len().max(1) + 1) as u64);
    let rows = table.rows((1..=candidates).collect(), &columns).await?;
    let mut result = json!({"total": table.total(), "columns": names});
    if let Some(query) = &table.query {
        result["total"] = query.matching.unwrap_or(table.total()).into();
        result["query"] = shorten(&query.statement, MAX_ECHOED_CHARACTERS).into();
        result["note"] = (!query.remarks.is_empty()).then(|| query.remarks.join(" ")).into();
    }
    let shown = page_beside(&result, rows.iter().map(row));
    let count = shown.len() as u64;
    result["rows"] = shown.into();
    if count < table.total() {
        let fetched = table.total();
        result["cut"] = format!("{count} of {fetched} fetched rows fit. Use fewer columns, WHERE or GROUP BY.").into();
    } else if table.is_partial() {
        result["cut"] = format!("These are the first {count} rows only. Raise the limit, or use WHERE.").into();
    }
    Ok(present(result))
}
