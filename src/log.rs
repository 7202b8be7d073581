//! The log that `--log FILE` writes, for a bug report.
//!
//! Our own events name states, resources and kinds of failure, and never a value. Other crates may quote what they were
//! given, so only their warnings and errors are kept, and those without what they quote.

use std::fmt::Write as _;
use std::fs::File;
use std::io::Write as _;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context as _, Result};
use fancy_regex::Regex;
use time::UtcDateTime;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

use crate::clock;

const OWN_CRATE: &str = env!("CARGO_CRATE_NAME");

/// From the first quotation mark or bracket on, or from a URL on, a foreign message may hold anything.
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?s)(["'`{\[]|https?://).*"#).expect("a test uses this pattern"));

struct LogFile(File);

/// Adds to the file, so that a screen and the clients that join it can share one.
pub fn start(path: &Path) -> Result<()> {
    let mut options = File::options();
    options.create(true).append(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.open(path).with_context(|| format!("cannot write the log {}", path.display()))?;

    let wanted = Targets::new().with_target(OWN_CRATE, Level::INFO).with_default(Level::WARN);
    tracing_subscriber::registry().with(wanted).with(LogFile(file)).try_init()?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), os = std::env::consts::OS, "abapdbg has started");
    Ok(())
}

impl<S: Subscriber> Layer<S> for LogFile {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let time = clock::utc(UtcDateTime::now(), clock::RFC_3339_MILLISECONDS);
        let (level, target) = (event.metadata().level(), event.metadata().target());
        let mut line = format!("{time} {} {level} {target}:", std::process::id());

        event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            let text = format!("{value:?}");
            let text = if target.starts_with(OWN_CRATE) { text } else { without_quoted(&text) };
            // Writing to a String cannot fail.
            _ = if field.name() == "message" { write!(line, " {text}") } else { write!(line, " {field}={text}") };
        });

        // One write keeps the lines of several processes apart. A full disk must not end the debugging.
        drop((&self.0).write_all(format!("{}\n", crate::tui::clean(&line)).as_bytes()));
    }
}

fn without_quoted(text: &str) -> String {
    QUOTED.replace(text, "…").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_foreign_message_loses_what_it_quotes() {
        assert_eq!(without_quoted("invalid type: string \"Becker\", expected"), "invalid type: string …");
        assert_eq!(without_quoted("no answer from https://a.example/b?name=Becker"), "no answer from …");
        assert_eq!(without_quoted("connection reset"), "connection reset");
    }
}
