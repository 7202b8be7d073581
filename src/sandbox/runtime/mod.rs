//! Interprets compiled ABAP. One `Machine` is one run, on a thread of its own.

mod calculate;
mod call;
mod construct;
mod data;
mod evaluate;
mod events;
mod exception;
mod execute;
mod fault;
mod functions;
mod kernel;
mod levels;
mod list;
mod loops;
mod meter;
mod pattern;
mod refusal;
mod row_filter;
mod scope;
mod search;
mod select;
mod sql;
mod strings;
mod tables;
mod types;
mod variables;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use time::UtcDateTime;

pub use data::{KeyField, Kind, Place, Type, Typed, Value, text};
pub use meter::{Counts, Timed, Timing, Work, address};
pub use refusal::quoted;
pub use scope::{Env, Object, Scope, Variable};
pub use sql::preview;

use super::repository::Repository;
use super::syntax::{Instruction, Name, NameMap, Procedure, Spot};
use crate::clock;

/// The interpreter recurses, for calls and for expressions. A run's thread needs a stack of this size.
pub const STACK_BYTES: usize = 512 << 20;

/// Why ABAP code stopped short.
pub enum Abort {
    Raised(Rc<Object>),
    /// An exception of the runtime, whose object is not made yet: its class, and its runtime error.
    System(&'static str, &'static str),
    /// An exception of `RAISE name`, which the caller has a number for.
    Classic(Name),
    /// A runtime error, by its name in SAP and a sentence.
    Error(Box<str>, Box<str>),
    Dumped(Box<Dump>),
    /// Not in the subset, or not valid ABAP.
    Unsupported(String),
    /// As `Unsupported`, with the statement.
    Refused(Box<(Spot, String)>),
    /// The assertion is in `Machine::failures`.
    AssertionFailed,
    Terminated,
}

pub type Outcome<T> = Result<T, Abort>;

#[derive(Clone)]
pub struct Dump {
    pub error: String,
    pub exception: Option<String>,
    pub text: String,
    pub program: String,
    pub spot: Spot,
    /// Innermost first.
    pub stack: Vec<Spot>,
    /// The exception and those that have caused it: each class, with the attributes that hold a single value.
    pub chain: Vec<(String, Vec<(String, String)>)>,
}

/// An assertion of ABAP Unit that did not hold.
pub struct Failure {
    pub message: String,
    pub heading: String,
    pub detail: String,
    pub is_tolerable: bool,
    pub spot: Spot,
}

#[derive(Clone, PartialEq)]
pub struct MessageKey {
    pub id: String,
    pub number: String,
    pub kind: String,
}

