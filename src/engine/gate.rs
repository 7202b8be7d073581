//! The one gate for what leaves the debugger: to an AI, a ticket, a file or the traffic view.
//!
//! The person's own screen is no way out, and shows every value. docs/ai.md lists what may leave where.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Change, Engine, Exchange, Shape, Source, Variable};
use crate::adt;
use crate::config::Level;
use crate::secrets::{HIDDEN, Secrets, hide_whole, id_names_a_secret, names_a_secret};

/// In a result, these fields say where and what something is. A secret that happens to equal one must not garble it.
const STRUCTURAL_FIELDS: [&str; 22] = [
    "state",
    "reason",
    "error",
    "kind",
    "status",
    "allow",
    "severity",
    "id",
    "uri",
    "url",
    "object",
    "include",
    "at",
    "procedure",
    "class",
    "method",
    "type",
    "name",
    "columns",
    "package",
    "ID",
    "NAME",
];
/// Beside a variable's name, these fields hold its value.
const VALUE_FIELDS: [&str; 10] =
    ["value", "expected", "old", "hex", "a", "b", "VALUE", "HEX_VALUE", "oldValue", "currentValue"];
const NAME_FIELDS: [&str; 5] = ["name", "path", "variableName", "NAME", "ID"];
/// These fields hold ABAP.
const CODE_FIELDS: [&str; 3] = ["condition", "statement", "changed_by"];

const WITHHELD_QUERY: &str = "a query of the database, which needs level drive";

/// The gate as it stands at one moment, for one actor.
pub struct Gate {
    secrets: Secrets,
    may_read_database: bool,
}

/// The names that an AI has given in a call. It gets their values even if those are secret.
#[derive(Default)]
pub struct Asked(Vec<String>);

impl Asked {
    pub fn add(&mut self, name: &str) {
        if !name.is_empty() {
            self.0.push(comparable(name));
        }
    }

    fn has(&self, name: &str) -> bool {
        self.0.contains(&comparable(name))
    }
}

/// `me->mv_a` and `MV_A` are one name.
fn comparable(name: &str) -> String {
    name.to_uppercase().replace(' ', "").trim_start_matches("ME->").into()
}

impl Engine {
    pub fn gate(&self) -> Gate {
        Gate {
            secrets: self.traffic().secrets.so_far(),
            may_read_database: self.require_level(Level::Drive, "read the database").is_ok(),
        }
    }

    /// A recording from an earlier release may hold secrets, and has no traffic in which they could be seen.
    pub(super) fn note_secrets_in<'a>(&self, variables: impl Iterator<Item = &'a Arc<Variable>>) {
        for variable in variables {
            if variable.shape == Shape::Elementary && variable.has_secret_name() {
                self.traffic().secrets.note(&variable.value);
            }
        }
    }
}

impl Gate {
    pub fn into_secrets(self) -> Secrets {
        self.secrets
    }

    pub fn text(&self, text: &str) -> String {
        self.secrets.hide_in_text(text)
    }

    /// The value of the variable, field or column that has this name.
    pub fn value(&self, name: &str, value: &str) -> String {
        self.secrets.hide_in_value(name, value)
    }

    pub fn change(&self, change: &Change) -> Change {
        self.secrets.hide_in_change(change)
    }

    pub fn code(&self, code: &str) -> String {
        self.secrets.hide_in_code(code)
    }

    /// A statement that ends in `…` may have been cut inside a literal, which is then no longer seen to be one.
    pub fn shortened_code(&self, code: &str) -> String {
        match code.find(['\'', '`', '|']) {
            Some(first_quote) if code.ends_with('…') && names_a_secret(code) => format!("{}…", &code[..first_quote]),
            _ => self.text(&self.code(code)),
        }
    }

    /// The message of an assertion that has failed at this line. SAP puts the values that it has compared in brackets.
    pub fn assertion(&self, source: &Source, line: u32, message: &str) -> String {
        let is_about_secret = source.statement_lines(line).any(|line| names_a_secret(source.line(line)));
        match (message.find('['), message.rfind(']')) {
            (Some(start), Some(end)) if is_about_secret && start < end => {
                format!("{}{HIDDEN}{}", &message[..start], &message[end + 1..])
            }
            _ => message.into(),
        }
    }

    pub fn dump_text(&self, text: &str) -> String {
        adt::hide_in_dump(&self.secrets, text)
    }

