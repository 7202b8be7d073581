//! Rows of a table as text for other programs. Text stays text in each format.

use std::io::{self, Write};

use super::table::Column;
use super::{Engine, Error, Kind, Result, Row, Shape, Table};
use crate::abap::value::is_numeric;

/// ABAP takes no longer literal.
const MAX_LITERAL_CHARACTERS: usize = 200;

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

impl Engine {
    /// Reads and writes page by page, and reports how many rows are done.
    pub async fn export<W: Write>(
        &self,
        table: &Table,
        indexes: &[u64],
        mut exporter: Exporter<W>,
        progress: impl Fn(u64),
    ) -> Result<W> {
        let (mut done, columns) = (0, exporter.indexes.clone());
        for page in indexes.chunks(table.rows_per_page(columns.len()) as usize) {
            exporter.add(&self.rows(table, page.into(), &columns).await?).map_err(unwritable)?;
            done += page.len() as u64;
            progress(done);
        }
        exporter.finish().map_err(unwritable)
    }
}

/// Takes rows page by page, so that a table of any size can be written.
pub struct Exporter<W> {
    out: W,
    format: Format,
    indexes: Vec<usize>,
    columns: Vec<Column>,
    is_structured: bool,
    is_first: bool,
}

impl<W: Write> Exporter<W> {
    pub fn new(mut out: W, format: Format, table: &Table, indexes: &[usize]) -> io::Result<Self> {
        let columns: Vec<Column> = indexes.iter().map(|index| table.columns[*index].clone()).collect();
        match format {
            Format::Csv => write_csv(&mut out, [columns.iter().map(|column| column.name.clone())])?,
            Format::Json => write!(out, "[")?,
            Format::Abap => write!(out, "VALUE #(")?,
        }
        Ok(Self { out, format, indexes: indexes.into(), columns, is_structured: table.is_structured, is_first: true })
    }

    pub fn add(&mut self, rows: &[Row]) -> io::Result<()> {
        if self.format == Format::Csv {
            return write_csv(&mut self.out, rows.iter().map(|row| self.columns.iter().zip(&row.values).map(csv_cell)));
        }
        for row in rows {
            let cells = self.columns.iter().zip(&row.values);
            if self.format == Format::Json {
                let object: serde_json::Map<_, _> =
                    cells.map(|(column, value)| (column.name.clone(), value.as_str().into())).collect();
                write!(self.out, "{}\n  ", if std::mem::take(&mut self.is_first) { "" } else { "," })?;
                serde_json::to_writer(&mut self.out, &object)?;
            } else {
                let fields = cells.filter(|(column, _)| column.shape == Shape::Elementary).map(|(column, value)| {
                    match self.is_structured {
                        true => format!("{} = {}", column.name.to_lowercase(), literal(column, value)),
                        false => literal(column, value),
                    }
                });
                let fields: Vec<_> = fields.collect();
                let is_long = fields.iter().map(|field| field.len() + 1).sum::<usize>() > MAX_LITERAL_CHARACTERS;
                write!(self.out, "\n  ( {} )", fields.join(if is_long { "\n    " } else { " " }))?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<W> {
        match self.format {
            Format::Csv => {}
            Format::Json => writeln!(self.out, "\n]")?,
            Format::Abap => writeln!(self.out, " )")?,
        }
        self.out.flush().map(|()| self.out)
    }
}

fn write_csv(out: impl Write, records: impl IntoIterator<Item = impl IntoIterator<Item = String>>) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    records.into_iter().try_for_each(|record| writer.write_record(record))?;
    writer.flush()
}

fn is_number(column: &Column, value: &str) -> bool {
    is_numeric(&column.technical_type) && value.parse::<f64>().is_ok()
}

/// A spreadsheet would run a text that starts like a formula.
fn csv_cell((column, value): (&Column, &String)) -> String {
    let is_formula = value.starts_with(['\t', '\r']) || value.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula && !is_number(column, value) { format!("'{value}") } else { value.clone() }
}

fn literal(column: &Column, value: &str) -> String {
    if is_number(column, value) && value.parse::<i32>().is_ok() {
        return value.into();
    }
    let characters: Vec<char> = value.chars().collect();
    let is_plain = characters.len() <= MAX_LITERAL_CHARACTERS && !value.contains(['\n', '\r', '\t']);
    if is_plain {
        let quote = if column.technical_type == "CString" { "`" } else { "'" };
        return format!("{quote}{}{quote}", value.replace(quote, &quote.repeat(2)));
    }
    let escape = |character: &char| match character {
        '\n' => "\\n".into(),
        '\r' => "\\r".into(),
        '\t' => "\\t".into(),
        '|' | '{' | '}' | '\\' => format!("\\{character}"),
        _ => character.to_string(),
    };
    let templates = characters
        .chunks(MAX_LITERAL_CHARACTERS / 2)
        .map(|some| format!("|{}|", some.iter().map(escape).collect::<String>()));
    templates.collect::<Vec<_>>().join(" &&\n      ")
}
