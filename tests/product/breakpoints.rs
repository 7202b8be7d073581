//! Every kind of breakpoint, and watchpoints.

use crate::support::key::*;
use crate::support::*;

#[test]
fn conditions_and_hit_counts_decide_which_pass_stops() {
    let user = User::new();
    let mut client = user.client(&[]);
    client.set(json!({"object": DEMO, "line": 46, "condition": "is_item-quantity < 0"}));
    assert_eq!(names_and_values(&client.run("ycl_demo01")["variables"])["IS_ITEM"], "{C003, -1, 20.00}");
    assert_eq!(client.step("continue")["state"], "finished");

    let id = client.set(json!({"object": DEMO, "line": 46, "hit_count": 2}))["id"].clone();
    for _ in 0..2 {
        assert_eq!(names_and_values(&client.run("ycl_demo01")["variables"])["IS_ITEM"], "{B002, 12, 4.00}");
        client.call("release", json!({}));
    }
    assert_eq!(client.set(json!({"id": id, "enabled": false}))["state"], "disabled");
    assert_eq!(client.run("ycl_demo01")["state"], "finished");

    client.set(json!({"id": id, "enabled": true, "condition": "no_such = 1"}));
    assert!(client.run("ycl_demo01")["detail"].as_str().unwrap().contains("cannot evaluate the condition no_such = 1"));
    assert!(
        client.call("status", json!({}))["breakpoints"][0]["message"].as_str().unwrap().contains("cannot evaluate")
    );
}

#[test]
fn a_hit_that_does_not_count_does_not_end_a_step_over() {
    let user = User::new();
    let mut client = user.client(&[]);
    client.set(json!({"object": DEMO, "line": 46, "hit_count": 9}));
    client.stop_in("ycl_demo01", 29);
    assert_eq!(client.step("over")["location"]["line"], 30);
    client.call("release", json!({}));
    client.call("remove_breakpoints", json!({"ids": [2]}));
    client.stop_in("ycl_demo01", 53);
    assert_eq!(client.step("over")["location"]["line"], 54, "the hits were two calls down");
    client.fails(
        "set_breakpoints",
        json!({"breakpoints": [{"object": DEMO, "line": 4_000_000_000u32}]}),
        "invalid_arguments",
    );
}

#[test]
fn conditions_stay_text_in_xml() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut client = user.client(&[]);
    for (condition, state) in
        [("lv_count <> 1 OR ls_item-id = `a&\"b`", "stopped"), ("sy-subrc <> 0 AND ls_item-id = '<&>'", "finished")]
    {
        assert_eq!(client.set(json!({"object": DEMO, "line": 29, "condition": condition}))["state"], "armed");
        let sent = proxy.requests("<dbg:breakpoints").pop().unwrap().body;
        assert_eq!(
            roxmltree::Document::parse(&sent).unwrap().descendants().find_map(|node| node.attribute("condition")),
            Some(condition)
        );
        assert_eq!(client.run("ycl_demo01")["state"], state);
        drop(client.attempt("release", json!({})));
    }
}

#[test]
fn exception_message_and_statement_breakpoints_stop() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut client = user.client(&[]);
    let cases = [
        (json!({"exception": "cx_sy_conversion_no_number"}), "zcl_dump", "exception", 17),
        (json!({"message": "s001(zdemo)"}), "zdemo_report", "message", 18),
        (json!({"statement": "call  function"}), "zdemo_report", "statement", 12),
        (json!({"statement": "READ TABLE"}), "ycl_demo01", "statement", 27),
    ];
    for (breakpoint, object, reason, line) in cases {
        client.set(breakpoint);
        let stop = client.run(object);
        assert_eq!((&stop["reason"], &stop["location"]["line"]), (&json!(reason), &json!(line)), "{stop}");
        client.call("release", json!({}));
        client.call("remove_breakpoints", json!({"all": true}));
    }
    // In the user's set, it would stop the debugger's own requests.
    assert!(proxy.requests("kind=\"statement\"").iter().all(|request| request.has("scope=\"debugger\"")));
    assert!(client.set(json!({"statement": "call functon"}))["message"].as_str().unwrap().contains("spelling"));
    assert!(client.set(json!({"exception": "cx_no_such"}))["message"].as_str().unwrap().contains("no global class"));
    assert!(
        client
            .fails("set_breakpoints", json!({"breakpoints": [{"message": "001"}]}), "invalid_arguments")
            .contains("E001(ZDEMO)")
    );
}

