//! Several instances for one SAP user: on one machine, and on two.

use std::time::{Duration, Instant};

use crate::support::key::*;
use crate::support::*;

const BRIDGE: [&str; 2] = ["--mcp-listen", "127.0.0.1:0"];

fn sandbox_and_user() -> (Sandbox, User) {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    (sandbox, user)
}

fn line(line: u32) -> Value {
    json!({"object": DEMO, "line": line})
}

fn status(client: &mut Client) -> Value {
    client.call("status", json!({}))
}

/// Starts a run from a browser, and has the client catch and release it.
#[track_caller]
fn catches_at(sandbox: &Sandbox, client: &mut Client, line: u32) -> u64 {
    let call = sandbox.call_odata("ycl_demo01", "DEVELOPER");
    let state = client.call("wait", json!({"wait_s": 50}));
    assert_eq!(state["location"]["line"], line, "{state}");
    client.call("release", json!({"stop_id": state["stop_id"]}));
    assert!(call.join().unwrap().contains("60.70"));
    state["stop_id"].as_u64().unwrap()
}

#[test]
fn a_second_client_joins_the_first_at_its_own_level() {
    let (sandbox, user) = sandbox_and_user();
    let mut first = user.client(&["--allow", "change"]);
    first.stop_in("ycl_demo01", 29);
    first.step("continue");

    let mut second = user.client(&[]);
    assert_eq!(second.run("ycl_demo01")["location"]["line"], 29);
    let write = json!({"name": "lv_total", "value": "1", "stop_id": second.stop_id});
    second.fails("set_variable", write.clone(), "not_allowed");
    assert_eq!(first.call("set_variable", write.clone())["value"], "1.00");

    // A production mark in any profile holds for all.
    let config = format!("[systems.prd]\nurl = \"{}\"\nuser = \"developer\"\nproduction = true\n", sandbox.url);
    let mut guarded = user.client(&["--config", &user.write("prd.toml", config), "--allow", "change"]);
    guarded.fails("step", json!({"action": "over", "stop_id": second.stop_id}), "not_allowed");
    assert!(first.fails("set_variable", write, "not_allowed").contains("production"));
}

#[test]
fn an_owner_that_may_only_look_serves_a_client_that_drives_and_clears_up_after_it() {
    let (sandbox, user) = sandbox_and_user();
    let mut owner = user.client(&["--allow", "look"]);
    let mut second = user.client(&[]);
    second.stop_in("ycl_demo01", 29);
    owner.fails("release", json!({}), "not_allowed");
    second.end();
    sandbox
        .await_status(|status| status["runs"] == 0 && status["listeners"] == 0 && status["breakpoints"] == json!([]));
    owner.end();
    sandbox.await_nothing_left();
}

#[test]
fn another_arms_again_by_itself_when_the_owner_leaves_or_is_killed() {
    for is_killed in [false, true] {
        let (sandbox, proxy, user) = behind_proxy(&[]);
        let mut owner = user.client(&[]);
        let mut second = user.client(&[]);
        let id = second.set(line(29))["id"].clone();
        let earlier_stop = catches_at(&sandbox, &mut second, 29);
        let armings = proxy.count("#start=29");
        if !is_killed {
            owner.end();
        }
        drop(owner);
        eventually(|| "the breakpoint to be sent again".into(), || (proxy.count("#start=29") > armings).then_some(()));
        let state = eventually(
            || "armed".into(),
            || Some(status(&mut second)).filter(|state| state["breakpoints"][0]["state"] == "armed"),
        );
        assert_eq!(state["breakpoints"][0]["id"], id);
        assert!(catches_at(&sandbox, &mut second, 29) > earlier_stop);
    }
}

