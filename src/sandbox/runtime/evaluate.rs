//! Evaluates expressions and conditions.

use std::rc::Rc;

use super::data::format::Format;
use super::data::{Kind, Type, Typed, Value, convert, text};
use super::scope::Env;
use super::{Abort, Machine, Outcome, fault, unsupported};
use crate::sandbox::syntax::{BitOperator, Comparison, Embedded, Expr, Predicate};

impl Machine {
    /// `target` is the type that the value is meant for. It stands in for `#`, and counts in a calculation.
    pub(super) fn evaluate(&self, env: &Env, expr: &Expr, target: Option<&Rc<Type>>) -> Outcome<Typed> {
        let target = target.filter(|ty| !ty.is_generic());
        match expr {
            Expr::Integer(number) => Ok(Typed::integer((*number).into())),
            Expr::LongNumber(digits) => {
                let length = if digits.len() > 15 { 16 } else { 8 };
                convert(Typed::string(digits), &Type::anonymous(Kind::Packed { length, decimals: 0 }))
            }
            Expr::Text(text) => Ok(Typed::characters(text)),
            Expr::String(text) => Ok(Typed::string(text)),
            Expr::Concat(parts) => self.concatenate(env, parts),
            Expr::Template(parts) => self.template(env, parts, target),
            Expr::Arithmetic(..) => self.calculate(env, expr, target),
            Expr::Call(call) if self.numeric_function(env, call).is_some() => self.calculate(env, expr, target),
            Expr::Call(call) => match self.built_in_function(env, call) {
                Some(function) => self.call_built_in(env, function, call),
                None => self.call(env, call)?.map_or_else(|| unsupported(format!("{} returns nothing", call.name)), Ok),
            },
            Expr::Bits(left, operator, right) => self.bits(env, left, *operator, right),
            Expr::BitNot(operand) => {
                let operand = self.evaluate(env, operand, None)?;
                Ok(Typed {
                    value: Value::Bytes(bytes_of(&operand)?.iter().map(|byte| !byte).collect()),
                    ty: operand.ty,
                })
            }
            Expr::Constructor(constructor) => self.construct(env, constructor, target),
            Expr::Let(lets, result) => self.evaluate(&self.with_helpers(env, lets)?, result, target),
            Expr::Throw(raise) => Err(self.raise(env, raise)?),
            _ => {
                if expr.is_path() {
                    self.place(env, expr)?.get()
                } else {
                    Ok(Typed::flag(self.holds(env, expr)?))
                }
            }
        }
    }

    pub(super) fn evaluate_as(&self, env: &Env, expr: &Expr, ty: &Rc<Type>) -> Outcome<Typed> {
        let value = if ty.is_table() && matches!(expr, Expr::Name(_)) {
            self.table_place(env, expr)?.get()?
        } else {
            self.evaluate(env, expr, Some(ty))?
        };

        // A packed result that does not fit its target is an overflow of the calculation.
        let is_packed_result = matches!((expr, &value.ty.kind), (Expr::Arithmetic(..), Kind::Packed { .. }));
        convert(value, ty).map_err(|abort| match abort {
            Abort::System("CX_SY_CONVERSION_OVERFLOW", _) if is_packed_result => fault::DECIMAL_OVERFLOW,
            other => other,
        })
    }

    /// An operand where ABAP expects type `i`.
    pub(super) fn number(&self, env: &Env, expr: &Expr) -> Outcome<i64> {
        self.evaluate_as(env, expr, &Type::integer())?.whole_number()
    }

    pub(super) fn optional_number(&self, env: &Env, expr: Option<&Expr>) -> Outcome<Option<i64>> {
        expr.map(|expr| self.number(env, expr)).transpose()
    }

    /// An operand where ABAP expects text. A text field loses its trailing blanks.
    pub(super) fn text(&self, env: &Env, expr: &Expr) -> Outcome<String> {
        Ok(self.evaluate(env, expr, None)?.as_operand()?.into_owned())
    }

    /// An operand whose trailing blanks count.
    pub(super) fn padded_text(&self, env: &Env, expr: &Expr) -> Outcome<String> {
        with_blanks(&self.evaluate(env, expr, None)?)
    }

    fn concatenate(&self, env: &Env, parts: &[Expr]) -> Outcome<Typed> {
        let mut joined = String::new();
        for part in parts {
            joined += &self.evaluate(env, part, None)?.as_operand()?;
            Value::check_length(joined.len())?;
        }
        Ok(Typed::string(&joined))
    }

    fn template(&self, env: &Env, parts: &[Embedded], target: Option<&Rc<Type>>) -> Outcome<Typed> {
        let mut joined = String::new();
        for Embedded { value, options } in parts {
            let value = self.evaluate(env, value, None)?;
            if options.is_empty() && (value.ty.is_numeric() || matches!(value.value, Value::Text(_))) {
                joined += &value.text();
            } else {
                let mut format = Format::default();
                // A template that holds nothing but an ALPHA conversion fills the field that it is assigned to.
                if parts.len() == 1 && matches!(&options[..], [(option, _)] if &**option == "ALPHA") {
                    format.width = target.and_then(|target| target.characters()).unwrap_or(0);
                }
                for (option, setting) in options {
                    format.set(option, &self.evaluate(env, setting, None)?)?;
                }
                joined += &format.apply(&value)?;
            }
            Value::check_length(joined.len())?;
        }
        Ok(Typed::string(&joined))
    }

