//! Looking back, logpoints, traces, replay and comparing.

use crate::support::key::*;
use crate::support::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/recording-v1.abaprun");

fn counting_sandbox(passes: u32) -> (Sandbox, User) {
    let body = format!(
        "DATA: lv_sum TYPE i, lv_odd TYPE i.\nDO {passes} TIMES.\nlv_sum += sy-index.\nlv_odd = sy-index MOD 2.\nENDDO.\nout->write( lv_sum )."
    );
    Sandbox::with_class("zcl_count", &body)
}

#[test]
fn one_steps_past_the_bug_goes_back_and_replays_the_same_stops() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut screen = user.screen(&[]);
    screen
        .stop_in("zcl_orders", 47)
        .press(":trace until 57\r")
        .see("the line was reached")
        .stands_at(57)
        .see("RV_TOTAL 285.00");
    proxy.forget();
    screen
        .press("Vlv_percent\r")
        .see("0 → 10 by line 48 lo_scale->find(")
        .see_no("10 → 0")
        .press("\r")
        .see("PAST: stop")
        .see("◀ 50");
    screen.see("LV_PERCENT 10 ← 0").press(F6).see("this is the past").press("<").see("◀ 48").see("LV_PERCENT 0");
    screen.press("u").see("The values of this frame were not read").press(ESC).stands_at(57).see_no("PAST");
    assert_eq!(proxy.count(""), 0);

    screen
        .press("c")
        .see("FINISHED")
        .press("<")
        .see("◀ 57")
        .press("Vrv_total\r")
        .see("105.00 → 285.00 by line 52")
        .press(ESC);
    screen
        .press(":save bad.abaprun\r")
        .see("It holds business data")
        .press(":save novalues\r\r")
        .see("without values")
        .quit();
    let bare = std::fs::read_to_string(user.home().join("zcl_orders.abaprun")).unwrap();
    assert!(
        bare.contains("LV_PERCENT") && !bare.contains("285.00") && !bare.contains("105.00") && !bare.contains("004711")
    );
    drop(sandbox);

    let mut replay = user.screen(&["replay", "bad.abaprun"]);
    replay
        .see("REPLAY: stop 1 of")
        .see("◀ RECORDED")
        .see_no("FINISHED")
        .see("◀ 47 LOOP AT mt_lines")
        .press("Vlv_percent\r\r")
        .see("◀ 50")
        .see("LV_PERCENT 10 ← 0");
    replay.press("}").see("◀ 57").see("RV_TOTAL 285.00").press("R").see("This is a recording").quit();
    user.screen(&["replay", "zcl_orders.abaprun"])
        .press(">")
        .see("◀ 48")
        .see("LV_PERCENT (not saved)")
        .press(":compare bad.abaprun\r")
        .see("The two runs agree");
}

#[test]
fn two_runs_are_compared_up_to_where_they_part() {
    let user = User::new();
    let mut screen = user.screen(&[]);
    screen
        .stop_in("ycl_demo01", 29)
        .press(":trace 99 into\r")
        .see("the run has ended")
        .see("FINISHED")
        .press(":save good.abaprun\r")
        .see("Saved");
    screen
        .press("r")
        .stands_at(29)
        .press(":trace 99 into\r")
        .see("FINISHED")
        .see("the run has ended")
        .press(":compare\r")
        .see("The two runs agree");
    screen
        .press("r")
        .stands_at(29)
        .press("=lt_items[2]-quantity = 9\r")
        .see("is now 9")
        .press(":trace 99 into\r")
        .see("the run has ended");
    screen.press(":compare good.abaprun\r").see("LS_ITEM-QUANTITY is 9 here, and 12 in the other run").see("◀ 32");

    let mut client = user.client(&[]);
    client.run("ycl_demo01");
    client.call("history", json!({"trace": {"steps": 2}}));
    let parting = client.call("history", json!({"compare": "good.abaprun"}));
    assert_eq!(parting["difference"], "The paths differ: this run is at YCL_DEMO01:30, the other at YCL_DEMO01:46.");
}

#[test]
fn a_logpoint_logs_and_goes_on_at_one_request_a_hit() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut client = user.client(&[]);
    client.set(json!({"object": DEMO, "line": 47, "log": "{is_item-id}: net={ rv_net } {nothing} {"}));
    let end = client.run("ycl_demo01");
    assert_eq!(
        end["log"],
        json!(["A001: net=37.50 {nothing?} {", "B002: net=48.00 {nothing?} {", "C003: net=-20.00 {nothing?} {"])
    );
    assert_eq!(
        (
            &end["state"],
            proxy.count("debugger/batch"),
            proxy.requests("").iter().filter(|sent| sent.head.contains("method=get")).count()
        ),
        (&json!("finished"), 4, 0)
    );
    client.call("remove_breakpoints", json!({"all": true}));
    client.end();
    user.screen(&["ycl_demo01:33"])
        .press("B\t\ttotal={lv_total}\rR")
        .see("FINISHED")
        .see("YCL_DEMO01:33 total=80.70")
        .see("YCL_DEMO01:33 total=60.70");
}

