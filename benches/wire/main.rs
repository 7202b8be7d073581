//! The figures of docs/performance.md: the release binary against a sandbox in another process, beside the npm client
//! abap-adt-api and beside one bare request. Needs Linux, for /proc, and Node.
#![allow(clippy::unwrap_used)]

mod bugs;
mod mutations;
mod origins;
mod profiles;
#[allow(dead_code, unused_imports)]
#[path = "../../tests/product/support/mod.rs"]
mod support;
mod waits;

use std::process::Command;
use std::time::{Duration, Instant};

use support::*;

const LATENCY: [&str; 2] = ["--latency", "50"];
const OUTSIDE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/outside");
const WITH_A_PEER: [&str; 6] = ["profile", "step", "rows", "sql", "start", "idle"];
const MOVES: &str = "SELECT * FROM zstock_moves";
const COUNTING: &str =
    "DATA: lv_sum TYPE i, lv_odd TYPE i.\nDO 100000 TIMES.\nlv_sum += sy-index.\nlv_odd = sy-index MOD 2.\nENDDO.";

fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

fn percentile(share: f64, samples: impl Iterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.collect();
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

fn median(count: usize, mut sample: impl FnMut() -> f64) -> f64 {
    percentile(0.5, (0..count).map(|_| sample()))
}

fn peer_command(arguments: &[&str]) -> Command {
    let mut command = Command::new("node");
    command.arg("dist/peer.js").args(arguments).current_dir(OUTSIDE).env("NO_PROXY", "127.0.0.1");
    command
}

fn peer(work: &str, sandbox: &Sandbox, line: u32, count: u32) -> (f64, f64) {
    peer_figures(&[work, &sandbox.url, "zcl_work", &line.to_string(), &count.to_string()])
}

/// Its time in ms, and its peak memory in MiB.
fn peer_figures(arguments: &[&str]) -> (f64, f64) {
    let output = peer_command(arguments).output().unwrap();
    let figures: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    (figures["ms"].as_f64().unwrap(), figures["mib"].as_f64().unwrap())
}

fn working_on(body: &str, arguments: &[&str]) -> (Sandbox, User) {
    Sandbox::with_sources(&[("zcl_work.clas.abap", &class("zcl_work", body))], arguments)
}

/// It can be stopped at line 12.
fn table_of(rows: u32, arguments: &[&str]) -> (Sandbox, User) {
    let body = format!(
        "TYPES: BEGIN OF ty_row, id TYPE n LENGTH 8, name TYPE c LENGTH 10, quantity TYPE i, amount TYPE p LENGTH 8 DECIMALS 2, END OF ty_row.\n\
         DATA lt_rows TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY.\nDO {rows} TIMES.\n\
         APPEND VALUE #( id = sy-index name = 'name' quantity = sy-index amount = '12.25' ) TO lt_rows.\nENDDO.\nout->write( 1 )."
    );
    working_on(&body, arguments)
}

/// The time of one round trip with nothing in it, which is the limit for a step.
fn bare_request(sandbox: &Sandbox) -> f64 {
    let bare = http();
    median(21, || milliseconds(|| drop(bare.get(format!("{}/sap/public/ping", sandbox.url)).send().unwrap().text())))
}

fn stepping_among_globals() {
    let (sandbox, folder) = Sandbox::with_sources(&[("zbig.prog.abap", &report_with_2000_globals())], &LATENCY);
    let (limit, user) = (bare_request(&sandbox), folder.logging_on_to(&sandbox.url));
    let mut client = user.client(&[]);
    client.stop_in("zbig", 2_003);
    let step = median(41, || milliseconds(|| assert_eq!(client.step("over")["changed"][0]["old"], "0")));
    println!("| A step among 2,000 globals, at 50 ms | {step:.1} ms, {:.2}× a bare request | |", step / limit);
}

fn stepping() {
    let (sandbox, _folder) = working_on(COUNTING, &LATENCY);
    let (limit, user) = (bare_request(&sandbox), User::of(&sandbox.url));
    let mut client = user.client(&[]);
    client.stop_in("zcl_work", 8);
    client.call("variables", json!({"names": ["lv_sum", "sy-index"], "watch": true}));
    let step = median(41, || milliseconds(|| drop(client.step("over"))));
    let trace = milliseconds(|| assert_eq!(client.call("history", json!({"trace": {"steps": 1000}}))["traced"], 1000));
    client.call("release", json!({}));
    client.end();
    let peer_step = peer("steps", &sandbox, 8, 100).0 / 100.0;
    println!(
        "| A step, at 50 ms latency | {step:.1} ms, {:.2}× a bare request of {limit:.1} ms | {peer_step:.0} ms |",
        step / limit
    );
    println!(
        "| Trace of 1,000 steps, at 50 ms | {:.0} steps/s, {:.0}× the peer | {:.1} steps/s |",
        1e6 / trace,
        peer_step * 1000.0 / trace,
        1000.0 / peer_step
    );
}

fn reaching_a_stop() {
    let sandbox = Sandbox::start(&LATENCY);
    let limit = bare_request(&sandbox);
    let first = median(11, || {
        let user = User::of(&sandbox.url);
        let mut client = user.client(&[]);
        let time = milliseconds(|| drop(client.stop_in("ycl_demo01", 29)));
        client.end();
        time
    });
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("ycl_demo01", 29);
    let again = median(21, || {
        client.call("release", json!({}));
        sandbox.await_status(|status| status["runs"] == 0 && status["contexts"] == 1);
        milliseconds(|| assert_eq!(client.call("run", json!({}))["location"]["line"], 29))
    });
    for (work, time) in [("From nothing", first), ("From \"run again\"", again)] {
        println!(
            "| {work} to a stop with its variables, at 50 ms | {time:.0} ms, {:.2}× a bare request | |",
            time / limit
        );
    }
}

fn stepping_with_expressions() {
    let body = "DATA lt_odd TYPE STANDARD TABLE OF i WITH EMPTY KEY.\nDATA(lv_at) = 1.\n\
     DO 100 TIMES. APPEND 2 * sy-index - 1 TO lt_odd. ENDDO.\nDO 99 TIMES.\nlv_at += 1.\nENDDO.";
    let (sandbox, folder) = working_on(body, &LATENCY);
    let (limit, user) = (bare_request(&sandbox), folder.logging_on_to(&sandbox.url));
    let mut client = user.client(&[]);
    client.stop_in("zcl_work", 10);
    let watches = ["lines( lt_odd ) - lv_at", "lt_odd[ lv_at ] * 2", "line_index( lt_odd[ table_line = 9 ] ) < lv_at"];
    assert_eq!(client.call("variables", json!({"names": watches, "watch": true}))["unknown"], json!([]));
    let step = median(41, || milliseconds(|| drop(client.step("over"))));
    println!(
        "| A step with three expression watches, at 50 ms | {step:.1} ms, {:.2}× a bare request | |",
        step / limit
    );
}

fn first_page() {
    let [small, large] = [20, 200_000].map(|rows| {
        let (sandbox, _folder) = table_of(rows, &LATENCY);
        let user = User::of(&sandbox.url);
        let mut client = user.client(&[]);
        client.stop_in("zcl_work", 12);
        median(11, || milliseconds(|| assert_eq!(client.call("table", json!({"name": "lt_rows"}))["total"], rows)))
    });
    println!("| First page of a table, at 50 ms | {large:.0} ms of 200,000 rows, {small:.0} ms of 20 | |");
}

fn reading_rows() {
    for rows in [10_000, 100_000] {
        let (sandbox, _folder) = table_of(rows, &[]);
        let user = User::of(&sandbox.url);
        let mut client = user.client(&[]);
        client.stop_in("zcl_work", 12);
        // A search for a text that is nowhere reads every field of every row.
        let time = median(3, || {
            milliseconds(|| {
                assert!(client.call("table", json!({"name": "lt_rows", "where": "nowhere"})).get("next").is_none());
            })
        });
        let memory = peak_memory(client.process.id());
        client.end();
        let peer = (rows == 10_000)
            .then(|| peer("rows", &sandbox, 12, rows))
            .map(|(ms, mib)| format!("{ms:.0} ms, {mib:.0} MiB"));
        println!("| Read {rows} rows of 4 fields | {time:.0} ms, {memory} MiB | {} |", peer.unwrap_or_default());
    }
}

/// How long the server takes to give the rows to a client that does nothing with them.
fn bare_query(sandbox: &Sandbox) -> f64 {
    let (bare, adt) = (http(), format!("{}/sap/bc/adt", sandbox.url));
    let logon = bare.get(format!("{adt}/core/discovery")).basic_auth("developer", Some("sandbox"));
    let token = logon.header("x-csrf-token", "fetch").send().unwrap().headers()["x-csrf-token"].clone();
    let send = || {
        let request = bare.post(format!("{adt}/datapreview/freestyle?rowNumber=10000")).header("x-csrf-token", &token);
        let request = request.header("accept", "application/*").header("content-type", "text/plain").body(MOVES);
        assert!(request.send().unwrap().bytes().unwrap().len() > 1 << 20);
    };
    median(5, || milliseconds(send))
}

fn querying() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    let query = json!({"query": MOVES, "max": 10_000});
    client.call("sql", json!({"query": "t000"}));
    // The result holds the first rows only, but it comes after all have been fetched and read.
    let time = median(5, || {
        milliseconds(|| {
            assert!(client.call("sql", query.clone())["cut"].as_str().unwrap().contains("of 10000 fetched"));
        })
    });
    let memory = peak_memory(client.process.id());
    client.end();
    let limit = bare_query(&sandbox);
    let (peer_time, peer_memory) = peer_figures(&["sql", &sandbox.url, MOVES, "10000"]);
    println!(
        "| 10,000 SQL rows of 10 columns | {time:.0} ms, {memory} MiB; a bare request takes {limit:.0} ms | {peer_time:.0} ms, {peer_memory:.0} MiB |"
    );
}