    fn bits(&self, env: &Env, left: &Expr, operator: BitOperator, right: &Expr) -> Outcome<Typed> {
        let (left, right) = (self.evaluate(env, left, None)?, self.evaluate(env, right, None)?);
        let is_fixed = left.ty.is_flat() && right.ty.is_flat();
        let (left, right) = (bytes_of(&left)?, bytes_of(&right)?);

        // The shorter operand is filled up with zeros.
        let length = left.len().max(right.len());
        let mut bytes = Vec::with_capacity(length);
        for index in 0..length {
            let (left, right): (&u8, &u8) = (left.get(index).unwrap_or(&0), right.get(index).unwrap_or(&0));
            bytes.push(match operator {
                BitOperator::And => left & right,
                BitOperator::Or => left | right,
                BitOperator::Xor => left ^ right,
            });
        }

        let result = Typed::xstring(&bytes);
        Ok(if is_fixed { Typed { ty: Type::anonymous(Kind::Bytes(length)), ..result } } else { result })
    }

    pub fn holds(&self, env: &Env, condition: &Expr) -> Outcome<bool> {
        Ok(match condition {
            Expr::Compare(left, Comparison::Order(orders), right) => orders.contains(&self.compare(env, left, right)?),
            Expr::Compare(left, Comparison::In, right) => {
                self.evaluate(env, left, None)?.is_in(&self.table_place(env, right)?.get()?)?
            }
            Expr::Compare(left, Comparison::Bits { are_set }, right) => {
                let (own, mask) =
                    (bytes_of(&self.evaluate(env, left, None)?)?, bytes_of(&self.evaluate(env, right, None)?)?);
                let mut pairs = own.iter().chain(std::iter::repeat(&0)).zip(&*mask);
                pairs.all(|(own, mask)| own & mask == if *are_set { *mask } else { 0 })
            }
            Expr::Compare(left, comparison, right) => {
                self.contains(&self.evaluate(env, left, None)?, *comparison, &self.evaluate(env, right, None)?)?
            }
            Expr::Is(operand, predicate) => self.predicate_holds(env, operand, predicate)?,
            Expr::Not(inner) => !self.holds(env, inner)?,
            Expr::And(parts) | Expr::Or(parts) => {
                // The first true part decides an `OR`, and the first false part an `AND`.
                let deciding = matches!(condition, Expr::Or(_));
                for part in parts {
                    if self.holds(env, part)? == deciding {
                        return Ok(deciding);
                    }
                }
                !deciding
            }
            Expr::Equiv(left, right) => self.holds(env, left)? == self.holds(env, right)?,
            _ => return unsupported("it needs a condition"),
        })
    }

    fn predicate_holds(&self, env: &Env, operand: &Expr, predicate: &Predicate) -> Outcome<bool> {
        let value = || self.evaluate(env, operand, None);
        Ok(match (predicate, operand) {
            (Predicate::Initial, _) => value()?.is_initial(),
            (Predicate::Bound, _) => match value()?.value {
                Value::Reference(target) => target.value().is_ok(),
                other => other != Value::Null,
            },
            (Predicate::InstanceOf(class), _) => self.is_instance(&value()?, class),
            (Predicate::Assigned, Expr::Name(name)) => {
                self.variable(env, name)?.place.is_some_and(|place| place.value().is_ok())
            }
            (Predicate::Supplied, Expr::Name(name)) => self.variable(env, name)?.is_supplied,
            _ => return unsupported("it needs a name"),
        })
    }

    /// For an initial reference, its static type counts.
    pub(super) fn is_instance(&self, reference: &Typed, class: &str) -> bool {
        match &reference.value {
            Value::Object(object) => object.class.is_a(class),
            // `REF TO object` has no class.
            _ => self.static_class(&reference.ty).is_ok_and(|declared| declared.is_a(class)),
        }
    }

    /// `CO`, `CA`, `CS` and `CP`, which leave a position in `sy-fdpos`.
    fn contains(&self, left: &Typed, comparison: Comparison, right: &Typed) -> Outcome<bool> {
        let (all, wanted) = (with_blanks(left)?, with_blanks(right)?);
        let position = match comparison {
            Comparison::ContainsOnly => all.chars().position(|character| !wanted.contains(character)),
            Comparison::ContainsAny => all.chars().position(|character| wanted.contains(character)),
            Comparison::ContainsString => {
                let all = text::upper(&all);
                all.find(&text::upper(&right.as_operand()?)).map(|byte| text::length(&all[..byte]))
            }
            _ => left.covers(right),
        };

        self.set_system_field("FDPOS", position.unwrap_or_else(|| text::length(&all)))?;
        Ok(position.is_some() != (comparison == Comparison::ContainsOnly))
    }
}

pub fn with_blanks(value: &Typed) -> Outcome<String> {
    if value.ty.characters().is_some() { Ok(value.padded()) } else { Ok(value.as_operand()?.into_owned()) }
}

pub fn bytes_of(operand: &Typed) -> Outcome<Rc<[u8]>> {
    match &operand.value {
        Value::Bytes(bytes) => Ok(bytes.clone()),
        _ => unsupported("it needs bytes"),
    }
}
