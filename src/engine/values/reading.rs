//! Asking for many variables in one round trip, and putting SAP's answers in their places.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use super::Values;
use super::expression::{Operands, OperandsReading};
use super::tree::TREE_ROWS;
use crate::adt::batch::{Answers, Batch, Part};
use crate::adt::variables::{self, Children};
use crate::engine::{Shape, Variable};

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

/// A name or an id without the `[]` of a table's body.
fn bare(id: &str) -> String {
    id.trim_end_matches("[]").to_uppercase()
}

pub(super) fn last_part(id: &str) -> String {
    bare(id).rsplit(['-', '>']).next().unwrap_or_default().to_owned()
}

impl Values {
    fn add(&mut self, found: Vec<Variable>) {
        self.variables.extend(found.into_iter().map(|variable| (variable.id.as_str().into(), variable.into())));
    }

    fn name(&mut self, name: &str, id: Option<&str>) {
        Arc::make_mut(&mut self.named).insert(name.into(), id.map(Arc::from));
    }

    pub(super) fn add_children(&mut self, parents: &IndexSet<String>, Children { variables, links }: Children) {
        let mut linked: HashMap<&str, Vec<Arc<str>>> = HashMap::new();
        for link in &links {
            linked.entry(&link.parent_id).or_default().push(link.child_id.as_str().into());
        }
        // With one parent, an answer without links is plain all the same.
        if parents.len() == 1 && links.is_empty() {
            linked.insert(&parents[0], variables.iter().map(|variable| variable.id.as_str().into()).collect());
        }
        self.add(variables);
        for parent in parents {
            let ids = linked.remove(parent.as_str());
            // A row whose own entry is missing is known by its components.
            if parent.ends_with(']') && self.is_unknown(parent) && ids.as_ref().is_some_and(|ids| !ids.is_empty()) {
                let row = Variable {
                    id: parent.clone(),
                    name: parent.clone(),
                    shape: Shape::Structure,
                    ..Variable::default()
                };
                self.add(vec![row]);
                self.name(parent, Some(parent));
            }
            let is_known = self.variables.get(parent.as_str()).is_some_and(|known| known.shape != Shape::Table);
            if ids.is_some() || is_known || parent.starts_with('@') {
                Arc::make_mut(&mut self.children).insert(parent.as_str().into(), ids.unwrap_or_default().into());
            }
        }
    }

    /// SAP drops the names that it does not know, and may answer an attribute under its object's id.
    pub(super) fn add_named(&mut self, names: &IndexSet<String>, found: Vec<Variable>) {
        let mut unclaimed: HashMap<String, &Variable> =
            found.iter().map(|variable| (variable.id.to_uppercase(), variable)).collect();
        let mut open: Vec<&String> = Vec::new();
        for name in names {
            match unclaimed.remove(&name.to_uppercase()) {
                Some(variable) => self.name(name, Some(&variable.id)),
                None => open.push(name),
            }
        }
        // A table may be answered with or without `[]`. Where both spellings come, they are its body and its header line.
        open.retain(|name| {
            let other = if name.ends_with("[]") { bare(name) } else { format!("{}[]", bare(name)) };
            let is_table = unclaimed.get(&other).is_some_and(|variable| variable.shape == Shape::Table);
            if is_table && let Some(table) = unclaimed.remove(&other) {
                self.name(name, Some(&table.id));
            }
            !is_table
        });
        for name in &open {
            let by_name =
                unclaimed.values().find(|variable| name.contains(['-', '>']) && bare(&variable.name) == bare(name));
            let by_last_part = unclaimed.values().find(|variable| last_part(&variable.id) == last_part(name));
            let is_ambiguous =
                || open.iter().any(|other| bare(other) != bare(name) && last_part(other) == last_part(name));
            // An ambiguous name stays unread, and is asked for by itself.
            if by_name.is_some() || by_last_part.is_none() || !is_ambiguous() {
                self.name(name, by_name.or(by_last_part).map(|variable| variable.id.as_str()));
            }
        }
        self.add(found);
    }

    fn link_rows(&mut self) {
        for table in self.variables.values().filter(|variable| variable.shape == Shape::Table) {
            let rows = (1..=table.rows.min(TREE_ROWS)).map(|index| {
                let asked = table.row_id(index);
                // A row that SAP has left out keeps its place, so that the others keep their numbers.
                Some(self.named.get(asked.as_str())?.clone().unwrap_or(asked.into()))
            });
            if let Some(rows) = rows.collect::<Option<Arc<[_]>>>() {
                Arc::make_mut(&mut self.children).insert(table.id.as_str().into(), rows);
            }
        }
    }
}
