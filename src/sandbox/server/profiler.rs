//! The profiler's parameters, its requests, and its list of profiles.

use std::sync::Arc;

use time::UtcDateTime;

use super::http::{ADT, Answer, Request, Response, failure, fresh_id, invalid_data, not_found};
use super::profile_views::Views;
use super::xml::{Element, element, named};
use super::{SERVER_NAME, Server};
use crate::clock;
use crate::sandbox::CLIENT;
use crate::sandbox::runtime::Timing;

const FEED: &str = "application/atom+xml;type=feed";

#[derive(Clone)]
pub struct Parameters {
    description: String,
    is_aggregated: bool,
}

/// A request for the profile of a later run.
struct Wish {
    id: String,
    author: String,
    parameters: Parameters,
    query: std::collections::HashMap<String, String>,
    is_used_up: bool,
}

struct Profile {
    id: String,
    author: String,
    object: String,
    time: String,
    parameters: Parameters,
    views: Arc<Views>,
}

#[derive(Default)]
pub struct Profiler {
    parameters: Vec<Parameters>,
    wishes: Vec<Wish>,
    profiles: Vec<Profile>,
}

/// A run that is being profiled.
pub struct Subject {
    author: String,
    object: String,
    parameters: Parameters,
}

pub fn home() -> String {
    format!("{ADT}/runtime/traces/abaptraces")
}

fn now() -> String {
    clock::utc(UtcDateTime::now(), clock::RFC_3339)
}

fn author(name: &str) -> Element {
    element("atom:author").field("atom:name", name).field("atom:uri", "sandbox")
}

impl Wish {
    fn asked(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    fn in_feed(&self) -> Element {
        let (uri, Parameters { description, is_aggregated }) =
            (format!("{}/requests/{}", home(), self.id), &self.parameters);
        let object =
            element("trc:object").with("trc:objectTypeId", self.asked("objectType")).text(self.asked("objectName"));
        let data = element("trc:extendedData")
            .field("trc:host", "")
            .field("trc:requestIndex", 1)
            .child(element("trc:client").with("trc:role", "trace").text(CLIENT))
            .field("trc:description", description)
            .field("trc:isAggregated", is_aggregated)
            .field("trc:expires", self.asked("expires"))
            .child(element("trc:processType").with("trc:processTypeId", self.asked("processType")))
            .child(object)
            .child(element("trc:executions").with("trc:maximal", 1).with("trc:completed", u8::from(self.is_used_up)));

        let entry = element("atom:entry").with("xml:lang", "EN").child(author(&self.author).with("trc:role", "admin"));
        let entry = entry
            .child(element("atom:content").with("type", "application/atom+xml").with("src", &uri))
            .field("atom:id", uri);
        entry.field("atom:published", now()).field("atom:title", description).field("atom:updated", now()).child(data)
    }
}

impl Profile {
    fn in_feed(&self) -> Element {
        let (uri, views) = (format!("{}/{}", home(), self.id), &self.views);
        let data = element("trc:extendedData")
            .field("trc:host", SERVER_NAME)
            .field("trc:size", 1)
            .field("trc:runtime", views.total)
            .field("trc:runtimeABAP", views.total.saturating_sub(views.database))
            .field("trc:runtimeSystem", 0)
            .field("trc:runtimeDatabase", views.database)
            .field("trc:expiration", &self.time)
            .field("trc:system", "SBX")
            .field("trc:client", CLIENT)
            .field("trc:isAggregated", self.parameters.is_aggregated)
            .field("trc:objectName", &self.object)
            .child(element("trc:state").with_fixed("value=R text=Finished"));

        let link = |view: &&str| {
            element("atom:link")
                .with("href", format!("{uri}/{view}"))
                .with_fixed("rel=alternate type=application/xml")
                .with("title", view)
        };
        let links = ["hitlist", "dbAccesses", "statements"]
            .iter()
            .take(if self.parameters.is_aggregated { 2 } else { 3 })
            .map(link);
        let content = element("atom:content").with("type", "application/xml").with("src", format!("{uri}/hitlist"));
        let entry = element("atom:entry")
            .with("xml:lang", "EN")
            .child(author(&self.author))
            .child(content)
            .field("atom:id", &uri);
        let entry =
            entry.children(links).field("atom:published", &self.time).field("atom:title", &self.parameters.description);
        entry.field("atom:updated", &self.time).child(data)
    }
}

impl Profiler {
    /// How many requests and profiles there are.
    pub fn counts(&self) -> (usize, usize) {
        (self.wishes.len(), self.profiles.len())
    }

