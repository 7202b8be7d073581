//! Compiles ABAP. It never fails: what it cannot read becomes an `Unsupported`, which ends a run only when the run
//! gets there. Nothing here knows the runtime.

mod body;
mod cursor;
mod declaration;
mod program;
mod simple;
mod sql;
mod strings;
mod tables;
mod tree;

pub use cursor::Cursor;
pub use program::compile;
pub use sql::free_query;
pub use tree::*;
