//! Why something that was asked for has failed. Each message says what to do next.

use serde::Serialize;

use crate::adt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    InvalidArguments,
    UnknownTool,
    NotFound,
    NotStopped,
    StaleStop,
    Busy,
    NotAllowed,
    Conflict,
    Logon,
    Unreachable,
    NotAuthorized,
    Refused,
    Lost,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    /// SAP's exception, if there was one.
    pub answer: adt::Verbatim,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), answer: adt::Verbatim::default() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Kind::InvalidArguments, message)
    }

    /// Whether the system has answered, and has said no or something that cannot be used.
    pub fn is_refusal(&self) -> bool {
        matches!(self.kind, Kind::Refused | Kind::NotFound | Kind::NotAuthorized)
    }

    pub fn closing() -> Self {
        Self::new(Kind::Refused, "The debugger is closing.")
    }
}

impl From<adt::Error> for Error {
    fn from(error: adt::Error) -> Self {
        use adt::ErrorKind::*;
        let kind = match error.kind {
            Unreachable | Tls | Interrupted | TimedOut => Kind::Unreachable,
            Logon => Kind::Logon,
            SessionLost => Kind::Lost,
            Ended | NotAttached | GivenUp => Kind::NotStopped,
            Conflict | Displaced => Kind::Conflict,
            NotAuthorized => Kind::NotAuthorized,
            NotFound => Kind::NotFound,
            ServerPage | Unreadable | StepNotPossible | Refused => Kind::Refused,
        };
        Self { kind, message: error.message, answer: error.answer }
    }
}

/// Trims what someone has typed, and refuses what SAP could not take or XML could not carry.
pub fn typed(what: &str, text: &str, max_characters: usize) -> Result<String> {
    let text = text.trim();
    let problem = if text.is_empty() {
        "is empty".into()
    } else if text.chars().nth(max_characters).is_some() {
        format!("is longer than {max_characters} characters")
    } else if text.chars().any(char::is_control) {
        "must be one line of plain text".into()
    } else {
        return Ok(text.into());
    };
    Err(Error::invalid(format!("The {what} {problem}.")))
}
