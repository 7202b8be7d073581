//! An MCP client on stdio.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use super::schema::mismatch;
use super::{PATIENCE, Value, eventually, json};

pub struct Client {
    pub process: Child,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
    /// Messages that came while another was awaited.
    pub others: Vec<Value>,
    last_id: u64,
    /// As listed.
    tools: Value,
    /// The tool of each call that has been begun.
    called: HashMap<u64, String>,
    pub greeting: Value,
    /// Of the last result that had one.
    pub stop_id: Value,
}

impl Client {
    pub fn start(command: Command) -> Self {
        Self::offering(command, json!({}))
    }

    pub fn offering(command: Command, capabilities: Value) -> Self {
        let mut client = Self::initialized(command, capabilities);
        client.tools = client.request("tools/list", json!({}))["tools"].take();
        client
    }

    /// It has not asked for the list of tools.
    pub fn initialized(command: Command, capabilities: Value) -> Self {
        let mut client = Self::silent(command);
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}});
        client.greeting = client.request("initialize", hello);
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    /// It has sent nothing yet.
    pub fn silent(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let input = process.stdin.take();
        Self {
            process,
            input,
            lines,
            others: Vec::new(),
            last_id: 0,
            tools: Value::Null,
            called: HashMap::new(),
            greeting: Value::Null,
            stop_id: Value::Null,
        }
    }

    pub fn send(&mut self, message: impl std::fmt::Display) {
        self.input.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub fn begin_request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    /// Fails on any line that is not JSON-RPC.
    #[track_caller]
    pub fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(place) = self.others.iter().position(&is_wanted) {
                return self.others.remove(place);
            }
            let message: Value = serde_json::from_str(&self.lines.recv_timeout(PATIENCE).unwrap()).unwrap();
            assert_eq!(message["jsonrpc"], "2.0");
            self.others.push(message);
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin_request(method, params);
        self.receive(|message| message["id"] == id)["result"].clone()
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        let id = self.begin_request("tools/call", json!({"name": tool, "arguments": arguments}));
        self.called.insert(id, tool.into());
        id
    }

    /// The result's JSON, as a failure if it is one. A success must fit its tool's output schema.
    #[track_caller]
    pub fn finish(&mut self, id: u64) -> Result<Value, Value> {
        let message = self.receive(|message| message["id"] == id && message["method"].is_null());
        let result = &message["result"];
        let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{message}"));
        let value: Value = serde_json::from_str(text).unwrap();
        if let Some(structured) = result.get("structuredContent") {
            assert!(*structured == value && text.len() <= 24_000, "{} bytes", text.len());
        }
        if let Some(name) = self.called.remove(&id)
            && result["isError"] != true
            && let Some(tool) = self.tools.as_array().unwrap().iter().find(|tool| tool["name"] == name)
            && let Some(schema) = tool.get("outputSchema")
        {
            assert_eq!(mismatch(&value, schema, schema, &name), None);
        }
        self.stop_id = value.get("stop_id").unwrap_or(&self.stop_id).clone();
        if result["isError"] == true { Err(value) } else { Ok(value) }
    }

    #[track_caller]
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let id = self.begin(tool, arguments);
        self.finish(id)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.attempt(tool, arguments).unwrap()
    }

    /// Checks the failure's kind, and gives its message.
    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value, kind: &str) -> String {
        let failure = self.attempt(tool, arguments).unwrap_err();
        assert_eq!(failure["error"], kind, "{failure}");
        failure["message"].as_str().unwrap().into()
    }

    /// Sets one breakpoint, and gives it.
    #[track_caller]
    pub fn set(&mut self, breakpoint: Value) -> Value {
        self.call("set_breakpoints", json!({"breakpoints": [breakpoint]}))["breakpoints"][0].clone()
    }

    #[track_caller]
    pub fn run(&mut self, object: &str) -> Value {
        self.call("run", json!({"class": object, "wait_s": 50}))
    }

    #[track_caller]
    pub fn stop_in(&mut self, object: &str, line: u32) -> Value {
        assert_eq!(self.set(json!({"object": object, "line": line}))["state"], "armed");
        let state = self.run(object);
        assert_eq!(state["location"]["line"], line, "{state}");
        state
    }

    #[track_caller]
    pub fn step(&mut self, action: &str) -> Value {
        self.call("step", json!({"action": action, "stop_id": self.stop_id, "wait_s": 50}))
    }

    #[track_caller]
    pub fn value(&mut self, name: &str) -> Value {
        self.call("variables", json!({"names": [name]}))["variables"][0]["value"].clone()
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Closes standard input, as a client does when it ends.
    #[track_caller]
    pub fn end(&mut self) {
        self.close_input();
        assert!(eventually(|| "the end of abapdbg mcp".into(), || self.process.try_wait().unwrap()).success());
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}

/// A list of variables or changes as one object.
pub fn names_and_values(list: &Value) -> Value {
    let items = list.as_array().unwrap_or_else(|| panic!("{list} is no list"));
    items.iter().map(|item| (item["name"].as_str().unwrap(), item["value"].clone())).collect()
}
