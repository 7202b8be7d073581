//! Translates the values of a query: columns, host variables, arithmetic, `CASE` and functions.

use std::rc::Rc;

use bigdecimal::ToPrimitive;

use super::{Term, Translator, align, decimals, packed, preview};
use crate::sandbox::database::Cell;
use crate::sandbox::runtime::data::{Kind, Type, Typed, convert, number};
use crate::sandbox::runtime::{Outcome, fault, unsupported};
use crate::sandbox::syntax::{Expr, Sql};

impl Translator<'_> {
    fn column(&self, name: &str) -> Outcome<Option<Term>> {
        let (alias, field) = name.split_once('~').map_or((None, name), |(alias, field)| (Some(alias), field));
        for scope in self.scopes.iter().rev() {
            let sources = scope.iter().filter(|source| alias.is_none_or(|alias| *source.alias == *alias));
            let mut found = sources.filter_map(|source| Some(source.term(field, &source.row.field(field).ok()?.1)));
            match (found.next(), found.next()) {
                (Some(_), Some(_)) => return unsupported(format!("more than one table has the column {name}")),
                (Some(term), None) => return Ok(Some(term)),
                _ => {}
            }
        }
        Ok(None)
    }

    pub(super) fn known_column(&self, name: &str) -> Outcome<Term> {
        match self.column(name)? {
            Some(term) => Ok(term),
            None if self.is_strict => unsupported(preview::unknown_column(name)),
            None => unsupported(format!("{name} is no column")),
        }
    }

    /// The value of a host variable or a literal. `None` for what only the database knows.
    pub(super) fn constant(&self, value: &Sql) -> Outcome<Option<Typed>> {
        match value {
            Sql::Host(expr) => self.host(expr).map(Some),
            Sql::Column(name) if !self.is_strict && self.column(name)?.is_none() => {
                self.host(&Expr::Name(name.clone())).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// A value takes the kind of what it is compared with, but loses no digit and no character.
    pub(super) fn bind(&mut self, value: Typed, partner: Option<&Rc<Type>>) -> Outcome<Term> {
        let wanted = partner.unwrap_or(&value.ty).clone();
        let (cell, ty) =
            if wanted.is_numeric() { number_cell(&value, wanted)? } else { self.text_cell(value, &wanted)? };

        self.parameters.push(cell);
        Ok(Term { sql: format!("?{}", self.parameters.len()), ty })
    }

    fn text_cell(&self, value: Typed, wanted: &Rc<Type>) -> Outcome<(Cell, Rc<Type>)> {
        if self.is_strict && wanted.characters().is_some_and(|length| value.text().chars().count() > length) {
            return unsupported(format!("'{}' is not a valid value for the column.", value.text()));
        }

        let is_kept = matches!(wanted.kind, Kind::Characters(_)) && !value.ty.is_numeric();
        let value = if is_kept { value } else { convert(value, wanted)? };
        Ok((Cell::Text(value.as_operand()?.trim_end_matches(' ').into()), value.ty))
    }

    pub(super) fn term(&mut self, value: &Sql, partner: Option<&Rc<Type>>) -> Outcome<Term> {
        if let Some(constant) = self.constant(value)? {
            return self.bind(constant, partner);
        }

        match value {
            Sql::Column(name) => self.known_column(name),
            Sql::Arithmetic(left, "&&", right) => self.concatenation(left, right),
            Sql::Arithmetic(left, operator, right) => self.arithmetic(left, operator, right),
            Sql::Function { name, is_distinct, arguments } => self.function(name, *is_distinct, arguments),
            Sql::Case { branches, otherwise } => self.case(branches, otherwise.as_deref()),
            Sql::Subquery(query) => match self.query(query)? {
                (sql, columns) if columns.len() == 1 && query.gives_one_row() => {
                    Ok(Term { sql: format!("({sql})"), ty: columns[0].1.ty.clone() })
                }
                _ => unsupported("the subquery has to give one value"),
            },
            _ => unsupported("it needs a value and has a condition"),
        }
    }

    fn concatenation(&mut self, left: &Sql, right: &Sql) -> Outcome<Term> {
        let (left, right) = (self.term(left, None)?, self.term(right, None)?);
        let Some((first, second)) = left.ty.characters().zip(right.ty.characters()) else {
            return unsupported("&& needs texts");
        };
        let ty = Type::anonymous(Kind::Characters(first + second));
        Ok(Term { sql: format!("({} || {})", left.sql, right.sql), ty })
    }

    fn arithmetic(&mut self, left: &Sql, operator: &str, right: &Sql) -> Outcome<Term> {
        let mut terms = [self.term(left, Some(&Type::integer()))?, self.term(right, Some(&Type::integer()))?];
        if !terms.iter().all(|term| matches!(term.ty.kind, Kind::Integer(_) | Kind::Packed { .. })) {
            return unsupported("it calculates with integers and packed numbers only");
        }

        // A product has the decimals of both factors. The operands of a sum are brought to one unit.
        let all_decimals = terms.iter().map(|term| decimals(&term.ty)).sum();
        let ty = if operator == "*" && all_decimals > 0 { packed(all_decimals) } else { align(&mut terms)? };
        Ok(Term { sql: format!("({} {operator} {})", terms[0].sql, terms[1].sql), ty })
    }

    fn case(&mut self, branches: &[(Sql, Sql)], otherwise: Option<&Sql>) -> Outcome<Term> {
        let mut results = self.terms(branches.iter().map(|(_, result)| result).chain(otherwise))?;
        let ty = align(&mut results)?;

        let mut sql = "CASE".to_owned();
        for (index, result) in results.iter().enumerate() {
            sql += &match branches.get(index) {
                Some((test, _)) => format!(" WHEN {} THEN {}", self.condition(test)?, result.sql),
                None => format!(" ELSE {}", result.sql),
            };
        }
        Ok(Term { sql: sql + " END", ty })
    }

    /// Terms that stand for one another, so that the constants among them follow the columns.
    pub(super) fn terms<'s>(&mut self, values: impl Iterator<Item = &'s Sql>) -> Outcome<Vec<Term>> {
        // A constant waits as an `Err` until the type of the first term that is no constant is known.
        let mut known = Vec::new();
        for value in values {
            known.push(match self.constant(value)? {
                Some(constant) => Err(constant),
                None => Ok(self.term(value, None)?),
            });
        }
        let partner = known.iter().flatten().next().map(|term| term.ty.clone());
        known.into_iter().map(|term| term.or_else(|constant| self.bind(constant, partner.as_ref()))).collect()
    }

    fn function(&mut self, name: &str, is_distinct: bool, arguments: &[Sql]) -> Outcome<Term> {
        let mut terms = self.terms(arguments.iter())?;
        let distinct = if is_distinct { "DISTINCT " } else { "" };
        let ty = match (name, &terms[..]) {
            ("COUNT", []) => return Ok(Term { sql: "COUNT(*)".into(), ty: Type::integer() }),
            ("COUNT", [_]) => Type::integer(),
            ("MIN" | "MAX", [only]) => only.ty.clone(),
            ("SUM", [only]) if matches!(only.ty.kind, Kind::Packed { .. }) => packed(decimals(&only.ty)),
            ("SUM" | "ABS", [only]) if only.ty.is_numeric() => only.ty.clone(),
            ("AVG", [Term { sql, ty }]) if ty.is_numeric() => {
                let sql = format!("(SUM({distinct}{sql}) / (COUNT({distinct}{sql}) * 1e{}))", decimals(ty));
                return Ok(Term { sql, ty: Type::anonymous(Kind::Decfloat(34)) });
            }
            ("UPPER" | "LOWER", [only]) if !only.ty.is_numeric() && !only.sql.contains('?') => only.ty.clone(),
            ("LENGTH", [only]) if !only.ty.is_numeric() => Type::integer(),
            ("COALESCE", [_, _, ..]) => align(&mut terms)?,
            _ => return unsupported(format!("the sandbox's SQL has no such use of {name}")),
        };

        let arguments: Vec<String> = terms.into_iter().map(|term| term.sql).collect();
        Ok(Term { sql: format!("{name}({distinct}{})", arguments.join(", ")), ty })
    }
}

/// A number as an integer of its smallest unit, and the type that tells which unit that is.
fn number_cell(value: &Typed, wanted: Rc<Type>) -> Outcome<(Cell, Rc<Type>)> {
    let (units, scale) =
        number::without_trailing_zeros(&value.decimal(true)?, decimals(&value.ty)).into_bigint_and_scale();
    if scale > 14 {
        return Err(fault::SQL_OVERFLOW);
    }

    let ty = if scale == 0 && matches!(wanted.kind, Kind::Integer(_)) { wanted } else { packed(scale) };
    Ok((Cell::Integer(units.to_i64().ok_or(fault::SQL_OVERFLOW)?), ty))
}
