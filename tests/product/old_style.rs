//! Origins in a report with macros, header lines and chains, asked for as a model would.

use crate::support::*;

const AGEING: &str = include_str!("../abap/business/zfi_customer_ageing.prog.abap");

fn all_nodes(node: &Value) -> Vec<&Value> {
    let children = ["from", "because"].into_iter().filter_map(|key| node[key].as_array()).flatten();
    std::iter::once(node).chain(children.flat_map(all_nodes)).collect()
}

#[test]
fn no_node_has_the_value_of_another_or_the_wrong_writer() {
    let (_sandbox, _proxy, user) = sources_behind_proxy(&[("zfi_customer_ageing.prog.abap", AGEING)], &[]);
    let mut client = user.client(&["--allow", "change"]);
    client.stop_in("ycl_demo01", 29);
    client.call("release", json!({}));

    // The stop of that other run does not answer for this one.
    client.call("run", json!({"program": "zfi_customer_ageing"}));
    let message = client.fails("history", json!({"origin": "aged"}), "not_found");
    assert!(message.contains("The last run has not stopped"), "{message}");

    let answer = client.call("history", json!({"origin": "aged", "retrace": true}));
    assert!(answer["origin"].is_object());
    let stop = client.stop_in("zfi_customer_ageing", 129)["stop_id"].clone();
    client.call("release", json!({}));

    // The third row is that of customer 4711, which a SORT has moved there.
    let answer = client.call("history", json!({"origin": "aged[3]-total", "retrace": true, "stop_id": stop}));
    assert_eq!(answer["origin"]["value"], "1449.50");
    let nodes = all_nodes(&answer["origin"]);
    assert!(nodes.iter().any(|node| node["value"] == "-38.00"), "{answer:#}");
    assert!(nodes.iter().all(|node| node["value"] != "4000.00"), "{answer:#}");

    let answer = client.call("history", json!({"origin": "aged[]"}));
    let nodes = all_nodes(&answer["origin"]);
    let amounts: Vec<_> = nodes.iter().filter(|node| node["name"] == "ITEMS-DMBTR").collect();
    assert!(!amounts.is_empty() && amounts.iter().all(|node| !node["value"].to_string().contains('{')), "{answer:#}");
    let filled: Vec<_> = nodes.iter().filter(|node| node["value"] == "[9 rows]").collect();
    assert!(
        !filled.is_empty() && filled.iter().all(|node| node["statement"].to_string().contains("ADD_ITEM")),
        "{answer:#}"
    );

    let typo = client.attempt("history", json!({"missing": {"table": "agde", "where": "kunnr = 1"}})).unwrap_err();
    assert!(typo["message"].to_string().contains("is not a variable"), "{typo}");
}

#[test]
fn a_statement_that_is_still_to_run_is_no_suspect() {
    let (_sandbox, _proxy, user) = sources_behind_proxy(&[("zfi_customer_ageing.prog.abap", AGEING)], &[]);
    let mut client = user.client(&[]);
    client.stop_in("zfi_customer_ageing", 129);
    let answer = client.call("history", json!({"origin": "aged[2]-rast2"}));
    assert!(answer["suspects"].is_null() && answer["hint"].to_string().contains("Release the run"), "{answer}");
}

#[cfg(unix)]
#[test]
fn a_dump_keeps_sy_subrc_and_gives_way_to_the_fixed_source() {
    let body =
        "DATA: lt TYPE STANDARD TABLE OF i WITH EMPTY KEY, lv TYPE i.\nREAD TABLE lt INDEX 1 INTO lv.\nlv = 8 / lv.";
    let (_sandbox, _proxy, user) = sources_behind_proxy(&[("zcl_work.clas.abap", &class("zcl_work", body))], &[]);
    let user = user.editing_with(&[r#"sed -i 's|8 / lv|8 * lv|' "$file""#]);
    let mut screen = user.screen(&["zcl_work"]);
    screen.see("READ TABLE").press("R").see("DUMPED").see("SY-SUBRC 4").press(key::F4).see("+ lv = 8 * lv.").press("y");
    screen.see("Run ZCL_WORK again").press("n").see_no("8 / lv").see("lv = 8 * lv.").quit();
}
