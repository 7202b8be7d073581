//! The debugger in a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::Arc;

use memchr::memmem;
use parking_lot::Mutex;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{User, eventually};

pub mod key {
    pub const UP: &str = "\x1b[A";
    pub const DOWN: &str = "\x1b[B";
    pub const F3: &str = "\x1bOR";
    pub const F4: &str = "\x1bOS";
    pub const F5: &str = "\x1b[15~";
    pub const F6: &str = "\x1b[17~";
    pub const F7: &str = "\x1b[18~";
    pub const F8: &str = "\x1b[19~";
    pub const F9: &str = "\x1b[20~";
    pub const SHIFT_F8: &str = "\x1b[19;2~";
    /// In the form that cannot be taken for the start of another key.
    pub const ESC: &str = "\x1b[27u";
}

pub const FRAME_START: &str = "\x1b[?2026h";
pub const FRAME_END: &str = "\x1b[?2026l";

/// How many bytes a terminal would show. In half a frame, a test could take an old row for one of a new pane.
fn before_open_frame(bytes: &[u8]) -> usize {
    match memmem::rfind(bytes, FRAME_START.as_bytes()) {
        Some(start) if memmem::find(&bytes[start..], FRAME_END.as_bytes()).is_none() => start,
        _ => bytes.len(),
    }
}

pub struct Screen {
    pub terminal: Arc<Mutex<vt100::Parser>>,
    /// Every byte that the program has written.
    pub written: Arc<Mutex<Vec<u8>>>,
    keyboard: Box<dyn Write + Send>,
    pub process: Box<dyn Child + Send + Sync>,
    reader: Option<std::thread::JoinHandle<()>>,
    master: Box<dyn MasterPty + Send>,
}

impl User {
    pub fn terminal_command(&self, arguments: &[&str]) -> CommandBuilder {
        let mut command = CommandBuilder::new(&self.program[0]);
        command.args(&self.program[1..]);
        command.args(arguments);
        command.cwd(self.home());
        command.env_clear();
        for (name, value) in &self.variables {
            command.env(name, value);
        }
        command
    }
}

impl Screen {
    pub fn open(user: &User, arguments: &[&str], size: (u16, u16)) -> Self {
        let screen = Self::spawn(user, arguments, size);
        eventually(|| "the first output".into(), || (!screen.text().trim().is_empty()).then_some(()));
        screen
    }

