//! `abapdbg doctor --try`.

use crate::support::*;

const PARTS: [&str; 11] = [
    "arm",
    "run",
    "attach",
    "stack",
    "variables",
    "step",
    "batch",
    "frame switch",
    "table page",
    "release",
    "clean-up",
];

/// The exit status, and the parts that do not simply work, as `name: status` with their details.
fn trial(user: &User, place: &str) -> (i32, Vec<(String, String)>) {
    let output = user.command(&["doctor", "--json", "--try", place, "--yes"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let tried = report["tried"].as_array().unwrap_or_else(|| panic!("{report:#}"));
    assert_eq!(tried.iter().map(|part| &part["name"]).collect::<Vec<_>>(), PARTS);
    assert!(tried.iter().all(|part| part["ms"].is_u64() != (part["status"] == "skipped")), "{report:#}");
    assert_eq!(report["ok"], output.status.success());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let others = tried.iter().filter(|part| part["status"] != "works" && part["detail"] != "not reached");
    let others =
        others.map(|part| (format!("{}: {}", text(&part["name"]), text(&part["status"])), text(&part["detail"])));
    (output.status.code().unwrap(), others.collect())
}

fn names(parts: &[(String, String)]) -> Vec<&str> {
    parts.iter().map(|(name, _)| name.as_str()).collect()
}

#[test]
fn it_passes_on_both_releases_writes_nothing_and_leaves_nothing() {
    for (release, fallbacks) in [("7.58", &[][..]), ("7.50", &["batch: falls_back", "frame switch: falls_back"])] {
        let (sandbox, proxy, user) = behind_proxy(&["--release", release]);
        let mut client = user.client(&[]);
        client.set(json!({"object": DEMO, "line": 33}));
        client.end();
        let state = std::fs::read(user.file("developer.json").unwrap()).unwrap();
        proxy.forget();

        let (status, parts) = trial(&user, " ycl_Demo01 : 29");
        assert_eq!((status, &names(&parts)[..]), (0, fallbacks), "{parts:?}");
        assert_eq!(
            ["/oo/classrun/", "setVariableValue", "terminate", "start=33"].map(|text| proxy.count(text)),
            [1, 0, 0, 0]
        );
        assert_eq!(std::fs::read(user.file("developer.json").unwrap()).unwrap(), state);
        sandbox.await_nothing_left();
    }
}

#[test]
fn it_names_each_fallback_and_each_failure() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    type IsRefused = fn(&Request) -> bool;
    let cases: [(IsRefused, i32, &[&str], &str); 9] = [
        (|request| request.has("/debugger/batch"), 0, &["batch: falls_back"], "takes no batches"),
        (|request| request.has("/batch") && request.has("method=step"), 0, &["batch: falls_back"], "takes no batches"),
        (|request| request.body.matches("method=step").count() > 1, 0, &["batch: falls_back"], "one step at a time"),
        (|request| request.has("PUT "), 0, &["frame switch: falls_back"], "setStackPosition"),
        (|request| request.has("getVariableData"), 0, &["table page: falls_back"], "by their ids"),
        (|request| request.has("detachDebugger"), 0, &["release: falls_back"], "continuing"),
        (|request| request.has("PUT ") || request.has("setStackPosition"), 1, &["frame switch: fails"], "Taken away"),
        (|request| request.has("method=attach"), 1, &["attach: fails"], "could not be attached"),
        (|request| request.has("/oo/classrun/"), 1, &["run: fails"], "Taken away"),
    ];
    for (is_refused, expected_status, expected_parts, words) in cases {
        proxy.rule(move |request| {
            if is_refused(request) { Verdict::Answer(Answer::exception(400, "", "Taken away")) } else { Verdict::Pass }
        });
        let (status, parts) = trial(&user, "ycl_demo01:29");
        assert_eq!((status, &names(&parts)[..]), (expected_status, expected_parts), "{parts:?}");
        assert!(parts[0].1.contains(words), "{parts:?}");
        sandbox.await_nothing_left();
    }
}

#[test]
fn a_line_that_is_badly_chosen_is_explained() {
    let (sandbox, _proxy, user) = behind_proxy(&[]);
    for (place, first_part, words) in [
        ("ycl_demo01:28", "arm: fails", "executable statement"),
        ("zcl_dump:22", "attach: fails", "dumped with COMPUTE_INT_ZERODIVIDE"),
        ("zdemo_report:10", "table page: skipped", "no table with rows"),
        ("ycl_demo01:55", "batch: skipped", "more statements after it"),
    ] {
        let (_, parts) = trial(&user, place);
        assert!(parts[0].0 == first_part && parts[0].1.contains(words), "{place}: {parts:?}");
        sandbox.await_nothing_left();
    }
    let (status, text) = user.run(&["doctor", "--try", "zcl_nowhere:3", "--yes"]);
    assert!(status == 1 && text.contains("There is no object ZCL_NOWHERE"), "{text}");
    let (status, text) = user.run(&["doctor", "--try", "ycl_demo01"]);
    assert!(status == 2 && text.contains("ZCL_DEMO:29"), "{text}");
    sandbox.await_nothing_left();
}

#[test]
fn it_asks_first_and_its_evidence_holds_no_value() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let (status, text) = user.run(&["doctor", "--try", "ycl_demo01:29"]);
    assert!(status == 1 && text.contains("nothing was run") && text.contains("--yes"), "{text}");
    let mut screen = user.screen(&["doctor", "--try", "ycl_demo01:29", "--har", "trial.har"]);
    screen.see("This runs YCL_DEMO01 once").see("Go on? [y/N]");
    assert_eq!(proxy.count("/debugger/breakpoints") + proxy.count("classrun/"), 0);
    assert_eq!(screen.press("Y\r").see("✓ table page works").ends(), 0);
    let evidence = std::fs::read_to_string(user.home().join("trial.har")).unwrap();
    assert!(evidence.contains("getVariableData") && evidence.contains("detachDebugger") && !evidence.contains("A001"));
    sandbox.await_nothing_left();
}