#[test]
fn a_trace_batches_its_steps_folds_loops_and_ends_at_a_condition() {
    let (sandbox, _folder) = counting_sandbox(100);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_count", 8);
    client.fails("history", json!({"trace": {"steps": 5, "until": "lv_sum"}}), "invalid_arguments");
    client.fails("history", json!({"trace": {"steps": 5, "until": "lv_summ > 1"}}), "invalid_arguments");
    client.fails("history", json!({"save": "notes.txt", "values": false}), "invalid_arguments");
    let traced = client.call("history", json!({"trace": {"steps": 100}}));
    assert_eq!((&traced["traced"], proxy.count("method=stepOver")), (&json!(100), 5));
    assert!(traced["stops"][0]["passes"] == 33 && traced["stops"].as_array().unwrap().len() < 5, "{traced}");
    let traced = client.call("history", json!({"trace": {"steps": 500, "until": "lv_sum >= 1275 and sy-index > 1"}}));
    assert_eq!((&traced["ended_because"], &client.value("lv_sum")), (&json!("the condition holds"), &json!("1275")));

    let changes = client.call("history", json!({"variable": "lv_sum"}))["changes"].clone();
    assert_eq!([&changes[2]["line"], &changes[2]["old"], &changes[2]["value"]], [&json!(9), &json!("3"), &json!("6")]);
    let then = client.call("variables", json!({"stop_id": changes[2]["stop_id"], "names": ["lv_sum", "sy-datum"]}));
    assert_eq!(
        [&then["variables"][0]["value"], &then["not_read"][0], &then["past"]],
        [&json!("6"), &json!("SY-DATUM"), &json!(true)]
    );
    client.fails("history", json!({"save": "run.abaprun"}), "not_allowed");
    let bare = |file| json!({"save": file, "values": false});
    assert!(client.fails("history", bare("run"), "invalid_arguments").contains("does not end in .abaprun"));
    client.call("history", bare("RUN.ABAPRUN"));
    assert!(client.fails("history", bare("RUN.ABAPRUN"), "invalid_arguments").contains("exists"));

    proxy.next("method=stepOver", vec![Verdict::DropAnswer]);
    let traced = client.call("history", json!({"trace": {"steps": 50}}));
    assert_eq!((&traced["ended_because"], &client.value("lv_sum")), (&json!("an answer was lost"), &json!("1326")));
}

#[test]
fn a_trace_of_10_000_stops_stays_small_and_can_be_cancelled() {
    let (sandbox, _folder) = counting_sandbox(100_000);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_count", 8).press(":trace 10000\r").see("Traced 10,000 steps").see("↻ 3,333 passes");
    screen
        .press("{")
        .see("stop 1 of 10,001")
        .press(&">".repeat(30))
        .see("stop 31 of 10,001")
        .see("LV_SUM 55")
        .press(ESC)
        .see_no("PAST");
    #[cfg(target_os = "linux")]
    assert!(peak_memory(screen.process.process_id().unwrap()) < 100);
    screen.press(":trace 100000\r").see("tracing").press(ESC).see("it was cancelled").see("STOPPED");
}

#[test]
fn a_row_of_the_grid_leads_to_its_pass_of_the_loop() {
    let user = User::new();
    let mut screen = user.screen(&[]);
    screen
        .stop_in("zcl_orders", 46)
        .press("vmt_lines\r")
        .see("3 0030 ROUTER")
        .press("Gb")
        .see("◆ 48")
        .press("c")
        .stands_at(48);
    screen.see("<LS_LINE> {0030, ROUTER");
}

