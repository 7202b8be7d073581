//! Where one recorded run parts from another, and what could not be compared.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use super::{Change, Frame, NOT_SAVED, Node, Recording, SeenTable, Stop, StopId, Values};
use crate::abap::path::Path;
use crate::abap::source::Anchor;
use crate::adt::variables::Shape;
use crate::secrets::HIDDEN;

const MAX_NAMED_DIFFERENCES: usize = 3;
const MAX_NAMED_GAPS: usize = 6;

pub struct Comparison {
    pub divergence: Option<Divergence>,
    /// What may differ unseen, up to the divergence. Each reads like `the rows of LT_ITEMS`.
    pub not_compared: Vec<String>,
}

pub struct Divergence {
    /// In this recording.
    pub stop: StopId,
    pub difference: String,
}

impl Comparison {
    /// For runs with no divergence.
    pub fn verdict(&self) -> String {
        if self.not_compared.is_empty() {
            return "The two runs agree in path and in every value that both have read.".into();
        }

        let mut gaps = self.not_compared[..self.not_compared.len().min(MAX_NAMED_GAPS)].join(", ");
        if self.not_compared.len() > MAX_NAMED_GAPS {
            gaps += &format!(" and {} more", self.not_compared.len() - MAX_NAMED_GAPS);
        }
        format!("The two runs agree in path and in what was compared. Not compared: {gaps}.")
    }
}

struct Comparer<'a> {
    own: &'a Recording,
    other: &'a Recording,
    /// Whether two places hold the same statement, by our position and the other run's line.
    same_places: HashMap<(String, u32), bool>,
    not_compared: IndexSet<String>,
}

impl Recording {
    /// Stops are paired in order. Only what was read in both runs can be compared.
    pub fn compare_with(&self, other: &Recording) -> Comparison {
        let mut comparer = Comparer { own: self, other, same_places: HashMap::new(), not_compared: IndexSet::new() };
        let divergence = comparer.first_divergence();
        Comparison { divergence, not_compared: comparer.not_compared.into_iter().collect() }
    }

    fn statement_at(&self, frame: &Frame) -> Option<String> {
        Some(self.source(frame.source.as_ref()?)?.line(frame.line).trim().into())
    }
}

impl Comparer<'_> {
    fn first_divergence(&mut self) -> Option<Divergence> {
        let forgotten = self.own.forgotten.max(self.other.forgotten);
        if forgotten > 0 {
            self.not_compared.insert(format!("the first {forgotten} stops, which are no longer kept"));
        }

        let mut theirs = self.other.stops.iter().skip(forgotten - self.other.forgotten);
        for own in self.own.stops.iter().skip(forgotten - self.own.forgotten) {
            let difference = match theirs.next() {
                Some(their) => self.difference(own, their),
                None => Some("The other run has no more stops from here on.".into()),
            };
            if let Some(difference) = difference {
                return Some(Divergence { stop: own.id, difference });
            }
        }

        let difference = format!("Only the other run stops again, at {}.", theirs.next()?.top().position());
        Some(Divergence { stop: self.own.stops.back()?.id, difference })
    }

    fn difference(&mut self, own: &Stop, their: &Stop) -> Option<String> {
        if !self.is_same_place(own.top(), their.top()) {
            return Some(self.describe_paths(own.top(), their.top()));
        }

        let mut changes = self.differing_values(own, their);
        changes.extend(self.differing_cells(own, their));
        let named = changes.iter().take(MAX_NAMED_DIFFERENCES);
        let sentences: Vec<_> = named
            .map(|Change { name, old, value }| format!("{name} is {value} here, and {old} in the other run."))
            .collect();
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    fn is_same_place(&mut self, here: &Frame, there: &Frame) -> bool {
        if here.source != there.source {
            return false;
        }
        let known = self.same_places.entry((here.position(), there.line));
        *known.or_insert_with(|| is_same_statement(self.own, here, self.other, there))
    }

    fn describe_paths(&self, here: &Frame, there: &Frame) -> String {
        let (own_place, their_place) = (here.position(), there.position());
        let plain = format!("The paths differ: this run is at {own_place}, the other at {their_place}.");
        let Some(uri) = here.source.as_ref().filter(|uri| Some(*uri) == there.source.as_ref()) else { return plain };

        match self.own.source(uri).zip(self.other.source(uri)) {
            None => format!("{plain} One of them lacks that source, so an edit may just have moved the line."),
            Some((own, their)) if own.text == their.text => plain,
            // After an edit, the line numbers alone say nothing.
            Some(_) => format!(
                "The paths differ: this run is at {own_place} `{}`, the other at {their_place} `{}` of its own source.",
                self.own.statement_at(here).unwrap_or_default(),
                self.other.statement_at(there).unwrap_or_default(),
            ),
        }
    }

    fn differing_values(&mut self, own: &Stop, their: &Stop) -> Vec<Change> {
        let (Some(own_values), Some(their_values)) = (read_values(own), read_values(their)) else {
            self.not_compared.insert(format!("the values at {}", own.top().position()));
            return Vec::new();
        };

        let their_nodes: HashMap<Path, Node> =
            their_values.walk().into_iter().map(|node| (node.path.clone(), node)).collect();
        let whole_tables = self.tables_compared_whole(own, their);
        for node in own_values.walk() {
            let gap = match their_nodes.get(&node.path) {
                Some(_) if whole_tables.contains(&node.path) => None,
                Some(other) => gap_in(own_values, &node).or_else(|| gap_in(their_values, other)),
                None => Some(node.path.into()),
            };
            self.not_compared.extend(gap);
        }

        let mut changes = own_values.changes_since(their_values);
        changes.retain(|change| is_known(&change.old) && is_known(&change.value) && !is_same_class(change));
        changes
    }

    /// The cells that were looked at in both runs, and differ.
    fn differing_cells(&self, own: &Stop, their: &Stop) -> Vec<Change> {
        let mut changes = Vec::new();
        for (own_table, their_table) in self.table_pairs(own, their) {
            let their_cells = their_table.cells();
            for ((row, column), value) in own_table.cells() {
                let Some(old) = their_cells.get(&(row, column)) else { continue };
                let name = format!("{}[{row}]-{column}", own_table.name);
                let change = Change { name, old: (*old).into(), value: value.into() };
                if *old != value && is_known(old) && is_known(value) && !is_same_class(&change) {
                    changes.push(change);
                }
            }
        }
        changes
    }

    /// The names of the tables of which both runs have every cell.
    fn tables_compared_whole(&self, own: &Stop, their: &Stop) -> Vec<Path> {
        let mut pairs = self.table_pairs(own, their);
        pairs.retain(|(own, their)| is_whole(own) && is_whole(their));
        pairs.into_iter().map(|(table, _)| Path::new(&*table.name)).collect()
    }

    fn table_pairs(&self, own: &Stop, their: &Stop) -> Vec<(Arc<SeenTable>, Arc<SeenTable>)> {
        let their_tables = self.other.tables_at(their);
        let mut pairs = Vec::new();
        for table in self.own.tables_at(own) {
            let other = their_tables.iter().find(|other| other.frame == table.frame && other.name == table.name);
            pairs.extend(other.map(|other| (table.clone(), other.clone())));
        }
        pairs
    }
}

