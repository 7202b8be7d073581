//! What can go wrong on the wire. Classified here, once, and never by SAP's text, which is translated.

use serde::Deserialize;

use super::call::Response;
use super::verbatim::Verbatim;
use super::xml;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request did not leave this machine.
    Unreachable,
    /// The same, because the two sides do not trust each other. Trying again does not help.
    Tls,
    /// The request left, and no whole answer came: it may have run.
    Interrupted,
    /// The system does not take the credentials. Nothing more is sent.
    Logon,
    SessionLost,
    /// An HTML page with status 500: a dump or a terminated run, for example.
    ServerPage,
    /// SAP's web server has cut the request, whose work goes on.
    TimedOut,
    Unreadable,
    /// The wait for the answer has been given up here.
    GivenUp,
    Ended,
    NotAttached,
    Conflict,
    Displaced,
    NotAuthorized,
    NotFound,
    StepNotPossible,
    Refused,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The answer's HTTP status, if that is what says that the request has failed.
    pub status: Option<u16>,
    /// SAP's exception, if there was one.
    pub answer: Verbatim,
}

pub type Result<T> = std::result::Result<T, Error>;

pub const PROXY_LOGON: &str =
    "The proxy wants a logon (407). Put user and password in its URL, or list this host in NO_PROXY.";
const ENDED_CLASSES: [&str; 3] =
    ["CX_TPDAPI_DEBUGGEE_ENDED", "CX_TPDA_SYS_COMM_DBGSESSIONEND", "CX_TPDA_SYS_COMM_SLAVENOTCONN"];

#[derive(Deserialize, Default)]
#[serde(default)]
struct Exception {
    #[serde(rename = "type")]
    class: Class,
    message: String,
    properties: Properties,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Class {
    #[serde(rename = "@id")]
    id: String,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Properties {
    entry: Vec<Property>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Property {
    #[serde(rename = "@key")]
    key: String,
    #[serde(rename = "$text")]
    value: String,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None, answer: Verbatim::default() }
    }

    pub(super) fn with_advice(self, advice: &str) -> Self {
        Self { message: format!("{}. {advice}", self.message.trim_end_matches('.')), ..self }
    }

    pub fn unreadable(what: impl std::fmt::Display) -> Self {
        Self::new(
            ErrorKind::Unreadable,
            format!("SAP's answer cannot be read ({what}). The traffic log has it in full."),
        )
    }

    /// Whether trying again later may help.
    pub fn is_passing(&self) -> bool {
        use ErrorKind::*;
        matches!(self.kind, Unreachable | Interrupted | SessionLost | ServerPage | TimedOut | Unreadable)
    }

    /// Whether the system has answered with a no, which says nothing about the run or the session.
    pub fn is_refusal(&self) -> bool {
        use ErrorKind::*;
        self.status.is_some() && matches!(self.kind, Refused | NotFound | NotAuthorized | ServerPage)
    }

    pub(super) fn meaning(&self) -> String {
        if self.kind == ErrorKind::Ended { "the run has ended".into() } else { self.message.clone() }
    }

    pub(super) fn in_answer(response: &Response) -> Option<Self> {
        let status = response.status;
        if (200..300).contains(&status) {
            return None;
        }

        if let Ok(exception) = xml::read::<Exception>(&response.body, "exception") {
            return Some(Self {
                status: Some(status),
                answer: response.body.as_str().into(),
                ..exception.classify(status)
            });
        }

        let words =
            if response.is_page() { page_text(&response.body) } else { response.body.chars().take(300).collect() };
        let (kind, message) = classify_plain(response, &words);
        Some(Self { status: Some(status), ..Self::new(kind, message) })
    }
}

/// For a failure with no exception of ADT's in it. `words` are what its body says.
fn classify_plain(response: &Response, words: &str) -> (ErrorKind, String) {
    use ErrorKind::*;
    match response.header("x-sap-icm-err-id") {
        "ICMENOSESSION" => return (SessionLost, "The SAP session has timed out.".into()),
        "ICMETIMEOUT" => {
            return (TimedOut, "SAP's web server has cut the request at its time limit (ICMETIMEOUT).".into());
        }
        _ => {}
    }

    let on_one_line = words.split_whitespace().collect::<Vec<_>>().join(" ");
    let said = format!("{} {on_one_line}", response.status).trim().to_owned();
    match response.status {
        300..400 => {
            let target = response.header("location").split('?').next().unwrap_or_default();
            let advice = "Correct the system's url";
            (Refused, format!("The server redirects to {target}, and credentials do not follow. {advice}."))
        }
        400 if words.is_empty() => (SessionLost, "SAP no longer knows the session (400).".into()),
        403 if words.is_empty() => (SessionLost, "SAP no longer accepts the session (403).".into()),
        401 => (SessionLost, "SAP has ended the logon (401).".into()),
        403 if response.header("x-csrf-token").eq_ignore_ascii_case("required") => {
            (Refused, format!("SAP refuses the CSRF token ({said})."))
        }
        403 => (NotAuthorized, format!("The server refuses the request ({said}).")),
        404 => (NotFound, format!("The server has no such resource ({said}).")),
        407 => (Refused, PROXY_LOGON.into()),
        502..=504 => (Interrupted, format!("A gateway on the way to SAP answered {said}.")),
        500.. => (ServerPage, format!("The server answered {said}")),
        _ => (Refused, format!("The server answered {said}")),
    }
}

impl Exception {
    /// The value of the first property whose key ends so.
    fn property(&self, ending: &str) -> &str {
        self.properties.entry.iter().find(|entry| entry.key.ends_with(ending)).map_or("", |entry| entry.value.trim())
    }

