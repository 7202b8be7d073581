//! Guessing which structures the next stop has, so that their previews come with the step. A wrong guess costs nothing.

use std::sync::Arc;

use indexmap::IndexSet;

use super::{RunSession, Step, Stop};
use crate::abap::flow::{Action, Form, Write};
use crate::abap::path::{self, Path};
use crate::abap::source::Procedure;
use crate::engine::values::Wanted;
use crate::engine::{Place, Shape, Source, SourceUri, Values};

// Beyond these, reading unasked would cost more than it saves.
const MAX_STRUCTURES: usize = 8;
const MAX_STRUCTURE_BYTES: u64 = 2_000;
const MAX_GUESSED_LINES: u32 = 300;
const MAX_REMEMBERED: usize = 24;
const MAX_GUESSED_PROCEDURES: usize = 40;

/// The ids of the structures met lately. They are asked for with each step, in case they are in view again.
#[derive(Default)]
pub struct KnownStructures(IndexSet<String>);

impl KnownStructures {
    pub fn note(&mut self, values: &Values) {
        self.0 = small_structures(values).into_iter().chain(std::mem::take(&mut self.0)).collect();
        self.0.truncate(MAX_REMEMBERED);
    }

    pub fn ids(&self) -> impl Iterator<Item = String> {
        self.0.iter().cloned()
    }
}

/// The ids to ask for as parents, so that small structures can be previewed.
fn small_structures(values: &Values) -> Vec<String> {
    let mut ids = Vec::new();
    let mut count = 0;
    for node in values.walk() {
        let variable = &node.variable;
        if node.path.has_row() || node.path.is_body() || node.path.is_target() || variable.length > MAX_STRUCTURE_BYTES
        {
            continue;
        }
        match variable.shape {
            // A field symbol that is not assigned yet may be a structure after the next step.
            Shape::Structure | Shape::Unknown => ids.push(variable.id.clone()),
            Shape::Reference => ids.extend([variable.id.clone(), format!("{}->*", variable.id)]),
            _ => continue,
        }
        count += 1;
        if count == MAX_STRUCTURES {
            break;
        }
    }
    ids
}

pub fn unread_structures(values: &Values) -> Wanted {
    Wanted::parents(small_structures(values).into_iter().filter(|id| values.child_ids(id).is_none()))
}

/// The variable that a write copies a row into. Most rows are structures.
fn work_area(write: &Write) -> Option<&str> {
    let Form::Copy(source) = &write.value.form else { return None };
    let is_row = source.steps().last().is_some_and(path::Step::is_row);
    (is_row && write.action == Action::Set && write.target.is_root()).then(|| write.target.root())
}

/// The root of a path that goes on with a component.
fn structure_of(path: &Path) -> Option<&str> {
    let has_component = matches!(path.first_step(), Some(path::Step::Component(_)));
    (has_component && !path.is_system_field()).then(|| path.root())
}

/// The variables of a procedure that are followed by a component, and its work areas.
fn structures_in(source: &Source, procedure: &Procedure) -> IndexSet<String> {
    let lines = procedure.first_line..=procedure.last_line.min(procedure.first_line + MAX_GUESSED_LINES);
    let mut structures = IndexSet::new();

    for flow in source.statements_in(lines).map(|statement| statement.flow()) {
        structures.extend(flow.writes.iter().filter_map(work_area).map(String::from));
        structures.extend(flow.variables().filter_map(structure_of).map(String::from));
        if structures.len() >= MAX_STRUCTURES {
            break;
        }
    }
    structures.truncate(MAX_STRUCTURES);
    structures
}

impl RunSession {
    /// A guess at the structures of the procedure that the move may end in.
    pub(super) fn structures_ahead(&self, step: &Step) -> IndexSet<String> {
        let mut guess = IndexSet::new();
        match step {
            Step::Into => guess = self.structures_of_called().unwrap_or_default(),
            Step::RunTo(source, line) => guess = self.structures_around(source, *line).unwrap_or_default(),
            Step::Continue => {
                for breakpoint in self.engine.read(|state| state.breakpoints.to_vec()).iter().rev() {
                    let around =
                        breakpoint.target.place().and_then(|(source, line)| self.structures_around(source, line));
                    guess.extend(around.unwrap_or_default());
                }
            }
            Step::Over | Step::Out | Step::JumpTo(..) => {}
        }
        guess.truncate(2 * MAX_STRUCTURES);
        guess
    }

    /// A guess for a run's first stop: what the last run had there, and what the procedure names.
    pub(super) fn structures_at_hit(&self) -> IndexSet<String> {
        let mut guess: IndexSet<String> = self.engine.core.sessions.first_structures.lock().ids().collect();
        let around = Place::parse(&self.hit.uri).and_then(|place| self.structures_around(&place.source, place.line()?));
        guess.extend(around.unwrap_or_default());
        guess
    }

    /// A batch of steps into calls may end in any procedure, and most calls stay within one object.
    pub(super) fn structures_of_object(&self) -> IndexSet<String> {
        let mut guess = IndexSet::new();
        let Some(uri) = self.earlier.back().and_then(|stop| stop.top().source.as_ref()) else { return guess };
        let includes = SourceUri::INCLUDES.into_iter().filter_map(|include| uri.with_include(include));
        for source in includes.filter_map(|include| self.engine.repository().cached_source(&include)) {
            for procedure in source.procedures.iter().take(MAX_GUESSED_PROCEDURES) {
                guess.extend(structures_in(&source, procedure));
            }
        }
        guess.truncate(MAX_REMEMBERED);
        guess
    }

    fn structures_around(&self, uri: &SourceUri, line: u32) -> Option<IndexSet<String>> {
        let source = self.engine.repository().cached_source(uri)?;
        Some(structures_in(&source, source.procedure_at(line)?))
    }

    fn structures_of_called(&self) -> Option<IndexSet<String>> {
        let top = self.earlier.back()?.top();
        let source = self.engine.repository().cached_source(top.source.as_ref()?)?;
        let called = source.procedures_called_in(top.line).next()?;
        Some(structures_in(&source, called))
    }

    /// For a run's first stop: the structures that were not guessed.
    pub(super) async fn read_structures_at(&mut self, stop: &mut Stop) {
        let Some(values) = stop.values.get_mut(&0).map(Arc::make_mut) else { return };
        self.list_nearby_globals(&stop.frames[0], values);
        *self.engine.core.sessions.first_structures.lock() =
            KnownStructures(IndexSet::from_iter(small_structures(values)));
        // The stop counts without the previews.
        drop(self.fetch(0, unread_structures(values), values).await);
    }
}
