//! What an AI may do.

use crate::support::*;

#[test]
fn look_reads_and_nothing_more() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut client = user.client(&["--allow", "look"]);
    assert_eq!(client.call("search", json!({"query": "ycl"}))["objects"][0]["name"], "YCL_DEMO01");
    assert_eq!(client.call("wait", json!({"wait_s": 0}))["state"], "idle");
    let calls = [
        ("set_breakpoints", json!({"breakpoints": [{"object": DEMO, "line": 29}]})),
        ("remove_breakpoints", json!({"all": true})),
        ("run", json!({"class": "ycl_demo01"})),
        ("wait", json!({"user": "tester"})),
        ("release", json!({})),
        ("wait", json!({"terminal_id": "other"})),
    ];
    for (tool, arguments) in calls {
        assert!(client.fails(tool, arguments, "not_allowed").contains("--allow drive"), "{tool}");
    }
    assert_eq!(proxy.count("POST "), 0);
}

#[test]
fn drive_with_no_screen_is_refused_changes_and_told_the_flag() {
    let user = User::new();
    for (level, is_allowed) in [("drive", false), ("change", true)] {
        let mut client = user.client(&["--allow", level]);
        client.stop_in("ycl_demo01", 29);
        let calls = [
            ("set_variable", json!({"name": "lv_count", "value": "1", "stop_id": client.stop_id})),
            ("step", json!({"action": "jump_to", "line": 35, "stop_id": client.stop_id})),
            ("release", json!({"terminate": true})),
            ("wait", json!({"user": "tester", "wait_s": 0})),
        ];
        for (tool, arguments) in calls {
            let refusal = client.attempt(tool, arguments).err();
            assert_eq!(refusal.is_none(), is_allowed, "{tool}: {refusal:?}");
            assert!(refusal.is_none_or(|refusal| refusal["error"] == "not_allowed"
                && refusal["message"].as_str().unwrap().contains("--allow change")));
        }
    }
}

#[test]
fn production_is_look_unless_its_profile_says_otherwise() {
    let sandbox = Sandbox::start(&[]);
    let user = User::new().with("SAP_PASSWORD", "sandbox");
    let profile = format!(
        "[mcp]\nallow = \"change\"\n[systems.prd]\nurl = \"{}\"\nclient = 1\nuser = \"developer\"\nproduction = true\n",
        sandbox.url
    );
    let config = user.write("config.toml", &profile);
    user.screen(&["--config", &config])
        .see("PRODUCTION PRD 001 DEVELOPER")
        .press(":allow drive\r")
        .see("only `allow` in its profile")
        .quit();
    let mut client = user.client(&["--config", &config, "--allow", "change"]);
    assert!(client.fails("run", json!({"class": "ycl_demo01"}), "not_allowed").contains("production"));
    assert_eq!(User::of(&sandbox.url).client(&["--config", &config]).call("status", json!({}))["allow"], "look");
    let with_no_client = User::of(&sandbox.url).with("SAP_CLIENT", "");
    assert_eq!(with_no_client.client(&["--config", &config]).call("status", json!({}))["allow"], "look");
    user.write("config.toml", profile + "allow = \"drive\"");
    assert_eq!(user.client(&["--config", &config]).run("ycl_demo01")["state"], "finished");
}

#[test]
fn a_run_that_only_an_idle_ai_holds_is_released() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&["--config", &user.write("config.toml", "[mcp]\nidle_release_s = 1")]);
    client.stop_in("ycl_demo01", 29);
    sandbox.await_status(|status| status["runs"] == 0);
    assert!(client.call("status", json!({})).to_string().contains("no tool was called for 1 s"));
}

#[test]
fn where_steps_commit_a_person_must_agree() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    proxy.on("method=attach", || Verdict::replace("isNonExclusive=\"false\"", "isNonExclusive=\"true\""));
    let user = User::of(&proxy.url);
    let mut alone = user.client(&["--allow", "change"]);
    assert!(alone.stop_in("ycl_demo01", 29)["warnings"][0].as_str().unwrap().contains("COMMITS THE DATABASE"));
    alone.fails("step", json!({"action": "over", "stop_id": alone.stop_id}), "not_allowed");
    alone.end();
    assert_eq!(proxy.count("method=step"), 0);

    let mut screen = user.screen(&["--mcp-listen", "0", "--allow", "change"]);
    let mut client = user.client(&[]);
    client.run("ycl_demo01");
    let step = client.begin("step", json!({"action": "over", "stop_id": client.stop_id}));
    screen.see("EVERY STEP COMMITS THE DATABASE").see("The AI wants to step in this run").press("y");
    assert_eq!(client.finish(step).unwrap()["location"]["line"], 30);
    assert_eq!(client.step("over")["location"]["line"], 31);
}
