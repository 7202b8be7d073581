//! ABAP's rules for assigning a value of one type to another.

use std::rc::Rc;

use bigdecimal::Signed;

use super::{Kind, Type, Typed, Value, calendar, number, text};
use crate::sandbox::runtime::{Abort, Outcome, fault, unsupported};

pub fn convert(source: Typed, ty: &Rc<Type>) -> Outcome<Typed> {
    if Rc::ptr_eq(&source.ty, ty) && !matches!(ty.kind, Kind::Packed { .. }) || ty.is_generic() {
        return Ok(source);
    }

    let value = match (&ty.kind, &source.value) {
        (Kind::Enum(enumeration), _) => {
            let base = if source.ty == *ty { source.value } else { convert(source, &enumeration.base)?.value };
            enumeration.members.iter().any(|(_, member)| *member == base).then_some(base).ok_or(fault::NO_ENUM_VALUE)?
        }
        (Kind::Characters(_) | Kind::String, _) if matches!(source.ty.kind, Kind::Enum(_)) => {
            return convert(Typed::string(&source.text()), ty);
        }
        (Kind::Structure(_), Value::Structure(_)) | (Kind::Table(_), Value::Table(_)) if source.ty == *ty => {
            source.value
        }
        (Kind::Table(table), Value::Table(_)) => {
            let rows = source.rows()?.map(|row| Ok(convert(row, &table.row)?.value));
            return Typed::table(ty, rows.collect::<Outcome<_>>()?);
        }
        (Kind::Structure(_), _) => to_structure(&source, ty)?,
        (Kind::ObjectRef { .. }, Value::Object(_) | Value::Null) => source.value,
        (Kind::DataRef(_), Value::Reference(_) | Value::Null) => source.value,
        (_, Value::Structure(_)) if source.ty.characters().is_some() => {
            return convert(Typed::characters(&source.padded()), ty);
        }
        (_, Value::Structure(_) | Value::Table(_) | Value::Object(_) | Value::Reference(_) | Value::Null) => {
            return not_convertible();
        }
        _ => to_elementary(&source, ty)?,
    };
    Ok(Typed { ty: ty.clone(), value })
}

fn not_convertible<T>() -> Outcome<T> {
    unsupported("the two types cannot be converted")
}

fn to_structure(source: &Typed, ty: &Rc<Type>) -> Outcome<Value> {
    if ty.characters().is_some() && (source.ty.characters().is_some() || source.ty.kind == Kind::String) {
        return Ok(from_characters(&source.padded(), ty));
    }

    // Flat structures convert as far as the shorter one goes, if they are alike up to there.
    let is_start = source.ty.is_flat() && ty.is_flat() && !source.ty.fields().is_empty();
    let are_alike = source.ty.fields().iter().zip(ty.fields()).all(|((_, from), (_, to))| from == to);
    if !are_alike || !(is_start || source.ty.fields().len() == ty.fields().len()) {
        return not_convertible();
    }

    let mut fields = Vec::with_capacity(ty.fields().len());
    for (index, (_, field)) in ty.fields().iter().enumerate() {
        fields.push(source.value.fields().get(index).cloned().unwrap_or_else(|| field.initial().value));
    }
    Ok(Value::structure(fields))
}

/// Fills a type that is all characters with the text as it is.
pub fn from_characters(characters: &str, ty: &Type) -> Value {
    if ty.fields().is_empty() {
        let filled = text::fitted(characters, ty.characters().unwrap_or(0), " ");
        return Value::text(if matches!(ty.kind, Kind::Characters(_)) {
            filled.trim_end_matches(' ')
        } else {
            &filled
        });
    }

    let (mut fields, mut offset) = (Vec::new(), 0);
    for (_, field) in ty.fields() {
        let end = offset + field.characters().unwrap_or(0);
        fields.push(from_characters(text::slice(characters, offset..end), field));
        offset = end;
    }
    Value::structure(fields)
}

fn to_elementary(source: &Typed, ty: &Rc<Type>) -> Outcome<Value> {
    let is_text = matches!(source.value, Value::Text(_));
    Ok(match ty.kind {
        Kind::Integer(length) => to_integer(source, length)?,
        Kind::Packed { length, decimals } => to_packed(source, length, decimals)?,
        Kind::Decfloat(digits) => Value::decimal(number::with_digits(source.decimal(true)?, digits)),
        Kind::Float => Value::Float(source.float()?),
        Kind::String if is_text => source.value.clone(),
        Kind::String => Value::text(&source.padded()),
        Kind::Characters(length) if source.ty.is_numeric() => Value::text(right_aligned(source, length)?.trim_end()),
        Kind::Characters(length) => Value::text(text::slice(&source.text(), 0..length).trim_end_matches(' ')),
        Kind::Digits(length) if matches!(source.ty.kind, Kind::Date | Kind::Time) => {
            Value::text(&text::fitted(&source.text(), length, "0"))
        }
        Kind::Digits(length) => to_digits(source, length)?,
        Kind::Date | Kind::Time if source.text().is_empty() && source.ty.kind == Kind::String => ty.initial().value,
        Kind::Date if is_text => Value::text(&text::fitted(&source.text(), 8, " ")),
        Kind::Date => Value::text(&calendar::date_of(source.whole_number()?)),
        Kind::Time if is_text => Value::text(&text::fitted(&source.text(), 6, "0")),
        Kind::Time => Value::text(&calendar::time_of(source.whole_number()?)),
        Kind::Bytes(_) | Kind::XString => Value::Bytes(to_bytes(source, ty)?.into()),
        _ => return not_convertible(),
    })
}

