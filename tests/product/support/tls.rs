//! TLS on loopback in front of the sandbox, with a private CA.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig, SupportedCipherSuite};

pub struct Tls {
    pub url: String,
    pub ca: String,
    /// A certificate that the server trusts, with its key.
    pub client_cert: String,
    _runtime: tokio::runtime::Runtime,
}

impl Tls {
    /// The server's certificate is for `name`.
    pub fn before(upstream: &str, name: &str, wants_client_cert: bool) -> Self {
        Self::offering(ring::ALL_CIPHER_SUITES, upstream, name, wants_client_cert)
    }

    pub fn offering(suites: &[SupportedCipherSuite], upstream: &str, name: &str, wants_client_cert: bool) -> Self {
        let mut ca = CertificateParams::default();
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        ca.distinguished_name.push(rcgen::DnType::CommonName, "Test CA");
        let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap();
        let [(server, server_key), (client, client_key)] = [name, "developer"].map(|name| {
            let key = KeyPair::generate().unwrap();
            (CertificateParams::new([name.into()]).unwrap().signed_by(&key, &ca).unwrap(), key)
        });
        let mut roots = RootCertStore::empty();
        roots.add(ca.der().clone()).unwrap();
        let provider = Arc::new(CryptoProvider { cipher_suites: suites.into(), ..provider() });
        let verifier = if wants_client_cert {
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap()
        } else {
            WebPkiClientVerifier::no_client_auth()
        };
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(verifier);
        let acceptor = TlsAcceptor::from(Arc::new(
            config
                .with_single_cert(vec![server.der().clone()], server_key.serialize_der().try_into().unwrap())
                .unwrap(),
        ));

        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, upstream) = (format!("https://{}", listener.local_addr().unwrap()), upstream.replace("http://", ""));
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (acceptor, upstream) = (acceptor.clone(), upstream.clone());
                tokio::runtime::Handle::current().spawn(async move {
                    let mut stream = match acceptor.accept(stream).into_fallible().await {
                        Ok(stream) => stream,
                        // Closing with input unread would reset the connection, and lose the alert.
                        Err((_, mut stream)) => {
                            return tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.map(drop);
                        }
                    };
                    tokio::io::copy_bidirectional(&mut stream, &mut tokio::net::TcpStream::connect(upstream).await?)
                        .await
                        .map(drop)
                });
            }
        });
        Self { url, ca: ca.pem(), client_cert: client.pem() + &client_key.serialize_pem(), _runtime: runtime }
    }
}

#[expect(deprecated, reason = "it is the product's provider")]
pub fn provider() -> CryptoProvider {
    ring::default_provider()
}
