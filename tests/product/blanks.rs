//! A model that fills every optional argument with a blank gets what it would get without them.

use crate::support::*;

/// `given`, with a blank for each argument of the schema that it lacks. A choice is filled with its first word.
fn padded(given: &Value, schema: &Value, fills_choices: bool) -> Value {
    match schema["type"].as_str().unwrap_or_default() {
        "object" => {
            let properties = schema["properties"].as_object().into_iter().flatten();
            properties.map(|(name, own)| (name.clone(), padded(&given[name], own, fills_choices))).collect()
        }
        "array" => {
            let items = given.as_array().into_iter().flatten();
            items.map(|item| padded(item, &schema["items"], fills_choices)).collect()
        }
        _ if !given.is_null() => given.clone(),
        "string" if fills_choices && schema["enum"].is_array() => schema["enum"][0].clone(),
        "string" => json!(""),
        "boolean" => json!(false),
        _ => json!(0),
    }
}

#[test]
fn padded_calls_give_the_results_of_plain_ones() {
    let calls = [
        ("search", json!({"query": "zcl_o"})),
        ("read_source", json!({"object": "zcl_orders"})),
        ("set_breakpoints", json!({"breakpoints": [{"object": "ycl_demo01", "line": 29}]})),
        ("set_breakpoints", json!({"breakpoints": [{"exception": "cx_root"}]})),
        ("set_breakpoints", json!({"breakpoints": [{"id": 2, "enabled": false}]})),
        ("run", json!({"class": "ycl_demo01", "wait_s": 50})),
        ("wait", json!({"wait_s": 0})),
        ("step", json!({"action": "over", "stop_id": 1, "wait_s": 50})),
        ("stack", json!({})),
        ("variables", json!({})),
        ("variables", json!({"names": ["ls_item"]})),
        ("table", json!({"name": "lt_items"})),
        ("set_variable", json!({"name": "ls_item-id", "value": "", "stop_id": 2})),
        ("history", json!({})),
        ("history", json!({"trace": {"steps": 2, "action": "over"}})),
        ("history", json!({"variable": "lv_total"})),
        ("dumps", json!({})),
        ("remove_breakpoints", json!({"ids": [2]})),
        ("remove_breakpoints", json!({"all": true})),
        ("release", json!({})),
    ];
    let users = [User::new(), User::new(), User::new()];
    let [mut plain, mut blank, mut choosing] = users.each_ref().map(|user| user.client(&["--allow", "change"]));
    let tools = plain.request("tools/list", json!({}))["tools"].as_array().unwrap().clone();
    for (tool, arguments) in calls {
        let schema = &tools.iter().find(|listed| listed["name"] == tool).unwrap()["inputSchema"];
        let expected = plain.call(tool, arguments.clone());
        for (client, fills_choices) in [(&mut blank, false), (&mut choosing, true)] {
            let arguments = padded(&arguments, schema, fills_choices);
            assert_eq!(client.attempt(tool, arguments.clone()), Ok(expected.clone()), "{tool} {arguments}");
        }
    }
}

#[test]
fn a_blank_that_is_meant_keeps_its_meaning() {
    let user = User::new();
    let mut client = user.client(&[]);
    assert_eq!(client.set(json!({"object": DEMO, "line": 30, "enabled": false}))["state"], "disabled");
    let conditional = client.set(json!({"object": DEMO, "line": 29, "condition": "lv_count = 9"}));
    assert!(client.set(json!({"id": conditional["id"], "condition": ""})).get("condition").is_none());
    client.run("ycl_demo01");
    let read = client.call("variables", json!({"names": ["ls_item"], "depth": 0, "frame": 0}));
    assert!(read["variables"][0].get("children").is_none(), "{read}");
    client.call("history", json!({"save": "run.abaprun", "values": false, "variable": "", "stop_id": 0}));
    assert!(!std::fs::read_to_string(user.home().join("run.abaprun")).unwrap().contains("\"value\":\"A001"));
}

#[test]
fn the_adt_api_tools_take_blanks_too() {
    let user = User::new();
    let mut client = user.client(&["--tools", "adt-api"]);
    let plain = client.call("searchObject", json!({"query": "ZCL*"}));
    assert_eq!(client.call("searchObject", json!({"query": "ZCL*", "objType": "", "max": 0})), plain);
    let plain = client.call("getObjectSource", json!({"objectSourceUrl": DEMO}));
    let blanks = json!({"objectSourceUrl": DEMO, "options": "", "startLine": 0, "maxLines": 0});
    assert_eq!(client.call("getObjectSource", blanks), plain);
}
