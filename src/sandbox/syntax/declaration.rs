//! `DATA`, `TYPES` and their kin, and the parameters of methods and function modules.

use super::cursor::Cursor;
use super::tree::{Declaration, Role, Spot, TypeSpec};

const KEYWORDS: [(&str, Role); 5] = [
    ("DATA", Role::Data),
    ("CLASS-DATA", Role::ClassData),
    ("TYPES", Role::Type),
    ("CONSTANTS", Role::Constant),
    ("FIELD-SYMBOLS", Role::FieldSymbol),
];
const DIRECTIONS: [(&str, Role); 4] = [
    ("IMPORTING", Role::Importing),
    ("EXPORTING", Role::Exporting),
    ("CHANGING", Role::Changing),
    ("RETURNING", Role::Returning),
];

impl Declaration {
    pub fn new(name: String, role: Role, spec: TypeSpec, spot: &Spot) -> Self {
        Self {
            name,
            role,
            spec,
            value: None,
            by_value: false,
            optional: false,
            visibility: "unknown",
            spot: spot.clone(),
        }
    }

    pub fn unsupported(spot: &Spot) -> Self {
        Self::new(String::new(), Role::Data, TypeSpec::Unsupported, spot)
    }
}

/// Collects declarations, keeping track of `BEGIN OF` … `END OF`.
#[derive(Default)]
pub struct Declarations {
    pub done: Vec<Declaration>,
    open_structures: Vec<Vec<Declaration>>,
}

impl Declarations {
    /// Takes the statement if it is a declaration.
    pub fn accept(&mut self, cursor: &mut Cursor, spot: &Spot, visibility: &'static str) -> bool {
        let Some((_, role)) = KEYWORDS.iter().find(|(word, _)| !cursor.is_ahead(1, "(") && cursor.eat(word)) else {
            return false;
        };
        if cursor.eat("BEGIN OF") {
            self.open_structures.push(Vec::new());
            return true;
        }
        let parsed = if cursor.eat("END OF") {
            let name = cursor.name().zip(self.open_structures.pop());
            name.map(|(name, fields)| Declaration::new(name, *role, TypeSpec::Structure(fields), spot))
        } else {
            cursor.declaration(*role, spot).filter(|_| cursor.at_end())
        };
        let declaration = Declaration { visibility, ..parsed.unwrap_or_else(|| Declaration::unsupported(spot)) };
        self.open_structures.last_mut().unwrap_or(&mut self.done).push(declaration);
        true
    }
}

impl Cursor<'_> {
    fn declaration(&mut self, role: Role, spot: &Spot) -> Option<Declaration> {
        let name = self.name()?;
        let short_length = self.after("(", |cursor| cursor.number().filter(|_| cursor.eat(")")))?;
        let mut spec = if self.at_end() || self.at("VALUE") { TypeSpec::named("C") } else { self.typing()? };
        if let TypeSpec::Named { length, decimals, .. } = &mut spec {
            *length = self.after("LENGTH", Self::number)?.or(short_length);
            *decimals = self.after("DECIMALS", Self::number)?;
        }
        let value = if self.eat("VALUE IS INITIAL") { None } else { self.after("VALUE", Self::operand)? };
        self.eat("READ-ONLY");
        Some(Declaration { value, ..Declaration::new(name, role, spec, spot) })
    }

    fn typing(&mut self) -> Option<TypeSpec> {
        let like = self.eat("LIKE");
        if !like {
            self.expect("TYPE")?;
        }
        self.type_spec(like)
    }

    fn type_spec(&mut self, like: bool) -> Option<TypeSpec> {
        let mut inner = |words| self.after(words, |cursor| cursor.nested(|cursor| cursor.type_spec(like)));
        if let Some(row) = inner("STANDARD TABLE OF")?.or(inner("TABLE OF")?) {
            self.table_key();
            return Some(TypeSpec::TableOf(row.into()));
        }
        if let Some(target) = inner("REF TO")? {
            return Some(TypeSpec::RefTo(target.into()));
        }
        if let Some(table) = inner("LINE OF")? {
            return Some(TypeSpec::LineOf(table.into()));
        }
        if ["STANDARD TABLE", "ANY TABLE", "INDEX TABLE"].iter().any(|generic| self.eat(generic)) {
            return Some(TypeSpec::named("ANY"));
        }
        Some(if like { TypeSpec::Like(self.operand()?) } else { TypeSpec::named(self.type_name()?) })
    }

    /// No statement of the subset looks at a standard table's key.
    fn table_key(&mut self) {
        if self.eat("WITH") {
            while !self.at("READ-ONLY") && self.name().is_some() {}
        }
    }

    pub fn parameters(&mut self, spot: &Spot) -> Vec<Declaration> {
        let mut parameters = Vec::new();
        let mut role = Role::Importing;
        while !self.at_end() && !self.at("RAISING") {
            match DIRECTIONS.iter().find(|(word, _)| self.eat(word)) {
                Some((_, direction)) => role = *direction,
                None => match self.parameter(role, spot) {
                    Some(parameter) => parameters.push(parameter),
                    None => return vec![Declaration::unsupported(spot)],
                },
            }
        }
        parameters
    }

    fn parameter(&mut self, role: Role, spot: &Spot) -> Option<Declaration> {
        let by_value = self.eat("VALUE (");
        let wrapped = by_value || self.eat("REFERENCE (");
        let name = self.name().filter(|_| !wrapped || self.eat(")"))?;
        let spec = self.typing()?;
        let value = self.after("DEFAULT", Self::operand)?;
        let optional = value.is_some() || self.eat("OPTIONAL");
        Some(Declaration { value, by_value, optional, ..Declaration::new(name, role, spec, spot) })
    }
}
