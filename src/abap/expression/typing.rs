//! Types as they are written after `TYPE` or `LIKE`, and the names that an expression declares or mentions.

use super::cursor::Cursor;
use super::tree::{Call, Expr, Name};

pub const PRIMARY_KEY: &str = "PRIMARY_KEY";

#[derive(Clone)]
pub enum Typing {
    Named {
        name: Name,
        length: Option<Expr>,
        decimals: Option<Expr>,
    },
    Like(Expr),
    LineOf(Box<Typing>),
    /// The row, and the keys with the primary one first.
    Table(Box<Typing>, Vec<KeySpec>),
    RangeOf(Box<Typing>),
    RefTo(Box<Typing>),
    /// The type of a formal parameter, for `IMPORTING ev = DATA(x)`.
    Parameter(Box<Call>, Name),
}

impl Typing {
    pub fn named(name: &str) -> Self {
        Self::Named { name: name.into(), length: None, decimals: None }
    }
}

#[derive(Clone)]
pub struct KeySpec {
    pub name: Name,
    pub access: Access,
    pub is_unique: bool,
    /// `None` stands for the default key.
    pub fields: Option<Vec<Name>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    Standard,
    Sorted,
    Hashed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Type,
    Data,
    /// Declared by `DATA( )`.
    Inline,
    /// `CLASS-DATA` and `STATICS`
    Static,
    Constant,
    FieldSymbol,
    Include,
    Importing,
    Exporting,
    Changing,
    Returning,
    /// A form's `USING`, which unlike `IMPORTING` may be written to.
    Using,
    Tables,
}

/// A name that a statement uses and that something else has to define.
#[derive(Clone, PartialEq)]
pub enum Mention {
    /// A type, a class or an interface.
    Type(Name),
    /// A method or a built-in function.
    Method(Name),
    Function(Name),
    DatabaseTable(Name),
}

impl<Spec: From<Typing>> Cursor<'_, Spec> {
    /// `TYPE …` or `LIKE …`, with a length and decimals.
    pub fn typing(&mut self) -> Option<Typing> {
        let mut spec = self.parameter_typing()?;
        if let Typing::Named { length, decimals, .. } = &mut spec {
            *decimals = self.after("DECIMALS", Self::operand)?;
            if !self.is_ahead(1, "=") && !self.is_ahead(1, "TYPE") {
                *length = self.after("LENGTH", Self::operand)?;
            }
            if decimals.is_none() {
                *decimals = self.after("DECIMALS", Self::operand)?;
            }
        }
        Some(spec)
    }

    /// Reads no length, since the next parameter may be called `length`.
    pub fn parameter_typing(&mut self) -> Option<Typing> {
        let is_like = self.eat_any(&["TYPE", "LIKE"])? == "LIKE";
        if self.eat("LINE OF") {
            return Some(match self.referred_type(is_like)? {
                Typing::Like(table) => Typing::LineOf(Typing::Like(Expr::Body(table.into())).into()),
                table => Typing::LineOf(table.into()),
            });
        }
        if self.eat("RANGE OF") {
            let range = Typing::RangeOf(self.referred_type(is_like)?.into());
            self.after("INITIAL SIZE", Self::operand)?;
            return Some(range);
        }

        // In `line TYPE any table TYPE …`, the word `table` is the next parameter.
        if self.is_ahead(2, "TYPE") && self.is_ahead(1, "TABLE") {
            return self.referred_type(is_like);
        }
        let category =
            self.eat_any(&["STANDARD TABLE", "SORTED TABLE", "HASHED TABLE", "ANY TABLE", "INDEX TABLE", "TABLE"]);
        let Some(category) = category else { return self.referred_type(is_like) };
        if !self.eat("OF") {
            return Some(Typing::named("TABLE"));
        }

        let row = self.referred_type(is_like)?;
        let access = match category {
            "SORTED TABLE" => Access::Sorted,
            "HASHED TABLE" => Access::Hashed,
            _ => Access::Standard,
        };
        let keys = self.table_keys(access)?;
        self.after("INITIAL SIZE", Self::operand)?;
        Some(Typing::Table(row.into(), keys))
    }

    fn referred_type(&mut self, is_like: bool) -> Option<Typing> {
        let is_reference = self.eat("REF TO");
        let spec = if is_like { Typing::Like(self.operand()?) } else { Typing::named(&self.type_name()?) };
        Some(if is_reference { Typing::RefTo(spec.into()) } else { spec })
    }

    fn table_keys(&mut self, access: Access) -> Option<Vec<KeySpec>> {
        const ENDS: [&str; 6] = ["WITH", "WITHOUT", "INITIAL SIZE", "VALUE IS", "READ-ONLY", "OCCURS"];
        let is_unique = access == Access::Hashed;
        let mut keys = vec![KeySpec { name: PRIMARY_KEY.into(), access, is_unique, fields: None }];

        while !self.at("WITH HEADER LINE") && self.eat("WITH") {
            let is_unique = self.eat_any(&["UNIQUE", "NON-UNIQUE"]) == Some("UNIQUE");
            match self.eat_any(&["EMPTY KEY", "DEFAULT KEY", "KEY", "SORTED KEY", "HASHED KEY"])? {
                "EMPTY KEY" => keys[0].fields = Some(Vec::new()),
                "DEFAULT KEY" => keys[0].is_unique |= is_unique,
                "KEY" => {
                    self.eat("PRIMARY_KEY COMPONENTS");
                    keys[0].is_unique |= is_unique;
                    keys[0].fields = Some(self.list(&ENDS, Self::name)?);
                }
                secondary => {
                    let access = if secondary == "SORTED KEY" { Access::Sorted } else { Access::Hashed };
                    let name = self.name()?;
                    self.expect("COMPONENTS")?;
                    keys.push(KeySpec { name, access, is_unique, fields: Some(self.list(&ENDS, Self::name)?) });
                }
            }
        }
        Some(keys)
    }
}
