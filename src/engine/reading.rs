//! Asking for many variables in one round trip.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use super::values::{TREE_ROWS, Values};
use super::{Shape, Variable};
use crate::adt::batch::{Answers, Batch, Part};
use crate::adt::variables::{self, Children};

#[derive(Debug, Clone, Default)]
pub struct Wanted {
    pub parents: IndexSet<String>,
    pub names: IndexSet<String>,
}

/// What has been put in a batch, and waits for its answers.
pub struct Reading {
    children: Option<(Vec<String>, Part<Children>)>,
    named: Option<(Vec<String>, Part<Vec<Variable>>)>,
}

impl Wanted {
    /// A table has no children: its first rows are asked for by name.
    pub fn open(&mut self, variable: &Variable) {
        if variable.shape == Shape::Table {
            let rows = (1..=TREE_ROWS).map(|index| variable.row_id(index));
            self.names.extend(rows.clone());
            self.parents.extend(rows);
        } else {
            self.parents.insert(variable.id.clone());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parents.is_empty() && self.names.is_empty()
    }

    pub fn ask(self, batch: &mut Batch) -> Reading {
        let list = |ids: IndexSet<String>| Some(Vec::from_iter(ids)).filter(|ids| !ids.is_empty());
        Reading {
            children: list(self.parents).map(|ids| (ids.clone(), batch.add(variables::children(&ids)))),
            named: list(self.names).map(|ids| (ids.clone(), batch.add(variables::by_id(&ids)))),
        }
    }
}

impl Reading {
    /// Keeps whatever has been answered, even if a part has failed.
    pub fn add_to(self, values: &mut Values, answers: &mut Answers) -> crate::adt::Result<()> {
        let children = self.children.map(|(ids, part)| (ids, answers.take(part)));
        // Rows come by name, and must be known before they are given children.
        let named = self.named.map(|(names, part)| answers.take(part).map(|found| values.add_named(names, found)));
        let children = children.map(|(ids, found)| found.map(|found| values.add_children(ids, found)));
        values.link_rows();
        children.unwrap_or(Ok(())).and(named.unwrap_or(Ok(())))
    }
}

impl Values {
    fn add(&mut self, found: Vec<Variable>) {
        self.variables.extend(found.into_iter().map(|variable| (variable.id.as_str().into(), variable.into())));
    }

    pub(super) fn add_children(&mut self, parents: Vec<String>, Children { variables, links }: Children) {
        let mut linked: HashMap<&str, Vec<Arc<str>>> = HashMap::new();
        links.iter().for_each(|link| linked.entry(&link.parent_id).or_default().push(link.child_id.as_str().into()));
        if let ([parent], true) = (&parents[..], links.is_empty()) {
            linked.insert(parent, variables.iter().map(|variable| variable.id.as_str().into()).collect());
        }
        self.add(variables);
        for parent in &parents {
            // A row whose own entry is missing is known by its components.
            let is_row = parent.ends_with(']') && linked.contains_key(parent.as_str());
            if is_row && self.is_unknown(parent) {
                let row = Variable {
                    id: parent.clone(),
                    name: parent.clone(),
                    shape: Shape::Structure,
                    ..Variable::default()
                };
                self.add(vec![row]);
                Arc::make_mut(&mut self.named).insert(parent.as_str().into(), Some(parent.as_str().into()));
            }
            let is_childless = self.variables.get(parent.as_str()).is_some_and(|known| known.shape != Shape::Table);
            if let Some(ids) =
                linked.remove(parent.as_str()).or((is_childless || parent.starts_with('@')).then(Vec::new))
            {
                Arc::make_mut(&mut self.children).insert(parent.as_str().into(), ids.into());
            }
        }
    }

    /// SAP drops the names that it does not know, and may answer an attribute under its object's id.
    pub(super) fn add_named(&mut self, names: Vec<String>, found: Vec<Variable>) {
        let bare = |id: &str| id.trim_end_matches("[]").to_uppercase();
        let last = |id: &str| bare(id).rsplit(['-', '>']).next().unwrap_or_default().to_owned();
        let mut by_id: HashMap<String, &Variable> =
            found.iter().map(|variable| (variable.id.to_uppercase(), variable)).collect();
        let mut exact: Vec<_> = names.iter().map(|name| by_id.remove(&name.to_uppercase())).collect();
        // A table may be answered with or without `[]`. Where both spellings come, they are its body and its header line.
        for (name, own) in names.iter().zip(&mut exact).filter(|(_, own)| own.is_none()) {
            let other = if name.ends_with("[]") { bare(name) } else { format!("{}[]", bare(name)) };
            if by_id.get(&other).is_some_and(|variable| variable.shape == Shape::Table) {
                *own = by_id.remove(&other);
            }
        }
        for (name, own) in names.iter().zip(&exact) {
            let by_name =
                by_id.values().find(|variable| bare(&variable.name) == bare(name) && name.contains(['-', '>']));
            let by_last_part = || by_id.values().find(|variable| last(&variable.id) == last(name));
            let is_alone = || {
                names.iter().zip(&exact).filter(|(other, exact)| exact.is_none() && last(other) == last(name)).count()
                    == 1
            };
            let variable = match own.or(by_name.copied()) {
                // It stays unread, and is asked for by itself.
                None if by_last_part().is_some() && !is_alone() => continue,
                None => by_last_part().copied(),
                found => found,
            };
            Arc::make_mut(&mut self.named)
                .insert(name.as_str().into(), variable.map(|variable| variable.id.as_str().into()));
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
