//! "Why is it slow?": from a profile to its cause, a fix and a measured gain, with nothing left on the system.

use crate::support::key::*;
use crate::support::*;

const DEMO_RUN: &str = "zcl_stock_large";
const TRACES: &str = "/abaptraces";
const QUERY: &str = "INTO @mv_largest.";
const SEARCHES: &str = "TYPES: BEGIN OF ty_row, id TYPE i, part TYPE i, END OF ty_row.
DATA lt_plain TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY.
DATA lt_sorted TYPE SORTED TABLE OF ty_row WITH UNIQUE KEY id.
lt_plain = VALUE #( FOR i = 1 UNTIL i > 3000 ( id = i part = i MOD 7 ) ).
lt_sorted = lt_plain.
DO 40 TIMES.
READ TABLE lt_sorted WITH TABLE KEY id = 2999 TRANSPORTING NO FIELDS.
";

fn profile_of(client: &mut Client, class: &str) -> Value {
    client.call("run", json!({"class": class, "profile": true}))["profile"].clone()
}

fn left_on(sandbox: &Sandbox) -> (Value, Value) {
    let status = sandbox.status();
    (status["profile_requests"].clone(), status["profiles"].clone())
}

#[test]
fn the_slow_demo_goes_from_profile_to_cause_to_fix_to_a_measured_gain() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&["--allow", "edit"]);
    let slow = profile_of(&mut client, DEMO_RUN);
    let (worst, access) = (&slow["hot"][0], &slow["database"][0]);
    assert_eq!([&worst["line"], &worst["count"], &worst["procedure"]], [&json!(32), &json!(300), &json!("IS_LARGE")]);
    assert!(worst["cause"].as_str().unwrap().starts_with("A SELECT in a loop: 300 accesses to ZSTOCK_MOVES"), "{slow}");
    assert_eq!(
        [&access["table"], &access["count"], &access["line"]],
        [&json!("ZSTOCK_MOVES"), &json!(300), &json!(32)]
    );
    assert_eq!(proxy.count("/debugger"), 0);

    let remembering = format!("{QUERY}\n      mv_material = iv_material.");
    client
        .call("edit_source", json!({"object": DEMO_RUN, "old": QUERY, "new": remembering, "transport": "SBXK900001"}));
    let again = client.call("run", json!({}));
    let comparison = again["profile"]["comparison"].as_str().unwrap();
    assert!(comparison.contains("as fast as before") && comparison.contains("301 → "), "{comparison}");
    assert_eq!(again["since_fix"], "The output is the same.");

    let listed = client.call("profiles", json!({}))["profiles"].clone();
    assert_eq!([&listed[0]["id"], &listed[1]["id"]], [&again["profile"]["id"], &slow["id"]]);
    let back = client.call("profiles", json!({"id": slow["id"], "compare": listed[0]["id"]}));
    assert!(back["profile"]["comparison"].to_string().contains("as slow as before"), "{back}");
    client.end();
    sandbox.await_nothing_left();
}

