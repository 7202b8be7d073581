//! Finding one's way in the code: search, definition, usages and descriptions.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fit::page;
use super::present;
use crate::engine::{Description, Error, Location, Locations, Progress, Result, Subject};
use crate::mcp::Context;

/// What has been fetched by then is kept, so the next call gets further.
const FETCH_TIME: Duration = Duration::from_secs(35);
const USUAL_OBJECTS: usize = 20;
/// A search by name gets no further than this.
const MAX_OBJECTS: usize = 1_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// The start of a name, or a pattern with *
    query: Option<String>,
    /// Such as CLAS, INTF, PROG, FUGR/FF
    r#type: Option<String>,
    max: Option<usize>,
    /// Alone: list it
    package: Option<String>,
    /// Find this in the sources of package or object
    text: Option<String>,
    object: Option<String>,
    from: Option<usize>,
}

/// A question about source. One that goes on, to its next page or after the time ran out, keeps what it has read.
struct Question<'a> {
    context: &'a Context,
    subject: String,
}

impl<'a> Question<'a> {
    fn begin(context: &'a Context, subject: String, from: Option<usize>) -> Self {
        let unfinished = context.memory.lock().core.unfinished_question.take();
        if from.unwrap_or(0) == 0 && unfinished.as_ref() != Some(&subject) {
            context.engine.begin_question(None);
        }
        Self { context, subject }
    }
}

impl Drop for Question<'_> {
    fn drop(&mut self) {
        if self.context.started.elapsed() >= FETCH_TIME {
            self.context.memory.lock().core.unfinished_question = Some(std::mem::take(&mut self.subject));
        }
    }
}

/// SAP does not say how many objects match, so one more is asked for than is wanted.
async fn by_name(context: &Context, query: &str, kind: Option<&str>, from: usize, max: usize) -> Result<Value> {
    let end = from.saturating_add(max).min(MAX_OBJECTS);
    let found = context.engine.search(query, kind, end + 1).await?;
    let shown = page(found.iter().take(end).skip(from).map(|object| json!(object)));

    let next = from.saturating_add(shown.len());
    let (next, cut) = if next >= found.len() {
        (None, None)
    } else if next < MAX_OBJECTS {
        (Some(next), Some(format!("More objects match. Call search with from={next}, or with a longer query.")))
    } else {
        (None, Some(format!("A search ends at {MAX_OBJECTS} objects, and more match. Use a longer query, or a type.")))
    };
    Ok(present(json!({"objects": shown, "next": next, "cut": cut})))
}

