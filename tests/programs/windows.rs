//! The Windows build under Wine, against a sandbox on this machine. Wine's console cannot judge the picture.

use crate::domain::{Asks, Domain, by_kerberos};
use crate::support::*;

/// Each test has a Windows profile of its own, or a port that is used again would bring another test's saved state.
fn on_windows(mut user: User) -> User {
    let given = |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set. .ci/run shows how"));
    user.program = vec!["wine".into(), given("ABAPDBG_EXE")];
    let prefix = given("WINEPREFIX");
    // Wine names the profile's folder after `USER`.
    let name = user.home().file_name().unwrap().to_str().unwrap().to_owned();
    for folder in ["AppData/Local", "AppData/Roaming"] {
        std::fs::create_dir_all(user.home().join(folder)).unwrap();
    }
    std::os::unix::fs::symlink(user.home(), format!("{prefix}/drive_c/users/{name}")).unwrap();
    user.with("WINEPREFIX", &prefix).with("USER", &name).with("WINEDEBUG", "-all").with("LANG", "C.UTF-8")
}

/// Wine has the whole machine as drive Z.
fn windows_path(user: &User, name: &str) -> String {
    format!("Z:{}", user.home().join(name).to_str().unwrap().replace('/', "\\"))
}

/// Wine's console takes escape sequences for text, and so breaks its lines anywhere, also inside a word.
#[track_caller]
fn await_word(screen: &Screen, word: &str) {
    let unbroken = || screen.written().replace(['\r', '\n'], "");
    eventually(|| format!("`{word}` in {:?}", unbroken()), || unbroken().contains(word).then_some(()));
}

#[test]
fn the_main_job_works_and_the_end_of_input_leaves_nothing() {
    let sandbox = Sandbox::start(&[]);
    let user = on_windows(User::of(&sandbox.url));
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    assert_eq!(client.step("into")["location"]["line"], 46);
    assert_eq!(client.value("sy-uname"), "DEVELOPER");
    assert_eq!(sandbox.status()["runs"], 1);
    client.end();
    sandbox.await_nothing_left();
}

#[test]
fn the_built_in_sandbox_goes_from_a_red_test_to_a_green_one() {
    let user = on_windows(User::new());
    let mut client = user.client(&["--sandbox", "--allow", "edit"]);
    assert_eq!(client.call("run", json!({"tests": "zcl_orders", "wait_s": 50}))["summary"], "1 failed, 2 passed");
    let fix = json!({"object": "zcl_orders", "include": "implementations", "old": "    LOOP AT", "new": "    CLEAR cv_percent.\n    LOOP AT"});
    assert_eq!(client.call("edit_source", fix)["activated"], true);
    assert_eq!(client.call("run", json!({"wait_s": 50}))["summary"], "3 passed");
    client.end();
}

#[test]
fn a_second_client_joins_the_owner_and_takes_its_place_when_it_is_killed() {
    let sandbox = Sandbox::start(&[]);
    let user = on_windows(User::of(&sandbox.url));
    let (mut first, mut second) = (user.client(&[]), user.client(&[]));
    let stop = first.stop_in("ycl_demo01", 29);
    assert_eq!(second.call("status", json!({}))["stop_id"], stop["stop_id"]);
    assert_eq!(second.step("continue")["state"], "finished");
    assert_eq!(sandbox.status()["listeners"], 1);

    drop(first);
    eventually(|| "the new owner".into(), || second.attempt("status", json!({})).ok());
    second.stop_in("ycl_demo01", 29);
    second.end();
    sandbox.await_status(|status| status["breakpoints"] == json!([]) && status["listeners"] == 0);
}

#[test]
fn saved_breakpoints_are_there_at_the_next_start() {
    let sandbox = Sandbox::start(&[]);
    let user = on_windows(User::of(&sandbox.url));
    for line in [29, 30] {
        let mut client = user.client(&[]);
        client.set(json!({"object": "ycl_demo01", "line": line}));
        client.end();
    }
    assert!(user.file("_developer.json").unwrap().starts_with(user.home().join("AppData/Local/abapdbg/data")));
    let mut client = user.client(&[]);
    assert_eq!(client.run("ycl_demo01")["location"]["line"], 29);
    assert_eq!(client.step("continue")["location"]["line"], 30);
    client.end();
}

