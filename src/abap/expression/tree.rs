//! Expressions and conditions.

use std::cmp::Ordering;

use super::Typing;

/// Names are in upper case.
pub type Name = std::sync::Arc<str>;

#[derive(Clone)]
pub enum Expr {
    Integer(i32),
    /// The digits of a literal that is too large for type `i`.
    LongNumber(Name),
    Text(Name),
    String(Name),
    /// The operands of `&&`.
    Concat(Vec<Expr>),
    Template(Vec<Embedded>),
    Name(Name),
    Static(Name, Name),
    Field(Box<Expr>, Name),
    Attribute(Box<Expr>, Name),
    Dereference(Box<Expr>),
    /// `itab[]`
    Body(Box<Expr>),
    Row(Box<Expr>, Box<RowKey>),
    /// The row that a `WHERE`, a key or a sort order is applied to.
    CurrentRow,
    /// `text+offset(length)`
    Part(Box<Expr>, Option<Box<Expr>>, Option<Box<Expr>>),
    Call(Box<Call>),
    Arithmetic(Box<Expr>, Operator, Box<Expr>),
    Bits(Box<Expr>, BitOperator, Box<Expr>),
    BitNot(Box<Expr>),
    Constructor(Box<Constructor>),
    Let(Vec<(Name, Expr)>, Box<Expr>),
    Throw(Box<Raise>),
    Compare(Box<Expr>, Comparison, Box<Expr>),
    Is(Box<Expr>, Predicate),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Equiv(Box<Expr>, Box<Expr>),
}

impl Expr {
    /// Whether it names a variable or a part of one.
    pub fn is_path(&self) -> bool {
        use Expr::*;
        matches!(
            self,
            Name(_)
                | Static(..)
                | Field(..)
                | Attribute(..)
                | Dereference(_)
                | Body(_)
                | Row(..)
                | CurrentRow
                | Part(..)
        )
    }

    pub fn is_condition(&self) -> bool {
        use Expr::*;
        matches!(self, Compare(..) | Is(..) | Not(_) | And(_) | Or(_) | Equiv(..))
    }

