//! Diffs, the rows that are kept with a stop, and the handover.

use crate::support::key::*;
use crate::support::*;

const BODY: &str = "TYPES ty_tags TYPE STANDARD TABLE OF string WITH EMPTY KEY.
TYPES: BEGIN OF ty_row, id TYPE i, amount TYPE i, tags TYPE ty_tags, END OF ty_row.
TYPES: BEGIN OF ty_other, amount TYPE p LENGTH 8 DECIMALS 2, id TYPE i, note TYPE string, END OF ty_other.
DATA: lt_a TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY, lt_b LIKE lt_a, ls_row TYPE ty_row, ls_other TYPE ty_other.
DO 200 TIMES.
APPEND VALUE #( id = sy-index amount = 7000 + sy-index ) TO lt_a.
ENDDO.
lt_b = lt_a. DELETE lt_b INDEX 2. lt_b[ 149 ]-amount = 5.
lt_a[ 4 ]-tags = VALUE #( ( `red` ) ). lt_b[ 3 ]-tags = VALUE #( ( `blue` ) ).
ls_row = VALUE #( id = 1 amount = 3 ). ls_other = VALUE #( id = 2 amount = 3 note = 'a|b ``` c' ).
DATA(lv_password) = `hunter22`. DATA(lv_copy) = lv_password.
DATA(lo_a) = NEW zcl_ring( ). DATA(lo_b) = NEW zcl_ring( ). lo_a->mo_next = lo_a. lo_b->mo_next = lo_b. lo_b->bump( ).
lt_a[ 100 ]-amount = 1.
lt_a[ 101 ]-amount = 2.
lo_a->bump( ).
out->write( lv_copy ).";
/// The first of the two lines that change an amount of LT_A.
const LINE: u32 = 19;

const RING: &str = "CLASS zcl_ring DEFINITION PUBLIC.
  PUBLIC SECTION.
    DATA mv_count TYPE i.
    DATA mo_next TYPE REF TO zcl_ring.
    METHODS bump.
ENDCLASS.
CLASS zcl_ring IMPLEMENTATION.
  METHOD bump.
    mv_count += 1.
  ENDMETHOD.
ENDCLASS.";

fn start() -> (Sandbox, User, User) {
    let (sandbox, folder) =
        Sandbox::with_sources(&[("zcl_ring.clas.abap", RING), ("zcl_pair.clas.abap", &class("zcl_pair", BODY))], &[]);
    let user = User::of(&sandbox.url);
    (sandbox, folder, user)
}

fn diff(client: &mut Client, names: &[&str]) -> Value {
    client.call("variables", json!({"diff": names}))
}

#[test]
fn two_variables_are_compared_by_field_row_and_attribute() {
    let (_sandbox, _folder, user) = start();
    let mut client = user.client(&[]);
    client.stop_in("zcl_pair", LINE);
    assert_eq!(
        diff(&mut client, &["lt_a", "lt_b"])["differences"],
        json!([
            {"path": "LT_A", "a": "[200 rows]", "b": "[199 rows]"},
            {"path": "LT_A[2]", "a": "{2, 7002, [0 rows]}", "b": null},
            {"path": "LT_A[4]-TAGS[1]", "a": "red", "b": "blue", "other_path": "LT_B[3]-TAGS[1]"},
            {"path": "LT_A[150]-AMOUNT", "a": "7150", "b": "5", "other_path": "LT_B[149]-AMOUNT"},
        ])
    );
    assert_eq!(
        diff(&mut client, &["ls_row", "ls_other"])["differences"],
        json!([
            {"path": "LS_ROW-ID", "a": "1", "b": "2"},
            {"path": "LS_ROW-TAGS", "a": "[0 rows]", "b": null},
            {"path": "LS_OTHER-NOTE", "a": null, "b": "a|b ``` c"},
        ])
    );
    assert_eq!(
        diff(&mut client, &["lo_a", "lo_b"])["differences"],
        json!([{"path": "LO_A->MV_COUNT", "a": "0", "b": "1"}])
    );
    assert_eq!(diff(&mut client, &["lt_a[ 1 ]", "lt_b[ 1 ]"])["message"], "They are equal.");
    client.fails("variables", json!({"diff": ["lt_a", "lt_b", "ls_row"]}), "invalid_arguments");
    assert!(client.attempt("variables", json!({"diff": ["lt_a", "lt_c"]})).unwrap_err().to_string().contains("LT_C"));
    assert!(client.fails("variables", json!({"diff": ["lt_a"]}), "not_found").contains("No earlier stop"));
}

