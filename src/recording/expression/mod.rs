//! Expressions. SAP evaluates none, so their operands are read like any variable and the result is computed here.

mod calculation;
mod conditions;
mod evaluator;
mod functions;
mod operands;
mod places;
mod rows;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use evaluator::Missing;
use evaluator::{Evaluation, Evaluator, Found};
pub use operands::{Operands, OperandsReading};
pub use rows::Cells;

use super::{Node, Values};
use crate::abap::expression::arithmetic::Fault;
use crate::abap::expression::{Cursor, Expr, Typing};
use crate::abap::token::{Kind as TokenKind, Token, tokenize};
use crate::abap::types::{Value, ValueError};
use crate::adt::variables::{Shape, Variable};
use crate::error::{Error, Kind, Result, typed};
use crate::recording::COMPUTED;

const MAX_CHARACTERS: usize = 255;

/// Why a name or an expression has no value.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum NoValue {
    #[error("{0} was not read at that stop. Watch it, and step again.")]
    Unread(String),
    #[error("SAP knows no variable {0} in this frame. Check the name and the frame.")]
    Unknown(String),
    /// It has none with these values, as in a division by zero.
    #[error("{0}")]
    Fault(String),
    /// It has none whatever the values are.
    #[error("{0}")]
    Invalid(String),
    /// It has one, which lies past a limit of the debugger's or of the system's.
    #[error("{0}")]
    OutOfReach(String),
}

type Outcome<T> = std::result::Result<T, NoValue>;

impl From<ValueError> for NoValue {
    fn from(error: ValueError) -> Self {
        match error {
            ValueError::Fault(message) => Self::Fault(message),
            ValueError::Invalid(message) => Self::Invalid(message),
        }
    }
}

impl From<Fault> for NoValue {
    fn from(fault: Fault) -> Self {
        ValueError::from(fault).into()
    }
}

impl From<NoValue> for Error {
    fn from(reason: NoValue) -> Self {
        let is_absent = matches!(reason, NoValue::Unread(_) | NoValue::Unknown(_));
        Self::new(if is_absent { Kind::NotFound } else { Kind::InvalidArguments }, reason.to_string())
    }
}

/// What is more than a name. A name, such as `LT_ITEMS[2]-ID`, goes to SAP as it is.
#[derive(Clone)]
pub struct Expression {
    text: String,
    tree: Outcome<Expr>,
}

/// A name as ABAP would take it: `lt_items[ 2 ]-id` is `LT_ITEMS[2]-ID`.
pub fn clean_name(name: &str) -> Result<String> {
    Ok(typed("variable name", name, MAX_CHARACTERS)?.to_uppercase().replace(' ', ""))
}

/// The one spelling of a name or an expression: in upper case outside its literals, with single blanks.
pub fn clean_expression(text: &str) -> Result<String> {
    // The period that ends a statement is forgiven.
    let text = text.trim_end_matches(|character: char| character == '.' || character.is_whitespace());
    let text = &typed("expression", text, MAX_CHARACTERS)?;
    Expression::parse(text).map_or_else(|| clean_name(text), |expression| Ok(expression.text))
}

fn tree_of(text: &str) -> Option<Expr> {
    Cursor::<Typing>::parse_typed(text)
}

/// Writes the tokens with one blank wherever they stood apart. `rewrite` gives a text for the next tokens, and their count.
fn respelt(text: &str, rewrite: impl Fn(&[Token]) -> (String, usize)) -> String {
    // The blank keeps a leading `*` from starting a comment.
    let text = format!(" {text}");
    let tokens = tokenize(&text);
    let (mut result, mut next) = (String::new(), 0);
    while next < tokens.len() {
        if next > 0 && tokens[next - 1].end() < tokens[next].offset {
            result.push(' ');
        }
        let (piece, count) = rewrite(&tokens[next..]);
        result += &piece;
        next += count;
    }
    result
}

