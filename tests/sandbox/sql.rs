//! Free SQL.

use crate::adt::{Adt, all};
use crate::support::Sandbox;

fn query(adt: &Adt, rows: usize, text: &str) -> (u16, String) {
    adt.send(&format!("/datapreview/freestyle?rowNumber={rows}"), text)
}

#[test]
fn a_query_gives_its_first_rows_by_column_and_counts_them_all() {
    let sandbox = Sandbox::start(&[]);
    let adt = Adt::of(&sandbox);
    let (_, answer) = query(&adt, 2, "select mblnr, budat, 0 - dmbtr as owed\r\nfrom zstock_moves order by mblnr");
    assert_eq!(all(&answer, "totalRows", ""), ["10000"]);
    assert_eq!(all(&answer, "metadata", "name"), ["MBLNR", "BUDAT", "OWED"]);
    assert_eq!(all(&answer, "metadata", "type"), ["C", "D", "P"]);
    assert_eq!(all(&answer, "data", ""), ["4900000001", "4900000002", "20250202", "20250303", "1.01-", "2.02-"]);
    assert_eq!(all(&query(&adt, 10_000, "SELECT * FROM zstock_moves").1, "data", "").len(), 100_000);

    for (text, cells) in [
        ("SELECT pgmna FROM tstc ORDER BY tcode", &["ZDEMO_OPEN_ITEMS", ""][..]),
        ("SELECT text FROM t100 WHERE arbgb = 'ZSTOCK' AND msgnr = '001'", &["Only &1 of &2 are in stock"]),
        ("SELECT ddtext FROM dd07v WHERE domname = 'SHKZG'", &["Credit", "Debit"]),
        (
            "SELECT ddtext FROM dd07v WHERE domname = 'SHKZG' AND ddlanguage = @sy-langu ORDER BY valpos",
            &["Debit", "Credit"],
        ),
        ("SELECT shkzg, COUNT(*) AS n FROM zstock_moves GROUP BY shkzg ORDER BY n", &["H", "S", "3333 ", "6667 "]),
        (
            "SELECT b~class_name FROM /iwfnd/i_med_srh AS a JOIN /iwbep/i_mgw_srh AS b ON b~technical_name = a~service_name",
            &["ZCL_STOCK_DPC_EXT"],
        ),
    ] {
        let (_, answer) = query(&adt, 9, text);
        assert_eq!(all(&answer, "data", ""), cells, "{answer}");
    }
}

#[test]
fn rows_are_counted_below_an_aggregate() {
    let sandbox = Sandbox::start(&[]);
    let adt = Adt::of(&sandbox);
    let (_, answer) = query(&adt, 9, "SELECT COUNT(*) FROM bsid WHERE bukrs = '1000'");
    assert_eq!([all(&answer, "totalRows", ""), all(&answer, "data", "")], [["7"], ["7 "]]);
    assert_eq!([all(&answer, "metadata", "name"), all(&answer, "metadata", "type")], [["COUNT"], ["8"]]);
    assert_eq!(all(&query(&adt, 9, "SELECT DISTINCT waers FROM bsid").1, "totalRows", ""), ["8"]);
}

#[test]
fn the_text_is_tidied_without_a_word() {
    let sandbox = Sandbox::start(&[]);
    let adt = Adt::of(&sandbox);
    let full_line = format!("SELECT mandt FROM t000 WHERE mandt IN ( {}'1','100' )", "'999',".repeat(34));
    assert_eq!(full_line.len(), 255);
    for (text, cells) in [
        (format!("{full_line} AND mandt = '000'"), ["100"]),
        ("SELECT mandt FROM t000 WHERE mtext = 'Reference   client'".into(), ["000"]),
    ] {
        let (_, answer) = query(&adt, 9, &text);
        assert_eq!(all(&answer, "data", ""), cells, "{answer}");
    }
}

#[test]
fn what_sap_refuses_is_refused() {
    let sandbox = Sandbox::start(&[]);
    let adt = Adt::of(&sandbox);
    for (text, reason) in [
        ("SELECT * FROM nothing", "Cannot find 'NOTHING'"),
        ("SELECT * FROM t000 WHERE fiel1 = 'A'", "Unknown column name \"FIEL1\"."),
        ("SELECT fiel1 FROM t000", "Unknown column name \"FIEL1\"."),
        ("SELECT * FROM t000 INTO TABLE @DATA(rows)", "\"INTO\""),
        ("SELECT * FROM t000.", "\".\""),
        ("SELECT * FROM t000;", "\";\""),
        ("SELECT mandt mtext FROM t000", "commas"),
        ("SELECT * FROM t000 ORDER BY mandt DESC", "commas"),
        ("SELECT * FROM t000 WHERE mandt = @client", "Field \"CLIENT\""),
        ("SELECT * FROM t000 WHERE mandt = '0001'", "not a valid value"),
        ("SELECT bukrs, COUNT(*) AS n FROM bsid", "GROUP BY"),
        ("SELECT a~mblnr FROM zstock_moves AS a CROSS JOIN zstock_moves AS b", "a million rows"),
        ("SELECT kunnr, COUNT(*) FROM bsid GROUP BY kunnr", "must have an alias"),
        ("SELECT COUNT(*) AS n FROM bsid GROUP BY kunnr", "CATCH"),
        ("SELECT a~kunnr, b~kunnr FROM bsid AS a JOIN kna1 AS b ON a~kunnr = b~kunnr", "more than once"),
        ("SELECT * FROM t000 BYPASSING BUFFER", "\"INTO\""),
        ("SELECT * FROM t000 ORDER BY mandt OFFSET 1", "\"INTO\""),
        ("SELECT * FROM t000 UP TO 1 ROWS", "\"INTO\""),
        ("SELECT SINGLE * FROM t000", "\"INTO\""),
        ("SELECT * FROM t000 WHERE mtext = '5\"'", "Literals across"),
        ("SELECT\n  * FROM t000", "incomplete"),
        ("DELETE FROM t000", "Only SELECT"),
        ("", "Only SELECT"),
    ] {
        let (status, answer) = query(&adt, 9, text);
        assert_eq!((status, all(&answer, "type", "id")), (400, vec!["ExceptionDataPreviewGeneral".into()]), "{text}");
        assert!(all(&answer, "message", "")[0].contains(reason), "{answer}");
    }
    let old = Sandbox::start(&["--release", "7.50"]);
    assert_eq!(query(&Adt::of(&old), 9, "SELECT * FROM t000").0, 404);
}
