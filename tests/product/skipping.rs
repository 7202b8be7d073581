//! Steps and traces that leave out what the question does not need.

use crate::support::*;

const HELPER: &str = "CLASS cl_helper DEFINITION PUBLIC.
  PUBLIC SECTION.
    CLASS-METHODS twice IMPORTING iv TYPE i RETURNING VALUE(rv) TYPE i.
ENDCLASS.
CLASS cl_helper IMPLEMENTATION.
METHOD twice.
DO 3 TIMES.
rv = iv + iv.
ENDDO.
rv = rv + zcl_own=>third( 0 ).
ENDMETHOD.
ENDCLASS.";

const OWN: &str = "CLASS zcl_own DEFINITION PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun.
    CLASS-METHODS: first RETURNING VALUE(rv) TYPE i, second IMPORTING iv TYPE i RETURNING VALUE(rv) TYPE i.
    CLASS-METHODS third IMPORTING iv TYPE i RETURNING VALUE(rv) TYPE i.
ENDCLASS.
CLASS zcl_own IMPLEMENTATION.
METHOD if_oo_adt_classrun~main.
DATA(lv) = second( first( ) ).
lv = cl_helper=>twice( lv ).
lv = COND #( WHEN lv = 0 THEN first( ) ELSE lv ).
out->write( lv ).
ENDMETHOD.
METHOD first.
rv = 1.
rv = rv + third( 1 ).
ENDMETHOD.
METHOD second.
rv = iv + 1.
ENDMETHOD.
METHOD third.
rv = iv.
ENDMETHOD.
ENDCLASS.";

fn system() -> (Sandbox, Proxy, User) {
    sources_behind_proxy(&[("cl_helper.clas.abap", HELPER), ("zcl_own.clas.abap", OWN)], &[])
}

#[test]
fn a_step_goes_into_the_named_call_or_through_saps_code_and_says_where_it_could_not() {
    let (_sandbox, _proxy, user) = system();
    let mut client = user.client(&[]);
    let mut stop = client.stop_in("zcl_own", 9);
    let into = |stop: &Value, method: &str| json!({"action": "into", "method": method, "stop_id": stop["stop_id"]});
    assert!(client.fails("step", into(&stop, "third"), "invalid_arguments").contains("It calls FIRST, SECOND"));

    stop = client.call("step", into(&stop, "second"));
    assert_eq!((&stop["location"]["line"], client.value("iv")), (&json!(19), json!("2")), "{stop:#}");

    while stop["location"]["object"] != "CL_HELPER" {
        stop = client.step("into");
    }
    assert_eq!(client.step("own")["location"]["line"], 22);

    while stop["location"]["line"] != 11 || stop["location"]["object"] != "ZCL_OWN" {
        stop = client.step("into");
    }
    let not_called = client.call("step", into(&stop, "first"));
    assert_eq!(not_called["location"]["line"], 12);
    assert!(not_called["message"].as_str().unwrap().starts_with("The run stands here, since"), "{not_called:#}");
}

#[test]
fn the_keys_do_the_same() {
    let (sandbox, _proxy, user) = system();
    let mut screen = user.screen(&["zcl_own"]);
    screen.see("CLASS zcl_own").press(":9\rbR").stands_at(9).press(":step_into second\r").stands_at(19);
    screen.press(":trace until 10\r").stands_at(10).press("s").see("METHOD twice").stands_at(7);
    screen.press("J").see("METHOD third").stands_at(22).quit();
    sandbox.await_nothing_left();
}

#[test]
fn the_origin_of_a_dump_after_5000_passes_leaps_over_the_middle_of_the_loop() {
    let body =
        "DATA lv_left TYPE i.\nDO 5000 TIMES.\nlv_left = 5000 - sy-index.\nDATA(lv_share) = 1 / lv_left.\nENDDO.";
    let (sandbox, proxy, user) = sources_behind_proxy(&[("zcl_long.clas.abap", &class("zcl_long", body))], &[]);
    let mut client = user.client(&[]);
    let dump = client.run("zcl_long")["stop_id"].take();
    client.call("release", json!({}));

    proxy.forget();
    let result = client.call("history", json!({"origin": "*", "stop_id": dump, "retrace": true}));
    let left = node(&result, "lv_left = 5000 - sy-index.");
    assert_eq!((&left["value"], &left["from"][0]["value"]), (&json!("0"), &json!("5000")), "{result:#}");
    assert!(proxy.count("") < 100, "{} requests", proxy.count(""));
    client.end();
    sandbox.await_nothing_left();
}

#[test]
fn a_breakpoint_in_a_branch_that_was_not_taken_leads_to_the_decision() {
    let body = "DATA(lv) = 1.\nIF lv > 1.\nout->write( `large` ).\nENDIF.";
    let (sandbox, _proxy, user) = sources_behind_proxy(&[("zcl_small.clas.abap", &class("zcl_small", body))], &[]);
    let mut screen = user.screen(&["zcl_small"]);
    screen.see("CLASS zcl_small").press(":9\rbR").see("FINISHED");
    screen.press("!").see("has not stopped at ZCL_SMALL:9. A trace").see_no("SAP GUI").press("y");
    screen.see("did not run: out->write( `large` ).").see("false: IF lv > 1.").quit();
    sandbox.await_nothing_left();
}
