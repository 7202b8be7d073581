//! How requests travel: TLS and proxies, and what to say when they do not arrive.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use reqwest::{Certificate, Client, Identity, NoProxy, Proxy};
use url::Url;

use super::error::{Error, ErrorKind, PROXY_LOGON, Result};

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
/// A step has no deadline, so only this notices that a VPN has dropped under it.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

#[derive(Clone, Default)]
pub struct Transport {
    authorities: Vec<Certificate>,
    identity: Option<Identity>,
    pub is_insecure: bool,
    proxy: Option<Url>,
}

impl Transport {
    pub fn new(
        ca_file: Option<&Path>,
        client_cert: &[PathBuf],
        is_insecure: bool,
        proxy: Option<Url>,
    ) -> anyhow::Result<Self> {
        let read =
            |key, path: &Path| std::fs::read(path).with_context(|| format!("cannot read the {key} {}", path.display()));
        let authorities = ca_file.map(|path| {
            let found = Certificate::from_pem_bundle(&read("ca_file", path)?).ok().filter(|found| !found.is_empty());
            found.with_context(|| {
                format!(
                    "the ca_file {} holds no PEM certificate. Convert it with `openssl x509 -inform der`",
                    path.display()
                )
            })
        });
        let identity = client_cert.first().map(|first| {
            let files = client_cert.iter().map(|path| read("client_cert", path)).collect::<anyhow::Result<Vec<_>>>()?;
            Identity::from_pem(&files.join(&b'\n')).ok().with_context(|| {
                format!("the client_cert {} must be PEM, with an unencrypted key in it or in client_key. Convert it with `openssl pkcs12 -nodes`", first.display())
            })
        });
        Ok(Self {
            authorities: authorities.transpose()?.unwrap_or_default(),
            identity: identity.transpose()?,
            is_insecure,
            proxy,
        })
    }

    /// For a host other than the system's, which must not be shown the user's certificate.
    pub(super) fn anonymous(&self) -> Self {
        Self { identity: None, ..self.clone() }
    }

    pub(super) fn client(&self, url: &Url) -> Result<Client> {
        let unusable = |error: reqwest::Error| {
            let message = format!(
                "HTTPS cannot be set up: {}. Check ca_file and client_cert, or install the system's CA certificates.",
                cause(&error)
            );
            Error::new(ErrorKind::Tls, message)
        };
        let mut builder = Client::builder()
            .user_agent(concat!("abapdbg/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(CONNECT_DEADLINE)
            .tcp_keepalive(KEEP_ALIVE)
            .tls_danger_accept_invalid_certs(self.is_insecure);
        // Plain HTTP must work on a machine with no trust store.
        builder = match url.scheme() {
            "http" => builder.tls_certs_only(self.authorities.clone()),
            _ => builder.tls_certs_merge(self.authorities.clone()),
        };
        builder = self.identity.clone().into_iter().fold(builder, |builder, identity| builder.identity(identity));
        if let Some(proxy) = &self.proxy {
            builder = builder.proxy(Proxy::all(proxy.clone()).map_err(unusable)?.no_proxy(NoProxy::from_env()));
        } else if matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")) {
            builder = builder.no_proxy();
        }
        builder.build().map_err(unusable)
    }
}

/// The TLS library and the proxy tunnel have no error types to match on from here, so their words are read.
pub fn failure(url: &Url, error: &reqwest::Error) -> Error {
    let (host, cause) = (url.origin().ascii_serialization(), cause(error));
    let says = |words: &[&str]| words.iter().any(|word| cause.contains(word));
    let tls_advice = match () {
        () if says(&["not valid for name", "NotValidForName"]) => Some(
            "The certificate does not list this host as a subject alternative name. Use the name that it lists, or set insecure = true",
        ),
        () if says(&["CaUsedAsEndEntity"]) => {
            Some("The server uses a CA certificate as its own. Have it reissued, or set insecure = true")
        }
        () if says(&["xpired"]) => Some("The certificate has expired. Have it renewed, or set insecure = true"),
        () if says(&["invalid peer certificate"]) => {
            Some("Set ca_file to the PEM file of the CA that issued the certificate, or else insecure = true")
        }
        () if says(&["fatal alert"]) => {
            Some("The server refuses the handshake. It may want a client certificate: check client_cert")
        }
        () if says(&["corrupt message"]) => {
            Some("This port does not speak TLS. Use http://, or the system's HTTPS port")
        }
        () => None,
    };
    match tls_advice {
        Some(advice) => Error::new(ErrorKind::Tls, format!("TLS with {host} failed ({cause}). {advice}.")),
        None if says(&["proxy authorization required", "proxy authentication required"]) => {
            Error::new(ErrorKind::Refused, PROXY_LOGON)
        }
        None if error.is_connect() || error.is_builder() => Error::new(
            ErrorKind::Unreachable,
            format!("Cannot reach {host}: {cause}. Check the url, the network, and any VPN or proxy."),
        ),
        None => Error::new(
            ErrorKind::Interrupted,
            format!("No whole answer came from {host}: {cause}. Check the network and any VPN."),
        ),
    }
}

fn cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}
