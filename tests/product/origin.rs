//! Where a value came from. Each report in tests/bugs marks the line to ask at, and the guilty one.

use crate::support::*;

const BUGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bugs");

/// A node, and the values below it.
fn values(origin: &Value) -> Vec<&Value> {
    let mut all = vec![origin];
    all.extend(origin["from"].as_array().unwrap().iter().flat_map(values));
    all
}

fn note(node: &Value) -> &str {
    node["note"].as_str().unwrap_or_default()
}

struct Found {
    result: Value,
    guilty_line: Option<usize>,
}

impl Found {
    /// Stops where the report says to ask, finds the gap there, and runs again with a trace.
    fn in_report(name: &str) -> Self {
        let text = std::fs::read_to_string(format!("{BUGS}/{name}.prog.abap")).unwrap();
        let line_with = |mark: &str| text.lines().position(|line| line.contains(mark)).map(|index| index + 1);
        let variable = text.split("\" ask ").nth(1).unwrap().lines().next().unwrap();
        let sandbox = Sandbox::start(&["--source", BUGS]);
        let user = User::of(&sandbox.url);
        let mut client = user.client(&[]);
        let stop = client.stop_in(name, line_with("\" ask ").unwrap() as u32)["stop_id"].clone();
        let untraced = client.call("history", json!({"origin": variable}));
        assert!(untraced["origin"]["gap"] == true && untraced["origin"].get("statement").is_none(), "{untraced}");

        client.call("release", json!({}));
        let result = client.call("history", json!({"origin": variable, "stop_id": stop, "retrace": true}));
        assert_eq!(result["origin"]["value"], untraced["origin"]["value"]);
        assert!(values(&result["origin"]).iter().all(|node| node.get("gap").is_none()), "{result:#}");
        client.end();
        sandbox.await_nothing_left();
        Self { result, guilty_line: line_with("\" guilty") }
    }

    #[track_caller]
    fn guilty(&self) -> &Value {
        let found = values(&self.result["origin"]).into_iter().find(|node| node["line"] == self.guilty_line.unwrap());
        found.unwrap_or_else(|| panic!("{:#}", self.result))
    }

    /// The lines from the root down, along each node's first input.
    fn first_lines(&self) -> Vec<u64> {
        let line = |node: &Value| node["line"].as_u64();
        std::iter::successors(Some(&self.result["origin"]), |node| node["from"].get(0)).map_while(line).collect()
    }

    #[track_caller]
    fn only_fact(&self) -> &Value {
        let facts = self.result["suspects"].as_array().unwrap().iter().map(|suspect| suspect["suspicious"] == true);
        assert!(facts.enumerate().all(|(rank, is_fact)| is_fact == (rank == 0)), "{:#}", self.result);
        &self.result["suspects"][0]
    }
}