fn upper_case(tokens: &[Token]) -> (String, usize) {
    let Token { kind, text, .. } = tokens[0];
    (if kind == TokenKind::Word { text.to_uppercase() } else { text.into() }, 1)
}

/// People write `1.5`, `==` and `!=`, which ABAP does not have.
fn as_abap(tokens: &[Token]) -> (String, usize) {
    match tokens {
        [whole, point, part, ..]
            if [whole.kind, part.kind] == [TokenKind::Number; 2] && point.is(".") && whole.end() + 1 == part.offset =>
        {
            (format!("'{}.{}'", whole.text, part.text), 3)
        }
        [first, second, ..] if first.is("!") && second.is("=") => ("<>".into(), 2),
        [first, second, ..] if first.is("=") && second.is("=") => ("=".into(), 2),
        // The parser would skip a `!` and a comment, and so compute something other than what was meant.
        [token, ..] if token.is("!") || token.kind == TokenKind::Comment => ("?".into(), 1),
        _ => (tokens[0].text.into(), 1),
    }
}

/// For text that is no ABAP: SAP's own ids are names, and so is a name with stray blanks.
fn passes_for_name(text: &str) -> bool {
    let has_two_words = tokenize(text).windows(2).any(|pair| pair.iter().all(|token| token.kind != TokenKind::Symbol));
    let joined = text.replace(' ', "");
    joined == text || (!has_two_words && tree_of(&joined).is_some_and(|tree| places::is_fixed(&tree)))
}

impl Expression {
    /// `None` for a name.
    pub fn parse(text: &str) -> Option<Self> {
        let text = respelt(text, upper_case);
        let tree = match tree_of(&respelt(&text, as_abap)) {
            Some(tree) if places::is_fixed(&tree) && !text.starts_with('(') => return None,
            Some(tree) => Ok(tree),
            None if passes_for_name(&text) => return None,
            None => Err(NoValue::Invalid(format!(
                "`{text}` is not an ABAP expression. Put blanks around operators, and texts in single quotes: lines( lt_a ) > 1."
            ))),
        };
        Some(Self { text, tree })
    }

    /// `None` for a text that is no condition.
    pub fn condition(text: &str) -> Option<Self> {
        let expression = Self::parse(text)?;
        let tree = expression.tree.as_ref().ok()?;
        (tree.is_condition() || functions::is_predicate(tree)).then_some(expression)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_well_formed(&self) -> bool {
        self.tree.is_ok()
    }

    /// Refuses what could have no value at any stop, such as the call of a method.
    pub fn check(&self) -> Result<()> {
        self.evaluate(&Values::default()).mistake.map_or(Ok(()), |mistake| Err(mistake.into()))
    }

    /// Whether the values decide which rows it reads, so that they cannot be asked for many steps ahead.
    pub fn looks_up_rows(&self) -> bool {
        self.evaluate(&Values::default()).looks_up_rows
    }

    /// What it is likely to need at the stop after the one with these values.
    pub fn operands(&self, values: &Values) -> Operands {
        self.evaluate(values).used
    }

    /// The variables that it starts from.
    pub fn names(&self) -> Vec<String> {
        let names = self.operands(&Values::default()).names.into_iter();
        names.map(|name| name.split('[').next().unwrap_or_default().to_owned()).collect()
    }

    /// Whether a condition is true.
    pub fn holds(&self, values: &Values) -> Outcome<bool> {
        Ok(matches!(self.evaluate(values).result?, Found::Value(Value::Truth(true))))
    }

    /// What must still be read before it has a value.
    pub fn missing(&self, values: &Values) -> Missing {
        self.evaluate(values).missing
    }

    /// Whether it has no kept result, and may have a value once its operands are read.
    pub fn is_still_to_compute(&self, values: &Values) -> bool {
        values.answer_to(&self.text).is_none()
            && self.check().is_ok()
            && matches!(self.node(values), Ok(_) | Err(NoValue::Unread(_)))
    }

    /// Whether it may pick a variable, as `lt[ id = 7 ]-amount` does. A substring is none.
    pub fn may_pick_variable(&self) -> bool {
        !matches!(self.tree, Err(_) | Ok(Expr::Part(..)))
    }

    /// SAP's id for the variable that it picks.
    pub fn picked_id(&self, values: &Values) -> Result<String> {
        match self.evaluate(values).result? {
            Found::Variable(variable) => Ok(variable.id.clone()),
            Found::Value(_) => Err(Error::invalid(format!("{} is computed. Name a variable.", self.text))),
        }
    }

    fn evaluate(&self, values: &Values) -> Evaluation {
        Evaluator::new(values).run(&self.tree)
    }

    /// A result gets an id of its own, unless SAP's is needed to read its parts or its rest.
    fn node(&self, values: &Values) -> Outcome<Node> {
        let result = match self.evaluate(values).result? {
            Found::Variable(variable) if variable.shape != Shape::Elementary || variable.is_cut => {
                return Ok(Node { path: self.text.as_str().into(), variable });
            }
            Found::Variable(variable) => Arc::unwrap_or_clone(variable),
            Found::Value(value) => Variable::computed(&value),
        };
        let variable = Variable { id: format!("{COMPUTED}{}", self.text), name: self.text.clone(), ..result };
        Ok(Node { path: self.text.as_str().into(), variable: variable.into() })
    }
}

impl Variable {
    /// The value of an elementary variable.
    pub fn typed_value(&self) -> Value {
        Value::read(&self.technical_type, self.length as usize, &self.value)
    }

