//! A server on loopback that the browser is sent back to.

use std::collections::HashMap;
use std::time::Duration;

use axum::http::{StatusCode, Uri};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{Result, failed};

type Query = HashMap<String, String>;

#[derive(Clone, Copy)]
pub struct Browser {
    pub open: fn(String),
    pub patience: Duration,
}

pub struct Callback {
    pub url: String,
    listener: TcpListener,
}

fn cannot_listen(error: std::io::Error) -> crate::adt::Error {
    failed(format!("cannot listen on loopback for the browser: {error}"))
}

impl Callback {
    pub async fn listen(path: &str) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(cannot_listen)?;
        let port = listener.local_addr().map_err(cannot_listen)?.port();
        Ok(Self { url: format!("http://localhost:{port}{path}"), listener })
    }

    /// Opens `page`, and waits until the browser comes back with a query that `is_ours`.
    pub async fn visit(
        self,
        page: Url,
        browser: Browser,
        is_ours: impl Fn(&Query) -> bool + Clone + Send + Sync + 'static,
    ) -> Result<Query> {
        let (sender, mut queries) = mpsc::channel(1);
        let receive = move |uri: Uri| async move {
            let query: Query =
                form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned().collect();
            if is_ours(&query) && sender.try_send(query).is_ok() {
                (StatusCode::OK, "abapdbg has the answer. You can close this tab.")
            } else {
                (StatusCode::BAD_REQUEST, "This is not the answer that abapdbg waits for.")
            }
        };

        let stop = CancellationToken::new();
        let _stop_at_the_end = stop.clone().drop_guard();
        let server = axum::serve(self.listener, axum::Router::new().fallback(receive));
        tokio::spawn(async { drop(server.with_graceful_shutdown(stop.cancelled_owned()).await) });

        (browser.open)(page.into());
        let query = tokio::time::timeout(browser.patience, queries.recv()).await.ok().flatten();
        query.ok_or_else(|| {
            failed(format!(
                "the logon in the browser was not finished within {} s. Try again",
                browser.patience.as_secs()
            ))
        })
    }
}
