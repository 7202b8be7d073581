//! Putting SAP's answers in their places.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use super::{TREE_ROWS, Values};
use crate::abap::path::{Path, Step};
use crate::adt::variables::{Children, Shape, Variable};

/// A name or an id without the `[]` of a table's body.
fn bare(id: &str) -> Path {
    Path::new(id.to_uppercase()).without_body()
}

/// SAP may answer for a name under an id that has only this in common with it.
pub fn last_part(id: &str) -> String {
    bare(id).last_part().into()
}

impl Values {
    fn add(&mut self, found: Vec<Variable>) {
        self.variables.extend(found.into_iter().map(|variable| (variable.id.as_str().into(), variable.into())));
    }

    fn name(&mut self, name: &str, id: Option<&str>) {
        Arc::make_mut(&mut self.named).insert(name.into(), id.map(Arc::from));
    }

    pub fn add_children(&mut self, parents: &IndexSet<String>, Children { variables, links }: Children) {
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
    pub fn add_named(&mut self, names: &IndexSet<String>, found: Vec<Variable>) {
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
            let other = if Path::new(*name).is_body() { bare(name) } else { bare(name).then(&Step::Body) };
            let is_table = unclaimed.get(other.as_str()).is_some_and(|variable| variable.shape == Shape::Table);
            if is_table && let Some(table) = unclaimed.remove(other.as_str()) {
                self.name(name, Some(&table.id));
            }
            !is_table
        });

        for name in &open {
            let by_name =
                unclaimed.values().find(|variable| !bare(name).is_root() && bare(&variable.name) == bare(name));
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

    /// Makes the first rows of each table, which have come by name, its children.
    pub fn link_rows(&mut self) {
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
