//! Built-in functions of numbers, bytes and conditions.

use bigdecimal::RoundingMode;

use super::{Arguments, Function, Gives};
use crate::sandbox::runtime::data::number::{self, Calculation};
use crate::sandbox::runtime::data::{Kind, Typed, Value};
use crate::sandbox::runtime::evaluate::bytes_of;
use crate::sandbox::runtime::{Outcome, fault, unsupported};

pub static FUNCTIONS: &[Function] = &[
    Function("SQRT", "VAL", Gives::Float, |a| on_float(a, f64::sqrt)),
    Function("EXP", "VAL", Gives::Float, |a| on_float(a, f64::exp)),
    Function("LOG", "VAL", Gives::Float, |a| on_float(a, |x| if x > 0.0 { x.ln() } else { f64::NAN })),
    Function("LOG10", "VAL", Gives::Float, |a| on_float(a, |x| if x > 0.0 { x.log10() } else { f64::NAN })),
    Function("SIN", "VAL", Gives::Float, |a| on_float(a, f64::sin)),
    Function("COS", "VAL", Gives::Float, |a| on_float(a, f64::cos)),
    Function("TAN", "VAL", Gives::Float, |a| on_float(a, f64::tan)),
    Function("ASIN", "VAL", Gives::Float, |a| on_float(a, f64::asin)),
    Function("ACOS", "VAL", Gives::Float, |a| on_float(a, f64::acos)),
    Function("ATAN", "VAL", Gives::Float, |a| on_float(a, f64::atan)),
    Function("SINH", "VAL", Gives::Float, |a| on_float(a, f64::sinh)),
    Function("COSH", "VAL", Gives::Float, |a| on_float(a, f64::cosh)),
    Function("TANH", "VAL", Gives::Float, |a| on_float(a, f64::tanh)),
    Function("ROUND", "VAL DEC PREC MODE", Gives::Decfloat, |a| round(a, false)),
    Function("RESCALE", "VAL DEC PREC MODE", Gives::Decfloat, |a| round(a, true)),
    Function("XSTRLEN", "VAL", Gives::Integer, |a| Ok(Typed::count(bytes_of(&a.value("VAL")?)?.len()))),
    Function("BIT-SET", "VAL", Gives::XString, bit_set),
    Function("XSDBOOL", "VAL", Gives::Flag, |a| a.value("VAL")),
    Function("BOOLC", "VAL", Gives::String, |a| Ok(Typed::string(&a.value("VAL")?.padded()))),
];

/// In the order of the constants of `cl_abap_math`.
const ROUNDING_MODES: [RoundingMode; 7] = [
    RoundingMode::Ceiling,
    RoundingMode::Up,
    RoundingMode::HalfUp,
    RoundingMode::HalfEven,
    RoundingMode::HalfDown,
    RoundingMode::Down,
    RoundingMode::Floor,
];

fn on_float(a: &Arguments, function: fn(f64) -> f64) -> Outcome<Typed> {
    let argument = a.machine.evaluate(a.env, a.required("VAL")?, Some(&Calculation::Float.inline_type()))?;
    match argument.ty.kind {
        Kind::Decfloat(_) if &*a.call.name == "SQRT" => Ok(Calculation::Decfloat
            .result(Value::decimal(number::square_root(&argument.decimal(true)?).map_err(fault::of)?))),
        Kind::Decfloat(_) => unsupported(format!("the sandbox's {} takes no decfloat", a.call.name)),
        _ => Ok(Calculation::Float.result(number::float(function(argument.float()?)).map_err(fault::of)?)),
    }
}

/// `rescale` also adds zeros, which `round` never does.
fn round(a: &Arguments, adds_zeros: bool) -> Outcome<Typed> {
    let value =
        a.machine.evaluate_as(a.env, a.required("VAL")?, &Calculation::Decfloat.inline_type())?.decimal(true)?;
    let mode = usize::try_from(a.number("MODE")?.unwrap_or(2)).ok().and_then(|mode| ROUNDING_MODES.get(mode));
    let decimals = match (a.number("DEC")?, a.number("PREC")?) {
        (Some(decimals @ -6144..=6144), None) => decimals,
        (None, Some(digits @ 1..=6144)) => digits - number::magnitude(&value),
        _ => return Err(fault::OUT_OF_DOMAIN),
    };
    let decimals = if adds_zeros { decimals } else { decimals.min(value.fractional_digit_count()) };
    Ok(Calculation::Decfloat
        .result(Value::decimal(value.with_scale_round(decimals, *mode.ok_or(fault::OUT_OF_DOMAIN)?))))
}

/// Sets the bit at a position, or with a negative one all bits up to it.
fn bit_set(a: &Arguments) -> Outcome<Typed> {
    let position = a.number("VAL")?.unwrap_or(0);
    let count = position.unsigned_abs() as usize;
    Value::check_length(count)?;
    let mut bytes = vec![0; count.div_ceil(8)];
    for index in if position < 0 { 0..count } else { count.saturating_sub(1)..count } {
        bytes[index / 8] |= 0x80 >> (index % 8);
    }
    Ok(Typed::xstring(&bytes))
}
