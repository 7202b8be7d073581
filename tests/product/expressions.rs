//! Expressions: in the variables tool, in `p`, in watches, in log messages and as the goal of a trace.

use crate::support::*;

const BODY: &str = "\
TYPES: BEGIN OF ty_row, id TYPE i, code TYPE c LENGTH 4, amount TYPE p LENGTH 8 DECIMALS 2, END OF ty_row.
DATA: lt_rows TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY, ls_row TYPE ty_row, ls_none TYPE ty_row, lv_sum TYPE i.
DATA: lv_name TYPE c LENGTH 10 VALUE 'Müller', lv_due TYPE d VALUE '20260301', lv_from TYPE d VALUE '20260227', lv_at TYPE i.
DATA: lv_long TYPE string, lr_none TYPE REF TO ty_row, lt_range TYPE RANGE OF i, lv_digits TYPE n LENGTH 4 VALUE '0042'.
DO 1200 TIMES. APPEND VALUE #( id = sy-index * 7 code = |C{ sy-index }| amount = sy-index * '1.25' ) TO lt_rows. ENDDO.
DO 100 TIMES. lv_long = lv_long && `0123456789`. ENDDO.
lt_range = VALUE #( ( sign = 'I' option = 'BT' low = 1 high = 9 ) ( sign = 'E' option = 'EQ' low = 5 ) ).
ls_row = lt_rows[ 2 ]. lv_at = 1.
DO 20 TIMES.
lv_at += 1.
lv_sum += lv_at.
ENDDO.
lv_at = 40.
out->write( lv_sum ).";
const LOOP: u32 = 15;

fn sums() -> (Sandbox, Proxy, User) {
    sources_behind_proxy(&[("zcl_sums.clas.abap", &class("zcl_sums", BODY))], &[])
}

#[track_caller]
fn why(client: &mut Client, mut arguments: Value, expression: &str) -> String {
    arguments["names"] = json!([expression]);
    let read = client.call("variables", arguments);
    let name = read["unknown"][0].as_str().or(read["not_read"][0].as_str());
    read["why"][name.unwrap_or_else(|| panic!("{read}"))].as_str().unwrap().into()
}

#[test]
fn expressions_are_computed_by_abaps_rules() {
    let (_sandbox, _proxy, user) = sums();
    let mut client = user.client(&[]);
    client.stop_in("zcl_sums", LOOP);
    for (expression, value) in [
        ("lines( lt_rows )", "1200"),
        ("LINES(lt_rows) - 1.", "1199"),
        ("7 / 2", "4"),
        ("7 / 2 * 1.0", "3.50"),
        ("CONV decfloat34( 7 / 2 )", "3.5"),
        ("-7 DIV 2 + -7 MOD 2", "-3"),
        ("ls_row-amount * 3 - 0.1", "7.40"),
        ("lt_rows[ 3 ]-amount + lt_rows[ 4 ]-amount", "8.75"),
        ("lt_rows[ lv_at + 1 ]-code", "C2"),
        ("lt_rows[ lines( lt_rows ) ]-id", "8400"),
        ("lt_rows[ id = 4900 ]-amount", "875.00"),
        ("lt_rows[ code = 'C3' id = 21 ]", "{21, C3, 3.75}"),
        ("line_index( lt_rows[ amount = 5 ] )", "4"),
        ("lv_name+1(3)", "üll"),
        ("strlen( lv_name ) + strlen( lv_long )", "1006"),
        ("lv_long+995(5)", "56789"),
        ("to_upper( lv_name ) && `!`", "MÜLLER!"),
        ("|{ lv_digits }/{ lv_digits + 1 }|", "0042/43"),
        ("lv_due - lv_from", "2"),
        ("CONV d( lv_due - 1 )", "20260228"),
        ("lv_due > '2026-02-28' AND lv_due+4(2) = 3", "true"),
        ("lv_name = 'müller'", "false"),
        ("lv_name CP 'm*R' AND lv_name CS 'LL'", "true"),
        ("lv_at != 1", "false"),
        ("lv_at IN (3, 1) AND lv_name NOT IN ('a','b') AND lv_name LIKE 'M_l%'", "true"),
        ("ls_none IS INITIAL AND NOT ls_row IS INITIAL AND ls_row = lt_rows[ 2 ]", "true"),
        ("lr_none IS BOUND AND lr_none->id > 1", "false"),
        ("4 IN lt_range AND 5 NOT IN lt_range", "true"),
    ] {
        let read = client.call("variables", json!({"names": [expression]}));
        assert_eq!(read["variables"][0]["value"], value, "{expression}: {read}");
    }
}

