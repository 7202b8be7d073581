//! Each tool and each command that waits, beside the time for which one of its requests is under way.

use std::time::Instant;

use crate::support::*;
use crate::{LATENCY, spin_until};

/// A sandbox behind a proxy that notes when each exchange begins and ends.
pub struct Bench {
    pub sandbox: Sandbox,
    pub proxy: Proxy,
    pub user: User,
    size: &'static str,
}

impl Bench {
    pub fn new(size: &'static str, files: &[(String, String)]) -> Self {
        let files: Vec<(&str, &str)> = files.iter().map(|(name, text)| (&**name, &**text)).collect();
        let (sandbox, proxy, user) = sources_behind_proxy(&files, &LATENCY);
        Self { sandbox, proxy, user, size }
    }

    /// It has logged on.
    pub fn client(&self) -> Client {
        let mut client = self.user.client(&["--allow", "edit"]);
        client.call("search", json!({"query": "zcl_dump"}));
        client
    }

    pub fn time<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        self.proxy.take_exchanges();
        let start = Instant::now();
        let outcome = work();
        let total = start.elapsed().as_secs_f64() * 1000.0;

        let mut exchanges = self.proxy.take_exchanges();
        exchanges.sort_by_key(|exchange| exchange.start);
        let (mut wire, mut counted_to) = (0.0, start);
        for exchange in &exchanges {
            wire += exchange.end.saturating_duration_since(exchange.start.max(counted_to)).as_secs_f64() * 1000.0;
            counted_to = counted_to.max(exchange.end);
        }

        let ratio = if exchanges.is_empty() {
            "local".into()
        } else {
            format!("{:.2}× its {}", total / wire, exchanges.len())
        };
        println!("| {name}, {} | {total:.0} ms, {ratio} | |", self.size);
        outcome
    }

    pub fn call(&self, client: &mut Client, name: &str, tool: &str, mut arguments: Value) -> Value {
        if matches!(tool, "step" | "set_variable") {
            arguments["stop_id"] = json!(client.stop_id);
        }
        self.time(format!("`{tool}` {name}").trim(), || client.call(tool, arguments))
    }

    pub fn press(&self, screen: &mut Screen, name: &str, keys: &str, text: &str) {
        self.time(&format!("Screen: {name}"), || {
            screen.press(keys);
            spin_until(|| screen.has(text));
        });
    }
}

pub fn measure() {
    for (size, scale) in [("small", 1), ("large", 100)] {
        debugging(&Bench::new(size, &[("zcl_work.clas.abap".into(), work(scale))]));
        testing(&Bench::new(size, &suite(10 * scale)), 10 * scale);
        after_a_dump(&Bench::new(size, &[("zcl_work.clas.abap".into(), dumping(scale))]));
        blaming(size, 50 * scale, if scale == 1 { 3 } else { 50 });
    }

    browsing(&Bench::new("small", &[]), ["zcl_stock", "zif_stock_rule", "reserve", "ZSTOCK"]);
    if let Ok(folder) = std::env::var("ABAPDBG_ABAPGIT") {
        let sandbox = Sandbox::start(&[&LATENCY[..], &["--source", &folder]].concat());
        let proxy = Proxy::to(&sandbox.url);
        let bench = Bench { user: User::of(&proxy.url), sandbox, proxy, size: "abapGit" };
        browsing(&bench, ["zcl_abapgit_objects", "zif_abapgit_object", "serialize", "$TMP"]);
    }
}

/// A table of 2,000 rows for each unit of `scale`, at line 12, and then a loop and 200 lines for each unit.
fn work(scale: usize) -> String {
    let body = format!(
        "TYPES: BEGIN OF ty_row, id TYPE n LENGTH 8, name TYPE c LENGTH 10, quantity TYPE i, amount TYPE p LENGTH 8 DECIMALS 2, END OF ty_row.\n\
         DATA: lt_rows TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY, lv_sum TYPE i.\nDO {} TIMES.\n\
         APPEND VALUE #( id = sy-index name = 'name' quantity = sy-index MOD 7 amount = '12.25' ) TO lt_rows.\nENDDO.\n\
         DO 5000 TIMES.\nlv_sum += sy-index.\nENDDO.\n{}out->write( 'done' ).",
        2_000 * scale,
        "lv_sum -= 1.\n".repeat(200 * scale)
    );
    class("zcl_work", &body)
}

