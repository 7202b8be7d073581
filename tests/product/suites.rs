//! A run of tests is one run, and its counts are true.

use crate::support::*;

const PASSES: &str = "cl_abap_unit_assert=>assert_equals( act = 1 exp = 1 ).";
const FAILS: &str = "DATA(lv_a) = 1.\ncl_abap_unit_assert=>assert_equals( act = lv_a exp = 2 ).";
const RAISES: &str = "DATA(lv_a) = 0.\nlv_a = 1 / lv_a.";
const DUMPS: &str = "FIELD-SYMBOLS <a> TYPE i.\nDATA(lv_a) = 0.\nlv_a = <a>.";

/// Its methods are called `T0`, `T1` and so on.
fn test_class(name: &str, risk: &str, bodies: &[&str]) -> String {
    let mut text = format!("CLASS {name} DEFINITION FOR TESTING {risk}.\nPRIVATE SECTION.\n");
    for number in 0..bodies.len() {
        text += &format!("METHODS t{number} FOR TESTING.\n");
    }
    text += &format!("ENDCLASS.\nCLASS {name} IMPLEMENTATION.\n");
    for (number, body) in bodies.iter().enumerate() {
        text += &format!("METHOD t{number}.\n{body}\nENDMETHOD.\n");
    }
    text + "ENDCLASS.\n"
}

fn with_tests(tests: &str) -> (Sandbox, Proxy, User) {
    let files = [("zcl_a.clas.abap", &*class("zcl_a", "")), ("zcl_a.clas.testclasses.abap", tests)];
    sources_behind_proxy(&files, &[])
}

fn harmless(bodies: &[&str]) -> String {
    test_class("ltc_a", "RISK LEVEL HARMLESS", bodies)
}

fn run_tests(client: &mut Client) -> Value {
    client.call("run", json!({"tests": "zcl_a", "wait_s": 50}))
}

fn line_of(text: &str, statement: &str) -> usize {
    text.lines().position(|line| line == statement).unwrap() + 1
}

#[test]
fn an_exception_in_a_test_is_an_alert_at_its_line_and_no_dump() {
    let tests = harmless(&[RAISES, PASSES]);
    let (_sandbox, _proxy, user) = with_tests(&tests);
    let mut client = user.client(&[]);
    let result = run_tests(&mut client);
    assert_eq!((&result["state"], &result["summary"]), (&json!("finished"), &json!("1 failed, 1 passed")));
    assert!(result["tests"][0]["message"].as_str().unwrap().starts_with("Exception Error <COMPUTE_INT_ZERODIVIDE>"));
    assert_eq!(result["tests"][0]["location"]["line"], line_of(&tests, "lv_a = 1 / lv_a."));
    assert_eq!(client.call("dumps", json!({}))["dumps"][0]["program"], "ZSTOCK_PRICES");
    assert_eq!(client.call("history", json!({"origin": "t0"}))["origin"]["line"], line_of(&tests, "lv_a = 1 / lv_a."));
}

#[test]
fn a_suite_with_runtime_errors_runs_to_its_results() {
    let (sandbox, _proxy, user) = with_tests(&harmless(&[&[DUMPS; 10][..], &[PASSES]].concat()));
    let mut client = user.client(&[]);
    assert_eq!(run_tests(&mut client)["summary"], "10 failed, 1 passed");
    assert_eq!(client.call("run", json!({"no_stops": true, "wait_s": 50}))["summary"], "10 failed, 1 passed");
    client.end();
    sandbox.await_nothing_left();
}

#[test]
fn release_and_restart_mean_the_whole_suite() {
    let tests = harmless(&[FAILS, DUMPS, DUMPS, DUMPS]);
    let (_sandbox, _proxy, user) = with_tests(&tests);
    let mut client = user.client(&[]);
    client.set(json!({"object": "zcl_a", "include": "tests", "line": line_of(&tests, "DATA(lv_a) = 1.")}));
    assert_eq!(run_tests(&mut client)["state"], "stopped");

    // Whoever is debugging the suite gets its dump.
    client.step("continue");
    eventually(|| "the dump".into(), || (client.call("status", json!({}))["state"] == "dumped").then_some(()));
    assert_eq!(client.call("run", json!({"restart": true, "wait_s": 50}))["state"], "stopped");
    client.call("release", json!({}));
    let has_results = |status: Value| (status["summary"] == "4 failed, 0 passed").then_some(());
    eventually(|| "the results".into(), || has_results(client.call("status", json!({}))));
}

#[test]
fn after_the_origin_of_a_dumped_test_and_a_fix_the_whole_suite_is_repeated() {
    let (_sandbox, _proxy, user) = with_tests(&harmless(&[DUMPS, FAILS, FAILS, FAILS, FAILS, PASSES]));
    let mut client = user.client(&["--allow", "edit"]);
    run_tests(&mut client);
    client.call("history", json!({"origin": "t0"}));
    let fix =
        json!({"object": "zcl_a", "include": "tests", "old": "lv_a = <a>.", "new": "ASSIGN lv_a TO <a>.\nlv_a = <a>."});
    client.call("edit_source", fix);
    let again = client.call("run", json!({"wait_s": 50}));
    assert_eq!(again["since_fix"], "T0 passes now. T1, T2, T3 and 1 more still fail. Now: 4 failed, 2 passed.");
}

