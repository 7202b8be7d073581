//! Questions to a recording: how did it go, how did a variable change, and where does it part from another?

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::Recording;
use super::file::NOT_SAVED;
use crate::engine::breakpoints::Anchor;
use crate::engine::{
    Change, Frame, GLOBALS, LOCALS, ME, NEARBY, Node, PARAMETERS, Reason, Shape, Stop, StopId, Values,
};

/// One change of a variable, as seen between two stops.
pub struct SeenChange {
    /// Where the new value was first seen.
    pub stop: StopId,
    pub change: Change,
    /// Where the old value was last seen. If `is_exact`, this statement made the change.
    pub before: Arc<Frame>,
    pub is_exact: bool,
}

/// A row of a run's outline. Both hold indexes of stops.
#[derive(Debug, Clone, PartialEq)]
pub enum OutlineRow {
    Stop(usize),
    /// `passes` holds the first stop of each, and `first_pass` is the outline of the first.
    Loop {
        passes: Vec<usize>,
        first_pass: Vec<OutlineRow>,
    },
}

pub struct Divergence {
    /// In this recording.
    pub stop: StopId,
    pub difference: String,
}

/// The same name means another variable in each object, and at each depth of a recursion.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Owner<'a> {
    Call { procedure: &'a str, depth: usize },
    Object(String),
    Program,
}

impl<'a> Owner<'a> {
    fn of(name: &str, stop: &'a Stop, values: &Values) -> Self {
        let root = name.split(['-', '[']).next().unwrap_or(name);
        let is_in = |scope| values.members(scope).is_some_and(|members| members.iter().any(|node| node.path == root));
        let call = Self::Call { procedure: &stop.top().procedure, depth: stop.frames.len() };
        if root != ME && (is_in(LOCALS) || is_in(PARAMETERS)) {
            return call;
        }
        match values.find(ME) {
            Some(me) if root == ME || values.find(&format!("{ME}->{root}")).is_some() => {
                Self::Object(me.variable.value.clone())
            }
            _ if is_in(NEARBY) || is_in(GLOBALS) => Self::Program,
            _ => call,
        }
    }
}

impl Recording {
    /// With `within`, only the variable that the name means in that frame's procedure.
    pub fn changes_of(&self, name: &str, within: Option<&Frame>) -> Vec<SeenChange> {
        let mut last_seen: HashMap<(&str, Owner, String), (Node, &Values, &Stop)> = HashMap::new();
        let mut changes = Vec::new();
        for stop in &self.stops {
            let Some(values) = stop.values.get(&0) else { continue };
            let Ok(node) = values.value_of(name) else { continue };
            let top = stop.top();
            let owner = Owner::of(name, stop, values);
            let is_local = matches!(owner, Owner::Call { .. });
            if within
                .is_some_and(|frame| frame.program != top.program || (is_local && frame.procedure != top.procedure))
            {
                continue;
            }
            let is_structure = node.variable.shape == Shape::Structure;
            for node in if is_structure { values.parts(&node).unwrap_or_default() } else { vec![node] } {
                let key = (top.program.as_str(), owner.clone(), node.path.clone());
                let Some((old, old_values, earlier)) = last_seen.insert(key, (node.clone(), values, stop)) else {
                    continue;
                };
                if !values.differs(&node, old_values, &old) {
                    continue;
                }
                let is_next_statement =
                    stop.reason == Reason::Step && stop.is_single_step && stop.compared_with == Some(earlier.id);
                changes.push(SeenChange {
                    stop: stop.id,
                    change: Change { old: old_values.text(&old), value: values.text(&node), name: node.path },
                    before: earlier.frames[0].clone(),
                    is_exact: is_next_statement && stop.revision == 0,
                });
            }
        }
        changes
    }

