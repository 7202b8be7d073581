//! Clients that start and speak as Claude Code and Codex do.

use crate::support::*;

const VERSION: &str = "2026-07-28";

/// On this version every request says who is asking.
fn with_meta(name: &str, mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": VERSION,
        "io.modelcontextprotocol/clientInfo": {"name": name, "version": "2.1"},
        "io.modelcontextprotocol/clientCapabilities": {"roots": {}, "elicitation": {"form": {}, "url": {}}},
    });
    params
}

fn discovering(user: &User) -> Client {
    let mut client = Client::silent(user.command(&["mcp"]));
    let offer = client.request("server/discover", with_meta("claude-code", json!({})));
    assert!(offer["supportedVersions"].as_array().unwrap().contains(&json!(VERSION)), "{offer}");
    client
}

fn edit(new: &str) -> Value {
    let arguments = json!({"object": "zcl_orders", "old": "'CABLE'", "new": new});
    with_meta("claude-code", json!({"name": "edit_source", "arguments": arguments}))
}

fn answering(mut call: Value, asked: &Value, answer: Value) -> Value {
    let question = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
    call["requestState"] = asked["requestState"].clone();
    call["inputResponses"] = json!({question: answer});
    call
}

#[test]
fn with_no_screen_an_edit_is_approved_by_answering_and_calling_again() {
    for is_relayed in [false, true] {
        let sandbox = Sandbox::start(&[]);
        let user = User::of(&sandbox.url);
        let _owner = is_relayed.then(|| user.client(&[]));
        let mut client = discovering(&user);
        let yes = json!({"action": "accept", "content": {"allow": true}});

        let asked = client.request("tools/call", edit("'WIRE'"));
        assert_eq!(asked["resultType"], "input_required");
        assert!(asked["inputRequests"].to_string().contains("'WIRE'"), "{asked}");
        let declined = client.request("tools/call", answering(edit("'WIRE'"), &asked, json!({"action": "decline"})));
        assert_eq!(declined["structuredContent"]["error"], "not_allowed");

        // A yes counts once, and only for the call that was shown.
        let reused = client.request("tools/call", answering(edit("'WIRE'"), &asked, yes.clone()));
        let asked = client.request("tools/call", edit("'WIRE'"));
        let swapped = client.request("tools/call", answering(edit("'ROPE'"), &asked, yes.clone()));
        for refused in [reused, swapped] {
            assert_eq!(refused["structuredContent"]["error"], "not_allowed");
        }
        assert_eq!(sandbox.status()["writes"], 0);

        let asked = client.request("tools/call", edit("'WIRE'"));
        let done = client.request("tools/call", answering(edit("'WIRE'"), &asked, yes));
        assert_eq!(
            (&done["structuredContent"]["activated"], sandbox.status()["writes"].clone()),
            (&json!(true), json!(1))
        );
    }
}

struct HttpClient {
    http: reqwest::blocking::Client,
    url: String,
    token: String,
    name: &'static str,
}

impl HttpClient {
    fn of(user: &User, name: &'static str) -> Self {
        let announcement: Value = serde_json::from_str(&user.texts(".bridge.json").remove(0)).unwrap();
        let url = format!("http://{}/mcp", announcement["address"].as_str().unwrap());
        Self { http: http(), url, token: announcement["token"].as_str().unwrap().into(), name }
    }

    fn call(&self, tool: &str, arguments: Value) -> Value {
        let params = with_meta(self.name, json!({"name": tool, "arguments": arguments}));
        let request = self.http.post(&self.url).bearer_auth(&self.token).header("content-type", "application/json");
        let request = request.header("accept", "application/json, text/event-stream");
        let request = request.header("mcp-protocol-version", VERSION).header("mcp-method", "tools/call");
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string();
        let answer = request.header("mcp-name", tool).body(body).send().unwrap().text().unwrap();
        let message = answer.lines().find_map(|line| line.find('{').map(|start| &line[start..])).unwrap();
        serde_json::from_str::<Value>(message).unwrap()["result"]["structuredContent"].take()
    }
}

