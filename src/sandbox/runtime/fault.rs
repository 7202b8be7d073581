//! The exceptions that the runtime raises, each with the runtime error that it becomes if nothing catches it.

use super::Abort::{self, System};
use crate::abap::expression::arithmetic::Fault;

pub const INTEGER_ZERO_DIVIDE: Abort = System("CX_SY_ZERODIVIDE", "COMPUTE_INT_ZERODIVIDE");
pub const DECIMAL_ZERO_DIVIDE: Abort = System("CX_SY_ZERODIVIDE", "BCD_ZERODIVIDE");
pub const FLOAT_ZERO_DIVIDE: Abort = System("CX_SY_ZERODIVIDE", "COMPUTE_FLOAT_ZERODIVIDE");
pub const INTEGER_OVERFLOW: Abort = System("CX_SY_ARITHMETIC_OVERFLOW", "COMPUTE_INT_TIMES_OVERFLOW");
pub const DECIMAL_OVERFLOW: Abort = System("CX_SY_ARITHMETIC_OVERFLOW", "COMPUTE_BCD_OVERFLOW");
pub const FLOAT_OVERFLOW: Abort = System("CX_SY_ARITHMETIC_OVERFLOW", "COMPUTE_FLOAT_TIMES_OVERFLOW");
pub const OUT_OF_DOMAIN: Abort = System("CX_SY_ARG_OUT_OF_DOMAIN", "COMPUTE_MATH_DOMAIN");
pub const NO_NUMBER: Abort = System("CX_SY_CONVERSION_NO_NUMBER", "CONVT_NO_NUMBER");
pub const NO_DATE: Abort = System("CX_SY_CONVERSION_NO_DATE", "CONVT_NO_DATE");
pub const NO_TIME: Abort = System("CX_SY_CONVERSION_NO_TIME", "CONVT_NO_TIME");
pub const NO_ENUM_VALUE: Abort = System("CX_SY_CONVERSION_NO_ENUM_VALUE", "CONVT_NO_ENUM_VALUE");
pub const CONVERSION_OVERFLOW: Abort = System("CX_SY_CONVERSION_OVERFLOW", "CONVT_OVERFLOW");
pub const PACKED_OVERFLOW: Abort = System("CX_SY_CONVERSION_OVERFLOW", "BCD_FIELD_OVERFLOW");
pub const ROUNDING: Abort = System("CX_SY_CONVERSION_ROUNDING", "CONVT_ROUNDING");
pub const DATA_LOSS: Abort = System("CX_SY_CONVERSION_DATA_LOSS", "CONVT_DATA_LOSS");
pub const CODE_PAGE: Abort = System("CX_SY_CONVERSION_CODEPAGE", "CONVT_CODEPAGE");
pub const INVALID_FORMAT: Abort = System("CX_SY_STRG_FORMAT", "STRG_ILLEGAL_FORMAT");
pub const OFFSET_OUT_OF_BOUNDS: Abort = System("CX_SY_RANGE_OUT_OF_BOUNDS", "STRING_OFFSET_TOO_LARGE");
pub const INVALID_ARGUMENT: Abort = System("CX_SY_STRG_PAR_VAL", "STRG_ILLEGAL_PAR");
pub const INVALID_REGEX: Abort = System("CX_SY_INVALID_REGEX", "INVALID_REGEX");
pub const REGEX_TOO_COMPLEX: Abort = System("CX_SY_REGEX_TOO_COMPLEX", "REGEX_TOO_COMPLEX");
pub const ENDLESS_FIND: Abort = System("CX_SY_FIND_INFINITE_LOOP", "FIND_INFINITE_LOOP");
pub const ENDLESS_REPLACE: Abort = System("CX_SY_REPLACE_INFINITE_LOOP", "REPLACE_INFINITE_LOOP");
pub const LINE_NOT_FOUND: Abort = System("CX_SY_ITAB_LINE_NOT_FOUND", "ITAB_LINE_NOT_FOUND");
pub const DUPLICATE_KEY: Abort = System("CX_SY_ITAB_DUPLICATE_KEY", "ITAB_DUPLICATE_KEY");
pub const INITIAL_REFERENCE: Abort = System("CX_SY_REF_IS_INITIAL", "OBJECTS_OBJREF_NOT_ASSIGNED");
pub const INVALID_CAST: Abort = System("CX_SY_MOVE_CAST_ERROR", "MOVE_CAST_ERROR");
pub const UNKNOWN_CLASS: Abort = System("CX_SY_CREATE_OBJECT_ERROR", "CREATE_OBJECT_CLASS_NOT_FOUND");
pub const UNKNOWN_TYPE: Abort = System("CX_SY_CREATE_DATA_ERROR", "CREATE_DATA_UNKNOWN_TYPE");
pub const NOT_IMPLEMENTED: Abort = System("CX_SY_DYN_CALL_ILLEGAL_METHOD", "CALL_METHOD_NOT_IMPLEMENTED");
pub const SQL_OVERFLOW: Abort = System("CX_SY_OPEN_SQL_DB", "SAPSQL_DATA_LOSS");

pub fn is_duplicate_key<T>(outcome: &Result<T, Abort>) -> bool {
    matches!(outcome, Err(System("CX_SY_ITAB_DUPLICATE_KEY", _)))
}

/// Nothing catches a duplicate key among rows that are moved all at once.
pub fn duplicate_among_rows() -> Abort {
    Abort::Error("ITAB_DUPLICATE_KEY".into(), "A row with the same key exists already.".into())
}

pub fn of(fault: Fault) -> Abort {
    match fault {
        Fault::IntegerZeroDivide => INTEGER_ZERO_DIVIDE,
        Fault::DecimalZeroDivide => DECIMAL_ZERO_DIVIDE,
        Fault::FloatZeroDivide => FLOAT_ZERO_DIVIDE,
        Fault::IntegerOverflow => INTEGER_OVERFLOW,
        Fault::DecimalOverflow => DECIMAL_OVERFLOW,
        Fault::FloatOverflow => FLOAT_OVERFLOW,
        Fault::OutOfDomain => OUT_OF_DOMAIN,
        Fault::Unsupported(reason) => Abort::Unsupported(reason.into()),
    }
}
