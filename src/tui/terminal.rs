//! The terminal: its modes, its events, and noticing that it has closed.

use std::io::{self, IsTerminal, stdin, stdout};
use std::mem::ManuallyDrop;
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture, Event, EventStream,
};
use crossterm::{SynchronizedUpdate, execute};
use parking_lot::Mutex;
use ratatui::{DefaultTerminal, Frame};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_util::sync::CancellationToken;

use super::keyboard::forward_events;

/// How often the terminal is asked whether it is still there, where the system does not report a hang-up.
const CLOSE_CHECK: Duration = Duration::from_millis(500);

pub struct Terminal {
    /// After a hang-up, dropping ratatui's terminal would panic when it reports that it cannot show the cursor.
    output: ManuallyDrop<DefaultTerminal>,
    events: UnboundedReceiver<Event>,
    reader: JoinHandle<()>,
    modes: Modes,
}

/// The program that Ctrl+C ends may be gone before the same signal is seen here.
const SIGNAL_DELAY: Duration = Duration::from_secs(2);

/// Who has the terminal.
enum Holder {
    Screen,
    OtherProgram,
    ScreenAgainSince(Instant),
}

static HOLDER: Mutex<Holder> = Mutex::new(Holder::Screen);

/// While another program has the terminal, and a moment after, an interrupt is meant for that one.
pub fn is_terminal_lent() -> bool {
    match *HOLDER.lock() {
        Holder::Screen => false,
        Holder::OtherProgram => true,
        Holder::ScreenAgainSince(time) => time.elapsed() < SIGNAL_DELAY,
    }
}

/// Gives the terminal back however the screen ends.
struct Modes;

impl Drop for Modes {
    fn drop(&mut self) {
        restore_terminal();
    }
}

pub fn restore_terminal() {
    if crossterm::terminal::is_raw_mode_enabled().unwrap_or(true) {
        // These calls fail only if the terminal is gone, and then there is nothing to restore.
        drop(execute!(stdout(), DisableMouseCapture, DisableBracketedPaste, crossterm::cursor::Show));
        drop(ratatui::try_restore());
    }
}

/// A terminal that has closed refuses even the question whether it is one.
fn has_closed() -> bool {
    !stdin().is_terminal()
}

/// It is cancelled when the terminal closes. One thread watches for all screens that the process shows in turn.
static CLOSED: LazyLock<CancellationToken> = LazyLock::new(|| {
    std::thread::spawn(|| {
        while !has_closed() {
            await_hang_up();
            std::thread::sleep(CLOSE_CHECK);
        }
        CLOSED.cancel();
    });
    CancellationToken::new()
});

/// Linux reports a hang-up to a poll for no events, so there an idle screen never wakes. Elsewhere this returns at once.
fn await_hang_up() {
    #[cfg(target_os = "linux")]
    {
        use rustix::event::{PollFd, PollFlags, poll};
        // If the poll fails or is interrupted, the caller asks the terminal all the same.
        _ = poll(&mut [PollFd::new(&stdin(), PollFlags::empty())], None);
    }
}

impl Terminal {
    pub fn enter() -> io::Result<Self> {
        let modes = Modes;
        let output = ManuallyDrop::new(ratatui::try_init()?);
        execute!(stdout(), EnableMouseCapture)?;
        // On Windows crossterm cannot read the brackets, and an old console refuses them.
        if !cfg!(windows) {
            execute!(stdout(), EnableBracketedPaste)?;
        }

        let (sender, events) = unbounded_channel();
        let runtime = tokio::runtime::Handle::current();
        // crossterm can block on the terminal, so it must not run on a thread that the clean-up needs.
        let reader = std::thread::Builder::new()
            .name("terminal".into())
            .spawn(move || runtime.block_on(forward_events(EventStream::new(), sender, cfg!(windows))))?;
        Ok(Self { output, events, reader, modes })
    }

    /// Runs a program on the terminal as the shell has left it, and then takes the terminal again.
    pub async fn lend(self, mut program: Command) -> io::Result<(Self, io::Result<ExitStatus>)> {
        let Self { events, reader, modes, .. } = self;
        drop(events);
        let run = tokio::task::spawn_blocking(move || {
            // The reader must not take the program's keys. It can fail only by a panic, which ends this program.
            drop(reader.join());
            *HOLDER.lock() = Holder::OtherProgram;
            drop(modes);
            program.status()
        });

        let ending = run.await.map_err(io::Error::other)?;
        let terminal = Self::enter();
        *HOLDER.lock() = Holder::ScreenAgainSince(Instant::now());
        Ok((terminal?, ending))
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        let write_frame = || self.output.draw(draw).map(drop);
        // A synchronized update keeps half a frame out of sight. An old Windows console would print its marks.
        let drawn = if cfg!(windows) { write_frame() } else { stdout().sync_update(|_| write_frame()).flatten() };
        match drawn {
            Err(error) if !has_closed() => Err(error),
            // A closed terminal is no fault of the program's, and `next_event` reports it.
            _ => Ok(()),
        }
    }

    /// Gives `None` once the terminal has closed, whether or not a signal has said so.
    pub async fn next_event(&mut self) -> Option<Event> {
        tokio::select! {
            biased;
            event = self.events.recv() => event,
            () = CLOSED.cancelled() => None,
        }
    }

    pub fn has_event(&self) -> bool {
        !self.events.is_empty()
    }

    /// Gives the next event if one is waiting.
    pub fn take_event(&mut self) -> Option<Event> {
        self.events.try_recv().ok()
    }
}
