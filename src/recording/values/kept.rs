//! The values that SAP has kept in a dump, as those of a frame.

use std::collections::HashMap;
use std::sync::Arc;

use super::{ROOT, TREE_ROWS, Values};
use crate::abap::path::Path;
use crate::adt::dump_text::KeptValue;
use crate::adt::variables::{Shape, Variable};

/// The one scope of such a frame, since a dump does not say where a variable is declared.
pub const KEPT: &str = "@KEPT IN THE DUMP";

/// By the name of a structure or a table.
pub type FieldNames = HashMap<String, Vec<String>>;

/// SAP lists its own helpers and the program's name beside the variables.
fn is_noise(name: &str) -> bool {
    name.contains('%')
        || Path::new(name).is_system_field()
        || name.starts_with("SYST") && name.contains('-')
        || name == "SPACE"
}

impl Values {
    pub fn kept_in_dump(
        variables: &[(String, KeptValue)],
        system_fields: &[(String, String)],
        fields: Option<&FieldNames>,
    ) -> Self {
        let mut values = Self::default();
        let mut listed = Vec::new();

        // A whole goes first, so that a component which SAP lists by itself is not listed twice.
        let mut variables: Vec<_> = variables.iter().filter(|(name, _)| !is_noise(name)).collect();
        variables.sort_by_key(|(name, _)| !Path::new(name.trim_end_matches("[]")).is_root());
        for (name, value) in variables {
            if !values.variables.contains_key(name.as_str()) {
                let fields = fields.and_then(|known| known.get(name)).map_or(&[][..], Vec::as_slice);
                listed.push(values.add_kept(name.clone(), name, value, fields));
            }
        }
        values.set_children(KEPT.into(), listed);
        values.set_children(ROOT.into(), vec![KEPT.into()]);

        for (name, text) in system_fields {
            values.add_kept(name.clone(), name, &KeptValue::Single { text: text.clone(), is_cut: false }, &[]);
        }
        values
    }

    /// Gives the id.
    fn add_kept(&mut self, id: String, name: &str, value: &KeptValue, fields: &[String]) -> Arc<str> {
        let mut variable = Variable { id, name: name.into(), is_read_only: true, ..Variable::default() };
        let mut parts = Vec::new();

        match value {
            KeptValue::Single { text, is_cut } => (variable.value, variable.is_cut) = (text.clone(), *is_cut),
            KeptValue::Object(text) => (variable.value, variable.shape) = (text.clone(), Shape::Object),
            // A value may hold a semicolon itself, so only equal counts tell which field is which.
            KeptValue::Structure(text) if text.split(';').count() != fields.len() => {
                variable.value = format!("{{{text}}}");
            }
            KeptValue::Structure(text) => {
                variable.shape = Shape::Structure;
                for (field, text) in fields.iter().zip(text.split(';')) {
                    let value = KeptValue::Single { text: text.into(), is_cut: false };
                    parts.push(self.add_kept(format!("{}-{field}", variable.id), field, &value, &[]));
                }
            }
            KeptValue::Table { count, rows } => {
                (variable.shape, variable.rows) = (Shape::Table, *count);
                for (number, row) in (1..).zip(rows) {
                    parts.push(self.add_kept(variable.row_id(number), name, row, fields));
                }
                parts.truncate(TREE_ROWS as usize);
            }
        }

        let id: Arc<str> = variable.id.as_str().into();
        if !parts.is_empty() {
            self.set_children(id.clone(), parts);
        }
        self.variables.insert(id.clone(), variable.into());
        id
    }

    fn set_children(&mut self, parent: Arc<str>, ids: Vec<Arc<str>>) {
        Arc::make_mut(&mut self.children).insert(parent, ids.into());
    }
}
