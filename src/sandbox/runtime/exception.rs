//! Raises exceptions and messages, and decides what becomes of them.

use std::rc::Rc;

use super::call::signature;
use super::data::{Place, Typed, Value};
use super::scope::{Class, Env, Object};
use super::{Abort, Dump, Event, Frame, Machine, MessageKey, Outcome, fault, runtime_error, unsupported};
use crate::sandbox::dictionary;
use crate::sandbox::repository::SYSTEM_PACKAGE;
use crate::sandbox::syntax::{Argument, Expr, Handler, MessageSource, Name, Raise};

/// An exception that leaves a procedure whose `RAISING` does not name it turns into this one.
const NO_HANDLER: &str = "CX_SY_NO_HANDLER";
const MAX_CHAIN: usize = 20;
const MESSAGE_VALUES: [&str; 4] = ["MSGV1", "MSGV2", "MSGV3", "MSGV4"];

impl Machine {
    pub(super) fn raise(&self, env: &Env, raise: &Raise) -> Outcome<Abort> {
        let Value::Object(exception) = self.evaluate(env, &raise.exception, None)?.value else {
            return Err(fault::INITIAL_REFERENCE);
        };
        if let Some(source) = &raise.message {
            self.attach_message(env, source, &exception)?;
        }
        self.throw(exception, "UNCAUGHT_EXCEPTION")
    }

    fn attach_message(&self, env: &Env, source: &MessageSource, exception: &Object) -> Outcome<()> {
        let attribute = |name: &str| match exception.attribute(name) {
            Some(attribute) => attribute.assigned(),
            None => unsupported("MESSAGE needs an exception class with IF_T100_DYN_MSG"),
        };

        let key = attribute("IF_T100_MESSAGE~T100KEY")?;
        key.clone().field("MSGID")?.assign(self.evaluate(env, &source.id, None)?)?;
        key.clone().field("MSGNO")?.assign(self.evaluate(env, &source.number, None)?)?;
        attribute("IF_T100_DYN_MSG~MSGTY")?.assign(self.evaluate(env, &source.kind, None)?)?;

        for (index, value) in source.values.iter().enumerate() {
            let name = format!("IF_T100_DYN_MSG~{}", MESSAGE_VALUES[index]);
            attribute(&name)?.assign(Typed::string(&self.written(env, value)?))?;
            key.clone().field(&format!("ATTR{}", index + 1))?.assign(Typed::string(&name))?;
        }
        Ok(())
    }

    /// An exception that no frame will catch dumps here, while the stack is whole, since a post-mortem has to show it.
    fn throw(&self, exception: Rc<Object>, error: &str) -> Outcome<Abort> {
        if !self.is_caught(&exception.class)? {
            let text = format!("The exception {} was raised and not caught.", exception.class.name);
            if !self.catches_all.get() {
                return self.dump(error, Some(&exception), text);
            }
            self.escaped.replace(self.dump_here(error, Some(&exception), text));
        }

        self.notify(Event::Raised(&exception))?;
        Ok(Abort::Raised(exception))
    }

    fn is_caught(&self, class: &Rc<Class>) -> Outcome<bool> {
        let (frames, mut class) = (self.frames.borrow().clone(), class.clone());
        for frame in frames.iter().rev() {
            if guards_of(frame).any(|handler| catches(handler, &class)) {
                return Ok(true);
            }
            if !may_leave(frame, &class) {
                class = self.class(&frame.env.pool, NO_HANDLER)?;
            }
        }
        Ok(false)
    }

    /// What the caller gets of an exception that the frame does not handle.
    fn pass_on(&self, frame: &Frame, exception: &Rc<Object>) -> Outcome<Abort> {
        if may_leave(frame, &exception.class) {
            return Ok(Abort::Raised(exception.clone()));
        }

        let env = frame.env.with_helper(&"PREVIOUS".into(), Place::new(exception.reference()));
        let previous = Argument { name: Some("PREVIOUS".into()), value: Expr::Name("PREVIOUS".into()) };
        Ok(Abort::Raised(self.instantiate(&env, &self.class(&env.pool, NO_HANDLER)?, &[previous])?))
    }

