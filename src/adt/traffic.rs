//! A bounded log of every exchange. The logon's secrets are masked on the way in, and a program's on the way out.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::HeaderMap;
use time::UtcDateTime;
use tokio::sync::watch;

use super::secrets::{hide_in_body, hide_in_target};
use crate::secrets::{Secrets, SeenSecrets};

const MAX_EXCHANGES: usize = 1_000;
const MAX_TOTAL_BYTES: usize = 8 << 20;
const MAX_BODY_BYTES: usize = 256 << 10;
const SECRET_HEADERS: [&str; 7] =
    ["authorization", "proxy-authorization", "cookie", "set-cookie", "x-csrf-token", "mysapsso2", "sap-contextid"];
/// The meaning of a poll that brought nothing. A run of them folds into one row.
pub const EMPTY_POLL: &str = "no run stopped";

pub type ExchangeId = u64;

#[derive(Clone, Default)]
pub struct Message {
    pub headers: Vec<(String, String)>,
    pub body: Arc<str>,
    /// The size of the whole body, which may have been cut here.
    pub size: usize,
    is_cut: bool,
}

#[derive(Clone)]
pub struct Exchange {
    pub id: ExchangeId,
    pub started: UtcDateTime,
    pub method: String,
    pub(super) target: String,
    pub(super) request: Message,
    /// `None` while the answer is awaited.
    pub elapsed: Option<Duration>,
    /// `None` if no answer came.
    pub status: Option<u16>,
    pub(super) response: Message,
    pub meaning: String,
    pub failed: bool,
    /// How many exchanges this row stands for.
    pub count: u32,
}

/// An exchange without secrets. Only in this form can its bodies be read.
pub struct Shown(pub(super) Exchange);

#[derive(Default)]
pub struct Log {
    pub exchanges: VecDeque<Arc<Exchange>>,
    last_id: ExchangeId,
}

#[derive(Clone, Default)]
pub struct Traffic {
    log: watch::Sender<Log>,
    /// The values that have passed under a secret's name.
    pub secrets: SeenSecrets,
}

impl Message {
    pub fn new(headers: &HeaderMap, body: &str) -> Self {
        let masked = headers.iter().map(|(name, value)| {
            let value = String::from_utf8_lossy(value.as_bytes());
            let shown = match name.as_str() {
                "x-csrf-token" if matches!(&*value, "fetch" | "Required") => &value,
                "location" => value.split('?').next().unwrap_or_default(),
                name if SECRET_HEADERS.contains(&name) => "***",
                _ => &value,
            };
            (name.to_string(), shown.to_owned())
        });
        Self {
            headers: masked.collect(),
            body: body[..body.floor_char_boundary(MAX_BODY_BYTES)].into(),
            size: body.len(),
            is_cut: body.len() > MAX_BODY_BYTES,
        }
    }

    fn without_secrets(&self, secrets: &Secrets, target: &str) -> Self {
        Self { body: hide_in_body(secrets, target, &self.body).into(), ..self.clone() }
    }

    fn in_full(&self) -> String {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
        let cut = if self.is_cut { format!("\n[cut here; the body has {} bytes]", self.size) } else { String::new() };
        format!("{headers}\n{}{cut}", super::indent(&self.body))
    }
}

impl Exchange {
    /// The path below `/sap/bc/adt`, with the debugger's method if there is one.
    pub fn short_path(&self) -> String {
        let (path, query) = self.target.split_once('?').unwrap_or((&self.target, ""));
        let path = path.strip_prefix("/sap/bc/adt/").unwrap_or(path);
        let method = query.split('&').find_map(|pair| pair.strip_prefix("method="));
        method.map_or_else(|| path.split("/KIND").next().unwrap_or(path).into(), |method| format!("{path} {method}"))
    }

    /// The path, with no query and no key of an OData call. It holds no value.
    pub fn resource(&self) -> String {
        self.short_path().split(['(', '%', ';']).next().unwrap_or_default().into()
    }

    fn kept_bytes(&self) -> usize {
        self.request.body.len() + self.response.body.len()
    }

    pub fn is_query(&self) -> bool {
        self.target.contains(super::preview::RESOURCE)
    }

    pub fn shown(&self, secrets: &Secrets) -> Shown {
        Shown(Self {
            target: hide_in_target(secrets, &self.target),
            request: self.request.without_secrets(secrets, &self.target),
            response: self.response.without_secrets(secrets, &self.target),
            meaning: secrets.hide_in_text(&self.meaning),
            ..self.clone()
        })
    }
}

impl Shown {
    /// With the reason in place of all that the exchange says.
    pub fn withheld(self, reason: &str) -> Self {
        let note = Message { body: format!("[left out: {reason}]").into(), ..Message::default() };
        Self(Exchange { request: note.clone(), response: note, meaning: reason.into(), ..self.0 })
    }

    pub fn request_text(&self) -> String {
        let Exchange { method, target, request, .. } = &self.0;
        format!("{method} {target}\n{}", request.in_full()).trim_end().into()
    }

    pub fn response_text(&self) -> String {
        let Exchange { status, elapsed, response, meaning, .. } = &self.0;
        match (status, elapsed) {
            (Some(status), _) => format!("HTTP {status}\n{}", response.in_full()).trim_end().into(),
            (None, Some(_)) => format!("No answer: {meaning}"),
            (None, None) => "No answer yet.".into(),
        }
    }
}

impl Traffic {
    pub fn subscribe(&self) -> watch::Receiver<Log> {
        self.log.subscribe()
    }

    pub fn exchanges(&self) -> Vec<Arc<Exchange>> {
        self.log.borrow().exchanges.iter().cloned().collect()
    }

    pub(super) fn begin(&self, method: &str, target: &str, request: Message) -> ExchangeId {
        let mut id = 0;
        self.log.send_modify(|log| {
            log.last_id += 1;
            id = log.last_id;
            log.exchanges.push_back(Arc::new(Exchange {
                id,
                started: UtcDateTime::now(),
                method: method.into(),
                target: target.into(),
                request,
                elapsed: None,
                status: None,
                response: Message::default(),
                meaning: String::new(),
                failed: false,
                count: 1,
            }));

            let mut total: usize = log.exchanges.iter().map(|exchange| exchange.kept_bytes()).sum();
            while total > MAX_TOTAL_BYTES || log.exchanges.len() > MAX_EXCHANGES {
                total -= log.exchanges.pop_front().map_or(total, |oldest| oldest.kept_bytes());
            }
        });
        id
    }

    pub(super) fn update(&self, id: ExchangeId, change: impl FnOnce(&mut Exchange)) {
        self.log.send_modify(|log| {
            let Some(index) = log.exchanges.iter().rposition(|exchange| exchange.id == id) else { return };
            change(Arc::make_mut(&mut log.exchanges[index]));

            if log.exchanges[index].meaning == EMPTY_POLL
                && let Some(earlier) = log.exchanges.range(..index).rposition(|earlier| earlier.meaning == EMPTY_POLL)
            {
                let count = log.exchanges.remove(earlier).map_or(0, |folded| folded.count);
                Arc::make_mut(&mut log.exchanges[index - 1]).count += count;
            }
        });
    }

    pub fn explain(&self, id: ExchangeId, meaning: String, failed: bool) {
        self.update(id, |exchange| (exchange.meaning, exchange.failed) = (meaning, failed));
    }
}
