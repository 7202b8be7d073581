//! The `core` tools as a model meets them.

use crate::support::*;

fn check_schema(schema: &Value, path: &str) {
    let choices = schema["anyOf"].as_array().cloned().unwrap_or_else(|| vec![schema.clone()]);
    for choice in choices {
        match choice["type"].as_str().unwrap_or_else(|| panic!("{path} has no single type: {choice}")) {
            "array" => check_schema(&choice["items"], path),
            "object" => {
                for (name, part) in choice["properties"].as_object().into_iter().flatten() {
                    check_schema(part, &format!("{path}.{name}"));
                }
                for name in choice["required"].as_array().into_iter().flatten() {
                    assert!(choice["properties"].get(name.as_str().unwrap()).is_some());
                }
            }
            kind => assert!(["string", "integer", "number", "boolean"].contains(&kind), "{path}"),
        }
    }
}

#[test]
fn every_tool_is_complete_and_small() {
    let user = User::new();
    for (set, most_tools) in [("core", 20), ("adt-api", 25)] {
        let mut client = user.client(&["--tools", set]);
        assert_eq!(client.greeting["serverInfo"]["name"], "abapdbg");
        assert!((100..1000).contains(&client.greeting["instructions"].as_str().unwrap().len()));
        let tools = client.request("tools/list", json!({}))["tools"].as_array().unwrap().clone();
        for tool in &tools {
            let name = tool["name"].as_str().unwrap();
            check_schema(&tool["inputSchema"], name);
            assert!(
                tool["annotations"]["readOnlyHint"].is_boolean() && tool["annotations"]["destructiveHint"].is_boolean()
            );
            if set == "core" {
                assert!(
                    tool["title"].as_str().unwrap().len() > 5 && tool["outputSchema"]["type"] == "object",
                    "{name}"
                );
                let readers = "status search read_source navigate stack variables table sql traffic dumps";
                let only_reads = readers.split(' ').any(|reader| reader == name);
                let hints = &tool["annotations"];
                assert_eq!([&hints["readOnlyHint"], &hints["destructiveHint"]], [only_reads, !only_reads], "{name}");
            }
        }
        let bytes: usize = tools
            .iter()
            .map(|tool| json!([tool["name"], tool["description"], tool["inputSchema"]]).to_string().len())
            .sum();
        assert!(
            tools.len() <= most_tools && (set != "core" || bytes <= 15_000),
            "{} tools in {bytes} bytes",
            tools.len()
        );
    }
}

#[test]
fn steps_answer_in_few_bytes() {
    let locals: String = (1..=14)
        .map(|number| format!("DATA lv_variable_{number:02} TYPE string VALUE `some value {number}`.\n"))
        .collect();
    let source = class("zcl_many", &format!("{locals}lv_variable_01 = `a`.\nlv_variable_02 = `b`."));
    let (sandbox, _folder) = Sandbox::with_sources(&[("zcl_many.clas.abap", &source)], &[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let entry = client.stop_in("zcl_many", 21);
    assert!(entry["variables"].as_array().unwrap().len() >= 15 && entry.to_string().len() <= 1_700, "{entry}");
    client.call("release", json!({}));
    client.stop_in("zcl_orders", 46);
    for _ in 0..14 {
        let step = client.step("over");
        assert!(step["changed"].is_array() && step.to_string().len() <= 800, "{step}");
    }
}

#[test]
fn wrong_calls_are_refused_and_the_session_carries_on() {
    // The client checks that every line on stdout is JSON-RPC.
    let user = User::new().with("RUST_LOG", "trace");
    let mut client = user.client(&[]);
    assert!(client.fails("stepp", json!({}), "unknown_tool").contains("step, stack"));
    assert!(client.fails("step", json!({"action": "over"}), "invalid_arguments").contains("stop_id"));
    assert!(client.fails("step", json!({"action": "next", "stop_id": 1}), "invalid_arguments").contains("`run_to`"));
    assert!(client.fails("search", json!({"querry": "Z"}), "invalid_arguments").contains("`query`"));
    assert!(client.fails("search", json!({"query": "Z".repeat(2 << 20)}), "invalid_arguments").contains("1 MiB"));
    assert!(
        client
            .fails("read_source", json!({"object": "zcl_orders", "include": "test"}), "invalid_arguments")
            .contains("testclasses")
    );
    assert!(
        client.fails("read_source", json!({"object": "zcl_orders", "method": "totl"}), "not_found").contains("TOTAL")
    );
    client.fails("step", json!({"action": "over", "stop_id": 1}), "not_stopped");
    client.fails("run", json!({"class": "a", "program": "b"}), "invalid_arguments");
    client.fails("remove_breakpoints", json!({"ids": [7]}), "not_found");
    client.send("this is not JSON");
    assert_eq!(client.set(json!({"object": "ycl_demo01", "line": "29", "condition": null}))["state"], "armed");
    let first = client.run("ycl_demo01")["stop_id"].clone();
    client.fails("run", json!({}), "busy");
    client.call("step", json!({"action": "OVER", "stop_id": first.to_string()}));
    let stale = client.attempt("step", json!({"action": "over", "stop_id": first})).unwrap_err();
    assert_eq!((&stale["error"], &stale["location"]["line"]), (&json!("stale_stop"), &json!(30)));
}

#[test]
fn long_results_are_cut_and_name_the_call_for_the_rest() {
    let body = format!(
        "DO 900 TIMES. out->write( `{}` ). ENDDO.\n{}",
        "\"é".repeat(40),
        "* a comment of some length\n".repeat(3000)
    );
    let (sandbox, _folder) = Sandbox::with_class("zcl_wordy", &body);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let (mut lines, mut next) = (0, json!(1));
    while !next.is_null() {
        let page = client.call("read_source", json!({"object": "zcl_wordy", "from": next}));
        lines += page["text"].as_str().unwrap().lines().count();
        next = page["next"].clone();
    }
    assert_eq!(lines, 3010);
    assert!(client.run("zcl_wordy")["cut"].as_str().unwrap().contains("traffic"));
    let rows = client.call("traffic", json!({}))["exchanges"].clone();
    let run = rows.as_array().unwrap().iter().find(|row| row["path"] == "oo/classrun/ZCL_WORDY").unwrap();
    assert!(client.call("traffic", json!({"id": run["id"]}))["cut"].as_str().unwrap().contains("offset="));
    let method = client.call("read_source", json!({"object": "zcl_orders", "method": "find"}));
    assert!(
        method["include"] == "implementations" && method["text"].as_str().unwrap().starts_with("21:   METHOD find.")
    );
}

#[test]
fn waits_report_progress_can_be_cancelled_and_miss_no_stop() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.set(json!({"object": DEMO, "line": 29}));
    assert_eq!(client.call("wait", json!({"wait_s": 0}))["state"], "listening");
    let id = client.begin_request(
        "tools/call",
        json!({"name": "wait", "arguments": {"wait_s": 50}, "_meta": {"progressToken": "p"}}),
    );
    assert_eq!(client.receive(|message| message["method"] == "notifications/progress")["params"]["progressToken"], "p");
    client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));

    let call = sandbox.call_odata("ycl_demo01", "DEVELOPER");
    sandbox.await_status(|status| status["runs"] == 1);
    assert_eq!(client.call("wait", json!({}))["location"]["line"], 29);
    let later = client.begin("wait", json!({"after_stop": client.stop_id}));
    client.step("over");
    assert_eq!(client.finish(later).unwrap()["location"]["line"], 30);
    client.end();
    assert!(call.join().unwrap().contains("60.70"), "the run was not released whole");
    sandbox.await_nothing_left();
}

