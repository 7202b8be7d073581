//! What networks and servers do to a debugger.

use std::io::Write;

use crate::support::*;

fn bare(status: u16) -> Verdict {
    Verdict::Answer(Answer::new(status, "text/plain", ""))
}

const POLL: &str = "POST /sap/bc/adt/debugger/listeners";
const LOGON: &str = "x-csrf-token: fetch";

#[test]
fn a_poll_that_is_refused_is_an_error_and_not_no_hit() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on(POLL, || Verdict::Answer(Answer::exception(406, "", "The message content is not acceptable")));
    let mut client = user.client(&[]);
    assert!(client.fails("wait", json!({"wait_s": 50}), "refused").contains("406"));
    assert_eq!(proxy.count(POLL), 1);
}

#[test]
fn the_end_of_a_run_is_no_failure_and_the_next_one_stops_again() {
    let (_sandbox, proxy, user) = behind_proxy(&["--release", "7.50"]);
    let mut client = user.client(&[]);
    client.set(json!({"object": DEMO, "line": 29}));
    let other_spelling = Verdict::Rewrite(Box::new(|answer| *answer = Answer::exception(400, "", "Data is invalid")));
    for verdict in [Verdict::Pass, other_spelling] {
        proxy.next("stepContinue", vec![verdict]);
        assert_eq!(client.run("ycl_demo01")["state"], "stopped");
        let end = client.step("continue");
        assert!(end["state"] == "finished" && end.get("variables").is_none() && end.get("warnings").is_none(), "{end}");
        client.fails("variables", json!({}), "not_stopped");
    }
}

#[test]
fn the_language_is_sent_and_nothing_rests_on_english() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("/debugger", || {
        let words = [
            (">Locals<", ">ローカル<"),
            (">Parameters<", ">パラメータ<"),
            ("An exception was raised", "Eine Ausnahme"),
            ("A001", "注文"),
            ("12.50 ", "Größe"),
        ];
        Verdict::Rewrite(Box::new(move |answer| {
            answer.body = words.iter().fold(answer.body.clone(), |body, (from, to)| body.replace(from, to));
        }))
    });
    let user = user.with("SAP_LANGUAGE", "ja");
    let mut screen = user.screen(&[]);
    screen.stop_in("ycl_demo01", 29).see("LS_ITEM {注文, 3, Größe}");
    screen.press("vlt_items\r+").see("1 注文 3 Größe").see_no("LS_ITEM");
    assert_eq!(screen.place_of("Größe").0, screen.place_of(" 4.00").0);
    screen.press(key::F8).see("FINISHED");
    assert_eq!(proxy.count(""), proxy.count("sap-language=JA"));
}

#[test]
fn browsing_recovers_from_a_lost_context_and_a_lost_stop_is_called_lost() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    let timed_out = || {
        Verdict::Answer(Answer::new(400, "text/html", "400 Session Timed Out").with("x-sap-icm-err-id: ICMENOSESSION"))
    };
    let reset = Verdict::Answer(Answer::exception(404, "", "Not found").with("set-cookie: sap-contextid=0; path=/"));
    proxy.next("zcl_dump/source", vec![reset, timed_out()]);
    client.fails("read_source", json!({"object": "zcl_dump"}), "not_found");
    assert_eq!(client.call("read_source", json!({"object": "zcl_dump"}))["total_lines"], 28);

    proxy.on("debugger/batch", timed_out);
    assert_eq!(client.step("over")["state"], "lost");
    proxy.on("", || Verdict::Pass);
    sandbox.await_status(|status| status["runs"] == 0);
    assert_eq!((client.run("ycl_demo01")["state"].as_str(), proxy.count("stepOver")), (Some("stopped"), 1));
}

#[test]
fn after_sleep_one_refresh_is_enough_and_no_step_is_sent_again() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    for (status, line) in [(403, 29), (400, 29)] {
        proxy.forget();
        proxy.next("quickSearch", vec![bare(status)]);
        client.call("search", json!({"query": "Z"}));
        assert_eq!(proxy.count(LOGON), 1);
        proxy.next("stepOver", vec![bare(status)]);
        let stop = client.step("over");
        assert_eq!(
            (&stop["reason"], &stop["location"]["line"], proxy.count("stepOver")),
            (&json!("recovered"), &json!(line), 1)
        );
    }
}

#[test]
fn a_move_or_a_write_whose_answer_is_lost_is_read_back_and_not_repeated() {
    for release in ["7.58", "7.50"] {
        let (_sandbox, proxy, user) = behind_proxy(&["--release", release]);
        let mut client = user.client(&["--allow", "change"]);
        proxy.next("method=attach", vec![Verdict::DropAnswer]);
        client.stop_in("ycl_demo01", 29);
        let page = Verdict::Rewrite(Box::new(|answer| *answer = Answer::page(200, "Sign in")));
        for (fault, line) in
            [(Verdict::DropRequest, 29), (Verdict::DropAnswer, 30), (Verdict::HalfAnswer, 31), (page, 32)]
        {
            proxy.next("stepOver", vec![fault]);
            assert_eq!(client.step("over")["location"]["line"], line, "{release}");
        }
        proxy.next("setVariableValue", vec![Verdict::DropAnswer]);
        client.fails(
            "set_variable",
            json!({"name": "lv_count", "value": "7", "stop_id": client.stop_id}),
            "unreachable",
        );
        assert_eq!(client.value("lv_count"), "7");
        assert_eq!(["method=attach", "stepOver", "setVariableValue"].map(|request| proxy.count(request)), [1, 4, 1]);
    }
}

