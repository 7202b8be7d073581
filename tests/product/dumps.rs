//! Finding a run's dump on systems whose feed or post-mortem is not as the sandbox's.

use time::UtcDateTime;
use time::format_description::well_known::Rfc3339;

use crate::support::*;

/// Moves the times in these elements of the feed.
fn shifted(elements: &'static [&str], hours: i64) -> Verdict {
    Verdict::Rewrite(Box::new(move |answer| {
        for element in elements {
            let mut pieces: Vec<String> = answer.body.split(element).map(String::from).collect();
            for piece in &mut pieces[1..] {
                let time = UtcDateTime::parse(&piece[..20], &Rfc3339).unwrap() + time::Duration::hours(hours);
                piece.replace_range(..20, &time.format(&Rfc3339).unwrap());
            }
            answer.body = pieces.join(element);
        }
    }))
}

const FEED: &str = "/runtime/dumps?";
const ALL_TIMES: &[&str] = &["<atom:published>", "<atom:updated>"];

/// These tools do not listen by themselves, so no post-mortem comes, and only the feed tells of the dump.
fn failure_of(class: &str, user: &User) -> String {
    let outcome = user.client(&["--tools", "adt-api"]).attempt("runClass", json!({"className": class}));
    outcome.unwrap_or_else(|failure| failure).to_string()
}

#[test]
fn a_dump_is_listed_in_the_local_time_zone_with_the_daylight_saving_of_its_day() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    failure_of("zcl_dump", &user);
    let user = user.with("TZ", "CET-1CEST,M3.5.0,M10.5.0/3");
    for (sent, shown) in [("2025-01-31T23:30:00Z", "02-01 00:30"), ("2025-07-01T12:00:00.5+05:00", "07-01 09:00")] {
        proxy.on("/runtime/dump/", move || {
            Verdict::Rewrite(Box::new(move |answer| {
                let start = answer.body.find("datetime=").unwrap() + "datetime=\"".len();
                answer.body.replace_range(start..start + 20, sent);
            }))
        });
        user.screen(&[]).see("IDLE").press("D").see(shown).quit();
    }
}

#[test]
fn a_dump_is_found_by_the_feeds_own_clock_and_in_our_own_client() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    for hours in [-1, 1] {
        proxy.on(FEED, move || shifted(ALL_TIMES, hours));
        assert!(failure_of("zcl_dump", &user).contains("dumped with COMPUTE_INT_ZERODIVIDE"), "{hours}");
    }

    proxy.on(FEED, || Verdict::replace("DEVELOPER%20%20%20001", "DEVELOPER%20%20%20200"));
    assert!(failure_of("zcl_dump", &user).contains("The run failed"));
    assert_eq!(user.client(&[]).call("dumps", json!({}))["dumps"], json!([]));
}

#[test]
fn the_feeds_order_tells_a_new_dump_from_an_old_one_whatever_its_times() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    for (hours, class, state) in [(-1, "zcl_dump", "dumped"), (1, "ycl_demo01", "finished")] {
        proxy.rule(move |request| {
            if request.has(FEED) {
                shifted(&["<atom:published>"], hours)
            } else if request.has("/oo/classrun/") {
                Verdict::Rewrite(Box::new(|answer| *answer = Answer::page(500, "Application Server Error")))
            } else if request.has("POST /sap/bc/adt/debugger/listeners") {
                // No post-mortem comes.
                Verdict::Hang
            } else {
                Verdict::Pass
            }
        });
        let mut client = user.client(&[]);
        assert_eq!(client.run(class)["state"], state);
        client.end();
    }
}

#[test]
fn on_7_50_the_feeds_summary_stands_in_for_the_dump() {
    let (_sandbox, _proxy, user) = behind_proxy(&["--release", "7.50"]);
    let mut client = user.client(&[]);
    let dump = client.run("zcl_dump")["dump"].clone();
    assert_eq!((&dump["error"], &dump["location"]["line"]), (&json!("COMPUTE_INT_ZERODIVIDE"), &json!(26)));
    assert_eq!(client.call("dumps", json!({}))["dumps"][0]["location"], dump["location"]);
    let text = client.call("dumps", json!({"id": dump["id"]}))["text"].as_str().unwrap().to_owned();
    assert!(text.starts_with("What happened?\n") && text.contains("ST22") && !text.contains('<'), "{text}");
    client.fails("dumps", json!({"id": "none"}), "not_found");
}

