//! Muted breakpoints, runs without stops, restarts, and the tests of a package.

use crate::support::key::*;
use crate::support::*;

fn states(result: &Value) -> Vec<&str> {
    result["breakpoints"].as_array().unwrap().iter().map(|breakpoint| breakpoint["state"].as_str().unwrap()).collect()
}

fn mute(client: &mut Client, is_muted: bool) -> Value {
    client.call("set_breakpoints", json!({"muted": is_muted}))
}

fn await_armed(sandbox: &Sandbox, count: usize) {
    sandbox.await_status(|status| status["breakpoints"].as_array().unwrap().len() == count);
}

#[test]
fn muted_breakpoints_stop_nothing_and_come_back_as_they_were() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.set(json!({"object": "ycl_demo01", "line": 32, "condition": "lv_count = 2"}));
    client.set(json!({"object": "ycl_demo01", "line": 29, "enabled": false}));
    assert_eq!(states(&mute(&mut client, true)), ["muted", "disabled"]);
    await_armed(&sandbox, 0);
    let set = client.call("set_breakpoints", json!({"breakpoints": [{"object": "ycl_demo01", "line": 35}]}));
    assert_eq!((states(&set), &set["muted"]), (vec!["muted"], &json!(true)));
    let end = client.run("ycl_demo01");
    assert_eq!((&end["state"], &end["muted"]), (&json!("finished"), &json!(true)));
    assert!(client.call("status", json!({}))["hints"].to_string().contains("are muted"));

    assert_eq!(states(&mute(&mut client, false)), ["armed", "disabled", "armed"]);
    await_armed(&sandbox, 2);
    assert_eq!(client.run("ycl_demo01")["location"]["line"], 32);
    assert_eq!(client.value("lv_count"), "2");
    client.fails("set_breakpoints", json!({}), "invalid_arguments");
    user.client(&["--allow", "look"]).fails("set_breakpoints", json!({"muted": true}), "not_allowed");
}

#[test]
fn muting_reaches_a_held_run_and_its_watchpoints() {
    let user = User::new();
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    client.set(json!({"object": "ycl_demo01", "line": 32}));
    client.set(json!({"watch": "lv_count"}));
    mute(&mut client, true);
    let stop = client.call("step", json!({"action": "run_to", "line": 33, "stop_id": client.stop_id}));
    assert_eq!(stop["location"]["line"], 33);
    assert_eq!(states(&mute(&mut client, false)), ["armed"; 3]);
    assert_eq!(client.step("continue")["detail"], "LV_COUNT: 1 → 2");
    mute(&mut client, true);
    assert!(client.step("continue")["output"].as_str().unwrap().contains("60.70"));
}

#[test]
fn the_next_owner_keeps_them_muted() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let (mut owner, mut other) = (user.client(&[]), user.client(&[]));
    other.set(json!({"object": "ycl_demo01", "line": 29}));
    mute(&mut other, true);
    owner.end();
    assert_eq!(other.run("ycl_demo01")["state"], "finished");
    assert_eq!(states(&mute(&mut other, false)), ["armed"]);
}

#[test]
fn the_screen_mutes_by_key_and_shows_what_an_ai_has_muted() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&["--mcp"]);
    screen.stop_in("ycl_demo01", 32).see("●").press("M").see("breakpoints muted").see_no("●");
    screen.press(F8).see("FINISHED");
    await_armed(&sandbox, 0);
    screen.press(":mute\r").see("●");
    await_armed(&sandbox, 1);

    mute(&mut user.client(&[]), true);
    screen.see_no("●").see("◌").press("M").see("●");
    screen.press(":tests $demo\r").see("1 failed");
}

#[test]
fn a_run_without_stops_mutes_only_while_it_lasts() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.set(json!({"object": "zcl_orders", "line": 52}));
    client.set(json!({"statement": "LOOP"}));
    let end = client.call("run", json!({"tests": "zcl_orders", "no_stops": true, "wait_s": 50}));
    assert_eq!((&end["summary"], &end["muted"]), (&json!("1 failed, 2 passed"), &Value::Null));
    assert_eq!(states(&client.call("status", json!({})))[0], "armed");
    let one = json!({"tests": "zcl_orders", "test": "bulk_order", "no_stops": true, "wait_s": 50});
    assert_eq!(client.call("run", one)["summary"], "1 passed");
    assert_eq!(client.call("run", json!({"wait_s": 50}))["state"], "stopped");

    mute(&mut client, true);
    assert_eq!(client.call("run", json!({"restart": true, "no_stops": true, "wait_s": 50}))["muted"], true);
}

#[test]
fn a_restart_releases_the_held_run_only_if_the_call_is_right_and_the_run_is_known() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let (mut client, mut other) = (user.client(&[]), user.client(&[]));
    client.stop_in("ycl_demo01", 29);
    let held = client.step("over")["stop_id"].clone();
    client.fails("run", json!({"class": "no_such", "restart": true}), "not_found");
    client.fails("run", json!({"tests": "zcl_orders", "test": "no_such", "restart": true}), "not_found");
    other.fails("run", json!({"restart": true}), "stale_stop");
    assert_eq!(client.call("status", json!({}))["stop_id"], held);

    let again = client.call("run", json!({"restart": true, "wait_s": 50}));
    assert!(again["location"]["line"] == 29 && again["stop_id"].as_u64() > held.as_u64());
    assert_eq!((proxy.count("POST /sap/bc/adt/oo/classrun"), proxy.count("terminateDebuggee")), (2, 0));
    assert_eq!(sandbox.status()["runs"], 1);
    client.step("continue");
    assert_eq!(client.call("run", json!({"restart": true, "wait_s": 50}))["location"]["line"], 29);
}

#[test]
fn the_tests_of_a_package_run_in_one_request() {
    let tests = |expected: u32| {
        format!(
            "CLASS ltc DEFINITION FOR TESTING RISK LEVEL HARMLESS.\nPRIVATE SECTION.\nMETHODS adds FOR TESTING.\nENDCLASS.\n\
             CLASS ltc IMPLEMENTATION.\nMETHOD adds.\nDATA(lv_sum) = 1 + 1.\n\
             cl_abap_unit_assert=>assert_equals( act = lv_sum exp = {expected} ).\nENDMETHOD.\nENDCLASS.\n"
        )
    };
    let files = [
        ("zcl_a.clas.abap", &*class("zcl_a", "")),
        ("zcl_a.clas.testclasses.abap", &tests(2)),
        ("zcl_b.clas.abap", &class("zcl_b", "")),
        ("zcl_b.clas.testclasses.abap", &tests(3)),
    ];
    let (_sandbox, proxy, user) = sources_behind_proxy(&files, &[]);
    let mut client = user.client(&[]);
    let end = client.call("run", json!({"tests": " $tmp", "wait_s": 50}));
    let verdicts: Vec<_> =
        end["tests"].as_array().unwrap().iter().map(|test| json!([test["object"], test["state"]])).collect();
    assert_eq!(verdicts, [json!(["ZCL_B", "failed"]), json!(["ZCL_A", "passed"])]);
    assert_eq!(proxy.count("POST /sap/bc/adt/abapunit/testruns"), 1);
    assert!(client.call("history", json!({"origin": "adds"}))["origin"].to_string().contains("ZCL_B"));

    client.set(json!({"object": "zcl_a", "method": "adds"}));
    assert_eq!(client.call("run", json!({"wait_s": 50}))["location"]["object"], "ZCL_A");
    client.fails("run", json!({"tests": "$tmp", "test": "adds"}), "invalid_arguments");
    client.fails("run", json!({"tests": "$none"}), "not_found");
}
