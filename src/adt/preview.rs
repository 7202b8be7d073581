//! Rows of the database, through SAP's data preview. Send these on a stateless lane only: SAP generates a program for
//! each query, and a stateful session dumps after about 36 of them.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::call::{Query, Request};
use super::error::{Error, ErrorKind, Result};
use super::xml::mend_references;
use crate::abap::select;
use crate::abap::types::Type;

pub(super) const RESOURCE: &str = "/datapreview/freestyle";
const TABLE: &str = "application/vnd.sap.adt.datapreview.table.v1+xml";

/// SAP answers by column, and so the values are kept.
#[derive(Debug, Default)]
pub struct Rows {
    /// SAP's `totalRows`. It may be 0 though rows have come, and below an aggregate it counts the rows that went into it.
    pub counted: Option<u64>,
    /// The size of the answer.
    pub bytes: usize,
    pub columns: Vec<Column>,
}

#[derive(Debug, Default)]
pub struct Column {
    pub name: String,
    pub technical_type: Type,
    /// All values in one piece, since a `String` for each would take several times their size.
    text: String,
    ends: Vec<u32>,
}

impl Rows {
    pub fn count(&self) -> usize {
        self.columns.first().map_or(0, |column| column.ends.len())
    }

    /// `row` counts from 0. The value has no blanks at its end, and is empty if there is no such row or column.
    pub fn cell(&self, row: usize, column: &str) -> &str {
        self.column(column).and_then(|column| column.value(row)).unwrap_or_default().trim_end_matches(' ')
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))
    }
}

impl Column {
    /// As SAP has written it. `row` counts from 0.
    pub fn value(&self, row: usize) -> Option<&str> {
        let end = *self.ends.get(row)? as usize;
        let start = if row == 0 { 0 } else { self.ends[row - 1] as usize };
        Some(&self.text[start..end])
    }

    fn push(&mut self, value: &str) {
        self.text.push_str(value);
        // An answer has at most 64 MiB.
        self.ends.push(self.text.len() as u32);
    }
}

/// The text in quotes, to stand in a statement. Fails for a text that no literal can hold.
pub fn literal(text: &str) -> Result<String> {
    select::literal(text).map_err(|why| Error::new(ErrorKind::Refused, format!("SQL cannot take a value that {why}.")))
}

/// `statement` is one SELECT with no INTO, comment or final period. It may be of any length.
pub fn select(statement: &str, max_rows: u32) -> Query<Rows> {
    // SAP takes 0 for no limit.
    let max_rows = max_rows.max(1);
    let request = Request::post(RESOURCE).query("rowNumber", max_rows).accept(TABLE);
    request
        .body("text/plain; charset=utf-8", select::in_lines(statement))
        .reading(move |response| read(response.text()?, max_rows as usize))
        .explained(|rows| format!("{} rows", rows.count()))
        .read_only()
}

/// Takes the elements as they come, and builds no tree.
fn read(answer: &str, max_rows: usize) -> Result<Rows> {
    let answer = mend_references(answer);
    let mut reader = Reader::from_str(&answer);
    let mut rows = Rows { bytes: answer.len(), ..Rows::default() };
    let mut message = None;

    loop {
        let (tag, has_content) = match reader.read_event().map_err(Error::unreadable)? {
            Event::Start(tag) => (tag, true),
            Event::Empty(tag) => (tag, false),
            Event::End(tag) if tag.local_name().as_ref() == "tableData" => break,
            Event::Eof => return Err(Error::unreadable("it is no whole <tableData>")),
            _ => continue,
        };
        match tag.local_name().as_ref() {
            "data" => {
                let column = rows.columns.last_mut().ok_or_else(|| Error::unreadable("a value has no column"))?;
                if has_content {
                    let escaped = reader.read_text(tag.name()).map_err(Error::unreadable)?;
                    column.push(&quick_xml::escape::unescape(&escaped).map_err(Error::unreadable)?);
                } else {
                    column.push("");
                }
            }
            "metadata" => {
                let technical_type = technical_type(&attribute(&tag, "type"));
                rows.columns.push(Column { name: attribute(&tag, "name"), technical_type, ..Column::default() });
            }
            "totalRows" if has_content => {
                rows.counted = reader.read_text(tag.name()).map_err(Error::unreadable)?.trim().parse().ok();
            }
            "message" => message = Some((attribute(&tag, "text"), attribute(&tag, "severity"))),
            _ => {}
        }
    }

    // SAP refuses some queries inside an answer with status 200.
    if let Some((text, severity)) = message
        && (rows.columns.is_empty() || severity == "E")
    {
        return Err(Error::new(ErrorKind::Refused, format!("SAP refuses the query: {text}")));
    }
    limited(rows, max_rows)
}

fn limited(mut rows: Rows, max_rows: usize) -> Result<Rows> {
    let sent = rows.count();
    for column in &mut rows.columns {
        if column.ends.len() != sent {
            return Err(Error::unreadable("its columns differ in length"));
        }
        column.ends.truncate(max_rows);
        column.text.shrink_to_fit();
    }
    Ok(rows)
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    let found = tag.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name);
    found.and_then(|found| found.normalized_value(XmlVersion::Implicit1_0).ok()).unwrap_or_default().into()
}

/// The preview names a type by its letter in ABAP's type descriptions. What is not known is taken for text.
fn technical_type(letter: &str) -> Type {
    match letter {
        "N" => Type::Digits,
        "D" => Type::Date,
        "T" => Type::Time,
        "X" => Type::Bytes,
        "P" => Type::Packed,
        "F" => Type::Float,
        "I" | "b" | "s" => Type::Integer,
        "8" => Type::Integer8,
        "a" => Type::Decfloat16,
        "e" => Type::Decfloat34,
        "g" => Type::String,
        "y" => Type::ByteString,
        "p" => Type::Timestamp,
        _ => Type::Characters,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(total: u64, columns: &[&str]) -> String {
        let mut answer = format!("<p:tableData xmlns:p='p'><p:totalRows>{total}</p:totalRows>");
        for (index, values) in columns.iter().enumerate() {
            let metadata = format!("<p:metadata p:name='C{index}' p:type='C'/>");
            answer += &format!("<p:columns>{metadata}<p:dataSet>{values}</p:dataSet></p:columns>");
        }
        answer + "</p:tableData>"
    }

    #[test]
    fn values_stay_text() {
        let values = "<p:data>007</p:data><p:data/><p:data> a&lt;&amp;&#0;&#228; </p:data>";
        let rows = read(&answer(3, &[values]), 10).unwrap();
        assert_eq!([0, 1, 2, 3].map(|row| rows.cell(row, "c0")), ["007", "", " a<&␀ä", ""]);
    }

    #[test]
    fn an_answer_that_is_not_whole_is_no_result() {
        let whole = answer(1, &["<p:data>a</p:data>"]);
        for broken in [&whole[..whole.len() - 14], &answer(1, &["<p:data>a</p:data>", ""]), "<other/>", ""] {
            assert_eq!(read(broken, 10).unwrap_err().kind, ErrorKind::Unreadable, "{broken}");
        }
    }
}
