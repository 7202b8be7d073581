//! Programs with too many globals to read with every step. In them a step reads the ones that the code nearby names.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use indexmap::IndexSet;

use super::{Frame, RunSession, Stop};
use crate::abap::path::Step;
use crate::engine::values::Wanted;
use crate::engine::{GLOBALS, Source, Values};

/// Beyond this, reading them unasked would cost more than it saves.
const MAX_EAGER_GLOBALS: usize = 200;
pub const NEARBY_FOR_A_STEP: usize = 32;
pub const NEARBY_FOR_A_TRACE: usize = 128;
const LINES_NEXT: u32 = 3;
const LINES_AHEAD: u32 = 40;
const LINES_BEHIND: u32 = 10;
const MAX_CALLED_LINES: usize = 100;

/// The ids of the globals, by program, of the programs that have turned out to have many.
#[derive(Default)]
pub struct ManyGlobals(HashMap<String, HashSet<Arc<str>>>);

impl ManyGlobals {
    pub fn note(&mut self, stop: &Stop) {
        let globals = stop.values.get(&0).and_then(|values| values.child_ids(GLOBALS));
        if let Some(ids) = globals.filter(|ids| ids.len() > MAX_EAGER_GLOBALS) {
            self.0.insert(stop.top().program.clone(), ids.iter().cloned().collect());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, program: &str) -> bool {
        self.0.contains_key(program)
    }

    /// The globals of `program` that these lines name, in the order of the lines.
    fn named_in(&self, program: &str, source: &Source, lines: impl Iterator<Item = u32>) -> IndexSet<String> {
        let mut found = IndexSet::new();
        let Some(globals) = self.0.get(program) else { return found };

        for path in lines.flat_map(|line| source.paths_in(line)) {
            // A table with a header line is two globals.
            let variable = path.up_to(0);
            for id in [variable.clone(), variable.then(&Step::Body)] {
                if globals.contains(id.as_str()) {
                    found.insert(id.into());
                }
            }
        }
        found
    }
}

/// Of a very long statement, only the lines near `line`.
fn lines_of_statement(source: &Source, line: u32) -> RangeInclusive<u32> {
    let (first, last) = source.statement_lines(line).into_inner();
    first.max(line.saturating_sub(LINES_BEHIND))..=last.min(line.saturating_add(LINES_AHEAD))
}

/// The lines around a statement, those that are likely to run soonest first.
fn lines_around(source: &Source, line: u32) -> impl Iterator<Item = u32> {
    let (first, last) = lines_of_statement(source, line).into_inner();
    let called = source.procedures_called_in(line);
    let called_lines = called.flat_map(|procedure| procedure.first_line..=procedure.last_line).take(MAX_CALLED_LINES);

    (first..=last + LINES_NEXT)
        .chain(called_lines)
        .chain(first.saturating_sub(LINES_NEXT)..first)
        .chain(last..=last + LINES_AHEAD)
        .chain((first.saturating_sub(LINES_BEHIND)..first).rev())
}

impl RunSession {
    /// Empty for a frame whose program has few globals.
    pub(super) fn globals_near(&self, frame: &Frame, max: usize) -> IndexSet<String> {
        if !self.many_globals.has(&frame.program) {
            return IndexSet::new();
        }
        let Some(source) = frame.source.as_ref().and_then(|uri| self.engine.repository().cached_source(uri)) else {
            return IndexSet::new();
        };

        let mut names = self.many_globals.named_in(&frame.program, &source, lines_around(&source, frame.line));
        names.truncate(max);
        names
    }

    /// After a move to a place that could not be foreseen, the globals there take a second round trip.
    pub(super) async fn read_globals_at(&mut self, stop: &mut Stop) {
        let top = &stop.frames[0];
        let Some(uri) = top.source.as_ref().filter(|_| self.many_globals.has(&top.program)) else { return };
        let (Ok(source), Some(values)) = (self.engine.repository().source(uri).await, stop.values.get_mut(&0)) else {
            return;
        };

        let in_statement = self.many_globals.named_in(&top.program, &source, lines_of_statement(&source, top.line));
        if values.is_read() && in_statement.iter().any(|name| values.answer_to(name).is_none()) {
            let wanted = Wanted::names(self.globals_near(top, NEARBY_FOR_A_STEP));
            // The stop counts without them, and they are asked for again when they are shown.
            drop(self.fetch(0, wanted, Arc::make_mut(values)).await);
        }
    }

    /// Gives the globals that have been read a scope of their own, which is shown in place of all of them.
    pub fn list_nearby_globals(&self, frame: &Frame, values: &mut Values) {
        if let Some(globals) = self.many_globals.0.get(&frame.program)
            && values.is_read()
        {
            values.list_nearby(globals, &self.globals_near(frame, NEARBY_FOR_A_STEP));
        }
    }
}