    /// The lines from `first` to `last`. Their statements are read whole, since a name and its literal may stand apart.
    pub fn lines(&self, source: &Source, first: u32, last: u32) -> Vec<(u32, String)> {
        let (start, end) = source.lines_of_whole_statements(first..=last).into_inner();
        let code: Vec<&str> = (start..=end).map(|number| source.line(number)).collect();

        let shown = self.code(&code.join("\n"));
        let numbered = (start..).zip(shown.split('\n').map(String::from));
        numbered.filter(|(number, _)| (first..=last).contains(number)).collect()
    }

    /// The exchange as it may be shown or saved.
    pub fn exchange(&self, exchange: &Exchange) -> adt::traffic::Shown {
        let shown = exchange.shown(&self.secrets);
        if self.withholds(exchange) { shown.withheld(WITHHELD_QUERY) } else { shown }
    }

    /// A refused query's meaning may quote it.
    pub fn meaning(&self, exchange: &Exchange) -> String {
        if self.withholds(exchange) { WITHHELD_QUERY.into() } else { self.text(&exchange.meaning) }
    }

    /// The database's rows are for those who may query it themselves.
    fn withholds(&self, exchange: &Exchange) -> bool {
        exchange.is_query() && !self.may_read_database
    }

    /// Hides the secrets in what a tool gives an AI. Every text passes here, unless its field is known to hold no value.
    pub fn result(&self, result: &mut Value, asked: &Asked) {
        match result {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => {
                for item in items {
                    self.result(item, asked);
                }
            }
            Value::Object(fields) => self.fields(fields, asked),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    fn fields(&self, fields: &mut Map<String, Value>, asked: &Asked) {
        let names: Vec<&str> = NAME_FIELDS.iter().filter_map(|key| fields.get(*key)?.as_str()).collect();
        let is_structure = is_structure(fields);
        // To ask for a structure is not to ask for its secret field.
        let is_asked = !is_structure && names.iter().any(|name| asked.has(name));
        let has_secret_name = names.iter().any(|name| id_names_a_secret(name));
        // The hex of a value that holds a secret would give that away, and that of a structure holds all its fields.
        let holds_secret =
            VALUE_FIELDS.iter().filter_map(|key| fields.get(*key)?.as_str()).any(|text| self.secrets.are_in(text));
        let columns = column_names(fields);

        // A key may be a watch's expression.
        if fields.keys().any(|key| key.contains(['\'', '`', '|'])) {
            *fields = std::mem::take(fields).into_iter().map(|(key, field)| (self.code(&key), field)).collect();
        }

        for (key, field) in fields {
            let key = key.as_str();
            let is_value = VALUE_FIELDS.contains(&key);
            let is_hex = matches!(key, "hex" | "HEX_VALUE");
            if is_value && is_asked {
                continue;
            }

            if (is_value && has_secret_name) || (is_hex && (holds_secret || is_structure)) || names_a_secret(key) {
                if let Value::String(text) = field {
                    *text = hide_whole(text).into();
                }
            } else if key == "rows" && field.is_array() {
                self.rows(field, &columns, asked);
            } else if let Value::String(code) = field
                && CODE_FIELDS.contains(&key)
            {
                *code = self.shortened_code(code);
            } else if let Value::String(name) = field
                && key == "name"
            {
                // A watch is named by its expression.
                *name = self.code(name);
            } else if !STRUCTURAL_FIELDS.contains(&key) || field.is_object() {
                self.result(field, asked);
            }
        }
    }

    fn rows(&self, rows: &mut Value, columns: &[String], asked: &Asked) {
        for row in rows.as_array_mut().into_iter().flatten() {
            let cells = row["values"].as_array_mut().into_iter().flatten();
            for (cell, column) in cells.zip(columns) {
                if let Value::String(text) = cell
                    && !asked.has(column)
                {
                    *text = self.value(column, text);
                }
            }
        }
    }
}

/// The core tools sum a structure up as `{a, b}`, and what a reference points to as `→ {a, b}`.
fn is_structure(fields: &Map<String, Value>) -> bool {
    let text = |key| fields.get(key).and_then(Value::as_str).unwrap_or_default();
    text("META_TYPE") == "structure" || text("value").starts_with(['{', '→'])
}

fn column_names(fields: &Map<String, Value>) -> Vec<String> {
    let columns = fields.get("columns").and_then(Value::as_array).into_iter().flatten();
    columns.map(|column| column.as_str().unwrap_or_default().into()).collect()
}
