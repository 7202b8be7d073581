//! Single sign-on by Kerberos, and what is said when it fails.

use crate::domain::{Asks, Domain, by_kerberos};
use crate::support::*;

/// What `doctor` says of a logon that fails.
fn refusal(user: &User, url: &str) -> String {
    user.write("config.toml", format!("[systems.dev]\nurl = \"{url}\"\nauth = \"kerberos\"\n"));
    let (status, text) = user.run(&["doctor", "--config", "config.toml"]);
    assert_eq!(status, 1, "{text}");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_main_job_works_with_a_ticket_and_no_ticket_is_shown() {
    for asks in [Asks::AtLogon, Asks::EachTime] {
        let sandbox = Sandbox::start(&[]);
        let behind = Proxy::to(&sandbox.url);
        let domain = Domain::before(&behind.url, asks);
        domain.get_ticket("1h");
        let user = domain.admit(User::new());
        let mut client = by_kerberos(&user, &domain.url);
        client.stop_in("ycl_demo01", 29);
        assert_eq!(client.step("continue")["state"], "finished");
        assert_eq!((behind.count("/classrun/"), behind.count("stepContinue")), (1, 1));
        let has_had_ticket = behind.requests("stepContinue")[0].header("authorization").is_some();
        assert_eq!(has_had_ticket, asks == Asks::EachTime);

        for row in client.call("traffic", json!({"last": 99}))["exchanges"].as_array().unwrap() {
            let exchange = client.call("traffic", json!({"id": row["id"]})).to_string();
            // A ticket is DER, which begins so in Base64.
            assert!(!exchange.contains("Negotiate YI"), "{exchange}");
        }
        client.end();
        sandbox.await_nothing_left();
    }
}

#[test]
fn a_missing_or_expired_ticket_is_named() {
    let sandbox = Sandbox::start(&[]);
    let domain = Domain::with_clock_skew(&sandbox.url, Asks::AtLogon, 1);
    let user = domain.admit(User::new());
    let text = refusal(&user, &domain.url);
    assert!(text.contains("You have no Kerberos ticket"), "{text}");

    domain.get_ticket("1s");
    let doctor = || user.run(&["doctor", "--config", "config.toml"]).1;
    eventually(doctor, || doctor().contains("Your Kerberos ticket has expired").then_some(()));
}

#[test]
fn a_new_ticket_mends_a_running_session() {
    let sandbox = Sandbox::start(&[]);
    let domain = Domain::before(&sandbox.url, Asks::EachTime);
    domain.get_ticket("1h");
    let user = domain.admit(User::new());
    let mut client = by_kerberos(&user, &domain.url);
    client.call("search", json!({"query": "Y"}));
    domain.run("kdestroy", &[]);
    assert!(client.fails("search", json!({"query": "Z"}), "unreachable").contains("You have no Kerberos ticket"));
    domain.get_ticket("1h");
    client.stop_in("ycl_demo01", 29);
}

#[test]
fn a_host_that_the_domain_does_not_know_and_an_outdated_keytab_are_named() {
    let sandbox = Sandbox::start(&[]);
    let domain = Domain::before(&sandbox.url, Asks::AtLogon);
    domain.run("kadmin.local", &["cpw", "-randkey", "HTTP/localhost"]);
    domain.get_ticket("1h");
    let user = domain.admit(User::new());
    let text = refusal(&user, &domain.url.replace("localhost", "127.0.0.1"));
    assert!(text.contains("no ticket for HTTP/127.0.0.1 → The domain does not know this service"), "{text}");
    let text = refusal(&user, &domain.url);
    assert!(text.contains("refused the ticket for HTTP/localhost → Have its keytab"), "{text}");
}

#[test]
fn a_server_that_offers_only_ntlm_or_a_password_is_named() {
    let (sandbox, proxy, _) = behind_proxy(&[]);
    proxy.on("/sap/bc/", || Verdict::Answer(Answer::page(401, "Unauthorized").with("www-authenticate: NTLM")));
    let domain = Domain::before(&sandbox.url, Asks::AtLogon);
    let user = domain.admit(User::new());
    let text = refusal(&user, &proxy.url);
    assert!(text.contains("the server offers NTLM and not Kerberos"), "{text}");
    let text = refusal(&user, &sandbox.url);
    assert!(text.contains("the server does not offer Kerberos"), "{text}");
    assert_eq!(sandbox.status()["failed_logons"], 0);
}
