use super::*;
use crate::abap::token::tokenize;
use crate::abap::types::Type;

fn prepared(text: &str) -> Result<Prepared, String> {
    Select::typed(text)?.prepare(&known())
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

fn in_source(rest: &str) -> Select {
    Select::at_line(&SourceModel::parse(format!("CLEAR x.\nSELECT * FROM t\n{rest}.")), 3).unwrap().unwrap()
}

/// What is offered after `SELECT * FROM t`, and all that is said about it.
fn filled(rest: &str) -> (String, String) {
    let Offer { text, notes } = in_source(rest).offer(&known());
    (text.replace("SELECT * FROM t ", ""), notes.join(" "))
}

#[test]
fn habits_are_forgiven() {
    let cases = [
        (" t000; ", "SELECT * FROM t000", None),
        ("SELECT a FROM ('/a/b')", "SELECT a FROM /A/B", None),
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
        ("SELECT FROM t FIELDS a b INTO TABLE @lt", "SELECT a, b FROM t", None),
        (
            "* why\r\nSELECT\r\n*\r\nFROM t \" it's. x\r\n-- and.\r\n/* b; */ WHERE a = '. --'",
            "SELECT * FROM t WHERE a = '. --'",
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
        ("SELECT * FROM t LIMIT 0", "no rows in SQL"),
        ("SELECT SINGLE * FROM t LIMIT 5", "twice"),
        ("SELECT * FROM t WHERE\n\"A\" = 'H' AND\nb = 1", "single quotes"),
        ("SELECT * FROM t WHERE a > b\n* 2", "Line 2 starts with a star"),
        ("SELECT * FROM t INTO TABLE lt WHER a = 'H'", "`WHER` is not understood after"),
        ("SELECT * FROM t INTO TABLE WHERE a = 'H'", "the name of a variable"),
        ("SELECT * FROM t PACKAGE SIZE 5 a = 'H'", "`a` is not understood"),
        ("SELECT * FROM t WHERE a = 1 WHERE b = 2", "`WHERE` is not understood"),
        ("SELECT * FROM t WHERE a IN r_none ORDR BY a", "`ORDR` is not understood"),
        ("SELECT * FROM t INTO TABLE lt CONNECTION other", "no CONNECTION"),
        ("SELECT TOP 1 a FROM t UNION SELECT a FROM u", "before UNION"),
        ("SELECT a b, c FROM t", "`,` is not understood"),
        ("SELECT * FROM t ORDER BY 2", "Write the column's name"),
        ("SELECT sum( a ) FROM t FOR ALL ENTRIES IN lt WHERE k = lt-k", "no aggregate"),
        ("SELECT * FROM t WHERE a = 'x  y'", "several blanks"),
        ("SELECT * FROM t WHERE a = '5\"'", "double quote"),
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
            "WHERE a IN ( 'it''s', `a`` ` ) AND b = t~c UP TO 5 ROWS",
        ),
        ("WHERE a IN r_none AND b IN r_one[] AND c IN @r_none", "WHERE b = 'a'"),
        ("WHERE a IN r_none ORDER BY a", "ORDER BY a"),
        ("WHERE a NOT IN r_none OR NOT b IN r_none", "WHERE NOT ( 1 = 1 ) OR NOT ( 1 = 1 )"),
        ("WHERE a IN r_mix", "WHERE ( ( a BETWEEN 'a' AND 'c' OR a LIKE 'x#_*_%' ESCAPE '#' ) AND NOT ( a = 'b' ) )"),
        ("WHERE upper( a ) IN @r_one", "WHERE upper( a ) = 'a'"),
        ("FOR ALL ENTRIES IN lt WHERE k = lt-k AND b = ls-f", "FOR ALL ENTRIES IN @lt WHERE k = @lt-k AND b = -7"),
    ];
    for (rest, expected) in cases {
        assert_eq!(filled(rest), (expected.into(), String::new()));
    }
}

#[test]
fn for_all_entries_is_sent_as_alternatives_and_with_no_distinct() {
    let sent = in_source("FOR ALL ENTRIES IN lt WHERE k = lt-k AND b = ls-f").prepare(&known()).unwrap();
    assert_eq!(sent.statement, "SELECT * FROM t WHERE ( k = '1' AND b = -7 ) OR ( k = '2' AND b = -7 )");
    assert!(sent.removes_duplicates);

    let sent = in_source("FOR ALL ENTRIES IN @lt_none WHERE k = @lt_none-k AND b = 1").prepare(&known()).unwrap();
    assert_eq!(sent.statement, "SELECT * FROM t");
    assert!(sent.remarks[0].contains("ignores the whole WHERE"));
}

#[test]
fn each_column_gets_a_name_of_its_own() {
    let cases = [
        ("SELECT count( * ) FROM t", "SELECT COUNT(*) FROM t"),
        (
            "SELECT a, COUNT(*) FROM t GROUP BY a ORDER BY 2",
            "SELECT a, COUNT(*) AS count_all FROM t GROUP BY a ORDER BY count_all",
        ),
        ("SELECT sum(a), sum_a FROM t ORDER BY SUM(a)", "SELECT sum( a ) AS sum_a_2, sum_a FROM t ORDER BY sum_a_2"),
        ("SELECT x~a, y~a, 1 FROM t", "SELECT x~a, y~a AS y_a, 1 AS column_3 FROM t"),
        ("SELECT DISTINCT(a) FROM t UNION SELECT b FROM u", "SELECT DISTINCT a FROM t UNION SELECT b AS A FROM u"),
    ];
    for (typed, statement) in cases {
        assert_eq!(prepared(typed).unwrap().statement, statement);
    }
}

#[test]
fn what_only_sap_can_judge_is_sent_as_it_is() {
    for statement in [
        "SELECT CAST( a AS DEC( 10, 2 ) ) AS b, dec`1.5` AS c, t~\\_text-name FROM v( p = 'x' ) AS t USING CLIENT '100'",
        "SELECT RANK( ) OVER( PARTITION BY a ORDER BY b DESCENDING ) AS c, concat( a, @sy-langu ) AS d FROM t",
        "SELECT * FROM t WHERE ( a + b ) * -2 > ALL ( SELECT c FROM u ) AND NOT EXISTS ( SELECT * FROM u UP TO 1 ROWS )",
        "SELECT * FROM t INNER MANY TO ONE JOIN u ON t~a = u~a ORDER BY a NULLS LAST %_HINTS HDB 'x'",
    ] {
        assert_eq!(prepared(statement).unwrap().statement, statement);
    }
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
        ("ORDER BY ('A')", "ORDER BY ('A')", "('A') is a dynamic part"),
        ("WHERE a IN r_bad", "WHERE a IN @r_bad", "R_BAD has a row with the sign"),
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

/// Words of SQL, of ABAP and of neither.
const WORDS: &str = "SELECT|SINGLE|DISTINCT|FROM|FIELDS|WHERE|IN|FOR|UPDATE|FOR ALL ENTRIES IN|INTO|TABLE|UP TO|ROWS|LIMIT|\
    OFFSET|AND|OR|NOT|AS|JOIN|ON|CASE|WHEN|THEN|END|GROUP BY|ORDER BY|UNION|BETWEEN|LIKE|IS NULL|count(|a|t~a|a = 1|lv|@lv|\
    lt|lt-k|r_mix|r_none|1|1.5|'x'|`y`|é|😀|\n|-|--|.|;|:|,|'|`|\"|@|(|)|*|/|/*|=|!|+|[|]|~|\\|->|<";
const VALID: [&str; 4] = [
    "SELECT a , count( * ) FROM t AS x JOIN u ON x~a = u~a WHERE a IN r_mix AND NOT ( b = lv OR c BETWEEN 1 AND 2 ) GROUP BY a",
    "SELECT * FROM t INTO TABLE @lt FOR ALL ENTRIES IN @lt WHERE k = @lt-k AND b IN ( 'x' , @lv+1(2) ) UP TO 5 ROWS",
    "SELECT CASE WHEN a = 1 THEN - b ELSE c END FROM t WHERE a IN ( SELECT b FROM u ) ORDER BY 1 DESC LIMIT 2 OFFSET 1",
    "t",
];

/// A valid statement with a few words put in, taken out, or joined to the next.
fn damaged(random: &mut fastrand::Rng) -> String {
    let foreign: Vec<_> = WORDS.split('|').collect();
    let mut words: Vec<_> = VALID[random.usize(..VALID.len())].split(' ').collect();
    for _ in 0..random.usize(..6) {
        let place = random.usize(..=words.len());
        if place < words.len() && random.bool() {
            words.remove(place);
        } else {
            words.insert(place, foreign[random.usize(..foreign.len())]);
        }
    }
    words.into_iter().map(|word| if random.u8(..12) == 0 { word.into() } else { format!("{word} ") }).collect()
}

/// What is sent is one statement that takes no lock, and what is offered means the same when it is typed.
fn check_reading(select: &Select) -> bool {
    select.needs();
    let offer = select.offer(&known());
    let Ok(sent) = select.prepare(&known()) else { return false };

    let lines = in_lines(&sent.statement);
    let tokens = tokenize(&lines);
    assert!(tokens[0].is("SELECT"), "{lines}");
    for token in &tokens {
        let is_comment_or_template = matches!(token.kind, Kind::Comment | Kind::Template);
        assert!(!is_comment_or_template && !matches!(token.text, "." | ";" | ":" | "'" | "`"), "{lines}");
    }
    assert!(!tokens.windows(2).any(|pair| pair[0].is("FOR") && pair[1].is("UPDATE")), "{lines}");

    if let Ok(again) = prepared(&offer.text) {
        assert_eq!(
            (again.limit, again.offset, again.removes_duplicates),
            (sent.limit, sent.offset, sent.removes_duplicates)
        );
    }
    true
}

#[test]
fn whatever_is_typed_at_most_one_statement_is_sent() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut sent = 0;
    for _ in 0..crate::abap::expression::fuzzing::rounds() {
        let text = damaged(&mut random);
        let readings = [
            Select::typed(&text).ok(),
            Select::at_line(&SourceModel::parse(format!("{text}.")), 1).and_then(Result::ok),
        ];
        sent += readings.iter().flatten().filter(|select| check_reading(select)).count();
    }
    assert!(sent > 100, "{sent}");
}

#[test]
fn deep_and_long_statements_are_read_or_refused() {
    for (open, close) in
        [("( ", " )"), ("NOT ", ""), ("- ", ""), ("abs( ", " )"), ("a IN ( SELECT a FROM t WHERE ", " )")]
    {
        let deep = format!("t WHERE {}a = 1{}", open.repeat(2_000), close.repeat(2_000));
        assert!(prepared(&deep).unwrap_err().contains("nested more than"), "{open}");
    }
    assert!(prepared(&format!("t WHERE a = 1{}", " OR a = 1 + 1".repeat(7_000))).is_ok());
    assert!(prepared(&format!("t WHERE a = 1{}", " OR a = 1".repeat(12_000))).unwrap_err().contains("100,000"));
}

/// `ABAPDBG_REAL_ABAP` names a folder to read in place of the project's own ABAP.
#[test]
fn every_select_of_real_abap_is_understood() {
    let folder =
        std::env::var("ABAPDBG_REAL_ABAP").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/abap").into());
    let (mut count, mut refused) = (0, Vec::new());
    for file in walkdir::WalkDir::new(folder).into_iter().flatten() {
        if file.path().extension().is_none_or(|ending| ending != "abap") {
            continue;
        }
        let source = SourceModel::parse(String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned());
        for statement in source.statements() {
            let Some(outcome) = Select::in_statement(&statement.tokens()) else { continue };
            count += 1;
            match outcome {
                Ok(select) => drop(check_reading(&select)),
                Err(problem) => refused.push(format!("{}:{} {problem}", file.path().display(), statement.first_line())),
            }
        }
    }
    println!("{count} SELECTs, {} refused\n{}", refused.len(), refused.join("\n"));
    assert!(refused.is_empty() && count > 0);
}
