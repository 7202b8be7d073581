//! How a breakpoint finds its statement again after the source has been edited.

use serde::{Deserialize, Serialize};

use crate::engine::Source;

/// The likeness of two lines in the same procedure and between the same lines.
const SAME_SURROUNDINGS: u8 = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    text: String,
    before: String,
    after: String,
    procedure: String,
}

impl Anchor {
    pub fn new(source: &Source, line: u32) -> Self {
        let nearest =
            |lines: &mut dyn Iterator<Item = u32>| lines.map(|line| plain(source, line)).find(|text| !text.is_empty());
        let procedure = source
            .procedure_at(line)
            .map(|found| format!("{} {}", found.class.as_deref().unwrap_or_default(), found.name));
        Self {
            text: plain(source, line),
            before: nearest(&mut (1..line.min(source.line_count() + 1)).rev()).unwrap_or_default(),
            after: nearest(&mut (line.saturating_add(1)..=source.line_count())).unwrap_or_default(),
            procedure: procedure.unwrap_or_default(),
        }
    }

    /// The line that now holds the statement that stood on `line`.
    pub fn find(&self, source: &Source, line: u32) -> Option<u32> {
        let here = Self::new(source, line);
        if here == *self || self.text.is_empty() {
            return Some(line);
        }
        let same_text = (1..=source.line_count()).filter(|line| plain(source, *line) == self.text);
        let candidates = same_text.map(|candidate| (self.likeness(&Self::new(source, candidate)), candidate));
        // In another procedure, the same text alone is a coincidence.
        let best = candidates.filter(|(likeness, _)| *likeness >= 2);
        let best = best.max_by_key(|(likeness, candidate)| (*likeness, std::cmp::Reverse(candidate.abs_diff(line))));
        match best {
            Some((_, candidate)) => Some(candidate),
            // The statement was edited in place.
            None if self.likeness(&here) == SAME_SURROUNDINGS => Some(line),
            None => None,
        }
    }

    fn likeness(&self, other: &Self) -> u8 {
        3 * u8::from(self.procedure == other.procedure)
            + u8::from(self.before == other.before)
            + u8::from(self.after == other.after)
    }
}

/// The pretty printer changes letter case and indentation.
fn plain(source: &Source, line: u32) -> String {
    source.line(line).split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adt::SourceUri;

    fn source(lines: &str) -> Source {
        Source::new(SourceUri::parse("/sap/bc/adt/programs/programs/z").unwrap(), lines.replace('|', "\n"))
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
