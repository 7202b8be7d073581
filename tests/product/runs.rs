//! Tests, dumps, frames, moves, other users, and several runs at once.

use crate::support::key::*;
use crate::support::*;

#[test]
fn from_the_failing_test_to_the_wrong_value_by_keyboard() {
    let user = User::new();
    let mut screen = user.screen(&["zcl_orders"]);
    screen.press("T").see("1 failed, 2 passed").see("✗ MIXED_ORDER").see("Expected [290.00] Actual [270.00]");
    screen.press("\r").stands_at(27).see("[tests]").press("jj").press(SHIFT_F8).stands_at(29).press("s").stands_at(46);
    screen
        .press(":50\rt")
        .stands_at(50)
        .see("<LS_LINE> {0010, PLUG,")
        .press("t")
        .see("<LS_LINE> {0020, ROUTER,")
        .see("LV_PERCENT 10");
    screen
        .press("u")
        .see("Variables of MIXED_ORDER")
        .see("MO_ORDER")
        .see("▷ 29")
        .press("u")
        .see("Only framework frames are left");
    screen.press("c").see("1 failed, 0 passed");
    screen.press(":tests ycl_demo01\r").see("! no tests ran");
}

#[test]
fn from_the_failing_test_to_the_wrong_value_through_mcp() {
    let user = User::new();
    let mut client = user.client(&[]);
    let result = client.call("run", json!({"tests": "zcl_orders"}));
    assert_eq!(
        [&result["summary"], &result["tests"][0]["method"], &result["tests"][0]["location"]["include"]],
        ["1 failed, 2 passed", "MIXED_ORDER", "testclasses"]
    );
    assert_eq!(client.call("run", json!({"tests": "zcl_orders", "test": "mixed_order"}))["location"]["line"], 27);
    client.set(json!({"object": "zcl_orders", "line": 50, "condition": "<ls_line>-material = 'ROUTER'"}));
    let in_view = names_and_values(&client.step("continue")["variables"]);
    assert_eq!([&in_view["LV_PERCENT"], &in_view["<LS_LINE>"]], ["10", "{0020, ROUTER, 1, 200.00, 0.00}"]);
    let [_, _, third, fourth] = [(); 4].map(|()| client.step("over"));
    assert_eq!(third["uses"]["MR_LARGEST"], "→ {0010, PLUG, 50, 2.00, 90.00}");
    assert_eq!(names_and_values(&fourth["changed"]), json!({"ME->MR_LARGEST": "→ {0020, ROUTER, 1, 200.00, 180.00}"}));
    assert_eq!(client.step("continue")["summary"], "1 failed, 0 passed");
    assert_eq!(client.call("run", json!({}))["location"]["procedure"], "MIXED_ORDER");
    client.call("release", json!({}));
    assert_eq!(client.call("run", json!({"tests": "ycl_demo01"}))["summary"], "no tests ran");
}

#[test]
fn from_a_dump_to_a_stop_on_its_line_by_keyboard() {
    let user = User::new();
    let mut screen = user.screen(&["zcl_dump"]);
    screen.press("R").see("DUMPED").see("COMPUTE_INT_ZERODIVIDE").see("▶ 26").see("IV_COUNT 0");
    screen.press("n").see("it can be looked at, but not moved");
    screen
        .press("oycl_demo01\r")
        .see("CLASS ycl_demo01")
        .press("D")
        .see("[Dumps]")
        .see("COMPUTE_INT_ZERODIVIDE ZCL_DUMP:26");
    screen.press("\r").see("●▶ 26").press("r").stands_at(26).see("at breakpoint");
}

#[test]
fn from_a_dump_to_a_stop_on_its_line_through_mcp() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let dumped = client.run("zcl_dump");
    assert_eq!([&dumped["state"], &dumped["dump"]["error"]], ["dumped", "COMPUTE_INT_ZERODIVIDE"]);
    assert_eq!(client.value("iv_sum"), "120");
    client.fails("step", json!({"action": "over", "stop_id": client.stop_id}), "refused");
    let dump = client.call("dumps", json!({}))["dumps"][0].clone();
    assert!(
        client.call("dumps", json!({"id": dump["id"]}))["text"].as_str().unwrap().contains("COMPUTE_INT_ZERODIVIDE")
    );
    client.set(json!({"object": dump["location"]["uri"]}));
    let stop = client.run("zcl_dump");
    assert_eq!((&stop["state"], &stop["location"]["line"]), (&json!("stopped"), &json!(26)));
    assert_eq!(client.step("continue")["state"], "dumped");
    client.end();
    sandbox.await_nothing_left();
}

