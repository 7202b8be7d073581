//! Keeping up with what has run in the call that is shown. It is worked out off the screen's thread.

use super::SourcePane;
use crate::engine::{At, Course};
use crate::tui::context::Context;

#[derive(Default)]
pub struct ShownCourse {
    /// The latest that is known, with the stop and the frame that it is of.
    known: Option<(At, Option<Course>)>,
    is_on_its_way: bool,
}

impl ShownCourse {
    /// That of the stop before stays for the moment that the next takes, so that nothing flickers.
    pub fn at(&self, cx: &Context) -> Option<&Course> {
        let (at, course) = self.known.as_ref()?;
        course.as_ref().filter(|_| cx.shown_at().is_some_and(|shown| shown.frame == at.frame))
    }
}

impl SourcePane {
    /// They come with the stop's values. If that fails, the table is shown by the number of its rows.
    fn load_ranges(&self, cx: &Context, at: At) {
        let Some((source, frame)) = self.source().zip(cx.shown_frame()) else { return };
        let statement = source.statement_at(frame.line).filter(|_| frame.source.as_ref() == Some(&source.uri));
        let names = statement.map(|statement| statement.ranges()).unwrap_or_default();
        if !names.is_empty() {
            cx.spawn(|engine| async move { engine.read_ranges(at, names).await }, |_: &mut Self, _, _| {});
        }
    }

    /// One job at a time, so that a key that is held down leaves no queue of them.
    pub(super) fn load_course(&mut self, cx: &Context) {
        let Some(at) = cx.shown_at() else { return self.course.known = None };
        // The source may come after its first stop.
        let is_known = self.course.known.as_ref().is_some_and(|(known, _)| *known == at);
        if is_known || self.course.is_on_its_way || self.source().is_none() {
            return;
        }

        self.load_ranges(cx, at);
        self.course.is_on_its_way = true;
        cx.spawn(
            |engine| tokio::task::spawn_blocking(move || engine.course(at)),
            move |pane: &mut Self, cx, course| {
                pane.course = ShownCourse { known: Some((at, course.ok().flatten())), is_on_its_way: false };
                pane.load_course(cx);
            },
        );
    }
}
