//! A recorded call becomes a regression test, and one fix changes several includes.

use crate::support::key::*;
use crate::support::*;

const EDIT: [&str; 2] = ["--allow", "edit"];
const TESTS: &str = "oo/classes/zcl_fees/includes/testclasses";
const FEES: &str = "CLASS zcl_fees DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun.
  PRIVATE SECTION.
    TYPES: BEGIN OF ty_item, name TYPE string, amount TYPE p LENGTH 8 DECIMALS 2, END OF ty_item,
           ty_items TYPE STANDARD TABLE OF ty_item WITH EMPTY KEY.
    DATA mv_percent TYPE i.
    METHODS fee IMPORTING it_items TYPE ty_items iv_password TYPE string io_log TYPE REF TO object iv_note TYPE csequence
                RETURNING VALUE(rv_fee) TYPE i.
ENDCLASS.
CLASS zcl_fees IMPLEMENTATION.
  METHOD fee.
    LOOP AT it_items INTO DATA(ls_item).
      rv_fee = ls_item-amount * mv_percent / 100.
    ENDLOOP.
  ENDMETHOD.
  METHOD if_oo_adt_classrun~main.
    mv_percent = 10.
    DATA(lt_items) = VALUE ty_items( ( name = `O'Neil` amount = '200.50' ) ( name = `b` amount = 300 ) ).
    out->write( fee( it_items = lt_items iv_password = `s3cr` && `et-word` io_log = me iv_note = 'note' ) ).
  ENDMETHOD.
ENDCLASS.
";

fn with_fees() -> (Sandbox, Proxy, User) {
    sources_behind_proxy(&[("zcl_fees.clas.abap", FEES)], &[])
}

#[test]
fn a_test_of_a_recorded_call_is_red_before_the_fix_and_green_after_it() {
    let (_sandbox, _proxy, user) = with_fees();
    let mut client = user.client(&EDIT);
    client.stop_in("zcl_fees", 13);
    client.call("history", json!({"trace": {"steps": 20, "line": 16}}));
    let text = client.call("history", json!({"as_test": true}))["text"].as_str().unwrap().to_owned();
    for part in
        ["name = `O'Neil` amount = '200.50'", "cut->mv_percent = 10.", "exp_rv_fee = 30.", "RISK LEVEL HARMLESS"]
    {
        assert!(text.contains(part), "{text}");
    }
    for caveat in ["IO_LOG is a reference", "A secret in IV_PASSWORD is left out"] {
        assert!(text.contains(caveat) && !text.contains("s3cret"), "{text}");
    }
    client.call("release", json!({}));

    let test = json!({"include": "testclasses", "old": "", "new": text.replace("= 30.", "= 50.")});
    client.call("edit_source", json!({"object": "zcl_fees", "edits": [test]}));
    assert_eq!(client.call("run", json!({"tests": "zcl_fees", "no_stops": true}))["summary"], "1 failed, 0 passed");
    client.call("edit_source", json!({"object": "zcl_fees", "old": "rv_fee = ls", "new": "rv_fee += ls"}));
    assert_eq!(client.call("run", json!({"tests": "zcl_fees", "no_stops": true}))["summary"], "1 passed");
}

#[test]
fn a_test_says_what_it_rests_on_and_fails_where_no_result_is_known() {
    let (_sandbox, _proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    client.stop_in("zcl_stock", 26);
    let text = client.call("history", json!({"as_test": true}))["text"].to_string();
    for part in ["It reads the database in line 26", "iv_material = 'M-001'.", "cl_abap_unit_assert=>fail("] {
        assert!(text.contains(part), "{text}");
    }
    client.call("remove_breakpoints", json!({"all": true}));
    client.call("release", json!({}));

    client.stop_in("zdemo_open_items", 57);
    let text = client.call("history", json!({"as_test": true}))["text"].to_string();
    assert!(text.contains("PERFORM add_up") && text.contains("It uses GT_ITEMS, which outlives the call"), "{text}");
}

#[test]
fn the_parts_of_a_fix_become_active_together_or_not_at_all() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&EDIT);
    let before = sandbox.source("oo/classes/zcl_orders/source/main", "active");
    let first = json!({"old": "( 100 - ", "new": "( 90 - "});
    let absent = json!({"include": "testclasses", "old": "no such text", "new": "a"});
    let message = client.attempt("edit_source", json!({"object": "zcl_orders", "edits": [first, absent]})).unwrap_err();
    assert!(message.to_string().contains("In edit 2") && proxy.count("PUT ") == 0, "{message}");

    let second = json!({"include": "testclasses", "old": "METHOD mixed_order.", "new": "METHOD mixed_order. \" again"});
    client.call("edit_source", json!({"object": "zcl_orders", "edits": [first, second]}));
    assert_eq!((proxy.count("PUT "), proxy.count("/activation?")), (2, 1));
    client.end();

    let mut screen = user.screen(&[]);
    screen.see("IDLE").press(":undo_fix\r").see("\" again").see("( 90 - ").press("y").see("is active").quit();
    assert_eq!(sandbox.source("oo/classes/zcl_orders/source/main", "active"), before);
    assert!(!sandbox.source("oo/classes/zcl_orders/includes/testclasses", "active").contains("again"));
    sandbox.await_nothing_left();
}

#[cfg(unix)]
#[test]
fn by_keyboard_the_editor_opens_at_the_expected_value() {
    let (sandbox, _proxy, user) = with_fees();
    let user =
        user.editing_with(&[r#"sed -i "${line}s/30/50/" "$file""#, r#"sed -i 's/rv_fee = ls/rv_fee += ls/' "$file""#]);
    let mut screen = user.screen(&["zcl_fees:13"]);
    screen.see("LOOP AT it_items").press("bR").stands_at(13).press("b:trace until 16\r").stands_at(16);
    screen.press(":as_test\r").see("Write and activate this").press("G").see("exp_rv_fee = 50.").press("y");
    screen.see("Run ZCL_FEES again").press("n").see("testclasses").press("T").see("1 failed");
    assert!(sandbox.source(TESTS, "active").contains("LOCAL FRIENDS ltcl_fee"));
    screen.press(ESC).press(F4).see("rv_fee += ls").press("y").see("AS_RECORDED passes now").quit();
}
