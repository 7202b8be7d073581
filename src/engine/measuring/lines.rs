//! From SAP's rows to the lines of the user's code.
//!
//! A row stands at the place of its statement. The net time of a call is that of the callee's plain statements, so it
//! counts for the callee if that is the user's. What SAP's code does counts for the user's line that has called it.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::causes::name_causes;
use super::{Access, Hot, Profile};
use crate::adt::profiler::{self, Event, Events, Listing, Site};
use crate::engine::{Engine, Frame, Place, Progress, Result, Source, SourceUri};

/// SAP gives the line of most rows only if it is asked for each.
const MAX_ASKED_PLACES: usize = 40;
/// Those of the worst lines are read, for their code and the causes.
const MAX_SOURCES: usize = 8;
const MAX_FRAMEWORK_ROWS: usize = 200;

pub(super) type Sources = HashMap<SourceUri, Arc<Source>>;

pub(super) fn is_saps(program: &str) -> bool {
    Frame { program: program.into(), ..Frame::default() }.is_saps()
}

pub(super) fn line_of(site: &Site) -> Option<(SourceUri, u32)> {
    let place = site.place.as_ref()?;
    Some((place.source.clone(), place.line()?))
}

fn object_of(site: &Site) -> String {
    site.place.as_ref().map_or(name_in(&site.program), |place| place.source.name()).into()
}

fn name_in(program: &str) -> &str {
    program.split('=').next().unwrap_or_default()
}

impl Engine {
    pub(super) async fn analyse(&self, listing: Listing, subject: String) -> Result<Profile> {
        let control = &self.core.control;
        let (hits, accesses) = tokio::join!(
            control.call(profiler::hit_list(&listing.id)),
            control.call(profiler::database_accesses(&listing.id))
        );

        // On some systems, only one of the views works for an HTTP call.
        let mut gaps = Vec::from_iter(listing.problem.iter().map(|state| format!("SAP has not finished it: {state}.")));
        let (mut hits, accesses) = match (hits, accesses) {
            (Ok(hits), Ok(accesses)) => (hits, accesses),
            (Err(error), Err(_)) => return Err(error.into()),
            (hits, accesses) => {
                gaps.extend(hits.as_ref().err().map(|error| format!("It has no times by line. {error}")));
                gaps.extend(accesses.as_ref().err().map(|error| format!("It has no database accesses. {error}")));
                (hits.unwrap_or_default(), accesses.unwrap_or_default())
            }
        };

        self.complete_places(&mut hits, &accesses).await;
        let (mut own, framework) = by_line(&hits);
        let sources = self.sources_of(&own).await;
        for hot in &mut own {
            describe(hot, &sources);
        }

        let mut profile =
            Profile { subject, listing, own, framework, database: accesses_in(&accesses), comparison: None, gaps };
        name_causes(&mut profile, &sources);
        Ok(profile)
    }

    async fn complete_places(&self, hits: &mut Events, accesses: &Events) {
        let known: HashMap<_, _> =
            accesses.sites.iter().map(|site| ((&site.program, site.offset), &site.place)).collect();
        for site in hits.sites.iter_mut().filter(|site| site.place.is_none()) {
            site.place = known.get(&(&site.program, site.offset)).and_then(|place| (*place).clone());
        }

        let lacks_place = |row: &&Event| {
            let site = &hits.sites[row.site as usize];
            site.place.is_none() && !is_saps(&site.program)
        };
        let mut rows: Vec<&Event> = hits.rows.iter().filter(lacks_place).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.gross));
        let wanted: IndexSet<usize> = rows.iter().map(|row| row.site as usize).collect();
        let wanted: Vec<usize> = wanted.into_iter().take(MAX_ASKED_PLACES).collect();

        let questions =
            wanted.iter().map(|index| self.core.control.call(profiler::place_of(&hits.sites[*index]))).collect();
        let answers: Vec<crate::adt::Result<Option<Place>>> = Progress::default().run(questions).await;
        for (index, answer) in wanted.into_iter().zip(answers) {
            // A line that SAP does not give stays unknown, and is shown so.
            hits.sites[index].place = answer.unwrap_or_default();
        }
    }

    async fn sources_of(&self, own: &[Hot]) -> Sources {
        let uris: IndexSet<&SourceUri> = own.iter().filter_map(|hot| Some(&hot.place.as_ref()?.0)).collect();
        let reads = uris.iter().take(MAX_SOURCES).map(|uri| self.repository().source(uri)).collect();
        Progress::default().run(reads).await.into_iter().flatten().map(|source| (source.uri.clone(), source)).collect()
    }
}

