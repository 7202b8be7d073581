//! From a name to its code, its implementations and its usages, by keyboard and through MCP.

use crate::support::*;

const TAX: &str = "INTERFACE zif_tax PUBLIC.
  METHODS rate RETURNING VALUE(rv_percent) TYPE i.
ENDINTERFACE.
";

const TILL: &str = "CLASS zcl_till DEFINITION PUBLIC.
  PUBLIC SECTION.
    DATA mv_cash TYPE i.
    METHODS sell IMPORTING iv_net TYPE i io_tax TYPE REF TO zif_tax.
    METHODS empty.
ENDCLASS.
CLASS zcl_till IMPLEMENTATION.
  METHOD sell.
    DATA(lv_percent) = io_tax->rate( ).
    mv_cash = mv_cash
      + iv_net * ( 100 + lv_percent ) / 100.
  ENDMETHOD.
  METHOD empty.
    CLEAR mv_cash.
  ENDMETHOD.
ENDCLASS.
";

/// Lines 7 to 11.
const SHOP: &str = "    DATA(lo_till) = NEW zcl_till( ).
    lo_till->mv_cash = 50.
    lo_till->sell( iv_net = 100 io_tax = NEW zcl_tax_reduced( ) ).
    out->write( lo_till->mv_cash ).
    lo_till->empty( ).";

/// Its code starts at line 6.
fn tax_class(name: &str, percent: u32) -> String {
    format!(
        "CLASS {name} DEFINITION PUBLIC.\n  PUBLIC SECTION.\n    INTERFACES zif_tax.\nENDCLASS.\n\
         CLASS {name} IMPLEMENTATION.\n  METHOD zif_tax~rate.\n    rv_percent = {percent}.\n  ENDMETHOD.\nENDCLASS.\n"
    )
}

fn shop() -> (Sandbox, Proxy, User) {
    let files = [
        ("zif_tax.intf.abap", TAX),
        ("zcl_tax_full.clas.abap", &tax_class("zcl_tax_full", 19)),
        ("zcl_tax_reduced.clas.abap", &tax_class("zcl_tax_reduced", 7)),
        ("zcl_till.clas.abap", TILL),
        ("zcl_shop.clas.abap", &class("zcl_shop", SHOP)),
    ];
    sources_behind_proxy(&files, &[])
}

/// Each place as `OBJECT:LINE`.
fn places(result: &Value) -> Vec<String> {
    let all = result["places"].as_array().unwrap_or_else(|| panic!("{result}"));
    all.iter().map(|place| format!("{}:{}", place["object"].as_str().unwrap(), place["line"])).collect()
}

fn navigate(client: &mut Client, object: &str, line: u32, name: &str, to: &str) -> Value {
    client.call("navigate", json!({"object": object, "line": line, "name": name, "to": to}))
}

#[test]
fn the_keys_lead_from_a_call_to_its_code_and_back_to_the_same_line() {
    let (_sandbox, proxy, user) = shop();
    let mut screen = user.screen(&["zcl_shop:9"]);
    screen.see("9/13").press(key::F3).see("ZCL_TILL").see("SELL 8/16");
    assert_eq!(proxy.count("/navigation/target"), 1);

    // What the open object declares takes no request.
    screen.press(":11\r").see("11/16");
    proxy.forget();
    screen.press("l\r").see("SELL 9/16").press(key::ESC).see("SELL 11/16");
    assert_eq!(proxy.count(""), 0);

    screen.press("\x7f").see("ZCL_SHOP").see("9/13").press(key::F3).see("SELL 8/16");
    assert_eq!(proxy.count("/navigation/target"), 0, "the answer is kept");
    screen.quit();
}

