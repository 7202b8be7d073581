//! Parses assignments, calls, exceptions, messages and list output.

use super::cursor::Cursor;
use super::tree::*;
use crate::abap::token::Kind;

/// The keyword, the word between the operands, the operator, and whether the target comes first.
const OLD_ARITHMETIC: [(&str, &str, Operator, bool); 4] = [
    ("ADD", "TO", Operator::Add, false),
    ("SUBTRACT", "FROM", Operator::Subtract, false),
    ("MULTIPLY", "BY", Operator::Multiply, true),
    ("DIVIDE", "BY", Operator::Divide, true),
];
const WRITE_FLAGS: [&str; 8] = [
    "USING NO EDIT MASK",
    "NO-GAP",
    "NO-ZERO",
    "NO-SIGN",
    "NO-GROUPING",
    "LEFT-JUSTIFIED",
    "RIGHT-JUSTIFIED",
    "CENTERED",
];
const RULE: &str = "--------------------------------------------------------------------------------\n";

fn data(op: DataOp) -> Op {
    Op::Data(op.into())
}

fn text(text: &str) -> Expr {
    Expr::Text(text.into())
}

impl Cursor<'_> {
    /// Whether the first word is a variable or a method, although it may be spelled like a keyword.
    pub(super) fn at_assignment(&self) -> bool {
        const OPERATORS: [&str; 7] = ["=", "?=", "+=", "-=", "*=", "/=", "&&="];
        const SELECTORS: [&str; 6] = ["(", "[", "->", "->*", "=>", "+"];
        let follows = |symbols: &[&str]| symbols.iter().any(|symbol| self.is_ahead(1, symbol));
        follows(&OPERATORS) || (self.is_attached(1) && follows(&SELECTORS))
    }

    pub(super) fn simple_statement(&mut self) -> Option<Op> {
        if self.at_assignment() || self.at_constructor() && self.at_any(&["NEW", "CAST"]) {
            return self.assignment();
        }

        let keyword = self.name()?;
        if let Some((_, word, operator, is_target_first)) = OLD_ARITHMETIC.iter().find(|row| row.0 == &*keyword) {
            let (first, second) = (self.operand()?, self.after(word, Self::operand)??);
            let (target, value) = if *is_target_first { (first, second) } else { (second, first) };
            return Some(Op::Assign(vec![target.clone()], Expr::Arithmetic(target.into(), *operator, value.into())));
        }

        Some(match &*keyword {
            "COMPUTE" => self.assignment()?,
            "MOVE" => {
                let value = self.expression()?;
                Op::Assign(vec![self.after("TO", Self::operand)??], value)
            }
            "MOVE-CORRESPONDING" => self.move_corresponding()?,
            "CLEAR" => data(DataOp::Clear(self.operand()?)),
            "REFRESH" | "FREE" => data(DataOp::Clear(Expr::Body(self.operand()?.into()))),
            "ASSIGN" => self.assign_symbol()?,
            "UNASSIGN" => data(DataOp::Unassign(self.name()?)),
            "CREATE" => self.create()?,
            "GET" if !self.at("BIT") => self.get()?,
            "CONVERT" => self.convert_time()?,
            "DESCRIBE" => self.describe()?,
            "CALL" => self.call_statement()?,
            "PERFORM" => self.perform()?,
            "RAISE" => self.raise()?,
            "ASSERT" => {
                self.eat_keyword("CONDITION");
                Op::Assert(self.condition()?)
            }
            "BREAK-POINT" => Op::BreakPoint,
            // The database is read-only, so there is nothing to commit or to undo.
            "COMMIT" | "ROLLBACK" if self.eat_any(&["WORK AND WAIT", "WORK"]).is_some() => {
                Op::Assign(vec![Expr::Name("SY".into()).components("SUBRC")], Expr::Integer(0))
            }
            "MESSAGE" => self.message()?,
            "WRITE" => Op::Write(self.write()?.into()),
            "SKIP" if self.at_end() => Op::ListLines("\n", Expr::Integer(1)),
            "SKIP" => Op::ListLines("\n", self.operand()?),
            "ULINE" if self.at_end() => Op::ListLines(RULE, Expr::Integer(1)),
            "ULINE" => {
                let rule = self.write().filter(|write| write.width.is_some())?;
                Op::Write(Write { value: Expr::Name("SY".into()).components("ULINE"), ..rule }.into())
            }
            // The list is plain text, in SAP's answer too.
            "FORMAT" => {
                while self.eat_any(&["RESET", "INTENSIFIED", "INVERSE", "HOTSPOT", "ON", "OFF"]).is_some()
                    || self.after("COLOR", Self::advance)?.is_some()
                {}
                Op::Nothing
            }
            "UNPACK" => data(DataOp::Unpack { value: self.operand()?, target: self.after("TO", Self::operand)?? }),
            "SET" if self.eat("HANDLER") => self.set_handler()?,
            "NEW-LINE" => Op::ListLines("", Expr::Integer(0)),
            "APPEND" | "INSERT" | "COLLECT" | "READ" | "MODIFY" | "DELETE" | "SORT" => {
                Op::Table(self.table_statement(&keyword)?.into())
            }
            _ => Op::Text(self.text_statement(&keyword)?.into()),
        })
    }

    fn move_corresponding(&mut self) -> Option<Op> {
        let (source, target) = (self.expression()?, self.after("TO", Self::operand)??);
        let mapping = Mapping { is_deep: self.eat("EXPANDING NESTED TABLES"), ..Mapping::default() };
        let keeps_rows = self.eat("KEEPING TARGET LINES");
        Some(data(DataOp::MoveCorresponding { source, target, mapping, keeps_rows }))
    }

    fn set_handler(&mut self) -> Option<Op> {
        let handlers = self.list(&["FOR", "ACTIVATION"], Self::method_name)?;
        let sender = if self.eat("FOR ALL INSTANCES") { None } else { self.after("FOR", Self::expression)? };
        Some(Op::SetHandler { handlers, sender, activation: self.after("ACTIVATION", Self::operand)? })
    }

    /// An assignment in any of its forms, or a call that stands alone.
    fn assignment(&mut self) -> Option<Op> {
        if let Some(name) = self.inline_name() {
            let value = self.after("=", Self::expression)??;
            self.inline.push((name.clone(), Role::Inline, TypeSpec::Like(value.clone())));
            return Some(Op::Assign(vec![Expr::Name(name)], value));
        }

        let first = self.operand()?;
        if self.at_end() {
            return matches!(first, Expr::Call(_) | Expr::Constructor(_)).then_some(Op::Evaluate(first));
        }

        if self.eat("?=") {
            return Some(data(DataOp::Downcast(first, self.expression()?)));
        }

        if !self.at("=") {
            let value = self.calculation_on(&first)?;
            return Some(Op::Assign(vec![first], value));
        }

        // `a = b = c` has several targets.
        let mut operands = vec![first];
        while self.eat("=") {
            operands.push(self.expression()?);
        }
        let value = operands.pop()?;
        Some(Op::Assign(operands, value))
    }

    fn dynamic_name(&mut self) -> Option<Expr> {
        let name = self.after("(", Self::operand)??;
        self.expect(")")?;
        Some(name)
    }

    fn assign_symbol(&mut self) -> Option<Op> {
        let source = if self.eat_keyword("COMPONENT") {
            SymbolSource::Component {
                component: self.expression()?,
                structure: self.after("OF STRUCTURE", Self::operand)??,
            }
        } else if self.at("(") {
            SymbolSource::Named(None, self.dynamic_name()?)
        } else {
            let place = self.operand()?;
            if self.eat("->") {
                SymbolSource::Named(Some(place), self.dynamic_name()?)
            } else {
                SymbolSource::Place(place)
            }
        };

        self.expect("TO")?;
        let symbol = self.field_symbol(|| match &source {
            SymbolSource::Place(place) => TypeSpec::Like(place.clone()),
            _ => TypeSpec::named("ANY"),
        })?;

        let source = match source {
            SymbolSource::Place(place) if self.eat("CASTING") => SymbolSource::Cast(place),
            other => other,
        };
        Some(data(DataOp::AssignSymbol(source, symbol)))
    }

    fn create(&mut self) -> Option<Op> {
        let is_object = self.eat_any(&["OBJECT", "DATA"])? == "OBJECT";
        let target = self.operand()?;

        let (mut spec, mut name) = (None, None);
        if self.at("TYPE (") {
            self.advance();
            name = Some(self.dynamic_name()?);
        } else if self.at_any(&["TYPE", "LIKE"]) {
            spec = Some(self.typing()?);
        }

        let mut call = Call::new(Receiver::Own, "CONSTRUCTOR".into());
        if is_object {
            self.arguments(&mut call).filter(|()| call.exceptions.is_empty())?;
        }

        Some(match name {
            Some(name) => data(DataOp::CreateNamed { target, name, arguments: call.arguments }),
            None => Op::Assign(vec![target], Form::New(Contents::of_arguments(call.arguments)).of_type(spec)),
        })
    }

    fn get(&mut self) -> Option<Op> {
        Some(match self.eat_any(&["REFERENCE OF", "TIME STAMP FIELD", "RUN TIME FIELD"])? {
            "TIME STAMP FIELD" => data(DataOp::TimeStamp(self.destination(|| TypeSpec::named("TIMESTAMP"))?)),
            "RUN TIME FIELD" => data(DataOp::RunTime(self.destination(|| TypeSpec::named("I"))?)),
            _ => {
                let reference = Form::Ref(self.operand()?).of_type(None);
                self.expect("INTO")?;
                Op::Assign(vec![self.destination(|| TypeSpec::Like(reference.clone()))?], reference)
            }
        })
    }

    fn convert_time(&mut self) -> Option<Op> {
        if self.eat("TIME STAMP") {
            let (stamp, zone) = (self.operand()?, self.after("TIME ZONE", Self::operand)??);
            self.expect("INTO")?;
            let date = self.after("DATE", |cursor| cursor.destination(|| TypeSpec::named("D")))?;
            let time = self.after("TIME", |cursor| cursor.destination(|| TypeSpec::named("T")))?;
            return Some(data(DataOp::ConvertTime { is_to_stamp: false, stamp, zone, date, time }));
        }

        let (date, time) = (Some(self.after("DATE", Self::operand)??), self.after("TIME", Self::operand)?);
        let stamp = self.after("INTO TIME STAMP", |cursor| cursor.destination(|| TypeSpec::named("TIMESTAMP")))??;
        let zone = self.after("TIME ZONE", Self::operand)??;
        Some(data(DataOp::ConvertTime { is_to_stamp: true, stamp, zone, date, time }))
    }

    fn describe(&mut self) -> Option<Op> {
        if self.eat("TABLE") {
            let table = self.operand()?;
            let lines = self.after("LINES", |cursor| cursor.destination(|| TypeSpec::named("I")))?;
            return Some(data(DataOp::DescribeTable { table, lines }));
        }

        let field = self.after("FIELD", Self::operand)??;
        let mut wanted = Vec::new();
        while let Some(word) = self.eat_any(&["TYPE", "LENGTH", "DECIMALS", "COMPONENTS"]) {
            let target = self.destination(|| TypeSpec::named(if word == "TYPE" { "C" } else { "I" }))?;
            let word = if word == "LENGTH" { self.eat_any(&["IN CHARACTER MODE", "IN BYTE MODE"])? } else { word };
            wanted.push((word, target));
        }
        Some(data(DataOp::DescribeField { field, wanted }))
    }

    fn call_statement(&mut self) -> Option<Op> {
        let mut call = if self.eat("FUNCTION") {
            let Expr::Text(name) = self.operand()? else { return None };
            self.mentions.push(Mention::Function(name.clone()));
            Call::new(Receiver::Function, name)
        } else {
            self.after("METHOD", Self::method_name)??
        };

        if self.at_end() {
            return Some(Op::Evaluate(Expr::Call(call.into())));
        }
        self.arguments(&mut call)?;
        call.arguments.iter().all(|argument| argument.name.is_some()).then(|| Op::Evaluate(Expr::Call(call.into())))
    }

    /// A method that is named like an attribute, or else a whole call.
    fn method_name(&mut self) -> Option<Call> {
        Some(match self.operand()? {
            Expr::Call(call) => *call,
            Expr::Name(name) => Call::new(Receiver::Own, name),
            Expr::Static(class, name) => Call::new(Receiver::Class(class), name),
            Expr::Attribute(owner, name) => match *owner {
                Expr::Name(owner) if &*owner == "SUPER" => Call::new(Receiver::Super, name),
                owner => Call::new(Receiver::Object(owner), name),
            },
            _ => return None,
        })
    }

    fn perform(&mut self) -> Option<Op> {
        let mut call = Call::new(Receiver::Form, self.name()?);
        while self.eat_any(&["TABLES", "USING", "CHANGING"]).is_some() {
            for value in self.list(&["USING", "CHANGING"], Self::operand)? {
                call.arguments.push(Argument { name: None, value });
            }
        }
        Some(Op::Evaluate(Expr::Call(call.into())))
    }

    fn raise(&mut self) -> Option<Op> {
        if self.peek(1).is_some() && self.eat("EVENT") {
            let mut event = Call::new(Receiver::Own, self.name()?);
            self.arguments(&mut event)?;
            return Some(Op::RaiseEvent(event.into()));
        }

        if !self.eat("EXCEPTION") {
            return Some(Op::RaiseClassic(self.name()?, None));
        }

        if self.eat("TYPE") {
            let class = self.type_name()?;
            return Some(Op::Raise(self.new_exception(&class)?));
        }
        Some(Op::Raise(Raise { exception: self.expression()?, message: None }))
    }

    fn message(&mut self) -> Option<Op> {
        let source = self.message_source()?.into();
        // This changes only the icon on a screen.
        self.after("DISPLAY LIKE", Self::operand)?;
        if self.eat("RAISING") {
            return Some(Op::RaiseClassic(self.name()?, Some(source)));
        }
        Some(Op::Message {
            source,
            into: self.after("INTO", |cursor| cursor.destination(|| TypeSpec::named("STRING")))?,
        })
    }

    fn write(&mut self) -> Option<Write> {
        let has_at = self.peek(1).is_some() && self.eat("AT");
        let new_line = self.eat("/");
        let is_number = self.peek(0).is_some_and(|token| token.kind == Kind::Number);
        let has_column = if new_line { self.is_attached(0) } else { has_at || (is_number && self.is_column()) };
        let column = if has_column && !self.at("(") { Some(self.plain_operand()?) } else { None };
        let width = if self.at("(") && self.is_attached(1) { Some(self.dynamic_name()?) } else { None };

        let value = if self.at_end() { text("") } else { self.expression()? };
        let target = self.after("TO", Self::operand)?;
        let mut write = Write { target, new_line, column, width, ..Write::of(value) };

        while !self.at_end() {
            match self.eat_any(&["DECIMALS", "CURRENCY", "COLOR", "INTENSIFIED"]) {
                Some("DECIMALS") => write.decimals = Some(self.operand()?),
                Some("CURRENCY") => write.currency = Some(self.operand()?),
                // The list is plain text, in SAP's answer too.
                Some("COLOR") => drop(self.advance()?),
                Some(_) => drop(self.eat_any(&["ON", "OFF"])),
                None => write.flags.push(self.eat_any(&WRITE_FLAGS)?),
            }
        }
        Some(write)
    }

    /// Whether a leading number is a column, as in `WRITE 20 name`, and not itself what is written.
    fn is_column(&self) -> bool {
        const ADDITIONS: [&str; 4] = ["TO", "DECIMALS", "CURRENCY", "COLOR"];
        self.peek(1).is_some_and(|next| !ADDITIONS.iter().chain(&WRITE_FLAGS).any(|word| next.is(word)))
    }
}