fn read_values(stop: &Stop) -> Option<&Values> {
    stop.values.get(&0).map(|values| &**values).filter(|values| values.is_read())
}

fn is_whole(table: &SeenTable) -> bool {
    let cells = table.cells();
    cells.len() as u64 == table.cell_count() && cells.values().all(|text| is_known(text) && !text.ends_with('…'))
}

/// The part of a variable that a stop does not hold.
fn gap_in(values: &Values, node: &Node) -> Option<String> {
    let Node { path, variable } = node;
    if !is_known(&variable.value) {
        return Some(path.to_string());
    }
    if variable.is_cut {
        return Some(format!("{path} after character {}", variable.value.chars().count()));
    }
    if !node.can_open() {
        return None;
    }

    match (variable.shape, values.parts(node)) {
        (Shape::Table, rows) if rows.as_ref().map_or(0, Vec::len) as u64 == variable.rows => None,
        (Shape::Table, _) => Some(format!("the rows of {path} that were not viewed in both")),
        (_, Some(_)) => None,
        (_, None) => Some(format!("the parts of {path}")),
    }
}

/// A file holds no secret, and may hold no value at all.
fn is_known(value: &str) -> bool {
    !value.contains(NOT_SAVED) && !value.contains(HIDDEN)
}

/// Objects are numbered anew in each run, and read like `{O:12 ZCL_A}`.
fn is_same_class(change: &Change) -> bool {
    class_in(&change.old).is_some_and(|class| Some(class) == class_in(&change.value))
}

fn class_in(value: &str) -> Option<&str> {
    Some(value.strip_prefix("{O:")?.split_once(' ')?.1)
}

/// A fix between two runs moves the lines below it, and may rewrite a statement.
fn is_same_statement(own: &Recording, here: &Frame, other: &Recording, there: &Frame) -> bool {
    let sources = here.source.as_ref().and_then(|uri| own.source(uri).zip(other.source(uri)));
    let Some((own, their)) = sources.filter(|(own, their)| own.text != their.text) else {
        return here.line == there.line;
    };

    match Anchor::new(&their, there.line).find(&own, there.line) {
        Some(line) => line == here.line,
        None => here.procedure == there.procedure && Anchor::new(&own, here.line).find(&their, here.line).is_none(),
    }
}
