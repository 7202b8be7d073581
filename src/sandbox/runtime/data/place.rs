//! The places that hold values: variables, and parts of them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::{KeyField, Kind, Table, Type, Typed, Value, convert, text};
use crate::sandbox::runtime::{Abort, Outcome, fault, runtime_error, unsupported};
use crate::sandbox::syntax::Access;

/// A variable, or a part of one that a path of components and rows leads to.
#[derive(Clone)]
pub struct Place {
    pub ty: Rc<Type>,
    root: Rc<Slot>,
    path: Vec<Step>,
    window: Option<Rc<Window>>,
    /// Inside a row of a sorted or hashed table: the table's type, and the length of the path to the row.
    keyed_row: Option<(Rc<Type>, usize)>,
    protection: Protection,
}

#[derive(Clone, Copy, PartialEq)]
enum Protection {
    None,
    /// A constant or an input parameter. To write to it by its name is a matter for SAP's syntax check.
    Declared,
    /// The same behind a field symbol or a reference, where only the run can tell.
    Enforced,
}

/// The value of a whole variable, which all places inside it share.
struct Slot(RefCell<Value>);

#[derive(Clone, Copy)]
enum Step {
    Field(usize),
    Row { id: u64, last_seen: usize },
}

/// The part of a text or of bytes that an offset and a length pick, the components of a named include, or a cast.
struct Window {
    whole: Place,
    offset: usize,
    length: usize,
}

impl Step {
    fn identity(self) -> u64 {
        match self {
            Self::Field(index) => index as u64,
            Self::Row { id, .. } => id,
        }
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.root, &other.root)
            && self.path.iter().map(|step| step.identity()).eq(other.path.iter().map(|step| step.identity()))
            && self.window.as_ref().map(|window| window.offset) == other.window.as_ref().map(|window| window.offset)
    }
}

impl Place {
    pub fn new(Typed { ty, value }: Typed) -> Self {
        let root = Rc::new(Slot(value.into()));
        Self { ty, root, path: Vec::new(), window: None, keyed_row: None, protection: Protection::None }
    }

    pub fn read_only(self) -> Self {
        Self { protection: Protection::Declared, ..self }
    }

    /// The place as a field symbol or a reference gives it.
    pub fn pointed_at(mut self) -> Self {
        if self.protection == Protection::Declared {
            self.protection = Protection::Enforced;
        }
        self
    }

    fn check_protection(&self) -> Outcome<()> {
        if self.protection == Protection::Enforced {
            return runtime_error("MOVE_TO_LIT_NOTALLOWED_NODATA", "A constant or an input parameter is protected.");
        }
        Ok(())
    }

    /// A text that only equal places have.
    pub fn address(&self) -> String {
        let steps: Vec<u64> = self.path.iter().map(|step| step.identity()).collect();
        format!("{:p}{steps:?}", self.root)
    }

    fn step(mut self, step: Step, ty: Rc<Type>) -> Self {
        self.path.push(step);
        self.ty = ty;
        self
    }

    /// The place that `window` shows a part of, as protected as this one.
    fn whole_behind(&self, window: &Window) -> Self {
        Self { protection: self.protection, ..window.whole.clone() }
    }

    pub fn field(self, name: &str) -> Outcome<Self> {
        if let Some(window) = &self.window {
            return self.whole_behind(window).field(name);
        }
        if let Some(include) = self.ty.include(name).cloned() {
            return Ok(self.through_window(include.first, include.ty.fields().len(), include.ty));
        }
        let (index, ty) = self.ty.field(name)?;
        Ok(self.step(Step::Field(index), ty))
    }

    /// Follows a path such as `PLACE-CITY`.
    pub fn components(&self, path: &str) -> Outcome<Self> {
        path.split('-').try_fold(self.clone(), Self::field)
    }

    pub fn key_field(mut self, field: &KeyField) -> Self {
        // The components of a named include are those of the structure around it.
        if let (Some(window), [first, rest @ ..]) = (&self.window, &field.path[..]) {
            let path = [&[window.offset + first], rest].concat();
            return self.whole_behind(window).key_field(&KeyField { path, ty: field.ty.clone() });
        }
        self.path.extend(field.path.iter().map(|index| Step::Field(*index)));
        self.ty = field.ty.clone();
        self
    }

    /// The table is shared, so a change to it while the result is kept copies all its rows.
    pub fn table(&self) -> Outcome<Rc<Table>> {
        match self.value()? {
            Value::Table(table) => Ok(table),
            _ => unsupported("it needs an internal table"),
        }
    }

    pub fn row_count(&self) -> Outcome<usize> {
        Ok(self.table()?.rows().len())
    }

