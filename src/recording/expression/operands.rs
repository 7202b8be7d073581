//! The operands of expressions: how they are asked for, and where they are kept.

use indexmap::IndexSet;

use crate::abap::path::Path;
use crate::adt::batch::{Answers, Batch, Part};
use crate::adt::variables;
use crate::adt::variables::Variable;
use crate::recording::Values;
use crate::recording::last_part;

/// As many as other clients are known to send in one request.
pub(super) const IDS_PER_REQUEST: usize = 500;

#[derive(Debug, Clone, Default)]
pub struct Operands {
    /// As ABAP code has them. SAP may answer under another id.
    pub(super) names: IndexSet<String>,
    /// Rows and their components, built on the id that SAP has given the table.
    pub(super) ids: IndexSet<String>,
    /// The ids of the structures whose components are wanted.
    pub structures: IndexSet<String>,
}

/// What has been put in a batch, and waits for its answers.
pub struct OperandsReading(Vec<(IndexSet<String>, Part<Vec<Variable>>)>);

impl Operands {
    pub fn named<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self { names: paths.into_iter().map(Path::to_string).collect(), ..Self::default() }
    }

    pub(super) fn add(&mut self, name: &str, is_id: bool) {
        let names = if is_id { &mut self.ids } else { &mut self.names };
        names.insert(name.into());
    }

    pub fn extend(&mut self, more: Self) {
        self.names.extend(more.names);
        self.ids.extend(more.ids);
        self.structures.extend(more.structures);
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.ids.is_empty() && self.structures.is_empty()
    }

    /// The answers to `LO_A->X` and `LO_B->X` cannot be told apart, so such names go in different parts of the batch.
    pub fn ask(&self, batch: &mut Batch) -> OperandsReading {
        let mut groups: Vec<IndexSet<String>> = Vec::new();
        for name in &self.names {
            let own = last_part(name);
            match groups.iter_mut().find(|group| group.iter().all(|other| last_part(other) != own)) {
                Some(group) => drop(group.insert(name.clone())),
                None => groups.push([name.clone()].into()),
            }
        }
        let ids = Vec::from_iter(self.ids.iter().cloned());
        groups.extend(ids.chunks(IDS_PER_REQUEST).map(|some| some.iter().cloned().collect()));

        let mut parts = Vec::new();
        for group in groups {
            let part = batch.add(variables::by_id(&Vec::from_iter(group.iter().cloned())));
            parts.push((group, part));
        }
        OperandsReading(parts)
    }
}

impl OperandsReading {
    /// Keeps whatever has been answered, even if a part has failed.
    pub fn add_to(self, values: &mut Values, answers: &mut Answers) -> crate::adt::Result<()> {
        let mut outcome = Ok(());
        for (names, part) in self.0 {
            match answers.take(part) {
                Ok(found) => values.add_operands(&names, found),
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }
}
