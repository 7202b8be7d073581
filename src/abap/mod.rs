//! What the product knows about ABAP as text. It does no I/O, and knows no system and no run.

pub mod diff;
pub mod expression;
pub mod flow;
mod grammar;
pub mod highlight;
pub mod input;
pub mod keywords;
pub mod names;
pub mod path;
pub mod scope;
pub mod select;
pub mod source;
pub mod token;
pub mod types;
pub mod value;