fn sorting() {
    let (sandbox, _folder) = table_of(200_000, &[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&[]);
    client.stop_in("zcl_work", 12);
    let order = json!({"name": "lt_rows", "sort": "name, quantity DESC"});
    let time = milliseconds(|| assert_eq!(client.call("table", order)["rows"][0]["index"], 200_000));
    println!("| Sort 200,000 rows by two fields | {time:.0} ms, {} MiB | |", peak_memory(client.process.id()));
}

fn spin_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE);
        std::thread::sleep(Duration::from_micros(100));
    }
}

fn starting() {
    // It takes connections, and never answers.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let user = User::of(&format!("http://{}", silent.local_addr().unwrap()));
    let until_started = |start: &dyn Fn() -> Client| {
        median(51, || {
            let mut client = None;
            milliseconds(|| client = Some(start()))
        })
    };
    let own = until_started(&|| Client::initialized(user.command(&["mcp"]), json!({})));
    let listed = until_started(&|| Client::start(user.command(&["mcp"])));
    let peer = until_started(&|| Client::initialized(peer_command(&["serve"]), json!({})));
    let frame = median(51, || {
        let mut screen = None;
        milliseconds(|| {
            let screen = screen.insert(Screen::spawn(&user, &["zcl_any"], (160, 45)));
            spin_until(|| screen.has("? help"));
        })
    });
    println!("| Start to `initialize` | {own:.1} ms; {listed:.1} ms with the list of tools | {peer:.0} ms |");
    println!("| Start to the first frame | {frame:.1} ms | |");
}

