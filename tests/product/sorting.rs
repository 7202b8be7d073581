//! Sorting, sums, distinct values and frozen columns.

use crate::support::key::*;
use crate::support::*;

const ITEMS: &str =
    "TYPES: BEGIN OF ty_row, id TYPE n LENGTH 2, city TYPE string, amount TYPE p LENGTH 16 DECIMALS 2, END OF ty_row.
    DATA: lt_rows TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY, lt_none LIKE lt_rows.
    lt_rows = VALUE #( ( id = 1 city = `Ulm` amount = '9.10' ) ( id = 2 city = `aalen` amount = '-100.00' )
      ( id = 3 city = `Ulm` amount = '90071992547409931.01' ) ( id = 4 city = `Bonn` amount = '10.20' ) ).
    APPEND VALUE #( id = 5 city = `Ulm` amount = 10 ) TO lt_rows.
    out->write( `done` ).";

fn indexes(result: &Value) -> Vec<u64> {
    result["rows"].as_array().unwrap().iter().map(|row| row["index"].as_u64().unwrap()).collect()
}

/// Waits until the texts stand one below the other.
#[track_caller]
fn see_in_order(screen: &Screen, texts: &[&str]) {
    let is_in_order = || {
        let shown = screen.text();
        let places: Option<Vec<_>> = texts.iter().map(|text| shown.find(text)).collect();
        places?.is_sorted().then_some(())
    };
    eventually(|| format!("{texts:?} in this order in\n{}", screen.text()), is_in_order);
}

#[test]
fn an_ai_sorts_adds_up_and_counts() {
    let (sandbox, _folder) = Sandbox::with_class("zcl_items", ITEMS);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let stop = client.stop_in("zcl_items", 12);
    for (sort, expected) in
        [("amount", [2, 1, 5, 4, 3]), (" City DESC,amount desc ", [3, 5, 1, 4, 2]), ("city", [2, 4, 1, 3, 5])]
    {
        assert_eq!(indexes(&client.call("table", json!({"name": "lt_rows", "sort": sort}))), expected, "{sort}");
    }
    let page = client.call("table", json!({"name": "lt_rows", "sort": "amount", "from": 2, "count": 2}));
    assert_eq!((indexes(&page), &page["next"]), (vec![1, 5], &json!(4)));
    let arguments = json!({"name": "lt_rows", "sort": "id desc", "where": "amount < 10", "export": "csv"});
    assert_eq!(client.call("table", arguments)["text"], "ID,CITY,AMOUNT\n02,aalen,-100.00\n01,Ulm,9.10\n");

    let all = client.call("table", json!({"name": "lt_rows", "sum": "amount", "distinct": "city"}));
    assert_eq!(all["sum"], "90071992547409860.31");
    let counts = json!([{"value": "Ulm", "count": 3}, {"value": "aalen", "count": 1}, {"value": "Bonn", "count": 1}]);
    assert_eq!(all["distinct"], counts);
    let small = json!({"name": "lt_rows", "sum": "amount", "where": "id <> 3"});
    assert_eq!(client.call("table", small.clone()), json!({"total": 5, "matches": 4, "sum": "-70.70"}));
    assert_eq!(client.call("table", json!({"name": "lt_none", "sum": "amount"}))["sum"], "0");
    for (argument, column, cause) in [("sum", "city", "no numbers"), ("sort", "town", "It has: ID, CITY, AMOUNT")] {
        let message = client.fails("table", json!({"name": "lt_rows", argument: column}), "invalid_arguments");
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(client.call("status", json!({}))["stop_id"], stop["stop_id"]);
}

#[test]
fn a_kept_sum_ends_with_a_write_or_a_step() {
    let (_sandbox, proxy, user) = sources_behind_proxy(&[("zcl_items.clas.abap", &class("zcl_items", ITEMS))], &[]);
    let mut client = user.client(&["--allow", "change"]);
    let stop = client.stop_in("zcl_items", 11);
    let sum = json!({"name": "lt_rows", "sum": "amount", "where": "id <> 3"});
    assert_eq!(client.call("table", sum.clone())["sum"], "-80.70");
    proxy.forget();
    assert_eq!(client.call("table", sum.clone())["sum"], "-80.70");
    assert_eq!(proxy.count("getVariableData"), 0);
    client.call("set_variable", json!({"name": "lt_rows[2]-amount", "value": "0", "stop_id": stop["stop_id"]}));
    assert_eq!(client.call("table", sum.clone())["sum"], "19.30");
    client.step("over");
    assert_eq!(client.call("table", sum)["sum"], "29.30");
}

#[test]
fn the_grid_sorts_adds_up_and_counts_by_keyboard() {
    let (sandbox, _folder) = Sandbox::with_class("zcl_items", ITEMS);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_items", 11).press("vlt_rows\r+").see("4 04 Bonn").press("ll^").see("AMOUNT ▲");
    see_in_order(&screen, &["-100.00", "9.10", "10.20", "931.01"]);
    screen.press("^").see("sorted by AMOUNT DESC").press(F6).see("5 rows").see("sorted by AMOUNT DESC");
    see_in_order(&screen, &["931.01", "10.20", " 10.00", "9.10", "-100.00"]);
    screen.press("m").see("Sum of AMOUNT: 90071992547409860.31 (5 rows)");
    screen.press("hm").see("CITY holds no numbers").press("#").see("CITY: 3 values in 5 rows").see("3 rows");
    screen.press("\r").see("CITY = 'Ulm': 3 matches").see_no("Scanning");
    screen.press(":sum amount\r").see("90071992547409950.11 (3 matching rows)").see_no("Adding up");
    screen.press("Erows.csv\r").see("Saved 3 rows");
    let saved = std::fs::read_to_string(user.home().join("rows.csv")).unwrap();
    assert_eq!(saved, "ID,CITY,AMOUNT\n03,Ulm,90071992547409931.01\n05,Ulm,10.00\n01,Ulm,9.10\n");
    screen.press(ESC).see("aalen").press("l^").see_no("sorted by");
    see_in_order(&screen, &["9.10", "-100.00", "931.01"]);
}

#[test]
fn sorting_200_000_rows_shows_progress_and_can_be_cancelled() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_big_table", 21).press("vlt_postings\r").see("1 00000001");
    let (release, released) = std::sync::mpsc::channel::<()>();
    proxy.next("offset=\"20001\"", vec![Verdict::Rewrite(Box::new(move |_| released.recv().unwrap()))]);
    screen.press(":sort amount\r").see("Sorting 10%").press("G").see("row 200,000,");
    screen.press(ESC).see("Cancelled after 20,000 of 200,000 rows").see_no("sorted by");
    release.send(()).unwrap();
    screen.press(":sort amount\r").see("sorted by AMOUNT").see("137731 00137731").see("row 137,731,");
    #[cfg(target_os = "linux")]
    assert!(peak_memory(screen.process.process_id().unwrap()) < 100);
}

