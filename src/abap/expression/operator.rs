//! Parses conditions and operators, from the loosest to the tightest.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::*;

/// The spellings, the comparison, and whether they mean its opposite.
const COMPARISONS: [(&[&str], Comparison, bool); 18] = [
    (&["O"], Comparison::Bits { are_set: true }, false),
    (&["Z"], Comparison::Bits { are_set: false }, false),
    (&["=", "EQ"], Comparison::EQUAL, false),
    (&["<>", "NE"], Comparison::Order(&[Less, Greater]), false),
    (&["<", "LT"], Comparison::Order(&[Less]), false),
    (&["<=", "LE"], Comparison::Order(&[Less, Equal]), false),
    (&[">", "GT"], Comparison::Order(&[Greater]), false),
    (&[">=", "GE"], Comparison::Order(&[Greater, Equal]), false),
    (&["CO"], Comparison::ContainsOnly, false),
    (&["CN"], Comparison::ContainsOnly, true),
    (&["CA"], Comparison::ContainsAny, false),
    (&["NA"], Comparison::ContainsAny, true),
    (&["CS"], Comparison::ContainsString, false),
    (&["NS"], Comparison::ContainsString, true),
    (&["CP"], Comparison::CoversPattern, false),
    (&["NP"], Comparison::CoversPattern, true),
    (&["IN"], Comparison::In, false),
    (&["NOT IN"], Comparison::In, true),
];

/// Arithmetic operators by rising precedence.
const ARITHMETIC: [&[(&str, Operator)]; 2] = [
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("*", Operator::Multiply), ("/", Operator::Divide), ("DIV", Operator::Div), ("MOD", Operator::Mod)],
];

const BIT_OPERATORS: [(&str, BitOperator); 3] =
    [("BIT-OR", BitOperator::Or), ("BIT-XOR", BitOperator::Xor), ("BIT-AND", BitOperator::And)];

fn negated_if(is_negated: bool, condition: Expr) -> Expr {
    if is_negated { Expr::Not(condition.into()) } else { condition }
}

/// A call that stands as a condition holds if its result is not initial.
fn as_condition(expr: Expr) -> Option<Expr> {
    match expr {
        Expr::Call(_) => Some(Expr::Not(Expr::Is(expr.into(), Predicate::Initial).into())),
        _ => expr.is_condition().then_some(expr),
    }
}

