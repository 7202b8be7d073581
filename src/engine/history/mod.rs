//! Keeps the recordings of the last runs, fills them, and fetches or repeats what an explanation needs.

mod as_test;
mod files;
mod origin;
mod queries;
mod store;
mod test_values;
mod ticket;

pub use origin::{Concern, Course, Explanation, Origin, RecordedCall, Start, Suspect, Trail};
pub use store::History;

pub use crate::recording::{Loaded, Log, LogLine, NOT_SAVED, OutlineRow, Past, Recording, SeenChange};