    /// Follows a path such as `PLACE-CITY`.
    pub fn components(self, path: &str) -> Self {
        path.split('-').fold(self, |structure, name| Self::Field(structure.into(), name.into()))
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
    Power,
}

#[derive(Clone, Copy)]
pub enum BitOperator {
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    /// Holds when the operands compare as one of these.
    Order(&'static [Ordering]),
    ContainsOnly,
    ContainsAny,
    ContainsString,
    CoversPattern,
    In,
    /// `O` and `Z`: all bits of the mask are set, or none is.
    Bits {
        are_set: bool,
    },
}

impl Comparison {
    pub const EQUAL: Self = Self::Order(&[Ordering::Equal]);
}

#[derive(Clone)]
pub enum Predicate {
    Initial,
    Bound,
    Assigned,
    Supplied,
    InstanceOf(Name),
}

/// A literal part of a string template, or an expression in it with its options.
#[derive(Clone)]
pub struct Embedded {
    pub value: Expr,
    /// A keyword, as in `ALIGN = LEFT`, is given as a string.
    pub options: Vec<(Name, Expr)>,
}

#[derive(Clone)]
pub struct RowKey {
    /// The table key that is named with `KEY` or `USING KEY`.
    pub key: Option<Name>,
    pub search: Search,
}

#[derive(Clone)]
pub enum Search {
    Index(Expr),
    /// Paths from `CurrentRow`, and their values.
    Components(Vec<(Expr, Expr)>),
    /// The key fields of a work area, or else of the header line.
    Like(Option<Expr>),
}

/// Which rows of a table a statement works on.
#[derive(Clone)]
pub struct Rows {
    pub table: Expr,
    pub key: Option<Name>,
    pub from: Option<Expr>,
    pub to: Option<Expr>,
    pub step: Option<Expr>,
    pub filter: Option<Expr>,
}

#[derive(Clone)]
pub struct Call {
    pub receiver: Receiver,
    pub name: Name,
    pub arguments: Vec<Argument>,
    /// `EXCEPTIONS`, with the value for `sy-subrc`.
    pub exceptions: Vec<(Name, Expr)>,
}

#[derive(Clone)]
pub enum Receiver {
    /// A method of the caller's own class, or a built-in function.
    Own,
    Super,
    Object(Expr),
    Class(Name),
    Function,
    Form,
}

#[derive(Clone)]
pub struct Argument {
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Clone)]
pub struct Raise {
    /// A `NEW`, or a reference to an exception.
    pub exception: Expr,
    pub message: Option<MessageSource>,
}

#[derive(Clone)]
pub struct MessageSource {
    pub id: Expr,
    pub kind: Expr,
    pub number: Expr,
    pub values: Vec<Expr>,
    /// The text or the exception of `MESSAGE text TYPE 'I'`.
    pub text: Option<Expr>,
}

#[derive(Clone)]
pub struct Constructor {
    /// `None` stands for `#`.
    pub spec: Option<Typing>,
    pub lets: Vec<(Name, Expr)>,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    Value(Contents),
    New(Contents),
    Ref(Expr),
    Conv(Expr),
    Exact(Expr),
    Cast(Expr),
    /// `COND`, and `SWITCH` if it has an operand. A branch of a `SWITCH` has one or more values as its test.
    Cond {
        operand: Option<Expr>,
        branches: Vec<(Vec<Expr>, Expr)>,
        otherwise: Option<Expr>,
    },
    /// A table expression with `OPTIONAL` or `DEFAULT`.
    Lookup {
        row: Expr,
        default: Option<Expr>,
        by_reference: bool,
    },
    Reduce {
        start: Vec<(Name, Expr)>,
        loops: Vec<For>,
        next: Vec<(Expr, Expr)>,
    },
    Corresponding {
        base: Option<Expr>,
        source: Expr,
        mapping: Mapping,
    },
    Filter {
        rows: Rows,
        is_except: bool,
        filter_table: Option<Expr>,
    },
}

/// What stands in the parentheses of `VALUE` or `NEW`, or of one row in them.
#[derive(Clone, Default)]
pub struct Contents {
    pub base: Option<Expr>,
    pub loops: Vec<For>,
    pub items: Vec<Item>,
}

#[derive(Clone)]
pub enum Item {
    Whole(Expr),
    /// The name may be a path, as in `place-city = 'Aalen'`.
    Component(Name, Expr),
    Row(Contents),
    Lines(Rows),
}

#[derive(Clone)]
pub struct For {
    pub variable: Name,
    pub source: Iteration,
    pub lets: Vec<(Name, Expr)>,
}

#[derive(Clone)]
pub enum Iteration {
    Count {
        start: Expr,
        then: Expr,
        condition: Expr,
        is_until: bool,
    },
    Rows {
        rows: Rows,
        index: Option<Name>,
    },
    /// `FOR GROUPS variable OF member IN …`
    Groups {
        member: Name,
        rows: Rows,
        grouping: Grouping,
    },
    /// `FOR variable IN GROUP …`, with the group as the rows' table.
    Members(Rows),
}

#[derive(Clone)]
pub struct Grouping {
    /// One part with no name, or the components of a structured key.
    pub key: Vec<(Option<Name>, GroupPart)>,
    pub is_descending: Option<bool>,
}

#[derive(Clone)]
pub enum GroupPart {
    Value(Expr),
    Size,
    Index,
}

#[derive(Clone, Default)]
pub struct Mapping {
    /// Whether nested tables are assigned by their components' names too.
    pub is_deep: bool,
    pub discards_duplicates: bool,
    /// The target component, its source, and the mapping inside it.
    pub pairs: Vec<(Name, Name, Option<Mapping>)>,
    /// `*` stands for all components that `pairs` does not name.
    pub except: Vec<Name>,
}
