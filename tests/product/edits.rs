//! Each edit keeps its own text and base, and what is said of its state is true.
#![cfg(unix)]

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::key::*;
use crate::support::*;

const ORDERS: &str = "oo/classes/zcl_orders/source/main";
const EDIT: [&str; 2] = ["--allow", "edit"];
const DISCOUNT: &str = "sed -i 's/( 100 - /( 90 - /' \"$file\"";
const WIRE: &str = "sed -i s/CABLE/WIRE/ \"$file\"";

fn edit(old: &str, new: &str) -> Value {
    json!({"object": "zcl_orders", "old": old, "new": new})
}

fn undo() -> Value {
    json!({"object": "zcl_orders", "undo": true})
}

#[test]
fn two_screens_keep_their_texts_apart() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url).editing_with(&[DISCOUNT, WIRE, "true"]);
    let (mut first, mut second) = (user.screen(&["zcl_orders"]), user.screen(&["zcl_orders"]));
    first.see("1/68").press(F4).see("y yes").press("n").see("Nothing was written.");
    second.see("1/68").press(F4).see("y yes").press("y").see("ZCL_ORDERS is active.").quit();
    assert!(!sandbox.source(ORDERS, "active").contains("( 90 - "));
    first.quit();

    let mut later = user.screen(&["zcl_orders"]);
    later.see("1/68").press(F4).see("Go on with my text").press("\r").see("y yes").press("y").see("is active.").quit();
    let active = sandbox.source(ORDERS, "active");
    assert!(active.contains("( 90 - ") && active.contains("'WIRE'"));
    assert_eq!(user.file(".abap"), None);
}

#[test]
fn two_calls_at_once_each_keep_their_text() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let mut client = user.client(&EDIT);
    proxy.on("PUT ", || Verdict::Hang);
    client.begin("edit_source", edit("'CABLE'", "'WIRE'"));
    eventually(|| "the write".into(), || (proxy.count("PUT ") == 1).then_some(()));
    assert!(client.fails("edit_source", edit("'CABLE'", "'ROPE'"), "busy").contains("The text is kept in"));

    let texts = user.texts(".ai.abap");
    assert!(["'WIRE'", "'ROPE'"].iter().all(|word| texts.iter().any(|text| text.contains(word))));
}

#[test]
fn what_an_editor_that_does_not_wait_saves_later_is_merged() {
    let sandbox = Sandbox::start(&[]);
    // The window keeps the text as it was opened, and saves that with the person's change.
    let open = "cp \"$file\" \"$HOME/window\"; echo \"$file\" > \"$HOME/opened\"";
    let user = User::of(&sandbox.url).editing_with(&[open, "true", "true"]);
    let mut screen = user.screen(&["zcl_orders"]);
    screen.see("1/68").press(F4).see("Nothing has changed.");
    sandbox.colleague_activates("zcl_orders", "'CABLE'", "'WIRE'");
    screen.press("j").see("2/68").press(F4);
    eventually(|| "the second edit".into(), || user.file("edit-1").is_none().then_some(()));
    screen.see("Nothing has changed.");

    let saved = user.texts("window").remove(0).replace("( 100 - ", "( 90 - ");
    std::fs::write(user.texts("opened").remove(0).trim(), saved).unwrap();
    screen.press(F4).see("Go on with my text").press("\r").see("carried over").press("y").see("is active.");
    let active = sandbox.source(ORDERS, "active");
    assert!(active.contains("( 90 - ") && active.contains("'WIRE'"));
}

#[test]
fn markers_of_a_merge_are_refused_at_their_line() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url).editing_with(&[WIRE, "true"]);
    let mut screen = user.screen(&["zcl_orders"]);
    screen.see("1/68").press(F4).see("y yes").press("n").see("Nothing was written.");
    sandbox.colleague_activates("zcl_orders", "'CABLE'", "'ROPE'");
    let line = sandbox.source(ORDERS, "active").lines().position(|line| line.contains("'ROPE'")).unwrap() + 1;
    screen.press(F4).see("Go on with my text").press("\r").see(&format!("Line {line}: This is a marker of a merge"));
    assert_eq!(sandbox.status()["writes"], 1);
}

