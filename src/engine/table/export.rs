//! Rows of a table as text for other programs. Text stays text in each format.

use std::io::{self, Write};

use serde_json::Value;

pub use super::cells::Cell;
pub use super::secrets::Hiding;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{FromRows, Table};
use crate::abap::types::Type;
use crate::engine::{Error, Kind, Result, Shape};

/// ABAP takes no longer literal.
const MAX_LITERAL_CHARACTERS: usize = 200;
const ROWS_PER_PAGE_WITH_TABLES: usize = 50;
const INITIAL_REFERENCE: &str = "(initial)";
/// What stands in a table's cell that SAP's answer lacks.
pub const NOT_READ: &str = "(not read)";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    Json,
    Abap,
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        let formats = [("csv", Self::Csv), ("json", Self::Json), ("abap", Self::Abap)];
        formats.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim())).map(|(_, format)| format)
    }
}

pub fn unwritable(error: io::Error) -> Error {
    Error::new(Kind::Refused, format!("The export cannot be written: {error}. Choose another file."))
}

impl Table {
    /// Reads and writes page by page, and reports how many rows are done.
    pub async fn export<W: Write>(
        &self,
        indexes: impl IntoIterator<Item = u64>,
        mut exporter: Exporter<W>,
        hiding: &mut Hiding,
        progress: impl Fn(u64),
    ) -> Result<FromRows<W>> {
        let columns = exporter.columns.clone();
        let has_tables = self.chosen(&columns).iter().any(|column| column.shape == Shape::Table);
        let page_size = if has_tables && exporter.format != Format::Csv {
            ROWS_PER_PAGE_WITH_TABLES
        } else {
            self.rows_per_page(columns.len()) as usize
        };

        let mut indexes = indexes.into_iter();
        let pages = std::iter::from_fn(|| {
            Some(Vec::from_iter(indexes.by_ref().take(page_size))).filter(|page| !page.is_empty())
        });
        // The next page is on its way while one is written.
        let mut pages = stream::iter(pages).map(|page| self.rows(page, &columns)).buffered(2);

        let mut done = 0;
        while let Some(rows) = pages.try_next().await? {
            done += rows.len() as u64;
            exporter.add(&self.cells(rows, &columns, exporter.format, hiding).await?).map_err(unwritable)?;
            progress(done);
        }
        Ok(self.result(exporter.finish().map_err(unwritable)?))
    }
}

/// Takes rows page by page, so that a table of any size can be written.
pub struct Exporter<W> {
    out: W,
    format: Format,
    columns: Vec<usize>,
    is_structured: bool,
    is_first: bool,
    /// Whether a cell has had no value that ABAP could be given.
    has_left_out: bool,
}

impl<W: Write> Exporter<W> {
    pub fn new(mut out: W, format: Format, table: &Table, columns: &[usize]) -> io::Result<Self> {
        match format {
            Format::Csv => write_csv(&mut out, [table.column_names(columns)])?,
            Format::Json => write!(out, "[")?,
            Format::Abap => write!(out, "VALUE #(")?,
        }
        let is_structured = table.is_structured;
        Ok(Self { out, format, columns: columns.into(), is_structured, is_first: true, has_left_out: false })
    }

