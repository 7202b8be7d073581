//! The tree of an origin, built level by level until it is large enough.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::places::Place;
use super::reads::{Inputs, Read, Seen};
use super::timeline::{Execution, Timeline};
use super::{Concern, Origin};
use crate::abap::flow::Operand;

const MAX_NODES: usize = 400;
const MAX_DEPTH: usize = 40;

/// A value whose origin is still to be found.
pub struct Question {
    pub read: Read,
    /// The value, if it follows from what was made of it.
    pub known: Option<Seen>,
    pub role: Role,
}

pub enum Role {
    Operand,
    /// What a statement has added to, or has left as it was.
    Earlier,
    /// One of many writes that have built a value up, by its index among those to its variable.
    Contribution {
        index: usize,
        remark: Option<(String, Concern)>,
    },
}

pub struct Builder<'t, 'a> {
    pub timeline: &'t Timeline<'a>,
    /// The writes that are in the tree already, each by a place and its index.
    pub shown: FxHashSet<(Place, usize)>,
    pub ways: FxHashMap<(Place, usize), u64>,
}

impl Origin {
    pub fn remark(&mut self, note: impl Into<String>, concern: Concern) {
        let note = note.into();
        self.note = Some(self.note.take().map_or(note.clone(), |earlier| format!("{earlier} {note}")));
        self.concern = self.concern.max(concern);
    }
}

impl<'t, 'a> Builder<'t, 'a> {
    pub fn new(timeline: &'t Timeline<'a>) -> Self {
        Self { timeline, shown: FxHashSet::default(), ways: FxHashMap::default() }
    }

    pub fn of_value(mut self, read: Read) -> Origin {
        let (root, questions) = self.answer(Question { read, known: None, role: Role::Operand });
        self.grow(root, questions)
    }

    /// The root is a statement, with the values in one of its operands below it.
    pub fn of_operand(mut self, name: String, operand: &Operand, by: &Execution) -> Origin {
        let mut root = Origin { name, ..Origin::default() };
        self.place_at(&mut root, by);

        let mut inputs = Inputs::default();
        self.timeline.add_inputs(operand, &[], by, &mut inputs);
        // The statement's own call has not been made yet, and is no gap.
        inputs.unrecorded.clear();
        let questions = self.questions(&mut root, inputs, by, None);
        let mut origin = self.grow(root, questions);

        // If the operand is one call, its value is the call's result.
        let is_one_call = operand.reads.is_empty() && operand.calls.len() == 1 && origin.name.ends_with(')');
        if is_one_call && let [result] = &origin.from[..] {
            origin.value = result.value.clone();
        }
        origin
    }

    /// Answers the nearest questions first, so that what a limit leaves out is the deepest.
    fn grow(&mut self, root: Origin, questions: Vec<Question>) -> Origin {
        // Each node with the index of its parent.
        let mut nodes = vec![(root, 0)];
        let mut unanswered = VecDeque::from([(0, 1, questions)]);
        while let Some((parent, depth, questions)) = unanswered.pop_front() {
            if !questions.is_empty() && (nodes.len() + questions.len() > MAX_NODES || depth > MAX_DEPTH) {
                nodes[parent]
                    .0
                    .remark("The tree is cut off here. Ask for this value's origin to go on.", Concern::None);
                continue;
            }
            for question in questions {
                let (node, further) = self.answer(question);
                unanswered.push_back((nodes.len(), depth + 1, further));
                nodes.push((node, parent));
            }
        }

        // Children come after their parents, so taking nodes from the end moves each with all that is below it.
        while nodes.len() > 1 {
            let (node, parent) = nodes.remove(nodes.len() - 1);
            nodes[parent].0.from.insert(0, node);
        }
        nodes.remove(0).0
    }

    /// Says which statement a node is about.
    pub fn place_at(&self, node: &mut Origin, execution: &Execution) {
        let source = self.timeline.code(execution.call).source;
        let statement = self.timeline.statement(execution);
        let has_own_stop = self.timeline.values(execution.call, execution.stop).is_some();
        node.stop = has_own_stop.then(|| self.timeline.recording.stops[execution.stop].id);
        node.place = Some((source.uri.clone(), statement.first_line()));
        node.statement = Some(statement.text());
    }

    /// `value` is what was made of the inputs.
    pub fn questions(&self, node: &mut Origin, inputs: Inputs, by: &Execution, value: Option<&Seen>) -> Vec<Question> {
        if !inputs.unrecorded.is_empty() {
            let names = inputs.unrecorded.join(" and ");
            if self.timeline.recording.stops.get(by.calls_from + 1).is_some_and(|next| next.is_step_into) {
                node.remark(format!("The trace did not step into {names}, so these are its inputs."), Concern::None);
            } else {
                node.remark(format!("{names} was stepped over, so what it did is not recorded."), Concern::Gap);
            }
        }
        if let Some(component) = inputs.omitted {
            node.remark(format!("The statement gives {component} no value."), Concern::Suspicious);
        }

        let mut questions = Vec::new();
        for read in inputs.reads {
            // A single value may be converted on its way, and a part of a copied structure is not.
            let is_single = read.parts.is_empty() && read.place.parts.is_empty();
            let known = if read.is_copied && !is_single { value.cloned() } else { None };
            questions.push(Question { read, known, role: Role::Operand });
        }
        questions
    }
}
