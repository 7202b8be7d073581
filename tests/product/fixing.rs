//! From a red test to a green one, on the screen.
#![cfg(unix)]

use crate::support::key::*;
use crate::support::*;

const LOCALS: &str = "oo/classes/zcl_orders/includes/implementations";
const ORDERS: &str = "oo/classes/zcl_orders/source/main";
const DRAFT: &str = "zcl_orders.clas.abap";
const BULK_DISCOUNT: &str = "sed -i 's/( 100 - /( 90 - /' \"$file\"";

fn draft(user: &User) -> String {
    std::fs::read_to_string(user.file(DRAFT).unwrap()).unwrap()
}

#[test]
fn the_tour_is_t_x_f4_and_green() {
    // It clears what the suspicious statement writes, before the loop around that.
    let edit =
        r#"name=$(sed -n "${line}s/ *\([a-z_]*\) =.*/\1/p" "$file"); sed -i "$((line - 1))i\    CLEAR $name." "$file""#;
    let user = User::new().editing_with(&[edit]);
    let mut screen = Screen::open(&user, &[], (100, 30));
    screen.press("ozcl_orders\r").see("Prices an order").press("T").see("1 failed, 2 passed").see("X why?");
    screen.press("X").see("Best guesses").see("Left over from pass 1 of the loop at ZCL_ORDERS:47");
    screen.press(F4).see("22 + CLEAR cv_percent.").see("Then the tests of ZCL_ORDERS will be run again.");
    screen.press("y").see("Since the fix: MIXED_ORDER passes now. Now: 3 passed.").see("✓ 3 passed").quit();
    assert_eq!(user.file(".abap"), None);
}

#[test]
fn an_interrupt_that_is_seen_after_the_editor_has_ended_does_not_quit() {
    let late_interrupt =
        r#"(while kill -0 $$; do sleep 0.01; done; kill -INT "$(cat "$HOME/pid")"; touch "$HOME/sent") 2>/dev/null &"#;
    let user = User::new().editing_with(&[late_interrupt]);
    let mut screen = Screen::open(&user, &["zcl_orders"], (100, 30));
    user.write("pid", screen.process.process_id().unwrap().to_string());
    screen.see("Prices an order").press(F4).see("Nothing has changed.");
    eventually(|| "the interrupt was not sent".into(), || user.file("sent"));
    screen.press("R").see("Order total: 285.00").quit();
}

#[test]
fn the_run_is_held_while_editing_and_breakpoints_follow_the_fix() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    // An editor that changes the end of every line, adds a byte order mark, and waits to be told to end.
    let edit = r#"sed -i -e 's/\r$/ /' -e '1s/^/\xef\xbb\xbf/' -e '44a\    " Müller' -e 's/( 100 - /( 90 - /' "$file"; echo at $line; read answer"#;
    let user = user.editing_with(&[edit]);
    let before = sandbox.source(ORDERS, "active");
    let mut screen = user.screen(&[]);
    screen.press("ozcl_orders\rR").see("Order total: 285.00").press(":52\rbR").stands_at(52);
    screen.press(F4).see("at 52");
    sandbox.await_status(|status| status["runs"] == 1 && status["listeners"] == 1);
    screen.press("\x03").see("The editor").see("has failed").stands_at(52);
    user.write("edit-1", "true");

    screen.press(F4).see("Go on with my text").press("\r").see("The held run is released first");
    assert_eq!((sandbox.status()["runs"].clone(), proxy.count("_action=LOCK")), (json!(1), 0));
    screen
        .press("y")
        .see("Run ZCL_ORDERS again on")
        .press("y")
        .stands_at(53)
        .see("●▶ 53 rv_total +=")
        .press("b")
        .press(F8);
    screen.see("Since the fix: Line 1 of the output was `Order total: 285.00`, and is now `Order total: 253.50`.");
    let line = "    DATA lv_percent TYPE i.";
    let end = if before.contains('\r') { "\r\n" } else { "\n" };
    let expected = before.replace("( 100 - ", "( 90 - ").replace(line, &format!("{line}{end}    \" Müller"));
    assert_eq!(sandbox.source(ORDERS, "active"), expected);
    screen.quit();

    let mut later = user.screen(&[]);
    later.press(":undo_fix\r").see("Undo the fix of ZCL_ORDERS").press("y").see("ZCL_ORDERS is active.");
    assert_eq!(sandbox.source(ORDERS, "active"), before);
    later.press(":undo_fix\r").see("There is no fix to undo.").quit();
    sandbox.await_nothing_left();
}

