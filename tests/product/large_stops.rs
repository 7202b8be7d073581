//! Stops that would be megabytes each: thousands of globals, and very deep stacks.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::support::*;

/// The size of the largest answer since it was last taken.
fn largest_answer(proxy: &Proxy, padding: usize) -> Arc<Mutex<usize>> {
    let largest = Arc::new(Mutex::new(0));
    let noted = largest.clone();
    proxy.on("/debugger/batch", move || {
        let noted = noted.clone();
        Verdict::Rewrite(Box::new(move |answer| {
            answer.body = answer.body.replace("</dbg:stack>", &format!("<!--{}--></dbg:stack>", " ".repeat(padding)));
            let mut largest = noted.lock();
            *largest = answer.body.len().max(*largest);
        }))
    });
    largest
}

#[test]
fn among_2000_globals_a_step_reads_those_nearby_in_one_request() {
    let (_sandbox, proxy, user) = sources_behind_proxy(&[("zbig.prog.abap", &report_with_2000_globals())], &[]);
    let mut client = user.client(&[]);
    assert_eq!(names_and_values(&client.stop_in("zbig", 2_013)["variables"])["GV_9"], "10");
    client.step("over");
    let largest = largest_answer(&proxy, 0);
    proxy.forget();
    let stop = client.step("over");
    assert_eq!(
        (&stop["changed"], &stop["uses"]),
        (&json!([{"name": "GV_11", "old": "0", "value": "12"}]), &json!({"GV_12": "0"}))
    );
    assert!(proxy.count("") == 1 && *largest.lock() < 50_000, "{} bytes", largest.lock());

    assert_eq!(client.call("history", json!({"trace": {"steps": 100}}))["traced"], 100);
    assert!(*largest.lock() < 2 << 20);
    for number in [12, 40, 111] {
        let changes = &client.call("history", json!({"variable": format!("gv_{number}")}))["changes"];
        assert_eq!((&changes[0]["line"], changes[0].get("or_later")), (&json!(2_003 + number), None), "{changes}");
    }

    let far = client.call("step", json!({"action": "run_to", "line": 2_303, "stop_id": client.stop_id}));
    assert_eq!((&far["location"]["line"], client.value("gv_1500")), (&json!(2_303), json!("0")));
    assert_eq!(names_and_values(&client.step("into")["variables"])["GV_1999"], "0");
    assert!(*largest.lock() < 2 << 20);
    client.end();

    let mut screen = user.screen(&["zbig"]);
    screen.press("R").stands_at(2_013).see("Globals nearby").press("n").stands_at(2_014).see("GV_10 11 ← 0");
    proxy.forget();
    screen.press("n").stands_at(2_015).see("GV_11 12 ← 0");
    assert_eq!(proxy.count(""), 1);
}

const COUNTING: &str = "DATA lv_sum TYPE i.\nDO 1000 TIMES.\nlv_sum += 1.\nENDDO.";

#[test]
fn batches_are_sized_by_their_bytes() {
    let (_sandbox, proxy, user) = sources_behind_proxy(&[("zcl_deep.clas.abap", &class("zcl_deep", COUNTING))], &[]);
    // This is about the size of a stack of 5,000 frames.
    let largest = largest_answer(&proxy, 2 << 20);
    let mut client = user.client(&[]);
    client.stop_in("zcl_deep", 8);
    assert_eq!(client.call("history", json!({"trace": {"steps": 70}}))["traced"], 70);
    assert!(*largest.lock() < 5 << 20);
}

#[test]
fn steps_that_run_into_huge_values_are_all_kept() {
    let (_sandbox, proxy, user) = sources_behind_proxy(&[("zcl_wide.clas.abap", &class("zcl_wide", COUNTING))], &[]);
    proxy.rule(|request| match request.body.matches("method=step").count() {
        40 => Verdict::Rewrite(Box::new(|answer| {
            answer.body = answer.body.replace("<HIERARCHIES>", &format!("<!--{}--><HIERARCHIES>", " ".repeat(2 << 20)));
        })),
        _ => Verdict::Pass,
    });
    let mut client = user.client(&[]);
    client.stop_in("zcl_wide", 8);
    let traced = client.call("history", json!({"trace": {"steps": 100}}));
    assert_eq!([&traced["traced"], &traced["total_stops"]], [100, 101]);
    assert!(proxy.requests("").iter().any(|request| request.body.matches("method=step").count() == 40));
}

#[test]
fn a_run_that_is_5000_calls_deep_is_stopped_and_stepped() {
    let report = "REPORT zdeep.\nPERFORM down USING 5000.\nFORM down USING pv_left TYPE i.\nDATA(lv_next) = pv_left - 1.\n\
                  IF lv_next > 0.\nPERFORM down USING lv_next.\nELSE.\nWRITE 'bottom'.\nENDIF.\nENDFORM.";
    let (sandbox, _folder) = Sandbox::with_sources(&[("zdeep.prog.abap", report)], &[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zdeep", 8);
    let caller = client.call("variables", json!({"names": ["pv_left"], "frame": 4_999}));
    assert_eq!(caller["variables"][0]["value"], "5000");
    assert_eq!(client.call("history", json!({"trace": {"steps": 5}}))["traced"], 5);
    assert_eq!(client.step("continue")["output"].as_str().unwrap().trim(), "bottom");
}
