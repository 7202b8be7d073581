//! A profile as an answer: how its time divides, and the user's own worst lines. Times are in microseconds.

use std::sync::Arc;

use super::{duration, lines};
use crate::abap::types::Type;
use crate::adt::profiler::{self, Event, Events, Listing};
use crate::engine::{Engine, Error, Kind, Result, SourceUri, Table};

/// Two runs of the same code differ by about this share.
const NOISE: f64 = 0.1;

pub struct Profile {
    /// What has run.
    pub subject: String,
    pub listing: Listing,
    /// The worst is first, in each of these.
    pub own: Vec<Hot>,
    pub framework: Vec<Hot>,
    pub database: Vec<Access>,
    /// With the profile of the same run before.
    pub comparison: Option<String>,
    /// What it lacks.
    pub gaps: Vec<String>,
}

/// A line, or a procedure's statements that SAP does not time one by one.
#[derive(Clone, Default)]
pub struct Hot {
    pub object: String,
    pub place: Option<(SourceUri, u32)>,
    pub procedure: String,
    /// Its code, or else SAP's word for what has happened there.
    pub text: String,
    /// For a line of the user's, with what SAP's code has done for it.
    pub net: u64,
    /// With all that it has called.
    pub gross: u64,
    pub count: u64,
    /// A classic cause of slowness that the figures show.
    pub cause: Option<String>,
}

#[derive(Clone)]
pub struct Access {
    pub table: Arc<str>,
    pub kind: Arc<str>,
    pub count: u64,
    pub time: u64,
    pub object: String,
    pub place: Option<(SourceUri, u32)>,
}

pub struct CallTree {
    events: Events,
    /// For each row, the index after the last one that it has called.
    ends: Vec<u32>,
}

impl Profile {
    pub fn share_of(&self, time: u64) -> f64 {
        (time as f64 / self.listing.total.max(1) as f64).min(1.0)
    }

    pub fn summary(&self) -> String {
        let database = (100.0 * self.share_of(self.listing.database)).round();
        let took = duration(self.listing.total);
        format!("{} took {took}: {database}% in the database, {}% in ABAP.", self.subject, 100.0 - database)
    }

    fn accesses(&self) -> u64 {
        self.database.iter().map(|access| access.count).sum()
    }

    pub fn compared_with(&self, before: &Self) -> String {
        let (was, is) = (before.listing.total.max(1), self.listing.total.max(1));
        let factor = was.max(is) as f64 / was.min(is) as f64;
        let verdict = match factor {
            _ if factor < 1.0 + NOISE => "About as fast as before".into(),
            _ if is < was => format!("{factor:.1} times as fast as before"),
            _ => format!("{factor:.1} times as slow as before"),
        };
        format!(
            "{verdict}: {} → {}, and {} → {} database accesses.",
            duration(was),
            duration(is),
            before.accesses(),
            self.accesses()
        )
    }

    pub fn database_table(&self) -> Table {
        let text = |name| (name, Type::String);
        let columns = [
            text("TABLE"),
            text("KIND"),
            ("COUNT", Type::Integer),
            ("MS", Type::Packed),
            text("OBJECT"),
            ("LINE", Type::Integer),
        ];
        let rows = self.database.iter().map(|Access { table, kind, count, time, object, place }| {
            let line = place.as_ref().map_or(0, |(_, line)| *line).to_string();
            let milliseconds = format!("{:.3}", *time as f64 / 1e3);
            vec![table.to_string(), kind.to_string(), count.to_string(), milliseconds, object.clone(), line]
        });
        Table::of_texts("Database accesses", &columns, rows.collect())
    }
}

impl CallTree {
    fn of(events: Events) -> Self {
        let mut ends = vec![events.rows.len() as u32; events.rows.len()];
        let mut open: Vec<usize> = Vec::new();
        for (index, row) in events.rows.iter().enumerate() {
            while let Some(above) = open.pop_if(|above| events.rows[*above].level >= row.level) {
                ends[above] = index as u32;
            }
            open.push(index);
        }
        Self { events, ends }
    }

    pub fn row(&self, index: usize) -> &Event {
        &self.events.rows[index]
    }

    /// With `None`, the rows that nothing has called.
    pub fn called_by(&self, index: Option<usize>) -> impl Iterator<Item = usize> {
        let (first, end) = index.map_or((0, self.ends.len()), |index| (index + 1, self.ends[index] as usize));
        let before_end = move |index: usize| (index < end).then_some(index);
        std::iter::successors(before_end(first), move |index| before_end(self.ends[*index] as usize))
    }

    pub fn place(&self, index: usize) -> Option<(SourceUri, u32)> {
        lines::line_of(&self.events.sites[self.row(index).site as usize])
    }

    pub fn is_saps(&self, index: usize) -> bool {
        lines::is_saps(&self.events.sites[self.row(index).site as usize].program)
    }
}

impl Engine {
    pub async fn call_tree(&self, profile: &Profile) -> Result<Arc<CallTree>> {
        if !profile.listing.has_call_tree {
            return Err(Error::new(Kind::NotFound, "This profile is summed up by line, so it has no call tree."));
        }
        let events = self.core.control.call(profiler::call_tree(&profile.listing.id)).await.map_err(|error| {
            let error = Error::from(error);
            Error {
                message: format!("The call tree cannot be read. {error} A run with less data has a smaller one."),
                ..error
            }
        })?;
        Ok(CallTree::of(events).into())
    }
}