#[test]
fn a_syntax_error_leads_back_to_its_line_and_nothing_is_written() {
    let sandbox = Sandbox::start(&[]);
    let edits =
        ["sed -i '52s/rv_total/rv_totl/' \"$file\"", "sed -i \"${line}s/rv_totl +=/rv_total -=/\" \"$file\"", "true"];
    let user = User::of(&sandbox.url).editing_with(&edits);
    let mut screen = user.screen(&["zcl_orders:3"]);
    screen.see("3/68").press(F4).see("Line 52:").see("RV_TOTL").see("The text is kept in");
    screen.press("\r").see("52 + rv_total -= <ls_line>-net.").press("e").see("52 + rv_total -=");
    eventually(|| "the third edit".into(), || user.file("edit-2").is_none().then_some(()));
    screen.see("y yes").press("n").see("Nothing was written.").quit();
    assert!(screen.written().contains("Your text for ZCL_ORDERS is not active. It is kept in"));
    assert!(draft(&user).contains("rv_total -=") && sandbox.status()["writes"] == 0);
}

#[test]
fn a_long_syntax_error_has_the_whole_width_of_its_list() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url).editing_with(&["sed -i '50a rv_total = 1.' \"$file\""]);
    user.screen(&["zcl_orders:3"])
        .see("3/68")
        .press(F4)
        .see("Line 50: The statement is not concluded (period missing)");
}

#[test]
fn what_somebody_else_has_activated_meanwhile_stays_and_the_text_is_carried_over() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url).editing_with(&[BULK_DISCOUNT, "true"]);
    let mut screen = user.screen(&["zcl_orders"]);
    screen.see("1/68").press(F4).see("Write and activate this");

    let colleague = User::of(&sandbox.url).with("SAP_USER", "tester");
    let theirs = json!({"object": "zcl_orders", "old": "'CABLE'", "new": "'WIRE'"});
    assert_eq!(colleague.client(&["--allow", "edit"]).call("edit_source", theirs)["activated"], true);
    screen.press("y").see("ZCL_ORDERS has changed on the system meanwhile, so nothing was written.");
    assert!(draft(&user).contains("( 90 - ") && sandbox.status()["locks"] == json!([]));

    screen.press(F4).see("Go on with my text").press("\r").see("your changes were carried over");
    screen.press("y").see("ZCL_ORDERS is active.").quit();
    let active = sandbox.source(ORDERS, "active");
    assert!(active.contains("'WIRE'") && active.contains("( 90 - "));
}

#[test]
fn a_failed_activation_says_the_state_and_offers_the_old_text() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let user = user.editing_with(&[BULK_DISCOUNT]);
    let before = sandbox.source(ORDERS, "active");
    let refusal = format!(
        "<chkl:messages xmlns:chkl=\"urn:x\"><msg type=\"E\" line=\"1\" href=\"/sap/bc/adt/{ORDERS}#start=51,2\">\
         <shortText><txt>Generation has failed</txt></shortText></msg></chkl:messages>"
    );
    proxy.next("method=activate", vec![Verdict::Answer(Answer::new(200, "application/xml", &refusal))]);
    let mut screen = user.screen(&["zcl_orders"]);
    screen.see("1/68").press(F4).see("y yes").press("y").see("Line 51: Generation has failed");
    screen.see("The old text is active and runs; the new one is its inactive version.");
    screen.press("old text\r").see("replaces the inactive version").press("y").see("ZCL_ORDERS is active.").quit();
    assert_eq!((sandbox.source(ORDERS, "inactive"), sandbox.status()["inactive"].clone()), (before, json!([])));
    assert!(draft(&user).contains("( 90 - "));
}

