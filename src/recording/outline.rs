//! How a recorded run went, with its loops folded.

use std::collections::HashMap;
use std::ops::Range;

use super::Recording;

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
}

/// A place that the run comes to three times or more heads a loop. Passes in a row that take one path become one row.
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
