//! The frames of a run: where each stands, and which of them SAP reads variables in.

use std::sync::Arc;

use super::RunSession;
use crate::adt::debuggee::{self, StackEntry};
use crate::adt::{self, Call, ErrorKind, Position};
use crate::engine::fallbacks::Feature;
use crate::engine::{Frame, ObjectKind, Result};
use crate::recording::TechnicalPosition;

impl RunSession {
    pub(super) async fn frame(&self, entry: &StackEntry, is_top: bool) -> Arc<Frame> {
        let place = entry.place();
        let mut position = place.as_ref().and_then(|place| place.position.clone());
        let source = place.map(|place| place.source);

        // Only the main source of a class is made of several of SAP's includes.
        let is_one_include =
            source.as_ref().is_some_and(|source| source.kind() != ObjectKind::Class || source.include() != "main");
        if position.is_none() && is_one_include {
            position = entry.line().map(Position::Line);
        }

        let has_line = matches!(position, Some(Position::Line(_)));
        let technical = TechnicalPosition { include: entry.include.clone(), line: entry.line().unwrap_or(0) };
        let is_system = entry.is_system || Frame::is_framework(&entry.program);
        let frame = Frame {
            source,
            line: 0,
            unresolved: position,
            technical: (!has_line).then_some(technical),
            procedure: entry.procedure.clone(),
            program: entry.program.clone(),
            is_system,
        };

        // Working out a line may cost a request, which a system frame is not worth until someone looks at it.
        let can_wait = is_system && !is_top && !has_line;
        Arc::new(if can_wait { frame } else { self.engine.located(&frame).await })
    }

    /// SAP's selected frame is shared by all reads, so it is chosen in the same job as each.
    pub async fn select(&mut self, frame: usize) -> Result<()> {
        let switched = self.switch_to(frame).await;
        self.check(switched)
    }

    pub async fn in_frame<T, Effect>(&mut self, frame: usize, call: Call<T, Effect>) -> Result<T> {
        self.select(frame).await?;
        let answer = self.http.call(call).await;
        self.check(answer)
    }

    /// Never in a batch: some systems refuse one that holds a PUT, and a write must not land in the wrong frame.
    pub(super) async fn switch_to(&mut self, frame: usize) -> adt::Result<()> {
        let Some(entry) = self.stack.get(frame).cloned() else { return Ok(()) };
        if self.selected == Some(frame) {
            return Ok(());
        }
        let earlier = self.selected.take();
        let outcome = self.send_switch(frame, &entry).await;
        match &outcome {
            Ok(()) => self.selected = Some(frame),
            // A system that switches no frames must still be read in the one that it is in.
            Err(error) if !error.is_passing() => {
                let told = self.http.call(debuggee::selected_frame()).await;
                self.selected = told.ok().and_then(|told| told.or(earlier));
            }
            Err(_) => {}
        }
        outcome
    }

    async fn send_switch(&self, frame: usize, entry: &StackEntry) -> adt::Result<()> {
        let by_resource = if self.engine.avoids(Feature::FrameResource) { None } else { debuggee::select_frame(entry) };
        let Some(call) = by_resource else { return self.switch_by_position(frame, entry).await };
        match self.http.call(call).await {
            Err(refusal) if refusal.is_refusal() => {
                self.switch_by_position(frame, entry).await?;
                self.engine.avoid(Feature::FrameResource, refusal);
                Ok(())
            }
            outcome => outcome,
        }
    }

    async fn switch_by_position(&self, frame: usize, entry: &StackEntry) -> adt::Result<()> {
        self.http.call(debuggee::set_stack_position(entry)).await?;
        // Where the request has no effect, the top frame has never been left.
        if frame > 0 && self.http.call(debuggee::selected_frame()).await?.is_some_and(|now| now != frame) {
            let message = "This system does not switch frames, so only the innermost one's variables can be read.";
            return Err(adt::Error::new(ErrorKind::Refused, message));
        }
        Ok(())
    }
}
