//! History and completion at the prompts.

use crate::support::key::{DOWN, ESC, UP};
use crate::support::*;

const BODY: &str = "TYPES: BEGIN OF ty_item, material TYPE string, amount TYPE i, END OF ty_item.
DATA lt_items TYPE STANDARD TABLE OF ty_item WITH EMPTY KEY.
DATA(ls_item) = VALUE ty_item( material = `bolt` amount = 3 ).
DATA(lr_item) = REF #( ls_item ).
APPEND ls_item TO lt_items.
out->write( ls_item-amount ).";

/// Waits until the last row of the screen is this text.
#[track_caller]
fn prompt_is(screen: &mut Screen, keys: &str, text: &str) {
    screen.press(keys);
    let is_there = || (screen.text().lines().last()?.trim() == text).then_some(());
    eventually(|| format!("the prompt `{text}` in\n{}", screen.text()), is_there);
}

fn stopped(user: &User) -> Screen {
    let mut screen = user.screen(&["zcl_items:12"]);
    screen.see("12/14").press("bR").stands_at(12);
    screen
}

#[test]
fn the_history_outlives_a_start_and_its_values_do_not() {
    let (sandbox, user) = Sandbox::with_class("zcl_items", BODY);
    let user = user.logging_on_to(&sandbox.url);
    let mut screen = stopped(&user);
    screen.press("pls_item-amount\r").see("→ 3").press("pls_item-material = 'Miller'\r").see("'Miller' →");
    screen.press(":set ls_item-material = Miller\r").see("is now Miller");
    screen.press(":set ls_item-amount\r").see("(now 3)").press("471100\r").see("is now 471100");
    screen.press("/Miller\r:Miller\r").see("no command");
    screen.press("B").see("Hit count").press("ls_item-amount = 471100\t\tMiller\r").see_no("Hit count");
    // A breakpoint is saved with its condition, so it must go before the files are searched.
    screen.press(":clear\r:table lt_items\r").see("1 bolt 3").press("FMiller\r").see("0 matches");
    screen.press(":sql select * from t000 where mtext = 'Miller'\r").see("T000");
    prompt_is(&mut screen, &format!(":set{UP}"), ":set ls_item-amount");
    prompt_is(&mut screen, UP, ":set ls_item-material = Miller");
    prompt_is(&mut screen, &format!("{UP}{DOWN}{DOWN}"), ":set");
    screen.press(ESC).quit();

    for file in walkdir::WalkDir::new(user.home()).into_iter().flatten() {
        let text = std::fs::read_to_string(file.path()).unwrap_or_default().to_lowercase();
        assert!(!text.contains("miller") && !text.contains("471100"), "{}: {text}", file.path().display());
    }
    let file = user.file("+prompts.json").unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&std::fs::read(&file).unwrap()).unwrap()["version"], 1);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o077, 0);

    let mut screen = stopped(&user);
    prompt_is(&mut screen, &format!(":{UP}"), ":sql select * from t000");
    prompt_is(&mut screen, UP, ":table lt_items");
    prompt_is(&mut screen, &format!("{ESC}p{UP}"), "Print ls_item-amount");
    screen.press("\r").see("→ 3").quit();
}

#[test]
fn a_damaged_or_newer_history_is_kept_and_stops_nothing() {
    let (sandbox, user) = Sandbox::with_class("zcl_items", BODY);
    let user = user.logging_on_to(&sandbox.url);
    user.screen(&[]).press("ozcl_items\r").see("1/14").quit();
    user.screen(&[]).press(&format!("o{UP}")).see("> zcl_items").press(ESC).quit();
    let file = user.file("+prompts.json").unwrap();
    let newer = r#"{"version": 2, "lists": 5}"#;
    std::fs::write(&file, newer).unwrap();
    user.screen(&[]).see("will not survive a restart").press(":open zcl_items:3\r").see("3/14").quit();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), newer);
    std::fs::write(&file, "{").unwrap();
    user.screen(&[]).see("is empty now").press(":open zcl_items:4\r").see("4/14").quit();
    assert!(std::fs::read_to_string(&file).unwrap().contains("open zcl_items:4"));
}

#[test]
fn tab_completes_each_kind_of_name() {
    let (sandbox, user) = Sandbox::with_class("zcl_items", BODY);
    let user = user.logging_on_to(&sandbox.url);
    user.write("my files/rows.csv", "");
    let mut screen = stopped(&user);
    for (keys, completed) in [
        (":watchp\t", ":watchpoint"),
        (":step_\t\t", ":step_over"),
        (":open ZCL_ORD\t", ":open ZCL_ORDERS"),
        (":open zcl_orders=>ad\t", ":open zcl_orders=>add"),
        (":print 1 + ls_\t", ":print 1 + ls_item"),
        (":watch ls_item-m\t", ":watch ls_item-material"),
        (":watch lr_item->a\t", ":watch lr_item->amount"),
        (":watch sy-sub\t", ":watch sy-subrc"),
        ("pl\t\t", "Print ls_item"),
        (":table lt\t", ":table lt_items"),
        (":sql select * from zstock_m\t", ":sql select * from zstock_moves"),
        (":sql select * from t001 where but\t", ":sql select * from t001 where butxt"),
        (":save ~/MY\t\t", ":save ~/my files/rows.csv"),
        (":post /a ~/my files/r\t", ":post /a ~/my files/rows.csv"),
        (":allow d\t", ":allow drive"),
    ] {
        prompt_is(&mut screen, &format!("{ESC}{keys}"), completed);
    }
    screen.press(ESC).press(":watch l\t").see("1 of 3").press(UP).see("3 of 3").press(ESC);
    screen.press("ozcl_orders=>ad\t").see("> zcl_orders=>add").press(ESC);
    screen.press("Bls_\0").see("Condition ls_item").press("\t7").see("Hit count 7").press(ESC);
    screen.press(":watch zz\t").see("nothing to complete").press(ESC).press(":table lt_items\r").see("1 bolt 3");
    prompt_is(&mut screen, ":sort am\t", ":sort amount");
    screen.press(ESC).press("FMAT\t").see("or a text MATERIAL").press(ESC).quit();
}

#[test]
fn keys_go_on_while_the_system_is_asked_for_completions() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut screen = user.screen(&[]);
    proxy.on("query=ZCL_SHO", || Verdict::Hang);
    screen.press(":open zcl_sho\t");
    eventually(|| "the search".into(), || (proxy.count("query=ZCL_SHO") > 0).then_some(()));
    prompt_is(&mut screen, "x", ":open zcl_shox");
    prompt_is(&mut screen, "\x7f\x7f\x7f\x7forde\t", ":open zcl_orders");
    screen.press(ESC).quit();
}