#[test]
fn the_other_kinds_are_set_edited_and_removed_by_keyboard() {
    let user = User::new();
    let mut screen = user.screen(&["zdemo_report"]);
    screen.press("amess\rzdemo 1 s\r").see("● armed by you message S001(ZDEMO)");
    screen.press(":statement call function\r").see("○ pending by you statement CALL FUNCTION");
    screen.press("R").stands_at(12).see("at statement CALL FUNCTION");
    screen.press("@]je").see("◌ disabled by you statement").press("c").stands_at(18).see("at message S001(ZDEMO)");
    screen
        .press("kB\tx\r")
        .see("The hit count `x` is not a whole number")
        .press("\x7f3\r")
        .see("S001(ZDEMO) from hit 3");
    screen.press("x").see_no("from hit 3").see("[Breakpoints 1]");
}

#[test]
fn changes_while_stopped_reach_the_run_now_and_the_user_later() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 33);
    proxy.forget();
    client.call("remove_breakpoints", json!({"ids": [1]}));
    assert_eq!(client.set(json!({"object": DEMO, "line": 35}))["state"], "armed");
    assert_eq!(client.step("continue")["location"]["line"], 35);
    assert_eq!(proxy.count("scope=\"external\""), 0, "that can detach the run");
    client.step("continue");
    sandbox.await_status(|status| {
        status["breakpoints"].as_array().unwrap().len() == 1
            && status["breakpoints"][0].as_str().unwrap().ends_with("=15")
    });
}

