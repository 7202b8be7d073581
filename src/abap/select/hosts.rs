//! What a SELECT takes from its program: host variables, ranges, and the table of FOR ALL ENTRIES.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::lines::literal;
use super::words::{self, Word};
use crate::abap::token::Kind;
use crate::abap::types::Type;

#[derive(Debug, Clone)]
pub struct Host {
    /// As it was written, without the `@`.
    pub text: String,
    /// In upper case, and without an offset.
    pub name: String,
    pub role: Role,
    /// If so, it is a column unless the program has such a variable.
    pub may_be_column: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Role {
    Variable,
    /// These characters of a variable.
    Part(Range<usize>),
    Expression,
    /// A part of the statement, such as in `WHERE (lv_condition)`.
    Dynamic,
    /// An internal table after FROM.
    Source,
}

/// The names of what has to be read from the program.
#[derive(Default)]
pub struct Needs {
    pub values: IndexSet<String>,
    /// Each internal table with its columns.
    pub tables: IndexMap<String, IndexSet<String>>,
}

/// What has been read from the program. Each error ends a sentence whose subject is the variable.
#[derive(Default)]
pub struct Known {
    pub values: HashMap<String, Result<HostValue, String>>,
    pub tables: HashMap<String, Result<Vec<HostRow>, String>>,
    /// Why a name is in neither.
    pub absence: String,
}

/// It has every column that `Select::needs` names for its table.
pub type HostRow = HashMap<String, HostValue>;

#[derive(Debug, Clone)]
pub struct HostValue {
    pub technical_type: Type,
    pub text: String,
    pub is_cut: bool,
}

impl Host {
    /// `words` are one operand, without its `@`.
    pub fn of(words: &[Word]) -> Self {
        let text = words::text(words);
        let joined: String = words.iter().map(|word| word.text.to_uppercase()).collect();
        let (name, rest) = joined.split_at(joined.find(['+', '(']).unwrap_or(joined.len()));
        let has_key = words.iter().any(|word| word.is("=") || matches!(word.kind, Kind::Text | Kind::String));

        let role = if name.is_empty() || has_key {
            Role::Expression
        } else if rest.is_empty() {
            Role::Variable
        } else {
            characters_of(rest).map_or(Role::Expression, Role::Part)
        };
        let name = if role == Role::Expression { text.clone() } else { name.trim_end_matches("[]").into() };
        Self { text, name, role, may_be_column: false }
    }

    /// `words` are a name with its parentheses.
    pub fn dynamic(words: &[Word]) -> Self {
        let text = words::text(words);
        Self { name: text.to_uppercase(), text, role: Role::Dynamic, may_be_column: false }
    }

    pub fn as_source(&self) -> Self {
        Self { role: Role::Source, ..self.clone() }
    }

    /// Why it is never filled in, as the end of a sentence about it.
    pub fn obstacle(&self) -> Option<&'static str> {
        match self.role {
            Role::Variable | Role::Part(_) => None,
            Role::Expression => Some("is an expression, and only variables are filled in"),
            Role::Dynamic => Some("is a dynamic part of the statement"),
            Role::Source => Some("is an internal table, which a query from outside the run cannot read"),
        }
    }

    /// With an `@`, a name that is left in the statement cannot be taken for a column.
    pub fn marked(&self) -> String {
        if self.role == Role::Dynamic { self.text.clone() } else { format!("@{}", self.text) }
    }

    /// The column that it names, if it is a component of this table.
    pub fn column_of(&self, table: &str) -> Option<&str> {
        let rest = self.name.strip_prefix(table)?;
        if rest.is_empty() { Some("TABLE_LINE") } else { rest.strip_prefix('-') }
    }
}

/// The characters that `+2(3)`, `+2` or `(3)` stand for.
fn characters_of(text: &str) -> Option<Range<usize>> {
    let (offset, length) = text.split_once('(').unwrap_or((text, "*)"));
    let offset = if offset.is_empty() { 0 } else { offset.strip_prefix('+')?.parse().ok()? };
    let length = if length == "*)" { usize::MAX } else { length.strip_suffix(')')?.parse().ok()? };
    Some(offset..length.saturating_add(offset))
}

impl HostValue {
    /// The error ends the sentence "a value that …".
    pub(super) fn literal(&self) -> Result<String, &'static str> {
        if self.is_cut {
            return Err("has been cut by SAP");
        }
        // These signs stand for characters that XML could not carry.
        if self.text.contains(|character| matches!(character, '\u{2400}'..='\u{241f}' | '\u{fffd}')) {
            return Err("holds a character that cannot be written");
        }
        if self.technical_type.may_be_numeric() && self.text.parse::<i32>().is_ok() {
            return Ok(self.text.clone());
        }

        let quoted = literal(&self.text)?;
        // Only a string literal keeps the blanks at its end.
        Ok(if self.text.ends_with(' ') { format!("`{}`", self.text.replace('`', "``")) } else { quoted })
    }

    pub(super) fn part(&self, characters: &Range<usize>) -> Result<Self, &'static str> {
        if !self.technical_type.is_characters() {
            return Err("has an offset, and is no text");
        }
        let mut text: String = self.text.chars().skip(characters.start).take(characters.len()).collect();
        if self.technical_type != Type::String {
            text.truncate(text.trim_end_matches(' ').len());
        }
        Ok(Self { text, ..self.clone() })
    }
}
