//! Which rows of a call tree are in view.

use std::collections::HashSet;
use std::sync::Arc;

use crate::engine::CallTree;
use crate::tui::panes::list::Branch;

/// The way down is opened for as long as one call has this share of its caller's time.
const MAIN_SHARE: f64 = 0.3;
/// Deeper rows would leave no room for their text.
const MAX_INDENT: usize = 30;

pub struct ShownTree {
    pub calls: Arc<CallTree>,
    /// Below the frames of SAP's that only lead to the user's code.
    top: Option<usize>,
    open: HashSet<usize>,
    /// In their order on the screen.
    pub rows: Vec<(usize, Branch)>,
}

impl ShownTree {
    pub fn new(calls: Arc<CallTree>) -> Self {
        let slowest_below = |above: Option<usize>| {
            let slowest = calls.called_by(above).max_by_key(|index| calls.row(*index).gross)?;
            let least = above.map_or(0.0, |above| MAIN_SHARE * calls.row(above).gross as f64);
            (calls.row(slowest).gross as f64 >= least).then_some(slowest)
        };
        let path: Vec<usize> =
            std::iter::successors(slowest_below(None), |above| slowest_below(Some(*above))).collect();

        // A row stands where its call is made, so the first call of the user's code is still SAP's.
        let first_own = path.iter().position(|index| !calls.is_saps(*index));
        let top = first_own.and_then(|first| first.checked_sub(2)).map(|above| path[above]);
        let mut tree = Self { calls, top, open: path.into_iter().collect(), rows: Vec::new() };
        tree.lay_out();
        tree
    }

    pub fn set_open(&mut self, index: usize, is_open: bool) {
        if is_open {
            self.open.insert(index);
        } else {
            self.open.remove(&index);
        }
        self.lay_out();
    }

    /// The slowest call stands first among those of one caller.
    fn lay_out(&mut self) {
        let slowest_last = |above, depth: usize| {
            let mut called: Vec<(usize, usize)> = self.calls.called_by(above).map(|index| (index, depth)).collect();
            called.sort_by_key(|(index, _)| (self.calls.row(*index).gross, std::cmp::Reverse(*index)));
            called
        };

        let (mut rows, mut unvisited) = (Vec::new(), slowest_last(self.top, 0));
        while let Some((index, depth)) = unvisited.pop() {
            let is_open = self.calls.called_by(Some(index)).next().map(|_| self.open.contains(&index));
            rows.push((index, Branch { depth: depth.min(MAX_INDENT), is_open }));
            if is_open == Some(true) {
                unvisited.extend(slowest_last(Some(index), depth + 1));
            }
        }
        self.rows = rows;
    }
}
