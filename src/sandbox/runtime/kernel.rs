//! The methods that the sandbox's own ABAP declares `BY KERNEL MODULE`.

use super::data::{Typed, Value, text};
use super::evaluate::bytes_of;
use super::exception::message_text;
use super::scope::Env;
use super::{Abort, Failure, Machine, MessageKey, Outcome, fault, unsupported};
use crate::sandbox::repository::SYSTEM_PACKAGE;
use crate::sandbox::syntax::Procedure;

impl Machine {
    pub(super) fn kernel(&self, env: &Env, method: &Procedure) -> Outcome<()> {
        if method.spot.file.package != SYSTEM_PACKAGE {
            return unsupported("the sandbox has no such kernel module");
        }

        let parameter = |name: &str| self.parameter_value(env, name);
        let text = |name: &str| self.parameter_text(env, name);
        let result = match &*method.name {
            "IF_OO_ADT_CLASSRUN_OUT~WRITE" => return self.write_to_console(parameter("DATA")?),
            "RECORD_FAILURE" => return self.record_failure(env, method),
            "SHOW" => Typed::string(&text("VALUE")?),
            "ARE_EQUAL" => match parameter("ACT")?.compare(&parameter("EXP")?) {
                Ok(order) => Typed::flag(order.is_eq()),
                Err(Abort::Unsupported(_) | Abort::System(..)) => Typed::flag(false),
                Err(abort) => return Err(abort),
            },
            "MESSAGE_TEXT" => {
                let key = MessageKey { id: text("ID")?, number: text("NUMBER")?, kind: "E".into() };
                let values: Vec<String> = parameter("VALUES")?.rows()?.map(|value| value.text().into_owned()).collect();
                Typed::string(&message_text(&key, &values))
            }
            "CREATE_UUID_X16_STATIC" => Typed::xstring(uuid::Uuid::new_v4().as_bytes()),
            "CONVERT_TO" => Typed::xstring(&encode(&text("SOURCE")?, &text("CODEPAGE")?)?),
            "CONVERT_FROM" => Typed::string(&decode(&bytes_of(&parameter("SOURCE")?)?, &text("CODEPAGE")?)?),
            _ => return unsupported("the sandbox has no such kernel module"),
        };
        self.store(env, &env.returning()?, result)
    }

    fn parameter_value(&self, env: &Env, name: &str) -> Outcome<Typed> {
        self.variable(env, name)?.assigned()?.get()
    }

    fn parameter_text(&self, env: &Env, name: &str) -> Outcome<String> {
        Ok(self.parameter_value(env, name)?.text().into_owned())
    }

    /// Writes one line, or one for each row of a table.
    fn write_to_console(&self, data: Typed) -> Outcome<()> {
        let lines: Vec<String> =
            if data.ty.is_table() { data.rows()?.map(console_line).collect() } else { vec![console_line(data)] };
        self.output.borrow_mut().add(&(lines.join("\n") + "\n"))
    }

    /// Notes a failed assertion at the innermost statement that is not the sandbox's own.
    fn record_failure(&self, env: &Env, method: &Procedure) -> Outcome<()> {
        let frames = self.frames.borrow();
        let caller = frames.iter().rfind(|frame| frame.spot().file.package != SYSTEM_PACKAGE);
        self.failures.borrow_mut().push(Failure {
            message: self.parameter_text(env, "MSG")?,
            heading: self.parameter_text(env, "HEADING")?,
            detail: self.parameter_text(env, "DETAIL")?,
            is_tolerable: self.parameter_value(env, "LEVEL")?.is_initial(),
            spot: caller.map_or(&method.spot, |frame| frame.spot()).clone(),
        });

        if self.parameter_value(env, "QUIT")?.is_initial() { Ok(()) } else { Err(Abort::AssertionFailed) }
    }
}

/// The elementary parts of a row, two blanks apart.
fn console_line(row: Typed) -> String {
    let mut cells = Vec::new();
    for leaf in row.ty.leaves() {
        let cell = Typed { ty: leaf.ty.clone(), value: leaf.of(&row.value).clone() };
        cells.push(cell.text().into_owned());
    }
    cells.join("  ")
}

enum Encoding {
    Utf8,
    Utf16 {
        is_big_endian: bool,
    },
    /// One byte for each character up to this one.
    Single(char),
}

/// By its usual name or SAP's number.
fn encoding(name: &str) -> Outcome<Encoding> {
    Ok(match text::upper(name).as_str() {
        "UTF-8" | "4110" => Encoding::Utf8,
        "UTF-16BE" | "4102" => Encoding::Utf16 { is_big_endian: true },
        "UTF-16LE" | "4103" | "DEFAULT" => Encoding::Utf16 { is_big_endian: false },
        "ISO-8859-1" | "1100" => Encoding::Single('\u{ff}'),
        "ASCII" | "US-ASCII" | "1101" => Encoding::Single('\u{7f}'),
        _ => return unsupported(format!("the sandbox does not have the code page {name}")),
    })
}

fn encode(text: &str, codepage: &str) -> Outcome<Vec<u8>> {
    Value::check_length(text.len())?;
    match encoding(codepage)? {
        Encoding::Utf8 => Ok(text.into()),
        Encoding::Utf16 { is_big_endian } => {
            Ok(text.encode_utf16().flat_map(if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect())
        }
        Encoding::Single(last) => text
            .chars()
            .map(|character| if character <= last { Ok(character as u8) } else { Err(fault::CODE_PAGE) })
            .collect(),
    }
}

fn decode(bytes: &[u8], codepage: &str) -> Outcome<String> {
    let text = match encoding(codepage)? {
        Encoding::Utf8 => String::from_utf8(bytes.into()).ok(),
        Encoding::Utf16 { is_big_endian } => {
            let (pairs, rest) = bytes.as_chunks();
            let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
            if rest.is_empty() { String::from_utf16(&units).ok() } else { None }
        }
        Encoding::Single(last) => {
            bytes.iter().map(|byte| Some(char::from(*byte)).filter(|character| *character <= last)).collect()
        }
    };
    text.ok_or(fault::CODE_PAGE)
}