#[test]
fn it_refuses_production_and_spares_another_debugger() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let config = format!("[systems.prd]\nurl = \"{}\"\nuser = \"developer\"\nproduction = true\n", proxy.url);
    let config = user.write("config.toml", config);
    for choice in [&["--system", "prd"][..], &[]] {
        let (status, text) =
            user.run(&[&["doctor", "--config", &config, "--try", "ycl_demo01:29", "--yes"], choice].concat());
        assert!(status == 1 && text.contains("production system") && proxy.count("") == 0, "{text}");
    }

    for flaw in ["", "user = \"a\"\nclient = \"1x\"", "user = \"a\"\nauth = \"certificate\""] {
        user.write("config.toml", format!("[systems.prd]\nurl = \"{}\"\nproduction = true\n{flaw}", proxy.url));
        let (status, text) = user.run(&["doctor", "--config", &config, "--try", "ycl_demo01:29", "--yes"]);
        assert!(status == 1 && text.contains("production system") && proxy.count("") == 0, "{flaw}: {text}");
    }

    let other = User::of(&sandbox.url);
    let mut listening = other.client(&[]);
    listening.set(json!({"object": DEMO, "line": 33}));
    sandbox.await_status(|status| status["listeners"] == 1);
    let (status, parts) = trial(&user, "ycl_demo01:29");
    assert!(status == 1 && parts[0].1.contains("Another debugger is listening"), "{parts:?}");
    assert_eq!(listening.run("ycl_demo01")["location"]["line"], 33);
}

#[test]
fn an_interrupted_trial_releases_its_run() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let (go_on, when_to_go_on) = std::sync::mpsc::channel::<()>();
    proxy.next("getVariableData", vec![Verdict::Rewrite(Box::new(move |_| when_to_go_on.recv().unwrap()))]);
    let mut screen = user.screen(&["doctor", "--try", "ycl_demo01:29", "--yes"]);
    eventually(|| "the table page".into(), || (proxy.count("getVariableData") == 1).then_some(()));
    screen.press("\x03").see("^C");
    go_on.send(()).unwrap();
    assert_eq!(screen.see("the trial was interrupted").ends(), 1);
    sandbox.await_nothing_left();
}
