//! The rows of a SELECT.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fit::{page_beside, shorten};
use super::present;
use super::table::{MAX_ROWS, describe_shortfall, row};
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
    let Ok(table) = tokio::time::timeout_at(context.last_moment(), answer).await else {
        let message = "The database has not answered in time, and may still be working. Narrow the query.";
        return Err(Error::new(Kind::Busy, message));
    };
    let table = table?;

    let (fetched, shortfall) = (table.total(), table.shortfall());
    let columns = table.all_columns();
    let mut result = json!({
        "total": shortfall.and_then(|shortfall| shortfall.matching).unwrap_or(fetched),
        "more_than_total": shortfall.is_some_and(|shortfall| shortfall.matching.is_none()).then_some(true),
        "columns": table.column_names(&columns),
    });
    if let Some(query) = &table.query {
        result["query"] = shorten(query.statement(), MAX_ECHOED_CHARACTERS).into();
        result["note"] = (!query.remarks().is_empty()).then(|| query.remarks().join(" ")).into();
    }

    let candidates = MAX_ROWS.min((MAX_CELLS / columns.len().max(1) + 1) as u64);
    let rows = table.rows((1..=candidates).collect(), &columns).await?;
    let shown = page_beside(&result, rows.iter().map(row));
    let count = shown.len() as u64;
    result["rows"] = shown.into();
    if count < fetched {
        let advice = "Use fewer columns, WHERE, GROUP BY, or ORDER BY with OFFSET";
        result["cut"] = format!("{count} of {fetched} fetched rows fit. {advice}.").into();
    } else {
        result["cut"] = shortfall.map(describe_shortfall).into();
    }
    Ok(present(result))
}
