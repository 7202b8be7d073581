//! The stops of one run with the values that were read there, their file, and the questions that they can answer by
//! themselves. Nothing here starts a run or fetches anything.

mod changes;
mod comparing;
mod expression;
mod file;
mod hiding;
mod log;
mod outline;
mod reader;
mod stop;
mod table;
mod values;
mod writer;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

pub use changes::SeenChange;
pub use comparing::Comparison;
pub use expression::{Cells, Expression, Missing, NoValue, Operands, OperandsReading, clean_expression, clean_name};
pub use file::NOT_SAVED;
pub use log::{Log, LogLine};
pub use outline::OutlineRow;
pub use reader::{LoadError, Loaded};
pub use stop::{At, BreakpointId, Frame, Reason, RunId, Stop, StopId, TechnicalPosition};
pub use table::{Column, Row, SeenTable, WHOLE_ROW};
pub use values::*;
pub use writer::Surroundings;

use crate::adt::SourceUri;
use crate::adt::dumps::Dump;
pub use crate::repository::Source;

/// Rows beyond this are shown, and not kept.
const MAX_TABLE_BYTES_OF_A_STOP: usize = 8 << 20;

#[derive(Clone, Default)]
pub struct Recording {
    pub run: RunId,
    pub title: String,
    pub stops: VecDeque<Arc<Stop>>,
    /// How many stops before the first have been forgotten.
    pub forgotten: usize,
    /// As they were during the run. `None` for one that has not been fetched.
    pub sources: HashMap<SourceUri, Option<Arc<Source>>>,
    /// `None` for a recording from a file or from a dump.
    pub source_epoch: Option<u64>,
    /// What the stops take. Each is charged for what it does not share with the one before it, and the first for all.
    stop_bytes: usize,
    /// The rows that were looked at.
    tables: HashMap<StopId, Vec<Arc<SeenTable>>>,
    table_bytes: usize,
    /// The sources that have been asked for because a stop is in them.
    pub requested: HashSet<SourceUri>,
    /// The dump that its one stop has been made from, if no run was stopped for it.
    pub old_dump: Option<Arc<Dump>>,
}

/// A stop that has been kept, and its place in its run.
#[derive(Clone)]
pub struct Past {
    pub stop: Arc<Stop>,
    pub run: RunId,
    pub index: usize,
    pub count: usize,
    pub old_dump: Option<Arc<Dump>>,
}

impl Recording {
    pub fn new(run: RunId, title: String, source_epoch: u64) -> Self {
        Self { run, title, source_epoch: Some(source_epoch), ..Self::default() }
    }

    pub fn of_old_dump(run: RunId, dump: Dump, stop: Stop) -> Self {
        let mut recording =
            Self { run, title: format!("the dump {}", dump.error), old_dump: Some(dump.into()), ..Self::default() };
        recording.keep(stop.into());
        recording
    }

    pub fn index_of(&self, stop: StopId) -> Option<usize> {
        self.stops.binary_search_by_key(&stop, |known| known.id).ok()
    }

    pub fn past(&self, index: usize) -> Option<Past> {
        let (stop, old_dump) = (self.stops.get(index)?.clone(), self.old_dump.clone());
        Some(Past { stop, run: self.run, index, count: self.stops.len(), old_dump })
    }

    pub fn source(&self, uri: &SourceUri) -> Option<Arc<Source>> {
        self.sources.get(uri)?.clone()
    }

    pub fn source_uris(&self) -> Vec<SourceUri> {
        self.sources.keys().cloned().collect()
    }

    /// The sources whose text it has.
    pub fn sources_at_hand(&self) -> Vec<&Source> {
        self.sources.values().flatten().map(|source| &**source).collect()
    }

    /// The main source of the object with this name, if a stop is in it.
    pub fn object_named(&self, name: &str) -> Option<SourceUri> {
        self.sources.keys().find(|uri| uri.name() == name)?.with_include("main")
    }

    /// Roughly how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.stop_bytes
            + self.table_bytes
            + self.sources.values().flatten().map(|source| source.text.len()).sum::<usize>()
    }

    /// Adds the stop, or replaces it if more has been read there since.
    pub fn keep(&mut self, stop: Arc<Stop>) {
        let replaced = self.stops.pop_back_if(|last| last.id == stop.id);
        let previous = self.stops.back().map(Arc::as_ref);
        self.stop_bytes += stop.bytes_beyond(previous);
        self.stop_bytes -= replaced.map_or(0, |replaced| replaced.bytes_beyond(previous));
        self.stops.push_back(stop);
    }

    /// What the first stop shares with the second stays, and is charged to that one from now on.
    pub fn forget_first(&mut self) {
        let Some(first) = self.stops.pop_front() else { return };
        if let Some(second) = self.stops.front() {
            self.stop_bytes += second.bytes_beyond(None);
            self.stop_bytes -= second.bytes_beyond(Some(&first));
        }
        self.stop_bytes -= first.bytes_beyond(None);
        self.table_bytes -= bytes_of_tables(&self.tables.remove(&first.id).unwrap_or_default());
        self.forgotten += 1;
    }

    /// Adds rows to what has been seen of a table at a stop. `table` has none itself.
    pub fn add_rows(&mut self, stop: StopId, table: SeenTable, rows: &[Row], columns: &[usize]) {
        let tables = self.tables.entry(stop).or_default();
        let bytes_before = bytes_of_tables(tables);
        tables.retain(|known| known.revision >= table.revision);

        let known = tables.iter().position(|known| {
            known.frame == table.frame && known.revision == table.revision && known.name == table.name
        });
        let index = known.unwrap_or(tables.len());
        if known.is_none() {
            tables.push(table.into());
        }

        Arc::make_mut(&mut tables[index]).add(rows, columns, MAX_TABLE_BYTES_OF_A_STOP.saturating_sub(bytes_before));
        self.table_bytes = self.table_bytes + bytes_of_tables(tables) - bytes_before;
    }

    /// Leaves out those that were seen before a value was written.
    pub fn tables_at(&self, stop: &Stop) -> Vec<Arc<SeenTable>> {
        self.tables
            .get(&stop.id)
            .into_iter()
            .flatten()
            .filter(|table| table.revision == stop.revision)
            .cloned()
            .collect()
    }
}

fn bytes_of_tables(tables: &[Arc<SeenTable>]) -> usize {
    tables.iter().map(|table| table.bytes()).sum()
}
