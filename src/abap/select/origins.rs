//! Which fields of the dictionary the columns of a result come from.

use super::Select;
use super::pieces::{self, Piece};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Origins {
    /// Each table, and the name by which the statement calls it.
    tables: Vec<(String, String)>,
    /// Each name in the result, and what the list has for it, such as `A~KUNNR`. A star is named by itself.
    listed: Vec<(String, String)>,
}

impl Origins {
    /// In a UNION, the first SELECT names the columns.
    pub(super) fn of(select: &Select) -> Self {
        let mut origins = Self::default();
        let from = select.clause("FROM").map(|from| pieces::text(&from.pieces).to_uppercase()).unwrap_or_default();
        for source in from.split(" JOIN ") {
            match source.trim_start_matches(['(', ' ']).split(' ').collect::<Vec<_>>()[..] {
                [table, "AS", alias, ..] => origins.tables.push((table.into(), alias.into())),
                [table, ..] => origins.tables.push((table.into(), table.into())),
                [] => {}
            }
        }
        let list = select.clause("FIELDS").or(select.clause("SELECT"));
        for entry in list.map(|list| entries(&list.pieces)).unwrap_or_default() {
            let entry = entry.strip_prefix("DISTINCT ").unwrap_or(&entry);
            let (source, name) = entry.rsplit_once(" AS ").unwrap_or((entry, qualified(entry).1));
            origins.listed.push((name.into(), source.into()));
        }
        origins
    }

    /// What a column may be, each as `TABLE-FIELD`. None for one that is computed.
    pub fn fields(&self, column: &str) -> Vec<String> {
        let named = |wanted: &str| Vec::from_iter(self.listed.iter().filter(|(name, _)| name == wanted));
        let mut listed = named(column);
        if listed.is_empty() {
            listed = named("*");
        }
        let mut fields = Vec::new();
        for (_, source) in listed.into_iter().filter(|(_, source)| !source.contains([' ', '(', '\'', '`'])) {
            let (qualifier, field) = qualified(source);
            let field = if field == "*" { column } else { field };
            for (table, alias) in &self.tables {
                if qualifier.is_empty() || qualifier == alias {
                    fields.push(format!("{table}-{field}"));
                }
            }
        }
        fields
    }
}

/// What stands before and after the `~`.
fn qualified(source: &str) -> (&str, &str) {
    source.split_once('~').unwrap_or(("", source))
}

/// The texts between the commas that stand outside of parentheses, in upper case.
fn entries(list: &[Piece]) -> Vec<String> {
    let mut depth = 0;
    let is_between = |piece: &Piece| {
        depth += piece.nesting();
        depth == 0 && piece.is(",")
    };
    list.split(is_between).map(|entry| pieces::text(entry).to_uppercase()).collect()
}
