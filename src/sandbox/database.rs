//! The demo tables, in SQLite in memory. A packed number is stored as an integer of its smallest unit, so that
//! sums and comparisons are exact.

use std::sync::{LazyLock, Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};
use include_dir::{Dir, include_dir};
use rusqlite::Connection;
pub use rusqlite::types::Value as Cell;

use super::dictionary::{self, DataType, Definition, Table};

static ROWS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/database");
static DATABASE: LazyLock<Result<Mutex<Connection>>> = LazyLock::new(|| open().map(Mutex::new));

fn open() -> Result<Connection> {
    let connection = Connection::open_in_memory()?;
    for (name, table) in dictionary::tables() {
        load(&connection, name, table).with_context(|| format!("the table {name} cannot be loaded"))?;
    }
    connection.pragma_update(None, "query_only", true)?;
    Ok(connection)
}

fn load(connection: &Connection, name: &str, table: &Table) -> Result<()> {
    let fields: Vec<&str> = table.fields.iter().map(|field| field.name.as_str()).collect();
    let (columns, key) = (fields.join(", "), fields[..table.key].join(", "));
    connection.execute(&format!("CREATE TABLE {name} ({columns}, PRIMARY KEY ({key}))"), [])?;
    let mut insert =
        connection.prepare(&format!("INSERT INTO {name} VALUES ({})", vec!["?"; fields.len()].join(", ")))?;
    let file = ROWS.get_file(format!("{}.csv", name.to_lowercase())).context("it has no file")?;
    let mut rows = csv::Reader::from_reader(file.contents());
    ensure!(rows.headers()? == fields, "its file has other columns");
    for row in rows.records() {
        let row = row?;
        let cells = row.iter().zip(&table.fields).map(|(text, field)| cell(text, &field.element));
        insert.execute(rusqlite::params_from_iter(cells.collect::<Result<Vec<_>>>()?))?;
    }
    Ok(())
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

/// The first query starts the database.
pub fn query(sql: &str, parameters: &[Cell]) -> Result<Vec<Vec<Cell>>> {
    let database = DATABASE.as_ref().map_err(|error| anyhow!("{error:#}"))?;
    let connection = database.lock().unwrap_or_else(PoisonError::into_inner);
    let mut statement = connection.prepare(sql)?;
    let width = statement.column_count();
    let rows = statement
        .query_map(rusqlite::params_from_iter(parameters), |row| (0..width).map(|index| row.get(index)).collect())?;
    Ok(rows.collect::<Result<_, _>>()?)
}
