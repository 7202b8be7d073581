//! How the program ends. Quit, signals and panics all lead to the caller's one clean-up.

use std::io::Write;
use std::panic::AssertUnwindSafe;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

/// An exit that kills a worker while it closes its sockets can hang under Wine, so the workers get time to end.
/// The wait has a limit, since a read of standard input lasts for as long as that is open.
const WORKERS_GRACE: Duration = Duration::from_millis(100);

static PANICKED: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);

pub fn run(program: impl Future<Output = Result<()>>) -> Result<()> {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        crate::tui::restore_terminal();
        // A panic's message may quote a value.
        tracing::error!(at = panic.location().map(ToString::to_string), "panic");
        default_hook(panic);
        PANICKED.cancel();
    }));

    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(program);
    runtime.shutdown_timeout(WORKERS_GRACE);
    outcome
}

/// Returns when the work is done, any thread has panicked, or, with `None`, a signal asks for the end.
pub async fn until_the_end<T>(work: impl Future<Output = Result<T>>) -> Result<Option<T>> {
    let panicked = || anyhow!("abapdbg has a fault and must end. Please report the message above");
    tokio::select! {
        biased;
        outcome = signal() => outcome.map(|()| None),
        () = PANICKED.cancelled() => Err(panicked()),
        outcome = AssertUnwindSafe(work).catch_unwind() => outcome.unwrap_or_else(|_| Err(panicked())).map(Some),
    }
}

#[cfg(unix)]
async fn signal() -> Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;

    // While an editor has the terminal, Ctrl-C is meant for the editor.
    let interrupted = async { while interrupt.recv().await.is_some() && crate::tui::is_terminal_lent() {} };
    tokio::select! { () = interrupted => {}, _ = terminate.recv() => {}, _ = hangup.recv() => {} }
    Ok(())
}

#[cfg(windows)]
async fn signal() -> Result<()> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    // Windows ends the process at once if nothing listens when the console closes, so one listener outlives this wait.
    // The clean-up then has five seconds.
    std::mem::forget(ctrl_close()?);
    let mut interrupt = ctrl_c()?;
    let mut terminate = ctrl_break()?;
    let mut hangup = ctrl_close()?;

    let interrupted = async { while interrupt.recv().await.is_some() && crate::tui::is_terminal_lent() {} };
    tokio::select! { () = interrupted => {}, _ = terminate.recv() => {}, _ = hangup.recv() => {} }
    Ok(())
}

/// Writes to standard error. The text is cleaned, since it may hold the server's.
pub fn report(text: &str) {
    let lines: Vec<_> = text.lines().map(crate::tui::clean).collect();
    // Standard error may be gone after a hang-up.
    drop(writeln!(std::io::stderr(), "abapdbg: {}", lines.join("\n")));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_any_task_leads_to_the_clean_up() {
        let mut is_cleaned_up = false;
        let outcome = run(async {
            tokio::spawn(async { panic!("on purpose") });
            let outcome = until_the_end(std::future::pending::<Result<()>>()).await;
            is_cleaned_up = true;
            outcome.map(drop)
        });
        assert!(is_cleaned_up && outcome.unwrap_err().to_string().contains("has a fault"));
    }
}
