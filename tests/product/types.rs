//! Every elementary type and table kind is shown, changed, filtered and exported.

use crate::support::key::*;
use crate::support::*;

const TYPES: &str = "TYPES: BEGIN OF ty_row, id TYPE i, time TYPE t, day TYPE d, ratio TYPE f, big TYPE int8,
  exact TYPE decfloat34, raw TYPE x LENGTH 2, bytes TYPE xstring, amount TYPE dmbtr, customer TYPE kunnr, END OF ty_row.
TYPES ty_sorted TYPE SORTED TABLE OF ty_row WITH UNIQUE KEY id.
DATA lt_hashed TYPE HASHED TABLE OF ty_row WITH UNIQUE KEY id.
DATA lt_range TYPE RANGE OF t.
DATA(lt_sorted) = VALUE ty_sorted(
  ( id = 2 time = '235959' day = '20251231' ratio = '-0.015625' big = -9007199254740993
    exact = '0.1234567890123456789012345678901234' raw = '00FF' bytes = 'CAFE00' amount = '-12.50' customer = '0000001002' )
  ( id = 1 time = '090500' ratio = '1500' big = 9007199254740992 exact = '-1000' raw = '1000' ) ).
lt_hashed = lt_sorted.
lt_range = VALUE #( ( sign = 'I' option = 'BT' low = '080000' high = '120000' ) ).
DATA(ls_row) = lt_sorted[ id = 2 ].";
const LAST_LINE: u32 = 19;

fn sandbox_ending_with(statement: &str) -> (Sandbox, User) {
    Sandbox::with_class("zcl_types", &format!("{TYPES}\n{statement}"))
}

#[test]
fn each_type_is_shown_and_changed() {
    let (sandbox, _folder) = sandbox_ending_with(
        "out->write( |{ ls_row-time } { ls_row-ratio } { ls_row-big } { ls_row-exact } { ls_row-raw } { ls_row-bytes }| ).",
    );
    let user = User::of(&sandbox.url);
    let mut client = user.client(&["--allow", "change"]);
    client.stop_in("zcl_types", LAST_LINE);
    let cases = [
        ("time", "235959", "010203", "010203"),
        ("ratio", "-1.5625000000000000E-02", "2.5", "2.5000000000000000E+00"),
        ("big", "-9007199254740993", "-9223372036854775807", "-9223372036854775807"),
        ("exact", "0.1234567890123456789012345678901234", "-0.25", "-0.25"),
        ("raw", "00FF", "0A0B", "0A0B"),
        ("bytes", "CAFE00", "00C0DE01", "00C0DE01"),
    ];
    for (field, old, typed, value) in cases {
        let arguments = json!({"name": format!("ls_row-{field}"), "value": typed, "stop_id": client.stop_id});
        assert_eq!(client.call("set_variable", arguments), json!({"old": old, "value": value}), "{field}");
    }
    let output = client.step("continue")["output"].clone();
    assert_eq!(output.as_str().unwrap().trim(), "010203 2.5 -9223372036854775807 -0.25 0A0B 00C0DE01");
}

#[test]
fn each_type_is_filtered_by_its_value_in_each_kind_of_table() {
    let (sandbox, _folder) = sandbox_ending_with("out->write( 1 ).");
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_types", LAST_LINE);
    let cases = [
        ("time < '120000'", 1),
        ("day > '20250101'", 2),
        ("ratio = 1500", 1),
        ("ratio < -0.01", 2),
        ("big < -9007199254740992", 2),
        ("big > 9007199254740991", 1),
        ("exact > 0.1234567890123456789012345678901233", 2),
        ("exact = -1000.0", 1),
        ("raw = '00FF'", 2),
        ("raw > '0FFF'", 1),
        ("bytes = 'CAFE00'", 2),
        ("amount < 0", 2),
        ("customer = '0000001002'", 2),
    ];
    for table in ["lt_sorted", "lt_hashed"] {
        for (filter, index) in cases {
            let rows = client.call("table", json!({"name": table, "where": filter}))["rows"].clone();
            assert_eq!((rows.as_array().unwrap().len(), &rows[0]["index"]), (1, &json!(index)), "{table}: {filter}");
        }
    }
    assert_eq!(client.value("lt_range[1]-high"), "120000");
}

#[test]
fn a_row_of_a_hashed_table_has_no_index() {
    let indexes = ["lt_sorted[ id = 2 ]", "lt_hashed[ id = 2 ]", "lt_hashed[ id = 3 ]"];
    let (sandbox, _folder) = sandbox_ending_with("out->write( 1 ).");
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_types", LAST_LINE);
    assert_eq!(indexes.map(|row| client.value(&format!("line_index( {row} )"))), ["2", "-1", "0"]);
}

#[test]
fn a_table_exported_as_abap_equals_the_table_when_it_is_run() {
    let (sandbox, _folder) = sandbox_ending_with("out->write( 1 ).");
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_types", LAST_LINE).press("vlt_sorted\r").see("ID TIME DAY").see("2 2 235959");
    screen.press("Erows.abap\r").see("Saved 2 rows").press("Erows.csv\r").see("Saved 2 rows to rows.csv").press(ESC);
    let exported = |name| std::fs::read_to_string(user.home().join(name)).unwrap();
    assert_eq!(
        exported("rows.csv").lines().last().unwrap(),
        "2,235959,20251231,-1.5625000000000000E-02,-9007199254740993,0.1234567890123456789012345678901234,00FF,CAFE00,-12.50,0000001002"
    );

    let comparison = format!(
        "DATA lt_copy TYPE ty_sorted.\nlt_copy = {}.\nout->write( COND string( WHEN lt_copy = lt_sorted THEN `same` ELSE `other` ) ).",
        exported("rows.abap")
    );
    let (sandbox, _folder) = sandbox_ending_with(&comparison);
    assert!(sandbox.call_odata("zcl_types", "DEVELOPER").join().unwrap().contains("same"));
}