#[test]
fn the_first_format_opens_whole_and_so_does_the_whole_part_of_a_cut_or_newer_file() {
    let user = User::new();
    let mut client = user.client(&["--replay", FIXTURE]);
    assert_eq!(client.call("history", json!({}))["total_stops"], 8);
    assert_eq!(client.call("history", json!({"variable": "rv_net"}))["changes"][0]["value"], "37.50");
    assert_eq!(client.call("history", json!({"stop_id": 2}))["location"]["procedure"], "NET");
    assert_eq!(
        (client.value("is_item-id"), client.call("stack", json!({}))["frames"][1]["line"].clone()),
        (json!("A001"), json!(29))
    );
    assert_eq!(client.call("read_source", json!({"object": "ycl_demo01"}))["total_lines"], 56);
    assert!(client.call("status", json!({}))["output"].as_str().unwrap().contains("60.70"));
    client.fails("run", json!({"class": "ycl_demo01"}), "not_allowed");

    let whole = std::fs::read_to_string(FIXTURE).unwrap();
    let cut = &whole[..whole.rfind("{\"stop\"").unwrap() + 20];
    let newer = whole.replace("\"version\":1", "\"version\":2").replace("{\"stop\"", "{\"novelty\":1}\r\n{\"stop\"");
    for (text, stops, warning) in [(cut, 7, "cut off or damaged after 7 stops"), (&newer, 8, "from a newer abapdbg")] {
        let file = user.write("other.abaprun", text);
        let history = user.client(&["--replay", &file]).call("history", json!({}));
        assert!(
            history["total_stops"] == stops && history["warnings"][0].as_str().unwrap().contains(warning),
            "{history}"
        );
        user.screen(&["replay", &file]).see(warning).see(&format!("stop 1 of {stops}"));
    }
    let (status, message) = user.run(&["replay", &user.write("notes.txt", "hello")]);
    assert!(status == 1 && message.contains("is not a recording"));
}

const COUNTER: &str = "CLASS zcl_counter DEFINITION PUBLIC.
  PUBLIC SECTION.
    DATA mv_count TYPE i.
    METHODS add IMPORTING iv_more TYPE i.
ENDCLASS.
CLASS zcl_counter IMPLEMENTATION.
  METHOD add.
    mv_count += iv_more.
  ENDMETHOD.
ENDCLASS.";

fn two_counters() -> (Sandbox, User) {
    let body = "DATA(lo_a) = NEW zcl_counter( ).\nDATA(lo_b) = NEW zcl_counter( ).\nlo_a->add( 1 ).\nlo_b->add( 5 ).";
    Sandbox::with_sources(&[("zcl_counter.clas.abap", COUNTER), ("zcl_two.clas.abap", &class("zcl_two", body))], &[])
}

#[test]
fn an_attribute_of_another_object_is_no_change() {
    let (sandbox, _folder) = two_counters();
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_two", 9);
    client.call("variables", json!({"names": ["me->mv_count"], "watch": true}));
    client.call("history", json!({"trace": {"steps": 20, "action": "into"}}));
    let changes = client.call("history", json!({"variable": "me->mv_count"}))["changes"].clone();
    let values: Vec<_> = changes.as_array().unwrap().iter().map(|change| &change["value"]).collect();
    assert_eq!(values, ["1", "5"]);
    client.fails("history", json!({"variable": "me->mv_count", "stop_id": 999}), "not_found");
}

#[test]
fn a_run_keeps_its_own_source_and_is_compared_with_the_one_before() {
    let (sandbox, folder) = two_counters();
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let mut stops = Vec::new();
    for operator in ["+=", "+=", "-="] {
        folder.write("zcl_counter.clas.abap", COUNTER.replace("+=", operator));
        client.stop_in("zcl_two", 9);
        assert!(client.step("into")["source"].as_str().unwrap().contains(&format!("mv_count {operator} iv_more")));
        stops.push(client.stop_id.clone());
        client.step("over");
        client.step("continue");
    }
    let compare =
        |client: &mut Client, run: usize| client.call("history", json!({"compare": "previous", "stop_id": stops[run]}));
    assert!(compare(&mut client, 1)["message"].as_str().unwrap().contains("agree"));
    assert!(compare(&mut client, 2)["difference"].as_str().unwrap().contains("is -1 here"));
}

#[test]
fn a_trace_compares_with_constants_and_other_variables() {
    let body = "DATA: lv_sum TYPE i, lv_limit TYPE i VALUE 20, lv_found TYPE abap_bool.
DO 30 TIMES.\nlv_sum += 1.\nIF lv_sum = 4.\nlv_found = 'X'.\nENDIF.\nENDDO.";
    let (sandbox, _folder) = Sandbox::with_class("zcl_find", body);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_find", 8);
    client.fails("history", json!({"trace": {"steps": 200, "until": "lv_sum > lv_limmit"}}), "invalid_arguments");
    for (until, sum) in [("lv_found = abap_true", "4"), ("lv_sum > lv_limit", "21")] {
        client.call("history", json!({"trace": {"steps": 200, "until": until}}));
        assert_eq!(client.value("lv_sum"), sum);
    }
}

