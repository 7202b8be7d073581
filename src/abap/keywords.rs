//! The words that belong to the language.

use std::collections::HashSet;
use std::sync::LazyLock;

static KEYWORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("../../assets/keywords.txt").split_whitespace().collect());

/// `word` is in upper case.
pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(word)
}
