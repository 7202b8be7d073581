//! Every stop is kept with what was read there anyway, so that one can look back without running again.

mod changes;
mod file;
mod log;
mod origin;
mod queries;
mod reader;
mod store;
mod ticket;
mod writer;

pub(in crate::engine) use file::NOT_SAVED;
pub use log::{Log, LogLine};
pub use origin::{Concern, Origin, Start};
pub use queries::OutlineRow;
pub use reader::Loaded;
pub use store::{History, Past, Recording};
