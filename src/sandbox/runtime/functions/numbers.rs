//! Built-in functions of numbers, bytes and conditions.

use bigdecimal::RoundingMode;

use super::{Arguments, Function, ResultType};
use crate::sandbox::runtime::data::number::{self, Calculation};
use crate::sandbox::runtime::data::{Kind, Typed, Value};
use crate::sandbox::runtime::evaluate::bytes_of;
use crate::sandbox::runtime::{Outcome, fault, unsupported};

pub static FUNCTIONS: &[Function] = &[
    Function("SQRT", "VAL", ResultType::Float, |args| on_float(args, f64::sqrt)),
    Function("EXP", "VAL", ResultType::Float, |args| on_float(args, f64::exp)),
    Function("LOG", "VAL", ResultType::Float, |args| on_float(args, |x| if x > 0.0 { x.ln() } else { f64::NAN })),
    Function("LOG10", "VAL", ResultType::Float, |args| on_float(args, |x| if x > 0.0 { x.log10() } else { f64::NAN })),
    Function("SIN", "VAL", ResultType::Float, |args| on_float(args, f64::sin)),
    Function("COS", "VAL", ResultType::Float, |args| on_float(args, f64::cos)),
    Function("TAN", "VAL", ResultType::Float, |args| on_float(args, f64::tan)),
    Function("ASIN", "VAL", ResultType::Float, |args| on_float(args, f64::asin)),
    Function("ACOS", "VAL", ResultType::Float, |args| on_float(args, f64::acos)),
    Function("ATAN", "VAL", ResultType::Float, |args| on_float(args, f64::atan)),
    Function("SINH", "VAL", ResultType::Float, |args| on_float(args, f64::sinh)),
    Function("COSH", "VAL", ResultType::Float, |args| on_float(args, f64::cosh)),
    Function("TANH", "VAL", ResultType::Float, |args| on_float(args, f64::tanh)),
    Function("ROUND", "VAL DEC PREC MODE", ResultType::Decfloat, |args| round(args, false)),
    Function("RESCALE", "VAL DEC PREC MODE", ResultType::Decfloat, |args| round(args, true)),
    Function("XSTRLEN", "VAL", ResultType::Integer, |args| Ok(Typed::count(bytes_of(&args.value("VAL")?)?.len()))),
    Function("BIT-SET", "VAL", ResultType::XString, bit_set),
    Function("XSDBOOL", "VAL", ResultType::Flag, |args| args.value("VAL")),
    Function("BOOLC", "VAL", ResultType::String, |args| Ok(Typed::string(&args.value("VAL")?.padded()))),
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

fn on_float(args: &Arguments, function: fn(f64) -> f64) -> Outcome<Typed> {
    let argument = args.machine.evaluate(args.env, args.required("VAL")?, Some(&Calculation::Float.inline_type()))?;
    match argument.ty.kind {
        Kind::Decfloat(_) if &*args.call.name == "SQRT" => {
            let root = number::square_root(&argument.decimal(true)?).map_err(fault::of)?;
            Ok(Calculation::Decfloat.result(Value::decimal(root)))
        }
        Kind::Decfloat(_) => unsupported(format!("the sandbox's {} takes no decfloat", args.call.name)),
        _ => Ok(Calculation::Float.result(number::float(function(argument.float()?)).map_err(fault::of)?)),
    }
}

/// `rescale` also adds zeros, which `round` never does.
fn round(args: &Arguments, adds_zeros: bool) -> Outcome<Typed> {
    let value = args
        .machine
        .evaluate_as(args.env, args.required("VAL")?, &Calculation::Decfloat.inline_type())?
        .decimal(true)?;
    let mode = usize::try_from(args.number("MODE")?.unwrap_or(2)).ok().and_then(|mode| ROUNDING_MODES.get(mode));

    let decimals = match (args.number("DEC")?, args.number("PREC")?) {
        (Some(decimals @ -6144..=6144), None) => decimals,
        (None, Some(digits @ 1..=6144)) => digits - number::magnitude(&value),
        _ => return Err(fault::OUT_OF_DOMAIN),
    };
    let decimals = if adds_zeros { decimals } else { decimals.min(value.fractional_digit_count()) };

    let rounded = value.with_scale_round(decimals, *mode.ok_or(fault::OUT_OF_DOMAIN)?);
    Ok(Calculation::Decfloat.result(Value::decimal(rounded)))
}

/// Sets the bit at a position, or with a negative one all bits up to it.
fn bit_set(args: &Arguments) -> Outcome<Typed> {
    let position = args.number("VAL")?.unwrap_or(0);
    let count = position.unsigned_abs() as usize;
    Value::check_length(count)?;

    let mut bytes = vec![0; count.div_ceil(8)];
    let bits = if position < 0 { 0..count } else { count.saturating_sub(1)..count };
    for index in bits {
        bytes[index / 8] |= 0x80 >> (index % 8);
    }
    Ok(Typed::xstring(&bytes))
}
