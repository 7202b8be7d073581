//! How requests travel: TLS and proxies, and what to say when they do not arrive.

use std::time::Duration;

use anyhow::Context;
use reqwest::{Certificate, Client, Identity, NoProxy, Proxy};
use url::Url;

use super::error::{Error, ErrorKind, PROXY_LOGON, Result};

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
/// A step has no deadline, so only this notices that a VPN has dropped under it.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

const FORWARD_SECRECY: &str = "The server offers no cipher suite with forward secrecy (ECDHE), which abapdbg needs. \
                               Have PFS added to SAP's profile parameter ssl/ciphersuites (SAP Note 510007)";
const OLD_PROTOCOL: &str = "The server offers neither TLS 1.2 nor 1.3. Have them switched on in SAP's profile \
                            parameter ssl/ciphersuites (SAP Note 510007)";
const CLIENT_CERTIFICATE: &str = "The server wants a client certificate that it trusts. Check client_cert";
const OTHER_NAME: &str = "The certificate does not list this host as a subject alternative name. Use the name that \
                          it lists, or set insecure = true";
/// The first row whose words stand in the TLS library's error gives the advice.
const TLS_ADVICE: [(&str, &str); 14] = [
    ("not valid for name", OTHER_NAME),
    ("NotValidForName", OTHER_NAME),
    ("CaUsedAsEndEntity", "The server uses a CA certificate as its own. Have it reissued, or set insecure = true"),
    ("fatal alert: Certificate", CLIENT_CERTIFICATE),
    ("fatal alert: BadCertificate", CLIENT_CERTIFICATE),
    ("fatal alert: UnknownCA", CLIENT_CERTIFICATE),
    ("fatal alert: InsufficientSecurity", FORWARD_SECRECY),
    ("fatal alert: ProtocolVersion", OLD_PROTOCOL),
    ("ServerDoesNotSupportTls12Or13", OLD_PROTOCOL),
    ("fatal alert", "The server ends the handshake with that alert. On SAP, the ICM trace (SMICM) says why"),
    ("xpired", "The certificate has expired. Have it renewed, or set insecure = true"),
    (
        "invalid peer certificate",
        "Set ca_file to the file of the CA that issued the certificate, or else insecure = true",
    ),
    ("corrupt message", "This port does not speak TLS. Use http://, or the system's HTTPS port"),
    ("peer is incompatible", "The two sides have no TLS settings in common. On SAP, see ssl/ciphersuites"),
];

#[derive(Clone, Default)]
pub struct Transport {
    authorities: Vec<Certificate>,
    identity: Option<Identity>,
    pub is_insecure: bool,
    proxy: Option<Url>,
}

impl Transport {
    /// Both are PEM. `identity` is the client's certificate with its key.
    pub fn new(
        authorities: Option<&str>,
        identity: Option<&str>,
        is_insecure: bool,
        proxy: Option<Url>,
    ) -> anyhow::Result<Self> {
        let authorities = Certificate::from_pem_bundle(authorities.unwrap_or_default().as_bytes());
        let identity = identity.map(|pem| Identity::from_pem(pem.as_bytes()).ok());
        let no_key =
            "the client_cert needs a certificate and its key. If the key is in a file of its own, set client_key";
        Ok(Self {
            authorities: authorities.context("the ca_file cannot be used")?,
            identity: identity.map(|identity| identity.context(no_key)).transpose()?,
            is_insecure,
            proxy,
        })
    }

    /// For a host other than the system's, which must not be shown the user's certificate.
    pub(super) fn anonymous(&self) -> Self {
        Self { identity: None, ..self.clone() }
    }

    pub(super) fn client(&self, url: &Url) -> Result<Client> {
        // Plain HTTP must work on a machine with no trust store.
        self.client_trusting(url, url.scheme() == "https")
    }

    /// With `uses_trust_store`, the operating system's CAs count beside the profile's.
    fn client_trusting(&self, url: &Url, uses_trust_store: bool) -> Result<Client> {
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds minutes faster than aws-lc")]
        let provider = rustls::crypto::ring::default_provider();
        // Only the first client installs it.
        drop(provider.install_default());

        let mut builder = Client::builder()
            .user_agent(concat!("abapdbg/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(CONNECT_DEADLINE)
            .tcp_keepalive(KEEP_ALIVE)
            .tls_danger_accept_invalid_certs(self.is_insecure);
        builder = if uses_trust_store {
            builder.tls_certs_merge(self.authorities.clone())
        } else {
            builder.tls_certs_only(self.authorities.clone())
        };

        if let Some(identity) = &self.identity {
            builder = builder.identity(identity.clone());
        }
        if let Some(proxy) = &self.proxy {
            builder = builder.proxy(Proxy::all(proxy.clone()).map_err(unusable)?.no_proxy(NoProxy::from_env()));
        } else if matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")) {
            builder = builder.no_proxy();
        }
        builder.build().map_err(unusable)
    }

    /// Why a request to `url` has got no answer. The TLS library and the proxy tunnel have no error types to match on
    /// from here, so their words are read.
    pub(super) async fn failure(&self, url: &Url, error: &reqwest::Error) -> Error {
        let host = url.origin().ascii_serialization();
        let cause = cause(error);
        let advice = if cause.contains("fatal alert: HandshakeFailure") {
            Some(if self.agrees_on_cipher_suite(url).await { CLIENT_CERTIFICATE } else { FORWARD_SECRECY })
        } else {
            TLS_ADVICE.into_iter().find(|(words, _)| cause.contains(words)).map(|(_, advice)| advice)
        };

        if let Some(advice) = advice {
            Error::new(ErrorKind::Tls, format!("TLS with {host} failed ({cause}). {advice}."))
        } else if cause.contains("proxy authorization required") || cause.contains("proxy authentication required") {
            Error::new(ErrorKind::Refused, PROXY_LOGON)
        } else if cause.contains("tunnel error: unsuccessful") {
            let message = format!(
                "The proxy refuses a tunnel to {host}. Check the user and password in its URL, and that it allows this \
                 host and port."
            );
            Error::new(ErrorKind::Unreachable, message)
        } else if error.is_connect() || error.is_builder() {
            let message = format!("Cannot reach {host}: {cause}. Check the url, the network, and any VPN or proxy.");
            Error::new(ErrorKind::Unreachable, message)
        } else {
            let message = format!("No whole answer came from {host}: {cause}. Check the network and any VPN.");
            Error::new(ErrorKind::Interrupted, message)
        }
    }

    /// TLS 1.2 has one alert for "no cipher suite in common" and for "no client certificate". The server shows its own
    /// certificate between the two, so a handshake that trusts no CA tells them apart. It never gets to a request.
    async fn agrees_on_cipher_suite(&self, url: &Url) -> bool {
        let distrustful = Self { proxy: self.proxy.clone(), ..Self::default() };
        let Ok(client) = distrustful.client_trusting(url, false) else { return false };
        let outcome = client.head(url.clone()).timeout(CONNECT_DEADLINE).send().await;
        outcome.is_err_and(|error| cause(&error).contains("invalid peer certificate"))
    }
}

fn unusable(error: reqwest::Error) -> Error {
    let advice = "Check ca_file and client_cert, or install the system's CA certificates";
    Error::new(ErrorKind::Tls, format!("HTTPS cannot be set up: {}. {advice}.", cause(&error)))
}

/// The innermost error says most.
fn cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}
