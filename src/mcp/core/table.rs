//! The rows of an internal table, and what they come to.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::fit::{PAGE_BYTES, page_beside, shorten, size, within};
use super::{merged, present};
use crate::engine::export::{Exporter, Format, unwritable};
use crate::engine::order::Order;
use crate::engine::summary::Questions;
use crate::engine::{Error, Filter, Result, Row, Table};
use crate::mcp::Context;

pub const MAX_ROWS: u64 = 1_000;
const MAX_DISTINCT_CHARACTERS: usize = 1_000;
const SCAN_TIME: Duration = Duration::from_secs(40);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    name: String,
    /// The first row, counted from 1
    from: Option<u64>,
    /// Default 20
    count: Option<u64>,
    columns: Option<Vec<String>>,
    /// Such as AMOUNT < 0 AND ID CP 'A*', or a text to search for
    r#where: Option<String>,
    /// Such as AMOUNT DESC, ID. `from` then counts in that order
    sort: Option<String>,
    /// A column to add up
    sum: Option<String>,
    /// A column whose values to count
    distinct: Option<String>,
    frame: Option<usize>,
    stop_id: Option<u64>,
    /// csv, json or abap: give the rows as `text` in that form
    export: Option<String>,
}

/// The rows that one call may give.
struct Selection {
    /// Each row's index, and the `from` that gives it first.
    rows: Vec<(u64, u64)>,
    next: Option<u64>,
}

pub async fn table(context: Arc<Context>, arguments: Arguments) -> Result<Value> {
    let Arguments { name, from, count, columns, r#where, sort, sum, distinct, frame, stop_id, export } = arguments;
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let give_up = context.started + SCAN_TIME;
    let format = export
        .map(|name| Format::named(&name).ok_or_else(|| Error::invalid("`export` is one of csv, json, abap.")))
        .transpose()?;
    let filter = given(r#where);
    let order = given(sort).map(|text| Order::parse(&text)).transpose()?;
    let questions = Questions { order, sum: given(sum), distinct: given(distinct) };
    let at = context.at(stop_id, frame)?;
    let table = context.engine.table_at(at, &name).await?;
    let columns = match columns.filter(|names| !names.is_empty() && table.total() > 0) {
        Some(names) => table.columns_named(&names)?,
        None => table.all_columns(),
    };
    let first = from.unwrap_or(1).clamp(1, table.total() + 1);
    let row_count = count.unwrap_or(20).clamp(1, MAX_ROWS);
    let mut result = json!({"total": table.total()});
    if questions == Questions::default() {
        let selection = in_table_order(&table, filter.as_deref(), first, row_count, give_up).await?;
        return with_rows(result, &table, selection, &columns, format).await;
    }

    let findings = context.engine.survey(at, &table, filter.as_deref(), questions.clone(), give_up).await?;
    if filter.is_some() {
        result["matches"] = findings.rows.into();
    }
    if questions.sum.is_some() {
        result["sum"] = findings.sum.as_str().into();
    }
    if questions.order.is_none() {
        if questions.distinct.is_some() {
            let count = count.unwrap_or(MAX_ROWS).clamp(1, MAX_ROWS);
            result = merged(result, distinct_values(&findings.distinct, first, count, PAGE_BYTES));
        }
        return Ok(result);
    }
    if questions.distinct.is_some() {
        // Beside rows, `from` and `next` are theirs.
        let mut values = distinct_values(&findings.distinct, 1, row_count, PAGE_BYTES / 3);
        values["next"] = Value::Null;
        result = merged(result, present(values));
    }
    let places = findings.sorted.iter().copied().zip(1..).skip(first as usize - 1);
    let next = Some(first + row_count).filter(|next| *next <= findings.rows);
    with_rows(result, &table, Selection { rows: places.take(row_count as usize).collect(), next }, &columns, format)
        .await
}

async fn in_table_order(
    table: &Table,
    filter: Option<&str>,
    first: u64,
    count: u64,
    give_up: Instant,
) -> Result<Selection> {
    let mut indexes: Vec<_> = (first..first + count).collect();
    let mut next = Some(first + count);
    if let Some(filter) = filter {
        let filter = Filter::parse(filter, table)?;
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
    let rows = indexes.into_iter().map(|index| (index, index)).collect();
    Ok(Selection { rows, next: next.filter(|next| *next <= table.total()) })
}

/// `first` counts from 1.
fn distinct_values(all: &[(String, u64)], first: u64, count: u64, bytes: usize) -> Value {
    let entry =
        |(value, count): &(String, u64)| json!({"value": shorten(value, MAX_DISTINCT_CHARACTERS), "count": count});
    let shown = within(bytes, 1, all.iter().skip(first as usize - 1).take(count as usize).map(entry));
    let next = Some(first + shown.len() as u64).filter(|next| *next <= all.len() as u64);
    present(json!({"distinct_total": all.len(), "distinct": shown, "next": next}))
}

pub fn column_names(table: &Table, columns: &[usize]) -> Value {
    columns.iter().map(|index| table.columns[*index].name.as_str()).collect()
}

pub fn row(row: &Row) -> Value {
    json!({"index": row.index, "values": row.values})
}

/// Adds as many of the rows as fit beside what `result` holds.
async fn with_rows(
    mut result: Value,
    table: &Table,
    selection: Selection,
    columns: &[usize],
    format: Option<Format>,
) -> Result<Value> {
    let mut rows = table.rows_to_show(selection.rows.iter().map(|(index, _)| *index).collect(), columns).await?;
    let read = rows.len();
    result["columns"] = column_names(table, columns);
    let shown = page_beside(&result, rows.iter().map(row));
    let mut count = shown.len();
    if let Some(format) = format {
        rows.truncate(count);
        let cells = table.cells(rows, columns, format).await?;
        let export = |count: usize| {
            let mut exporter = Exporter::new(Vec::new(), format, table, columns)?;
            exporter.add(&cells[..count])?;
            Ok(Value::from(String::from_utf8_lossy(&exporter.finish()?)))
        };
        // An export repeats the column names in each row, and holds what is nested, so fewer rows may fit.
        while count > 1 && size(&export(count).map_err(unwritable)?) + size(&result) > PAGE_BYTES {
            count = count * 3 / 4;
        }
        result["text"] = export(count).map_err(unwritable)?;
    } else {
        result["rows"] = shown.into();
    }
    let left_out = (count < read).then(|| selection.rows[count].1);
    result["next"] = left_out.or(selection.next).into();
    result["cut"] = left_out.map(|next| format!("Call table with from={next} for the rest.")).into();
    Ok(present(result))
}
