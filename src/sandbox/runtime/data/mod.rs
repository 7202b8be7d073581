//! ABAP's types and values, and its rules for converting, comparing and formatting them. Nothing here runs code.

mod compare;
mod convert;
pub mod format;
pub mod number;
mod place;
mod types;
mod value;

pub use crate::abap::expression::{calendar, text};
pub use compare::{compare_alike, compare_in_turn};
pub use convert::{convert, convert_exactly};
pub use place::{Place, not_assigned};
pub use types::{Enumeration, Include, Key, KeyField, Kind, TableType, Type};
pub use value::{Table, TableRow, Typed, Value};