#[test]
fn what_cannot_be_computed_says_why() {
    let (_sandbox, proxy, user) = sums();
    let mut client = user.client(&[]);
    client.stop_in("zcl_sums", LOOP);
    for (expression, reason) in [
        ("1 / lv_sum", "divides by zero"),
        ("2147483647 + lv_at", "too large"),
        ("lv_name + 1", "`Müller` is not a number"),
        ("lv_name+8(3)", "outside the value, whose length is 10"),
        ("lt_rows[ 1201 ]-id", "has 1200 rows, and so no row 1201"),
        ("lt_range[ low = 2 ]-high", "LT_RANGE has no row with this key"),
        ("lt_rows[ id = 1 ]-code", "not in the first 1000 of the 1200 rows"),
        ("lr_none->id + 1", "LR_NONE is not bound"),
        ("lines( lv_sum )", "LV_SUM is not a table"),
        ("lv_due > 20260101", "Put the date in quotes"),
        ("lv_summ + 1", "SAP knows no variable LV_SUMM"),
        ("lv_sum*2", "put blanks around each operator"),
        ("lv_sum +", "is not an ABAP expression"),
    ] {
        let told = why(&mut client, json!({}), expression);
        assert!(told.contains(reason), "{expression}: {told}");
    }
    proxy.forget();
    assert!(why(&mut client, json!({}), "out->write( lv_sum )").contains("never calls a method"));
    client.fails("variables", json!({"names": ["1 = 2 AND out->get( ) = 1"], "watch": true}), "invalid_arguments");
    assert_eq!(proxy.count("/debugger/batch"), 0);
}

#[test]
fn a_row_that_is_picked_by_its_key_can_be_changed_and_a_result_cannot() {
    let (_sandbox, _proxy, user) = sums();
    let mut client = user.client(&["--allow", "change"]);
    client.stop_in("zcl_sums", LOOP);
    let write = |name: &str, stop: &Value| json!({"name": name, "value": "9", "stop_id": stop});
    client.fails("set_variable", write("lv_digits + 1", &client.stop_id), "invalid_arguments");
    client.call("set_variable", write("lt_rows[ id = 21 ]-amount", &client.stop_id));
    assert_eq!([client.value("lt_rows[3]-amount"), client.value("lv_digits")], ["9.00", "0042"]);
}

#[test]
fn a_name_of_a_calling_frame_says_which() {
    let user = User::new();
    let mut client = user.client(&[]);
    client.stop_in(DEMO, 47);
    let told = why(&mut client, json!({}), "lv_total + 1");
    assert!(told.starts_with("LV_TOTAL belongs to frame 1, "), "{told}");
    assert_eq!(why(&mut client, json!({}), "lv_total"), told);
    let there = client.call("variables", json!({"names": ["lv_total + 1"], "frame": 1}));
    assert_eq!(there["variables"][0]["value"], "1.00");
}

#[test]
fn a_step_with_three_expression_watches_is_one_round_trip() {
    let (_sandbox, proxy, user) = sums();
    let mut client = user.client(&[]);
    client.stop_in("zcl_sums", LOOP);
    let watches = ["lines( lt_rows ) - lv_sum", "lt_rows[ lv_at ]-amount", "lt_rows[ id = 21 ]-amount * lv_at"];
    client.call("variables", json!({"names": watches, "watch": true}));
    proxy.forget();
    let changed: Vec<_> = (0..6).map(|_| names_and_values(&client.step("over")["changed"])).collect();
    assert_eq!(proxy.count("/debugger"), 6, "{:#?}", proxy.requests(""));
    assert_eq!(
        changed[1],
        json!({"LV_AT": "2", "LT_ROWS[ LV_AT ]-AMOUNT": "2.50", "LT_ROWS[ ID = 21 ]-AMOUNT * LV_AT": "7.50"})
    );
    assert_eq!(changed[2], json!({"LV_SUM": "2", "LINES( LT_ROWS ) - LV_SUM": "1198"}));

    // An index that jumps cannot be foreseen, and is right all the same, also in a trace.
    let far = client.call("step", json!({"action": "run_to", "line": LOOP + 1, "stop_id": client.stop_id}));
    assert_eq!(far["location"]["line"], LOOP + 1);
    client.call("history", json!({"trace": {"steps": 200}}));
    let changes = client.call("history", json!({"variable": watches[1]}))["changes"].clone();
    let changes = changes.as_array().unwrap();
    assert_eq!((changes.len(), &changes[20]["old"], &changes[20]["value"]), (21, &json!("26.25"), &json!("50.00")));
}

