//! HTTPS through tinyproxy's CONNECT tunnel.

use crate::daemon::{Daemon, free_port, program};
use crate::support::*;

#[test]
fn the_main_job_works_through_a_proxy_that_wants_a_password_and_sees_no_request() {
    let sandbox = Sandbox::start(&[]);
    let tls = Tls::before(&sandbox.url, "127.0.0.1", false);
    let (user, port) = (User::new().with("SAP_PASSWORD", "sandbox"), free_port());
    let (log, target) = (user.write("proxy.log", ""), tls.url.trim_start_matches("https://"));
    let settings = format!(
        "Listen 127.0.0.1\nPort {port}\nLogFile \"{log}\"\nLogLevel Connect\nMaxClients 50\nBasicAuth me s3cret\nConnectPort {}\n",
        target.rsplit(':').next().unwrap()
    );
    let _proxy = Daemon::start(&mut program("tinyproxy", &["-d", "-c", &user.write("proxy.conf", settings)]), port);
    user.write("ca.pem", &tls.ca);
    let through = |logon: &str| {
        let profile = format!(
            "[systems.dev]\nurl = '{}'\nuser = 'developer'\nca_file = 'ca.pem'\nproxy = 'http://{logon}127.0.0.1:{port}'\n",
            tls.url
        );
        user.client(&["--config", &user.write("config.toml", profile)])
    };

    for logon in ["", "me:wrong@"] {
        let failure = through(logon).attempt("search", json!({"query": "Z"})).unwrap_err().to_string();
        assert!(failure.contains("The proxy") && !failure.contains("wrong"), "{failure}");
    }
    let mut client = through("me:s3cret@");
    client.stop_in("ycl_demo01", 29);
    assert_eq!(client.step("continue")["state"], "finished");
    client.end();
    sandbox.await_nothing_left();
    let seen = std::fs::read_to_string(log).unwrap();
    assert!(seen.contains(&format!("CONNECT {target}")) && !seen.contains("/sap/"), "{seen}");
}
