//! A person and an AI in one session.

use crate::support::key::*;
use crate::support::*;

/// On a free port, so that tests can run side by side.
const BRIDGE: [&str; 2] = ["--mcp-listen", "127.0.0.1:0"];

fn address_and_token(user: &User) -> (String, String) {
    let announcement: Value =
        serde_json::from_slice(&std::fs::read(user.file(".bridge.json").unwrap()).unwrap()).unwrap();
    (
        format!("http://{}/mcp", announcement["address"].as_str().unwrap()),
        std::fs::read_to_string(user.file("mcp.token").unwrap()).unwrap(),
    )
}

fn post(url: &str, headers: &[(&str, &str)], body: String) -> reqwest::blocking::Response {
    let request = http()
        .post(url)
        .header("content-type", "application/json")
        .header("accept", "application/json, text/event-stream");
    headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).body(body).send().unwrap()
}

fn hello() -> String {
    let params =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}).to_string()
}

#[test]
fn the_first_call_of_the_interface_marks_line_29_on_the_screen() {
    let user = User::new();
    let mut screen = Screen::open(&user, &[BRIDGE[0], BRIDGE[1], "--tools", "adt-api"], (80, 24));
    let (url, token) = address_and_token(&user);
    let bearer = format!("Bearer {token}");
    let greeting = post(&url, &[("authorization", &bearer)], hello());
    let headers =
        [("authorization", &*bearer), ("mcp-session-id", greeting.headers()["mcp-session-id"].to_str().unwrap())];
    post(&url, &headers, json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
    let arguments = json!({"debuggingMode": "user", "terminalId": "TERM-01", "ideId": "IDE-01", "clientId": "BP-01", "user": "DEVELOPER",
        "breakpoints": [format!("{DEMO}#start=29")], "scope": "external"});
    let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "debuggerSetBreakpoints", "arguments": arguments}});
    assert!(post(&url, &headers, call.to_string()).text().unwrap().contains("BP-01"));
    screen.see("● 29").see(&format!("armed {DEMO}#start=29")).press(F9).stands_at(29);
}

#[test]
fn the_bridge_refuses_strangers_and_carries_on() {
    let user = User::new();
    let _screen = user.screen(&BRIDGE);
    let (url, token) = address_and_token(&user);
    let bearer = ("authorization", &*format!("Bearer {token}"));
    let cases: [(&[(&str, &str)], u16); 7] = [
        (&[], 401),
        (&[("authorization", "Bearer wrong")], 401),
        (&[bearer, ("origin", "https://example.com")], 403),
        (&[bearer, ("origin", "null")], 403),
        (&[bearer, ("host", "localhost.example.com")], 403),
        (&[bearer, ("origin", "http://localhost:3000")], 200),
        (&[bearer], 200),
    ];
    for (headers, status) in cases {
        assert_eq!(post(&url, headers, hello()).status(), status, "{headers:?}");
    }
    assert_eq!(post(&url.replace("/mcp", "/relay"), &[], "{}".into()).status(), 401);
    assert_eq!(post(&url, &[bearer], " ".repeat((1 << 20) + 1)).status(), 413);
    assert_eq!(user.client(&[]).call("status", json!({}))["cursor"]["object"], "YCL_DEMO01");
    #[cfg(unix)]
    for file in ["mcp.token", ".bridge.json"] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&user.file(file).unwrap().metadata().unwrap()) & 0o077, 0);
    }
}

