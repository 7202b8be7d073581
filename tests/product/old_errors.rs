//! From an error that has happened to its line and its values: old dumps, and the Gateway's log.

use crate::support::key::*;
use crate::support::*;

const TEXT: &str = "/formatted";

fn open_latest(client: &mut Client) -> Value {
    let id = client.call("dumps", json!({}))["dumps"][0]["id"].clone();
    client.call("dumps", json!({"id": id}))
}

fn kept_value(client: &mut Client, stop: &Value, frame: u32, name: &str) -> Value {
    client.call("variables", json!({"stop_id": stop, "frame": frame, "names": [name]}))["variables"][0]["value"].clone()
}

#[test]
fn yesterdays_dump_gives_its_stack_values_and_exceptions_with_no_run() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&["--allow", "look"]);
    let listed = client.call("dumps", json!({}))["dumps"].clone();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["count"]), (1, &json!(2)));
    assert!(listed[0]["first_time"].as_str() < listed[0]["time"].as_str());

    let opened = open_latest(&mut client);
    let (stop, exceptions) = (&opened["stop_id"], &opened["exceptions"]);
    assert_eq!([&exceptions[0]["class"], &exceptions[1]["class"]], ["ZCX_STOCK", "CX_SY_ZERODIVIDE"]);
    assert_eq!(exceptions[0]["attributes"]["MATERIAL"], "M-002");

    let frames = client.call("stack", json!({"stop_id": stop}))["frames"].clone();
    assert_eq!([&frames[0]["line"], &frames[1]["line"]], [27, 18]);
    assert_eq!(kept_value(&mut client, stop, 0, "ps_stock-value"), "12.50");
    assert_eq!(kept_value(&mut client, stop, 0, "sy-tabix"), "2");
    let table = client.call("table", json!({"stop_id": stop, "frame": 1, "name": "gt_stocks"}));
    assert_eq!(table["rows"][2]["values"], json!(["M-003", "4", "58.00"]));

    let lacking = client.attempt("variables", json!({"stop_id": stop, "names": ["gv_other"]}));
    assert!(lacking.unwrap_or_else(|failure| failure).to_string().contains("SAP did not keep GV_OTHER"));
    let ticket = client.call("history", json!({"handover": true, "stop_id": stop}))["text"].to_string();
    assert!(
        ticket.contains("Values that SAP kept") && ticket.contains("M-002") && ticket.contains("CX_SY_ZERODIVIDE"),
        "{ticket}"
    );
    assert_eq!(proxy.count("POST "), 0);
}

#[test]
fn a_dump_opens_in_the_usual_panes() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen.see("IDLE").press("D").see("ZSTOCK_PRICES:27  2× since").press("X").see("Only what SAP kept is here");
    screen.see("◀ 27").see("{M-002, 0, 12.50}").see("caused by CX_SY_ZERODIVIDE").press("u").see("GT_STOCKS");
    assert_eq!(proxy.count("/debugger"), 0);
    screen.press(ESC).see_no("Only what SAP kept").press("D").see("2× since").press("\r").see("●◀ 27").quit();
}

#[test]
fn a_text_that_is_cut_translated_or_malformed_is_shown_as_text() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let changes: [fn(&mut String); 4] = [
        |text| text.truncate(text.find("M-002;").unwrap()),
        |text| *text = text.replace("|No. ", "|Nr. "),
        |text| *text = text.replace("|PS_STOCK", "PS_STOCK"),
        |text| *text = text.replacen("\n", "\n\n\n", 1),
    ];
    for change in changes {
        proxy.on(TEXT, move || Verdict::Rewrite(Box::new(move |answer| change(&mut answer.body))));
        let opened = open_latest(&mut user.client(&[]));
        assert!(opened["stop_id"].is_null() && opened["note"].to_string().contains("as text only"), "{opened}");
        assert!(opened["text"].to_string().contains("ZCX_STOCK"));
    }
    user.screen(&[]).see("IDLE").press("D").see("2× since").press("X").see("Short Text").see("as text only");
}

#[test]
fn a_secret_in_a_dump_is_hidden_in_its_text_its_hex_and_its_values() {
    let body =
        "DATA(lv_password) = `Tr0ub4dor` && `-and-3`.\nDATA(lv_url) = |https://h/?k={ lv_password }|.\nASSERT 1 = 2.";
    let (_sandbox, _proxy, user) = sources_behind_proxy(&[("zcl_leak.clas.abap", &class("zcl_leak", body))], &[]);
    drop(user.client(&["--tools", "adt-api"]).attempt("runClass", json!({"className": "zcl_leak"})));

    let mut client = user.client(&[]);
    let opened = open_latest(&mut client);
    let values = client.call("variables", json!({"stop_id": opened["stop_id"]}));
    let hex: String = "Tr0ub4dor-".bytes().map(|byte| format!("{byte:02X}00")).collect();
    for shown in [opened.to_string(), values.to_string()] {
        assert!(shown.contains("LV_URL") && !shown.contains("Tr0ub4dor-and") && !shown.contains(&hex), "{shown}");
    }
}

#[test]
fn a_gateway_error_leads_to_a_stop_at_the_raising_line() {
    let (_sandbox, _proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    let error = client.call("dumps", json!({"gateway": true}))["dumps"][0].clone();
    assert_eq!([&error["exception"], &error["location"]["object"]], ["ZCX_STOCK", "ZCL_STOCK_DPC_EXT"]);

    client.set(json!({"object": "zcl_stock_dpc_ext", "line": error["location"]["line"]}));
    assert_eq!(client.call("run", json!({"http": error["path"]}))["location"]["line"], 15);
    assert_eq!(client.value("iv_material"), "M-404");
    assert!(client.step("continue")["output"].to_string().contains("HTTP 500"));
    assert_eq!(client.call("dumps", json!({"gateway": true}))["dumps"][0]["count"], 2);
    client.fails("dumps", json!({"id": "FrontendError/NONE"}), "not_found");
}

#[test]
fn enter_on_a_gateway_error_breaks_there_and_one_more_key_sends_the_get() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen.see("IDLE").press(":errors\r").see("ZCL_STOCK_DPC_EXT:15").press("\r").see("StockSet('M-404')");
    assert_eq!(proxy.count("/sap/opu/"), 0);
    screen.press("y").stands_at(15).see("M-404").press(F8).see("HTTP 500").quit();
}

#[test]
fn a_system_with_no_error_log_or_an_odd_page_says_so() {
    let (_sandbox, _proxy, user) = behind_proxy(&["--release", "7.50"]);
    assert!(user.client(&[]).fails("dumps", json!({"gateway": true}), "not_found").contains("/IWFND/ERROR_LOG"));

    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("/errorlog/Frontend", || Verdict::Answer(Answer::new(200, "text/html", "<b>Nothing")));
    let error = user.client(&[]).call("dumps", json!({"gateway": true}))["dumps"][0].clone();
    assert!(error["location"].is_null() && error["text"].to_string().contains("ZCX_STOCK"), "{error}");
}