#[test]
fn the_prompts_lead_from_a_run_through_an_origin_to_a_fix() {
    let user = User::new();
    let mut client = user.client(&[]);
    let prompts = client.request("prompts/list", json!({}))["prompts"].clone();
    let names: Vec<_> = prompts.as_array().unwrap().iter().map(|prompt| prompt["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["failing_test", "dump", "wrong_value"]);
    for name in names {
        let prompt =
            client.request("prompts/get", json!({"name": name, "arguments": {"object": "zcl_x", "dump": "zcl_x"}}));
        let text = prompt["messages"][0]["content"]["text"].as_str().unwrap();
        assert!(
            ["zcl_x", "origin", "edit_source", "run again"].map(|word| text.find(word).unwrap()).is_sorted(),
            "{text}"
        );
    }
    for (name, reason) in [("failing_test", "needs `object`"), ("other", "wrong_value")] {
        let id = client.begin_request("prompts/get", json!({"name": name}));
        assert!(client.receive(|message| message["id"] == id)["error"]["message"].as_str().unwrap().contains(reason));
    }
}

/// A row for each argument. Those inside an object or a list of objects follow it.
fn argument_rows(schema: &Value, prefix: &str) -> String {
    let mut rows = String::new();
    for (name, argument) in schema["properties"].as_object().into_iter().flatten().filter(|(name, _)| *name != "reason")
    {
        let is_required = schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
        let kind = match argument["enum"].as_array() {
            Some(words) => {
                words.iter().map(|word| format!("`{}`", word.as_str().unwrap())).collect::<Vec<_>>().join(" ")
            }
            None => argument["type"].as_str().unwrap_or("any").into(),
        };
        let meaning = argument["description"].as_str().unwrap_or_default().replace('\n', " ").replace('<', "\\<");
        rows += &format!("| `{prefix}{name}`{} | {kind} | {meaning} |\n", if is_required { " (required)" } else { "" });
        rows += &argument_rows(argument.get("items").unwrap_or(argument), &format!("{prefix}{name}."));
    }
    rows
}

/// `UPDATE_DOCS=1 cargo test` writes the page anew.
#[test]
fn the_reference_of_arguments_is_that_of_the_tools() {
    let mut page = "# MCP arguments\n\nThis page is generated from the tools. [MCP tools](mcp-tools.md) has their results and failures.\n".to_owned();
    for tool in User::new().client(&[]).request("tools/list", json!({}))["tools"].as_array().unwrap() {
        let (name, description) = (tool["name"].as_str().unwrap(), tool["description"].as_str().unwrap());
        page += &format!("\n## `{name}`\n\n{description}\n\n| Argument | Type | |\n|---|---|---|\n");
        page += &argument_rows(&tool["inputSchema"], "");
    }

    page += "\n## `--tools adt-api`\n\n`?` marks what may be left out.\n\n| Tool | Arguments |\n|---|---|\n";
    for tool in
        User::new().client(&["--tools", "adt-api"]).request("tools/list", json!({}))["tools"].as_array().unwrap()
    {
        let schema = &tool["inputSchema"];
        let is_required =
            |name: &str| schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
        let names = schema["properties"].as_object().unwrap().keys().filter(|name| *name != "reason");
        let names: Vec<_> = names.map(|name| format!("`{name}{}`", if is_required(name) { "" } else { "?" })).collect();
        page += &format!("| `{}` | {} |\n", tool["name"].as_str().unwrap(), names.join(", "));
    }

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/mcp-arguments.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), page);
}
