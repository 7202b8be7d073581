//! Rows of the database, in the grid and through the `sql` tool.

mod meaning;

use crate::support::key::*;
use crate::support::*;

const PREVIEW: &str = "/datapreview/freestyle";
/// The SELECT of ZDEMO_OPEN_ITEMS, with its parameter and its select-options filled in.
const OPEN_ITEMS: &str = "SELECT kunnr, belnr, blart, shkzg, dmbtr, zfbdt, zbd1t, sgtxt FROM bsid WHERE bukrs = '1000' \
    AND kunnr BETWEEN '0000001001' AND '0000001003' AND ( blart = 'DR' OR blart = 'DG' ) ORDER BY kunnr, belnr";

fn sent(proxy: &Proxy) -> Vec<String> {
    proxy.requests(PREVIEW).into_iter().map(|request| request.body).collect()
}

fn values(result: &Value) -> Value {
    result["rows"].as_array().unwrap().iter().map(|row| row["values"].clone()).collect()
}

#[test]
fn a_select_at_a_stop_gives_its_rows_by_keyboard() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen.stop_in("zdemo_open_items", 43).see("Q its rows").press("jjQ").see("WHERE bukrs = '1000'").press("\r");
    screen.see("BSID").see("6 of 6 rows").see("0000001002 1600000003 DG H 400.00").see("uncommitted changes");
    assert_eq!(sent(&proxy), [OPEN_ITEMS]);
    screen.press("\r").see("BSID, row 1").see("SGTXT Invoice for routers").press(ESC).see_no("BSID, row 1");
    screen.press("=").see("can only be read").press("b").see("no loop runs over them");
    screen
        .press("Fshkzg = H\r")
        .see("1 match")
        .see_no("Scanning")
        .press("Cbelnr dmbtr\rEitems.csv\r")
        .see("Saved 1 row");
    assert_eq!(std::fs::read_to_string(user.home().join("items.csv")).unwrap(), "BELNR,DMBTR\n1600000003,400.00\n");
    // The rows outlive the run, and are not fetched again.
    screen.press(F8).see_no("STOPPED").press(ESC).see("1800000031 99.90").press(":sum dmbtr\r").see("5272.20 (6 rows)");
    assert_eq!(sent(&proxy).len(), 1);
}

#[test]
fn a_select_at_a_stop_gives_its_rows_through_mcp() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    let query = "SELECT kunnr belnr blart shkzg dmbtr zfbdt zbd1t sgtxt\n FROM bsid\n INTO TABLE gt_items\n \
        WHERE bukrs = p_bukrs\n AND kunnr IN s_kunnr\n AND blart IN s_blart\n ORDER BY kunnr belnr.";
    let message = client.fails("sql", json!({"query": query}), "invalid_arguments");
    let reason = "S_KUNNR has no value, since no run is stopped where it is in view. The same goes for S_BLART.";
    assert!(message.contains(reason), "{message}");
    client.set(json!({"object": "zdemo_open_items", "line": 43}));
    client.call("run", json!({"program": "zdemo_open_items"}));
    let result = client.call("sql", json!({"query": query}));
    assert_eq!((&result["total"], &result["query"]), (&json!(6), &json!(OPEN_ITEMS)));
    client.step("over");
    let selected = client.call("table", json!({"name": "gt_items"}));
    assert_eq!((&result["columns"], &result["rows"]), (&selected["columns"], &selected["rows"]));

    let [request] = &proxy.requests(PREVIEW)[..] else { panic!("{:?}", sent(&proxy)) };
    assert!(request.has("rowNumber=101") && !request.has("stateful") && !request.has("sap-contextid="), "{request:?}");
}

