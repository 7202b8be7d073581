//! Parses `VALUE`, `NEW`, `COND` and the other constructor expressions.

use super::*;
use crate::abap::token::Kind;

const OPERATORS: [&str; 11] =
    ["VALUE", "NEW", "REF", "CONV", "EXACT", "CAST", "COND", "SWITCH", "REDUCE", "CORRESPONDING", "FILTER"];

/// The assignment operators that calculate.
const CALCULATIONS: [(&str, Operator); 4] =
    [("+=", Operator::Add), ("-=", Operator::Subtract), ("*=", Operator::Multiply), ("/=", Operator::Divide)];

impl Form {
    pub fn of_type(self, spec: Option<Typing>) -> Expr {
        Expr::Constructor(Constructor { spec, lets: Vec::new(), form: self }.into())
    }
}

impl Contents {
    pub fn of_arguments(arguments: Vec<Argument>) -> Self {
        let mut contents = Self::default();
        for Argument { name, value } in arguments {
            contents.items.push(match name {
                Some(name) => Item::Component(name, value),
                None => Item::Whole(value),
            });
        }
        contents
    }
}

impl<Spec: From<Typing>> Cursor<'_, Spec> {
    pub fn at_constructor(&self) -> bool {
        // A variable may be called `value`, as in `value MOD lines( itab )`: the parenthesis tells.
        let parenthesis = if self.is_ahead(2, "=>") { 4 } else { 2 };
        self.is_ahead(parenthesis, "(")
            && self.is_attached(parenthesis)
            && self.peek(1).is_some_and(|token| token.kind == Kind::Word || token.is("#"))
            && (!self.is_attached(parenthesis + 1) || self.is_ahead(parenthesis + 1, ")"))
            && self.at_any(&OPERATORS)
    }

    pub fn constructor(&mut self) -> Option<Expr> {
        let operator = self.eat_any(&OPERATORS)?;
        let spec = if self.eat("#") { None } else { Some(Typing::named(&self.type_name()?)) };
        self.expect("(")?;
        let lets = self.lets()?;

        let form = match operator {
            "VALUE" => {
                let contents = self.contents()?;
                match &contents.items[..] {
                    [Item::Whole(row)] if self.at_any(&["OPTIONAL", "DEFAULT"]) => self.lookup(row.clone(), false)?,
                    _ => Form::Value(contents),
                }
            }
            "NEW" => {
                self.eat_keyword("EXPORTING");
                Form::New(self.contents()?)
            }
            "REF" => {
                let target = self.expression()?;
                if self.at(")") { Form::Ref(target) } else { self.lookup(target, true)? }
            }
            "CONV" => Form::Conv(self.expression()?),
            "EXACT" => Form::Exact(self.expression()?),
            "CAST" => Form::Cast(self.expression()?),
            "COND" => self.branches(None)?,
            "SWITCH" => {
                let operand = self.expression()?;
                self.branches(Some(operand))?
            }
            "REDUCE" => self.reduce()?,
            "CORRESPONDING" => self.corresponding()?,
            _ => self.filter()?,
        };
        self.expect(")")?;
        Some(Expr::Constructor(Constructor { spec, lets, form }.into()))
    }

    fn lets(&mut self) -> Option<Vec<(Name, Expr)>> {
        if !self.eat_keyword("LET") {
            return Some(Vec::new());
        }
        let lets = self.list(&["IN"], Self::binding)?;
        self.expect("IN")?;
        Some(lets)
    }

    fn binding(&mut self) -> Option<(Name, Expr)> {
        let name = self.name()?;
        if self.at("TYPE") {
            return Some((name, Form::Value(Contents::default()).of_type(Some(self.typing()?))));
        }
        self.expect("=")?;
        Some((name, self.expression()?))
    }

    fn lookup(&mut self, row: Expr, by_reference: bool) -> Option<Form> {
        let default = if self.eat("OPTIONAL") { None } else { Some(self.after("DEFAULT", Self::expression)??) };
        Some(Form::Lookup { row, default, by_reference })
    }

    fn contents(&mut self) -> Option<Contents> {
        let is_base = self.peek(1).is_some_and(|next| next.kind == Kind::Word) && self.eat_keyword("BASE");
        let base = if is_base { Some(self.expression()?) } else { None };
        let loops = self.loops()?;

        let mut items = Vec::new();
        while !self.at(")") {
            if self.at_named_value() {
                let name = self.name()?;
                self.advance();
                items.push(Item::Component(name, self.expression()?));
            } else if self.eat("( LINES OF") {
                let table = self.expression()?;
                items.push(Item::Lines(self.rows(table)?));
                self.expect(")")?;
            } else if self.eat("(") {
                items.push(Item::Row(self.nested(Self::row)?));
                self.expect(")")?;
            } else if items.is_empty() {
                items.push(Item::Whole(self.expression()?));
                break;
            } else {
                return None;
            }
        }
        Some(Contents { base, loops, items })
    }

    /// A row that starts with a parenthesis is a table's rows, or else a calculation: `( ( a + b ) * 2 )`.
    fn row(&mut self) -> Option<Contents> {
        if !self.at("(") || !self.is_calculation_in_parentheses() {
            return self.contents();
        }
        Some(Contents { items: vec![Item::Whole(self.expression()?)], ..Contents::default() })
    }

    fn is_calculation_in_parentheses(&self) -> bool {
        let (mut depth, mut ahead) = (0, 0);
        while let Some(token) = self.peek(ahead) {
            ahead += 1;
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            if depth == 0 {
                break;
            }
        }
        ["+", "-", "*", "/", "**", "DIV", "MOD"].iter().any(|operator| self.is_ahead(ahead, operator))
    }

    fn loops(&mut self) -> Option<Vec<For>> {
        let mut loops = Vec::new();
        while self.eat_keyword("FOR") {
            self.lengthen_chain()?;
            let (variable, source) = if !self.is_ahead(1, "IN") && self.eat_keyword("GROUPS") {
                self.groups()?
            } else {
                let variable = self.name()?;
                let source = if self.eat("IN") { self.rows_of_for()? } else { self.count(&variable)? };
                (variable, source)
            };
            loops.push(For { variable, source, lets: self.lets()? });
        }
        Some(loops)
    }

    /// What follows `FOR GROUPS`, and the variable for a group. With none named, that is the group's first member.
    fn groups(&mut self) -> Option<(Name, Iteration)> {
        let variable = if self.at("OF") { None } else { Some(self.name()?) };
        let member = self.after("OF", Self::name)??;
        let table = self.after("IN", Self::expression)??;
        let rows = self.rows(table)?;
        let grouping = self.after("GROUP BY", Self::grouping)??;
        Some((variable.unwrap_or(member.clone()), Iteration::Groups { member, rows, grouping }))
    }

    /// What follows `FOR variable` in a loop that counts.
    fn count(&mut self, variable: &Name) -> Option<Iteration> {
        let start = self.after("=", Self::expression)??;
        let one_more = Expr::Arithmetic(Expr::Name(variable.clone()).into(), Operator::Add, Expr::Integer(1).into());
        let then = self.after("THEN", Self::expression)?.unwrap_or(one_more);
        let is_until = self.eat_any(&["UNTIL", "WHILE"])? == "UNTIL";
        Some(Iteration::Count { start, then, condition: self.condition()?, is_until })
    }

    fn rows_of_for(&mut self) -> Option<Iteration> {
        if self.at_group() {
            self.advance();
            let group = self.operand()?;
            return Some(Iteration::Members(self.rows(group)?));
        }
        let table = self.expression()?;
        let mut index = self.after("INDEX INTO", Self::name)?;
        let rows = self.rows(table)?;
        if index.is_none() {
            index = self.after("INDEX INTO", Self::name)?;
        }
        Some(Iteration::Rows { rows, index })
    }

    /// Whether `GROUP` comes next as the keyword, and not as the name of a table.
    pub fn at_group(&self) -> bool {
        const ADDITIONS: [&str; 9] = ["INTO", "ASSIGNING", "REFERENCE", "WHERE", "NEXT", "FOR", "LET", "FROM", "INDEX"];
        self.at("GROUP")
            && self.peek(1).is_some_and(|next| next.kind == Kind::Word && !ADDITIONS.iter().any(|word| next.is(word)))
    }

    pub fn grouping(&mut self) -> Option<Grouping> {
        let mut key = Vec::new();
        if self.at("(") && self.is_ahead(2, "=") {
            self.advance();
            while !self.eat(")") {
                let name = self.name()?;
                self.expect("=")?;
                let part = match self.eat_any(&["GROUP SIZE", "GROUP INDEX"]) {
                    Some("GROUP SIZE") => GroupPart::Size,
                    Some(_) => GroupPart::Index,
                    None => GroupPart::Value(self.expression()?),
                };
                key.push((Some(name), part));
            }
        } else {
            key.push((None, GroupPart::Value(self.expression()?)));
        }

        let is_descending = self.eat_any(&["ASCENDING", "DESCENDING"]).map(|word| word == "DESCENDING");
        // This only spares the work of remembering the members.
        self.eat("WITHOUT MEMBERS");
        Some(Grouping { key, is_descending })
    }

    fn branches(&mut self, operand: Option<Expr>) -> Option<Form> {
        let mut branches = Vec::new();
        while self.eat("WHEN") {
            let test = if operand.is_some() { self.alternatives()? } else { vec![self.condition()?] };
            branches.push((test, self.after("THEN", Self::branch_result)??));
        }
        Some(Form::Cond { operand, branches, otherwise: self.after("ELSE", Self::branch_result)? })
    }

    pub fn alternatives(&mut self) -> Option<Vec<Expr>> {
        let mut values = vec![self.expression()?];
        while self.eat("OR") {
            values.push(self.expression()?);
        }
        Some(values)
    }

    fn branch_result(&mut self) -> Option<Expr> {
        let lets = self.lets()?;
        let result = if self.eat_keyword("THROW") {
            let class = self.type_name()?;
            self.expect("(")?;
            let raise = self.new_exception(&class)?;
            self.expect(")")?;
            Expr::Throw(raise.into())
        } else {
            self.expression()?
        };
        Some(if lets.is_empty() { result } else { Expr::Let(lets, result.into()) })
    }

    fn reduce(&mut self) -> Option<Form> {
        self.expect("INIT")?;
        let start = self.list(&["FOR"], Self::binding).filter(|start| !start.is_empty())?;
        let loops = self.loops()?;
        self.expect("NEXT")?;
        let next = self.list(&[")"], |cursor| {
            let target = cursor.operand()?;
            let value = if cursor.eat("=") { cursor.expression()? } else { cursor.calculation_on(&target)? };
            Some((target, value))
        })?;
        Some(Form::Reduce { start, loops, next })
    }

    /// The new value that `+=` or one of its kin gives the target.
    pub fn calculation_on(&mut self, target: &Expr) -> Option<Expr> {
        if self.eat("&&=") {
            return Some(Expr::Concat(vec![target.clone(), self.expression()?]));
        }
        let (_, operator) = CALCULATIONS.iter().find(|(symbol, _)| self.eat(symbol))?;
        Some(Expr::Arithmetic(target.clone().into(), *operator, self.expression()?.into()))
    }

    fn corresponding(&mut self) -> Option<Form> {
        let is_deep = !self.is_ahead(1, ")") && self.eat_keyword("DEEP");
        let mut base = None;
        if self.eat_keyword("BASE") {
            base = Some(self.after("(", Self::expression)??);
            self.expect(")")?;
        }

        let source = self.expression()?;
        let mut mapping = self.mapping()?;
        // A mapping rule makes the assignment deep of itself.
        mapping.is_deep |= is_deep;
        Some(Form::Corresponding { base, source, mapping })
    }

    fn mapping(&mut self) -> Option<Mapping> {
        let mut mapping = Mapping { discards_duplicates: self.eat("DISCARDING DUPLICATES"), ..Mapping::default() };
        if self.eat("MAPPING") {
            mapping.pairs = self.list(&["EXCEPT", ")"], |cursor| {
                let is_nested = cursor.eat("(");
                let target = cursor.name()?;
                let source = cursor.after("=", Cursor::name)??;
                if !is_nested {
                    return Some((target, source, None));
                }
                let inner = Mapping { is_deep: true, ..cursor.mapping()? };
                cursor.expect(")")?;
                Some((target, source, Some(inner)))
            })?;
        }

        if self.eat("EXCEPT") {
            mapping.except = if self.eat("*") { vec!["*".into()] } else { self.list(&[")"], Self::name)? };
        }
        mapping.is_deep = !mapping.pairs.is_empty() || !mapping.except.is_empty();
        Some(mapping)
    }

    fn filter(&mut self) -> Option<Form> {
        let table = self.expression()?;
        let is_except = self.eat("EXCEPT");
        let key = self.after("USING KEY", Self::name)?;
        let filter_table = self.after("IN", Self::expression)?;
        if filter_table.is_some() {
            // The filter table's key changes only how fast it is searched.
            self.after("USING KEY", Self::name)?;
        }

        let filter = self.after("WHERE", Self::row_condition)??;
        let rows = Rows { table, key, from: None, to: None, step: None, filter: Some(filter) };
        Some(Form::Filter { rows, is_except, filter_table })
    }
}
