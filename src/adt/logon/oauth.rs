//! SAP BTP: the authorisation code flow with PKCE, and renewing its tokens.

use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;
use oauth2::basic::{BasicClient, BasicErrorResponse, BasicTokenResponse};
use oauth2::{
    AsyncHttpClient, AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, PkceCodeChallenge, RedirectUrl, RefreshToken, RequestTokenError,
    TokenResponse, TokenUrl,
};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Mutex;
use url::Url;

use super::callback::{Browser, Callback};
use super::failed;
use crate::adt::transport::Transport;
use crate::adt::{Error, ErrorKind, Result};
use crate::config::ServiceKey;

const DEADLINE: Duration = Duration::from_secs(30);

pub struct Tokens {
    client: BasicClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>,
    http: Http,
    /// Is given each new refresh token.
    keep: Box<dyn Fn(SecretString) + Send + Sync>,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    /// With the time to renew it at. By the wall clock, which goes on while a laptop sleeps.
    access: Option<(SecretString, SystemTime)>,
    refresh: Option<RefreshToken>,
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
        let endpoint = |name: &str| {
            let mut url = key.uaa.url.clone();
            url.set_path(&format!("{}/oauth/{name}", key.uaa.url.path().trim_end_matches('/')));
            url
        };
        // In a Basic header the `!` and `|` of a BTP client id would be URL-encoded, and UAA does not decode them.
        let client = BasicClient::new(ClientId::new(key.uaa.clientid.clone()))
            .set_auth_type(AuthType::RequestBody)
            .set_client_secret(ClientSecret::new(key.uaa.clientsecret.expose_secret().into()))
            .set_auth_uri(AuthUrl::from_url(endpoint("authorize")))
            .set_token_uri(TokenUrl::from_url(endpoint("token")));
        let held =
            Held { access: None, refresh: refresh_token.map(|token| RefreshToken::new(token.expose_secret().into())) };
        let tokens = Self {
            client,
            http: Http::new(transport.anonymous(), &key.uaa.url)?,
            keep: Box::new(keep),
            held: held.into(),
        };
        match tokens.current().await {
            Err(error) if error.kind == ErrorKind::Logon => tokens.authorise(browser).await?,
            other => drop(other?),
        }
        Ok(tokens)
    }

    async fn authorise(&self, browser: Browser) -> Result<()> {
        let callback = Callback::listen("/callback").await?;
        let client = self
            .client
            .clone()
            .set_redirect_uri(RedirectUrl::new(callback.url.clone()).map_err(|error| failed(error.to_string()))?);
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (page, state) = client.authorize_url(CsrfToken::new_random).set_pkce_challenge(challenge).url();
        let mut answer = callback.visit(page, browser, move |query| query.get("state") == Some(state.secret())).await?;
        let Some(code) = answer.remove("code") else {
            let reason = answer.get("error_description").or(answer.get("error")).cloned().unwrap_or_default();
            return Err(failed(format!(
                "the logon in the browser was refused ({reason}). Check that the user belongs to this subaccount"
            )));
        };
        let exchange = client.exchange_code(AuthorizationCode::new(code)).set_pkce_verifier(verifier);
        let granted = exchange.request_async(&self.http).await;
        self.take(granted, &mut *self.held.lock().await).map(drop)
    }

    /// Callers that meet the same old token share one renewal.
    pub(in crate::adt) async fn current(&self) -> Result<SecretString> {
        let mut held = self.held.lock().await;
        if let Some((token, _)) = held.access.as_ref().filter(|(_, due)| SystemTime::now() < *due) {
            return Ok(token.clone());
        }
        let refresh = held.refresh.clone().ok_or_else(|| failed("its token has run out"))?;
        let granted = self.client.exchange_refresh_token(&refresh).request_async(&self.http).await;
        self.take(granted, &mut held)
    }

    pub(in crate::adt) async fn refresh_token(&self) -> Option<SecretString> {
        self.held.lock().await.refresh.as_ref().map(|token| token.secret().as_str().into())
    }

    pub(in crate::adt) async fn expire(&self) {
        self.held.lock().await.access = None;
    }

    fn take(
        &self,
        granted: std::result::Result<BasicTokenResponse, RequestTokenError<Error, BasicErrorResponse>>,
        held: &mut Held,
    ) -> Result<SecretString> {
        let host = self.http.url.origin().ascii_serialization();
        let granted = granted.map_err(|error| match error {
            // The request to SAP that needed the token has not left.
            RequestTokenError::Request(error) if error.is_passing() => Error { kind: ErrorKind::Unreachable, ..error },
            RequestTokenError::Request(error) => error,
            RequestTokenError::ServerResponse(refusal) => {
                failed(format!("{host} gives no token ({}). Check that the service key is current", refusal.error()))
            }
            _ => Error::new(
                ErrorKind::Unreachable,
                format!("{host} did not answer with a token. Check uaa.url in the service key."),
            ),
        })?;
        if let Some(refresh) = granted.refresh_token() {
            (self.keep)(refresh.secret().as_str().into());
            held.refresh = Some(refresh.clone());
        }
        let lifetime = granted.expires_in().unwrap_or(Duration::from_secs(600)).min(Duration::from_secs(86_400));
        let token = SecretString::from(granted.access_token().secret().as_str());
        held.access = Some((token.clone(), SystemTime::now() + lifetime.mul_f32(0.8)));
        Ok(token)
    }
}

struct Http {
    client: reqwest::Client,
    transport: Transport,
    url: Url,
}

impl Http {
    fn new(transport: Transport, url: &Url) -> Result<Self> {
        Ok(Self { client: transport.client(url)?, transport, url: url.clone() })
    }

    async fn exchange(&self, request: HttpRequest) -> reqwest::Result<HttpResponse> {
        let mut request = reqwest::Request::try_from(request)?;
        *request.timeout_mut() = Some(DEADLINE);
        let answer = self.client.execute(request).await?;
        let mut response = HttpResponse::default();
        *response.status_mut() = answer.status();
        *response.headers_mut() = answer.headers().clone();
        *response.body_mut() = answer.bytes().await?.into();
        Ok(response)
    }
}

impl<'a> AsyncHttpClient<'a> for Http {
    type Error = Error;
    type Future = BoxFuture<'a, Result<HttpResponse>>;

    fn call(&'a self, request: HttpRequest) -> Self::Future {
        Box::pin(async {
            match self.exchange(request).await {
                Ok(response) => Ok(response),
                Err(error) => Err(self.transport.failure(&self.url, &error).await),
            }
        })
    }
}
