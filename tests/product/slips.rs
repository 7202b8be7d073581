//! A slip of the finger ends no run, moves none unseen, and loses no breakpoint's terms.

use crate::support::key::{ESC, F6};
use crate::support::*;

fn in_grid_of_demo(user: &User) -> Screen {
    let mut screen = user.screen(&["ycl_demo01:29"]);
    screen.press("bR").stands_at(29).press("vlt_items\r").see("row 1, column 1/");
    screen
}

#[test]
fn q_closes_help_and_the_grid_and_asks_before_it_releases_a_run() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut screen = in_grid_of_demo(&user);
    screen.press("?").see("Esc close").press("q").see_no("Esc close").see("row 1, column 1/");
    screen.press("q").see_no("row 1, column 1/");
    screen.press("q").see("A run is held").press("qn").see_no("A run is held");
    screen.press(":quit\r").see("A run is held").press(ESC).press("n").stands_at(30);
    assert_eq!(screen.press("qy").ends(), 0);
    sandbox.await_nothing_left();
}

#[test]
fn letters_do_not_move_a_run_from_the_grid_and_function_keys_do() {
    let user = User::new();
    let mut screen = in_grid_of_demo(&user);
    for letter in ["s", "n", "f", "c", "t", "S", "r", "R", "T"] {
        screen.press(letter).see("Letters do not move a run").press("j").see_no("Letters do not move a run");
    }
    screen.press(F6).stands_at(30).see("column 1/").press("q<").see("PAST: stop 1 of 2").quit();
}

#[test]
fn stopping_at_a_row_asks_before_it_replaces_a_condition() {
    let user = User::new();
    let mut screen = user.screen(&["ycl_demo01:32"]);
    screen.press("Blv_total >= 0\r").see("◆ 32").press("R").stands_at(32);
    screen.press("vlt_items\r").see("row 1, column 1/").press("jb").see("terms: if lv_total >= 0");
    screen.press("nq@]").see("YCL_DEMO01:32 if lv_total >= 0").press(ESC);
    screen.press("vlt_items\r").see("row 1, column 1/").press("jb").see("Replace them").press("y@]");
    screen.see("YCL_DEMO01:32 if sy-tabix = 2").press(ESC);
    // The condition for an earlier row is not the person's own.
    screen.press("vlt_items\r").see("row 1, column 1/").press("jjb@]").see("YCL_DEMO01:32 if sy-tabix = 3").quit();
}

#[test]
fn the_stop_at_a_test_lasts_for_that_run_and_its_repeats() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut screen = user.screen(&["zcl_orders"]);
    screen.press("T").see("✗ MIXED_ORDER").press("\r").stands_at(27).press("c").see("1 failed, 0 passed");
    screen.press("r").stands_at(27).press("c").see("1 failed, 0 passed");
    sandbox.await_status(|status| status["breakpoints"] == json!([]));
    screen.press("T").see("1 failed, 2 passed").quit();
}

#[test]
fn a_test_stops_at_its_start_after_a_stop_in_its_setup_and_spares_a_breakpoint_there() {
    let user = User::new();
    let mut client = user.client(&[]);
    let in_tests = |line: u32| json!({"object": "zcl_orders", "include": "testclasses", "line": line});
    let tests = include_str!("../../assets/abap/zcl_orders.clas.testclasses.abap");
    let in_setup = tests.lines().position(|line| line.contains("METHOD setup")).unwrap() as u32 + 2;
    let mut never = in_tests(27);
    never["condition"] = "sy-subrc = 99".into();
    client.set(in_tests(in_setup));
    let debug = json!({"tests": "zcl_orders", "test": "mixed_order"});
    for has_condition in [false, true] {
        if has_condition {
            client.set(never.clone());
        }
        assert_eq!(client.call("run", debug.clone())["location"]["procedure"], "SETUP");
        assert_eq!(client.step("continue")["location"]["line"], 27);
        assert_eq!(client.step("continue")["summary"], "1 failed, 0 passed");
    }
    assert!(client.call("status", json!({})).to_string().contains("sy-subrc = 99"));
}