    pub fn spawn(user: &User, arguments: &[&str], (cols, rows): (u16, u16)) -> Self {
        let pair = native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let process = pair.slave.spawn_command(user.terminal_command(arguments)).unwrap();
        let (terminal, written) = (
            Arc::new(Mutex::new(vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0))),
            Arc::<Mutex<Vec<u8>>>::default(),
        );
        let (mut output, shared) = (pair.master.try_clone_reader().unwrap(), (terminal.clone(), written.clone()));
        let reader = std::thread::spawn(move || {
            let mut bytes = vec![0; 1 << 16];
            let mut unshown = Vec::new();
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                unshown.extend(&bytes[..count]);
                let ready = before_open_frame(&unshown);
                shared.0.lock().process(unshown.drain(..ready).as_slice());
                shared.1.lock().extend(&bytes[..count]);
            }
            shared.0.lock().process(&unshown);
        });
        Self {
            terminal,
            written,
            keyboard: pair.master.take_writer().unwrap(),
            process,
            reader: Some(reader),
            master: pair.master,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// A prompt for a password is printed a moment before typing is hidden.
    pub fn await_silent_input(&mut self) -> &mut Self {
        #[cfg(unix)]
        eventually(
            || "echo to be switched off".into(),
            || {
                let flags = format!("{:?}", self.master.get_termios()?.local_flags);
                (!flags.split(|c: char| !c.is_alphabetic()).any(|flag| flag == "ECHO")).then_some(())
            },
        );
        self
    }

    /// Both count from 0.
    pub fn click(&mut self, (column, row): (usize, usize)) -> &mut Self {
        self.press(&format!("\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m", column + 1, row + 1))
    }

    /// Presses the left button at one place, and lets go of it at another.
    pub fn drag(&mut self, from: (usize, usize), to: (usize, usize)) -> &mut Self {
        let [from, to] = [from, to].map(|(column, row)| format!("{};{}", column + 1, row + 1));
        self.press(&format!("\x1b[<0;{from}M\x1b[<32;{to}M\x1b[<0;{to}m"))
    }

    /// Waits until `text` starts at a place that is as wanted.
    #[track_caller]
    pub fn see_at(&mut self, text: &str, is_wanted: impl Fn((usize, usize)) -> bool) -> &mut Self {
        let is_there = || self.find(text).is_some_and(&is_wanted);
        eventually(|| format!("`{text}` to move in\n{}", self.text()), || is_there().then_some(()));
        self
    }

    pub fn resize(&mut self, cols: u16, rows: u16) -> &mut Self {
        self.terminal.lock().screen_mut().set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        self
    }

    pub fn text(&self) -> String {
        self.terminal.lock().screen().rows(0, u16::MAX).collect::<Vec<_>>().join("\n")
    }

    pub fn written(&self) -> String {
        String::from_utf8_lossy(&self.written.lock()).into()
    }

    /// Where `text` starts, in terminal cells.
    pub fn place_of(&self, text: &str) -> (usize, usize) {
        self.find(text).unwrap_or_else(|| panic!("`{text}` is not in\n{}", self.text()))
    }

    fn find(&self, text: &str) -> Option<(usize, usize)> {
        let column = |line: &str| Some(unicode_width::UnicodeWidthStr::width(&line[..line.find(text)?]));
        self.text().lines().enumerate().find_map(|(row, line)| Some((column(line)?, row)))
    }

    /// Any run of blanks matches any other.
    pub fn has(&self, text: &str) -> bool {
        let squeezed = |text: &str| text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        squeezed(&self.text()).contains(&squeezed(text))
    }

    #[track_caller]
    pub fn see(&mut self, text: &str) -> &mut Self {
        eventually(|| format!("`{text}` in\n{}", self.text()), || self.has(text).then_some(()));
        self
    }

    #[track_caller]
    pub fn see_no(&mut self, text: &str) -> &mut Self {
        eventually(|| format!("`{text}` to leave\n{}", self.text()), || (!self.has(text)).then_some(()));
        self
    }

    /// Waits until a run stands at this line of the open source.
    #[track_caller]
    pub fn stands_at(&mut self, line: u32) -> &mut Self {
        // The mark touches a number of four digits.
        let is_marked = || self.has(&format!("▶ {line} ")) || self.has(&format!("▶{line} "));
        let stands = || is_marked() && self.has("STOPPED");
        eventually(|| format!("a stop at line {line} in\n{}", self.text()), || stands().then_some(()));
        self
    }

    /// Opens an object, sets a breakpoint and runs to it.
    #[track_caller]
    pub fn stop_in(&mut self, object: &str, line: u32) -> &mut Self {
        self.press(&format!("o{object}\r:{line}\rbR"));
        if object == "zdemo_open_items" {
            self.see("Run ZDEMO_OPEN_ITEMS").press("\r");
        }
        self.stands_at(line)
    }

    /// Waits for the end, checks that the terminal is as it was, and gives the exit status.
    #[track_caller]
    pub fn ends(&mut self) -> u32 {
        let terminal = self.terminal.clone();
        let status = eventually(
            || format!("the end of\n{}", terminal.lock().screen().contents()),
            || self.process.try_wait().unwrap(),
        );
        self.reader.take().unwrap().join().unwrap();
        let terminal = terminal.lock();
        let screen = terminal.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        status.exit_code()
    }

    #[track_caller]
    pub fn quit(&mut self) {
        assert_eq!(self.press("\x03").ends(), 0, "{}", self.text());
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if self.reader.is_some() {
            drop(self.process.kill());
        }
    }
}
