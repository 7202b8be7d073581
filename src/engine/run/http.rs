//! A call of a path on the system: a GET, or a POST with the text of a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::adt::{Call, runs};
use crate::config::read_text;
use crate::engine::{Error, Result, typed};

const MAX_BODY_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, PartialEq)]
pub struct HttpCall {
    path: String,
    /// With a body, the call is a POST.
    body: Option<Body>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Body {
    pub file: PathBuf,
    pub media_type: String,
    pub text: Arc<str>,
}

impl HttpCall {
    pub fn get(path: &str) -> Result<Self> {
        let path = typed("path", path, 4_000)?;
        if !path.starts_with('/') || path.starts_with("//") || path.contains('\\') {
            return Err(Error::invalid(
                "Give a path on this system, such as /sap/opu/odata/sap/ZSRV/Orders, and no host.",
            ));
        }

        let call = Self { path, body: None };
        if ["sap-password", "sap-user", "sap-alias"].iter().any(|name| call.parameter(name).is_some()) {
            return Err(Error::invalid(
                "Leave user and password out: the call is made with your logon, and its path is shown.",
            ));
        }

        Ok(call)
    }

    /// Reads the file, so it blocks.
    pub fn post(path: &str, file: &Path) -> Result<Self> {
        let call = Self::get(path)?;
        let text = read_text(file, MAX_BODY_BYTES).map_err(|error| Error::invalid(format!("{error:#}")))?;

        let media_type = media_type(&text);
        // A multipart body is only valid with CR LF, which few editors write.
        let needs_line_ends = media_type.starts_with("multipart/") && !text.contains("\r\n");
        let text = if needs_line_ends { text.replace('\n', "\r\n") } else { text };
        Ok(Self { body: Some(Body { file: file.into(), media_type, text: text.into() }), ..call })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn body(&self) -> Option<&Body> {
        self.body.as_ref()
    }

    pub(super) fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = form_urlencoded::parse(self.path.split_once('?')?.1.as_bytes());
        pairs.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.into())
    }

    pub(super) fn request(&self) -> Call<String> {
        match &self.body {
            Some(body) => runs::http_post(&self.path, &body.media_type, &body.text),
            None => runs::http_get(&self.path),
        }
    }
}

impl std::fmt::Display for HttpCall {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {}", if self.body.is_some() { "POST" } else { "GET" }, self.path)
    }
}

/// Only the start counts, since a malformed body may be just what is to be debugged.
fn media_type(text: &str) -> String {
    let text = text.trim_start();
    let boundary = text.lines().next().and_then(|line| line.trim_end().strip_prefix("--")).unwrap_or_default();
    if !boundary.is_empty() && boundary.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c)) {
        return format!("multipart/mixed; boundary={boundary}");
    }
    let media_type = match text.chars().next() {
        Some('{' | '[') | None => "application/json",
        Some('<') if text.contains("http://www.w3.org/2005/Atom") => "application/atom+xml; charset=utf-8",
        Some('<') => "application/xml; charset=utf-8",
        Some(_) => "text/plain; charset=utf-8",
    };
    media_type.into()
}
