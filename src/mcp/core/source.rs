//! The `read_source` tool.

use std::ops::RangeInclusive;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use super::fit::page;
use super::results::{Cut, include_of};
use crate::engine::{Engine, Error, Result, Source, SourceUri};
use crate::mcp::Context;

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
    /// The `from` for the rest
    next: Option<u32>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    cut: Cut,
}

pub async fn read_source(context: Arc<Context>, arguments: Arguments) -> Result<SourcePage> {
    let engine = &context.engine;
    engine.repository().begin_question(None);
    let uri = engine.repository().resolve(&arguments.object, arguments.include.as_deref()).await?;
    let (found, includes) = tokio::join!(arguments.find(engine, &uri), engine.repository().includes_of(&uri));
    let (source, lines) = found?;

    let total_lines = source.line_count();
    let first = arguments.from.unwrap_or(*lines.start()).max(1);
    let last = arguments.to.unwrap_or(*lines.end()).min(total_lines);
    if first > last {
        return Err(Error::invalid(format!(
            "No line lies between `from` and `to`: the source has {total_lines} lines."
        )));
    }

    let shown = page((first..=last).map(|number| format!("{number}: {}", source.line(number).trim_end())));
    let next = Some(first + shown.len() as u32).filter(|next| *next <= last);
    Ok(SourcePage {
        uri: source.uri.to_string(),
        include: include_of(&source.uri),
        total_lines,
        text: shown.join("\n"),
        includes: (includes.len() > 1).then(|| includes.iter().map(SourceUri::include).collect()),
        next,
        cut: Cut::saying(next.map(|next| format!("Call read_source with from={next} for the rest."))),
    })
}

impl Arguments {
    /// The method's source and lines, or else the whole source at `uri`.
    async fn find(&self, engine: &Engine, uri: &SourceUri) -> Result<(Arc<Source>, RangeInclusive<u32>)> {
        if let Some(method) = &self.method {
            let found = engine.repository().find_method(&self.object, self.include.as_deref(), method).await?;
            return Ok((found.source, found.lines));
        }

        let source = engine.repository().source(uri).await?;
        let lines = 1..=source.line_count();
        Ok((source, lines))
    }
}
