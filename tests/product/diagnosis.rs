//! "Why did it not stop?", the doctor, and the HAR file.

use crate::support::key::*;
use crate::support::*;

#[test]
fn the_screen_says_whom_it_listens_for_and_what_cannot_be_caught() {
    let user = User::new();
    let mut screen = user.screen(&[]);
    screen.press("!").see("Nothing is listening for DEVELOPER in client 001").see("No breakpoint is set").press(ESC);
    screen.press("L").see("Listening for DEVELOPER in client 001").see("Desktop SAP GUI needs a step");
    screen.press(":28\rb").see("✗ 28").press("!").see("SAP has our listener for DEVELOPER in client 001");
    screen
        .see("YCL_DEMO01:28 is refused: Cannot create")
        .see("/H_REACTIVATE_EXTD_DBG KIND=USER USER=DEVELOPER")
        .see("start after arming");
}

#[test]
fn hints_name_drafts_standard_code_conditions_and_rivals() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    proxy.on("classes/zcl_dump?", || {
        Verdict::replace("<class:abapClass ", "<class:abapClass adtcore:version=\"inactive\" ")
    });
    let user = User::of(&proxy.url);
    let mut client = user.client(&[]);
    let standard = client.call("read_source", json!({"object": "cl_oo_adt_res_classrun"}))["text"].clone();
    let line = standard.as_str().unwrap().lines().position(|line| line.contains("main(")).unwrap() + 1;
    let breakpoints = json!([{"object": "zcl_dump", "line": 26, "condition": "iv_sum = 1"}, {"object": "cl_oo_adt_res_classrun", "line": line}]);
    client.call("set_breakpoints", json!({"breakpoints": breakpoints}));
    let hints = client.call("status", json!({}))["hints"].to_string();
    for expected in
        ["ZCL_DUMP has changes that are not activated", "only with system debugging", "stops only if iv_sum = 1"]
    {
        assert!(hints.contains(expected), "{expected}: {hints}");
    }
    proxy.on("checkConflict=true", || Verdict::Answer(Answer::exception(409, "conflictDetected", "")));
    assert!(client.call("status", json!({}))["hints"][0].as_str().unwrap().contains("Another debugger is listening"));
}

fn doctor(user: &User) -> (i32, Value) {
    let output = user.command(&["doctor", "--json"]).output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

#[test]
fn the_doctor_names_the_step_that_fails_and_its_fix_and_only_reads() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let (status, report) = doctor(&User::of(&proxy.url));
    assert!(
        status == 0
            && report["ok"] == true
            && report["checks"].as_array().unwrap().iter().all(|check| check["status"] == "ok"),
        "{report:#}"
    );
    assert_eq!(
        proxy.count("GET /") + proxy.count("HEAD /") + proxy.count("POST /sap/bc/adt/repository/nodestructure"),
        proxy.count("")
    );
    sandbox.await_nothing_left();

    let without = |header: &'static str| {
        move || Verdict::Rewrite(Box::new(move |answer| answer.headers.retain(|known| !known.contains(header))))
    };
    let fails_at = |user: User, step: &str, fix: &str| {
        let (status, report) = doctor(&user);
        let check = report["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["status"] == "failed")
            .unwrap_or_else(|| panic!("{report:#}"));
        assert!(
            status == 1 && check["name"] == step && check["fix"].as_str().unwrap().contains(fix),
            "{step}: {report:#}"
        );
    };
    fails_at(User::of("ftp://127.0.0.1"), "config", "https://");
    fails_at(User::of("http://127.0.0.1:1"), "connection", "VPN");
    let tls = Tls::before(&sandbox.url, "127.0.0.1", false);
    fails_at(User::of(&tls.url), "tls", "ca_file");
    fails_at(User::of(&proxy.url).with("SAP_PASSWORD", "wrong"), "logon", "Check user, password and client");
    assert_eq!(sandbox.status()["failed_logons"], 1);
    proxy.on("", without("x-csrf-token"));
    fails_at(User::of(&proxy.url), "csrf", "proxies");
    proxy.on("adt/discovery", || Verdict::replace("/debugger", "/other"));
    fails_at(User::of(&proxy.url), "discovery", "7.40");
    proxy.on("listeners", || Verdict::Answer(Answer::exception(403, "notAuthorized", "No right")));
    fails_at(User::of(&proxy.url), "authorisation", "S_DEVELOP");
    proxy.on("", without("sap-contextid"));
    fails_at(User::of(&proxy.url), "sessions", "7.51");
    proxy.on("listeners", || Verdict::Answer(Answer::exception(409, "conflictDetected", "")));
    let (status, text) = User::of(&proxy.url).run(&["doctor"]);
    assert!(status == 0 && text.contains("! listener") && text.contains("take over"), "{text}");
}

#[test]
fn a_har_file_holds_no_secret_and_values_only_if_asked() {
    for release in ["7.58", "7.50"] {
        let sandbox = Sandbox::start(&["--release", release]);
        let user = User::of(&sandbox.url);
        let mut screen = user.screen(&["zcl_orders:65"]);
        screen
            .press("Bsy-index <> 424242\rR")
            .stands_at(65)
            .press("Wlv_total if lv_total > '1.4242'\r")
            .see("armed by you watch");
        screen
            .press("ilo_order\r")
            .see("NAME Müller")
            .press("vlo_order->mt_lines\r")
            .see("1 0010 CABLE")
            .press("l=SECRETWORD\r")
            .see("1 0010 SECRETWORD");
        screen
            .press(ESC)
            .press("c")
            .see("at watchpoint")
            .press("c")
            .see("Order total")
            .see("FINISHED")
            .press("T")
            .see("1 failed");
        screen
            .press(":har plain.har\r")
            .see("Saved plain.har")
            .press(":har full.har values\r")
            .see("It holds business data");
        let [plain, full] =
            ["plain.har", "full.har"].map(|name| std::fs::read_to_string(user.home().join(name)).unwrap());
        for data in [
            "Müller",
            "ROUTER",
            "SECRETWORD",
            "sy-index",
            "%3E%20%271.4242",
            "285.00",
            "270.00",
            "lv_percent",
            "52004F005500",
        ] {
            let times = |line: &&str| ["Time\"", "\"time\"", "\"wait\""].iter().any(|field| line.contains(field));
            let leak = plain.lines().filter(|line| !times(line)).find(|line| line.contains(data));
            assert!(full.contains(data) && leak.is_none(), "{release} {data}: {leak:?}");
        }
        assert!(!full.contains("Basic ") && !full.contains("SAP_SESSIONID"));
        let entries = serde_json::from_str::<Value>(&plain).unwrap()["log"]["entries"].to_string();
        assert!(
            entries.contains("stackPosition") && entries.contains("<ID>LV_TOTAL</ID>"),
            "what explains a fault is kept"
        );
    }
    let user = User::new();
    assert_eq!(user.run(&["doctor", "--har", "doctor.har"]).0, 0);
    assert!(std::fs::read_to_string(user.home().join("doctor.har")).unwrap().contains("/debugger/listeners"));
}
