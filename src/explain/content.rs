//! A value with all its parts, as the recording or the text of a statement shows it, and where two of them differ.

use std::sync::Arc;

use super::Origin;
use super::timeline::{Execution, Timeline};
use crate::abap::expression::Access;
use crate::abap::flow::{Form, Operand};
use crate::abap::path::{Path, Row, Step};
use crate::abap::types::{Rules, Type, Value};
use crate::abap::value::{constant, quoted};
use crate::adt::variables::Shape;
use crate::recording::{Node, Values, WHOLE_ROW};

/// Of a longer table, only so many rows are compared.
const MAX_ROWS: u64 = 200;

/// What a repeat of the run should read at one stop.
#[derive(Debug, Clone, Default)]
pub struct Unread {
    /// The index of the stop.
    pub stop: usize,
    pub names: Vec<String>,
    /// The ids whose parts are wanted.
    pub parents: Vec<String>,
}

pub enum Content {
    Single(Value),
    /// With `others_are_initial`, it is a `VALUE #( )` that may leave components out.
    Fields {
        fields: Vec<(Arc<str>, Content)>,
        others_are_initial: bool,
    },
    /// `rows` are the first of `count`. With `is_ordered`, the program has chosen their order, and no key.
    Rows {
        rows: Vec<Content>,
        count: usize,
        is_ordered: bool,
    },
    Initial,
    Unknown,
}

pub struct Difference<'c> {
    /// The steps from the actual value to the part that differs.
    pub parts: Vec<Step>,
    pub kind: Mismatch<'c>,
}

pub enum Mismatch<'c> {
    /// With the expected value.
    Value(&'c Content),
    /// The table lacks this row, which has this number among the expected ones.
    MissingRow(&'c Content, usize),
    ExtraRow,
}

impl Timeline<'_> {
    /// Notes what it lacks.
    pub fn content_of(&self, node: &Node, values: &Values, stop: usize) -> Content {
        let variable = &node.variable;
        match variable.shape {
            Shape::Elementary if !variable.is_cut => Content::Single(variable.typed_value()),
            Shape::Structure => {
                let Some(parts) = values.parts(node) else {
                    self.unread.borrow_mut().push(Unread {
                        stop,
                        parents: vec![variable.id.clone()],
                        ..Unread::default()
                    });
                    return Content::Unknown;
                };
                let fields =
                    parts.iter().map(|part| (part.variable.own_name().into(), self.content_of(part, values, stop)));
                Content::Fields { fields: fields.collect(), others_are_initial: false }
            }
            Shape::Table => {
                let rows = values.rows(node);
                if (rows.len() as u64) < variable.rows.min(MAX_ROWS) {
                    let ids: Vec<String> = (1..=variable.rows.min(MAX_ROWS)).map(|row| variable.row_id(row)).collect();
                    self.unread.borrow_mut().push(Unread { stop, names: ids.clone(), parents: ids });
                }

                let is_ordered = !variable.is_hashed_table() && variable.technical_type != Type::Table(Access::Sorted);
                let rows = rows.iter().map(|row| self.content_of(row, values, stop)).collect();
                Content::Rows { rows, count: variable.rows as usize, is_ordered }
            }
            _ => Content::Unknown,
        }
    }

    /// What the operand was when the statement ran.
    pub fn content_of_operand(&self, operand: &Operand, by: &Execution) -> Content {
        match &operand.form {
            Form::Literal(text) => Content::Single(Value::field(text)),
            Form::Copy(path) if let Some(text) = constant(path) => Content::Single(Value::field(text)),
            Form::Copy(_) | Form::Result => {
                let Some(read) = self.read_of_operand(operand, by) else { return Content::Unknown };
                let Some(values) = self.values(read.by.call, read.by.stop) else { return Content::Unknown };
                match values.find(&read.name()) {
                    Some(node) => self.content_of(&node, values, read.by.stop),
                    None => {
                        self.note_unread(&read.name(), values, read.by.stop);
                        Content::Unknown
                    }
                }
            }
            Form::Components(components) if components.iter().all(|(label, _)| label.is_root()) => {
                let fields =
                    components.iter().map(|(label, value)| (label.root().into(), self.content_of_operand(value, by)));
                Content::Fields { fields: fields.collect(), others_are_initial: true }
            }
            Form::Rows(rows) => {
                let rows: Vec<Content> = rows.iter().map(|row| self.content_of_operand(row, by)).collect();
                Content::Rows { count: rows.len(), rows, is_ordered: true }
            }
            _ => Content::Unknown,
        }
    }

    /// For a part of a row, all rows are wanted, since it may have been found by key.
    pub fn note_unread(&self, path: &Path, values: &Values, stop: usize) {
        let first_row = path.steps().iter().position(Step::is_row);
        if let Some(table) = first_row.and_then(|row| values.find_table(&path.up_to(row))) {
            self.content_of(&table, values, stop);
        } else if path.can_be_asked_for() && !values.is_unknown(path) {
            let names = vec![path.to_string()];
            self.unread.borrow_mut().push(Unread { stop, parents: names.clone(), names });
        }
    }
}

