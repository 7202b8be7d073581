//! Which statement has run just before a stop, and has changed a variable there.

use super::path::Path;
use super::source::SourceModel;

pub struct Writer {
    pub line: u32,
    pub text: String,
}

pub fn writers(source: &str, line: u32, variable: &str) -> Vec<Writer> {
    let model = SourceModel::parse(source.into());
    let found = model.last_writers(line, &Path::new(variable.to_uppercase()));
    found.into_iter().map(|statement| Writer { line: statement.first_line(), text: statement.text() }).collect()
}
