//! Which rows of a table someone is looking for. SAP's own filter kills the debug session, so rows are tested here.

use std::cmp::Ordering;

use bigdecimal::BigDecimal;
use logos::Logos;
use wildmatch::WildMatchPattern;

use super::{Column, Table, column_named};
use crate::abap::types::Type;
use crate::abap::value::{constant, literal, number, number_in, stored_form, unquoted};
use crate::engine::{Error, Result, Shape, Values, typed};

#[derive(Debug, Clone)]
pub enum Filter {
    /// In lower case. It may stand anywhere in any column.
    Text(String),
    /// A row matches if all comparisons of one group hold: AND binds tighter than OR.
    Groups(Vec<Vec<Comparison>>),
    /// The rows that have just this value in a column, among those that another filter leaves.
    Exactly { column: usize, value: String, within: Option<Box<Filter>> },
}

#[derive(Debug, Clone)]
pub struct Comparison {
    column: usize,
    technical_type: Type,
    test: Test,
}

#[derive(Debug, Clone)]
enum Test {
    /// These hold the orderings of cell and value that pass.
    Number(&'static [Ordering], BigDecimal),
    Text(&'static [Ordering], String),
    Pattern(WildMatchPattern<'*', '+'>),
    /// In lower case.
    Contains(String),
}

#[derive(Logos, PartialEq, Clone, Copy)]
#[logos(skip r"\s+")]
enum Token {
    #[regex(r"[<>=!]+")]
    Operator,
    #[regex(r"'([^']|'')*'|`([^`]|``)*`")]
    Quoted,
    #[regex(r"(<[A-Za-z_/][A-Za-z0-9_/]*>|[^<>=!\s'`])([^<>=!\s]|->)*")]
    Word,
}

fn orderings(operator: &str) -> Option<&'static [Ordering]> {
    use Ordering::*;
    Some(match operator {
        "=" | "==" | "EQ" => &[Equal],
        "<>" | "!=" | "NE" => &[Less, Greater],
        "<" | "LT" => &[Less],
        "<=" | "LE" => &[Less, Equal],
        ">" | "GT" => &[Greater],
        ">=" | "GE" => &[Greater, Equal],
        _ => return None,
    })
}

/// A word of a condition.
struct Word<'a> {
    text: &'a str,
    is_variable: bool,
    /// Whether it stands on the left of its comparison.
    is_left: bool,
}

fn words_of(condition: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut place = 0;
    for (token, span) in Token::lexer(condition).spanned() {
        let text = &condition[span];
        let is_joint = text.eq_ignore_ascii_case("AND") || text.eq_ignore_ascii_case("OR");
        place = if is_joint { 0 } else { place + 1 };
        let is_name = token == Ok(Token::Word) && number(text).is_none() && constant(text).is_none();
        words.push(Word { text, is_variable: place == 1 || (place == 3 && is_name), is_left: place == 1 });
    }
    words
}

impl Filter {
    /// Takes `AMOUNT < 0 AND ID CP 'A*'`. Anything with no operator after its first word is a text to search for.
    pub fn parse(text: &str, table: &Table) -> Result<Self> {
        Self::parse_for(text, &table.columns, &table.name)
    }

    /// `owner` is what errors call the table.
    fn parse_for(text: &str, columns: &[Column], owner: &str) -> Result<Self> {
        let text = typed("filter", text, 1_000)?;
        let tokens: Vec<_> = Token::lexer(&text).spanned().map(|(token, span)| (token, &text[span])).collect();
        let compares = match tokens[..] {
            [(Ok(Token::Word), _), (Ok(Token::Operator), _), ..] => true,
            [(Ok(Token::Word), _), (_, word), ..] => {
                let word = word.to_uppercase();
                orderings(&word).is_some() || word == "CP" || word == "CS"
            }
            _ => false,
        };
        if !compares || columns.is_empty() {
            return Ok(Self::Text(unquoted(&text).to_lowercase()));
        }
        let words: Vec<&str> = tokens.into_iter().map(|(_, word)| word).collect();
        let mut groups = Vec::new();
        for group in words.split(|word| word.eq_ignore_ascii_case("OR")) {
            let comparisons = group.split(|word| word.eq_ignore_ascii_case("AND"));
            groups.push(comparisons.map(|words| Comparison::parse(words, columns, owner)).collect::<Result<_>>()?);
        }
        Ok(Self::Groups(groups))
    }

