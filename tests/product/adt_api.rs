//! The drop-in tool set.

use crate::support::*;

const CLASS: &str = "/sap/bc/adt/oo/classes/zcl_orders";

fn ids(more: Value) -> Value {
    let mut all = json!({"debuggingMode": "user", "terminalId": "TERM-01", "ideId": "IDE-01", "user": "developer"});
    all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    all
}

fn result(client: &mut Client, tool: &str, arguments: Value) -> Value {
    let answer = client.call(tool, arguments);
    assert_eq!(answer["status"], "success");
    answer["result"].clone()
}

#[test]
fn a_script_debugs_with_these_tools_alone() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut client = user.client(&["--tools", "adt-api", "--allow", "change"]);
    assert_eq!(client.call("debuggerListeners", ids(json!({}))), json!({"status": "success"}));
    let uris = [46, 28].map(|line| format!("{DEMO}#start={line}"));
    let set = result(&mut client, "debuggerSetBreakpoints", ids(json!({"clientId": "BP-01", "breakpoints": uris})));
    assert_eq!(
        (&set[0]["clientId"], &set[0]["uri"]["range"]["start"]),
        (&json!("BP-01"), &json!({"line": 46, "column": 0}))
    );
    assert_eq!(set[1]["errorMessage"], "Cannot create a breakpoint at this position");

    let listen = client.begin("debuggerListen", ids(json!({})));
    let run = client.begin("runClass", json!({"className": "ycl_demo01"}));
    let debuggee = client.finish(listen).unwrap()["result"].clone();
    assert_eq!(
        [&debuggee["CLIENT"], &debuggee["IS_SAME_SERVER"], &debuggee["URI"]["uri"]],
        [&json!(1), &json!(true), &json!(DEMO)]
    );
    let attach = result(&mut client, "debuggerAttach", ids(json!({"debuggeeId": debuggee["DEBUGGEE_ID"]})));
    assert_eq!((&attach["isSteppingPossible"], &attach["reachedBreakpoints"][0]["id"]), (&json!(true), &set[0]["id"]));
    assert!(
        proxy.requests("POST /sap/bc/adt/debugger/listeners")[0]
            .has("requestUser=DEVELOPER&terminalId=TERM-01&ideId=IDE-01")
    );

    let stack = result(&mut client, "debuggerStackTrace", json!({}))["stack"].clone();
    assert_eq!((&stack[0]["eventName"], &stack[1]["uri"]["range"]["start"]["line"]), (&json!("NET"), &json!(29)));
    assert_eq!(result(&mut client, "debuggerChildVariables", json!({}))["hierarchies"][1]["CHILD_ID"], "@PARAMETERS");
    assert_eq!(result(&mut client, "debuggerVariables", json!({"parents": ["IS_ITEM-PRICE"]}))[0]["VALUE"], "12.50 ");
    for position in
        [stack[1]["stackUri"].clone(), stack[1]["stackPosition"].clone(), stack[1]["stackPosition"].to_string().into()]
    {
        client.call("debuggerGoToStack", json!({"urlOrPosition": position}));
        assert_eq!(result(&mut client, "debuggerVariables", json!({"parents": ["LT_ITEMS"]}))[0]["TABLE_LINES"], 3);
    }
    let attribute =
        result(&mut client, "debuggerChildVariables", json!({"parent": ["ME"]}))["variables"][0]["ID"].clone();
    assert_eq!(
        result(&mut client, "debuggerSetVariableValue", json!({"variableName": attribute, "value": "50"})),
        "50"
    );
    let settings = result(&mut client, "debuggerSaveSettings", json!({"settings": "{\"updateDebugging\": true}"}));
    assert_eq!(
        [&settings["updateDebugging"], &settings["showDataAging"], &settings["backgroundRFC"]],
        [true, true, false]
    );

    assert_eq!(
        result(&mut client, "debuggerStep", json!({"steptype": "stepContinue"}))["reachedBreakpoints"][0]["id"],
        set[0]["id"]
    );
    client.call("debuggerDeleteBreakpoints", ids(json!({"breakpoint": set[0], "requestUser": "DEVELOPER"})));
    assert_eq!(
        result(&mut client, "debuggerStep", json!({"steptype": "stepRunToLine", "url": format!("{DEMO}#start=35")}))["isDebuggeeChanged"],
        false
    );
    assert_eq!(result(&mut client, "debuggerStep", json!({"steptype": "stepContinue"}))["debuggeeEnded"], true);
    assert_eq!(client.finish(run).unwrap()["result"].as_str().unwrap().trim(), "Basket total: 41.50");
    client.call("debuggerDeleteListener", ids(json!({})));
    assert_eq!(client.call("logout", json!({}))["status"], "Logged out successfully");
    sandbox.await_nothing_left();
}