    /// Takes what `Table::cells` gives.
    pub fn add(&mut self, rows: &[Cell]) -> io::Result<()> {
        if self.format == Format::Csv {
            return write_csv(&mut self.out, rows.iter().map(|row| fields(row).iter().map(|(_, cell)| csv_text(cell))));
        }
        for row in rows {
            if self.format == Format::Json {
                write!(self.out, "{}\n  ", if std::mem::take(&mut self.is_first) { "" } else { "," })?;
                serde_json::to_writer(&mut self.out, &json(row))?;
            } else {
                let row = match fields(row) {
                    [(_, whole_row)] if !self.is_structured => whole_row,
                    _ => row,
                };
                self.has_left_out |= lacks_value(row);
                write!(self.out, "\n  {}", abap_row(row))?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<W> {
        match self.format {
            Format::Csv => {}
            Format::Json => writeln!(self.out, "\n]")?,
            Format::Abap if self.has_left_out => {
                writeln!(self.out, " )\n\" References and cells that were not read are left out.")?;
            }
            Format::Abap => writeln!(self.out, " )")?,
        }
        self.out.flush().map(|()| self.out)
    }
}

fn write_csv(out: impl Write, records: impl IntoIterator<Item = impl IntoIterator<Item = String>>) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    for record in records {
        writer.write_record(record)?;
    }
    writer.flush()
}

fn fields(row: &Cell) -> &[(String, Cell)] {
    if let Cell::Structure(fields) = row { fields } else { &[] }
}

fn is_number(technical_type: &Type, value: &str) -> bool {
    technical_type.may_be_numeric() && value.parse::<f64>().is_ok()
}

fn csv_text(cell: &Cell) -> String {
    let text = match cell {
        Cell::Value { technical_type, text } if is_number(technical_type, text) => return text.clone(),
        Cell::Value { text, .. } | Cell::Shown(text) => text,
        Cell::Missing | Cell::Structure(_) | Cell::Table(_) => NOT_READ,
    };
    // A spreadsheet would run a text that starts like a formula.
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text.into() }
}

fn json(cell: &Cell) -> Value {
    match cell {
        Cell::Value { text, .. } | Cell::Shown(text) => text.as_str().into(),
        Cell::Missing => Value::Null,
        Cell::Structure(fields) => fields.iter().map(|(name, field)| (name.clone(), json(field))).collect(),
        Cell::Table(rows) => rows.iter().map(json).collect(),
    }
}

pub fn lacks_value(cell: &Cell) -> bool {
    match cell {
        Cell::Value { .. } => false,
        Cell::Shown(text) => text != INITIAL_REFERENCE,
        Cell::Missing => true,
        Cell::Structure(fields) => fields.iter().any(|(_, field)| lacks_value(field)),
        Cell::Table(rows) => rows.iter().any(lacks_value),
    }
}

fn abap_row(row: &Cell) -> String {
    match row {
        Cell::Structure(fields) => abap_list("(", abap_fields(fields)),
        _ => abap_list("(", abap_value(row).into_iter().collect()),
    }
}

fn abap_fields(fields: &[(String, Cell)]) -> Vec<String> {
    fields
        .iter()
        .filter_map(|(name, field)| Some(format!("{} = {}", name.to_lowercase(), abap_value(field)?)))
        .collect()
}

/// `None` for what cannot be written as a value, and so stays initial.
pub fn abap_value(cell: &Cell) -> Option<String> {
    match cell {
        Cell::Value { technical_type, text } => Some(literal(technical_type, text)),
        Cell::Structure(fields) => Some(abap_list("VALUE #(", abap_fields(fields))),
        Cell::Table(rows) => Some(abap_list("VALUE #(", rows.iter().map(abap_row).collect())),
        Cell::Shown(_) | Cell::Missing => None,
    }
}

/// A long list has a line for each item, since a line of ABAP holds 255 characters.
fn abap_list(opening: &str, items: Vec<String>) -> String {
    if items.is_empty() {
        return format!("{opening} )");
    }
    if items.iter().map(|item| item.len() + 1).sum::<usize>() <= MAX_LITERAL_CHARACTERS {
        return format!("{opening} {} )", items.join(" "));
    }
    let first_break = if opening == "(" { " " } else { "\n    " };
    format!("{opening}{first_break}{} )", items.join("\n    "))
}

fn literal(technical_type: &Type, value: &str) -> String {
    if is_number(technical_type, value) && value.parse::<i32>().is_ok() {
        return value.into();
    }
    if value.chars().nth(MAX_LITERAL_CHARACTERS).is_some() || value.contains(['\n', '\r', '\t']) {
        return templates(value);
    }
    let quote = if *technical_type == Type::String { "`" } else { "'" };
    format!("{quote}{}{quote}", value.replace(quote, &quote.repeat(2)))
}

/// A text that no literal can hold, as string templates joined by `&&`.
fn templates(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let mut templates = Vec::new();
    // An escape doubles a character.
    for some in characters.chunks(MAX_LITERAL_CHARACTERS / 2) {
        templates.push(format!("|{}|", some.iter().copied().map(escaped).collect::<String>()));
    }
    templates.join(" &&\n      ")
}

fn escaped(character: char) -> String {
    match character {
        '\n' => "\\n".into(),
        '\r' => "\\r".into(),
        '\t' => "\\t".into(),
        '|' | '{' | '}' | '\\' => format!("\\{character}"),
        _ => character.into(),
    }
}
