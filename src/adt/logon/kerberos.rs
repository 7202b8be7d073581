//! Single sign-on by Kerberos: the `Negotiate` scheme of RFC 4559.

use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use der::asn1::ObjectIdentifier;
use der::{AnyRef, Encode, Tag, TagNumber};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, WWW_AUTHENTICATE};

use crate::adt::call::{Request, Response};
use crate::adt::connection::{Connection, Purpose};
use crate::adt::{Error, ErrorKind, Result};

const NO_TICKET: &str = "You have no Kerberos ticket. Get one with `kinit`, or log on to the domain";
const EXPIRED: &str = "Your Kerberos ticket has expired. Get a new one with `kinit`, or lock and unlock Windows";
const UNKNOWN_SERVICE: &str = "The domain does not know this service. Use the host name that it is registered under";
const NO_KDC: &str = "The domain's Kerberos server cannot be reached. Check the network and any VPN";
/// Windows gives its reasons in the user's language, and without a code.
const ANY_CAUSE: &str = "Check with `klist` that you have a ticket, that the domain can be reached, and that the url \
                         has the host name that the service is registered under";
/// The first row whose words stand in the library's error, in lower case, gives the advice.
const ADVICE: [(&str, &str); 8] = [
    ("expired", EXPIRED),
    ("not found in kerberos database", UNKNOWN_SERVICE),
    ("target is unknown", UNKNOWN_SERVICE),
    ("cannot contact any kdc", NO_KDC),
    ("no authority could be contacted", NO_KDC),
    ("cannot contact a domain controller", NO_KDC),
    ("no kerberos credentials", NO_TICKET),
    ("no credentials", NO_TICKET),
];

pub struct Kerberos {
    /// SAP takes a ticket once, and then its cookies. A proxy in front of it may want one with each request. The first
    /// request without a ticket shows which it is.
    wants_ticket_each_time: OnceLock<bool>,
}

impl Kerberos {
    pub fn new() -> Result<Self> {
        if !cfg!(any(windows, feature = "kerberos")) {
            return Err(super::failed(
                "this abapdbg was built without Kerberos. Build it with `--features kerberos`, or set auth = \"browser\"",
            ));
        }
        Ok(Self { wants_ticket_each_time: OnceLock::new() })
    }

    /// A request that is answered with a 401 has not run, so it may be sent again with a ticket.
    pub(in crate::adt) async fn exchange(
        &self,
        connection: &Connection,
        request: &Request,
        mut headers: HeaderMap,
        purpose: Purpose,
    ) -> Result<Response> {
        if purpose != Purpose::Logon && self.wants_ticket_each_time.get() != Some(&true) {
            let response = connection.send(request, headers.clone()).await?;
            let is_refused = response.status == 401;
            // The logoff is public, so its success shows nothing.
            if is_refused || purpose == Purpose::Work {
                self.wants_ticket_each_time.get_or_init(|| is_refused);
            }
            if !is_refused || self.wants_ticket_each_time.get() != Some(&true) {
                return Ok(response);
            }
            connection.traffic.explain(response.exchange, "a Kerberos ticket is wanted each time".into(), false);
        }

        let service = format!("HTTP/{}", connection.endpoint.url.host_str().unwrap_or_default());
        let authorization = authorization(service.clone()).await;
        if let Ok(value) = &authorization {
            headers.insert(AUTHORIZATION, value.clone());
        }

        // It is sent also without a ticket: its cookies may still do, and else the answer tells what the server offers.
        headers.insert("x-sap-saml2", HeaderValue::from_static("disabled"));
        let response = connection.send(request, headers).await?;
        let is_form = purpose == Purpose::Logon && response.status < 300 && response.is_page();
        if response.status != 401 && !is_form {
            return Ok(response);
        }

        let failure = match (lacking_offer(&response), authorization) {
            (Some(lack), _) if purpose == Purpose::Logon => connection.reject(lack),
            // The session then tries its logon, which tells whether more than this request is refused.
            (Some(_), _) => return Ok(response),
            // The connection stays usable, since a new ticket mends this and no user can be locked by it.
            (None, Err(cause)) => {
                let kind = if purpose == Purpose::Logon { ErrorKind::Logon } else { ErrorKind::Unreachable };
                Error::new(kind, without_ticket(&service, &cause))
            }
            (None, Ok(_)) if purpose == Purpose::Logon => connection.reject(&format!(
                "the server refused the ticket for {service}. Have its keytab (transaction SPNEGO) and your SNC name \
                 (SU01) checked"
            )),
            (None, Ok(_)) => return Ok(response),
        };
        connection.traffic.explain(response.exchange, failure.meaning(), true);
        Err(failure)
    }
}

