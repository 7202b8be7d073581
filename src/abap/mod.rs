//! What the product knows about ABAP as text. Pure: no I/O.

pub mod declarations;
pub mod effects;
pub mod expression;
pub mod flow;
pub mod highlight;
pub mod keywords;
pub mod names;
mod native;
pub mod outline;
pub mod predecessor;
pub mod scope;
pub mod select;
pub mod statement;
pub mod token;
pub mod types;
pub mod usage;
pub mod value;
