//! Requests and answers, the same whether they travel alone or in a batch.

use std::collections::HashMap;
use std::fmt::Display;

use super::xml::{Element, asx, element};

pub const ADT: &str = "/sap/bc/adt";
const XML: &str = "application/xml";
const ASX: &str = "application/vnd.sap.as+xml";

#[derive(Clone, Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: HashMap<String, String>,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: String,
    /// Known after logon.
    pub user: String,
    /// The transaction, report or function module that it runs, once that is known.
    pub objects: Vec<String>,
}

impl Request {
    pub fn new<'a>(
        method: &str,
        target: &str,
        headers: impl Iterator<Item = (&'a str, &'a [u8])>,
        body: &[u8],
    ) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            method: method.into(),
            path: path.into(),
            query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
            headers: headers.map(|(name, value)| (name.to_lowercase(), text(value))).collect(),
            body: text(body),
            user: String::new(),
            objects: Vec::new(),
        }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn cookie(&self, name: &str) -> Option<&str> {
        self.header("cookie").split(';').find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
    }

    pub fn optional(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    pub fn required(&self, name: &str) -> Result<&str, Response> {
        let missing =
            || failure(400, "ExceptionParameterNotFound", format!("Parameter {name} could not be found."), &[]);
        self.query.get(name).map(String::as_str).filter(|value| !value.is_empty()).ok_or_else(missing)
    }

    pub fn document(&self) -> Result<roxmltree::Document<'_>, Response> {
        roxmltree::Document::parse(self.body.trim_start()).map_err(invalid_data)
    }
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

/// A refusal is an answer too; as `Err` it ends a handler early.
pub type Answer = Result<Response, Response>;

impl Response {
    pub fn empty() -> Self {
        Self { status: 200, headers: Vec::new(), body: String::new() }
    }

    pub fn new(status: u16, content_type: &str, body: impl Into<String>) -> Self {
        Self { status, headers: vec![("Content-Type", content_type.into())], body: body.into() }
    }

    pub fn text(body: impl Into<String>) -> Self {
        Self::new(200, "text/plain; charset=utf-8", body)
    }

    pub fn typed(media_type: &str, root: Element) -> Self {
        Self::new(200, &format!("{media_type}; charset=utf-8"), root.document())
    }

    pub fn xml(root: Element) -> Self {
        Self::typed(XML, root)
    }

    /// With no data in it, the answer has no body at all.
    pub fn data(name: &str, parts: Vec<Element>) -> Self {
        if parts.iter().all(Element::is_empty) {
            return Self::empty();
        }
        Self::new(200, &format!("{ASX}; charset=utf-8; dataname=com.sap.adt.{name}"), asx(parts).document())
    }

    pub fn page(status: u16, title: &str, text: &str) -> Self {
        let head = element("head").field("title", title);
        let page =
            element("html").child(head).child(element("body").child(element("span").with("id", "msgText").text(text)));
        Self::new(status, "text/html; charset=utf-8", format!("<!DOCTYPE html>\n{page}"))
    }

    pub fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// SAP looks at `Accept` only when the work is done.
    pub fn negotiated(self, request: &Request) -> Self {
        let offered = self.headers.iter().find(|(name, _)| *name == "Content-Type");
        let Some(offered) = offered.and_then(|(_, value)| value.split(';').next()) else { return self };

        if self.status >= 300 || request.header("accept").split(',').any(|range| is_in_media_range(offered, range)) {
            return self;
        }
        let text = format!("The message content is not acceptable. Accepted content types: {offered}");
        failure(406, "ExceptionResourceNotAcceptable", text, &[])
    }
}

fn is_in_media_range(offered: &str, range: &str) -> bool {
    offered.starts_with(range.split(';').next().unwrap_or_default().trim().trim_end_matches(['*', '/']))
}

pub const SUBTYPE: &str = "com.sap.adt.communicationFramework.subType";

pub fn failure(status: u16, kind: &str, text: impl Display, properties: &[(&str, &str)]) -> Response {
    failure_in("com.sap.adt", status, kind, text, properties)
}

pub fn failure_in(
    namespace: &str,
    status: u16,
    kind: &str,
    text: impl Display,
    properties: &[(&str, &str)],
) -> Response {
    let message = |name| element(name).with("lang", "EN").text(&text);
    let entries = properties.iter().map(|(key, value)| element("entry").with("key", key).text(value));
    let head = [element("namespace").with("id", namespace), element("type").with("id", kind)];
    let root = element("exc:exception").children(head).child(message("message")).child(message("localizedMessage"));
    Response::new(status, XML, root.child(element("properties").children(entries)).document())
}

/// The debugger's failures all have the same text, and differ in their subtype.
pub fn debugger_failure(status: u16, subtype: &str, more: &[(&str, &str)]) -> Response {
    let properties = [more, &[(SUBTYPE, subtype), ("T100KEY-ID", "SY"), ("T100KEY-NO", "530")]].concat();
    failure(status, "AdiFailed", "An exception was raised", &properties)
}

pub fn invalid_data(text: impl Display) -> Response {
    failure(400, "ExceptionInvalidData", text, &[])
}

pub fn not_found(what: &str) -> Response {
    failure(404, "ExceptionResourceNotFound", format!("Resource {what} does not exist."), &[])
}

pub fn fresh_id() -> String {
    uuid::Uuid::new_v4().simple().to_string().to_uppercase()
}