    /// The variables that a condition compares, in upper case. Fails if it is no condition.
    pub(in crate::engine) fn names_in(condition: &str) -> Result<Vec<String>> {
        let variables = words_of(condition).into_iter().filter(|word| word.is_variable);
        let names: Vec<String> = variables.map(|word| word.text.to_uppercase()).collect();
        let as_text = |name: &String| Column::of_type(name, "C");
        if let Self::Text(_) =
            Self::parse_for(condition, &names.iter().map(as_text).collect::<Vec<_>>(), "The condition")?
        {
            return Err(Error::invalid(format!("`{condition}` is not a condition. Write it like lv_total > 100.")));
        }
        Ok(names)
    }

    /// It does not hold where one of its variables is out of view.
    pub(in crate::engine) fn holds(condition: &str, values: &Values) -> Result<bool> {
        // The variables on the left are the columns of a table of one row, and those on the right become literals.
        let (mut columns, mut row, mut words) = (Vec::new(), Vec::new(), Vec::new());
        for word in words_of(condition) {
            let mut text = word.text.to_owned();
            if word.is_variable {
                let Some(node) = values.find(&text.to_uppercase()) else { return Ok(false) };
                let variable = node.variable;
                if word.is_left {
                    columns.push(Column {
                        shape: variable.shape,
                        ..Column::of_type(&node.path, &variable.technical_type.to_string())
                    });
                    row.push(Some(variable.value.clone()));
                } else {
                    text = format!("'{}'", variable.value.replace('\'', "''"));
                }
            }
            words.push(text);
        }
        Ok(Self::parse_for(&words.join(" "), &columns, "The condition")?.matches(&row))
    }

    /// The columns whose values `matches` takes, in that order.
    pub(super) fn columns(&self, columns: &[Column]) -> Vec<usize> {
        match self {
            Self::Text(_) => (0..columns.len()).filter(|index| columns[*index].shape == Shape::Elementary).collect(),
            Self::Groups(groups) => groups.iter().flatten().map(|comparison| comparison.column).collect(),
            Self::Exactly { column, within, .. } => {
                std::iter::once(*column).chain(within.iter().flat_map(|within| within.columns(columns))).collect()
            }
        }
    }

    /// A value that SAP has left out matches nothing.
    pub(super) fn matches(&self, mut values: &[Option<String>]) -> bool {
        let groups = match self {
            Self::Text(text) => return values.iter().flatten().any(|value| value.to_lowercase().contains(text)),
            Self::Groups(groups) => groups,
            Self::Exactly { value, within, .. } => {
                let is_within = within.as_ref().is_none_or(|within| within.matches(&values[1..]));
                return is_within && values[0].as_ref() == Some(value);
            }
        };
        for group in groups {
            let (own, rest) = values.split_at(group.len());
            if group.iter().zip(own).all(|(wanted, value)| value.as_ref().is_some_and(|value| wanted.holds(value))) {
                return true;
            }
            values = rest;
        }
        false
    }
}

