//! How long an explanation takes.

use crate::support::*;
use crate::{COUNTING, LATENCY, median, milliseconds, spin_until, working_on};

const SUITE_SIZE: usize = 30;

pub fn measure() {
    over_many_stops();
    of_a_failed_test();
    after_many_passes();
}

fn over_many_stops() {
    let [(small, _), (large, memory)] = [2_500, 10_000].map(|stops| {
        let (sandbox, _folder) = working_on(COUNTING, &[]);
        let user = User::of(&sandbox.url);
        let mut client = user.client(&[]);
        client.stop_in("zcl_work", 8);
        assert_eq!(client.call("history", json!({"trace": {"steps": stops}}))["traced"], stops);

        let ask = json!({"origin": "lv_sum"});
        let time = median(11, || milliseconds(|| assert_eq!(client.call("history", ask.clone())["origin"]["line"], 9)));
        (time, peak_memory(client.process.id()))
    });
    println!("| An origin over 10,000 stops | {large:.1} ms, {memory} MiB; {small:.1} ms over 2,500 | |");
}

/// The demo's class, whose tests are joined by further ones that pass.
fn of_a_failed_test() {
    let mut tests = include_str!("../../assets/abap/zcl_orders.clas.testclasses.abap").to_owned();
    let (mut declarations, mut methods) = (String::new(), String::new());
    for number in tests.matches("FOR TESTING.").count()..SUITE_SIZE {
        declarations += &format!("METHODS order_{number} FOR TESTING.\n");
        methods += &format!(
            "METHOD order_{number}.\nmo_order->add( iv_material = 'PIN' iv_quantity = 1 iv_price = {number} ).\n\
             cl_abap_unit_assert=>assert_equals( act = mo_order->total( ) exp = {number} ).\nENDMETHOD.\n"
        );
    }
    tests.insert_str(tests.rfind("ENDCLASS").unwrap(), &methods);
    tests.insert_str(tests.find("ENDCLASS").unwrap(), &declarations);

    let (sandbox, _folder) = Sandbox::with_sources(&[("zcl_orders.clas.testclasses.abap", &tests)], &LATENCY);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&["zcl_orders"]);
    screen.see("Prices an order").press("T").see("1 failed, 29 passed");
    let tree = milliseconds(|| {
        screen.press("X");
        spin_until(|| screen.has("Best guesses"));
    });
    let ranking = tree + milliseconds(|| spin_until(|| screen.has("with 10 other tests")));
    println!(
        "| From a failed test in a suite of 30, at 50 ms | {tree:.0} ms to its tree, {ranking:.0} ms to its ranking | |"
    );
}

fn after_many_passes() {
    let sum = "DATA: lv_sum TYPE i, lv_odd TYPE i.\nDO 5000 TIMES.\nlv_sum += sy-index.\nlv_odd = sy-index MOD 2.\nENDDO.\nout->write( lv_sum ).";
    let dump = sum.replace("sy-index MOD 2", "1 / ( 5000 - sy-index )");
    let [of_sum, of_dump] = [(sum, Some(12), "lv_sum"), (&dump, None, "*")].map(|(body, line, name)| {
        let (sandbox, _folder) = working_on(body, &LATENCY);
        let user = User::of(&sandbox.url);
        let mut client = user.client(&[]);
        let stop = if let Some(line) = line { client.stop_in("zcl_work", line) } else { client.run("zcl_work") };
        client.call("release", json!({}));

        let ask = json!({"origin": name, "stop_id": stop["stop_id"], "retrace": true});
        milliseconds(|| assert!(client.call("history", ask)["origin"]["statement"].is_string()))
    });
    println!(
        "| An origin after 5,000 passes, with the run repeated, at 50 ms | {of_sum:.0} ms of their sum, {of_dump:.0} ms of a dump | |"
    );
}
