//! Finding one's way in the code: search, definition, usages and descriptions.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use super::fit::page;
use super::results::{Cut, filled, include_of, is_default};
use crate::engine::{self, Description, Error, Location, Locations, Progress, Result, Subject};
use crate::mcp::Context;

/// What has been fetched by then is kept, so the next call gets further.
const FETCH_TIME: Duration = Duration::from_secs(35);
const USUAL_OBJECTS: usize = 20;
/// A search by name gets no further than this.
const MAX_OBJECTS: usize = 1_000;

/// A question about source. One that goes on, to its next page or after the time ran out, keeps what it has read.
struct SourceQuestion<'a> {
    context: &'a Context,
    subject: String,
}

impl<'a> SourceQuestion<'a> {
    fn begin(context: &'a Context, subject: String, from: Option<usize>) -> Self {
        let unfinished = context.memory.lock().core.unfinished_question.take();
        if from.unwrap_or(0) == 0 && unfinished.as_ref() != Some(&subject) {
            context.engine.repository().begin_question(None);
        }
        Self { context, subject }
    }

    fn progress(&self) -> Progress {
        Progress::until(self.context.started + FETCH_TIME)
    }
}

impl Drop for SourceQuestion<'_> {
    fn drop(&mut self) {
        if self.context.started.elapsed() >= FETCH_TIME {
            self.context.memory.lock().core.unfinished_question = Some(std::mem::take(&mut self.subject));
        }
    }
}

/// Where a list goes on.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
struct Paging {
    /// The `from` for the rest
    next: Option<usize>,
    /// With `next`, the length of the whole list, if that is known
    total: Option<usize>,
}

