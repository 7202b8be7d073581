//! A report with select-options, forms, a SELECT and header lines.

use crate::support::key::*;
use crate::support::*;

#[test]
fn the_classic_report_is_debugged_to_its_bug_by_keyboard() {
    let user = User::new();
    let mut screen = user.screen(&[]);
    screen.stop_in("zdemo_open_items", 56).see("ADD_UP").see("PV_KEYDT 20250331");
    screen.press("vs_kunnr\r").see("SIGN OPTION LOW HIGH").see("1 I BT 0000001001 0000001003").press(ESC);
    screen.see_no("SIGN OPTION").press("vgt_items\r").see("6 0000001003 1800000031");
    screen.press("Fshkzg = 'H'\r").see("1 match").see("3 0000001002 1600000003 DG H 400.00");

    // The credit memo is added to what the customer owes, where it should be taken off.
    screen.press("b").see("◆ 57").press("c").stands_at(57).see("gt_items = {0000001002, 1600000003, DG");
    screen.press("n").stands_at(58).press("n").stands_at(59).press("n").stands_at(60).press("n").stands_at(61);
    screen.see("LS_TOTAL {0000001002, 400.00}").press(F8).see("2,780.00");
}

#[test]
fn a_header_line_and_its_table_are_two_values() {
    let user = User::new();
    let mut client = user.client(&["--allow", "change"]);
    let stop = client.stop_in("zdemo_open_items", 33);
    let shown = names_and_values(&stop["variables"]);
    assert_eq!([&shown["S_BLART"], &shown["S_BLART[]"]], ["{SIGN: I, OPTION: EQ, LOW: DR}", "[0 rows]"], "{shown}");
    assert_eq!(names_and_values(&client.step("over")["changed"]), json!({"S_BLART[]": "[1 row]"}));
    assert_eq!(names_and_values(&client.step("over")["changed"]), json!({"S_BLART-LOW": "DG"}));

    client.call("set_variable", json!({"name": "s_blart-low", "value": "DZ", "stop_id": client.stop_id}));
    client.step("over");
    for name in ["s_blart", "S_BLART[]"] {
        let rows = client.call("table", json!({"name": name, "where": "low = 'DZ'"}))["rows"].clone();
        assert_eq!((rows.as_array().unwrap().len(), &rows[0]["index"]), (1, &json!(2)), "{name}");
    }
    assert_eq!(client.value("s_blart[1]-low"), "DR");
    assert!(client.step("continue")["output"].as_str().unwrap().contains("2,380.00"));
}