pub enum Event<'a> {
    /// The innermost frame's next instruction is about to run.
    Statement,
    /// An exception that some frame will catch.
    Raised(&'a Rc<Object>),
    Message(&'a MessageKey),
    Dumped(&'a Dump),
}

pub type Observer = Box<dyn FnMut(&Machine, Event) -> Outcome<()>>;

pub struct Frame {
    pub env: Env,
    pub procedure: Arc<Procedure>,
    /// The index of the instruction that runs now or next.
    pub position: Cell<usize>,
    /// The classic exceptions that the caller handles.
    handled: Vec<Name>,
    /// Outermost first.
    loops: RefCell<Vec<Rc<loops::Loop>>>,
    case_operand: RefCell<Option<Typed>>,
    /// The exceptions that wait for the end of a `CLEANUP`.
    unwinding: RefCell<Vec<Rc<Object>>>,
}

impl Frame {
    pub fn instruction(&self) -> Option<&Instruction> {
        self.procedure.code.get(self.position.get())
    }

    pub fn spot(&self) -> &Spot {
        self.instruction().map_or(&self.procedure.spot, |instruction| &instruction.spot)
    }
}

pub struct Machine {
    pub repository: Arc<Repository>,
    /// Outermost first.
    pub frames: RefCell<Vec<Rc<Frame>>>,
    pub output: RefCell<list::List>,
    pub failures: RefCell<Vec<Failure>>,
    /// ABAP Unit and the Gateway catch every exception that reaches them.
    pub catches_all: Cell<bool>,
    /// The last exception that only they catch, as it would have dumped.
    pub escaped: RefCell<Option<Dump>>,
    /// Indexed by object number, for ids such as `{O:7*\CLASS=X}`.
    pub objects: RefCell<Vec<Weak<Object>>>,
    /// Each of these is there while it is measured.
    pub timing: RefCell<Option<Timing>>,
    pub counts: RefCell<Option<Counts>>,
    observer: RefCell<Observer>,
    pools: RefCell<NameMap<Rc<scope::Pool>>>,
    /// The running loops over tables, which have to follow inserted and deleted rows.
    walks: RefCell<Vec<Weak<loops::Walk>>>,
    handlers: RefCell<Vec<events::Registration>>,
    patterns: pattern::Cache,
    sy: Place,
    steps: Cell<u64>,
    started: std::time::Instant,
    stack_start: usize,
}

impl Machine {
    pub fn new(repository: Arc<Repository>, observer: Observer, user: &str) -> Outcome<Self> {
        let machine = Self {
            repository,
            frames: RefCell::default(),
            output: RefCell::default(),
            failures: RefCell::default(),
            catches_all: Cell::new(false),
            escaped: RefCell::default(),
            objects: RefCell::default(),
            timing: RefCell::default(),
            counts: RefCell::default(),
            observer: observer.into(),
            pools: RefCell::default(),
            walks: RefCell::default(),
            handlers: RefCell::default(),
            patterns: pattern::Cache::default(),
            sy: Place::new(types::of_dictionary("SYST").unwrap_or_else(Type::any).initial()),
            steps: Cell::new(0),
            started: std::time::Instant::now(),
            stack_start: stack_position(),
        };
        machine.fill_system_fields(user)?;
        Ok(machine)
    }

    fn fill_system_fields(&self, user: &str) -> Outcome<()> {
        let now = clock::utc(UtcDateTime::now(), clock::ABAP_STAMP);
        let (date, time) = now.split_at("YYYYMMDD".len());
        let alphabet: String = ('A'..='Z').collect();
        let fields = [("MANDT", super::CLIENT), ("UNAME", user), ("SYSID", "SBX"), ("LANGU", "E"), ("ZONLO", "UTC")];
        let today = [("DATUM", date), ("DATLO", date), ("UZEIT", time), ("TIMLO", time)];
        let rule = "-".repeat(255);
        let signs = [("ABCDE", &*alphabet), ("VLINE", "|"), ("ULINE", &rule)];

        for (name, value) in fields.into_iter().chain(today).chain(signs) {
            self.system_field(name)?.assign(Typed::string(value))?;
        }
        Ok(())
    }

    /// Tells the observer of an event, unless the observer has caused it.
    fn notify(&self, event: Event) -> Outcome<()> {
        self.observer.try_borrow_mut().map_or(Ok(()), |mut observer| observer(self, event))
    }

    /// True while the observer looks at the run. Looking must not run code or change it.
    fn is_observed(&self) -> bool {
        self.observer.try_borrow().is_err()
    }

    fn system_field(&self, name: &str) -> Outcome<Place> {
        self.sy.clone().field(name)
    }

    pub fn system_value(&self, name: &str) -> Option<Typed> {
        self.system_field(name).and_then(|field| field.get()).ok()
    }

    fn set_system_field(&self, name: &str, number: usize) -> Outcome<()> {
        if self.is_observed() { Ok(()) } else { self.system_field(name)?.set(Value::Integer(number as i64)) }
    }

    fn set_subrc(&self, is_success: bool) -> Outcome<()> {
        self.set_system_field("SUBRC", if is_success { 0 } else { 4 })
    }
}

/// Programs, classes and objects refer to each other, and would outlive the run.
impl Drop for Machine {
    fn drop(&mut self) {
        for object in self.objects.take().iter().filter_map(Weak::upgrade) {
            for scope in &object.attributes {
                scope.clear();
            }
        }
        for pool in self.pools.take().values() {
            pool.clear();
        }
    }
}

fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

fn unsupported<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Abort::Unsupported(reason.into()))
}

fn runtime_error<T>(name: &str, text: impl Into<String>) -> Outcome<T> {
    Err(Abort::Error(name.into(), text.into().into()))
}

impl Abort {
    /// Gives an `Unsupported` the statement that it arose in.
    fn at(self, spot: &Spot) -> Self {
        match self {
            Self::Unsupported(reason) => Self::Refused((spot.clone(), reason).into()),
            other => other,
        }
    }
}

const OUTSIDE_SUBSET: &str = "it is outside the sandbox's ABAP subset";