    fn parameters_named(&self, id: &str) -> Option<Parameters> {
        self.parameters.get(id.rsplit('/').next()?.parse::<usize>().ok()?).cloned()
    }

    /// Whether this run is to be profiled.
    pub fn subject_of(&mut self, request: &Request) -> Option<Subject> {
        if let Some(parameters) = self.parameters_named(request.optional("profilerId")) {
            return Some(Subject { author: request.user.clone(), object: request.path.clone(), parameters });
        }

        let is_for_this_run = |wish: &&mut Wish| {
            let is_named = request
                .objects
                .iter()
                .chain([&request.path])
                .any(|name| name.eq_ignore_ascii_case(wish.asked("objectName")));
            is_named && !wish.is_used_up && wish.asked("traceUser") == request.user && *wish.asked("expires") > *now()
        };
        let wish = self.wishes.iter_mut().find(is_for_this_run)?;
        wish.is_used_up = true;
        Some(Subject {
            author: wish.author.clone(),
            object: wish.asked("objectName").into(),
            parameters: wish.parameters.clone(),
        })
    }

    pub fn keep(&mut self, Subject { author, object, parameters }: Subject, timing: &Timing) {
        let id = fresh_id();
        let views = Views::of(timing, &format!("{}/{id}", home())).into();
        self.profiles.push(Profile { id, author, object, time: now(), parameters, views });
    }

    fn add_parameters(&mut self, request: &Request) -> Answer {
        let document = request.document()?;
        let value = |name| named(document.root(), name).find_map(|node| node.attribute("value")).unwrap_or_default();
        self.parameters
            .push(Parameters { description: value("description").into(), is_aggregated: value("aggregate") == "true" });
        Ok(Response::empty().with("location", format!("{}/parameters/{}", home(), self.parameters.len() - 1)))
    }

    fn wishes_of(&self, user: &str) -> Response {
        let head = element("atom:contributor").with("trc:role", "orgination").field("atom:name", "SBX");
        let feed = element("atom:feed")
            .child(head)
            .field("atom:title", "ABAP Trace Requests SBX")
            .field("atom:updated", now());
        Response::typed(FEED, feed.children(self.wishes.iter().filter(|wish| wish.author == user).map(Wish::in_feed)))
    }

    fn profiles_of(&self, user: &str) -> Response {
        let head = ["atom:author", "atom:contributor"].map(|tag| element(tag).field("atom:name", "SBX"));
        let feed =
            element("atom:feed").children(head).field("atom:title", "ABAP Traces in SBX").field("atom:updated", now());
        Response::typed(
            FEED,
            feed.children(self.profiles.iter().filter(|profile| profile.author == user).map(Profile::in_feed)),
        )
    }
}

impl Server {
    pub(super) fn profiler(&self, request: &Request, segments: &[&str]) -> Answer {
        let profiler = &mut self.shared().profiler;
        let user = request.optional("user").to_uppercase();

        match (request.method.as_str(), segments) {
            ("POST", ["parameters"]) => profiler.add_parameters(request),
            ("POST", ["requests"]) => {
                let parameters = profiler
                    .parameters_named(request.optional("parametersId"))
                    .ok_or_else(|| invalid_data("No such parameters"))?;
                let (id, author) = (format!("1%2c{}", fresh_id()), request.user.clone());
                profiler.wishes.push(Wish { id, author, parameters, query: request.query.clone(), is_used_up: false });
                Ok(profiler.wishes_of(&request.user))
            }
            ("GET", ["requests"]) => Ok(profiler.wishes_of(&user)),
            ("GET", []) => Ok(profiler.profiles_of(&user)),
            ("DELETE", [.., id]) => {
                profiler.wishes.retain(|wish| wish.id != *id);
                profiler.profiles.retain(|profile| profile.id != *id);
                Ok(Response::empty())
            }
            ("GET", [id, view]) => {
                let profile =
                    profiler.profiles.iter().find(|profile| profile.id == *id).ok_or_else(|| not_found(id))?;
                match *view {
                    "hitlist" => Ok(Response::xml(profile.views.hit_list.clone())),
                    "dbAccesses" => Ok(Response::xml(profile.views.accesses.clone())),
                    "statements" if !profile.parameters.is_aggregated => {
                        Ok(Response::xml(profile.views.call_tree.clone()))
                    }
                    _ => Err(failure(400, "invalidRequestForAggregatedTraces", "The trace has no such view", &[])),
                }
            }
            _ => Err(not_found(&request.path)),
        }
    }
}
