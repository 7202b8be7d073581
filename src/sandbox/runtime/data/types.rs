//! Data types.

use std::rc::Rc;

use super::{Typed, Value};
use crate::sandbox::runtime::{Outcome, unsupported};
use crate::sandbox::syntax::{Access, Name, PRIMARY_KEY};

#[derive(Clone, PartialEq)]
pub enum Kind {
    /// By its length in bytes: 1, 2, 4 or 8.
    Integer(usize),
    Packed {
        length: usize,
        decimals: i64,
    },
    /// By its digits: 16 or 34.
    Decfloat(u64),
    Float,
    Characters(usize),
    Digits(usize),
    Date,
    Time,
    String,
    Bytes(usize),
    XString,
    Enum(Enumeration),
    Structure(Vec<(Name, Rc<Type>)>),
    Table(TableType),
    /// `program` is where the name `class` has its meaning.
    ObjectRef {
        program: Name,
        class: Name,
    },
    DataRef(Rc<Type>),
    /// Every generic type. A value keeps its own type when it is passed to one.
    Any,
}

#[derive(Clone, PartialEq)]
pub struct Enumeration {
    pub base: Rc<Type>,
    pub members: Vec<(Name, Value)>,
}

#[derive(Clone, PartialEq)]
pub struct TableType {
    pub row: Rc<Type>,
    /// The primary key comes first.
    pub keys: Vec<Key>,
}

#[derive(Clone, PartialEq)]
pub struct Key {
    pub name: Name,
    pub access: Access,
    pub is_unique: bool,
    pub fields: Vec<KeyField>,
}

/// A component at any depth of a row, or the row itself.
#[derive(Clone, PartialEq)]
pub struct KeyField {
    pub path: Vec<usize>,
    pub ty: Rc<Type>,
}

/// `INCLUDE TYPE … AS name`: some components of a structure, seen as one.
#[derive(Clone)]
pub struct Include {
    pub name: Name,
    pub first: usize,
    pub ty: Rc<Type>,
}

#[derive(Clone)]
pub struct Type {
    /// Empty for an anonymous type.
    pub name: String,
    pub kind: Kind,
    pub includes: Vec<Include>,
    pub has_alpha_exit: bool,
}

/// Types are compatible whatever they are called.
impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.kind == other.kind
    }
}

thread_local! {
    static INTEGER: Rc<Type> = Type::named("I", Kind::Integer(4));
    static STRING: Rc<Type> = Type::named("STRING", Kind::String);
    static FLAG: Rc<Type> = Type::named("ABAP_BOOL", Kind::Characters(1));
}

impl Type {
    pub fn named(name: &str, kind: Kind) -> Rc<Self> {
        Rc::new(Self { name: name.into(), kind, includes: Vec::new(), has_alpha_exit: false })
    }

    pub fn anonymous(kind: Kind) -> Rc<Self> {
        Self::named("", kind)
    }

    pub fn renamed(&self, name: String) -> Rc<Self> {
        Rc::new(Self { name, ..self.clone() })
    }

    pub fn include(&self, name: &str) -> Option<&Include> {
        self.includes.iter().find(|include| *include.name == *name)
    }

    /// The type of a component or of a named include.
    pub fn component(&self, name: &str) -> Outcome<Rc<Type>> {
        self.include(name).map_or_else(|| Ok(self.field(name)?.1), |include| Ok(include.ty.clone()))
    }

    pub fn integer() -> Rc<Self> {
        INTEGER.with(Rc::clone)
    }

    pub fn string() -> Rc<Self> {
        STRING.with(Rc::clone)
    }

    pub fn flag() -> Rc<Self> {
        FLAG.with(Rc::clone)
    }

    pub fn any() -> Rc<Self> {
        Self::named("ANY", Kind::Any)
    }

    /// A standard table with the default key.
    pub fn table_of(row: Rc<Type>) -> Rc<Self> {
        let key =
            Key { name: PRIMARY_KEY.into(), access: Access::Standard, is_unique: false, fields: row.default_key() };
        Self::anonymous(Kind::Table(TableType { row, keys: vec![key] }))
    }