#[test]
fn a_value_stays_one_literal() {
    let body = "DATA(lv_text) = `x' OR mtext <> '. *`.\nDATA(lv_lines) = |a\\nb|. DATA(lv_wide) = `a  b`.\nDATA(lv_city) = 'Leeds'.\nout->write( 1 ).";
    let (_sandbox, proxy, user) = sources_behind_proxy(&[("zcl_host.clas.abap", &class("zcl_host", body))], &[]);
    let mut client = user.client(&[]);
    client.stop_in("zcl_host", 10);
    let result =
        client.call("sql", json!({"query": "SELECT mandt FROM t000 WHERE mtext = @lv_text OR ort01 = @lv_city"}));
    assert_eq!(values(&result), json!([["100"]]));
    for (name, cause) in
        [("lv_lines", "LV_LINES holds a line end"), ("lv_wide", "several blanks"), ("lv_none", "LV_NONE is not known")]
    {
        let message = client.fails("sql", json!({"query": format!("t000 WHERE mtext = @{name}")}), "invalid_arguments");
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(sent(&proxy), ["SELECT mandt FROM t000 WHERE mtext = 'x'' OR mtext <> ''. *' OR ort01 = 'Leeds'"]);
}

#[test]
fn habits_are_forgiven() {
    let (_sandbox, _proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    let long = format!("SELECT mandt, ort01 FROM t000 WHERE mandt IN ({}'100')", "'999',".repeat(100));
    for query in [
        "select mandt, ort01 from t000 where mandt='100';",
        "SELECT SINGLE mandt ort01 INTO @DATA(ls_row)\r\n  FROM t000 \" the clients\r\n  WHERE mandt = '100'.\r\n",
        "SELECT mandt, ort01 FROM t000 WHERE mandt != '001' ORDER BY mandt DESC LIMIT 1",
        &long,
    ] {
        assert_eq!(values(&client.call("sql", json!({"query": query}))), json!([["100", "Leeds"]]), "{query}");
    }
    assert_eq!(client.call("sql", json!({"query": " t000 "}))["total"], 3);
    let own = client.call("sql", json!({"query": "SELECT mtext FROM t000 WHERE mandt = sy-mandt"}));
    assert!(values(&own) == json!([["Sandbox"]]) && own["note"].as_str().unwrap().contains("own session"), "{own}");
}

#[test]
fn only_a_single_select_is_sent_and_it_has_a_limit() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    for (query, cause) in [
        ("DELETE FROM t000", "Only a SELECT"),
        ("SELECT * FROM t000; DELETE FROM t000", "Only one statement"),
        ("SELECT * FROM t000 WHERE mtext = 'a\n'. DELETE FROM t000 WHERE mtext = '", "not closed"),
        ("SELECT SINGLE FOR UPDATE * FROM t000", "would lock"),
        ("SELECT * FROM t000 UP TO 100001 ROWS", "at most 100,000"),
    ] {
        assert!(client.fails("sql", json!({"query": query}), "invalid_arguments").contains(cause), "{query}");
    }
    assert!(sent(&proxy).is_empty());
    let result = client.call("sql", json!({"query": "SELECT * FROM zstock_moves UP TO 0 ROWS", "max": 2}));
    assert_eq!((&result["total"], values(&result).as_array().unwrap().len()), (&json!(10_000), 2));
    assert!(result["cut"].as_str().unwrap().contains("first 2 rows") && proxy.requests(PREVIEW)[0].has("rowNumber=3"));
    let result = client.call("sql", json!({"query": "zstock_moves", "max": 10_000}));
    assert!(result["cut"].as_str().unwrap().contains("of 10000 fetched rows fit") && result.to_string().len() < 24_000);

    // A query whose answer is lost may still keep the database busy.
    proxy.forget();
    proxy.on(PREVIEW, || Verdict::DropAnswer);
    assert!(client.attempt("sql", json!({"query": "t000"})).is_err());
    assert_eq!(sent(&proxy).len(), 1);
}

#[test]
fn an_ai_needs_drive_and_production_keeps_it_out() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    assert!(user.client(&["--allow", "look"]).fails("sql", json!({"query": "t000"}), "not_allowed").contains("drive"));
    let user = User::new().with("SAP_PASSWORD", "sandbox");
    let profile =
        format!("[systems.prd]\nurl = \"{}\"\nclient = 1\nuser = \"developer\"\nproduction = true\n", proxy.url);
    let config = user.write("config.toml", profile);
    let message = user.client(&["--config", &config]).fails("sql", json!({"query": "t000"}), "not_allowed");
    assert!(message.contains("production") && sent(&proxy).is_empty(), "{message}");
    user.screen(&["--config", &config]).see("PRODUCTION").press(":sql t000\r").see("100 Training Leeds");
}

