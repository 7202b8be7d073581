//! Every feature reads a statement in the same way, however it is written.

use crate::support::*;

fn report(lines: &str) -> (Sandbox, User) {
    let text = format!("REPORT zodd.\n{lines}\n");
    let (sandbox, folder) = Sandbox::with_sources(&[("zodd.prog.abap", &text)], &[]);
    let user = folder.logging_on_to(&sandbox.url);
    (sandbox, user)
}

#[test]
fn a_report_with_no_event_stops_at_a_statement_after_any_directive() {
    let (_sandbox, user) = report(
        "CLASS cl_abap_char_utilities DEFINITION LOAD.\nCLASS lcl_a DEFINITION DEFERRED.\nTYPE-POOLS abap.\n\
         DATA gv_a TYPE i.\ngv_a = 1.\nWRITE gv_a.",
    );
    let mut client = user.client(&[]);
    client.set(json!({"statement": "WRITE"}));

    let stop = client.run("zodd");
    assert_eq!((&stop["reason"], &stop["location"]["line"]), (&json!("statement"), &json!(7)), "{stop}");
}

#[test]
fn a_breakpoint_on_a_form_is_armed_after_all_that_it_declares() {
    let (_sandbox, user) = report(
        "DATA gv_a TYPE i.\nPERFORM: with_ranges, with_structure, with_macro.\n\
         FORM with_ranges.\nRANGES lr_a FOR gv_a.\ngv_a = 1.\nENDFORM.\n\
         FORM with_structure.\nDATA BEGIN OF ls_a.\nINCLUDE STRUCTURE kna1.\nDATA END OF ls_a.\ngv_a = 2.\nENDFORM.\n\
         FORM with_macro.\nDEFINE set_a.\ngv_a = &1.\nEND-OF-DEFINITION.\nset_a 3.\nENDFORM.",
    );
    let mut client = user.client(&[]);
    for (form, line) in [("with_ranges", 6), ("with_structure", 12), ("with_macro", 18)] {
        let breakpoint = client.set(json!({"object": "zodd", "method": form}));
        assert_eq!(
            (&breakpoint["state"], &breakpoint["at"]),
            (&json!("armed"), &json!(format!("ZODD:{line}"))),
            "{breakpoint}"
        );
    }

    let stops = [client.run("zodd"), client.step("continue"), client.step("continue")];
    assert_eq!(stops.map(|stop| stop["location"]["line"].clone()), [6, 12, 18]);
}

#[test]
fn a_header_line_and_a_second_target_are_written_for_every_feature() {
    let (_sandbox, user) = report(
        "PERFORM run.\nFORM run.\nDATA: gt TYPE i OCCURS 0 WITH HEADER LINE, lv_a TYPE i, lv_b TYPE i.\n\
         gt = 4.\nAPPEND gt.\nIF gt > 0.\nlv_a = lv_b = 7.\nELSE.\nlv_a = 8.\nENDIF.\nWRITE: lv_a, lv_b.\nENDFORM.",
    );
    let mut client = user.client(&[]);
    for (name, expected) in [("gt", json!([5, 6])), ("lv_b", json!([8]))] {
        let usages = client.call("navigate", json!({"object": "zodd", "line": 4, "name": name, "to": "usages"}));
        let writes = usages["places"].as_array().unwrap().iter().filter(|place| place["writes"] == true);
        assert_eq!(Value::from_iter(writes.map(|place| place["line"].clone())), expected, "{usages}");
    }

    client.stop_in("zodd", 5);
    client.call("history", json!({"trace": {"steps": 20, "line": 12}}));
    for (name, line) in [("gt[ 1 ]", 6), ("lv_a", 8), ("lv_b", 8)] {
        let origin = client.call("history", json!({"origin": name}))["origin"].clone();
        assert_eq!(origin["line"], line, "{origin}");
    }

    client.call("release", json!({}));
    client.run("zodd");
    client.set(json!({"watch": "lv_b"}));
    assert_eq!(client.step("continue")["changed_by"], "lv_a = lv_b = 7.");
}

#[test]
fn a_stop_uses_every_variable_of_its_whole_statement() {
    let (_sandbox, user) = report(
        "DATA: gv_x TYPE i VALUE 1, gv_y TYPE i VALUE 2, gv_z TYPE i VALUE 3, gv_text TYPE string.\ngv_text = `a`.\n\
         WRITE 1.\ngv_text = |{ gv_x + gv_y }| &&\n* The rest follows.\n\n  gv_z.",
    );
    let mut client = user.client(&[]);
    client.stop_in("zodd", 4);

    let stop = client.step("over");
    assert_eq!(stop["uses"], json!({"GV_TEXT": "a", "GV_X": "1", "GV_Y": "2", "GV_Z": "3"}), "{stop}");
}
