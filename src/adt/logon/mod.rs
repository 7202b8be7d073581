//! The ways of logging on without a password.

mod callback;
mod kerberos;
mod oauth;

use std::sync::Arc;

use reqwest::header::{HeaderMap, SET_COOKIE};
use serde_json::Value;
use url::Url;

pub use callback::Browser;
pub use kerberos::Kerberos;
pub use oauth::Tokens;

use super::call::{ROOT, Request};
use super::{Connection, Credentials, Endpoint, Error, ErrorKind, Lane, Result, Session};

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Logon, message)
}

/// The browser fetches a ticket that is good once, and it is traded for the cookies of a session.
pub async fn by_ticket(endpoint: &Endpoint, browser: Browser) -> Result<Credentials> {
    let connection = Connection::new(endpoint.clone(), Credentials::None);
    let hosts = connection
        .send(&Request::get("/sap/public/bc/icf/virtualhost").accept("application/json"), HeaderMap::new())
        .await?;
    let hosts: Value = serde_json::from_str(&hosts.body).unwrap_or_default();
    // In the cloud, browsers have a host of their own. The ticket is redeemed only at the configured one.
    let for_browsers = hosts["relatedUrls"]["UI"]
        .as_str()
        .and_then(|url| Url::parse(url).ok())
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let page = Connection::new(
        Endpoint { url: for_browsers.unwrap_or(endpoint.url.clone()), ..endpoint.clone() },
        Credentials::None,
    );

    let mut page = page.url(&format!("{ROOT}/core/http/reentranceticket"));
    let callback = callback::Callback::listen("/adt/redirect").await?;
    page.query_pairs_mut().append_pair("redirect-url", &callback.url);
    let answer = callback.visit(page, browser, |query| query.contains_key("reentrance-ticket")).await?;

    let request =
        Request::get("/core/http/sessions").accept("*/*").header("MYSAPSSO2", &answer["reentrance-ticket"]).once();
    let request = request.header("x-sap-security-session", "create").header("sap-adt-purpose", "preflight_logon");
    let response = connection.send(&request, HeaderMap::new()).await?;
    let cookies =
        response.headers.get_all(SET_COOKIE).iter().filter(|cookie| !cookie.as_bytes().starts_with(b"sap-contextid="));
    let cookies: Vec<_> = cookies.cloned().collect();
    if response.status >= 300 || cookies.is_empty() {
        return Err(failed(format!(
            "SAP did not take the ticket from the browser ({}). Check that `url` is the system's API address",
            response.status
        )));
    }
    Ok(Credentials::Cookies(cookies))
}

/// Who SAP takes the logon for.
pub async fn user_name(connection: &Arc<Connection>) -> Result<String> {
    let request = Request::get("/core/http/systeminformation")
        .accept("application/vnd.sap.adt.core.http.systeminformation.v1+json");
    let call = request
        .reading(|response| Ok(serde_json::from_str::<Value>(&response.body).unwrap_or_default()))
        .if_not_found(Value::Null);
    let session = Session::new(connection, Lane::Stateless);
    let information = session.call(call).await;
    drop(session.close().await);
    let name = information?["userName"].as_str().map(str::to_uppercase).filter(|name| !name.is_empty());
    name.ok_or_else(|| failed("this system does not tell the user's name. Add `user` to its profile"))
}
