//! What is sent together on the way to a stop, and that nothing is missed for it.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::support::*;

const LOGON: &str = "x-csrf-token: fetch";
const SET: &str = "POST /sap/bc/adt/debugger/breakpoints";
const SOURCE: &str = "GET /sap/bc/adt/oo/classes/zcl_work/source/main";
const START: &str = "/classrun/";
const WORK: &str = "TYPES: BEGIN OF ty_pair, a TYPE i, END OF ty_pair.\nDATA(ls_used) = VALUE ty_pair( ).\n\
                    ls_used-a = 7.\nout->write( 1 ).";

fn system(body: &str) -> (Sandbox, Proxy, User) {
    sources_behind_proxy(&[("zcl_work.clas.abap", &class("zcl_work", body))], &[])
}

/// Holds the first request of each kind until all of its group have come. A client that sends them in a row gets stuck.
fn expect_together(proxy: &Proxy, groups: &'static [&'static [&'static str]]) -> Arc<Mutex<Vec<&'static str>>> {
    let missing = Arc::new(Mutex::new(groups.concat()));
    let awaited = missing.clone();
    proxy.rule(move |request| {
        let kind = awaited.lock().extract_if(.., |kind| request.has(kind)).next();
        if let Some(group) = groups.iter().find(|group| kind.is_some_and(|kind| group.contains(&kind))) {
            let is_whole = || group.iter().all(|kind| !awaited.lock().contains(kind));
            eventually(|| format!("all of {group:?}"), || is_whole().then_some(()));
        }
        Verdict::Pass
    });
    missing
}

/// What the run's own session has sent before it armed anything.
fn before_first_stop(proxy: &Proxy) -> Vec<String> {
    let after_start = proxy.requests("").into_iter().skip_while(|request| !request.has(START));
    let own = after_start.filter(|request| request.has("saplb: ")).take_while(|request| !request.has(SET));
    own.map(|request| request.head.split(['?', ' ']).nth(1).unwrap().to_owned()).collect()
}

const ATTACH_AND_READ: [&str; 2] = ["/sap/bc/adt/debugger", "/sap/bc/adt/debugger/batch"];

#[test]
fn the_first_stop_needs_no_request_in_a_row_that_can_go_beside_another() {
    let (sandbox, proxy, user) = system(WORK);
    let mut client = user.client(&[]);
    let missing = expect_together(
        &proxy,
        &[
            &["/informationsystem/search", "checkConflict=true", "x-sap-adt-sessiontype: stateful"],
            &["POST /sap/bc/adt/debugger/listeners", SOURCE, "checkConflict=false"],
        ],
    );
    let stop = client.stop_in("zcl_work", 10);
    assert!(missing.lock().is_empty());
    assert_eq!(before_first_stop(&proxy), ATTACH_AND_READ);
    assert!(stop["variables"].to_string().contains("{7}"), "{stop}");
    client.end();
    sandbox.await_nothing_left();
}

#[test]
fn a_work_area_comes_with_the_first_stop_though_no_component_is_named() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let stop = user.client(&[]).stop_in("ycl_demo01", 29);
    assert_eq!(before_first_stop(&proxy), ATTACH_AND_READ);
    let variables = stop["variables"].as_array().unwrap();
    let item = variables.iter().find(|variable| variable["name"] == "LS_ITEM").unwrap();
    assert!(item["value"].as_str().unwrap().starts_with('{'), "{item}");
}

#[test]
fn running_again_is_one_round_trip_of_checks_and_then_start_attach_and_read() {
    // No statement names a component, so only the run before tells that this is a structure.
    let (sandbox, proxy, user) = system(&WORK.replace("ls_used-a = 7", "ls_used = VALUE #( a = 7 )"));
    let mut client = user.client(&[]);
    client.stop_in("zcl_work", 10);
    client.step("continue");
    sandbox.await_status(|status| status["contexts"] == 1);
    proxy.forget();

    let missing = expect_together(&proxy, &[&[SET, SOURCE, LOGON]]);
    let stop = client.call("run", json!({"wait_s": 50}));
    assert!(missing.lock().is_empty());
    assert_eq!(proxy.requests(SET).iter().filter(|request| request.has("scope=\"external\"")).count(), 1);
    assert_eq!(before_first_stop(&proxy), ATTACH_AND_READ);
    assert!(stop["variables"].to_string().contains("{7}"), "{stop}");
}

#[test]
fn running_again_follows_an_edit_that_was_made_elsewhere() {
    let (sandbox, _proxy, user) = system(WORK);
    let mut client = user.client(&[]);
    client.stop_in("zcl_work", 10);
    client.step("continue");

    // The set that is sent ahead has the old line, where another statement stands now.
    let elsewhere = User::of(&sandbox.url);
    let edit = json!({"object": "zcl_work", "old": "ls_used-a = 7.", "new": "ls_used-a = 6.\nls_used-a += 1."});
    assert_eq!(elsewhere.client(&["--allow", "edit"]).call("edit_source", edit)["activated"], true);
    assert_eq!(client.call("run", json!({"wait_s": 50}))["location"]["line"], 11);
}

#[test]
fn a_run_that_does_not_stop_leaves_no_debug_session() {
    let (sandbox, _proxy, user) = system("IF 1 = 2.\nout->write( 1 ).\nENDIF.");
    let mut client = user.client(&[]);
    client.set(json!({"object": "zcl_work", "line": 8}));
    assert!(client.run("zcl_work").get("location").is_none());
    // The one that stays holds the breakpoints.
    sandbox.await_status(|status| status["contexts"] == 1);
}
