//! How a line is found again after its source has been edited.

use serde::{Deserialize, Serialize};

use super::SourceModel;

/// What a likeness counts: the same procedure, and each of the two lines around.
const SAME_PROCEDURE: u8 = 3;
const SAME_NEIGHBOUR: u8 = 1;
const SAME_SURROUNDINGS: u8 = SAME_PROCEDURE + 2 * SAME_NEIGHBOUR;

/// A line by its text and its surroundings. Users' state files hold these.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    text: String,
    /// The nearest lines that are not blank.
    before: String,
    after: String,
    procedure: String,
}

impl Anchor {
    pub fn new(source: &SourceModel, line: u32) -> Self {
        let procedure = match source.procedure_at(line) {
            Some(found) => format!("{} {}", found.class.as_deref().unwrap_or_default(), found.name),
            None => String::new(),
        };
        Self {
            text: plain(source, line),
            before: first_filled(source, (1..line.min(source.line_count() + 1)).rev()),
            after: first_filled(source, line.saturating_add(1)..=source.line_count()),
            procedure,
        }
    }

    /// The line that now holds the statement that stood on `line`.
    pub fn find(&self, source: &SourceModel, line: u32) -> Option<u32> {
        let here = Self::new(source, line);
        if here == *self || self.text.is_empty() {
            return Some(line);
        }

        let same_text = (1..=source.line_count()).filter(|candidate| plain(source, *candidate) == self.text);
        let rated = same_text.map(|candidate| (self.likeness(&Self::new(source, candidate)), candidate));
        // In another procedure, the same text is a coincidence unless both neighbours have come along.
        let likely = rated.filter(|(likeness, _)| *likeness >= 2 * SAME_NEIGHBOUR);
        let best = likely.max_by_key(|(likeness, candidate)| (*likeness, std::cmp::Reverse(candidate.abs_diff(line))));
        if let Some((_, candidate)) = best {
            return Some(candidate);
        }

        let was_edited_in_place = self.likeness(&here) == SAME_SURROUNDINGS;
        was_edited_in_place.then_some(line)
    }

    fn likeness(&self, other: &Self) -> u8 {
        SAME_PROCEDURE * u8::from(self.procedure == other.procedure)
            + SAME_NEIGHBOUR * u8::from(self.before == other.before)
            + SAME_NEIGHBOUR * u8::from(self.after == other.after)
    }
}

fn first_filled(source: &SourceModel, lines: impl Iterator<Item = u32>) -> String {
    lines.map(|line| plain(source, line)).find(|text| !text.is_empty()).unwrap_or_default()
}

/// The pretty printer changes letter case and indentation.
fn plain(source: &SourceModel, line: u32) -> String {
    source.line(line).split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(lines: &str) -> SourceModel {
        SourceModel::parse(lines.replace('|', "\n"))
    }

    #[test]
    fn follows_its_own_statement_and_no_twin() {
        let anchor = Anchor::new(&source("FORM a.|x = 1.|y = 2.|x = 1.|z = 3.|ENDFORM.|FORM b.|x = 1.|ENDFORM."), 4);
        let cases = [
            ("* new|FORM a.|  X = 1.|  Y = 2.||  X  = 1.|  Z = 3.|ENDFORM.", Some(6)),
            ("FORM b.|x = 1.|ENDFORM.|FORM a.|y = 2.|x = 1.|ENDFORM.", Some(6)),
            ("FORM a.|w = 0.|y = 2.|x = 9.|z = 3.|ENDFORM.", Some(4)),
            ("FORM a.|y = 2.|ENDFORM.|FORM b.|x = 1.|ENDFORM.", None),
        ];
        for (edited, expected) in cases {
            assert_eq!(anchor.find(&source(edited), 4), expected, "{edited}");
        }
    }
}
