//! The ABAP dictionary: data elements, structures, database tables and messages, as `assets/dictionary.toml` has them.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;

use super::repository::{RECORDED_PACKAGE, SYSTEM_PACKAGE};

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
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

impl DataType {
    pub fn name(self) -> String {
        format!("{self:?}").to_uppercase()
    }
}

#[derive(Clone, Copy)]
pub struct Elementary {
    pub data_type: DataType,
    /// In characters, digits or bytes.
    pub length: usize,
    pub decimals: i64,
}

/// A data element's type, length, decimals and label.
#[derive(Deserialize)]
struct DataElement(DataType, usize, i64, String);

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
pub struct DatabaseTable {
    label: String,
    /// ADT's type, for a view.
    kind: Option<String>,
    /// The source of a CDS view.
    text: Option<String>,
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
    alpha: Vec<String>,
    elements: HashMap<String, DataElement>,
    /// The fixed values of the domain that has a data element's name, with their labels.
    domains: BTreeMap<String, Vec<(String, String)>>,
    structures: HashMap<String, Vec<Field>>,
    table_types: HashMap<String, String>,
    tables: HashMap<String, DatabaseTable>,
    messages: BTreeMap<String, BTreeMap<String, String>>,
    services: Vec<Service>,
}

/// A part of a RAP service.
#[derive(Deserialize)]
struct Service {
    name: String,
    kind: String,
    label: String,
    text: String,
}

/// An object of the dictionary, as ADT lists it.
#[derive(Default)]
pub struct Entry {
    pub name: &'static str,
    /// ADT's type, such as `TABL/DT`.
    pub kind: &'static str,
    pub label: &'static str,
    pub fields: &'static [Field],
    /// How many of the first fields are the primary key.
    pub key: usize,
    /// Its source, unless that follows from its fields. For a service binding, the name of its service definition.
    pub text: Option<&'static str>,
}

impl Entry {
    fn new(name: &'static str, kind: &'static str, label: &'static str) -> Self {
        Self { name, kind, label, ..Self::default() }
    }

    pub fn package(&self) -> &'static str {
        if self.name.starts_with('Z') { RECORDED_PACKAGE } else { SYSTEM_PACKAGE }
    }

    /// Its name in SAP's cross reference.
    pub fn full_name(&self) -> String {
        let is_type = self.kind == "DTEL/DE" || !self.fields.is_empty();
        format!("\\{}:{}", if is_type { "TY" } else { &self.kind[..2] }, self.name)
    }

    pub fn uses(&self, other: &Entry) -> bool {
        let words = self.text.unwrap_or_default().split([' ', ';', '\n']);
        match other.kind {
            "DOMA/DD" => self.kind == "DTEL/DE" && self.name == other.name,
            "DTEL/DE" => self.fields.iter().any(|field| field.element == other.name),
            "BDEF/BDO" => false,
            _ => !std::ptr::eq(self, other) && words.into_iter().any(|word| word.eq_ignore_ascii_case(other.name)),
        }
    }
}

static DICTIONARY: LazyLock<Dictionary> =
    LazyLock::new(|| toml::from_str(include_str!("../../assets/dictionary.toml")).expect("a test reads this file"));

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(list_entries);

fn list_entries() -> Vec<Entry> {
    let mut all = Vec::new();
    for (name, table) in &DICTIONARY.tables {
        let named = Entry::new(name, table.kind.as_deref().unwrap_or("TABL/DT"), &table.label);
        all.push(Entry { fields: &table.fields, key: table.key, text: table.text.as_deref(), ..named });
    }
    for (name, fields) in &DICTIONARY.structures {
        all.push(Entry { fields, ..Entry::new(name, "TABL/DS", "") });
    }
    for (name, DataElement(.., label)) in &DICTIONARY.elements {
        all.push(Entry::new(name, "DTEL/DE", label));
    }
    for name in DICTIONARY.domains.keys() {
        let DataElement(.., label) = &DICTIONARY.elements[name];
        all.push(Entry::new(name, "DOMA/DD", label));
    }
    for name in DICTIONARY.messages.keys() {
        all.push(Entry::new(name, "MSAG/N", ""));
    }
    for service in &DICTIONARY.services {
        all.push(Entry { text: Some(&service.text), ..Entry::new(&service.name, &service.kind, &service.label) });
    }

    all.sort_by_key(|entry| (entry.name, entry.kind));
    all
}

pub fn entries() -> &'static [Entry] {
    &ENTRIES
}

pub fn entry(name: &str, kind: &str) -> Option<&'static Entry> {
    ENTRIES.iter().find(|entry| entry.name == name && entry.kind == kind)
}

/// The table, view or structure of this name.
pub fn with_fields(name: &str) -> Option<&'static Entry> {
    ENTRIES.iter().find(|entry| entry.name == name && !entry.fields.is_empty())
}

pub enum Definition {
    Element(Elementary),
    Structure(&'static [Field]),
    /// By the name of its rows' type.
    TableType(&'static str),
}

pub fn definition(name: &str) -> Option<Definition> {
    if let Some(DataElement(data_type, length, decimals, _)) = DICTIONARY.elements.get(name) {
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

/// Whether the data element is shown without its leading zeros.
pub fn has_alpha_exit(element: &str) -> bool {
    DICTIONARY.alpha.iter().any(|name| name == element)
}

pub fn table(name: &str) -> Option<&'static DatabaseTable> {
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
            let DataElement(_, length, _, label) = &DICTIONARY.elements[name];
            assert!(!label.is_empty() && values.iter().all(|(value, _)| value.len() <= *length), "{name}");
        }
        assert!(DICTIONARY.tables.values().all(|table| table.key <= table.fields.len() && !table.label.is_empty()));
    }
}
