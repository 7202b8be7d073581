//! One message that names the cause and the fix.

use crate::support::*;

const SYSTEM: &str = "[systems.dev]\nurl = \"http://127.0.0.1:1\"\nuser = \"me\"\n";

#[test]
fn a_broken_config_is_an_error_and_never_the_sandbox() {
    let cases = [
        (format!("{SYSTEM}langauge = \"EN\""), "line 4: unknown key `langauge`"),
        (format!("{SYSTEM}password = \"hunter2\""), "line 4: the key `password` is not read"),
        (format!("{SYSTEM}client = \"1000\""), "[systems.dev]: the client `1000`"),
        (format!("{SYSTEM}mode = \"users\""), "line 4: `users` is not one of `user`, `terminal`"),
        (format!("default = \"prod\"\n{SYSTEM}"), "no system `prod` (it has: dev)"),
        (format!("{SYSTEM}[systems.qas]"), "several systems (dev, qas)"),
        (format!("version = 2\n{SYSTEM}"), "newer abapdbg"),
        (SYSTEM.replace("http://", ""), "not an http or https address"),
        (SYSTEM.replace("http://", "http://me:hunter2@"), "holds a user or password"),
        (SYSTEM.replace("user = \"me\"", ""), "`user` is missing"),
        ("[mcp]\nlisten = \"0.0.0.0:7707\"".into(), "line 2: `0.0.0.0:7707` is not a loopback address"),
        ("[keys]\nstep_ovr = \"x\"".into(), "no action `step_ovr`"),
        ("[keys]\nstep_over = \"hyper-x\"".into(), "`hyper-x` is not a key"),
        ("[keys]\nstep_over = \"z\"\nstep_into = \"z\"".into(), "given to both"),
    ];
    let user = User::new();
    for (config, expected) in cases {
        let (status, message) = user.run(&["--config", &user.write("my.toml", config)]);
        assert!(
            status == 1 && message.contains(expected) && message.contains("my.toml") && !message.contains("hunter2"),
            "{expected}: {message}"
        );
    }
}

#[test]
fn the_doctor_warns_of_keys_that_would_keep_the_screen_closed() {
    let user = User::new();
    let config = user.write("my.toml", "[keys]\nstep_ovr = \"x\"");
    let (status, report) = user.run(&["doctor", "--config", &config]);
    assert!(status == 0 && report.contains("no action `step_ovr`") && report.contains("will not open"), "{report}");
}

#[test]
fn wrong_use_and_missing_pieces_have_their_own_exit_status() {
    let cases: [(User, &[&str], i32, &str); 10] = [
        (User::new(), &["docter"], 2, "did you mean `abapdbg doctor`?"),
        (User::new(), &["LOGON"], 2, "did you mean `abapdbg login`?"),
        (User::new(), &["zlogin"], 1, "needs a terminal"),
        (User::new(), &["--mcp-listen", "0.0.0.0:1"], 2, "not a loopback address"),
        (User::new(), &["mcp", "--allow", "all"], 2, "look, drive, change"),
        (User::new(), &["--config", "absent.toml"], 1, "the config cannot be used: cannot read absent.toml"),
        (User::new(), &[], 1, "needs a terminal"),
        (User::new(), &["sandbox", "--source", "absent"], 1, "absent"),
        (User::new().with("SAP_URL", "http://127.0.0.1:1"), &["mcp"], 1, "SAP_USER is not"),
        (User::of("http://127.0.0.1:1").with("SAP_PASSWORD", ""), &["mcp"], 1, "SAP_PASSWORD"),
    ];
    for (user, arguments, expected_status, expected) in cases {
        let (status, message) = user.run(arguments);
        assert!(status == expected_status && message.contains(expected), "{arguments:?}: {status} {message}");
    }
}

#[test]
fn the_example_config_works_with_every_key_switched_on() {
    let example = include_str!("../../config.example.toml");
    let is_key = |line: &&str| line.split_once(" = ").is_some_and(|(key, _)| !key.contains(' '));
    let all_on: Vec<_> = example.lines().map(|line| line.strip_prefix("# ").filter(is_key).unwrap_or(line)).collect();
    let user = User::new().with("SAP_PASSWORD", "x");
    let made = rcgen::generate_simple_self_signed(["me".into()]).unwrap();
    user.write("keys/btp.json", json!({"url": "https://a.example.com", "uaa": {"url": "https://b.example.com", "clientid": "c", "clientsecret": "d"}}).to_string());
    for (file, text) in
        [("company-ca.pem", made.cert.pem()), ("me.pem", made.cert.pem()), ("me.key", made.signing_key.serialize_pem())]
    {
        user.write(file, text);
    }
    for config in [example.to_owned(), all_on.join("\n")] {
        let path = user.write("config.toml", config);
        let status = user.client(&["--config", &path]).call("status", json!({}));
        assert_eq!((&status["system"]["user"], &status["system"]["client"]), (&json!("DEVELOPER"), &json!("001")));
        assert!(user.run(&["--config", &path]).1.contains("needs a terminal"));
    }
}

