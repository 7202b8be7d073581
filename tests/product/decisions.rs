//! Which decisions let a statement run, which kept another from running, and why a row is missing.

use crate::support::*;

const TYPES: &str = "TYPES: BEGIN OF ty, id TYPE i, amount TYPE i, END OF ty.
TYPES tt TYPE STANDARD TABLE OF ty WITH EMPTY KEY.
DATA: gt TYPE tt, rt TYPE tt, ls TYPE ty, gv TYPE i, gv_b TYPE i.
START-OF-SELECTION.
gt = VALUE #( ( id = 1 amount = 20 ) ( id = 2 amount = 5 ) ( id = 3 amount = 30 ) ).";

/// A report that has been run once. It ends with `WRITE gv.`, before any forms.
struct Report {
    text: String,
    client: Client,
    user: User,
    _sandbox: (Sandbox, Proxy),
}

impl Report {
    fn new(body: &str, forms: &str) -> Self {
        let text = format!("REPORT zr.\n{TYPES}\n{body}\nWRITE gv.\n{forms}");
        let (sandbox, proxy, user) = sources_behind_proxy(&[("zr.prog.abap", &text)], &[]);
        Self { text, client: user.client(&[]), user, _sandbox: (sandbox, proxy) }
    }

    fn line(&self, statement: &str) -> u32 {
        self.text.lines().position(|line| line == statement).unwrap() as u32 + 1
    }

    /// Asks at the last statement, of a traced run.
    fn ask(&mut self, mut question: Value) -> Value {
        question["stop_id"] = self.client.stop_in("zr", self.line("WRITE gv."))["stop_id"].take();
        question["retrace"] = true.into();
        self.client.call("release", json!({}));
        self.client.call("history", question)
    }

    fn origin(body: &str, forms: &str, name: &str) -> Value {
        Self::new(body, forms).ask(json!({"origin": name}))
    }
}

fn operands(decision: &Value) -> Vec<String> {
    let from = decision["from"].as_array().unwrap().iter();
    from.map(|operand| format!("{} = {}", operand["name"].as_str().unwrap(), operand["value"].as_str().unwrap()))
        .collect()
}

#[test]
fn a_check_that_drops_a_row_is_in_the_tree_with_the_part_that_settled_it() {
    let body = "LOOP AT gt INTO ls.\nCHECK ls-id > 0 AND ls-amount > 10.\ngv = gv + ls-amount.\nENDLOOP.";
    let result = Report::origin(body, "", "gv");
    let check = &result["origin"]["because"][0];
    assert_eq!((&check["outcome"], &check["condition"]), (&json!("false"), &json!("ls-amount > 10")), "{result:#}");
    assert_eq!(check["note"], "It kept line 9 from running.");
    assert_eq!(operands(check), ["LS-AMOUNT = 5"]);
    assert!(marked(&result).is_empty());
}

#[test]
fn an_early_return_a_short_loop_and_a_where_are_in_the_tree() {
    let form = "FORM f.\nIF gv_b = 0.\nRETURN.\nENDIF.\ngv = 1.\nENDFORM.";
    let result = Report::origin("PERFORM f.", form, "gv");
    let test = &node(&result, "RETURN.")["because"][0];
    assert_eq!((&test["statement"], &test["outcome"]), (&json!("IF gv_b = 0."), &json!("true")));

    let result = Report::origin("gv_b = 2.\nWHILE gv < gv_b.\ngv = gv + 1.\nENDWHILE.", "", "gv");
    let head = &result["origin"]["because"][0];
    assert_eq!(head["outcome"], "ended after pass 2");
    assert_eq!(operands(head), ["GV = 2", "GV_B = 2"]);

    let result = Report::origin("LOOP AT gt INTO ls WHERE id > gv_b + 7.\ngv = 1.\nENDLOOP.", "", "gv");
    assert_eq!(node(&result, "LOOP AT gt INTO ls WHERE id > gv_b + 7.")["outcome"], "made no pass");
}

