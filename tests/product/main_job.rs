//! Browse, set a breakpoint, read the answer, stop and step.

use crate::support::key::*;
use crate::support::*;

#[test]
fn with_no_config_one_stops_and_steps_on_the_smallest_screen() {
    let user = User::new();
    let mut screen = Screen::open(&user, &[], (80, 24));
    screen.see("SANDBOX 001 DEVELOPER").see("IDLE").see("CLASS ycl_demo01 DEFINITION");
    screen.press(":29\rb").see(&format!("armed {DEMO}#start=29")).see("● 29").see("LISTENING");
    screen.press(F9).stands_at(29).see("LS_ITEM {A001, 3, 12.50}");
    screen.press(F5).stands_at(46).press(F6).stands_at(47).see("RV_NET 37.50 ← 0.00");
    screen.press(F7).stands_at(30).see("LV_TOTAL 37.50 ← 0.00");
    screen.press(F8).see("FINISHED").see("Basket total: 60.70");
    screen.press(":28\rb").see("✗ 28").see("Cannot create a breakpoint at this position");
    assert_eq!(screen.press("q").ends(), 0);
}

#[test]
fn the_server_pane_shows_whole_exchanges_and_no_secret() {
    let user = User::new();
    let mut screen = user.screen(&[]);
    screen
        .press(":29\rb")
        .see("POST debugger/listeners waiting for the answer")
        .see("● 29")
        .see("POST debugger/breakpoints armed")
        .press("@");
    // The last row is selected already, and a click on a selected row would open it.
    let other = screen.see("request and response").place_of("waiting for the answer");
    let place = screen.place_of("debugger/breakpoints");
    screen
        .click(other)
        .click(place)
        .press("\r")
        .see("POST /sap/bc/adt/debugger/breakpoints")
        .see("authorization: ***")
        .see("cookie: ***");
    screen.see("┃ <syncScope mode=\"full\"/>").see("HTTP 200").see("x-csrf-token: ***");
    assert!(!screen.written().contains("SAP_SESSIONID") && !screen.written().contains("Basic "));
}

#[test]
fn objects_are_found_by_tree_name_fragment_method_and_text() {
    let user = User::new();
    let mut screen = user.screen(&[]);
    screen
        .press("ozord")
        .see("ZCL_ORDERS class")
        .see_no("ZCL_DUMP class")
        .press("\r")
        .see("CLASS zcl_orders DEFINITION");
    screen
        .press("Otot\r")
        .see("TOTAL 43/68")
        .press("/LV_PERCENT\r")
        .see("44/68")
        .press(".")
        .see("49/68")
        .press(",,")
        .see("51/68");
    screen.press("]").see("[locals]").see("CLASS lcl_scale DEFINITION").press("]").see("CLASS ltcl_orders DEFINITION");
    screen
        .press("o/demo/cl_rates\r")
        .see("CLASS /demo/cl_rates DEFINITION")
        .press("oz_demo_convert\r")
        .see("FUNCTION z_demo_convert");
    let place = screen.place_of("YCL_DEMO01");
    let place = screen.click(place).see("│ basket").place_of("  basket  ");
    screen.click(place).see("BASKET 38/56");
    screen.press("ozcl_orderz\r").see("There is no object ZCL_ORDERZ on this system. Did you mean ZCL_ORDERS?");
    screen.press("?").see("A red test").press("?").see("F6 n :step_over Step over").press(ESC).see_no("Step over");
}

#[test]
fn the_gutter_takes_clicks_and_any_size_is_drawn() {
    let user = User::new().with("NO_COLOR", "1");
    let mut screen = user.screen(&["ycl_demo01:32"]);
    let place = screen.see("RUN 32/56").place_of("33       lv_count");
    screen.click(place).see("● 33").press("R").stands_at(33).press("B");
    for (columns, rows) in [(40, 10), (41, 11), (300, 12), (45, 90), (10, 3)] {
        screen.resize(columns, rows).see(if columns < 40 { "abapdbg n" } else { "Hit count" });
    }
    screen.resize(80, 24).press(ESC).stands_at(33);
    assert!(!screen.written().contains("38;5;"), "NO_COLOR is not heeded");
    screen.quit();
}

