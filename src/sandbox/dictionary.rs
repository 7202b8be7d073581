//! The ABAP dictionary: data elements, structures, database tables and messages, as `assets/dictionary.toml` has them.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum DataType {
    Char,
    Clnt,
    Cuky,
    Curr,
    Dats,
    Dec,
    Fltp,
    Int1,
    Int2,
    Int4,
    Lang,
    Numc,
    Quan,
    Raw,
    Strg,
    Tims,
    Unit,
}

#[derive(Clone, Copy)]
pub struct Elementary {
    pub data_type: DataType,
    /// In characters, digits or bytes.
    pub length: usize,
    pub decimals: i64,
}

/// Its type, length, decimals and label.
#[derive(Deserialize)]
struct Element(
    DataType,
    usize,
    i64,
    #[cfg_attr(not(test), expect(dead_code, reason = "nothing serves labels yet"))] String,
);

#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Field {
    pub name: String,
    pub element: String,
}

/// `NAME ELEMENT`, or one word for both.
impl From<String> for Field {
    fn from(text: String) -> Self {
        let (name, element) = text.split_once(' ').unwrap_or((&text, &text));
        Self { name: name.into(), element: element.into() }
    }
}

#[derive(Deserialize)]
pub struct Table {
    #[cfg_attr(not(test), expect(dead_code, reason = "nothing serves labels yet"))]
    pub label: String,
    /// Whether `SELECT` sees the rows of all clients.
    #[serde(default)]
    pub cross_client: bool,
    /// How many of the first fields are the primary key.
    pub key: usize,
    pub fields: Vec<Field>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Dictionary {
    elements: HashMap<String, Element>,
    /// The fixed values of the domain that has a data element's name, with their labels.
    domains: BTreeMap<String, Vec<(String, String)>>,
    structures: HashMap<String, Vec<Field>>,
    table_types: HashMap<String, String>,
    tables: HashMap<String, Table>,
    messages: BTreeMap<String, BTreeMap<String, String>>,
}

static DICTIONARY: LazyLock<Dictionary> =
    LazyLock::new(|| toml::from_str(include_str!("../../assets/dictionary.toml")).expect("a test reads this file"));

pub enum Definition {
    Element(Elementary),
    Structure(&'static [Field]),
    /// By the name of its rows' type.
    TableType(&'static str),
}

pub fn definition(name: &str) -> Option<Definition> {
    if let Some(Element(data_type, length, decimals, _)) = DICTIONARY.elements.get(name) {
        return Some(Definition::Element(Elementary { data_type: *data_type, length: *length, decimals: *decimals }));
    }
    if let Some(row) = DICTIONARY.table_types.get(name) {
        return Some(Definition::TableType(row));
    }
    // `CHAR20` and `NUMC4` exist for nearly every length.
    for (prefix, data_type) in
        [("CHAR", DataType::Char), ("TEXT", DataType::Char), ("NUMC", DataType::Numc), ("NUM", DataType::Numc)]
    {
        if let Some(length @ 1..=1024) = name.strip_prefix(prefix).and_then(|length| length.parse().ok()) {
            return Some(Definition::Element(Elementary { data_type, length, decimals: 0 }));
        }
    }
    let fields = DICTIONARY.structures.get(name).or(table(name).map(|table| &table.fields));
    fields.map(|fields| Definition::Structure(fields))
}

pub fn table(name: &str) -> Option<&'static Table> {
    DICTIONARY.tables.get(name)
}

/// The domains that have fixed values.
pub fn domains() -> &'static BTreeMap<String, Vec<(String, String)>> {
    &DICTIONARY.domains
}

/// The texts of each message class, by number.
pub fn messages() -> &'static BTreeMap<String, BTreeMap<String, String>> {
    &DICTIONARY.messages
}

pub fn message(class: &str, number: &str) -> Option<&'static str> {
    DICTIONARY.messages.get(class)?.get(number).map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_has_a_data_element_and_every_fixed_value_fits_its_own() {
        for field in
            DICTIONARY.structures.values().chain(DICTIONARY.tables.values().map(|table| &table.fields)).flatten()
        {
            assert!(definition(&field.element).is_some(), "{}", field.element);
        }
        for (name, values) in &DICTIONARY.domains {
            let Element(_, length, _, label) = &DICTIONARY.elements[name];
            assert!(!label.is_empty() && values.iter().all(|(value, _)| value.len() <= *length), "{name}");
        }
        assert!(DICTIONARY.tables.values().all(|table| table.key <= table.fields.len() && !table.label.is_empty()));
    }
}