    fn dump(&self, error: &str, exception: Option<&Rc<Object>>, text: String) -> Outcome<Abort> {
        let Some(dump) = self.dump_here(error, exception, text.clone()) else { return runtime_error(error, text) };
        self.notify(Event::Dumped(&dump))?;
        Ok(Abort::Dumped(dump.into()))
    }

    /// `None` if no code is running.
    fn dump_here(&self, error: &str, exception: Option<&Rc<Object>>, text: String) -> Option<Dump> {
        let stack: Vec<_> = self.frames.borrow().iter().rev().map(|frame| frame.spot().clone()).collect();
        let (spot, chain) = (stack.first()?.clone(), chain_from(exception.cloned()));
        let exception = chain.first().map(|(class, _)| class.clone());
        Some(Dump { error: error.into(), exception, text, program: spot.file.program(), spot, stack, chain })
    }

    /// Turns an abort into the instruction to go on with, or passes it to the caller.
    pub(super) fn recover(&self, frame: &Frame, abort: Abort) -> Outcome<usize> {
        let abort = match abort {
            Abort::System(class, error) => {
                // Its constructor is no call of the program's, so `sy-subrc` stays.
                let subrc = self.system_field("SUBRC")?;
                let before = subrc.value()?;
                let exception = self.instantiate(&frame.env, &self.class(&frame.env.pool, class)?, &[])?;
                subrc.set(before)?;
                self.throw(exception, error)?
            }
            Abort::Error(error, text) => self.dump(&error, None, text.into())?,
            other => other,
        };
        let Abort::Raised(exception) = &abort else { return Err(abort) };

        let found = guards_of(frame).find(|handler| handler.classes.is_empty() || catches(handler, &exception.class));
        let Some(handler) = found else { return Err(self.pass_on(frame, exception)?) };

        self.leave_loops(frame, handler.guards.start)?;
        if handler.classes.is_empty() {
            frame.unwinding.borrow_mut().push(exception.clone());
        }
        if let Some(into) = &handler.into {
            self.store(&frame.env, into, exception.reference())?;
        }
        Ok(handler.start)
    }

    pub(super) fn raise_classic(&self, frame: &Frame, name: &Name, message: Option<&MessageSource>) -> Outcome<()> {
        let frames = self.frames.borrow().clone();
        // A form raises the exceptions of the function module that it works for.
        let raiser = frames.iter().rfind(|frame| frame.procedure.event != "FORM");
        let is_handled =
            raiser.is_some_and(|raiser| raiser.handled.iter().any(|known| known == name || &**known == "OTHERS"));

        match (message, is_handled) {
            (Some(source), false) => return self.message(&frame.env, source, None),
            (None, false) => {
                return runtime_error("RAISE_EXCEPTION", format!("The exception {name} was raised and not handled."));
            }
            (Some(source), true) => drop(self.prepare_message(&frame.env, source)?),
            (None, true) => {}
        }
        Err(Abort::Classic(name.clone()))
    }

    pub(super) fn message(&self, env: &Env, source: &MessageSource, into: Option<&Expr>) -> Outcome<()> {
        let (kind, text) = self.prepare_message(env, source)?;
        match (into, kind.as_str()) {
            (Some(into), _) => self.store(env, into, Typed::string(&text)),
            (None, "A" | "E" | "X") => runtime_error(&format!("MESSAGE_TYPE_{kind}"), text),
            (None, _) => Ok(()),
        }
    }

