//! A position in a list, and the part of the list that is in view.

use std::ops::Range;

#[derive(Debug, Clone, Copy, Default)]
pub struct Cursor {
    /// The list may have shrunk since this was set, so `index` bounds it.
    at: usize,
    top: usize,
    /// The cursor keeps to the last row as the list grows.
    follows: bool,
}

impl Cursor {
    pub fn go_to(&mut self, index: usize) {
        self.at = index;
        self.follows = false;
    }

    /// Goes to the last row, and stays there as the list grows.
    pub fn follow(&mut self) {
        self.follows = true;
    }

    pub fn move_by(&mut self, rows: isize, length: usize) {
        self.go_to(self.index(length).saturating_add_signed(rows).min(length.saturating_sub(1)));
    }

    pub fn index(&self, length: usize) -> usize {
        let last = length.saturating_sub(1);
        if self.follows { last } else { self.at.min(last) }
    }

    /// Scrolls as little as keeps `margin` rows around the cursor in view. After a far jump the cursor is centred.
    pub fn view(&mut self, length: usize, height: usize, margin: usize) -> Range<usize> {
        let at = self.index(length);
        let margin = margin.min(height.saturating_sub(1) / 2);
        if at + 1 < self.top || at > self.top + height {
            self.top = at.saturating_sub(height / 2);
        }

        // The margin above and below is kept, but the view never goes past the end of the list.
        self.top = self.top.min(at.saturating_sub(margin)).max((at + margin + 1).saturating_sub(height));
        self.top = self.top.min(length.saturating_sub(height));
        self.top..(self.top + height).min(length)
    }

    /// For rows of unequal height, whose view the caller has corrected.
    pub fn scroll_to(&mut self, top: usize) {
        self.top = top;
    }

    /// The index of the first row in view.
    pub fn top(&self) -> usize {
        self.top
    }
}
