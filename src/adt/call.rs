//! Requests and answers, apart from how they travel.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use reqwest::header::HeaderMap;

use super::advice;
use super::error::{Error, ErrorKind, Result};
use super::traffic::ExchangeId;
use super::verbatim::Verbatim;

pub const ROOT: &str = "/sap/bc/adt";
pub const XML: &str = "application/xml";
pub const ASX: &str = "application/vnd.sap.as+xml";
const USUAL_DEADLINE: Duration = Duration::from_secs(60);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.').remove(b'*');

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    /// Path and query.
    pub target: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
    /// `None` for what lasts as long as the ABAP code does.
    pub deadline: Option<Duration>,
    /// Whether it may be sent again when its outcome is unknown.
    pub repeatable: bool,
    /// Whether a web page or a refusal is an answer like any other.
    pub takes_any_answer: bool,
    /// For an answer that may be too large to hold.
    pub harvest: Option<Arc<dyn Harvester>>,
}

/// Reads the rows of an answer while it arrives.
pub trait Harvester: Send + Sync {
    /// Forgets the rows of an earlier attempt.
    fn begin(&self);
    /// Takes whole rows out of what has arrived. The rest stays a document.
    fn reap(&self, bytes: &mut Vec<u8>) -> Result<()>;
}

impl Request {
    /// `path` is below `/sap/bc/adt`, unless it starts with `/sap/`.
    pub fn new(method: Method, path: &str) -> Self {
        let target = if path.starts_with("/sap/") { path.into() } else { format!("{ROOT}{path}") };
        let headers = vec![("Accept", XML.into())];
        Self {
            method,
            target,
            headers,
            body: String::new(),
            deadline: Some(USUAL_DEADLINE),
            repeatable: true,
            takes_any_answer: false,
            harvest: None,
        }
    }

    pub fn get(path: &str) -> Self {
        Self::new(Method::GET, path)
    }

    pub fn post(path: &str) -> Self {
        Self::new(Method::POST, path)
    }

    pub fn debugger(method: &str) -> Self {
        Self::post("/debugger").query("method", method)
    }

    pub fn query(mut self, name: &str, value: impl ToString) -> Self {
        let separator = if self.target.contains('?') { '&' } else { '?' };
        self.target += &format!("{separator}{}={}", encode(name), encode(&value.to_string()));
        self
    }

    pub fn optional(self, name: &str, value: Option<impl ToString>) -> Self {
        match value {
            Some(value) => self.query(name, value),
            None => self,
        }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.retain(|(known, _)| *known != name);
        self.headers.push((name, value.into()));
        self
    }

    pub fn accept(self, media_type: &str) -> Self {
        self.header("Accept", media_type)
    }

    pub fn body(self, media_type: &str, body: String) -> Self {
        Self { body, ..self.header("Content-Type", media_type) }
    }

    pub fn once(self) -> Self {
        Self { repeatable: false, ..self }
    }

    pub fn deadline(self, deadline: Option<Duration>) -> Self {
        Self { deadline, ..self }
    }

    pub fn reading<T>(self, read: impl Fn(&Response) -> Result<T> + Send + Sync + 'static) -> Call<T> {
        Call {
            request: self,
            effect: PhantomData,
            read: Box::new(read),
            explain: Box::new(|_| String::new()),
            absent: None,
        }
    }

    /// For an answer with nothing in it to read.
    pub fn meaning(self, meaning: impl Into<String>) -> Call<()> {
        let meaning = meaning.into();
        self.reading(|_| Ok(())).explained(move |()| meaning.clone())
    }
}

#[derive(Clone, Default)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
    /// Its row in the traffic log.
    pub exchange: ExchangeId,
}

impl Response {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    /// A whole HTML document, as opposed to text that mentions a tag.
    pub fn is_page(&self) -> bool {
        let media_type = self.header("content-type");
        if media_type.starts_with("text/plain") {
            return false;
        }
        let start = self.body.trim_start().chars().take(20).collect::<String>().to_ascii_lowercase();
        let is_labelled = media_type.starts_with("text/html") && start.starts_with('<');
        is_labelled || start.starts_with("<!doctype html") || start.starts_with("<html")
    }
}

type Reader<T> = Box<dyn Fn(&Response) -> Result<T> + Send + Sync>;

/// The effect of a call that may change something on the system.
pub struct Acts;
/// The effect of a call that changes nothing.
pub struct Reads;

/// A call that only reads. Only this module can say so of one.
pub type Query<T> = Call<T, Reads>;

pub struct Call<T, Effect = Acts> {
    pub request: Request,
    effect: PhantomData<Effect>,
    read: Reader<T>,
    explain: Box<dyn Fn(&T) -> String + Send + Sync>,
    /// Gives the value for an answer of "not found", where that is no failure.
    absent: Option<Reader<T>>,
}

impl<T> Call<T> {
    pub(super) fn read_only(self) -> Query<T> {
        self.with_effect()
    }
}

impl<T, Effect> Call<T, Effect> {
    pub(super) fn with_effect<Other>(self) -> Call<T, Other> {
        Call { request: self.request, effect: PhantomData, read: self.read, explain: self.explain, absent: self.absent }
    }

    /// Gives the answer its one-line meaning in the traffic log.
    pub fn explained(self, explain: impl Fn(&T) -> String + Send + Sync + 'static) -> Self {
        Self { explain: Box::new(explain), ..self }
    }

    pub fn read(&self, response: &Response) -> Result<T> {
        // A service gives its own failures with 500, and SAP a dump as a web page.
        if self.request.takes_any_answer && (response.status < 500 || (response.status == 500 && !response.is_page())) {
            return (self.read)(response);
        }
        match (Error::in_answer(response), &self.absent) {
            (None, _) => (self.read)(response),
            (Some(error), Some(absent)) if error.kind == ErrorKind::NotFound => absent(response),
            (Some(error), _) => Err(advice::added(&self.request, error)),
        }
    }

    /// For a question to which "there is none" is an answer and no failure.
    pub fn if_not_found(self, value: T) -> Self
    where
        T: Clone + Send + Sync + 'static,
    {
        Self { absent: Some(Box::new(move |_| Ok(value.clone()))), ..self }
    }

    /// Gives the answer as it came, beside what it has been read as.
    pub fn verbatim(self) -> Call<(T, Verbatim), Effect>
    where
        T: 'static,
    {
        let Self { request, read, explain, .. } = self;
        let call = request.reading(move |response| Ok((read(response)?, response.body.as_str().into())));
        call.explained(move |(value, _)| explain(value)).with_effect()
    }

    /// For an answer that is kept, and is too large to copy.
    pub fn shared(self) -> Call<Arc<T>, Effect>
    where
        T: 'static,
    {
        let Self { request, read, explain, .. } = self;
        let call = request.reading(move |response| read(response).map(Arc::new));
        call.explained(move |value| explain(value)).with_effect()
    }

    pub fn with_request(self, change: impl FnOnce(Request) -> Request) -> Self {
        Self { request: change(self.request), ..self }
    }

    pub fn explain(&self, outcome: &Result<T>) -> String {
        outcome.as_ref().map_or_else(Error::meaning, &self.explain)
    }
}
