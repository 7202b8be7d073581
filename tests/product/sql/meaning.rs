//! Random queries, whole and slightly broken. Each gives the rows that SQLite gives for its meaning, or is refused.
//!
//! Each query is written twice, as a person would type it and for SQLite. Neither text is made from the other.

use fastrand::Rng;
use rusqlite::Connection;
use rusqlite::types::Value as Cell;

use crate::support::*;

const QUERIES: usize = 400;
/// Columns of BSID, each with values to compare it with.
const COLUMNS: [(&str, [&str; 3]); 6] = [
    ("kunnr", ["'0000001001'", "'0000001003'", "'0000002001'"]),
    ("shkzg", ["'H'", "'S'", "'X'"]),
    ("waers", ["'EUR'", "'GBP'", "'USD'"]),
    ("budat", ["'20250113'", "'20250127'", "'20250210'"]),
    ("dmbtr", ["400", "357.10", "-1"]),
    ("zbd1t", ["0", "30", "14"]),
];
/// A spelling that people use, and SQLite's.
const COMPARISONS: [(&str, &str); 9] = [
    ("=", "="),
    ("EQ", "="),
    ("==", "="),
    ("<>", "<>"),
    ("!=", "<>"),
    ("<", "<"),
    ("LE", "<="),
    (">", ">"),
    (">=", ">="),
];
const TARGETS: [&str; 4] = [
    "INTO TABLE lt",
    "INTO TABLE @DATA(lt)",
    "INTO CORRESPONDING FIELDS OF TABLE lt",
    "APPENDING TABLE lt PACKAGE SIZE 2",
];

/// The same thing in both languages. The typed words have blanks between them.
#[derive(Clone, Default)]
struct Both {
    typed: String,
    sqlite: String,
}

fn both(typed: impl Into<String>, sqlite: impl Into<String>) -> Both {
    Both { typed: typed.into(), sqlite: sqlite.into() }
}

struct Query {
    typed: String,
    /// Without the limit, so that it tells how many rows match.
    sqlite: String,
    is_ordered: bool,
    limit: Option<usize>,
}