#[test]
fn a_value_spoilt_three_calls_deep_in_the_700th_pass_is_found() {
    let sandbox = Sandbox::start(&["--source", BUGS]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zbug_deep", 30);
    // A call ends after 40 s, which is too short for the whole run in a debug build.
    let trace = json!({"trace": {"steps": 400, "action": "into"}});
    while client.call("history", trace.clone())["state"] == "stopped" {}
    let found = Found { result: client.call("history", json!({"origin": "gv_total"})), guilty_line: Some(24) };
    assert_eq!(note(found.only_fact()), "Of 720 writes, only that of pass 700 was made this way.");
    assert_eq!((&found.guilty()["name"], &found.guilty()["value"]), (&json!("RV_RATE"), &json!("190")));
}

#[test]
fn a_failed_read_is_pointed_out_with_the_value_that_it_has_left() {
    let found = Found::in_report("zbug_read");
    assert_eq!(found.only_fact()["line"], found.guilty_line.unwrap());
    assert_eq!(note(found.guilty()), "This READ failed (sy-subrc = 4), and left its target as it was.");
    let key = values(found.guilty()).into_iter().find(|node| node["name"] == "PV_CUSTOMER").unwrap();
    assert_eq!((&key["value"], &key["line"]), (&json!("2"), &json!(15)));
}

#[test]
fn an_attribute_that_was_never_written_is_pointed_out() {
    let found = Found::in_report("zbug_unset");
    assert_eq!((&found.only_fact()["name"], note(found.only_fact())), (&json!("MV_HEIGHT"), "Never written."));
    assert_eq!(found.first_lines(), [26, 20, 16, 25]);
}

#[test]
fn a_write_through_a_field_symbol_reaches_its_row_and_no_other() {
    assert_eq!(Found::in_report("zbug_symbol").first_lines(), [20, 18]);
}

#[test]
fn a_write_through_a_returned_reference_reaches_its_object_and_no_other() {
    assert_eq!(Found::in_report("zbug_alias").first_lines(), [30, 27]);
}

#[test]
fn a_row_is_followed_through_a_sort_by_its_value() {
    let found = Found::in_report("zbug_sorted");
    assert_eq!((found.first_lines(), &found.guilty()["value"]), (vec![21, 18, 16, 14, 12], &json!("-40")));
}

#[test]
fn a_component_that_a_constructor_leaves_out_is_pointed_out() {
    let found = Found::in_report("zbug_omitted");
    assert_eq!(found.only_fact()["line"], found.guilty_line.unwrap());
    assert_eq!(note(found.only_fact()), "The statement gives PRICE no value.");
}

#[test]
fn an_ai_names_a_failed_test_and_gets_the_value_left_from_an_earlier_pass() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let tests = client.call("run", json!({"tests": "zcl_orders", "wait_s": 50}))["tests"].clone();
    let found = Found { result: client.call("history", json!({"origin": "Mixed_Order"})), guilty_line: None };
    let suspect = found.only_fact();
    assert_eq!((&suspect["name"], &suspect["value"]), (&json!("LV_PERCENT"), &json!("10")));
    assert_eq!((&suspect["include"], &suspect["line"]), (&json!("implementations"), &json!(23)));
    assert_eq!(note(suspect), "Left over from pass 1 of the loop at ZCL_ORDERS:47. Pass 2 did not write it.");
    assert_eq!(found.result["origin"]["value"], "270.00");
    assert!(values(&found.result["origin"]).iter().all(|node| node.get("gap").is_none()), "{:#}", found.result);

    let moment = client.call("variables", json!({"names": ["ls_step-percent"], "stop_id": suspect["stop_id"]}));
    assert_eq!(moment["variables"][0]["value"], "10");
    let status = client.call("status", json!({}));
    assert_eq!((&status["tests"], &status["breakpoints"]), (&tests, &json!([])));

    // A recording holds all that an origin needs.
    let file = user.home().join("bad.abaprun");
    client.end();
    let mut saver = user.client(&["--allow", "change"]);
    saver.call("run", json!({"tests": "zcl_orders", "wait_s": 50}));
    let live = saver.call("history", json!({"origin": "mixed_order"}));
    saver.call("history", json!({"save": file}));
    let mut replay = user.client(&["--replay", file.to_str().unwrap()]);
    let next = live["origin"]["from"][0]["stop_id"].as_u64().unwrap() + 1;
    assert_eq!(
        replay.call("history", json!({"origin": "rv_total", "stop_id": next}))["suspects"][0],
        live["suspects"][0]
    );
}

