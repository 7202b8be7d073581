//! Checking, locking, writing and activating.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::json;

use crate::adt::{Adt, all};
use crate::support::Sandbox;

const ORDERS: &str = "/oo/classes/zcl_orders";
const CORE: &str = r#"xmlns:c="http://www.sap.com/adt/core""#;

fn editor(sandbox: &Sandbox, user: &str) -> Adt {
    let mut adt = Adt::as_user(sandbox, user);
    adt.is_stateful = true;
    adt
}

fn lock(adt: &Adt, object: &str) -> String {
    all(&adt.send(&format!("{object}?_action=LOCK&accessMode=MODIFY"), "").1, "LOCK_HANDLE", "").remove(0)
}

fn write(adt: &Adt, object: &str, query: &str, text: &str) -> (u16, String) {
    adt.call(Method::PUT, &format!("{object}/source/main?lockHandle={query}"), text)
}

fn save(adt: &Adt, object: &str, text: &str) {
    let handle = lock(adt, object);
    assert_eq!(write(adt, object, &handle, text).0, 200);
    assert_eq!(adt.send(&format!("{object}?_action=UNLOCK&lockHandle={handle}"), "").0, 200);
}

fn activate(adt: &Adt, object: &str) -> (u16, String) {
    adt.send("/activation?method=activate", &format!(r#"<objectReference {CORE} c:uri="/sap/bc/adt{object}"/>"#))
}

/// The answer to a check run.
fn check_messages(adt: &Adt, object: &str, unsaved: Option<&str>) -> String {
    let artifact = unsaved.map_or(String::new(), |text| {
        let content = BASE64_STANDARD.encode(text);
        format!(r#"<artifact k:uri="/sap/bc/adt{object}/source/main"><content>{content}</content></artifact>"#)
    });
    let namespace = r#"xmlns:k="http://www.sap.com/adt/checkrun""#;
    let body = format!(r#"<checkObject {CORE} {namespace} c:uri="/sap/bc/adt{object}">{artifact}</checkObject>"#);
    let answer = adt.post("/checkruns?reporters=abapCheckRun", body);
    assert_eq!(all(&answer, "checkReport", "status"), ["processed"], "{answer}");
    answer
}

/// Each error as `LINE text`.
fn check(adt: &Adt, object: &str, unsaved: Option<&str>) -> Vec<String> {
    let answer = check_messages(adt, object, unsaved);
    let messages = all(&answer, "checkMessage", "uri").into_iter().zip(all(&answer, "checkMessage", "shortText"));
    messages.map(|(uri, text)| format!("{} {text}", uri.split(['=', ',']).nth(1).unwrap())).collect()
}

#[test]
fn a_fix_runs_only_once_it_is_activated() {
    for release in ["7.58", "7.50"] {
        let sandbox = Sandbox::start(&["--release", release]);
        let (adt, other) = (editor(&sandbox, "DEVELOPER"), Adt::as_user(&sandbox, "TESTER"));
        let failures = || other.unit_tests(&ORDERS[1..]).iter().filter(|test| !test.alerts.is_empty()).count();
        let read = |adt: &Adt, query: &str| adt.get(&format!("{ORDERS}/source/main{query}")).1;
        let inactive = || all(&adt.get("/activation/inactiveobjects").1, "objectReference", "name");
        let old = read(&adt, "");
        save(&adt, ORDERS, &old.replace("lv_percent TYPE i", "lv_percent TYPE ty_none"));
        let (status, answer) = activate(&adt, ORDERS);
        assert_eq!((status, all(&answer, "txt", "")), (200, vec!["Type \"TY_NONE\" is unknown.".into()]));
        assert!(all(&answer, "msg", "href")[0].ends_with("/source/main#start=44,25;end=44,32"), "{answer}");

        let new = old.replace("      lo_scale->find(", "      CLEAR lv_percent.\r\n      lo_scale->find(");
        save(&adt, ORDERS, &new);
        assert_eq!([read(&adt, ""), read(&other, "?version=inactive")], [new.as_str(); 2]);
        assert_eq!([read(&other, ""), read(&adt, "?version=active")], [old.as_str(); 2]);
        assert_eq!((failures(), inactive()), (1, vec!["ZCL_ORDERS".into()]));
        let (status, answer) = activate(&adt, ORDERS);
        assert!(
            status == 200
                && if release == "7.50" { answer.is_empty() } else { answer.contains("activationExecuted=\"true\"") }
        );
        assert_eq!((failures(), inactive(), read(&other, "")), (0, vec![], new));
    }
}

#[test]
fn a_lock_keeps_others_out_and_ends_with_its_context() {
    let sandbox = Sandbox::start(&[]);
    let (mut adt, other) = (editor(&sandbox, "DEVELOPER"), editor(&sandbox, "TESTER"));
    let handle = lock(&adt, ORDERS);
    assert_eq!(sandbox.status()["locks"], json!(["ZCL_ORDERS"]));
    for (status, answer) in [other.send(&format!("{ORDERS}?_action=LOCK"), ""), activate(&adt, ORDERS)] {
        assert_eq!((status, all(&answer, "entry", "").join(" ")), (403, "EU 510 DEVELOPER ZCL_ORDERS".into()));
    }
    assert_eq!([write(&other, ORDERS, &handle, "").0, write(&adt, ORDERS, "WRONG", "").0], [423, 423]);
    adt.is_stateful = false;
    assert_eq!(write(&adt, ORDERS, &handle, "").0, 423);
    assert_eq!(write(&adt, ORDERS, &lock(&adt, ORDERS), "").0, 423);
    let status = sandbox.status();
    assert_eq!([&status["locks"], &status["inactive"], &status["writes"]], [&json!([]), &json!([]), &json!(0)]);
}

#[test]
fn a_recorded_object_goes_into_one_request() {
    let sandbox = Sandbox::start(&[]);
    let adt = editor(&sandbox, "DEVELOPER");
    let asked = |object: &str| {
        let answer =
            adt.post("/cts/transportchecks", format!("<DATA><URI>/sap/bc/adt{object}/source/main</URI></DATA>"));
        [all(&answer, "RECORDING", ""), all(&answer, "OBJ_NAME", ""), all(&answer, "TRKORR", "")].concat().join(" ")
    };
    let stock = "/oo/classes/zcl_stock";
    assert_eq!(asked(ORDERS), "");
    assert_eq!(asked("/oo/classes/zcl_stock_count"), " ZCL_STOCK_COUNT SBXK900001");
    assert_eq!(asked(stock), "X SBXK900001 SBXK900003");
    let handle = lock(&adt, stock);
    let into = |number: &str| write(&adt, stock, &format!("{handle}&corrNr={number}"), "");
    assert_eq!([into("SBXK999999").0, into("SBXK900003").0], [500, 200]);
    let (status, answer) = into("SBXK900001");
    assert_eq!((status, all(&answer, "entry", "")[0].as_str()), (500, "SBXK900003"));
    assert_eq!(asked(stock), " ZCL_STOCK SBXK900003");
    save(&adt, "/oo/classes/zcl_stock_fixed", "");
    assert_eq!(sandbox.status()["transports"]["SBXK900005"], json!(["ZCL_STOCK_FIXED"]));
}

#[test]
fn an_activated_text_stays_in_memory_until_its_file_changes() {
    let folder = tempfile::tempdir().unwrap();
    let report = |text: &str| format!("REPORT za. WRITE '{text}'.");
    let path = folder.path().join("za.prog.abap");
    std::fs::write(&path, report("file")).unwrap();
    let sandbox = Sandbox::start(&["--source", folder.path().to_str().unwrap()]);
    let adt = editor(&sandbox, "DEVELOPER");
    let output = || adt.post("/programs/programrun/za", String::new()).trim().to_owned();
    save(&adt, "/programs/programs/za", &report("edit"));
    activate(&adt, "/programs/programs/za");
    std::fs::write(folder.path().join("zb.prog.abap"), "REPORT zb.").unwrap();
    assert_eq!((output(), std::fs::read_to_string(&path).unwrap()), ("edit".into(), report("file")));
    std::fs::write(&path, report("newer")).unwrap();
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(output(), "newer");
}

#[test]
fn the_check_finds_slips_and_passes_what_only_the_sandbox_lacks() {
    let sandbox = Sandbox::start(&[]);
    let adt = Adt::of(&sandbox);
    let source = adt.get(&format!("{ORDERS}/source/main")).1;
    let with = |line: &str| {
        check(&adt, ORDERS, Some(&source.replace("      lo_scale->find(", &format!("{line}\n lo_scale->find("))))
    };
    for (line, expected) in [
        ("CLEAR lv_percent", "48 The statement is not concluded"),
        ("lv_percent = 0", "48 The statement is not concluded"),
        ("CLAER lv_percent.", "48 The statement \"CLAER\""),
        ("CLEAR lv_precent.", "48 Field \"LV_PRECENT\""),
        ("discount = 0.", "48 Field \"DISCOUNT\""),
        ("lv_percent = lv_total.", "48 Field \"LV_TOTAL\""),
        ("lv_percent = <line>-net.", "48 Field \"<LINE>\""),
        ("lo_scale->fnid( ).", "48 Method \"FNID\""),
        ("lv_percent = 1 +.", "48 An operand"),
        ("lv_percent++.", "48 \"++\" is no operator"),
        ("lv_percent = abs( 1.", "48 \"(\" is not closed"),
        ("lv_percent = 'a.", "48 Literals"),
        ("IF lv_percent = 0.", "57 Incorrect nesting"),
        ("ENDIF.", "48 Incorrect nesting"),
        ("LOOP mt_steps AT INTO DATA(ls_a). ENDLOOP.", "48 \"MT_STEPS\" is not allowed after \"LOOP\""),
        ("READ mt_steps INDEX 1 INTO DATA(ls_a).", "48 \"MT_STEPS\" is not allowed after \"READ\""),
        ("CALL lo_scale->find EXPORTING a = 1.", "48 \"LO_SCALE\" is not allowed after \"CALL\""),
        ("<<<<<<< ours\nCLEAR lv_percent.", "48 A statement cannot start with \"<\""),
        ("=======", "48 A statement cannot start with \"=\""),
    ] {
        let errors = with(line);
        assert!(errors.len() == 1 && errors[0].starts_with(expected), "{line}: {errors:?}");
    }
    for line in [
        "CALL TRANSFORMATION id\n SOURCE a = lv_percent\n RESULT XML DATA(lv_xml).",
        "CALL FUNCTION 'Z_ELSEWHERE' IN UPDATE TASK\n EXPORTING iv_a = 1\n iv_b = TEXT-001.",
        "DATA ls_header TYPE bkpf. ls_header-bktxt = icon_green_light.",
        "UPDATE ztable SET a = @lv_percent. COMMIT WORK. OPEN DATASET `a` FOR INPUT IN BINARY MODE.",
        "cl_abap_unit_assert=>assert_return_code( exp = 0 ). zcl_elsewhere=>run( iv_a = 1 ).",
    ] {
        assert_eq!(with(line), [""; 0], "{line}");
    }
}

#[test]
fn the_check_passes_all_the_sound_code_that_there_is() {
    for folder in ["language", "puzzles", "business"] {
        let sandbox = Sandbox::start(&["--source", &format!("{}/tests/abap/{folder}", env!("CARGO_MANIFEST_DIR"))]);
        let adt = Adt::of(&sandbox);
        let found = adt.get("/repository/informationsystem/search?query=*&maxResults=9999").1;
        let mut uris = all(&found, "objectReference", "uri");
        uris.retain(|uri| ["/oo/", "/programs/", "/functions/"].iter().any(|kind| uri.contains(kind)));
        let errors = uris.iter().map(|uri| (uri, check(&adt, uri.trim_start_matches("/sap/bc/adt"), None)));
        let errors: Vec<_> = errors.filter(|(_, errors)| !errors.is_empty()).collect();
        assert!(uris.len() > 80 && errors.is_empty(), "{errors:#?}");
    }
}

#[test]
fn a_check_tells_what_becomes_of_the_file_only_if_it_finds_no_error() {
    let (sandbox, _folder) = Sandbox::with_sources(&[("zown.prog.abap", "REPORT zown.")], &[]);
    let (adt, report) = (Adt::of(&sandbox), "/programs/programs/zown");

    let notes = check_messages(&adt, report, Some("REPORT zown.\nWRITE 1."));
    assert_eq!(all(&notes, "checkMessage", "type"), ["I"]);
    assert!(notes.contains("zown.prog.abap"), "{notes}");

    let errors = check_messages(&adt, report, Some("REPORT zown.\nWRITE lv_none."));
    assert_eq!(all(&errors, "checkMessage", "type"), ["E"]);
}