#[test]
fn the_thirty_first_is_refused_with_the_reason() {
    let source = class("zcl_long", &format!("DATA x TYPE i.\n{}", "x += 1.\n".repeat(40)));
    let (sandbox, _folder) = Sandbox::with_sources(&[("zcl_long.clas.abap", &source)], &[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let lines: Vec<_> = (8..39).map(|line| json!({"object": "zcl_long", "line": line})).collect();
    let set = client.call("set_breakpoints", json!({"breakpoints": lines}))["breakpoints"].clone();
    assert_eq!((&set[29]["state"], &set[30]["state"]), (&json!("armed"), &json!("refused")));
    assert!(set[30]["message"].as_str().unwrap().contains("at most 30"));
    assert_eq!(client.call("remove_breakpoints", json!({"ids": [1]}))["breakpoints"][29]["state"], "armed");
}

#[test]
fn a_saved_breakpoint_follows_its_statement_or_says_that_it_cannot() {
    let edit = |body| Sandbox::with_class("zcl_edit", body);
    let (sandbox, _folder) = edit("DATA(a) = 1.\na = 2.\na = 3.\na = 4.");
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut client = user.client(&[]);
    client.call(
        "set_breakpoints",
        json!({"breakpoints": [{"object": "zcl_edit", "line": 8}, {"object": "zcl_edit", "line": 10}]}),
    );
    client.end();

    let (sandbox, _folder) = edit("DATA(a) = 1.\n* new\na = 7.\n  A = 2.\na = 3.");
    proxy.turn_to(&sandbox.url);
    let mut screen = user.screen(&["zcl_edit"]);
    screen
        .press("R")
        .stands_at(10)
        .see("A 7")
        .press("@]")
        .see("ZCL_EDIT:10 1 hit moved from line 8")
        .see("its statement is no longer in the source");
}

#[test]
fn a_watchpoint_tells_which_statement_changed_a_variable() {
    let user = User::new();
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    assert_eq!(client.set(json!({"watch": "no_such"}))["state"], "refused");
    assert_eq!(client.set(json!({"watch": "lv_total", "condition": "lv_total > 50"}))["state"], "armed");
    let stop = client.step("continue");
    assert_eq!(
        [&stop["reason"], &stop["detail"], &stop["changed_by_line"]],
        [&json!("watchpoint"), &json!("LV_TOTAL: 37.50 → 80.70"), &json!(32)]
    );
    assert_eq!(stop["changed_by"], "lv_total += net( ls_item ).");
    client.call("release", json!({}));
    assert_eq!(client.call("status", json!({}))["breakpoints"].as_array().unwrap().len(), 1);

    let user = User::new();
    let mut screen = user.screen(&[]);
    screen.stop_in("ycl_demo01", 29).press("Wlv_count\r").see("● armed by you watch LV_COUNT");
    screen
        .press(F8)
        .stands_at(31)
        .see("at watchpoint LV_COUNT: 0 → 1")
        .see("30 lv_count = 1. ← changed LV_COUNT: 0 → 1");
}

#[test]
fn a_watchpoint_with_a_broken_condition_is_refused() {
    let user = User::new();
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);

    for (condition, reason) in [
        ("lv_total >", "is not an ABAP condition"),
        ("lv_total + 1", "is not an ABAP condition"),
        ("lv_total != 50", "is not an ABAP condition"),
        ("lv_total > 1.5", "is not an ABAP condition"),
        ("lv_count IN ( 1, 2 )", "is not an ABAP condition"),
        ("lv_totl > 50", "knows no variable LV_TOTL"),
        ("lv_total > 50 AND lv_cuont = 1", "knows no variable LV_CUONT"),
        ("lv_total = 0 OR ls_item-nothing = 1", "knows no variable LS_ITEM-NOTHING"),
    ] {
        let answer = client.set(json!({"watch": "lv_total", "condition": condition}));
        assert_eq!(answer["state"], "refused", "{condition}");
        assert!(answer.to_string().contains(reason), "{condition}: {answer}");
    }

    for condition in ["lv_total > '1.5' AND sy-subrc = 0", "ls_item IS NOT INITIAL", "lv_count BETWEEN 1 AND 2"] {
        let answer = client.set(json!({"watch": "lv_total", "condition": condition}));
        assert_eq!(answer["state"], "armed", "{condition}: {answer}");
    }
}

#[test]
fn a_long_warning_can_be_read_on_a_small_screen() {
    let user = User::new();
    let mut screen = Screen::open(&user, &[], (80, 24));
    screen.press(":exception cx_no_such_class\r").see("Breakpoints 1");
    screen.press("@]").see("┃ no global class has this name: unless it is a local one, it never stops");
}

#[test]
fn a_watchpoint_finds_the_statement_also_where_ways_join() {
    let body = "DATA: lv_a TYPE i, lv_b TYPE i.\nDO 2 TIMES.\nIF sy-index = 1.\nlv_a = 1 \" one\n+ 2.\nELSE.\nlv_b = 5.\nENDIF.\n\
                ENDDO.\nIF lv_b = 5.\nlv_a = 7.\nELSE.\nlv_a = 8.\nENDIF.\nout->write( lv_a ).";
    let (sandbox, _folder) = Sandbox::with_class("zcl_joins", body);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_joins", 8);
    client.call("set_breakpoints", json!({"breakpoints": [{"watch": "lv_a"}, {"watch": "lv_b"}]}));
    client.call("remove_breakpoints", json!({"ids": [1]}));
    for (line, statement) in [(10, "lv_a = 1 + 2."), (13, "lv_b = 5.")] {
        let stop = client.step("continue");
        assert_eq!((&stop["changed_by_line"], &stop["changed_by"]), (&json!(line), &json!(statement)), "{stop}");
    }
    let stop = client.step("continue");
    let candidates = json!([{"line": 17, "statement": "lv_a = 7."}, {"line": 19, "statement": "lv_a = 8."}]);
    assert_eq!(stop["changed_by_one_of"], candidates, "{stop}");
}