impl<Spec: From<Typing>> Cursor<'_, Spec> {
    pub fn condition(&mut self) -> Option<Expr> {
        as_condition(self.nested(Self::logical)?)
    }

    /// A condition or a value: in parentheses, only what follows tells which.
    pub fn logical(&mut self) -> Option<Expr> {
        let left = self.joined("OR", Expr::Or, Self::conjunction)?;
        if !self.eat("EQUIV") {
            return Some(left);
        }
        let right = self.joined("OR", Expr::Or, Self::conjunction)?;
        Some(Expr::Equiv(as_condition(left)?.into(), as_condition(right)?.into()))
    }

    fn conjunction(&mut self) -> Option<Expr> {
        self.joined("AND", Expr::And, Self::negation)
    }

    fn joined(&mut self, word: &str, join: fn(Vec<Expr>) -> Expr, part: fn(&mut Self) -> Option<Expr>) -> Option<Expr> {
        let first = part(self)?;
        if !self.at(word) {
            return Some(first);
        }
        let mut parts = vec![as_condition(first)?];
        while self.eat(word) {
            parts.push(as_condition(self.sibling(part)?)?);
        }
        Some(join(parts))
    }

    fn negation(&mut self) -> Option<Expr> {
        if self.eat("NOT") {
            return Some(Expr::Not(as_condition(self.nested(Self::negation)?)?.into()));
        }

        let copying_before = self.copying_comparisons;
        let left = self.concatenation()?;
        if self.eat("IS") {
            let is_negated = self.eat("NOT");
            return Some(negated_if(is_negated, Expr::Is(left.into(), self.predicate()?)));
        }
        if self.at_any(&["BETWEEN", "NOT BETWEEN"]) || (self.takes_sql_forms && self.at_any(&["IN (", "NOT IN ("])) {
            // The left side is copied, so each such comparison inside it would double the tree.
            if self.copying_comparisons > copying_before {
                return self.too_deep();
            }
            self.copying_comparisons += 1;
            let is_negated = self.eat("NOT");
            let condition = if self.eat("BETWEEN") { self.bounds(left)? } else { self.list_of_values(&left)? };
            return Some(negated_if(is_negated, condition));
        }
        if self.takes_sql_forms
            && let Some(words) = self.eat_any(&["LIKE", "NOT LIKE"])
        {
            return Some(negated_if(words != "LIKE", self.sql_pattern(left)?));
        }

        for (spellings, comparison, is_negated) in COMPARISONS {
            if self.eat_any(spellings).is_some() {
                return Some(negated_if(is_negated, Expr::Compare(left.into(), comparison, self.expression()?.into())));
            }
        }
        Some(left)
    }

    /// What follows `IS` or `IS NOT`.
    fn predicate(&mut self) -> Option<Predicate> {
        Some(match self.eat_any(&["INITIAL", "BOUND", "ASSIGNED", "SUPPLIED", "REQUESTED", "INSTANCE OF"])? {
            "INITIAL" => Predicate::Initial,
            "BOUND" => Predicate::Bound,
            "ASSIGNED" => Predicate::Assigned,
            "SUPPLIED" | "REQUESTED" => Predicate::Supplied,
            _ => Predicate::InstanceOf(self.type_name()?),
        })
    }

    /// What follows `BETWEEN`, as two comparisons.
    fn bounds(&mut self, value: Expr) -> Option<Expr> {
        let low = self.closed_by("AND", Self::expression)?;
        let high = self.expression()?;
        Some(Expr::And(vec![
            Expr::Compare(value.clone().into(), Comparison::Order(&[Greater, Equal]), low.into()),
            Expr::Compare(value.into(), Comparison::Order(&[Less, Equal]), high.into()),
        ]))
    }

    /// `IN ( a, b )`, as a comparison for each.
    fn list_of_values(&mut self, value: &Expr) -> Option<Expr> {
        self.expect("IN (")?;
        let mut alternatives = Vec::new();
        loop {
            alternatives.push(Expr::Compare(value.clone().into(), Comparison::EQUAL, self.expression()?.into()));
            if self.eat(")") {
                return Some(Expr::Or(alternatives));
            }
            self.expect(",")?;
        }
    }

    /// The literal that follows `LIKE`, as a pattern of `CP`.
    fn sql_pattern(&mut self, value: Expr) -> Option<Expr> {
        let (Expr::Text(like) | Expr::String(like)) = self.operand()? else { return None };
        let mut pattern = String::new();
        for character in like.chars() {
            match character {
                '%' => pattern.push('*'),
                '_' => pattern.push('+'),
                '*' | '+' | '#' => pattern.extend(['#', character]),
                _ => pattern.push(character),
            }
        }
        Some(Expr::Compare(value.into(), Comparison::CoversPattern, Expr::String(pattern.into()).into()))
    }

    /// The condition of a `WHERE`, whose left sides are components of the row.
    pub fn row_condition(&mut self) -> Option<Expr> {
        let mut condition = self.condition()?;
        root_left_sides(&mut condition)?;
        Some(condition)
    }

    /// A component of a key or of a sort order.
    pub fn row_component(&mut self) -> Option<Expr> {
        in_row(self.operand()?)
    }

    pub fn expression(&mut self) -> Option<Expr> {
        self.nested(Self::concatenation).filter(|value| !value.is_condition())
    }

    fn concatenation(&mut self) -> Option<Expr> {
        let first = self.bits(0)?;
        if !self.at("&&") {
            return Some(first);
        }
        let mut parts = vec![first];
        while self.eat("&&") {
            parts.push(self.sibling(|cursor| cursor.bits(0))?);
        }
        Some(Expr::Concat(parts))
    }

    fn bits(&mut self, level: usize) -> Option<Expr> {
        let Some((word, operator)) = BIT_OPERATORS.get(level) else {
            if self.eat("BIT-NOT") {
                return Some(Expr::BitNot(self.nested(|cursor| cursor.bits(level))?.into()));
            }
            return self.arithmetic(0);
        };

        let mut left = self.bits(level + 1)?;
        while self.eat(word) {
            self.lengthen_chain()?;
            left = Expr::Bits(left.into(), *operator, self.bits(level + 1)?.into());
        }
        Some(left)
    }

    fn arithmetic(&mut self, level: usize) -> Option<Expr> {
        let Some(operators) = ARITHMETIC.get(level) else { return self.power() };
        let mut left = self.arithmetic(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|(word, _)| self.eat_operator(word)) {
            self.lengthen_chain()?;
            left = Expr::Arithmetic(left.into(), *operator, self.arithmetic(level + 1)?.into());
        }
        Some(left)
    }

    /// An operator has a blank behind it, unlike the sign in `USING a -1`.
    fn eat_operator(&mut self, word: &str) -> bool {
        self.at(word) && !self.is_attached(1) && !self.is_ahead(1, "=") && self.eat(word)
    }

    fn power(&mut self) -> Option<Expr> {
        if self.eat_operator("-") {
            let value = self.nested(Self::power)?;
            return Some(Expr::Arithmetic(Expr::Integer(-1).into(), Operator::Multiply, value.into()));
        }

        self.eat_operator("+");
        let base = if self.eat("(") {
            let inner = self.nested(Self::logical)?;
            self.expect(")")?;
            inner
        } else {
            self.operand()?
        };
        if self.eat("**") {
            return Some(Expr::Arithmetic(base.into(), Operator::Power, self.nested(Self::power)?.into()));
        }
        Some(base)
    }
}

fn root_left_sides(condition: &mut Expr) -> Option<()> {
    match condition {
        Expr::Compare(left, ..) | Expr::Is(left, _) => root_in_row(left),
        Expr::Not(inner) => root_left_sides(inner),
        Expr::And(parts) | Expr::Or(parts) => {
            for part in parts {
                root_left_sides(part)?;
            }
            Some(())
        }
        Expr::Equiv(left, right) => root_left_sides(left).and(root_left_sides(right)),
        _ => None,
    }
}

/// Reads a path as one that starts at the current row.
pub fn in_row(mut path: Expr) -> Option<Expr> {
    root_in_row(&mut path)?;
    Some(path)
}

fn root_in_row(path: &mut Expr) -> Option<()> {
    match path {
        Expr::Name(name) if &**name == "TABLE_LINE" => *path = Expr::CurrentRow,
        Expr::Name(name) => *path = Expr::Field(Expr::CurrentRow.into(), name.clone()),
        Expr::Field(inner, _)
        | Expr::Attribute(inner, _)
        | Expr::Dereference(inner)
        | Expr::Body(inner)
        | Expr::Part(inner, ..) => root_in_row(inner)?,
        _ => return None,
    }
    Some(())
}
