//! The way from a variable to one of its parts, as a statement writes it.

use std::fmt::{Display, Formatter, Result};

/// Such as `LO_A->MT_B[3]-C`. All names are in upper case.
#[derive(Debug, Clone, PartialEq)]
pub struct Path {
    pub root: String,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Component(String),
    /// `->name`: an attribute, or a component behind a data reference.
    Member(String),
    /// `=>name`.
    Static(String),
    /// `->*`.
    Target,
    /// `[]`, written or implied.
    Body,
    Row(Row),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Row {
    Number(u64),
    /// The variable that holds the number.
    Variable(Box<Path>),
    /// The row that `sy-tabix` names after the statement.
    Current,
    /// The table's last row after the statement.
    Last,
    /// The row that a `COLLECT` has added to, or has made.
    Collected,
    /// The statement finds it in a way that leaves no number.
    Unknown,
}

impl Path {
    /// `word` may have components, as `ls_a-b` has.
    pub fn of(word: &str) -> Self {
        let mut names = word.split('-').map(str::to_uppercase);
        Self { root: names.next().unwrap_or_default(), steps: names.map(Step::Component).collect() }
    }

    pub fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// The first `count` steps of it.
    pub fn up_to(&self, count: usize) -> Self {
        Self { root: self.root.clone(), steps: self.steps[..count].to_vec() }
    }

    pub fn is_field_symbol(&self) -> bool {
        self.root.starts_with('<')
    }
}

impl Display for Path {
    fn fmt(&self, out: &mut Formatter) -> Result {
        out.write_str(&self.root)?;
        for step in &self.steps {
            match step {
                Step::Body => {}
                Step::Component(name) => write!(out, "-{name}")?,
                Step::Member(name) => write!(out, "->{name}")?,
                Step::Static(name) => write!(out, "=>{name}")?,
                Step::Target => out.write_str("->*")?,
                Step::Row(Row::Number(number)) => write!(out, "[{number}]")?,
                Step::Row(Row::Variable(index)) => write!(out, "[{index}]")?,
                Step::Row(_) => out.write_str("[…]")?,
            }
        }
        Ok(())
    }
}