#[cfg(unix)]
#[test]
fn by_keyboard_the_profile_opens_on_its_cause() {
    let (sandbox, _proxy, user) = behind_proxy(&[]);
    let user = user.editing_with(&[r#"sed -i "${line}a\      mv_material = iv_material." "$file""#]);
    let mut screen = user.screen(&[DEMO_RUN]);
    screen.see("and is slow").press(":profile\r").see("% in the database").see("A SELECT in a loop: 300 accesses");
    screen.see("300× 32 SELECT MAX").press("G\r").see("Call M. ZCL_STOCK_LARGE->IS_LARGE").press("gjb").see("● 32");

    // The breakpoint does not stop a run that is measured.
    screen.press(F4).see("Which transport").press("\r").see("+ ").see("mv_material = iv_material.");
    screen.see("Write and activate").press("y").see("Run ZCL_STOCK_LARGE under").press("y").see("as fast as before");
    screen.press("Gk\r").see("TABLE KIND").see("ZSTOCK_MOVES select").press(ESC).quit();
    sandbox.await_nothing_left();
}

#[test]
fn a_linear_search_and_nested_loops_are_named_and_a_keyed_read_is_not() {
    for (statement, cause) in [
        ("READ TABLE lt_plain WITH KEY id = 2999 TRANSPORTING NO FIELDS.", "A linear search in a loop: 40 searches"),
        ("LOOP AT lt_plain INTO DATA(ls) WHERE id = 5. ENDLOOP.", "Nested loops: this inner one begins 40 times"),
    ] {
        let (sandbox, folder) = Sandbox::with_class("zcl_work", &format!("{SEARCHES}{statement}\nENDDO."));
        let profile = profile_of(&mut folder.logging_on_to(&sandbox.url).client(&[]), "zcl_work");
        let causes: Vec<_> = profile["hot"].as_array().unwrap().iter().filter(|hot| hot["cause"].is_string()).collect();
        assert!(
            causes.len() == 1 && causes[0]["line"] == 14 && causes[0]["cause"].to_string().contains(cause),
            "{profile:#}"
        );
    }
}

#[test]
fn a_line_that_sap_leaves_out_is_asked_for_and_otherwise_unknown() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let line =
        r#"<a:objectReference xmlns:a="a" a:uri="/sap/bc/adt/oo/classes/zcl_stock_large/source/main#start=32"/>"#;
    for (answer, expected) in
        [(Answer::new(200, "application/xml", line), json!(32)), (Answer::page(404, "No"), Value::Null)]
    {
        proxy.rule(move |request| match () {
            () if request.has("/objectReferences") => Verdict::Answer(answer.clone()),
            () if request.has("/hitlist") || request.has("/dbAccesses") => {
                Verdict::replace("adtcore:uri=", "adtcore:other=")
            }
            () => Verdict::Pass,
        });
        let profile = profile_of(&mut user.client(&[]), DEMO_RUN);
        assert_eq!((&profile["hot"][0]["object"], &profile["hot"][0]["line"]), (&json!("ZCL_STOCK_LARGE"), &expected));
    }
}

#[test]
fn a_profile_that_is_too_large_or_lacks_a_view_says_so() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    proxy.on("/abaptraces?", || Verdict::replace(r#"value="R""#, r#"value="S""#));
    let refused = client.call("run", json!({"class": "ycl_demo01", "profile": true}));
    assert!(refused["profile"].is_null() && refused["message"].to_string().contains("size limit"), "{refused}");

    proxy.on("/hitlist", || Verdict::Answer(Answer::exception(400, "", "No hit list")));
    assert!(profile_of(&mut client, "ycl_demo01")["note"].to_string().contains("no times by line"));
    assert!(proxy.requests("/parameters")[1].body.contains(r#"aggregate value="true""#));

    proxy.forget();
    proxy.on(TRACES, || Verdict::Answer(Answer::exception(404, "", "Not found")));
    let message = client.attempt("run", json!({"class": "ycl_demo01", "profile": true})).unwrap_err().to_string();
    assert!(message.contains("transaction SAT") && proxy.count("/classrun/") == 0, "{message}");
}

#[test]
fn a_run_elsewhere_is_profiled_once_and_only_for_its_user_and_object() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    client.fails("profiles", json!({"request": {"kind": "transaction", "name": "Z*"}}), "invalid_arguments");
    client.call("profiles", json!({"request": {"kind": "transaction", "name": "zopen"}}));
    let wish = proxy.requests("POST /sap/bc/adt/runtime/traces/abaptraces/requests").remove(0);
    assert!(
        ["traceUser=DEVELOPER", "objectName=ZOPEN", "maximalExecutions=1", "expires=2"]
            .iter()
            .all(|part| wish.has(part))
    );

    let start = format!("{}/sap/bc/gui/sap/its/webgui?~transaction=*ZOPEN%20DYNP_OKCODE=ONLI", sandbox.url);
    for user in ["tester", "developer", "developer"] {
        http().get(&start).basic_auth(user, Some("sandbox")).send().unwrap();
    }
    sandbox.await_status(|status| status["profile_requests"] == 0);
    let listed = client.call("profiles", json!({}))["profiles"].clone();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["object"]), (1, &json!("ZOPEN")));
    assert!(
        client.call("profiles", json!({"id": listed[0]["id"]}))["profile"]["database"].to_string().contains("BSID")
    );
}

#[test]
fn the_screen_asks_for_a_run_elsewhere_and_opens_it() {
    let (sandbox, _proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen.see("IDLE").press(":profiles\r").see("next RFC call").press("HTTP\r/sap/opu/odata/sap/ycl_demo01\r");
    screen.see("It opens here by itself");
    sandbox.call_odata("ycl_demo01", "developer").join().unwrap();
    screen.see("[Profile]").see("% in ABAP").quit();
    sandbox.await_status(|status| status["profiles"] == 0 && status["profile_requests"] == 0);
}

#[test]
fn with_a_fault_at_each_request_in_turn_nothing_is_left() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let faults: [fn() -> Verdict; 3] =
        [|| Verdict::DropRequest, || Verdict::DropAnswer, || Verdict::Answer(Answer::exception(500, "", "Fault"))];
    let run = json!({"http": "/sap/opu/odata/sap/ycl_demo01", "profile": true, "wait_s": 50});

    let mut client = user.client(&[]);
    assert!(client.call("run", run.clone())["profile"].is_object());
    client.end();
    let count = proxy.count(TRACES) + proxy.count("/odata/");

    for (turn, fault) in (0..count).flat_map(|turn| faults.map(|fault| (turn, fault))) {
        let seen = std::sync::atomic::AtomicUsize::new(0);
        proxy.forget();
        proxy.rule(move |request| {
            let counts = request.has(TRACES) || request.has("/odata/");
            if counts && seen.fetch_add(1, std::sync::atomic::Ordering::SeqCst) == turn {
                fault()
            } else {
                Verdict::Pass
            }
        });

        let mut client = user.client(&[]);
        drop(client.attempt("run", run.clone()));
        client.end();
        // What could not be deleted at the end is deleted by the next start.
        let next = user.client(&[]);
        sandbox.await_status(|status| status["profiles"] == 0 && status["profile_requests"] == 0);
        assert!(proxy.count("/odata/") <= 1, "turn {turn}");
        drop(next);
    }
}

#[cfg(unix)]
#[test]
fn after_a_kill_the_next_start_deletes_ours_and_nobody_elses() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let mut other = User::of(&proxy.url).client(&[]);
    profile_of(&mut other, "ycl_demo01");

    let mut client = user.client(&[]);
    profile_of(&mut client, "ycl_demo01");
    client.call("profiles", json!({"request": {"kind": "job", "name": "zstock_prices"}}));
    assert_eq!(left_on(&sandbox), (json!(1), json!(2)));
    send_signal("KILL", client.process.id());
    client.process.wait().unwrap();

    let mut next = user.client(&[]);
    next.call("status", json!({}));
    eventually(|| "the note stays".into(), || user.file(".profiling").is_none().then_some(()));
    assert_eq!(left_on(&sandbox), (json!(0), json!(1)));
}

#[test]
fn on_production_a_profile_needs_a_persons_yes() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let config = user.production_config(&proxy.url, "change");
    let mut client = user.client(&["--config", &config]);
    client.fails("run", json!({"class": "ycl_demo01", "profile": true}), "not_allowed");
    client.fails("profiles", json!({"request": {"kind": "rfc", "name": "z_demo_convert"}}), "not_allowed");
    client.end();

    let mut screen = user.screen(&["--config", &config, "ycl_demo01"]);
    screen.see("CLASS ycl_demo01").press(":profile\r").see("under the profiler on the production system").press("n");
    screen
        .press(":profiles\r")
        .see("next RFC call")
        .press("RFC\rz_demo_convert\r")
        .see("That run will be slower")
        .press("n")
        .quit();
    assert_eq!(proxy.count("POST /sap/bc/adt/runtime"), 0);
}