#[test]
fn the_files_of_the_first_release_are_offered_and_undone() {
    let sandbox = Sandbox::start(&[]);
    let active = sandbox.source(ORDERS, "active");
    let user = User::of(&sandbox.url).editing_with(&["true"]);
    let folder = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    let port = sandbox.url.trim_end_matches('/').rsplit(':').next().unwrap();
    let stem = format!("{folder}/abapdbg/127.0.0.1_{port}_001_developer.fixes/zcl_orders.clas");
    user.write(&format!("{stem}.abap"), active.replace("'CABLE'", "'WIRE'"));
    user.write(&format!("{stem}.base.json"), json!({"version": 1, "text": active}).to_string());
    let before = active.replace("'CABLE'", "'ROPE'");
    let last = json!({"version": 1, "source": format!("/sap/bc/adt/{ORDERS}"), "before": before, "after": active, "pending": []});
    user.write(&format!("{stem}.last.json"), last.to_string());

    let mut screen = user.screen(&["zcl_orders"]);
    screen
        .see("1/68")
        .press(F4)
        .see("Go on with my text")
        .press("\r")
        .see("'WIRE'")
        .press("y")
        .see("is active.")
        .quit();
    let mut client = user.client(&EDIT);
    for expected in [active, before] {
        client.call("edit_source", undo());
        assert_eq!(sandbox.source(ORDERS, "active"), expected);
    }
}

#[test]
fn a_colleague_who_saves_after_our_unlock_is_not_activated_or_else_named() {
    for (saves_before, is_activated) in [("version=inactive", false), ("method=activate", true)] {
        let (sandbox, proxy, user) = behind_proxy(&[]);
        let theirs = sandbox.source(ORDERS, "active").replace("'CABLE'", "'UNFINISHED'");
        let (colleague, is_unlocked) = (Eclipse::of(&sandbox, "tester"), AtomicBool::new(false));
        proxy.rule(move |request| {
            if request.has(saves_before) && is_unlocked.swap(false, Ordering::SeqCst) {
                colleague.save("zcl_orders", &theirs);
            }
            is_unlocked.fetch_or(request.has("_action=UNLOCK"), Ordering::SeqCst);
            Verdict::Pass
        });

        let result = user.client(&EDIT).call("edit_source", edit("'CABLE'", "'WIRE'"));
        let said = if is_activated { "that text is active now" } else { "The old text is active" };
        assert!(result["activated"] == false && result["note"].as_str().unwrap().contains(said), "{result}");
        assert_eq!(sandbox.source(ORDERS, "active").contains("'UNFINISHED'"), is_activated);
    }
}

#[test]
fn one_read_lies_between_the_unlock_and_the_activation() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    user.client(&EDIT).call("edit_source", edit("'CABLE'", "'WIRE'"));
    let all = proxy.requests("");
    let unlock = all.iter().position(|request| request.has("_action=UNLOCK")).unwrap();
    assert!(all[unlock + 1].has("version=inactive") && all[unlock + 2].has("method=activate"));
}

#[test]
fn sap_s_word_counts_while_its_reads_lag() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let is_activated = Arc::new(AtomicBool::new(false));
    proxy.rule(move |request| {
        let is_after = is_activated.fetch_or(request.has("method=activate"), Ordering::SeqCst);
        if is_after && request.has("version=active") { Verdict::replace("'WIRE'", "'CABLE'") } else { Verdict::Pass }
    });
    assert_eq!(user.client(&EDIT).call("edit_source", edit("'CABLE'", "'WIRE'"))["activated"], true);
}

