use super::*;
use crate::engine::Kind;

const NAMES: [(&str, &str); 8] = [
    ("KUNNR", "C"),
    ("SHKZG", "C"),
    ("DMBTR", "P"),
    ("BUDAT", "D"),
    ("ZFBDT", "D"),
    ("PLACE-CITY", "CString"),
    ("BUZEI", "N"),
    ("COLOUR", "Enum"),
];
const ROWS: [[&str; 8]; 4] = [
    ["0000000999", "S", "-12.50", "20250106", "20250106", "Ulm", "001", "RED"],
    ["0000001002", "H", "100.00", "20250127", "20250210", "it's (new), 5%", "002", "GREEN"],
    ["0000001003", "S", "2000.01", "20250301", "20250301", "München", "010", "RED"],
    ["ONE-TIME", "", "0.00", "00000000", "20250101", "", "000", "BLUE"],
];

/// The numbers of the rows that a filter leaves.
fn matching(typed: &str) -> Result<Vec<u64>> {
    let columns = NAMES.map(|(name, technical_type)| Column::of_type(name, Type::named(technical_type)));
    let filter = Filter { tests: vec![Test::parse(typed, &columns, "T")?] };
    let mut rows = Vec::new();
    for (index, cells) in (1..).zip(ROWS) {
        rows.push(Row { index, values: filter.columns().iter().map(|column| Some(cells[*column].into())).collect() });
    }
    let verdicts = filter.matches(&rows, 0)?;
    Ok((1..).zip(verdicts).filter(|(_, is_match)| *is_match).map(|(index, _)| index).collect())
}

#[test]
fn conditions_are_computed() {
    let cases: [(&str, &[u64]); _] = [
        ("dmbtr BETWEEN 100 AND 2000", &[2]),
        ("budat not between 2025-01-01 and 31.01.2025", &[3, 4]),
        ("shkzg IS NOT INITIAL", &[1, 2, 3]),
        ("budat is initial", &[4]),
        ("shkzg IN ('S','H')", &[1, 2, 3]),
        ("shkzg NOT IN(s,x)", &[2, 4]),
        ("kunnr in (999, 1003)", &[1, 3]),
        ("NOT shkzg = S", &[2, 4]),
        ("place-city NP *m*", &[2, 4]),
        ("(shkzg = H OR dmbtr<0) AND NOT (place-city = ulm)", &[2]),
        ("place-city LIKE '_l%'", &[1]),
        ("place-city NOT LIKE '%*%'", &[1, 2, 3, 4]),
        ("shkzg = \"H\"", &[2]),
        ("budat = zfbdt", &[1, 3]),
        ("zfbdt - budat = 14", &[2]),
        ("dmbtr * 2 > 199.99", &[2, 3]),
        ("budat+4(2) = 1 and strlen( place-city ) < 5", &[1]),
        ("contains( val = place-city sub = `new` )", &[2]),
        ("dmbtr <> 0 AND 100 / dmbtr = 1", &[2]),
    ];
    for (filter, rows) in cases {
        assert_eq!(matching(filter).as_deref(), Ok(rows), "{filter}");
    }
}

#[test]
fn values_are_read_as_people_type_them() {
    let cases: [(&str, &[u64]); _] = [
        ("kunnr = 1002", &[2]),
        ("kunnr = '1002'", &[2]),
        ("kunnr > 1002", &[3, 4]),
        ("kunnr <= '1002'", &[1, 2]),
        ("kunnr = 0000001002", &[2]),
        ("kunnr = one-time", &[4]),
        ("buzei >= 2", &[2, 3]),
        ("dmbtr == 12.5-", &[1]),
        ("dmbtr!=-12.50 and dmbtr lt 1e3", &[2, 4]),
        ("budat = 20250127", &[2]),
        ("place-city = MÜNCHEN", &[3]),
        ("place-city CS it's", &[2]),
        ("place-city CS kunnr", &[]),
        ("shkzg = space", &[4]),
        ("colour = red", &[1, 3]),
    ];
    for (filter, rows) in cases {
        assert_eq!(matching(filter).as_deref(), Ok(rows), "{filter}");
    }
}

#[test]
fn a_text_is_searched_for_in_every_column() {
    let cases: [(&str, &[u64]); _] = [
        ("münch", &[3]),
        ("it's (new)", &[2]),
        ("'dmbtr < 0'", &[]),
        ("\"12.5\"", &[1]),
        ("made in ulm", &[]),
        ("<a>", &[]),
    ];
    for (filter, rows) in cases {
        assert_eq!(matching(filter).as_deref(), Ok(rows), "{filter}");
    }
}

#[test]
fn what_starts_like_a_condition_is_never_searched_for() {
    for (filter, advice) in [
        ("dmbtr BETWEN 1 AND 2", "not a condition"),
        ("dmbtr BETWEEN 1", "not a condition"),
        ("shkzg IS NULL", "not a condition"),
        ("( shkzg = H", "not a condition"),
        ("dmbtr*2 > 1", "blanks around"),
        ("dmbrt BETWEEN 1 AND 2", "no column DMBRT"),
        ("skhzg IN ('S')", "no column SKHZG"),
        ("skhzg IS INITIAL", "no column SKHZG"),
        ("dmbtr = 0 OR skhzg = H", "no column SKHZG"),
        ("kunnr = sy-uname", "no column SY-UNAME"),
        ("budat = zfbtd", "neither a column nor a date"),
        ("budat > 2025", "neither a column nor a date"),
        ("dmbtr < x", "holds numbers"),
        ("100 / dmbtr > 1", "row 4. It divides by zero"),
    ] {
        let message = matching(filter).unwrap_err().message;
        assert!(message.contains(advice), "{filter}: {message}");
    }
}

#[test]
fn any_filter_gives_rows_or_a_reason() {
    let mut random = fastrand::Rng::with_seed(6);
    let names = NAMES.map(|(name, _)| name);
    let mut computed = 0;
    for _ in 0..crate::abap::expression::fuzzing::rounds() {
        match matching(&crate::abap::expression::fuzzing::text(&mut random, &names)) {
            Ok(_) => computed += 1,
            Err(error) => assert_eq!(error.kind, Kind::InvalidArguments),
        }
    }
    assert!(computed > 100, "{computed}");
}
