//! Hiding secrets in the cells that are exported.

use indexmap::IndexSet;

use super::Table;
use super::cells::Cell;
use crate::engine::{Engine, Gate};

/// Hides the secrets in one export, and remembers where they were.
pub struct Hiding {
    gate: Gate,
    /// The columns that have been asked for by name, in upper case. They are exported as they are.
    asked: Vec<String>,
    /// The name of a table with no structure, which is all that says what its one column holds.
    name_of_rows: Option<String>,
    hidden: IndexSet<String>,
}

impl Engine {
    /// `asked` are the names by which someone has chosen the columns.
    pub fn hiding(&self, table: &Table, asked: &[String]) -> Hiding {
        Hiding::new(self.gate(), table, asked)
    }

    /// For cells whose own names say what they hold.
    pub(in crate::engine) fn hiding_by_paths(&self) -> Hiding {
        Hiding { gate: self.gate(), asked: Vec::new(), name_of_rows: None, hidden: IndexSet::new() }
    }
}

impl Hiding {
    fn new(gate: Gate, table: &Table, asked: &[String]) -> Self {
        let asked = asked.iter().map(|name| name.trim().to_uppercase()).collect();
        let name_of_rows = (!table.is_structured).then(|| table.name.clone());
        Self { gate, asked, name_of_rows, hidden: IndexSet::new() }
    }

    pub fn hide_in(&mut self, rows: &mut [Cell]) {
        for row in rows {
            self.hide_in_cell("", row);
        }
    }

    fn hide_in_cell(&mut self, path: &str, cell: &mut Cell) {
        match cell {
            Cell::Value { text, .. } | Cell::Shown(text) => {
                if self.asked.iter().any(|asked| asked == path) {
                    return;
                }
                let shown = match &self.name_of_rows {
                    Some(table) => self.gate.value(&format!("{table}-{path}"), text),
                    None => self.gate.value(path, text),
                };
                if shown != *text {
                    *text = shown;
                    self.hidden.insert(path.into());
                }
            }
            Cell::Structure(fields) => {
                for (name, field) in fields {
                    let separator = if path.is_empty() { "" } else { "-" };
                    self.hide_in_cell(&format!("{path}{separator}{name}"), field);
                }
            }
            Cell::Table(rows) => {
                for row in rows {
                    self.hide_in_cell(path, row);
                }
            }
            Cell::Missing => {}
        }
    }

    /// A sentence that names the columns in which something has been hidden, if there are any.
    pub fn remark(&self) -> Option<String> {
        let columns = Vec::from_iter(self.hidden.iter().map(String::as_str)).join(", ");
        (!columns.is_empty()).then(|| format!("Secrets are hidden in {columns}. Choose a column by name to export it."))
    }
}
