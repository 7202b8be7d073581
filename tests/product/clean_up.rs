//! Nothing is left behind, however the program ends.
#![cfg(unix)]

use crate::support::*;

#[test]
fn every_way_out_releases_the_run_and_leaves_nothing() {
    let sandbox = Sandbox::start(&[]);
    for way in ["qy", "\x03", "TERM", "HUP", "INT"] {
        let user = User::of(&sandbox.url);
        let mut screen = user.screen(&["ycl_demo01:33"]);
        screen.press("b").see("● 33");
        sandbox.await_status(|status| status["listeners"] == 1);
        let call = sandbox.call_odata("ycl_demo01", "DEVELOPER");
        screen.stands_at(33).press("Wlv_total\r").see("armed by you watch");
        if way.len() <= 2 {
            screen.press(way);
        } else {
            send_signal(way, screen.process.process_id().unwrap());
        }
        assert_eq!(screen.ends(), 0, "{way}");
        assert!(call.join().unwrap().contains("60.70"), "{way}: the run was not released whole");
        sandbox.await_nothing_left();
    }
    for way in ["end of input", "TERM"] {
        let user = User::of(&sandbox.url);
        let mut client = user.client(&[]);
        client.stop_in("ycl_demo01", 33);
        client.begin("wait", json!({"after_stop": client.stop_id, "wait_s": 50}));
        if way == "TERM" {
            send_signal(way, client.process.id());
        } else {
            client.end();
        }
        sandbox.await_nothing_left();
    }
}

#[test]
fn the_start_after_a_kill_clears_what_is_left_but_spares_a_living_instance() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut killed = user.client(&[]);
    killed.set(json!({"object": DEMO, "line": 29}));
    sandbox.await_status(|status| status["listeners"] == 1);

    let mut second = user.client(&[]);
    assert_eq!(second.call("status", json!({}))["breakpoints"][0]["state"], "armed");
    second.end();
    assert_eq!(killed.run("ycl_demo01")["state"], "stopped");
    killed.call("release", json!({}));
    drop(killed);
    assert!(sandbox.status()["listeners"] == 1 && sandbox.status()["breakpoints"] != json!([]));

    let _next = user.screen(&[]);
    sandbox.await_status(|status| status["listeners"] == 0 && status["breakpoints"] == json!([]));
    eventually(|| "the note to go".into(), || user.file(".armed").is_none().then_some(()));
}

#[test]
fn a_system_that_is_out_of_reach_is_named_at_the_end_and_cleared_at_the_next_start() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut screen = user.screen(&["ycl_demo01:29"]);
    screen.press("b").see("● 29");
    sandbox.await_status(|status| status["listeners"] == 1);
    proxy.on("", || Verdict::DropRequest);
    screen.quit();
    assert!(screen.has("the next start clears them"), "{}", screen.text());
    proxy.on("", || Verdict::Pass);
    let _next = user.client(&[]);
    sandbox.await_status(|status| status["listeners"] == 0 && status["breakpoints"] == json!([]));
}

#[test]
fn two_instances_keep_the_saved_state_whole() {
    let user = User::new();
    let mut clients = [user.client(&[]), user.client(&[])];
    let calls: Vec<_> = (0..38)
        .map(|turn| {
            (
                turn % 2,
                clients[turn % 2]
                    .begin("set_breakpoints", json!({"breakpoints": [{"object": DEMO, "line": turn + 1}]})),
            )
        })
        .collect();
    for (client, call) in calls {
        clients[client].finish(call).unwrap();
    }
    for client in &mut clients {
        client.end();
    }
    assert_eq!(user.client(&[]).call("status", json!({}))["breakpoints"].as_array().unwrap().len(), 38);
}

#[test]
fn quitting_sends_no_slow_delete_and_switching_off_spares_the_held_run() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut screen = user.screen(&[]);
    screen.press(":b ycl_demo01:33\r").see("Breakpoints 1").stop_in("ycl_demo01", 29);
    proxy.forget();
    screen.press("LA").see("you stopped listening").press("c").stands_at(33);
    assert_eq!(proxy.count("scope=\"external\"") + proxy.count("DELETE"), 0);
    screen.press(":release\r").see("FINISHED");
    sandbox.await_status(|status| status["listeners"] == 0 && status["breakpoints"] == json!([]));
    screen.press("r").stands_at(29).quit();
    assert_eq!(proxy.count("DELETE /sap/bc/adt/debugger/breakpoints"), 0);
    sandbox.await_nothing_left();
}

#[test]
fn what_is_left_costs_one_failed_logon_and_not_one_at_every_start() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    user.client(&[]).set(json!({"object": DEMO, "line": 29}));
    let user = user.with("SAP_PASSWORD", "changed");
    let mut first = user.client(&[]);
    eventually(|| "the note to be marked".into(), || user.file(".waiting"));
    first.end();
    user.client(&[]).end();
    assert_eq!(sandbox.status()["failed_logons"], 1);
}

#[test]
fn quitting_just_after_a_start_leaves_no_run_halted() {
    // The run is about to stop, has stopped unnoticed, or is being attached.
    for moment in ["classrun", "debugger?method=attach", "debugger/batch"] {
        let (sandbox, proxy, user) = behind_proxy(&["--latency", "100"]);
        let mut client = user.client(&[]);
        client.set(json!({"object": "ycl_demo01", "line": 29}));
        proxy.forget();
        client.begin("run", json!({"class": "ycl_demo01"}));
        eventually(|| format!("a request with {moment}"), || (proxy.count(moment) > 0).then_some(()));
        client.end();
        sandbox.await_nothing_left();
    }
}
