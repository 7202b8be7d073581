//! What the product knows about ABAP as text. Pure: no I/O.

pub mod expression;
pub mod highlight;
mod native;
pub mod outline;
pub mod select;
pub mod statement;
pub mod token;
pub mod usage;
pub mod value;
