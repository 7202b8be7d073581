//! Statements that open no block, and the heads of those that do.

use super::cursor::Cursor;
use super::tree::*;

const COMPOUND: [(&str, Operator); 4] =
    [("+=", Operator::Add), ("-=", Operator::Subtract), ("*=", Operator::Multiply), ("/=", Operator::Divide)];

fn row_of(table: &Expr) -> TypeSpec {
    TypeSpec::LineOf(TypeSpec::Like(table.clone()).into())
}

impl Cursor<'_> {
    pub fn simple_statement(&mut self) -> Option<Op> {
        if self.is_ahead(1, "=") {
            self.assignment_or_call()
        } else if self.eat("APPEND") {
            self.append()
        } else if self.eat("READ TABLE") {
            self.read_table()
        } else if self.eat("CLEAR") {
            self.operand().map(Op::Clear)
        } else if self.eat("RAISE EXCEPTION TYPE") {
            let class = self.name()?;
            Some(Op::Raise(Expr::New(Some(class), self.arguments(&Receiver::Own, "", None)?)))
        } else if self.eat("RAISE EXCEPTION") {
            self.operand().map(Op::Raise)
        } else if self.eat("MESSAGE") {
            self.message()
        } else if self.eat("WRITE") {
            let new_line = self.eat("/");
            Some(Op::Write { new_line, value: if self.at_end() { None } else { Some(self.expression()?) } })
        } else if self.eat("CALL FUNCTION") {
            let name = self.literal()?;
            let arguments = self.arguments(&Receiver::Function, &name, None)?;
            Some(Op::Evaluate(Expr::Call(Call { receiver: Receiver::Function, name, arguments }.into())))
        } else {
            self.assignment_or_call()
        }
    }

    fn assignment_or_call(&mut self) -> Option<Op> {
        let target = self.destination(|| TypeSpec::Unsupported)?;
        let declared = self.inline.pop_if(|(_, _, spec)| matches!(spec, TypeSpec::Unsupported));
        let value = if self.eat("=") {
            self.expression()?
        } else if self.eat("&&=") {
            Expr::Concat(vec![target.clone(), self.expression()?])
        } else if let Some((_, operator)) = COMPOUND.iter().find(|(sign, _)| self.eat(sign)) {
            Expr::Arithmetic(target.clone().into(), *operator, self.expression()?.into())
        } else {
            return matches!(target, Expr::Call(_) | Expr::New(..)).then_some(Op::Evaluate(target));
        };
        self.inline.extend(declared.map(|(name, role, _)| (name, role, TypeSpec::Like(value.clone()))));
        Some(Op::Assign(target, value))
    }

    fn append(&mut self) -> Option<Op> {
        if self.eat("LINES OF") {
            let rows = self.operand().filter(|_| self.eat("TO"))?;
            return Some(Op::AppendLines { rows, table: self.operand()? });
        }
        let row = if self.eat("INITIAL LINE") { None } else { Some(self.expression()?) };
        self.expect("TO")?;
        let table = self.operand()?;
        Some(Op::Append { row, target: self.target(&table)?, table })
    }

    fn read_table(&mut self) -> Option<Op> {
        let table = self.operand()?;
        let before_key = self.target(&table)?;
        let key = match self.after("INDEX", Self::expression)? {
            Some(index) => RowKey::Index(index),
            None if self.eat("WITH KEY") || self.eat("WITH TABLE KEY") => self.row_key()?,
            None => return None,
        };
        let target = if matches!(before_key, Target::Nothing) { self.target(&table)? } else { before_key };
        Some(Op::Read { table, key, target })
    }

    pub fn table_loop(&mut self) -> Option<Repeat> {
        self.expect("AT")?;
        let table = self.operand()?;
        let target = self.target(&table)?;
        let (from, to) = (self.after("FROM", Self::expression)?, self.after("TO", Self::expression)?);
        Some(Repeat::Rows { table, target, from, to, filter: self.after("WHERE", Self::condition)? })
    }

    fn target(&mut self, table: &Expr) -> Option<Target> {
        if self.eat("INTO") {
            self.destination(|| row_of(table)).map(Target::Into)
        } else if self.eat("REFERENCE INTO") {
            self.destination(|| TypeSpec::RefTo(row_of(table).into())).map(Target::Reference)
        } else if self.eat("ASSIGNING") {
            let Expr::Name(name) = self.destination(|| row_of(table))? else { return None };
            Some(Target::Assigning(name))
        } else {
            self.eat("TRANSPORTING NO FIELDS");
            Some(Target::Nothing)
        }
    }

    /// `WHEN a OR b`
    pub fn alternatives(&mut self) -> Option<Vec<Expr>> {
        let mut values = vec![self.operand()?];
        while self.eat("OR") {
            values.push(self.operand()?);
        }
        Some(values)
    }

    fn message(&mut self) -> Option<Op> {
        let mut texts = Vec::new();
        let key = if self.eat("ID") {
            let id = self.literal().filter(|_| self.eat("TYPE"))?;
            let kind = self.literal().filter(|_| self.eat("NUMBER"))?;
            MessageKey { id, kind, number: format!("{:03}", self.number::<u32>()?) }
        } else if self.is_ahead(1, "(") && self.is_ahead(3, ")") && !self.contains("TYPE") {
            let short = self.name().filter(|short| short.len() == 4 && self.eat("("))?;
            let id = self.advance().filter(|_| self.eat(")"))?.text.to_uppercase();
            MessageKey { id, kind: short[..1].into(), number: short[1..].into() }
        } else {
            texts.push(self.expression().filter(|_| self.eat("TYPE"))?);
            // SAP sends free text as this message.
            MessageKey { id: "00".into(), number: "001".into(), kind: self.literal()? }
        };
        if self.eat("WITH") {
            while !self.at_end() && !self.at("INTO") {
                texts.push(self.operand()?);
            }
        }
        let into = self.after("INTO", |cursor| cursor.destination(|| TypeSpec::named("STRING")))?;
        Some(Op::Message { key, texts, into })
    }

    fn literal(&mut self) -> Option<String> {
        match self.operand()? {
            Expr::Text(text) | Expr::String(text) => Some(text.to_uppercase()),
            _ => None,
        }
    }
}
