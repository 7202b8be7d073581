//! Which row of one table is which of another, when rows have been changed, inserted and removed.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// After this, the pairing is rougher, and lists more differences than it must.
const MAX_TIME: Duration = Duration::from_secs(2);
const MAX_KEYS: usize = 4;

/// A row's cells, each as a number that equal values share.
pub type Cells = Vec<usize>;

/// The places of the rows that belong together, rising on both sides.
pub fn pair(a: &[Cells], b: &[Cells]) -> Vec<(usize, usize)> {
    let mut pairing = Pairing { a, b, pairs: Vec::new(), deadline: Instant::now() + MAX_TIME };
    pairing.pair_by(None, 0..a.len(), 0..b.len(), 0);
    pairing.pairs
}

struct Pairing<'a> {
    a: &'a [Cells],
    b: &'a [Cells],
    pairs: Vec<(usize, usize)>,
    deadline: Instant,
}

impl Pairing<'_> {
    /// Pairs the rows that agree in this column, or in all columns if none is given.
    fn pair_by(&mut self, column: Option<usize>, a: Range<usize>, b: Range<usize>, depth: usize) {
        let (old, new) = (keys(&self.a[a.clone()], column), keys(&self.b[b.clone()], column));
        let (mut next_a, mut next_b) = (a.start, b.start);
        for operation in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(self.deadline)) {
            let (DiffTag::Equal, old, new) = operation.as_tag_tuple() else { continue };
            self.pair_leftovers(next_a..a.start + old.start, next_b..b.start + new.start, depth);
            (next_a, next_b) = (a.start + old.end, b.start + new.end);
            self.pairs.extend((a.start + old.start..next_a).zip(b.start + new.start..next_b));
        }
        self.pair_leftovers(next_a..a.end, next_b..b.end, depth);
    }

    /// Pairs rows that differ. With no key to tell them by, they go by their places if both sides have as many.
    fn pair_leftovers(&mut self, a: Range<usize>, b: Range<usize>, depth: usize) {
        if a.is_empty() || b.is_empty() {
            return;
        }
        let key = if depth < MAX_KEYS { self.key(&a, &b) } else { None };
        match key {
            Some(column) => self.pair_by(Some(column), a, b, depth + 1),
            None if a.len() == b.len() => self.pairs.extend(a.zip(b)),
            None => {}
        }
    }

    /// SAP does not tell a table's key. This is the first column with the most values that stand once on each side.
    fn key(&self, a: &Range<usize>, b: &Range<usize>) -> Option<usize> {
        // Of several with the same score, the last that is looked at wins.
        let columns = (0..self.a[a.start].len()).rev();
        let scores =
            columns.map(|column| (column, values_once_on_each_side(&self.a[a.clone()], &self.b[b.clone()], column)));
        scores.filter(|(_, score)| *score > 0).max_by_key(|(_, score)| *score).map(|(column, _)| column)
    }
}

fn values_once_on_each_side(a: &[Cells], b: &[Cells], column: usize) -> usize {
    let mut counts: HashMap<usize, [usize; 2]> = HashMap::new();
    for (side, rows) in [a, b].into_iter().enumerate() {
        for row in rows {
            counts.entry(row[column]).or_default()[side] += 1;
        }
    }
    counts.values().filter(|count| **count == [1, 1]).count()
}

/// What the rows are compared by: one column, or all.
fn keys(rows: &[Cells], column: Option<usize>) -> Vec<&[usize]> {
    rows.iter().map(|row| column.map_or(&row[..], |column| &row[column..=column])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inserted_row_is_found_although_every_row_has_changed() {
        let a: Vec<Cells> = (0..300).map(|id| vec![0, id, 1]).collect();
        let mut b: Vec<Cells> = (0..300).map(|id| vec![0, id, 2]).collect();
        b.insert(100, vec![0, 999, 2]);
        let expected: Vec<_> = (0..300).map(|place| (place, place + usize::from(place >= 100))).collect();
        assert_eq!(pair(&a, &b), expected);
    }
}
