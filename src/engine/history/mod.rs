//! Every stop is kept with what was read there anyway, so that one can look back without running again.

mod changes;
mod comparing;
mod file;
mod log;
mod origin;
mod outline;
mod reader;
mod store;
mod ticket;
mod writer;

pub(in crate::engine) use file::NOT_SAVED;
pub use log::{Log, LogLine};
pub use origin::{Concern, Origin, Start};
pub use outline::OutlineRow;
pub use reader::Loaded;
pub use store::{History, Past, Recording};
