//! Landscapes that spoil cookies, tokens and handshakes, and the advice that each failure gets.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use tokio_rustls::rustls::crypto::ring::cipher_suite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256;

use crate::support::*;

fn with_headers(change: fn(&mut Vec<String>)) -> Verdict {
    Verdict::Rewrite(Box::new(move |answer| change(&mut answer.headers)))
}

#[test]
fn cookies_return_to_the_configured_url_whatever_they_are_marked_with() {
    let (sandbox, proxy, _) = behind_proxy(&[]);
    proxy.on("", || {
        with_headers(|headers| {
            for cookie in headers.iter_mut().filter(|header| header.starts_with("set-cookie")) {
                cookie.push_str("; SECURE; Domain=inner.example; HttpOnly");
            }
        })
    });
    // Loopback itself counts as secure, so the system needs another name.
    let user = User::of("http://dev.test:8000").with("HTTP_PROXY", &proxy.url);
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    assert_eq!(client.step("continue")["state"], "finished");
    client.end();
    let (status, report) = user.run(&["doctor"]);
    assert!(status == 0 && report.contains("SAP takes the token in a POST"), "{report}");
    sandbox.await_nothing_left();
}

#[test]
fn the_token_is_fetched_where_the_system_gives_one() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("/core/discovery", || with_headers(|headers| headers.retain(|header| !header.contains("csrf"))));
    user.client(&[]).stop_in("ycl_demo01", 29);
}

#[test]
fn a_refused_token_is_not_blamed_on_the_users_rights() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let arm = || user.client(&[]).fails("wait", json!({}), "refused");
    proxy.on("discovery", || with_headers(|headers| headers.retain(|header| !header.contains("csrf"))));
    assert!(arm().contains("none arrived with the logon"));
    proxy.on("", || with_headers(|headers| headers.retain(|header| !header.starts_with("set-cookie"))));
    assert!(arm().contains("its session cookie did not arrive"));
    proxy.on("POST /", || Verdict::Answer(Answer::new(403, "text/plain", "failed").with("x-csrf-token: Required")));
    assert_eq!(arm(), "SAP refuses a CSRF token that it has just given out (403, x-csrf-token: Required).");
    let (status, report) = user.run(&["doctor"]);
    assert!(status == 1 && report.contains("✗ csrf"), "{report}");
}

#[test]
fn advice_on_a_403_follows_from_the_request() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&["--allow", "change"]);
    let no_right = || Verdict::Answer(Answer::exception(403, "", "Keine Berechtigung"));
    let gateway = || Verdict::Answer(Answer::page(403, "Blocked by rule 17"));

    proxy.on("quickSearch", no_right);
    assert_eq!(client.fails("search", json!({"query": "Z"}), "not_authorized"), "SAP refuses: Keine Berechtigung");
    proxy.on("/debugger/", gateway);
    let message = client.fails("wait", json!({}), "not_authorized");
    assert_eq!(message, "The server refuses the request (403 Blocked by rule 17).");
    proxy.on("/debugger/", no_right);
    assert!(client.fails("wait", json!({}), "not_authorized").ends_with("S_DEVELOP with object type DEBUG."));

    proxy.on("setVariableValue", no_right);
    client.stop_in("ycl_demo01", 29);
    let write = json!({"name": "lv_count", "value": "1", "stop_id": client.stop_id});
    assert!(client.fails("set_variable", write, "not_authorized").ends_with("activity 02."));

    client.end();
    proxy.on("discovery", gateway);
    assert!(user.client(&[]).fails("search", json!({"query": "Z"}), "not_authorized").contains("SICF"));
}

/// A TLS record in the clear: the fatal alert `handshake_failure`.
const HANDSHAKE_FAILURE: [u8; 7] = [21, 3, 3, 0, 2, 2, 40];

/// Ends each handshake with `handshake_failure`: at once, or in place of the alert that `server` ends it with.
fn failing_handshakes(server: Option<String>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut from_client = client.try_clone().unwrap();
            if let Some(server) = &server {
                let mut server = TcpStream::connect(server.trim_start_matches("https://")).unwrap();
                let mut to_server = server.try_clone().unwrap();
                std::thread::spawn(move || std::io::copy(&mut from_client, &mut to_server));
                let mut head = [0; 5];
                while server.read_exact(&mut head).is_ok() && head[0] != HANDSHAKE_FAILURE[0] {
                    let mut record = vec![0; u16::from_be_bytes([head[3], head[4]]).into()];
                    server.read_exact(&mut record).unwrap();
                    drop(client.write_all(&[&head[..], &record].concat()));
                }
            } else {
                std::thread::spawn(move || std::io::copy(&mut from_client, &mut std::io::sink()));
            }
            drop(client.write_all(&HANDSHAKE_FAILURE));
        }
    });
    url
}

#[test]
fn the_one_alert_of_tls_1_2_is_told_apart_by_when_it_comes() {
    let refusal = |url: &str| {
        let user = User::of(url).with("NODE_TLS_REJECT_UNAUTHORIZED", "0");
        user.client(&[]).fails("search", json!({"query": "Z"}), "unreachable")
    };
    let no_suite = refusal(&failing_handshakes(None));
    assert!(no_suite.contains("forward secrecy") && no_suite.contains("ssl/ciphersuites"), "{no_suite}");
    assert!(!no_suite.contains("client certificate"), "{no_suite}");

    let tls = Tls::offering(&[TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256], "http://127.0.0.1:1", "127.0.0.1", true);
    let no_certificate = refusal(&failing_handshakes(Some(tls.url.clone())));
    assert!(no_certificate.contains("HandshakeFailure") && no_certificate.contains("client_cert"), "{no_certificate}");
}
