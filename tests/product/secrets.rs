//! A secret and a customer's name are planted in a run, and turn up only where they are allowed.

use crate::support::*;

const PASSWORD: &str = "Winter!";
/// A part of the token's start, of its middle, and of the end that SAP cuts off.
const TOKEN_PARTS: [&str; 3] = ["eyJhbG", "Qx7Qx7Qx7", "tailOfToken"];
const CUSTOMER: &str = "Becker";
const LAST_LINE: u32 = 22;

const BODY: &str = "TYPES: BEGIN OF ty_user, name1 TYPE string, city TYPE string, pwd TYPE string, END OF ty_user.
DATA lt_users TYPE STANDARD TABLE OF ty_user WITH EMPTY KEY.
DATA lv_password TYPE string.
DATA lv_token TYPE string.
DATA lv_header TYPE string.
DATA ls_user TYPE ty_user.
DATA lr_user TYPE REF TO ty_user.
lv_password = `Winter!`.
lv_token = reverse( `GbhJye` ) && repeat( val = reverse( `7xQ` ) occ = 104 ).
lv_token = lv_token && reverse( `nekoTfOliat` ).
lv_header = |Bearer { lv_token }|.
ls_user = VALUE #( name1 = reverse( `rekceB` ) city = `Ulm` ).
ls_user-pwd = lv_password.
lr_user = REF #( ls_user ).
APPEND ls_user TO lt_users.
out->write( |{ lv_header } { lv_password }| ).";

fn planted() -> (Sandbox, User) {
    let (sandbox, folder) = Sandbox::with_class("zcl_logon", BODY);
    let user = folder.logging_on_to(&sandbox.url);
    (sandbox, user)
}

#[track_caller]
fn assert_no_secret(place: &str, text: &str) {
    let hex: String = PASSWORD.encode_utf16().flat_map(u16::to_le_bytes).map(|byte| format!("{byte:02X}")).collect();
    for secret in TOKEN_PARTS.into_iter().chain([PASSWORD, &hex]) {
        assert!(!text.contains(secret), "{secret} is in {place}: {text}");
    }
}

/// Every call that reads and does not name a secret, with its whole answer.
fn everything_read(client: &mut Client) -> Vec<(String, String)> {
    let mut calls = vec![
        ("status", json!({})),
        ("stack", json!({})),
        ("wait", json!({"wait_s": 0})),
        ("variables", json!({"depth": 3, "hex": true})),
        ("variables", json!({"names": ["ls_user", "lr_user", "lt_users"], "depth": 3, "hex": true})),
        ("variables", json!({"diff": ["ls_user", "lt_users"]})),
        ("variables", json!({"diff": ["lt_users"]})),
        ("table", json!({"name": "lt_users"})),
        ("table", json!({"name": "lt_users", "export": "csv"})),
        ("table", json!({"name": "lt_users", "export": "abap"})),
        ("history", json!({})),
        ("history", json!({"log_from": 1})),
        ("history", json!({"origin": "*"})),
        ("history", json!({"origin": "lt_users[ 1 ]-pwd"})),
        ("history", json!({"variable": "lr_user"})),
        ("history", json!({"handover": true, "origin": "*"})),
        ("dumps", json!({})),
        ("traffic", json!({"last": 200})),
    ];
    calls.extend((1..12).map(|stop| ("history", json!({"stop_id": stop}))));
    let exchanges = client.call("traffic", json!({"last": 200}))["exchanges"].take();
    for exchange in exchanges.as_array().unwrap() {
        calls.extend([0, 14_000].map(|offset| ("traffic", json!({"id": exchange["id"], "offset": offset}))));
        calls.push(("traffic", json!({"id": exchange["id"]})));
    }

    let mut answers = Vec::new();
    for (tool, arguments) in calls {
        let answer = client.attempt(tool, arguments.clone()).unwrap_or_else(|failure| failure);
        answers.push((format!("{tool} {arguments}"), answer.to_string()));
    }
    answers
}

