//! Parses the clauses that constructor expressions share with statements.

use super::*;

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

    pub fn message_source(&mut self) -> Option<MessageSource> {
        let text = |text: &str| Expr::Text(text.into());
        let word = self.peek(0)?.text.to_uppercase();
        let is_short_form =
            word.len() == 4 && word.starts_with(['A', 'E', 'I', 'S', 'W', 'X']) && word[1..].parse::<u16>().is_ok();
        let (mut id, mut number, mut free_text) = (text("00"), text("001"), None);
        let kind;
        if is_short_form && !self.is_ahead(1, "TYPE") {
            self.advance();
            id = if self.eat_attached("(") {
                let mut class = String::new();
                while !self.eat(")") {
                    class += &self.advance()?.text.to_uppercase();
                }
                text(&class)
            } else {
                text(self.message_id.as_ref()?)
            };
            kind = text(&word[..1]);
            number = text(&word[1..]);
        } else if self.eat("ID") {
            id = self.operand()?;
            kind = self.after("TYPE", Self::operand)??;
            number = self.after("NUMBER", Self::operand)??;
        } else {
            free_text = Some(self.expression()?);
            kind = self.after("TYPE", Self::operand)??;
        }
        const ENDS: [&str; 5] = ["INTO", "DISPLAY LIKE", "RAISING", "EXPORTING", ")"];
        let values = self.after("WITH", |cursor| cursor.list(&ENDS, Self::operand))?.unwrap_or_default();
        (values.len() <= 4).then_some(MessageSource { id, kind, number, values, text: free_text })
    }
}
