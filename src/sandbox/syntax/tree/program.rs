//! Declarations, procedures, classes and programs.

use std::ops::Range;
use std::sync::Arc;

use super::{Access, Call, Expr, Grouping, KeySpec, Mention, Name, NameMap, Op, PRIMARY_KEY, Query, Role, Typing};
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

/// A `Typing`, or a type that only a statement can declare.
#[derive(Clone)]
pub enum TypeSpec {
    Named {
        name: Name,
        length: Option<Expr>,
        decimals: Option<Expr>,
    },
    Like(Expr),
    LineOf(Box<TypeSpec>),
    Table(Box<TableSpec>),
    RangeOf(Box<TypeSpec>),
    RefTo(Box<TypeSpec>),
    /// A component with the role `Include` stands for the components of its type.
    Structure(Vec<Declaration>),
    Enum {
        base: Box<TypeSpec>,
        members: Vec<Declaration>,
        structure: Option<Name>,
    },
    /// The type of a formal parameter, for `IMPORTING ev = DATA(x)`.
    Parameter(Box<Call>, Name),
    GroupKey(Box<Grouping>),
    /// A row of the query's result, or one column of it.
    Selected(Box<Query>, Option<usize>),
    Unsupported,
}

impl TypeSpec {
    pub fn named(name: &str) -> Self {
        Self::Named { name: name.into(), length: None, decimals: None }
    }

    pub fn row_of(table: &Expr) -> Self {
        Self::LineOf(Self::Like(Expr::Body(table.clone().into())).into())
    }

    pub fn standard_table(row: TypeSpec) -> Self {
        let key =
            KeySpec { name: PRIMARY_KEY.into(), access: Access::Standard, is_unique: false, fields: Some(vec![]) };
        Self::Table(TableSpec { row, keys: vec![key] }.into())
    }
}

impl From<Typing> for TypeSpec {
    fn from(typing: Typing) -> Self {
        let inner = |typing: Box<Typing>| Box::new(Self::from(*typing));
        match typing {
            Typing::Named { name, length, decimals } => Self::Named { name, length, decimals },
            Typing::Like(data) => Self::Like(data),
            Typing::LineOf(table) => Self::LineOf(inner(table)),
            Typing::Table(row, keys) => Self::Table(TableSpec { row: (*row).into(), keys }.into()),
            Typing::RangeOf(bound) => Self::RangeOf(inner(bound)),
            Typing::RefTo(target) => Self::RefTo(inner(target)),
            Typing::Parameter(call, name) => Self::Parameter(call, name),
        }
    }
}

#[derive(Clone)]
pub struct TableSpec {
    pub row: TypeSpec,
    /// The primary key comes first.
    pub keys: Vec<KeySpec>,
}

#[derive(Clone)]
pub struct Declaration {
    pub name: Name,
    pub role: Role,
    pub spec: TypeSpec,
    /// The start value, or a parameter's default.
    pub value: Option<Expr>,
    pub by_value: bool,
    pub optional: bool,
    pub has_header_line: bool,
    pub visibility: &'static str,
    pub spot: Spot,
}

impl Declaration {
    pub fn new(name: Name, role: Role, spec: TypeSpec, spot: &Spot) -> Self {
        Self {
            name,
            role,
            spec,
            value: None,
            by_value: false,
            optional: false,
            has_header_line: false,
            visibility: "unknown",
            spot: spot.clone(),
        }
    }

    pub fn unsupported(spot: &Spot) -> Self {
        Self::new("".into(), Role::Data, TypeSpec::Unsupported, spot)
    }
}

pub struct Instruction {
    pub op: Op,
    pub spot: Spot,
    /// Whether a debugger can stop before it. `ENDIF` and a line's second statement are passed over.
    pub stoppable: bool,
}

/// A `CATCH`, or a `CLEANUP` if it names no class.
pub struct Handler {
    pub guards: Range<usize>,
    pub classes: Vec<Name>,
    pub into: Option<Expr>,
    pub start: usize,
}

pub struct Procedure {
    pub name: Name,
    /// `METHOD`, `FUNCTION`, `FORM` or `EVENT`, as the stack names it.
    pub event: &'static str,
    pub spot: Spot,
    /// Implemented by the runtime: `METHOD write BY KERNEL MODULE …`.
    pub kernel: bool,
    /// Those of a function module or a form. A method's are in its `Signature`.
    pub parameters: Parameters,
    pub locals: Vec<Declaration>,
    pub code: Vec<Instruction>,
    /// Innermost first.
    pub handlers: Vec<Handler>,
}

/// What the head of a method, a function module or a form declares.
#[derive(Default)]
pub struct Parameters {
    pub formals: Vec<Declaration>,
    pub preferred: Option<Name>,
    pub raising: Vec<Name>,
}

pub struct Signature {
    pub is_static: bool,
    pub for_testing: bool,
    /// `DEFAULT IGNORE`: a class need not implement it.
    pub may_be_missing: bool,
    pub visibility: &'static str,
    pub parameters: Parameters,
    /// For an event handler, the event and the class or interface that has it.
    pub handles: Option<(Name, Name)>,
    pub spot: Spot,
}

#[derive(Default)]
pub struct ClassDefinition {
    pub name: Name,
    pub is_interface: bool,
    pub is_abstract: bool,
    pub risk_level: &'static str,
    pub parent: Option<Name>,
    pub interfaces: Vec<Name>,
    pub aliases: NameMap<Name>,
    pub declarations: Vec<Declaration>,
    pub signatures: NameMap<Signature>,
    /// The parameters of each event.
    pub events: NameMap<Vec<Declaration>>,
    pub methods: NameMap<Arc<Procedure>>,
}

/// A report, a class pool or a function group, with its includes.
#[derive(Default)]
pub struct Program {
    pub name: Name,
    pub globals: Vec<Declaration>,
    pub classes: NameMap<ClassDefinition>,
    /// Function modules and forms.
    pub procedures: NameMap<Arc<Procedure>>,
    /// Event blocks, as they stand in the source.
    pub events: Vec<Arc<Procedure>>,
    pub includes: Vec<Name>,
    /// The statements that could not be compiled.
    pub unsupported: Vec<Spot>,
    pub mentions: Vec<(Mention, Spot)>,
}

pub const START_OF_SELECTION: &str = "START-OF-SELECTION";
/// What `RETURN value` assigns to: the returning parameter, whatever its name.
pub const RETURN_VALUE: &str = "(RESULT)";

impl Program {
    pub fn all_procedures(&self) -> impl Iterator<Item = &Arc<Procedure>> {
        let methods = self.classes.values().flat_map(|class| class.methods.values());
        methods.chain(self.procedures.values()).chain(&self.events)
    }

    pub fn all_declarations(&self) -> impl Iterator<Item = &Declaration> {
        let members = self.classes.values().flat_map(|class| &class.declarations);
        self.globals.iter().chain(members).chain(self.all_procedures().flat_map(|procedure| &procedure.locals))
    }
}
