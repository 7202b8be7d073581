//! The variables that a line of source mentions.

use super::source::SourceModel;

pub fn names(line: &str) -> Vec<String> {
    SourceModel::parse(line.into()).paths_in(1).into_iter().map(String::from).collect()
}
