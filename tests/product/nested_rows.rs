//! Rows that hold structures and tables.

use crate::support::*;

const NESTED: &str = "TYPES ty_texts TYPE STANDARD TABLE OF string WITH EMPTY KEY.
TYPES: BEGIN OF ty_point, x TYPE i, y TYPE i, END OF ty_point.
TYPES ty_points TYPE STANDARD TABLE OF ty_point WITH EMPTY KEY.
TYPES: BEGIN OF ty_place, city TYPE c LENGTH 10, centre TYPE ty_point, END OF ty_place.
TYPES: BEGIN OF ty_row, id TYPE i, place TYPE ty_place, tags TYPE ty_texts, path TYPE ty_points, END OF ty_row.
DATA lt_rows TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY.
lt_rows = VALUE #( ( id = 6 ) ( id = 7 place = VALUE #( city = 'Aalen' centre = VALUE #( x = -1 ) )
  tags = VALUE #( ( `a` ) ( `b` ) ) path = VALUE #( ( x = 3 y = 4 ) ) ) ).
out->write( 1 ).";

#[test]
fn a_structure_in_a_row_becomes_columns_with_and_without_table_pages() {
    let (_sandbox, proxy, user) = sources_behind_proxy(&[("zcl_deep.clas.abap", &class("zcl_deep", NESTED))], &[]);
    for has_pages in [true, false] {
        proxy.on("getVariableData", move || {
            if has_pages { Verdict::Pass } else { Verdict::Answer(Answer::exception(500, "", "Unknown path")) }
        });
        let mut client = user.client(&[]);
        client.stop_in("zcl_deep", 15);
        let found = client.call("table", json!({"name": "lt_rows", "where": "Aalen"}));
        assert_eq!(found["columns"], json!(["ID", "PLACE-CITY", "PLACE-CENTRE-X", "PLACE-CENTRE-Y", "TAGS", "PATH"]));
        assert_eq!(found["rows"], json!([{"index": 2, "values": ["7", "Aalen", "-1", "0", "[2 rows]", "[1 row]"]}]));
        let found =
            client.call("table", json!({"name": "lt_rows", "where": "place-centre-x < 0", "columns": ["place"]}));
        assert_eq!(found["rows"], json!([{"index": 2, "values": ["Aalen", "-1", "0"]}]));
        client.end();
    }
}

#[test]
fn json_and_abap_keep_structures_and_nested_tables() {
    let (sandbox, _folder) = Sandbox::with_class("zcl_deep", NESTED);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_deep", 15);
    let mut export = |format: &str| {
        let text = &client.call("table", json!({"name": "lt_rows", "from": 2, "export": format}))["text"];
        text.as_str().unwrap().to_owned()
    };
    assert_eq!(
        serde_json::from_str::<Value>(&export("json")).unwrap(),
        json!([{
            "ID": "7", "PLACE": {"CITY": "Aalen", "CENTRE": {"X": "-1", "Y": "0"}},
            "TAGS": ["a", "b"], "PATH": [{"X": "3", "Y": "4"}],
        }])
    );
    assert_eq!(
        export("abap"),
        "VALUE #(\n  ( id = 7 place = VALUE #( city = 'Aalen' centre = VALUE #( x = -1 y = 0 ) ) \
         tags = VALUE #( ( `a` ) ( `b` ) ) path = VALUE #( ( x = 3 y = 4 ) ) ) )\n"
    );
    assert_eq!(export("csv"), "ID,PLACE-CITY,PLACE-CENTRE-X,PLACE-CENTRE-Y,TAGS,PATH\n7,Aalen,-1,0,[2 rows],[1 row]\n");
    client.end();

    let mut screen = user.screen(&["zcl_deep"]);
    screen.press("R").stands_at(15).press("vlt_rows\r").see("ID PLACE-CITY").press("jl=Ulm\r").see("2 7 Ulm -1");
    screen.press("Erows.json\r").see("Saved 2 rows");
    let rows: Value = serde_json::from_slice(&std::fs::read(user.home().join("rows.json")).unwrap()).unwrap();
    assert_eq!((&rows[0]["TAGS"], &rows[1]["PLACE"]["CITY"]), (&json!([]), &json!("Ulm")));
}
