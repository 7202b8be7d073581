//! Each type as the debugger's wire has it.

use crate::support::{Proxy, Sandbox, User, Verdict, json};

const REPORT: &str = "REPORT ztypes.
DATA: time TYPE t VALUE '235959', float TYPE f VALUE '-1.5', big TYPE int8 VALUE -5000000000, small TYPE int1 VALUE 7.
DATA: exact TYPE decfloat34 VALUE '-0.10', byte TYPE x LENGTH 2 VALUE 'CAFE', bytes TYPE xstring VALUE '00FF'.
DATA: sorted TYPE SORTED TABLE OF i WITH UNIQUE KEY table_line, hashed TYPE HASHED TABLE OF i WITH UNIQUE KEY table_line.
SELECT-OPTIONS s_small FOR small DEFAULT 1 TO 3.
START-OF-SELECTION.
INSERT 1 INTO TABLE sorted.
PERFORM show.
FORM show.
WRITE small.
ENDFORM.";

#[test]
fn every_type_has_its_technical_name_and_its_form() {
    let (sandbox, _folder) = Sandbox::with_sources(&[("ztypes.prog.abap", REPORT)], &[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let answers = std::sync::Arc::new(parking_lot::Mutex::new(String::new()));
    let seen = answers.clone();
    proxy.on("/debugger", move || {
        let seen = seen.clone();
        Verdict::Rewrite(Box::new(move |answer| *seen.lock() += &answer.body))
    });
    let mut client = user.client(&[]);
    assert_eq!(client.stop_in("ztypes", 8)["location"]["line"], json!(8));
    client.step("into");
    let answers = answers.lock().clone();
    let field = |id: &str, name: &str| {
        let row = answers.split_once(&format!("<ID>{id}</ID>")).unwrap().1;
        row.split_once(&format!("<{name}>")).unwrap().1.split_once('<').unwrap().0.to_owned()
    };
    for (id, technical, value) in [
        ("TIME", "T", "235959"),
        ("FLOAT", "F", "-1.5000000000000000E+00"),
        ("BIG", "INT8", "5000000000-"),
        ("SMALL", "b", "7 "),
        ("EXACT", "DECFLOAT34", "-0.10"),
        ("BYTE", "X", "CAFE"),
        ("BYTES", "XString", "00FF"),
        ("SORTED", "Sorted Table", "[1x1(4)]Sorted Table"),
        ("HASHED", "Hashed Table", "[0x1(4)]Initial Hashed Table"),
        ("S_SMALL", "Structure: flat, not charlike", "Structure: flat, not charlike"),
        ("S_SMALL[]", "Standard Table", "[1x4(8)]Standard Table"),
    ] {
        assert_eq!([field(id, "TECHNICAL_TYPE"), field(id, "VALUE")], [technical, value], "{id}");
    }
    assert!(answers.contains(r#"eventType="FORM" eventName="SHOW""#));
    client.end();
}

#[test]
fn the_rows_of_a_hashed_table_have_numbers_and_protected_keys() {
    let body = "TYPES: BEGIN OF row, id TYPE i, note TYPE string, END OF row.
        DATA rows TYPE HASHED TABLE OF row WITH UNIQUE KEY id.
        rows = VALUE #( ( id = 7 note = |a\\r| ) ( id = 3 ) ).
        out->write( rows[ id = 3 ]-note ).";
    let (sandbox, _folder) = Sandbox::with_class("zcl_keys", body);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&["--allow", "change"]);
    client.stop_in("zcl_keys", 10);
    assert_eq!([client.value("rows[2]-id"), client.value("rows[1]-note")], [json!("3"), json!("a\r")]);
    let mut write =
        |name: &str| client.attempt("set_variable", json!({"name": name, "value": "5", "stop_id": client.stop_id}));
    write("rows[2]-note").unwrap();
    write("rows[2]-id").unwrap_err();
    assert_eq!([client.value("rows[2]-id"), client.value("rows[2]-note")], [json!("3"), json!("5")]);
    client.end();
}
