//! The origin of what a unit test has asserted. It starts where the actual value first differs from the expected one.

use super::content::{Content, Difference, Mismatch};
use super::missing_row::why_no_row;
use super::reads::{Read, Seen};
use super::timeline::{Execution, Timeline};
use super::tree::Builder;
use super::{Concern, Origin};
use crate::abap::flow::{Argument, Call};
use crate::abap::path::Path;
use crate::abap::types::Value;
use crate::recording::{Expression, Node, clean_expression};

/// At a statement that is no assertion with a value, all its values count, and the decisions that have led there.
pub fn origin(timeline: &Timeline, by: &Execution, has_failed: bool) -> Origin {
    let assertion = timeline.flow(by).assertion();
    if let Some(call) = assertion.filter(|call| call.name == "ASSERT_SUBRC" && actual_of(call).is_none()) {
        return origin_of_subrc(timeline, by, call, has_failed);
    }
    let Some((call, actual)) = assertion.and_then(|call| Some((call, actual_of(call)?))) else {
        return Builder::new(timeline).of_statement(by);
    };
    let assertion = Assertion { timeline, by, call, actual };
    if !has_failed {
        return assertion.origin_of_whole();
    }

    let expected = assertion.expected();
    let difference = timeline.content_of_operand(&actual.value, by).difference_from(&expected);
    match difference.zip(timeline.read_of_operand(&actual.value, by)) {
        Some((difference, read)) if !difference.is_of_whole_value() => assertion.origin_of_part(read, difference),
        _ => Origin { expected: expected.text(), ..assertion.origin_of_whole() },
    }
}

/// `assert_subrc` checks `sy-subrc` unless it is given another value, and expects 0 unless it is told otherwise.
fn origin_of_subrc(timeline: &Timeline, by: &Execution, call: &Call, has_failed: bool) -> Origin {
    let origin = Builder::new(timeline).of_value(timeline.read(&Path::new("SY-SUBRC"), &[], by), None, Vec::new());
    let given = call.arguments.iter().find(|argument| argument.formal.as_deref().is_none_or(|name| name == "EXP"));
    Origin { expected: has_failed.then(|| given.map_or("0".into(), |argument| argument.text.clone())), ..origin }
}

/// The argument that an assertion checks. What `fail` takes is a message, and `assert_subrc` the expected code.
fn actual_of(call: &Call) -> Option<&Argument> {
    call.arguments.iter().find(|argument| match argument.formal.as_deref() {
        Some(formal) => matches!(formal, "ACT" | "NUMBER" | "TEXT" | "TABLE"),
        None => !matches!(call.name.as_str(), "FAIL" | "ASSERT_SUBRC"),
    })
}

struct Assertion<'t, 'a> {
    timeline: &'t Timeline<'a>,
    by: &'t Execution,
    call: &'a Call,
    actual: &'a Argument,
}

impl Difference<'_> {
    fn is_of_whole_value(&self) -> bool {
        self.parts.is_empty() && matches!(self.kind, Mismatch::Value(_))
    }
}

impl Assertion<'_, '_> {
    fn expected(&self) -> Content {
        let given = self.call.arguments.iter().find(|argument| argument.formal.as_deref() == Some("EXP"));
        match (self.call.name.as_str(), given) {
            ("ASSERT_EQUALS" | "ASSERT_EQUALS_FLOAT", Some(argument)) => {
                match self.timeline.content_of_operand(&argument.value, self.by) {
                    Content::Unknown => self.content_of(argument),
                    content => content,
                }
            }
            ("ASSERT_TRUE", _) => Content::Single(Value::field("X")),
            ("ASSERT_FALSE" | "ASSERT_INITIAL", _) => Content::Initial,
            _ => Content::Unknown,
        }
    }

    /// The value of an argument that is an expression, such as `lines( lt_items )`.
    fn computed(&self, argument: &Argument) -> Option<Node> {
        let values = self.timeline.values(self.by.call, self.by.stop)?;
        values.value_of(&clean_expression(&argument.text).ok()?).ok()
    }

    fn content_of(&self, argument: &Argument) -> Content {
        match self.computed(argument).zip(self.timeline.values(self.by.call, self.by.stop)) {
            Some((node, values)) => self.timeline.content_of(&node, values, self.by.stop),
            None => Content::Unknown,
        }
    }

    fn origin_of_whole(&self) -> Origin {
        let (timeline, operand) = (self.timeline, &self.actual.value);
        let computed = self.computed(self.actual).map(|node| node.variable.text());
        if let Some(path) = operand.path() {
            let read = self.with_row_found(timeline.read(path, &[], self.by));
            return Builder::new(timeline).of_value(read, computed.map(Seen::single), Vec::new());
        }

        let mut origin = Builder::new(timeline).of_operand(self.actual.text.clone(), operand, self.by);
        origin.value = origin.value.or(computed);
        origin
    }

    /// A row that is found by key gets its number from the rows that were read.
    fn with_row_found(&self, read: Read) -> Read {
        let found = self.timeline.values(self.by.call, self.by.stop).filter(|_| !read.path.can_be_asked_for());
        let id = found.and_then(|values| Expression::parse(&self.actual.text)?.picked_id(values).ok());
        match id.map(Path::new).filter(|found| found.root() == read.path.root()) {
            Some(numbered) => self.timeline.read(&numbered, &[], self.by),
            None => read,
        }
    }

    fn origin_of_part(&self, whole: Read, Difference { parts, kind }: Difference) -> Origin {
        let builder = Builder::new(self.timeline);
        let read = Read { place: whole.place.clone().with(&parts), parts, ..whole };

        match kind {
            Mismatch::Value(expected) => {
                Origin { expected: expected.text(), ..builder.of_value(read, None, Vec::new()) }
            }
            Mismatch::ExtraRow => {
                let mut origin = builder.of_value(read, None, Vec::new());
                origin.expected = Some("no such row".into());
                origin
            }
            Mismatch::MissingRow(row, number) => {
                let decisions = row.key_condition().map(|key| why_no_row(&builder, read.clone(), &key));
                let mut origin = builder.of_value(read, None, decisions.unwrap_or_default());
                origin.expected = Some(format!("{} as row {number}", row.text().unwrap_or("another".into())));
                origin.remark("The expected row is missing.", Concern::None);
                origin
            }
        }
    }
}