fn idling() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&["ycl_demo01:29", "--mcp-listen", "0"]);
    screen.press("b").see("waiting for the answer");
    std::thread::sleep(Duration::from_secs(1));
    let process = screen.process.process_id().unwrap();
    let used = || {
        let threads = std::fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
        let times = threads.filter_map(|thread| {
            std::fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse::<f64>().ok()
        });
        (times.sum::<f64>() / 1e6, screen.written.lock().len())
    };
    // Threads of the blocking pool end after ten idle seconds, and take their times with them.
    std::thread::sleep(Duration::from_secs(11));
    let before = used();
    std::thread::sleep(Duration::from_secs(10));
    let (after, peer) = (used(), Client::start(peer_command(&["serve"])));
    let (cpu, drawn, memory) = (after.0 - before.0, after.1 - before.1, peak_memory(process));
    println!(
        "| Idle and listening, for 10 s | {memory} MiB, {cpu:.1} ms of CPU, {drawn} bytes drawn | {} MiB |",
        peak_memory(peer.process.id())
    );
}

fn typing() {
    let [short, long] = [500, 50_000].map(|lines| {
        let (sandbox, _folder) = working_on(
            &format!("DATA lv_sum TYPE i.\n{}", "    lv_sum = lv_sum + 1. \" count\n".repeat(lines - 10)),
            &[],
        );
        let user = User::of(&sandbox.url);
        let mut screen = user.screen(&[&format!("zcl_work:{}", lines - 450)]);
        screen.see(&format!("{}/{lines}", lines - 450));
        percentile(
            0.99,
            (lines - 449..lines - 49).map(|line| {
                let drawn = screen.written.lock().len();
                let time = milliseconds(|| {
                    screen.press("j");
                    spin_until(|| screen.written.lock()[drawn..].ends_with(FRAME_END.as_bytes()));
                });
                screen.see(&format!("{line}/{lines}"));
                time
            }),
        )
    });
    println!("| Key to frame, 99th percentile | {long:.1} ms in 50,000 lines, {short:.1} ms in 500 | |");
}