#[test]
fn a_release_with_no_sql_says_so() {
    let (_sandbox, _proxy, user) = behind_proxy(&["--release", "7.50"]);
    let mut client = user.client(&[]);
    assert!(client.fails("sql", json!({"query": "t000"}), "not_found").contains("This release has no SQL"));
    client.end();
    user.screen(&[]).press(":sql t000\r").see("This release has no SQL");
}

#[test]
fn no_key_waits_for_a_query_and_a_failed_one_is_offered_again() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    proxy.next(PREVIEW, vec![Verdict::Hang]);
    screen.press(":sql t000\r").see("Waiting for the database, 1 s").press("?").see("A red test").press(ESC);
    screen.see_no("A red test").press(ESC).see("Stopped waiting").see_no("Waiting for the database");
    screen.press("Qzstock_move\r").see("Cannot find 'ZSTOCK_MOVE'").press("Q\ts\r").see("1,000 of 10,000 rows");
    screen.press(":distinct shkzg\r").see("2 values in 10,000 rows").press(ESC).see_no("2 values");
    screen.press("Q\t where mblnr = 'none'\r").see("No row matches").press(ESC).see_no("ZSTOCK_MOVES");
}

#[test]
fn values_that_come_late_leave_what_has_been_typed() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen.stop_in("zdemo_open_items", 43);
    let (release, released) = std::sync::mpsc::channel::<()>();
    proxy.next("getVariableData", vec![Verdict::Rewrite(Box::new(move |_| released.recv().unwrap()))]);
    screen.press("Qt0").see("SELECT or table t0");
    release.send(()).unwrap();
    screen.see("WHERE bukrs = '1000'").press("00\r").see("100 Training Leeds");
}

#[test]
fn the_grid_shows_labels_and_the_texts_of_fixed_values() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen.stop_in("zdemo_open_items", 43).press(F6).see_no("▶ 43").press("vgt_items\r").see("1800000011");
    screen.press("lll").see("Debit or credit: S = Debit").press("jj").see("Debit or credit: H = Credit");
    screen.press(":sql select dmbtr, b~shkzg as side, 'S' as shkzg from bsid as b order by dmbtr\r").see("SIDE");
    screen.press("l").see("Debit or credit: S = Debit").press("i").see("SIDE (C)").press(ESC).see_no("SIDE (C)");
    screen.press("l").see("column 3/3").see_no("Debit");
    assert_eq!(proxy.count("/ddic/dataelements/shkzg"), 1);
}

#[test]
fn a_slow_or_closed_dictionary_is_not_in_the_way() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    let (release, released) = std::sync::mpsc::channel::<()>();
    let refuse_late = move |answer: &mut Answer| {
        released.recv().unwrap();
        *answer = Answer::exception(403, "", "The dictionary is closed");
    };
    proxy.next("/ddic/", vec![Verdict::Rewrite(Box::new(refuse_late))]);
    screen.press(":sql bsid\r").see("Invoice for routers").press("lllllllljj").see("row 3, column 9/14");
    eventually(|| "one look-up".into(), || (proxy.count("/ddic/") == 1).then_some(()));
    release.send(()).unwrap();
    screen.see("Debit or credit: H = Credit");
    assert!(!screen.written().contains("closed"));
}

