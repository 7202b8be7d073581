//! Finding a text or a name in the open source.

use std::ops::Range;

use super::SourcePane;
use crate::tui::context::Context;

pub(super) struct Search {
    /// In lower case.
    text: String,
    /// A name is not found inside a longer one.
    is_name: bool,
}

impl Search {
    /// The bytes of each match in a line.
    pub fn matches(&self, line: &str) -> Vec<Range<usize>> {
        let is_of_name = |letter: char| letter.is_alphanumeric() || letter == '_';
        let mut found = Vec::new();
        // A few letters change their length in lower case, and the bytes must stay those of the line.
        let lower = Some(line.to_lowercase()).filter(|lower| lower.len() == line.len());
        for (start, text) in lower.unwrap_or_else(|| line.to_ascii_lowercase()).match_indices(&self.text) {
            let end = start + text.len();
            if !line.is_char_boundary(start) || !line.is_char_boundary(end) {
                continue;
            }
            if !self.is_name || !(line[..start].ends_with(is_of_name) || line[end..].starts_with(is_of_name)) {
                found.push(start..end);
            }
        }
        found
    }

    fn is_in(&self, line: &str) -> bool {
        if self.is_name { !self.matches(line).is_empty() } else { line.to_lowercase().contains(&self.text) }
    }
}

impl SourcePane {
    pub fn search_for(&mut self, text: &str) {
        self.search = Some(Search { text: text.to_lowercase(), is_name: false });
    }

    pub fn search_for_name(&mut self, name: &str) {
        self.search = Some(Search { text: name.to_lowercase(), is_name: true });
    }

    pub fn has_search(&self) -> bool {
        self.search.is_some()
    }

    /// Tells whether there was a search.
    pub fn end_search(&mut self) -> bool {
        self.search.take().is_some()
    }

    /// Moves to the nearest line that has the text of the search, and wraps around at either end.
    pub fn go_to_match(&mut self, cx: &Context, forward: bool, includes_cursor_line: bool) {
        let (Some(source), Some(search)) = (self.source(), &self.search) else { return };

        let count = source.line_count();
        let here = self.line() - 1;
        let nearest = u32::from(!includes_cursor_line);
        let mut indexes = (nearest..nearest + count)
            .map(|distance| (here + if forward { distance } else { count - distance }) % count);
        let Some(index) = indexes.find(|index| search.is_in(source.line(index + 1))) else {
            return cx.complain(format!("`{}` is not in this source.", search.text));
        };

        let found = search.matches(source.line(index + 1)).into_iter().next();
        let name = if search.is_name { found } else { None };
        self.cursor.go_to(index as usize);
        if let Some(name) = name {
            self.place_at(name.start);
        }
    }
}