#[test]
fn a_table_is_exported_and_a_saved_run_is_replayed() {
    let body = "DATA lt_names TYPE string_table.\nAPPEND `Müller` TO lt_names.\nout->write( 1 ).";
    let (sandbox, folder) = Sandbox::with_class("zcl_work", body);
    let user = on_windows(folder.logging_on_to(&sandbox.url));
    let mut client = user.client(&["--allow", "change"]);
    client.stop_in("zcl_work", 8);
    client.step("over");
    assert!(client.call("table", json!({"name": "lt_names", "export": "csv"}))["text"].to_string().contains("Müller"));
    user.write("Läufe & mehr/readme", "");
    let file = windows_path(&user, "Läufe & mehr/my run.abaprun");
    client.call("history", json!({"save": file}));
    client.end();

    let mut replay = user.client(&["--replay", &format!("\"{file}\"")]);
    assert_eq!(replay.call("history", json!({}))["total_stops"], 2);
    assert_eq!(replay.call("history", json!({"stop_id": 2}))["location"]["line"], 9);
    replay.end();
}

#[test]
fn a_password_command_keeps_its_quotes() {
    let sandbox = Sandbox::start(&[]);
    let user = on_windows(User::new());
    user.write("my vault/secret.txt", "sandbox\r\n");
    let secret = windows_path(&user, "my vault/secret.txt");
    let profile = format!(
        "[systems.dev]\r\nurl = '{}'\r\nuser = 'developer'\r\npassword_command = 'type \"{secret}\"'\r\n",
        sandbox.url
    );
    user.write("config.toml", profile);
    let (status, text) = user.run(&["doctor", "--config", &windows_path(&user, "config.toml")]);
    assert_eq!(status, 0, "{text}");
}

#[test]
fn login_keeps_the_password_in_the_credential_manager() {
    let sandbox = Sandbox::start(&[]);
    let user = on_windows(User::new());
    let mut login = user.command(&["login", "--config", "config.toml", "--url", &sandbox.url, "--user", "developer"]);
    let password = std::fs::File::open(user.write("typed", "sandbox\r\n")).unwrap();
    assert!(login.args(["--system", "dev"]).stdin(password).output().unwrap().status.success());
    let (status, text) = user.run(&["doctor", "--config", "config.toml"]);
    assert_eq!(status, 0, "{text}");
}

#[test]
fn kerberos_is_built_in() {
    let sandbox = Sandbox::start(&[]);
    let domain = Domain::before(&sandbox.url, Asks::AtLogon);
    domain.get_ticket("1h");
    let user = on_windows(domain.admit(User::new()));
    let mut client = by_kerberos(&user, &domain.url);
    client.stop_in("ycl_demo01", 29);
    client.end();
    sandbox.await_nothing_left();
}

#[test]
fn a_key_acts_once_and_pasted_keys_move_nothing() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let user = on_windows(user);
    let mut screen = Screen::spawn(&user, &["ycl_demo01:29"], (160, 45));
    eventually(|| "the source".into(), || (proxy.count(DEMO) > 0).then_some(()));
    // If its release counted too, the breakpoint would be gone again.
    screen.press("b");
    sandbox.await_status(|status| status["breakpoints"] != json!([]));
    screen.press(key::F9);
    await_word(&screen, "STOPPED");

    screen.press("ccRq");
    await_word(&screen, "Pasted");
    screen.press(key::F6);
    eventually(|| "the step".into(), || (proxy.count("stepOver") == 1).then_some(()));
    assert_eq!((proxy.count("stepContinue"), proxy.count("/classrun/")), (0, 1));
    screen.press("\x03");
    sandbox.await_nothing_left();
}
