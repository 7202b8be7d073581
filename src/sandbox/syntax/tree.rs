//! The compiled form of ABAP. Names are in upper case.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use rust_decimal::Decimal;

use crate::sandbox::repository::SourceFile;

/// Where a statement stands.
#[derive(Clone)]
pub struct Spot {
    pub file: Arc<SourceFile>,
    pub line: u32,
    pub last_line: u32,
    pub text: Arc<str>,
}

impl Spot {
    pub fn uri(&self) -> String {
        format!("{}#start={}", self.file.uri(), self.line)
    }
}

#[derive(Clone)]
pub enum Expr {
    Number(Decimal),
    Text(String),
    String(String),
    /// A string template, or operands of `&&`.
    Concat(Vec<Expr>),
    Name(String),
    Static(String, String),
    Field(Box<Expr>, String),
    Attribute(Box<Expr>, String),
    Dereference(Box<Expr>),
    Row(Box<Expr>, Box<RowKey>),
    Call(Box<Call>),
    Lines(Box<Expr>),
    Arithmetic(Box<Expr>, Operator, Box<Expr>),
    /// The type is `None` for `#`.
    Value(Option<String>, Vec<Item>),
    New(Option<String>, Vec<Argument>),
    Ref(Box<Expr>),
    /// True when the operands compare as one of the orderings.
    Compare(Box<Expr>, &'static [Ordering], Box<Expr>),
    IsInitial(Box<Expr>),
    IsAssigned(String),
    Not(Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
}

impl Expr {
    /// Whether it names a variable or a part of one, which is all that the debugger reads.
    pub fn is_path(&self) -> bool {
        use Expr::*;
        matches!(self, Name(_) | Static(..) | Field(..) | Attribute(..) | Dereference(_) | Row(..))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Div,
    Mod,
}

#[derive(Clone)]
pub enum RowKey {
    Index(Expr),
    /// A condition on the row's components.
    Matching(Expr),
}

/// A part of `VALUE #( … )`.
#[derive(Clone)]
pub enum Item {
    Base(Expr),
    Component(String, Expr),
    Row(Expr),
}

#[derive(Clone)]
pub struct Call {
    pub receiver: Receiver,
    pub name: String,
    pub arguments: Vec<Argument>,
}

#[derive(Clone)]
pub enum Receiver {
    Own,
    Super,
    Object(Expr),
    Class(String),
    Function,
}

#[derive(Clone)]
pub struct Argument {
    pub name: Option<String>,
    pub value: Expr,
}

#[derive(Clone)]
pub enum TypeSpec {
    Named {
        name: String,
        length: Option<usize>,
        decimals: Option<u32>,
    },
    Like(Expr),
    LineOf(Box<TypeSpec>),
    TableOf(Box<TypeSpec>),
    RefTo(Box<TypeSpec>),
    Structure(Vec<Declaration>),
    /// The type of a formal parameter, for `IMPORTING ev = DATA(x)`.
    Parameter(Box<Call>, String),
    Unsupported,
}

impl TypeSpec {
    pub fn named(name: impl Into<String>) -> Self {
        Self::Named { name: name.into(), length: None, decimals: None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Type,
    Data,
    ClassData,
    Constant,
    FieldSymbol,
    Importing,
    Exporting,
    Changing,
    Returning,
}

#[derive(Clone)]
pub struct Declaration {
    pub name: String,
    pub role: Role,
    pub spec: TypeSpec,
    /// The start value, or a parameter's default.
    pub value: Option<Expr>,
    pub by_value: bool,
    pub optional: bool,
    pub visibility: &'static str,
    pub spot: Spot,
}

/// What a table statement does with the row that it finds.
pub enum Target {
    Nothing,
    Into(Expr),
    Assigning(String),
    Reference(Expr),
}

#[expect(clippy::large_enum_variant, reason = "a program has few loops, and each is built once")]
pub enum Repeat {
    Times(Option<Expr>),
    While(Expr),
    Rows { table: Expr, target: Target, from: Option<Expr>, to: Option<Expr>, filter: Option<Expr> },
}

/// Jump targets are indexes into the procedure's instructions.
pub enum Op {
    Nothing,
    Assign(Expr, Expr),
    Evaluate(Expr),
    Jump(usize),
    JumpUnless(Expr, usize),
    Case(Expr),
    When(Vec<Expr>, usize),
    /// Holds the index of its `LeaveLoop`.
    EnterLoop(Repeat, usize),
    /// These two hold the index of their `EnterLoop`.
    NextPass(usize),
    LeaveLoop(usize),
    Append {
        row: Option<Expr>,
        table: Expr,
        target: Target,
    },
    AppendLines {
        rows: Expr,
        table: Expr,
    },
    Read {
        table: Expr,
        key: RowKey,
        target: Target,
    },
    Clear(Expr),
    Raise(Expr),
    Message {
        key: MessageKey,
        texts: Vec<Expr>,
        into: Option<Expr>,
    },
    Write {
        new_line: bool,
        value: Option<Expr>,
    },
    Unsupported,
}

#[derive(Clone, PartialEq)]
pub struct MessageKey {
    pub id: String,
    pub number: String,
    pub kind: String,
}

pub struct Instruction {
    pub op: Op,
    pub spot: Spot,
    /// Whether a debugger can stop before it. `ENDIF` and a line's second statement are passed over.
    pub stoppable: bool,
}

pub struct Handler {
    pub guards: Range<usize>,
    pub classes: Vec<String>,
    pub into: Option<Expr>,
    pub start: usize,
}

pub struct Procedure {
    pub name: String,
    /// `METHOD`, `FUNCTION` or `EVENT`, as the stack names it.
    pub event: &'static str,
    pub spot: Spot,
    /// Implemented by the runtime: `METHOD write BY KERNEL MODULE …`.
    pub kernel: bool,
    /// A function module's own; a method's are in its `Signature`.
    pub parameters: Vec<Declaration>,
    pub locals: Vec<Declaration>,
    pub code: Vec<Instruction>,
    /// Innermost first.
    pub handlers: Vec<Handler>,
}

pub struct Signature {
    pub is_static: bool,
    pub for_testing: bool,
    pub visibility: &'static str,
    pub parameters: Vec<Declaration>,
    pub spot: Spot,
}

#[derive(Default)]
pub struct ClassDefinition {
    pub name: String,
    pub is_interface: bool,
    pub risk_level: &'static str,
    pub parent: Option<String>,
    pub interfaces: Vec<String>,
    pub declarations: Vec<Declaration>,
    pub signatures: IndexMap<String, Signature>,
    pub methods: IndexMap<String, Arc<Procedure>>,
}

/// A report, a class pool or a function group, with its includes.
#[derive(Default)]
pub struct Program {
    pub name: String,
    pub globals: Vec<Declaration>,
    pub classes: IndexMap<String, ClassDefinition>,
    /// Function modules, and `START-OF-SELECTION`.
    pub procedures: IndexMap<String, Arc<Procedure>>,
}

pub const START_OF_SELECTION: &str = "START-OF-SELECTION";

impl Program {
    pub fn all_procedures(&self) -> impl Iterator<Item = &Arc<Procedure>> {
        self.classes.values().flat_map(|class| class.methods.values()).chain(self.procedures.values())
    }
}
