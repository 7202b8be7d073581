//! A variable as the debugger's wire has it.

use super::xml::{Element, element};
use crate::sandbox::runtime::{Kind, Type, Typed, Value, Variable, text};
use crate::sandbox::syntax::{Access, Role};

const CUT_AFTER_CHARACTERS: usize = 255;

pub fn is_read_only(variable: &Variable) -> bool {
    matches!(variable.role, Role::Constant | Role::Importing)
}

pub fn parameter_kind(role: Role) -> Option<&'static str> {
    match role {
        Role::Importing | Role::Using => Some("importing"),
        Role::Exporting => Some("exporting"),
        Role::Changing | Role::Tables => Some("changing"),
        Role::Returning => Some("returning"),
        _ => None,
    }
}

fn type_name(ty: &Type) -> &str {
    if ty.name.is_empty() { "\\TYPE=%_T00001S00000001O0000000001" } else { &ty.name }
}

pub fn variable_row(id: &str, name: &str, variable: &Variable) -> Element {
    let value = variable.place.as_ref().and_then(|place| place.get().ok());
    let ty = value.as_ref().map_or(&variable.declared, |value| &value.ty);
    let shown = value.as_ref().map(shown).unwrap_or_default();
    let is_initial_reference = value.as_ref().is_some_and(|value| value.value == Value::Null);

    let (meta, technical) = if value.is_some() { describe(ty) } else { ("unknown", String::new()) };
    let technical = if meta == "dataref" && is_initial_reference { "Fref".into() } else { technical };

    let length = value.as_ref().map_or(0, length_of);
    let mut memory = value.as_ref().map(bytes).unwrap_or_default();
    memory.truncate(2 * CUT_AFTER_CHARACTERS);
    let flag = |set: bool| if set { "X" } else { "" };
    let parameter = parameter_kind(variable.role);

    element("STPDA_ADT_VARIABLE")
        .field("ID", id)
        .field("NAME", name)
        .field("DECLARED_TYPE_NAME", type_name(&variable.declared))
        .field(
            "ACTUAL_TYPE_NAME",
            if is_initial_reference && meta == "objectref" { "{O:initial}" } else { type_name(ty) },
        )
        .field("KIND", if parameter.is_some() { "parameter" } else { "variable" })
        .field("INSTANTIATION_KIND", "unknown")
        .field("ACCESS_KIND", variable.visibility)
        .field("META_TYPE", meta)
        .field("PARAMETER_KIND", parameter.unwrap_or("unknown"))
        .field("VALUE", text::slice(&shown, 0..CUT_AFTER_CHARACTERS))
        .field("HEX_VALUE", text::hex(&memory))
        .field("READ_ONLY", flag(is_read_only(variable)))
        .field("TECHNICAL_TYPE", technical)
        .field("LENGTH", length)
        .field("TABLE_BODY", "")
        .field("TABLE_LINES", value.as_ref().map_or(0, |table| table.value.rows().len()))
        .field("IS_VALUE_INCOMPLETE", flag(text::length(&shown) > CUT_AFTER_CHARACTERS))
        .fixed_fields("IS_EXCEPTION INHERITANCE_LEVEL=-1 INHERITANCE_CLASS")
}

/// `LENGTH`: in characters for text, in bytes for a structure and all else, and 0 for a table or a reference.
fn length_of(Typed { ty, value }: &Typed) -> usize {
    match (value, &ty.kind) {
        (Value::Text(text), Kind::String) => text::length(text),
        (Value::Bytes(bytes), _) => bytes.len(),
        (_, Kind::Table(_) | Kind::ObjectRef { .. } | Kind::DataRef(_)) => 0,
        (_, Kind::Structure(_)) => ty.layout().0,
        _ => ty.characters().unwrap_or(ty.layout().0),
    }
}

/// `META_TYPE` and `TECHNICAL_TYPE`.
fn describe(ty: &Type) -> (&'static str, String) {
    let (meta, technical) = match &ty.kind {
        Kind::Integer(1) => ("simple", "b"),
        Kind::Integer(2) => ("simple", "s"),
        Kind::Integer(4) => ("simple", "I"),
        Kind::Integer(_) => ("simple", "INT8"),
        Kind::Packed { .. } => ("simple", "P"),
        Kind::Decfloat(16) => ("simple", "DECFLOAT16"),
        Kind::Decfloat(_) => ("simple", "DECFLOAT34"),
        Kind::Float => ("simple", "F"),
        Kind::Characters(_) | Kind::Any => ("simple", "C"),
        Kind::Digits(_) => ("simple", "N"),
        Kind::Date => ("simple", "D"),
        Kind::Time => ("simple", "T"),
        Kind::Bytes(_) => ("simple", "X"),
        Kind::Enum(_) => ("simple", "Enum"),
        Kind::String => ("string", "CString"),
        Kind::XString => ("string", "XString"),
        Kind::Structure(_) if ty.characters().is_some() => ("structure", "Structure: flat, charlike"),
        Kind::Structure(_) if ty.is_flat() => ("structure", "Structure: flat, not charlike"),
        Kind::Structure(_) => ("structure", "Structure: deep"),
        Kind::Table(table) => match table.primary().access {
            Access::Standard => ("table", "Standard Table"),
            Access::Sorted => ("table", "Sorted Table"),
            Access::Hashed => ("table", "Hashed Table"),
        },
        Kind::ObjectRef { class, .. } => return ("objectref", format!("Ref to {class}")),
        Kind::DataRef(target) => return ("dataref", format!("REF TO \\TYPE={}", target.name)),
    };
    (meta, technical.into())
}

/// The text that the debugger shows for a value.
pub fn shown(typed: &Typed) -> String {
    match (&typed.ty.kind, &typed.value) {
        (Kind::Table(table), value) => {
            let (count, columns) = (value.rows().len(), table.row.fields().len().max(1));
            let initial = if count == 0 { "Initial " } else { "" };
            format!("[{count}x{columns}({})]{initial}{}", table.row.layout().0, describe(&typed.ty).1)
        }
        (Kind::Structure(_), _) => describe(&typed.ty).1,
        (Kind::ObjectRef { .. }, Value::Null) => "{O:INITIAL}".into(),
        (_, Value::Null) => "{A:INITIAL}".into(),
        (_, Value::Reference(target)) => match target.get() {
            Ok(target) if !matches!(target.value, Value::Reference(_)) => shown(&target),
            _ => "->".into(),
        },
        _ => typed.padded(),
    }
}

/// The value in memory. A decfloat's is left out.
pub fn bytes(typed: &Typed) -> Vec<u8> {
    match (&typed.ty.kind, &typed.value) {
        (Kind::Packed { length, .. }, _) => {
            let mut digits = typed.text().into_owned();
            let is_negative = digits.starts_with('-');
            digits.retain(|character| character.is_ascii_digit());
            let nibbles = format!("{digits:0>0$}{1}", 2 * length - 1, if is_negative { 'D' } else { 'C' });
            text::unhex(&nibbles[nibbles.len() - 2 * length..])
        }
        (_, Value::Integer(number)) => number.to_le_bytes()[..typed.ty.layout().0].into(),
        (_, Value::Float(number)) => number.to_le_bytes().into(),
        (_, Value::Bytes(bytes)) => bytes.iter().copied().take(CUT_AFTER_CHARACTERS).collect(),
        (_, Value::Text(_)) => {
            typed.padded().encode_utf16().take(CUT_AFTER_CHARACTERS).flat_map(u16::to_le_bytes).collect()
        }
        (Kind::Structure(_), _) => typed.fields().flat_map(|field| bytes(&field)).collect(),
        _ => Vec::new(),
    }
}
