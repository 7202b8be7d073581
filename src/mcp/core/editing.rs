//! Changing source.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fit::page;
use super::present;
use crate::engine::{Applied, Engine, Error, FixState, Kind, Message, Outcome, Result, Review, SourceUri};
use crate::mcp::Context;

const UNANSWERED: &str =
    "The edit has not ended yet. Do not send it again: call read_source in a while, to see whether it is active.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditSource {
    object: String,
    include: Option<String>,
    /// Must stand exactly once
    #[serde(default)]
    old: String,
    /// "" deletes `old`
    new: Option<String>,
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
    let fix = match new {
        _ if undo && old.is_empty() && new.as_ref().is_none_or(String::is_empty) => {
            engine.fix_by_undoing(Some(&source)).await?
        }
        _ if undo => return Err(Error::invalid("Give `undo`, or `old` and `new`, and not both.")),
        Some(new) => engine.fix_by_replacing(&source, &old, &new).await?,
        None => {
            return Err(Error::invalid("`new` is missing, so nothing was changed. To delete `old`, give new: \"\"."));
        }
    };

    let review = engine.review(fix).await?;
    let mut messages = review.messages.clone();
    if review.has_errors() {
        let note = "The text has errors, so nothing was written. Lines are those of the text with your change.";
        return Ok(json!({"activated": false, "messages": listed(&messages, &source), "note": note}));
    }

    let applying = tokio::time::timeout_at(context.last_moment(), apply(engine, review, transport.as_deref()));
    let outcome = applying.await.map_err(|_| Error::new(Kind::Busy, UNANSWERED))??;
    messages.retain(|message| !outcome.messages.contains(message));
    messages.splice(0..0, outcome.messages);

    let has_run = engine.read(|state| state.launch.last().is_some());
    let (activated, note) = match outcome.state {
        FixState::Active => (Some(true), has_run.then(|| "Call run with no arguments to repeat the last run.".into())),
        FixState::NotActive(problem) => (
            Some(false),
            Some(format!(
                "{problem}. Edit the active text again, or call this with undo=true to put the old one back."
            )),
        ),
        FixState::NotKnown(problem) => {
            (None, Some(format!("{problem}. Do not send it again: call read_source in a while.")))
        }
    };
    Ok(present(json!({
        "activated": activated,
        "messages": listed(&messages, &source),
        "transport": outcome.transport,
        "note": note,
    })))
}

/// The engine asks the person itself, also for the second time.
async fn apply(engine: &Engine, mut review: Review, transport: Option<&str>) -> Result<Outcome> {
    loop {
        match engine.apply(review, transport).await? {
            Applied::Written(outcome) => return Ok(outcome),
            Applied::AskAgain(again) => review = *again,
        }
    }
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
