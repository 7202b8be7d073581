//! The way from a variable to one of its parts.

use std::borrow::Borrow;
use std::fmt::{self, Display, Formatter, Write};
use std::ops::Deref;
use std::sync::Arc;

use serde::Serialize;

use super::names::without_interface;

/// The name by which a method knows its own object.
pub const ME: &str = "ME";
/// The root of a path that starts at the result of a call, as in `get( )->count`.
pub const RESULT: &str = "#";

/// A variable, or a part of one, as ABAP names it: a root and the steps from there.
///
/// The same type names what a statement reads or writes, and what has been read from a stopped run. A path is kept as
/// its text, in upper case and without blanks, so it can be shown, sent to SAP and looked up as it is. The variables of a
/// stop may also have the text of an expression for their path.
///
/// | Path | Root | Steps |
/// |---|---|---|
/// | `LS_ITEM-AMOUNT` | `LS_ITEM` | component `AMOUNT` |
/// | `LO_ORDER->MT_ITEMS[3]` | `LO_ORDER` | member `MT_ITEMS`, row 3 |
/// | `ZCL_TAX=>GR_RATE->*` | `ZCL_TAX` | static `GR_RATE`, target |
/// | `GT_ITEMS[]` | `GT_ITEMS` | body |
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Path(String);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Step {
    /// `-name`: a component of a structure.
    Component(Arc<str>),
    /// `->name`: an attribute, or a component behind a data reference.
    Member(Arc<str>),
    /// `=>name`: a static attribute.
    Static(Arc<str>),
    /// `->*`: what a data reference points at.
    Target,
    /// `[]`: the rows of a table. Without it, the name of a table with a header line means that line.
    Body,
    Row(Row),
}

/// Which row of a table is meant. Most statements do not say it by number, so only a run can tell.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Row {
    Number(u64),
    /// The row whose number this variable holds.
    Variable(Path),
    /// The row that `sy-tabix` names after the statement.
    Current,
    /// The table's last row after the statement.
    Last,
    /// The row that a `COLLECT` has added to, or has made.
    Collected,
    /// The statement finds the row in a way that leaves no number.
    Unknown,
    /// A row with no known number, which the index of the stop at which it was found tells from others.
    FoundAt(usize),
}

impl Path {
    /// Takes text that is in upper case and has no blanks already. `Path::parse` takes what people type.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The variable, or for a static attribute the class, that the path starts at.
    pub fn root(&self) -> &str {
        &self.0[..end_of_name(&self.0, 0)]
    }

    pub fn steps(&self) -> Vec<Step> {
        self.step_texts().map(Step::from_text).collect()
    }

    pub fn first_step(&self) -> Option<Step> {
        self.step_texts().next().map(Step::from_text)
    }

    /// The name in its last step that has one, or else its root: the `B` of `LO->B[2]`.
    pub fn last_name(&self) -> &str {
        let named = self.step_texts().filter(|step| !step.starts_with('[') && *step != "->*").last();
        named.map_or(self.root(), |step| step.trim_start_matches(['-', '=', '>']))
    }

    /// The last name with the rows that follow it: the `B[2]` of `LO->B[2]`.
    pub fn last_part(&self) -> &str {
        self.0.rsplit(['-', '>']).next().unwrap_or_default()
    }

    /// Its last step as a tree shows it below its parent: `A` for a component, `[2]` for a row, `->*` for a target.
    pub fn label(&self) -> &str {
        let path = self.0.trim_end_matches("[]");
        let start = match path.strip_suffix("->*") {
            Some(reference) => Some(reference.len()),
            None if path.ends_with(']') => path.rfind('['),
            None => path.rfind('-').map(|at| at + if path[at..].starts_with("->") { 2 } else { 1 }),
        };
        &self.0[start.unwrap_or(0)..]
    }

    /// Whether it is `ME->` and this name, which a method may use for the attribute too.
    pub fn is_attribute_named(&self, name: &str) -> bool {
        self.0.strip_prefix("ME->") == Some(name)
    }

    /// Whether its last step picks a row.
    pub fn is_row(&self) -> bool {
        self.0.trim_end_matches("[]").ends_with(']')
    }

    /// Whether it ends in `->*`.
    pub fn is_target(&self) -> bool {
        self.0.ends_with("->*")
    }

    /// Whether it ends in `[]`.
    pub fn is_body(&self) -> bool {
        self.0.ends_with("[]")
    }

    pub fn is_root(&self) -> bool {
        self.root().len() == self.0.len()
    }

