//! Profiles and coverage as results, and the `profiles` tool.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use super::fit::{shorten, within};
use super::results::{filled, include_of, is_default};
use crate::engine::{self, Entry, Error, Result, SourceUri};
use crate::mcp::Context;

const MAX_ROWS: usize = 15;
const MAX_LISTED: usize = 50;
const MAX_BYTES_OF_SOURCES: usize = 8_000;
const STATEMENT_CHARACTERS: usize = 120;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    id: Option<String>,
    /// With id: an earlier one
    compare: Option<String>,
    /// Profile the next such run that is started elsewhere
    request: Option<Request>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Request {
    kind: Entry,
    name: String,
}

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Profiles {
    /// The newest is first. Those made here are deleted when the debugger ends
    profiles: Option<Vec<Listed>>,
    profile: Option<Profile>,
    message: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Listed {
    id: String,
    title: String,
    object: String,
    time: String,
    total_ms: f64,
    /// Why it is not whole
    problem: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Profile {
    id: String,
    total_ms: f64,
    database_ms: f64,
    /// With the profile before
    comparison: Option<String>,
    /// The user's own code, worst first. SAP's code counts for the line that calls it
    hot: Vec<Hot>,
    /// Worst first
    database: Vec<Access>,
    note: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Hot {
    object: String,
    include: Option<&'static str>,
    line: Option<u32>,
    procedure: String,
    statement: String,
    net_ms: f64,
    count: u64,
    /// A classic cause that the figures show
    cause: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Access {
    table: String,
    kind: String,
    count: u64,
    ms: f64,
    object: Option<String>,
    line: Option<u32>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Coverage {
    /// Missing if nothing was measured
    statements: Option<u64>,
    executed: Option<u64>,
    /// Whether a test has run the lines that the last edits changed
    since_fix: Option<String>,
    /// Those with something missed
    sources: Vec<Covered>,
    /// Those with something missed, least covered first
    methods: Vec<Method>,
    /// No test has run any of these
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_measured: Vec<String>,
    note: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Covered {
    object: String,
    include: Option<&'static str>,
    /// From line to line
    missed: Vec<[u32; 2]>,
    /// Conditions that have gone only one way
    #[serde(skip_serializing_if = "Vec::is_empty")]
    branches: Vec<Branch>,
    #[serde(skip_serializing_if = "is_default")]
    outdated: bool,
}

#[derive(Serialize, JsonSchema)]
struct Branch {
    line: u32,
    /// The outcome that no test has had
    never: bool,
}

#[derive(Serialize, JsonSchema)]
struct Method {
    object: String,
    method: String,
    statements: u64,
    executed: u64,
}

fn milliseconds(microseconds: u64) -> f64 {
    microseconds as f64 / 1e3
}

fn line_of(place: &Option<(SourceUri, u32)>) -> Option<u32> {
    place.as_ref().map(|(_, line)| *line)
}

impl Profile {
    pub fn of(profile: &engine::Profile) -> Self {
        let hot = profile.own.iter().filter(|hot| hot.net > 0).take(MAX_ROWS).map(|hot| Hot {
            object: hot.object.clone(),
            include: hot.place.as_ref().and_then(|(source, _)| include_of(source)),
            line: line_of(&hot.place),
            procedure: hot.procedure.clone(),
            statement: shorten(&hot.text, STATEMENT_CHARACTERS),
            net_ms: milliseconds(hot.net),
            count: hot.count,
            cause: hot.cause.clone(),
        });
        let database = profile.database.iter().take(MAX_ROWS).map(|access| Access {
            table: access.table.to_string(),
            kind: access.kind.to_string(),
            count: access.count,
            ms: milliseconds(access.time),
            object: filled(&access.object),
            line: line_of(&access.place),
        });

        let mut notes = profile.gaps.clone();
        if profile.own.len().max(profile.database.len()) > MAX_ROWS {
            notes.push(format!("Each list has its worst {MAX_ROWS}."));
        }
        Self {
            id: profile.listing.id.clone(),
            total_ms: milliseconds(profile.listing.total),
            database_ms: milliseconds(profile.listing.database),
            comparison: profile.comparison.clone(),
            hot: hot.collect(),
            database: database.collect(),
            note: filled(&notes.join(" ")),
        }
    }
}

impl Coverage {
    pub fn of(coverage: &engine::Coverage) -> Self {
        let sources = coverage.sources.iter().map(|(uri, source)| Covered {
            object: uri.name().into(),
            include: include_of(uri),
            missed: source.missed(),
            branches: source.one_way().map(|(line, never)| Branch { line, never }).collect(),
            outdated: source.is_outdated,
        });
        let all: Vec<Covered> = sources.filter(|source| source.missed.len() + source.branches.len() > 0).collect();
        let count = all.len();
        let sources = within(MAX_BYTES_OF_SOURCES, 1, all);

        let partial = coverage.methods.iter().filter(|method| method.executed < method.statements);
        let methods = partial.clone().take(MAX_ROWS).map(|method| Method {
            object: method.place.source.name().into(),
            method: method.name.clone(),
            statements: method.statements,
            executed: method.executed,
        });

        let mut notes = coverage.gaps.clone();
        notes.extend(coverage.counts().is_none().then(|| coverage.summary()));
        if sources.len() < count || partial.count() > MAX_ROWS || coverage.unmeasured.len() > MAX_LISTED {
            notes.push("The lists are cut. Measure one object for all of its lines.".into());
        }
        let (statements, executed) = coverage.counts().unzip();
        Self {
            statements,
            executed,
            since_fix: coverage.since_fix.clone(),
            sources,
            methods: methods.collect(),
            not_measured: coverage.unmeasured.iter().take(MAX_LISTED).cloned().collect(),
            note: filled(&notes.join(" ")),
        }
    }
}

pub async fn profiles(context: Arc<Context>, Arguments { id, compare, request }: Arguments) -> Result<Profiles> {
    let engine = &context.engine;
    match (id, compare, request) {
        (None, None, None) => list(&context).await,
        (None, None, Some(Request { kind, name })) => {
            let awaited = engine.profile_next(kind, &name).await?;
            let message =
                format!("SAP profiles {awaited}, once and within 30 minutes. Have it started, and call profiles.");
            Ok(Profiles { message: Some(message), ..Profiles::default() })
        }
        (Some(id), compare, None) => {
            let found = engine.profile(&id).await?;
            let mut profile = Profile::of(&found);
            if let Some(other) = compare {
                profile.comparison = Some(found.compared_with(&*engine.profile(&other).await?));
            }
            Ok(Profiles { profile: Some(profile), ..Profiles::default() })
        }
        _ => Err(Error::invalid("Give `request` alone, or `id` with or without `compare`.")),
    }
}

async fn list(context: &Context) -> Result<Profiles> {
    let all = context.engine.profiles().await?;
    let awaited = context
        .engine
        .read(|state| state.measurements.awaited().map(|run| format!("A profile of {run} is asked for.")));
    let message = awaited.or((all.len() > MAX_LISTED).then(|| format!("These are the latest {MAX_LISTED}.")));

    let listed = all.into_iter().take(MAX_LISTED).map(|listing| Listed {
        total_ms: milliseconds(listing.total),
        id: listing.id,
        title: listing.title,
        object: listing.object,
        time: listing.time,
        problem: listing.problem,
    });
    Ok(Profiles { profiles: Some(listed.collect()), profile: None, message })
}
