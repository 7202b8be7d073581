//! Variables: the tree of one frame, reading and writing it, and what differs between two.

mod branches;
mod diff;
mod differences;
mod expression;
mod inspect;
mod reading;
mod sharing;
mod tree;
mod variable;
mod watches;
mod write;

pub use branches::Branch;
pub use diff::Change;
pub use differences::Diff;
pub use expression::{Cells, Expression, NoValue, Operands, clean_expression};
pub use inspect::{At, Followed, clean_name};
pub use reading::{Reading, Wanted};
pub use sharing::Layout;
pub(in crate::engine) use sharing::bytes_of_text;
pub use tree::{Children, GLOBALS, LOCALS, ME, NEARBY, Named, Node, PARAMETERS, ROOT, SYSTEM_FIELDS, Values};
pub use watches::Watches;
