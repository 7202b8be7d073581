//! One variable, as it is named and shown.

use crate::abap::expression::Access;
use crate::abap::path::{Path, Row, Step};
use crate::abap::types::Type;
use crate::adt::variables::{Shape, Variable};

/// How a table is shown in one line.
pub fn rows_text(rows: u64) -> String {
    format!("[{rows} row{}]", if rows == 1 { "" } else { "s" })
}

impl Variable {
    pub fn row_id(&self, index: u64) -> String {
        Path::new(&*self.id).then(&Step::Row(Row::Number(index))).into()
    }

    /// The name of a component or an attribute, without the path that SAP sometimes puts before it.
    pub fn own_name(&self) -> &str {
        self.name.rsplit(['-', '>']).next().unwrap_or_default().trim_end_matches("[]")
    }

    /// Whether it is the result of an expression, whose text is then its name.
    pub fn is_computed(&self) -> bool {
        self.id.starts_with(super::COMPUTED)
    }

    pub fn is_initial_reference(&self) -> bool {
        let is_initial = ["{O:INITIAL}", "{A:INITIAL}"].iter().any(|text| text.eq_ignore_ascii_case(&self.value));
        is_initial && matches!(self.shape, Shape::Object | Shape::Reference)
    }

    pub fn type_text(&self) -> String {
        let technical = self.technical_type.to_string();
        if !self.type_name.is_empty() && self.type_name != technical {
            return self.type_name.clone();
        }
        match (self.shape, &self.technical_type) {
            (Shape::Elementary, Type::Characters | Type::Digits | Type::Bytes | Type::Packed) => {
                format!("{technical}({})", self.length)
            }
            (Shape::Structure, _) => "structure".into(),
            (Shape::Table, Type::Table(Access::Sorted)) => "sorted table".into(),
            (Shape::Table, _) if self.is_hashed_table() => "hashed table".into(),
            (Shape::Table, _) => "table".into(),
            (Shape::Reference, Type::InitialReference) => "data reference".into(),
            _ => technical.replace("\\TYPE=", ""),
        }
    }

    /// SAP names the kind of a table in its type and in its value. No recording shows a hashed one, so either counts.
    pub fn is_hashed_table(&self) -> bool {
        self.shape == Shape::Table
            && (self.technical_type == Type::Table(Access::Hashed) || self.value.contains("Hashed"))
    }

    /// The value as far as SAP has listed it.
    pub fn listed_value(&self) -> String {
        format!("{}{}", self.value, if self.is_cut { "…" } else { "" })
    }

    /// The value in short, where it has parts.
    pub fn text(&self) -> String {
        match self.shape {
            Shape::Table => rows_text(self.rows),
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