#[test]
fn an_owner_whose_client_has_gone_sees_the_run_of_another_through() {
    let (sandbox, user) = sandbox_and_user();
    let mut owner = user.client(&[]);
    let mut second = user.client(&[]);
    second.stop_in("ycl_demo01", 29);
    owner.close_input();
    assert_eq!(second.step("over")["location"]["line"], 30);
    second.call("remove_breakpoints", json!({"all": true}));
    assert!(second.step("continue")["output"].as_str().unwrap().contains("60.70"));
    owner.end();
    second.end();
    sandbox.await_nothing_left();
}

#[test]
fn a_screen_shows_a_run_that_is_held_elsewhere_and_its_limits_apply_there() {
    let (sandbox, user) = sandbox_and_user();
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    let mut screen = user.screen(&["ycl_demo01"]);
    screen.see("an AI holds a run").press("P").see("AI: paused");
    eventually(|| "the pause".into(), || (status(&mut client)["paused"] == true).then_some(()));
    client.fails("step", json!({"action": "over", "stop_id": client.stop_id}), "not_allowed");
    screen.press("P:allow look\r").see("AI: look");
    eventually(|| "the level".into(), || (status(&mut client)["allow"] == "look").then_some(()));
    screen.press(":allow change\r");
    eventually(|| "the client's own level".into(), || (status(&mut client)["allow"] == "drive").then_some(()));

    client.call("remove_breakpoints", json!({"all": true}));
    client.set(line(35));
    assert_eq!(client.step("continue")["location"]["line"], 35);
    assert!(client.step("continue")["output"].as_str().unwrap().contains("60.70"));
    screen.see_no("an AI holds a run").see("● 35").see("Breakpoints 1");
    assert!(client.fails("run", json!({"class": "ycl_demo01"}), "not_allowed").contains(":mcp on"));
    client.fails("status", json!({}), "not_allowed");
    assert_eq!(client.call("search", json!({"query": "ycl"}))["objects"][0]["name"], "YCL_DEMO01");
    client.end();
    screen.press(F9).stands_at(35).quit();
    sandbox.await_nothing_left();
}

#[test]
fn a_run_that_is_held_elsewhere_is_released_only_when_the_person_agrees() {
    let (sandbox, user) = sandbox_and_user();
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    let mut screen = user.screen(&["ycl_demo01:33"]);
    screen.see("an AI holds a run").press("b").see("Take over?");
    assert_eq!(status(&mut client)["state"], "stopped");
    screen.press("y").see("● 33").see("● 29");
    sandbox.await_status(|status| status["runs"] == 0);
}

#[test]
fn the_second_screen_becomes_the_owner_when_the_first_closes() {
    let (_sandbox, user) = sandbox_and_user();
    let mut first = user.screen(&["ycl_demo01:29"]);
    let mut second = user.screen(&[BRIDGE[0], BRIDGE[1], "ycl_demo01"]);
    second.press("A").see("Another abapdbg is open");
    first.press("b").see("● 29").quit();
    second.see("Breakpoints 1");
    user.client(&[]).run("ycl_demo01");
    second.stands_at(29);
}

#[test]
fn an_ai_ends_neither_the_persons_run_nor_their_breakpoints_unasked() {
    let user = User::new();
    let mut screen = user.screen(&[BRIDGE[0], BRIDGE[1], "--allow", "change"]);
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 35);
    let old_stop = client.stop_id.clone();
    assert_eq!(client.step("continue")["state"], "finished");
    screen.see("FINISHED").stop_in("ycl_demo01", 29);
    client.fails("release", json!({}), "stale_stop");
    client.fails("release", json!({"stop_id": old_stop}), "stale_stop");

    assert_eq!(client.set(line(29))["set_by"], "person");
    let removal = client.begin("remove_breakpoints", json!({"all": true}));
    screen.see("remove the person's breakpoint").press("n");
    let left = client.finish(removal).unwrap()["breakpoints"].clone();
    screen.see_no("The AI wants");
    assert!(left.as_array().unwrap().len() == 1 && left[0]["set_by"] == "person", "{left}");
    let removal = client.begin("remove_breakpoints", json!({"ids": [left[0]["id"]]}));
    screen.see("The AI wants").press("y");
    assert_eq!(client.finish(removal).unwrap()["breakpoints"], json!([]));
    assert_eq!(status(&mut client)["location"]["line"], 29);
}

