//! The screen at its limits: a terminal that vanishes, a flood of input, a huge table, and odd file names.

use crate::support::key::*;
use crate::support::*;

const LONG_TEXT: &str = "    DATA lv_text TYPE string.
    DATA lt_numbers TYPE STANDARD TABLE OF i WITH EMPTY KEY.
    APPEND 7 TO lt_numbers.
    DATA(lv_length) = strlen( lv_text ).
    out->write( |{ lv_length } characters| ).";

fn stopped_in_long_text() -> (Sandbox, User, Screen) {
    let (sandbox, user) = Sandbox::with_class("zcl_long", LONG_TEXT);
    let user = user.logging_on_to(&sandbox.url);
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_long", 10);
    (sandbox, user, screen)
}

fn pasted(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}

/// The program has no controlling terminal here, so the system sends it no hang-up.
#[cfg(target_os = "linux")]
#[test]
fn a_terminal_that_closes_without_a_signal_ends_the_session() {
    use std::io::{Read, Write};

    let sandbox = Sandbox::start(&[]);
    let user = User::of(&sandbox.url);
    let size = portable_pty::PtySize { rows: 24, cols: 80, ..Default::default() };
    let terminal = portable_pty::native_pty_system().openpty(size).unwrap();
    let mut command = user.terminal_command(&["ycl_demo01:29"]);
    command.set_controlling_tty(false);
    let mut process = terminal.slave.spawn_command(command).unwrap();

    // The terminal closes only when all its handles have, so the reader ends once the screen listens.
    let mut output = terminal.master.try_clone_reader().unwrap();
    let mut keyboard = terminal.master.take_writer().unwrap();
    let reader = std::thread::spawn(move || {
        let mut picture = vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0);
        let mut read_until = |text: &str| {
            let mut bytes = [0; 4096];
            while !picture.screen().contents().contains(text) {
                let count = output.read(&mut bytes).unwrap();
                picture.process(&bytes[..count]);
            }
        };
        read_until("29/");
        keyboard.write_all(b"b").unwrap();
        drop(keyboard);
        read_until("LISTENING");
    });
    eventually(|| "the screen to listen".into(), || reader.is_finished().then_some(()));
    reader.join().unwrap();
    sandbox.await_status(|status| status["listeners"] == 1 && status["breakpoints"] != json!([]));

    drop(terminal);
    let status = eventually(|| "the program to end".into(), || process.try_wait().unwrap());
    assert!(status.success(), "{status}");
    sandbox.await_nothing_left();
}

#[test]
fn a_long_paste_is_written_whole() {
    let (_sandbox, _user, mut screen) = stopped_in_long_text();
    let value = "ä".repeat(19_997) + "end";
    screen.press(":set lv_text = ").press(&pasted(&value)).see("äääend");
    screen.press("\r").see("LV_TEXT is now").press(F8).see("20000 characters");
}

#[test]
fn a_paste_that_is_too_long_is_refused_whole() {
    let (_sandbox, _user, mut screen) = stopped_in_long_text();
    screen.press(":set lv_text = ").press(&pasted(&"x".repeat(70_000))).press("\r").see("passes the limit of 64 KiB");
    screen.press(":set lv_text = ab").press(&pasted(&"x".repeat(200_001))).see("Nothing was pasted");
    screen.press("\r").see("LV_TEXT is now ab.").press(F8).see("2 characters");
}

#[test]
fn a_paste_goes_in_at_the_caret_and_moves_no_run() {
    let (_sandbox, _user, mut screen) = stopped_in_long_text();
    screen.press(&pasted("cq")).press(":set lv_text = ad\x1b[D").press(&pasted("b\nc")).press("!\r");
    screen.see("LV_TEXT is now ab c!d.").stands_at(10);
    screen.press("o").press(&pasted("zcl_orders")).press("\r").see("CLASS zcl_orders DEFINITION");
}