#[test]
fn every_argument_of_set_breakpoints_goes_on_the_wire() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut client = user.client(&["--tools", "adt-api"]);
    let terminal = |more: Value| {
        let mut arguments = ids(more);
        arguments["debuggingMode"] = "terminal".into();
        arguments
    };
    let first = result(
        &mut client,
        "debuggerSetBreakpoints",
        terminal(json!({"clientId": "A", "breakpoints": [format!("{DEMO}#start=29")]})),
    );
    let item = json!({"clientId": "B", "condition": "a <> `&`", "uri": {"uri": format!("{CLASS}/source/main"), "range": {"start": {"line": 46}}}});
    let partial = json!({"clientId": "X", "breakpoints": [item], "systemDebugging": true, "deactivated": true, "syncScupeUrl": CLASS});
    result(&mut client, "debuggerSetBreakpoints", terminal(partial));
    let sent = proxy.requests("<dbg:breakpoints").pop().unwrap();
    let parts = [
        r#"scope="external" debuggingMode="terminal" requestUser="DEVELOPER" terminalId="TERM-01" ideId="IDE-01" systemDebugging="true" deactivated="true""#,
        r#"<syncScope mode="partial"><adtcore:objectReference adtcore:uri="/sap/bc/adt/oo/classes/zcl_orders"/>"#,
        r#"clientId="B""#,
    ];
    assert!(parts.iter().all(|part| sent.has(part)) && !sent.has("ycl_demo01"), "{sent:?}");
    assert_eq!(sandbox.status()["breakpoints"].as_array().unwrap().len(), 2);
    result(&mut client, "debuggerSetBreakpoints", terminal(json!({"clientId": "A", "breakpoints": first})));
    assert_eq!(sandbox.status()["breakpoints"], json!([first[0]["id"]]));
    let with_no_run = terminal(json!({"clientId": "A", "breakpoints": [], "scope": "debugger"}));
    assert_eq!(client.attempt("debuggerSetBreakpoints", with_no_run).unwrap_err()["kind"], "not_stopped");
    assert!(proxy.requests("<dbg:breakpoints").pop().unwrap().has("scope=\"debugger\""));
    client.end();
    sandbox.await_nothing_left();
}

