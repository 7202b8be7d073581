//! Runs with inputs: reports, transactions in a browser, and function modules.

use crate::support::key::*;
use crate::support::*;

const CHANGE: [&str; 2] = ["--allow", "change"];
const SOAP: &str = "/soap/rfc";
const GREETING: &str = "REPORT zgreet.\nPARAMETERS: p_name TYPE c LENGTH 20 DEFAULT 'ANN',\n  p_kunnr TYPE kunnr,\n  \
    p_pass TYPE c LENGTH 20 LOWER CASE,\n  p_short RADIOBUTTON GROUP a DEFAULT 'X',\n  p_long RADIOBUTTON GROUP a,\n  \
    p_times TYPE i DEFAULT 1.\nSTART-OF-SELECTION.\n  DATA(gv_text) = |{ p_name } { p_kunnr } { p_short }/{ p_long } { p_times }|.\n  \
    WRITE gv_text.\n";
const TOTALS: &str = "FUNCTION z_totals\n  IMPORTING VALUE(is_head) TYPE t001\n  EXPORTING VALUE(ev_text) TYPE string\n  \
    TABLES it_codes LIKE t001\n  EXCEPTIONS no_codes.\n  IF it_codes[] IS INITIAL.\n    RAISE no_codes.\n  ENDIF.\n  \
    ev_text = |{ is_head-butxt } { lines( it_codes[] ) }|.\nENDFUNCTION.\n";

fn with_demos() -> (Sandbox, Proxy, User) {
    sources_behind_proxy(&[("zgreet.prog.abap", GREETING), ("zsum.fugr.z_totals.abap", TOTALS)], &[])
}

fn open_in_browser(url: String) -> std::thread::JoinHandle<String> {
    std::thread::spawn(move || http().get(url).basic_auth("developer", Some("sandbox")).send().unwrap().text().unwrap())
}

#[test]
fn a_report_gets_its_inputs_as_its_screen_would_enter_them() {
    let (_sandbox, _proxy, user) = with_demos();
    let mut client = user.client(&CHANGE);
    let inputs = json!({"p_name": "o'neil <&>", "P_KUNNR": 1001, "p_long": true, "p_times": 3});
    let ended = client.call("run", json!({"program": "zgreet", "inputs": inputs}));
    assert_eq!(ended["output"].as_str().unwrap().trim(), "O'NEIL <&> 0000001001 /X 3");

    client.set(json!({"object": "zgreet", "line": 9}));
    assert_eq!(client.call("run", json!({"program": "zgreet", "inputs": {"p_name": "Bo"}}))["location"]["line"], 9);
    assert_eq!(client.value("p_name"), "BO");
}

#[test]
fn a_report_does_not_go_on_with_other_values_than_those_given() {
    let (_sandbox, proxy, user) = with_demos();
    let message = user.client(&[]).fails("run", json!({"program": "zgreet", "inputs": {"p_name": "a"}}), "not_allowed");
    assert!(message.contains("--allow change"), "{message}");

    let mut client = user.client(&CHANGE);
    let message = client.fails("run", json!({"program": "zgreet", "inputs": {"p_nme": "a"}}), "invalid_arguments");
    assert!(message.contains("has no input P_NME") && message.contains("P_NAME, P_KUNNR"), "{message}");
    assert_eq!(proxy.count("/programrun/"), 0);

    let refused = client.attempt("run", json!({"program": "zgreet", "inputs": {"p_times": "many"}}));
    let said = refused.unwrap_or_else(|failure| failure);
    assert!(!said.to_string().contains("ANN"), "{said}");
}

#[test]
fn f9_offers_the_parameters_and_remembers_them_only_in_memory() {
    let (_sandbox, _proxy, user) = with_demos();
    let mut screen = user.screen(&["zgreet"]);
    screen.see("REPORT zgreet").press(":10\rb").see("armed").press(F9).see("Run ZGREET").see("checks do not see them");
    screen.press("abelle\t1002\r").stands_at(10).see("ANNABELLE 0000001002").press(F8).see("FINISHED");
    screen.press(F9).see("P_NAME").see("ANNabelle").press(ESC);

    screen.press(":run zgreet p_name='Miller & Co' p_times=2\r").stands_at(10).see("MILLER & CO").press(F8);
    screen.see("FINISHED").quit();
    assert!(user.texts("").iter().all(|text| !text.to_lowercase().contains("miller") && !text.contains("abelle")));
}

#[test]
fn a_select_option_leads_to_an_address_whose_run_stops() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    client.set(json!({"object": "zdemo_open_items", "line": 39}));
    let state = client.call("run", json!({"program": "zdemo_open_items", "inputs": {"s_kunnr": "1002"}}));
    let url = state["open_url"].as_str().unwrap();
    assert!(url.starts_with(&format!("{}/sap/bc/gui/sap/its/webgui?", proxy.url)), "{url}");
    assert_eq!((state["state"].as_str(), proxy.count("/programrun/")), (Some("listening"), 0));

    let page = open_in_browser(url.replace(&proxy.url, &sandbox.url));
    assert_eq!(client.call("wait", json!({}))["location"]["line"], 39);
    assert_eq!(client.value("s_kunnr[1]-low"), "0000001002");
    client.step("continue");
    let list = page.join().unwrap();
    assert!(list.contains("1002") && !list.contains("1001"), "{list}");
}

