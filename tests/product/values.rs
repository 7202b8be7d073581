//! Looking at values, and changing them.

use base64::prelude::*;

use crate::support::key::*;
use crate::support::*;

const ODD: &str = "    DATA lv_flag TYPE c LENGTH 1.
    DATA lv_digits TYPE n LENGTH 4.
    DATA lv_number TYPE i VALUE -42.
    DATA lv_long TYPE string.
    FIELD-SYMBOLS <lv_loose> TYPE i.
    DATA(lr_number) = REF #( lv_number ).
    DO 100 TIMES. lv_long = |{ lv_long }{ sy-index },|. ENDDO.
    out->write( lv_number ).";

fn odd_sandbox() -> (Sandbox, User) {
    Sandbox::with_class("zcl_odd", ODD)
}

#[test]
fn a_changed_value_changes_the_output_by_keyboard() {
    let user = User::new();
    let mut screen = user.screen(&[]);
    screen
        .stop_in("ycl_demo01", 29)
        .press("=ls_item-quantity = 4\r")
        .see("LS_ITEM-QUANTITY is now 4.")
        .see("LS_ITEM {A001, 4, 12.50}");
    let place = screen.place_of("MV_DISCOUNT");
    screen.click(place).press("=").see("ME->MV_DISCOUNT (now 10) =").press("50\r").see("MV_DISCOUNT 50 ← 10");
    screen.press(F8).see("Basket total: 54.00");
}

#[test]
fn a_changed_value_changes_the_output_through_mcp() {
    let user = User::new();
    let mut client = user.client(&["--allow", "change"]);
    client.stop_in("ycl_demo01", 35);
    let written = client.call("set_variable", json!({"name": "lv_total", "value": "-1.5", "stop_id": client.stop_id}));
    assert_eq!(written, json!({"old": "60.70", "value": "-1.50"}));
    assert_eq!(client.step("continue")["output"].as_str().unwrap().trim(), "Basket total: -1.50");
}

#[test]
fn what_sap_really_stored_is_shown_with_a_warning() {
    let (sandbox, _folder) = odd_sandbox();
    let user = User::of(&sandbox.url);
    let mut client = user.client(&["--allow", "change"]);
    let stop = client.stop_in("zcl_odd", 14)["stop_id"].clone();
    for (name, value, stored) in [("lv_flag", "TOOLONG", "T"), ("lv_digits", "12a", "0012")] {
        let written = client.call("set_variable", json!({"name": name, "value": value, "stop_id": stop}));
        assert!(written["value"] == stored && written["warning"].as_str().unwrap().contains("differs"), "{written}");
    }
    assert!(
        client
            .fails("set_variable", json!({"name": "lv_number", "value": "x", "stop_id": stop}), "refused")
            .contains("does not take `x`")
    );
    assert!(
        client
            .fails("set_variable", json!({"name": "out", "value": "1", "stop_id": stop}), "refused")
            .contains("cannot be changed")
    );
    client.fails("set_variable", json!({"name": "nothing", "value": "1", "stop_id": stop}), "not_found");
    assert_eq!(client.value("lr_number->*"), "-42");
    client.end();

    user.screen(&["zcl_odd"])
        .press("R")
        .stands_at(14)
        .press("=lv_flag = TOOLONG\r")
        .see("SAP stored `T`, which differs from `TOOLONG`");
}

