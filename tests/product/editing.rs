//! Changing source through MCP, and what each fault on the way leaves behind.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

const LOCALS: &str = "oo/classes/zcl_orders/includes/implementations";
const EDIT: [&str; 2] = ["--allow", "edit"];

fn fix() -> Value {
    json!({"object": "zcl_orders", "include": "implementations", "old": "    LOOP AT", "new": "    CLEAR cv_percent.\n    LOOP AT"})
}

fn undo() -> Value {
    json!({"object": "zcl_orders", "include": "implementations", "undo": true})
}

#[test]
fn an_edit_turns_the_test_green_in_sap_s_order_of_requests() {
    for release in ["7.58", "7.50"] {
        let (sandbox, proxy, user) = behind_proxy(&["--release", release]);
        let mut client = user.client(&EDIT);
        assert_eq!(client.call("run", json!({"tests": "zcl_orders", "wait_s": 50}))["summary"], "1 failed, 2 passed");
        proxy.forget();
        let edited = client.call("edit_source", fix());
        assert_eq!((&edited["activated"], &edited["messages"]), (&json!(true), &json!([])));

        let all = proxy.requests("");
        let place = |text: &str| all.iter().position(|request| request.head.contains(text)).unwrap();
        let order = ["/checkruns", "_action=LOCK", "PUT ", "_action=UNLOCK", "method=activate"].map(place);
        assert!(order.is_sorted() && all[order[1]..order[2]].iter().any(|request| request.has("version=inactive")));
        let again = client.call("run", json!({"wait_s": 50}));
        assert_eq!(again["since_fix"], "MIXED_ORDER passes now. Now: 3 passed.");
        client.end();
        sandbox.await_nothing_left();
    }
}

#[test]
fn a_fault_at_any_request_leaves_no_lock_loses_no_text_and_repeats_no_write() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let before = sandbox.source(LOCALS, "active");
    let mut client = user.client(&EDIT);
    let faults: [fn() -> Verdict; 4] = [
        || Verdict::DropRequest,
        || Verdict::DropAnswer,
        || Verdict::Answer(Answer::page(500, "Internal Server Error")),
        || Verdict::Answer(Answer::exception(403, "", "No authorization")),
    ];
    let mut failures = 0;
    for fault in faults {
        for faulty in 0.. {
            let seen = Arc::new(AtomicUsize::new(0));
            let counted = seen.clone();
            proxy.forget();
            proxy.rule(move |_| if counted.fetch_add(1, Ordering::SeqCst) == faulty { fault() } else { Verdict::Pass });
            let outcome = client.attempt("edit_source", fix());
            proxy.rule(|_| Verdict::Pass);
            let case =
                format!("{:?}: {outcome:?}", proxy.requests("").get(faulty).map(|request| request.head.lines().next()));
            assert_eq!(sandbox.status()["locks"], json!([]), "{case}");
            assert!(proxy.count("PUT ") <= 1 && proxy.count("method=activate") <= 1, "{case}");

            let [active, inactive] = ["active", "inactive"].map(|version| sandbox.source(LOCALS, version));
            let said = outcome.clone().unwrap_or_else(|failure| failure).to_string();
            if outcome.as_ref().is_ok_and(|result| result["activated"] == true) {
                assert!(active.contains("CLEAR cv_percent."), "{case}");
            } else {
                failures += 1;
                assert!(active == before || said.contains("not known whether it is active"), "{case}");
                assert!(inactive == before || said.contains("written"), "{case}");
                if proxy.count("_action=LOCK") > 0 {
                    let end = said.find(".ai.abap").unwrap_or_else(|| panic!("{case}")) + ".ai.abap".len();
                    let file = &said[said.find(user.home().to_str().unwrap()).unwrap()..end];
                    assert!(std::fs::read_to_string(file).unwrap().contains("CLEAR cv_percent."), "{case}");
                }
            }
            if inactive != before {
                assert_eq!(client.call("edit_source", undo())["activated"], true, "{case}");
                assert_eq!(sandbox.source(LOCALS, "inactive"), before, "{case}");
            }
            if seen.load(Ordering::SeqCst) <= faulty {
                break;
            }
        }
    }
    assert!(failures > 20, "{failures}");
}

#[test]
fn a_write_whose_answer_is_lost_is_checked_by_reading() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&EDIT);
    proxy.next("PUT ", vec![Verdict::DropRequest, Verdict::DropAnswer]);
    assert!(client.fails("edit_source", fix(), "unreachable").starts_with("Nothing was written."));
    assert_eq!(client.call("edit_source", fix())["activated"], true);
    assert_eq!((proxy.count("PUT "), sandbox.status()["writes"].clone()), (2, json!(1)));
}

#[test]
fn a_lost_write_that_changes_only_blanks_is_not_taken_for_done() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&EDIT);
    for (old, new) in [("`Müller & Söhne`", "`Müller  & Söhne`"), ("  METHOD total.", "METHOD total.")] {
        proxy.next("PUT ", vec![Verdict::DropRequest]);
        client.fails("edit_source", json!({"object": "zcl_orders", "old": old, "new": new}), "unreachable");
    }
}

#[test]
fn an_undo_that_is_not_activated_can_be_made_again() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let before = sandbox.source(LOCALS, "active");
    let mut client = user.client(&EDIT);
    client.call("edit_source", fix());
    proxy.next("method=activate", vec![Verdict::Answer(Answer::exception(403, "", "Locked"))]);
    assert_eq!(client.call("edit_source", undo())["activated"], false);
    assert_eq!(client.call("edit_source", undo())["activated"], true);
    assert_eq!(sandbox.source(LOCALS, "active"), before);
}