    pub fn is_generic(&self) -> bool {
        matches!(self.kind, Kind::Any)
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.kind, Kind::Integer(_) | Kind::Packed { .. } | Kind::Decfloat(_) | Kind::Float)
    }

    pub fn is_bytes(&self) -> bool {
        matches!(self.kind, Kind::Bytes(_) | Kind::XString)
    }

    pub fn is_table(&self) -> bool {
        matches!(self.kind, Kind::Table(_))
    }

    pub fn is_flat(&self) -> bool {
        match &self.kind {
            Kind::Structure(fields) => fields.iter().all(|(_, field)| field.is_flat()),
            Kind::String | Kind::XString | Kind::Table(_) | Kind::ObjectRef { .. } | Kind::DataRef(_) => false,
            _ => true,
        }
    }

    /// How many characters it has, if it is made of a fixed number of them and of nothing else.
    pub fn characters(&self) -> Option<usize> {
        match &self.kind {
            Kind::Characters(length) | Kind::Digits(length) => Some(*length),
            Kind::Date => Some(8),
            Kind::Time => Some(6),
            Kind::Structure(fields) => fields.iter().map(|(_, field)| field.characters()).sum(),
            _ => None,
        }
    }

    /// The bytes that SAP's memory gives it, and the multiple that they start at.
    pub fn layout(&self) -> (usize, usize) {
        match &self.kind {
            Kind::Integer(length) => (*length, *length),
            Kind::Packed { length, .. } | Kind::Bytes(length) => (*length, 1),
            Kind::Decfloat(34) => (16, 16),
            Kind::Decfloat(_) | Kind::Float => (8, 8),
            Kind::Enum(enumeration) => enumeration.base.layout(),
            Kind::Structure(fields) => {
                let (mut size, mut alignment) = (0_usize, 1);
                for (_, field) in fields {
                    let (own_size, own_alignment) = field.layout();
                    size = size.next_multiple_of(own_alignment) + own_size;
                    alignment = alignment.max(own_alignment);
                }
                (size.next_multiple_of(alignment), alignment)
            }
            _ => self.characters().map_or((8, 4), |count| (2 * count, 2)),
        }
    }

    /// The components of a structure. Any other type has none.
    pub fn fields(&self) -> &[(Name, Rc<Type>)] {
        if let Kind::Structure(fields) = &self.kind { fields } else { &[] }
    }

    pub fn field(&self, name: &str) -> Outcome<(usize, Rc<Type>)> {
        for (index, (field, ty)) in self.fields().iter().enumerate() {
            if **field == *name {
                return Ok((index, ty.clone()));
            }
        }
        unsupported(format!("{name} is no component"))
    }

    pub fn table(&self) -> Outcome<&TableType> {
        match &self.kind {
            Kind::Table(table) => Ok(table),
            _ => unsupported("it needs an internal table"),
        }
    }

    pub fn row(&self) -> Outcome<Rc<Type>> {
        if self.is_generic() { Ok(Self::any()) } else { Ok(self.table()?.row.clone()) }
    }

    /// The elementary parts, with structures written out.
    pub fn leaves(self: &Rc<Self>) -> Vec<KeyField> {
        if self.fields().is_empty() {
            return vec![KeyField { path: Vec::new(), ty: self.clone() }];
        }

        let mut leaves = Vec::new();
        for (index, (_, field)) in self.fields().iter().enumerate() {
            for mut leaf in field.leaves() {
                leaf.path.insert(0, index);
                leaves.push(leaf);
            }
        }
        leaves
    }

    /// The text and byte components of a structured row, or else the whole row.
    pub fn default_key(self: &Rc<Self>) -> Vec<KeyField> {
        let mut fields = self.leaves();
        fields.retain(|KeyField { path, ty }| {
            let is_text = ty.characters().is_some() || ty.kind == Kind::String || ty.is_bytes();
            is_text || (path.is_empty() && !ty.is_table())
        });
        fields
    }

    pub fn initial(self: &Rc<Self>) -> Typed {
        let value = match &self.kind {
            Kind::Integer(_) => Value::Integer(0),
            Kind::Packed { decimals, .. } => Value::decimal(bigdecimal::BigDecimal::new(0.into(), *decimals)),
            Kind::Decfloat(_) => Value::decimal(0.into()),
            Kind::Float => Value::Float(0.0),
            Kind::Characters(_) | Kind::String | Kind::Any => Value::text(""),
            Kind::Digits(length) => Value::text(&"0".repeat(*length)),
            Kind::Date => Value::text("00000000"),
            Kind::Time => Value::text("000000"),
            Kind::Bytes(length) => Value::Bytes(vec![0; *length].into()),
            Kind::XString => Value::Bytes([].into()),
            Kind::Enum(enumeration) => enumeration.base.initial().value,
            Kind::Structure(fields) => Value::structure(fields.iter().map(|(_, ty)| ty.initial().value).collect()),
            Kind::Table(_) => Value::Table(Rc::default()),
            Kind::ObjectRef { .. } | Kind::DataRef(_) => Value::Null,
        };
        Typed { ty: self.clone(), value }
    }
}

impl TableType {
    pub fn primary(&self) -> &Key {
        &self.keys[0]
    }

    pub fn key(&self, name: Option<&Name>) -> Outcome<&Key> {
        let Some(name) = name else { return Ok(self.primary()) };
        let found = self.keys.iter().find(|key| key.name == *name);
        found.map_or_else(|| unsupported(format!("the table has no key {name}")), Ok)
    }
}

impl KeyField {
    /// Follows a path such as `PLACE-CITY`.
    pub fn named(row: &Rc<Type>, path: &str) -> Outcome<Self> {
        let mut field = Self { path: Vec::new(), ty: row.clone() };
        for name in path.split('-').filter(|name| *name != "TABLE_LINE") {
            let (index, ty) = field.ty.field(name)?;
            field.path.push(index);
            field.ty = ty;
        }
        Ok(field)
    }

    pub fn of<'a>(&self, mut row: &'a Value) -> &'a Value {
        for index in &self.path {
            row = row.fields().get(*index).unwrap_or(&Value::Null);
        }
        row
    }
}
