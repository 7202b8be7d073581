//! What the engine remembers about tables between two calls.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::summary::{Among, Findings, Questions, Survey};
use super::{Filter, FromRows, Table};
use crate::engine::{At, Engine, Error, Kind, Result};

const MAX_SURVEYS: usize = 3;

#[derive(Default)]
pub struct Tables {
    /// The ids of the tables that SAP has given no page of.
    pub(super) unpaged: Mutex<HashSet<String>>,
    /// The latest is last.
    surveys: Mutex<Vec<(Subject, Progress)>>,
}

/// What a survey is about.
#[derive(PartialEq)]
struct Subject {
    at: At,
    /// The stop's revision, which rises when a value is written.
    revision: u32,
    table: String,
    filter: Option<String>,
    questions: Questions,
}

enum Progress {
    Begun(Box<Survey>),
    Complete(FromRows<Arc<Findings>>),
}

impl Tables {
    /// Also forgets the surveys of other stops and revisions.
    fn take(&self, subject: &Subject) -> Option<Progress> {
        let mut surveys = self.surveys.lock();
        surveys.retain(|(known, _)| known.at.stop == subject.at.stop && known.revision == subject.revision);
        let place = surveys.iter().position(|(known, _)| known == subject)?;
        Some(surveys.remove(place).1)
    }

    fn keep(&self, subject: Subject, progress: Progress) {
        let mut surveys = self.surveys.lock();
        surveys.push((subject, progress));
        if surveys.len() > MAX_SURVEYS {
            surveys.remove(0);
        }
    }
}

impl Engine {
    /// For a caller that has no state and little time. The same questions get the same findings with no request, until
    /// the run moves or a value is written. A survey that `give_up` has ended goes on at the next call.
    pub async fn survey(
        &self,
        at: At,
        table: &Table,
        filter: Option<&str>,
        questions: Questions,
        give_up: Instant,
    ) -> Result<FromRows<Arc<Findings>>> {
        let kept = &self.core.tables;
        let revision = self.stop(at.stop)?.revision;
        let subject = Subject { at, revision, table: table.name.clone(), filter: filter.map(Into::into), questions };
        let mut survey = match kept.take(&subject) {
            Some(Progress::Complete(findings)) => {
                kept.keep(subject, Progress::Complete(findings.clone()));
                return Ok(findings);
            }
            Some(Progress::Begun(survey)) => *survey,
            None => {
                let filter = filter.map(|text| Filter::parse(text, table)).transpose()?;
                self.begin_survey(table, &subject.questions, filter.map_or(Among::All, Among::Matches)).await?
            }
        };

        while !survey.is_complete() {
            survey.read_page().await?;
            if !survey.is_complete() && Instant::now() >= give_up {
                let (done, total) = (survey.done(), table.total());
                kept.keep(subject, Progress::Begun(survey.into()));
                let message = format!("{done} of {total} rows have been read. Ask the same again to go on from there.");
                return Err(Error::new(Kind::Busy, message));
            }
        }

        if self.stop(at.stop)?.revision != revision {
            return Err(Error::new(Kind::Busy, "A value was changed while the rows were read. Ask again."));
        }
        let findings = survey.finish(drop).await?.map(Arc::new);
        kept.keep(subject, Progress::Complete(findings.clone()));
        Ok(findings)
    }
}