#[test]
fn a_diff_with_the_stop_before_tells_what_was_not_read_and_has_it_next_time() {
    let (_sandbox, _folder, user) = start();
    let mut client = user.client(&[]);
    client.stop_in("zcl_pair", LINE);
    client.step("over");
    let unread = diff(&mut client, &["lt_a"]);
    assert_eq!(unread["message"], "No difference in what could be compared.");
    assert_eq!(unread["not_compared"], json!(["the rows of LT_A"]));
    assert!(unread["hint"].as_str().unwrap().contains("step, and ask again"));
    client.call("table", json!({"name": "lt_b", "count": 20}));
    client.step("over");
    let read = diff(&mut client, &["lt_a"]);
    assert_eq!(read["differences"], json!([{"path": "LT_A[101]-AMOUNT", "a": "7101", "b": "2"}]));
    assert_eq!(read["message"], "1 difference.");
    let partly = diff(&mut client, &["lt_b"]);
    assert_eq!(partly["differences"], json!([]));
    assert_eq!(partly["not_compared"], json!(["the rows of LT_B[3]-TAGS", "179 of the 199 rows of LT_B"]));
}

#[test]
fn rows_that_were_seen_are_kept_and_saved_but_not_without_values() {
    let (_sandbox, _folder, user) = start();
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_pair", LINE).press(":diff lt_a[ 150 ] lt_b[ 149 ]\r").see("1 difference.");
    screen.see("LT_A[150]-AMOUNT 7150 5").press(ESC).see_no("1 difference.");
    screen.press("vlt_a\r").see("3 3 7003").press("G").see("200 200 7200").press(ESC).see_no("7200");
    screen
        .press("c")
        .see("FINISHED")
        .press("<")
        .see("PAST")
        .press("vlt_a\r")
        .see("3 3 7003")
        .press("G")
        .see("200 200 7200");
    screen.press(ESC).see_no("7200").press("vlt_b\r").see("The rows of LT_B were not read");
    screen
        .press(":save all\r")
        .see("It holds business data")
        .press(":save bare novalues\r")
        .see("without values")
        .quit();
    assert!(!std::fs::read_to_string(user.home().join("bare.abaprun")).unwrap().contains("7003"));

    let mut replay = user.client(&["--replay", "all.abaprun"]);
    let rows = replay.call("table", json!({"name": "lt_a", "from": 200}));
    assert_eq!(rows["rows"][0]["values"][1], "7200");
    assert!(replay.fails("table", json!({"name": "lt_a", "sum": "amount"}), "not_found").contains("was not read"));
    let mut bare = user.client(&["--replay", "bare.abaprun"]);
    assert_eq!(diff(&mut bare, &["lv_copy", "lv_password"])["message"], "No difference in what could be compared.");
}

#[test]
fn a_handover_keeps_values_as_text_and_hides_secrets() {
    let (_sandbox, _folder, user) = start();
    let mut screen = user.screen(&[]);
    screen.press(":handover\r").see("A handover is about a stop");
    screen.stop_in("zcl_pair", LINE).press(F6).stands_at(LINE + 1).press(":origin lv_copy\r").see("Origin");
    screen.press(":handover\r").see("Copied the handover. It holds business data");
    let file = user.write("ticket.md", "mine");
    screen.press(":handover ticket.md\r").see("Overwrite it?");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "mine");
    screen.press("y").see("Saved ticket.md").press(":save run\r").see("Saved 2 stops").quit();
    let text = std::fs::read_to_string(&file).unwrap();
    let parts = [
        "# Handover: `ZCL_PAIR:20`",
        ">   20  lt_a[ 101 ]",
        "## Values\n\n````\n",
        "LS_OTHER-NOTE = a|b ``` c",
        "LV_COPY = (hidden)",
        "## Origin\n",
    ];
    assert!(parts.iter().all(|part| text.contains(part)) && !text.contains("hunter22"), "{text}");

    let past = user.client(&["--replay", "run.abaprun"]).call("history", json!({"handover": true, "stop_id": 1}));
    assert!(past["text"].as_str().unwrap().contains(">   19  lt_a[ 100 ]"), "{past}");
}

