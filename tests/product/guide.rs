//! The worked examples of docs/guide, key by key. `UPDATE_DOCS=1` draws their pictures anew.
#![cfg(unix)]

use crate::support::key::*;
use crate::support::*;

const SIZE: (u16, u16) = (124, 36);

struct Example {
    name: &'static str,
    page: String,
    screen: Screen,
    user: User,
}

impl Example {
    /// `edits` are what the reader does in the editor, each time that it opens.
    fn open(name: &'static str, arguments: &[&str], edits: &[&str]) -> Self {
        let page = std::fs::read_to_string(format!("{}/docs/guide/{name}.md", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let user = User::new().editing_with(edits);
        let config = user.write("config.toml", "[ui]\ntheme = 'dark'\n[mcp]\nlisten = '127.0.0.1:0'");
        let mut screen = Screen::open(&user, &[&["--sandbox", "--config", &config], arguments].concat(), SIZE);
        screen.see("Start here");
        Self { name, page: page.replace('\n', " "), screen, user }
    }

    /// Presses the keys, and waits for a text that the page quotes.
    #[track_caller]
    fn step(&mut self, keys: &str, quoted: &str) -> &mut Self {
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(words(&self.page).contains(&words(quoted)), "the page does not say `{quoted}`");
        self.screen.press(keys).see(quoted);
        self
    }

    fn draw(&mut self) -> &mut Self {
        let mut picture = Picture::default();
        picture.add(&self.screen, "");
        picture.save(&format!("docs/guide/{}.svg", self.name));
        self
    }
}

#[test]
fn a_red_test() {
    let mut tour = Picture::default();
    let mut example =
        Example::open("red-test", &[], &[r#"sed -i '/LOOP AT mt_steps/i\    CLEAR cv_percent.' "$file""#]);
    example.screen.press("ozcl_orders\r").see("Prices an order");
    example.step("T", "Expected [290.00] Actual [270.00]");
    tour.add(&example.screen, "T runs the tests. One fails.");
    example.step("X", "with 2 other tests").step("", "Left over from pass 1").draw();
    tour.add(&example.screen, "X shows where the wrong value came from.");
    example.step(F4, "+ CLEAR cv_percent.");
    tour.add(&example.screen, "F4 opens your editor there, and then shows the diff.");
    example.step("y", "MIXED_ORDER passes now");
    tour.add(&example.screen, "y activates it, and the tests run again.");
    tour.save("assets/tour.svg");
}

#[test]
fn a_dump() {
    let mut example = Example::open("dump", &[], &[]);
    example.step("D", "2× since").step("\r", "caused by CX_SY_ZERODIVIDE").step("", "{M-002, 0, 12.50}").draw();
    example.step("u", "GT_STOCKS").step(":handover ticket.md\r", "Saved");
    assert!(example.user.texts("ticket.md")[0].contains("CX_SY_ZERODIVIDE"));

    example.screen.press(ESC).see_no("Only what SAP kept").press(F9).stands_at(27);
    example.step(":calls\r", "PRINT_PRICE");
}

#[test]
fn a_wrong_value_and_a_missing_row() {
    let mut example = Example::open("wrong-value", &[], &[]);
    example.screen.press("ozdemo_open_items:71\r").see("LOOP AT gt_totals").press("b").see("● 71");
    example.step(F9, "P_KEYDT").screen.press("\r").stands_at(71);
    example.step(":table gt_totals\r", "2780.00").screen.press("jl");
    example.step("X", "[Origin").screen.press("S").see("again").press("y");
    example.step("", "COLLECT ls_total INTO gt_totals").step("+", "400.00").draw();

    example
        .screen
        .press("+")
        .press(ESC)
        .see_no("PAST")
        .press(":run zdemo_open_items p_keydt=2025-02-10\r")
        .stands_at(71);
    example
        .screen
        .press(":table gt_totals\r")
        .see("OVERDUE")
        .press(":missing kunnr = 1003\r")
        .see("[Origin")
        .press("S");
    example.screen.see("again").press("y");
    example.step("", "false: CHECK lv_due < pv_keydt").step("", "20250423");
}

#[test]
fn a_fiori_error() {
    let mut example = Example::open("fiori-error", &[], &[]);
    example.step(":errors\r", "ZCL_STOCK_DPC_EXT:15").step("\r", "StockSet('M-404')");
    example.step("y", "iv_material = M-404").screen.stands_at(15);
    example.draw().step(F8, "HTTP 500");
}

#[test]
fn a_slow_program() {
    let mut example =
        Example::open("slow-program", &[], &[r#"sed -i "${line}a\      mv_material = iv_material." "$file""#]);
    example.step(":profile zcl_stock_large\r", "A SELECT in a loop: 300 accesses").step("", "300×").draw();
    example.step(F4, "Which transport request?").step("\r", "+ mv_material = iv_material.");
    example.screen.press("y").see("Run ZCL_STOCK_LARGE under");
    example.step("y", "301 → 3 database accesses");
}

#[test]
fn with_an_ai() {
    let mut example = Example::open("with-an-ai", &["--mcp"], &[]);
    example.step("", "AI: drive");
    let mut client = example.user.client(&["--sandbox"]);
    assert_eq!(client.call("run", json!({"tests": "zcl_orders"}))["summary"], "1 failed, 2 passed");
    let suspect = client.call("history", json!({"origin": "mixed_order"}))["suspects"][0].clone();
    assert_eq!(suspect["statement"], "cv_percent = ls_step-percent.");

    let (old, reason) = ("    LOOP AT mt_steps", "The discount of the item before is left over");
    let new = format!("    CLEAR cv_percent.\n{old}");
    let edit = json!({"object": "zcl_orders", "include": "implementations", "old": old, "new": new, "reason": reason});
    let editing = client.begin("edit_source", edit);
    example.step("", "The AI wants to change and activate").draw().screen.press("y");
    assert_eq!(client.finish(editing).unwrap()["activated"], true);

    client.call("run", json!({}));
    example.step("", "MIXED_ORDER passes now").step("A", reason);
}

#[test]
fn the_guide_is_short() {
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/guide")).unwrap().flatten();
    let pages = pages.filter(|page| page.path().extension().is_some_and(|ending| ending == "md"));
    let words: usize = pages.map(|page| std::fs::read_to_string(page.path()).unwrap().split_whitespace().count()).sum();
    assert!((1_000..=4_000).contains(&words), "{words} words");
}
