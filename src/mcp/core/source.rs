//! The `read_source` tool.

use std::ops::RangeInclusive;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use super::fit::page;
use super::results::{Cut, include_of};
use super::versions::{Version, blamed_line, difference};
use crate::engine::{self, Error, Progress, Result, SourceUri};
use crate::mcp::Context;

const MAX_LISTED_VERSIONS: usize = 40;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// A name, or an ADT URI
    object: String,
    /// Of a class: main, definitions, implementations (local classes), macros, testclasses
    include: Option<String>,
    /// Only this method or form, in whichever include
    method: Option<String>,
    from: Option<u32>,
    to: Option<u32>,
    /// List the transported versions
    #[serde(default)]
    versions: bool,
    /// Read this version or transport
    version: Option<String>,
    /// What changed since this version
    diff: Option<String>,
    /// The transport that last changed each line
    #[serde(default)]
    blame: bool,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct SourcePage {
    uri: String,
    /// Missing for the main source
    include: Option<&'static str>,
    total_lines: u32,
    /// Each line begins with its number
    text: String,
    /// All that the class has
    includes: Option<Vec<&'static str>>,
    /// The newest is first
    #[serde(skip_serializing_if = "Vec::is_empty")]
    versions: Vec<Version>,
    note: Option<String>,
    /// The `from` for the rest
    next: Option<u32>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    cut: Cut,
}

pub async fn read_source(context: Arc<Context>, arguments: Arguments) -> Result<SourcePage> {
    let repository = context.engine.repository();
    repository.begin_question(None);
    let uri = repository.resolve(&arguments.object, arguments.include.as_deref()).await?;
    let (found, includes) = tokio::join!(arguments.find(&context, &uri), repository.includes_of(&uri));
    let Found { uri, lines, wanted, versions, note } = found?;

    let total_lines = lines.len() as u32;
    let first = arguments.from.unwrap_or(*wanted.start()).max(1);
    let last = arguments.to.unwrap_or(*wanted.end()).min(total_lines);
    if first > last && !arguments.versions {
        return Err(Error::invalid(format!(
            "No line lies between `from` and `to`: the source has {total_lines} lines."
        )));
    }

    let shown = page(lines.into_iter().take(last as usize).skip(first as usize - 1));
    let next = Some(first + shown.len() as u32).filter(|next| *next <= last);
    Ok(SourcePage {
        uri: uri.to_string(),
        include: include_of(&uri),
        total_lines,
        text: shown.join("\n"),
        includes: (includes.len() > 1).then(|| includes.iter().map(SourceUri::include).collect()),
        versions: versions.iter().take(MAX_LISTED_VERSIONS).map(Version::of).collect(),
        note,
        next,
        cut: Cut::saying(next.map(|next| format!("Call read_source with from={next} for the rest."))),
    })
}

/// All the lines that a call can be given, of which it gets one page.
struct Found {
    uri: SourceUri,
    lines: Vec<String>,
    /// What is meant where the call names no lines.
    wanted: RangeInclusive<u32>,
    versions: Vec<engine::Version>,
    note: Option<String>,
}

impl Found {
    fn whole(uri: &SourceUri, lines: Vec<String>) -> Self {
        Self { uri: uri.clone(), wanted: 1..=lines.len() as u32, lines, versions: Vec::new(), note: None }
    }
}

fn numbered<'t>(lines: impl Iterator<Item = &'t str>) -> Vec<String> {
    (1..).zip(lines).map(|(number, line)| format!("{number}: {}", line.trim_end())).collect()
}

impl Arguments {
    async fn find(&self, context: &Context, uri: &SourceUri) -> Result<Found> {
        let repository = context.engine.repository();
        let is_of_a_version = self.version.is_some() || self.diff.is_some();
        if [self.versions, is_of_a_version, self.blame || self.method.is_some()]
            .iter()
            .filter(|is_asked| **is_asked)
            .count()
            > 1
        {
            return Err(Error::invalid("Give only one of versions, version or diff, and blame or method."));
        }

        match (self.diff.as_deref(), self.version.as_deref()) {
            (Some(older), newer) => Ok(Found::whole(uri, difference(&context.engine, uri, older, newer).await?)),
            (None, Some(typed)) => {
                let text = repository.text_of_version(uri, &repository.version_named(uri, typed).await?).await?;
                Ok(Found::whole(uri, numbered(text.lines())))
            }
            (None, None) if self.versions => {
                let versions = repository.versions(uri).await?;
                let note = match versions.len() {
                    1 => Some("It has no versions as transported: it is local, or has never been released.".into()),
                    count => {
                        (count > MAX_LISTED_VERSIONS).then(|| format!("These are the latest of {count} versions."))
                    }
                };
                Ok(Found { versions, note, ..Found::whole(uri, Vec::new()) })
            }
            (None, None) => self.active_source(context, uri).await,
        }
    }

    /// The method's source and lines, or else the whole source at `uri`.
    async fn active_source(&self, context: &Context, uri: &SourceUri) -> Result<Found> {
        let repository = context.engine.repository();
        let (source, wanted) = match &self.method {
            Some(method) => {
                let found = repository.find_method(&self.object, self.include.as_deref(), method).await?;
                (found.source, found.lines)
            }
            None => repository.source(uri).await.map(|source| (source.clone(), 1..=source.line_count()))?,
        };
        if !self.blame {
            let lines = numbered((1..=source.line_count()).map(|number| source.line(number)));
            return Ok(Found { wanted, ..Found::whole(&source.uri, lines) });
        }

        let blame = repository.blame(&source.uri, &Progress::until(context.last_moment())).await?;
        let lines = (1..=blame.source.line_count()).map(|number| blamed_line(&blame, number)).collect();
        let note = Some(format!("As transported. {}", blame.shortfall.as_deref().unwrap_or_default()).trim().into());
        Ok(Found { wanted, note, versions: blame.versions, ..Found::whole(&source.uri, lines) })
    }
}