#[test]
fn tests_of_a_higher_risk_level_are_skipped_until_they_are_asked_for() {
    let risky = test_class("ltc_b", "RISK LEVEL DANGEROUS", &[PASSES, FAILS]) + &test_class("ltc_c", "", &[PASSES]);
    let (_sandbox, _proxy, user) = with_tests(&(harmless(&[PASSES]) + &risky));
    let mut client = user.client(&[]);
    for name in ["zcl_a", "$tmp"] {
        let result = client.call("run", json!({"tests": name, "wait_s": 50}));
        assert_eq!(result["summary"], "1 passed, 3 skipped");
        assert!(result["tests"][0]["message"].as_str().unwrap().contains("risk: \"dangerous\""), "{result}");
    }
    client.fails("run", json!({"tests": "zcl_a", "risk": "dangerous"}), "not_allowed");
    client.end();

    let mut client = user.client(&["--allow", "change"]);
    let dangerous = client.call("run", json!({"tests": "zcl_a", "risk": "dangerous", "wait_s": 50}));
    assert_eq!(dangerous["summary"], "1 failed, 2 passed, 1 skipped");
    client.end();

    let mut screen = user.screen(&["zcl_a"]);
    screen.see("CLASS zcl_a").press("T").see("1 passed, 3 skipped").press(":tests critical\r");
    screen.see("Run the tests of ZCL_A up to risk level critical").press("y").see("1 failed, 3 passed");
}

#[test]
fn a_failed_assertion_about_a_secret_does_not_give_its_value() {
    let body =
        "DATA(lv_token) = reverse( `321DCBA` ).\ncl_abap_unit_assert=>assert_equals(\nact = lv_token\nexp = `` ).";
    let (_sandbox, _proxy, user) = with_tests(&harmless(&[body, FAILS]));
    let result = run_tests(&mut user.client(&[]));
    assert!(result["tests"][0]["message"].as_str().unwrap().ends_with("Expected (hidden)"), "{result}");
    assert!(result["tests"][1]["message"].as_str().unwrap().ends_with("Expected [2] Actual [1]"), "{result}");
}

#[test]
fn what_the_sandbox_lacks_skips_tests_and_is_named_once() {
    let (_sandbox, _proxy, user) = with_tests(&harmless(&["cl_no_such_class=>run( )."; 138]));
    let result = run_tests(&mut user.client(&[]));
    assert_eq!((&result["summary"], result["tests"].as_array().unwrap().len()), (&json!("138 skipped"), 138));
    assert_eq!(result.to_string().matches("The sandbox cannot run").count(), 1);

    let mut screen = user.screen(&["zcl_a"]);
    screen.see("CLASS zcl_a").press("T").see("138 skipped").see("CL_NO_SUCH_CLASS");
    assert_eq!(screen.text().matches("The sandbox cannot run").count(), 1);
}

#[test]
fn the_tests_of_an_include_run_under_its_main_program() {
    let files = [
        ("zmain.prog.abap", "REPORT zmain.\nINCLUDE zmain_tests.\n"),
        ("zmain_tests.prog.abap", &*harmless(&[PASSES])),
    ];
    let (_sandbox, _proxy, user) = sources_behind_proxy(&files, &[]);
    let mut client = user.client(&[]);
    assert_eq!(client.call("run", json!({"tests": "zmain_tests", "wait_s": 50}))["summary"], "1 passed");
    assert_eq!(client.call("run", json!({"tests": "zmain_tests", "test": "t0", "wait_s": 50}))["state"], "stopped");
}

#[test]
fn every_failure_gets_a_line_before_any_gets_a_page() {
    let long = "cl_abap_unit_assert=>assert_equals( act = repeat( val = `a` occ = 16000 ) exp = `b` ).";
    let (_sandbox, _proxy, user) = with_tests(&harmless(&[&[long][..], &[FAILS; 148]].concat()));
    let mut client = user.client(&[]);
    let result = run_tests(&mut client);
    let tests = result["tests"].as_array().unwrap();
    assert_eq!((tests.len(), &tests[148]["message"]), (149, &json!("Expected [2] Actual [1]")));
    assert!(result["cut"].as_str().unwrap().contains("tests_from=0"));

    let page = client.call("status", json!({"tests_from": 148}));
    assert!(page["tests"][0]["location"]["line"].is_number() && page.get("cut").is_none(), "{page}");
}

#[test]
fn a_missing_right_feature_or_include_is_named() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&["--allow", "edit"]);
    let id = client.run("zcl_dump")["dump"]["id"].clone();
    client.call("release", json!({}));
    proxy.on("/runtime/dump/", || Verdict::Answer(Answer::exception(403, "", "No authorization")));
    assert!(client.call("dumps", json!({"id": id}))["text"].as_str().unwrap().contains("your user lacks the right"));

    let edit = json!({"object": "zcl_orders", "old": "'CABLE'", "new": "'WIRE'"});
    for (path, tool, arguments, feature) in [
        ("/runtime/dumps", "dumps", json!({}), "the list of dumps"),
        ("/checkruns", "edit_source", edit, "the syntax check"),
        ("informationsystem/search", "search", json!({"query": "z"}), "the search for objects"),
    ] {
        proxy.on(path, || Verdict::Answer(Answer::page(404, "Not found")));
        assert!(client.fails(tool, arguments, "not_found").contains(&format!("does not offer {feature}")));
    }

    proxy.rule(|_| Verdict::Pass);
    for (tool, arguments) in [
        ("read_source", json!({"object": "zcl_dump", "include": "tests"})),
        ("edit_source", json!({"object": "zcl_dump", "include": "tests", "old": "a", "new": "b"})),
        ("run", json!({"tests": "zcl_dump", "test": "a"})),
    ] {
        assert!(client.fails(tool, arguments, "not_found").starts_with("ZCL_DUMP has no test include."), "{tool}");
    }
}