#[test]
fn a_displaced_debugger_says_so_and_its_exit_spares_the_same_line() {
    let (sandbox, user) = sandbox_and_user();
    let mut first = user.client(&[]);
    first.set(line(29));
    let elsewhere = User::of(&sandbox.url);
    let mut second = elsewhere.client(&["--allow", "change"]);
    second.fails("set_breakpoints", json!({"breakpoints": [line(29)]}), "conflict");
    elsewhere.client(&[]).fails("wait", json!({"take_over": true}), "not_allowed");
    assert_eq!(second.call("wait", json!({"take_over": true, "wait_s": 0}))["state"], "listening");
    eventually(|| "pending".into(), || (status(&mut first)["breakpoints"][0]["state"] == "pending").then_some(()));
    first.end();
    catches_at(&sandbox, &mut second, 29);

    assert_eq!(second.call("wait", json!({"stop_listening": true}))["state"], "idle");
    assert!(sandbox.status()["listeners"] == 0 && sandbox.status()["breakpoints"] == json!([]));
}

#[test]
fn of_two_that_cannot_find_each_other_and_arm_at_once_the_one_that_says_armed_stops() {
    let sandbox = Sandbox::start(&["--latency", "20"]);
    // A file stands where the state folder would be made.
    let user = User::of(&sandbox.url);
    let blocked = user.write("blocked", "");
    let user = user.with("HOME", &blocked);
    let mut clients = [user.client(&[]), user.client(&[])];
    let lines = [29, 35];
    let calls =
        [0, 1].map(|index| clients[index].begin("set_breakpoints", json!({"breakpoints": [line(lines[index])]})));
    let outcomes = [0, 1].map(|index| clients[index].finish(calls[index]));
    let winner = usize::from(outcomes[0].is_err());
    assert_eq!(outcomes[winner].as_ref().unwrap()["breakpoints"][0]["state"], "armed");
    assert_eq!(outcomes[1 - winner].as_ref().unwrap_err()["error"], "conflict");
    clients[1 - winner].end();

    let arguments = json!({"debuggingMode": "user", "terminalId": "T", "ideId": "I", "clientId": "C", "user": "DEVELOPER",
        "breakpoints": [format!("{DEMO}#start=33")]});
    let refusal = user.client(&["--tools", "adt-api"]).attempt("debuggerSetBreakpoints", arguments).unwrap_err();
    assert_eq!(refusal["kind"], "conflict");
    catches_at(&sandbox, &mut clients[winner], lines[winner]);
}

#[test]
fn a_whole_set_from_the_adt_api_tools_spares_the_breakpoints_of_another_client() {
    let (sandbox, user) = sandbox_and_user();
    let mut core = user.client(&[]);
    core.set(line(29));
    let arguments = json!({"debuggingMode": "user", "terminalId": "T", "ideId": "I", "clientId": "C", "user": "DEVELOPER",
        "breakpoints": [format!("{DEMO}#start=33")]});
    user.client(&["--tools", "adt-api"]).call("debuggerSetBreakpoints", arguments);
    catches_at(&sandbox, &mut core, 29);
}

#[test]
fn an_owner_with_a_rejected_password_makes_way_and_tries_no_second_time() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let user = user.with("SAP_PASSWORD", "old");
    let mut first = user.client(&[]);
    first.fails("search", json!({"query": "ycl"}), "logon");
    let user = user.with("SAP_PASSWORD", "sandbox");
    let mut second = user.client(&[]);
    assert_eq!(second.run("ycl_demo01")["state"], "finished");
    second.end();
    proxy.forget();
    first.fails("search", json!({"query": "ycl"}), "logon");
    assert_eq!(proxy.count(""), 0);
}

