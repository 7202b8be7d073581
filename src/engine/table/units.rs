//! Which columns of a table hold the currency or the unit of an amount.
//!
//! SAP's answers do not say which field an amount refers to. So these are all the columns of the fitting kind.

use std::collections::HashMap;

use futures_util::future::join_all;

use super::{Column, Table};
use crate::abap::types::Type;
use crate::engine::{Engine, Shape};

/// The lengths of the dictionary's types UNIT and CUKY.
const KEY_LENGTHS: [u64; 3] = [2, 3, 5];
/// A column that the dictionary does not know is recognised by one of these, as a word of its name or its type's.
const CURRENCY_NAMES: [&str; 7] = ["WAERS", "WAERK", "HWAER", "CURRENCY", "CURRENCYCODE", "CURR", "CUKY"];
const UNIT_NAMES: [&str; 9] = ["MEINS", "MEINH", "VRKME", "ERFME", "BSTME", "GEWEI", "VOLEH", "UNIT", "UOM"];

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Currency,
    Unit,
}

/// The fields of each structure or table that has been looked up, with their data types.
type FieldTypes = HashMap<String, HashMap<String, String>>;

impl Engine {
    pub(super) async fn unit_columns(&self, table: &Table, amount: usize) -> Vec<usize> {
        let amount = &table.columns[amount];
        let has_decimals =
            matches!(amount.technical_type, Type::Packed | Type::Float | Type::Decfloat16 | Type::Decfloat34);
        let mut texts = table.all_columns();
        texts.retain(|index| is_text(&table.columns[*index]));
        if !has_decimals || texts.is_empty() {
            return Vec::new();
        }

        let fields = self.field_types_of(table).await;
        let lookups = texts.iter().map(|index| self.measure_in(table, &table.columns[*index], &fields));
        let (measures, amount_type) = tokio::join!(join_all(lookups), self.data_type(table, amount, &fields));
        let wanted = measures_of_amount(amount_type.as_deref());

        let mut units = Vec::new();
        for (index, measure) in texts.into_iter().zip(measures) {
            if measure.is_some_and(|measure| wanted.contains(&measure)) {
                units.push(index);
            }
        }
        // The currency of `PRICE-AMOUNT` is `PRICE-CURRENCY`, if there is one.
        if units.iter().any(|index| table.columns[*index].structure() == amount.structure()) {
            units.retain(|index| table.columns[*index].structure() == amount.structure());
        }
        units
    }

    /// One request for each table of a query, or for the type of an internal table's rows.
    async fn field_types_of(&self, table: &Table) -> FieldTypes {
        let mut fields = FieldTypes::new();
        for name in table.columns.iter().flat_map(|column| table.dictionary_names(column)) {
            if let Some((structure, _)) = name.split_once('-')
                && !fields.contains_key(structure)
            {
                fields.insert(structure.into(), self.repository().field_types(structure).await);
            }
        }
        fields
    }

    /// Such as `CURR(13,2)`.
    async fn data_type(&self, table: &Table, column: &Column, fields: &FieldTypes) -> Option<String> {
        match listed_type(table, column, fields) {
            Some(data_type) => Some(data_type.into()),
            None => self.repository().element_type(&column.type_name).await,
        }
    }

    async fn measure_in(&self, table: &Table, column: &Column, fields: &FieldTypes) -> Option<Measure> {
        let data_type = if KEY_LENGTHS.contains(&column.length) {
            self.data_type(table, column, fields).await
        } else {
            listed_type(table, column, fields).map(String::from)
        };
        match data_type.as_deref().map(kind_of) {
            Some("CUKY") => Some(Measure::Currency),
            Some("UNIT") => Some(Measure::Unit),
            _ => measure_by_name(column),
        }
    }
}

fn is_text(column: &Column) -> bool {
    column.shape == Shape::Elementary && matches!(column.technical_type, Type::Characters | Type::String)
}

fn listed_type<'a>(table: &Table, column: &Column, fields: &'a FieldTypes) -> Option<&'a str> {
    table.dictionary_names(column).iter().find_map(|name| {
        let (structure, field) = name.split_once('-')?;
        Some(fields.get(structure)?.get(field)?.as_str())
    })
}

/// `CURR` for `CURR(13,2)`.
fn kind_of(data_type: &str) -> &str {
    data_type.split('(').next().unwrap_or_default()
}

fn measures_of_amount(data_type: Option<&str>) -> &'static [Measure] {
    match data_type.map(|data_type| (kind_of(data_type), data_type.contains(','))) {
        Some(("CURR", _)) => &[Measure::Currency],
        Some(("QUAN", _)) => &[Measure::Unit],
        // A number with no decimals counts days or the like. One with decimals may be an amount, as in a BAPI.
        Some(("DEC", false)) => &[],
        _ => &[Measure::Currency, Measure::Unit],
    }
}

fn measure_by_name(column: &Column) -> Option<Measure> {
    // A name is about what its last word says: `DOC_CURRENCY` is a currency, and `CURRENCY_TEXT` is none.
    for name in [&column.name, &column.type_name] {
        let last_word = name.rsplit(['_', '-']).next().unwrap_or_default();
        if CURRENCY_NAMES.contains(&last_word) {
            return Some(Measure::Currency);
        }
        if UNIT_NAMES.contains(&last_word) {
            return Some(Measure::Unit);
        }
    }
    None
}
