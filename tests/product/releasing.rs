//! Runs that do not come back from a move, systems that cannot detach, and requests that the server cuts.

use crate::support::*;

/// The run's continue never answers, as when its program has gone back to a screen.
fn with_a_run_away(sandbox: &Sandbox, proxy: &Proxy, client: &mut Client) -> std::thread::JoinHandle<String> {
    client.set(json!({"object": DEMO, "line": 29}));
    sandbox.await_status(|status| status["listeners"] == 1);
    let call = sandbox.call_odata("ycl_demo01", "DEVELOPER");
    assert_eq!(client.call("wait", json!({"wait_s": 50}))["state"], "stopped");
    proxy.next("stepContinue", vec![Verdict::Hang]);
    let moving = client.call("step", json!({"action": "continue", "stop_id": client.stop_id, "wait_s": 0}));
    assert_eq!(moving["state"], "running");
    eventually(|| "the continue".into(), || (proxy.count("stepContinue") == 1).then_some(()));
    call
}

#[test]
fn release_gives_up_a_run_that_does_not_come_back() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    let call = with_a_run_away(&sandbox, &proxy, &mut client);
    let released = client.call("release", json!({}));
    assert_eq!([&released["state"], &released["reason"]], ["finished", "released"]);
    assert!(call.join().unwrap().contains("60.70"), "closing the session has not freed the run");
    client.stop_in("zcl_orders", 65);
    client.end();
    sandbox.await_nothing_left();
    assert_eq!(proxy.count("stepContinue"), 1);
}

#[test]
fn breakpoints_set_while_a_run_is_away_catch_new_runs() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    let first = with_a_run_away(&sandbox, &proxy, &mut client);
    assert_eq!(client.set(json!({"object": "zcl_orders", "line": 65}))["state"], "armed");
    let second = sandbox.call_odata("zcl_orders", "DEVELOPER");
    let stop = client.call("wait", json!({"wait_s": 50}));
    assert_eq!((&stop["location"]["line"], stop["other_runs"].as_array().map(Vec::len)), (&json!(65), Some(1)));
    client.end();
    assert!(first.join().unwrap().contains("60.70") && second.join().unwrap().contains("Order total"));
}

#[test]
fn a_session_that_cannot_even_be_closed_blocks_no_new_run_and_is_named_at_the_end() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen.stop_in("ycl_demo01", 29);
    // A session runs one request at a time, so everything queues behind the continue.
    let session = proxy.requests("getStack")[0]
        .header("cookie")
        .unwrap()
        .split("; ")
        .find(|cookie| cookie.contains("contextid"))
        .unwrap()
        .to_owned();
    proxy.rule(move |request| if request.has(&session) { Verdict::Hang } else { Verdict::Pass });
    screen.press("c").see("RUNNING").press(":release\r").see("! FINISHED released while it moved");
    screen.press("r").stands_at(29).quit();
    assert!(screen.has("A run was moving and could not be released"), "{}", screen.text());
}

#[test]
fn a_system_that_cannot_detach_has_its_runs_continued() {
    let refusals: [fn() -> Verdict; 3] = [
        || Verdict::Answer(Answer::exception(400, "", "Unknown method")),
        || Verdict::Answer(Answer::exception(404, "", "Not found")),
        || Verdict::Answer(Answer::page(500, "Application Server Error")),
    ];
    for refusal in refusals {
        let (_sandbox, proxy, user) = behind_proxy(&[]);
        proxy.on("detachDebugger", refusal);
        let mut client = user.client(&[]);
        client.stop_in("ycl_demo01", 33);
        let released = client.call("release", json!({}));
        assert!(released["output"].as_str().unwrap().contains("60.70"), "{released}");
        assert!(released["warnings"][0].as_str().unwrap().contains("cannot detach"), "{released}");
        assert_eq!(proxy.count("stepContinue"), 1);
    }
}

#[test]
fn a_detach_that_does_nothing_still_frees_the_run() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("detachDebugger", || Verdict::Answer(Answer::new(200, "text/plain", "")));
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 33);
    assert!(client.call("release", json!({}))["output"].as_str().unwrap().contains("60.70"));
}

#[test]
fn a_held_run_outlives_the_request_that_started_it() {
    let page = || Answer::page(500, "Connection timed out");
    for cut in [page().with("x-sap-icm-err-id: ICMETIMEOUT"), page()] {
        let (sandbox, proxy, user) = behind_proxy(&[]);
        let (cut_now, when_to_cut) = std::sync::mpsc::channel::<()>();
        let when_to_cut = parking_lot::Mutex::new(when_to_cut);
        proxy.on("/oo/classrun/", move || {
            when_to_cut.lock().recv().unwrap();
            Verdict::Answer(cut.clone())
        });
        let mut screen = user.screen(&["ycl_demo01:29"]);
        screen.press("bR").see("RUNNING");
        eventually(|| "the start".into(), || (proxy.count("/oo/classrun/") == 1).then_some(()));
        // The proxy holds the request, so the run itself is started beside it.
        let run = sandbox.call_odata("ycl_demo01", "DEVELOPER");
        screen.stands_at(29);
        cut_now.send(()).unwrap();
        screen.see("The run goes on, but its output is lost").press("n").stands_at(30);
        screen.press("c").see("! FINISHED its output is lost");
        assert!(run.join().unwrap().contains("60.70") && !screen.has("failed"), "{}", screen.text());
    }
}

#[test]
fn a_system_that_does_not_list_waiting_runs_says_so_and_listens_on() {
    let refusals: [fn() -> Verdict; 2] = [
        || Verdict::Answer(Answer::exception(400, "", "Unknown method")),
        || Verdict::Answer(Answer::new(200, "text/plain", "?")),
    ];
    for refusal in refusals {
        let (_sandbox, proxy, user) = behind_proxy(&[]);
        let is_broken = std::sync::atomic::AtomicBool::new(true);
        proxy.rule(move |request| {
            if request.has("POST /sap/bc/adt/debugger/listeners")
                && is_broken.swap(false, std::sync::atomic::Ordering::SeqCst)
            {
                return Verdict::DropRequest;
            }
            if request.has("getDebuggeeSessions") { refusal() } else { Verdict::Pass }
        });
        let mut screen = user.screen(&["ycl_demo01:29"]);
        screen.press("b").see("This system does not list waiting runs").press("R").stands_at(29);
    }
}
