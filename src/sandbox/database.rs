//! The demo tables, in SQLite in memory. A packed number is stored as an integer of its smallest unit, so that
//! sums and comparisons are exact.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use include_dir::{Dir, include_dir};
use rusqlite::Connection;
pub use rusqlite::types::Value as Cell;

use super::CLIENT;
use super::dictionary::{self, DataType, Definition};
use super::syntax::Name;

static ROWS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/database");
static DATABASE: Mutex<Option<Connection>> = Mutex::new(None);

const MOVEMENTS: usize = 10_000;
/// Joins multiply rows, so a query has limits.
const MAX_ROWS: usize = 1_000_000;
const MAX_TIME: Duration = Duration::from_secs(10);

pub struct QueryResult {
    /// As many of the first rows as were wanted.
    pub first: Vec<Vec<Cell>>,
    /// How many rows the query has in all.
    pub total: usize,
}

/// The first query starts the database, and each table is filled when a query first names it.
pub fn query(sql: &str, parameters: &[Cell], tables: &[Name], wanted: usize) -> Result<QueryResult> {
    let mut database = DATABASE.lock().unwrap_or_else(PoisonError::into_inner);
    let connection = match &mut *database {
        Some(connection) => connection,
        closed => closed.insert(Connection::open_in_memory()?),
    };
    for name in tables {
        if !connection.table_exists(None, &**name)? {
            load(connection, name).with_context(|| format!("the table {name} cannot be loaded"))?;
        }
    }

    // Only a join can take long. Its watchdog ends when this function drops the sender.
    let (_running, ended) = channel::<()>();
    if tables.len() > 1 {
        let handle = connection.get_interrupt_handle();
        std::thread::spawn(move || {
            if ended.recv_timeout(MAX_TIME) == Err(RecvTimeoutError::Timeout) {
                handle.interrupt();
            }
        });
    }

    let mut statement = connection.prepare(sql)?;
    let width = statement.column_count();
    let mut found = statement.query(rusqlite::params_from_iter(parameters))?;
    let mut rows = QueryResult { first: Vec::new(), total: 0 };
    while let Some(row) = found.next()? {
        rows.total += 1;
        ensure!(rows.total <= MAX_ROWS, "the result has more than a million rows");
        if rows.total <= wanted {
            rows.first.push((0..width).map(|index| row.get(index)).collect::<Result<_, _>>()?);
        }
    }
    Ok(rows)
}

fn load(connection: &mut Connection, name: &str) -> Result<()> {
    let table = dictionary::table(name).context("it is not in the dictionary")?;
    let fields: Vec<&str> = table.fields.iter().map(|field| field.name.as_str()).collect();
    // A view has no key, and so gives its rows in no useful order.
    let key =
        if name == "DD07V" { String::new() } else { format!(", PRIMARY KEY ({})", fields[..table.key].join(", ")) };

    let transaction = connection.transaction()?;
    transaction.execute(&format!("CREATE TABLE [{name}] ({}{key})", fields.join(", ")), [])?;
    let mut insert =
        transaction.prepare(&format!("INSERT INTO [{name}] VALUES ({})", vec!["?"; fields.len()].join(", ")))?;
    for row in rows_of(name, &fields)? {
        let cells = row.iter().zip(&table.fields).map(|(text, field)| cell(text, &field.element));
        insert.execute(rusqlite::params_from_iter(cells.collect::<Result<Vec<_>>>()?))?;
    }
    drop(insert);
    Ok(transaction.commit()?)
}

fn rows_of(name: &str, fields: &[&str]) -> Result<Vec<Vec<String>>> {
    Ok(match name {
        "T100" => message_rows(),
        "DD07V" => fixed_value_rows(),
        "ZSTOCK_MOVES" => (1..=MOVEMENTS).map(|number| movement(number, false)).collect(),
        "ZI_STOCK_MOVE" => (1..=MOVEMENTS).map(|number| movement(number, true)).collect(),
        _ => rows_in_file(name, fields)?,
    })
}

fn row(cells: &[&str]) -> Vec<String> {
    cells.iter().map(|text| (*text).to_owned()).collect()
}

fn message_rows() -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for (class, texts) in dictionary::messages() {
        for (number, text) in texts {
            rows.push(row(&["E", class, number, text]));
        }
    }
    rows
}

/// The fixed values of each domain come in reverse, since SAP's view gives them in no order either.
fn fixed_value_rows() -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for (domain, values) in dictionary::domains() {
        for (index, (value, text)) in values.iter().enumerate().rev() {
            rows.push(row(&[domain, &format!("{:04}", index + 1), "E", value, "", text]));
        }
    }
    rows
}

/// A made-up goods movement, as the table or as its view has it.
fn movement(number: usize, is_view: bool) -> Vec<String> {
    let document = format!("49{number:08}");
    let material = format!("M-{:03}", number % 50);
    let (kind, side) = if number.is_multiple_of(3) { ("601", "H") } else { ("101", "S") };
    let quantity = format!("{}.000", number % 20 + 1);
    if is_view {
        return row(&[&document, &material, side, &quantity]);
    }

    let date = format!("2025{:02}{:02}", number % 12 + 1, number % 28 + 1);
    let plant = format!("{}000", number % 4 + 1);
    let amount = format!("{}.{:02}", number % 997, number % 100);
    row(&[CLIENT, &document, &date, &material, &plant, kind, side, &quantity, &amount, "EUR"])
}

fn rows_in_file(name: &str, fields: &[&str]) -> Result<Vec<Vec<String>>> {
    let file = ROWS.get_file(format!("{}.csv", name.to_lowercase().replace('/', "#")));
    let mut reader = csv::Reader::from_reader(file.context("it has no file")?.contents());
    ensure!(reader.headers()? == fields, "its file has other columns");
    reader.records().map(|record| Ok(record?.iter().map(String::from).collect())).collect()
}

fn cell(text: &str, element: &str) -> Result<Cell> {
    use DataType::*;
    let Some(Definition::Element(element)) = dictionary::definition(element) else {
        return Err(anyhow!("{element} is unknown"));
    };
    if !matches!(element.data_type, Int1 | Int2 | Int4 | Dec | Curr | Quan) {
        // SQLite's UPPER and LOWER know only ASCII.
        ensure!(text.is_ascii() && text.len() <= element.length, "{text} does not fit");
        return Ok(Cell::Text(text.into()));
    }

    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    ensure!(fraction.len() as i64 == element.decimals, "{text} needs {} decimals", element.decimals);
    Ok(Cell::Integer([whole, fraction].concat().parse()?))
}
