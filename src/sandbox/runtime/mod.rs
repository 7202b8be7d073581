//! Interprets compiled ABAP. One `Machine` is one run, on a thread of its own.

mod call;
mod convert;
mod evaluate;
mod execute;
mod scope;
mod table;
mod types;
mod value;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;

pub use convert::convert;
pub use scope::{Class, Env, Scope, Variable};
pub use value::{Kind, Object, Place, Type, Typed, Value};

use super::repository::Repository;
use super::syntax::{Instruction, MessageKey, Procedure, Spot};

/// Why ABAP code stopped short.
pub enum Abort {
    Raised(Rc<Object>),
    /// An exception of the runtime, whose object is not made yet.
    System(&'static str),
    /// A runtime error, by its name in SAP and a sentence.
    Error(String, String),
    Dumped(Box<Dump>),
    /// Not in the subset, or not valid ABAP.
    Unsupported(String),
    /// As `Unsupported`, with statement and line.
    Refused(String),
    AssertionFailed(Box<Assertion>),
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
}

pub struct Assertion {
    pub message: String,
    pub expected: String,
    pub actual: String,
    pub spot: Spot,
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
    loops: RefCell<HashMap<usize, table::Loop>>,
    case_operand: RefCell<Option<Typed>>,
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
    pub output: RefCell<String>,
    /// Indexed by object number, for ids such as `{O:7*\CLASS=X}`.
    pub objects: RefCell<Vec<Weak<Object>>>,
    observer: RefCell<Observer>,
    pools: RefCell<HashMap<String, Rc<scope::Pool>>>,
    sy: Place,
    statements: Cell<u64>,
}

impl Machine {
    pub fn new(repository: Arc<Repository>, observer: Observer) -> Self {
        let fields = ["SUBRC", "INDEX", "TABIX"].map(|name| (name.to_owned(), Type::integer()));
        Self {
            repository,
            frames: RefCell::default(),
            output: RefCell::default(),
            objects: RefCell::default(),
            observer: observer.into(),
            pools: RefCell::default(),
            sy: Place::new(Type::named("SYST", Kind::Structure(fields.into())).initial()),
            statements: Cell::new(0),
        }
    }

    fn notify(&self, event: Event) -> Outcome<()> {
        self.observer.try_borrow_mut().map_or(Ok(()), |mut observer| observer(self, event))
    }

    /// True while the observer looks at the run. Looking must not run code.
    fn is_observed(&self) -> bool {
        self.observer.try_borrow().is_err()
    }

    fn system_field(&self, name: &str) -> Outcome<Place> {
        self.sy.field(name)
    }

    fn set_system_field(&self, name: &str, number: usize) -> Outcome<()> {
        self.system_field(name)?.assign(Typed::integer(number))
    }
}

fn unsupported<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Abort::Unsupported(reason.into()))
}

impl Abort {
    /// Gives an `Unsupported` the statement that it arose in.
    fn at(self, spot: &Spot) -> Self {
        let Self::Unsupported(reason) = self else { return self };
        let Spot { file, line, text, .. } = spot;
        Self::Refused(format!("The sandbox cannot run \"{text}\" in line {line} of {}: {reason}.", file.title()))
    }
}

const OUTSIDE_SUBSET: &str = "it is outside the sandbox's ABAP subset";