#[test]
fn an_address_carries_no_secret_and_no_second_command() {
    let (_sandbox, _proxy, user) = behind_proxy(&[]);
    let inputs = json!({"p_password": "hunter2-hunter2", "p_bukrs": "1000;DYNP_OKCODE=DELE", "p_keydt": "a&b=c"});
    let state = user.client(&[]).call("run", json!({"transaction": "zopen", "inputs": inputs}));
    assert!(state["open_url"].as_str().unwrap().ends_with("~transaction=*ZOPEN%20P_KEYDT%3Da%26b%3Dc"), "{state}");
    assert!(!state.to_string().contains("hunter2") && state["message"].to_string().contains("P_PASSWORD"), "{state}");
}

#[cfg(unix)]
#[test]
fn the_screen_opens_the_browser_and_its_page_gives_way_to_the_stop() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let user = user.editing_with(&[]);
    let browser =
        user.write("browser", "#!/bin/sh\necho \"$1\" > \"$HOME/part\" && mv \"$HOME/part\" \"$HOME/opened\"\n");
    std::fs::set_permissions(&browser, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let user = user.with("BROWSER", &browser);

    let mut screen = user.screen(&["zdemo_open_items:39"]);
    screen.see("PERFORM add_up").press("b").see("armed").press(":run zdemo_open_items s_kunnr=1002..1003\r");
    screen.see("Listening for ZDEMO_OPEN_ITEMS in WebGUI");
    let url = std::fs::read_to_string(eventually(|| "no browser".into(), || user.file("opened"))).unwrap();
    let page = open_in_browser(url.trim().replace(&proxy.url, &sandbox.url));
    screen.stands_at(39).see_no("in WebGUI").press(F8);
    assert!(page.join().unwrap().contains("1003"));
}

#[test]
fn a_function_module_is_called_once_with_its_structures_and_tables() {
    let (_sandbox, proxy, user) = with_demos();
    let inputs = json!({"is_head": {"butxt": "A <&> B"}, "it_codes": [{"bukrs": "1000"}, {"bukrs": "2000"}]});
    user.client(&[]).fails("run", json!({"function": "z_totals", "inputs": inputs}), "not_allowed");
    assert_eq!(proxy.count(SOAP), 0);

    let mut client = user.client(&CHANGE);
    let output = client.call("run", json!({"function": "z_totals", "inputs": inputs}))["output"].to_string();
    assert!(output.contains("EV_TEXT = A <&> B 2") && output.contains("IT_CODES  [2 rows]"), "{output}");
    let output = client.call("run", json!({"function": "z_totals"}))["output"].to_string();
    assert!(output.contains("ended with NO_CODES"), "{output}");

    proxy.forget();
    proxy.on(SOAP, || Verdict::DropAnswer);
    assert!(client.call("run", json!({"function": "z_totals"}))["message"].to_string().contains("lost"));
    assert_eq!(proxy.count(SOAP), 1);

    proxy.on(SOAP, || Verdict::Answer(Answer::page(403, "Service cannot be reached")));
    assert!(client.attempt("run", json!({"function": "z_totals"})).unwrap_err().to_string().contains("SICF"));
    let message = client.fails("run", json!({"function": "string_reverse"}), "invalid_arguments");
    assert!(message.contains("not remote-enabled"), "{message}");
}

#[test]
fn a_function_module_has_a_form_and_a_question_and_stops_at_a_breakpoint() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&["z_demo_convert:12"]);
    screen.see("FUNCTION z_demo_convert").press("b").see("armed").press(F9).see("IV_CURRENCY").press("100\tUSD\r");
    screen.see("Run Z_DEMO_CONVERT( IV_EUROS = '100'");
    assert_eq!(proxy.count(SOAP), 0);
    screen.press("y").stands_at(12).press(F8).see("EV_AMOUNT = ").quit();
}

#[test]
fn the_step_for_desktop_sap_gui_is_that_of_the_release() {
    for (release, step) in [("7.58", "/H_REACTIVATE_EXTD_DBG KIND=USER USER=DEVELOPER"), ("7.50", "SADT_START_TCODE")] {
        let (_sandbox, _proxy, user) = behind_proxy(&["--release", release]);
        let mut client = user.client(&[]);
        client.set(json!({"object": "zdemo_open_items", "line": 39}));
        let hints = client.call("status", json!({}))["hints"].to_string();
        assert!(hints.contains(step), "{hints}");
        client.end();
        user.screen(&[]).see("IDLE").press("L").see("LISTENING").press("!").see(step).press("y").see("Copied");
    }
}

#[test]
fn doctor_says_which_of_these_a_system_has() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let row =
        |report: &str, name: &str| report.lines().find(|line| line.contains(&format!(" {name} "))).unwrap().to_owned();
    let (_, report) = user.run(&["doctor"]);
    for name in ["dumps", "gateway", "versions", "sapgui", "webgui", "soap"] {
        assert!(!row(&report, name).contains("not available"), "{report}");
    }

    let is_missing =
        |request: &Request| ["/gw/errorlog", "/versions", "/webgui", SOAP].iter().any(|path| request.has(path));
    proxy.rule(
        move |request| if is_missing(request) { Verdict::Answer(Answer::page(404, "No")) } else { Verdict::Pass },
    );
    let (code, report) = user.run(&["doctor"]);
    assert_eq!(code, 0, "{report}");
    for name in ["gateway", "versions", "webgui", "soap"] {
        assert!(row(&report, name).contains("not available"), "{report}");
    }
}