#[test]
fn a_person_and_an_ai_take_turns() {
    let user = User::new();
    let mut screen = user.screen(&BRIDGE);
    let mut client = user.client(&[]);
    client.call(
        "set_breakpoints",
        json!({"breakpoints": [{"object": "ycl_demo01", "line": 29}], "reason": "the total looks low"}),
    );
    screen
        .see("● 29")
        .see("AI: drive")
        .press("A")
        .see("AI set a breakpoint at YCL_DEMO01:29 “the total looks low”")
        .press("[")
        .see("armed by AI YCL_DEMO01:29");
    client.run("ycl_demo01");
    screen.stands_at(29);
    client.step("over");
    screen.stands_at(30).press(F6).stands_at(31);

    let stale = client.attempt("step", json!({"action": "over", "stop_id": client.stop_id})).unwrap_err();
    assert_eq!((&stale["error"], &stale["location"]["line"]), (&json!("stale_stop"), &json!(31)));
    assert!(stale["notice"].as_str().unwrap().contains("The person has acted since your last call: step over."));
    screen.press(":35\r").see("RUN 35/56");
    assert_eq!(client.call("status", json!({}))["cursor"]["text"], "rv_total = lv_total.");

    let write = client.begin("set_variable", json!({"name": "lv_total", "value": "100", "stop_id": client.stop_id}));
    screen.see("The AI wants to change LV_TOTAL from 37.50 to 100.").press("y");
    assert_eq!(client.finish(write).unwrap()["value"], "100.00");
    let write = client.begin("set_variable", json!({"name": "lv_total", "value": "0", "stop_id": client.stop_id}));
    screen.see("from 100.00 to 0.").press("n");
    assert_eq!(client.finish(write).unwrap_err()["error"], "not_allowed");

    screen.see_no("The AI wants").press("P").see("AI: paused");
    assert!(
        client
            .fails("step", json!({"action": "continue", "stop_id": client.stop_id}), "not_allowed")
            .contains("paused")
    );
    assert_eq!(client.value("lv_total"), "100.00");
    screen.press("P").see("AI: drive");
    assert!(client.step("continue")["output"].as_str().unwrap().contains("123.20"));
}

#[test]
fn someone_who_is_typing_keeps_the_cursor_and_answers_no_question() {
    let user = User::new();
    let mut screen = user.screen(&BRIDGE);
    let mut client = user.client(&[]);
    screen.press(":5\r").see("5/56").press("/m").see("Find m");
    client.stop_in("zcl_orders", 46);
    let write = client.begin("set_variable", json!({"name": "lv_percent", "value": "1", "stop_id": client.stop_id}));
    screen.see("STOPPED").see("Finish typing").press("y").see("Find my").see("5/56");
    screen.press(ESC).see("The AI wants").press(ESC).stands_at(46);
    assert_eq!(client.finish(write).unwrap_err()["error"], "not_allowed");
}

#[test]
fn a_relayed_client_gets_the_lower_of_two_levels() {
    let user = User::new();
    let mut screen = user.screen(&[BRIDGE[0], BRIDGE[1], "--allow", "look"]);
    let mut eager = user.client(&["--allow", "change"]);
    eager.fails("run", json!({"class": "ycl_demo01"}), "not_allowed");
    screen.press(":allow drive\r").see("AI: drive");
    assert_eq!(eager.call("status", json!({}))["allow"], "drive");
    user.client(&["--allow", "look"]).fails("run", json!({"class": "ycl_demo01"}), "not_allowed");
}

#[test]
fn a_client_joins_a_debugger_that_opens_later_and_outlives_it() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.set(json!({"object": DEMO, "line": 29}));
    sandbox.await_status(|status| status["listeners"] == 1);

    let mut screen =
        user.screen(&["--config", &user.write("config.toml", "[mcp]\nlisten = \"127.0.0.1:0\""), "ycl_demo01"]);
    screen.see("● 29").press(":mcp on\r").see("AI: drive");
    assert!(client.run("ycl_demo01")["notice"].as_str().unwrap().contains("you now share its session"));
    screen.stands_at(29).quit();

    let alone = client.run("ycl_demo01");
    assert!(alone["state"] == "stopped" && alone["notice"].as_str().unwrap().contains("has closed"), "{alone}");
    client.end();
    sandbox.await_nothing_left();
}

