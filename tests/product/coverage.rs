//! "What do the tests miss?"

use crate::support::key::*;
use crate::support::*;

const GRADES: &str = "CLASS zcl_grades DEFINITION PUBLIC.
  PUBLIC SECTION.
    CLASS-METHODS of IMPORTING points TYPE i RETURNING VALUE(grade) TYPE string.
    CLASS-METHODS unused.
ENDCLASS.
CLASS zcl_grades IMPLEMENTATION.
  METHOD of.
    IF points < 0.
      grade = `invalid`.
      RETURN.
    ENDIF.
    grade = `passed`.
    IF points < 50.
      grade = `failed`.
    ENDIF.
  ENDMETHOD.
  METHOD unused.
    DATA(a) = 1.
  ENDMETHOD.
ENDCLASS.
";
const TESTS: &str = "CLASS ltcl DEFINITION FOR TESTING RISK LEVEL HARMLESS.
  PRIVATE SECTION.
    METHODS both FOR TESTING.
ENDCLASS.
CLASS ltcl IMPLEMENTATION.
  METHOD both.
    cl_abap_unit_assert=>assert_differs( act = zcl_grades=>of( 10 ) exp = zcl_grades=>of( 90 ) ).
  ENDMETHOD.
ENDCLASS.
";

fn with_grades() -> (Sandbox, Proxy, User) {
    let untested = class("zcl_untested", "out->write( 1 ).");
    let files = [
        ("zcl_grades.clas.abap", GRADES),
        ("zcl_grades.clas.testclasses.abap", TESTS),
        ("zcl_untested.clas.abap", &untested),
    ];
    sources_behind_proxy(&files, &[])
}

fn coverage_of(client: &mut Client, name: &str) -> Value {
    client.call("run", json!({"tests": name, "coverage": true}))["coverage"].clone()
}

#[test]
fn coverage_names_the_lines_and_the_branch_that_no_test_takes() {
    let (_sandbox, proxy, user) = with_grades();
    let mut client = user.client(&[]);
    let coverage = coverage_of(&mut client, "$tmp");
    assert_eq!([&coverage["statements"], &coverage["executed"]], [7, 4]);
    let source =
        json!({"object": "ZCL_GRADES", "missed": [[9, 10], [18, 18]], "branches": [{"line": 8, "never": true}]});
    assert_eq!(coverage["sources"], json!([source]));
    assert_eq!([&coverage["methods"][0]["method"], &coverage["methods"][1]["method"]], ["UNUSED", "OF"]);
    assert_eq!(coverage["not_measured"], json!(["ZCL_UNTESTED"]));
    assert_eq!((proxy.count("/traces/coverage/"), proxy.count("/debugger")), (2, 0));

    let nothing = coverage_of(&mut client, "zcl_untested");
    assert!(nothing["statements"].is_null() && nothing["note"].to_string().contains("not measured"), "{nothing}");
    assert!(client.call("run", json!({"tests": "zcl_grades"}))["coverage"].is_null());
}

#[test]
fn after_a_fix_it_says_whether_a_test_has_run_the_changed_lines() {
    let (_sandbox, _proxy, user) = with_grades();
    let mut client = user.client(&["--allow", "edit"]);
    coverage_of(&mut client, "zcl_grades");
    for (old, said) in [
        ("`invalid`", "No test has run what the fix has changed at ZCL_GRADES:9."),
        ("`failed`", "The tests have run every statement that the fix has changed."),
    ] {
        client.call("edit_source", json!({"object": "zcl_grades", "old": old, "new": old.to_uppercase()}));
        assert_eq!(client.call("run", json!({}))["coverage"]["since_fix"], said);
    }
}

#[test]
fn a_system_that_gives_less_says_so() {
    let (_sandbox, proxy, user) = with_grades();
    let mut client = user.client(&[]);
    proxy.on("/coverage/results/", || Verdict::Answer(Answer::exception(406, "", "Not acceptable")));
    let coverage = coverage_of(&mut client, "zcl_grades");
    assert!(coverage["executed"] == 4 && coverage["note"].to_string().contains("by method only"), "{coverage}");

    proxy.on("/coverage/results/", || Verdict::replace(r#"outdated="false""#, r#"outdated="true""#));
    assert_eq!(coverage_of(&mut client, "zcl_grades")["sources"][0]["outdated"], true);

    proxy.on("/testruns", || Verdict::replace("/runtime/traces/coverage/", "/elsewhere/"));
    let state = client.call("run", json!({"tests": "zcl_grades", "coverage": true}));
    assert!(state["summary"] == "1 passed" && state["message"].to_string().contains("has not measured"), "{state}");
    assert_eq!(proxy.count("/elsewhere/"), 0);
}

#[cfg(unix)]
#[test]
fn the_margin_marks_each_statement_until_its_source_changes() {
    let (_sandbox, _proxy, user) = with_grades();
    let user = user.editing_with(&[r#"sed -i 's/= 1\./= 2./' "$file""#]);
    let mut screen = user.screen(&["zcl_grades"]);
    screen.see("CLASS zcl_grades").press(":coverage\r").see("4 of 7 statements in ZCL_GRADES, 57%");
    screen.see("0/1 UNUSED").see("never true ZCL_GRADES:8").see("◐ 8 IF").see("✗ 9 grade").see("✓ 12 grade");
    screen.press(":margin\r").see_no("✗ 9").press(":margin\r").see("✗ 9");

    screen.press(F4).see("+ DATA(a) = 2.").press("y").see("No test has run what the fix has changed at ZCL_GRADES:18");
    screen.press(":undo_fix\r").see("+ DATA(a) = 1.").press("n").press("T").see("1 passed").quit();
}
