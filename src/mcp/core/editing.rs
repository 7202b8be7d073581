//! Changing source.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fit::page;
use super::present;
use crate::engine::{Error, Kind, Message, Result, SourceUri};
use crate::mcp::Context;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditSource {
    object: String,
    include: Option<String>,
    /// Must stand exactly once
    #[serde(default)]
    old: String,
    #[serde(default)]
    new: String,
    transport: Option<String>,
    /// Put back the text from before the last edit
    #[serde(default)]
    undo: bool,
}

pub async fn edit_source(
    context: Arc<Context>,
    EditSource { object, include, old, new, transport, undo }: EditSource,
) -> Result<Value> {
    let engine = &context.engine;
    let source = engine.resolve(&object, include.as_deref()).await?;
    let fix = match (undo, old.is_empty() && new.is_empty()) {
        (true, true) => engine.fix_by_undoing(Some(&source)).await?,
        (true, false) => return Err(Error::invalid("Give `undo`, or `old` and `new`, and not both.")),
        (false, _) => engine.fix_by_replacing(&source, &old, &new).await?,
    };
    let review = engine.review(fix).await?;
    let mut messages = review.messages.clone();
    if review.has_errors() {
        let note = "The text has errors, so nothing was written. Lines are those of the text with your change.";
        return Ok(json!({"activated": false, "messages": listed(&messages, &source), "note": note}));
    }
    let applying = tokio::time::timeout_at(context.last_moment(), engine.apply(review, transport.as_deref()));
    let unanswered =
        "The edit has not ended yet. Do not send it again: call read_source in a while, to see whether it is active.";
    let outcome = applying.await.map_err(|_| Error::new(Kind::Busy, unanswered))??;
    messages.retain(|message| !outcome.messages.contains(message));
    messages.splice(0..0, outcome.messages);
    let note = match &outcome.problem {
        Some(problem) => {
            Some(format!("{problem}. Edit the old text again, or call this with undo=true to put it back."))
        }
        None => engine
            .read(|state| state.launch.last().is_some())
            .then(|| "Call run with no arguments to repeat the last run.".into()),
    };
    Ok(present(json!({
        "activated": outcome.problem.is_none(),
        "messages": listed(&messages, &source),
        "transport": outcome.transport,
        "note": note,
    })))
}

fn listed(messages: &[Message], edited: &SourceUri) -> Vec<Value> {
    page(messages.iter().map(|message| {
        let place = message.place.as_ref();
        let elsewhere = place.map(|place| &place.source).filter(|source| *source != edited);
        present(json!({
            "severity": message.severity,
            "line": place.and_then(|place| place.line()),
            "text": message.text,
            "uri": elsewhere,
        }))
    }))
}