#[test]
fn an_interface_method_offers_its_classes_with_the_live_one_first() {
    let (sandbox, proxy, user) = shop();
    let mut screen = user.screen(&["zcl_till:9"]);
    screen.see("9/16").press("b:run zcl_shop\r").stands_at(9);
    screen.press("/rate\r").press(key::F3).see("ZCL_TAX_FULL").see("ZCL_TAX_REDUCED the live object");
    screen.press("\r").see("rv_percent = 7.").press(key::ESC).press("H").stands_at(9).quit();
    sandbox.await_nothing_left();

    let mut client = user.client(&[]);
    let idle = navigate(&mut client, "zcl_till", 9, "rate", "implementations");
    assert_eq!(places(&idle), ["ZCL_TAX_FULL:6", "ZCL_TAX_REDUCED:6"]);
    client.set(json!({"object": "zcl_till", "line": 9}));
    client.run("zcl_shop");
    let live = navigate(&mut client, "zcl_till", 9, "io_tax->rate", "definition");
    assert_eq!(places(&live), ["ZCL_TAX_REDUCED:6", "ZCL_TAX_FULL:6"]);
    assert_eq!(live["places"][0]["live"], true);
    let whole = client.call("navigate", json!({"object": "zif_tax", "to": "implementations"}));
    assert_eq!(places(&whole), ["ZCL_TAX_FULL:3", "ZCL_TAX_REDUCED:3"]);

    let look_ups = [proxy.requests("/navigation/target"), proxy.requests("/usageReferences")].concat();
    assert!(!look_ups.is_empty() && look_ups.iter().all(|request| !request.has("stateful")));
}

#[test]
fn one_key_stops_at_each_writer_of_an_attribute() {
    let (_sandbox, _proxy, user) = shop();
    let mut screen = user.screen(&["zcl_till:3"]);
    screen.see("3/16").press("U").see("usages of MV_CASH").see("writes CLEAR mv_cash.");
    screen.see("out->write( lo_till->mv_cash ).").press("W").see("Armed 3 breakpoints.");
    screen.press(":run zcl_shop\r").stands_at(8).press(key::F8).stands_at(10).press(key::F8).stands_at(14);
    screen.press(key::F8).see("FINISHED").quit();
}

#[test]
fn an_ai_finds_the_writers_of_an_attribute_and_stops_at_each() {
    let (_sandbox, _proxy, user) = shop();
    let mut client = user.client(&[]);
    let usages = client.call("navigate", json!({"object": "zcl_till=>mv_cash", "to": "usages"}));
    assert_eq!(places(&usages), ["ZCL_TILL:10", "ZCL_TILL:14", "ZCL_SHOP:8", "ZCL_SHOP:10"]);
    for place in usages["places"].as_array().unwrap().iter().filter(|place| place["writes"] == true) {
        assert_eq!(client.set(json!({"object": place["object"], "line": place["line"]}))["state"], "armed");
    }
    let stops = [client.run("zcl_shop"), client.step("continue"), client.step("continue")];
    assert_eq!(stops.map(|stop| stop["location"]["line"].clone()), [8, 10, 14]);
    assert_eq!(client.step("continue")["state"], "finished");

    let code = navigate(&mut client, "zcl_shop", 9, "Sell", "definition");
    assert_eq!((places(&code), &code["places"][0]["text"]), (vec!["ZCL_TILL:8".into()], &json!("METHOD sell.")));
    let arguments = json!({"object": "zcl_shop", "line": 9, "name": "buy", "to": "definition"});
    assert!(client.fails("navigate", arguments, "not_found").contains("It has: lo_till->sell"));
}

#[test]
fn more_usages_than_sap_arms_get_as_many_breakpoints_as_fit() {
    let (sandbox, folder) =
        Sandbox::with_class("zcl_many", &format!("DATA lv_n TYPE i.\n{}", "lv_n += 1.\n".repeat(35)));
    let user = folder.logging_on_to(&sandbox.url);
    let mut screen = user.screen(&["zcl_many:7"]);
    screen.see("7/45").press("U").see("36 usages of LV_N").press("jb").see("● ZCL_MANY:8");
    screen.press("a").see("Armed 30 breakpoints. 5 places have none, since SAP arms at most 30.").quit();
}

#[test]
fn every_key_that_wants_a_variable_takes_the_path_under_the_cursor() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_orders", 52);
    screen.press("lw").see("<LS_LINE>-NET is now read with every step.");
    screen.press("i").see("x hex").press("x").see("Hex").see("15.00").press(key::ESC).see_no("Hex");
    screen.press("=").see("<LS_LINE>-NET (now 15.00) =").press("16\r").see("<LS_LINE>-NET is now 16.00.");
    screen.press("hW").press(key::F8).see("RV_TOTAL: 0.00 → 16.00");
    screen.press(":52\rlhV").see("Changes of RV_TOTAL").press(key::ESC).see_no("Changes of");
    screen.click(screen.place_of("mt_lines ASSIGNING")).press("v").see("ROUTER");
    screen.quit();
}