/// The person stops at the first statement and steps to the last, with watches, a query and a value of their own.
fn debug_on_screen(screen: &mut Screen, is_production: bool) {
    screen.see("CLASS zcl_logon").press(":14\rbR");
    if is_production {
        screen.see("Run ZCL_LOGON on the production system").press("y");
    }
    screen.stands_at(14).press(":watch lt_users[ name1 = 'Becker' ]-city\r").press(":watch lv_password = `Winter!`\r");
    screen.press(&format!(":trace until {LAST_LINE}\r")).stands_at(LAST_LINE).see(PASSWORD);
    screen.press(":set lv_password Winter!\r").see("LV_PASSWORD");
    screen.press(":sql select * from kna1 where name1 <> 'Zander'\r").see("KUNNR").press("q");
}

#[test]
fn no_tool_file_or_log_has_a_secret_at_any_level_with_or_without_production() {
    for (level, is_production) in [("look", false), ("edit", false), ("look", true), ("change", true)] {
        let (sandbox, user) = planted();
        let config =
            if is_production { user.production_config(&sandbox.url, level) } else { user.write("none.toml", "") };
        let system = if is_production { vec!["--system", "prd"] } else { Vec::new() };
        let options = [vec!["--config", &config, "--allow", level, "--log", "debug.log"], system].concat();
        let mut screen = user.screen(&[&["zcl_logon", "--mcp-listen", "0"], &options[..]].concat());
        let mut client = user.client(&options);
        client.call("status", json!({}));
        debug_on_screen(&mut screen, is_production);

        let answers = everything_read(&mut client);
        for (call, answer) in &answers {
            assert_no_secret(call, answer);
        }
        let is_given = |text: &str| answers.iter().any(|(_, answer)| answer.contains(text));
        assert!(is_given(CUSTOMER) && is_given("Bearer (hidden)"));
        // The query's literal and its rows are for a level that may query.
        assert_eq!([is_given("Zander"), is_given("0000001002")], [level != "look"; 2], "at level {level}");
        assert_eq!(client.value("lv_password"), PASSWORD);

        screen.press("X").press("lv_header\r").see("Origin");
        for (command, file) in [
            ("handover", "out-ticket.md"),
            ("save", "out-values.abaprun"),
            ("save", "out-bare.abaprun novalues"),
            ("har", "out-values.har values"),
            ("har", "out-bare.har"),
        ] {
            screen.press(&format!(":{command} {file}\r")).see(file.split(' ').next().unwrap()).see("Saved");
        }
        screen.press(key::F8).see("FINISHED");
        assert_no_secret("the output", &client.call("status", json!({})).to_string());
        client.end();
        screen.quit();

        for (part, count, may_name_customer) in
            [("out-ticket", 1, true), ("out-values", 2, true), ("out-bare", 2, false), ("debug.log", 1, false)]
        {
            let texts = user.texts(part);
            assert_eq!(texts.len(), count, "{part}");
            for text in texts {
                assert_no_secret(part, &text);
                assert_eq!(text.contains(CUSTOMER), may_name_customer, "{part}");
            }
        }
        for text in user.texts("/abapdbg/") {
            assert_no_secret("the state folder", &text);
        }
    }
}

#[test]
fn an_ai_s_own_run_hides_secrets_in_both_tool_sets() {
    let (_sandbox, user) = planted();
    let mut client = user.client(&["--allow", "change"]);
    client.set(json!({"object": "zcl_logon", "line": 20, "log": "{lv_password} {lv_header}"}));
    assert_no_secret("a first stop", &client.stop_in("zcl_logon", 14).to_string());
    client.set(json!({"watch": "lv_password"}));
    while client.call("status", json!({}))["location"]["line"] != LAST_LINE {
        assert_no_secret("a step", &client.step("over").to_string());
    }
    assert_eq!(client.call("table", json!({"name": "lt_users", "columns": ["pwd"]}))["rows"][0]["values"][0], PASSWORD);

    let mut other = user.client(&["--tools", "adt-api"]);
    for parent in ["@LOCALS", "LS_USER"] {
        let children = other.call("debuggerChildVariables", json!({"parent": [parent]})).to_string();
        assert_no_secret(parent, &children);
        assert!(children.contains("(hidden)"));
    }
    assert!(other.call("debuggerVariables", json!({"parents": ["LV_PASSWORD"]})).to_string().contains(PASSWORD));
}

