//! Asking for many variables in one round trip.

use std::sync::Arc;

use indexmap::IndexSet;

use super::Values;
use crate::adt::batch::{Answers, Batch, Part};
use crate::adt::variables::{self, Children};
use crate::engine::{Shape, Variable};
use crate::recording::TREE_ROWS;
use crate::recording::{Operands, OperandsReading};

#[derive(Debug, Clone, Default)]
pub struct Wanted {
    /// The ids of the scopes and variables whose children are wanted.
    pub parents: IndexSet<String>,
    pub names: IndexSet<String>,
    pub operands: Operands,
}

/// What has been put in a batch, and waits for its answers.
pub struct Reading {
    wanted: Wanted,
    children: Option<Part<Children>>,
    named: Option<Part<Vec<Variable>>>,
    operands: OperandsReading,
}

impl Wanted {
    pub fn parents(ids: impl IntoIterator<Item = String>) -> Self {
        Self { parents: ids.into_iter().collect(), ..Self::default() }
    }

    pub fn names(names: impl IntoIterator<Item = String>) -> Self {
        Self { names: names.into_iter().collect(), ..Self::default() }
    }

    /// The members of `scopes`, and the parts of `variables`.
    pub fn opening(variables: &[Arc<Variable>], scopes: &[String]) -> Self {
        let mut wanted = Self::parents(scopes.iter().cloned());
        for variable in variables {
            if variable.shape == Shape::Table {
                // A table has no children: its first rows are asked for by name.
                let rows = (1..=TREE_ROWS).map(|index| variable.row_id(index));
                wanted.names.extend(rows.clone());
                wanted.parents.extend(rows);
            } else {
                wanted.parents.insert(variable.id.clone());
            }
        }
        wanted
    }

    pub fn extend(&mut self, more: Self) {
        self.parents.extend(more.parents);
        self.names.extend(more.names);
        self.operands.extend(more.operands);
    }

    pub fn is_empty(&self) -> bool {
        self.parents.is_empty() && self.names.is_empty() && self.operands.is_empty()
    }

    pub fn ask(mut self, batch: &mut Batch) -> Reading {
        self.parents.extend(std::mem::take(&mut self.operands.structures));
        let list = |ids: &IndexSet<String>| Vec::from_iter(ids.iter().cloned());
        let children = (!self.parents.is_empty()).then(|| batch.add(variables::children(&list(&self.parents))));
        let named = (!self.names.is_empty()).then(|| batch.add(variables::by_id(&list(&self.names))));
        let operands = self.operands.ask(batch);
        Reading { wanted: self, children, named, operands }
    }
}

impl Reading {
    /// Keeps whatever has been answered, even if a part has failed.
    pub fn add_to(self, values: &mut Values, answers: &mut Answers) -> crate::adt::Result<()> {
        let children = self.children.map(|part| answers.take(part));
        let mut outcome = self.operands.add_to(values, answers);
        // Rows come by name, and must be known before they are given children.
        match self.named.map(|part| answers.take(part)) {
            Some(Ok(found)) => values.add_named(&self.wanted.names, found),
            Some(Err(error)) => outcome = Err(error),
            None => {}
        }
        match children {
            Some(Ok(found)) => values.add_children(&self.wanted.parents, found),
            Some(Err(error)) => outcome = Err(error),
            None => {}
        }
        values.link_rows();
        outcome
    }
}
