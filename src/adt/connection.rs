//! One system: its address, the credentials, and the guard that keeps a bad password from locking the user.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::call::{Harvester, Request, Response};
use super::error::{Error, ErrorKind, Result};
use super::logon::{Kerberos, Tokens};
use super::thinning::Thinning;
use super::traffic::{Message, Traffic};
use super::transport::Transport;

const MAX_ANSWER_BYTES: usize = 64 << 20;
/// For this long after a logon has worked, lanes may log on side by side.
const PROOF_HOLDS: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Endpoint {
    pub url: Url,
    pub client: Option<String>,
    pub language: Option<String>,
    pub transport: Transport,
}

pub enum Credentials {
    /// There may still be a client certificate, which belongs to the transport.
    None,
    Basic {
        user: String,
        password: SecretString,
    },
    Bearer(Box<Tokens>),
    Kerberos(Kerberos),
    /// Those of one logon in the browser, which all sessions share.
    Cookies(Vec<HeaderValue>),
}

/// What a request is for, which decides whether it carries the credentials.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Logon,
    Work,
    /// With credentials, a request that closes a dead session would open a new one.
    Closing,
}

pub struct Connection {
    pub endpoint: Endpoint,
    pub traffic: Traffic,
    pub(super) credentials: Credentials,
    /// Built at first use: loading the trust store must not delay the first frame.
    http: OnceLock<Result<Client>>,
    /// When a logon has last worked. Until one has, lanes log on one at a time.
    pub(super) last_proof: tokio::sync::Mutex<Option<Instant>>,
    rejection: OnceLock<Error>,
}

impl Connection {
    pub fn new(endpoint: Endpoint, credentials: Credentials) -> Arc<Self> {
        let (http, rejection) = (OnceLock::new(), OnceLock::new());
        Arc::new(Self { endpoint, traffic: Traffic::default(), credentials, http, last_proof: None.into(), rejection })
    }

    /// Refuses every request with this message, and sends nothing.
    pub fn offline(endpoint: Endpoint, message: &str) -> Arc<Self> {
        let connection = Self::new(endpoint, Credentials::None);
        connection.rejection.get_or_init(|| Error::new(ErrorKind::Refused, message));
        connection
    }

    fn http(&self) -> Result<&Client> {
        self.http.get_or_init(|| self.endpoint.transport.client(&self.endpoint.url)).as_ref().map_err(Clone::clone)
    }

    /// The secret with which the next start can log on without the person: a password, or a refresh token.
    pub async fn lasting_secret(&self) -> Option<SecretString> {
        match &self.credentials {
            Credentials::Basic { password, .. } => Some(password.clone()),
            Credentials::Bearer(tokens) => tokens.refresh_token().await,
            Credentials::None | Credentials::Cookies(_) | Credentials::Kerberos(_) => None,
        }
    }

    /// Why nothing more is sent, if that is so.
    pub fn rejection(&self) -> Option<&Error> {
        self.rejection.get()
    }

