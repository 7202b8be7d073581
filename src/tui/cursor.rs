//! A position in a list, and the part of the list that is in view.

use std::ops::Range;

#[derive(Debug, Clone, Copy, Default)]
pub struct Cursor {
    pub at: usize,
    top: usize,
    /// Keeps to the last row as the list grows.
    pub follows: bool,
}

impl Cursor {
    pub fn following() -> Self {
        Self { follows: true, ..Self::default() }
    }

    pub fn move_by(&mut self, rows: isize, length: usize) {
        let last = length.saturating_sub(1);
        self.at = self.index(length).saturating_add_signed(rows).min(last);
        self.follows = false;
    }

    pub fn index(&self, length: usize) -> usize {
        if self.follows { length.saturating_sub(1) } else { self.at.min(length.saturating_sub(1)) }
    }

    /// Scrolls as little as keeps `margin` rows around the cursor in view. After a far jump it is centred.
    pub fn view(&mut self, length: usize, height: usize, margin: usize) -> Range<usize> {
        let (at, margin) = (self.index(length), margin.min(height.saturating_sub(1) / 2));
        if at + 1 < self.top || at > self.top + height {
            self.top = at.saturating_sub(height / 2);
        }
        self.top = self.top.min(at.saturating_sub(margin)).max((at + margin + 1).saturating_sub(height));
        self.top = self.top.min(length.saturating_sub(height));
        self.top..(self.top + height).min(length)
    }

    pub fn top(&self) -> usize {
        self.top
    }
}
