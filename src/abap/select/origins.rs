//! Which fields of the dictionary the columns of a result come from.

use super::tree::{Branch, Source};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Origins {
    sources: Vec<Source>,
    listed: Vec<Listed>,
}

/// An entry in the list of columns. Both names are in upper case.
#[derive(Debug, Clone, PartialEq)]
struct Listed {
    /// The name in the result, or `*`.
    name: String,
    /// Such as `KUNNR`, `A~KUNNR` or `A~*`. `None` for what is computed.
    column: Option<String>,
}

impl Origins {
    pub(super) fn of(branch: &Branch) -> Self {
        let mut listed = Vec::new();
        for entry in &branch.columns {
            let column = entry.term.as_column().map(str::to_uppercase);
            listed.push(Listed { name: entry.name().unwrap_or_default(), column });
        }
        Self { sources: branch.sources.clone(), listed }
    }

    /// The tables that the columns may come from.
    pub fn tables(&self) -> Vec<&str> {
        self.sources.iter().map(|source| source.table.as_str()).collect()
    }

    /// What a column may be, each as `TABLE-FIELD`. None for one that is computed.
    pub fn fields(&self, name: &str) -> Vec<String> {
        let is_listed = self.listed.iter().any(|entry| entry.name == name);
        let entries = self.listed.iter().filter(|entry| entry.name == if is_listed { name } else { "*" });

        let mut fields = Vec::new();
        for column in entries.filter_map(|entry| entry.column.as_deref()) {
            let (qualifier, field) = column.split_once('~').unwrap_or(("", column));
            let field = if field == "*" { name } else { field };
            for Source { table, alias } in &self.sources {
                if qualifier.is_empty() || qualifier == alias {
                    fields.push(format!("{table}-{field}"));
                }
            }
        }
        fields
    }
}
