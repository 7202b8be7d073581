//! A failed test leads to the first cell that differs, and to suspects that its neighbours help to rank.

use crate::support::*;

const SHOP: &str = "CLASS zcl_shop DEFINITION PUBLIC.
  PUBLIC SECTION.
    TYPES: BEGIN OF ty_line, id TYPE i, quantity TYPE i, net TYPE i, END OF ty_line.
    TYPES ty_lines TYPE STANDARD TABLE OF ty_line WITH EMPTY KEY.
    CLASS-METHODS priced IMPORTING it_lines TYPE ty_lines RETURNING VALUE(rt_lines) TYPE ty_lines.
    CLASS-METHODS check IMPORTING iv_quantity TYPE i RAISING cx_sy_zerodivide.
ENDCLASS.
CLASS zcl_shop IMPLEMENTATION.
METHOD priced.
LOOP AT it_lines INTO DATA(ls_line).
CHECK ls_line-quantity > 0.
ls_line-net = ls_line-quantity * 10.
IF ls_line-quantity >= 100.
ls_line-net = ls_line-net - 50.
ENDIF.
ls_line-net = COND #( WHEN ls_line-id = 9 THEN 0 ELSE ls_line-net ).
APPEND ls_line TO rt_lines.
ENDLOOP.
SORT rt_lines BY id.
ENDMETHOD.
METHOD check.
IF iv_quantity < 0.
RAISE EXCEPTION TYPE cx_sy_zerodivide.
ENDIF.
ENDMETHOD.
ENDCLASS.";

/// Each test's name, the lines that it passes, and the rest of it.
const TESTS: [(&str, &str, &str); 8] = [
    ("small", "( id = 1 quantity = 2 )", "assert_equals( act = lt[ 1 ]-net exp = 20 )"),
    ("large", "( id = 1 quantity = 200 )", "assert_equals( act = lt[ 1 ]-net exp = 1950 )"),
    ("free", "( id = 9 quantity = 3 )", "assert_equals( act = lt[ 1 ]-net exp = 0 )"),
    ("none", "( id = 1 quantity = 0 )", "assert_equals( act = lines( lt ) exp = 0 )"),
    (
        "whole",
        "( id = 2 quantity = 100 ) ( id = 1 quantity = 3 )",
        "assert_equals( act = lt exp = VALUE zcl_shop=>ty_lines( ( id = 1 quantity = 3 net = 30 ) ( id = 2 quantity = 100 net = 950 ) ) )",
    ),
    (
        "single",
        "( id = 4 quantity = 5 ) ( id = 5 quantity = 1 )",
        "assert_equals( act = lt exp = VALUE zcl_shop=>ty_lines( ( id = 4 quantity = 5 net = 50 ) ( id = 5 quantity = 1 net = 10 ) ) )",
    ),
    ("count", "( id = 4 quantity = 5 ) ( id = 5 quantity = 1 )", "assert_equals( act = lines( lt ) exp = 2 )"),
    ("zero", "( id = 1 quantity = 2 )", "assert_not_initial( lt ).\nzcl_shop=>check( 0 )"),
];

/// The shop with one line changed.
fn shop_with(right: &str, wrong: &str) -> (Sandbox, Proxy, User) {
    let (mut declarations, mut methods) = (String::new(), String::new());
    for (name, lines, rest) in TESTS {
        declarations += &format!("METHODS {name} FOR TESTING RAISING cx_static_check.\n");
        methods += &format!(
            "METHOD {name}.\nDATA(lt) = zcl_shop=>priced( VALUE #( {lines} ) ).\ncl_abap_unit_assert=>{rest}.\nENDMETHOD.\n"
        );
    }
    let tests = format!(
        "CLASS ltc DEFINITION FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.\nPRIVATE SECTION.\n{declarations}ENDCLASS.\n\
         CLASS ltc IMPLEMENTATION.\n{methods}ENDCLASS."
    );

    assert!(SHOP.contains(right));
    let files = [("zcl_shop.clas.abap", &*SHOP.replace(right, wrong)), ("zcl_shop.clas.testclasses.abap", &tests)];
    sources_behind_proxy(&files, &[])
}

