//! What expressions have read and computed. It is kept with the variables, under keys that no id of SAP's has.

use std::sync::Arc;

use indexmap::IndexSet;

use super::Values;
use crate::adt::variables::Variable;

/// Starts the id of a computed value.
pub const COMPUTED: char = '=';
/// Starts the key of what has been read only as an operand, which is listed nowhere.
pub(super) const OPERAND: char = '?';

impl Values {
    pub fn keep_computed(&mut self, expression: &str, result: Arc<Variable>) {
        Arc::make_mut(&mut self.named).insert(expression.into(), Some(result.id.as_str().into()));
        self.variables.insert(result.id.as_str().into(), result);
    }

    pub fn add_operands(&mut self, names: &IndexSet<String>, found: Vec<Variable>) {
        let mut apart = Values::default();
        apart.add_named(names, found);
        for (name, id) in apart.named.iter() {
            Arc::make_mut(&mut self.named).insert(format!("{OPERAND}{name}").into(), id.clone());
        }
        // A variable that has come by another way keeps the name that it has there.
        for (id, variable) in apart.variables {
            self.variables.entry(id).or_insert(variable);
        }
    }

    /// `None` if it has not been asked for, and `Some(None)` if SAP has not known it.
    pub fn operand(&self, name: &str) -> Option<Option<&Arc<Variable>>> {
        let id = self.named.get(format!("{OPERAND}{name}").as_str())?;
        Some(id.as_ref().and_then(|id| self.variables.get(id)))
    }

    /// Like `operand`, for the whole of a value that SAP has cut.
    pub fn uncut_operand(&self, id: &str) -> Option<Option<&Arc<Variable>>> {
        self.operand(&format!("{OPERAND}{id}"))
    }

    pub fn add_uncut_operand(&mut self, cut: &Variable, whole: Option<String>) {
        let id: Arc<str> = format!("{OPERAND}{OPERAND}{}", cut.id).into();
        Arc::make_mut(&mut self.named).insert(id.clone(), whole.is_some().then(|| id.clone()));
        if let Some(value) = whole {
            self.variables
                .insert(id.clone(), Variable { id: id.to_string(), value, is_cut: false, ..cut.clone() }.into());
        }
    }
}