    /// Whether an exception of this class stands in its chain of causes.
    fn is_caused_by(&self, class: &str) -> bool {
        let mut entries = self.properties.entry.iter();
        entries.any(|entry| entry.key.ends_with("ExceptionClassName") && entry.value.trim() == class)
    }

    fn classify(self, status: u16) -> Error {
        use ErrorKind::*;
        let subtype = self.property("subType");
        let has_ended = ENDED_CLASSES.iter().any(|class| self.is_caused_by(class));
        if has_ended || matches!(subtype, "debuggeeEnded" | "terminateDebuggee") {
            return Error::new(Ended, "The run has ended.");
        }
        if subtype == "noSessionAttached" || self.is_caused_by("CX_TPDAPI_NOT_ATTACHED") {
            return Error::new(NotAttached, "SAP has no run attached to this session.");
        }

        let said = self.message.trim();
        let (kind, message) = match subtype {
            "conflictDetected" => {
                (Conflict, format!("Another debugger is listening. SAP says: {}", self.property("conflictText")))
            }
            "conflictNotification" => (Displaced, "Another debugger has taken over listening.".into()),
            "invalidDebuggee" => (Refused, "The run went on before it could be attached.".into()),
            "invalidServer" => {
                (Refused, "The run is on another application server, and the request was not routed there.".into())
            }
            "stepNotPossible" => (StepNotPossible, format!("SAP cannot move there: {said}")),
            _ => self.classify_by_status(status, subtype),
        };
        Error::new(kind, message)
    }

    fn classify_by_status(&self, status: u16, subtype: &str) -> (ErrorKind, String) {
        use ErrorKind::*;
        let said = self.message.trim();
        // The misspelling is SAP's.
        if self.class.id == "ExceptionRequestRooting" {
            let advice = "That takes S_RFC for the function group SADT_REST";
            (Refused, format!("SAP cannot forward the request to the run's application server: {said}. {advice}."))
        } else if subtype == "notAuthorized" || status == 403 {
            (NotAuthorized, format!("SAP refuses: {said}"))
        } else if !subtype.is_empty() {
            (Refused, format!("SAP answered {status}: {said} ({subtype})"))
        } else if status == 404 {
            (NotFound, said.into())
        } else {
            (Refused, format!("SAP answered {status}: {said}"))
        }
    }
}

/// The title and the message of one of SAP's error pages.
pub fn page_text(page: &str) -> String {
    let mut texts = Vec::new();
    for marker in ["<title>", "id=\"msgText\">"] {
        if let Some((_, rest)) = page.split_once(marker) {
            texts.push(rest.split('<').next().unwrap_or_default().trim());
        }
    }
    let text = texts.join(": ");
    quick_xml::escape::unescape(&text).map_or(text.clone(), Into::into).chars().take(600).collect()
}