fn to_integer(source: &Typed, length: usize) -> Outcome<Value> {
    let number = match &source.value {
        Value::Bytes(bytes) if length == 8 => bytes.iter().fold(0, |number, byte| number << 8 | i64::from(*byte)),
        _ => source.whole_number()?,
    };

    let fits = match length {
        1 => u8::try_from(number).is_ok(),
        2 => i16::try_from(number).is_ok(),
        4 => i32::try_from(number).is_ok(),
        _ => true,
    };
    if fits { Ok(Value::Integer(number)) } else { Err(fault::CONVERSION_OVERFLOW) }
}

fn to_packed(source: &Typed, length: usize, decimals: i64) -> Outcome<Value> {
    let rounded = match &source.value {
        Value::Decimal(number) if number.fractional_digit_count() == decimals => number.clone(),
        _ => number::round(&source.decimal(false)?, decimals).into(),
    };

    // Each byte holds two digits, and the sign takes the place of one.
    if rounded.digits() < 2 * length as u64 { Ok(Value::Decimal(rounded)) } else { Err(fault::PACKED_OVERFLOW) }
}

/// Type `n` keeps only the digits, aligned to the right. Those that find no room on the left are lost.
fn to_digits(source: &Typed, length: usize) -> Outcome<Value> {
    let mut digits = match &source.value {
        Value::Text(text) => text.to_string(),
        Value::Integer(number) => number.to_string(),
        _ => number::round(&source.decimal(false)?, 0).to_plain_string(),
    };
    digits.retain(|character| character.is_ascii_digit());

    let filled = "0".repeat(length.saturating_sub(digits.len())) + &digits;
    Ok(Value::text(&filled[filled.len() - length..]))
}

/// A number that does not fit its text field starts with a star.
fn right_aligned(source: &Typed, length: usize) -> Outcome<String> {
    let mut shown = source.padded();
    if let Value::Float(number) = source.value
        && shown.len() > length
    {
        let decimals = length.checked_sub(6 + usize::from(number < 0.0));
        shown = decimals.map_or("*".repeat(length), |decimals| number::scientific(number, decimals));
    } else if matches!(source.ty.kind, Kind::Decfloat(_)) && shown.len() > length {
        let number = source.decimal(true)?;
        let room = length as i64 - number::magnitude(&number).max(1) - i64::from(number.is_negative());
        shown = number::round(&number, (room - 1).max(0)).to_plain_string();
        if shown.len() > length {
            return Err(fault::CONVERSION_OVERFLOW);
        }
    }

    let shown = if shown.len() > length { shown.trim_end() } else { &shown };
    Ok(match shown.len().checked_sub(length) {
        Some(excess) if excess > 0 => format!("*{}", &shown[excess + 1..]),
        _ => " ".repeat(length - shown.len()) + shown,
    })
}

fn to_bytes(source: &Typed, ty: &Type) -> Outcome<Vec<u8>> {
    let mut bytes = match (&source.value, &source.ty.kind) {
        (Value::Bytes(bytes), _) => bytes.to_vec(),
        (Value::Text(digits), Kind::Characters(_) | Kind::String) => text::unhex(digits),
        _ => return number_to_bytes(source, ty),
    };
    if let Kind::Bytes(length) = ty.kind {
        bytes.resize(length, 0);
    }
    Ok(bytes)
}

/// The bytes of the number as an integer, aligned to the right. An `xstring` gets no leading zeros.
fn number_to_bytes(source: &Typed, ty: &Type) -> Outcome<Vec<u8>> {
    let width = if source.ty.kind == Kind::Integer(8) { 8 } else { 4 };
    let number = convert(source.clone(), &Type::anonymous(Kind::Integer(width)))?.whole_number()?;
    let own = &number.to_be_bytes()[8 - width..];

    let significant = own.iter().skip_while(|byte| **byte == 0).count().max(1);
    let length = if let Kind::Bytes(length) = ty.kind { length } else { significant };
    let filled = [&vec![0; length.saturating_sub(width)], own].concat();
    Ok(filled[filled.len() - length..].to_vec())
}

/// `EXACT`: raises an exception where `convert` would lose something.
pub fn convert_exactly(source: Typed, ty: &Rc<Type>) -> Outcome<Typed> {
    let result = convert(source.clone(), ty)?;
    let loss = match (&ty.kind, &source.value) {
        (Kind::Date, _) if !result.is_initial() && calendar::day_number(&result.text()).is_none() => {
            Some(fault::NO_DATE)
        }
        (Kind::Time, _) if calendar::time_of(calendar::seconds(&result.text())) != *result.text() => {
            Some(fault::NO_TIME)
        }
        (Kind::Digits(_), Value::Text(digits)) if !digits.trim().bytes().all(|byte| byte.is_ascii_digit()) => {
            Some(fault::NO_NUMBER)
        }
        (Kind::Structure(_) | Kind::Table(_), _) if source.ty != *ty => {
            return unsupported("it has no EXACT between structures");
        }
        _ => loss_of_value(&source, &result)?,
    };
    loss.map_or(Ok(result), Err)
}

fn loss_of_value(source: &Typed, result: &Typed) -> Outcome<Option<Abort>> {
    if source.compare(result)?.is_eq() {
        return Ok(None);
    }
    Ok(Some(if result.ty.is_numeric() { fault::ROUNDING } else { fault::DATA_LOSS }))
}
