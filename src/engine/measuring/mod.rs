//! Measuring a run: where its time goes, and what its tests cover. Neither needs a listener.

mod causes;
mod coverage;
mod lines;
mod profile;
mod profiler;

use std::collections::HashMap;
use std::sync::Arc;

pub use coverage::Coverage;
pub use profile::{Access, CallTree, Hot, Profile};
pub use profiler::Profiler;

use super::{Error, SourceUri};

/// The lines that fixes from here have changed, by their numbers afterwards.
pub type Changes = HashMap<SourceUri, Vec<u32>>;

#[derive(Clone)]
pub enum Measurement {
    Profile(Arc<Profile>),
    Coverage(Arc<Coverage>),
}

#[derive(Clone, Default)]
pub struct Measurements {
    /// With why it has failed, if it has.
    latest: Option<Result<Measurement, Error>>,
    /// Rises with each.
    count: u64,
    is_of_last_launch: bool,
    changes: Changes,
    /// The run whose profile has been asked for, such as "the next transaction VA01".
    awaited: Option<String>,
}

impl Measurements {
    pub fn latest(&self) -> Option<&Result<Measurement, Error>> {
        self.latest.as_ref()
    }

    pub fn of_last_launch(&self) -> Option<&Result<Measurement, Error>> {
        self.latest.as_ref().filter(|_| self.is_of_last_launch)
    }

    pub(super) fn begin_launch(&mut self) {
        self.is_of_last_launch = false;
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn awaited(&self) -> Option<&str> {
        self.awaited.as_deref()
    }

    /// Whether a fix has changed the source since the latest measurement.
    pub fn is_outdated_for(&self, source: &SourceUri) -> bool {
        self.changes.contains_key(source)
    }

    pub fn is_outdated(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Of several fixes of one source, the lines of the last count.
    pub(super) fn note_fix(&mut self, changes: Vec<(SourceUri, Vec<u32>)>) {
        self.changes.extend(changes);
    }

    fn add(&mut self, outcome: Result<Measurement, Error>) {
        (self.latest, self.count) = (Some(outcome), self.count + 1);
        self.is_of_last_launch = false;
        self.changes.clear();
    }

    fn add_of_launch(&mut self, outcome: Result<Measurement, Error>) {
        self.add(outcome);
        self.is_of_last_launch = true;
    }
}

/// Such as `0.42 ms`, `17 ms` or `3.1 s`.
pub fn duration(microseconds: u64) -> String {
    let milliseconds = microseconds as f64 / 1e3;
    match microseconds {
        ..995 => format!("{milliseconds:.2} ms"),
        995..9_950 => format!("{milliseconds:.1} ms"),
        9_950..999_500 => format!("{milliseconds:.0} ms"),
        _ => format!("{:.1} s", milliseconds / 1e3),
    }
}
