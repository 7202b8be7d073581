//! SAP's profiler: asking for a profile, and listing and deleting what it has made. SAP calls a profile a trace.

mod events;

use std::sync::Arc;

use quick_xml::escape::escape;
use serde::Deserialize;

use super::call::{Call, Query, ROOT, Request, encode};
use super::error::Error;
use super::feed;
use super::uri::Place;
use super::verbatim::{Element, Verbatim};
pub use events::{Event, Events, Site};

pub const TRACES: &str = "/runtime/traces/abaptraces";
const MAX_KILOBYTES: u32 = 30_720;
const MAX_SECONDS: u32 = 600;

/// A profile as SAP lists it. Times are in microseconds.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Listing {
    pub id: String,
    pub title: String,
    /// The path, transaction or program that has run.
    pub object: String,
    pub time: String,
    pub total: u64,
    pub database: u64,
    /// SAP's word for its state, unless that is "finished".
    pub problem: Option<String>,
    /// It is still being written.
    pub is_active: bool,
    pub is_too_large: bool,
    pub has_call_tree: bool,
}

/// A wish for the profile of a run that has not begun.
#[derive(Debug, Clone, PartialEq)]
pub struct Standing {
    pub id: String,
    pub title: String,
}

/// What kind of run is to be profiled.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    Transaction,
    Report,
    Job,
    Rfc,
    Http,
}

pub struct Wish<'a> {
    pub entry: Entry,
    pub object: &'a str,
    pub user: &'a str,
    pub client: &'a str,
    pub title: &'a str,
    pub parameters: &'a str,
    pub expires: String,
}

impl Entry {
    pub const ALL: [Self; 5] = [Self::Transaction, Self::Report, Self::Job, Self::Rfc, Self::Http];

    pub fn noun(self) -> &'static str {
        match self {
            Self::Transaction => "transaction",
            Self::Report => "report in SAP GUI",
            Self::Job => "job step",
            Self::Rfc => "RFC call",
            Self::Http => "HTTP call",
        }
    }

    /// SAP's process type and object type.
    fn types(self) -> (&'static str, &'static str) {
        match self {
            Self::Transaction => ("dialog", "transaction"),
            Self::Report => ("dialog", "report"),
            Self::Job => ("batch", "report"),
            Self::Rfc => ("rfc", "functionmodule"),
            Self::Http => ("http", "url"),
        }
    }
}

/// Gives the id by which a run or a wish names these settings. SAP insists on their order. A profile that is
/// `aggregated` stays small, and has no call tree.
pub fn parameters(title: &str, aggregated: bool) -> Call<String> {
    let (title, aggregated) = (escape(title), aggregated.to_string());
    let (size, time) = (MAX_KILOBYTES.to_string(), MAX_SECONDS.to_string());
    let settings = [
        ("allMiscAbapStatements", "false"),
        ("allProceduralUnits", "true"),
        ("allInternalTableEvents", "true"),
        ("allDynproEvents", "false"),
        ("description", &title),
        ("aggregate", &aggregated),
        ("explicitOnOff", "false"),
        ("withRfcTracing", "false"),
        ("allSystemKernelEvents", "false"),
        ("sqlTrace", "false"),
        ("allDbEvents", "true"),
        ("maxSizeForTraceFile", &size),
        ("maxTimeForTracing", &time),
    ];
    let settings: String = settings.iter().map(|(name, value)| format!(r#"<trc:{name} value="{value}"/>"#)).collect();
    let body = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><trc:parameters xmlns:trc="http://www.sap.com/adt/runtime/traces/abaptraces">{settings}</trc:parameters>"#
    );

    let request = Request::post(&format!("{TRACES}/parameters")).body("application/xml", body);
    let call = request.reading(|response| match response.header("location") {
        // With no parameters, a wish would profile anything.
        "" => Err(Error::unreadable("it names no parameters for the profiler")),
        id => Ok(id.to_owned()),
    });
    call.explained(|_| "the profiler is set".into())
}

/// For one execution.
pub fn wish(wish: &Wish) -> Call<()> {
    let (process, object) = wish.entry.types();
    let request = Request::post(&format!("{TRACES}/requests"))
        .query("server", "*")
        .query("description", wish.title)
        .query("traceUser", wish.user)
        .query("traceClient", wish.client)
        .query("processType", format!("{ROOT}{TRACES}/processtypes/{process}"))
        .query("objectType", format!("{ROOT}{TRACES}/objecttypes/{object}"))
        .query("objectName", wish.object)
        .query("expires", &wish.expires)
        .query("maximalExecutions", 1)
        .query("parametersId", wish.parameters);
    request.accept(feed::MEDIA_TYPE).once().meaning(format!("the next {} is profiled", wish.entry.noun()))
}

fn entries<T>(path: &str, user: &str, read: fn(&Element) -> T) -> Call<Vec<T>>
where
    T: 'static,
{
    feed::request(path).query("user", user).reading(move |response| {
        response.xml::<serde::de::IgnoredAny>("feed")?;
        Ok(Verbatim::from(&*response.body).root().at("entry").into_iter().map(read).collect())
    })
}

fn text_at<'e>(entry: &'e Element, path: &str) -> &'e str {
    entry.at(path).first().map_or("", |found| found.text.trim())
}

