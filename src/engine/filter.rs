//! Which rows of a table someone is looking for. SAP's own filter kills the debug session, so rows are tested here.

use std::cmp::Ordering;

use bigdecimal::BigDecimal;
use logos::Logos;
use wildmatch::WildMatchPattern;

use super::error::typed;
use super::table::Column;
use super::{Error, Node, Result, Shape, Table, Values};
use crate::abap::value::{compares_as_number, constant, is_numeric, literal, number, number_in, stored_form, unquoted};

#[derive(Debug, Clone)]
pub enum Filter {
    /// In lower case. It may stand anywhere in any column.
    Text(String),
    /// A row matches if all comparisons of one group hold: AND binds tighter than OR.
    Groups(Vec<Vec<Comparison>>),
}

#[derive(Debug, Clone)]
pub struct Comparison {
    column: usize,
    technical_type: String,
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

/// The words of a condition, and for each whether it is a variable on the right of a comparison.
fn words_of(condition: &str) -> Vec<(&str, bool)> {
    let mut place = 0;
    let word = |(token, span): (_, std::ops::Range<usize>)| {
        let word = &condition[span];
        place = if ["AND", "OR"].iter().any(|joint| joint.eq_ignore_ascii_case(word)) { 0 } else { place + 1 };
        (word, place == 3 && token == Ok(Token::Word) && number(word).is_none() && constant(word).is_none())
    };
    Token::lexer(condition).spanned().map(word).collect()
}

impl Filter {
    /// Takes `AMOUNT < 0 AND ID CP 'A*'`. Anything with no operator after its first word is a text to search for.
    pub fn parse(text: &str, table: &Table) -> Result<Self> {
        let text = typed("filter", text, 1_000)?;
        let tokens: Vec<_> = Token::lexer(&text).spanned().map(|(token, span)| (token, &text[span])).collect();
        let is_operator = |word: &str| orderings(word).is_some() || matches!(word, "CP" | "CS");
        let compares = matches!(tokens[..], [(Ok(Token::Word), _), (token, word), ..] if token == Ok(Token::Operator) || is_operator(&word.to_uppercase()));
        if !compares || table.columns.is_empty() {
            return Ok(Self::Text(unquoted(&text).to_lowercase()));
        }
        let words: Vec<&str> = tokens.into_iter().map(|(_, word)| word).collect();
        let group = |words: &[&str]| {
            words.split(|word| word.eq_ignore_ascii_case("AND")).map(|words| Comparison::parse(words, table)).collect()
        };
        words.split(|word| word.eq_ignore_ascii_case("OR")).map(group).collect::<Result<_>>().map(Self::Groups)
    }

    /// The variables that a condition compares, in upper case. Fails if it is no condition.
    pub(super) fn names_in(condition: &str) -> Result<Vec<String>> {
        let upper = condition.to_uppercase();
        let words = words_of(&upper);
        let left = words.split(|(word, _)| matches!(*word, "AND" | "OR")).filter_map(|words| words.first());
        let right = words.iter().filter(|(_, is_variable)| *is_variable);
        let names: Vec<String> = left.chain(right).map(|(name, _)| name.to_string()).collect();
        let columns = names.iter().map(|name| Column {
            name: name.clone(),
            technical_type: "C".into(),
            shape: Shape::Elementary,
        });
        match Self::parse(condition, &Table::of(columns.collect()))? {
            Self::Groups(_) => Ok(names),
            Self::Text(_) => {
                Err(Error::invalid(format!("`{condition}` is no condition. Write it like lv_total > 100.")))
            }
        }
    }

    /// It does not hold where one of its variables is out of view.
    pub(super) fn holds(condition: &str, values: &Values) -> Result<bool> {
        let Some(nodes) = Self::names_in(condition)?.iter().map(|name| values.find(name)).collect::<Option<Vec<_>>>()
        else {
            return Ok(false);
        };
        let column = |node: &Node| Column {
            name: node.path.clone(),
            technical_type: node.variable.technical_type.clone(),
            shape: node.variable.shape,
        };
        let table = Table::of(nodes.iter().map(column).collect());
        let filled = words_of(condition).into_iter().map(|(word, is_variable)| {
            let node = is_variable.then(|| values.find(&word.to_uppercase())).flatten();
            node.map_or(word.into(), |node| format!("'{}'", node.variable.value.replace('\'', "''")))
        });
        let filter = Self::parse(&filled.collect::<Vec<_>>().join(" "), &table)?;
        Ok(filter.matches(
            &filter
                .columns(&table)
                .into_iter()
                .map(|index| Some(nodes[index].variable.value.clone()))
                .collect::<Vec<_>>(),
        ))
    }