#[test]
fn a_401_after_a_good_logon_gets_one_fresh_logon_and_no_more() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    let unauthorised = || Verdict::Answer(Answer::page(401, "Anmeldung fehlgeschlagen"));
    proxy.next("quickSearch", vec![unauthorised()]);
    client.call("search", json!({"query": "Z"}));
    assert_eq!(proxy.count(LOGON), 2);

    proxy.forget();
    proxy.on("", unauthorised);
    client.fails("search", json!({"query": "Z"}), "logon");
    client.fails("run", json!({"http": "/x"}), "logon");
    client.end();
    assert_eq!(proxy.count(""), 2);
}

#[test]
fn an_attach_that_holds_no_session_names_the_likely_cause() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("", || {
        Verdict::Rewrite(Box::new(|answer| answer.headers.retain(|header| !header.contains("sap-contextid"))))
    });
    let mut client = user.client(&[]);
    client.set(json!({"object": DEMO, "line": 29}));
    let lost = client.run("ycl_demo01");
    assert!(lost.to_string().contains("a release below 7.51"), "{lost}");
}

#[test]
fn the_routing_headers_are_on_the_first_try() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on(POLL, || {
        Verdict::Rewrite(Box::new(|answer| {
            let (start, rest) = answer.body.split_once("<INSTANCE_NAME>").unwrap_or_default();
            answer.body = format!("{start}<INSTANCE_NAME>other_A4H_01<{}", rest.split_once('<').unwrap_or_default().1);
        }))
    });
    user.client(&[]).stop_in("ycl_demo01", 29);
    let routed = proxy.requests("saplb: other_A4H_01");
    assert!(routed[0].has(LOGON) && routed[0].header("x-sap-adt-server-instance").is_none());
    assert!(routed[1].has("method=attach") && routed[1].header("x-sap-adt-server-instance") == Some("other_A4H_01"));
}

#[test]
fn the_listener_outlasts_cut_polls_a_dropped_network_and_a_restart() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let cut = Verdict::Answer(Answer::page(500, "Connection timed out").with("x-sap-icm-err-id: ICMETIMEOUT"));
    let empty = || Verdict::Answer(Answer::new(200, "text/plain", ""));
    proxy.next(POLL, vec![cut, Verdict::Answer(Answer::page(504, "Gateway")), empty(), empty(), empty()]);
    let mut screen = user.screen(&["ycl_demo01:29"]);
    screen.press("b").see("no run stopped (×3)");
    sandbox.await_status(|status| status["listeners"] == 1);

    drop(sandbox);
    screen.see("reconnecting");
    let restarted = Sandbox::start(&[]);
    proxy.turn_to(&restarted.url);
    restarted.await_status(|status| status["listeners"] == 1 && status["breakpoints"] != json!([]));
    let call = restarted.call_odata("ycl_demo01", "DEVELOPER");
    screen.stands_at(29).see_no("reconnecting").quit();
    assert!(call.join().unwrap().contains("60.70"));
    restarted.await_nothing_left();
}

#[test]
fn a_hit_in_a_poll_that_broke_is_not_lost() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.next(POLL, vec![Verdict::DropAnswer]);
    user.client(&[]).stop_in("ycl_demo01", 29);
    assert_eq!(proxy.count("method=attach"), 1);
}

#[test]
fn a_missing_feature_is_named() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.rule(|request| {
        if request.has("/oo/classrun/") {
            Verdict::Answer(Answer::exception(404, "", "Resource does not exist"))
        } else {
            Verdict::replace("/oo/classrun", "/oo/other")
        }
    });
    assert!(
        user.client(&[])
            .fails("run", json!({"class": "ycl_demo01"}), "not_found")
            .contains("This system has no class runs over ADT")
    );
    assert!(user.run(&["doctor"]).1.contains("missing: class runs over ADT"));
}