/// The user's own, and SAP's.
fn by_line(hits: &Events) -> (Vec<Hot>, Vec<Hot>) {
    let is_own: Vec<bool> = hits.sites.iter().map(|site| !is_saps(&site.program)).collect();
    let mut lines: IndexMap<_, Hot> = IndexMap::new();
    let mut procedures: IndexMap<_, Hot> = IndexMap::new();
    let mut framework = Vec::new();

    for row in &hits.rows {
        let site = &hits.sites[row.site as usize];
        let calls_own_code = !row.target.is_empty() && !is_saps(&row.target);
        if calls_own_code {
            let name = row.description.rsplit([' ', '>']).next().unwrap_or_default();
            let hot = procedures.entry((&row.target, name)).or_insert_with(|| of_procedure(&row.target, name));
            (hot.net, hot.gross, hot.count) = (hot.net + row.net, hot.gross + row.gross, hot.count + row.count);
        }

        if is_own[row.site as usize] {
            let place = line_of(site);
            let hot = lines.entry(place.ok_or(row.site)).or_insert_with(|| of_row(row, site));
            hot.net += match () {
                () if calls_own_code => 0,
                () if row.target.is_empty() => row.net,
                () => row.gross,
            };
            // A statement makes several events each time, as a query does with open, fetch and close.
            hot.count = if hot.gross == 0 { row.count } else { hot.count.min(row.count) };
            hot.gross += row.gross;
        } else if !calls_own_code {
            framework.push(row);
        }
    }

    let mut own: Vec<Hot> = lines.into_values().chain(procedures.into_values()).collect();
    own.sort_by_key(|hot| std::cmp::Reverse(hot.net));
    framework.sort_by_key(|row| std::cmp::Reverse(row.net));

    let of_framework =
        |row: &Event| Hot { net: row.net, gross: row.gross, ..of_row(row, &hits.sites[row.site as usize]) };
    (own, framework.into_iter().take(MAX_FRAMEWORK_ROWS).map(of_framework).collect())
}

fn of_row(row: &Event, site: &Site) -> Hot {
    Hot {
        object: object_of(site),
        place: line_of(site),
        text: row.description.to_string(),
        count: row.count,
        ..Hot::default()
    }
}

fn of_procedure(program: &str, name: &str) -> Hot {
    let text = format!("the other statements of {name}");
    Hot { object: name_in(program).into(), procedure: name.into(), text, ..Hot::default() }
}

/// Gives a line its code and its procedure, and a procedure its first line.
fn describe(hot: &mut Hot, sources: &Sources) {
    if let Some((uri, line)) = &hot.place {
        let Some(source) = sources.get(uri) else { return };
        hot.procedure = source.procedure_at(*line).map(|procedure| procedure.name.clone()).unwrap_or_default();
        if let Some(statement) = source.statement_at(*line) {
            hot.text = statement.text();
        }
    } else if !hot.procedure.is_empty() {
        let of_object = sources.values().filter(|source| source.uri.name() == hot.object);
        let mut found = of_object
            .filter_map(|source| Some((source.uri.clone(), source.procedure(None, &hot.procedure)?.first_line)));
        hot.place = found.next().filter(|_| found.next().is_none());
    }
}

fn accesses_in(events: &Events) -> Vec<Access> {
    let mut accesses = Vec::new();
    for row in &events.rows {
        let site = &events.sites[row.site as usize];
        let (table, kind) = (row.description.clone(), row.target.clone());
        accesses.push(Access {
            table,
            kind,
            count: row.count,
            time: row.net,
            object: object_of(site),
            place: line_of(site),
        });
    }
    accesses.sort_by_key(|access| std::cmp::Reverse(access.time));
    accesses
}
