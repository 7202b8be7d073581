//! Hiding the secrets in what a stop holds.

use std::sync::Arc;

use super::Change;
use crate::adt::variables::{Shape, Variable};
use crate::secrets::{HIDDEN, Secrets, id_names_a_secret, names_a_secret};

impl Variable {
    pub fn has_secret_name(&self) -> bool {
        names_a_secret(&self.name) || id_names_a_secret(&self.id)
    }
}

impl Secrets {
    pub fn hide_in_change(&self, Change { name, old, value }: &Change) -> Change {
        Change { name: name.clone(), old: self.hide_in_value(name, old), value: self.hide_in_value(name, value) }
    }

    /// Gives the same variable if it holds no secret.
    pub fn hide_in_variable(&self, variable: &Arc<Variable>) -> Arc<Variable> {
        let has_own_value = matches!(variable.shape, Shape::Elementary | Shape::Reference);
        let is_hidden_whole = has_own_value && variable.has_secret_name() && !variable.value.is_empty();
        let listed = variable.listed_value();
        let value = if is_hidden_whole { HIDDEN.into() } else { self.hide_in_text(&listed) };

        let has_hex_of_fields = variable.shape == Shape::Structure && !variable.hex.is_empty();
        if value == listed && !has_hex_of_fields {
            return variable.clone();
        }
        Variable { value, hex: String::new(), is_cut: false, ..(**variable).clone() }.into()
    }
}
