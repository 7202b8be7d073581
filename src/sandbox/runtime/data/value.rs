//! Values. Structures and tables are shared until one holder writes.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::rc::Rc;

use bigdecimal::{BigDecimal, Zero};
use rustc_hash::FxHashMap;

use super::{Key, Kind, Place, TableType, Type, compare_alike};
use crate::sandbox::runtime::{Object, Outcome, fault, runtime_error};
use crate::sandbox::syntax::Access;

/// These stand in for SAP's memory limit, and end an endless loop that collects.
const MAX_ROWS: usize = 5_000_000;
const MAX_TEXT_BYTES: usize = 64 << 20;

#[derive(Clone, PartialEq)]
pub enum Value {
    Integer(i64),
    /// Type `p` is kept with its number of decimals.
    Decimal(Rc<BigDecimal>),
    Float(f64),
    /// Type `c` is kept without its trailing blanks.
    Text(Rc<str>),
    Bytes(Rc<[u8]>),
    Structure(Rc<Vec<Value>>),
    Table(Rc<Table>),
    Object(Rc<Object>),
    Reference(Rc<Place>),
    Null,
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn decimal(number: BigDecimal) -> Self {
        Self::Decimal(number.into())
    }

    pub fn structure(fields: Vec<Value>) -> Self {
        Self::Structure(fields.into())
    }

    pub fn fields(&self) -> &[Value] {
        if let Self::Structure(fields) = self { fields } else { &[] }
    }

    pub fn rows(&self) -> &[TableRow] {
        if let Self::Table(table) = self { &table.rows } else { &[] }
    }

    pub fn check_length(bytes: usize) -> Outcome<()> {
        if bytes > MAX_TEXT_BYTES {
            return runtime_error("STRING_SIZE_TOO_LARGE", "A string grew beyond the sandbox's limit of 64 MiB.");
        }
        Ok(())
    }

    /// Appends what tells this value from every other one of its type.
    fn write_fingerprint(&self, out: &mut Vec<u8>) {
        match self {
            Self::Integer(number) => out.extend(number.to_le_bytes()),
            Self::Decimal(number) => out.extend(number.normalized().to_string().bytes()),
            Self::Float(number) => out.extend((number + 0.0).to_le_bytes()),
            Self::Text(text) => out.extend(text.bytes()),
            Self::Bytes(bytes) => out.extend(bytes.len().to_le_bytes().iter().chain(&**bytes)),
            Self::Structure(fields) => {
                for field in fields.iter() {
                    field.write_fingerprint(out);
                }
            }
            Self::Table(table) => {
                for row in &table.rows {
                    row.value.write_fingerprint(out);
                }
            }
            Self::Object(object) => out.extend(object.number.to_le_bytes()),
            Self::Reference(place) => out.extend(place.address().bytes()),
            Self::Null => {}
        }
        // No UTF-8 text holds this byte.
        out.push(0xFF);
    }

    pub fn fingerprint<'a>(values: impl IntoIterator<Item = &'a Value>) -> Vec<u8> {
        let mut out = Vec::new();
        for value in values {
            value.write_fingerprint(&mut out);
        }
        out
    }
}

#[derive(Clone)]
pub struct TableRow {
    /// Lets a field symbol follow its row when others are inserted, deleted or sorted.
    pub id: u64,
    pub value: Value,
}

thread_local! {
    static LAST_ROW_ID: Cell<u64> = const { Cell::new(0) };
}

impl TableRow {
    pub fn new(value: Value) -> Self {
        LAST_ROW_ID.set(LAST_ROW_ID.get() + 1);
        Self { id: LAST_ROW_ID.get(), value }
    }
}

#[derive(Default, Clone)]
pub struct Table {
    rows: Vec<TableRow>,
    /// Where each key of a hashed table is. It is built at a search, and covers the rows that there were then.
    positions: RefCell<FxHashMap<Vec<u8>, usize>>,
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.rows.iter().map(|row| &row.value).eq(other.rows.iter().map(|row| &row.value))
    }
}

impl Key {
    pub fn values(&self, row: &Value) -> Vec<Value> {
        self.fields.iter().map(|field| field.of(row).clone()).collect()
    }

    /// Compares a row with values for the first fields.
    pub fn order(&self, row: &Value, values: &[Value]) -> Ordering {
        for (field, value) in self.fields.iter().zip(values) {
            let order = compare_alike(field.of(row), value);
            if order.is_ne() {
                return order;
            }
        }
        Ordering::Equal
    }

