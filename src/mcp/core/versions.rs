//! What `read_source` says of a source's past: its versions, their differences, and who changed each line.

use schemars::JsonSchema;
use serde::Serialize;
use serde_with_macros::skip_serializing_none;

use super::results::filled;
use crate::engine::{self, Blame, Engine, Result, SourceUri};

/// As transported
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Version {
    /// 00000 is the active one
    version: String,
    time: Option<String>,
    author: Option<String>,
    transport: Option<String>,
    /// That of the transport request
    text: Option<String>,
}

impl Version {
    pub fn of(version: &engine::Version) -> Self {
        Self {
            version: version.number.clone(),
            time: filled(&version.time),
            author: filled(&version.author),
            transport: filled(&version.transport),
            text: filled(&version.description),
        }
    }
}

/// From the version `older` to `newer`, or else to the active one.
pub async fn difference(engine: &Engine, uri: &SourceUri, older: &str, newer: Option<&str>) -> Result<Vec<String>> {
    let repository = engine.repository();
    let older = repository.version_named(uri, older).await?;
    let newer = match newer {
        Some(typed) => repository.version_named(uri, typed).await?,
        None => engine::Version::active(),
    };

    let lines = repository.difference(uri, &older, &newer).await?;
    if lines.is_empty() {
        return Ok(vec![format!("Versions {} and {} do not differ.", older.number, newer.number)]);
    }
    Ok(lines.iter().map(ToString::to_string).collect())
}

pub fn blamed_line(blame: &Blame, number: u32) -> String {
    let label = blame.label(number).unwrap_or_default();
    format!("{number}: [{label}] {}", blame.source.line(number).trim_end())
}
