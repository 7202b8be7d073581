//! Whole screens, compared with the pictures in `snapshots/`. `INSTA_UPDATE=always cargo test` draws them anew.
//!
//! The ABAP is this file's own, and the Server pane is kept out of view, since the order of requests varies.

use std::time::{Duration, Instant};

use vt100::Color;

use crate::support::*;

const SIZES: [(u16, u16); 3] = [(80, 24), (120, 35), (200, 50)];
/// When pictures are drawn anew, a screen that has been still for so long is taken.
const STILL: Duration = Duration::from_millis(700);

const SHOP: &str = "CLASS zcl_shop DEFINITION PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun.
    TYPES: BEGIN OF ty_item, name TYPE string, count TYPE i, END OF ty_item.
    METHODS share IMPORTING iv_total TYPE i iv_heads TYPE i RETURNING VALUE(rv_share) TYPE i.
ENDCLASS.
CLASS zcl_shop IMPLEMENTATION.
  METHOD if_oo_adt_classrun~main.
    DATA lt_items TYPE STANDARD TABLE OF ty_item WITH EMPTY KEY.
    DATA lv_total TYPE i.
    lt_items = VALUE #( ( name = `Tea` count = 3 ) ( name = `Größe` count = 40 ) ).
    LOOP AT lt_items INTO DATA(ls_item).
      \" Add it up.
      lv_total = lv_total + ls_item-count.
    ENDLOOP.
    out->write( share( iv_total = lv_total iv_heads = 0 ) ).
  ENDMETHOD.
  METHOD share.
    rv_share = iv_total / iv_heads.
  ENDMETHOD.
ENDCLASS.
";

const SHOP_TESTS: &str = "CLASS ltcl_shop DEFINITION FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS halves FOR TESTING.
    METHODS thirds FOR TESTING.
ENDCLASS.
CLASS ltcl_shop IMPLEMENTATION.
  METHOD halves.
    DATA(lo_shop) = NEW zcl_shop( ).
    cl_abap_unit_assert=>assert_equals( act = lo_shop->share( iv_total = 8 iv_heads = 2 ) exp = 4 ).
  ENDMETHOD.
  METHOD thirds.
    DATA(lo_shop) = NEW zcl_shop( ).
    cl_abap_unit_assert=>assert_equals( act = lo_shop->share( iv_total = 9 iv_heads = 3 ) exp = 4 ).
  ENDMETHOD.
ENDCLASS.
";

/// Plays a scene at each size, with ZCL_SHOP open, and compares the screen that it ends in.
fn at_each_size(name: &str, picture: fn(&Screen) -> String, scene: impl Fn(&mut Screen)) {
    for (columns, rows) in SIZES {
        let files = [("zcl_shop.clas.abap", SHOP), ("zcl_shop.clas.testclasses.abap", SHOP_TESTS)];
        let (sandbox, user) = Sandbox::with_sources(&files, &[]);
        let profile = format!("[systems.dev]\nurl = '{}'\nclient = '001'\nuser = 'developer'\n", sandbox.url);
        let config =
            user.write("config.toml", format!("{profile}password_command = 'echo sandbox'\n[ui]\ntheme = 'dark'"));
        let mut screen = Screen::open(&user, &["--config", &config, "zcl_shop"], (columns, rows));
        screen.see("CLASS zcl_shop DEFINITION").see("[main]").press("Y").see("[History]");
        screen.press(key::ESC);
        scene(&mut screen);
        compare(&format!("{name}_{columns}x{rows}"), || picture(&screen));
    }
}

/// A frame may be half drawn, or an answer still on its way, so the screen is given time to become the stored one.
fn compare(name: &str, picture: impl Fn() -> String) {
    let path = format!("{}/tests/product/snapshots/{name}.snap", env!("CARGO_MANIFEST_DIR"));
    // A picture that is missing is reported by insta.
    let stored = std::fs::read_to_string(path).unwrap_or_default().replace("\r\n", "\n");
    let start = Instant::now();
    let mut shown = picture();
    let mut last_change = start;
    let is_redrawing = std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always");
    while !stored.trim_end().ends_with(&format!("---\n{}", shown.trim_end())) && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(10));
        let before = std::mem::replace(&mut shown, picture());
        if before != shown {
            last_change = Instant::now();
        } else if is_redrawing && last_change.elapsed() > STILL {
            break;
        }
    }
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, shown);
    });
}

/// The characters on the screen, without times, and without the sandbox's other objects.
fn text(screen: &Screen) -> String {
    let mut rows: Vec<Vec<char>> = screen.text().lines().map(|row| row.trim_end().chars().collect()).collect();
    for row in &mut rows {
        mask(row, "99-99 99:99");
    }
    mask(&mut rows[0], "9:99");
    blank_object_tree(&mut rows);
    rows.iter().map(String::from_iter).collect::<Vec<_>>().join("\n")
}

