//! The table grid, and the `table` tool.

use crate::support::key::*;
use crate::support::*;

const AWKWARD: &str = "    TYPES ty_texts TYPE STANDARD TABLE OF string WITH EMPTY KEY.
    TYPES: BEGIN OF ty_row, id TYPE n LENGTH 4, text TYPE string, sum TYPE p LENGTH 4 DECIMALS 1, END OF ty_row.
    TYPES: BEGIN OF ty_deep, id TYPE i, texts TYPE ty_texts, END OF ty_deep.
    DATA lt_rows TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY.
    DATA lt_deep TYPE STANDARD TABLE OF ty_deep WITH EMPTY KEY.
    DATA lt_none TYPE ty_texts.
    lt_rows = VALUE #( ( id = 7 text = `=1+1` sum = '-1.5' ) ( id = 8 text = `Größe \"XL\", it's` ) ( id = 9 text = `注文` sum = 3 ) ).
    lt_deep = VALUE #( ( id = 1 texts = VALUE #( ( `it's` ) ( `a``b` ) ) ) ).
    LOOP AT lt_deep ASSIGNING FIELD-SYMBOL(<ls_any>).
      out->write( `done` ).
    ENDLOOP.";

fn awkward_sandbox() -> (Sandbox, User) {
    Sandbox::with_class("zcl_awkward", AWKWARD)
}

#[test]
fn the_wrong_row_of_200_000_is_found_by_keyboard() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_big_table", 21).see("debugger/breakpoints armed").press("v").see("Table LT_POSTINGS");
    proxy.forget();
    screen.press("\r").see("200,000 rows").see("1 00000001 ACC-101 2 24.50");
    assert_eq!(proxy.count("getVariable"), 2);
    screen.press(":150000\r").see("150000 00150000").press("G").see("200000 00200000");

    let (release, released) = std::sync::mpsc::channel::<()>();
    proxy.next("offset=\"20001\"", vec![Verdict::Rewrite(Box::new(move |_| released.recv().unwrap()))]);
    screen.press("Famount < 0\r").see("Scanning 10%").press("?").see("A red test").press(ESC).see_no("A red test");
    screen.press(ESC).see("Cancelled after 20,000 of 200,000 rows");
    release.send(()).unwrap();
    screen.press("Epart.csv\r").see("The filter has seen only 20,000 of 200,000 rows");

    screen.press("Famount < 0\r").see("137731 00137731").see("-61.25").see_no("Scanning").see("amount < 0: 1 match ");
    screen.press(ESC).see("137730 00137730").see("137732 00137732");
    #[cfg(target_os = "linux")]
    assert!(peak_memory(screen.process.process_id().unwrap()) < 100);
    assert_eq!(proxy.count("/debugger/variables"), 0);
}

#[test]
fn the_wrong_row_of_200_000_is_found_through_mcp() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_big_table", 21);
    let (mut rows, mut next) = (Vec::new(), json!(1));
    while !next.is_null() {
        let found = client.call(
            "table",
            json!({"name": "lt_postings", "where": "AMOUNT < 0", "columns": ["id", "amount"], "from": next}),
        );
        rows.extend(found["rows"].as_array().unwrap().clone());
        next = found["next"].clone();
    }
    assert_eq!(rows, [json!({"index": 137_731, "values": ["00137731", "-61.25"]})]);
    let page = client.call("table", json!({"name": "lt_postings", "count": 1000}));
    assert_eq!(page["next"], page["rows"].as_array().unwrap().len() + 1);
    assert!(page["cut"].as_str().unwrap().contains("from="));
    #[cfg(target_os = "linux")]
    assert!(peak_memory(client.process.id()) < 100);
}