#[test]
fn a_write_names_the_branches_and_the_exception_that_led_to_it() {
    let body = "IF gv_b = 1.\ngv = 1.\nELSEIF gv_b = 0.\nCASE gv_b.\nWHEN 5.\ngv = 2.\nWHEN OTHERS.\nTRY.\ngv_b = 1 / gv_b.\n\
                CATCH cx_sy_zerodivide.\ngv = 3.\nENDTRY.\nENDCASE.\nENDIF.";
    let result = Report::origin(body, "", "gv");
    let chain = std::iter::successors(result["origin"]["because"].get(0), |decision| decision["because"].get(0));
    let outcomes: Vec<_> =
        chain.map(|decision| (decision["line"].as_u64().unwrap(), decision["outcome"].as_str().unwrap())).collect();
    assert_eq!(outcomes, [(15, "raised an exception"), (10, "took line 13"), (9, "true"), (7, "false")], "{result:#}");
}

#[test]
fn a_write_through_a_field_symbol_and_an_exception_that_did_not_come_have_their_decisions() {
    let body = "IF gv_b = 1.\nREAD TABLE gt ASSIGNING FIELD-SYMBOL(<row>) INDEX 1.\n<row>-amount = 7.\nENDIF.\ngv = gt[ 1 ]-amount.";
    assert_eq!(node(&Report::origin(body, "", "gv"), "IF gv_b = 1.")["note"], "It kept line 8 from running.");

    let form =
        "FORM f RAISING cx_sy_zerodivide.\nIF gv_b = 1.\nRAISE EXCEPTION TYPE cx_sy_zerodivide.\nENDIF.\nENDFORM.";
    let mut report = Report::new("TRY.\nPERFORM f.", &format!("CATCH cx_sy_zerodivide.\nENDTRY.\n{form}"));
    assert_eq!(node(&report.ask(json!({"origin": "*"})), "IF gv_b = 1.")["outcome"], "false");
}

#[test]
fn red_is_kept_for_what_right_code_does_not_show() {
    let body = "APPEND VALUE #( id = 1 amount = 6 ) TO rt.\nDELETE rt WHERE amount = 0.";
    let result = Report::origin(body, "", "rt[ 1 ]-amount");
    assert_eq!((&result["origin"]["line"], marked(&result).len()), (&json!(7), 0), "{result:#}");

    let counter = Report::origin("ls = VALUE #( id = 1 ).\nls-amount = ls-amount + 1.\ngv = ls-amount.", "", "gv");
    assert!(marked(&counter).is_empty(), "{counter:#}");

    let checked = "READ TABLE gt INTO ls WITH KEY id = 9.\nIF sy-subrc <> 0.\ngv_b = 1.\nENDIF.\ngv = ls-amount.";
    assert!(marked(&Report::origin(checked, "", "gv")).is_empty());

    let subtotal = "DO 2 TIMES.\nLOOP AT gt INTO ls.\ngv_b = gv_b + ls-amount.\nENDLOOP.\ngv = gv_b.\nENDDO.";
    let result = Report::origin(subtotal, "", "gv");
    assert!(
        result["suspects"][0]["note"]
            .as_str()
            .unwrap()
            .starts_with("Carried over from the pass before: pass 2 of the loop at ZR:7 did not clear it.")
    );
    assert!(marked(&Report::origin(&subtotal.replace("DO 2 TIMES.", "DO 2 TIMES.\nCLEAR gv_b."), "", "gv")).is_empty());
}

#[test]
fn a_recorded_change_has_the_statement_across_which_it_came() {
    let counted = Report::origin("gv = 7.\nSELECT COUNT(*) FROM kna1 INTO gv WHERE kunnr = 'X'.", "", "gv");
    assert_eq!((&counted["origin"]["note"], marked(&counted).len()), (&json!("It comes from the database."), 0));

    let body = "FIELD-SYMBOLS <f> TYPE any.\nls-amount = 10.\nDATA(name) = `AMOUNT`.\nASSIGN COMPONENT name OF STRUCTURE ls TO <f>.\n<f> = 5.";
    let result = Report::origin(body, "", "ls-amount");
    assert_eq!(result["origin"]["statement"], "<f> = 5.", "{result:#}");
}

