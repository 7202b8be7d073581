//! Parses the clauses that constructor expressions share with statements.

use super::*;

const ENDS_OF_MESSAGE: [&str; 5] = ["INTO", "DISPLAY LIKE", "RAISING", "EXPORTING", ")"];

impl<Spec: From<Typing>> Cursor<'_, Spec> {
    /// The additions that pick rows from a table.
    pub fn rows(&mut self, table: Expr) -> Option<Rows> {
        let mut rows = Rows { table, key: None, from: None, to: None, step: None, filter: None };
        self.restrict(&mut rows)?;
        Some(rows)
    }

    pub fn restrict(&mut self, rows: &mut Rows) -> Option<()> {
        loop {
            if self.eat("USING KEY") {
                rows.key = Some(self.name()?);
            } else if self.eat_keyword("FROM") {
                rows.from = Some(self.expression()?);
            } else if rows.to.is_none() && self.eat_keyword("TO") {
                rows.to = Some(self.expression()?);
            } else if self.eat_keyword("STEP") {
                rows.step = Some(self.expression()?);
            } else if self.eat("WHERE") {
                rows.filter = Some(self.row_condition()?);
            } else {
                return Some(());
            }
        }
    }

    pub fn new_exception(&mut self, class: &str) -> Option<Raise> {
        let message = if self.eat_keyword("MESSAGE") { Some(self.message_source()?) } else { None };
        let mut call = Call::new(Receiver::Own, "CONSTRUCTOR".into());
        self.arguments(&mut call)?;
        let exception = Form::New(Contents::of_arguments(call.arguments)).of_type(Some(Typing::named(class)));
        Some(Raise { exception, message })
    }

    /// What follows `MESSAGE`, in any of its three forms.
    pub fn message_source(&mut self) -> Option<MessageSource> {
        let word = self.peek(0)?.text.to_uppercase();
        let is_short_form =
            word.len() == 4 && word.starts_with(['A', 'E', 'I', 'S', 'W', 'X']) && word[1..].parse::<u16>().is_ok();

        let mut message = if is_short_form && !self.is_ahead(1, "TYPE") {
            self.advance();
            let (kind, number) = (literal(&word[..1]), literal(&word[1..]));
            MessageSource { id: self.message_class()?, kind, number, values: Vec::new(), text: None }
        } else if self.eat("ID") {
            let id = self.operand()?;
            let kind = self.after("TYPE", Self::operand)??;
            let number = self.after("NUMBER", Self::operand)??;
            MessageSource { id, kind, number, values: Vec::new(), text: None }
        } else {
            let text = Some(self.expression()?);
            let kind = self.after("TYPE", Self::operand)??;
            MessageSource { id: literal("00"), kind, number: literal("001"), values: Vec::new(), text }
        };

        if self.eat("WITH") {
            message.values = self.list(&ENDS_OF_MESSAGE, Self::operand)?;
        }
        (message.values.len() <= 4).then_some(message)
    }

    /// The class in `e001(zstock)`, or else the program's own.
    fn message_class(&mut self) -> Option<Expr> {
        if !self.eat_attached("(") {
            return Some(literal(self.message_id.as_ref()?));
        }
        let mut class = String::new();
        while !self.eat(")") {
            class += &self.advance()?.text.to_uppercase();
        }
        Some(literal(&class))
    }
}

fn literal(text: &str) -> Expr {
    Expr::Text(text.into())
}