#[test]
fn filters_give_the_same_rows_with_and_without_table_pages() {
    let (sandbox, _folder) = awkward_sandbox();
    let proxy = Proxy::to(&sandbox.url);
    for has_pages in [true, false] {
        proxy.on("getVariableData", move || {
            if has_pages { Verdict::Pass } else { Verdict::Answer(Answer::exception(400, "", "Unknown method")) }
        });
        let user = User::of(&proxy.url);
        let mut client = user.client(&[]);
        client.stop_in("zcl_awkward", 16);
        let cases = [
            ("lt_rows", "sum<0", vec![1]),
            ("lt_rows", "SUM >= 0 and id ne 0009", vec![2]),
            ("lt_rows", "id = 7 AND sum = 3 OR text = '注文'", vec![3]),
            ("lt_rows", "text CP 'gr*it''s'", vec![2]),
            ("lt_rows", "GRÖßE", vec![2]),
            ("lt_rows", "'=1'", vec![1]),
            ("<ls_any>-texts", "it's", vec![1]),
            ("lt_deep[1]-texts", "table_line = `a``b`", vec![2]),
            ("lt_none", "x = 1", vec![]),
        ];
        for (name, filter, expected) in cases {
            let rows = client.call("table", json!({"name": name, "where": filter}))["rows"].clone();
            assert_eq!(
                rows.as_array().unwrap().iter().map(|row| &row["index"]).collect::<Vec<_>>(),
                expected.iter().collect::<Vec<&i32>>(),
                "{filter}"
            );
        }
        for (filter, advice) in
            [("summ < 0", "It has: ID, TEXT, SUM"), ("sum < x", "holds numbers"), ("text = two words", "in quotes")]
        {
            assert!(
                client
                    .fails("table", json!({"name": "lt_rows", "where": filter}), "invalid_arguments")
                    .contains(advice),
                "{filter}"
            );
        }
        client.fails("table", json!({"name": "out"}), "invalid_arguments");
        assert_eq!(client.call("table", json!({"name": "lt_rows", "from": 9}))["rows"], json!([]));
        client.end();
    }
}

#[test]
fn exported_text_stays_text() {
    let (sandbox, _folder) = awkward_sandbox();
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_awkward", 16).press("vlt_rows\r+").see_no("Variables").see("0009 注文");
    assert_eq!(screen.place_of("-1.5").0 + 1, screen.place_of("3.0").0, "wide characters shift the columns");
    let expected = [
        ("csv", "ID,TEXT,SUM\n0007,'=1+1,-1.5\n0008,\"Größe \"\"XL\"\", it's\",0.0\n0009,注文,3.0\n"),
        (
            "json",
            "[\n  {\"ID\":\"0007\",\"TEXT\":\"=1+1\",\"SUM\":\"-1.5\"},\n  {\"ID\":\"0008\",\"TEXT\":\"Größe \\\"XL\\\", it's\",\"SUM\":\"0.0\"},\n  {\"ID\":\"0009\",\"TEXT\":\"注文\",\"SUM\":\"3.0\"}\n]\n",
        ),
        (
            "abap",
            "VALUE #(\n  ( id = '0007' text = `=1+1` sum = '-1.5' )\n  ( id = '0008' text = `Größe \"XL\", it's` sum = '0.0' )\n  ( id = '0009' text = `注文` sum = '3.0' ) )\n",
        ),
    ];
    for (format, text) in expected {
        screen.press(&format!("Erows.{format}\r")).see(&format!("Saved 3 rows to rows.{format}"));
        assert_eq!(std::fs::read_to_string(user.home().join(format!("rows.{format}"))).unwrap(), text);
    }
    screen
        .press("Csum, id\r")
        .see("3 3.0 0009")
        .press("Fsum > 0\r")
        .see("1 match")
        .see_no("Scanning")
        .press("Erows.csv\r")
        .see("Overwrite it?");
    screen.press("y").see("Saved 1 row to");
    assert_eq!(std::fs::read_to_string(user.home().join("rows.csv")).unwrap(), "SUM,ID\n3.0,0009\n");
    screen.press("Eno/such/folder.csv\r").see("The export cannot be written");
}

#[test]
fn nested_values_open_and_cells_change() {
    let (sandbox, _folder) = awkward_sandbox();
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_awkward", 16).press("vlt_deep\r").see("1 1 [2 rows]").press("\r").see("[2] a`b").press(ESC);
    screen.press("l\r").see("LT_DEEP[1]-TEXTS").see("2 a`b").press("/a`\r").see("row 2,").press("=new\r").see("2 new");
    screen.press(":copy abap\r").see("Copied");
    let copied = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, "VALUE #(\n  ( `it's` )\n  ( `new` ) )\n");
    assert!(screen.written().contains(&copied));
}