#[test]
fn log_messages_and_the_goal_of_a_trace_take_expressions() {
    let (_sandbox, proxy, user) = sums();
    let mut client = user.client(&[]);
    client.stop_in("zcl_sums", LOOP);
    proxy.forget();
    for until in ["lv_sum + 1", "lines( lv_sum ) > 1", "lv_summ + 1 > 2", "out->get( ) > 1", "lv_sum > > 1"] {
        client.fails("history", json!({"trace": {"steps": 50, "until": until}}), "invalid_arguments");
    }
    assert_eq!(proxy.count("method=step"), 0);
    for (until, at) in [
        ("lt_rows[ lv_at ]-amount > 4", "4"),
        ("lv_sum - lv_at >= 14 AND lr_none IS NOT BOUND", "6"),
        ("lv_name = 'Müller' and lv_due == '2026-03-01' and lv_at>7", "8"),
    ] {
        let traced = client.call("history", json!({"trace": {"steps": 50, "until": until}}));
        assert_eq!((&traced["ended_because"], &client.value("lv_at")), (&json!("the condition holds"), &json!(at)));
    }
    client.set(json!({"object": "zcl_sums", "line": LOOP + 2, "log": "{lt_rows[ lv_at ]-code} {21 / ( 21 - lv_at )}"}));
    proxy.forget();
    let log = client.step("continue")["log"].clone();
    assert_eq!([&log[0], &log[12]], ["C9 2", "C21 {21 / ( 21 - lv_at )? It divides by zero.}"]);
    // Each of the 13 hits has its row with the move, and the last move ends the run.
    assert_eq!(proxy.count("/debugger/batch"), 14);
}

#[test]
fn a_trace_holds_its_condition_just_where_print_does() {
    let (_sandbox, _proxy, user) = sums();
    let mut client = user.client(&[]);
    client.stop_in("zcl_sums", LOOP);
    for (until, printed, ending) in [
        ("lv_name = 'MÜLLER'", json!("false"), "the steps ran out"),
        ("lv_name = 'Müller'", json!("true"), "the condition holds"),
        ("line_exists( lt_rows[ id = 8400 ] )", Value::Null, "the condition cannot be computed"),
    ] {
        let traced = client.call("history", json!({"trace": {"steps": 3, "until": until}}));
        assert!(traced["ended_because"].as_str().unwrap().starts_with(ending), "{until}: {traced}");
        assert_eq!(client.value(until), printed);
    }
}

#[test]
fn in_the_past_expressions_work_from_what_was_read() {
    let (_sandbox, _proxy, user) = sums();
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_sums", LOOP).press("plt_rows[ id = 14 ]-amount * 2\r");
    screen.see("LT_ROWS[ ID = 14 ]-AMOUNT * 2 → 5.00").press(":print 1 / lv_sum\r").see("It divides by zero");
    screen.press("wlv_at * 10\r").see("LV_AT * 10 10").press("w9 / lv_sum\r").see("(It divides by zero)");
    screen.press("n").stands_at(LOOP + 1).press("n").stands_at(LOOP + 2).see("LV_AT * 10 20 ← 10");
    screen.press("=lv_at = 3\r").see("LV_AT * 10 30");
    screen.press("<").see("as they were").press("plines( lt_rows ) + lv_at\r").see("→ 1201");
    screen.press("plt_rows[ lv_at + 500 ]-id\r").see("LT_ROWS[501]-ID was not read at that stop");
    let name = screen.place_of("lv_at.");
    screen.click(name).press("p\r").see("LV_AT → 1");
    let file = user.home().join("sums.abaprun").display().to_string();
    screen.press(&format!(":save {file}\r")).see("3 stops");
    screen.quit();

    let mut replay = Screen::open(&user, &["replay", &file], (160, 45));
    replay.see("as they were").press("{").press("plt_rows[ id = 14 ]-amount + lv_at\r").see("→ 3.50");
}
