//! The tree of an origin, built level by level until it is large enough.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::decisions::Decision;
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

/// A node that is still to be made.
enum Task {
    Value(Question),
    Decision(Decision),
}

/// A node of the tree while that is flat.
struct Made {
    node: Origin,
    parent: usize,
    depth: usize,
    /// Whether it is a decision, or stands below one.
    is_in_decision: bool,
}

pub struct Builder<'t, 'a> {
    pub timeline: &'t Timeline<'a>,
    /// The writes that are in the tree already, each by a place and its index.
    pub shown: FxHashSet<(Place, usize)>,
    pub ways: FxHashMap<(Place, usize), u64>,
    /// The decisions that are in the tree already, each by its stop and its statement.
    shown_decisions: FxHashSet<(usize, usize)>,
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
        Self {
            timeline,
            shown: FxHashSet::default(),
            ways: FxHashMap::default(),
            shown_decisions: FxHashSet::default(),
        }
    }

    pub fn of_value(mut self, read: Read) -> Origin {
        let (root, tasks) = self.perform(Task::Value(Question { read, known: None, role: Role::Operand }));
        self.grow(root, tasks)
    }

    pub fn of_decisions(mut self, root: Origin, decisions: Vec<Decision>) -> Origin {
        let tasks = self.tasks(Vec::new(), decisions);
        self.grow(root, tasks)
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
        let mut decisions = self.timeline.why_nothing_raised(by);
        decisions.extend(self.timeline.deciding(by));
        let tasks = self.tasks(questions, decisions);
        let mut origin = self.grow(root, tasks);

        // If the operand is one call, its value is the call's result.
        let is_one_call = operand.reads.is_empty() && operand.calls.len() == 1 && origin.name.ends_with(')');
        if is_one_call && let [result] = &origin.from[..] {
            origin.value = result.value.clone();
        }
        origin
    }

    /// Gives a node, and what is to stand below it.
    fn perform(&mut self, task: Task) -> (Origin, Vec<Task>) {
        let (node, questions, decisions) = match task {
            Task::Decision(decision) => {
                let (node, questions) = self.describe_decision(&decision);
                (node, questions, Vec::from_iter(self.timeline.deciding(&decision.at)))
            }
            Task::Value(question) => {
                // The decisions about a sum's earlier values are those about the sum.
                let is_operand = matches!(question.role, Role::Operand);
                let mut decisions = if is_operand { self.why_not_written(&question.read) } else { Vec::new() };
                let (node, questions) = self.answer(question);
                decisions.extend(self.execution_of(&node).and_then(|writer| self.timeline.deciding(&writer)));
                (node, questions, decisions)
            }
        };
        (node, self.tasks(questions, decisions))
    }

    fn execution_of(&self, node: &Origin) -> Option<Execution> {
        self.timeline.moments[self.timeline.recording.index_of(node.stop?)?]
    }

    /// A decision stands in the tree once, as high up as it can.
    fn tasks(&mut self, questions: Vec<Question>, mut decisions: Vec<Decision>) -> Vec<Task> {
        decisions.retain(|decision| self.shown_decisions.insert((decision.at.stop, decision.at.statement)));
        questions.into_iter().map(Task::Value).chain(decisions.into_iter().map(Task::Decision)).collect()
    }

    /// Makes the nearest nodes first, and the values before what is below decisions, so that a limit leaves out what
    /// is farthest.
    fn grow(&mut self, root: Origin, tasks: Vec<Task>) -> Origin {
        let mut made = vec![Made { node: root, parent: 0, depth: 0, is_in_decision: false }];
        let (mut of_values, mut of_decisions) = (VecDeque::from([(0, tasks)]), VecDeque::new());

        while let Some((parent, tasks)) = of_values.pop_front().or_else(|| of_decisions.pop_front()) {
            let depth = made[parent].depth + 1;
            if !tasks.is_empty() && (made.len() + tasks.len() > MAX_NODES || depth > MAX_DEPTH) {
                made[parent]
                    .node
                    .remark("The tree is cut off here. Ask for this value's origin to go on.", Concern::None);
                continue;
            }

            for task in tasks {
                let is_in_decision = made[parent].is_in_decision || matches!(task, Task::Decision(_));
                let (mut node, further) = self.perform(task);
                // Right code often decides by a flag that nothing has set, or by what an earlier pass has left.
                if is_in_decision && node.concern == Concern::Suspicious {
                    node.concern = Concern::None;
                }

                let queue = if is_in_decision { &mut of_decisions } else { &mut of_values };
                queue.push_back((made.len(), further));
                made.push(Made { node, parent, depth, is_in_decision });
            }
        }
        nest(made)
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

/// Children come after their parents, so taking nodes from the end moves each with all that is below it.
fn nest(mut made: Vec<Made>) -> Origin {
    while made.len() > 1 {
        let Made { node, parent, .. } = made.remove(made.len() - 1);
        let parent = &mut made[parent].node;
        let siblings = if node.outcome.is_some() { &mut parent.because } else { &mut parent.from };
        siblings.insert(0, node);
    }
    made.remove(0).node
}