/// Replaces the digits of whatever has the shape of `pattern`, in which a 9 stands for any digit.
fn mask(row: &mut [char], pattern: &str) {
    for start in 0..row.len().saturating_sub(pattern.len() - 1) {
        let part = &mut row[start..start + pattern.len()];
        let fits = |(shown, wanted): (&char, char)| *shown == wanted || (wanted == '9' && shown.is_ascii_digit());
        if part.iter().zip(pattern.chars()).all(fits) {
            for digit in part.iter_mut().filter(|shown| shown.is_ascii_digit()) {
                *digit = '#';
            }
        }
    }
}

/// Keeps the border of the Objects pane, and empties it.
fn blank_object_tree(rows: &mut [Vec<char>]) {
    let Some(top) = rows.iter().position(|row| String::from_iter(row).starts_with("╭ Objects")) else { return };
    let right = rows[top].iter().position(|shown| *shown == '╮').unwrap_or(usize::MAX);
    for row in &mut rows[top + 1..] {
        let filling = if row.first() == Some(&'╰') { '─' } else { ' ' };
        for shown in row.iter_mut().take(right).skip(1) {
            *shown = filling;
        }
        if filling == '─' {
            return;
        }
    }
}

/// Each run of text with its colours.
fn colours(screen: &Screen) -> String {
    let name = |colour| match colour {
        Color::Idx(index) => index.to_string(),
        _ => "-".into(),
    };
    let terminal = screen.terminal.lock();
    let mut picture = String::new();
    for row in 0..terminal.screen().size().0.get() {
        let cells: Vec<_> = (0..).map_while(|column| terminal.screen().cell(row, column)).collect();
        let look = |cell: &vt100::Cell| (cell.fgcolor(), cell.bgcolor(), cell.bold());
        for run in cells.chunk_by(|a, b| look(a) == look(b)) {
            let mut words: Vec<char> = run.iter().map(|cell| cell.contents().chars().next().unwrap_or(' ')).collect();
            words.retain(|shown| !"─━".contains(*shown));
            if row == 0 {
                mask(&mut words, "9:99");
            }
            let (ink, ground, is_bold) = look(run[0]);
            let words = String::from_iter(words);
            if !words.trim().is_empty() {
                let weight = if is_bold { " bold" } else { "" };
                picture += &format!("[{}/{}{weight} {}]", name(ink), name(ground), words.trim());
            }
        }
        picture.push('\n');
    }
    picture
}

/// Stops in the loop, steps once, and leaves the list of breakpoints in view.
fn stop_and_step(screen: &mut Screen) {
    screen.press(":14\rb").see("● 14").press("R").stands_at(14).see("LV_TOTAL 0");
    screen.press("n").see("after a step").see("LV_TOTAL 3 ← 0").press("@]").see("[Breakpoints 1]").press(key::ESC);
}

#[test]
fn idle() {
    at_each_size("idle", text, |_| {});
}

#[test]
fn stopped() {
    at_each_size("stopped", text, stop_and_step);
}

#[test]
fn stopped_in_colour() {
    at_each_size("colours", colours, stop_and_step);
}

#[test]
fn grid() {
    at_each_size("grid", text, |screen| {
        stop_and_step(screen);
        screen.press("vlt_items\r").see("2 Größe 40").press("jl");
    });
}

#[test]
fn past() {
    at_each_size("past", text, |screen| {
        stop_and_step(screen);
        screen.press("Y<").see("PAST: stop 1 of 2");
    });
}

#[test]
fn dump() {
    at_each_size("dump", text, |screen| {
        screen.press("R").see("DUMPED").see("IV_HEADS 0").see("▶ 19").press("D").see("ZERODIVIDE ZCL_SHOP:19");
    });
}

#[test]
fn failed_tests() {
    at_each_size("failed_tests", text, |screen| {
        screen.press("T").see("✗ FINISHED").see("✗ THIRDS");
    });
}

#[test]
fn origin() {
    at_each_size("origin", text, |screen| {
        screen.press("T").see("✗ THIRDS").press("X").see("[Origin").see("with 1 other test");
    });
}

#[test]
fn help() {
    at_each_size("help", text, |screen| {
        screen.press("?").see("A red test");
    });
}

#[test]
fn old_dump() {
    at_each_size("old_dump", text, |screen| {
        screen.press("D").see("2× since").press("X").see("caused by CX_SY_ZERODIVIDE").see("◀ 27");
    });
}

#[test]
fn inputs() {
    at_each_size("inputs", text, |screen| {
        screen.press("ozdemo_open_items\r").see("REPORT zdemo_open_items").press("R").see("P_KEYDT");
    });
}

#[test]
fn coverage() {
    at_each_size("coverage", text, |screen| {
        screen.press(":coverage\r").see("✗ THIRDS").see("Coverage").press("]").see("statements in ZCL_SHOP");
    });
}

#[test]
fn blame() {
    at_each_size("blame", text, |screen| {
        screen.press("ozcl_stock:43\r").see("lv_free = mv_quantity").press(":blame\r").see("SBXK899931");
    });
}
