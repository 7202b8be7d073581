//! How values flow through one statement: what it reads, writes, calls and decides.
//!
//! This is judged by the statement's own words. A write through a field symbol is one to that field symbol, and what a
//! called procedure changes on its own is not known here.

mod calls;
mod conditions;
mod constructors;
mod operands;
mod statements;
mod tables;
#[cfg(test)]
mod tests;

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Serialize, Serializer};

use super::path::Path;
use super::source::StatementKind;
use super::token::{Token, end_of_run, tokenize};

const BUILT_IN_FUNCTIONS: &str = "ABS SIGN CEIL FLOOR TRUNC FRAC IPOW NMAX NMIN SQRT EXP LOG LOG10 SIN COS TAN ROUND \
    RESCALE LINES LINE_EXISTS LINE_INDEX STRLEN XSTRLEN NUMOFCHAR CHARLEN BOOLC BOOLX XSDBOOL CMAX CMIN CONDENSE \
    CONCAT_LINES_OF ESCAPE INSERT MATCH MATCHES REPEAT REPLACE REVERSE SEGMENT TRANSLATE DISTANCE TO_UPPER TO_LOWER \
    TO_MIXED FROM_MIXED SHIFT_LEFT SHIFT_RIGHT SUBSTRING SUBSTRING_AFTER SUBSTRING_BEFORE SUBSTRING_FROM SUBSTRING_TO \
    FIND FIND_END FIND_ANY_OF FIND_ANY_NOT_OF COUNT COUNT_ANY_OF COUNT_ANY_NOT_OF CONTAINS CONTAINS_ANY_OF \
    CONTAINS_ANY_NOT_OF UTCLONG_ADD UTCLONG_CURRENT UTCLONG_DIFF ACOS ASIN ATAN SINH COSH TANH DBMAXLEN";

#[derive(Debug, Default, Serialize)]
pub struct Flow {
    /// All that the statement reads. For an unknown statement, every name that it mentions.
    pub input: Operand,
    pub writes: Vec<Write>,
    /// In the order in which they run. Built-in functions are among them.
    pub calls: Vec<Call>,
    pub decisions: Vec<Decision>,
    /// The internal table that a `LOOP`, a `READ`, an `APPEND` or the like works on.
    pub table: Option<Path>,
}

/// A value in a statement, and what it is made from.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Operand {
    /// Whatever stands in the place of a variable, outside the arguments of calls. Constants are among them.
    #[serde(serialize_with = "as_list")]
    pub reads: IndexSet<Path, FxBuildHasher>,
    /// The indexes of the calls whose results it uses.
    pub calls: Vec<usize>,
    pub form: Form,
}

#[derive(Debug, Clone, Default, Serialize)]
pub enum Form {
    #[default]
    Computed,
    /// The value of one variable, whose parts keep their names.
    Copy(Path),
    /// The result of its only call.
    Result,
    /// Without quotes.
    Literal(String),
    /// `VALUE #( a = … b = … )`, with nothing else in it. A component may be a path, such as `A-B`.
    Components(Vec<(Path, Operand)>),
    /// `VALUE #( ( … ) ( … ) )`, with nothing else in it.
    Rows(Vec<Operand>),
    ReferenceTo(Path),
}

#[derive(Debug, Clone, Serialize)]
pub struct Write {
    pub target: Path,
    /// The bytes that name the target.
    pub span: Range<usize>,
    pub action: Action,
    /// For an update, this leaves out the target itself.
    pub value: Operand,
    /// Whether it does not happen when the statement sets `sy-subrc` to 4 or more.
    pub can_fail: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Action {
    Set,
    /// The new value depends on the old one.
    Update,
    /// It sets only the components that its source has too.
    Merge,
    /// It points a field symbol at something.
    Assign,
    /// It moves or removes rows, and changes none.
    Reorder,
    /// The target is an argument that the called procedure may write.
    Receive,
    /// The target is a helper variable of an expression, as after `FOR` or `LET`.
    Bind,
}

#[derive(Debug, Clone, Serialize)]
pub struct Call {
    pub callee: Callee,
    /// In upper case, and without its interface. It is empty if only the run can tell.
    pub name: String,
    pub receiver: Operand,
    pub arguments: Vec<Argument>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Callee {
    /// A name that stands alone: a method of the own class, or a built-in function.
    Unqualified,
    Method,
    Constructor,
    Function,
    Form,
    Event,
}

#[derive(Debug, Clone, Serialize)]
pub struct Argument {
    /// `None` if only its position says which parameter it is for.
    pub formal: Option<String>,
    pub passing: Passing,
    pub value: Operand,
    /// As it is written, on one line.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Passing {
    In,
    Out,
    InOut,
    Result,
    /// `EXCEPTIONS`, which passes no value.
    Nothing,
}

/// Something in a statement that settles what runs next, which rows count, or which value is taken.
#[derive(Debug, Clone, Serialize)]
pub struct Decision {
    pub kind: DecisionKind,
    /// The bytes of the condition, without the keyword before it.
    pub span: Range<usize>,
    /// The variables and calls in it. Columns are not among them.
    pub input: Operand,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum DecisionKind {
    /// A logical expression, as after `IF`, `CHECK`, `WHILE` and the `WHEN` of a `COND`.
    Condition,
    /// One side of the comparison that a `CASE` or a `SWITCH` makes.
    Choice,
    /// The `n` of `DO n TIMES`.
    Count,
    /// A `WHERE`, on an internal table or on the database.
    Filter,
    /// The key by which a row is looked for.
    Key,
}

impl Flow {
    /// `tokens` are those of one statement, with its chain written out.
    pub(super) fn of(kind: StatementKind, tokens: &[Token]) -> Self {
        let marks_host_variables = tokens.iter().any(|token| token.text == "@");
        let mut reader = Reader { marks_host_variables, ..Reader::default() };
        reader.statement(kind, tokens);
        reader.flow
    }