pub async fn search(context: Arc<Context>, arguments: Search) -> Result<Value> {
    let Search { query, r#type, max, package, text, object, from } = arguments;
    let engine = &context.engine;
    let _question = Question::begin(&context, format!("{text:?} in {package:?} {object:?}"), from);
    let progress = Progress::until(context.started + FETCH_TIME);
    match (query, text, package, object) {
        (Some(query), None, None, None) => {
            by_name(&context, &query, r#type.as_deref(), from.unwrap_or(0), max.unwrap_or(USUAL_OBJECTS).max(1)).await
        }
        (query, None, Some(package), None) => {
            let mut objects = engine.package(&package).await?;
            let pattern = wildmatch::WildMatch::new_case_insensitive(&format!("{}*", query.unwrap_or_default().trim()));
            let kind = r#type.unwrap_or_default().trim().to_uppercase();
            objects.retain(|object| pattern.matches(&object.name) && object.kind.starts_with(&kind));
            Ok(paged("objects", objects.iter().map(|object| json!(object)).collect(), from, max))
        }
        (None, Some(text), Some(package), None) => {
            Ok(places(engine.grep_package(&text, &package, &progress).await?, from, max))
        }
        (None, Some(text), None, Some(object)) => {
            let object = engine.resolve(&object, None).await?;
            Ok(places(engine.grep_object(&text, &object, &progress).await?, from, max))
        }
        _ => Err(Error::invalid("Give `query`, or `package`, or `text` with one of `package` and `object`.")),
    }
}

#[derive(Debug, Deserialize, JsonSchema, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Goal {
    Definition,
    Usages,
    Implementations,
    Info,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Navigate {
    /// Without line also CLASS=>MEMBER, a transaction, an OData path; for info TABLE-FIELD, a data element, E001(ZFI)
    object: String,
    to: Goal,
    line: Option<u32>,
    /// A name in that line
    name: Option<String>,
    include: Option<String>,
    from: Option<usize>,
}

pub async fn navigate(
    context: Arc<Context>,
    Navigate { object, to, line, name, include, from }: Navigate,
) -> Result<Value> {
    let engine = &context.engine;
    let _question = Question::begin(&context, format!("{object} {include:?} {line:?} {name:?} {to:?}"), from);
    let subject = match (line, name) {
        (Some(line), name) => {
            let uri = engine.resolve(&object, include.as_deref()).await?;
            Subject::Mention(engine.mention(&uri, line, name.as_deref()).await?)
        }
        (None, Some(name)) => {
            let is_table = engine.resolve(&object, None).await?.kind().is_dictionary();
            Subject::Named(format!("{}{}{}", object.trim(), if is_table { "-" } else { "=>" }, name.trim()), None)
        }
        (None, None) => Subject::Named(object, None),
    };
    let progress = Progress::until(context.started + FETCH_TIME);
    let found = match to {
        Goal::Definition => engine.definition(&subject, &progress).await?,
        Goal::Usages => engine.usages(&subject, &progress).await?,
        Goal::Implementations => engine.implementations(&subject, &progress).await?,
        Goal::Info => return Ok(info(&engine.describe(&subject, &progress).await?, from)),
    };
    Ok(places(found, from, None))
}

/// One page of a list, under `key`. `from` and `next` count from 0.
fn paged(key: &str, items: Vec<Value>, from: Option<usize>, max: Option<usize>) -> Value {
    let (total, first) = (items.len(), from.unwrap_or(0));
    let shown = page(items.into_iter().skip(first).take(max.unwrap_or(usize::MAX)));
    let next = Some(first.saturating_add(shown.len())).filter(|next| *next < total);
    present(json!({key: shown, "next": next, "total": next.map(|_| total)}))
}

fn places(found: Locations, from: Option<usize>, max: Option<usize>) -> Value {
    let mut result = paged("places", found.all.iter().map(place).collect(), from, max);
    result["note"] = found.note.into();
    present(result)
}

fn place(location: &Location) -> Value {
    let include = location.place.as_ref().map(|place| place.source.include()).filter(|include| *include != "main");
    let stop_line = location.breakpoint().and_then(|target| Some(target.place()?.1));
    present(json!({
        "object": location.object,
        "include": include,
        "uri": location.uri,
        "line": location.line(),
        "procedure": location.procedure,
        "text": Some(&location.text).filter(|text| !text.is_empty()),
        "break_at": stop_line.filter(|line| Some(*line) != location.line()),
        "writes": location.writes.then_some(true),
        "live": location.is_live.then_some(true),
    }))
}

fn info(description: &Description, from: Option<usize>) -> Value {
    let mut fields = Vec::new();
    for field in &description.fields {
        let key = field.is_key.then_some(true);
        fields.push(present(json!({"name": field.name, "type": field.type_text, "key": key, "label": field.label})));
    }
    let mut values = Vec::new();
    for fixed in &description.values {
        let high = Some(&fixed.high).filter(|high| !high.is_empty());
        values.push(present(json!({"value": fixed.low, "to": high, "text": fixed.text})));
    }
    let list = match (fields.is_empty(), values.is_empty()) {
        (false, _) => paged("fields", fields, from, None),
        (true, false) => paged("values", values, from, None),
        (true, true) => json!({}),
    };
    let Description { name, type_text, label, text, note, .. } = description;
    super::merged(present(json!({"name": name, "type": type_text, "label": label, "text": text, "note": note})), list)
}
