//! From a field to its label and fixed values, and the dictionary's objects as source.

use crate::support::*;

fn info(client: &mut Client, object: &str) -> Value {
    client.call("navigate", json!({"object": object, "to": "info"}))
}

#[test]
fn a_field_leads_to_its_label_and_fixed_values_by_keyboard() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&["zdemo_open_items:15"]);
    screen.see("15/75").press("K").see("Fixed values").see("S Debit").see("H Credit").press(key::ESC);
    screen.press(":describe bsid\r").see("key BUKRS").see("Company code").press(key::ESC).see_no("key BUKRS");

    screen.press(":57\rbR").see("Run ZDEMO_OPEN_ITEMS").press("\r").stands_at(57);
    screen.press(":inspect gt_items-shkzg\r").see("S (Debit)").see("Label").press(key::ESC).see_no("Label");
    screen.press(":inspect gt_items\r").see("SHKZG S (Debit)").see("Customer").press(key::ESC).see_no("(Debit)");
    screen.press(":open bsid\r").see("define table bsid").quit();
}

#[test]
fn an_ai_gets_signatures_fields_fixed_values_and_message_texts() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&["--allow", "look"]);
    let values = json!([{"value": "S", "text": "Debit"}, {"value": "H", "text": "Credit"}]);
    assert_eq!(info(&mut client, "Bsid-Shkzg")["values"], values);
    assert_eq!(info(&mut client, "shkzg")["values"], values);
    let in_code = json!({"object": "zdemo_open_items", "line": 15, "name": "shkzg", "to": "info"});
    assert_eq!(client.call("navigate", in_code)["values"], values);

    let fields = info(&mut client, "t001")["fields"].clone();
    assert_eq!(fields[1], json!({"name": "BUKRS", "type": "BUKRS CHAR(4)", "key": true, "label": "Company code"}));
    let method = info(&mut client, "zcl_orders=>add");
    assert_eq!(method["fields"][1], json!({"name": "IV_QUANTITY", "type": "IMPORTING TYPE i"}));
    assert_eq!(info(&mut client, "zcl_orders=>ty_line")["fields"].as_array().unwrap().len(), 5);
    assert_eq!(info(&mut client, "e001(zstock)")["text"], "Only &1 of &2 are in stock");
    assert!(client.fails("navigate", json!({"object": "e001(znone)", "to": "info"}), "not_found").contains("ZNONE"));
}

#[test]
fn tables_views_and_behaviour_definitions_open_as_source_on_both_releases() {
    for release in ["7.50", "7.58"] {
        let sandbox = Sandbox::start(&["--release", release]);
        let user = User::of(&sandbox.url);
        let mut client = user.client(&[]);
        let table = client.call("read_source", json!({"object": "t001"})).to_string();
        assert!(table.contains("key bukrs"), "{table}");
        let view = client.call("read_source", json!({"object": "zi_stock_move"})).to_string();
        assert!(view.contains("as select from"), "{view}");
        let field = info(&mut client, "bsid-shkzg");
        if release == "7.50" {
            assert!(field["label"].is_string() && field["note"].as_str().unwrap().contains("not known"), "{field}");
        } else {
            let behaviour = client.call("read_source", json!({"object": "zi_stock_move.bdef"})).to_string();
            assert!(behaviour.contains("define behavior for"), "{behaviour}");
        }
    }
}
