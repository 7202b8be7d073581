//! Expressions and conditions, from the loosest binding to the tightest.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::cursor::Cursor;
use super::tree::{Argument, Call, Expr, Item, Operator, Receiver, RowKey, TypeSpec};
use crate::abap::token::{Kind, length_to_closer};

const COMPARISONS: [(&str, &str, &[Ordering]); 6] = [
    ("=", "EQ", &[Equal]),
    ("<>", "NE", &[Less, Greater]),
    ("<", "LT", &[Less]),
    (">", "GT", &[Greater]),
    ("<=", "LE", &[Less, Equal]),
    (">=", "GE", &[Greater, Equal]),
];
const SUMS: [(&str, Operator); 2] = [("+", Operator::Add), ("-", Operator::Subtract)];
const PRODUCTS: [(&str, Operator); 4] =
    [("*", Operator::Multiply), ("/", Operator::Divide), ("DIV", Operator::Div), ("MOD", Operator::Mod)];

impl Cursor<'_> {
    pub fn condition(&mut self) -> Option<Expr> {
        let mut left = self.conjunction()?;
        while self.eat("OR") {
            left = Expr::Or(left.into(), self.conjunction()?.into());
        }
        Some(left)
    }

    fn conjunction(&mut self) -> Option<Expr> {
        let mut left = self.comparison()?;
        while self.eat("AND") {
            left = Expr::And(left.into(), self.comparison()?.into());
        }
        Some(left)
    }

    fn comparison(&mut self) -> Option<Expr> {
        if self.eat("NOT") {
            return Some(Expr::Not(self.nested(Self::comparison)?.into()));
        }
        let left = self.expression()?;
        if let Some((_, _, orderings)) = COMPARISONS.iter().find(|(sign, word, _)| self.eat(sign) || self.eat(word)) {
            return Some(Expr::Compare(left.into(), orderings, self.expression()?.into()));
        }
        let is = self.eat("IS");
        let negated = self.eat("NOT");
        let test = match left {
            _ if is && self.eat("INITIAL") => Expr::IsInitial(left.into()),
            _ if is && self.eat("BOUND") => Expr::Not(Expr::IsInitial(left.into()).into()),
            Expr::Name(name) if is && self.eat("ASSIGNED") => Expr::IsAssigned(name),
            _ if self.eat("BETWEEN") => {
                let low = Expr::Compare(left.clone().into(), &[Greater, Equal], self.expression()?.into());
                self.expect("AND")?;
                Expr::And(low.into(), Expr::Compare(left.into(), &[Less, Equal], self.expression()?.into()).into())
            }
            _ if is || negated => return None,
            _ => left,
        };
        Some(if negated { Expr::Not(test.into()) } else { test })
    }

    pub fn expression(&mut self) -> Option<Expr> {
        let mut parts = vec![self.sum()?];
        while self.eat("&&") {
            parts.push(self.sum()?);
        }
        if parts.len() == 1 { parts.pop() } else { Some(Expr::Concat(parts)) }
    }

    fn sum(&mut self) -> Option<Expr> {
        self.arithmetic(&SUMS, |cursor| cursor.arithmetic(&PRODUCTS, Self::operand))
    }

    fn arithmetic(&mut self, operators: &[(&str, Operator)], operand: fn(&mut Self) -> Option<Expr>) -> Option<Expr> {
        let mut left = operand(self)?;
        while let Some((_, operator)) = operators.iter().find(|(sign, _)| self.eat(sign)) {
            self.count_operator()?;
            left = Expr::Arithmetic(left.into(), *operator, operand(self)?.into());
        }
        Some(left)
    }

    pub fn operand(&mut self) -> Option<Expr> {
        let mut operand = self.nested(Self::primary)?;
        loop {
            operand = if self.eat_attached("->*") {
                Expr::Dereference(operand.into())
            } else if self.eat_attached("->") {
                let name = self.name()?;
                match operand {
                    Expr::Name(word) if word == "SUPER" && self.eat_attached("(") => {
                        self.call(Receiver::Super, name)?
                    }
                    _ if self.eat_attached("(") => self.call(Receiver::Object(operand), name)?,
                    _ => with_fields(&name, |head| Expr::Attribute(operand.into(), head)),
                }
            } else if self.eat_attached("-") {
                with_fields(&self.name()?, |head| Expr::Field(operand.into(), head))
            } else if self.eat_attached("[") {
                if self.eat("]") {
                    continue;
                }
                let key = if self.is_ahead(1, "=") { self.row_key()? } else { RowKey::Index(self.expression()?) };
                self.expect("]")?;
                Expr::Row(operand.into(), key.into())
            } else {
                return Some(operand);
            };
        }
    }

    /// `a = 1 b = 2`
    pub fn row_key(&mut self) -> Option<RowKey> {
        let mut tests = Vec::new();
        while self.is_ahead(1, "=") {
            let component = with_fields(&self.name()?, Expr::Name);
            self.advance();
            tests.push(Expr::Compare(component.into(), &[Equal], self.expression()?.into()));
        }
        tests.into_iter().reduce(|all, test| Expr::And(all.into(), test.into())).map(RowKey::Matching)
    }

    fn primary(&mut self) -> Option<Expr> {
        let token = self.advance()?;
        let quoted = |quote: &str| token.text[1..token.text.len() - 1].replace(&quote.repeat(2), quote);
        Some(match token.kind {
            Kind::Number => Expr::Number(token.text.parse().ok()?),
            Kind::Text => Expr::Text(quoted("'")),
            Kind::String => Expr::String(quoted("`")),
            Kind::Template => self.template(token.text[1..].strip_suffix('|')?)?,
            Kind::Word => self.word(token.text.to_uppercase())?,
            _ if token.is("(") => self.condition().filter(|_| self.eat(")"))?,
            _ if token.is("-") => match self.operand()? {
                Expr::Number(number) => Expr::Number(-number),
                other => Expr::Arithmetic(Expr::Number(0.into()).into(), Operator::Subtract, other.into()),
            },
            _ => return None,
        })
    }

    fn word(&mut self, word: String) -> Option<Expr> {
        let constructs = matches!(word.as_str(), "VALUE" | "NEW" | "REF")
            && (self.at("#") || self.is_ahead(1, "(") || self.is_ahead(1, "=>"));
        if constructs {
            let type_name = if self.eat("#") { None } else { Some(self.type_name()?) };
            self.expect("(")?;
            return match word.as_str() {
                "VALUE" => Some(Expr::Value(type_name, self.items()?)),
                "NEW" => Some(Expr::New(type_name, self.arguments(&Receiver::Own, "", Some(")"))?)),
                _ => Some(Expr::Ref(self.operand().filter(|_| self.eat(")"))?.into())),
            };
        }
        if self.eat_attached("=>") {
            let member = self.name()?;
            if self.eat_attached("(") {
                return self.call(Receiver::Class(word), member);
            }
            return Some(with_fields(&member, |head| Expr::Static(word, head)));
        }
        match (self.eat_attached("("), word.as_str()) {
            (true, "LINES") => Some(Expr::Lines(self.operand().filter(|_| self.eat(")"))?.into())),
            (true, _) => self.call(Receiver::Own, word),
            (false, _) => Some(with_fields(&word, Expr::Name)),
        }
    }

    pub fn type_name(&mut self) -> Option<String> {
        let name = self.name()?;
        Some(if self.eat("=>") { format!("{name}=>{}", self.name()?) } else { name })
    }

    /// The inside of `VALUE #( … )`, with its closing parenthesis.
    fn items(&mut self) -> Option<Vec<Item>> {
        let mut items = Vec::new();
        while !self.eat(")") {
            items.push(if self.is_ahead(1, "=") {
                let name = self.name()?;
                self.advance();
                Item::Component(name, self.expression()?)
            } else if self.eat("BASE") {
                Item::Base(self.operand()?)
            } else if self.at("( )") || (self.at("(") && self.is_ahead(2, "=")) {
                self.advance();
                Item::Row(Expr::Value(None, self.nested(Self::items)?))
            } else {
                self.expect("(")?;
                Item::Row(self.expression().filter(|_| self.eat(")"))?)
            });
        }
        Some(items)
    }

    fn call(&mut self, receiver: Receiver, name: String) -> Option<Expr> {
        let arguments = self.nested(|cursor| cursor.arguments(&receiver, &name, Some(")")))?;
        Some(Expr::Call(Call { receiver, name, arguments }.into()))
    }

    /// Actual parameters, up to `closer` or the end of the statement. The callee knows their directions.
    pub fn arguments(&mut self, receiver: &Receiver, callee: &str, closer: Option<&str>) -> Option<Vec<Argument>> {
        let mut arguments = Vec::new();
        while !closer.map_or(self.at_end(), |closer| self.eat(closer)) {
            if ["EXPORTING", "IMPORTING", "CHANGING", "RECEIVING"].iter().any(|word| self.eat(word)) {
                continue;
            }
            let name = if self.is_ahead(1, "=") { self.name().filter(|_| self.eat("=")) } else { None };
            let value = match &name {
                Some(name) if self.at("DATA (") => self.destination(|| {
                    let call = Call { receiver: receiver.clone(), name: callee.into(), arguments: Vec::new() };
                    TypeSpec::Parameter(call.into(), name.clone())
                })?,
                None if !arguments.is_empty() => return None,
                _ => self.expression()?,
            };
            arguments.push(Argument { name, value });
        }
        Some(arguments)
    }

    fn template(&mut self, mut rest: &str) -> Option<Expr> {
        let mut parts = Vec::new();
        while let Some(at) = rest.find(['{', '\\']) {
            parts.push(Expr::String(rest[..at].into()));
            let after = &rest[at + 1..];
            rest = if rest[at..].starts_with('{') {
                let length = length_to_closer(after, '}')?;
                parts.push(self.embedded(&after[..length])?);
                &after[length + 1..]
            } else {
                let escaped = after.chars().next()?;
                let meant = [('n', '\n'), ('r', '\r'), ('t', '\t')].into_iter().find(|(code, _)| *code == escaped);
                parts.push(Expr::String(meant.map_or(escaped, |(_, control)| control).into()));
                &after[escaped.len_utf8()..]
            };
        }
        parts.push(Expr::String(rest.into()));
        Some(Expr::Concat(parts))
    }
}

/// Turns the word `a-b-c` into components of whatever `head` makes of `a`.
fn with_fields(word: &str, head: impl FnOnce(String) -> Expr) -> Expr {
    let mut names = word.split('-').map(String::from);
    let head = head(names.next().unwrap_or_default());
    names.fold(head, |structure, name| Expr::Field(structure.into(), name))
}
