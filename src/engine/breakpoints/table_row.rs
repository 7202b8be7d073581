//! Stopping in the pass of a loop that has a certain row of its table.

use super::{BreakpointSpec, Target};
use crate::abap::path::Path;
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

        let name = Path::new(table.name.as_str()).without_me();
        let mut lines = source.loops_over(&name);
        // The class that has an attribute loops over it by its own name.
        if lines.is_empty() {
            lines = source.loops_over(&name.behind_last_reference());
        }
        if lines.is_empty() {
            let message =
                format!("{} has no LOOP AT {name}. Open the table where it is looped over.", source.uri.title());
            return Err(Error::new(Kind::NotFound, message));
        }

        let here = source.procedure_at(line);
        if lines.iter().any(|other| source.procedure_at(*other) == here) {
            lines.retain(|other| source.procedure_at(*other) == here);
        }

        let condition = Some(format!("{ROW_CONDITION}{row}"));
        let targets = lines.into_iter().map(|line| Target::Line { source: source.uri.clone(), line });
        Ok(targets.map(|target| Self { condition: condition.clone(), ..target.into() }).collect())
    }
}