#[test]
fn a_line_that_did_not_run_names_the_decision_also_in_a_caller() {
    let mut report = Report::new(
        "LOOP AT gt INTO ls.\nIF ls-amount > 99.\nPERFORM f.\nELSEIF ls-id > 1.\ngv = 2.\nENDIF.\nENDLOOP.",
        "FORM f.\ngv = 1.\nENDFORM.",
    );
    let (never, twice) = (
        json!({"object": "zr", "line": report.line("gv = 1.")}),
        json!({"object": "zr", "line": report.line("gv = 2.")}),
    );
    report.client.run("zr");
    assert!(report.client.fails("history", json!({"why": never}), "not_found").contains("retrace=true"));

    let result = report.client.call("history", json!({"why": never, "retrace": true}));
    assert_eq!((&result["ran"], result.get("hint")), (&json!(0), None), "{result:#}");
    assert_eq!(result["because"][0]["note"], "It kept line 9 from running. This is the last of 3 times.");

    let result = report.client.call("history", json!({"why": twice}));
    assert_eq!((&result["ran"], &result["because"][0]["statement"]), (&json!(2), &json!("ELSEIF ls-id > 1.")));
    report.client.fails("history", json!({"why": {"object": "zr", "line": 2}}), "invalid_arguments");
    report.client.end();

    let mut screen = report.user.screen(&["zr"]);
    screen.see("REPORT zr").press("R").see("FINISHED").press(":reached 16\r").see("needs a trace").press("y");
    screen.see("did not run: gv = 1.").see("false: IF ls-amount > 99.").see("LS-AMOUNT = 30");
}

#[test]
fn a_missing_row_was_skipped_or_removed() {
    let body = "LOOP AT gt INTO ls.\nCHECK ls-amount > 10.\nAPPEND ls TO rt.\nENDLOOP.\nDELETE rt WHERE amount > 25.";
    let mut report = Report::new(body, "");
    let skipped = report.ask(json!({"missing": {"table": "rt", "where": "id = 2"}}));
    assert_eq!(skipped["because"].as_array().unwrap().len(), 1, "{skipped:#}");
    assert_eq!(operands(node(&skipped, "CHECK ls-amount > 10.")), ["LS-AMOUNT = 5"]);

    let removed = report.client.call("history", json!({"missing": {"table": "rt", "where": "id = 3"}}));
    assert_eq!(removed["because"].as_array().unwrap().len(), 1, "{removed:#}");
    assert_eq!(
        node(&removed, "DELETE rt WHERE amount > 25.")["note"],
        "Such a row had been added before this removed rows."
    );

    let never_there = report.client.call("history", json!({"missing": {"table": "rt", "where": "id = 9"}}));
    assert_eq!(never_there["because"], json!([]));
    report.client.fails("history", json!({"missing": {"table": "rt", "where": "id"}}), "invalid_arguments");
    report.client.end();

    let mut screen = report.user.screen(&["zr"]);
    screen.see("REPORT zr").press(":6\rbR").stands_at(6).press(":trace until 12\r").stands_at(12);
    screen.press(":table rt\r").see("1 row of TY").press(":missing id = 2\r").see("false: CHECK ls-amount > 10.");
}

#[test]
fn calls_are_listed_with_arguments_and_results_and_a_passed_test_has_an_origin() {
    let user = User::new();
    let mut client = user.client(&[]);
    let tests = client.call("run", json!({"tests": "zcl_orders", "wait_s": 50}))["tests"].take();
    let passed = tests.as_array().unwrap().iter().find(|test| test["state"] == "passed").unwrap();
    assert!(client.call("history", json!({"origin": passed["method"]}))["origin"]["statement"].is_string());

    client.call("history", json!({"origin": "mixed_order"}));
    let calls = client.call("history", json!({"calls": "total"}))["calls"].take();
    assert_eq!(
        (calls.as_array().unwrap().len(), &calls[0]["result"], &calls[0]["depth"]),
        (1, &json!("270.00"), &json!(1)),
        "{calls}"
    );
    client.end();

    let mut screen = user.screen(&["zcl_orders"]);
    screen.see("CLASS zcl_orders").press("T").see("1 failed").press("X").see("Left over");
    screen.press(":calls total\r").see("→ 270.00").press("\r").see("◀ 46");
}
