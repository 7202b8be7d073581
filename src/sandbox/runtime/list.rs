//! `WRITE` and the list that it fills. The list is plain text, and a field with no width takes that of its value.

use super::data::format::Format;
use super::data::{Kind, Typed, Value, text};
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
        let place = |expr: &Option<Expr>| {
            Ok::<_, super::Abort>(
                self.optional_number(env, expr.as_ref())?.map(|number| number.clamp(1, MAX_LINE_SIZE) as usize),
            )
        };
        if let Some(target) = &write.target {
            let target = self.place(env, target)?;
            return target.assign(Typed::string(&self.field(env, write, target.ty.characters())?));
        }
        self.start_list(env)?;
        let (field, column) = (self.field(env, write, place(&write.width)?)?, place(&write.column)?);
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
        list.is_joined = write.flags.contains(&"NO-GAP");
        list.add(&(gap + &field))
    }

    /// A value as a plain `WRITE` shows it, which is how it goes into a message.
    pub(super) fn written(&self, env: &Env, value: &Expr) -> Outcome<String> {
        self.field(env, &Write::of(value.clone()), None)
    }

    fn field(&self, env: &Env, write: &Write, width: Option<usize>) -> Outcome<String> {
        let value = self.evaluate(env, &write.value, None)?;
        let has = |flag| write.flags.contains(&flag);
        let mut format = Format::default();
        for (option, setting) in [("DECIMALS", &write.decimals), ("CURRENCY", &write.currency)] {
            if let Some(setting) = setting {
                format.set(option, &self.evaluate(env, setting, None)?)?;
            }
        }
        match value.ty.kind {
            Kind::Date => format.set("DATE", &Typed::string("USER"))?,
            Kind::Time => format.set("TIME", &Typed::string("USER"))?,
            Kind::Integer(_) | Kind::Packed { .. } => {
                format.set("SIGN", &Typed::string("RIGHTSPACE"))?;
                format.set("NUMBER", &Typed::string(if has("NO-GROUPING") { "RAW" } else { "USER" }))?;
            }
            _ if value.ty.has_alpha_exit && !has("USING NO EDIT MASK") => format.set("ALPHA", &Typed::string("OUT"))?,
            _ => {}
        }
        let mut shown = if value.ty.kind == Kind::Float && write.decimals.is_none() {
            value.padded()
        } else {
            format.apply(&value)?
        };
        if has("NO-SIGN") && value.ty.is_numeric() {
            shown = shown.strip_suffix('-').map_or(shown.trim_start_matches('-').into(), |digits| format!("{digits} "));
        }
        if has("NO-ZERO")
            && (value.is_initial() || matches!(value.ty.kind, Kind::Characters(_) | Kind::Digits(_) | Kind::String))
        {
            let digits = if value.is_initial() { "" } else { shown.trim_start_matches('0') };
            shown = " ".repeat(shown.len() - digits.len()) + digits;
        }
        let Some(width) = width else { return Ok(shown.trim_end().into()) };
        let (align, shown) = match value.ty.is_numeric() {
            _ if has("LEFT-JUSTIFIED") => ("LEFT", shown.trim()),
            _ if has("CENTERED") => ("CENTER", shown.trim()),
            // A positive number gives up the place of its sign before it is cut.
            true if shown.trim().len() > width => {
                let shown = shown.trim();
                return Ok(format!("*{}", &shown[shown.len() - width + 1..]));
            }
            true if shown.len() > width => ("RIGHT", shown.trim()),
            true => ("RIGHT", &*shown),
            false if has("RIGHT-JUSTIFIED") => ("RIGHT", shown.trim()),
            false => ("LEFT", &*shown),
        };
        let format = Format { width, keywords: vec![("ALIGN".into(), align.into())], ..Format::default() };
        format.apply(&Typed::string(text::slice(shown, 0..width)))
    }
}