    /// `index` counts from 0.
    pub fn row(&self, index: usize) -> Outcome<Option<Self>> {
        let Some(id) = self.table()?.rows().get(index).map(|row| row.id) else { return Ok(None) };
        let mut row = self.clone().step(Step::Row { id, last_seen: index }, self.ty.row()?);
        if self.ty.table()?.primary().access != Access::Standard {
            row.keyed_row = Some((self.ty.clone(), row.path.len()));
        }
        Ok(Some(row))
    }

    /// Where this row stands in `table` now.
    pub fn index_in(&self, table: &Table) -> Option<usize> {
        match self.path.last()? {
            Step::Row { id, last_seen } => table.position(*id, *last_seen),
            Step::Field(_) => None,
        }
    }

    /// `text+offset(length)`. With no length, it is the rest.
    pub fn window(self, offset: i64, length: Option<i64>) -> Outcome<Self> {
        let whole = self.get()?;
        let size = match &whole.value {
            Value::Bytes(bytes) => bytes.len(),
            Value::Text(text) if whole.ty.kind == Kind::String => text::length(text),
            _ => whole.ty.characters().map_or_else(|| unsupported("an offset needs text or bytes"), Ok)?,
        };
        let range = text::section(size, offset, length).ok_or(fault::OFFSET_OUT_OF_BOUNDS)?;
        let (offset, length) = (range.start, range.len());
        if length == 0 && !matches!(whole.ty.kind, Kind::String | Kind::XString) {
            return Err(fault::OFFSET_OUT_OF_BOUNDS);
        }

        let ty = match whole.ty.kind {
            Kind::String | Kind::XString => whole.ty,
            Kind::Bytes(_) => Type::anonymous(Kind::Bytes(length)),
            Kind::Digits(_) | Kind::Date | Kind::Time => Type::anonymous(Kind::Digits(length)),
            _ => Type::anonymous(Kind::Characters(length)),
        };
        Ok(self.through_window(offset, length, ty))
    }

    /// `CASTING`: a text field seen as its bytes in memory, which are UTF-16LE, or the other way round.
    pub fn cast(self, declared: &Type) -> Outcome<Self> {
        let (kind, generic) = match self.ty.kind {
            Kind::Characters(length) => (Kind::Bytes(2 * length), "X"),
            Kind::Bytes(length) if length % 2 == 0 => (Kind::Characters(length / 2), "C"),
            _ => (Kind::Any, ""),
        };
        if kind == Kind::Any || !(declared.kind == kind || declared.is_generic() && declared.name == generic) {
            return unsupported("it casts only between the types c and x of one size");
        }
        Ok(self.through_window(0, 0, Type::anonymous(kind)))
    }

    fn through_window(self, offset: usize, length: usize, ty: Rc<Type>) -> Self {
        let (root, path, protection) = (self.root.clone(), self.path.clone(), self.protection);
        Self {
            ty,
            root,
            path,
            window: Some(Window { whole: self, offset, length }.into()),
            keyed_row: None,
            protection,
        }
    }

    pub fn value(&self) -> Outcome<Value> {
        if let Some(window) = &self.window {
            return window.read(&self.ty);
        }

        let root = self.root.0.borrow();
        let mut value = &*root;
        for step in &self.path {
            let inner = match (value, *step) {
                (Value::Structure(fields), Step::Field(index)) => fields.get(index),
                (Value::Table(table), Step::Row { id, last_seen }) => {
                    table.position(id, last_seen).map(|index| &table.rows()[index].value)
                }
                _ => None,
            };
            let Some(inner) = inner else { return Err(not_assigned()) };
            value = inner;
        }
        Ok(value.clone())
    }

    pub fn get(&self) -> Outcome<Typed> {
        Ok(Typed { ty: self.ty.clone(), value: self.value()? })
    }

    pub fn assign(&self, source: Typed) -> Outcome<()> {
        self.set(convert(source, &self.ty)?.value)
    }

    /// `value` has to be of this place's type.
    pub fn set(&self, value: Value) -> Outcome<()> {
        self.check_protection()?;
        if let Some(window) = &self.window {
            return window.write(Typed { ty: self.ty.clone(), value });
        }
        self.check_key(&value)?;
        self.change(|old| Ok(std::mem::replace(old, value))).map(drop)
    }

    /// A sorted or hashed table could no longer find a row whose key has changed.
    fn check_key(&self, new: &Value) -> Outcome<()> {
        let Some((table, depth)) = &self.keyed_row else { return Ok(()) };

        let own: Vec<usize> = self.path[*depth..].iter().map(|step| step.identity() as usize).collect();
        for field in &table.table()?.primary().fields {
            // The key field lies inside this place, or this place inside the key field, or they are apart.
            let inner = match field.path.strip_prefix(&own[..]) {
                Some(inner) => inner,
                None if own.starts_with(&field.path) => &[],
                None => continue,
            };
            let part = KeyField { path: inner.into(), ty: field.ty.clone() };
            if part.of(new) != part.of(&self.value()?) {
                return runtime_error(
                    "MOVE_TO_LIT_NOTALLOWED_NODATA",
                    "The key of a sorted or hashed table is protected.",
                );
            }
        }
        Ok(())
    }