    pub fn order_of_rows(&self, left: &Value, right: &Value) -> Ordering {
        let mut orders = self.fields.iter().map(|field| compare_alike(field.of(left), field.of(right)));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

impl Table {
    /// Puts the rows in the order that the type demands.
    pub fn new(ty: &TableType, mut values: Vec<Value>) -> Outcome<Self> {
        let primary = ty.primary();
        if primary.access == Access::Sorted {
            values.sort_by(|left, right| primary.order_of_rows(left, right));
        }

        for key in ty.keys.iter().filter(|key| key.is_unique) {
            let mut seen = rustc_hash::FxHashSet::default();
            if !values.iter().all(|row| seen.insert(Value::fingerprint(&key.values(row)))) {
                return Err(fault::duplicate_among_rows());
            }
        }

        Self::check_size(values.len())?;
        Ok(Self { rows: values.into_iter().map(TableRow::new).collect(), positions: RefCell::default() })
    }

    pub fn check_size(rows: usize) -> Outcome<()> {
        if rows > MAX_ROWS {
            return runtime_error("TSV_TNEW_PAGE_ALLOC_FAILED", format!("A table passed {MAX_ROWS} rows."));
        }
        Ok(())
    }

    pub fn rows(&self) -> &[TableRow] {
        &self.rows
    }

    /// For a change that moves or removes rows.
    pub fn rearrange(&mut self) -> &mut Vec<TableRow> {
        self.positions.get_mut().clear();
        &mut self.rows
    }

    pub fn value_mut(&mut self, index: usize) -> Option<&mut Value> {
        self.rows.get_mut(index).map(|row| &mut row.value)
    }

    pub fn insert(&mut self, index: usize, value: Value) -> Outcome<()> {
        Self::check_size(self.rows.len() + 1)?;
        if index == self.rows.len() {
            self.rows.push(TableRow::new(value));
        } else {
            self.rearrange().insert(index, TableRow::new(value));
        }
        Ok(())
    }

    /// Where the row with this id is now, given where it was.
    pub fn position(&self, id: u64, last_seen: usize) -> Option<usize> {
        if self.rows.get(last_seen).is_some_and(|row| row.id == id) {
            return Some(last_seen);
        }
        self.rows.iter().position(|row| row.id == id)
    }

    /// The first row with these values of the primary key, or else where such a row belongs.
    pub fn find(&self, key: &Key, values: &[Value]) -> Result<usize, usize> {
        match key.access {
            Access::Standard => {
                self.rows.iter().position(|row| key.order(&row.value, values).is_eq()).ok_or(self.rows.len())
            }
            Access::Sorted => {
                let index = self.rows.partition_point(|row| key.order(&row.value, values).is_lt());
                let is_found = self.rows.get(index).is_some_and(|row| key.order(&row.value, values).is_eq());
                if is_found { Ok(index) } else { Err(index) }
            }
            Access::Hashed => {
                let mut positions = self.positions.borrow_mut();
                for (index, row) in self.rows.iter().enumerate().skip(positions.len()) {
                    positions.entry(Value::fingerprint(&key.values(&row.value))).or_insert(index);
                }
                positions.get(&Value::fingerprint(values)).copied().ok_or(self.rows.len())
            }
        }
    }
}

/// A value with its type.
#[derive(Clone)]
pub struct Typed {
    pub ty: Rc<Type>,
    pub value: Value,
}

impl Typed {
    pub fn integer(number: i64) -> Self {
        Self { ty: Type::integer(), value: Value::Integer(number) }
    }

    pub fn count(count: usize) -> Self {
        Self::integer(count as i64)
    }

    pub fn string(text: &str) -> Self {
        Self { ty: Type::string(), value: Value::text(text) }
    }

    pub fn xstring(bytes: &[u8]) -> Self {
        Self { ty: Type::named("XSTRING", Kind::XString), value: Value::Bytes(bytes.into()) }
    }

    /// A text field as long as `text`.
    pub fn characters(text: &str) -> Self {
        let ty = Type::anonymous(Kind::Characters(text.chars().count().max(1)));
        Self { ty, value: Value::text(text.trim_end_matches(' ')) }
    }

    pub fn flag(is_set: bool) -> Self {
        Self { ty: Type::flag(), value: Value::text(if is_set { "X" } else { "" }) }
    }

    pub fn table(ty: &Rc<Type>, rows: Vec<Value>) -> Outcome<Self> {
        Ok(Self { ty: ty.clone(), value: Value::Table(Table::new(ty.table()?, rows)?.into()) })
    }

    pub fn reference_to(place: Place) -> Self {
        Self { ty: Type::anonymous(Kind::DataRef(place.ty.clone())), value: Value::Reference(place.into()) }
    }

    pub fn is_initial(&self) -> bool {
        match &self.value {
            Value::Integer(number) => *number == 0,
            Value::Decimal(number) => number.is_zero(),
            Value::Table(table) => table.rows.is_empty(),
            value => *value == self.ty.initial().value,
        }
    }

    pub fn field(&self, name: &str) -> Outcome<Typed> {
        let (index, ty) = self.ty.field(name)?;
        Ok(Typed { ty, value: self.value.fields().get(index).cloned().unwrap_or(Value::Null) })
    }

    pub fn fields(&self) -> impl Iterator<Item = Typed> {
        let pairs = self.ty.fields().iter().zip(self.value.fields());
        pairs.map(|((_, ty), value)| Typed { ty: ty.clone(), value: value.clone() })
    }

    pub fn rows(&self) -> Outcome<impl Iterator<Item = Typed>> {
        let ty = &self.ty.table()?.row;
        Ok(self.value.rows().iter().map(|row| Typed { ty: ty.clone(), value: row.value.clone() }))
    }
}
