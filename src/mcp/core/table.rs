//! The rows of an internal table, and what they come to.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::fit::{PAGE_BYTES, page_beside, shorten, size, within};
use super::{merged, present};
use crate::engine::export::{Cell, Exporter, Format, Hiding, unwritable};
use crate::engine::order::Order;
use crate::engine::sql::Shortfall;
use crate::engine::summary::{Findings, Questions, Sum, UnitSum};
use crate::engine::{Error, Filter, Result, Row, Table};
use crate::mcp::Context;

pub const MAX_ROWS: u64 = 1_000;
const USUAL_ROWS: u64 = 20;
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

/// Which rows or values one call asks for.
#[derive(Clone, Copy)]
struct Page {
    /// Counted from 1.
    first: u64,
    /// It may pass `MAX_ROWS`.
    asked: u64,
}

impl Page {
    fn count(self) -> u64 {
        self.asked.min(MAX_ROWS)
    }

    fn skipped(self) -> usize {
        self.first as usize - 1
    }
}

/// The rows that one call may give.
struct Selection {
    rows: Vec<Selected>,
    next: Option<u64>,
    /// Why there are fewer rows than were asked for, though more follow.
    limit: Option<String>,
}

struct Selected {
    index: u64,
    /// The `from` that gives this row first.
    from: u64,
}