#[cfg(target_os = "linux")]
#[test]
fn copying_and_exporting_take_no_memory_for_each_of_50_million_rows() {
    let source = class(
        "zcl_long",
        &LONG_TEXT.replace("APPEND 7 TO lt_numbers.", "DO 321 TIMES. APPEND 77 TO lt_numbers. ENDDO."),
    );
    let (_sandbox, proxy, user) = sources_behind_proxy(&[("zcl_long.clas.abap", &source)], &[]);
    proxy.on("/debugger", || Verdict::replace("<TABLE_LINES>321<", "<TABLE_LINES>50000000<"));
    let mut screen = user.screen(&[]);
    screen.stop_in("zcl_long", 10).press("vlt_numbers\r").see("50,000,000 rows").see("┃ 1 77");
    screen.press("y").see("Copied 2 characters");
    screen.press(":copy csv\r").see("At most 2000 rows can be copied");
    proxy.on("getVariableData", || Verdict::Hang);
    screen.press("Eall.csv\r").see("Exporting 0%").press(ESC).see_no("Exporting");
    assert!(peak_memory(screen.process.process_id().unwrap()) < 100);
    assert!(user.file("all.csv").is_none());
}

#[test]
fn quotes_round_a_typed_path_are_dropped() {
    let (_sandbox, user, mut screen) = stopped_in_long_text();
    screen.press(":save \"my run.abaprun\" novalues\r").see("Saved 1 stop to my run.abaprun,");
    screen.press(":compare 'my run.abaprun'\r").see("The two runs agree");
    screen.press(":har \"~/my traffic.har\"\r").see("my traffic.har, without secrets");
    screen.press("vlt_numbers\r").see("row 1, column 1/1").press("E'my rows.csv'\r").see("Saved 1 row to my rows.csv.");
    for name in ["my run.abaprun", "my traffic.har", "my rows.csv"] {
        assert!(user.home().join(name).is_file(), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_file_is_written_through_a_link() {
    let (_sandbox, user, mut screen) = stopped_in_long_text();
    let link = |name: &str, target: &str| std::os::unix::fs::symlink(target, user.home().join(name)).unwrap();
    let old = user.write("kept/old.csv", "old");
    link("rows.csv", "kept/old.csv");
    link("run.abaprun", "kept/new.abaprun");
    link("loop.csv", "loop.csv");
    link("folder.csv", "kept");

    screen.press(":save run\r").see("Saved 1 stop");
    assert!(user.home().join("kept/new.abaprun").is_file());
    screen.press("vlt_numbers\r").see("row 1, column 1/1").press("Erows.csv\r").see("Overwrite it?").press("y");
    screen.see("Saved 1 row");
    assert_eq!(std::fs::read_to_string(old).unwrap(), "TABLE_LINE\n7\n");
    screen.press("Eloop.csv\r").see("its links form a loop");
    screen.press("Efolder.csv\r").see("Overwrite it?").press("y").see("it is not a regular file");
    for name in ["rows.csv", "run.abaprun", "loop.csv", "folder.csv"] {
        assert!(user.home().join(name).is_symlink(), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_frame_is_one_synchronized_update() {
    let user = User::new();
    let mut screen = user.screen(&["ycl_demo01:29"]);
    screen.see("29/56").quit();
    let written = screen.written();
    let frames: Vec<_> = written.split(FRAME_START).skip(1).collect();
    assert!(frames[0].contains("abapdbg"), "{written:?}");
    for frame in &frames[..frames.len() - 1] {
        assert!(frame.ends_with(FRAME_END), "{frame:?}");
    }
}

#[test]
fn a_burst_of_keys_is_read_to_its_end() {
    let user = User::new();
    let mut screen = user.screen(&["ycl_demo01:29"]);
    screen.see("29/56").press(&format!("{}:40\r", "jk".repeat(1_500))).see("40/56").quit();
}

#[test]
fn a_key_and_a_resize_that_come_together_both_count() {
    let user = User::new();
    let mut screen = user.screen(&["ycl_demo01:1"]);
    screen.see(" 1/56");
    for line in 2..=56 {
        let width = 100 + line;
        screen.resize(width, 30).press("j").see(&format!(" {line}/56"));
        screen.see_at("┛", |(column, _)| column + 1 == usize::from(width));
    }
    screen.quit();
}