    pub fn is_field_symbol(&self) -> bool {
        self.0.starts_with('<')
    }

    /// Whether it is a field of `SY`.
    pub fn is_system_field(&self) -> bool {
        self.0.starts_with("SY-")
    }

    /// Whether one of its steps picks a row.
    pub fn has_row(&self) -> bool {
        self.step_texts().any(|step| step.starts_with('[') && step != "[]")
    }

    /// Whether SAP can find it by its text, which it can for a row only by its number.
    pub fn can_be_asked_for(&self) -> bool {
        self.steps().iter().all(|step| !step.is_row() || matches!(step, Step::Row(Row::Number(_))))
    }

    /// The path one step further. `LT[]` and a row make `LT[1]`, and `LR->*` and a component make `LR->A`.
    pub fn then(mut self, step: &Step) -> Self {
        if self.is_body() {
            self.0.truncate(self.0.len() - "[]".len());
        }

        if let Step::Component(name) = step
            && self.is_target()
        {
            self.0.pop();
            self.0.push_str(name);
        } else {
            // Writing to a string cannot fail.
            let _ = write!(self.0, "{step}");
        }
        self
    }

    pub fn join(&self, steps: &[Step]) -> Self {
        steps.iter().fold(self.clone(), Self::then)
    }

    /// The root with the first `count` steps.
    pub fn up_to(&self, count: usize) -> Self {
        let length: usize = self.step_texts().take(count).map(str::len).sum();
        Self::new(&self.0[..self.root().len() + length])
    }

    /// The table's name without `[]`.
    pub fn without_body(&self) -> Self {
        Self::new(self.0.trim_end_matches("[]"))
    }

    /// An attribute as a method may name it too: without `ME->`.
    pub fn without_me(&self) -> Self {
        Self::new(self.0.strip_prefix("ME->").unwrap_or(&self.0))
    }

    /// An attribute as its own class names it: the `MS-ROWS` of `LO_A->MS-ROWS`.
    pub fn behind_last_reference(&self) -> Self {
        let mut own = self.up_to(0);
        for step in self.steps() {
            own = match step {
                Step::Member(name) | Step::Static(name) => Self::new(&*name),
                other => own.then(&other),
            };
        }
        own
    }

    /// The steps that lead from `whole` to this path. `None` if it is neither `whole` nor reached through it.
    pub fn steps_from(&self, whole: &Self) -> Option<Vec<Step>> {
        let rest = self.0.strip_prefix(whole.0.trim_end_matches("[]"))?;
        if end_of_name(rest, 0) > 0 {
            return None;
        }
        Some(Self::new(rest).steps())
    }

    /// Whether it is `whole`, or a component or a row of it. What a reference points at is no part of the reference.
    pub fn is_within(&self, whole: &Self) -> bool {
        self.steps_from(whole).is_some_and(|steps| !steps.iter().any(Step::leaves_the_variable))
    }

    /// Whether writing here changes a variable or a component of this name. A write through a reference leaves the
    /// reference as it is, so for `LO->MS-A` that holds of `MS` and `A`, and not of `LO`.
    pub fn changes_name(&self, name: &str) -> bool {
        for step in self.steps().iter().rev() {
            if let Step::Component(own) | Step::Member(own) | Step::Static(own) = step
                && without_interface(own) == name
            {
                return true;
            }
            if step.leaves_the_variable() {
                return false;
            }
        }
        without_interface(self.root()) == name
    }

    fn step_texts(&self) -> impl Iterator<Item = &str> {
        let mut rest = &self.0[self.root().len()..];
        std::iter::from_fn(move || {
            let (step, after) = rest.split_at(step_length(rest)?);
            rest = after;
            Some(step)
        })
    }
}

/// The byte at which the name that starts at `start` ends, and the next step begins.
fn end_of_name(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    // SAP names an object by an id in braces, such as `{O:12*\CLASS=ZCL_A}`, which may hold any sign.
    let first = match bytes.get(start) {
        Some(b'{') => text[start..].find('}').map_or(text.len(), |brace| start + brace),
        _ => start,
    };

    let starts_step = |at: &usize| matches!(bytes[*at..], [b'-' | b'[', ..] | [b'=', b'>', ..]);
    (first..text.len()).find(starts_step).unwrap_or(text.len())
}

/// The length of the step that `text` starts with.
fn step_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [] => None,
        [b'[', ..] => Some(length_of_brackets(text)),
        [b'-' | b'=', b'>', ..] => Some(end_of_name(text, 2)),
        [b'-', ..] => Some(end_of_name(text, 1)),
        _ => Some(text.len()),
    }
}

