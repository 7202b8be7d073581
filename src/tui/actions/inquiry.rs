//! The look-up that is under way. SAP may take ten seconds for one, so keys go on working meanwhile.

use std::time::Instant;

use futures_util::FutureExt;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::engine::{Engine, Progress, Result};
use crate::tui::app::App;
use crate::tui::context::Context;
use crate::tui::panes::SourcePane;
use crate::tui::text;

#[derive(Default)]
pub struct Inquiry {
    pending: Option<Pending>,
    begun: u64,
}

struct Pending {
    number: u64,
    /// Such as "the usages of MV_TOTAL".
    subject: String,
    since: Instant,
    /// How many sources have been read, and of how many.
    count: Option<(usize, usize)>,
    /// Dropping this ends the look-up, so that it sends nothing more.
    _running: DropGuard,
}

impl Inquiry {
    pub fn since(&self) -> Option<Instant> {
        self.pending.as_ref().map(|pending| pending.since)
    }

    pub fn progress(&self, cx: &Context) -> Option<String> {
        let Pending { subject, since, count, .. } = self.pending.as_ref()?;
        let count = count.map(|(done, total)| format!(" {done} of {total},")).unwrap_or_default();
        Some(format!("Looking for {subject}…{count} {}. {} cancels.", text::clock(*since), cx.keymap.label("back")))
    }

    /// Tells whether there was a look-up.
    pub fn cancel(&mut self, cx: &Context) -> bool {
        let Some(pending) = self.pending.take() else { return false };
        cx.say(format!("No longer looking for {}.", pending.subject));
        true
    }

    fn pending(&mut self, number: u64) -> Option<&mut Pending> {
        self.pending.as_mut().filter(|pending| pending.number == number)
    }
}

/// Starts a look-up in place of any other. A failure is shown, and `done` is then not called.
pub fn inquire<T: Send + 'static, Job: Future<Output = Result<T>> + Send + 'static>(
    app: &mut App,
    subject: String,
    job: impl FnOnce(Engine, Progress) -> Job,
    done: impl FnOnce(&mut App, T) + Send + 'static,
) {
    app.cx().engine.repository().begin_question(app.get::<SourcePane>().uri());

    let cancelled = CancellationToken::new();
    let inquiry = app.get_mut::<Inquiry>();
    inquiry.begun += 1;
    let number = inquiry.begun;
    let running = cancelled.clone().drop_guard();
    inquiry.pending = Some(Pending { number, subject, since: Instant::now(), count: None, _running: running });

    let mailbox = app.cx().mailbox();
    let progress = Progress::reporting(move |done, total| {
        mailbox.send(move |inquiry: &mut Inquiry, _| {
            if let Some(pending) = inquiry.pending(number) {
                pending.count = Some((done, total));
            }
        });
    });

    app.spawn(
        |engine| cancelled.run_until_cancelled_owned(job(engine, progress).boxed()),
        move |app, outcome| {
            let is_wanted = app.get_mut::<Inquiry>().pending.take_if(|pending| pending.number == number).is_some();
            if is_wanted && let Some(found) = outcome.and_then(|outcome| app.cx().check(outcome)) {
                done(app, found);
            }
        },
    );
}
