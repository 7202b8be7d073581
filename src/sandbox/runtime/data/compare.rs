//! ABAP's rules for comparing two values.

use std::cmp::Ordering;

use super::number::Calculation;
use super::{Kind, Typed, Value, convert, text};
use crate::sandbox::runtime::{Outcome, unsupported};

/// Compares two values of one type.
pub fn compare_alike(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Integer(left), Value::Integer(right)) => left.cmp(right),
        (Value::Text(left), Value::Text(right)) => left.cmp(right),
        (Value::Decimal(left), Value::Decimal(right)) => left.cmp(right),
        (Value::Float(left), Value::Float(right)) => left.total_cmp(right),
        (Value::Bytes(left), Value::Bytes(right)) => left.cmp(right),
        (Value::Structure(left), Value::Structure(right)) => compare_in_turn(left.iter().zip(right.iter())),
        (Value::Table(_), Value::Table(_)) => {
            let pairs = left.rows().iter().zip(right.rows()).map(|(left, right)| (&left.value, &right.value));
            left.rows().len().cmp(&right.rows().len()).then_with(|| compare_in_turn(pairs))
        }
        (Value::Object(left), Value::Object(right)) => left.number.cmp(&right.number),
        (Value::Reference(left), Value::Reference(right)) => left.address().cmp(&right.address()),
        _ => matches!(right, Value::Null).cmp(&matches!(left, Value::Null)),
    }
}

/// The order of the first pair that differs. The two values of a pair have one type.
pub fn compare_in_turn<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Ordering {
    pairs.map(|(left, right)| compare_alike(left, right)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

fn first_difference(pairs: impl Iterator<Item = (Typed, Typed)>) -> Outcome<Ordering> {
    for (left, right) in pairs {
        let order = left.compare(&right)?;
        if order.is_ne() {
            return Ok(order);
        }
    }
    Ok(Ordering::Equal)
}

impl Typed {
    pub fn compare(&self, other: &Typed) -> Outcome<Ordering> {
        use Value::*;
        let is_either = |test: fn(&Kind) -> bool| test(&self.ty.kind) || test(&other.ty.kind);

        Ok(match (&self.value, &other.value) {
            (Integer(left), Integer(right)) => left.cmp(right),
            (Object(_) | Reference(_) | Null, Object(_) | Reference(_) | Null) => {
                compare_alike(&self.value, &other.value)
            }
            (Table(left), Table(right)) if left.rows().len() != right.rows().len() => {
                left.rows().len().cmp(&right.rows().len())
            }
            (Table(_), Table(_)) => first_difference(self.rows()?.zip(other.rows()?))?,
            (Structure(left), Structure(right)) if left.len() == right.len() => {
                first_difference(self.fields().zip(other.fields()))?
            }
            (Structure(_), _) if self.ty.characters().is_some() => Typed::characters(&self.padded()).compare(other)?,
            (_, Structure(_)) if other.ty.characters().is_some() => {
                self.compare(&Typed::characters(&other.padded()))?
            }
            (Structure(_) | Table(_) | Object(_) | Reference(_) | Null, _)
            | (_, Structure(_) | Table(_) | Object(_) | Reference(_) | Null) => {
                return unsupported("the two types cannot be compared");
            }

            (Text(left), Text(right)) if !is_either(|kind| matches!(kind, Kind::Digits(_))) => {
                if self.ty.kind != other.ty.kind && is_either(|kind| matches!(kind, Kind::Date | Kind::Time)) {
                    left.trim_end_matches(' ').cmp(right.trim_end_matches(' '))
                } else {
                    left.cmp(right)
                }
            }
            (Text(left), Text(right))
                if self.ty.kind == other.ty.kind || is_either(|kind| matches!(kind, Kind::Date | Kind::Time)) =>
            {
                left.cmp(right)
            }

            (Bytes(left), Bytes(right)) if is_either(|kind| *kind == Kind::XString) => left.cmp(right),
            // The shorter of two byte fields is filled up with zeros.
            (Bytes(left), Bytes(right)) if left.len() < right.len() => {
                convert(self.clone(), &other.ty)?.compare(other)?
            }
            (Bytes(left), Bytes(right)) if left.len() > right.len() => {
                self.compare(&convert(other.clone(), &self.ty)?)?
            }
            (Bytes(left), Bytes(right)) => left.cmp(right),
            (Bytes(_), Text(_)) | (Text(_), Bytes(_))
                if is_either(|kind| matches!(kind, Kind::Characters(_) | Kind::String)) =>
            {
                self.text().cmp(&other.text())
            }

            _ => {
                let calculation = Calculation::of(&self.ty).max(Calculation::of(&other.ty));
                calculation.operand(self)?.order(&calculation.operand(other)?)
            }
        })
    }

    /// `CP`, and the position for `sy-fdpos`.
    pub fn covers(&self, pattern: &Typed) -> Option<usize> {
        let own = self.text();
        text::covers(&own, self.ty.characters().unwrap_or(0).saturating_sub(text::length(&own)), &pattern.text())
    }

    /// `IN`, with a table of signs, options and bounds.
    pub fn is_in(&self, ranges: &Typed) -> Outcome<bool> {
        // `None` until a row with the sign `I` is met. With no such row, all that is not excluded is included.
        let mut is_included = None;
        for range in ranges.rows()? {
            let (low, high) = (range.field("LOW")?, range.field("HIGH")?);
            let is_between = || Ok(self.compare(&low)?.is_ge() && self.compare(&high)?.is_le());
            let holds = match &*range.field("OPTION")?.text() {
                "EQ" => self.compare(&low)?.is_eq(),
                "NE" => self.compare(&low)?.is_ne(),
                "LT" => self.compare(&low)?.is_lt(),
                "LE" => self.compare(&low)?.is_le(),
                "GT" => self.compare(&low)?.is_gt(),
                "GE" => self.compare(&low)?.is_ge(),
                "BT" => is_between()?,
                "NB" => !is_between()?,
                "CP" => self.covers(&low).is_some(),
                "NP" => self.covers(&low).is_none(),
                _ => return invalid_range(),
            };

            match &*range.field("SIGN")?.text() {
                "E" if holds => return Ok(false),
                "E" => {}
                "I" => is_included = Some(holds || is_included == Some(true)),
                _ => return invalid_range(),
            }
        }
        Ok(is_included.unwrap_or(true))
    }
}

fn invalid_range<T>() -> Outcome<T> {
    crate::sandbox::runtime::runtime_error("IN_ITAB_ILLEGAL_OPTION", "A row of the range has no valid SIGN or OPTION.")
}
