//! An answer is about the present, and says where it ends.

use crate::support::key::*;
use crate::support::*;

#[test]
fn every_question_reads_what_a_colleague_has_activated() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let questions = [
        ("search", json!({"text": "rv_total +=", "object": "zcl_orders"})),
        ("search", json!({"text": "rv_total +=", "package": "$demo"})),
        ("navigate", json!({"object": "zcl_orders=>total", "to": "definition"})),
        ("navigate", json!({"object": "zcl_orders=>total", "to": "usages"})),
    ];
    for (tool, arguments) in questions {
        let line = |client: &mut Client| {
            let found = client.call(tool, arguments.clone());
            let places = found["places"].as_array().unwrap();
            places.iter().find(|place| place["object"] == "ZCL_ORDERS" && place["include"].is_null()).unwrap()["line"]
                .clone()
        };
        let before = line(&mut client).as_u64().unwrap();
        sandbox.colleague_activates("zcl_orders", "CLASS zcl_orders DEFINITION", "\nCLASS zcl_orders DEFINITION");
        assert_eq!(line(&mut client), before + 1, "{tool} {arguments}");
    }
}

#[test]
fn the_screen_opens_and_searches_the_present_text() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&["zcl_orders"]);
    screen.see("Prices an order").press("oycl_demo01\r").see("CLASS ycl_demo01");
    sandbox.colleague_activates("zcl_orders", "Prices an order", "Prices a basket");
    screen.press("ozcl_orders\r").see("Prices a basket");
    sandbox.colleague_activates("zcl_orders", "'CABLE'", "'WIRE'");
    screen.press(":grep wire\r").see("'WIRE'");
}

#[test]
fn a_comparison_finds_a_row_that_both_have_viewed_and_names_what_it_has_not_seen() {
    let body = "DATA lt_a TYPE STANDARD TABLE OF i WITH EMPTY KEY.\nlt_a = VALUE #( ( 1 ) ( 2 ) ).\n\
                DATA(lv_long) = repeat( val = `a` occ = 500 ) && `x`.\nout->write( 1 ).";
    let (sandbox, folder) = Sandbox::with_class("zcl_a", body);
    let user = folder.logging_on_to(&sandbox.url);
    let mut client = user.client(&[]);
    let mut compare_after_run = |views_table: bool| {
        client.stop_in("zcl_a", 10);
        if views_table {
            client.call("table", json!({"name": "lt_a"}));
        }
        client.call("release", json!({}));
        client.attempt("history", json!({"compare": "previous"})).unwrap_or_default()
    };

    compare_after_run(false);
    sandbox.colleague_activates("zcl_a", "`x`", "`y`");
    let unseen = compare_after_run(true);
    let gaps = unseen["not_compared"].to_string();
    assert!(gaps.contains("the rows of LT_A") && gaps.contains("LV_LONG after character"), "{unseen}");
    assert!(unseen["message"].as_str().unwrap().contains("Not compared:"));

    sandbox.colleague_activates("zcl_a", "( 2 )", "( 3 )");
    assert_eq!(compare_after_run(true)["difference"], "LT_A[2]-TABLE_LINE is 3 here, and 2 in the other run.");
}

#[test]
fn after_an_edit_a_comparison_shows_both_statements() {
    let (sandbox, folder) = Sandbox::with_class("zcl_a", "out->write( 1 ).\nout->write( 2 ).\nout->write( 3 ).");
    let user = folder.logging_on_to(&sandbox.url);
    let mut client = user.client(&[]);
    for is_edited in [false, true] {
        if is_edited {
            sandbox.colleague_activates("zcl_a", "out->write( 2 ).\n", "");
        }
        client.stop_in("zcl_a", 7);
        client.step("over");
        client.call("release", json!({}));
    }
    let difference = client.call("history", json!({"compare": "previous"}))["difference"].to_string();
    assert!(difference.contains("ZCL_A:8 `out->write( 3 ).`, the other at ZCL_A:8 `out->write( 2 ).`"), "{difference}");
}

#[test]
fn a_handover_has_only_this_stop_s_origin_and_names_what_was_changed() {
    let user = User::new();
    let mut screen = user.screen(&[]);
    screen.stop_in("ycl_demo01", 29).press(F6).stands_at(30).press(":origin lv_total\r").see("LV_TOTAL = 37.50");
    screen.press(":handover first.md\r").see("Saved first.md");
    screen
        .press(":set lv_count 7\r")
        .see("LV_COUNT 7")
        .press(F6)
        .stands_at(31)
        .press(":handover second.md\r")
        .see("Saved second.md");

    let (first, second) = (user.texts("first.md").remove(0), user.texts("second.md").remove(0));
    assert!(first.contains("## Origin") && !first.contains("Changed by hand"), "{first}");
    assert!(!second.contains("## Origin") && second.contains("LV_COUNT: 0 → 7  at YCL_DEMO01:30"), "{second}");
}

#[test]
fn a_list_that_is_cut_says_so_and_goes_on() {
    let user = User::new();
    let mut client = user.client(&[]);
    let first = client.call("search", json!({"query": "c*", "max": 2}));
    assert!(first["next"] == 2 && first["cut"].is_string(), "{first}");
    let second = client.call("search", json!({"query": "c*", "max": 2, "from": 1}));
    assert_eq!(second["objects"][0], first["objects"][1]);
    assert_eq!(client.call("search", json!({"query": "zcl_orders"})).get("cut"), None);

    client.run("zcl_dump");
    client.run("zcl_dump");
    assert!(client.call("dumps", json!({"max": 1}))["cut"].as_str().unwrap().contains("there are more"));
    assert!(client.fails("dumps", json!({"max": 51}), "invalid_arguments").contains("at most 50"));
}

#[test]
fn an_object_of_a_type_that_is_not_known_here_opens_if_sap_serves_its_source() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let found = r#"<objectReferences><objectReference name="ZI_ROLE" type="DCLS/DL" uri="/sap/bc/adt/acm/dcl/sources/zi_role"/></objectReferences>"#;
    proxy.rule(move |request| {
        if request.has("informationsystem/search") {
            Verdict::Answer(Answer::new(200, "application/xml", found))
        } else if request.has("zi_role/source/main") {
            Verdict::Answer(Answer::new(200, "text/plain", "define role zi_role"))
        } else {
            Verdict::Pass
        }
    });
    assert_eq!(user.client(&[]).call("read_source", json!({"object": "zi_role"}))["text"], "1: define role zi_role");
    user.screen(&[]).press("ozi_role\r").see("define role zi_role");
}
