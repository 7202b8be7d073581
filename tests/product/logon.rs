//! Getting in: passwords, TLS, proxies, the browser.

use std::collections::HashMap;
use std::io::Write;
use std::process::Stdio;
use std::sync::Arc;

use base64::prelude::*;
use parking_lot::Mutex;
use ring::digest::{SHA256, digest};

use crate::support::*;

fn configured(user: &User, url: &str, more: &str) -> Client {
    user.client(&["--config", &user.write("config.toml", format!("[systems.dev]\nurl = \"{url}\"\n{more}"))])
}

fn with_password() -> User {
    User::new().with("SAP_PASSWORD", "sandbox")
}

/// Uses every lane, and leaves nothing.
#[track_caller]
fn debug_once(mut client: Client, sandbox: &Sandbox) -> String {
    client.stop_in("ycl_demo01", 29);
    assert_eq!(client.step("continue")["state"], "finished");
    let rows = client.call("traffic", json!({"last": 99}))["exchanges"].as_array().unwrap().clone();
    let traffic = rows.iter().map(|row| client.call("traffic", json!({"id": row["id"]})).to_string()).collect();
    client.end();
    sandbox.await_nothing_left();
    traffic
}

fn query(text: &str) -> HashMap<String, String> {
    form_urlencoded::parse(
        text.split(' ').find(|part| part.contains('=')).unwrap().rsplit('?').next().unwrap().as_bytes(),
    )
    .into_owned()
    .collect()
}

#[test]
fn login_proves_and_saves_a_profile_and_keeps_the_comments() {
    let sandbox = Sandbox::start(&[]);
    let user = User::new();
    let before = "# my systems\r\n[systems.qas]\r\nurl = \"http://127.0.0.1:1\" # the old one\r\nuser = \"me\"\r\n";
    let config = user.write("config.toml", before);
    let log_in = |password: &str| {
        let mut screen = user.screen(&["login", "--config", &config]);
        screen.see("Name of the system [dev]:").press(&format!("\r{}/sap/bc/adt\r1\rdeveloper\rde\r", sandbox.url));
        screen.see("Password of DEVELOPER on dev:").await_silent_input().press(&format!("{password}\r"));
        (screen.ends(), screen.text())
    };
    let (status, text) = log_in("hunter2");
    assert!(status == 1 && text.contains("nothing was saved") && !text.contains("hunter2"), "{text}");
    assert_eq!(
        (std::fs::read_to_string(&config).unwrap().as_str(), &sandbox.status()["failed_logons"]),
        (before, &json!(1))
    );

    assert_eq!(log_in("sandbox").0, 0);
    let after = std::fs::read_to_string(&config).unwrap();
    let added = format!(
        "[systems.dev]\r\nurl = \"{}\"\r\nclient = \"001\"\r\nuser = \"DEVELOPER\"\r\nlanguage = \"DE\"\r\n",
        sandbox.url
    );
    assert!(
        after.contains(before)
            && after.contains(&added)
            && after.contains("default = \"qas\"")
            && !after.contains("sandbox"),
        "{after}"
    );
    sandbox.await_nothing_left();
}

#[test]
fn login_asks_again_after_a_wrong_answer_and_keeps_the_others() {
    let sandbox = Sandbox::start(&[]);
    let user = User::new().with("SAP_PASSWORD", "sandbox");
    let mut screen = user.screen(&["login", "--system", "dev"]);
    screen.press(&format!("{}\r1000\rdeveloper\r\r", sandbox.url)).see("Once more, since the client `1000`");
    screen.press("\r1\r\r\r").see("Logged on as DEVELOPER");
    assert_eq!(screen.ends(), 0);
}

#[test]
fn login_works_from_a_script() {
    let sandbox = Sandbox::start(&[]);
    let user = User::new();
    let mut command = user.command(&["login", "--system", "my dev", "--url", &sandbox.url, "--user", "developer"]);
    let mut login = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    login.stdin.take().unwrap().write_all(b"sandbox\r\n").unwrap();
    assert!(login.wait().unwrap().success());
    assert_eq!(user.with("SAP_PASSWORD", "sandbox").client(&[]).call("status", json!({}))["system"]["name"], "my dev");
}