fn finding_a_definition() {
    let body = format!("DATA lv_sum TYPE i.\n{}", "    lv_sum = lv_sum + 1. \" count\n".repeat(49_990));
    let (sandbox, _folder) = working_on(&body, &[]);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&["zcl_work:49900"]);
    let samples = (0..101).map(|_| {
        screen.see("49900/50000");
        let time = milliseconds(|| {
            screen.press(key::F3);
            spin_until(|| screen.has(" 7/50000"));
        });
        screen.press(key::ESC);
        time
    });
    println!("| A local definition in 50,000 lines, 99th percentile | {:.1} ms | |", percentile(0.99, samples));
}

/// The hidden command `model` parses a file, works out the flow of every statement, and prints all of that.
fn modelling() {
    let user = User::new();
    let part = include_str!("../../tests/abap/business/zsd_customer_rebate.prog.abap");
    let [small, large] = [50_000, 500_000].map(|lines| {
        let file = user.write("zlong.prog.abap", part.repeat(lines / part.lines().count()));
        let mut command = user.command(&["model", &file]);
        command.stdout(std::process::Stdio::null());
        median(5, || milliseconds(|| assert!(command.status().unwrap().success())))
    });
    println!("| The whole model of 50,000 lines, printed | {small:.0} ms, and {large:.0} ms for 500,000 | |");
}

fn main() {
    let measures: [(&str, fn()); 17] = [
        ("step", stepping),
        ("stop", reaching_a_stop),
        ("globals", stepping_among_globals),
        ("watches", stepping_with_expressions),
        ("page", first_page),
        ("rows", reading_rows),
        ("sql", querying),
        ("sort", sorting),
        ("start", starting),
        ("idle", idling),
        ("keys", typing),
        ("definition", finding_a_definition),
        ("model", modelling),
        ("origin", origins::measure),
        ("profile", profiles::measure),
        ("waits", waits::measure),
        ("bugs", bugs::measure),
    ];
    // Cargo adds `--bench` to the names that follow `cargo bench --`.
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let names = measures.map(|(name, _)| name);
    assert!(wanted.iter().all(|name| names.contains(&name.as_str())), "choose from: {}", names.join(" "));

    if wanted.is_empty() || wanted.iter().any(|name| WITH_A_PEER.contains(&name.as_str())) {
        let build = Command::new("sh")
            .args(["-c", "npm ci --silent --ignore-scripts && npx tsc"])
            .current_dir(OUTSIDE)
            .status();
        assert!(build.unwrap().success(), "the peer needs Node and npm");
    }
    println!("| Work | abapdbg | Peer |\n|---|---|---|");
    for (name, measure) in measures {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            measure();
        }
    }
}
