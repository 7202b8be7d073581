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

pub use cursor::Cursor;
pub use tree::*;
pub use typing::{Access, KeySpec, Mention, PRIMARY_KEY, Role, Typing};