#[test]
fn references_field_symbols_long_strings_and_bytes_are_read() {
    let (sandbox, _folder) = odd_sandbox();
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    assert_eq!(names_and_values(&client.stop_in("zcl_odd", 14)["variables"])["<LV_LOOSE>"], "(not assigned)");
    assert!(client.value("lv_long").as_str().unwrap().ends_with("99,100,"));
    let read = client.call("variables", json!({"names": ["lv_number", "lr_number", "missing"], "hex": true}));
    assert_eq!(
        [&read["variables"][0]["hex"], &read["variables"][1]["children"][0]["name"], &read["unknown"][0]],
        ["D6FFFFFF", "LR_NUMBER->*", "MISSING"]
    );
    client.end();

    let mut screen = user.screen(&["zcl_odd"]);
    screen.press("R").stands_at(14).see("out->write( lv_number ). « lv_number = -42");
    screen
        .press("ilv_long\r")
        .see("99,100,")
        .press(ESC)
        .press("ilv_number\r")
        .see("x hex")
        .press("x")
        .see("D6FFFFFF")
        .press(ESC)
        .press("I")
        .see("LV_DIGITS 0000 N(4)");
    let place = screen.place_of("LV_NUMBER");
    screen.click(place).press("y").see("Copied 3 characters");
    assert!(screen.written().contains(&format!("\x1b]52;c;{}", BASE64_STANDARD.encode("-42"))));
}

#[test]
fn open_variables_and_watches_come_with_the_step_in_one_request() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_orders", 50).press("wmt_lines[ 1 ]-net\r").see("MT_LINES[1]-NET 0.00");
    let place = screen.place_of("MT_LINES   ");
    screen.click(place).press("l").see("[3] {0030, ROUTER").press("jl").see("MATERIAL CABLE");
    proxy.forget();
    screen.press("n").stands_at(52).see("MT_LINES[1]-NET 15.00 ← 0.00").see("   NET 15.00 ← 0.00");
    screen.press("n").stands_at(53);
    assert_eq!(proxy.count(""), 2, "{:#?}", proxy.requests(""));
}

#[test]
fn objects_are_opened_to_any_depth_and_watched_through_mcp() {
    let user = User::new();
    let mut client = user.client(&[]);
    client.stop_in("zcl_orders", 65);
    let order = client.call("variables", json!({"names": ["lo_order"], "depth": 2}))["variables"][0].clone();
    assert_eq!(names_and_values(&order["children"][0]["children"])["LO_ORDER->MS_CUSTOMER-NAME"], "Müller & Söhne");
    client.call("variables", json!({"names": ["lo_order->mt_lines[3]-net"], "watch": true}));
    assert_eq!(names_and_values(&client.step("over")["changed"])["LO_ORDER->MT_LINES[3]-NET"], "180.00");
}

#[test]
fn a_text_is_shown_as_it_is_and_read_in_pages_when_long() {
    let body = "DATA(lv_note) = `# 12`.\nDATA(lv_long) = `\"ab\"`.\nDO 13 TIMES. lv_long = |{ lv_long }{ lv_long }|. ENDDO.\nout->write( 1 ).";
    let (sandbox, _folder) = Sandbox::with_class("zcl_text", body);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_text", 10);
    let mut whole = String::new();
    loop {
        let page =
            client.call("variables", json!({"names": ["lv_long"], "offset": whole.len()}))["variables"][0].clone();
        whole += page["value"].as_str().unwrap();
        let Some(cut) = page["cut"].as_str() else { break };
        assert!(cut.contains(&format!("offset={}", whole.len())));
    }
    assert_eq!(whole, "\"ab\"".repeat(1 << 13));
    client.end();
    user.screen(&["zcl_text"]).press("R").stands_at(10).press("ilv_note\r").see("┃ # 12 ");
}

#[test]
fn alt_and_a_letter_moves_by_word_in_a_prompt_and_takes_no_step() {
    let user = User::new();
    let mut screen = user.screen(&[]);
    screen.stop_in("ycl_demo01", 29).press("/one two\x1bb\x1bb\x1bfand ").see("Find one and two").stands_at(29);
}

#[test]
fn constants_and_digits_are_written_as_abap_would() {
    let body = "DATA: lv_flag TYPE abap_bool, lv_digits TYPE n LENGTH 4.\nout->write( lv_flag ).";
    let (sandbox, _folder) = Sandbox::with_class("zcl_flag", body);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_flag", 8).press(":set lv_flag = abap_true\r").see("LV_FLAG is now X.");
    screen.press(":set lv_flag = space\r").see("LV_FLAG is now empty.");
    screen.press(":set lv_digits = 7\r").see("LV_DIGITS is now 0007.");
}
