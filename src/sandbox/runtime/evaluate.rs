//! The values of expressions and conditions.

use std::rc::Rc;

use rust_decimal::Decimal;

use super::convert::round;
use super::scope::{Env, Variable};
use super::types::is_packed;
use super::value::{Kind, Place, Type, Typed, Value};
use super::{Abort, Machine, Outcome, convert, unsupported};
use crate::sandbox::syntax::{Expr, Item, Operator, Role};

const MAX_STRING_BYTES: usize = 64 << 20;

impl Machine {
    pub(super) fn variable(&self, env: &Env, name: &str) -> Outcome<Variable> {
        let flag = |text: &str| {
            let ty = Type::named("ABAP_BOOL", Kind::Characters(1));
            Variable::new(Place::new(Typed { ty, value: Value::Text(text.into()) }), Role::Constant)
        };
        let of_row = env
            .row
            .as_ref()
            .and_then(|row| if name == "TABLE_LINE" { Some(row.clone()) } else { row.field(name).ok() });
        Ok(match (of_row.map(|place| Variable::new(place, Role::Data)).or_else(|| env.variable(name)), name) {
            (Some(variable), _) => variable,
            (_, "SY") => Variable::new(self.sy.clone(), Role::Data),
            (_, "ABAP_TRUE") => flag("X"),
            (_, "ABAP_FALSE" | "SPACE") => flag(""),
            _ => return unsupported(format!("{name} is unknown")),
        })
    }

    /// Where the value of `expr` lives. A result that lives nowhere gets a place of its own.
    pub fn place(&self, env: &Env, expr: &Expr) -> Outcome<Place> {
        let assigned = |variable: Option<Variable>, name| match variable {
            Some(variable) => variable.assigned(),
            None => unsupported(format!("{name} is unknown")),
        };
        match expr {
            Expr::Name(name) => self.variable(env, name)?.assigned(),
            Expr::Static(class, name) => {
                let class = self.class(&env.pool, class)?;
                self.start_class(&class)?;
                assigned(class.member(name), name)
            }
            Expr::Field(structure, name) => self.place(env, structure)?.field(name),
            Expr::Attribute(reference, name) => {
                let Typed { ty, value } = self.evaluate(env, reference, None)?;
                let Value::Object(object) = value else { return dereference(value)?.field(name) };
                assigned(object.attribute(name).or_else(|| object.attribute(&format!("{}~{name}", ty.name))), name)
            }
            Expr::Dereference(reference) => dereference(self.evaluate(env, reference, None)?.value),
            Expr::Row(table, key) => {
                let found = self.find_row(env, &self.place(env, table)?, key)?;
                found.map(|(_, row)| row).ok_or(Abort::System("CX_SY_ITAB_LINE_NOT_FOUND"))
            }
            _ => self.evaluate(env, expr, None).map(Place::new),
        }
    }

    /// `target` is the type that `#` stands for, and takes part in choosing the calculation type.
    pub(super) fn evaluate(&self, env: &Env, expr: &Expr, target: Option<&Rc<Type>>) -> Outcome<Typed> {
        let given = |name: &Option<String>| match (name, target) {
            (Some(_), _) => self.type_of(env, expr),
            (None, Some(ty)) => Ok(ty.clone()),
            (None, None) => unsupported("the type of # cannot be derived"),
        };
        match expr {
            Expr::Number(number) => Ok(calculated(*number, i32::try_from(*number).is_err())),
            Expr::Text(text) => {
                let ty = Type::anonymous(Kind::Characters(text.chars().count().max(1)));
                Ok(Typed { ty, value: Value::Text(text.trim_end_matches(' ').into()) })
            }
            Expr::String(text) => Ok(Typed::string(text)),
            Expr::Concat(parts) => {
                let text: String =
                    parts.iter().map(|part| Ok(self.evaluate(env, part, None)?.text())).collect::<Outcome<_>>()?;
                if text.len() > MAX_STRING_BYTES {
                    return Err(Abort::Error("STRING_SIZE_TOO_LARGE".into(), "A string grew too long.".into()));
                }
                Ok(Typed::string(&text))
            }
            Expr::Call(call) => {
                self.call(env, call)?.map_or_else(|| unsupported(format!("{} returns nothing", call.name)), Ok)
            }
            Expr::Lines(table) => self.place(env, table)?.row_count().map(Typed::integer),
            Expr::Arithmetic(..) => {
                let mut operands = Vec::new();
                self.collect_operands(env, expr, &mut operands)?;
                let packed = operands.iter().map(|operand| &operand.ty).chain(target).any(|ty| is_packed(ty));
                calculate(expr, &mut operands.into_iter(), packed).map(|number| calculated(number, packed))
            }
            Expr::Value(name, items) => self.construct(env, &given(name)?, items),
            Expr::New(name, arguments) => self.create(env, &given(name)?, arguments),
            Expr::Ref(target) => self.place(env, target).map(reference_to),
            Expr::Name(_)
            | Expr::Static(..)
            | Expr::Field(..)
            | Expr::Attribute(..)
            | Expr::Dereference(_)
            | Expr::Row(..) => self.place(env, expr)?.get(),
            _ => unsupported("a condition has no value"),
        }
    }

