//! The tree of an origin, built level by level until it is large enough.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::decisions::{Decision, Way};
use super::places::Place;
use super::reads::{Inputs, Read, Seen};
use super::timeline::{Execution, Timeline};
use super::{Concern, Origin};
use crate::abap::flow::{Form, Operand};
use crate::abap::source::{Branch, StatementKind};

const MAX_NODES: usize = 400;
const MAX_DEPTH: usize = 40;
/// From so many nodes of one statement on, further ones are equally far back in the queue.
const MAX_COUNTED_REPEATS: usize = 3;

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
    /// What is to stand below it.
    tasks: Vec<Task>,
}

pub struct Builder<'t, 'a> {
    pub timeline: &'t Timeline<'a>,
    /// The writes that are in the tree already, each by a place and its index.
    pub shown: FxHashSet<(Place, usize)>,
    pub ways: FxHashMap<(Place, usize), u64>,
    /// The decisions that are in the tree already, by their keys.
    shown_decisions: FxHashSet<(usize, usize, Option<usize>)>,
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

    /// `known` is its value, if that was worked out. `decisions` stand before those that are found for it.
    pub fn of_value(mut self, read: Read, known: Option<Seen>, decisions: Vec<Decision>) -> Origin {
        let mut first = self.tasks(Vec::new(), decisions);
        let (root, tasks) = self.perform(Task::Value(Question { read, known, role: Role::Operand }));
        first.extend(tasks);
        self.grow(root, first)
    }

    /// The root is a statement, with all its values below it.
    pub fn of_statement(self, by: &Execution) -> Origin {
        let operand = super::all_values(self.timeline.flow(by));
        self.of_operand(String::new(), &operand, by)
    }

    pub fn of_decisions(mut self, root: Origin, decisions: Vec<Decision>) -> Origin {
        let tasks = self.tasks(Vec::new(), decisions);
        self.grow(root, tasks)
    }

    /// The root is a statement, with the values in one of its operands below it.
    pub fn of_operand(mut self, name: String, operand: &Operand, by: &Execution) -> Origin {
        let timeline = self.timeline;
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
        let is_one_call = matches!(operand.form, Form::Result) && timeline.result(by, operand.calls[0]).is_some();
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
                (node, questions, self.decisions_behind(&decision))
            }
            Task::Value(question) => {
                // The decisions about a sum's earlier values are those about the sum.
                let is_operand = matches!(question.role, Role::Operand);
                let mut decisions = Vec::new();
                if is_operand {
                    decisions = self.why_not_written(&question.read);
                    decisions.extend(self.reorders_of(&question.read));
                }

                let (node, questions) = self.answer(question);
                if let Some(writer) = self.execution_of(&node) {
                    decisions.splice(0..0, self.timeline.conds_of(&writer));
                    decisions.extend(self.timeline.deciding(&writer));
                }
                (node, questions, decisions)
            }
        };
        (node, self.tasks(questions, decisions))
    }

    /// The parts of a `COND` or a `CASE` stand below their statement, which has the decisions that led there.
    fn decisions_behind(&self, decision: &Decision) -> Vec<Decision> {
        let timeline = self.timeline;
        let is_when = timeline.statement(&decision.at).kind() == StatementKind::Branch(Branch::When);
        if is_when || matches!(decision.way, Way::Cond(..)) {
            return Vec::new();
        }

        let mut decisions = Vec::from_iter(timeline.deciding(&decision.at));
        if let Way::Chosen(outcome) = decision.way {
            decisions.extend(timeline.whens_of(&decision.at, outcome));
        }
        decisions
    }

    fn execution_of(&self, node: &Origin) -> Option<Execution> {
        self.timeline.moments[self.timeline.recording.index_of(node.stop?)?]
    }

    /// A decision stands in the tree once, as high up as it can.
    fn tasks(&mut self, questions: Vec<Question>, mut decisions: Vec<Decision>) -> Vec<Task> {
        decisions.retain(|decision| self.shown_decisions.insert(decision.key()));
        questions.into_iter().map(Task::Value).chain(decisions.into_iter().map(Task::Decision)).collect()
    }

    /// Goes on below the statements that are new to the tree first, and among those below the nearest values, so that
    /// a limit leaves out what is repeated or far.
    fn grow(&mut self, root: Origin, tasks: Vec<Task>) -> Origin {
        let mut made = vec![Made { node: root, parent: 0, depth: 0, is_in_decision: false, tasks }];
        let mut queue = BinaryHeap::from([Reverse((0, false, 0))]);
        let mut repeats = FxHashMap::default();

        while let Some(Reverse((_, _, parent))) = queue.pop() {
            let (depth, tasks) = (made[parent].depth + 1, std::mem::take(&mut made[parent].tasks));
            if !tasks.is_empty() && (made.len() + tasks.len() > MAX_NODES || depth > MAX_DEPTH) {
                made[parent]
                    .node
                    .remark("The tree is cut off here. Ask for this value's origin to go on.", Concern::None);
                continue;
            }

            for task in tasks {
                let is_in_decision = made[parent].is_in_decision || matches!(task, Task::Decision(_));
                let (mut node, tasks) = self.perform(task);
                // Right code often decides by a flag that nothing has set, or by what an earlier pass has left.
                if is_in_decision && node.concern == Concern::Suspicious {
                    node.concern = Concern::Odd;
                }

                let seen: &mut usize = repeats.entry((node.place.clone(), node.outcome.is_some())).or_default();
                queue.push(Reverse(((*seen).min(MAX_COUNTED_REPEATS), is_in_decision, made.len())));
                *seen += 1;
                made.push(Made { node, parent, depth, is_in_decision, tasks });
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
