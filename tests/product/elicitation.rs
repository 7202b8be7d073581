//! With no screen, the person is asked through a client that offers it.

use crate::support::*;

fn asking(user: &User, arguments: &[&str]) -> Client {
    Client::offering(user.command(&[&["mcp"], arguments].concat()), json!({"elicitation": {}}))
}

fn yes() -> Value {
    json!({"result": {"action": "accept", "content": {"allow": true}}})
}

fn write(client: &Client) -> Value {
    json!({"name": "lv_count", "value": "7", "stop_id": client.stop_id, "reason": "to try\nit"})
}

fn question(client: &mut Client) -> Value {
    client.receive(|message| message["method"] == "elicitation/create")
}

fn reply(client: &mut Client, question: &Value, mut answer: Value) {
    answer["jsonrpc"] = "2.0".into();
    answer["id"] = question["id"].clone();
    client.send(answer);
}

/// Gives the question's text, and the call's outcome.
fn answered(client: &mut Client, tool: &str, arguments: Value, answer: Value) -> (String, Result<Value, Value>) {
    let call = client.begin(tool, arguments);
    let question = question(client);
    reply(client, &question, answer);
    (question["params"]["message"].as_str().unwrap().into(), client.finish(call))
}

#[test]
fn only_a_yes_allows_a_change_once_also_through_a_relay() {
    for is_relayed in [false, true] {
        let sandbox = Sandbox::start(&[]);
        let user = User::of(&sandbox.url);
        let owner = is_relayed.then(|| user.client(&[]));
        let mut client = asking(&user, &[]);
        client.stop_in("ycl_demo01", 29);
        let write = write(&client);
        let call = client.begin("set_variable", write.clone());
        let late = question(&mut client);
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": call}}));
        assert_eq!(
            client.receive(|message| message["method"] == "notifications/cancelled")["params"]["requestId"],
            late["id"]
        );
        reply(&mut client, &late, yes());
        let noes = [
            json!({"result": {"action": "decline", "content": {"allow": true}}}),
            json!({"result": {"action": "cancel"}}),
            json!({"result": {"action": "accept", "content": {"allow": false}}}),
            json!({"result": {"action": "accept", "content": {}}}),
            json!({"error": {"code": -32603, "message": "no window"}}),
        ];
        for no in noes {
            assert_eq!(answered(&mut client, "set_variable", write.clone(), no).1.unwrap_err()["error"], "not_allowed");
        }
        assert_eq!(client.value("lv_count"), "0");
        let (text, outcome) = answered(&mut client, "set_variable", write.clone(), yes());
        assert!(text.contains("change LV_COUNT from 0") && text.ends_with("Its reason: to try it"), "{text}");
        assert_eq!(outcome.unwrap()["value"], "7");
        assert_eq!(client.call("status", json!({}))["allow"], "drive");
        if let Some(mut owner) = owner {
            assert!(owner.fails("set_variable", write, "not_allowed").contains("--allow change"));
            assert_eq!(owner.others, Vec::<Value>::new());
        }
    }
}

#[test]
fn the_question_for_an_edit_shows_the_diff() {
    let user = User::new();
    let mut client = asking(&user, &["--allow", "change"]);
    let edit = json!({"object": "ycl_demo01", "old": "lv_count = 1.", "new": "lv_count = 2."});
    let (text, outcome) = answered(&mut client, "edit_source", edit.clone(), json!({"result": {"action": "decline"}}));
    assert!(text.contains("\n- 30     lv_count = 1.\n+ 30     lv_count = 2.\n") && outcome.is_err(), "{text}");
    assert_eq!(answered(&mut client, "edit_source", edit, yes()).1.unwrap()["activated"], true);
}

#[test]
fn nobody_is_asked_above_a_production_ceiling_or_at_level_look() {
    let sandbox = Sandbox::start(&[]);
    let (user, onlooker) = (User::new().with("SAP_PASSWORD", "sandbox"), User::new());
    let profile = format!(
        "[systems.prd]\nurl = \"{}\"\nclient = 1\nuser = \"developer\"\nproduction = true\nallow = \"drive\"",
        sandbox.url
    );
    let config = user.write("config.toml", profile);
    let mut owner = asking(&user, &["--config", &config]);
    owner.stop_in("ycl_demo01", 29);
    let write = write(&owner);
    for mut client in [asking(&user, &["--config", &config]), asking(&onlooker, &["--allow", "look"]), owner] {
        client.fails("set_variable", write.clone(), "not_allowed");
        assert_eq!(client.others, Vec::<Value>::new());
    }
}