    /// Fills the system fields, and gives the message's type and text.
    fn prepare_message(&self, env: &Env, source: &MessageSource) -> Outcome<(String, String)> {
        let mut values = source.values.iter().map(|value| self.written(env, value)).collect::<Outcome<Vec<_>>>()?;
        let free_text = source.text.as_ref().map(|text| self.text_or_exception(env, text)).transpose()?;

        let key = MessageKey {
            id: self.set_message_field(env, "MSGID", &source.id)?,
            number: self.set_message_field(env, "MSGNO", &source.number)?,
            kind: self.set_message_field(env, "MSGTY", &source.kind)?,
        };

        // A free text is spread over the four variables, of 50 characters each.
        if let Some(text) = &free_text {
            values = (0..4).map(|index| super::text::slice(text, index * 50..index * 50 + 50).to_owned()).collect();
        }
        values.resize(4, String::new());
        for (name, value) in MESSAGE_VALUES.iter().zip(&values) {
            self.system_field(name)?.assign(Typed::string(value))?;
        }

        self.notify(Event::Message(&key))?;
        let text = free_text.unwrap_or_else(|| message_text(&key, &values));
        Ok((key.kind, text))
    }

    /// Gives the field's new value, in upper case.
    fn set_message_field(&self, env: &Env, name: &str, value: &Expr) -> Outcome<String> {
        let field = self.system_field(name)?;
        field.assign(self.evaluate(env, value, None)?)?;
        Ok(field.get()?.text().to_uppercase())
    }

    fn text_or_exception(&self, env: &Env, expr: &Expr) -> Outcome<String> {
        let mut value = self.evaluate(env, expr, None)?;
        if let Value::Object(exception) = value.value.clone() {
            let text =
                self.call_method(env, &exception.class, Some(exception.clone()), "IF_MESSAGE~GET_TEXT", (&[], &[]))?;
            value = text.unwrap_or(value);
        }
        Ok(value.as_operand()?.into_owned())
    }
}

/// A message that the dictionary lacks reads as SAP shows one that is missing.
pub fn message_text(key: &MessageKey, values: &[String]) -> String {
    let Some(template) = dictionary::message(&key.id, &key.number) else {
        return format!("{}:{}:{} {}", key.kind, key.id, key.number, values.join(" ")).trim_end().into();
    };

    let mut pieces = template.split('&');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (number, rest) = piece.split_at_checked(1).unwrap_or_default();
        let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        if let Some(value) = index.and_then(|index| values.get(index)) {
            text += value;
        }
        text += rest;
    }
    text.trim_end().into()
}

fn chain_from(exception: Option<Rc<Object>>) -> Vec<(String, Vec<(String, String)>)> {
    let cause = |exception: &Rc<Object>| match exception.attribute("PREVIOUS")?.place?.value() {
        Ok(Value::Object(previous)) => Some(previous),
        _ => None,
    };

    let mut chain = Vec::new();
    for link in std::iter::successors(exception, cause).take(MAX_CHAIN) {
        let mut attributes = Vec::new();
        for scope in &link.attributes {
            for (name, variable) in scope.variables.borrow().iter() {
                let value = variable.place.as_ref().and_then(|place| place.get().ok());
                let is_single =
                    |typed: &Typed| matches!(typed.value, Value::Text(_) | Value::Integer(_) | Value::Decimal(_));
                let filled = value.filter(|typed| is_single(typed) && !typed.is_initial());
                attributes.extend(filled.map(|typed| (name.to_string(), typed.text().into_owned())));
            }
        }
        chain.push((link.class.name.to_string(), attributes));
    }
    chain
}

/// The handlers around the frame's instruction, innermost first.
fn guards_of(frame: &Frame) -> impl Iterator<Item = &Handler> {
    frame.procedure.handlers.iter().filter(|handler| handler.guards.contains(&frame.position.get()))
}

fn catches(handler: &Handler, exception: &Rc<Class>) -> bool {
    handler.classes.iter().any(|class| exception.is_a(class))
}

/// The sandbox's stand-ins for SAP's classes let everything out, since they declare less than SAP's do.
fn may_leave(frame: &Frame, exception: &Rc<Class>) -> bool {
    let procedure = &frame.procedure;
    let method = frame.env.class.as_ref().and_then(|class| signature(class, class.unaliased(&procedure.name)));
    let declared = method.map_or(&procedure.parameters, |(_, signature)| &signature.parameters);
    exception.is_a("CX_NO_CHECK")
        || procedure.spot.file.package == SYSTEM_PACKAGE
        || declared.raising.iter().any(|class| exception.is_a(class))
}