fn length_of_brackets(text: &str) -> usize {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'[' => depth += 1,
            b']' if depth == 1 => return at + 1,
            b']' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

impl Step {
    fn from_text(text: &str) -> Self {
        if text == "->*" {
            Self::Target
        } else if text == "[]" {
            Self::Body
        } else if let Some(name) = text.strip_prefix("->") {
            Self::Member(name.into())
        } else if let Some(name) = text.strip_prefix("=>") {
            Self::Static(name.into())
        } else if let Some(row) = text.strip_prefix('[') {
            Self::Row(Row::from_text(row.strip_suffix(']').unwrap_or(row)))
        } else {
            Self::Component(text.strip_prefix('-').unwrap_or(text).into())
        }
    }

    pub fn is_row(&self) -> bool {
        matches!(self, Self::Row(_))
    }

    /// Whether the step leads to other memory than that of the variable before it.
    pub fn leaves_the_variable(&self) -> bool {
        matches!(self, Self::Member(_) | Self::Static(_) | Self::Target)
    }
}

impl Row {
    /// The words are in lower case, so no variable is taken for one of them.
    fn from_text(text: &str) -> Self {
        match text {
            "current" => Self::Current,
            "last" => Self::Last,
            "collected" => Self::Collected,
            "…" => Self::Unknown,
            _ => text.parse().map_or_else(|_| Self::Variable(Path::new(text)), Self::Number),
        }
    }
}

impl Display for Step {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Component(name) => write!(out, "-{name}"),
            Self::Member(name) => write!(out, "->{name}"),
            Self::Static(name) => write!(out, "=>{name}"),
            Self::Target => out.write_str("->*"),
            Self::Body => out.write_str("[]"),
            Self::Row(Row::Number(number)) => write!(out, "[{number}]"),
            Self::Row(Row::Variable(index)) => write!(out, "[{index}]"),
            Self::Row(Row::Current) => out.write_str("[current]"),
            Self::Row(Row::Last) => out.write_str("[last]"),
            Self::Row(Row::Collected) => out.write_str("[collected]"),
            Self::Row(Row::Unknown | Row::FoundAt(_)) => out.write_str("[…]"),
        }
    }
}

impl Display for Path {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl Deref for Path {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Path {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for Path {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl From<&str> for Path {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<Path> for String {
    fn from(path: Path) -> Self {
        path.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_its_root_and_its_steps() {
        let path = Path::new("ZCL_A=>GO->LIF~MT[LS-ROWS[2]]-R->*");
        let row = Step::Row(Row::Variable(Path::new("LS-ROWS[2]")));
        let steps = [Step::Static("GO".into()), Step::Member("LIF~MT".into()), row, Step::Component("R".into())];

        assert_eq!(path.root(), "ZCL_A");
        assert_eq!(path.steps(), [&steps[..], &[Step::Target]].concat());
        assert_eq!(Path::new("ZCL_A").join(&path.steps()), path);
        assert_eq!(path.up_to(2), "ZCL_A=>GO->LIF~MT");
        assert_eq!(Path::new(r"{O:3*\PROGRAM=Z-A\CLASS=B}-C").steps(), [Step::Component("C".into())]);
    }

    #[test]
    fn one_place_has_one_spelling() {
        assert_eq!(Path::new("LT[]").then(&Step::Row(Row::Number(1))), "LT[1]");
        assert_eq!(Path::new("LT[]").then(&Step::Body), "LT[]");
        assert_eq!(Path::new("LR->*").then(&Step::Component("A".into())), "LR->A");
    }

    #[test]
    fn a_part_lies_within_its_whole_and_not_behind_a_reference() {
        for (part, whole, expected) in [
            ("LS-A", "LS", true),
            ("LS", "LS", true),
            ("LT[2]-A", "LT[]", true),
            ("LS_OTHER", "LS", false),
            ("LS-AB", "LS-A", false),
            ("LO->A", "LO", false),
            ("LO->A-B", "LO->A", true),
        ] {
            assert_eq!(Path::new(part).is_within(&Path::new(whole)), expected, "{part} in {whole}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_is_taken_apart_with_nothing_lost(text in "([-\\[\\]{}=>*A1…]|->|\\PC){0,12}") {
            let path = Path::new(text);
            assert_eq!(path.up_to(path.steps().len()), path);
        }
    }
}