struct Generator {
    random: Rng,
    is_join: bool,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.random.usize(..count) == 0
    }

    fn column(&self, name: &str) -> Both {
        both(if self.is_join { format!("a~{name}") } else { name.into() }, format!("a.{name}"))
    }

    fn comparison(&mut self) -> Both {
        let (name, values) = self.pick(&COLUMNS);
        let Both { typed, sqlite } = self.column(name);
        let (one, other) = (self.pick(&values), self.pick(&values));
        let (spelling, operator) = self.pick(&COMPARISONS);
        let not = self.pick(&["", "NOT "]);
        match self.random.u8(..7) {
            0 => both(format!("{typed} {not}IN ({one},{other})"), format!("{sqlite} {not}IN ({one}, {other})")),
            1 => both(
                format!("{typed} {not}BETWEEN {one} AND {other}"),
                format!("{not}({sqlite} >= {one} AND {sqlite} <= {other})"),
            ),
            2 => both(format!("sgtxt {not}LIKE '%for__a%'"), format!("sgtxt {not}GLOB '*for??a*'")),
            3 => both(format!("dmbtr {spelling} zbd1t * 28"), format!("dmbtr {operator} 28 * zbd1t")),
            _ => both(format!("{typed} {spelling} {one}"), format!("{sqlite} {operator} {one}")),
        }
    }

    fn condition(&mut self, depth: usize) -> Both {
        if depth == 0 || self.one_in(3) {
            return self.comparison();
        }
        let (left, right) = (self.condition(depth - 1), self.condition(depth - 1));
        let joint = self.pick(&["AND", "OR"]);
        let (open, close) = self.pick(&[("", ""), ("( ", " )"), ("NOT ( ", " )")]);
        both(
            format!("{open}{} {joint} {}{close}", left.typed, right.typed),
            format!("{open}{} {joint} {}{close}", left.sqlite, right.sqlite),
        )
    }

    /// The columns of the result, and the column to group by.
    fn columns(&mut self) -> (Vec<Both>, Option<Both>) {
        let aggregates = [
            both("COUNT(*)", "count(*)"),
            both("sum(dmbtr)", "total(dmbtr)"),
            both("COUNT( DISTINCT waers )", "count(DISTINCT waers)"),
        ];
        let aggregate = aggregates[self.random.usize(..aggregates.len())].clone();
        let place = self.random.usize(..4);
        let key = self.column(COLUMNS[place].0);
        match self.random.u8(..7) {
            0 => (vec![aggregate], None),
            1 => (vec![aggregate], Some(key)),
            2 => (vec![key.clone(), aggregate], Some(key)),
            3 if self.is_join => (vec![self.column("kunnr"), both("b~kunnr", "b.kunnr"), both("name1", "name1")], None),
            4 => (vec![key, both("dmbtr * 2", "2 * dmbtr")], None),
            5 => (vec![key], None),
            _ => (vec![key, self.column("belnr"), self.column("dmbtr")], None),
        }
    }

    fn order(&mut self, columns: &[Both]) -> Both {
        let (mut typed, mut sqlite) = (Vec::new(), Vec::new());
        for (place, column) in (1..).zip(columns) {
            let (direction, in_sqlite) = self.pick(&[("", ""), ("ASC", ""), ("DESC", "DESC"), ("DESCENDING", "DESC")]);
            let key = if self.one_in(3) { place.to_string() } else { column.typed.clone() };
            typed.push(format!("{key} {direction}"));
            sqlite.push(format!("{place} {in_sqlite}"));
        }
        both(format!("ORDER BY {}", typed.join(" , ")), format!("ORDER BY {}", sqlite.join(", ")))
    }

    fn query(&mut self) -> Query {
        self.is_join = self.one_in(3);
        let (columns, group) = self.columns();
        let is_lone_count = columns.len() == 1 && columns[0].typed == "COUNT(*)";
        let distinct = if !is_lone_count && self.one_in(4) { "DISTINCT" } else { "" };

        let mut clauses = vec![if self.is_join {
            both("FROM bsid AS a INNER JOIN kna1 AS b ON a~kunnr = b~kunnr", "FROM bsid a JOIN kna1 b USING (kunnr)")
        } else {
            both("FROM bsid", "FROM bsid a")
        }];
        if self.one_in(4) {
            clauses.push(both("BYPASSING BUFFER", ""));
        }
        if !self.one_in(5) {
            let Both { typed, sqlite } = self.condition(2);
            clauses.push(both(format!("WHERE {typed}"), format!("WHERE {sqlite}")));
        }
        if let Some(Both { typed, sqlite }) = group {
            clauses.push(both(format!("GROUP BY {typed}"), format!("GROUP BY {sqlite}")));
        }

        // Only in an order are the first rows the same for everyone.
        let is_ordered = self.random.bool();
        let (mut limit, mut before_list) = (None, String::new());
        if is_ordered {
            clauses.push(self.order(&columns));
            let count = self.random.usize(1..5);
            limit = Some(count);
            match self.random.u8(..5) {
                0 => clauses.push(both(format!("UP TO {count} ROWS"), "")),
                1 => clauses.push(both(format!("LIMIT {count}"), "")),
                2 => before_list = format!("TOP {count}"),
                3 => (before_list, limit) = ("SINGLE".into(), Some(1)),
                _ => limit = None,
            }
            if self.one_in(3) {
                let offset = self.random.usize(..4);
                clauses.push(both(format!("OFFSET {offset}"), format!("LIMIT -1 OFFSET {offset}")));
            }
        }
        if self.random.bool() {
            let place = self.random.usize(..=clauses.len().min(2));
            clauses.insert(place, both(self.pick(&TARGETS), ""));
        }

        let separator = self.pick(&[" , ", " "]);
        let typed_list = Vec::from_iter(columns.iter().map(|column| &*column.typed)).join(separator);
        let sqlite_list = Vec::from_iter(columns.iter().map(|column| &*column.sqlite)).join(", ");
        let typed = Vec::from_iter(clauses.iter().map(|clause| &*clause.typed)).join(" ");
        let sqlite = Vec::from_iter(clauses.iter().map(|clause| &*clause.sqlite)).join(" ");
        Query {
            typed: format!("SELECT {before_list} {distinct} {typed_list} {typed}"),
            sqlite: format!("SELECT {distinct} {sqlite_list} {sqlite}"),
            is_ordered,
            limit,
        }
    }

    /// Line ends, comments, letter case and an ending, none of which changes the meaning.
    fn laid_out(&mut self, words: &[String]) -> String {
        let mut text = String::new();
        for word in words {
            let may_end_line = matches!(&**word, "FROM" | "WHERE" | "AND" | "OR" | "GROUP" | "ORDER" | "INTO");
            if may_end_line {
                text += self.pick(&["", "", "\n", "\r\n  ", "\" a remark\n", "-- a remark\n", "/* or this */ "]);
            }
            text += &if may_end_line && self.one_in(4) { word.to_lowercase() } else { word.clone() };
            text.push(' ');
        }
        text + self.pick(&["", ".", ";", "\n"])
    }

    /// A slip after which a reader would still know what was meant.
    fn damage(&mut self, words: &mut [String]) {
        let place = self.random.usize(1..words.len());
        let word = words[place].clone();
        let is_keyword = word.len() > 1 && word.bytes().all(|letter| letter.is_ascii_uppercase());
        words[place] = match &*word {
            "*" => "\n*".into(),
            "WHERE" | "AND" | "OR" | "FROM" | "BY" | "," if self.random.bool() => String::new(),
            _ if is_keyword => format!("{}X", &word[1..]),
            _ if word.starts_with('\'') && word.ends_with('\'') => word.replace('\'', "\"") + "\n",
            _ if word.bytes().all(|letter| letter.is_ascii_lowercase()) => format!("\n\"{}\"", word.to_uppercase()),
            _ => format!("{word} stray"),
        };
        // A quoted name hides the rest of its line, and with a line end behind the next AND the query still parses.
        if let Some(joint) = words[place..].iter_mut().find(|word| matches!(&***word, "AND" | "OR")) {
            joint.push('\n');
        }
    }
}