#[test]
fn every_tool_answers_in_time_when_the_system_never_does() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let user = User::of(&format!("http://{}", silent.local_addr().unwrap()));
    let mut client = user.client(&[]);
    let start = Instant::now();
    let calls =
        [client.begin("wait", json!({"wait_s": 1})), client.begin("run", json!({"class": "zcl_a", "wait_s": 1}))];
    for call in calls {
        assert_eq!(client.finish(call).unwrap_err()["error"], "unreachable");
    }
    assert!(start.elapsed() < Duration::from_secs(20));
}

#[test]
fn a_long_list_of_breakpoints_comes_in_pages() {
    let user = User::new();
    let mut client = user.client(&[]);
    for hundred in 0..3 {
        let disabled = |number| json!({"object": DEMO, "line": hundred * 100 + number, "enabled": false});
        client.call("set_breakpoints", json!({"breakpoints": (1..=100).map(disabled).collect::<Vec<_>>()}));
    }
    let mut ids = Vec::new();
    let mut from = json!(0);
    while !from.is_null() {
        let page = client.call("status", json!({"from": from}));
        ids.extend(page["breakpoints"].as_array().unwrap().iter().map(|breakpoint| breakpoint["id"].as_u64().unwrap()));
        from = page["next"].clone();
    }
    assert_eq!(ids, (1..=300).collect::<Vec<_>>());
}

#[test]
fn a_client_that_joined_before_the_owners_password_was_rejected_goes_on_with_its_own() {
    let (_sandbox, user) = sandbox_and_user();
    let user = user.with("SAP_PASSWORD", "old");
    let _first = user.client(&[]);
    let user = user.with("SAP_PASSWORD", "sandbox");
    let mut second = user.client(&[]);
    second.fails("search", json!({"query": "ycl"}), "logon");
    assert_eq!(second.call("search", json!({"query": "ycl"}))["objects"][0]["name"], "YCL_DEMO01");
}

#[test]
fn a_client_that_logs_out_spares_the_run_and_the_breakpoints_of_another() {
    let (sandbox, user) = sandbox_and_user();
    let mut first = user.client(&[]);
    first.stop_in("ycl_demo01", 29);
    let mut second = user.client(&["--tools", "adt-api"]);
    second.call("dropSession", json!({}));
    second.call("logout", json!({}));
    assert_eq!(first.step("over")["location"]["line"], 30);
    first.call("release", json!({}));
    catches_at(&sandbox, &mut first, 29);
}

#[test]
fn a_client_that_leaves_spares_a_run_that_stopped_after_its_starter_last_acted() {
    let (_sandbox, proxy, user) = behind_proxy(&["--latency", "200"]);
    let mut owner = user.client(&[]);
    let mut second = user.client(&[]);
    second.set(line(29));
    second.call("run", json!({"class": "ycl_demo01", "wait_s": 0}));
    eventually(|| "the stop".into(), || (status(&mut second)["state"] == "stopped").then_some(()));
    owner.close_input();
    assert_eq!(second.step("over")["location"]["line"], 30);
    assert_eq!(proxy.count("detachDebugger"), 0);
}

#[test]
fn a_client_does_not_join_an_owner_that_debugs_another_user() {
    let (sandbox, user) = sandbox_and_user();
    let config = format!(
        "[systems.dev]\nurl = \"{}\"\nclient = \"001\"\nuser = \"developer\"\ndebug_user = \"tester\"\n",
        sandbox.url
    );
    let mut owner = user.client(&["--config", &user.write("tester.toml", config), "--system", "dev"]);
    assert_eq!(status(&mut owner)["listening_for"], Value::Null);
    let mut second = user.client(&[]);
    second.set(line(29));
    assert!(status(&mut second)["listening_for"].as_str().unwrap().contains("DEVELOPER"));
}
