//! Sorting. Only the keys are held, each row's as bytes that compare as the row does.

use std::fmt;

use super::{Column, Table};
use crate::abap::types::invert_sort_key;
use crate::engine::{Error, Result, typed};

/// A value that SAP has left out comes last in either direction.
const MISSING: u8 = u8::MAX;

/// The columns to sort by, the most significant first.
#[derive(Debug, Clone, PartialEq)]
pub struct Order(pub Vec<SortKey>);

/// It names its column, so that it outlives the table of one stop.
#[derive(Debug, Clone, PartialEq)]
pub struct SortKey {
    pub column: String,
    pub is_descending: bool,
}

impl Order {
    /// Takes `AMOUNT DESC, ID`, with or without the commas.
    pub fn parse(text: &str) -> Result<Self> {
        let text = typed("sort order", text, 1_000)?.to_uppercase();
        let mut keys: Vec<SortKey> = Vec::new();
        for part in text.split(',') {
            for (place, word) in part.split_whitespace().enumerate() {
                match (word, keys.last_mut()) {
                    ("ASC" | "ASCENDING", Some(_)) if place > 0 => {}
                    ("DESC" | "DESCENDING", Some(key)) if place > 0 => key.is_descending = true,
                    _ => keys.push(SortKey { column: word.into(), is_descending: false }),
                }
            }
        }
        if keys.is_empty() {
            return Err(Error::invalid("The sort order names no column. Write it like AMOUNT DESC, ID."));
        }
        Ok(Self(keys))
    }
}

impl fmt::Display for Order {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (place, SortKey { column, is_descending }) in self.0.iter().enumerate() {
            let separator = if place > 0 { ", " } else { "" };
            write!(formatter, "{separator}{column}{}", if *is_descending { " DESC" } else { "" })?;
        }
        Ok(())
    }
}

/// The keys of the rows that have been read so far.
pub(super) struct Keys {
    /// The table's columns whose values `add` takes.
    pub columns: Vec<usize>,
    /// Each column with whether it sorts descending.
    parts: Vec<(Column, bool)>,
    bytes: Vec<u8>,
    rows: Vec<KeyedRow>,
}

struct KeyedRow {
    index: u64,
    start: u32,
    end: u32,
}

impl Keys {
    pub fn new(order: &Order, table: &Table) -> Result<Self> {
        let mut keys = Self { columns: Vec::new(), parts: Vec::new(), bytes: Vec::new(), rows: Vec::new() };
        for key in &order.0 {
            let column = table.plain_column(&key.column)?;
            keys.columns.push(column);
            keys.parts.push((table.columns[column].clone(), key.is_descending));
        }
        Ok(keys)
    }

    pub fn add(&mut self, index: u64, values: &[Option<String>]) {
        let start = self.bytes.len();
        for ((column, is_descending), value) in self.parts.iter().zip(values) {
            let Some(value) = value else {
                self.bytes.push(MISSING);
                continue;
            };
            let mut key = column.value(value).sort_key();
            if *is_descending {
                invert_sort_key(&mut key);
            }
            self.bytes.extend(key);
        }
        // A survey gives up long before 4 GiB.
        self.rows.push(KeyedRow { index, start: start as u32, end: self.bytes.len() as u32 });
    }

    pub fn held_bytes(&self) -> usize {
        self.bytes.len() + self.rows.len() * size_of::<KeyedRow>()
    }

    /// The rows' indexes. Rows with equal keys stay in the table's order.
    pub fn into_sorted(mut self) -> Vec<u64> {
        self.rows.sort_unstable_by_key(|row| (&self.bytes[row.start as usize..row.end as usize], row.index));
        self.rows.iter().map(|row| row.index).collect()
    }
}

#[cfg(test)]
mod tests {
    use bigdecimal::BigDecimal;

    use super::*;
    use crate::abap::types::Type;

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn keys_sort_as_their_values_do(rows in proptest::collection::vec((-120..120i64, -2..4i64, "[aAb ä]{0,2}"), 0..40), falls: [bool; 2]) {
            let parts = vec![(Column::of_type("N", Type::Packed), falls[0]), (Column::of_type("T", Type::String), falls[1])];
            let mut keys = Keys { columns: Vec::new(), parts, bytes: Vec::new(), rows: Vec::new() };
            let mut expected = Vec::new();
            for (index, (units, scale, text)) in (1..).zip(rows) {
                let number = BigDecimal::new((units / 10).into(), scale);
                let sign = if units < 0 { "-" } else { "" };
                keys.add(index, &[Some(number.abs().to_plain_string() + sign), Some(text.clone())]);
                expected.push((index, number, text.to_lowercase()));
            }
            let directed = |ordering: std::cmp::Ordering, falls: bool| if falls { ordering.reverse() } else { ordering };
            expected.sort_by(|a, b| directed(a.1.cmp(&b.1), falls[0]).then(directed(a.2.cmp(&b.2), falls[1])));
            assert_eq!(keys.into_sorted(), expected.iter().map(|row| row.0).collect::<Vec<u64>>());
        }
    }
}
