//! The cookies of one lane.

use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::HeaderValue;
use url::Url;

/// Behind a proxy that ends TLS or renames the host, these attributes would keep SAP's cookies from coming back. They
/// protect nothing here, because every request goes to the one URL that the user has configured.
const IGNORED_ATTRIBUTES: [&str; 2] = ["secure", "domain"];

#[derive(Default)]
pub struct Cookies(Jar);

impl Cookies {
    /// Takes in the `Set-Cookie` headers of an answer from `url`.
    pub fn keep<'a>(&self, headers: impl IntoIterator<Item = &'a HeaderValue>, url: &Url) {
        for header in headers {
            let header = String::from_utf8_lossy(header.as_bytes());
            let mut parts = header.split(';');
            let mut cookie = parts.next().unwrap_or_default().to_owned();
            for attribute in parts {
                let name = attribute.split('=').next().unwrap_or_default().trim().to_lowercase();
                if !IGNORED_ATTRIBUTES.contains(&name.as_str()) {
                    cookie = format!("{cookie};{attribute}");
                }
            }
            self.0.add_cookie_str(&cookie, url);
        }
    }

    /// The `Cookie` header of a request to `url`.
    pub fn header(&self, url: &Url) -> Option<HeaderValue> {
        self.0.cookies(url)
    }

    pub fn names(&self, url: &Url) -> Vec<String> {
        self.pairs(url).into_iter().map(|(name, _)| name).collect()
    }

    pub fn value(&self, name: &str, url: &Url) -> Option<String> {
        self.pairs(url).into_iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    fn pairs(&self, url: &Url) -> Vec<(String, String)> {
        let Some(header) = self.header(url) else { return Vec::new() };
        let header = String::from_utf8_lossy(header.as_bytes());
        let pairs = header.split("; ").filter_map(|cookie| cookie.split_once('='));
        pairs.map(|(name, value)| (name.into(), value.into())).collect()
    }
}
