//! Runs the instructions of a frame, and the statements on single variables.

use time::UtcDateTime;

use super::construct::cast;
use super::data::{Kind, Place, Type, Typed, Value, calendar, convert};
use super::scope::Env;
use super::{Abort, Event, Frame, Machine, OUTSIDE_SUBSET, Outcome, Work, fault, runtime_error, unsupported};
use crate::clock;
use crate::sandbox::syntax::*;

/// Stands in for SAP's time limit, and ends an endless loop.
const MAX_STEPS: u64 = 50_000_000;
/// The events of a report that is run with no screen, in their order.
const REPORT_EVENTS: [&str; 5] =
    ["LOAD-OF-PROGRAM", "INITIALIZATION", "AT SELECTION-SCREEN", START_OF_SELECTION, "END-OF-SELECTION"];

impl Machine {
    /// `fields` are typed into its selection screen.
    pub fn run_report(&self, name: &str, fields: &[(String, String)]) -> Outcome<()> {
        let env = Env::of_pool(&self.pool(name)?);
        self.system_field("CPROG")?.assign(Typed::string(name))?;
        for event in REPORT_EVENTS {
            self.run_event(&env, event)?;
            if event == "INITIALIZATION" {
                fields.iter().try_for_each(|(name, text)| type_into(&env, name, text))?;
            }
        }
        Ok(())
    }

    pub(super) fn run_event(&self, env: &Env, event: &str) -> Outcome<()> {
        for block in env.pool.program.events.iter().filter(|block| *block.name == *event) {
            self.run(Env::of_pool(&env.pool), block.clone(), Vec::new())?;
        }
        Ok(())
    }

    /// Each unit test has the whole time limit.
    pub fn restart_clock(&self) {
        self.steps.set(0);
    }

    pub(super) fn count_step(&self) -> Outcome<()> {
        if self.steps.replace(self.steps.get() + 1) > MAX_STEPS {
            return runtime_error("TIME_OUT", format!("The run passed {MAX_STEPS} statements."));
        }
        Ok(())
    }

    pub(super) fn execute(&self, frame: &Frame) -> Outcome<()> {
        while let Some(announced) = frame.instruction() {
            if announced.stoppable {
                self.notify(Event::Statement)?;
            }

            // Read again: the debugger may have jumped.
            let Some(instruction) = frame.instruction() else { break };
            let position = frame.position.get();
            let outcome = self.perform(frame, &instruction.op);
            self.count_instruction(frame, position, matches!(outcome, Ok(Some(_))));

            let next = match outcome {
                Ok(target) => target.unwrap_or(frame.position.get() + 1),
                Err(abort) => self.recover(frame, abort.at(&instruction.spot))?,
            };
            frame.position.set(next);
        }
        Ok(())
    }

    /// Gives the instruction to go on with, if it is not the next.
    fn perform(&self, frame: &Frame, op: &Op) -> Outcome<Option<usize>> {
        self.count_step()?;
        let (env, here) = (&frame.env, frame.position.get());

        let done = match op {
            // Instructions that may jump give their target at once.
            Op::Jump(target) => return Ok(Some(*target)),
            Op::JumpUnless(condition, target) => return Ok((!self.holds(env, condition)?).then_some(*target)),
            Op::When(_, otherwise) | Op::WhenType(_, _, otherwise) => {
                return Ok((!self.is_case(frame, op)?).then_some(*otherwise));
            }
            Op::EnterLoop(repeat, leave) => {
                let begin = || self.enter_loop(frame, here, repeat).and_then(|()| self.next_pass(frame, here));
                return Ok((!self.timed_loop(frame, here, 1, begin)?).then_some(*leave));
            }
            Op::NextPass(head) => {
                return Ok(self.timed_loop(frame, *head, 0, || self.next_pass(frame, *head))?.then_some(head + 1));
            }
            Op::At(level, head, otherwise) => {
                return Ok((!self.enter_level(frame, *head, level)?).then_some(*otherwise));
            }

            // All others are followed by the next instruction.
            Op::Nothing | Op::BreakPoint => Ok(()),
            Op::Unsupported => unsupported(OUTSIDE_SUBSET),
            Op::Case(operand) => {
                let operand = self.evaluate(env, operand, None)?;
                frame.case_operand.replace(Some(operand));
                Ok(())
            }
            Op::LeaveLoop(head) => self.leave_loops(frame, *head),
            Op::Sum(head, level) => self.sum(frame, *head, *level),
            Op::EndAt(head) => self.leave_level(frame, *head),
            Op::EndCleanup => match frame.unwinding.borrow_mut().pop() {
                Some(exception) => Err(Abort::Raised(exception)),
                None => Ok(()),
            },
            Op::Assign(targets, value) => self.assign_all(env, targets, value),
            Op::Evaluate(Expr::Call(call)) => self.call(env, call).map(drop),
            Op::Evaluate(expr) => self.evaluate(env, expr, None).map(drop),
            Op::Data(op) => self.data_statement(env, op),
            // A search times itself, since an expression may hold one too.
            Op::Table(op) if matches!(**op, TableOp::Read { .. }) => self.table_statement(env, op),
            Op::Table(op) => self.timed(|| Work::Table("Change Table"), || self.table_statement(env, op)),
            Op::Text(op) => self.text_statement(env, op),
            Op::Select(select) => self.select(env, select),
            Op::Raise(raise) => Err(self.raise(env, raise)?),
            Op::RaiseClassic(name, message) => self.raise_classic(frame, name, message.as_deref()),
            Op::RaiseEvent(event) => self.raise_event(env, event),
            Op::SetHandler { handlers, sender, activation } => {
                self.set_handlers(env, handlers, sender.as_ref(), activation.as_ref())
            }
            Op::Assert(condition) if self.holds(env, condition)? => Ok(()),
            Op::Assert(_) => runtime_error("ASSERTION_FAILED", "The condition of an ASSERT does not hold."),
            Op::Message { source, into } => self.message(env, source, into.as_ref()),
            Op::Write(write) => self.write(env, write),
            Op::ListLines(line, count) => self.write_lines(env, line, count),
        };
        done.map(|()| None)
    }