#[test]
fn a_password_command_is_used_and_no_secret_is_shown_or_stored() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let secret = BASE64_STANDARD.encode("DEVELOPER: s3cret ");
    let expected = format!("Basic {secret}");
    proxy.rule(move |request| {
        if request.header("authorization") == Some(&expected) {
            Verdict::Forward(request.logged_on())
        } else {
            Verdict::Pass
        }
    });
    let user = User::new();
    user.write("vault", " s3cret \r\nurl: elsewhere");
    let traffic =
        debug_once(configured(&user, &proxy.url, "user = \"developer\"\npassword_command = \"cat vault\""), &sandbox);
    let sent = proxy.requests("stepContinue").remove(0);
    let state = std::fs::read_to_string(user.file("developer.json").unwrap()).unwrap();
    for secret in [
        "s3cret",
        &secret,
        sent.header("x-csrf-token").unwrap(),
        sent.header("cookie").unwrap().rsplit('=').next().unwrap(),
    ] {
        assert!(!traffic.contains(secret) && !state.contains(secret), "{secret}");
    }
    std::fs::remove_file(user.home().join("vault")).unwrap();
    assert!(user.run(&["mcp", "--config", "config.toml"]).1.contains("the password_command of dev failed"));
}

#[test]
fn a_private_ca_is_refused_with_the_fix_and_then_works_on_every_lane() {
    let sandbox = Sandbox::start(&[]);
    let (tls, misnamed) =
        (Tls::before(&sandbox.url, "127.0.0.1", false), Tls::before(&sandbox.url, "sap.example.com", false));
    let user = with_password();
    user.write("ca.pem", tls.ca.replace('\n', "\r\n"));
    user.write("other.pem", &misnamed.ca);
    let refusal = |url: &str, more: &str| {
        configured(&user, url, &format!("user = \"developer\"\n{more}")).fails(
            "search",
            json!({"query": "Z"}),
            "unreachable",
        )
    };
    assert!(refusal(&tls.url, "").contains("ca_file"));
    assert!(refusal(&misnamed.url, "ca_file = \"other.pem\"").contains("subject alternative name"));
    assert!(refusal(&sandbox.url.replace("http", "https"), "insecure = true").contains("does not speak TLS"));
    debug_once(configured(&user, &tls.url, "user = \"developer\"\nca_file = \"~/ca.pem\""), &sandbox);
    debug_once(configured(&user, &misnamed.url, "user = \"developer\"\ninsecure = true"), &sandbox);
    user.screen(&["--config", "config.toml", "ycl_demo01"]).see("INSECURE").see("CLASS ycl_demo01");
    user.write("config.toml", format!("[systems.dev]\nurl = \"{}\"\nuser = \"a\"\nca_file = \"config.toml\"", tls.url));
    assert!(user.run(&["mcp", "--config", "config.toml"]).1.contains("holds no PEM certificate"));
}

