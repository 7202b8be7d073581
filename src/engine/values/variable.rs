//! One variable, as it is named and shown.

use crate::engine::{Shape, Variable};

impl Variable {
    pub fn row_id(&self, index: u64) -> String {
        format!("{}[{index}]", self.id.trim_end_matches("[]"))
    }

    /// The name of a component or an attribute, without the path that SAP sometimes puts before it.
    pub fn own_name(&self) -> &str {
        self.name.rsplit(['-', '>']).next().unwrap_or_default().trim_end_matches("[]")
    }

    pub(super) fn is_initial_reference(&self) -> bool {
        let is_initial = ["{O:INITIAL}", "{A:INITIAL}"].iter().any(|text| text.eq_ignore_ascii_case(&self.value));
        is_initial && matches!(self.shape, Shape::Object | Shape::Reference)
    }

    pub fn type_text(&self) -> String {
        match self.shape {
            _ if !self.type_name.is_empty() && self.type_name != self.technical_type => self.type_name.clone(),
            Shape::Elementary if matches!(&*self.technical_type, "C" | "N" | "X" | "P") => {
                format!("{}({})", self.technical_type, self.length)
            }
            Shape::Structure => "structure".into(),
            Shape::Table if self.technical_type.starts_with("Sorted") => "sorted table".into(),
            Shape::Table if self.technical_type.starts_with("Hashed") => "hashed table".into(),
            Shape::Table => "table".into(),
            // This is SAP's word for a data reference that points at nothing.
            Shape::Reference if self.technical_type == "Fref" => "data reference".into(),
            _ => self.technical_type.replace("\\TYPE=", ""),
        }
    }

    /// The value as far as SAP has listed it.
    pub fn listed_value(&self) -> String {
        format!("{}{}", self.value, if self.is_cut { "…" } else { "" })
    }

    /// The value in short, where it has parts.
    pub fn text(&self) -> String {
        match self.shape {
            Shape::Table => format!("[{} row{}]", self.rows, if self.rows == 1 { "" } else { "s" }),
            Shape::Structure => "{…}".into(),
            Shape::Unknown if self.value.is_empty() => "(not assigned)".into(),
            _ if self.is_initial_reference() => "(initial)".into(),
            // For a target with parts, SAP gives the name of its kind.
            Shape::Reference if self.value.starts_with("Structure: ") => "→ {…}".into(),
            Shape::Object => match (self.value.split_once(['*', '!']), self.value.rsplit_once('=')) {
                (Some((number, _)), Some((_, class))) => format!("{number} {class}"),
                _ => self.value.clone(),
            },
            _ => self.value.clone(),
        }
    }
}
