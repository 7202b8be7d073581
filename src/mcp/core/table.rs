//! The rows of an internal table, and what they come to.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;
use tokio::time::Instant;

use super::fit::{PAGE_BYTES, page_beside, shorten, size, within};
use super::results::Cut;
use crate::engine::export::{Cell, Exporter, Format, Hiding, unwritable};
use crate::engine::order::Order;
use crate::engine::sql::Shortfall;
use crate::engine::summary::{Findings, Questions, Sum, UnitSum};
use crate::engine::{self, Error, Filter, Result, Table};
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

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Rows {
    /// How many rows the table has
    total: u64,
    /// Missing if the rows have several currencies or units
    sum: Option<String>,
    /// The column of the currency or unit
    sum_by: Option<String>,
    sums: Option<Vec<Subtotal>>,
    warning: Option<String>,
    distinct_total: Option<usize>,
    distinct: Option<Vec<DistinctValue>>,
    /// With sort, sum or distinct: how many rows fit `where`
    matches: Option<u64>,
    columns: Option<Vec<String>>,
    rows: Option<Vec<Row>>,
    /// Which columns of an export are hidden
    note: Option<String>,
    /// The export
    text: Option<String>,
    /// The `from` for the rest
    next: Option<u64>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    cut: Cut,
}

#[derive(Serialize, JsonSchema)]
pub struct Row {
    /// Counted from 1. A sorted row keeps its own
    index: u64,
    /// In the order of columns. A value that was not read is null
    values: Vec<Option<String>>,
}

impl From<&engine::Row> for Row {
    fn from(row: &engine::Row) -> Self {
        Self { index: row.index, values: row.values.clone() }
    }
}

#[derive(Serialize, JsonSchema)]
struct Subtotal {
    unit: String,
    sum: String,
    rows: u64,
}

#[derive(Serialize, JsonSchema)]
struct DistinctValue {
    value: String,
    count: u64,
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

pub async fn table(context: Arc<Context>, arguments: Arguments) -> Result<Rows> {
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
    let mut result = Rows { total: table.total(), ..Rows::default() };

    if questions == Questions::default() {
        let selection = match filter {
            Some(filter) => matching_rows(&table, &Filter::parse(&filter, &table)?, page, give_up).await?,
            None => consecutive(page, table.total(), page.first..),
        };
        result.add_rows(&table, selection, &columns, export).await?;
        return Ok(result);
    }

    let survey = context.engine.survey(at, &table, filter.as_deref(), questions.clone(), give_up);
    let (findings, shortfall) = survey.await?.open();
    result.matches = filter.map(|_| findings.rows);
    result.cut = Cut::saying(shortfall.map(describe_shortfall));

    if questions.sum.is_some() {
        result.add_sum(&findings.sum);
    }
    if questions.distinct.is_some() {
        result.add_distinct(&findings, page, gives_rows);
    }
    if gives_rows {
        let selection = consecutive(page, findings.rows, findings.sorted.iter().copied().skip(page.skipped()));
        result.add_rows(&table, selection, &columns, export).await?;
    }
    Ok(result)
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

impl Rows {
    /// There is a `sum` only where one number answers the question.
    fn add_sum(&mut self, sum: &Sum) {
        match sum {
            Sum::Plain(sum) => self.sum = Some(sum.clone()),
            Sum::Mixed { sum, columns } => {
                self.sum = Some(sum.clone());
                self.warning =
                    Some(format!("The sum mixes rows that differ in {}. Use `where`.", columns.join(" and ")));
            }
            Sum::ByUnit { column, sums } => {
                let subtotals = sums.iter().cloned().map(|UnitSum { unit, sum, rows }| Subtotal { unit, sum, rows });
                let listed = within(PAGE_BYTES / 3, 1, subtotals);
                if listed.len() < sums.len() {
                    self.cut.add(format!("{} of {} sums fit.", listed.len(), sums.len()).into());
                }

                self.sum = (sums.len() == 1).then(|| sums[0].sum.clone());
                self.sum_by = Some(column.clone());
                self.sums = Some(listed);
            }
        }
    }

    /// Beside rows, `from` and `next` are theirs.
    fn add_distinct(&mut self, findings: &Findings, page: Page, is_beside_rows: bool) {
        let (page, bytes) =
            if is_beside_rows { (Page { first: 1, ..page }, PAGE_BYTES / 3) } else { (page, PAGE_BYTES) };
        let asked = findings.distinct.iter().skip(page.skipped()).take(page.count() as usize);
        let asked =
            asked.map(|(value, count)| DistinctValue { value: shorten(value, MAX_DISTINCT_CHARACTERS), count: *count });
        let shown = within(bytes.saturating_sub(size(self)), 1, asked);

        let (count, total) = (shown.len(), findings.distinct.len());
        self.distinct_total = Some(total);
        self.distinct = Some(shown);

        let next = page.first + count as u64;
        if next > total as u64 {
            return;
        }
        if is_beside_rows {
            self.cut
                .add(format!("{count} of the {total} distinct values are listed. Leave out `sort` for all.").into());
            return;
        }

        self.next = Some(next);
        if (count as u64) < page.asked {
            self.cut.add(format!("{count} values fit. Call table with from={next} for the rest.").into());
        }
    }

    /// Adds as many of the rows as fit beside the other fields.
    async fn add_rows(
        &mut self,
        table: &Table,
        selection: Selection,
        columns: &[usize],
        export: Option<(Format, Hiding)>,
    ) -> Result<()> {
        let mut rows = table.rows_to_show(selection.rows.iter().map(|row| row.index).collect(), columns).await?;
        let read = rows.len();
        self.columns = Some(table.column_names(columns));
        let shown = page_beside(size(self), rows.iter().map(Row::from));
        let mut count = shown.len();

        if let Some((format, mut hiding)) = export {
            rows.truncate(count);
            let cells = table.cells(rows, columns, format, &mut hiding).await?;
            self.note = hiding.remark();
            count = self.add_export(table, columns, &cells, format)?;
        } else {
            self.rows = Some(shown);
        }

        if count < read {
            let next = selection.rows[count].from;
            self.next = Some(next);
            self.cut.add(format!("Call table with from={next} for the rest.").into());
        } else if let Some(next) = selection.next {
            self.next = Some(next);
            self.cut.add(Cut::saying(
                selection.limit.map(|limit| format!("{limit} Call table with from={next} for the rest.")),
            ));
        }
        Ok(())
    }

    /// An export repeats the column names in each row, and holds what is nested, so fewer rows may fit. Gives how many.
    fn add_export(&mut self, table: &Table, columns: &[usize], rows: &[Cell], format: Format) -> Result<usize> {
        let mut count = rows.len();
        loop {
            self.text = Some(exported(table, columns, &rows[..count], format)?);
            if count <= 1 || size(self) <= PAGE_BYTES {
                return Ok(count);
            }
            count = count * 3 / 4;
        }
    }
}

fn exported(table: &Table, columns: &[usize], rows: &[Cell], format: Format) -> Result<String> {
    let mut exporter = Exporter::new(Vec::new(), format, table, columns).map_err(unwritable)?;
    exporter.add(rows).map_err(unwritable)?;
    Ok(String::from_utf8_lossy(&exporter.finish().map_err(unwritable)?).into())
}