/// The last part of an id, still encoded as SAP has given it.
fn id_of(entry: &Element) -> String {
    text_at(entry, "id").rsplit('/').next().unwrap_or_default().into()
}

pub fn standing_wishes(user: &str) -> Query<Vec<Standing>> {
    let call = entries(&format!("{TRACES}/requests"), user, |entry| Standing {
        id: id_of(entry),
        title: text_at(entry, "title").into(),
    });
    call.explained(|wishes| format!("{} requests for profiles", wishes.len())).read_only()
}

pub fn list(user: &str) -> Query<Vec<Listing>> {
    entries(TRACES, user, listing_of).explained(|all| format!("{} profiles", all.len())).read_only()
}

fn listing_of(entry: &Element) -> Listing {
    let number = |name: &str| events::number(text_at(entry, &format!("extendedData/{name}")));
    let state = entry.at("extendedData/state").first().map(|state| (state.attribute("value"), state.attribute("text")));
    let (state, words) = state.unwrap_or(("R", ""));
    Listing {
        id: id_of(entry),
        title: text_at(entry, "title").into(),
        object: text_at(entry, "extendedData/objectName").into(),
        time: text_at(entry, "published").into(),
        total: number("runtime"),
        database: number("runtimeDatabase"),
        problem: (state != "R").then(|| words.into()),
        is_active: state == "A",
        is_too_large: state == "S",
        has_call_tree: entry.at("link").iter().any(|link| link.attribute("href").contains("/statements")),
    }
}

fn view(id: &str, name: &str, media_type: &str, row: &'static str) -> Query<Events> {
    let request = Request::get(&format!("{TRACES}/{id}/{name}")).accept(media_type);
    let harvest = Arc::new(events::Harvest::new(row));
    let request = Request { harvest: Some(harvest.clone()), ..request };

    let root = name.to_owned();
    let call = request.reading(move |response| harvest.finish(response.text()?, &root));
    call.explained(|events| format!("{} rows", events.rows.len())).read_only()
}

/// One row for each event and place.
pub fn hit_list(id: &str) -> Query<Events> {
    view(id, "hitlist", "application/xml", "entry")
}

pub fn database_accesses(id: &str) -> Query<Events> {
    view(id, "dbAccesses", "application/xml", "dbAccess")
}

/// Each row is followed by those that it has called.
pub fn call_tree(id: &str) -> Query<Events> {
    view(
        id,
        "statements",
        "application/vnd.sap.adt.runtime.traces.abaptraces.aggcalltree+xml, application/xml",
        "statement",
    )
}

/// SAP often leaves a row's line to this request. No recording shows its answer, so any link to a line in it counts.
pub fn place_of(site: &Site) -> Query<Option<Place>> {
    fn first_place(element: &Element) -> Option<Place> {
        let own = Place::parse(element.attribute("uri")).filter(|place| place.position.is_some());
        own.or_else(|| element.children.iter().find_map(first_place))
    }

    let path = format!("{TRACES}/objectReferences?context={}&byteCodeOffset={}", encode(&site.program), site.offset);
    let call = Request::get(&path).accept("application/*");
    call.reading(|response| Ok(first_place(&Verbatim::from(response.text()?).root()))).read_only()
}

pub fn delete(id: &str) -> Call<()> {
    let request = Request::new(reqwest::Method::DELETE, &format!("{TRACES}/{id}")).accept("*/*");
    request.meaning("the profile is deleted").if_not_found(())
}

pub fn delete_wish(id: &str) -> Call<()> {
    let request = Request::new(reqwest::Method::DELETE, &format!("{TRACES}/requests/{id}")).accept("*/*");
    request.meaning("the request for a profile is deleted").if_not_found(())
}