    /// The target is appended, never resolved, so no request can reach another host.
    pub(super) fn url(&self, target: &str) -> Url {
        let Endpoint { url, client, language, .. } = &self.endpoint;
        let (path, query) = target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        let mut full = url.clone();
        full.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
        full.set_query(query);

        for (name, value) in [("sap-client", client), ("sap-language", language)] {
            let is_given = full.query_pairs().any(|(given, _)| given == name);
            if let Some(value) = value
                && !is_given
            {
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
        let client = self.endpoint.client.as_ref().map(|client| format!(" in client {client}")).unwrap_or_default();
        let (who, advice) = match &self.credentials {
            Credentials::Basic { user, .. } => (
                format!("of {user}"),
                "It is not tried twice, because SAP locks users. Check user, password and client",
            ),
            Credentials::None => (
                "by certificate".into(),
                "Check that the system trusts the certificate and maps it to a user (CERTRULE)",
            ),
            Credentials::Bearer(_) | Credentials::Cookies(_) => ("from the browser".into(), "It may have expired"),
            Credentials::Kerberos(_) => ("by Kerberos".into(), "Check url and client too"),
        };

        let message = format!("The logon {who}{client} failed: {what_happened}. {advice}, then log on anew.");
        self.rejection.get_or_init(|| Error::new(ErrorKind::Logon, message)).clone()
    }

    /// Sends the request with the credentials.
    pub(super) async fn exchange(&self, request: &Request, headers: HeaderMap, purpose: Purpose) -> Result<Response> {
        let builder = self.builder(request, headers.clone())?;
        let builder = match &self.credentials {
            Credentials::Kerberos(kerberos) => return kerberos.exchange(self, request, headers, purpose).await,
            _ if purpose == Purpose::Closing => builder,
            Credentials::Basic { user, password } => {
                // A system with SAML would otherwise answer with its logon form.
                builder.basic_auth(user, Some(password.expose_secret())).header("x-sap-saml2", "disabled")
            }
            Credentials::Bearer(tokens) => match tokens.current().await {
                Err(error) if error.kind == ErrorKind::Logon => return Err(self.reject(&error.message)),
                token => builder.bearer_auth(token?.expose_secret()),
            },
            Credentials::None | Credentials::Cookies(_) => builder,
        };
        self.send_logged(request, builder).await
    }

    /// Sends the request with these headers alone.
    pub(super) async fn send(&self, request: &Request, headers: HeaderMap) -> Result<Response> {
        self.send_logged(request, self.builder(request, headers)?).await
    }

    fn builder(&self, request: &Request, headers: HeaderMap) -> Result<RequestBuilder> {
        if let Some(rejection) = self.rejection.get() {
            return Err(rejection.clone());
        }

        let mut builder = self.http()?.request(request.method.clone(), self.url(&request.target)).headers(headers);
        for (name, value) in &request.headers {
            builder = builder.header(*name, value);
        }
        if let Some(deadline) = request.deadline {
            builder = builder.timeout(deadline);
        }
        if request.method != reqwest::Method::GET {
            builder = builder.header("Content-Length", request.body.len()).body(request.body.clone());
        }
        Ok(builder)
    }

    async fn send_logged(&self, request: &Request, builder: RequestBuilder) -> Result<Response> {
        let built = self.explained(builder.build()).await?;
        let target = &built.url()[url::Position::BeforePath..];
        let exchange =
            self.traffic.begin(request.method.as_str(), target, Message::new(built.headers(), &request.body));
        let meaning = "no longer awaited".into();
        let mut row = OpenRow { traffic: &self.traffic, exchange, started: Instant::now(), meaning };

        let response = self
            .receive(built, request.harvest.as_deref())
            .await
            .inspect_err(|error| row.meaning = error.message.clone())?;
        super::secrets::note(&self.traffic.secrets, &request.target, &request.body, &response.body);
        self.traffic.update(exchange, |logged| {
            logged.status = Some(response.status);
            logged.response = Message::new(&response.headers, &response.body);
        });
        Ok(Response { exchange, ..response })
    }

    async fn receive(&self, request: reqwest::Request, harvest: Option<&dyn Harvester>) -> Result<Response> {
        let mut answer = self.explained(self.http()?.execute(request).await).await?;
        let media_type = answer.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let mut thinning = media_type.and_then(Thinning::of);
        harvest.inspect(|harvest| harvest.begin());
        let is_announced_too_long =
            thinning.is_none() && harvest.is_none() && answer.content_length() > Some(MAX_ANSWER_BYTES as u64);

        let mut bytes = Vec::new();
        while let Some(chunk) = self.explained(answer.chunk().await).await? {
            bytes.extend_from_slice(&chunk);
            if let Some(thinning) = &mut thinning {
                thinning.thin(&mut bytes);
            }
            if let Some(harvest) = harvest {
                harvest.reap(&mut bytes)?;
            }
            if bytes.len() > MAX_ANSWER_BYTES || is_announced_too_long {
                return Err(Error::new(
                    ErrorKind::Refused,
                    format!("The answer passes the limit of {} MiB.", MAX_ANSWER_BYTES >> 20),
                ));
            }
        }

        let body = encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0.into_owned();
        Ok(Response { status: answer.status().as_u16(), headers: answer.headers().clone(), body, exchange: 0 })
    }

    async fn explained<T>(&self, outcome: reqwest::Result<T>) -> Result<T> {
        match outcome {
            Ok(value) => Ok(value),
            Err(error) => Err(self.endpoint.transport.failure(&self.endpoint.url, &error).await),
        }
    }
}

/// Closes a row of the traffic log, also when the wait for its answer is given up.
struct OpenRow<'a> {
    traffic: &'a Traffic,
    exchange: super::traffic::ExchangeId,
    started: Instant,
    meaning: String,
}

impl Drop for OpenRow<'_> {
    fn drop(&mut self) {
        self.traffic.update(self.exchange, |logged| {
            logged.elapsed = Some(self.started.elapsed());
            if logged.status.is_none() {
                logged.meaning = std::mem::take(&mut self.meaning);
            }
            let ms = self.started.elapsed().as_millis();
            tracing::info!(id = logged.id, status = logged.status, ms, "{} {}", logged.method, logged.resource());
        });
    }
}