#[test]
fn runs_are_compared_by_statement_when_an_edit_has_moved_the_lines() {
    let (sandbox, folder) = two_counters();
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let moved = COUNTER.replace("  METHOD add.", "\n\n  METHOD add.");
    let mut differences = Vec::new();
    for source in [COUNTER, &moved, &COUNTER.replace("+=", "-=")] {
        folder.write("zcl_counter.clas.abap", source);
        client.stop_in("zcl_two", 9);
        client.step("into");
        client.step("over");
        let compared = client.attempt("history", json!({"compare": "previous"}));
        differences.extend(compared.map(|answer| answer["difference"].clone()));
        client.step("continue");
    }
    assert_eq!(differences, [Value::Null, json!("ME->MV_COUNT is -1 here, and 1 in the other run.")]);
}

#[test]
fn each_depth_of_a_recursion_has_its_own_variables() {
    let recursive = COUNTER.replace(
        "mv_count += iv_more.",
        "DATA lv_twice TYPE i.\nlv_twice = 2 * iv_more.\nIF iv_more > 1.\nadd( iv_more - 1 ).\nENDIF.",
    );
    let caller = class("zcl_deep", "DATA(lo_a) = NEW zcl_counter( ).\nlo_a->add( 3 ).");
    let (sandbox, _folder) =
        Sandbox::with_sources(&[("zcl_counter.clas.abap", &recursive), ("zcl_deep.clas.abap", &caller)], &[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_deep", 8);
    client.call("history", json!({"trace": {"steps": 30, "action": "into"}}));
    let changes = client.call("history", json!({"variable": "lv_twice"}))["changes"].clone();
    let values: Vec<_> = changes.as_array().unwrap().iter().map(|change| &change["value"]).collect();
    assert_eq!(values, ["6", "4", "2"]);
}

#[test]
fn a_dump_keeps_the_stops_that_led_to_it() {
    let body = "DATA lv_left TYPE i VALUE 1.\nlv_left -= 1.\nout->write( 1 / lv_left ).";
    let (sandbox, _folder) = Sandbox::with_class("zcl_zero", body);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_zero", 8).press("c").see("DUMPED").press("<").see("PAST: stop 1 of 2, ZCL_ZERO:8");
    let file = user.home().join("zero").display().to_string();
    screen.press(&format!(":save {file}\r")).see("Saved 2 stops").quit();
    user.screen(&["replay", &format!("{file}.abaprun")]).see("DUMPED").press("Vlv_left\r").see("1 → 0");

    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 53);
    assert_eq!(client.step("continue")["state"], "finished");
    assert_eq!(client.run("zcl_dump")["state"], "dumped");
    assert_eq!(client.call("history", json!({}))["total_stops"], 1, "that dump is another run's");
}

#[test]
fn a_held_run_keeps_its_source_and_an_earlier_run_shows_no_later_output() {
    let (sandbox, folder) = counting_sandbox(2);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_count", 12);
    folder.write("zcl_count.clas.abap", class("zcl_count", "out->write( 'anew' )."));
    screen
        .press("\x12")
        .see("keeps the source")
        .press("i")
        .press("lv_sum\r")
        .see("x hex")
        .press("x")
        .see("03000000")
        .press(ESC);
    screen.see("▶ 12 out->write( lv_sum ).").press("c").see("FINISHED").see("out->write( 'anew' ).");
    screen.press("r").see("anew").see_no("RUNNING").press("<").see("PAST").see("This is an earlier run.");
}

#[test]
fn every_line_of_a_long_log_can_be_read() {
    let (sandbox, _folder) = Sandbox::with_class("zcl_long", "DO 250 TIMES.\nDATA(lv_pass) = sy-index.\nENDDO.");
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let padding = "-".repeat(200);
    client.set(json!({"object": "zcl_long", "line": 8, "log": format!("{padding} pass {{sy-index}}")}));
    let mut state = client.run("zcl_long");
    while state["state"] == "running" {
        state = client.call("wait", json!({}));
    }
    assert!(client.call("history", json!({}))["message"].as_str().unwrap().contains("log_from"));
    let (mut lines, mut next, mut pages) = (Vec::new(), json!(0), 0);
    while !next.is_null() {
        let page = client.call("history", json!({"log_from": next}));
        lines.extend(page["log"].as_array().unwrap().clone());
        next = page["log_next"].clone();
        pages += 1;
    }
    let expected: Vec<_> = (1..=250).map(|pass| json!(format!("ZCL_LONG:8 {padding} pass {pass}"))).collect();
    assert_eq!((lines, pages), (expected, 3));
    assert_eq!(client.call("history", json!({"log_from": 251}))["log"], json!([]));
}
