//! Pages of text: help, and values that are JSON or XML.

use crate::support::key::ESC;
use crate::support::*;

#[test]
fn help_starts_with_the_jobs_and_narrows_to_a_search() {
    let user = User::new();
    let mut screen = Screen::open(&user, &["--sandbox"], (80, 24));
    screen.see("YCL_DEMO01").press("?").see("A slow program :profile").see("lists every key");
    screen.press("?").see("Running and stepping").press("?").see_no("Every key");
    screen.press(":sql t000\r").see("MANDT").press("?").see("A red test");

    // The letters of a search are text, also those that would quit or step.
    screen.press("/QUIT").see(":quit").see_no(":filter").press(ESC).see("Running and stepping");
    screen.press("/column grid\r").see(":sum").see_no(":step_over").press(ESC).see("Running and stepping");
    screen.press("/xyzzy").see("Nothing matches").press(ESC).press(ESC).see_no("Every key").see("MANDT").quit();
}

#[test]
fn documents_in_values_are_indented_and_hex_comes_on_request() {
    let body = r#"DATA lv_bytes TYPE xstring VALUE '7B2261223A22C3A4227D'.
DATA lv_binary TYPE xstring VALUE 'FF00'.
DATA(lv_xml) = `<a z="1"><b>1.10</b></a>`.
DATA(lv_json) = `{"z":1.10,"rows":[`.
DO 200 TIMES.
lv_json = lv_json && `{"id":` && |{ sy-index }| && `},`.
ENDDO.
lv_json = lv_json && `12345678901234567890123]}`.
out->write( lv_json )."#;
    let (sandbox, user) = Sandbox::with_class("zcl_documents", body);
    let user = user.logging_on_to(&sandbox.url);
    let mut screen = user.screen(&["zcl_documents:15"]);
    screen.see("15/17").press("bR").stands_at(15);
    screen.press(":inspect lv_json\r").see("┃ \"z\": 1.10, ┃");
    screen.press("/\"ID\": 15\r").see("┃ \"id\": 15 ┃").press(".").see("┃ \"id\": 150 ┃");
    screen.press("/890123\r").see("┃ 12345678901234567890123 ┃").press("/none").see("no match");
    screen.press(ESC).press(ESC).see_no("Value, indented");

    screen.press(":inspect lv_xml\r").see("┃ <b>1.10</b> ┃");
    assert!(!screen.has("Hex"));
    screen.press("x").see("Hex").see("┃ <a z=\"1\"><b>1.10</b></a> ┃").press("x").see_no("Hex");
    screen.press(":inspect lv_bytes\r").see("as UTF-8 text").see("┃ \"a\": \"ä\" ┃");
    screen.press(":hex lv_bytes\r").see("┃ 7B2261223A22C3A4227D ┃");
    screen.press(":inspect lv_binary\r").see("┃ FF00 ┃").see_no("UTF-8").quit();
}