#[test]
fn an_activation_whose_answer_is_lost_is_called_not_known() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    proxy.on("method=activate", || Verdict::DropRequest);
    let result = user.client(&EDIT).call("edit_source", edit("'CABLE'", "'WIRE'"));
    assert!(result.get("activated").is_none() && result["note"].as_str().unwrap().contains("not known"), "{result}");
    assert_eq!(proxy.count("method=activate"), 1);
}

#[test]
fn only_an_empty_new_deletes() {
    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let mut client = user.client(&EDIT);
    let old = "Prices an order; ";
    assert!(
        client.fails("edit_source", json!({"object": "zcl_orders", "old": old}), "invalid_arguments").contains("`new`")
    );
    client.fails("edit_source", edit(old, "(hidden)"), "invalid_arguments");
    assert_eq!(sandbox.status()["writes"], 0);

    let padded = json!({"object": "zcl_orders", "include": "", "old": old, "new": "", "transport": "", "undo": false});
    assert_eq!(client.call("edit_source", padded)["activated"], true);
    assert!(!sandbox.source(ORDERS, "active").contains(old));
}

#[test]
fn undoing_goes_back_past_a_fix_that_never_became_active() {
    let (sandbox, proxy, user) = behind_proxy(&[]);
    let original = sandbox.source(ORDERS, "active");
    let mut client = user.client(&EDIT);
    client.call("edit_source", edit("'CABLE'", "'WIRE'"));
    proxy.next("method=activate", vec![Verdict::Answer(Answer::exception(403, "", "Locked"))]);
    assert_eq!(client.call("edit_source", edit("'WIRE'", "'ROPE'"))["activated"], false);

    client.call("edit_source", undo());
    assert!(sandbox.source(ORDERS, "inactive").contains("'WIRE'"));
    client.call("edit_source", undo());
    assert_eq!(sandbox.source(ORDERS, "active"), original);
    client.fails("edit_source", undo(), "not_found");
}

#[test]
fn a_fix_in_the_built_in_sandbox_is_written_to_its_file() {
    let plain = class("zcl_own", "out->write( 1 ).");
    for text in [format!("\u{feff}{}", plain.replace('\n', "\r\n")), plain] {
        let user = User::new().editing_with(&["sed -i 's/( 1 )/( 2 )/' \"$file\""]);
        let file = user.write("src/zcl_own.clas.abap", &text);
        let mut screen = user.screen(&["--sandbox", "--source", "src", "zcl_own"]);
        screen.see("CLASS zcl_own").press(F4).see("Activating also writes").see("src/zcl_own.clas.abap");
        screen.press("y").see("ZCL_OWN is active.").quit();
        assert_eq!(std::fs::read_to_string(&file).unwrap(), text.replace("( 1 )", "( 2 )"));

        let mut client = user.client(&["--sandbox", "--source", "src", "--allow", "edit"]);
        client.call("edit_source", json!({"object": "zcl_own", "undo": true}));
        assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
    }
}

#[test]
fn a_logon_page_in_answer_to_a_lock_points_to_the_lock_and_other_work_goes_on() {
    for status in [400, 401, 403] {
        let (_sandbox, proxy, user) = behind_proxy(&[]);
        proxy.on("_action=LOCK", move || Verdict::Answer(Answer::page(status, "Logon Error Message")));
        let mut client = user.client(&EDIT);
        let failure = client.attempt("edit_source", edit("'CABLE'", "'WIRE'")).unwrap_err();
        assert!(failure["message"].as_str().unwrap().contains("another session holds the object's lock"), "{failure}");
        assert_eq!(client.run("zcl_orders")["state"], "finished");
    }
}

#[test]
fn the_transport_check_gets_a_function_module_s_package() {
    let (_sandbox, proxy, user) = behind_proxy(&[]);
    let change = json!({"object": "z_demo_convert", "old": "ENDFUNCTION.", "new": "ENDFUNCTION. \" a"});
    assert_eq!(user.client(&EDIT).call("edit_source", change)["activated"], true);
    assert!(proxy.requests("/transportchecks")[0].has("<DEVCLASS>$DEMO</DEVCLASS>"));
}
