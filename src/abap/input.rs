//! A value that is given to a run: a text, or a structure or a table of them.

use super::flow::{Form, Operand};
use super::source::SourceModel;
use super::value::{constant, literal, quoted};

#[derive(Debug, Clone, PartialEq)]
pub enum Input {
    Text(String),
    Fields(Vec<(String, Input)>),
    Rows(Vec<Input>),
}

/// Whether it can be the name of a parameter, a component or a transaction.
pub fn is_name(text: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "_/".contains(letter);
    (1..=30).contains(&text.len())
        && text.chars().all(is_allowed)
        && !text.starts_with(|first: char| first.is_ascii_digit())
}

impl Input {
    /// A text, in quotes or not, or a `VALUE #( )` of literals. `None` for a `VALUE #( )` with anything else in it.
    pub fn typed(text: &str) -> Option<Self> {
        let text = text.trim();
        if !text.to_uppercase().starts_with("VALUE #(") {
            return Some(Self::Text(literal(text)));
        }

        let model = SourceModel::parse(format!("input = {text}."));
        let [statement] = model.statements().collect::<Vec<_>>()[..] else { return None };
        Self::of(&statement.flow().writes.first()?.value)
    }

    fn of(operand: &Operand) -> Option<Self> {
        Some(match &operand.form {
            Form::Literal(text) => Self::Text(text.replace("''", "'")),
            Form::Copy(name) => Self::Text(constant(name)?.into()),
            Form::Rows(rows) => Self::Rows(rows.iter().map(Self::of).collect::<Option<_>>()?),
            Form::Components(components) => {
                let field = |(name, value): &(super::path::Path, Operand)| {
                    is_name(name).then(|| Some((name.to_string(), Self::of(value)?)))?
                };
                Self::Fields(components.iter().map(field).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// As ABAP code, which `typed` reads again.
    pub fn code(&self) -> String {
        match self {
            Self::Text(text) => quoted(text),
            _ => format!("VALUE #( {} )", self.content()),
        }
    }

    /// What stands between the brackets of a `VALUE #( )`, or of a row in one.
    fn content(&self) -> String {
        let parts: Vec<String> = match self {
            Self::Text(_) => vec![self.code()],
            Self::Fields(fields) => {
                fields.iter().map(|(name, value)| format!("{} = {}", name.to_lowercase(), value.code())).collect()
            }
            Self::Rows(rows) => rows.iter().map(|row| format!("( {} )", row.content())).collect(),
        };
        parts.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_constructor_is_read_with_its_literals_and_nothing_else() {
        let rows =
            Input::typed("value #( ( id = -1 name = 'O''Neil' ) ( id = 2 place = VALUE #( city = `Ulm` ) ) )").unwrap();
        assert_eq!(
            rows.code(),
            "VALUE #( ( id = '-1' name = 'O''Neil' ) ( id = '2' place = VALUE #( city = 'Ulm' ) ) )"
        );
        assert_eq!(Input::typed(&rows.code()), Some(rows));
        assert_eq!(Input::typed("VALUE #( id = sy-uname )"), None);
        assert_eq!(Input::typed(" 'a = b' "), Some(Input::Text("a = b".into())));
    }
}
