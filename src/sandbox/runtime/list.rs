//! `WRITE` and the list that it fills. The list is plain text, and a field with no width takes that of its value.

use super::data::format::Format;
use super::data::{Kind, Type, Typed, Value, text};
use super::scope::Env;
use super::{Machine, Outcome};
use crate::sandbox::syntax::{Expr, Write};

const MAX_LINE_SIZE: i64 = 1023;

#[derive(Default)]
pub struct List {
    pub text: String,
    has_started: bool,
    /// Whether the last field had `NO-GAP`.
    is_joined: bool,
}

impl List {
    pub fn add(&mut self, text: &str) -> Outcome<()> {
        self.text += text;
        Value::check_length(self.text.len())
    }

    fn line(&self) -> &str {
        self.text.rsplit('\n').next().unwrap_or_default()
    }

    fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.truncate(self.text.trim_end_matches(' ').len());
            self.text.push('\n');
        }
    }
}

impl Machine {
    fn start_list(&self, env: &Env) -> Outcome<()> {
        if std::mem::replace(&mut self.output.borrow_mut().has_started, true) {
            return Ok(());
        }
        self.run_event(env, "TOP-OF-PAGE")?;
        self.output.borrow_mut().end_line();
        Ok(())
    }

    pub(super) fn write_lines(&self, env: &Env, line: &str, count: &Expr) -> Outcome<()> {
        self.start_list(env)?;
        let (count, mut list) = (self.number(env, count)?, self.output.borrow_mut());
        list.end_line();
        for _ in 0..count {
            list.add(line)?;
        }
        Ok(())
    }

    pub(super) fn write(&self, env: &Env, write: &Write) -> Outcome<()> {
        if let Some(target) = &write.target {
            let target = self.place(env, target)?;
            return target.assign(Typed::string(&self.field(env, write, target.ty.characters())?));
        }

        self.start_list(env)?;
        let field = self.field(env, write, self.column_or_width(env, write.width.as_ref())?)?;
        let column = self.column_or_width(env, write.column.as_ref())?;

        let mut list = self.output.borrow_mut();
        if write.new_line {
            list.end_line();
        }
        let gap = match column {
            Some(column) => {
                let (line, start) = (list.line(), list.text.len() - list.line().len());
                let kept = text::fitted(line, column - 1, " ");
                list.text.truncate(start);
                kept
            }
            None if list.is_joined || list.text.is_empty() || list.text.ends_with('\n') => String::new(),
            None => " ".into(),
        };
        list.is_joined = write.has("NO-GAP");
        list.add(&(gap + &field))
    }

    fn column_or_width(&self, env: &Env, number: Option<&Expr>) -> Outcome<Option<usize>> {
        Ok(self.optional_number(env, number)?.map(|number| number.clamp(1, MAX_LINE_SIZE) as usize))
    }

    /// A value as a plain `WRITE` shows it, which is how it goes into a message.
    pub(super) fn written(&self, env: &Env, value: &Expr) -> Outcome<String> {
        self.field(env, &Write::of(value.clone()), None)
    }

    /// The text of one `WRITE`, with all its additions.
    fn field(&self, env: &Env, write: &Write, width: Option<usize>) -> Outcome<String> {
        let value = self.evaluate(env, &write.value, None)?;
        let format = self.write_format(env, write, &value.ty)?;
        let shown = if value.ty.kind == Kind::Float && write.decimals.is_none() {
            value.padded()
        } else {
            format.apply(&value)?
        };
        let shown = without_sign_and_zeros(shown, &value, write);

        match width {
            Some(width) => fit_to_width(&shown, width, value.ty.is_numeric(), write),
            None => Ok(shown.trim_end().into()),
        }
    }

    /// The options of a string template that show a value of this type as the `WRITE` does.
    fn write_format(&self, env: &Env, write: &Write, ty: &Type) -> Outcome<Format> {
        let mut format = Format::default();
        for (option, setting) in [("DECIMALS", &write.decimals), ("CURRENCY", &write.currency)] {
            if let Some(setting) = setting {
                format.set(option, &self.evaluate(env, setting, None)?)?;
            }
        }

        match ty.kind {
            Kind::Date => format.set("DATE", &Typed::string("USER"))?,
            Kind::Time => format.set("TIME", &Typed::string("USER"))?,
            Kind::Integer(_) | Kind::Packed { .. } => {
                format.set("SIGN", &Typed::string("RIGHTSPACE"))?;
                format.set("NUMBER", &Typed::string(if write.has("NO-GROUPING") { "RAW" } else { "USER" }))?;
            }
            _ => {
                if ty.has_alpha_exit && !write.has("USING NO EDIT MASK") {
                    format.set("ALPHA", &Typed::string("OUT"))?;
                }
            }
        }
        Ok(format)
    }
}

impl Write {
    fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }
}

/// Applies `NO-SIGN` and `NO-ZERO`, if the statement has them.
fn without_sign_and_zeros(mut shown: String, value: &Typed, write: &Write) -> String {
    if write.has("NO-SIGN") && value.ty.is_numeric() {
        shown = shown.strip_suffix('-').map_or(shown.trim_start_matches('-').into(), |digits| format!("{digits} "));
    }

    if write.has("NO-ZERO")
        && (value.is_initial() || matches!(value.ty.kind, Kind::Characters(_) | Kind::Digits(_) | Kind::String))
    {
        let digits = if value.is_initial() { "" } else { shown.trim_start_matches('0') };
        shown = " ".repeat(shown.len() - digits.len()) + digits;
    }
    shown
}

/// Aligns or cuts a text. A number that does not fit loses its first digits, and starts with a star.
fn fit_to_width(shown: &str, width: usize, is_number: bool, write: &Write) -> Outcome<String> {
    let trimmed = shown.trim();
    let (align, shown) = if write.has("LEFT-JUSTIFIED") {
        ("LEFT", trimmed)
    } else if write.has("CENTERED") {
        ("CENTER", trimmed)
    } else if is_number && trimmed.len() > width {
        return Ok(format!("*{}", &trimmed[trimmed.len() - width + 1..]));
    } else if is_number {
        // A positive number gives up the place of its sign before it is cut.
        ("RIGHT", if shown.len() > width { trimmed } else { shown })
    } else if write.has("RIGHT-JUSTIFIED") {
        ("RIGHT", trimmed)
    } else {
        ("LEFT", shown)
    };

    let format = Format { width, keywords: vec![("ALIGN".into(), align.into())], ..Format::default() };
    format.apply(&Typed::string(text::slice(shown, 0..width)))
}