#[test]
fn frames_have_their_own_source_and_variables() {
    let user = User::new();
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 46);
    let frames = client.call("stack", json!({}))["frames"].as_array().unwrap().clone();
    let own: Vec<_> = frames.iter().filter(|frame| frame["system"] == false).map(|frame| &frame["line"]).collect();
    assert_eq!(own, [46, 29, 53]);
    // This one's URI counts lines inside its method.
    let text = client
        .call("read_source", json!({"object": frames[3]["uri"], "from": frames[3]["line"], "to": frames[3]["line"]}));
    assert!(text["text"].as_str().unwrap().to_lowercase().contains("main("), "{text}");
    assert_eq!(client.call("variables", json!({"frame": 1, "names": ["lt_items"]}))["variables"][0]["rows"], 3);
    assert_eq!(client.value("is_item-id"), "A001");
    assert!(client.fails("variables", json!({"frame": 99}), "invalid_arguments").contains("frames 0 to"));
}

#[test]
fn jump_and_terminate_ask_first() {
    let user = User::new();
    let mut screen = user.screen(&[]);
    screen
        .stop_in("ycl_demo01", 29)
        .press(":jump 46\r")
        .see("Jump to line 46?")
        .press("y")
        .see("A jump must stay in the running procedure");
    screen
        .press(":jump 35\rn")
        .see_no("Jump to line")
        .stands_at(29)
        .press(":jump 35\ry")
        .stands_at(35)
        .press("c")
        .see("Basket total: 0.00");
    screen
        .press("r")
        .stands_at(29)
        .press(":terminate\r")
        .see("Terminate the run?")
        .press("y")
        .see("FINISHED terminated");
    screen.press("r").stands_at(29).press(":release\r").see("Basket total: 60.70");
}

#[test]
fn step_keys_never_queue() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("ycl_demo01", 29);
    let (release, released) = std::sync::mpsc::channel::<()>();
    proxy.next("stepOver", vec![Verdict::Rewrite(Box::new(move |_| released.recv().unwrap()))]);
    screen.press("nnnn?").see("A red test").see("RUNNING").press(ESC);
    release.send(()).unwrap();
    screen.stands_at(30).quit();
    assert_eq!(proxy.count("stepOver"), 1);
}

#[test]
fn settings_reach_the_held_run_and_later_ones() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut screen = user.screen(&[]);
    screen.press(":settings\rupd\r").see("Update debugging is on").stop_in("ycl_demo01", 54);
    assert_eq!(proxy.count("updateDebugging=\"true\""), 1);
    screen.press(":settings\rsys\r").see("System debugging is on").press("c").see("FINISHED").press("r").stands_at(54);
    for request in ["<dbg:settings", "scope=\"debugger\"", "scope=\"external\""] {
        eventually(
            || request.into(),
            || proxy.requests(request).pop().filter(|sent| sent.has("systemDebugging=\"true\"")),
        );
    }
}

#[test]
fn runs_of_another_user_or_an_http_call_are_caught() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&["ycl_demo01:29"]);
    screen
        .press("b")
        .see("● 29")
        .press(":http /sap/opu/odata/sap/ycl_demo01?$top=1\r")
        .stands_at(29)
        .press("c")
        .see("HTTP 200");
    screen
        .press(":http http://127.0.0.1:1/x\r")
        .see("Give a path on this system")
        .press(":user tester\r")
        .see("stop the runs of TESTER");
    assert!(sandbox.call_odata("ycl_demo01", "DEVELOPER").join().unwrap().contains("60.70"));
    sandbox.await_status(|status| status["listeners"] == 1);
    let call = sandbox.call_odata("ycl_demo01", "TESTER");
    screen.stands_at(29).press("c");
    assert!(call.join().unwrap().contains("60.70"));
    screen.see("FINISHED").press(":terminal term-7\r").see("stop the runs of terminal TERM-7");
    sandbox.await_status(|status| status["listeners"] == 1 && status["breakpoints"] != json!([]));
    screen.quit();
    sandbox.await_nothing_left();
}