/// The sandbox's rows of the logon client, read from their files.
fn oracle() -> Connection {
    let database = Connection::open_in_memory().unwrap();
    for table in ["bsid", "kna1"] {
        let mut file =
            csv::Reader::from_path(format!("{}/assets/database/{table}.csv", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut columns = Vec::new();
        for name in file.headers().unwrap() {
            columns.push(format!("{name} {}", if ["DMBTR", "ZBD1T"].contains(&name) { "REAL" } else { "TEXT" }));
        }
        database.execute(&format!("CREATE TABLE {table} ({})", columns.join(", ")), []).unwrap();

        let insert = format!("INSERT INTO {table} VALUES ({})", vec!["?"; columns.len()].join(", "));
        for row in file.records().flatten().filter(|row| &row[0] == "001") {
            database.execute(&insert, rusqlite::params_from_iter(&row)).unwrap();
        }
    }
    database
}

/// The same text for equal numbers.
fn comparable(text: &str) -> String {
    text.parse::<f64>().map_or(text.into(), |number| format!("{number:.2}"))
}

fn expected_rows(oracle: &Connection, query: &str) -> Vec<Vec<String>> {
    let mut statement = oracle.prepare(query).unwrap();
    let width = statement.column_count();
    let mut rows = Vec::new();
    let mut found = statement.query([]).unwrap();
    while let Some(row) = found.next().unwrap() {
        let cells = (0..width).map(|place| match row.get(place).unwrap() {
            Cell::Integer(number) => number.to_string(),
            Cell::Real(number) => number.to_string(),
            Cell::Text(text) => text,
            other => panic!("{other:?}"),
        });
        rows.push(cells.map(|cell| comparable(&cell)).collect());
    }
    rows
}

fn given_rows(result: &Value) -> Vec<Vec<String>> {
    let rows: Vec<Vec<String>> = serde_json::from_value(super::values(result)).unwrap();
    rows.iter().map(|row| row.iter().map(|cell| comparable(cell)).collect()).collect()
}

#[track_caller]
fn assert_meaning(result: &Value, query: &Query, oracle: &Connection, typed: &str) {
    let (mut given, mut expected) = (given_rows(result), expected_rows(oracle, &query.sqlite));
    let matching = expected.len();
    expected.truncate(query.limit.unwrap_or(usize::MAX));
    if !query.is_ordered {
        given.sort();
        expected.sort();
    }
    assert_eq!(given, expected, "{typed}\n{}\n{result}", query.sqlite);

    // The result says whether there are more rows, and gives their number only if that is right.
    assert_eq!(result["cut"].is_string(), matching > given.len(), "{typed}\n{result}");
    let total = if result["more_than_total"] == true { given.len() } else { matching };
    assert_eq!(result["total"], total, "{typed}\n{result}");
}

#[test]
fn a_query_gives_the_rows_that_it_means_or_is_refused() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let oracle = oracle();
    let mut generator = Generator { random: Rng::with_seed(19), is_join: false };

    for _ in 0..QUERIES {
        let query = generator.query();
        let mut words: Vec<String> = query.typed.split_whitespace().map(String::from).collect();
        let whole = generator.laid_out(&words);
        let result = client.attempt("sql", json!({"query": whole})).unwrap_or_else(|error| panic!("{whole}\n{error}"));
        assert_meaning(&result, &query, &oracle, &whole);

        generator.damage(&mut words);
        let broken = words.join(" ");
        match client.attempt("sql", json!({"query": broken})) {
            Ok(result) => assert_meaning(&result, &query, &oracle, &broken),
            Err(error) => assert!(error["error"] == "invalid_arguments" || error["error"] == "refused", "{error}"),
        }
    }
}
