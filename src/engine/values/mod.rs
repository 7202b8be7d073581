//! Variables: reading and writing them, expressions over them, and what differs between two.

mod differences;
mod expression;
mod inspect;
mod reading;
mod watches;
mod write;

pub use differences::Diff;
pub use expression::{Cells, Expression, NoValue, Operands, clean_expression};
pub use inspect::{Followed, clean_name};
pub use reading::{Reading, Wanted};
pub use watches::Watches;

pub use crate::abap::path::ME;
pub use crate::recording::{
    At, Branch, Change, GLOBALS, LOCALS, NEARBY, Node, PARAMETERS, ROOT, SYSTEM_FIELDS, Values, bytes_of_text,
};
