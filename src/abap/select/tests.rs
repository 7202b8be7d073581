use super::*;
use crate::abap::token::tokenize;
use crate::abap::types::Type;

fn prepared(text: &str) -> Result<Prepared, String> {
    Select::typed(text)?.prepare()
}

fn value(technical_type: &str, text: &str) -> HostValue {
    HostValue { technical_type: Type::named(technical_type), text: text.into(), is_cut: false }
}

fn table(columns: &str, rows: &[&str]) -> Result<Vec<HostRow>, String> {
    let row =
        |row: &&str| columns.split(' ').map(String::from).zip(row.split(',').map(|text| value("C", text))).collect();
    Ok(rows.iter().map(row).collect())
}

fn known() -> Known {
    let values = [
        ("LV", value("C", "it's")),
        ("LS-F", value("I", "-7")),
        ("LO->A", value("P", "12.50")),
        ("SY-DATUM", value("D", "20261231")),
        ("<L>-S", value("CString", "a` ")),
        ("LV_MAX", value("I", "5")),
        ("LV_CUT", HostValue { is_cut: true, ..value("CString", "abc") }),
        ("LV_LINES", value("CString", "a\nb")),
    ];
    let ranges = |rows| table("SIGN OPTION LOW HIGH", rows);
    let tables = [
        ("R_NONE", ranges(&[])),
        ("R_ONE", ranges(&["I,EQ,a,"])),
        ("R_MIX", ranges(&["I,BT,a,c", "I,CP,x_#*+*,", "E,EQ,b,"])),
        ("R_BAD", ranges(&[",EQ,a,"])),
        ("LT", table("K", &["1", "2", "1"])),
        ("LT_NONE", table("K", &[])),
    ];
    Known {
        values: values.into_iter().map(|(name, value)| (name.into(), Ok(value))).collect(),
        tables: tables.into_iter().map(|(name, rows)| (name.into(), rows)).collect(),
        absence: "is unknown".into(),
    }
}

/// The statement after `SELECT * FROM t`, and all that is said about it.
fn filled(rest: &str) -> (String, String) {
    let mut select = Select::at_line(&format!("CLEAR x.\nSELECT * FROM t\n{rest}."), 3).unwrap();
    let Filled { gaps, remarks } = select.fill(&known());
    let said: Vec<_> = gaps.into_iter().chain(remarks).collect();
    (select.to_string().replace("SELECT * FROM t ", ""), said.join(" "))
}

#[test]
fn habits_are_forgiven() {
    let cases = [
        (" t000; ", "SELECT * FROM t000", None),
        ("/a/b where x=1", "SELECT * FROM /a/b WHERE x = 1", None),
        ("select single * into @data(ls) from t.", "SELECT * FROM t", Some(1)),
        ("SELECT a FROM t APPENDING CORRESPONDING FIELDS OF TABLE lt UP TO 7 ROWS.", "SELECT a FROM t", Some(7)),
        ("SELECT a b INTO (x, y) FROM t UP TO 0 ROWS. ENDSELECT.", "SELECT a, b FROM t", None),
        (
            "SELECT TOP 3 limit FROM t ORDER BY a desc b ASC",
            "SELECT limit FROM t ORDER BY a DESCENDING, b ASCENDING",
            Some(3),
        ),
        (
            "SELECT DISTINCT t~a sum(b) AS s FROM t GROUP BY a c LIMIT 9",
            "SELECT DISTINCT t~a, sum( b ) AS s FROM t GROUP BY a, c",
            Some(9),
        ),
        (
            "SELECT CASE a WHEN b THEN c END AS d FROM t ORDER BY PRIMARY KEY",
            "SELECT CASE a WHEN b THEN c END AS d FROM t ORDER BY PRIMARY KEY",
            None,
        ),
        ("SELECT FROM t FIELDS a b INTO TABLE @lt", "SELECT FROM t FIELDS a, b", None),
        (
            "* why\r\nSELECT\r\n*\r\nFROM t \" it's. x\r\n-- and.\r\n/* b; */ WHERE a = '. \"--'",
            "SELECT * FROM t WHERE a = '. \"--'",
            None,
        ),
        (
            "SELECT * FROM t WHERE (a!=-1.5 OR b IN('x','y')) \" all",
            "SELECT * FROM t WHERE ( a <> '-1.5' OR b IN ( 'x', 'y' ) )",
            None,
        ),
    ];
    for (typed, statement, limit) in cases {
        let prepared = prepared(typed).unwrap();
        assert_eq!((prepared.statement.as_str(), prepared.limit), (statement, limit), "{typed}");
    }
}

#[test]
fn what_is_no_single_select_is_refused_with_its_cause() {
    let cases = [
        ("", "Only a SELECT"),
        ("DELETE FROM t", "Only a SELECT"),
        ("SELECT * FROM t. DELETE FROM t", "one statement"),
        ("SELECT * FROM t INTO x;DELETE FROM t", "one statement"),
        ("SELECT: * FROM a, * FROM b", "one statement"),
        ("SELECT SINGLE FOR \"x\n UPDATE * FROM t", "would lock"),
        ("SELECT * FROM t WHERE a = 'x", "not closed"),
        ("SELECT * FROM t WHERE a = `x``\n`. DELETE FROM t WHERE a = `", "not closed"),
        ("SELECT * FROM t WHERE a = \"x\"", "single quotes"),
        ("SELECT * FROM t \" mine   WHERE a = 1", "would hide"),
        ("SELECT 1", "names no table"),
        ("SELECT * FROM t LIMIT 1, 2", "whole number"),
    ];
    for (typed, cause) in cases {
        assert!(prepared(typed).unwrap_err().contains(cause), "{typed}");
    }
    assert!(prepared(&format!("t WHERE a = '{}'", "x".repeat(300))).unwrap_err().contains("255"));
}