#[test]
fn the_transport_request_is_chosen_and_none_is_created() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url).editing_with(&["sed -i '1i\" Checked' \"$file\""]);
    let mut screen = user.screen(&["zcl_stock"]);
    screen.see("CLASS zcl_stock").press(F4).see("Which transport request?").see("Stock: reserves");
    screen.press("900003\r").see(", in SBXK900003?").press("y").see("ZCL_STOCK is active.").quit();
    assert_eq!(sandbox.status()["transports"], json!({"SBXK900001": ["ZCL_STOCK_COUNT"], "SBXK900003": ["ZCL_STOCK"]}));
}

#[test]
fn a_quit_or_a_signal_under_the_lock_gives_it_back_and_names_the_text() {
    for signal in [None, Some("TERM"), Some("HUP")] {
        let (sandbox, proxy, user) = behind_proxy(&[]);
        let user = user.editing_with(&[BULK_DISCOUNT]);
        proxy.on("PUT ", || Verdict::Hang);
        let mut screen = user.screen(&["zcl_orders"]);
        screen.see("1/68").press(F4).see("y yes").press("y");
        eventually(|| "the write".into(), || (proxy.count("PUT ") == 1).then_some(()));
        assert_eq!(sandbox.status()["locks"], json!(["ZCL_ORDERS"]));
        match signal {
            Some(signal) => send_signal(signal, screen.process.process_id().unwrap()),
            None => drop(screen.press("\x03")),
        }
        screen.ends();
        assert_eq!(sandbox.status()["locks"], json!([]));
        assert!(screen.written().contains(DRAFT) && draft(&user).contains("( 90 - "), "{}", screen.text());
    }
}

#[test]
fn an_ai_below_level_edit_needs_a_yes_on_the_whole_diff() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut screen = Screen::open(&user, &["zcl_orders", "--mcp-listen", "0", "--allow", "change"], (80, 24));
    screen.see("Prices an order");
    let mut client = user.client(&[]);
    let new = format!("{}CLEAR cv_percent.\nLOOP AT", "\" Filler\n".repeat(40));
    let edit = json!({"object": "zcl_orders", "include": "locals", "old": "LOOP AT", "new": new});

    let denied = client.begin("edit_source", edit.clone());
    screen.see("The AI wants to change and activate ZCL_ORDERS (locals).").see("for the rest").press("yn");
    assert_eq!(client.finish(denied).unwrap_err()["error"], "not_allowed");
    assert_eq!(sandbox.status()["writes"], 0);

    screen.see_no("for the rest");
    let allowed = client.begin("edit_source", edit);
    screen.see("for the rest").press("G").see("+ CLEAR cv_percent.").see("y allow").press("y");
    assert_eq!(client.finish(allowed).unwrap()["activated"], true);
    assert!(sandbox.source(LOCALS, "active").contains("CLEAR cv_percent."));
}

#[test]
fn a_production_system_is_never_changed() {
    let sandbox = Sandbox::start(&[]);
    let user = User::new().with("SAP_PASSWORD", "sandbox").editing_with(&["true"]);
    let profile = format!("url = \"{}\"\nuser = \"developer\"\nclient = \"001\"", sandbox.url);
    let config = user.write("config.toml", format!("[systems.prd]\n{profile}\nproduction = true\nallow = \"edit\"\n"));
    let mut screen = user.screen(&["zcl_orders", "--config", &config]);
    screen.see("1/68").press(F4).see("This is a production system, so its source is never changed").quit();
    assert!(user.file("edit-0").is_some());
    let mut client = user.client(&["--config", &config, "--allow", "edit"]);
    let edit = json!({"object": "zcl_orders", "old": "'CABLE'", "new": "'WIRE'"});
    assert!(client.fails("edit_source", edit, "not_allowed").contains("production"));
}
