//! Where the panes are: the code comes first, and the person may arrange the rest.

use crate::support::key::{ESC, F5, F6, F7};
use crate::support::*;

fn stopped_in_demo(user: &User, size: (u16, u16)) -> Screen {
    let mut screen = Screen::open(user, &["ycl_demo01:29"], size);
    screen.press("bR").stands_at(29).see("LV_TOTAL 0.00").see("F6 over");
    screen
}

#[test]
fn the_code_has_72_columns_and_gains_with_the_terminal() {
    let ruler = "x".repeat(250);
    let (sandbox, _folder) = Sandbox::with_class("zcl_wide", &format!("*{ruler}\nout->write( 1 )."));
    let user = User::of(&sandbox.url);
    let mut screen = Screen::open(&user, &["zcl_wide:8"], (60, 30));
    for is_stopped in [false, true] {
        if is_stopped {
            screen.press("bR").stands_at(8).see_no("Objects");
        }
        let mut before = 0;
        for width in [80, 100, 109, 110, 111, 120, 139, 140, 160, 200, 240] {
            screen.resize(width, 30);
            // The corner of the tabs reaches the terminal after the source.
            let is_drawn = || {
                let text = screen.text();
                let last_border = text.lines().nth(28)?;
                let row = text.lines().find(|row| row.contains("*xxx") && row.contains('›'))?;
                let is_whole = last_border.ends_with('╯') && last_border.chars().count() == usize::from(width);
                is_whole.then(|| row.split(['*', '›']).nth(1).unwrap().len() + 2)
            };
            let columns = eventually(|| format!("a frame of {width} columns in\n{}", screen.text()), is_drawn);
            // At 110 columns another pane moves to its side.
            assert!((columns >= before || width == 110) && columns >= 72, "{columns} after {before}, at {width}");
            before = columns;
        }
    }
    screen.quit();
}

#[test]
fn panes_are_resized_and_hidden_by_key_and_that_is_remembered() {
    let user = User::new();
    let mut screen = stopped_in_demo(&user, (120, 35));
    let (column, _) = screen.place_of("Variables");
    screen.press("\t))").see_at("Variables", |place| place == (column - 8, 1));
    screen.press(ESC).press(")").see_at("Variables", |place| place == (column - 4, 1));
    screen.press("-").see("The source cannot be hidden").press("\t\t-").see("Hid Stack").see_no("framework frames");
    screen.press(":hide_pane TABS\r").see_no("Activity").press(":hide_pane nonsense\r").see("Choose from objects");
    screen.quit();

    let mut screen = Screen::open(&user, &["ycl_demo01:29"], (120, 35));
    screen.see("○ 29").press("R").stands_at(29).see_at("Variables", |place| place == (column - 4, 1));
    screen.see("+Tabs +Stack").see_no("Activity");
    // A hidden pane is in view while it has the focus.
    screen.press("@").see("[Server]").press(ESC).see_no("[Server]");
    screen.press(":hide_pane variables\r").see("at YCL_DEMO01:29 SY-SUBRC 0 SY-TABIX 1");
    screen.press("_").see_at("Variables", |place| place.0 == column).see("[Server]").see("framework frames").quit();
}

#[test]
fn panes_are_resized_and_hidden_by_mouse_and_that_is_remembered() {
    let user = User::new();
    let mut screen = stopped_in_demo(&user, (120, 35));
    let (column, _) = screen.place_of("╭ Variables");
    let (_, row) = screen.place_of("[Server]");
    screen.drag((column, 5), (column - 11, 9)).see_at("╭ Variables", |place| place.0 == column - 11);
    screen.drag((90, row), (90, row - 5)).see_at("[Server]", |place| place.1 == row - 5);
    screen.click((117, 1)).see("Hid Variables").press(ESC).see("+Variables");
    screen.click(screen.place_of("+Variables")).see("╭ Variables").quit();

    let mut screen = Screen::open(&user, &["ycl_demo01:29"], (120, 35));
    screen.see("○ 29").press("R").see_at("╭ Variables", |place| place.0 == column - 11);
    screen.see_at("[Server]", |place| place.1 == row - 5);
    // No drag and no terminal leaves the source without room.
    screen.drag((column - 11, 5), (0, 5)).see_at("╭ Variables", |place| place.0 == 20);
    screen.resize(40, 10).see("▶ 29").quit();
}