#[test]
fn host_variables_become_literals() {
    let cases = [
        ("INTO TABLE @lt WHERE a = @lv AND b < @ls-f AND c = d", "WHERE a = 'it''s' AND b < -7 AND c = d"),
        ("WHERE a BETWEEN lo->a AND sy-datum+4(2) AND b EQ space", "WHERE a BETWEEN '12.50' AND '12' AND b EQ ''"),
        (
            "UP TO lv_max ROWS WHERE a IN (lv, <l>-s) AND b = t~c",
            "UP TO 5 ROWS WHERE a IN ( 'it''s', `a`` `) AND b = t~c",
        ),
        ("WHERE a IN r_none AND b IN r_one[] AND c IN @r_none", "WHERE b = 'a'"),
        ("WHERE a IN r_none ORDER BY a", "ORDER BY a"),
        ("WHERE a NOT IN r_none OR NOT b IN r_none", "WHERE NOT ( 1 = 1 ) OR NOT 1 = 1"),
        ("WHERE a IN r_mix", "WHERE ( ( a BETWEEN 'a' AND 'c' OR a LIKE 'x#_*_%' ESCAPE '#' ) AND NOT ( a = 'b' ) )"),
        (
            "FOR ALL ENTRIES IN lt WHERE k = lt-k AND b = ls-f",
            "SELECT DISTINCT * FROM t WHERE ( k = '1' AND b = -7 ) OR ( k = '2' AND b = -7 )",
        ),
    ];
    for (rest, expected) in cases {
        assert_eq!(filled(rest), (expected.into(), String::new()));
    }
    let (statement, said) = filled("FOR ALL ENTRIES IN @lt_none WHERE k = @lt_none-k AND b = 1");
    assert_eq!(statement, "SELECT DISTINCT * FROM t");
    assert!(said.contains("ignores the whole WHERE"));
}

#[test]
fn what_cannot_be_filled_in_stays_and_is_named() {
    let cases = [
        ("WHERE a = lv_cut", "WHERE a = @lv_cut", "LV_CUT has been cut"),
        ("WHERE a = lv_lines", "WHERE a = @lv_lines", "LV_LINES holds a line end"),
        ("WHERE a = sy-langu", "WHERE a = @sy-langu", "SY-LANGU has the value of the query's own session"),
        ("WHERE a = other", "WHERE a = @other", "OTHER is unknown"),
        ("WHERE a = @( f( lv ) )", "WHERE a = @( f( lv ) )", "is an expression"),
        ("WHERE (lv)", "WHERE (lv)", "(LV) is a dynamic part"),
        ("WHERE a IN r_bad", "WHERE a IN @r_bad", "R_BAD has a row with the sign"),
        ("WHERE upper( a ) IN @r_one", "WHERE upper( a ) IN @r_one", "more than a column"),
        ("FOR ALL ENTRIES IN lx WHERE k = lx-k", "FOR ALL ENTRIES IN @lx WHERE k = @lx-k", "LX is unknown"),
    ];
    for (rest, expected, gap) in cases {
        let (statement, said) = filled(rest);
        assert!(statement == expected && said.contains(gap), "{statement}: {said}");
    }
}

#[test]
fn a_column_is_traced_to_its_field() {
    let join = "FROM ( t AS x INNER JOIN /n/u ON /n/u~k = x~k )";
    let cases = [
        ("t".into(), "A", "T-A"),
        ("SELECT DISTINCT b AS a FROM t".into(), "A", "T-B"),
        ("SELECT FROM t FIELDS b a".into(), "A", "T-A"),
        ("SELECT b, concat(b, a) AS a FROM t".into(), "A", ""),
        ("SELECT 'b' AS a FROM t".into(), "A", ""),
        (format!("SELECT x~a, b {join}"), "A", "T-A"),
        (format!("SELECT x~a, b {join}"), "B", "T-B /N/U-B"),
        (format!("SELECT x~a, /n/u~* {join}"), "C", "/N/U-C"),
    ];
    for (query, column, fields) in cases {
        assert_eq!(prepared(&query).unwrap().origins.fields(column).join(" "), fields, "{query}");
    }
}

proptest::proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn whatever_is_typed_at_most_one_statement_is_sent(
        rest in "( |\n|WHERE | IN |FOR |UPDATE |ALL ENTRIES IN |INTO |UP TO |AND |NOT |lv|lt|-k|r_mix|r_none|1|[-.;:,'`\"|@()*/=!+\\[\\]]){0,14}"
    ) {
        let sent = Select::typed(&format!("SELECT * FROM t {rest}")).and_then(|mut select| {
            select.fill(&known());
            select.prepare()
        });
        if let Ok(Prepared { statement, .. }) = sent {
            let lines = in_lines(&statement);
            let tokens = tokenize(&lines);
            let is_foreign = |token: &crate::abap::token::Token| {
                matches!(token.kind, Kind::Comment | Kind::Template) || matches!(token.text, "." | ";" | ":" | "'" | "`")
            };
            assert!(tokens[0].is("SELECT") && !tokens.iter().any(is_foreign), "{statement}");
            assert!(!tokens.windows(2).any(|pair| pair[0].is("FOR") && pair[1].is("UPDATE")), "{statement}");
        }
    }
}