fn debugging(bench: &Bench) {
    let client = &mut bench.client();
    let is_large = bench.size == "large";
    let file = bench.user.home().join("run.abaprun");
    let breakpoints = json!({"breakpoints": [{"object": "zcl_work", "line": 12}]});
    for (name, tool, arguments) in [
        ("", "read_source", json!({"object": "zcl_work"})),
        ("", "set_breakpoints", breakpoints),
        ("to a stop", "run", json!({"class": "zcl_work"})),
        ("", "status", json!({})),
        ("", "step", json!({"action": "over"})),
        ("", "stack", json!({})),
        ("", "variables", json!({"names": ["lt_rows[ 7 ]-amount * 2"]})),
        ("", "set_variable", json!({"name": "lv_sum", "value": "1"})),
        ("page", "table", json!({"name": "lt_rows"})),
        ("sum", "table", json!({"name": "lt_rows", "sum": "amount"})),
        ("sort", "table", json!({"name": "lt_rows", "sort": "quantity DESC"})),
        ("", "sql", json!({"query": "zstock_moves", "max": if is_large { 10_000 } else { 100 }})),
        ("trace", "history", json!({"trace": {"steps": if is_large { 5_000 } else { 50 }}})),
        ("origin", "history", json!({"origin": "lv_sum"})),
        ("variable", "history", json!({"variable": "lv_sum"})),
        ("handover", "history", json!({"handover": true})),
        ("save", "history", json!({"save": file})),
        ("compare", "history", json!({"compare": file})),
        ("", "traffic", json!({})),
        ("", "remove_breakpoints", json!({"all": true})),
        ("", "release", json!({})),
        ("", "edit_source", json!({"object": "zcl_work", "old": "'done'", "new": "'over'"})),
    ] {
        bench.call(client, name, tool, arguments);
    }
    client.end();

    let screen = &mut bench.user.screen(&[]);
    screen.see("IDLE");
    bench.press(screen, "open", ":open zcl_work:12\r", "DO 5000 TIMES");
    bench.press(screen, "`b`", "b", "● 12");
    bench.press(screen, "F9 to a stop", "R", "STOPPED");
    bench.press(screen, "`:table`", ":table lt_rows\r", "00000003");
    bench.press(screen, "`:export`", ":export rows.csv\r", "Saved");
    screen.press("\x03").ends();
}

/// A class with a method for each test, of which the last one fails.
fn suite(tests: usize) -> Vec<(String, String)> {
    let (mut declared, mut coded, mut test_names, mut test_code) = Default::default();
    for number in 1..=tests {
        let append = |text: &mut String, more: String| *text += &more;
        append(&mut declared, format!("CLASS-METHODS m{number} RETURNING VALUE(rv) TYPE i.\n"));
        append(&mut coded, format!("METHOD m{number}.\nrv = {number}.\nIF rv = 0.\nrv = 1.\nENDIF.\nENDMETHOD.\n"));
        append(&mut test_names, format!("METHODS t{number} FOR TESTING.\n"));
        let assertion = format!("assert_equals( act = zcl_work=>m{number}( ) exp = {} )", number % tests);
        append(&mut test_code, format!("METHOD t{number}.\ncl_abap_unit_assert=>{assertion}.\nENDMETHOD.\n"));
    }

    let whole = |head: &str, declared: String, coded: String| {
        let name = head.split(' ').next().unwrap();
        format!("CLASS {head}.\nPUBLIC SECTION.\n{declared}ENDCLASS.\nCLASS {name} IMPLEMENTATION.\n{coded}ENDCLASS.\n")
    };
    let head = "ltcl DEFINITION FOR TESTING RISK LEVEL HARMLESS DURATION SHORT";
    vec![
        ("zcl_work.clas.abap".into(), whole("zcl_work DEFINITION PUBLIC", declared, coded)),
        ("zcl_work.clas.testclasses.abap".into(), whole(head, test_names, test_code)),
    ]
}

