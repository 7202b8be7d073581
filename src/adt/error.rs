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
        use ErrorKind::*;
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
        let said = format!("{status} {}", words.split_whitespace().collect::<Vec<_>>().join(" ")).trim().to_owned();
        let (kind, message) = match status {
            _ if response.header("x-sap-icm-err-id") == "ICMENOSESSION" => {
                (SessionLost, "The SAP session has timed out.".into())
            }
            _ if response.header("x-sap-icm-err-id") == "ICMETIMEOUT" => {
                (TimedOut, "SAP's web server has cut the request at its time limit (ICMETIMEOUT).".into())
            }
            300..400 => {
                let target = response.header("location").split('?').next().unwrap_or_default();
                (
                    Refused,
                    format!(
                        "The server redirects to {target}, and credentials do not follow. Correct the system's url."
                    ),
                )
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
        };
        Some(Self { status: Some(status), ..Self::new(kind, message) })
    }
}

impl Exception {
    fn classify(self, status: u16) -> Error {
        use ErrorKind::*;
        let entries = &self.properties.entry;
        let property = |ending: &str| {
            entries.iter().find(|entry| entry.key.ends_with(ending)).map_or("", |entry| entry.value.trim())
        };
        let raised = |class: &str| {
            entries.iter().any(|entry| entry.key.ends_with("ExceptionClassName") && entry.value.trim() == class)
        };
        let said = self.message.trim();
        let (kind, message) = match property("subType") {
            subtype
                if matches!(subtype, "debuggeeEnded" | "terminateDebuggee")
                    || ENDED_CLASSES.into_iter().any(raised) =>
            {
                (Ended, "The run has ended.".into())
            }
            subtype if subtype == "noSessionAttached" || raised("CX_TPDAPI_NOT_ATTACHED") => {
                (NotAttached, "SAP has no run attached to this session.".into())
            }
            "conflictDetected" => {
                (Conflict, format!("Another debugger is listening. SAP says: {}", property("conflictText")))
            }
            "conflictNotification" => (Displaced, "Another debugger has taken over listening.".into()),
            "invalidDebuggee" => (Refused, "The run went on before it could be attached.".into()),
            "invalidServer" => {
                (Refused, "The run is on another application server, and the request was not routed there.".into())
            }
            "stepNotPossible" => (StepNotPossible, format!("SAP cannot move there: {said}")),
            // The misspelling is SAP's.
            _ if self.class.id == "ExceptionRequestRooting" => {
                let advice = "That takes S_RFC for the function group SADT_REST";
                (Refused, format!("SAP cannot forward the request to the run's application server: {said}. {advice}."))
            }
            subtype if subtype == "notAuthorized" || status == 403 => (NotAuthorized, format!("SAP refuses: {said}")),
            "" if status == 404 => (NotFound, said.into()),
            "" => (Refused, format!("SAP answered {status}: {said}")),
            subtype => (Refused, format!("SAP answered {status}: {said} ({subtype})")),
        };
        Error::new(kind, message)
    }
}

/// The title and the message of one of SAP's error pages.
pub fn page_text(page: &str) -> String {
    let after = |marker: &str| page.split_once(marker)?.1.split('<').next();
    let texts: Vec<&str> = [after("<title>"), after("id=\"msgText\">")].into_iter().flatten().map(str::trim).collect();
    let text = texts.join(": ");
    quick_xml::escape::unescape(&text).map_or(text.clone(), Into::into).chars().take(600).collect()
}
