//! Parses operands: literals, templates, paths and calls.

use super::*;
use crate::abap::token::{Kind, length_to_closer};

/// These functions take a condition, in which `a = b` names no parameter.
const BOOLEAN_FUNCTIONS: [&str; 2] = ["BOOLC", "XSDBOOL"];
/// The options of a template whose value is a keyword, unless it stands in parentheses.
const KEYWORD_OPTIONS: [&str; 10] =
    ["ALIGN", "CASE", "SIGN", "ZERO", "ALPHA", "DATE", "TIME", "TIMESTAMP", "NUMBER", "STYLE"];
const VALUE_OPTIONS: [&str; 4] = ["WIDTH", "PAD", "DECIMALS", "CURRENCY"];
const SECTIONS: [&str; 6] = ["EXPORTING", "IMPORTING", "CHANGING", "RECEIVING", "TABLES", "EXCEPTIONS"];

impl Embedded {
    fn literal(text: &str) -> Self {
        Self { value: Expr::String(text.into()), options: Vec::new() }
    }
}

impl Call {
    pub fn new(receiver: Receiver, name: Name) -> Self {
        Self { receiver, name, arguments: Vec::new(), exceptions: Vec::new() }
    }
}

impl<Spec: From<Typing>> Cursor<'_, Spec> {
    pub fn operand(&mut self) -> Option<Expr> {
        let token = self.peek(0)?;
        match token.kind {
            Kind::Number => self.number(""),
            Kind::Symbol if token.is("-") || token.is("+") => {
                self.advance();
                if self.peek(0)?.kind == Kind::Number {
                    return self.number(token.text);
                }
                let factor = Expr::Integer(if token.is("-") { -1 } else { 1 });
                Some(Expr::Arithmetic(factor.into(), Operator::Multiply, self.nested(Self::operand)?.into()))
            }
            Kind::Text | Kind::String => self.literal(),
            Kind::Template => self.templates(),
            Kind::Word => self.sibling(|cursor| {
                let start =
                    if cursor.at_constructor() { cursor.nested(Self::constructor)? } else { cursor.first_name()? };
                cursor.selectors(start)
            }),
            _ => None,
        }
    }

    fn number(&mut self, sign: &str) -> Option<Expr> {
        let digits = format!("{sign}{}", self.advance()?.text);
        match digits.parse() {
            Ok(number) => Some(Expr::Integer(number)),
            Err(_) => (digits.len() <= 31 + sign.len()).then(|| Expr::LongNumber(digits.into())),
        }
    }

    fn literal(&mut self) -> Option<Expr> {
        let kind = self.peek(0)?.kind;
        let mut text = String::new();
        loop {
            let token = self.advance().filter(|token| token.kind == kind)?;
            let quote = &token.text[..1];
            text += &token.text[1..token.text.len() - 1].replace(&quote.repeat(2), quote);
            if !self.eat("&") {
                break;
            }
        }

        // A text symbol that is not maintained reads as its literal, and the sandbox has no text pools.
        if self.is_ahead(2, ")") && self.eat_attached("(") {
            self.advance();
            self.advance();
        }
        Some(if kind == Kind::Text { Expr::Text(text.into()) } else { Expr::String(text.into()) })
    }

    fn templates(&mut self) -> Option<Expr> {
        let mut parts = Vec::new();
        loop {
            let token = self.peek(0).filter(|token| token.kind == Kind::Template)?;
            self.template(token.text.strip_prefix('|')?.strip_suffix('|')?, &mut parts)?;
            self.advance();
            if !self.eat("&") {
                return Some(Expr::Template(parts));
            }
        }
    }

    fn template(&mut self, mut rest: &str, parts: &mut Vec<Embedded>) -> Option<()> {
        while let Some(at) = rest.find(['\\', '{']) {
            if at > 0 {
                parts.push(Embedded::literal(&rest[..at]));
            }

            let inner = &rest[at + 1..];
            if rest[at..].starts_with('\\') {
                parts.push(Embedded::literal(match inner.get(..1)? {
                    "n" => "\n",
                    "r" => "\r",
                    "t" => "\t",
                    escaped @ ("\\" | "|" | "{" | "}") => escaped,
                    _ => return None,
                }));
                rest = &inner[1..];
            } else {
                let length = length_to_closer(inner, '}')?;
                parts.push(self.embedded(&inner[..length], |cursor| cursor.formatted_value())?);
                rest = &inner[length + 1..];
            }
        }
        if !rest.is_empty() {
            parts.push(Embedded::literal(rest));
        }
        Some(())
    }

    fn formatted_value(&mut self) -> Option<Embedded> {
        let value = self.expression()?;
        let mut options = Vec::new();
        while self.at_named_value() {
            let option = self.name()?;
            self.advance();
            let setting = if VALUE_OPTIONS.contains(&&*option) || (KEYWORD_OPTIONS.contains(&&*option) && self.at("("))
            {
                self.expression()?
            } else if KEYWORD_OPTIONS.contains(&&*option) {
                Expr::String(self.name()?)
            } else {
                return None;
            };
            options.push((option, setting));
        }
        Some(Embedded { value, options })
    }

    /// A name that may be qualified: `zif_a=>ty_row-id`.
    pub fn type_name(&mut self) -> Option<Name> {
        let first = self.name()?;
        self.mentions.push(Mention::Type(first.clone()));
        if self.eat("=>") { Some(format!("{first}=>{}", self.name()?).into()) } else { Some(first) }
    }

    fn first_name(&mut self) -> Option<Expr> {
        let word = self.name()?;
        if self.eat("=>") {
            self.mentions.push(Mention::Type(word.clone()));
            return self.member(Receiver::Class(word));
        }
        if &*word == "SUPER" && self.is_ahead(2, "(") && self.eat("->") {
            return self.member(Receiver::Super);
        }
        self.named(Receiver::Own, word)
    }

    fn member(&mut self, owner: Receiver) -> Option<Expr> {
        let word = self.name()?;
        self.named(owner, word)
    }

    /// A method's call or a data object, with the components that its word holds.
    fn named(&mut self, owner: Receiver, word: Name) -> Option<Expr> {
        if self.at("(") && self.is_attached(0) && !self.at_length() {
            self.advance();
            self.mentions.push(Mention::Method(word.clone()));
            let mut call = Call::new(owner, word);
            self.nested(|cursor| cursor.arguments(&mut call))?;
            self.expect(")")?;
            return Some(Expr::Call(call.into()));
        }

        let (name, components) = word.split_once('-').unwrap_or((&word, ""));
        let data = match owner {
            Receiver::Object(reference) => Expr::Attribute(reference.into(), name.into()),
            Receiver::Class(class) => Expr::Static(class, name.into()),
            Receiver::Own => Expr::Name(name.into()),
            _ => return None,
        };
        if components.is_empty() { Some(data) } else { self.component_path(data, components) }
    }

    fn component_path(&mut self, structure: Expr, path: &str) -> Option<Expr> {
        for _ in path.split('-') {
            self.lengthen_chain()?;
        }
        Some(structure.components(path))
    }

    /// Whether `(3)` or `(name)` comes next. A call has a blank behind its parenthesis.
    fn at_length(&self) -> bool {
        self.is_attached(1)
            && self.peek(1).is_some_and(|next| matches!(next.kind, Kind::Word | Kind::Number) || next.is("*"))
    }

    fn selectors(&mut self, mut path: Expr) -> Option<Expr> {
        while self.is_attached(0) {
            self.lengthen_chain()?;
            if self.eat("->*") {
                path = Expr::Dereference(path.into());
            } else if !self.is_ahead(1, "(") && self.eat("->") {
                path = self.member(Receiver::Object(path))?;
            } else if self.is_attached(1) && self.eat("-") {
                let components = self.name()?;
                path = self.component_path(path, &components)?;
            } else if self.eat("[ ]") {
                path = Expr::Body(path.into());
            } else if self.eat("[") {
                path = Expr::Row(path.into(), self.nested(Self::row_key)?.into());
                self.expect("]")?;
            } else if (self.at("+") && self.is_attached(1)) || (self.at("(") && self.at_length()) {
                return self.offset_and_length(path);
            } else {
                break;
            }
        }
        Some(path)
    }

    fn offset_and_length(&mut self, text: Expr) -> Option<Expr> {
        let offset = self.after("+", Self::plain_operand)?;
        let mut length = None;
        if self.eat_attached("(") {
            if !self.eat("*") {
                length = Some(self.plain_operand()?);
            }
            self.expect(")")?;
        }
        Some(Expr::Part(text.into(), offset.map(Box::new), length.map(Box::new)))
    }

    /// A number or a variable, where a parenthesis behind it starts a length.
    pub fn plain_operand(&mut self) -> Option<Expr> {
        if self.peek(0)?.kind == Kind::Number {
            return self.number("");
        }
        let mut text = String::new();
        loop {
            text += &self.name()?;
            let Some(selector) = self.eat_any(&["->", "=>"]) else { break };
            text += selector;
        }
        self.embedded(&text, |cursor| cursor.operand())
    }

    fn row_key(&mut self) -> Option<RowKey> {
        let names_key = self.peek(1).is_some_and(|next| next.kind == Kind::Word && !next.is("DIV") && !next.is("MOD"));
        let key = if names_key && self.eat_keyword("KEY") { Some(self.name()?) } else { None };
        if key.is_some() && self.eat_keyword("INDEX") {
            return Some(RowKey { key, search: Search::Index(self.expression()?) });
        }

        self.eat_keyword("COMPONENTS");
        let first = self.expression()?;
        if !self.eat("=") {
            return Some(RowKey { key, search: Search::Index(first) });
        }
        let mut components = vec![(super::operator::in_row(first)?, self.expression()?)];
        components.extend(self.key_components(&["]"])?);
        Some(RowKey { key, search: Search::Components(components) })
    }

    pub fn key_components(&mut self, ends: &[&str]) -> Option<Vec<(Expr, Expr)>> {
        self.list(ends, |cursor| {
            let component = cursor.row_component()?;
            cursor.expect("=")?;
            Some((component, cursor.expression()?))
        })
    }

    /// Reads up to a closing parenthesis or the end of the statement.
    pub fn arguments(&mut self, call: &mut Call) -> Option<()> {
        if matches!(call.receiver, Receiver::Own) && BOOLEAN_FUNCTIONS.contains(&&*call.name) {
            call.arguments.push(Argument { name: None, value: self.condition()? });
            return Some(());
        }

        let mut section = "EXPORTING";
        while !self.at_end() && !self.at(")") {
            if !self.at_named_value() {
                if !self.is_ahead(1, ")")
                    && let Some(next) = self.eat_any(&SECTIONS)
                {
                    section = next;
                } else if call.arguments.is_empty() {
                    call.arguments.push(Argument { name: None, value: self.expression()? });
                } else {
                    return None;
                }
                continue;
            }

            let name = self.name()?;
            self.advance();
            let value = match section {
                "EXPORTING" | "EXCEPTIONS" => self.expression()?,
                _ => self.destination(|| {
                    Typing::Parameter(Call::new(call.receiver.clone(), call.name.clone()).into(), name.clone()).into()
                })?,
            };
            if section == "EXCEPTIONS" {
                call.exceptions.push((name, value));
            } else {
                call.arguments.push(Argument { name: Some(name), value });
            }
        }
        Some(())
    }
}