#[test]
fn frozen_columns_stay_while_the_others_scroll() {
    let fields: String = (1..=9).map(|number| format!("a_rather_long_name_{number} TYPE i, ")).collect();
    let body = format!(
        "DATA: BEGIN OF ls_row, id TYPE c LENGTH 4 VALUE 'K-17',\n{fields}END OF ls_row.\n\
         DATA lt_wide LIKE STANDARD TABLE OF ls_row.\nAPPEND ls_row TO lt_wide.\nout->write( 1 )."
    );
    let (sandbox, _folder) = Sandbox::with_class("zcl_wide", &body);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_wide", 11).press("vlt_wide\r+").see("1 K-17").press("zlllllllll").see("column 10/10");
    screen.see("A_RATHER_LONG_NAME_9").see("1 K-17 │").see_no("A_RATHER_LONG_NAME_1");
    screen.press(":freeze id\r").see_no("K-17");
}

#[test]
fn an_ai_gets_a_sum_for_each_currency() {
    let body = "TYPES: BEGIN OF ty_row, amount TYPE dmbtr, key TYPE waerk, unit TYPE meins, END OF ty_row.
        TYPES: BEGIN OF ty_own, amount TYPE p LENGTH 8 DECIMALS 2, currency TYPE string, unit TYPE string, END OF ty_own.
        DATA: lt_rows TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY, lt_own TYPE STANDARD TABLE OF ty_own WITH EMPTY KEY.
        lt_rows = VALUE #( ( amount = 1 key = 'GBP' ) ( amount = 2 key = 'EUR' unit = 'M' ) ( amount = 4 key = 'EUR' ) ).
        lt_own = VALUE #( ( amount = 1 currency = `GBP` ) ( amount = 2 currency = `EUR` ) ).
        out->write( 1 ).";
    let (sandbox, _folder) = Sandbox::with_class("zcl_money", body);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_money", 12);

    let sums = json!([{"unit": "EUR", "sum": "6.00", "rows": 2}, {"unit": "GBP", "sum": "1.00", "rows": 1}]);
    let all = client.call("table", json!({"name": "lt_rows", "sum": "amount"}));
    assert_eq!(all, json!({"total": 3, "sum_by": "KEY", "sums": sums}));
    assert_eq!(client.call("table", json!({"name": "lt_rows", "sum": "amount", "where": "key = EUR"}))["sum"], "6.00");
    let mixed = client.call("table", json!({"name": "lt_own", "sum": "amount"}));
    assert!(mixed["warning"].as_str().unwrap().contains("differ in CURRENCY."), "{mixed}");
}

#[test]
fn a_limit_that_cuts_a_result_is_named() {
    let body = "DATA lt_numbers TYPE STANDARD TABLE OF i WITH EMPTY KEY.
        DO 1200 TIMES. APPEND sy-index TO lt_numbers. ENDDO.
        out->write( 1 ).";
    let (sandbox, _folder) = Sandbox::with_class("zcl_many", body);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_many", 9);
    for (mut arguments, words) in [
        (json!({"count": 1200, "export": "csv"}), "Call table with from="),
        (json!({"count": 1200, "distinct": "table_line"}), "values fit"),
        (json!({"count": 5, "distinct": "table_line", "sort": "table_line"}), "5 of the 1200 distinct values"),
    ] {
        arguments["name"] = "lt_numbers".into();
        let result = client.call("table", arguments);
        assert!(result["cut"].as_str().unwrap().contains(words), "{}", result["cut"]);
    }
    let unused = json!({"name": "lt_numbers", "sum": "table_line", "export": "csv"});
    assert!(client.fails("table", unused, "invalid_arguments").contains("`export` is for rows"));
}
