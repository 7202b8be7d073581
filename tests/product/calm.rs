//! What is on the screen is what is needed now, in words that can be read.

use crate::support::key::*;
use crate::support::*;

#[test]
fn at_80_columns_the_code_has_the_whole_width() {
    let user = User::new();
    let mut screen = Screen::open(&user, &["zdemo_open_items:57"], (80, 24));
    screen.see("lv_due = gt_items").see_no("Objects").press("bR").see("P_KEYDT").press("\r").stands_at(57);
    screen.see("lv_due = gt_items-zfbdt + gt_items-zbd1t.").see("PV_KEYDT 20250331").see("▶ ADD_UP");
    assert!(screen.place_of("Variables").1 > screen.place_of("▶ 57").1);
}

#[test]
fn a_tab_appears_when_it_has_something_to_show() {
    let user = User::new();
    let mut screen = user.screen(&["ycl_demo01:29"]);
    screen.see("lv_total = net(").see("╭ [Server] ─").press("b").see("[Server] Breakpoints 1 ─");
    screen.press("R").see("Breakpoints 1 History ─").press("c").see("FINISHED").see("Output");
    assert!(!screen.has("Dumps") && !screen.has("Activity"));
    screen.press("D").see("[Dumps]").quit();
}

#[test]
fn digits_before_a_key_are_its_count() {
    let user = User::new();
    let mut screen = user.screen(&["ycl_demo01"]);
    screen.see("1/56").press("29G").see("29/56").press("3j").see("32/56").press("10k").see("22/56");
    screen.press("7").press(ESC).press("G").see("56/56").quit();
}

#[test]
fn a_long_message_takes_one_line_and_the_rest_is_on_a_key() {
    let user = User::new();
    let mut screen = Screen::open(&user, &["ycl_demo01"], (80, 24));
    screen.see("Start here").press(&format!(":system {}\r", "many words ".repeat(20))).see("? for the rest");
    assert_eq!(screen.text().lines().filter(|line| line.starts_with(" ! ")).count(), 1);
    screen.press("?").see("The whole message").see("login`.").press(ESC).press("?").see("A red test");
}

#[test]
fn ranges_filled_fields_and_a_watched_table_are_told_in_words() {
    let body = "DATA: BEGIN OF ls_row, name TYPE c LENGTH 4, count TYPE i, unit TYPE c LENGTH 2, price TYPE i, END OF ls_row.\n\
                DATA lt_rows LIKE STANDARD TABLE OF ls_row.\nls_row-count = 2.\nAPPEND ls_row TO lt_rows.\n\
                lt_rows[ 1 ]-price = 3.\nout->write( 1 ).";
    let (sandbox, folder) = Sandbox::with_class("zcl_work", body);
    let user = folder.logging_on_to(&sandbox.url);
    let mut client = user.client(&[]);
    assert_eq!(names_and_values(&client.stop_in("zcl_work", 9)["variables"])["LS_ROW"], "{initial}");
    assert_eq!(client.step("over")["uses"]["LS_ROW"], "{COUNT: 2}");
    client.set(json!({"watch": "lt_rows"}));
    assert_eq!(client.step("continue")["detail"], "LT_ROWS: [0 rows] → [1 row]");
    assert_eq!(client.step("continue")["detail"], "LT_ROWS: the content of [1 row]");
    client.end();

    let mut screen = user.screen(&["zdemo_open_items:43"]);
    screen.see("FROM bsid").press("bR").see("P_KEYDT").press("\r").stands_at(43);
    screen.see("s_kunnr = [0000001001..0000001003]").see("s_blart = [DR, DG]");
}

#[cfg(unix)]
#[test]
fn a_frozen_owner_is_named() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let (mut owner, status) = (user.client(&[]), json!({}));
    owner.call("status", status.clone());
    let mut joined = user.client(&[]);
    joined.call("status", status.clone());

    let process = owner.process.id();
    send_signal("STOP", process);
    let messages = [&mut joined, &mut user.client(&[])].map(|client| client.attempt("status", status.clone()));
    send_signal("CONT", process);
    for message in messages {
        assert!(message.unwrap_err()["message"].to_string().contains(&format!("Process {process}, an MCP server")));
    }
    assert_eq!(joined.call("status", status)["state"], "idle");
}

#[test]
fn a_function_module_runs_as_abapgit_saves_it_and_is_saved_so_again() {
    let file = "FUNCTION z_twice.\n*\"------\n*\"*\"Local Interface:\n*\"  IMPORTING\n*\"     VALUE(IV_IN) TYPE  I\n\
                *\"  EXPORTING\n*\"     REFERENCE(EV_OUT) TYPE  I\n*\"------\n  ev_out = iv_in * 3.\nENDFUNCTION.\n";
    let body = "DATA lv TYPE i.\nCALL FUNCTION 'Z_TWICE' EXPORTING iv_in = 4 IMPORTING ev_out = lv.\nout->write( lv ).";
    let user = User::new();
    let path = user.write("abap/zmath.fugr.z_twice.abap", file);
    user.write("abap/zcl_work.clas.abap", class("zcl_work", body));
    user.write("abap/.backup/zcl_work.clas.abap", "An old copy, which is no source.");

    let mut client = user.client(&["--source", "abap", "--allow", "edit"]);
    assert_eq!(client.run("zcl_work")["output"].as_str().unwrap().trim(), "12");
    client.call("edit_source", json!({"object": "z_twice", "old": "* 3", "new": "* 2"}));
    assert_eq!(client.run("zcl_work")["output"].as_str().unwrap().trim(), "8");
    assert_eq!(std::fs::read_to_string(path).unwrap(), file.replace("* 3", "* 2"));
}