#[test]
fn what_sap_cannot_take_before_its_own_into_is_done_here() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    let grouped = client.call("sql", json!({"query": "SELECT waers, COUNT(*) FROM bsid GROUP BY waers ORDER BY 2"}));
    assert_eq!(
        (&grouped["columns"], values(&grouped)),
        (&json!(["WAERS", "COUNT_ALL"]), json!([["GBP", "1"], ["EUR", "7"]]))
    );

    let query = "SELECT a~kunnr, b~kunnr FROM bsid AS a JOIN kna1 AS b ON a~kunnr = b~kunnr WHERE waers = 'GBP'";
    assert_eq!(client.call("sql", json!({"query": query}))["columns"], json!(["KUNNR", "B_KUNNR"]));

    let rest = client.call("sql", json!({"query": "SELECT mandt FROM t000 BYPASSING BUFFER ORDER BY mandt OFFSET 1"}));
    assert_eq!((values(&rest), &rest["total"]), (json!([["001"], ["100"]]), &json!(2)));
    assert!(rest["note"].as_str().unwrap().contains("may be the buffer's"));
    assert_eq!(sent(&proxy).len(), 3);
}

#[test]
fn for_all_entries_gives_each_row_once_with_no_distinct() {
    let body = "DATA lt_keys TYPE STANDARD TABLE OF bukrs WITH EMPTY KEY.
        lt_keys = VALUE #( ( '1000' ) ( '2000' ) ).
        SELECT FROM bsid FIELDS waers FOR ALL ENTRIES IN @lt_keys WHERE bukrs = @lt_keys-table_line INTO TABLE @DATA(lt_rows).";
    let (_sandbox, proxy, user) = sources_behind_proxy(&[("zcl_keys.clas.abap", &class("zcl_keys", body))], &[]);
    let mut client = user.client(&[]);
    client.stop_in("zcl_keys", 9);
    let query = "SELECT waers FROM bsid FOR ALL ENTRIES IN lt_keys WHERE bukrs = lt_keys-table_line";
    // The limit counts the rows that are left, though the first three that SAP gives are equal.
    for query in [query.into(), format!("{query} UP TO 2 ROWS")] {
        let result = client.call("sql", json!({"query": query}));
        assert_eq!(
            (values(&result), &result["total"], &result["cut"]),
            (json!([["EUR"], ["GBP"]]), &json!(2), &Value::Null)
        );
    }
    client.end();

    let other_user = User::of(&proxy.url);
    let mut screen = other_user.screen(&[]);
    screen
        .stop_in("zcl_keys", 9)
        .press("Q")
        .see("FOR ALL ENTRIES IN @lt_keys")
        .press("\r")
        .see("2 of 2 rows")
        .see("2 GBP");
    assert!(sent(&proxy).iter().all(|query| !query.contains("DISTINCT")), "{:?}", sent(&proxy));
}

/// Has SAP's answers give this number as `totalRows`.
fn count_rows_as(proxy: &Proxy, total: u64) {
    proxy.on(PREVIEW, move || {
        Verdict::Rewrite(Box::new(move |answer| {
            let (before, rest) = answer.body.split_once("totalRows>").unwrap();
            answer.body = format!("{before}totalRows>{total}{}", rest.trim_start_matches(char::is_numeric));
        }))
    });
}

#[test]
fn whether_a_result_is_whole_does_not_hang_on_saps_count() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&[]);
    for total in [0, 8] {
        count_rows_as(&proxy, total);
        let count = client.call("sql", json!({"query": "SELECT SINGLE COUNT(*) FROM bsid"}));
        assert_eq!((values(&count), &count["total"], &count["cut"]), (json!([["8"]]), &json!(1), &Value::Null));
        let groups = client.call("sql", json!({"query": "SELECT waers FROM bsid GROUP BY waers", "max": 2}));
        assert_eq!((&groups["total"], &groups["cut"]), (&json!(2), &Value::Null));
        let some = client.call("sql", json!({"query": "SELECT kunnr FROM bsid GROUP BY kunnr", "max": 2}));
        assert_eq!((&some["total"], &some["more_than_total"]), (&json!(2), &json!(true)));
    }

    // A system with a limit of its own sends fewer rows than it was asked for, and counts more.
    let capped = client.call("sql", json!({"query": "t000"}));
    assert!(capped["total"] == 8 && capped["cut"].as_str().unwrap().contains("first 3 rows"), "{capped}");
}

