//! Runs the instructions of a frame, and decides what becomes of an exception.

use std::rc::Rc;

use super::value::{Object, Typed, Value};
use super::{Abort, Dump, Event, Frame, Machine, OUTSIDE_SUBSET, Outcome, unsupported};
use crate::sandbox::syntax::{Expr, Handler, MessageKey, Op};

/// Stands in for SAP's time limit, and ends an endless loop.
const MAX_STATEMENTS: u64 = 20_000_000;

/// What SAP calls the runtime error of an exception that nobody catches.
const RUNTIME_ERRORS: [(&str, &str); 6] = [
    ("CX_SY_ZERODIVIDE", "COMPUTE_INT_ZERODIVIDE"),
    ("CX_SY_ARITHMETIC_OVERFLOW", "COMPUTE_BCD_OVERFLOW"),
    ("CX_SY_CONVERSION_NO_NUMBER", "CONVT_NO_NUMBER"),
    ("CX_SY_CONVERSION_OVERFLOW", "CONVT_OVERFLOW"),
    ("CX_SY_ITAB_LINE_NOT_FOUND", "ITAB_LINE_NOT_FOUND"),
    ("CX_SY_REF_IS_INITIAL", "OBJECTS_OBJREF_NOT_ASSIGNED"),
];

impl Machine {
    pub(super) fn execute(&self, frame: &Frame) -> Outcome<()> {
        while let Some(announced) = frame.instruction() {
            if announced.stoppable {
                self.notify(Event::Statement)?;
            }
            // Read again: the debugger may have jumped.
            let Some(instruction) = frame.instruction() else { break };
            let next = match self.perform(frame, &instruction.op) {
                Ok(target) => target.unwrap_or(frame.position.get() + 1),
                Err(abort) => self.recover(frame, abort.at(&instruction.spot))?,
            };
            frame.position.set(next);
        }
        Ok(())
    }

    /// Gives the instruction to go on with, if it is not the next.
    fn perform(&self, frame: &Frame, op: &Op) -> Outcome<Option<usize>> {
        if self.statements.replace(self.statements.get() + 1) > MAX_STATEMENTS {
            return Err(Abort::Error("TIME_OUT".into(), format!("The run passed {MAX_STATEMENTS} statements.")));
        }
        let (env, here) = (&frame.env, frame.position.get());
        match op {
            Op::Nothing => {}
            Op::Unsupported => return unsupported(OUTSIDE_SUBSET),
            Op::Assign(target, value) => {
                let place = self.place(env, target)?;
                place.assign(self.evaluate(env, value, Some(&place.ty))?)?;
            }
            Op::Evaluate(Expr::Call(call)) => drop(self.call(env, call)?),
            Op::Evaluate(expr) => drop(self.evaluate(env, expr, None)?),
            Op::Jump(target) => return Ok(Some(*target)),
            Op::JumpUnless(condition, target) => return Ok((!self.holds(env, condition)?).then_some(*target)),
            Op::Case(operand) => *frame.case_operand.borrow_mut() = Some(self.evaluate(env, operand, None)?),
            Op::When(values, otherwise) => {
                let Some(operand) = frame.case_operand.borrow().clone() else { return Ok(Some(*otherwise)) };
                for value in values {
                    if operand.compare(&self.evaluate(env, value, None)?)?.is_eq() {
                        return Ok(None);
                    }
                }
                return Ok(Some(*otherwise));
            }
            Op::EnterLoop(repeat, leave) => {
                self.enter_loop(frame, here, repeat)?;
                return Ok((!self.next_pass(frame, here)?).then_some(*leave));
            }
            Op::NextPass(head) => return Ok(self.next_pass(frame, *head)?.then_some(head + 1)),
            Op::LeaveLoop(head) => self.leave_loop(frame, *head)?,
            Op::Append { row, table, target } => {
                let table = self.place(env, table)?;
                let row = row.as_ref().map(|row| self.evaluate(env, row, Some(&table.ty.row()?))).transpose()?;
                let row = self.append(&table, row)?;
                self.deliver(env, (table.row_count()?, row), target)?;
            }
            Op::AppendLines { rows, table } => {
                let table = self.place(env, table)?;
                for row in self.evaluate_as(env, rows, &table.ty)?.parts() {
                    self.append(&table, Some(row))?;
                }
            }
            Op::Read { table, key, target } => {
                let found = self.find_row(env, &self.place(env, table)?, key)?;
                self.set_system_field("SUBRC", if found.is_some() { 0 } else { 4 })?;
                found.map_or_else(|| self.set_system_field("TABIX", 0), |row| self.deliver(env, row, target))?;
            }
            Op::Clear(target) => self.place(env, target).and_then(|place| place.assign(place.ty.initial()))?,
            Op::Raise(exception) => match self.evaluate(env, exception, None)?.value {
                Value::Object(object) => return Err(self.raise(frame, object)?),
                _ => return Err(Abort::System("CX_SY_REF_IS_INITIAL")),
            },
            Op::Message { key, texts, into } => self.message(frame, key, texts, into.as_ref())?,
            Op::Write { new_line, value } => {
                let text = value.as_ref().map(|value| self.evaluate(env, value, None)).transpose()?;
                let mut output = self.output.borrow_mut();
                if !output.is_empty() && !output.ends_with('\n') {
                    output.push(if *new_line { '\n' } else { ' ' });
                }
                output.push_str(text.map(|text| text.padded()).unwrap_or_default().trim_end());
            }
        }
        Ok(None)
    }