    fn computed(value: &Value) -> Self {
        let (technical_type, length) = value.type_and_length();
        Self { technical_type, length: length as u64, value: value.shown(), is_read_only: true, ..Self::default() }
    }
}

impl Values {
    /// The value of a clean name or expression, from what has been read.
    pub fn value_of(&self, text: &str) -> std::result::Result<Node, NoValue> {
        if let Some(variable) = self.answer_to(text) {
            return Ok(Node { path: text.into(), variable: variable.clone() });
        }
        if let Some(expression) = Expression::parse(text) {
            return expression.node(self);
        }

        match (self.find(text), self.operand(text)) {
            (Some(node), _) => Ok(node),
            (None, Some(Some(variable))) => Ok(Node { path: text.into(), variable: variable.clone() }),
            (None, asked) if asked.is_some() || self.is_unknown(text) => Err(NoValue::Unknown(text.into())),
            (None, _) => Err(NoValue::Unread(text.into())),
        }
    }

    /// Why a clean name or expression has no value. A name that SAP has not known may be a row past the end, or lie
    /// behind an initial reference.
    pub fn reason_for_no_value(&self, text: &str) -> Option<NoValue> {
        let reason = self.value_of(text).err()?;
        if let Some(expression) = Expression::parse(text) {
            return expression.evaluate(&Values::default()).mistake.or(Some(reason));
        }

        let Some(tree) = tree_of(text) else {
            let has_operator = text.contains(['*', '/', '+', '(']) && !text.starts_with(['{', '(']);
            let advice = format!("SAP knows no variable {text}. In an expression, put blanks around each operator.");
            return Some(if has_operator && self.is_unknown(text) { NoValue::Invalid(advice) } else { reason });
        };
        match (Expression { text: text.into(), tree: Ok(tree) }).node(self) {
            Err(fault @ NoValue::Fault(_)) => Some(fault),
            _ => Some(reason),
        }
    }

    /// As `find`, and says why there is none.
    pub fn require(&self, name: &str) -> Result<Node> {
        let reason = if self.is_unknown(name) { NoValue::Unknown } else { NoValue::Unread };
        self.find(name).ok_or_else(|| reason(name.into()).into())
    }

    /// Keeps a result under the expression's text, so that it is compared, recorded and found like a variable.
    pub fn keep_result(&mut self, expression: &Expression) {
        if let Ok(Node { path, variable }) = expression.node(self) {
            self.keep_computed(&path, variable);
        }
    }
}