fn user_information() -> Verdict {
    Verdict::Answer(Answer::new(200, "application/json", r#"{"userName": "DEVELOPER"}"#))
}

#[test]
fn a_client_certificate_logs_on() {
    let sandbox = Sandbox::start(&[]);
    let mapping = Proxy::to(&sandbox.url);
    mapping.rule(|request| {
        if request.has("systeminformation") { user_information() } else { Verdict::Forward(request.logged_on()) }
    });
    let tls = Tls::before(&mapping.url, "127.0.0.1", true);
    let user = with_password();
    user.write("ca.pem", &tls.ca);
    user.write("me.pem", &tls.client_cert);
    debug_once(configured(&user, &tls.url, "ca_file = \"ca.pem\"\nclient_cert = \"me.pem\""), &sandbox);
    assert_eq!(mapping.count("authorization:"), 0);
    let mut without = configured(&user, &tls.url, "ca_file = \"ca.pem\"\nuser = \"developer\"");
    assert!(without.fails("search", json!({"query": "Z"}), "unreachable").contains("client_cert"));
}

#[test]
fn a_system_is_reached_through_a_proxy_and_its_407_is_explained() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let behind = || User::of("http://sap.invalid:8000").with("HTTP_PROXY", &proxy.url.replace("//", "//me:pr0xy@"));
    assert!(!debug_once(behind().client(&[]), &sandbox).contains("pr0xy"));
    debug_once(
        configured(
            &with_password(),
            "http://sap.invalid",
            &format!("user = \"developer\"\nproxy = \"{}\"", &proxy.url[7..]),
        ),
        &sandbox,
    );

    proxy.on("", || Verdict::Answer(Answer::page(407, "Proxy logon")));
    for user in [
        behind(),
        User::of("https://sap.invalid").with("HTTPS_PROXY", &proxy.url).with("NODE_TLS_REJECT_UNAUTHORIZED", "0"),
    ] {
        assert!(
            user.client(&[])
                .fails("search", json!({"query": "Z"}), "refused")
                .contains("The proxy wants a logon (407)")
        );
    }
    let user = with_password().with("NO_PROXY", "127.0.0.1");
    debug_once(configured(&user, &sandbox.url, &format!("user = \"developer\"\nproxy = \"{}\"", proxy.url)), &sandbox);
}

/// Plays the person: follows the address that the program prints.
fn log_on_in_browser(screen: &mut Screen) {
    screen.see("If none opens, go to");
    let address = eventually(
        || "the address".into(),
        || Some(screen.written().split_once("go to\r\n")?.1.split_once("\r\n")?.0.to_owned()),
    );
    assert!(http().get(address).send().unwrap().text().unwrap().contains("close this tab"));
}

fn redirect(to: String) -> Verdict {
    Verdict::Answer(Answer::new(302, "text/plain", "").with(&format!("location: {to}")))
}

#[test]
fn a_reentrance_ticket_is_redeemed_once_and_serves_every_lane() {
    let sandbox = Sandbox::start(&[]);
    let (api, ui) = (Proxy::to(&sandbox.url), Proxy::to(&sandbox.url));
    ui.rule(|request| redirect(format!("{}?reentrance-ticket=T1CKET", query(&request.head)["redirect-url"])));
    let hosts = json!({"relatedUrls": {"UI": ui.url, "API": ui.url}}).to_string();
    api.rule(move |request| match request.header("mysapsso2") {
        _ if request.has("virtualhost") => Verdict::Answer(Answer::new(200, "application/json", &hosts)),
        Some("T1CKET") => Verdict::Answer(
            Answer::new(200, "text/plain", "")
                .with("set-cookie: SSO=proof; path=/")
                .with("set-cookie: sap-contextid=x; path=/"),
        ),
        _ if !request.has("SSO=proof") || request.has("contextid=x") => {
            Verdict::Answer(Answer::page(401, "Logon failed"))
        }
        _ if request.has("systeminformation") => user_information(),
        _ => Verdict::Forward(request.logged_on()),
    });
    let user = User::new().with("BROWSER", "true");
    let mut screen = user.screen(&[
        "--config",
        &user.write("config.toml", format!("[systems.dev]\nurl = \"{}\"\nauth = \"browser\"", api.url)),
    ]);
    log_on_in_browser(&mut screen);
    screen.see("DEV DEVELOPER").stop_in("ycl_demo01", 29).press("c").see("FINISHED").press("r").stands_at(29);
    assert_eq!(api.count("icf/logoff"), 0, "that would end the logon of every lane");
    screen.quit();
    assert_eq!((api.count("T1CKET"), api.count("icf/logoff"), ui.count("")), (1, 1, 1));
    sandbox.await_status(|status| status["runs"] == 0 && status["contexts"] == 0 && status["listeners"] == 0);
}

#[test]
fn a_service_key_logs_on_with_pkce_and_renews_its_token() {
    const CLIENT_ID: &str = "sb-1a2b!b77|abap-trial-service-broker!b3132";
    let sandbox = Sandbox::start(&[]);
    let (api, uaa) = (Proxy::to(&sandbox.url), Proxy::to(&sandbox.url));
    let (challenge, valid) = (Mutex::new(String::new()), Arc::new(Mutex::new("first")));
    let issued = valid.clone();
    uaa.rule(move |request| {
        if request.has("/oauth/authorize") {
            let asked = query(&request.head);
            *challenge.lock() = asked["code_challenge"].clone();
            let forged = http().get(format!("{}?code=forged&state=other", asked["redirect_uri"])).send().unwrap();
            assert_eq!((forged.status().as_u16(), asked["code_challenge_method"].as_str()), (400, "S256"));
            return redirect(format!("{}?code=C0DE&state={}", asked["redirect_uri"], asked["state"]));
        }
        let (form, token) = (query(&request.body), *issued.lock());
        let is_proven = match form["grant_type"].as_str() {
            "authorization_code" => {
                form["code"] == "C0DE"
                    && BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, form["code_verifier"].as_bytes()))
                        == *challenge.lock()
            }
            _ => form["refresh_token"] == "R3FRESH" && token != "revoked",
        };
        let granted =
            json!({"access_token": token, "token_type": "bearer", "expires_in": 3600, "refresh_token": "R3FRESH"});
        let is_our_client = form["client_id"] == CLIENT_ID && form["client_secret"] == "s3cret=+$";
        if is_proven && is_our_client && request.header("authorization").is_none() {
            Verdict::Answer(Answer::new(200, "application/json", &granted.to_string()))
        } else {
            Verdict::Answer(Answer::new(400, "application/json", r#"{"error": "invalid_grant"}"#))
        }
    });
    let accepted = valid.clone();
    api.rule(move |request| match request.header("authorization") {
        Some(given) if given != format!("Bearer {}", accepted.lock()) => Verdict::Answer(Answer::page(401, "Expired")),
        _ if request.has("systeminformation") => user_information(),
        _ => Verdict::Forward(request.logged_on()),
    });
    let user = User::new().with("BROWSER", "true");
    user.write(
        "key.json",
        json!({"credentials": {"url": api.url, "uaa": {"url": uaa.url, "clientid": CLIENT_ID, "clientsecret": "s3cret=+$"}}})
            .to_string(),
    );
    let mut login = user.screen(&["login", "--system", "btp", "--service-key", "key.json"]);
    log_on_in_browser(&mut login);
    assert_eq!(login.see("Logged on as DEVELOPER").ends(), 0);

    let mut screen = user.screen(&[]);
    log_on_in_browser(&mut screen);
    screen.see("BTP DEVELOPER").stop_in("ycl_demo01", 29).press("c").see("FINISHED");
    *valid.lock() = "second";
    screen.press("ozcl_orders\r").see("CLASS zcl_orders").press("r").stands_at(29).press("c").see("FINISHED");
    assert!(uaa.count("grant_type=refresh_token") >= 1 && api.count("s3cret") + api.count("R3FRESH") == 0);
    *valid.lock() = "revoked";
    screen.press("ozcl_dump\r").see("logon failed").see("invalid_grant");
}

#[test]
fn a_person_logs_on_anew_and_switches_system_without_leaving() {
    let (dev, qas) = (Sandbox::start(&[]), Sandbox::start(&[]));
    let user = User::new().with("SAP_PASSWORD", "wrong");
    let profile = |name, url| format!("[systems.{name}]\nurl = \"{url}\"\nuser = \"developer\"\n");
    let config = user.write("config.toml", profile("dev", &dev.url) + &profile("qas", &qas.url));
    let mut screen = user.screen(&["--config", &config, "--system", "dev", "ycl_demo01"]);
    screen.see("logon failed").press("Lozcl_orders\r").see(":logon log on anew");
    assert_eq!(dev.status()["failed_logons"], 1);
    screen
        .press(":logon\r")
        .see("Password of DEVELOPER on dev:")
        .await_silent_input()
        .press("sandbox\r")
        .see("IDLE")
        .stop_in("ycl_demo01", 29);
    screen
        .press(":system QAS\ry")
        .see("Password of DEVELOPER on qas:")
        .await_silent_input()
        .press("sandbox\r")
        .see("QAS DEVELOPER");
    dev.await_nothing_left();
    screen.stop_in("ycl_demo01", 30).press("c").see("FINISHED").press(":system sandbox\r").see("SANDBOX 001").quit();
    assert_eq!(qas.status()["failed_logons"], 0, "another system's password was tried");
    qas.await_nothing_left();
}