#[test]
fn breakpoints_and_watches_survive_a_restart_and_wait_to_be_armed() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    user.screen(&["YCL_DEMO01"]).press(":33\rBlv_count = 2\r").see("◆ 33").press("wlv_total\r").see("LV_TOTAL").quit();
    sandbox.await_nothing_left();
    proxy.forget();

    let mut screen = user.screen(&[]);
    screen.see("○ 33").see("if lv_count = 2").see("IDLE").quit();
    assert_eq!(proxy.count("/debugger"), 0);
    user.screen(&[]).press("R").stands_at(33).see("Watches").see("LV_TOTAL 60.70").quit();
    sandbox.await_nothing_left();
}

#[test]
fn no_key_waits_for_the_network() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let user = User::of(&format!("http://{}", silent.local_addr().unwrap()));
    let mut screen = user.screen(&["ZCL_ANY"]);
    screen.see("Looking for ZCL_ANY").press("L?").see("F5 into").press(ESC).press("Y").see("[History]").quit();
}

const UNSEEN: &str = "    TYPES: BEGIN OF ty_row, key TYPE n LENGTH 4, debt TYPE p LENGTH 6 DECIMALS 2, END OF ty_row.
    DATA lt_rows TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY.
    DATA lv_sum TYPE p LENGTH 6 DECIMALS 2.
    DO 2 TIMES.
      APPEND VALUE #( key = sy-index * 7 debt = sy-index * '-61.725' ) TO lt_rows.
    ENDDO.
    LOOP AT lt_rows INTO DATA(ls_row).
      lv_sum += ls_row-debt.
    ENDLOOP.
    out->write( |{ lv_sum } & <done>| ).";

#[test]
fn a_class_never_seen_before_is_stepped_through_on_both_releases() {
    for (release, requests_per_step) in [("7.58", 1), ("7.50", 4)] {
        let source = class("zcl_unseen", UNSEEN).replace('\n', "\r\n");
        let (sandbox, _folder) = Sandbox::with_sources(&[("zcl_unseen.clas.abap", &source)], &["--release", release]);
        let proxy = Proxy::to(&sandbox.url);
        let user = User::of(&proxy.url);
        let mut client = user.client(&[]);
        let first = client.stop_in(" Zcl_Unseen ", 14);
        assert_eq!(names_and_values(&first["variables"])["LS_ROW"], "{0007, -61.73}");
        assert_eq!(client.step("over")["changed"], json!([{"name": "LV_SUM", "old": "0.00", "value": "-61.73"}]));

        proxy.forget();
        let second_pass = client.step("over");
        assert_eq!(names_and_values(&second_pass["changed"]), json!({"LS_ROW-KEY": "0014", "LS_ROW-DEBT": "-123.45"}));
        assert_eq!(proxy.count("/debugger"), requests_per_step, "{release}: {:#?}", proxy.requests(""));
        assert_eq!(
            client.call("table", json!({"name": "lt_rows"}))["rows"][1],
            json!({"index": 2, "values": ["0014", "-123.45"]})
        );
        assert_eq!(client.call("variables", json!({"frame": 1, "names": ["lv_sum"]}))["unknown"], json!(["LV_SUM"]));
        assert_eq!(client.step("continue")["output"].as_str().unwrap().trim(), "-185.18 & <done>");
        client.end();
        sandbox.await_nothing_left();
    }
}

#[test]
fn reports_includes_function_modules_and_namespaces_can_be_stopped_in() {
    let user = User::new();
    let mut client = user.client(&[]);
    let mut expected = Vec::new();
    for (object, statement) in
        [("z_demo_convert", "ev_amount ="), ("/demo/cl_rates", "CASE"), ("zdemo_report_list", "WRITE")]
    {
        let source = client.call("read_source", json!({"object": object}));
        let line =
            source["text"].as_str().unwrap().lines().position(|line| line.contains(statement)).expect(object) + 1;
        assert_eq!(client.set(json!({"object": object, "line": line}))["state"], "armed");
        expected.push(format!("{}#start={line}", source["uri"].as_str().unwrap()));
    }
    let stops =
        [client.call("run", json!({"program": "zdemo_report"})), client.step("continue"), client.step("continue")];
    assert_eq!(stops.map(|stop| stop["location"]["uri"].as_str().unwrap().to_owned()), expected[..]);
    assert!(client.call("release", json!({}))["output"].as_str().unwrap().contains("JPY"));
}