#[test]
fn a_filter_a_sort_and_an_export_are_about_all_rows() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    let query = ":sql select mblnr, dmbtr from zstock_moves\r";
    screen.press(query).see("1,000 of 10,000 rows").press("Fmblrn = 1\r").see("has no column MBLRN");
    assert_eq!(sent(&proxy).len(), 1);
    screen.press("Fmblnr = 4900005000\r").see("10,000 of 10,000 rows").see("1 match ").see("5000 4900005000");
    screen.press(":sum dmbtr\r").see("Sum of DMBTR: 15.00 (1 matching row)");
    assert_eq!(sent(&proxy).len(), 2);

    screen.press(query).see("1,000 of 10,000 rows").press(":sort mblnr desc\r").see("10000 4900010000");
    screen.press(query).see("1,000 of 10,000 rows").press("Eall.csv\r").see("Saved 10,000 rows");
}

#[test]
fn each_result_from_a_part_of_the_rows_says_so() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen.press(":sql select mblnr, menge from zstock_moves up to 10 rows\r").see("10 of 10,000 rows");
    screen.press(":sum menge\r").see("65.000 (10 rows; only 10 of 10,000 rows were fetched)");
    screen.press(":sort menge\r").see("only these 10 sorted by MENGE").see_no("Sorting");
    screen.press("Epart.csv\r").see("Saved 10 rows to part.csv. That is a part: only 10 of 10,000 rows were fetched");
    screen.press(":copy csv\r").see("Copied 10 rows. That is a part");
    screen.press("Fmblnr = 4900005000\r").see("0 matches in the first 10 rows").see("Only 10 rows searched");
    assert_eq!(sent(&proxy).len(), 1);

    screen.press(":sql zstock_moves\r").see("1,000 of 10,000 rows");
    proxy.on(PREVIEW, || Verdict::Answer(Answer::exception(400, "", "No more memory")));
    screen.press("Fmblnr = 4900005000\r").see("No more memory").see("0 matches in the first 1,000 rows");
}

#[test]
fn a_filter_takes_any_condition() {
    let (_sandbox, _proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen.press(":sql bsid\r").see("8 of 8 rows");
    for (filter, matches) in [
        ("DMBTR BETWEEN 100 AND 2000", 5),
        ("NOT ( SHKZG IN ('S') OR ZBD1T IS NOT INITIAL )", 1),
        ("SGTXT LIKE '%CABLES' AND WAERS NP G*", 1),
        ("SHKZG = \"H\"", 1),
        ("BUDAT = ZFBDT", 8),
        ("KUNNR > 1002", 4),
    ] {
        screen.press(&format!("F{filter}\r")).see(&format!("{filter}: {matches} match"));
    }
    screen.press("FDMBTR BETWEN 1 AND 2\r").see("is not a condition").see("KUNNR > 1002: 4 matches");
}

#[test]
fn amounts_are_added_up_by_their_currency_or_unit() {
    let (_sandbox, _proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen
        .press(":sql bsid\r")
        .see("8 of 8 rows")
        .press(":sum dmbtr\r")
        .see("by WAERS: 10392.20 EUR, 760.45 GBP (8 rows)");
    screen.press(":sum zbd1t\r").see("Sum of ZBD1T: 209 (8 rows)");
    screen.press(":sql select kwmeng, netwr, vrkme as a, waerk as b from vbap\r").see("6 of 6 rows");
    screen.press(":sum kwmeng\r").see("by A: 54.710 M, 475.000 ST").press(":sum netwr\r").see("by B: 4010.33 EUR");
    screen.press(":sql mara\r").see("5 of 5 rows").press(":sum brgew\r").see("It mixes rows that differ in MEINS");
}

#[test]
fn past_the_limit_of_rows_a_result_says_that_it_is_of_a_part() {
    let (_sandbox, _proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    screen.press(":sql select a~shkzg from zstock_moves as a cross join kna1 as b cross join t000 as c\r");
    screen.see("1,000 of 150,000 rows").press("Fshkzg = X\r").see("0 matches in the first 100,000 rows");
    screen.see("100,000 of 150,000 rows").see("WHERE and ORDER BY work on all");
}