    fn message(&self, frame: &Frame, key: &MessageKey, texts: &[Expr], into: Option<&Expr>) -> Outcome<()> {
        self.notify(Event::Message(key))?;
        let MessageKey { id, number, kind } = key;
        // The sandbox has no message classes, so a message reads as SAP shows one that is missing.
        let mut words: Vec<String> = (id != "00").then(|| format!("{kind}:{id}:{number}")).into_iter().collect();
        for text in texts {
            words.push(self.evaluate(&frame.env, text, None)?.text());
        }
        match (into, kind.as_str()) {
            (Some(into), _) => self.place(&frame.env, into)?.assign(Typed::string(&words.join(" "))),
            (None, "A" | "E" | "X") => Err(Abort::Error(format!("MESSAGE_TYPE_{kind}"), words.join(" "))),
            (None, _) => Ok(()),
        }
    }

    /// Turns an abort into the instruction to go on with, or passes it to the caller.
    fn recover(&self, frame: &Frame, abort: Abort) -> Outcome<usize> {
        let abort = match abort {
            Abort::System(class) => {
                self.raise(frame, self.instantiate(&frame.env, &self.class(&frame.env.pool, class)?, &[])?)?
            }
            Abort::Error(error, text) => self.dump(frame, error, None, text)?,
            other => other,
        };
        let Abort::Raised(exception) = &abort else { return Err(abort) };
        let Some(handler) = handler_of(frame, exception) else { return Err(abort) };
        self.abandon_loops(frame, handler.guards.start)?;
        if let Some(into) = &handler.into {
            self.place(&frame.env, into)?.assign(exception.reference())?;
        }
        Ok(handler.start)
    }

    /// Decides here, while the stack is whole, since a post-mortem has to show it.
    fn raise(&self, frame: &Frame, exception: Rc<Object>) -> Outcome<Abort> {
        let caught = self.frames.borrow().iter().any(|frame| handler_of(frame, &exception).is_some());
        if caught {
            self.notify(Event::Raised(&exception))?;
            return Ok(Abort::Raised(exception));
        }
        let class = exception.class.name.clone();
        let error =
            RUNTIME_ERRORS.iter().find(|(name, _)| *name == class).map_or("UNCAUGHT_EXCEPTION", |(_, error)| error);
        let text = format!("The exception {class} was raised and not caught.");
        self.dump(frame, error.into(), Some(class), text)
    }

    fn dump(&self, frame: &Frame, error: String, exception: Option<String>, text: String) -> Outcome<Abort> {
        let dump = Dump { error, exception, text, program: frame.spot().file.program(), spot: frame.spot().clone() };
        self.notify(Event::Dumped(&dump))?;
        Ok(Abort::Dumped(dump.into()))
    }
}

fn handler_of<'a>(frame: &'a Frame, exception: &Object) -> Option<&'a Handler> {
    frame.procedure.handlers.iter().find(|handler| {
        handler.guards.contains(&frame.position.get())
            && handler.classes.iter().any(|class| exception.class.is_a(class))
    })
}