#[test]
fn many_runs_wait_in_a_list_and_none_is_lost() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&["ycl_demo01:29"]);
    screen.press("b").see("● 29");
    sandbox.await_status(|status| status["listeners"] == 1);
    let mut calls = vec![sandbox.call_odata("ycl_demo01", "DEVELOPER")];
    screen.stands_at(29).press("n").stands_at(30);
    calls.extend((0..8).map(|_| sandbox.call_odata("ycl_demo01", "DEVELOPER")));
    screen.see("+7 waiting").press("A").see("8 runs are held already").stands_at(30);
    screen.press("N").stands_at(29).press(":only\r").see_no("waiting");
    sandbox.await_status(|status| status["runs"] == 1);
    screen.press("c").see("FINISHED");
    calls.extend((0..5).map(|_| sandbox.call_odata("ycl_demo01", "DEVELOPER")));
    screen.see("+4 waiting").quit();
    for call in calls {
        assert!(call.join().unwrap().contains("60.70"));
    }
    sandbox.await_nothing_left();
}

#[test]
fn an_ai_switches_between_runs() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    client.step("over");
    let call = sandbox.call_odata("ycl_demo01", "DEVELOPER");
    let other = eventually(|| "the second run".into(), || client.call("status", json!({})).get("other_runs").cloned());
    assert_eq!(client.call("wait", json!({"run": other[0]["run"]}))["location"]["line"], 29);
    assert!(client.call("release", json!({"others": true})).get("other_runs").is_none());
    client.step("continue");
    assert!(call.join().unwrap().contains("60.70"));
}

#[test]
fn another_debugger_is_displaced_only_after_asking_and_does_not_fight_back() {
    let sandbox = Sandbox::start(&[]);
    let (first_user, second_user) = (User::of(&sandbox.url), User::of(&sandbox.url));
    let mut first = first_user.screen(&["ycl_demo01:29"]);
    first.press("b").see("● 29");
    sandbox.await_status(|status| status["listeners"] == 1);
    let armed_by_first = sandbox.status()["breakpoints"].clone();

    let mut second = second_user.screen(&["ycl_demo01:35"]);
    second.press("b").see("Take over?").press("n").see("another debugger listens").see("○ 35");
    assert_eq!(sandbox.status()["breakpoints"], armed_by_first);
    second.see_no("Take over?").press("R").see("Take over?").press("y").stands_at(35);
    first.see("Another debugger has taken over").see("○ 29").quit();
    second.press("c").see("FINISHED").press("r").stands_at(35).quit();
    sandbox.await_nothing_left();
}

#[test]
fn an_object_with_source_is_preferred_and_a_namespace_has_one_spelling() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    proxy.rule(|request| match request.has("quickSearch") {
        true => Verdict::Rewrite(Box::new(|answer| {
            let structure = r#"<adtcore:objectReference adtcore:uri="/sap/bc/adt/ddic/structures/z" adtcore:type="TABL/DS" adtcore:name="Z_DEMO_CONVERT"/>"#;
            answer.body = answer.body.replacen("<adtcore:objectReference ", &format!("{structure}<adtcore:objectReference "), 1);
        })),
        false if request.has("getStack") => Verdict::replace("%2fdemo%2f", "%2Fdemo%2F"),
        false => Verdict::Pass,
    });
    let user = User::of(&proxy.url);
    let mut screen = user.screen(&["z_demo_convert"]);
    screen
        .see("FUNCTION z_demo_convert")
        .press("o/demo/cl_rates\r/CASE\rb:run zdemo_report\r")
        .see("●▶")
        .see("STOPPED");
    assert_eq!(proxy.count("%252"), 0);
}

#[test]
fn a_failed_run_is_not_blamed_on_an_earlier_dump_and_does_not_look_green() {
    let source = class("zcl_sql", "CALL SCREEN 100.");
    let (sandbox, _folder) = Sandbox::with_sources(&[("zcl_sql.clas.abap", &source)], &[]);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&["zcl_dump"]);
    screen.press("R").see("DUMPED").press("ozcl_sql\r").see("CLASS zcl_sql");
    screen.press("R").see("✗ FINISHED").see("! The run failed:");
    screen.press("oycl_demo01\r").see("CLASS ycl_demo01").press("R").see("✓ FINISHED");
    screen.press("ozcl_orders\r").see("CLASS zcl_orders").press("T").see("✗ FINISHED");
}
