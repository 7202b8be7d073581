//! Adding up a column exactly, and never euros and pounds without saying so.

use std::collections::BTreeMap;

use bigdecimal::BigDecimal;

#[derive(Debug, Clone, PartialEq)]
pub enum Sum {
    /// The rows have no currency or unit, or several such columns in each of which they agree.
    Plain(String),
    /// The rows have one column of currencies or units. The sums are in the order of its values.
    ByUnit { column: String, sums: Vec<UnitSum> },
    /// The rows have several such columns, so it is not known which is the amount's, and they differ in these.
    Mixed { sum: String, columns: Vec<String> },
}

#[derive(Debug, Clone, PartialEq)]
pub struct UnitSum {
    pub unit: String,
    pub sum: String,
    pub rows: u64,
}

/// The subtotals so far.
pub(super) struct Adder {
    unit_columns: Vec<String>,
    /// By the values that the rows have in the unit columns.
    subtotals: BTreeMap<Vec<String>, Subtotal>,
}

#[derive(Default)]
struct Subtotal {
    sum: BigDecimal,
    rows: u64,
}

impl Adder {
    pub fn new(unit_columns: Vec<String>) -> Self {
        Self { unit_columns, subtotals: BTreeMap::new() }
    }

    pub fn add(&mut self, amount: BigDecimal, units: Vec<String>) {
        let subtotal = self.subtotals.entry(units).or_default();
        subtotal.sum += amount;
        subtotal.rows += 1;
    }

    pub fn subtotal_count(&self) -> usize {
        self.subtotals.len()
    }

    pub fn finish(self) -> Sum {
        if let [column] = &self.unit_columns[..]
            && !self.subtotals.is_empty()
        {
            let mut sums = Vec::new();
            for (units, Subtotal { sum, rows }) in self.subtotals {
                sums.push(UnitSum { unit: units.concat(), sum: sum.to_plain_string(), rows });
            }
            return Sum::ByUnit { column: column.clone(), sums };
        }

        let sum = self.subtotals.values().map(|subtotal| &subtotal.sum).sum::<BigDecimal>().to_plain_string();
        let mut columns = Vec::new();
        for (place, column) in self.unit_columns.iter().enumerate() {
            let mut units = self.subtotals.keys().map(|units| &units[place]);
            if units.next().is_some_and(|first| units.any(|other| other != first)) {
                columns.push(column.clone());
            }
        }
        if columns.is_empty() { Sum::Plain(sum) } else { Sum::Mixed { sum, columns } }
    }
}