#[test]
fn a_config_as_people_type_it_gives_the_clean_result() {
    let user = User::new().with("SAP_PASSWORD", "x");
    let spellings = [
        "url = \"http://127.0.0.1:1/\"\nclient = 10\nuser = \"developer\"",
        "url = \" HTTP://127.0.0.1:1/sap/bc/adt/ \"\r\nclient = \"10\"\r\nuser = \" Developer \"\r\nlanguage = \"de\"\r\nmode = \"User\"",
        "url = \"http://127.0.0.1:1/sap/bc/gui/sap/its/webgui?sap-client=010#top\"\nuser = \"DEVELOPER\"",
    ];
    for spelling in spellings {
        let path = user.write("config.toml", format!("\u{feff}default = \"DEV\"\r\n[systems.dev]\n{spelling}"));
        let system = user.client(&["--config", &path]).call("status", json!({}))["system"].clone();
        assert_eq!(
            [&system["url"], &system["client"], &system["user"]],
            ["http://127.0.0.1:1", "010", "DEVELOPER"],
            "{spelling}"
        );
    }
}

#[test]
fn keys_can_be_rebound() {
    let user = User::new();
    let config = user.write("keys.toml", "[keys]\nbreakpoint = \"F2\"\nstep_over = [\"j\", \"Ctrl+N\"]");
    let mut screen = user.screen(&["--config", &config]);
    screen
        .see("F2 breakpoint")
        .press(":29\rb\x1bOQR")
        .stands_at(29)
        .see("j over")
        .press("j")
        .stands_at(30)
        .press("\x0e")
        .stands_at(31);
}

#[test]
fn a_rejected_password_is_tried_once() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url).with("SAP_PASSWORD", "wrong");
    let mut client = user.client(&[]);
    let calls = [
        client.begin("search", json!({"query": "Z"})),
        client.begin("wait", json!({})),
        client.begin("run", json!({"http": "/x"})),
    ];
    for call in calls {
        let failure = client.finish(call).unwrap_err();
        assert!(
            failure["error"] == "logon"
                && failure["message"].as_str().unwrap().contains("Check user, password and client"),
            "{failure}"
        );
    }
    client.end();
    assert_eq!(sandbox.status()["failed_logons"], 1);
}

#[test]
fn a_wrong_url_is_named() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let search = |url: &str, kind| User::of(url).client(&[]).fails("search", json!({"query": "Z"}), kind);
    assert!(search("http://127.0.0.1:1", "unreachable").starts_with("Cannot reach http://127.0.0.1:1"));
    proxy.on("", || Verdict::Answer(Answer::page(404, "Not found")));
    assert!(search(&proxy.url, "unreachable").contains("no ADT service"));
    proxy.on("", || Verdict::Answer(Answer::page(302, "Moved").with("location: http://127.0.0.1:1/?ticket=1")));
    assert!(search(&proxy.url, "refused").contains("redirects to http://127.0.0.1:1/, and credentials do not follow"));
    proxy.on("", || Verdict::Answer(Answer::page(200, "Company sign-in")));
    assert!(search(&proxy.url, "logon").contains("Company sign-in"));
}

#[test]
fn a_web_page_is_never_taken_for_data() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut client = user.client(&[]);
    client.call("search", json!({"query": "Z"}));
    proxy.rule(|request| {
        if request.has("core/discovery") { Verdict::Pass } else { Verdict::Answer(Answer::page(200, "Captive portal")) }
    });
    let calls = [
        ("search", json!({"query": "Z"})),
        ("read_source", json!({"object": DEMO})),
        ("dumps", json!({})),
        ("set_breakpoints", json!({"breakpoints": [{"object": DEMO, "line": 29}]})),
    ];
    for (tool, arguments) in calls {
        assert!(client.fails(tool, arguments, "refused").contains("Captive portal"), "{tool}");
    }
}

#[test]
fn saved_state_is_never_overwritten_unread() {
    let user = User::new();
    user.client(&[]).set(json!({"object": DEMO, "line": 29}));
    let path = user.file("sandbox.json").unwrap();
    std::fs::write(&path, "{\"version\": 2}").unwrap();
    assert!(user.run(&["mcp"]).1.contains("saved by a newer abapdbg"));
    std::fs::write(&path, "{\"version\": 1, \"breakp").unwrap();
    user.screen(&[]).see("The saved state is damaged");
    let kept = std::fs::read_dir(path.parent().unwrap())
        .unwrap()
        .flatten()
        .find(|file| file.file_name().to_str().unwrap().contains("damaged"));
    assert_eq!(std::fs::read_to_string(kept.unwrap().path()).unwrap(), "{\"version\": 1, \"breakp");

    std::fs::write(&path, include_str!("../fixtures/state-v1.json")).unwrap();
    let breakpoints = user.client(&[]).call("status", json!({}))["breakpoints"].clone();
    assert_eq!(
        breakpoints.as_array().unwrap().iter().map(|known| &known["state"]).collect::<Vec<_>>(),
        ["pending", "disabled", "pending", "pending"]
    );
    assert_eq!(
        (&breakpoints[0]["condition"], &breakpoints[3]["target"]),
        (&json!("lv_count > 1"), &json!("message S001(ZDEMO)"))
    );
}
