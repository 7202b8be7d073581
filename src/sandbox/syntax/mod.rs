//! Compiles the sandbox's ABAP subset. It never fails: what it cannot read becomes an `Unsupported` that ends
//! a run only when the run gets there.

mod body;
mod cursor;
mod declaration;
mod expression;
mod program;
mod simple;
mod tree;

pub use cursor::Cursor;
pub use program::compile;
pub use tree::*;