#[test]
fn another_text_that_becomes_active_is_not_taken_for_the_fix() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let is_activated = Arc::new(std::sync::atomic::AtomicBool::new(false));
    proxy.rule(move |request| {
        let is_after = is_activated.fetch_or(request.has("method=activate"), Ordering::SeqCst);
        if is_after { Verdict::replace("CLEAR cv_percent.", "cv_percent = 1.") } else { Verdict::Pass }
    });
    let mut client = user.client(&EDIT);
    let result = client.call("edit_source", fix());
    assert!(result["activated"] == false && result["note"].as_str().unwrap().contains("somebody else has saved"));
    assert!(client.fails("edit_source", undo(), "refused").contains("has changed since the fix"));
}

#[test]
fn somebody_s_inactive_version_of_any_include_stops_an_edit() {
    let (sandbox, proxy, colleague) = behind_proxy(&[]);
    proxy.on("method=activate", || Verdict::Answer(Answer::new(200, "application/xml", "")));
    let unfinished = json!({"object": "zcl_orders", "include": "tests", "old": "'15.00'", "new": "'16.00'"});
    let silent = colleague.with("SAP_USER", "tester").client(&EDIT).call("edit_source", unfinished);
    assert!(silent["activated"] == false && silent["note"].as_str().unwrap().contains("The old text is active"));

    let user = User::of(&sandbox.url);
    let message = user.client(&EDIT).fails("edit_source", fix(), "refused");
    assert!(message.starts_with("ZCL_ORDERS (tests) has an inactive version that differs"), "{message}");
    assert_eq!(sandbox.status()["writes"], 1);
}

#[test]
fn of_the_objects_that_sap_proposes_only_the_edited_one_is_activated() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let entry = |path: &str| {
        format!("<entry><object><ref uri=\"/sap/bc/adt/{path}\" name=\"X\"/></object><transport/></entry>")
    };
    let list = format!("<inactiveObjects>{}{}</inactiveObjects>", entry(LOCALS), entry("oo/classes/zcl_orders_old"));
    proxy.next("preauditRequested=true", vec![Verdict::Answer(Answer::new(200, "application/xml", &list))]);
    assert_eq!(user.client(&EDIT).call("edit_source", fix())["activated"], true);
    let [second] = &proxy.requests("preauditRequested=false")[..] else { panic!() };
    assert!(second.has(LOCALS) && !second.has("zcl_orders_old"));
}

#[test]
fn a_transport_request_is_the_holder_or_a_chosen_one() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&EDIT);
    let edit = |object: &str, transport: &str| json!({"object": object, "old": format!("{object} IMPLEMENTATION."), "new": format!("{object} IMPLEMENTATION. \" a"), "transport": transport});
    assert!(
        client
            .fails("edit_source", edit("zcl_stock", ""), "invalid_arguments")
            .contains("SBXK900003 (Stock: reserves)")
    );
    assert!(
        client.fails("edit_source", edit("zcl_stock_count", "SBXK900003"), "invalid_arguments").contains("held by")
    );
    assert_eq!(client.call("edit_source", edit("zcl_stock_count", ""))["transport"], "SBXK900001");
    assert_eq!(client.call("edit_source", edit("zcl_stock", " sbxk900003"))["transport"], "SBXK900003");

    // The lock has the last word on whether a request is needed.
    proxy.on("/transportchecks", || Verdict::replace("<RECORDING>X</RECORDING>", "<RECORDING/>"));
    assert!(client.fails("edit_source", edit("zcl_stock_fixed", ""), "refused").contains("SAP would create one"));
    assert_eq!(sandbox.status()["transports"].as_object().unwrap().len(), 2);
}

#[test]
fn what_must_not_be_written_is_refused_with_its_cause() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut below = user.client(&["--allow", "change"]);
    assert!(below.fails("edit_source", fix(), "not_allowed").contains("--allow edit"));
    below.end();

    let mut client = user.client(&EDIT);
    let edit = |old: &str, new: &str| json!({"object": "zcl_orders", "old": old, "new": new});
    assert!(client.fails("edit_source", edit("rv_total", "x"), "invalid_arguments").contains("at lines 24 and 52"));
    assert!(client.fails("edit_source", edit("no such text", "x"), "invalid_arguments").contains("is not in"));
    assert!(client.fails("edit_source", edit("'CABLE'", &"x".repeat(300)), "invalid_arguments").contains("255"));
    let broken = client.call("edit_source", edit("rv_total +=", "rv_totl +="));
    assert_eq!((&broken["activated"], &broken["messages"][0]["line"]), (&json!(false), &json!(52)));
    assert_eq!(broken["messages"][0]["severity"], "error");
    client.stop_in("zcl_orders", 52);
    assert!(client.fails("edit_source", fix(), "busy").contains("Release it first"));
    assert_eq!((sandbox.status()["writes"].clone(), sandbox.status()["runs"].clone()), (json!(0), json!(1)));
}

#[test]
fn the_sandbox_never_writes_to_a_source_folder() {
    let (sandbox, folder) = Sandbox::with_class("zcl_own", "out->write( 1 ).");
    let user = folder.logging_on_to(&sandbox.url);
    let mut client = user.client(&EDIT);
    client.call("edit_source", json!({"object": "zcl_own", "old": "( 1 )", "new": "( 2 )"}));
    assert_eq!(client.run("zcl_own")["output"].as_str().unwrap().trim(), "2");
    assert!(std::fs::read_to_string(user.file("zcl_own.clas.abap").unwrap()).unwrap().contains("( 1 )"));
}
