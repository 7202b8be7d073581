//! Stopping in the pass of a loop that has a certain row of its table.

use super::{BreakpointSpec, Target};
use crate::abap::statement::loops_over;
use crate::engine::{Error, Kind, Result, Source, Table};

const ROW_CONDITION: &str = "sy-tabix = ";

impl BreakpointSpec {
    /// Whether it has no terms but those that `at_row` gives.
    pub fn is_for_row(&self) -> bool {
        let row = self.condition.as_ref().and_then(|condition| condition.strip_prefix(ROW_CONDITION));
        row.is_some_and(|row| row.parse::<u64>().is_ok()) && self.hit_count.is_none() && self.log.is_none()
    }

    /// One for each loop over `table` in `source`. If the procedure around `line` has such loops, only for those.
    pub fn at_row(table: &Table, row: u64, source: &Source, line: u32) -> Result<Vec<Self>> {
        if table.is_hashed() {
            return Err(Error::invalid(
                "A loop over a hashed table counts no rows. Put a condition on the key instead.",
            ));
        }
        let name = table.name.trim_start_matches("ME->");
        let mut lines = loops_over(&source.text, name);
        if lines.is_empty() {
            lines = loops_over(&source.text, name.rsplit('>').next().unwrap_or(name));
        }
        if lines.is_empty() {
            let message =
                format!("{} has no LOOP AT {name}. Open the table where it is looped over.", source.uri.title());
            return Err(Error::new(Kind::NotFound, message));
        }
        let is_here = |other: &u32| source.procedure_at(*other) == source.procedure_at(line);
        if lines.iter().any(is_here) {
            lines.retain(is_here);
        }
        let spec = |line| Self {
            condition: Some(format!("{ROW_CONDITION}{row}")),
            ..Target::Line { source: source.uri.clone(), line }.into()
        };
        Ok(lines.into_iter().map(spec).collect())
    }
}