impl Comparison {
    fn parse(words: &[&str], columns: &[Column], owner: &str) -> Result<Self> {
        let malformed = || {
            let what = match words {
                [] => "AND and OR need a comparison on each side".into(),
                _ => format!("`{}` is not a comparison", words.join(" ")),
            };
            Error::invalid(format!(
                "{what}. Write COLUMN = value (or <> < <= > >= CP CS), put a value with blanks in quotes, and join with AND or OR."
            ))
        };
        let [name, operator, value] = words else { return Err(malformed()) };
        let value = literal(value);
        let (column, operator) = (column_named(columns, name, owner)?, operator.to_uppercase());
        let technical_type = &columns[column].technical_type;
        let test = match (operator.as_str(), orderings(&operator), number_in(technical_type, &value)) {
            ("CP", ..) => Test::Pattern(WildMatchPattern::new_case_insensitive(&value)),
            ("CS", ..) => Test::Contains(value.to_lowercase()),
            (_, None, _) => return Err(malformed()),
            (_, Some(passing), Some(number)) if technical_type.compares_as_number() => Test::Number(passing, number),
            (_, _, None) if technical_type.may_be_numeric() && columns[column].shape == Shape::Elementary => {
                return Err(Error::invalid(format!(
                    "{} holds numbers, and `{value}` is not one. Write it like -12.50.",
                    name.to_uppercase()
                )));
            }
            (_, Some(passing), _) => {
                let stored = stored_form(technical_type, &value).map_err(|advice| {
                    Error::invalid(format!("{} cannot hold `{value}`. {advice}", name.to_uppercase()))
                })?;
                Test::Text(passing, stored.trim_end().to_lowercase())
            }
        };
        Ok(Self { column, technical_type: technical_type.clone(), test })
    }

    fn holds(&self, cell: &str) -> bool {
        match &self.test {
            Test::Number(passing, value) => {
                number_in(&self.technical_type, cell).is_some_and(|cell| passing.contains(&cell.cmp(value)))
            }
            Test::Text(passing, value) if self.technical_type == Type::Characters && is_padded(cell, value) => {
                passing.contains(&Ordering::Equal)
            }
            Test::Text(passing, value) => passing.contains(&cell.trim_end().to_lowercase().cmp(value)),
            Test::Pattern(pattern) => pattern.matches(cell),
            Test::Contains(part) => cell.to_lowercase().contains(part),
        }
    }
}

/// SAP stores a customer's or a document's number with zeros in front, and people type it without.
fn is_padded(cell: &str, typed: &str) -> bool {
    let is_number = !typed.is_empty() && !typed.starts_with('0') && typed.bytes().all(|byte| byte.is_ascii_digit());
    is_number && cell.trim_end().trim_start_matches('0') == typed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Kind;

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_filter_agrees_with_plain_comparisons(cell: i32, limit: i32, text in "[a-z' <=]{0,6}[a-z]", noise in "(A|B|AND|OR|CP|[<>=!'` ]|\\PC){0,12}") {
            let table = [Column::of_type("A", "I"), Column::of_type("B", "C")];
            let row = [cell.to_string(), text.clone()];
            let holds = |typed: &str| Filter::parse_for(typed, &table, "T").map(|filter| {
                filter.matches(&filter.columns(&table).into_iter().map(|index| Some(row[index].clone())).collect::<Vec<_>>())
            });
            let quoted = format!("'{}'", text.replace('\'', "''"));
            assert_eq!(holds(&format!("a<{limit} and b = {quoted}")), Ok(cell < limit));
            assert_eq!(holds(&format!("B <> {quoted} AND A = 0 OR A GE {limit}")), Ok(cell >= limit));
            for (typed, expected) in [("b CS '?'", false), ("b CS '*'", false), ("b CP '*?'", false), ("b CP '*+'", true), ("b <> abap_false", true)] {
                assert_eq!(holds(typed), Ok(expected), "{typed}");
            }
            assert!(holds(&noise).err().is_none_or(|error| error.kind == Kind::InvalidArguments));
        }
    }

    #[test]
    fn a_date_may_be_written_with_hyphens() {
        let table = [Column::of_type("DUE", "D")];
        let filter = Filter::parse_for("due = 2024-02-29", &table, "T").unwrap();
        assert!(filter.matches(&[Some("20240229".into())]) && !filter.matches(&[Some("20240301".into())]));
    }
}