    /// The columns whose values `matches` takes, in that order.
    pub(super) fn columns(&self, table: &Table) -> Vec<usize> {
        match self {
            Self::Text(_) => table
                .all_columns()
                .into_iter()
                .filter(|index| table.columns[*index].shape == Shape::Elementary)
                .collect(),
            Self::Groups(groups) => groups.iter().flatten().map(|comparison| comparison.column).collect(),
        }
    }

    /// A value that SAP has left out matches nothing.
    pub(super) fn matches(&self, values: &[Option<String>]) -> bool {
        match self {
            Self::Text(text) => values.iter().flatten().any(|value| value.to_lowercase().contains(text)),
            Self::Groups(groups) => {
                let mut values = values.iter();
                let mut failures = groups.iter().map(|group| {
                    group
                        .iter()
                        .zip(&mut values)
                        .filter(|(wanted, value)| !value.as_ref().is_some_and(|value| wanted.holds(value)))
                        .count()
                });
                failures.any(|count| count == 0)
            }
        }
    }
}

impl Comparison {
    fn parse(words: &[&str], table: &Table) -> Result<Self> {
        let malformed = || {
            let what = match words {
                [] => "AND and OR need a comparison on each side".into(),
                _ => format!("`{}` is no comparison", words.join(" ")),
            };
            Error::invalid(format!(
                "{what}. Write COLUMN = value (or <> < <= > >= CP CS), put a value with blanks in quotes, and join with AND or OR."
            ))
        };
        let [name, operator, value] = words else { return Err(malformed()) };
        let value = literal(value);
        let (column, operator) = (table.column(name)?, operator.to_uppercase());
        let technical_type = table.columns[column].technical_type.as_str();
        let test = match (operator.as_str(), orderings(&operator), number_in(technical_type, &value)) {
            ("CP", ..) => Test::Pattern(WildMatchPattern::new_case_insensitive(&value)),
            ("CS", ..) => Test::Contains(value.to_lowercase()),
            (_, None, _) => return Err(malformed()),
            (_, Some(passing), Some(number)) if compares_as_number(technical_type) => Test::Number(passing, number),
            (_, _, None) if is_numeric(technical_type) && table.columns[column].shape == Shape::Elementary => {
                return Err(Error::invalid(format!(
                    "{} holds numbers, and `{value}` is none. Write it like -12.50.",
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
        Ok(Self { column, technical_type: technical_type.into(), test })
    }

    fn holds(&self, cell: &str) -> bool {
        match &self.test {
            Test::Number(passing, value) => {
                number_in(&self.technical_type, cell).is_some_and(|cell| passing.contains(&cell.cmp(value)))
            }
            Test::Text(passing, value) => passing.contains(&cell.trim_end().to_lowercase().cmp(value)),
            Test::Pattern(pattern) => pattern.matches(cell),
            Test::Contains(part) => cell.to_lowercase().contains(part),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Kind;

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_filter_agrees_with_plain_comparisons(cell: i32, limit: i32, text in "[a-z' <=]{0,6}[a-z]", noise in "(A|B|AND|OR|CP|[<>=!'` ]|\\PC){0,12}") {
            let column = |name: &str, technical_type: &str| Column { name: name.into(), technical_type: technical_type.into(), shape: Shape::Elementary };
            let table = Table::of(vec![column("A", "I"), column("B", "C")]);
            let row = [cell.to_string(), text.clone()];
            let holds = |typed: &str| Filter::parse(typed, &table).map(|filter| {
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
        let table =
            Table::of(vec![Column { name: "DUE".into(), technical_type: "D".into(), shape: Shape::Elementary }]);
        let filter = Filter::parse("due = 2024-02-29", &table).unwrap();
        assert!(filter.matches(&[Some("20240229".into())]) && !filter.matches(&[Some("20240301".into())]));
    }
}