    pub fn change_table<T>(&self, change: impl FnOnce(&mut Table) -> Outcome<T>) -> Outcome<T> {
        self.check_protection()?;
        self.change(|value| match value {
            Value::Table(table) => change(Rc::make_mut(table)),
            _ => unsupported("it needs an internal table"),
        })
    }

    fn change<T>(&self, change: impl FnOnce(&mut Value) -> Outcome<T>) -> Outcome<T> {
        let mut root = self.root.0.borrow_mut();
        let mut value = &mut *root;
        for step in &self.path {
            let inner = match (value, *step) {
                (Value::Structure(fields), Step::Field(index)) => Rc::make_mut(fields).get_mut(index),
                (Value::Table(table), Step::Row { id, last_seen }) => {
                    table.position(id, last_seen).and_then(|index| Rc::make_mut(table).value_mut(index))
                }
                _ => None,
            };
            let Some(inner) = inner else { return Err(not_assigned()) };
            value = inner;
        }
        change(value)
    }
}

impl Window {
    fn read(&self, ty: &Type) -> Outcome<Value> {
        let whole = self.whole.get()?;
        if whole.ty.is_bytes() != ty.is_bytes() {
            return recast(&whole);
        }

        let range = self.offset..self.offset + self.length;
        Ok(match (&whole.value, &ty.kind) {
            (Value::Structure(fields), Kind::Structure(_)) => Value::structure(fields[range].into()),
            (Value::Bytes(bytes), _) => Value::Bytes(bytes.get(range).ok_or(fault::OFFSET_OUT_OF_BOUNDS)?.into()),
            (Value::Text(all), Kind::String) => Value::text(text::slice(all, range)),
            (_, Kind::Characters(_)) => Value::text(text::slice(&whole.text(), range).trim_end_matches(' ')),
            _ => Value::text(text::slice(&whole.text(), range)),
        })
    }

    fn write(&self, part: Typed) -> Outcome<()> {
        let whole = self.whole.get()?;
        if whole.ty.is_bytes() != part.ty.is_bytes() {
            return self.whole.set(recast(&part)?);
        }

        let end = self.offset + self.length;
        if let (Value::Structure(old), Value::Structure(new)) = (&whole.value, &part.value) {
            return self.whole.set(Value::structure([&old[..self.offset], new, &old[end..]].concat()));
        }

        if !part.ty.is_flat() {
            return unsupported("a string cannot be written at an offset");
        }
        if let (Value::Bytes(old), Value::Bytes(new)) = (&whole.value, &part.value) {
            return self.whole.set(Value::Bytes([&old[..self.offset], new, &old[end..]].concat().into()));
        }

        let old = whole.padded();
        let new = [text::slice(&old, 0..self.offset), &part.padded(), text::slice(&old, end..usize::MAX)].concat();
        self.whole.set(super::convert::from_characters(&new, &whole.ty))
    }
}

/// A text's bytes in memory, or the text that bytes stand for.
fn recast(field: &Typed) -> Outcome<Value> {
    let Value::Bytes(bytes) = &field.value else {
        return Ok(Value::Bytes(field.padded().encode_utf16().flat_map(u16::to_le_bytes).collect()));
    };
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
    match String::from_utf16(&units) {
        Ok(text) => Ok(Value::text(text.trim_end_matches(' '))),
        Err(_) => unsupported("the bytes are no whole characters"),
    }
}

pub fn not_assigned() -> Abort {
    Abort::Error("GETWA_NOT_ASSIGNED".into(), "Field symbol has not been assigned yet.".into())
}

thread_local! {
    static IS_FREEING: Cell<bool> = const { Cell::new(false) };
    static TO_FREE: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
}

/// Frees one link after another, since recursion would overflow the stack on a long linked list.
impl Drop for Slot {
    fn drop(&mut self) {
        let value = self.0.get_mut();
        if !matches!(value, Value::Structure(_) | Value::Table(_) | Value::Object(_) | Value::Reference(_)) {
            return;
        }

        let value = std::mem::replace(value, Value::Null);
        if IS_FREEING.replace(true) {
            return TO_FREE.with_borrow_mut(|pending| pending.push(value));
        }
        drop(value);
        while let Some(next) = TO_FREE.with_borrow_mut(Vec::pop) {
            drop(next);
        }
        IS_FREEING.set(false);
    }
}
