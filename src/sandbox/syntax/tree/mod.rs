//! The compiled form of ABAP. Names are in upper case.

mod program;
mod sql;
mod statement;

pub use program::*;
pub use sql::*;
pub use statement::*;

pub use crate::abap::expression::{
    Access, Argument, BitOperator, Call, Comparison, Constructor, Contents, Embedded, Expr, For, Form, GroupPart,
    Grouping, Item, Iteration, KeySpec, Mapping, Mention, MessageSource, Name, Operator, PRIMARY_KEY, Predicate, Raise,
    Receiver, Role, RowKey, Rows, Search, Typing,
};

pub type NameMap<T> = indexmap::IndexMap<Name, T, rustc_hash::FxBuildHasher>;