#[test]
fn the_other_tools_keep_their_shapes() {
    let user = User::new();
    let mut client = user.client(&["--tools", "adt-api"]);
    assert_eq!(client.call("healthcheck", json!({}))["status"], "healthy");
    client.call("login", json!({}));
    assert_eq!(
        client.call("searchObject", json!({"query": "ZCL_O*", "objType": "CLAS/OC"}))["results"][0]["adtcore:uri"],
        CLASS
    );
    let page = client.call(
        "getObjectSource",
        json!({"objectSourceUrl": DEMO, "startLine": 29, "maxLines": 1, "options": "{\"version\":\"active\"}"}),
    );
    assert_eq!(
        [&page["source"], &page["returnedLines"], &page["hasMore"]],
        [&json!("    lv_total = net( ls_item ).\r"), &json!(1), &json!(true)]
    );
    let structure = client.call("objectStructure", json!({"objectUrl": CLASS}))["structure"].clone();
    assert_eq!(structure["metaData"]["adtcore:name"], "ZCL_ORDERS");
    for class in [json!("zcl_orders"), structure] {
        assert_eq!(
            result(&mut client, "classIncludes", json!({"clas": class}))["testclasses"],
            format!("{CLASS}/includes/testclasses")
        );
    }
    let nodes =
        client.call("nodeContents", json!({"parent_type": "DEVC/K", "parent_name": "$DEMO"}))["nodeContents"]["nodes"]
            .clone();
    assert!(nodes.as_array().unwrap().iter().any(|node| node["OBJECT_NAME"] == "ZCL_ORDERS"));
    assert!(
        result(&mut client, "classComponents", json!({"url": CLASS}))["components"]
            .as_array()
            .unwrap()
            .iter()
            .any(|part| part["adtcore:name"] == "TOTAL")
    );
    let tests =
        result(&mut client, "unitTestRun", json!({"url": CLASS, "flags": "{\"harmless\":true,\"short\":true}"}));
    assert_eq!(tests[0]["testmethods"][2]["alerts"][0]["details"][1], "Expected [290.00] Actual [270.00]");
    assert_eq!(client.call("dropSession", json!({}))["status"], "Session cleared");

    let failure = client
        .attempt("objectStructure", json!({"objectUrl": "/sap/bc/adt/../../opu/odata/sap/ycl_demo01"}))
        .unwrap_err();
    assert!(
        failure["error"]
            .as_str()
            .unwrap()
            .starts_with("MCP error -32603: Failed to get object structure: Invalid Object URL:")
    );
    assert_eq!(client.attempt("lock", json!({})).unwrap_err()["code"], -32601);
}

#[test]
fn a_conflict_is_a_result_and_taking_over_needs_change() {
    let sandbox = Sandbox::start(&[]);
    let (other, user) = (User::of(&sandbox.url), User::of(&sandbox.url));
    let mut first = other.client(&[]);
    first.set(json!({"object": DEMO, "line": 29}));
    sandbox.await_status(|status| status["listeners"] == 1);
    let mut client = user.client(&["--tools", "adt-api"]);
    for tool in ["debuggerListeners", "debuggerListen"] {
        assert_eq!(
            result(&mut client, tool, ids(json!({})))["com.sap.adt.communicationFramework.subType"],
            "conflictDetected"
        );
    }
    assert_eq!(
        client.attempt("debuggerListen", ids(json!({"checkConflict": false}))).unwrap_err()["kind"],
        "not_allowed"
    );
    client.call("debuggerDeleteListener", ids(json!({})));
    assert_eq!(first.run("ycl_demo01")["state"], "stopped");
}

#[test]
fn a_client_that_makes_one_call_at_a_time_gets_the_stop_and_then_the_output() {
    let user = User::new();
    let mut client = user.client(&["--tools", "adt-api"]);
    let uris = [format!("{CLASS}/source/main#start=52")];
    client.call("debuggerSetBreakpoints", ids(json!({"clientId": "A", "breakpoints": uris})));
    // The listener stays after a call that has found nothing, and cancelling that call saves 50 s.
    let listen = client.begin("debuggerListen", ids(json!({})));
    let identity = ids(json!({"ideId": "another"}));
    eventually(|| "the listener".into(), || client.call("debuggerListeners", identity.clone()).get("result").cloned());
    client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": listen}}));

    let runs = [
        ("runClass", json!({"className": "zcl_orders"}), "output"),
        ("unitTestRun", json!({"url": CLASS}), "testClasses"),
    ];
    for (tool, arguments, field) in runs {
        let stopped = client.call(tool, arguments);
        assert!(stopped["stopped"] == true && stopped["message"].as_str().unwrap().contains("ZCL_ORDERS:52"));
        client.call("debuggerAttach", ids(json!({"debuggeeId": stopped["debuggee"]["DEBUGGEE_ID"]})));
        let top = result(&mut client, "debuggerStackTrace", json!({}))["stack"][0].clone();
        assert_eq!([&top["line"], &top["uri"]["range"]["start"]["line"]], [52, 52]);
        let mut step = Value::Null;
        while step["debuggeeEnded"] != true {
            step = result(&mut client, "debuggerStep", json!({"steptype": "stepContinue"}));
        }
        let expected = if field == "output" { "otal" } else { "MIXED_ORDER" };
        assert!(step[field].to_string().contains(expected), "{step}");
    }
}
