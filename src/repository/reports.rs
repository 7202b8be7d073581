//! What a report takes as input, and where it begins. Both may stand in its includes.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Progress, Repository, Source};
use crate::abap::path::Path;
use crate::abap::source::{BlockKind, Event, SelectionField, Statement, StatementKind};
use crate::adt::{SourceUri, preview};
use crate::error::Result;

const MAX_INCLUDES: usize = 60;

#[derive(Clone)]
pub struct Report {
    pub uri: SourceUri,
    /// The main program and its includes.
    sources: Vec<Arc<Source>>,
    /// An include that could not be read, and may hold more.
    pub unread: Option<String>,
}

impl Report {
    pub fn fields(&self) -> Vec<SelectionField> {
        self.sources.iter().flat_map(|source| source.selection_fields()).collect()
    }

    /// Whether the program's code may fill the field, as `INITIALIZATION` does.
    pub fn fills(&self, field: &str) -> bool {
        let mut statements = self.sources.iter().flat_map(|source| source.statements());
        statements.any(|statement| statement.is_executable() && statement.flow().may_change(&Path::new(field)))
    }

    /// The first statement after the selection screen.
    pub fn entry(&self) -> Option<(SourceUri, u32)> {
        self.entry_in(&self.sources[0], 0)
    }

    fn entry_in(&self, source: &Source, depth: usize) -> Option<(SourceUri, u32)> {
        let own = source.start_of_selection();
        let earlier =
            source.includes().filter(|(at, _)| own.is_none_or(|own| at.first_line() < own) && depth < MAX_INCLUDES);

        for (at, name) in earlier {
            let Some(include) = self.sources[1..].iter().find(|known| known.uri.name() == name) else { continue };
            let opens_event =
                include.statements().any(|statement| statement.kind() == StatementKind::Event(Event::StartOfSelection));
            if (opens_event || !is_in_other_block(source, at))
                && let Some(entry) = self.entry_in(include, depth + 1)
            {
                return Some(entry);
            }
        }
        Some((source.uri.clone(), own?))
    }
}

/// Whether the code of an include at this place belongs to a procedure, or to another event.
fn is_in_other_block(source: &Source, include: Statement) -> bool {
    include.blocks().last().is_some_and(|block| {
        block.kind != BlockKind::Event
            || source.statement(block.head).kind() != StatementKind::Event(Event::StartOfSelection)
    })
}

impl Repository<'_> {
    pub async fn report(self, uri: &SourceUri) -> Result<Report> {
        let mut report = Report { uri: uri.clone(), sources: vec![self.source(uri).await?], unread: None };
        let (mut seen, mut done) = (HashSet::new(), 0);

        while done < report.sources.len() && seen.len() < MAX_INCLUDES {
            let named = report.sources[done..].iter().flat_map(|source| source.includes()).map(|(_, name)| name);
            let named = named.filter(|name| seen.insert(name.clone()));
            let uris: Vec<SourceUri> =
                named.filter_map(|name| SourceUri::of_technical(uri.name(), &name, None)).collect();
            done = report.sources.len();

            let answers = Progress::default().run(uris.iter().map(|include| self.source(include)).collect()).await;
            for (include, answer) in uris.iter().zip(answers) {
                match answer {
                    Ok(source) => report.sources.push(source),
                    Err(_) => report.unread = Some(include.name().into()),
                }
            }
        }
        Ok(report)
    }

    /// The transaction that starts the report at its selection screen, if SAP's table can be read and has just one.
    pub async fn transaction_of(self, report: &SourceUri) -> Option<String> {
        let query = format!(
            "SELECT tcode FROM tstc WHERE pgmna = {} AND dypno = '1000'",
            preview::literal(report.name()).ok()?
        );
        let rows = self.system_table("TSTC", &query).await.ok()?;
        (rows.count() == 1).then(|| rows.cell(0, "TCODE").into())
    }
}