#[test]
fn answers_past_the_limits_are_refused() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    for _ in 0..65 {
        member.write_all(&[b' '; 1 << 20]).unwrap();
    }
    let packed = member.finish().unwrap();
    let bomb = [
        format!("HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\ncontent-length: {}\r\n\r\n", packed.len()).into(),
        packed,
    ]
    .concat();
    let cases = [
        (Verdict::Raw(bomb), "limit of 64 MiB"),
        (Verdict::Raw("HTTP/1.1 200 OK\r\ncontent-length: 99999999999\r\n\r\nx".into()), "limit of 64 MiB"),
        (
            Verdict::Answer(Answer::new(
                200,
                "application/xml",
                &format!("<objectReferences>{}", "<a>".repeat(100_000)),
            )),
            "cannot be read (ill-formed XML)",
        ),
    ];
    let mut client = user.client(&[]);
    for (answer, expected) in cases {
        proxy.next("quickSearch", vec![answer]);
        let message = client.fails("search", json!({"query": "Z"}), "refused");
        assert!(message.contains(expected), "{message}");
    }
    proxy.next("source/main", vec![Verdict::Answer(Answer::new(200, "text/plain", &"x".repeat((16 << 20) + 1)))]);
    assert!(client.fails("read_source", json!({"object": DEMO}), "refused").contains("limit of 16 MiB"));
    let deep = format!("<service>{}", "<workspace>".repeat(100_000));
    proxy.on("/adt/discovery", move || Verdict::Answer(Answer::new(200, "application/xml", &deep)));
    let (_, report) = user.run(&["doctor"]);
    assert!(report.contains("recursion limit of 64"), "{report}");
}

#[test]
fn text_from_the_server_never_reaches_the_terminal_as_control_codes() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.rule(|request| {
        let code = if request.has("source/main?") || request.has("classrun/") {
            "\x1b]0;owned\x07"
        } else {
            "&#27;]0;owned&#7;\u{9b}"
        };
        let words = ["A001", "first item", "Basket", "Cannot create", "ZCL_DUMP", "~MAIN"];
        Verdict::Rewrite(Box::new(move |answer| {
            answer.body =
                words.iter().fold(answer.body.clone(), |body, word| body.replace(word, &format!("{word}{code}")));
        }))
    });
    let mut screen = user.screen(&[]);
    screen
        .stop_in("ycl_demo01", 29)
        .see("A001␛]0;owned")
        .press("kb")
        .see("Cannot create␛")
        .press("vlt_items\r")
        .see("1 A001␛");
    screen.press("\r").see("Value").press(key::F8).see("Basket␛]0;owned␇").quit();
    assert!(!screen.written().contains("\x1b]0;") && !screen.written().contains(['\x07', '\u{9b}']));
}

#[test]
fn a_logon_form_in_mid_session_ends_all_traffic_at_once() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    client.call("search", json!({"query": "Z"}));
    proxy.forget();
    proxy.on("", || Verdict::Answer(Answer::page(200, "Logon")));
    client.fails("search", json!({"query": "Z"}), "logon");
    client.fails("wait", json!({}), "logon");
    assert_eq!(proxy.count(""), 2);
}

#[test]
fn a_service_that_refuses_is_an_answer_and_no_failed_logon() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("/sap/opu/", || Verdict::Answer(Answer::page(401, "Not for you")));
    let mut client = user.client(&[]);
    assert!(
        client.call("run", json!({"http": "/sap/opu/x?sap-client=001"}))["output"]
            .as_str()
            .unwrap()
            .starts_with("HTTP 401")
    );
    for path in ["/sap/opu/x?sap-client=200", "/sap/opu/x?a=1&SAP%2dPASSWORD=x"] {
        client.fails("run", json!({"http": path}), "invalid_arguments");
    }
    assert_eq!((client.stop_in("ycl_demo01", 29)["state"].as_str(), proxy.count("/sap/opu/")), (Some("stopped"), 1));
}

#[test]
fn values_are_never_those_of_a_frame_that_stayed_selected() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&["--allow", "change"]);
    client.stop_in("ycl_demo01", 33);
    assert_eq!(client.call("variables", json!({"names": ["lv_total"], "frame": 1}))["variables"][0]["value"], "0.00");
    proxy.next("stepOver", vec![Verdict::Answer(Answer::exception(400, "", "Refused as a whole"))]);
    client.fails("step", json!({"action": "over", "stop_id": client.stop_id}), "refused");
    assert_eq!(
        client.call("set_variable", json!({"name": "lv_total", "value": "1", "stop_id": client.stop_id}))["old"],
        "80.70"
    );
    client.step("continue");
    assert_eq!(client.value("lv_total"), "-19.00");
}

#[test]
fn attributes_are_found_under_their_objects_ids() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("getVariables", || {
        Verdict::Rewrite(Box::new(|answer| {
            for (path, id) in [("MS_CUSTOMER-ID", "{O:1}-ID"), ("LO_ORDER-&gt;MS_CUSTOMER-ID", "{O:2}-ID")] {
                answer.body =
                    answer.body.replace(&format!("<ID>{path}</ID><NAME>{path}<"), &format!("<ID>{id}</ID><NAME>ID<"));
            }
        }))
    });
    let mut client = user.client(&[]);
    client.stop_in("zcl_orders", 65);
    client.call("variables", json!({"names": ["lo_order"], "depth": 0}));
    let read = client.call("variables", json!({"names": ["lo_order->ms_customer-id", "ms_customer-id", "other->id"]}));
    assert_eq!(
        (names_and_values(&read["variables"]), &read["unknown"]),
        (json!({"LO_ORDER->MS_CUSTOMER-ID": "004711", "MS_CUSTOMER-ID": "000000"}), &json!(["OTHER->ID"]))
    );
}