#[test]
fn a_dump_opens_by_its_id_in_any_spelling() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    let id = client.run("zcl_dump")["dump"]["id"].as_str().unwrap().to_owned();
    let encoded = id.replace(' ', "%20");
    for spelling in [&id, &encoded, &format!("adt://SBX/sap/bc/adt/runtime/dump/{encoded}/formatted")] {
        assert_eq!(client.call("dumps", json!({"id": spelling}))["dumps"][0]["id"], id, "{spelling}");
    }
    assert_eq!(proxy.count("%2520"), 0);
}

#[test]
fn a_post_mortem_that_cannot_be_looked_at_still_shows_its_dump() {
    type Failure = fn() -> Verdict;
    let failures: [(&str, Failure); 3] = [
        ("method=attach", || Verdict::Answer(Answer::exception(500, "invalidDebuggee", ""))),
        ("getStack", || Verdict::Answer(Answer::page(500, "Application Server Error"))),
        ("getStack", || Verdict::Answer(Answer::exception(404, "noSessionAttached", ""))),
    ];
    for (request, failure) in failures {
        let (sandbox, proxy, user) = behind_proxy(&[]);
        proxy.on(request, failure);
        let mut client = user.client(&[]);
        let mut results = vec![client.run("zcl_dump")];
        eventually(
            || "the notice".into(),
            || {
                results.push(client.call("status", json!({})));
                results
                    .iter()
                    .any(|result| result["warnings"].to_string().contains("only its dump is shown"))
                    .then_some(())
            },
        );
        assert_eq!([&results[0]["state"], &results[0]["dump"]["error"]], ["dumped", "COMPUTE_INT_ZERODIVIDE"]);
        assert_eq!(results[0]["dump"]["location"]["line"], 26);
        client.end();
        sandbox.await_nothing_left();
    }
}

#[test]
fn a_post_mortem_that_names_no_dump_is_given_the_newest() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("POST /sap/bc/adt/debugger/listeners", || Verdict::replace("DUMP_URI>", "OTHER>"));
    assert_eq!(user.client(&[]).run("zcl_dump")["dump"]["error"], "COMPUTE_INT_ZERODIVIDE");
}

#[test]
fn an_exception_stop_names_the_class_that_was_raised_and_where() {
    let user = User::new();
    let mut client = user.client(&[]);
    client.set(json!({"exception": "cx_root"}));
    let raised = json!({"class": "CX_SY_CONVERSION_NO_NUMBER", "object": "ZCL_DUMP", "line": 17});
    let stop = client.run("zcl_dump");
    assert_eq!((&stop["exception"], &stop["detail"]), (&raised, &raised["class"]));
    client.call("history", json!({"save": "run.abaprun", "values": false}));
    client.end();
    let mut replay = user.client(&["--replay", "run.abaprun"]);
    assert_eq!(replay.call("history", json!({"stop_id": stop["stop_id"]}))["exception"], raised);
    user.screen(&["zcl_dump"]).press("R").see("at exception CX_SY_CONVERSION_NO_NUMBER, raised at ZCL_DUMP:17");
}

#[test]
fn a_test_that_sap_has_not_run_is_skipped_and_never_passed() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("abapunit/testruns", || Verdict::replace("severity=\"critical\"", "severity=\"tolerable\""));
    let result = user.client(&[]).call("run", json!({"tests": "zcl_orders"}));
    assert_eq!([&result["summary"], &result["tests"][0]["state"]], ["2 passed, 1 skipped", "skipped"]);
    assert!(result["tests"][0]["message"].as_str().unwrap().contains("Expected [290.00]"));
    user.screen(&["zcl_orders"]).press("T").see("! FINISHED 2 passed, 1 skipped").see("! MIXED_ORDER skipped");
}