#[test]
fn a_damaged_or_newer_arrangement_is_named_and_not_overwritten() {
    let user = User::new();
    let mut screen = user.screen(&[]);
    screen.see("Objects").press(":hide_pane objects\r").see("Hid Objects").quit();
    let file = user.file("screen.json").unwrap();
    let newer = r#"{"version": 2, "hidden": 7}"#;
    std::fs::write(&file, newer).unwrap();
    user.screen(&[]).see("usual sizes").see("╭ Objects").press(")").see("only until you quit").quit();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), newer);
    std::fs::write(&file, "{").unwrap();
    user.screen(&[]).see("is damaged").see("╭ Objects").quit();
}

#[test]
fn the_server_pane_shrinks_at_a_stop_and_its_columns_line_up() {
    let user = User::new();
    let mut screen = Screen::open(&user, &["ycl_demo01:29"], (160, 45));
    screen.press("b").see("armed /sap").see_at("[Server]", |place| place.1 == 34);
    screen.press("R").stands_at(29).see_at("[Server]", |place| place.1 == 39);
    screen.press(":31\rb").see(&format!("armed {DEMO}#start=31"));
    screen.press("@+").see_at("[Server]", |place| place.1 == 2).see("oo/classes/ycl_demo01/source/main");
    let text = screen.text();
    let rows: Vec<Vec<char>> =
        text.lines().filter(|row| row.contains(" ms ")).map(|row| row.chars().collect()).collect();
    assert!(rows.len() > 5 && rows.iter().all(|row| row[61..63] == [' ', ' '] && row[63] != ' '), "{text}");
    screen.quit();
}

#[test]
fn the_chosen_tab_is_in_view_however_narrow_the_screen() {
    let user = User::new();
    let mut screen = Screen::open(&user, &[], (40, 20));
    screen
        .see("Start here")
        .press(":29\rbR")
        .see("▶ 29")
        .press("c")
        .see("Basket total")
        .press("D")
        .see("UNCAUGHT")
        .press("@");
    for tab in ["Breakpoints 1", "Output", "Dumps", "History", "Server"] {
        screen.press("]").see(&format!("[{tab}]"));
    }
    screen.quit();
}

#[test]
fn the_grid_shares_the_screen_and_follows_the_steps() {
    let body = "DATA lt_numbers TYPE STANDARD TABLE OF i WITH EMPTY KEY.\nAPPEND 4711 TO lt_numbers.\n\
                APPEND 4712 TO lt_numbers.\nNEW ycl_demo01( )->if_oo_adt_classrun~main( out ).\n\
                APPEND 4713 TO lt_numbers.\nCLEAR lt_numbers.";
    let (sandbox, _folder) = Sandbox::with_class("zcl_growing", body);
    let user = User::of(&sandbox.url);
    let mut screen = Screen::open(&user, &["zcl_growing:9"], (80, 24));
    screen.press("bR").stands_at(9).press("vlt_numbers\r").see("┃ 1 4711");
    screen.press(F6).stands_at(10).see("┃ 2 4712");
    screen.press(F5).see("The rows come back").press(F7).see("┃ 2 4712");
    screen.press("+").see("at ZCL_GROWING:1").see_no("APPEND").press("+").see("APPEND");
    // From the source, letters step, and the grid stays.
    screen.press("\t:12\rt").stands_at(12).see("│ 3 4713");
    screen.click(screen.place_of("  4712 ")).see("row 2, column 1/1").press(ESC).see_no("column 1/1").quit();
}