#[test]
fn many_callers_on_an_expired_token_cause_one_refresh_and_go_one_at_a_time() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    static IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);
    static MOST: AtomicUsize = AtomicUsize::new(0);
    let sandbox = Sandbox::start(&["--latency", "10"]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut screen = user.screen(&BRIDGE);
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    client.value("sy-tabix");
    client.set(json!({"id": 1}));
    screen.stands_at(29);

    proxy.forget();
    let is_refreshed = std::sync::atomic::AtomicBool::new(false);
    proxy.rule(move |request| {
        is_refreshed.fetch_or(request.has("x-csrf-token: fetch"), SeqCst);
        if !request.has("debugger?method") && !request.has("debugger/batch") {
            return Verdict::Pass;
        }
        if !is_refreshed.load(SeqCst) {
            return Verdict::Answer(
                Answer::new(403, "text/plain", "CSRF token validation failed").with("x-csrf-token: Required"),
            );
        }
        MOST.fetch_max(IN_FLIGHT.fetch_add(1, SeqCst) + 1, SeqCst);
        Verdict::Rewrite(Box::new(|_| _ = IN_FLIGHT.fetch_sub(1, SeqCst)))
    });
    let calls: Vec<_> = (0..8)
        .map(|row| client.begin("variables", json!({"names": [format!("lt_items[{}]-id", row % 3 + 1)]})))
        .collect();
    screen.press("wlt_items[2]-price\r").see("LT_ITEMS[2]-PRICE 4.00");
    for (row, call) in calls.into_iter().enumerate() {
        assert_eq!(client.finish(call).unwrap()["variables"][0]["value"], ["A001", "B002", "C003"][row % 3]);
    }
    assert_eq!((proxy.count("x-csrf-token: fetch"), MOST.load(SeqCst)), (1, 1));
}

#[test]
fn switching_the_bridge_off_shuts_the_ai_out() {
    let user = User::new();
    let mut screen = user.screen(&BRIDGE);
    let mut client = user.client(&[]);
    client.call("status", json!({}));
    screen.press(":mcp off\r").see_no("AI: drive").see("bridge is off");
    for client in [&mut client, &mut user.client(&[])] {
        assert!(client.fails("run", json!({"class": "ycl_demo01"}), "not_allowed").contains(":mcp on"));
    }
    screen.press(":mcp on\r").see("AI: drive");
    assert_eq!(client.run("ycl_demo01")["state"], "finished");
}

#[test]
fn a_new_logon_keeps_the_limits_and_voids_the_stop_ids() {
    let user = User::new();
    let mut screen = user.screen(&BRIDGE);
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    screen.stands_at(29).press(":allow look\rP:logon\r").see("Go on?").press("y").see("IDLE").see("AI: paused");
    screen.press("P").see("AI: look").press(":allow drive\rR").stands_at(29);
    client.fails("step", json!({"action": "continue", "stop_id": client.stop_id}), "stale_stop");
    assert_eq!(client.call("status", json!({}))["location"]["line"], 29);
}

#[test]
fn an_adt_api_step_is_refused_once_after_the_person_has_moved() {
    let user = User::new();
    let mut screen = user.screen(&BRIDGE);
    let mut client = user.client(&["--tools", "adt-api"]);
    screen.stop_in("ycl_demo01", 29);
    client.call("debuggerStep", json!({"steptype": "stepOver"}));
    screen.stands_at(30).press(F6).stands_at(31);
    assert_eq!(client.attempt("debuggerStep", json!({"steptype": "stepContinue"})).unwrap_err()["kind"], "stale_stop");
    client.call("debuggerStep", json!({"steptype": "stepOver"}));
    screen.stands_at(32);
}

#[test]
fn pausing_the_ai_ends_its_trace() {
    let endless = class("zcl_endless", "DATA lv_sum TYPE i.\nDO.\nlv_sum = sy-index.\nENDDO.");
    let (sandbox, _folder) = Sandbox::with_sources(&[("zcl_endless.clas.abap", &endless)], &[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut screen = user.screen(&BRIDGE);
    let mut client = user.client(&[]);
    client.stop_in("zcl_endless", 8);
    let (release, released) = std::sync::mpsc::channel::<()>();
    proxy.next("method=stepOver", vec![Verdict::Rewrite(Box::new(move |_| released.recv().unwrap()))]);
    let trace = client.begin("history", json!({"trace": {"steps": 100}}));
    eventually(|| "the first steps".into(), || (proxy.count("method=stepOver") > 0).then_some(()));
    screen.press("P").see("AI: paused");
    release.send(()).unwrap();
    assert_eq!(client.finish(trace).unwrap()["traced"], 4);
}

#[test]
fn a_no_that_comes_too_late_is_no_step() {
    let user = User::new();
    let mut screen = user.screen(&BRIDGE);
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    let write = client.begin("set_variable", json!({"name": "lv_total", "value": "1", "stop_id": client.stop_id}));
    screen.see("The AI wants");
    client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": write}}));
    screen.see_no("The AI wants").press("n").see("has expired").stands_at(29).press("n").stands_at(30);
}