#[test]
fn two_http_clients_with_no_session_are_told_apart() {
    for other_name in ["codex", "claude-code"] {
        let user = User::new();
        let mut screen = user.screen(&["--mcp-listen", "0"]);
        screen.see("MCP bridge is at");
        let (first, second) = (HttpClient::of(&user, "claude-code"), HttpClient::of(&user, other_name));
        first.call("set_breakpoints", json!({"breakpoints": [{"object": "ycl_demo01", "line": 29}]}));
        assert_eq!(first.call("run", json!({"class": "ycl_demo01", "wait_s": 50}))["state"], "stopped");

        assert_eq!(second.call("release", json!({}))["error"], "stale_stop");
        assert_eq!(first.call("release", json!({}))["state"], "finished");
    }
}

#[test]
fn the_greeting_waits_for_nothing_and_the_first_call_says_what_is_missing() {
    let sandbox = Sandbox::start(&[]);
    let profile = format!("[systems.dev]\nurl = \"{}\"\nclient = 1\nuser = \"developer\"\n", sandbox.url);
    let mut cases =
        vec![(profile.clone(), "dev", "there is no password"), (profile.clone(), "other", "has no system `other`")];
    cases.push(("[systems".into(), "dev", "line 1"));
    for (config, system, missing) in cases {
        let user = User::new();
        let mut client = user.client(&["--config", &user.write("config.toml", config), "--system", system]);
        assert!(client.fails("status", json!({}), "logon").contains(missing), "{missing}");
    }
}

#[cfg(unix)]
#[test]
fn a_password_command_that_waits_is_named_and_not_started_twice() {
    let sandbox = Sandbox::start(&[]);
    let user = User::new();
    let command = "echo x >> starts; until [ -e typed ]; do sleep 0.05; done; echo sandbox";
    let profile =
        format!("[systems.dev]\nurl = \"{}\"\nuser = \"developer\"\npassword_command = \"{command}\"", sandbox.url);
    let mut client = user.client(&["--config", &user.write("config.toml", profile)]);
    assert!(client.fails("status", json!({}), "logon").contains("the password_command of dev has not given"));
    user.write("typed", "");
    assert_eq!(client.call("status", json!({}))["state"], "idle");
    assert_eq!(user.texts("starts"), ["x\n"]);
}

#[test]
fn an_ai_is_told_once_when_it_is_in_the_sandbox_unasked() {
    let user = User::new();
    let mut unasked = user.client(&[]);
    assert!(unasked.call("status", json!({}))["notice"].as_str().unwrap().contains("built-in sandbox"));
    assert_eq!(unasked.call("status", json!({})).get("notice"), None);
    assert_eq!(user.client(&["--sandbox"]).call("status", json!({})).get("notice"), None);
}

#[test]
fn each_folder_of_sources_has_its_own_session_and_breakpoints() {
    let user = User::new();
    for folder in ["a", "b"] {
        user.write(&format!("{folder}/zcl_own.clas.abap"), class("zcl_own", &format!("out->write( `{folder}` ).")));
    }
    let mut screen = user.screen(&["--sandbox", "--source", "a", "--mcp-listen", "0", "zcl_own:7"]);
    screen.see("CLASS zcl_own").press("b").see("LISTENING");

    let mut other = user.client(&["--sandbox", "--source", "b"]);
    assert_eq!(other.call("status", json!({}))["breakpoints"], json!([]));
    assert_eq!(other.run("zcl_own")["output"].as_str().unwrap().trim(), "b");
    for arguments in [&["--sandbox", "--source", "./a/"][..], &[]] {
        assert_eq!(user.client(arguments).call("status", json!({}))["breakpoints"][0]["state"], "armed");
    }
    screen.quit();

    for (arguments, count) in [(&["--source", "a"][..], 1), (&["--source", "b"], 0), (&[], 0)] {
        assert_eq!(user.client(arguments).call("status", json!({}))["breakpoints"].as_array().unwrap().len(), count);
    }
}

#[test]
fn a_tool_that_the_adt_api_set_lacks_names_the_core_tool_for_its_job() {
    let user = User::new();
    let mut client = user.client(&["--tools", "adt-api"]);
    for (tool, core_tool) in [("runQuery", "sql"), ("lock", "edit_source"), ("dumps", "dumps")] {
        let failure = client.attempt(tool, json!({})).unwrap_err();
        assert!(failure["error"].as_str().unwrap().contains(&format!("The `core` tool {core_tool} does")), "{failure}");
    }
}