/// What to say if a 401 does not offer `Negotiate`.
fn lacking_offer(response: &Response) -> Option<&'static str> {
    let mut schemes = Vec::new();
    for header in response.headers.get_all(WWW_AUTHENTICATE) {
        for challenge in header.to_str().unwrap_or_default().split(',') {
            schemes.extend(challenge.split_whitespace().next().map(str::to_lowercase));
        }
    }
    if schemes.contains(&"negotiate".into()) || response.status != 401 {
        None
    } else if schemes.contains(&"ntlm".into()) {
        Some("the server offers NTLM and not Kerberos, and abapdbg does not speak NTLM. Choose another `auth`")
    } else {
        Some("the server does not offer Kerberos. Have it switched on (transaction SPNEGO), or choose another `auth`")
    }
}

fn without_ticket(service: &str, cause: &anyhow::Error) -> String {
    let cause = format!("{cause:#}").split_whitespace().collect::<Vec<_>>().join(" ");
    let row = ADVICE.into_iter().find(|(words, _)| cause.to_lowercase().contains(words));
    let advice = row.map_or(ANY_CAUSE, |(_, advice)| advice);
    format!("Kerberos gives no ticket for {service}. {advice}. (The library says: {cause})")
}

/// A server takes each token only once, so each request gets a new one. The first may wait for the KDC.
async fn authorization(service: String) -> anyhow::Result<HeaderValue> {
    let token = tokio::task::spawn_blocking(move || token(&service)).await??;
    let mut value = HeaderValue::try_from(format!("Negotiate {}", BASE64_STANDARD.encode(spnego(&token)?)))?;
    value.set_sensitive(true);
    Ok(value)
}

/// Only Kerberos is asked. Windows' own `Negotiate` would fall back to NTLM, and send a hash of the password.
#[cfg(any(windows, feature = "kerberos"))]
fn token(service: &str) -> anyhow::Result<Vec<u8>> {
    let (_, token) = cross_krb5::ClientCtx::new(cross_krb5::InitiateFlags::default(), None, service, None)?;
    Ok(token.to_vec())
}

#[cfg(not(any(windows, feature = "kerberos")))]
fn token(_service: &str) -> anyhow::Result<Vec<u8>> {
    anyhow::bail!("this abapdbg was built without Kerberos")
}

/// Wraps a Kerberos token as the `NegTokenInit` of RFC 4178.
fn spnego(token: &[u8]) -> der::Result<Vec<u8>> {
    const SPNEGO: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.2");
    const KERBEROS: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113554.1.2.2");

    let mechanisms = field(0, &tagged(Tag::Sequence, &KERBEROS.to_der()?)?)?;
    let token = field(2, &tagged(Tag::OctetString, token)?)?;
    let offer = field(0, &tagged(Tag::Sequence, &[mechanisms, token].concat())?)?;
    tagged(Tag::Application { constructed: true, number: TagNumber(0) }, &[SPNEGO.to_der()?, offer].concat())
}

fn tagged(tag: Tag, content: &[u8]) -> der::Result<Vec<u8>> {
    AnyRef::new(tag, content)?.to_der()
}

/// A numbered field of a sequence.
fn field(number: u32, content: &[u8]) -> der::Result<Vec<u8>> {
    tagged(Tag::ContextSpecific { constructed: true, number: TagNumber(number) }, content)
}
