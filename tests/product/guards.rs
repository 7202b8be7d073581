//! What is never done unasked on somebody's system.

use crate::support::key::*;
use crate::support::*;

const RUNS: &str = "/oo/classrun/";

fn edit() -> Value {
    json!({"object": "zcl_orders", "old": "'CABLE'", "new": "'WIRE'"})
}

#[test]
fn production_holds_for_all_whichever_process_came_first() {
    for is_marked_first in [false, true] {
        let sandbox = Sandbox::start(&[]);
        let user = User::of(&sandbox.url);
        let config = user.production_config(&sandbox.url, "edit");
        let marked_options = ["--config", &config, "--system", "prd"];
        let (mut marked, mut unmarked) = if is_marked_first {
            (user.client(&marked_options), user.client(&["--allow", "edit"]))
        } else {
            let unmarked = user.client(&["--allow", "edit"]);
            (user.client(&marked_options), unmarked)
        };

        for client in [&mut marked, &mut unmarked] {
            assert_eq!(client.call("status", json!({}))["system"]["production"], true);
            assert!(client.fails("edit_source", edit(), "not_allowed").contains("production"));
        }
        assert_eq!(sandbox.status()["writes"], 0);
    }
}

#[test]
fn a_second_profile_of_a_production_system_is_production_too() {
    let sandbox = Sandbox::start(&[]);
    let user = User::new().with("SAP_PASSWORD", "sandbox");
    let system = format!("url = \"{}\"\nclient = 1", sandbox.url);
    let profiles = format!(
        "[systems.prd]\n{system}\nuser = \"developer\"\nproduction = true\n\
         [systems.other]\n{system}\nuser = \"tester\"\nallow = \"edit\""
    );
    let status =
        user.client(&["--config", &user.write("c.toml", profiles), "--system", "other"]).call("status", json!({}));
    assert_eq!((&status["system"]["production"], &status["allow"]), (&json!(true), &json!("look")));
}

#[test]
fn on_production_the_screen_asks_before_every_run() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let config = user.production_config(&proxy.url, "look");
    let mut screen = user.screen(&["zcl_orders", "--config", &config, "--system", "prd"]);
    screen.see("1/68").press(F9).see("Run ZCL_ORDERS on the production system prd").press("n").see_no("Run ZCL_ORDERS");
    screen.press("T").see("Run the tests of ZCL_ORDERS on the production system").press("y").see("1 failed, 2 passed");
    for key in ["r", "X", "\r"] {
        screen.press(key).see("on the production system").press("n").see_no("on the production system");
    }
    assert_eq!((proxy.count(RUNS), proxy.count("/abapunit/testruns")), (0, 1));
}

#[test]
fn a_class_is_repeated_for_a_trace_only_after_a_question_that_names_it() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&["zcl_dump"]);
    screen.see("CLASS zcl_dump").press(F9).see("DUMPED").see("X why?").press("X").see("S runs again").press("S");
    screen.see("Run ZCL_DUMP again on").see("It may change data.").press("n").see_no("Run ZCL_DUMP again").quit();
    assert_eq!(proxy.count(RUNS), 1);
}

#[test]
fn with_nothing_to_arm_another_ide_s_breakpoint_stays() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    Eclipse::of(&sandbox, "developer").set_breakpoint(&format!("{DEMO}#start=29"));
    let theirs = sandbox.status()["breakpoints"].clone();
    assert_eq!(theirs.as_array().unwrap().len(), 1);

    let mut client = user.client(&[]);
    assert_eq!(client.run("zcl_orders")["state"], "finished");
    client.call("run", json!({"tests": "zcl_orders", "wait_s": 50}));
    client.end();
    assert_eq!(
        (sandbox.status()["breakpoints"].clone(), sandbox.status()["listeners"].clone()),
        (theirs.clone(), json!(0))
    );

    // The start after a kill clears only what was ours.
    let mut killed = user.client(&[]);
    killed.run("zcl_orders");
    drop(killed);
    let _next = user.client(&[]);
    sandbox.await_status(|status| status["listeners"] == 0);
    assert_eq!((sandbox.status()["breakpoints"].clone(), proxy.count("/debugger/breakpoints")), (theirs, 0));
}

#[test]
fn without_the_right_to_listen_a_run_that_is_not_meant_to_stop_still_runs() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("/debugger/listeners", || Verdict::Answer(Answer::exception(403, "", "No authorization")));
    let mut client = user.client(&[]);
    let tests = client.call("run", json!({"tests": "zcl_orders", "wait_s": 50}));
    assert_eq!(tests["summary"], "1 failed, 2 passed");
    assert!(tests["warnings"].to_string().contains("Nothing can stop in this run"), "{tests}");

    drop(client.attempt("set_breakpoints", json!({"breakpoints": [{"object": "ycl_demo01", "line": 29}]})));
    client.fails("run", json!({"class": "ycl_demo01"}), "not_authorized");
    assert_eq!(proxy.count(RUNS), 0);
    let unstopped = client.call("run", json!({"class": "ycl_demo01", "no_stops": true, "wait_s": 50}));
    assert!(unstopped["output"].as_str().unwrap().contains("Basket total"));
}

/// The ways in which SAP shows that a change needs a second thought, each with what the question must say.
fn delicate_cases() -> [(&'static str, &'static str, &'static str, &'static str); 4] {
    let warning = "<MESSAGES><CTS_MESSAGE><SEVERITY>W</SEVERITY><TEXT>Repairs only</TEXT></CTS_MESSAGE></MESSAGES>";
    [
        ("_action=LOCK", "NoModification", "ModificationsLoggedOnly", "This is a modification"),
        ("_action=LOCK", "NoModification", "ModifcationAssistant", "This is a modification"),
        ("/transportchecks", "<DLVUNIT>LOCAL", "<DLVUNIT>SAP_APPL", "This is a modification"),
        ("/transportchecks", "<MESSAGES/>", warning, "SAP warns: Repairs only"),
    ]
}

#[test]
fn a_modification_or_a_warning_needs_the_person_s_yes_at_every_level() {
    for (request, old, new, said) in delicate_cases() {
        let (sandbox, proxy, user) = behind_proxy(&[]);
        proxy.on(request, move || Verdict::replace(old, new));
        let mut alone = user.client(&["--allow", "edit"]);
        assert!(alone.fails("edit_source", edit(), "not_allowed").contains(said));
        assert_eq!((sandbox.status()["writes"].clone(), sandbox.status()["locks"].clone()), (json!(0), json!([])));
        alone.end();

        let mut screen = user.screen(&["--mcp-listen", "0", "--allow", "edit"]);
        let mut client = user.client(&[]);
        let call = client.begin("edit_source", edit());
        screen.see(said).see("y allow").press("y");
        assert_eq!(client.finish(call).unwrap()["activated"], true);
    }
}

#[cfg(unix)]
#[test]
fn a_modification_that_only_the_lock_shows_is_asked_about_again() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("_action=LOCK", || Verdict::replace("NoModification", "ModificationsLoggedOnly"));
    let user = user.editing_with(&["sed -i s/CABLE/WIRE/ \"$file\""]);
    let mut screen = user.screen(&["zcl_orders"]);
    screen.see("1/68").press(F4).see("y yes").press("y").see("This is a modification").see("y yes");
    assert_eq!(sandbox.status()["writes"], 0);
    screen.press("y").see("ZCL_ORDERS is active.");
}