#[test]
fn a_handover_of_a_dump_names_the_error() {
    let user = User::new();
    let mut client = user.client(&[]);
    assert_eq!(client.run("zcl_dump")["state"], "dumped");
    let text = client.call("history", json!({"handover": true, "origin": "*"}))["text"].as_str().unwrap().to_owned();
    assert!(["\nDump     ", "## Source", "## Stack", "## Origin"].iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn a_comment_added_to_a_class_that_was_traced_into_is_no_difference() {
    let (_sandbox, folder, user) = start();
    let mut client = user.client(&[]);
    for source in [RING.to_owned(), format!("* a comment\n{RING}")] {
        folder.write("zcl_ring.clas.abap", source);
        client.stop_in("zcl_pair", LINE + 2);
        client.call("history", json!({"trace": {"steps": 20, "action": "into"}}));
    }
    let compared = client.call("history", json!({"compare": "previous"}));
    assert!(compared["message"].as_str().is_some_and(|message| message.contains("agree")), "{compared}");
}

#[test]
fn only_passes_that_take_the_same_path_fold() {
    let body = "DATA lv_sum TYPE i.\nDO 6 TIMES.\nIF sy-index = 2.\nlv_sum += 10.\nELSE.\nlv_sum += 1.\nENDIF.\nENDDO.";
    let (sandbox, _folder) = Sandbox::with_class("zcl_branch", body);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_branch", 9);
    client.call("history", json!({"trace": {"steps": 100}}));
    let stops = client.call("history", json!({}))["stops"].as_array().unwrap().clone();
    let loops: Vec<_> =
        stops.iter().filter(|row| row["passes"].is_number()).map(|row| [&row["from_pass"], &row["passes"]]).collect();
    assert_eq!(json!(loops), json!([[3, 3]]), "{stops:?}");
    assert!(stops.iter().any(|row| row["at"] == "ZCL_BRANCH:10"), "{stops:?}");
}

#[test]
fn a_change_that_a_watchpoint_reports_in_another_object_is_listed_once() {
    let (_sandbox, _folder, user) = start();
    let mut client = user.client(&[]);
    client.stop_in("zcl_pair", LINE);
    assert_eq!(client.set(json!({"watch": "lo_a->mv_count"}))["state"], "armed");
    assert_eq!(client.step("continue")["location"]["object"], "ZCL_RING");
    let stop = client.stop_id.clone();
    client.step("out");
    assert_eq!(client.value("lo_a->mv_count"), "1");
    let found = client.call("history", json!({"variable": "lo_a->mv_count"}));
    let change = json!({"stop_id": stop, "line": 9, "old": "0", "value": "1", "object": "ZCL_RING", "procedure": "BUMP", "statement": "mv_count += 1."});
    assert_eq!(found["changes"], json!([change]), "{found}");
}

#[test]
fn a_run_with_only_logpoints_has_its_own_title_and_none_of_the_stops_before() {
    let (_sandbox, _folder, user) = start();
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    client.call("remove_breakpoints", json!({"all": true}));
    client.step("continue");
    client.set(json!({"object": "zcl_ring", "line": 9, "log": "{mv_count}"}));
    assert_eq!(client.run("zcl_pair")["state"], "finished");
    let history = client.call("history", json!({}));
    assert_eq!([&history["run"], &history["total_stops"]], [&json!("ZCL_PAIR"), &json!(0)], "{history}");
    assert!(client.fails("history", json!({"compare": "previous"}), "not_found").contains("did not stop"));
}
