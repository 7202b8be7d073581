//! Systems that refuse batches, or answer them oddly, and the ways to switch frames.

use crate::support::*;

const BATCH: &str = "/debugger/batch";

fn steps_in(request: &Request) -> usize {
    request.body.matches("method=step").count()
}

#[test]
fn no_batch_holds_a_frame_switch() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.rule(|request| {
        if request.has(BATCH) && request.body.contains("PUT ") {
            Verdict::Answer(Answer::page(500, "Application Server Error"))
        } else {
            Verdict::Pass
        }
    });
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    client.call("variables", json!({"frame": 1}));
    let stop = client.step("over");
    assert_eq!((&stop["reason"], &names_and_values(&stop["changed"])["LV_TOTAL"]), (&json!("step"), &json!("37.50")));
    client.call("variables", json!({"frame": 1}));
    let traced = client.call("history", json!({"trace": {"steps": 3}}));
    assert!(traced["traced"] == 3 && traced.get("warnings").is_none(), "{traced}");
}

#[test]
fn a_system_that_lists_batches_and_takes_none_is_debugged_without() {
    let refusals: [fn() -> Verdict; 5] = [
        || Verdict::Answer(Answer::page(500, "Application Server Error")),
        || Verdict::Answer(Answer::exception(404, "", "No such resource")),
        || Verdict::Answer(Answer::page(403, "Blocked")),
        || Verdict::Answer(Answer::new(200, "text/plain", "")),
        || Verdict::replace("HTTP/1.1 200", "HTTP/1.1 405"),
    ];
    for refusal in refusals {
        let (_sandbox, proxy, user) = behind_proxy(&[]);
        proxy.on(BATCH, refusal);
        let mut client = user.client(&[]);
        let stop = client.stop_in("ycl_demo01", 29);
        assert!(stop["warnings"][0].as_str().unwrap().contains("takes no batches"), "{stop}");
        assert_eq!(names_and_values(&client.step("over")["changed"])["LV_TOTAL"], "37.50");
        assert_eq!(client.step("continue")["state"], "finished");
        assert_eq!((client.run("ycl_demo01")["state"].as_str(), proxy.count(BATCH)), (Some("stopped"), 1));
    }
}

#[test]
fn the_step_in_a_refused_batch_is_not_repeated_whether_it_ran_or_not() {
    let after_running =
        |status| Verdict::Rewrite(Box::new(move |answer| *answer = Answer::exception(status, "", "No")));
    let cases =
        [(Verdict::Answer(Answer::exception(500, "", "No")), 29), (after_running(500), 30), (after_running(406), 30)];
    for (refusal, line) in cases {
        let (_sandbox, proxy, user) = behind_proxy(&[]);
        let mut client = user.client(&[]);
        client.stop_in("ycl_demo01", 29);
        proxy.forget();
        proxy.next(BATCH, vec![refusal]);
        let stop = client.step("over");
        assert_eq!((&stop["reason"], &stop["location"]["line"]), (&json!("recovered"), &json!(line)));
        assert_eq!(client.step("over")["location"]["line"], line + 1);
        assert_eq!((proxy.count("stepOver"), proxy.count(BATCH)), (2, 1));
    }
}

#[test]
fn a_trace_takes_one_step_at_a_time_where_long_batches_fail() {
    let only_first_parts = || {
        Verdict::Rewrite(Box::new(|answer| {
            let delimiter = answer.body.trim_start().lines().next().unwrap().to_owned();
            let parts: Vec<_> = answer.body.split(&delimiter).take(6).collect();
            answer.body = format!("{}{delimiter}--\r\n", parts.join(&delimiter));
        }))
    };
    let refusals: [fn() -> Verdict; 2] = [|| Verdict::Answer(Answer::page(413, "Too large")), only_first_parts];
    for refusal in refusals {
        let (_sandbox, proxy, user) = behind_proxy(&[]);
        proxy.rule(move |request| if steps_in(request) > 1 { refusal() } else { Verdict::Pass });
        let mut client = user.client(&[]);
        client.stop_in("ycl_demo01", 29);
        let cut_short = client.call("history", json!({"trace": {"steps": 4, "action": "into"}}));
        assert_eq!((&cut_short["state"], &cut_short["reason"]), (&json!("stopped"), &json!("recovered")));
        assert!(cut_short["warnings"][0].as_str().unwrap().contains("one step at a time"), "{cut_short}");
        proxy.forget();
        assert_eq!(client.call("history", json!({"trace": {"steps": 3, "action": "into"}}))["traced"], 3);
        assert_eq!(proxy.requests(BATCH).iter().map(steps_in).collect::<Vec<_>>(), [1, 1, 1]);
    }
}

#[test]
fn frames_are_switched_the_old_way_and_never_taken_for_switched_when_they_are_not() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("PUT ", || Verdict::Answer(Answer::page(405, "Method not allowed")));
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 46);
    let read = client.call("variables", json!({"frame": 1, "names": ["lt_items"]}));
    assert!(read["variables"][0]["rows"] == 3 && read["warnings"].to_string().contains("setStackPosition"), "{read}");

    assert_eq!(client.value("is_item-id"), "A001");
    proxy.on("setStackPosition", || Verdict::Answer(Answer::new(200, "text/plain", "")));
    assert!(client.fails("variables", json!({"frame": 2}), "refused").contains("does not switch frames"));
}
