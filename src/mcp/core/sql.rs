//! The rows of a SELECT.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use super::fit::{page_beside, shorten, size};
use super::results::{Cut, filled, is_default};
use super::table::{MAX_ROWS, Row, describe_shortfall};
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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Selected {
    /// How many rows match
    total: u64,
    /// More than `total` match, and SAP has not said how many
    #[serde(skip_serializing_if = "is_default")]
    more_than_total: bool,
    columns: Vec<String>,
    /// As it was sent
    query: Option<String>,
    /// How the query was rewritten
    note: Option<String>,
    rows: Vec<Row>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    cut: Cut,
}

pub async fn sql(context: Arc<Context>, Sql { query, max }: Sql) -> Result<Selected> {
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
    let mut result = Selected {
        total: shortfall.and_then(|shortfall| shortfall.matching).unwrap_or(fetched),
        more_than_total: shortfall.is_some_and(|shortfall| shortfall.matching.is_none()),
        columns: table.column_names(&columns),
        query: table.query.as_ref().map(|query| shorten(query.statement(), MAX_ECHOED_CHARACTERS)),
        note: table.query.as_ref().and_then(|query| filled(&query.remarks().join(" "))),
        rows: Vec::new(),
        cut: Cut::saying(shortfall.map(describe_shortfall)),
    };

    let candidates = MAX_ROWS.min((MAX_CELLS / columns.len().max(1) + 1) as u64);
    let rows = table.rows((1..=candidates).collect(), &columns).await?;
    result.rows = page_beside(size(&result), rows.iter().map(Row::from));

    let count = result.rows.len() as u64;
    if count < fetched {
        let advice = "Use fewer columns, WHERE, GROUP BY, or ORDER BY with OFFSET";
        result.cut = format!("{count} of {fetched} fetched rows fit. {advice}.").into();
    }
    Ok(result)
}
