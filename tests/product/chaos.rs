//! 200 debug runs through a proxy that injects faults at random.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};

use parking_lot::Mutex;

use crate::support::*;

const RUNS: u64 = 200;
const SEED: u64 = 5;
/// One request in so many meets a fault.
const RARITY: u32 = 12;

/// What YCL_DEMO01's total and count are at each line, in any pass.
fn is_true(line: u64, total: &str, count: &str) -> bool {
    let possible: &[_] = match line {
        29 => &[("0.00", "0")],
        30 => &[("37.50", "0")],
        31 => &[("37.50", "1")],
        32 => &[("37.50", "1"), ("80.70", "2")],
        33 => &[("80.70", "1"), ("60.70", "2")],
        _ => &[],
    };
    possible.contains(&(total, count))
}

#[derive(Default)]
struct Weather {
    is_calm: AtomicBool,
    /// So many further requests are lost, as when a VPN drops.
    outage: AtomicUsize,
    faults: AtomicU64,
    /// A session whose cookie never arrived, or that was reported dead, cannot be ended by anyone.
    orphans: AtomicU64,
}

impl Weather {
    fn verdict(&self, request: &Request, dice: &mut fastrand::Rng) -> Verdict {
        if self.outage.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok() {
            return Verdict::DropRequest;
        }
        if self.is_calm.load(SeqCst) || dice.u32(..RARITY) > 0 {
            return Verdict::Pass;
        }
        self.faults.fetch_add(1, SeqCst);
        let (is_logon, is_post) = (request.has("x-csrf-token: fetch"), request.head.starts_with("POST"));
        let may_orphan = |verdict| {
            self.orphans.fetch_add(1, SeqCst);
            verdict
        };
        match dice.u32(..9) {
            0 if is_logon => may_orphan(Verdict::DropAnswer),
            1 if is_logon => may_orphan(Verdict::HalfAnswer),
            0 => Verdict::DropAnswer,
            1 => Verdict::HalfAnswer,
            2 if is_post => Verdict::Answer(
                Answer::new(403, "text/plain", "CSRF token validation failed").with("x-csrf-token: Required"),
            ),
            3 if is_post => may_orphan(Verdict::Answer(
                Answer::new(400, "text/html", "Session Timed Out").with("x-sap-icm-err-id: ICMENOSESSION"),
            )),
            4 if is_post => Verdict::Rewrite(Box::new(|answer| *answer = Answer::page(200, "Network sign-in"))),
            5 => Verdict::Answer(Answer::page(503, "Service unavailable")),
            6 => Verdict::Rewrite(Box::new(|_| std::thread::sleep(std::time::Duration::from_millis(40)))),
            7 => {
                self.outage.store(dice.usize(..3), SeqCst);
                Verdict::DropRequest
            }
            _ => Verdict::DropRequest,
        }
    }
}

/// Steps through one run, if it gets that far. Gives how many values were checked.
fn debug_run(client: &mut Client, proxy: &Proxy) -> u64 {
    let outcome = |result: Result<Value, Value>| result.unwrap_or_else(|failure| failure);
    let (mut state, mut checked) = (outcome(client.attempt("run", json!({"class": DEMO, "wait_s": 50}))), 0);
    for action in ["over", "over", "over", "over", "continue"] {
        assert!(state["state"] != "running" && state["error"] != "logon", "it hangs: {state}");
        if state["state"] != "stopped" {
            break;
        }
        let Some(line) = state["location"]["line"].as_u64() else { break };
        if let Ok(read) = client.attempt("variables", json!({"names": ["lv_total", "lv_count"]})) {
            let values = names_and_values(&read["variables"]);
            // Another run, whose start was given up for lost, may have come to the front since.
            let is_same_stop = outcome(client.attempt("stack", json!({})))["stop_id"] == state["stop_id"];
            assert!(
                !is_same_stop
                    || is_true(line, values["LV_TOTAL"].as_str().unwrap(), values["LV_COUNT"].as_str().unwrap()),
                "{state} {read}"
            );
            for change in state["changed"].as_array().into_iter().flatten() {
                assert!(values.get(change["name"].as_str().unwrap()).is_none_or(|value| *value == change["value"]));
            }
            checked += 1;
        }
        proxy.forget_all_but("method=attach");
        state = outcome(client.attempt("step", json!({"action": action, "stop_id": state["stop_id"], "wait_s": 50})));
        assert!(
            proxy.executable("method=step").len() <= 1,
            "a step was sent twice: {:#?}",
            proxy.requests("method=step")
        );
    }
    assert!(
        state["output"]
            .as_str()
            .is_none_or(|output| output.trim() == "Basket total: 60.70" || !output.contains("Basket")),
        "{state}"
    );
    while client.attempt("release", json!({})).is_ok() {}
    checked
}

#[test]
fn two_hundred_runs_survive_random_faults() {
    let weather = Arc::new(Weather::default());
    let mut sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut client = user.client(&[]);
    client.set(json!({"object": DEMO, "line": 29}));
    let (own, dice) = (weather.clone(), Mutex::new(fastrand::Rng::with_seed(SEED)));
    proxy.rule(move |request| own.verdict(request, &mut dice.lock()));

    let mut checked = 0;
    for run in 1..=RUNS {
        if run % 70 == 0 {
            sandbox = Sandbox::start(&[]);
            proxy.turn_to(&sandbox.url);
            weather.orphans.store(0, SeqCst);
        }
        checked += debug_run(&mut client, &proxy);
    }
    let mut attached: Vec<_> = proxy
        .executable("method=attach")
        .iter()
        .map(|request| request.head.lines().next().unwrap().to_owned())
        .collect();
    let attaches = attached.len();
    attached.sort();
    attached.dedup();
    assert_eq!(attached.len(), attaches, "an attach was sent twice");
    let faults = weather.faults.load(SeqCst);
    println!("{faults} faults, {attaches} attaches, {checked} stops checked");
    assert!(faults > RUNS && checked > 2 * RUNS, "the test has lost its force");

    weather.is_calm.store(true, SeqCst);
    weather.outage.store(0, SeqCst);
    client.end();
    sandbox
        .await_status(|status| status["breakpoints"] == json!([]) && status["listeners"] == 0 && status["runs"] == 0);
    assert!(sandbox.status()["sessions"].as_u64().unwrap() <= weather.orphans.load(SeqCst), "{}", sandbox.status());
}