#[test]
fn the_grid_outlives_a_failed_page_and_a_cancelled_export_says_so() {
    let sandbox = Sandbox::start(&[]);
    let proxy = Proxy::to(&sandbox.url);
    let user = User::of(&proxy.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_big_table", 21).press("vlt_postings\r").see("1 00000001");
    proxy.on("getVariable", || Verdict::Answer(Answer::page(403, "Blocked by the gateway")));
    screen.press(":5000\r").see("Blocked by the gateway");
    proxy.rule(|_| Verdict::Pass);
    screen.press("j").see("5001 00005001");

    screen.press(":export all.csv\r").see("Exporting").press(F6).see("The export was cancelled");
    assert!(user.file("all.csv").is_none());
}

#[test]
fn no_row_of_a_wide_table_is_skipped() {
    let fields: String = (0..300).map(|number| format!("a_column_with_a_long_name_{number} TYPE i,\n")).collect();
    let body = format!(
        "TYPES: BEGIN OF ty_row,\n{fields}END OF ty_row.\nDATA lt_rows TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY.
DATA ls_row TYPE ty_row.\nDO 40 TIMES. APPEND ls_row TO lt_rows. ENDDO.\nout->write( 1 )."
    );
    let (sandbox, _folder) = Sandbox::with_class("zcl_wide", &body);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_wide", 312);
    let page = client.call("table", json!({"name": "lt_rows", "count": 40}));
    assert_eq!(page["columns"].as_array().unwrap().len(), 300);
    assert_eq!(page["next"], page["rows"].as_array().unwrap().len() + 1);
}

#[test]
fn an_export_hides_secrets_unless_their_column_is_named() {
    let body = "TYPES: BEGIN OF ty_row, user TYPE string, password TYPE string, END OF ty_row.
        DATA lt_logons TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY.
        lt_logons = VALUE #( ( user = `ann` password = to_lower( `WINTER!` ) ) ).
        out->write( 1 ).";
    let (sandbox, _folder) = Sandbox::with_class("zcl_logons", body);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_logons", 10).press("vlt_logons\r").see("1 ann winter!");
    screen.press("Eall.json\r").see("Secrets are hidden in PASSWORD");
    screen.press("Cuser password\rEnamed.json\r").see("Saved 1 row to named.json").see_no("Secrets are hidden");
    let holds_secret = ["all.json", "named.json"]
        .map(|name| std::fs::read_to_string(user.home().join(name)).unwrap().contains("winter!"));
    assert_eq!(holds_secret, [false, true]);

    screen.press(":mcp on\r").see("AI: ");
    let exported = user.client(&[]).call("table", json!({"name": "lt_logons", "export": "csv"}));
    assert!(!exported.to_string().contains("winter!") && exported["note"].as_str().unwrap().contains("PASSWORD"));
}

#[test]
fn parts_that_a_limit_keeps_closed_are_named() {
    let nested = (1..=7).fold("x TYPE i".to_owned(), |inner, _| format!("BEGIN OF s, {inner}, END OF s"));
    let wide: String = (0..70).map(|number| format!("r{number} TYPE REF TO i, ")).collect();
    let filled: String = (0..70).map(|number| format!("CREATE DATA wide-r{number}. ")).collect();
    let body = format!("DATA: {nested}.\nDATA: BEGIN OF wide, {wide}END OF wide. {filled}\nout->write( 1 ).");
    let (sandbox, _folder) = Sandbox::with_class("zcl_deep", &body);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_deep", 9);

    assert_eq!(client.call("variables", json!({"names": ["s"], "depth": 3}))["cut"], Value::Null);
    let deep = client.call("variables", json!({"names": ["s"], "depth": 9}));
    assert_eq!(deep["cut"], "`depth` is at most 5, so 1 stayed closed. Ask for them by name, such as S-S-S-S-S-S.");
    let wide = client.call("variables", json!({"names": ["wide"], "depth": 2}));
    assert!(wide["cut"].as_str().unwrap().contains("10 stayed closed"), "{}", wide["cut"]);
}