#[test]
fn a_paused_ai_gets_no_rows_from_the_traffic() {
    let user = User::new();
    let mut screen = user.screen(&["--mcp-listen", "0"]);
    screen.press(":sql kna1\r").see("0000001002").press("q");
    let mut client = user.client(&[]);
    let exchanges = client.call("traffic", json!({}))["exchanges"].take();
    let query = exchanges.as_array().unwrap().iter().find(|row| row["path"] == "datapreview/freestyle").unwrap();
    assert!(client.call("traffic", json!({"id": query["id"]})).to_string().contains("0000001002"));

    screen.press("P").see("paused");
    let withheld = client.call("traffic", json!({"id": query["id"]})).to_string();
    assert!(withheld.contains("needs level drive") && !withheld.contains("0000001002"), "{withheld}");
}

#[test]
fn the_log_tells_transitions_requests_and_fallbacks() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("method=detachDebugger", || Verdict::Answer(Answer::exception(400, "", "Unknown method")));
    let mut client = user.client(&["--log", "debug.log"]);
    client.stop_in("ycl_demo01", 29);
    client.call("release", json!({}));
    client.send(json!({"jsonrpc": "2.0", "id": 99, "method": "prompts/get", "params": {"name": "Becker"}}));
    client.receive(|message| message["id"] == 99);
    client.end();

    let log = user.texts("debug.log").remove(0);
    for entry in ["phase: Stopped", "POST debugger/breakpoints", "status=200", "tool run", "cannot detach", "WARN rmcp"]
    {
        assert!(log.contains(entry), "{entry} is not in {log}");
    }
    assert!(!log.contains("Becker") && !log.contains("A001"), "{log}");
    assert!(user.run(&["doctor", "--log", "no/such/folder/x.log"]).1.contains("cannot write the log"));
}

#[test]
fn a_copy_is_hidden_although_its_secret_is_in_a_caller_or_behind_a_reference() {
    let report = "REPORT zsend.
CLASS lcl_logon DEFINITION.\nPUBLIC SECTION.\nDATA mv_password TYPE string.\nENDCLASS.
START-OF-SELECTION.\nPERFORM prepare.
FORM prepare.\nDATA(lv_api_key) = reverse( `!retniW` ).\nDATA(lv_key) = |Key { lv_api_key }|.\nPERFORM send USING lv_key.\nENDFORM.
FORM send USING iv_text TYPE string.\nDATA(lo_logon) = NEW lcl_logon( ).\nlo_logon->mv_password = reverse( `GbhJye` ).
DATA(lv_copy) = lo_logon->mv_password.\nDATA(lv_header) = `Bearer ` && repeat( val = reverse( `7xQ` ) occ = 9 ).
DATA(lv_label) = `Basic Materialwirtschaft`.\nWRITE lv_label.\nENDFORM.";
    for log in [None, Some("{iv_text} {lv_copy} {lv_header}")] {
        let (_sandbox, _proxy, user) = sources_behind_proxy(&[("zsend.prog.abap", report)], &[]);
        let mut client = user.client(&["--allow", "change"]);
        client.set(json!({"object": "zsend", "line": 19, "log": log}));
        let state = client.run("zsend").to_string();
        assert_no_secret("the first result", &state);
        assert!(state.contains("Key (hidden)") && state.contains("Bearer (hidden)"), "{state}");
        if log.is_some() {
            continue;
        }

        assert_eq!(client.value("lv_label"), "Basic Materialwirtschaft");
        assert_no_secret("a handover", &client.call("history", json!({"handover": true})).to_string());
        client.call("history", json!({"save": "out.abaprun"}));
        assert_no_secret("a recording", &user.texts("out.abaprun")[0]);
    }
}
