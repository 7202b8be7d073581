//! SAP BTP: the authorisation code flow with PKCE (RFC 7636), and renewing its tokens.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use ring::digest::{SHA256, digest};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use tokio::sync::Mutex;
use url::Url;
use uuid::Uuid;

use super::callback::{Browser, Callback};
use super::failed;
use crate::adt::transport::Transport;
use crate::adt::{Error, ErrorKind, Result};
use crate::config::ServiceKey;

const DEADLINE: Duration = Duration::from_secs(30);
const USUAL_LIFETIME_SECONDS: u64 = 600;
const MAX_LIFETIME_SECONDS: u64 = 86_400;

pub struct Tokens {
    key: ServiceKey,
    transport: Transport,
    http: reqwest::Client,
    /// Is given each new refresh token.
    keep: Box<dyn Fn(SecretString) + Send + Sync>,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    /// With the time to renew it at. By the wall clock, which goes on while a laptop sleeps.
    access: Option<(SecretString, SystemTime)>,
    refresh: Option<SecretString>,
}

/// What the token endpoint answers.
#[derive(Default, Deserialize)]
struct Grant {
    access_token: Option<SecretString>,
    refresh_token: Option<SecretString>,
    expires_in: Option<u64>,
    error: Option<String>,
}

/// 244 bits from the operating system's generator.
fn random_text() -> String {
    format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

impl Tokens {
    /// Goes to the browser only if there is no refresh token that still works.
    pub async fn obtain(
        key: &ServiceKey,
        transport: &Transport,
        refresh_token: Option<SecretString>,
        browser: Browser,
        keep: impl Fn(SecretString) + Send + Sync + 'static,
    ) -> Result<Self> {
        let transport = transport.anonymous();
        let tokens = Self {
            key: key.clone(),
            http: transport.client(&key.uaa.url)?,
            transport,
            keep: Box::new(keep),
            held: Held { access: None, refresh: refresh_token }.into(),
        };
        match tokens.current().await {
            Err(error) if error.kind == ErrorKind::Logon => tokens.authorise(browser).await?,
            other => drop(other?),
        }
        Ok(tokens)
    }

    fn endpoint(&self, name: &str) -> Url {
        let mut url = self.key.uaa.url.clone();
        url.set_path(&format!("{}/oauth/{name}", self.key.uaa.url.path().trim_end_matches('/')));
        url
    }

    async fn authorise(&self, browser: Browser) -> Result<()> {
        let callback = Callback::listen("/callback").await?;
        let redirect = callback.url.clone();
        let (verifier, state) = (random_text(), random_text());
        let mut page = self.endpoint("authorize");
        page.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.key.uaa.clientid),
            ("state", &state),
            ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()))),
            ("code_challenge_method", "S256"),
            ("redirect_uri", &redirect),
        ]);

        let answer = callback.visit(page, browser, move |query| query.get("state") == Some(&state)).await?;
        let Some(code) = answer.get("code") else {
            let reason = answer.get("error_description").or(answer.get("error")).cloned().unwrap_or_default();
            return Err(failed(format!(
                "the logon in the browser was refused ({reason}). Check that the user belongs to this subaccount"
            )));
        };

        let proof = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", &verifier),
            ("redirect_uri", &redirect),
        ];
        self.obtain_with(&proof, &mut *self.held.lock().await).await.map(drop)
    }

    /// Callers that meet the same old token share one renewal.
    pub(in crate::adt) async fn current(&self) -> Result<SecretString> {
        let mut held = self.held.lock().await;
        if let Some((token, _)) = held.access.as_ref().filter(|(_, due)| SystemTime::now() < *due) {
            return Ok(token.clone());
        }
        let refresh = held.refresh.clone().ok_or_else(|| failed("its token has run out"))?;
        let proof = [("grant_type", "refresh_token"), ("refresh_token", refresh.expose_secret())];
        self.obtain_with(&proof, &mut held).await
    }

    pub(in crate::adt) async fn refresh_token(&self) -> Option<SecretString> {
        self.held.lock().await.refresh.clone()
    }

    pub(in crate::adt) async fn expire(&self) {
        self.held.lock().await.access = None;
    }

    async fn obtain_with(&self, proof: &[(&str, &str)], held: &mut Held) -> Result<SecretString> {
        let url = &self.key.uaa.url;
        let grant = match self.ask(proof).await {
            Ok(grant) => grant,
            Err(error) => {
                let error = self.transport.failure(url, &error).await;
                // The request to SAP that needed the token has not left.
                return Err(if error.is_passing() { Error { kind: ErrorKind::Unreachable, ..error } } else { error });
            }
        };

        let host = url.origin().ascii_serialization();
        if let Some(refusal) = grant.error {
            return Err(failed(format!("{host} gives no token ({refusal}). Check that the service key is current")));
        }
        let Some(token) = grant.access_token else {
            let message = format!("{host} did not answer with a token. Check uaa.url in the service key.");
            return Err(Error::new(ErrorKind::Unreachable, message));
        };

        if let Some(refresh) = grant.refresh_token {
            (self.keep)(refresh.clone());
            held.refresh = Some(refresh);
        }
        let seconds = grant.expires_in.unwrap_or(USUAL_LIFETIME_SECONDS).min(MAX_LIFETIME_SECONDS);
        held.access = Some((token.clone(), SystemTime::now() + Duration::from_secs(seconds).mul_f32(0.8)));
        Ok(token)
    }

    /// An answer that is no JSON gives an empty grant.
    async fn ask(&self, proof: &[(&str, &str)]) -> reqwest::Result<Grant> {
        // In a Basic header the `!` and `|` of a BTP client id would be URL-encoded, and UAA does not decode them.
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(proof)
            .append_pair("client_id", &self.key.uaa.clientid)
            .append_pair("client_secret", self.key.uaa.clientsecret.expose_secret())
            .finish();
        let request = self.http.post(self.endpoint("token")).timeout(DEADLINE).header(ACCEPT, "application/json");
        let answer = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form).send().await?;
        Ok(serde_json::from_slice(&answer.bytes().await?).unwrap_or_default())
    }
}
