//! One system: its address, the credentials, and the guard that keeps a bad password from locking the user.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::call::{Request, Response};
use super::error::{Error, ErrorKind, Result};
use super::traffic::{Message, Traffic};

const MAX_ANSWER_BYTES: usize = 64 << 20;
const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
/// For this long after a logon has worked, lanes may log on side by side.
const PROOF_HOLDS: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Endpoint {
    pub url: Url,
    pub client: Option<String>,
    pub language: Option<String>,
}

pub enum Credentials {
    Basic { user: String, password: SecretString },
}

pub struct Connection {
    pub endpoint: Endpoint,
    pub traffic: Traffic,
    credentials: Credentials,
    /// Built at first use: loading the trust store must not delay the first frame.
    http: OnceLock<Result<Client>>,
    pub(super) last_proof: tokio::sync::Mutex<Option<Instant>>,
    rejection: OnceLock<Error>,
}

impl Connection {
    pub fn new(endpoint: Endpoint, credentials: Credentials) -> Arc<Self> {
        let (http, rejection) = (OnceLock::new(), OnceLock::new());
        Arc::new(Self { endpoint, traffic: Traffic::default(), credentials, http, last_proof: None.into(), rejection })
    }

    fn http(&self) -> Result<&Client> {
        let build = || {
            let mut builder = Client::builder()
                .user_agent(concat!("abapdbg/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .connect_timeout(CONNECT_DEADLINE);
            if self.endpoint.url.scheme() == "http" {
                builder = builder.tls_certs_only([]);
            }
            if matches!(self.endpoint.url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")) {
                builder = builder.no_proxy();
            }
            builder.build().map_err(|error| {
                Error::new(ErrorKind::Unreachable, format!("HTTPS cannot be set up: {}.", cause(&error)))
            })
        };
        self.http.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// The target is appended, never resolved, so no request can reach another host.
    pub(super) fn url(&self, target: &str) -> Url {
        let Endpoint { url, client, language } = &self.endpoint;
        let (path, query) = target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        let mut full = url.clone();
        full.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
        full.set_query(query);
        for (name, value) in [("sap-client", client), ("sap-language", language)] {
            if let Some(value) = value.as_ref().filter(|_| !full.query_pairs().any(|(given, _)| given == name)) {
                full.query_pairs_mut().append_pair(name, value);
            }
        }
        full
    }

    pub(super) fn is_fresh(proof: Option<Instant>) -> bool {
        proof.is_some_and(|proven| proven.elapsed() < PROOF_HOLDS)
    }

    /// Stops all traffic, since every further try would count towards locking the user.
    pub(super) fn reject(&self, what_happened: &str) -> Error {
        let Credentials::Basic { user, .. } = &self.credentials;
        let client = self.endpoint.client.as_ref().map(|client| format!(" in client {client}")).unwrap_or_default();
        let message = format!(
            "The logon of {user}{client} failed: {what_happened}. Check user, password and client, then start abapdbg again. \
             It is not tried twice, because SAP locks users."
        );
        self.rejection.get_or_init(|| Error::new(ErrorKind::Logon, message)).clone()
    }

    pub(super) async fn exchange(
        &self,
        request: &Request,
        session_headers: HeaderMap,
        authorised: bool,
    ) -> Result<Response> {
        if let Some(rejection) = self.rejection.get() {
            return Err(rejection.clone());
        }
        let mut builder =
            self.http()?.request(request.method.clone(), self.url(&request.target)).headers(session_headers);
        builder = request.headers.iter().fold(builder, |builder, (name, value)| builder.header(*name, value));
        builder = request.deadline.into_iter().fold(builder, RequestBuilder::timeout);
        if request.method != reqwest::Method::GET {
            builder = builder.header("Content-Length", request.body.len()).body(request.body.clone());
        }
        if authorised {
            let Credentials::Basic { user, password } = &self.credentials;
            builder = builder.basic_auth(user, Some(password.expose_secret()));
        }
        let built = builder.build().map_err(|error| self.transport_error(&error))?;
        let target = &built.url()[url::Position::BeforePath..];
        let exchange =
            self.traffic.begin(request.method.as_str(), target, Message::new(built.headers(), &request.body));
        let mut row =
            Row { traffic: &self.traffic, exchange, started: Instant::now(), meaning: "no longer awaited".into() };
        let response = self.receive(built).await.inspect_err(|error| row.meaning = error.message.clone())?;
        self.traffic.update(exchange, |logged| {
            (logged.status, logged.response) = (Some(response.status), Message::new(&response.headers, &response.body));
        });
        Ok(Response { exchange, ..response })
    }

    async fn receive(&self, request: reqwest::Request) -> Result<Response> {
        let mut answer = self.http()?.execute(request).await.map_err(|error| self.transport_error(&error))?;
        let mut bytes = Vec::new();
        while let Some(chunk) = answer.chunk().await.map_err(|error| self.transport_error(&error))? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_ANSWER_BYTES {
                return Err(Error::new(
                    ErrorKind::Refused,
                    format!("The answer passes the limit of {} MiB.", MAX_ANSWER_BYTES >> 20),
                ));
            }
        }
        let body = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
        Ok(Response { status: answer.status().as_u16(), headers: answer.headers().clone(), body, exchange: 0 })
    }

    fn transport_error(&self, error: &reqwest::Error) -> Error {
        let (host, cause) = (self.endpoint.url.origin().ascii_serialization(), cause(error));
        if error.is_connect() || error.is_builder() {
            Error::new(
                ErrorKind::Unreachable,
                format!("Cannot reach {host}: {cause}. Check the url, the network and any VPN."),
            )
        } else {
            Error::new(
                ErrorKind::Interrupted,
                format!("No whole answer came from {host}: {cause}. Check the network and any VPN."),
            )
        }
    }
}

/// Closes a row of the traffic log, also when the wait for its answer is given up.
struct Row<'a> {
    traffic: &'a Traffic,
    exchange: super::traffic::ExchangeId,
    started: Instant,
    meaning: String,
}

impl Drop for Row<'_> {
    fn drop(&mut self) {
        self.traffic.update(self.exchange, |logged| {
            logged.elapsed = Some(self.started.elapsed());
            if logged.status.is_none() {
                logged.meaning = std::mem::take(&mut self.meaning);
            }
        });
    }
}

fn cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}
