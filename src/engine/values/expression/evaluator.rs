//! Works an expression out from the values that have been read, and notes what else it needs. It sends nothing.
//!
//! Every operand is visited even after one has failed, so that one pass names all that must be read.

use std::cmp::Ordering;
use std::sync::Arc;

use super::functions;
use super::value::{TextType, Value};
use super::{NoValue, Operands, Outcome};
use crate::abap::expression::arithmetic::{self, Calculation, Number};
use crate::abap::expression::{Comparison, Constructor, Expr, Form, Operator, Predicate, Typing, text};
use crate::abap::value::constant;
use crate::engine::{Shape, Values, Variable};

pub enum Found {
    Variable(Arc<Variable>),
    Value(Value),
}

pub struct Evaluation {
    pub result: Outcome<Found>,
    /// The first part that no values could make right, even one in a branch that was not taken.
    pub mistake: Option<NoValue>,
    /// All that it has looked at, and the rows that it may look at next.
    pub used: Operands,
    pub missing: Missing,
    pub looks_up_rows: bool,
}

/// What the result waits for.
#[derive(Clone, Default)]
pub struct Missing {
    pub operands: Operands,
    /// The values that SAP has cut, and that are needed whole.
    pub cut: Vec<Arc<Variable>>,
}

pub struct Evaluator<'a> {
    pub(super) values: &'a Values,
    pub(super) used: Operands,
    pub(super) missing: Missing,
    pub(super) looks_up_rows: bool,
    mistake: Option<NoValue>,
}

/// The arithmetic of an expression with its operands in place. They settle one calculation type before it is worked out.
enum Term {
    Operand(Value),
    Operation(Box<Term>, Operator, Box<Term>),
    Function(arithmetic::Numeric, Vec<Term>),
}

impl Term {
    fn calculation(&self) -> Calculation {
        match self {
            Self::Operand(value) => value.calculation(),
            Self::Operation(left, operator, right) => {
                let least = if *operator == Operator::Power { Calculation::Float } else { Calculation::Integer };
                least.max(left.calculation()).max(right.calculation())
            }
            Self::Function(_, terms) => terms.iter().map(Self::calculation).max().unwrap_or(Calculation::Integer),
        }
    }

    fn work_out(&self, calculation: Calculation) -> Outcome<Number> {
        Ok(match self {
            Self::Operand(value) => value.as_number(calculation)?,
            Self::Operation(left, operator, right) => {
                calculation.apply(&left.work_out(calculation)?, *operator, &right.work_out(calculation)?)?
            }
            Self::Function(function, terms) => {
                let numbers = terms.iter().map(|term| term.work_out(calculation));
                function(calculation, &numbers.collect::<Outcome<Vec<_>>>()?)?
            }
        })
    }

    /// `target` is the calculation type of what receives the result.
    fn value(self, target: Calculation) -> Outcome<Value> {
        if let Self::Operand(value) = self {
            return Ok(value);
        }
        let calculation = self.calculation().max(target);
        Ok(Value::Number(calculation, self.work_out(calculation)?))
    }
}

fn is_calculation(expr: &Expr) -> bool {
    matches!(expr, Expr::Arithmetic(..)) || functions::numeric(expr).is_some()
}

impl<'a> Evaluator<'a> {
    pub fn run(tree: &Outcome<Expr>, values: &'a Values) -> Evaluation {
        let mut own = Self {
            values,
            used: Operands::default(),
            missing: Missing::default(),
            looks_up_rows: false,
            mistake: None,
        };
        let result = tree.as_ref().map_err(NoValue::clone).and_then(|tree| own.find(tree));
        // A structure is shown by its components.
        if let Ok(Found::Variable(variable)) = &result
            && variable.shape == Shape::Structure
        {
            drop(own.components(variable));
        }
        let result = own.noting(result);
        Evaluation {
            result,
            mistake: own.mistake,
            used: own.used,
            missing: own.missing,
            looks_up_rows: own.looks_up_rows,
        }
    }