pub async fn table(context: Arc<Context>, arguments: Arguments) -> Result<Value> {
    let Arguments { name, from, count, columns, r#where, sort, sum, distinct, frame, stop_id, export } = arguments;
    let format = export.as_deref().map(format_named).transpose()?;
    let filter = given(r#where);
    let order = given(sort).map(|text| Order::parse(&text)).transpose()?;
    let questions = Questions { order, sum: given(sum), distinct: given(distinct) };
    let gives_rows = questions.order.is_some() || questions == Questions::default();
    if format.is_some() && !gives_rows {
        return Err(Error::invalid("`export` is for rows, and `sum` and `distinct` bring rows only with `sort`."));
    }

    let at = context.at(stop_id, frame)?;
    let table = context.engine.table_at(at, &name).await?;
    let names = columns.unwrap_or_default();
    // SAP does not tell the columns of an empty table.
    let columns =
        if names.is_empty() || table.total() == 0 { table.all_columns() } else { table.columns_named(&names)? };
    let export = format.map(|format| (format, context.engine.hiding(&table, &names)));
    let usual_count = if gives_rows { USUAL_ROWS } else { MAX_ROWS };
    let page = Page { first: from.unwrap_or(1).clamp(1, table.total() + 1), asked: count.unwrap_or(usual_count) };
    let give_up = context.started + SCAN_TIME;
    let result = json!({"total": table.total()});

    if questions == Questions::default() {
        let selection = match filter {
            Some(filter) => matching_rows(&table, &Filter::parse(&filter, &table)?, page, give_up).await?,
            None => consecutive(page, table.total(), page.first..),
        };
        return with_rows(result, &table, selection, &columns, export).await;
    }

    let survey = context.engine.survey(at, &table, filter.as_deref(), questions.clone(), give_up);
    let (findings, shortfall) = survey.await?.open();
    let mut result = merged(result, summary(&findings, &questions, page));
    result["matches"] = filter.map(|_| findings.rows).into();
    if let Some(shortfall) = shortfall {
        add_cut(&mut result, describe_shortfall(shortfall));
    }
    if !gives_rows {
        return Ok(present(result));
    }
    let selection = consecutive(page, findings.rows, findings.sorted.iter().copied().skip(page.skipped()));
    with_rows(result, &table, selection, &columns, export).await
}

fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

fn format_named(name: &str) -> Result<Format> {
    Format::named(name).ok_or_else(|| Error::invalid("`export` is one of csv, json, abap."))
}

pub fn describe_shortfall(Shortfall { held, .. }: Shortfall) -> String {
    format!("These are the first {held} rows only. Raise the limit, or use WHERE.")
}

fn add_cut(result: &mut Value, sentence: String) {
    result["cut"] = match result["cut"].as_str() {
        Some(earlier) => format!("{earlier} {sentence}").into(),
        None => sentence.into(),
    };
}

fn limit_of_count(page: Page) -> Option<String> {
    (page.asked > MAX_ROWS).then(|| format!("One call gives at most {MAX_ROWS} rows."))
}

/// One page of `total` rows. `indexes` are those of the rows from the page's first on.
fn consecutive(page: Page, total: u64, indexes: impl Iterator<Item = u64>) -> Selection {
    let end = page.first + page.count();
    let rows = indexes.zip(page.first..end).map(|(index, from)| Selected { index, from }).collect();
    Selection { rows, next: (end <= total).then_some(end), limit: limit_of_count(page) }
}

async fn matching_rows(table: &Table, filter: &Filter, page: Page, give_up: Instant) -> Result<Selection> {
    let count = page.count() as usize;
    let mut indexes = Vec::new();
    let mut next = (page.first <= table.total()).then_some(page.first);
    let mut limit = limit_of_count(page);
    while let Some(start) = next
        && indexes.len() < count
    {
        if Instant::now() >= give_up {
            limit =
                Some(format!("The time for one call ran out, and the rows from {start} on have not been searched."));
            break;
        }
        let matches = table.scan(filter, start).await?;
        indexes.extend(matches.indexes);
        next = matches.next;
    }

    next = indexes.get(count).copied().or(next);
    let rows = indexes.into_iter().take(count).map(|index| Selected { index, from: index }).collect();
    Ok(Selection { rows, next, limit })
}

/// The fields that answer `sum` and `distinct`.
fn summary(findings: &Findings, questions: &Questions, page: Page) -> Value {
    let mut result = if questions.sum.is_some() { sum_fields(&findings.sum) } else { json!({}) };
    if questions.distinct.is_none() {
        return result;
    }

    // Beside rows, `from` and `next` are theirs.
    let is_beside_rows = questions.order.is_some();
    let (page, bytes) = if is_beside_rows { (Page { first: 1, ..page }, PAGE_BYTES / 3) } else { (page, PAGE_BYTES) };
    let asked = findings.distinct.iter().skip(page.skipped()).take(page.count() as usize);
    let shown = within(bytes.saturating_sub(size(&result)), 1, asked.map(distinct_value));
    let next = page.first + shown.len() as u64;
    let (count, total) = (shown.len(), findings.distinct.len());
    result["distinct_total"] = total.into();
    result["distinct"] = shown.into();

    if next <= total as u64 && is_beside_rows {
        add_cut(&mut result, format!("{count} of the {total} distinct values are listed. Leave out `sort` for all."));
    } else if next <= total as u64 {
        result["next"] = next.into();
        if (count as u64) < page.asked {
            add_cut(&mut result, format!("{count} values fit. Call table with from={next} for the rest."));
        }
    }
    result
}

fn distinct_value((value, count): &(String, u64)) -> Value {
    json!({"value": shorten(value, MAX_DISTINCT_CHARACTERS), "count": count})
}

/// There is a `sum` only where one number answers the question.
fn sum_fields(sum: &Sum) -> Value {
    match sum {
        Sum::Plain(sum) => json!({"sum": sum}),
        Sum::Mixed { sum, columns } => {
            let warning = format!("The sum mixes rows that differ in {}. Use `where`.", columns.join(" and "));
            json!({"sum": sum, "warning": warning})
        }
        Sum::ByUnit { column, sums } => {
            let listed = within(PAGE_BYTES / 3, 1, sums.iter().map(unit_sum));
            let cut = (listed.len() < sums.len()).then(|| format!("{} of {} sums fit.", listed.len(), sums.len()));
            let only_sum = (sums.len() == 1).then(|| &sums[0].sum);
            json!({"sum": only_sum, "sum_by": column, "sums": listed, "cut": cut})
        }
    }
}

fn unit_sum(UnitSum { unit, sum, rows }: &UnitSum) -> Value {
    json!({"unit": unit, "sum": sum, "rows": rows})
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
    export: Option<(Format, Hiding)>,
) -> Result<Value> {
    let mut rows = table.rows_to_show(selection.rows.iter().map(|row| row.index).collect(), columns).await?;
    let read = rows.len();
    result["columns"] = table.column_names(columns).into();
    let shown = page_beside(&result, rows.iter().map(row));
    let mut count = shown.len();

    if let Some((format, mut hiding)) = export {
        rows.truncate(count);
        let cells = table.cells(rows, columns, format, &mut hiding).await?;
        if let Some(remark) = hiding.remark() {
            result["note"] = remark.into();
        }
        // An export repeats the column names in each row, and holds what is nested, so fewer rows may fit.
        while count > 1 && size(&exported(table, columns, &cells[..count], format)?) + size(&result) > PAGE_BYTES {
            count = count * 3 / 4;
        }
        result["text"] = exported(table, columns, &cells[..count], format)?;
    } else {
        result["rows"] = shown.into();
    }

    if count < read {
        let next = selection.rows[count].from;
        result["next"] = next.into();
        add_cut(&mut result, format!("Call table with from={next} for the rest."));
    } else if let Some(next) = selection.next {
        result["next"] = next.into();
        if let Some(limit) = selection.limit {
            add_cut(&mut result, format!("{limit} Call table with from={next} for the rest."));
        }
    }
    Ok(present(result))
}

fn exported(table: &Table, columns: &[usize], rows: &[Cell], format: Format) -> Result<Value> {
    let mut exporter = Exporter::new(Vec::new(), format, table, columns).map_err(unwritable)?;
    exporter.add(rows).map_err(unwritable)?;
    Ok(String::from_utf8_lossy(&exporter.finish().map_err(unwritable)?).into())
}
