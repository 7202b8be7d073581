//! Questions to a recording: how did it go, and where does it part from another?

use std::collections::HashMap;
use std::ops::Range;

use super::Recording;
use super::file::NOT_SAVED;
use crate::engine::breakpoints::Anchor;
use crate::engine::{Change, Frame, Stop, StopId};

/// A row of a run's outline. Both hold indexes of stops.
#[derive(Debug, Clone, PartialEq)]
pub enum OutlineRow {
    Stop(usize),
    /// Passes that take the same path. `passes` holds the first stop of each, and `first_pass` is the outline of the first.
    Loop {
        /// Which pass of its loop the first one is, counted from 1.
        first_number: usize,
        passes: Vec<usize>,
        first_pass: Vec<OutlineRow>,
    },
}

pub struct Divergence {
    /// In this recording.
    pub stop: StopId,
    pub difference: String,
}

impl Recording {
    /// The stops in `range`, with a loop wherever the run comes back to the same place in the same call.
    pub fn outline(&self, range: Range<usize>) -> Vec<OutlineRow> {
        let mut next_visit = vec![usize::MAX; self.stops.len()];
        let mut places = vec![0; self.stops.len()];
        let mut later = HashMap::new();
        for index in range.clone().rev() {
            let place: Vec<_> =
                self.stops[index].frames.iter().map(|frame| (frame.line, &frame.procedure, &frame.program)).collect();
            next_visit[index] = later.insert(place, index).unwrap_or(usize::MAX);
            // A place goes by the index of its last visit.
            places[index] = places.get(next_visit[index]).copied().unwrap_or(index);
        }
        fold(&next_visit, &places, range, 0)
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
                let mut difference =
                    format!("The paths differ: this run is at {}, the other at {}.", here.position(), there.position());
                let is_lacking = |uri| self.source(uri).and(other.source(uri)).is_none();
                if here.source == there.source && here.source.as_ref().is_some_and(is_lacking) {
                    difference += " One of them lacks that source, so an edit may just have moved the line.";
                }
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

fn fold(next_visit: &[usize], places: &[usize], range: Range<usize>, depth: usize) -> Vec<OutlineRow> {
    const MAX_DEPTH: usize = 8;
    if depth == MAX_DEPTH {
        return range.map(OutlineRow::Stop).collect();
    }
    let (mut rows, mut index) = (Vec::new(), range.start);
    while index < range.end {
        let visits: Vec<_> =
            std::iter::successors(Some(index), |visit| Some(next_visit[*visit]).filter(|next| *next < range.end))
                .collect();
        let [_, _, .., last] = visits[..] else {
            rows.push(OutlineRow::Stop(index));
            index += 1;
            continue;
        };
        let passes: Vec<_> = visits.windows(2).map(|pair| pair[0]..pair[1]).collect();
        let mut first_number = 1;
        for equal in passes.chunk_by(|one, next| places[one.clone()] == places[next.clone()]) {
            let first_pass = fold(next_visit, places, equal[0].clone(), depth + 1);
            if equal.len() == 1 {
                rows.extend(first_pass);
            } else {
                rows.push(OutlineRow::Loop {
                    first_number,
                    passes: equal.iter().map(|pass| pass.start).collect(),
                    first_pass,
                });
            }
            first_number += equal.len();
        }
        // The last pass is shown as it went, since it leads out of the loop.
        index = last;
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