/// The values in a tree that were not read.
pub fn unread_in(timeline: &Timeline, tree: &Origin) -> Vec<Unread> {
    let mut unread = Vec::new();
    for node in tree.walk().into_iter().filter(|node| node.value.is_none()) {
        if let Some(stop) = node.read_at.and_then(|stop| timeline.recording.index_of(stop))
            && let Some(path) = Path::parse(&node.name).filter(Path::can_be_asked_for)
        {
            unread.push(Unread { stop, names: vec![path.into()], parents: Vec::new() });
        }
    }
    unread
}

impl Content {
    /// As values are shown elsewhere.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Single(value) => Some(value.shown()),
            Self::Fields { fields, .. } => {
                let texts = fields.iter().map(|(_, field)| field.text().unwrap_or("…".into()));
                Some(format!("{{{}}}", texts.collect::<Vec<_>>().join(", ")))
            }
            Self::Rows { count, .. } => Some(format!("[{count} row{}]", if *count == 1 { "" } else { "s" })),
            Self::Initial => Some("(initial)".into()),
            Self::Unknown => None,
        }
    }

    /// For a row: a condition on its first single value, which is most often its key.
    pub fn key_condition(&self) -> Option<String> {
        match self {
            Self::Single(value) => Some(format!("{WHOLE_ROW} = {}", quoted(&value.shown()))),
            Self::Fields { fields, .. } => fields.iter().find_map(|(name, field)| {
                let Self::Single(value) = field else { return None };
                Some(format!("{name} = {}", quoted(&value.shown())))
            }),
            _ => None,
        }
    }

    /// Where this actual value is first known to differ from the expected one.
    pub fn difference_from<'c>(&self, expected: &'c Self) -> Option<Difference<'c>> {
        let differs = match (self, expected) {
            (Self::Single(actual), Self::Single(wanted)) => Rules::Abap.are_equal(actual, wanted) == Ok(false),
            (Self::Single(actual), Self::Initial) => actual.is_initial() == Ok(false),
            (Self::Fields { fields, .. }, _) => return first_other_field(fields, expected),
            (Self::Rows { count: 1.., .. }, Self::Initial) => return Some(Difference::of_extra_row(0)),
            (Self::Rows { .. }, Self::Rows { .. }) => return self.first_other_row(expected),
            _ => false,
        };
        differs.then(|| Difference { parts: Vec::new(), kind: Mismatch::Value(expected) })
    }

    fn first_other_row<'c>(&self, expected: &'c Self) -> Option<Difference<'c>> {
        let (Self::Rows { rows, count, is_ordered }, Self::Rows { rows: wanted, count: wanted_count, .. }) =
            (self, expected)
        else {
            return None;
        };
        let is_whole = rows.len() == *count && wanted.len() == *wanted_count;
        let is_like = |row: &Self, other: &Self| row.difference_from(other).is_none();

        // A key puts the rows into its own order, whichever order they are written in.
        let (mut own, mut others): (Vec<_>, Vec<_>) =
            (rows.iter().enumerate().collect(), wanted.iter().enumerate().collect());
        if !is_ordered && is_whole {
            own.retain(|(_, row)| {
                let twin = others.iter().position(|(_, other)| is_like(row, other));
                twin.map(|twin| others.remove(twin)).is_none()
            });
        }

        let shared = own.iter().zip(&others).take_while(|((_, row), (_, other))| is_like(row, other)).count();
        match (own.get(shared).copied(), others.get(shared).copied()) {
            (Some((index, row)), Some((other_index, other))) => {
                let row_comes_later = others[shared + 1..].iter().any(|(_, later)| is_like(row, later));
                let other_comes_later = own[shared + 1..].iter().any(|(_, later)| is_like(later, other));
                if count < wanted_count && row_comes_later {
                    Some(Difference { parts: Vec::new(), kind: Mismatch::MissingRow(other, other_index + 1) })
                } else if count > wanted_count && other_comes_later {
                    Some(Difference::of_extra_row(index))
                } else {
                    Some(row.difference_from(other)?.below(row_step(index)))
                }
            }
            (Some((index, _)), None) if wanted.len() == *wanted_count => Some(Difference::of_extra_row(index)),
            (None, Some((index, other))) if rows.len() == *count => {
                Some(Difference { parts: Vec::new(), kind: Mismatch::MissingRow(other, index + 1) })
            }
            _ => None,
        }
    }
}

fn first_other_field<'c>(fields: &[(Arc<str>, Content)], expected: &'c Content) -> Option<Difference<'c>> {
    let (wanted, others_are_initial) = match expected {
        Content::Fields { fields, others_are_initial } => (&fields[..], *others_are_initial),
        Content::Initial => (&[][..], true),
        _ => return None,
    };
    // A name that the value lacks stands for a group of its components.
    let names_only_fields = wanted.iter().all(|(name, _)| fields.iter().any(|(own, _)| own == name));
    let left_out = if others_are_initial && names_only_fields { &Content::Initial } else { &Content::Unknown };

    fields.iter().find_map(|(name, field)| {
        let other = wanted.iter().find(|(other, _)| other == name).map_or(left_out, |(_, other)| other);
        Some(field.difference_from(other)?.below(Step::Component(name.clone())))
    })
}

fn row_step(index: usize) -> Step {
    Step::Row(Row::Number(index as u64 + 1))
}

impl Difference<'_> {
    fn of_extra_row(index: usize) -> Self {
        Self { parts: vec![row_step(index)], kind: Mismatch::ExtraRow }
    }

    fn below(mut self, step: Step) -> Self {
        self.parts.insert(0, step);
        self
    }
}