    /// The writes that the statement makes itself, and that outlast it.
    pub fn own_writes(&self) -> impl Iterator<Item = &Write> {
        self.writes.iter().filter(|write| !matches!(write.action, Action::Receive | Action::Bind))
    }

    /// Its own call, if that is one of a unit test's assertions.
    pub fn assertion(&self) -> Option<&Call> {
        let is_assertion = |call: &&Call| call.name.starts_with("ASSERT") || call.name == "FAIL";
        self.calls.last().filter(is_assertion)
    }

    /// Everything that it writes, reads, or gives to a call. A variable may come more than once.
    pub fn variables(&self) -> impl Iterator<Item = &Path> {
        let targets = self.writes.iter().filter(|write| write.action != Action::Bind).map(|write| &write.target);
        let arguments = self.calls.iter().flat_map(|call| &call.arguments).map(|argument| &argument.value);
        let operands = arguments.chain(self.calls.iter().map(|call| &call.receiver));
        targets.chain(&self.input.reads).chain(operands.flat_map(|operand| &operand.reads))
    }

    /// Whether it writes the variable, a part of it, or what it is part of.
    pub fn may_change(&self, variable: &Path) -> bool {
        let variable = variable.without_me();
        self.writes.iter().any(|write| {
            let target = write.target.without_me();
            // Which row is written is not known here, so any row counts.
            let first_row = target.steps().iter().position(|step| step.is_row());
            let whole = first_row.map_or(target.clone(), |row| target.up_to(row));
            target.is_within(&variable) || variable.is_within(&whole)
        })
    }
}

impl Operand {
    pub fn copy_of(path: Path) -> Self {
        Self { reads: IndexSet::from_iter([path.clone()]), calls: Vec::new(), form: Form::Copy(path) }
    }

    pub fn result_of(call: usize) -> Self {
        Self { calls: vec![call], form: Form::Result, ..Self::default() }
    }

    /// The variable whose value it is.
    pub fn path(&self) -> Option<&Path> {
        if let Form::Copy(path) = &self.form { Some(path) } else { None }
    }

    /// Adds what `other` reads and calls, and keeps its own form.
    pub fn absorb(&mut self, other: &Self) {
        self.reads.extend(other.reads.iter().cloned());
        self.calls.extend(&other.calls);
    }

    /// A value that is made from the same, in some way that is not followed.
    pub fn computed(self) -> Self {
        Self { form: Form::Computed, ..self }
    }
}

fn as_list<S: Serializer>(paths: &IndexSet<Path, FxBuildHasher>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths)
}

impl Call {
    /// A method may have the name of a built-in function, but then a trace enters it.
    pub fn may_be_built_in(&self) -> bool {
        self.callee == Callee::Unqualified && BUILT_IN_FUNCTIONS.split_whitespace().any(|name| name == self.name)
    }
}

impl Passing {
    pub fn gives_value(self) -> bool {
        matches!(self, Self::In | Self::InOut)
    }

    pub fn takes_value(self) -> bool {
        matches!(self, Self::Out | Self::InOut | Self::Result)
    }
}

impl Path {
    /// Takes a variable as code or a person writes it, such as `lt_a[ 2 ]-b`. `None` for any other text.
    pub fn parse(text: &str) -> Option<Self> {
        let tokens = tokenize(text);
        if tokens.is_empty() || end_of_run(&tokens, 0) < tokens.len() {
            return None;
        }
        Reader::default().operand(&tokens).path().cloned()
    }
}

/// Builds the flow of one statement. Unlike the expression parser it takes any tokens, since real code has more forms
/// than any parser here knows.
#[derive(Default)]
struct Reader {
    flow: Flow,
    /// Whether the statement is SQL that puts `@` before its variables. If it does so once, it must for all.
    marks_host_variables: bool,
    /// How many brackets are open.
    depth: usize,
    /// The helper variables of the expressions that are open. Reading one is no input of the statement.
    helpers: IndexSet<String, FxBuildHasher>,
}

/// A variable that a statement names in order to write it.
#[derive(Clone)]
struct Target {
    path: Path,
    span: Range<usize>,
    /// If only some of it is written, as in `text+off(3)`, what says which part.
    part: Option<Operand>,
}

impl Reader {
    /// Deeper brackets are skipped, so that no source can overflow the stack.
    const MAX_DEPTH: usize = 24;

    /// Reads what stands in brackets.
    fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == Self::MAX_DEPTH {
            return T::default();
        }
        self.depth += 1;
        let found = read(self);
        self.depth -= 1;
        found
    }

    fn write(&mut self, target: Target, mut action: Action, mut value: Operand) -> &mut Write {
        let Target { path, span, part } = target;
        let is_made_from_itself = value.path().is_none() && self.uses(&value, &path);
        if action == Action::Set && (part.is_some() || is_made_from_itself) {
            action = Action::Update;
        }
        value.absorb(&part.unwrap_or_default());

        if action == Action::Update {
            value.reads.shift_remove(&path);
            value.reads.shift_remove(&path.without_body());
            value.form = Form::Computed;
            self.flow.input.reads.insert(path.clone());
        }

        let index = self.flow.writes.len();
        self.flow.writes.push(Write { target: path, span, action, value, can_fail: false });
        &mut self.flow.writes[index]
    }

    /// Whether the value reads the variable, or gives it to a call.
    fn uses(&self, value: &Operand, variable: &Path) -> bool {
        let mut arguments = value.calls.iter().flat_map(|call| &self.flow.calls[*call].arguments);
        value.reads.contains(variable) || arguments.any(|argument| argument.value.reads.contains(variable))
    }
}
