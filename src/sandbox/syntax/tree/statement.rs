//! Statements. Jump targets are indexes into the procedure's instructions.

use super::{Call, Expr, Grouping, Mapping, MessageSource, Name, Raise, RowKey, Rows, Select};

pub enum Op {
    Nothing,
    Unsupported,
    Jump(usize),
    JumpUnless(Expr, usize),
    Case(Expr),
    When(Vec<Expr>, usize),
    WhenType(Name, Option<Expr>, usize),
    /// Holds the index of its `LeaveLoop`.
    EnterLoop(Box<Repeat>, usize),
    /// These two hold the index of their `EnterLoop`.
    NextPass(usize),
    LeaveLoop(usize),
    /// `AT NEW` and its kin. Holds the index of the loop's `EnterLoop`, and where to go if it does not apply.
    At(ControlLevel, usize, usize),
    EndAt(usize),
    /// Holds the index of the loop's `EnterLoop`, and of the `At` around it if there is one.
    Sum(usize, Option<usize>),
    /// Passes on the exception that a `CLEANUP` has held up.
    EndCleanup,
    Assign(Vec<Expr>, Expr),
    Evaluate(Expr),
    Data(Box<DataOp>),
    Table(Box<TableOp>),
    Text(Box<TextOp>),
    Select(Box<Select>),
    Raise(Raise),
    /// `RAISE name`, with the message of `MESSAGE … RAISING`.
    RaiseClassic(Name, Option<Box<MessageSource>>),
    RaiseEvent(Box<Call>),
    /// With no sender, it is for all instances, or for a static event.
    SetHandler {
        handlers: Vec<Call>,
        sender: Option<Expr>,
        activation: Option<Expr>,
    },
    Assert(Expr),
    BreakPoint,
    Message {
        source: Box<MessageSource>,
        into: Option<Expr>,
    },
    Write(Box<Write>),
    /// `SKIP`, `ULINE` and `NEW-LINE`: ends the list's line, and adds this one so many times.
    ListLines(&'static str, Expr),
}

pub enum Repeat {
    Times(Option<Expr>),
    While(Expr),
    Rows(Rows, Target),
    /// The first target takes each row in turn, the second the group's key.
    Groups(Rows, Target, Grouping, Option<Target>),
    /// `LOOP AT GROUP`, with the group as the rows' table.
    Members(Rows, Target),
    Select(Select),
}

pub enum ControlLevel {
    First,
    Last,
    New(Name),
    EndOf(Name),
}

/// What a table statement does with the row that it finds.
#[derive(Clone)]
pub enum Target {
    Nothing,
    HeaderLine,
    Into(Expr),
    Assigning(Name),
    Reference(Expr),
}

pub enum DataOp {
    Clear(Expr),
    /// `?=`
    Downcast(Expr, Expr),
    MoveCorresponding {
        source: Expr,
        target: Expr,
        mapping: Mapping,
        keeps_rows: bool,
    },
    AssignSymbol(SymbolSource, Name),
    Unassign(Name),
    Unpack {
        value: Expr,
        target: Expr,
    },
    /// `CREATE DATA` and `CREATE OBJECT` with a type that the run works out.
    CreateNamed {
        target: Expr,
        name: Expr,
        arguments: Vec<super::Argument>,
    },
    TimeStamp(Expr),
    RunTime(Expr),
    /// `CONVERT DATE … INTO TIME STAMP`, or the other way.
    ConvertTime {
        is_to_stamp: bool,
        stamp: Expr,
        zone: Expr,
        date: Option<Expr>,
        time: Option<Expr>,
    },
    DescribeTable {
        table: Expr,
        lines: Option<Expr>,
    },
    DescribeField {
        field: Expr,
        wanted: Vec<(&'static str, Expr)>,
    },
}

pub enum SymbolSource {
    Place(Expr),
    /// `ASSIGN … CASTING`
    Cast(Expr),
    /// `ASSIGN (name)`, or `ASSIGN reference->(name)`.
    Named(Option<Expr>, Expr),
    Component {
        component: Expr,
        structure: Expr,
    },
}

pub enum NewRows {
    Initial,
    /// `None` stands for the header line.
    One(Option<Expr>),
    Lines(Rows),
}

pub enum InsertPosition {
    End,
    ByKey,
    /// `None` stands for the row of the enclosing `LOOP`.
    Index(Option<Expr>),
}

pub enum TableOp {
    Insert {
        rows: NewRows,
        table: Expr,
        position: InsertPosition,
        target: Target,
    },
    Collect {
        row: Option<Expr>,
        table: Expr,
        target: Target,
    },
    Read {
        table: Expr,
        key: RowKey,
        is_binary: bool,
        target: Target,
        fields: Vec<Expr>,
    },
    Modify {
        table: Expr,
        which: WhichRows,
        row: Option<Expr>,
        fields: Vec<Expr>,
        target: Target,
    },
    Delete {
        table: Expr,
        which: WhichRows,
    },
    /// Without fields, it compares the table's key.
    DeleteDuplicates {
        table: Expr,
        fields: Vec<Expr>,
    },
    Sort {
        table: Expr,
        order: SortOrder,
        by: Vec<(Expr, SortOrder)>,
    },
}

/// The rows that `MODIFY` or `DELETE` works on.
pub enum WhichRows {
    /// The row of the enclosing `LOOP`.
    Current,
    One(RowKey),
    Many(Rows),
}

#[derive(Clone, Copy, Default)]
pub struct SortOrder {
    pub is_descending: bool,
    pub as_text: bool,
}

pub enum TextOp {
    Concatenate {
        parts: Vec<Expr>,
        is_table: bool,
        target: Expr,
        separator: Option<Expr>,
        keeps_blanks: bool,
    },
    Split {
        text: Expr,
        at: Expr,
        targets: Vec<Expr>,
        is_table: bool,
    },
    Condense {
        text: Expr,
        no_gaps: bool,
    },
    Translate(Expr, Translation),
    Shift(Expr, Shift),
    Overlay {
        text: Expr,
        with: Expr,
        only: Option<Expr>,
    },
    Find(Find),
    /// The old `REPLACE old WITH new INTO text`, in which trailing blanks count.
    ReplaceInto {
        old: Expr,
        new: Expr,
        text: Expr,
    },
    ReplaceSection {
        section: Section,
        text: Expr,
        with: Expr,
    },
    SetBit {
        bit: Expr,
        bytes: Expr,
        value: Expr,
    },
    GetBit {
        bit: Expr,
        bytes: Expr,
        target: Expr,
    },
}

pub enum Translation {
    Upper,
    Lower,
    Using(Expr),
}

pub enum Shift {
    By { places: Option<Expr>, up_to: Option<Expr>, is_right: bool, is_circular: bool },
    DeletingLeading(Expr),
    DeletingTrailing(Expr),
}

#[derive(Default)]
pub struct Section {
    pub offset: Option<Expr>,
    pub length: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PatternKind {
    Substring,
    Posix,
    Pcre,
}

/// `FIND`, or `REPLACE` if it has a replacement.
pub struct Find {
    pub is_all: bool,
    pub kind: PatternKind,
    pub pattern: Expr,
    pub section: Section,
    pub text: Expr,
    pub is_table: bool,
    pub replacement: Option<Expr>,
    pub ignores_case: bool,
    /// By the word that asks for it: `COUNT`, `OFFSET`, `LENGTH`, `LINE` or `RESULTS`.
    pub wanted: Vec<(&'static str, Expr)>,
    pub submatches: Vec<Expr>,
}

pub struct Write {
    pub value: Expr,
    /// `WRITE … TO`
    pub target: Option<Expr>,
    pub new_line: bool,
    pub column: Option<Expr>,
    pub width: Option<Expr>,
    pub flags: Vec<&'static str>,
    pub decimals: Option<Expr>,
    pub currency: Option<Expr>,
}

impl Write {
    /// With no addition.
    pub fn of(value: Expr) -> Self {
        Self {
            value,
            target: None,
            new_line: false,
            column: None,
            width: None,
            flags: Vec::new(),
            decimals: None,
            currency: None,
        }
    }
}