fn explained(right: &str, wrong: &str, test: &str) -> Value {
    let (sandbox, _proxy, user) = shop_with(right, wrong);
    let mut client = user.client(&[]);
    let tests = client.call("run", json!({"tests": "zcl_shop", "wait_s": 50}))["tests"].take();
    let result = client.call("history", json!({"origin": test}));

    // The runs of the neighbours leave no trace in what the person sees.
    let status = client.call("status", json!({}));
    assert_eq!((&status["tests"], &status["breakpoints"]), (&tests, &json!([])));
    client.end();
    sandbox.await_nothing_left();
    result
}

#[test]
fn two_tables_are_compared_by_cell_and_a_comparison_of_equal_values_is_suspected() {
    let result = explained(">= 100", "> 100", "whole");
    let root = &result["origin"];
    assert_eq!(
        (&root["name"], &root["value"], &root["expected"]),
        (&json!("LT[2]-NET"), &json!("1000"), &json!("950"))
    );
    assert_eq!(node(&result, "IF ls_line-quantity > 100.")["outcome"], "false");

    let first = &result["suspects"][0];
    assert_eq!((&first["line"], first.get("suspicious"), &result["compared_tests"]), (&json!(13), None, &json!(7)));
    assert!(first["note"].as_str().unwrap().contains("two equal values"), "{first}");
    assert!(result["suspects"].as_array().unwrap().len() <= 5);
}

#[test]
fn a_row_that_a_table_lacks_leads_to_the_decision_that_skipped_it() {
    let result = explained("quantity > 0", "quantity > 1", "single");
    assert_eq!(result["origin"]["note"], "The expected row is missing.", "{result:#}");
    let check = &result["origin"]["because"][0];
    assert_eq!((&check["line"], &check["from"][0]["value"]), (&json!(11), &json!("1")), "{result:#}");
    assert_eq!(result["suspects"][0]["line"], 11, "{result:#}");

    let counted = explained("quantity > 0", "quantity > 1", "count");
    assert_eq!((&counted["origin"]["value"], &counted["origin"]["expected"]), (&json!("1"), &json!("2")));
    assert!(nodes(&counted).iter().any(|node| node["line"] == 11 && node["outcome"] == "false"), "{counted:#}");
}

#[test]
fn the_condition_of_a_cond_is_a_decision() {
    let result = explained("id = 9 THEN", "id = 8 THEN", "free");
    let decision = nodes(&result).into_iter().find(|node| node["line"] == 16 && node["outcome"] == "false");
    assert_eq!(decision.unwrap()["from"][0]["value"], "9", "{result:#}");
}

#[test]
fn an_exception_in_a_test_has_the_decision_that_led_to_it() {
    let result = explained("iv_quantity < 0", "iv_quantity <= 0", "zero");
    assert_eq!(node(&result, "IF iv_quantity <= 0.")["outcome"], "true");
    assert_eq!(result["suspects"][0]["line"], 22, "{result:#}");
}

#[test]
fn the_screen_ranks_after_the_tree_and_its_source_shows_what_ran_in_that_pass() {
    let (sandbox, _proxy, user) = shop_with(">= 100", "> 100");
    let mut screen = user.screen(&["zcl_shop"]);
    screen.see("CLASS zcl_shop").press("T").see("1 failed").press("X");
    screen.see("Expected 950, got 1000. Best guesses, with 7 other tests:").see("1 IF ls_line-quantity > 100.");
    screen.see("◀ 13 IF ls_line-quantity > 100.").see("14┊ls_line-net = ls_line-net - 50.").see("↻ pass 1 of 2");
    screen.quit();
    sandbox.await_nothing_left();
}
