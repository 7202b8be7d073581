//! The words that belong to the language.

use std::collections::HashSet;
use std::sync::LazyLock;

/// After these words, even a keyword is a name.
pub const BEFORE_A_NAME: [&str; 5] = ["METHOD", "METHODS", "CLASS-METHODS", "FORM", "PERFORM"];
pub const ASSIGNMENT_SIGNS: [&str; 7] = ["=", "?=", "+=", "-=", "*=", "/=", "&&="];
/// The operators that compare two values.
pub const ORDERING_OPERATORS: [&str; 7] = ["EQ", "NE", "LT", "LE", "GT", "GE", "BETWEEN"];
/// The operators that look for a text or a pattern in a value.
pub const SEARCH_OPERATORS: [&str; 9] = ["CP", "NP", "CS", "NS", "CO", "CN", "CA", "NA", "LIKE"];
/// The operators that also stand in plain sentences.
pub const EVERYDAY_OPERATORS: [&str; 8] = ["IS", "IN", "NOT", "LIKE", "CO", "CN", "CA", "NA"];
/// In a query, a table follows these.
pub const BEFORE_A_DATABASE_TABLE: [&str; 2] = ["FROM", "JOIN"];
const BUILT_IN_TYPES: &str =
    "C N D T I F P X B S INT8 STRING XSTRING DECFLOAT16 DECFLOAT34 UTCLONG ANY DATA OBJECT ABAP_BOOL";

static KEYWORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| include_str!("keywords.txt").split_whitespace().collect());

/// `word` is in upper case.
pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(word)
}

/// Whether every program knows a type of this name, so that the dictionary has none. `name` is in upper case.
pub fn is_built_in_type(name: &str) -> bool {
    BUILT_IN_TYPES.split(' ').any(|built_in| built_in == name)
}