/// `from` counts from 0.
fn paged<T: Serialize>(items: Vec<T>, from: Option<usize>, max: Option<usize>) -> (Vec<T>, Paging) {
    let (total, first) = (items.len(), from.unwrap_or(0));
    let shown = page(items.into_iter().skip(first).take(max.unwrap_or(usize::MAX)));
    let next = Some(first.saturating_add(shown.len())).filter(|next| *next < total);
    (shown, Paging { next, total: next.map(|_| total) })
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Place {
    object: String,
    include: Option<&'static str>,
    uri: String,
    line: Option<u32>,
    procedure: Option<String>,
    text: Option<String>,
    /// The line for a breakpoint, if the statement starts on another
    break_at: Option<u32>,
    /// This usage writes the name
    #[serde(skip_serializing_if = "is_default")]
    writes: bool,
    /// This is the class of the object in the stopped run
    #[serde(skip_serializing_if = "is_default")]
    live: bool,
}

impl Place {
    fn new(location: &Location) -> Self {
        let stop_line = location.stop_place().map(|(_, line)| line);
        Self {
            object: location.object.clone(),
            include: location.place.as_ref().and_then(|place| include_of(&place.source)),
            uri: location.uri.clone(),
            line: location.line(),
            procedure: location.procedure.clone(),
            text: filled(&location.text),
            break_at: stop_line.filter(|line| Some(*line) != location.line()),
            writes: location.writes,
            live: location.is_live,
        }
    }
}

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

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Found {
    objects: Option<Vec<Object>>,
    /// For a search with `text`
    places: Option<Vec<Place>>,
    #[serde(flatten)]
    paging: Paging,
    /// What was not searched
    note: Option<String>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    cut: Cut,
}

#[derive(Serialize, JsonSchema)]
struct Object {
    name: String,
    r#type: String,
    uri: String,
    package: String,
    description: String,
}

impl From<engine::Object> for Object {
    fn from(engine::Object { name, kind, uri, package, description, .. }: engine::Object) -> Self {
        Self { name, r#type: kind, uri, package, description }
    }
}

pub async fn search(context: Arc<Context>, arguments: Search) -> Result<Found> {
    let Search { query, package, text, object, from, max, .. } = &arguments;
    let engine = &context.engine;
    let question = SourceQuestion::begin(&context, format!("{text:?} in {package:?} {object:?}"), *from);

    let matches = match (query, text, package, object) {
        (Some(query), None, None, None) => return arguments.by_name(&context, query).await,
        (_, None, Some(package), None) => return arguments.in_package(&context, package).await,
        (None, Some(text), Some(package), None) => {
            engine.repository().grep_package(text, package, &question.progress()).await?
        }
        (None, Some(text), None, Some(object)) => {
            engine
                .repository()
                .grep_object(text, &engine.repository().resolve(object, None).await?, &question.progress())
                .await?
        }
        _ => return Err(Error::invalid("Give `query`, or `package`, or `text` with one of `package` and `object`.")),
    };

    let (places, paging) = paged(matches.all.iter().map(Place::new).collect(), *from, *max);
    Ok(Found { places: Some(places), paging, note: matches.note, ..Found::default() })
}

impl Search {
    /// SAP does not say how many objects match, so one more is asked for than is wanted.
    async fn by_name(&self, context: &Context, query: &str) -> Result<Found> {
        let from = self.from.unwrap_or(0);
        let end = from.saturating_add(self.max.unwrap_or(USUAL_OBJECTS).max(1)).min(MAX_OBJECTS);
        let objects = context.engine.repository().search(query, self.r#type.as_deref(), end + 1).await?;

        let count = objects.len();
        let shown = page(objects.into_iter().take(end).skip(from).map(Object::from));
        let next = from.saturating_add(shown.len());

        let mut found = Found { objects: Some(shown), ..Found::default() };
        if next < count && next < MAX_OBJECTS {
            found.paging.next = Some(next);
            found.cut = format!("More objects match. Call search with from={next}, or with a longer query.").into();
        } else if next < count {
            found.cut =
                format!("A search ends at {MAX_OBJECTS} objects, and more match. Use a longer query, or a type.")
                    .into();
        }
        Ok(found)
    }

    async fn in_package(&self, context: &Context, package: &str) -> Result<Found> {
        let start_of_name = self.query.as_deref().unwrap_or_default().trim();
        let pattern = wildmatch::WildMatch::new_case_insensitive(&format!("{start_of_name}*"));
        let kind = self.r#type.as_deref().unwrap_or_default().trim().to_uppercase();

        let mut objects = context.engine.repository().package(package).await?;
        objects.retain(|object| pattern.matches(&object.name) && object.kind.starts_with(&kind));

        let (objects, paging) = paged(objects.into_iter().map(Object::from).collect(), self.from, self.max);
        Ok(Found { objects: Some(objects), paging, ..Found::default() })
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

/// `places`, or for `info` the other fields.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Destination {
    places: Option<Vec<Place>>,
    name: Option<String>,
    r#type: Option<String>,
    label: Option<String>,
    /// A signature, a declaration or a message's text
    text: Option<String>,
    note: Option<String>,
    fields: Option<Vec<Field>>,
    /// The fixed values of a domain
    values: Option<Vec<FixedValue>>,
    #[serde(flatten)]
    paging: Paging,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Field {
    name: String,
    r#type: String,
    #[serde(skip_serializing_if = "is_default")]
    key: bool,
    label: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct FixedValue {
    value: String,
    /// The end of an interval
    to: Option<String>,
    text: String,
}

pub async fn navigate(context: Arc<Context>, arguments: Navigate) -> Result<Destination> {
    let Navigate { object, to, line, name, include, from } = &arguments;
    let question = SourceQuestion::begin(&context, format!("{object} {include:?} {line:?} {name:?} {to:?}"), *from);
    let (subject, progress) = (arguments.subject(&context).await?, question.progress());

    let engine = &context.engine;
    let Locations { all, note } = match to {
        Goal::Definition => engine.repository().definition(&subject, &progress).await?,
        Goal::Usages => engine.repository().usages(&subject, &progress).await?,
        Goal::Implementations => engine.repository().implementations(&subject, &progress).await?,
        Goal::Info => return Ok(info(engine.repository().describe(&subject, &progress).await?, *from)),
    };

    let (places, paging) = paged(all.iter().map(Place::new).collect(), *from, None);
    Ok(Destination { places: Some(places), paging, note, ..Destination::default() })
}

impl Navigate {
    async fn subject(&self, context: &Context) -> Result<Subject> {
        let engine = &context.engine;
        if let Some(line) = self.line {
            let uri = engine.repository().resolve(&self.object, self.include.as_deref()).await?;
            return Ok(Subject::Mention(engine.repository().mention(&uri, line, self.name.as_deref()).await?));
        }

        let Some(member) = &self.name else { return Ok(Subject::Named(self.object.clone(), None)) };
        let is_table = engine.repository().resolve(&self.object, None).await?.kind().is_dictionary();
        let selector = if is_table { "-" } else { "=>" };
        Ok(Subject::Named(format!("{}{selector}{}", self.object.trim(), member.trim()), None))
    }
}

fn info(description: Description, from: Option<usize>) -> Destination {
    let Description { name, type_text, label, text, note, fields, values, .. } = description;
    let mut info =
        Destination { name: Some(name), r#type: Some(type_text), label, text, note, ..Destination::default() };

    if !fields.is_empty() {
        let fields = fields.into_iter().map(|field| Field {
            name: field.name,
            r#type: field.type_text,
            key: field.is_key,
            label: field.label,
        });
        let (fields, paging) = paged(fields.collect(), from, None);
        (info.fields, info.paging) = (Some(fields), paging);
    } else if !values.is_empty() {
        let values =
            values.into_iter().map(|fixed| FixedValue { value: fixed.low, to: filled(&fixed.high), text: fixed.text });
        let (values, paging) = paged(values.collect(), from, None);
        (info.values, info.paging) = (Some(values), paging);
    }
    info
}
