//! The words that belong to the language.

use std::collections::HashSet;
use std::sync::LazyLock;

/// After these words, even a keyword is a name.
pub const BEFORE_A_NAME: [&str; 5] = ["METHOD", "METHODS", "CLASS-METHODS", "FORM", "PERFORM"];
pub const ASSIGNMENT_SIGNS: [&str; 7] = ["=", "?=", "+=", "-=", "*=", "/=", "&&="];

static KEYWORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| include_str!("keywords.txt").split_whitespace().collect());

/// `word` is in upper case.
pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(word)
}
