//! The compiled form of ABAP. Names are in upper case.

mod expression;
mod program;
mod sql;
mod statement;

pub use expression::*;
pub use program::*;
pub use sql::*;
pub use statement::*;

pub type Name = std::sync::Arc<str>;
pub type NameMap<T> = indexmap::IndexMap<Name, T, rustc_hash::FxBuildHasher>;
