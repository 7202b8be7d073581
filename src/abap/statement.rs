//! The statements of a text that has no model.

use super::source::{RawStatement, split};

pub fn statements(text: &str) -> Vec<RawStatement<'_>> {
    split(text).filter(|statement| statement.is_closed).collect()
}
