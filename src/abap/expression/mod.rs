//! Expressions and conditions: the one parser of the debugger and the sandbox, and the rules that both compute by.

pub mod arithmetic;
pub mod calendar;
mod clause;
mod constructor;
mod cursor;
#[cfg(test)]
pub mod fuzzing;
mod operand;
mod operator;
pub mod text;
mod tree;
mod typing;

use super::token::tokenize;
pub use cursor::Cursor;
pub use tree::*;
pub use typing::{Access, KeySpec, Mention, PRIMARY_KEY, Role, Typing};

/// Whether a program could hold this expression as it is written, so that SAP can take it too.
pub fn is_plain_abap(text: &str) -> bool {
    // The parser skips the `!` that may stand before a name, and so would read `!=` as `=`.
    let has_not_equal = tokenize(text).windows(2).any(|pair| pair[0].is("!") && pair[1].is("="));
    !has_not_equal && Cursor::<Typing>::parse(text).is_some()
}
