//! Input that could take all memory, or all day.

use crate::support::*;

#[test]
fn an_object_that_points_at_itself_is_shown_as_a_cycle() {
    let attributes: String = (1..=20).map(|number| format!("DATA mo_{number} TYPE REF TO lcl_knot.\n")).collect();
    let ties: String = (1..=20).map(|number| format!("go_knot->mo_{number} = go_knot.\n")).collect();
    let report = format!(
        "REPORT zknot.\nCLASS lcl_knot DEFINITION.\nPUBLIC SECTION.\n{attributes}ENDCLASS.\nSTART-OF-SELECTION.\n\
         DATA(go_knot) = NEW lcl_knot( ).\n{ties}WRITE 1."
    );
    let (_sandbox, proxy, user) = sources_behind_proxy(&[("zknot.prog.abap", &report)], &[]);
    let mut client = user.client(&[]);
    client.stop_in("zknot", 47);
    proxy.forget();
    let knot = client.call("variables", json!({"names": ["go_knot"], "depth": 5}))["variables"][0].clone();
    let attributes = knot["children"].as_array().unwrap();
    assert_eq!(attributes.len(), 20);
    for attribute in attributes {
        assert_eq!((&attribute["cycle_to"], attribute.get("children")), (&json!("GO_KNOT"), None));
    }
    assert!(proxy.count("") <= 2);
}

#[test]
fn a_history_that_is_filled_past_its_limit_forgets_its_oldest_stops() {
    let body =
        "DATA lv_text TYPE string.\nDO 100000 TIMES.\nlv_text = |@@{ sy-index }|.\nlv_text = |{ sy-index }@@|.\nENDDO.";
    let (_sandbox, proxy, user) = sources_behind_proxy(&[("zcl_heavy.clas.abap", &class("zcl_heavy", body))], &[]);
    // With 100 KB for each of its values, the trace reads 100 MB, and would keep three times that.
    proxy.on("debugger/batch", || {
        Verdict::Rewrite(Box::new(|answer| answer.body = answer.body.replace("@@", &"x".repeat(100_000))))
    });
    let mut client = user.client(&[]);
    let first = client.stop_in("zcl_heavy", 8)["stop_id"].clone();
    let mut traced = 0;
    while traced < 1_500 {
        traced += client.call("history", json!({"trace": {"steps": 250}}))["traced"].as_u64().unwrap();
    }
    client.fails("variables", json!({"stop_id": first, "names": ["lv_text"]}), "stale_stop");
    assert_eq!(client.value("sy-index"), (traced / 3).to_string());
    // The limit is 100 MiB for a release build. Its code takes less than 30, and that of this build far more.
    #[cfg(target_os = "linux")]
    {
        let data = peak_memory(client.process.id()) - memory(client.process.id(), "RssFile:");
        assert!(data < 70, "{data} MiB");
    }
}

#[test]
fn one_of_300_breakpoints_can_be_disabled() {
    let (sandbox, _folder) = Sandbox::with_class("zcl_long", &"out->write( 1 ).\n".repeat(301));
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    for first in (7..307).step_by(30) {
        let lines: Vec<_> = (first..first + 30).map(|line| json!({"object": "zcl_long", "line": line})).collect();
        client.call("set_breakpoints", json!({"breakpoints": lines}));
    }
    let one_more = json!({"breakpoints": [{"object": "zcl_long", "line": 307}]});
    assert!(client.attempt("set_breakpoints", one_more).unwrap_err().to_string().contains("at most 300"));
    client.set(json!({"object": "zcl_long", "line": 7, "enabled": false}));
    assert_eq!(client.run("zcl_long")["location"]["line"], 8);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_not_taken_for_a_recording() {
    let user = User::new();
    assert!(std::process::Command::new("mkfifo").arg(user.home().join("pipe.abaprun")).status().unwrap().success());
    let mut screen = user.screen(&[]);
    screen.stop_in("ycl_demo01", 29).press(":compare pipe.abaprun\r").see("or is larger than the limit of");
}