#[test]
fn open_takes_a_method_a_local_class_a_transaction_and_an_odata_path() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.press(":open zcl_orders=>total\r").see("TOTAL 43/68");
    screen.press(":open Lcl_Scale->find( )\r").see("FIND 21/26");
    screen.press(":open zcl_orders=>totl\r").see("ZCL_ORDERS does not declare TOTL. It has:");
    screen.press(":open zopen\r").see("REPORT zdemo_open_items.");
    screen.press(":open /nZPARAM\r").see("TSTC names no program for the transaction");
    screen.press(":open /sap/opu/odata/sap/ZSTOCK_SRV/Items('1')?$top=1\r").see("CLASS zcl_stock_dpc_ext DEFINITION");
    screen.press(":open /sap/opu/odata/sap/ZNONE_SRV/\r").see("gateway tables name no class for the service ZNONE_SRV");
    screen.quit();

    let mut client = user.client(&["--allow", "look"]);
    let message = client.fails("navigate", json!({"object": "/nzopen", "to": "definition"}), "not_allowed");
    assert!(message.contains("TSTC"), "{message}");
}

#[test]
fn grep_fetches_four_sources_at_a_time_and_each_once_for_a_question() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    let (_sandbox, proxy, user) = shop();
    let mut client = user.client(&[]);
    let package = client.call("search", json!({"query": "zcl_till"}))["objects"][0]["package"].clone();
    let listed = client.call("search", json!({"package": package, "query": "zcl_tax"}));
    assert_eq!(listed["objects"].as_array().unwrap().len(), 2, "{listed}");

    let [open, most] = [(); 2].map(|()| std::sync::Arc::new(AtomicUsize::new(0)));
    let noted = most.clone();
    proxy.rule(move |_| {
        noted.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        let open = open.clone();
        Verdict::Rewrite(Box::new(move |_| _ = open.fetch_sub(1, SeqCst)))
    });
    let found = client.call("search", json!({"text": "RV_PERCENT =", "package": package}));
    assert_eq!(places(&found), ["ZCL_TAX_FULL:7", "ZCL_TAX_REDUCED:7"]);
    assert!((1..=4).contains(&most.load(SeqCst)));
    proxy.forget();
    client.call("search", json!({"text": "mv_cash", "package": package}));
    assert_eq!(proxy.count("/source/main"), 5);
    client.end();

    let mut screen = user.screen(&["zcl_orders"]);
    screen.press(":grep cv_percent =\r").see("1 line with `cv_percent =` in ZCL_ORDERS.").press("\r").see("FIND 23/26");
    screen.press("*").see(" 6/26").quit();
}

#[test]
fn a_slow_look_up_holds_no_key_and_esc_cancels_it() {
    let (_sandbox, proxy, user) = shop();
    proxy.on("/navigation/target", || Verdict::Hang);
    let mut screen = user.screen(&["zcl_shop:9"]);
    screen.see("9/13").press(key::F3).see("Looking for the definition of LO_TILL->SELL").press("jl").see("F2 describe");
    screen.press(key::ESC).see("No longer looking for").press("j").see("11/13").quit();
}

#[test]
fn a_release_that_lacks_a_resource_says_so() {
    let (_sandbox, proxy, user) = shop();
    proxy.on("/usageReferences", || Verdict::Answer(Answer::page(404, "No suitable resource found")));
    let mut client = user.client(&[]);
    let message = client.fails("navigate", json!({"object": "zcl_till=>mv_cash", "to": "usages"}), "not_found");
    assert!(message.contains("This system has no where-used lists") && message.contains("search the sources"));
}

#[test]
fn a_kept_answer_is_dropped_when_its_source_changes() {
    let (_sandbox, proxy, user) = shop();
    let mut client = user.client(&[]);
    assert_eq!(places(&navigate(&mut client, "zcl_shop", 9, "sell", "definition")), ["ZCL_TILL:8"]);
    proxy.on("zcl_till/source/main", || Verdict::replace("  METHOD sell.", "\n\n  METHOD sell."));
    client.run("ycl_demo01");
    proxy.forget();
    assert_eq!(places(&navigate(&mut client, "zcl_shop", 9, "sell", "definition")), ["ZCL_TILL:10"]);
    assert_eq!(proxy.count("/navigation/target"), 1);
}
