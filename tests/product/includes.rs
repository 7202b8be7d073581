//! Sources that SAP names in other ways: includes with their main program, enhancements, and screens.

use crate::support::*;

const INCLUDE: &str = "programs/includes/zdemo_report_list/source/main";

/// `request` with `from` replaced wherever it stands.
fn respelled(request: &Request, from: &str, to: &str) -> Request {
    let body = request.body.replace(from, to);
    let length = |body: &str| format!("content-length: {}\r\n", body.len());
    Request { head: request.head.replace(from, to).replace(&length(&request.body), &length(&body)), body }
}

#[test]
fn a_system_that_wants_the_main_program_gets_it_from_breakpoints_steps_and_reads() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.rule(|request| {
        let lacks_context = request.has(INCLUDE) && !request.has("context=");
        if lacks_context && request.head.starts_with("GET") {
            return Verdict::Answer(Answer::exception(400, "", "The main program is missing"));
        }
        let bare_breakpoint = respelled(request, "_list/source/main#", "_lost/source/main#");
        Verdict::Forward(respelled(&bare_breakpoint, "_list%2Fsource%2Fmain%23", "_lost%2Fsource%2Fmain%23"))
    });
    let mut client = user.client(&["--allow", "change"]);
    assert_eq!(client.call("read_source", json!({"object": "zdemo_report_list"}))["total_lines"], 15);
    assert_eq!(client.stop_in("zdemo_report", 10)["location"]["object"], "ZDEMO_REPORT");
    let mut go = |action: &str, line: u32| {
        let arguments =
            json!({"action": action, "object": "zdemo_report_list", "line": line, "stop_id": client.stop_id});
        assert_eq!(client.call("step", arguments)["location"]["line"], line);
    };
    go("run_to", 13);
    go("jump_to", 12);
    assert_eq!(client.set(json!({"object": "zdemo_report_list", "line": 13}))["state"], "armed");
    assert_eq!(client.step("continue")["reason"], "breakpoint");
    assert_eq!((proxy.count("stepRunToLine"), proxy.count("stepJumpToLine")), (1, 1));
}

#[test]
fn a_system_that_takes_only_the_workbench_spelling_gets_that() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let workbench =
        format!("vit/wb/object_type/progi%20%20/object_name/{:40}{:40}", "ZDEMO_REPORT", "ZDEMO_REPORT_LIST")
            .replace(' ', "%20");
    proxy.rule(move |request| {
        if !request.has("/debugger/breakpoints") {
            return Verdict::Pass;
        }
        Verdict::Forward(respelled(
            &respelled(request, INCLUDE, "programs/includes/none/source/main"),
            &workbench,
            INCLUDE,
        ))
    });
    let mut client = user.client(&[]);
    assert_eq!(client.set(json!({"object": "zdemo_report_list", "line": 1}))["state"], "refused");
    assert_eq!(client.set(json!({"object": "zdemo_report_list", "line": 12}))["state"], "armed");
    assert_eq!(client.run("zdemo_report")["location"]["line"], 12);
    client.step("over");
    proxy.forget();
    client.step("over");
    assert_eq!(proxy.count("/debugger/breakpoints"), 0, "the refused line is tried again with every step");
}

#[test]
fn enhancements_and_sources_of_unknown_kinds_open_and_take_breakpoints() {
    for (folder, kind) in [("enhancements/enhoxhh", "ENHO/XHH"), ("things/of_tomorrow", "NEW/ONE")] {
        let (_sandbox, proxy, user) = behind_proxy(&[]);
        let (real, shown) = ("programs/includes/zdemo_report_list", format!("{folder}/zdemo_report_list"));
        let source = format!("/sap/bc/adt/{shown}/source/main");
        proxy.rule(move |request| {
            let shown = shown.clone();
            Verdict::Translate(
                respelled(request, &shown, real),
                Box::new(move |answer| answer.body = answer.body.replace(real, &shown).replace("PROG/I", kind)),
            )
        });
        let mut client = user.client(&[]);
        let object = if kind == "ENHO/XHH" { "zdemo_report_list" } else { &source };
        assert_eq!(client.call("read_source", json!({"object": object}))["uri"], source);
        assert_eq!(client.set(json!({"object": object, "line": 12}))["state"], "armed");
        let stop = client.run("zdemo_report");
        assert_eq!(stop["location"]["uri"], format!("{source}#start=12"));
        assert!(stop["source"].as_str().unwrap().contains("12> gv_lines += 1."));
        client.end();
        assert_eq!(user.client(&[]).call("status", json!({}))["breakpoints"][0]["uri"], format!("{source}#start=12"));
    }
}

#[test]
fn a_frame_with_no_source_shows_its_include_and_line() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    const SCREEN: &str = r#"<stackEntry stackPosition="1" stackType="DYNP" programName="ZSAPMV45" includeName="0100" line="6" eventName="PAI" systemProgram="false" uri="/sap/bc/adt/vit/wb/object_type/progps/object_name/X#start=6"/></dbg:stack>"#;
    proxy.on("getStack", || Verdict::replace("</dbg:stack>", SCREEN));
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    let frame = client.call("stack", json!({}))["frames"].as_array().unwrap().last().unwrap().clone();
    assert_eq!([&frame["object"], &frame["include"], &frame["line"]], [&json!("ZSAPMV45"), &json!("0100"), &json!(6)]);
    client.end();
    user.screen(&["ycl_demo01"]).press("R").stands_at(29).see("PAI ZSAPMV45 0100:6");
}