#[test]
fn the_true_writer_is_named_and_sound_code_is_not_suspected() {
    let text = std::fs::read_to_string(format!("{BUGS}/zcl_writers.clas.testclasses.abap")).unwrap();
    let sandbox = Sandbox::start(&["--source", BUGS]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    assert_eq!(client.call("run", json!({"tests": "zcl_writers", "wait_s": 50}))["summary"], "9 failed, 0 passed");
    let mut test = "";
    for (number, line) in (1..).zip(text.lines()) {
        test = line.trim().strip_prefix("METHOD ").map_or(test, |name| name.trim_end_matches('.'));
        if line.ends_with("\" writer") {
            let result = client.call("history", json!({"origin": test}));
            assert!(result["origin"]["line"] == number && marked(&result).is_empty(), "{test}: {result:#}");
            let is_untrue = |node: &&Value| node.get("gap").is_some() || note(node).contains("default");
            assert_eq!(values(&result["origin"]).into_iter().find(is_untrue), None, "{test}");
        }
    }
}

#[test]
fn what_was_stepped_over_or_changed_by_hand_is_said_and_not_guessed() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&["--allow", "change"]);
    client.stop_in("zcl_orders", 46);
    let traced = client.call("history", json!({"trace": {"steps": 20, "line": 52}, "origin": "<ls_line>-net"}));
    let origin = &traced["origin"];
    let input = |name: &str| origin["from"].as_array().unwrap().iter().find(|node| node["name"] == name).unwrap();
    assert_eq!(origin["line"], 50);
    assert_eq!(note(input("LV_PERCENT")), "FIND was stepped over, so what it did is not recorded.");
    assert!(
        note(input("<LS_LINE>-PRICE")).starts_with("No recorded statement wrote it, but a call before ZCL_ORDERS:")
    );
    assert!(traced["hint"].as_str().unwrap().contains("retrace=true"));

    client.step("over");
    client.step("over");
    client.call("set_variable", json!({"name": "rv_total", "value": "1", "stop_id": client.stop_id}));
    let changed = client.call("history", json!({"origin": "rv_total"}))["origin"].clone();
    assert!(changed.get("statement").is_none() && note(&changed).contains("changed in the debugger"), "{changed}");
    assert!(client.fails("history", json!({"origin": "lv_nothing"}), "not_found").contains("LV_NOTHING"));
    assert!(client.fails("history", json!({"origin": "rv_total", "retrace": true}), "busy").contains("Release it"));
}

#[test]
fn at_a_dump_one_key_shows_the_values_of_its_statement_and_another_closes_the_gap() {
    let body = "DATA(lv_items) = 3.\nDATA(lv_left) = lv_items - 3.\nout->write( 60 / lv_left ).";
    let (sandbox, folder) = Sandbox::with_class("zcl_share", body);
    let user = folder.logging_on_to(&sandbox.url);
    let mut screen = user.screen(&["zcl_share"]);
    screen.see("1/11").press("R").see("DUMPED").see("X why?");
    screen.press("X").see("LV_LEFT = 0 It is older than the recording.").see("S runs again with a trace.");
    screen.press("S").see("Run ZCL_SHARE again on").press("y").see("LV_LEFT = 0 ← DATA(lv_left) = lv_items - 3.");
    screen.press("Gkl").see("LV_ITEMS = 3 ← DATA(lv_items) = 3.");
    screen.press("j\r").see("◀ 7 DATA(lv_items) = 3.").quit();
    sandbox.await_nothing_left();
}

#[test]
fn a_swallowed_exception_is_the_origin_of_a_dump_and_goes_into_its_handover() {
    let user = User::new();
    let mut screen = user.screen(&["zcl_dump"]);
    screen.see("CLASS zcl_dump").press("R").see("DUMPED").see("X why?").press("X").see("S runs again").press("S");
    screen.see("Run ZCL_DUMP again on").press("y");
    screen.see("This statement ended in an exception that was caught").see("LV_INPUT = twelve");
    screen.press(":handover ticket.md\r").see("Saved ticket.md").quit();
    let text = std::fs::read_to_string(user.file("ticket.md").unwrap()).unwrap();
    assert!(text.contains("COMPUTE_INT_ZERODIVIDE") && text.contains("twelve"), "{text}");
}

#[test]
fn a_collected_total_comes_from_the_items_of_its_own_key() {
    let user = User::new();
    let mut client = user.client(&[]);
    let stop = client.stop_in("zdemo_open_items", 70)["stop_id"].clone();
    let own = client.call("table", json!({"name": "gt_items", "where": "KUNNR = 1002", "columns": ["dmbtr"]}));
    client.call("release", json!({}));
    let result = client.call("history", json!({"origin": "gt_totals[ 2 ]-overdue", "stop_id": stop, "retrace": true}));
    let amounts = values(&result["origin"]).into_iter().filter(|node| node["name"] == "GT_ITEMS-DMBTR");
    assert_eq!(amounts.map(|node| node["value"].clone()).collect::<Vec<_>>(), ["2380.00", "400.00"], "{result:#}");
    assert_eq!(own["rows"].as_array().unwrap().len(), 2, "{own}");
}
