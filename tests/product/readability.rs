//! What matters most stays in view and can be read, however little room there is.

use vt100::Color;

use crate::support::*;

const LONG_CLASS: &str = "zcl_a_class_with_a_long_name_x";

/// Stops at a line of a class whose body starts at line 7.
fn stopped_at(line: u32, body: &str, size: (u16, u16)) -> (Screen, Sandbox, User) {
    let (sandbox, folder) = Sandbox::with_class(LONG_CLASS, body);
    let user = folder.logging_on_to(&sandbox.url);
    let mut screen = Screen::open(&user, &[&format!("{LONG_CLASS}:{line}")], size);
    screen.press("bR").stands_at(line).see("SY-SUBRC");
    (screen, sandbox, user)
}

#[test]
fn the_current_statement_is_whole_and_has_its_values() {
    let body = format!(
        "DATA(lv_first_summand) = 1111.\nDATA(lv_second_summand) = 2222.\nDATA(lv_last) = 3.\n{}\
         DATA(lv_sum) = lv_first_summand + lv_second_summand + lv_first_summand * 987654\n{}  + lv_last + sy-subrc.",
        "\n".repeat(20),
        "  + 1\n".repeat(5)
    );
    let (mut screen, _sandbox, _user) = stopped_at(9, &body, (80, 24));
    screen.press("n").stands_at(30).see("987654").see("+ lv_last + sy-subrc.");
    screen.see("lv_first_summand = 1111").see("lv_second_summand = 2222").see("lv_last = 3").see("sy-subrc = 0");
    // A click finds the name in a wrapped row, and the line below one.
    screen.click(screen.place_of("lv_second_summand +")).press("w").see("LV_SECOND_SUMMAND is now read");
    screen.press(key::ESC).see_no("is now read");
    screen.click(screen.place_of("lv_last + sy")).see("36/38").quit();
}

#[test]
fn system_fields_stay_in_view_and_values_line_up() {
    let variables: String = (0..30).map(|number| format!("DATA lv_{number} TYPE i. ")).collect();
    let body = format!(
        "DATA(a) = 701. DATA(lv_a_very_long_name_for_a_value) = 702. {variables}\n\
         DATA lt TYPE STANDARD TABLE OF i WITH EMPTY KEY.\nREAD TABLE lt INDEX 1 INTO a.\nCLEAR a."
    );
    let (mut screen, _sandbox, _user) = stopped_at(9, &body, (110, 24));
    screen.see("SY-SUBRC 0").see("…").see("VALUE 702");
    let (column, row) = screen.place_of("702 ");
    assert_eq!(screen.place_of("701  "), (column, row - 1), "{}", screen.text());
    screen.press("n").see("SY-SUBRC 4 SY-TABIX 0").press("\t").press(&"j".repeat(20)).see("LV_16");
    screen.see("SY-SUBRC 4").press(key::ESC).press("+").see_no("Variables").see("SY-SUBRC 4 SY-TABIX 0").quit();
}

#[test]
fn an_old_value_is_readable_and_rows_are_told_apart() {
    let body = "TYPES: BEGIN OF ty, client TYPE string, document TYPE string, item TYPE i, END OF ty.\n\
                DATA lt TYPE STANDARD TABLE OF ty WITH EMPTY KEY.\n\
                lt = VALUE #( ( client = `100` document = `4500000001` item = 10 )\n\
                ( client = `100` document = `4500000001` item = 20 ) ).\n\
                DATA(lv_amount) = 123456789. DATA(lv_text) = `The same long start, then old`.\n\
                lv_amount = 987654321.\nlv_text = `The same long start, then new`.\nCLEAR lt.";
    let (mut screen, _sandbox, _user) = stopped_at(12, body, (110, 30));
    screen.press("n").see("LV_AMOUNT 987654321").see("← 123456789");
    screen.press("n").see("LV_TEXT …en new").see("← …en old");
    screen.click(screen.place_of("▸ LT")).press("l").see("[1] {… 10}").see("[2] {… 20}").quit();
}

#[test]
fn a_line_number_the_mark_of_more_columns_and_a_reason_are_never_cut_off() {
    let columns: String = (0..12).map(|number| format!("column_{number:02} TYPE i, ")).collect();
    let body = format!(
        "TYPES: BEGIN OF ty, {columns}END OF ty.\nDATA lt TYPE STANDARD TABLE OF ty WITH EMPTY KEY.\n\
         APPEND INITIAL LINE TO lt.\nCLEAR lt."
    );
    let (mut screen, _sandbox, _user) = stopped_at(10, &body, (60, 24));
    screen.see("…:10│").see("10/12 ━┛").press("vlt\r").see("COLUMN_00");
    // The edge falls on every place in a column, and between two.
    for width in 61..73 {
        screen.resize(width, 24).see_at("…┃", |place| place == (usize::from(width) - 2, 14));
    }
    screen
        .press(&format!(":system {}\r", "no ".repeat(200)))
        .see("There is no system")
        .press("?G")
        .see("login`.")
        .quit();
}

/// The contrast of a colour of the 256 with white, as WCAG defines it.
fn contrast_with_white(index: u8) -> f64 {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let cube = index - 16;
    let channels =
        if index >= 232 { [8 + 10 * (index - 232); 3] } else { [cube / 36, cube / 6 % 6, cube % 6].map(level) };
    let [red, green, blue] = channels.map(|value| ((f64::from(value) / 255.0 + 0.055) / 1.055).powf(2.4));
    1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)
}

/// The colours of the text that stands on the terminal's own ground, at a stop.
fn inks(user: &User) -> std::collections::BTreeSet<u8> {
    let mut screen = user.screen(&["ycl_demo01:29"]);
    screen.press("bR").stands_at(29).press("n").see("← 0.00");
    let terminal = screen.terminal.lock().screen().clone();
    screen.quit();
    let cells = (0..45).flat_map(|row| (0..160).map(move |column| (row, column)));
    let cells = cells.filter_map(|(row, column)| terminal.cell(row, column));
    let ink = |cell: &vt100::Cell| if let Color::Idx(index) = cell.fgcolor() { Some(index) } else { None };
    cells.filter(|cell| cell.bgcolor() == Color::Default).filter_map(ink).collect()
}

#[test]
fn auto_can_be_read_on_white_and_is_brighter_where_the_ground_is_known_to_be_dark() {
    for user in [User::new(), User::new().with("COLORFGBG", "0;15")] {
        let inks = inks(&user);
        assert!(inks.len() >= 6 && inks.iter().all(|ink| contrast_with_white(*ink) >= 4.5), "{inks:?}");
    }
    let inks = inks(&User::new().with("COLORFGBG", "15;default;0"));
    assert!(inks.len() >= 6 && inks.iter().all(|ink| contrast_with_white(*ink) < 4.5), "{inks:?}");
}