fn testing(bench: &Bench, tests: usize) {
    let client = &mut bench.client();
    bench.call(client, "tests", "run", json!({"tests": "zcl_work"}));
    let origin = bench.call(client, "origin of a test", "history", json!({"origin": format!("t{tests}")}));
    bench.call(client, "as_test", "history", json!({"as_test": true, "stop_id": origin["suspects"][0]["stop_id"]}));
    bench.call(client, "coverage", "run", json!({"tests": "zcl_work", "coverage": true, "restart": true}));
    client.end();

    let screen = &mut bench.user.screen(&["zcl_work"]);
    screen.see("CLASS-METHODS m1");
    bench.press(screen, "`T`", "T", "1 failed");
    bench.press(screen, "`X` on a test", "X", "Best guesses");
    screen.press("\x03").ends();
}

/// It ends in a dump that lists ten variables for each unit of `scale`.
fn dumping(scale: usize) -> String {
    let values: String = (0..10 * scale).map(|number| format!("DATA(lv_{number}) = `value {number}`.\n")).collect();
    class("zcl_work", &format!("{values}ASSERT 1 = 2."))
}

fn after_a_dump(bench: &Bench) {
    drop(bench.user.client(&["--tools", "adt-api"]).attempt("runClass", json!({"className": "zcl_work"})));
    let client = &mut bench.client();
    let id = bench.call(client, "list", "dumps", json!({}))["dumps"][0]["id"].clone();
    assert!(bench.call(client, "open", "dumps", json!({"id": id}))["stop_id"].is_u64());
    bench.call(client, "gateway", "dumps", json!({"gateway": true}));
}

/// The proxy plays the versions, each of which has changed lines all over the source.
fn blaming(size: &'static str, lines: usize, versions: usize) {
    let text_of = move |version: usize| {
        let line =
            |line: usize| format!("lv_sum += {line} * {}.\n", if line % 100 <= version { line % 100 } else { 0 });
        class("zcl_work", &format!("DATA lv_sum TYPE i.\n{}", (0..lines).map(line).collect::<String>()))
    };
    let bench = Bench::new(size, &[("zcl_work.clas.abap".into(), text_of(versions))]);
    let path = "/sap/bc/adt/oo/classes/zcl_work/includes/main/versions";
    let entry = |number| format!("<entry><id>{number:05}</id><content src=\"{path}/1/{number:05}/content\"/></entry>");
    let feed = format!("<feed>{}</feed>", (1..=versions).map(entry).collect::<String>());
    let texts: Vec<String> = (0..=versions).map(text_of).collect();

    bench.proxy.rule(move |request| {
        let Some((_, rest)) = request.head.split_once(path) else { return Verdict::Pass };
        std::thread::sleep(std::time::Duration::from_millis(LATENCY[1].parse().unwrap()));
        Verdict::Answer(match rest.strip_prefix("/1/") {
            Some(number) => Answer::new(200, "text/plain", &texts[number[..5].parse::<usize>().unwrap()]),
            None => Answer::new(200, "application/atom+xml", &feed),
        })
    });
    let client = &mut bench.client();
    bench.call(client, "blame", "read_source", json!({"object": "zcl_work", "blame": true}));
    println!("| Memory after that | {} MiB | |", peak_memory(client.process.id()));
}

fn browsing(bench: &Bench, [class, interface, method, package]: [&str; 4]) {
    let client = &mut bench.client();
    let member = format!("{interface}=>{method}");
    // The sandbox parses its sources for the first question about a name.
    client.call("navigate", json!({"object": class, "to": "usages"}));
    for (name, tool, arguments) in [
        ("name", "search", json!({"query": "zcl_*"})),
        ("package", "search", json!({"package": package})),
        ("text", "search", json!({"package": package, "text": "no such text"})),
        ("text again", "search", json!({"package": package, "text": "nor this"})),
        ("definition", "navigate", json!({"object": member, "to": "definition"})),
        ("info", "navigate", json!({"object": member, "to": "info"})),
        ("usages", "navigate", json!({"object": member, "to": "usages"})),
        ("implementations", "navigate", json!({"object": member, "to": "implementations"})),
    ] {
        bench.call(client, name, tool, arguments);
    }
}