    /// The profiler times only loops over tables, and of those only the search for the next row.
    fn timed_loop<T>(&self, frame: &Frame, head: usize, count: u64, job: impl FnOnce() -> T) -> T {
        match &frame.procedure.code[head] {
            Instruction { op: Op::EnterLoop(repeat, _), spot, .. } if matches!(**repeat, Repeat::Rows(..)) => {
                self.timed_at(spot, count, || Work::Table("Loop At"), job)
            }
            _ => job(),
        }
    }

    fn is_case(&self, frame: &Frame, branch: &Op) -> Outcome<bool> {
        let Some(operand) = frame.case_operand.borrow().clone() else { return Ok(false) };
        match branch {
            Op::When(values, _) => self.is_one_of(&frame.env, &operand, values),
            Op::WhenType(class, into, _) if self.is_instance(&operand, class) => {
                if let Some(into) = into {
                    self.store(&frame.env, into, operand.clone())?;
                }
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    /// `a = b = c` assigns from right to left.
    fn assign_all(&self, env: &Env, targets: &[Expr], value: &Expr) -> Outcome<()> {
        let mut source = value;
        for target in targets.iter().rev() {
            match target {
                Expr::Name(name) if **name == *RETURN_VALUE => self.assign(env, &env.returning()?, source)?,
                _ => self.assign(env, target, source)?,
            }
            source = target;
        }
        Ok(())
    }

    fn data_statement(&self, env: &Env, op: &DataOp) -> Outcome<()> {
        match op {
            DataOp::Clear(target) => self.place(env, target).and_then(|place| place.set(place.ty.initial().value)),
            DataOp::Downcast(target, source) => {
                let place = self.place(env, target)?;
                place.assign(cast(self.evaluate(env, source, Some(&place.ty))?, &place.ty)?)
            }
            DataOp::MoveCorresponding { source, target, mapping, keeps_rows } => self.move_corresponding(
                &self.evaluate(env, source, None)?,
                &self.place(env, target)?,
                mapping,
                *keeps_rows,
            ),
            DataOp::AssignSymbol(source, symbol) => self.assign_symbol(env, source, symbol),
            DataOp::Unpack { value, target } => self.unpack(env, value, target),
            DataOp::Unassign(symbol) => env.bind(symbol, None),
            DataOp::CreateNamed { target, name, arguments } => self.create_named(env, target, name, arguments),
            DataOp::TimeStamp(target) => {
                let target = self.place(env, target)?;
                let is_long = matches!(target.ty.kind, Kind::Packed { decimals: 7, .. });
                let format = if is_long { clock::ABAP_LONG_STAMP } else { clock::ABAP_STAMP };
                target.assign(Typed::string(&clock::utc(UtcDateTime::now(), format)))
            }
            DataOp::RunTime(target) => {
                self.store(env, target, Typed::integer(self.started.elapsed().as_micros() as i64 % (1 << 31)))
            }
            DataOp::ConvertTime { zone, .. } if !matches!(self.text(env, zone)?.as_str(), "" | "UTC") => {
                unsupported("the sandbox knows no time zone but UTC")
            }
            DataOp::ConvertTime { is_to_stamp, stamp, zone, date, time } => {
                let is_valid = if *is_to_stamp {
                    self.join_time_stamp(env, stamp, date, time)?
                } else {
                    self.split_time_stamp(env, stamp, date, time)?
                };
                self.set_subrc(!self.text(env, zone)?.is_empty())?;
                if is_valid { Ok(()) } else { self.set_system_field("SUBRC", 12) }
            }
            DataOp::DescribeTable { table, lines } => {
                let count = self.table_place(env, table)?.row_count()?;
                self.set_system_field("TFILL", count)?;
                let Some(lines) = lines else { return Ok(()) };
                self.store(env, lines, Typed::count(count))
            }
            DataOp::DescribeField { field, wanted } => {
                let ty = self.evaluate(env, field, None)?.ty;
                for (word, target) in wanted {
                    self.store(env, target, describe(&ty, word)?)?;
                }
                Ok(())
            }
        }
    }

    fn unpack(&self, env: &Env, value: &Expr, target: &Expr) -> Outcome<()> {
        let (target, number) = (self.place(env, target)?, self.evaluate(env, value, None)?);
        let Some(length) = target.ty.characters() else { return unsupported("it needs a text field") };

        // The digits count as they stand, with no regard for a decimal point.
        let decimals = if let Kind::Packed { decimals, .. } = number.ty.kind { decimals } else { 0 };
        let digits = convert(number, &Type::anonymous(Kind::Packed { length: 16, decimals }))?;
        target.assign(convert(Typed::string(&digits.text()), &Type::anonymous(Kind::Digits(length)))?)
    }

    /// `CREATE DATA` or `CREATE OBJECT` with `TYPE (name)`.
    fn create_named(&self, env: &Env, target: &Expr, name: &Expr, arguments: &[Argument]) -> Outcome<()> {
        let (target, name) = (self.place(env, target)?, self.text(env, name)?.to_uppercase());

        let made = if matches!(target.ty.kind, Kind::DataRef(_)) {
            let ty = self.named_type(env, &name).map_err(|_| fault::UNKNOWN_TYPE)?;
            Typed::reference_to(Place::new(ty.initial()))
        } else {
            let class = self.class(&env.pool, &name).map_err(|_| fault::UNKNOWN_CLASS)?;
            self.instantiate(env, &class, arguments)?.reference()
        };
        target.assign(cast(made, &target.ty)?)
    }

    fn join_time_stamp(&self, env: &Env, stamp: &Expr, date: &Option<Expr>, time: &Option<Expr>) -> Outcome<bool> {
        let part = |part: &Option<Expr>| part.as_ref().map_or(Ok("000000".into()), |part| self.text(env, part));
        let digits = part(date)? + &part(time)?;
        let is_valid = is_time_stamp(&digits);
        if is_valid {
            self.store(env, stamp, Typed::string(&digits))?;
        }
        Ok(is_valid)
    }

    fn split_time_stamp(&self, env: &Env, stamp: &Expr, date: &Option<Expr>, time: &Option<Expr>) -> Outcome<bool> {
        let stamp = self.text(env, stamp)?;
        let digits = format!("{:0>14}", stamp.split('.').next().unwrap_or_default());
        if !is_time_stamp(&digits) {
            return Ok(false);
        }

        for (target, part) in [(date, &digits[..8]), (time, &digits[8..])] {
            if let Some(target) = target {
                self.store(env, target, Typed::string(part))?;
            }
        }
        Ok(true)
    }

    /// The forms that look something up set `sy-subrc`, and leave the field symbol as it was if they find nothing.
    fn assign_symbol(&self, env: &Env, source: &SymbolSource, symbol: &Name) -> Outcome<()> {
        let found = match source {
            SymbolSource::Place(Expr::Dereference(reference)) => match self.evaluate(env, reference, None)?.value {
                Value::Reference(target) => Some(Place::clone(&target)),
                _ => None,
            },
            SymbolSource::Place(path) => match self.place(env, path) {
                Err(Abort::System("CX_SY_ITAB_LINE_NOT_FOUND", _)) => None,
                Ok(place) if !has_table_expression(path) => return env.bind(symbol, Some(place)),
                other => Some(other?),
            },
            SymbolSource::Cast(path) => {
                return env.bind(symbol, Some(self.place(env, path)?.cast(&self.variable(env, symbol)?.declared)?));
            }
            SymbolSource::Named(None, name) => {
                Cursor::parse(&self.text(env, name)?).filter(Expr::is_path).and_then(|path| self.place(env, &path).ok())
            }
            SymbolSource::Named(Some(reference), name) => {
                self.attribute(&self.evaluate(env, reference, None)?, &self.text(env, name)?.to_uppercase()).ok()
            }
            SymbolSource::Component { component, structure } => {
                let (component, structure) = (self.evaluate(env, component, None)?, self.place(env, structure)?);
                component_of(structure, &component)?
            }
        };

        self.set_subrc(found.is_some())?;
        if found.is_some() { env.bind(symbol, found) } else { Ok(()) }
    }
}

/// The component that a name or a number picks. The number 0 stands for the whole structure.
fn component_of(structure: Place, component: &Typed) -> Outcome<Option<Place>> {
    let name = if matches!(component.ty.kind, Kind::Characters(_) | Kind::String) {
        component.text().to_uppercase()
    } else {
        match usize::try_from(component.whole_number()?) {
            Ok(0) => "TABLE_LINE".into(),
            Ok(number) if let Some((name, _)) = structure.ty.fields().get(number - 1) => name.to_string(),
            _ => return Ok(None),
        }
    };

    let field = super::KeyField::named(&structure.ty, &name).ok();
    Ok(field.map(|field| structure.key_field(&field)))
}

fn has_table_expression(path: &Expr) -> bool {
    match path {
        Expr::Field(inner, _) => has_table_expression(inner),
        _ => matches!(path, Expr::Row(..)),
    }
}

fn is_time_stamp(digits: &str) -> bool {
    let Some((date, time)) = digits.split_at_checked(8) else { return false };
    calendar::day_number(date).is_some() && calendar::time_of(calendar::seconds(time)) == time
}

/// The letter that `DESCRIBE FIELD` gives for a type.
fn type_letter(ty: &Type) -> &'static str {
    match &ty.kind {
        Kind::Integer(1) => "b",
        Kind::Integer(2) => "s",
        Kind::Integer(4) => "I",
        Kind::Integer(_) => "8",
        Kind::Packed { .. } => "P",
        Kind::Decfloat(16) => "a",
        Kind::Decfloat(_) => "e",
        Kind::Float => "F",
        Kind::Characters(_) | Kind::Any => "C",
        Kind::Digits(_) => "N",
        Kind::Date => "D",
        Kind::Time => "T",
        Kind::String => "g",
        Kind::Bytes(_) => "X",
        Kind::XString => "y",
        Kind::Enum(_) => "k",
        Kind::Structure(_) if ty.is_flat() => "u",
        Kind::Structure(_) => "v",
        Kind::Table(_) => "h",
        Kind::ObjectRef { .. } => "r",
        Kind::DataRef(_) => "l",
    }
}

/// One property of `DESCRIBE FIELD`.
fn describe(ty: &Type, property: &str) -> Outcome<Typed> {
    Ok(match (property, &ty.kind) {
        ("TYPE", _) => Typed::characters(type_letter(ty)),
        ("COMPONENTS", _) => Typed::count(ty.fields().len()),
        ("DECIMALS", Kind::Packed { decimals, .. }) => Typed::integer(*decimals),
        ("DECIMALS", _) => Typed::integer(0),
        ("IN BYTE MODE", _) => Typed::count(ty.layout().0),
        _ => match ty.characters() {
            Some(count) => Typed::count(count),
            None => return runtime_error("OBJECTS_NOT_CHAR", "IN CHARACTER MODE needs a field of characters."),
        },
    })
}

/// A screen passes over a field that it does not have. A select-option shows its first row.
fn type_into(env: &Env, field: &str, text: &str) -> Outcome<()> {
    let enter = |place: Place| {
        let is_key = crate::sandbox::dictionary::has_alpha_exit(&place.ty.name) && text.parse::<u64>().is_ok();
        let width = place.ty.characters().filter(|_| is_key).unwrap_or(0);
        place.assign(Typed::string(&format!("{:0>width$}", text.to_uppercase())))
    };

    let Some((name, bound)) = field.split_once('-') else {
        return env.variable(field).and_then(|variable| variable.place).map_or(Ok(()), enter);
    };
    let Some(range) = env.variable(&super::variables::body_name(name)).and_then(|variable| variable.place) else {
        return Ok(());
    };
    if range.row_count()? == 0 {
        range.assign(Typed::table(&range.ty, vec![range.ty.row()?.initial().value])?)?;
    }

    let Some(row) = range.row(0)? else { return Ok(()) };
    enter(row.clone().field(bound)?)?;
    let option = if row.clone().field("HIGH")?.get()?.is_initial() { "EQ" } else { "BT" };
    row.clone().field("SIGN")?.assign(Typed::string("I"))?;
    row.field("OPTION")?.assign(Typed::string(option))
}
