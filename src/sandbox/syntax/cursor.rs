//! The cursor of the expression parser, which the parsers of statements add their methods to.

pub type Cursor<'a> = crate::abap::expression::Cursor<'a, super::TypeSpec>;