    /// The stops in `range`, with a loop wherever the run comes back to the same place in the same call.
    pub fn outline(&self, range: Range<usize>) -> Vec<OutlineRow> {
        let mut next_visit = vec![usize::MAX; self.stops.len()];
        let mut later = HashMap::new();
        for index in range.clone().rev() {
            let place: Vec<_> =
                self.stops[index].frames.iter().map(|frame| (frame.line, &frame.procedure, &frame.program)).collect();
            next_visit[index] = later.insert(place, index).unwrap_or(usize::MAX);
        }
        fold(&next_visit, range, 0)
    }

    /// The first stop at which the path or a value differs. Only what was read in both runs can be compared.
    pub fn divergence_from(&self, other: &Recording) -> Option<Divergence> {
        let skipped = |recording: &Recording| self.forgotten.max(other.forgotten) - recording.forgotten;
        let mut theirs = other.stops.iter().skip(skipped(other));
        let mut same_places = HashMap::new();
        for own in self.stops.iter().skip(skipped(self)) {
            let Some(their) = theirs.next() else {
                return Some(Divergence {
                    stop: own.id,
                    difference: "The other run has no more stops from here on.".into(),
                });
            };
            let (here, there) = (own.top(), their.top());
            let place = same_places.entry((&here.source, here.line, there.line));
            if here.source != there.source || !*place.or_insert_with(|| self.is_same_statement(here, other, there)) {
                let difference =
                    format!("The paths part: this run is at {}, the other at {}.", here.position(), there.position());
                return Some(Divergence { stop: own.id, difference });
            }
            if let Some(difference) = differing_values(own, their) {
                return Some(Divergence { stop: own.id, difference });
            }
        }
        let difference = format!("Only the other run stops again, at {}.", theirs.next()?.top().position());
        Some(Divergence { stop: self.stops.back()?.id, difference })
    }

    /// A fix between two runs moves the lines below it, and may rewrite a statement.
    fn is_same_statement(&self, here: &Frame, other: &Recording, there: &Frame) -> bool {
        let sources = here.source.as_ref().and_then(|uri| self.source(uri).zip(other.source(uri)));
        let Some((own, their)) = sources.filter(|(own, their)| own.text != their.text) else {
            return here.line == there.line;
        };
        match Anchor::new(&their, there.line).find(&own, there.line) {
            Some(line) => line == here.line,
            None => here.procedure == there.procedure && Anchor::new(&own, here.line).find(&their, here.line).is_none(),
        }
    }
}

fn fold(next_visit: &[usize], range: Range<usize>, depth: usize) -> Vec<OutlineRow> {
    const MAX_DEPTH: usize = 8;
    let (mut rows, mut index) = (Vec::new(), range.start);
    while index < range.end {
        let passes: Vec<_> =
            std::iter::successors(Some(index), |visit| Some(next_visit[*visit]).filter(|next| *next < range.end))
                .collect();
        match passes[..] {
            // The last pass is shown as it went, since it leads out of the loop.
            [first, second, .., last] if depth < MAX_DEPTH => {
                rows.push(OutlineRow::Loop {
                    first_pass: fold(next_visit, first..second, depth + 1),
                    passes: passes[..passes.len() - 1].into(),
                });
                index = last;
            }
            _ => {
                rows.push(OutlineRow::Stop(index));
                index += 1;
            }
        }
    }
    rows
}

fn differing_values(own: &Stop, their: &Stop) -> Option<String> {
    // Objects are numbered anew in each run.
    let class = |text: &str| text.strip_prefix("{O:").and_then(|rest| Some(rest.split_once(' ')?.1.to_owned()));
    let changes = own.values.get(&0)?.changes_since(their.values.get(&0)?).into_iter();
    let changes = changes.filter(|change| class(&change.old).is_none_or(|old| Some(old) != class(&change.value)));
    let changes = changes.filter(|change| ![&change.old, &change.value].iter().any(|text| text.contains(NOT_SAVED)));
    let texts: Vec<_> = changes
        .take(3)
        .map(|Change { name, old, value }| format!("{name} is {value} here, and {old} in the other run."))
        .collect();
    Some(texts.join(" ")).filter(|text| !text.is_empty())
}