    pub fn holds(&self, env: &Env, condition: &Expr) -> Outcome<bool> {
        Ok(match condition {
            Expr::Compare(left, orderings, right) => {
                // Inside WHERE, only the left side names a component of the row.
                let outside = Env { row: None, ..env.clone() };
                let calculates = |expr: &Expr| matches!(expr, Expr::Arithmetic(..));
                let (left, right) = if calculates(left) && !calculates(right) {
                    let right = self.evaluate(&outside, right, None)?;
                    (self.evaluate(env, left, Some(&right.ty))?, right)
                } else {
                    let left = self.evaluate(env, left, None)?;
                    let right = self.evaluate(&outside, right, Some(&left.ty))?;
                    (left, right)
                };
                orderings.contains(&left.compare(&right)?)
            }
            Expr::IsInitial(operand) => self.evaluate(env, operand, None)?.is_initial(),
            Expr::IsAssigned(name) => self.variable(env, name)?.place.is_some(),
            Expr::Not(inner) => !self.holds(env, inner)?,
            Expr::And(left, right) => self.holds(env, left)? && self.holds(env, right)?,
            Expr::Or(left, right) => self.holds(env, left)? || self.holds(env, right)?,
            Expr::Call(_) => !self.evaluate(env, condition, None)?.is_initial(),
            _ => return unsupported("it needs a condition"),
        })
    }

    fn collect_operands(&self, env: &Env, expr: &Expr, operands: &mut Vec<Typed>) -> Outcome<()> {
        if let Expr::Arithmetic(left, _, right) = expr {
            self.collect_operands(env, left, operands)?;
            return self.collect_operands(env, right, operands);
        }
        self.evaluate(env, expr, None).map(|operand| operands.push(operand))
    }

    pub(super) fn construct(&self, env: &Env, ty: &Rc<Type>, items: &[Item]) -> Outcome<Typed> {
        let result = Place::new(ty.initial());
        for item in items {
            let (place, value) = match item {
                Item::Base(value) => (result.clone(), value),
                Item::Component(path, value) => {
                    (path.split('-').try_fold(result.clone(), |at, name| at.field(name))?, value)
                }
                Item::Row(value) => (self.append(&result, None)?, value),
            };
            place.assign(self.evaluate(env, value, Some(&place.ty))?)?;
        }
        result.get()
    }

    pub(super) fn evaluate_as(&self, env: &Env, expr: &Expr, ty: &Rc<Type>) -> Outcome<Typed> {
        convert(self.evaluate(env, expr, Some(ty))?, ty)
    }
}

pub fn reference_to(place: Place) -> Typed {
    Typed { ty: Type::anonymous(Kind::DataRef(place.ty.clone())), value: Value::Reference(place.into()) }
}

fn dereference(reference: Value) -> Outcome<Place> {
    match reference {
        Value::Reference(place) => Ok((*place).clone()),
        Value::Null => Err(Abort::Error("DATREF_NOT_ASSIGNED".into(), "The reference is initial.".into())),
        _ => unsupported("it needs a reference"),
    }
}

fn calculated(number: Decimal, packed: bool) -> Typed {
    let ty =
        if packed { Type::anonymous(Kind::Packed { length: 16, decimals: number.scale() }) } else { Type::integer() };
    Typed { ty, value: Value::Number(number) }
}

fn calculate(expr: &Expr, operands: &mut impl Iterator<Item = Typed>, packed: bool) -> Outcome<Decimal> {
    let Expr::Arithmetic(left, operator, right) = expr else {
        return operands.next().map_or(Ok(Decimal::ZERO), |operand| operand.number());
    };
    let (a, b) = (calculate(left, operands, packed)?, calculate(right, operands, packed)?);
    // DIV and MOD are Euclidean: the remainder is never negative.
    let remainder = || a.checked_rem(b).map(|rest| if rest < Decimal::ZERO { rest + b.abs() } else { rest });
    let result = match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        _ if b.is_zero() && a.is_zero() => Some(Decimal::ZERO),
        _ if b.is_zero() => return Err(Abort::System("CX_SY_ZERODIVIDE")),
        Operator::Divide => a.checked_div(b).map(|quotient| quotient.normalize()),
        Operator::Div => remainder().and_then(|rest| a.checked_sub(rest)?.checked_div(b)).map(|whole| round(whole, 0)),
        Operator::Mod => remainder(),
    };
    // Integer arithmetic rounds every intermediate result.
    let result = if packed { result } else { result.map(|n| round(n, 0)).filter(|n| i32::try_from(*n).is_ok()) };
    result.ok_or(Abort::System("CX_SY_ARITHMETIC_OVERFLOW"))
}
