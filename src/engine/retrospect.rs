//! Questions to a recording: how did it go, how did a variable change, and where does it part from another?

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::recording_file::NOT_SAVED;
use super::{Change, Frame, Reason, Recording, Shape, Stop, StopId};

/// One change of a variable, as seen between two stops.
pub struct Turn {
    /// Where the new value was first seen.
    pub stop: StopId,
    pub change: Change,
    /// Where the old value was last seen. If `is_exact`, this statement made the change.
    pub before: Arc<Frame>,
    pub is_exact: bool,
}

/// A row of a run's outline. Both hold indexes of stops.
#[derive(Debug, Clone, PartialEq)]
pub enum Stretch {
    Stop(usize),
    /// `passes` holds the first stop of each, and `first_pass` is the outline of the first.
    Loop {
        passes: Vec<usize>,
        first_pass: Vec<Stretch>,
    },
}

pub struct Parting {
    /// In this recording.
    pub stop: StopId,
    pub difference: String,
}

impl Recording {
    /// With `within`, only the variable of that procedure, unless it is an attribute.
    pub fn life(&self, name: &str, within: Option<&Frame>) -> Vec<Turn> {
        let mut last_seen: HashMap<(&str, String, String), (String, &Stop)> = HashMap::new();
        let mut turns = Vec::new();
        for stop in &self.stops {
            let Some((values, node)) = stop.values.get(&0).and_then(|values| Some((values, values.find(name)?))) else {
                continue;
            };
            let (top, is_attribute) = (stop.top(), node.variable.id.starts_with('{'));
            if within.is_some_and(|frame| {
                frame.program != top.program || (frame.procedure != top.procedure && !is_attribute)
            }) {
                continue;
            }
            let nodes = if node.variable.shape == Shape::Structure {
                values.parts(&node).unwrap_or_default()
            } else {
                vec![node]
            };
            for node in nodes {
                // The same name of an own attribute means another variable in each object.
                let owner = match is_attribute {
                    true if node.path.trim_start_matches("ME->").contains("->") => String::new(),
                    true => node.variable.id.to_string(),
                    false => top.procedure.to_string(),
                };
                let value = values.text(&node);
                if let Some((old, earlier)) =
                    last_seen.insert((&top.program, owner, node.path.clone()), (value.clone(), stop))
                    && old != value
                    && !old.ends_with("{…}")
                    && !value.ends_with("{…}")
                {
                    let is_next_statement =
                        stop.reason == Reason::Step && stop.is_single_step && stop.compared_with == Some(earlier.id);
                    let (change, before) = (Change { name: node.path, old, value }, earlier.frames[0].clone());
                    turns.push(Turn {
                        stop: stop.id,
                        change,
                        before,
                        is_exact: is_next_statement && stop.revision == 0,
                    });
                }
            }
        }
        turns
    }

    /// The stops in `range`, with a loop wherever the run comes back to the same place in the same call.
    pub fn outline(&self, range: Range<usize>) -> Vec<Stretch> {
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
    pub fn parting_from(&self, other: &Recording) -> Option<Parting> {
        let skipped = |recording: &Recording| self.forgotten.max(other.forgotten) - recording.forgotten;
        let (ours, theirs) = (self.stops.iter().skip(skipped(self)), other.stops.iter().skip(skipped(other)));
        let differing = ours
            .clone()
            .zip(theirs.clone())
            .find_map(|(own, their)| Some(Parting { stop: own.id, difference: difference(own, their)? }));
        differing.or_else(|| match (ours.clone().nth(theirs.len()), theirs.clone().nth(ours.len())) {
            (Some(own), _) => {
                Some(Parting { stop: own.id, difference: "The other run has no more stops from here on.".into() })
            }
            (_, Some(their)) => Some(Parting {
                stop: self.stops.back()?.id,
                difference: format!("Only the other run stops again, at {}.", their.top().position()),
            }),
            _ => None,
        })
    }
}

fn fold(next_visit: &[usize], range: Range<usize>, depth: usize) -> Vec<Stretch> {
    const MAX_DEPTH: usize = 8;
    let (mut stretches, mut index) = (Vec::new(), range.start);
    while index < range.end {
        let passes: Vec<_> =
            std::iter::successors(Some(index), |visit| Some(next_visit[*visit]).filter(|next| *next < range.end))
                .collect();
        match passes[..] {
            // The last pass is shown as it went, since it leads out of the loop.
            [first, second, .., last] if depth < MAX_DEPTH => {
                stretches.push(Stretch::Loop {
                    first_pass: fold(next_visit, first..second, depth + 1),
                    passes: passes[..passes.len() - 1].into(),
                });
                index = last;
            }
            _ => {
                stretches.push(Stretch::Stop(index));
                index += 1;
            }
        }
    }
    stretches
}

fn difference(own: &Stop, their: &Stop) -> Option<String> {
    if (&own.top().source, own.top().line) != (&their.top().source, their.top().line) {
        return Some(format!(
            "The paths part: this run is at {}, the other at {}.",
            own.top().position(),
            their.top().position()
        ));
    }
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
