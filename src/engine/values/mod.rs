//! Variables: reading and writing them, expressions over them, and what differs between two.

mod differences;
mod inspect;
mod operands;
mod reading;
mod reasons;
mod watches;
mod write;

pub use differences::Diff;
pub use inspect::Followed;
pub use reading::{Reading, Wanted};
pub use watches::Watches;
pub use write::holds;

pub use crate::abap::path::ME;
pub use crate::recording::{
    At, Branch, Cells, Change, Expression, GLOBALS, LOCALS, NEARBY, NoValue, Node, Operands, PARAMETERS, ROOT,
    SYSTEM_FIELDS, Values, clean_expression, clean_name,
};