    pub(super) fn noting<T>(&mut self, outcome: Outcome<T>) -> Outcome<T> {
        if let Err(mistake @ NoValue::Invalid(_)) = &outcome {
            self.mistake.get_or_insert_with(|| mistake.clone());
        }
        outcome
    }

    /// Visits all of them, and gives the first failure.
    pub(super) fn each<Item, T>(
        &mut self,
        items: impl IntoIterator<Item = Item>,
        mut visit: impl FnMut(&mut Self, Item) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let outcomes: Vec<_> = items.into_iter().map(|item| visit(self, item)).collect();
        outcomes.into_iter().collect()
    }

    /// A variable as it is, whatever its shape, or else a computed value.
    pub(super) fn find(&mut self, expr: &Expr) -> Outcome<Found> {
        let found = match expr {
            Expr::Name(name) if let Some(text) = constant(name) => Ok(Found::Value(Value::field(text))),
            Expr::Part(..) => self.compute(expr).map(Found::Value),
            _ if expr.is_path() => self.variable(expr).map(Found::Variable),
            _ => self.compute(expr).map(Found::Value),
        };
        self.noting(found)
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Outcome<Value> {
        let found = self.find(expr)?;
        self.single(found)
    }

    pub(super) fn single(&mut self, found: Found) -> Outcome<Value> {
        let variable = match found {
            Found::Value(value) => return Ok(value),
            Found::Variable(variable) => variable,
        };
        let name = &variable.name;
        match variable.shape {
            Shape::Elementary if variable.is_cut => self.uncut(&variable),
            Shape::Elementary => Ok(Value::of(&variable)),
            Shape::Unknown => Err(NoValue::Fault(format!("{name} has no value: {}.", variable.text()))),
            Shape::Table => {
                Err(NoValue::Invalid(format!("{name} is a table. Name a row, or count them with lines( ).")))
            }
            Shape::Reference => Err(NoValue::Invalid(format!("{name} is a reference. Its value is {name}->*."))),
            _ => Err(NoValue::Invalid(format!("{name} is not a single value. Name one of its parts."))),
        }
    }

    fn compute(&mut self, expr: &Expr) -> Outcome<Value> {
        match expr {
            Expr::Integer(number) => Ok(Value::Number(Calculation::Integer, Number::Integer((*number).into()))),
            Expr::LongNumber(digits) => {
                Ok(Value::Number(Calculation::Packed, Value::string(&**digits).as_number(Calculation::Packed)?))
            }
            Expr::Text(text) => Ok(Value::field(text)),
            Expr::String(text) => Ok(Value::string(&**text)),
            Expr::Concat(parts) => {
                Ok(Value::string(self.each(parts, |own, part| own.value(part)?.as_text())?.concat()))
            }
            Expr::Template(parts) if parts.iter().all(|part| part.options.is_empty()) => {
                Ok(Value::string(self.each(parts, |own, part| Ok(own.value(&part.value)?.text()))?.concat()))
            }
            Expr::Template(_) => Err(unsupported("the options of a string template")),
            _ if is_calculation(expr) => self.term(expr)?.value(Calculation::Integer),
            _ if let Some(call) = functions::call_in(expr) => self.call(&call),
            Expr::Part(whole, offset, length) => {
                let whole = self.value(whole);
                let [offset, length] =
                    [offset, length].map(|expr| expr.as_ref().map(|expr| self.value(expr)?.whole_number()).transpose());
                whole?.part(offset?.unwrap_or(0), length?)
            }
            Expr::Constructor(constructor) => self.convert(constructor),
            _ if expr.is_condition() => self.truth(expr).map(Value::Truth),
            _ => Err(unsupported("bit operators, LET and THROW")),
        }
    }

    fn term(&mut self, expr: &Expr) -> Outcome<Term> {
        if let Expr::Arithmetic(left, operator, right) = expr {
            let (left, right) = (self.term(left), self.term(right));
            return Ok(Term::Operation(left?.into(), *operator, right?.into()));
        }
        let Some((function, call)) = functions::numeric(expr) else { return self.value(expr).map(Term::Operand) };
        let arguments = arithmetic::numeric_arguments(&call).ok_or_else(|| functions::other_parameters(&call));
        let arguments = self.noting(arguments)?;
        Ok(Term::Function(function, self.each(arguments, Self::term)?))
    }

    /// `CONV` is the way to choose a calculation type, and to see a day number as a date.
    fn convert(&mut self, constructor: &Constructor) -> Outcome<Value> {
        let (Some(Typing::Named { name, .. }), Form::Conv(source), []) =
            (&constructor.spec, &constructor.form, &constructor.lets[..])
        else {
            return Err(unsupported("constructors other than CONV with a type"));
        };
        let calculation = match &**name {
            "I" | "D" | "T" => Calculation::Integer,
            "INT8" => Calculation::Integer8,
            "F" => Calculation::Float,
            "DECFLOAT34" => Calculation::Decfloat,
            _ => return Err(unsupported("CONV to types other than i, int8, f, decfloat34, d and t")),
        };
        let value = self.term(source)?.value(calculation)?;
        functions::converted(&value, name, calculation)
    }

    fn truth(&mut self, expr: &Expr) -> Outcome<bool> {
        let truth = match expr {
            Expr::Not(inner) => self.truth(inner).map(|holds| !holds),
            Expr::And(parts) => self.joined(parts, false),
            Expr::Or(parts) => self.joined(parts, true),
            Expr::Equiv(left, right) => {
                self.each([left, right], |own, side| own.truth(side)).map(|both| both[0] == both[1])
            }
            Expr::Is(operand, predicate) => self.is(operand, predicate),
            Expr::Compare(left, Comparison::Order(passing), right) => self.orders(left, passing, right),
            Expr::Compare(left, Comparison::In, ranges) => {
                self.looks_up_rows = true;
                let (value, ranges) = (self.value(left), self.table(ranges));
                self.is_in(&value?, &*ranges?)
            }
            Expr::Compare(_, Comparison::Bits { .. }, _) => Err(unsupported("bit operators")),
            Expr::Compare(left, comparison, right) => self
                .each([left, right], |own, side| own.value(side))
                .and_then(|both| searches(&both[0], *comparison, &both[1])),
            _ => Err(NoValue::Invalid("A condition is needed here, not a value.".into())),
        };
        self.noting(truth)
    }

    /// As in ABAP, what follows the deciding part cannot fail the whole: `lo IS BOUND AND lo->a > 1`.
    fn joined(&mut self, parts: &[Expr], deciding: bool) -> Outcome<bool> {
        let mut result = Ok(!deciding);
        for part in parts {
            let is_decided = result == Ok(deciding);
            let missing = is_decided.then(|| self.missing.clone());
            let truth = self.truth(part);
            if let Some(missing) = missing {
                self.missing = missing;
            } else if result.is_ok() {
                result = truth;
            }
        }
        result
    }

    fn is(&mut self, operand: &Expr, predicate: &Predicate) -> Outcome<bool> {
        if matches!(predicate, Predicate::Supplied | Predicate::InstanceOf(_)) {
            return Err(unsupported("IS SUPPLIED and IS INSTANCE OF"));
        }
        match (predicate, self.find(operand)?) {
            (Predicate::Initial, Found::Value(value)) => value.is_initial(),
            (Predicate::Initial, Found::Variable(variable)) => self.is_initial(variable),
            (Predicate::Assigned, Found::Variable(variable)) if variable.shape != Shape::Unknown => Ok(true),
            (Predicate::Assigned, Found::Variable(variable)) if variable.value.is_empty() => Ok(false),
            (_, Found::Variable(variable)) if variable.shape == Shape::Unknown => {
                self.single(Found::Variable(variable)).map(|_| false)
            }
            (_, Found::Variable(variable)) if matches!(variable.shape, Shape::Object | Shape::Reference) => {
                Ok(!self.is_initial(variable)?)
            }
            _ => Err(NoValue::Invalid("IS BOUND takes a reference, and IS ASSIGNED a field symbol.".into())),
        }
    }

    fn is_initial(&mut self, variable: Arc<Variable>) -> Outcome<bool> {
        match variable.shape {
            Shape::Table => Ok(variable.rows == 0),
            Shape::Object => Ok(identity(&variable)?.is_none()),
            Shape::Reference => Ok(variable.is_initial_reference()),
            Shape::Structure => {
                let components = self.components(&variable)?;
                Ok(self.each(components, Self::is_initial)?.into_iter().all(|is_initial| is_initial))
            }
            // The start of a long value is enough to tell that it has one.
            Shape::Elementary if variable.is_cut && !Value::of(&variable).is_initial()? => Ok(false),
            _ => self.single(Found::Variable(variable))?.is_initial(),
        }
    }

    fn orders(&mut self, left: &Expr, passing: &[Ordering], right: &Expr) -> Outcome<bool> {
        // Where either side calculates, the operands of both sides settle the calculation type.
        if is_calculation(left) || is_calculation(right) {
            let (left, right) = (self.term(left), self.term(right));
            let (left, right) = (left?, right?);
            let calculation = left.calculation().max(right.calculation());
            return Ok(passing.contains(&left.work_out(calculation)?.order(&right.work_out(calculation)?)));
        }
        let (left, right) = (self.find(left), self.find(right));
        let (left, right) = (left?, right?);
        if passing.contains(&Ordering::Less) == passing.contains(&Ordering::Greater) {
            return Ok(self.equals(left, right)? == passing.contains(&Ordering::Equal));
        }
        let (left, right) = (self.single(left), self.single(right));
        Ok(passing.contains(&left?.compare(&right?)?))
    }

    fn equals(&mut self, left: Found, right: Found) -> Outcome<bool> {
        if let (Found::Variable(left), Found::Variable(right)) = (&left, &right) {
            match (left.shape, right.shape) {
                (Shape::Object, Shape::Object) => return Ok(identity(left)? == identity(right)?),
                (Shape::Structure, Shape::Structure) => {
                    let (left, right) = (self.components(left), self.components(right));
                    let (left, right) = (left?, right?);
                    if left.len() != right.len() {
                        return Err(NoValue::Invalid("The two structures have different components.".into()));
                    }
                    let pairs = left.into_iter().map(Found::Variable).zip(right.into_iter().map(Found::Variable));
                    return Ok(self
                        .each(pairs, |own, (left, right)| own.equals(left, right))?
                        .into_iter()
                        .all(|same| same));
                }
                _ => {}
            }
        }
        let (left, right) = (self.single(left), self.single(right));
        left?.equals(&right?)
    }
}

/// Which object a reference points at. `None` if it is initial.
fn identity(reference: &Variable) -> Outcome<Option<&str>> {
    // A recording without values holds a placeholder here.
    if !reference.value.starts_with('{') {
        return Err(NoValue::Fault(format!("{} has no value: {}.", reference.name, reference.value)));
    }
    Ok((!reference.is_initial_reference()).then_some(&reference.value))
}

/// `CO`, `CA`, `CS` and `CP`.
fn searches(left: &Value, comparison: Comparison, right: &Value) -> Outcome<bool> {
    let (all, wanted) = (left.padded()?, right.padded()?);
    Ok(match comparison {
        Comparison::ContainsOnly => all.chars().all(|character| wanted.contains(character)),
        Comparison::ContainsAny => all.chars().any(|character| wanted.contains(character)),
        Comparison::ContainsString => {
            let is_string = matches!(right, Value::Text(TextType::String, _));
            text::upper(&all).contains(&text::upper(if is_string { &wanted } else { wanted.trim_end_matches(' ') }))
        }
        _ => left.covers(right)?,
    })
}

pub(super) fn unsupported(what: &str) -> NoValue {
    NoValue::Invalid(format!("The debugger does not compute {what}."))
}
