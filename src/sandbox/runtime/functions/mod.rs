//! The built-in functions, as rows of tables. Those that work like operators are in `calculate.rs`.

mod numbers;
mod strings;

use std::rc::Rc;

use super::data::{Kind, Type, Typed, convert};
use super::scope::Env;
use super::{Abort, Machine, Outcome, unsupported};
use crate::sandbox::syntax::{Call, Expr, Receiver};

#[derive(Clone, Copy, PartialEq)]
enum ResultType {
    Integer,
    String,
    XString,
    Flag,
    Float,
    Decfloat,
}

/// The name, the parameters between blanks, the result's type, and the work.
pub struct Function(&'static str, &'static str, ResultType, fn(&Arguments) -> Outcome<Typed>);

static TABLES: [Function; 3] = [
    Function("LINES", "VAL", ResultType::Integer, |args| Ok(Typed::count(args.table("VAL")?.value.rows().len()))),
    Function("LINE_EXISTS", "VAL", ResultType::Flag, |args| Ok(Typed::flag(args.row_number()?.is_some()))),
    Function("LINE_INDEX", "VAL", ResultType::Integer, |args| {
        // A hashed key gives its rows no number.
        Ok(Typed::integer(args.row_number()?.map_or(0, |number| if number == 0 { -1 } else { number as i64 })))
    }),
];

fn named(name: &str) -> Option<&'static Function> {
    TABLES.iter().chain(strings::FUNCTIONS).chain(numbers::FUNCTIONS).find(|Function(known, ..)| *known == name)
}

pub fn is_built_in(name: &str) -> bool {
    named(name).is_some() || super::calculate::is_numeric_function(name)
}

impl Function {
    pub fn result_type(&self) -> Rc<Type> {
        let Function(_, _, result_type, _) = self;
        match result_type {
            ResultType::Integer => Type::integer(),
            ResultType::String => Type::string(),
            ResultType::XString => Type::named("XSTRING", Kind::XString),
            ResultType::Flag => Type::flag(),
            ResultType::Float => Type::named("F", Kind::Float),
            ResultType::Decfloat => Type::named("DECFLOAT34", Kind::Decfloat(34)),
        }
    }
}

/// The arguments of one call. Each is evaluated when the function asks for it, so a function asks once.
struct Arguments<'a> {
    machine: &'a Machine,
    env: &'a Env,
    call: &'a Call,
}

impl Arguments<'_> {
    /// An argument with no name is `val`.
    fn given(&self, name: &str) -> Option<&Expr> {
        let found = self.call.arguments.iter().find(|argument| argument.name.as_deref().unwrap_or("VAL") == name);
        found.map(|argument| &argument.value)
    }

    fn required(&self, name: &str) -> Outcome<&Expr> {
        self.given(name).map_or_else(|| unsupported(format!("{} needs a value for {name}", self.call.name)), Ok)
    }

    fn value(&self, name: &str) -> Outcome<Typed> {
        self.machine.evaluate(self.env, self.required(name)?, None)
    }

    fn table(&self, name: &str) -> Outcome<Typed> {
        let table = self.machine.table_place(self.env, self.required(name)?)?;
        table.ty.table()?;
        table.get()
    }

    fn text(&self, name: &str) -> Outcome<String> {
        self.machine.text(self.env, self.required(name)?)
    }

    fn text_or(&self, name: &str, default: &str) -> Outcome<String> {
        self.given(name).map_or(Ok(default.into()), |given| self.machine.text(self.env, given))
    }

    fn number(&self, name: &str) -> Outcome<Option<i64>> {
        self.machine.optional_number(self.env, self.given(name))
    }

    fn row_number(&self) -> Outcome<Option<usize>> {
        let Expr::Row(table, key) = self.required("VAL")? else { return unsupported("it needs a table expression") };
        let table = match self.machine.table_place(self.env, table) {
            Err(Abort::System("CX_SY_ITAB_LINE_NOT_FOUND", _)) => return Ok(None),
            table => table?,
        };
        let found = self.machine.search(self.env, &table, key, false)?;
        Ok(found.row.map(|_| found.number))
    }
}

impl Machine {
    /// A method of the same name hides a built-in function.
    pub(super) fn built_in_function(&self, env: &Env, call: &Call) -> Option<&'static Function> {
        if !matches!(call.receiver, Receiver::Own) || self.has_own_method(env, &call.name) {
            return None;
        }
        named(&call.name)
    }

    pub(super) fn call_built_in(&self, env: &Env, function: &Function, call: &Call) -> Outcome<Typed> {
        let Function(name, parameters, result_type, work) = function;
        for given in call.arguments.iter().filter_map(|argument| argument.name.as_deref()) {
            if !parameters.split(' ').any(|known| known == given) {
                return unsupported(format!("the sandbox's {name} has no parameter {given}"));
            }
        }

        let result = work(&Arguments { machine: self, env, call })?;
        // A function of floats gives a decfloat for a decfloat.
        if *result_type == ResultType::Float { Ok(result) } else { convert(result, &function.result_type()) }
    }
}
