//! Variables as real systems spell them, and answers with something odd or missing in them.

use crate::support::*;

const REFERENCES: &str = "TYPES: BEGIN OF ty_row, id TYPE i, name TYPE string, END OF ty_row.
TYPES ty_rows TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY.
DATA lo_none TYPE REF TO zcl_refs.
DATA lr_none TYPE REF TO ty_row.
DATA(lt_rows) = VALUE ty_rows( ( id = 1 name = `one` ) ( id = 2 name = `two` ) ( id = 3 name = `three` ) ).
DATA(ls_row) = lt_rows[ 2 ].
DATA(lr_row) = REF #( ls_row ).
DATA(lr_rows) = REF #( lt_rows ).
DATA(lr_ref) = REF #( lr_row ).
DATA(lv_long) = `0123456789`.
DO 5 TIMES. lv_long = |{ lv_long }{ lv_long }|. ENDDO.
out->write( 1 ).";

fn stopped() -> (Sandbox, Proxy, User, Client) {
    let (sandbox, proxy, user) = sources_behind_proxy(&[("zcl_refs.clas.abap", &class("zcl_refs", REFERENCES))], &[]);
    let mut client = user.client(&[]);
    client.stop_in("zcl_refs", 18);
    (sandbox, proxy, user, client)
}

fn paths_and_values(variable: &Value, found: &mut Vec<(String, Value)>) {
    found.push((variable["name"].as_str().unwrap().into(), variable["value"].clone()));
    for child in variable["children"].as_array().into_iter().flatten() {
        paths_and_values(child, found);
    }
}

#[test]
fn every_path_that_is_shown_is_abap_and_can_be_asked_for_again() {
    let (_sandbox, _proxy, _user, mut client) = stopped();
    let names = ["lo_none", "lr_none", "lr_row", "lr_rows", "lr_ref"];
    let read = client.call("variables", json!({"names": names, "depth": 3}));
    let mut shown = Vec::new();
    for variable in read["variables"].as_array().unwrap() {
        paths_and_values(variable, &mut shown);
    }
    for (path, value) in [
        ("LO_NONE", "(initial)"),
        ("LR_NONE", "(initial)"),
        ("LR_ROW->*", "{2, two}"),
        ("LR_ROW->ID", "2"),
        ("LR_ROWS->*[3]-NAME", "three"),
        ("LR_REF->*->*", "{2, two}"),
    ] {
        assert!(shown.contains(&(path.into(), value.into())), "{path}: {shown:?}");
    }
    assert_eq!(read["variables"][0]["type"], "ZCL_REFS");
    // At a new stop nothing of this has been read, so SAP itself must know each path.
    client.call("release", json!({}));
    client.run("zcl_refs");
    for (path, value) in shown.into_iter().rev() {
        assert_eq!(client.value(&path), value, "{path}");
    }
}

/// Takes the entries with these ids out of every answer.
fn without(ids: &'static [&str]) -> Verdict {
    Verdict::Rewrite(Box::new(move |answer| {
        for id in ids {
            while let Some(start) = answer.body.find(&format!("<STPDA_ADT_VARIABLE><ID>{id}</ID>")) {
                let (_, rest) = answer.body[start..].split_once("</STPDA_ADT_VARIABLE>").unwrap();
                answer.body = format!("{}{rest}", &answer.body[..start]);
            }
        }
    }))
}

#[test]
fn one_missing_entry_hides_no_other() {
    let (_sandbox, proxy, _user, mut client) = stopped();
    let all = json!([{"index": 1, "values": ["1", "one"]}, {"index": 2, "values": ["2", "two"]}]);
    for ids in [&["LT_ROWS[1]"][..], &["LT_ROWS[1]", "LT_ROWS[2]"], &["LT_ROWS[1]-ID"]] {
        proxy.on("", move || without(ids));
        assert_eq!(client.call("table", json!({"name": "lt_rows", "count": 2}))["rows"], all, "{ids:?}");
    }

    proxy.rule(|request| {
        if request.has("getVariableData") {
            Verdict::replace("<field path=\"ID\"><value>2 </value></field>", "")
        } else {
            without(&["LT_ROWS[1]", "LT_ROWS[1]-ID", "LT_ROWS[1]-NAME", "LT_ROWS[3]-ID"])
        }
    });
    let read = client.call("table", json!({"name": "lt_rows", "from": 2}));
    assert_eq!(read["rows"], json!([{"index": 2, "values": ["2", "two"]}, {"index": 3, "values": [null, "three"]}]));
    assert!(read["warnings"].to_string().contains("lacks values of LT_ROWS, the first in row 3"), "{read}");
    let rows = &client.call("variables", json!({"names": ["lt_rows"]}))["variables"][0]["children"];
    assert_eq!(names_and_values(rows)["LT_ROWS[2]"], "{2, two}");
}

