//! The rows of an internal table.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::fit::{PAGE_BYTES, page_beside, size};
use super::present;
use crate::engine::export::{Exporter, Format, unwritable};
use crate::engine::{Error, Filter, Result};
use crate::mcp::Context;

const MAX_ROWS: u64 = 1_000;
const SCAN_TIME: Duration = Duration::from_secs(40);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Table {
    name: String,
    /// The first row, counted from 1
    from: Option<u64>,
    /// Default 20
    count: Option<u64>,
    columns: Option<Vec<String>>,
    /// Such as AMOUNT < 0 AND ID CP 'A*', or a text to search for
    r#where: Option<String>,
    frame: Option<usize>,
    /// csv, json or abap: give the rows as `text` in that form
    export: Option<String>,
}

pub async fn table(
    context: Arc<Context>,
    Table { name, from, count, columns, r#where, frame, export }: Table,
) -> Result<Value> {
    let engine = &context.engine;
    let give_up = context.started + SCAN_TIME;
    let format = export
        .map(|name| Format::named(&name).ok_or_else(|| Error::invalid("`export` is one of csv, json, abap.")))
        .transpose()?;
    let table = engine.table(context.at(None, frame)?, &name).await?;
    let columns = match columns.filter(|names| !names.is_empty() && table.total() > 0) {
        Some(names) => table.columns_named(&names)?,
        None => table.all_columns(),
    };
    let first = from.unwrap_or(1).clamp(1, table.total() + 1);
    let count = count.unwrap_or(20).clamp(1, MAX_ROWS);
    let mut indexes: Vec<_> = (first..first + count).collect();
    let mut next = Some(first + count);
    if let Some(filter) = r#where.filter(|text| !text.trim().is_empty()) {
        let filter = Filter::parse(&filter, &table)?;
        indexes.clear();
        next = Some(first);
        while let Some(start) = next
            && indexes.len() < count as usize
            && Instant::now() < give_up
        {
            let matches = table.scan(&filter, start).await?;
            indexes.extend(matches.indexes);
            next = matches.next;
        }
        next = indexes.get(count as usize).copied().or(next);
        indexes.truncate(count as usize);
    }
    let mut rows = table.rows(indexes, &columns).await?;
    let names = json!(columns.iter().map(|index| &table.columns[*index].name).collect::<Vec<_>>());
    let shown = page_beside(&names, rows.iter().map(|row| json!({"index": row.index, "values": row.values})));
    let mut left_out = rows.split_off(shown.len()).first().map(|row| row.index);
    let mut text = None;
    if let Some(format) = format {
        let indexes: Vec<u64> = rows.iter().map(|row| row.index).collect();
        let cells = table.cells(rows, &columns, format).await?;
        let export = |count: usize| {
            let mut exporter = Exporter::new(Vec::new(), format, &table, &columns)?;
            exporter.add(&cells[..count])?;
            Ok(Value::from(String::from_utf8_lossy(&exporter.finish()?)))
        };
        // An export repeats the column names in each row, and holds what is nested, so fewer rows may fit.
        let mut count = cells.len();
        while count > 1 && size(&export(count).map_err(unwritable)?) + size(&names) > PAGE_BYTES {
            count = count * 3 / 4;
        }
        left_out = indexes.get(count).copied().or(left_out);
        text = Some(export(count).map_err(unwritable)?);
    }
    Ok(present(json!({
        "total": table.total(),
        "columns": names,
        "rows": text.is_none().then_some(shown),
        "text": text,
        "next": left_out.or(next).filter(|next| *next <= table.total()),
        "cut": left_out.map(|next| format!("Call table with from={next} for the rest.")),
    })))
}
