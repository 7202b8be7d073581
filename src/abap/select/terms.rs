//! The grammar of a SELECT's conditions and values.

use super::hosts::Host;
use super::parser::{Parsed, Parser};
use super::tree::{COUNT_ALL, Condition, Part, Term};
use super::words::{self, COMPARISONS};
use crate::abap::token::Kind;

const COMPARISON_WORDS: [&str; 6] = ["EQ", "NE", "LT", "LE", "GT", "GE"];
const OPERATORS: [&str; 6] = ["+", "-", "*", "/", "&&", "&"];
/// After a value, these go on with its comparison.
const PREDICATES: [&str; 5] = ["IS", "IN", "LIKE", "BETWEEN", "NOT"];
/// No column and no variable has one of these names.
const RESERVED: [&str; 15] = [
    "SELECT", "DISTINCT", "AS", "ON", "JOIN", "AND", "OR", "NOT", "IN", "IS", "LIKE", "BETWEEN", "WHEN", "THEN", "ELSE",
];

impl Parser<'_> {
    pub fn condition(&mut self) -> Parsed<Condition> {
        let mut alternatives = vec![self.conjunction()?];
        while self.eat("OR") {
            alternatives.push(self.conjunction()?);
        }
        Ok(if alternatives.len() == 1 { alternatives.remove(0) } else { Condition::Or(alternatives) })
    }

    fn conjunction(&mut self) -> Parsed<Condition> {
        let mut parts = vec![self.single_condition()?];
        while self.eat("AND") {
            parts.push(self.single_condition()?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Condition::And(parts) })
    }

    fn single_condition(&mut self) -> Parsed<Condition> {
        if self.eat("NOT") {
            return Ok(Condition::Not(self.nested(Self::single_condition)?.into()));
        }
        if self.eat("EXISTS") {
            let mut test = Term::word("EXISTS");
            test.append(self.subquery()?);
            return Ok(Condition::Test(test));
        }
        if !self.at("(") || self.at_value_in_parentheses() {
            return self.comparison();
        }
        if self.at_dynamic_part() {
            return Ok(Condition::Test(self.operand()?));
        }

        self.expect("(")?;
        let inner = self.nested(Self::condition)?;
        self.expect(")")?;
        Ok(Condition::Parenthesized(inner.into()))
    }

    /// Only what follows the closing parenthesis tells `( a + b ) > 1` from `( a > 1 )`.
    fn at_value_in_parentheses(&self) -> bool {
        let mut depth = 0;
        for (ahead, word) in self.rest().iter().enumerate() {
            depth += word.nesting();
            if depth == 0 {
                let Some(next) = self.peek(ahead + 1) else { return false };
                return [&COMPARISONS[..], &COMPARISON_WORDS, &OPERATORS, &PREDICATES]
                    .iter()
                    .any(|all| next.is_any(all));
            }
        }
        false
    }

    fn comparison(&mut self) -> Parsed<Condition> {
        let mut test = self.term()?;
        if let Some(operator) = self.eat_any(&COMPARISONS).or_else(|| self.eat_any(&COMPARISON_WORDS)) {
            test.push_word(operator);
            if let Some(quantifier) = self.eat_any(&["ALL", "ANY", "SOME"]) {
                test.push_word(quantifier);
            }
            test.append(self.compared_term()?);
            return Ok(Condition::Test(test));
        }
        if let Some(predicate) = self.eat_any(&["IS NULL", "IS NOT NULL", "IS INITIAL", "IS NOT INITIAL"]) {
            test.push_word(predicate);
            return Ok(Condition::Test(test));
        }

        let Some(operator) = self.eat_any(&["IN", "NOT IN", "BETWEEN", "NOT BETWEEN", "LIKE", "NOT LIKE"]) else {
            return Err(self.expected("a comparison such as =, IN, LIKE, BETWEEN or IS NULL"));
        };
        if operator.ends_with("IN") && !self.at("(") {
            let in_ranges = Condition::InRanges(test, self.host()?);
            return Ok(if operator == "IN" { in_ranges } else { Condition::Not(in_ranges.into()) });
        }
        test.push_word(operator);
        test.append(self.right_side_of(operator)?);
        Ok(Condition::Test(test))
    }

    /// What follows IN, BETWEEN or LIKE.
    fn right_side_of(&mut self, operator: &str) -> Parsed<Term> {
        if operator.ends_with("IN") {
            return if self.at("( SELECT") { self.subquery() } else { self.in_parentheses(Self::compared_term) };
        }

        let mut side = self.compared_term()?;
        if operator.ends_with("BETWEEN") {
            self.expect("AND")?;
            side.push_word("AND");
            side.append(self.compared_term()?);
        } else if self.eat("ESCAPE") {
            side.push_word("ESCAPE");
            side.append(self.compared_operand()?);
        }
        Ok(side)
    }

    /// Operands, with operators between them.
    pub fn term(&mut self) -> Parsed<Term> {
        let first = self.operand()?;
        self.rest_of_term(first)
    }

    fn compared_term(&mut self) -> Parsed<Term> {
        let first = self.compared_operand()?;
        self.rest_of_term(first)
    }

    fn rest_of_term(&mut self, mut term: Term) -> Parsed<Term> {
        while let Some(operator) = self.eat_any(&OPERATORS) {
            term.push_word(operator);
            term.append(self.operand()?);
        }
        Ok(term)
    }

    /// An operand on the right of a comparison. There the old syntax has host variables with no `@`.
    pub fn compared_operand(&mut self) -> Parsed<Term> {
        let is_plain_name = self.at_name() && self.peek(0).is_some_and(|name| !name.text.contains('~'));
        let has_length = self.is_from_source && self.is_joined(2) && self.is_kind_ahead(2, Kind::Number);
        let is_call = self.is_joined(1) && self.is_ahead(1, "(") && !has_length;
        let is_other = self.at_any(&["CASE", "NULL"]) || self.at_verbatim_operand() || self.at_host_path();
        if self.marks_hosts || !is_plain_name || is_call || is_other {
            return self.operand();
        }
        let host = Host { may_be_column: !self.is_from_source, ..self.host()? };
        Ok(Term(vec![Part::Host(host)]))
    }

    pub fn operand(&mut self) -> Parsed<Term> {
        let Some(word) = self.peek(0) else { return Err(self.expected("a column or a value")) };
        if matches!(word.kind, Kind::Number | Kind::Text | Kind::String) {
            return self.literal();
        }
        if self.eat("-") {
            return self.nested(Self::negated_operand);
        }
        if self.at("@") || self.at_host_path() {
            return Ok(Term(vec![Part::Host(self.host()?)]));
        }
        if self.at_dynamic_part() {
            return Ok(Term(vec![Part::Host(Host::dynamic(self.take_operand()?))]));
        }
        if self.at("( SELECT") {
            return self.subquery();
        }
        if self.at("(") {
            return self.in_parentheses(Self::term);
        }
        if self.eat("CASE") {
            return self.nested(Self::case);
        }
        if self.at_verbatim_operand() {
            return self.verbatim_operand();
        }
        if self.at_name() && self.is_ahead(1, "(") && self.is_joined(1) {
            return self.call();
        }
        Ok(Term(vec![Part::Column(self.name("a column or a value")?)]))
    }

    pub fn literal(&mut self) -> Parsed<Term> {
        let is_number = self.is_kind_ahead(0, Kind::Number);
        let mut text = words::text(self.take(1));
        if is_number && self.is_joined(0) && self.is_kind_ahead(0, Kind::Word) {
            return Err(self.expected("a blank after the number. Put a text in single quotes"));
        }
        // The blanks at the end of a text field count for nothing, and SAP would make one of them anyway.
        if text.ends_with("  '") {
            text = format!("{} '", text[..text.len() - 1].trim_end_matches(' '));
        }
        Ok(Term::word(text))
    }

    /// What follows a minus sign.
    fn negated_operand(&mut self) -> Parsed<Term> {
        let operand = self.operand()?;
        if let Some(literal) = operand.as_word() {
            let digits = literal.trim_matches('\'');
            if !digits.is_empty() && digits.chars().all(|character| character.is_ascii_digit() || character == '.') {
                return Ok(Term::word(literal.replace(digits, &format!("-{digits}"))));
            }
        }
        let mut negated = Term::word("-");
        negated.append(operand);
        Ok(negated)
    }

    /// Whether `a~*`, the path of an association, or a typed literal such as ``dec`1.5` `` comes next.
    fn at_verbatim_operand(&self) -> bool {
        let goes_on = self.is_ahead(1, "~") || self.is_ahead(1, "\\") || self.is_kind_ahead(1, Kind::String);
        self.at("\\") || (self.at_name() && self.is_joined(1) && goes_on)
    }

    fn verbatim_operand(&mut self) -> Parsed<Term> {
        if self.is_kind_ahead(1, Kind::String) {
            return Ok(Term::word(words::text(self.take(2))));
        }
        Ok(Term(vec![Part::Column(words::text(self.take_operand()?))]))
    }

    /// Whether a name comes next that can only be a variable's, such as `ls_key-id` or `lo_order->id`.
    fn at_host_path(&self) -> bool {
        let has_selector = self.is_joined(1) && self.peek(1).is_some_and(|next| next.is_any(&["->", "->*", "=>", "["]));
        self.at_name() && (has_selector || self.peek(0).is_some_and(|name| name.text.contains(['-', '<'])))
    }

    /// Whether a name or a text in parentheses comes next, with no blank inside, as in `WHERE (lv_condition)`.
    pub fn at_dynamic_part(&self) -> bool {
        if !self.at("(") || self.is_joined(0) || !self.is_joined(1) {
            return false;
        }
        if self.is_kind_ahead(1, Kind::Text) || self.is_kind_ahead(1, Kind::String) {
            return self.is_ahead(2, ")") && self.is_joined(2);
        }
        if !self.is_kind_ahead(1, Kind::Word) {
            return false;
        }
        let inside = self.rest()[1..].iter().take_while(|word| word.is_joined);
        let mut after_name = inside.skip_while(|word| word.kind == Kind::Word || word.is_any(&["->", "=>"]));
        after_name.next().is_some_and(|word| word.is(")"))
    }

    /// A variable, with or without its `@`.
    pub fn host(&mut self) -> Parsed<Host> {
        if self.at("@") && self.is_joined(1) {
            self.take(1);
        } else if !self.at_name() {
            return Err(self.expected("the name of a variable"));
        }
        Ok(Host::of(self.take_operand()?))
    }

    pub fn at_name(&self) -> bool {
        self.is_kind_ahead(0, Kind::Word) && !self.at_any(&RESERVED) && !self.at_clause()
    }

    /// `what` is what the error says was expected.
    pub fn name(&mut self, what: &str) -> Parsed<String> {
        if self.at_name() { Ok(words::text(self.take(1))) } else { Err(self.expected(what)) }
    }

    fn subquery(&mut self) -> Parsed<Term> {
        self.expect("(")?;
        let query = self.nested(Self::query)?;
        self.expect(")")?;
        Ok(Term(vec![Part::Subquery(query.into())]))
    }

    /// One or more items between commas.
    fn in_parentheses(&mut self, item: fn(&mut Self) -> Parsed<Term>) -> Parsed<Term> {
        self.expect("(")?;
        let mut all = Term::word("(");
        all.append(self.nested(item)?);
        while self.eat(",") {
            all.push_word(",");
            all.append(self.nested(item)?);
        }
        self.expect(")")?;
        all.push_word(")");
        Ok(all)
    }

    /// What follows the word CASE.
    fn case(&mut self) -> Parsed<Term> {
        let mut case = Term::word("CASE");
        let has_operand = !self.at("WHEN");
        if has_operand {
            case.append(self.term()?);
        }

        while self.eat("WHEN") {
            case.push_word("WHEN");
            if has_operand {
                case.append(self.term()?);
            } else {
                case.0.push(Part::Condition(self.condition()?));
            }
            self.expect("THEN")?;
            case.push_word("THEN");
            case.append(self.term()?);
        }
        if self.eat("ELSE") {
            case.push_word("ELSE");
            case.append(self.term()?);
        }

        self.expect("END")?;
        case.push_word("END");
        Ok(case)
    }

    /// A function, or a view with its parameters.
    fn call(&mut self) -> Parsed<Term> {
        let mut call = if self.eat("COUNT ( * )") {
            Term::word(COUNT_ALL)
        } else {
            let name = self.name("the name of a function")?;
            self.words_in_parentheses(&format!("{name}("))?
        };
        if self.eat("OVER") {
            call.append(self.words_in_parentheses("OVER(")?);
        }
        Ok(call)
    }

    /// Each function has keywords of its own, so all that stands between its parentheses is sent, for SAP to judge.
    pub fn words_in_parentheses(&mut self, opening: &str) -> Parsed<Term> {
        self.expect("(")?;
        let mut all = Term::word(opening);
        while !self.eat(")") {
            let Some(word) = self.peek(0) else { return Err(self.expected("`)`")) };
            if self.at("(") && !self.at("( SELECT") {
                all.append(self.nested(|parser| parser.words_in_parentheses("("))?);
            } else if self.at_operand() {
                all.append(self.nested(Self::operand)?);
            } else {
                self.take(1);
                all.push_word(&word.text);
            }
        }
        all.push_word(")");
        Ok(all)
    }

    fn at_operand(&self) -> bool {
        let is_literal = self.peek(0).is_some_and(|word| matches!(word.kind, Kind::Number | Kind::Text | Kind::String));
        let is_sign = self.at("-") && self.is_joined(1) && !self.follows_operand();
        is_literal || is_sign || self.at_name() || self.at_any(&["@", "\\", "( SELECT"])
    }
}