#[test]
fn a_character_that_xml_forbids_spoils_only_itself() {
    let (_sandbox, proxy, user, mut client) = stopped();
    proxy.on("", || Verdict::replace(">two<", ">t&#0;w&#xD800;o&#1;&#x41;<"));
    client.call("release", json!({}));
    let in_view = names_and_values(&client.run("zcl_refs")["variables"]);
    assert_eq!([&in_view["LS_ROW"], &in_view["LO_NONE"]], ["{2, t␀w\u{fffd}o␁A}", "(initial)"]);
    assert_eq!(client.call("table", json!({"name": "lt_rows", "where": "␀"}))["rows"][0]["index"], 2);
    client.end();

    let mut screen = user.screen(&["zcl_refs", "--mcp-listen", "0"]);
    screen.press("R").stands_at(18);
    let read = user.client(&["--tools", "adt-api"]).call("debuggerChildVariables", json!({"parent": ["LS_ROW"]}));
    assert_eq!(read["result"]["variables"][1]["VALUE"], "t␀w\u{fffd}o␁A");
}

#[test]
fn a_value_that_the_system_does_not_give_uncut_is_shown_cut_and_says_so() {
    let refusals: [fn() -> Verdict; 4] = [
        || Verdict::Answer(Answer::exception(400, "", "Unknown method")),
        || Verdict::Answer(Answer::new(200, "text/plain", "")),
        || Verdict::Answer(Answer::new(200, "application/xml", &"<dbg:value/>".repeat(40))),
        || Verdict::Rewrite(Box::new(|answer| answer.body.truncate(255))),
    ];
    for refusal in refusals {
        let (_sandbox, proxy, _user, mut client) = stopped();
        assert_eq!(client.value("lv_long"), "0123456789".repeat(32));
        proxy.on("getVariableValue", refusal);
        let read = client.call("variables", json!({"names": ["lv_long"]}));
        assert_eq!(read["variables"][0]["value"], format!("{}01234…", "0123456789".repeat(25)));
        assert!(read["warnings"][0].as_str().unwrap().contains("gives no uncut values"), "{read}");
    }
}

#[test]
fn rows_come_by_their_ids_however_a_page_fails() {
    let failures: [fn() -> Verdict; 5] = [
        || Verdict::Answer(Answer::page(403, "Blocked")),
        || Verdict::Answer(Answer::page(500, "Error")),
        || Verdict::Answer(Answer::new(200, "text/plain", "")),
        || Verdict::replace("index=\"2\"", "index=\"0\""),
        || Verdict::replace("tableLine", "line"),
    ];
    for failure in failures {
        let (_sandbox, proxy, _user, mut client) = stopped();
        proxy.on("getVariableData", failure);
        let read = client.call("table", json!({"name": "lt_rows"}));
        assert_eq!(read["rows"][1], json!({"index": 2, "values": ["2", "two"]}));
        assert!(read["warnings"][0].as_str().unwrap().contains("gives no table pages"), "{read}");
        assert!(client.call("table", json!({"name": "lt_rows"})).get("warnings").is_none());
        assert_eq!(proxy.count("getVariableData"), 1);
    }
}

#[test]
fn a_page_that_has_cost_a_run_is_not_asked_for_again() {
    let (_sandbox, proxy, _user, mut client) = stopped();
    let is_dead = std::sync::atomic::AtomicBool::new(false);
    proxy.rule(move |request| {
        if request.has("getVariableData") {
            is_dead.store(true, std::sync::atomic::Ordering::SeqCst);
            return Verdict::Answer(Answer::page(500, "Application Server Error"));
        }
        if request.has("getChildVariables") && is_dead.swap(false, std::sync::atomic::Ordering::SeqCst) {
            Verdict::Answer(Answer::exception(500, "noSessionAttached", ""))
        } else {
            Verdict::Pass
        }
    });
    client.fails("table", json!({"name": "lt_rows"}), "lost");
    eventually(|| "the next run".into(), || client.attempt("run", json!({})).ok());
    assert_eq!(client.call("table", json!({"name": "lt_rows"}))["rows"][2]["values"], json!(["3", "three"]));
    assert_eq!(proxy.count("getVariableData"), 1);
}

#[test]
fn a_run_is_not_moved_past_a_breakpoint_that_could_not_be_armed() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    proxy.on("debugger/breakpoints", || Verdict::Answer(Answer::page(500, "Internal Server Error")));
    client.fails("set_breakpoints", json!({"breakpoints": [{"object": "ycl_demo01", "line": 35}]}), "refused");
    let failure = client.attempt("step", json!({"action": "continue", "stop_id": client.stop_id})).unwrap_err();
    assert!(failure.to_string().contains("The run was not moved"), "{failure}");
    assert_eq!(proxy.count("stepContinue"), 0);

    proxy.on("debugger/breakpoints", || Verdict::Pass);
    client.set(json!({"object": "ycl_demo01", "line": 29, "enabled": false}));
    assert_eq!(client.step("continue")["location"]["line"], 35);
}
