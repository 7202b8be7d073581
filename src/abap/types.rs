//! ABAP's types, the values that they hold, and the one way to compare two values.

mod compare;
mod value;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use compare::{Rules, are_same, contains_in_any_case, invert_sort_key};
pub use value::{Computed, TextType, Value, ValueError, length};

use super::expression::Access;

/// A type as the debugger names it. Files store SAP's word for it, so each type is read from and written as that text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Type {
    /// `c`
    Characters,
    String,
    /// `n`, which the dictionary calls NUMC.
    Digits,
    Date,
    Time,
    /// `x`
    Bytes,
    ByteString,
    Integer1,
    Integer2,
    Integer,
    Integer8,
    Packed,
    Float,
    Decfloat16,
    Decfloat34,
    /// `utclong`
    Timestamp,
    /// The result of a comparison, which only an expression has.
    Condition,
    Table(Access),
    /// A data reference, with the type of its target.
    ReferenceTo(Box<Type>),
    /// A data reference that points at nothing.
    InitialReference,
    /// SAP's word for anything else, such as a structure, a class or an enumeration.
    Other(String),
    /// SAP has named no type.
    #[default]
    Unnamed,
}

const REFERENCE_PREFIX: &str = "REF TO \\TYPE=";

/// SAP's words for the types. Where a type has several, the first is the one that is written.
static NAMES: [(&str, Type); 25] = [
    ("C", Type::Characters),
    ("I", Type::Integer),
    ("P", Type::Packed),
    ("CString", Type::String),
    ("N", Type::Digits),
    ("D", Type::Date),
    ("T", Type::Time),
    ("X", Type::Bytes),
    ("XString", Type::ByteString),
    ("b", Type::Integer1),
    ("INT1", Type::Integer1),
    ("s", Type::Integer2),
    ("INT2", Type::Integer2),
    ("INT8", Type::Integer8),
    ("8", Type::Integer8),
    ("F", Type::Float),
    ("DECFLOAT16", Type::Decfloat16),
    ("DECFLOAT34", Type::Decfloat34),
    ("UTCLONG", Type::Timestamp),
    ("condition", Type::Condition),
    ("Standard Table", Type::Table(Access::Standard)),
    ("Sorted Table", Type::Table(Access::Sorted)),
    ("Hashed Table", Type::Table(Access::Hashed)),
    ("Fref", Type::InitialReference),
    ("", Type::Unnamed),
];

impl Type {
    /// Takes SAP's word, such as `P`, `CString` or `REF TO \TYPE=I`.
    pub fn named(name: &str) -> Self {
        match name.strip_prefix(REFERENCE_PREFIX) {
            Some(target) => Self::ReferenceTo(Self::named_plainly(target).into()),
            None => Self::named_plainly(name),
        }
    }

    fn named_plainly(name: &str) -> Self {
        match NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((_, known)) => known.clone(),
            None => Self::Other(name.into()),
        }
    }

    /// The type of the value that SAP shows. For a data reference, that is the value of its target.
    pub fn of_shown_value(&self) -> &Self {
        match self {
            Self::ReferenceTo(target) => target,
            _ => self,
        }
    }

    /// Whether its values are text, however much they look like numbers.
    pub fn is_text(&self) -> bool {
        self.is_characters() || matches!(self, Self::Bytes | Self::ByteString | Self::Timestamp | Self::Condition)
    }

    /// Whether an offset counts characters in it.
    pub fn is_characters(&self) -> bool {
        matches!(self, Self::Characters | Self::String | Self::Digits | Self::Date | Self::Time)
    }

    /// No recording shows SAP's words for all numeric types, so an elementary type that is not known may be one.
    pub fn may_be_numeric(&self) -> bool {
        !self.is_text()
    }

    /// NUMC is text, but `7` and `0007` are the same value in it.
    pub fn compares_as_number(&self) -> bool {
        self.may_be_numeric() || *self == Self::Digits
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ReferenceTo(target) => write!(formatter, "{REFERENCE_PREFIX}{target}"),
            Self::Other(name) => formatter.write_str(name),
            _ => formatter.write_str(NAMES.iter().find(|(_, known)| known == self).map_or("", |(name, _)| name)),
        }
    }
}

impl From<String> for Type {
    fn from(name: String) -> Self {
        Self::named(&name)
    }
}

impl From<Type> for String {
    fn from(known: Type) -> Self {
        known.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_stored_as_saps_word_for_it() {
        let cases = [
            ("CString", Type::String),
            ("Hashed Table", Type::Table(Access::Hashed)),
            ("REF TO \\TYPE=I", Type::ReferenceTo(Type::Integer.into())),
            ("Structure: deep", Type::Other("Structure: deep".into())),
            ("", Type::Unnamed),
        ];
        for (word, known) in cases {
            assert_eq!(serde_json::from_value::<Type>(word.into()).unwrap(), known);
            assert_eq!(serde_json::to_value(known).unwrap(), word);
        }
    }
}
