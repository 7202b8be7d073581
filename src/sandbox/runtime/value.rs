//! ABAP's types and values, and the places that hold them.

use std::cell::RefCell;
use std::rc::Rc;

use rust_decimal::Decimal;

use super::scope::{Class, Scope};
use super::{Abort, Outcome, convert, unsupported};

#[derive(Clone, PartialEq)]
pub enum Kind {
    Integer,
    Packed {
        length: usize,
        decimals: u32,
    },
    Characters(usize),
    Digits(usize),
    Date,
    String,
    Structure(Vec<(String, Rc<Type>)>),
    Table(Rc<Type>),
    /// `program` is where the name `class` has its meaning.
    ObjectRef {
        program: String,
        class: String,
    },
    DataRef(Rc<Type>),
    Any,
}

#[derive(PartialEq)]
pub struct Type {
    /// Empty for an anonymous type.
    pub name: String,
    pub kind: Kind,
}

thread_local! {
    static INTEGER: Rc<Type> = Type::named("I", Kind::Integer);
    static STRING: Rc<Type> = Type::named("STRING", Kind::String);
}

impl Type {
    pub fn named(name: &str, kind: Kind) -> Rc<Self> {
        Rc::new(Self { name: name.into(), kind })
    }

    pub fn anonymous(kind: Kind) -> Rc<Self> {
        Self::named("", kind)
    }

    pub fn integer() -> Rc<Self> {
        INTEGER.with(Rc::clone)
    }

    pub fn string() -> Rc<Self> {
        STRING.with(Rc::clone)
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.kind, Kind::Integer | Kind::Packed { .. })
    }

    pub fn field(&self, name: &str) -> Outcome<(usize, Rc<Type>)> {
        let Kind::Structure(fields) = &self.kind else { return unsupported(format!("{name} is no component")) };
        let found = fields.iter().enumerate().find(|(_, (field, _))| field == name);
        found.map_or_else(|| unsupported(format!("{name} is no component")), |(at, (_, ty))| Ok((at, ty.clone())))
    }

    pub fn row(&self) -> Outcome<Rc<Type>> {
        match &self.kind {
            Kind::Table(row) => Ok(row.clone()),
            Kind::Any => Ok(Type::anonymous(Kind::Any)),
            _ => unsupported("it needs an internal table"),
        }
    }

    pub fn initial(self: &Rc<Self>) -> Typed {
        let value = match &self.kind {
            Kind::Integer => Value::Number(Decimal::ZERO),
            Kind::Packed { decimals, .. } => Value::Number(Decimal::new(0, *decimals)),
            Kind::Characters(_) | Kind::String | Kind::Any => Value::Text("".into()),
            Kind::Digits(length) => Value::Text("0".repeat(*length).into()),
            Kind::Date => Value::Text("00000000".into()),
            Kind::Structure(fields) => Value::Parts(Rc::new(fields.iter().map(|(_, ty)| ty.initial().value).collect())),
            Kind::Table(_) => Value::Parts(Rc::default()),
            Kind::ObjectRef { .. } | Kind::DataRef(_) => Value::Null,
        };
        Typed { ty: self.clone(), value }
    }
}

#[derive(Clone, PartialEq)]
pub enum Value {
    Number(Decimal),
    /// Type `c` is kept without its trailing blanks.
    Text(Rc<str>),
    /// Components or rows, shared until one holder writes.
    Parts(Rc<Vec<Value>>),
    Object(Rc<Object>),
    Reference(Rc<Place>),
    Null,
}

impl Value {
    pub fn parts(&self) -> &[Value] {
        if let Self::Parts(parts) = self { parts } else { &[] }
    }
}

pub struct Object {
    pub number: usize,
    pub class: Rc<Class>,
    pub attributes: Scope,
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

#[derive(Clone)]
pub struct Typed {
    pub ty: Rc<Type>,
    pub value: Value,
}

impl Typed {
    pub fn integer(number: usize) -> Self {
        Self { ty: Type::integer(), value: Value::Number(number.into()) }
    }

    pub fn string(text: &str) -> Self {
        Self { ty: Type::string(), value: Value::Text(text.into()) }
    }

    pub fn is_initial(&self) -> bool {
        self.value == self.ty.initial().value
    }

    /// The components of a structure or the rows of a table.
    pub fn parts(&self) -> impl Iterator<Item = Typed> {
        self.value.parts().iter().enumerate().filter_map(|(index, value)| {
            let ty = match &self.ty.kind {
                Kind::Structure(fields) => fields.get(index)?.1.clone(),
                _ => self.ty.row().ok()?,
            };
            Some(Typed { ty, value: value.clone() })
        })
    }
}

/// A variable, or a part of one.
#[derive(Clone)]
pub struct Place {
    pub ty: Rc<Type>,
    root: Rc<RefCell<Value>>,
    path: Vec<usize>,
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.root, &other.root) && self.path == other.path
    }
}

impl Place {
    pub fn new(Typed { ty, value }: Typed) -> Self {
        Self { ty, root: Rc::new(value.into()), path: Vec::new() }
    }

    fn part(&self, index: usize, ty: Rc<Type>) -> Self {
        Self { ty, root: self.root.clone(), path: [&self.path[..], &[index]].concat() }
    }

    pub fn field(&self, name: &str) -> Outcome<Self> {
        self.ty.field(name).map(|(index, ty)| self.part(index, ty))
    }

    pub fn row_count(&self) -> Outcome<usize> {
        self.ty.row()?;
        Ok(self.get()?.value.parts().len())
    }

    /// `number` counts from 1.
    pub fn row(&self, number: usize) -> Outcome<Option<Self>> {
        let ty = self.ty.row()?;
        Ok((1..=self.row_count()?).contains(&number).then(|| self.part(number - 1, ty)))
    }

    pub fn get(&self) -> Outcome<Typed> {
        let root = self.root.borrow();
        let value = self.path.iter().try_fold(&*root, |value, index| value.parts().get(*index));
        Ok(Typed { ty: self.ty.clone(), value: value.ok_or_else(not_assigned)?.clone() })
    }

    pub fn assign(&self, source: Typed) -> Outcome<()> {
        let converted = convert(source, &self.ty)?.value;
        self.change(|value| *value = converted)
    }

    pub fn change(&self, change: impl FnOnce(&mut Value)) -> Outcome<()> {
        let mut root = self.root.borrow_mut();
        let value = self.path.iter().try_fold(&mut *root, |value, index| match value {
            Value::Parts(parts) => Rc::make_mut(parts).get_mut(*index),
            _ => None,
        });
        value.map(change).ok_or_else(not_assigned)
    }
}

pub fn not_assigned() -> Abort {
    Abort::Error("GETWA_NOT_ASSIGNED".into(), "Field symbol has not been assigned yet.".into())
}
