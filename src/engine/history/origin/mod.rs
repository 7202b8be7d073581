//! Where a value came from, as far as the recorded stops show it.
//!
//! A stop holds values, and not who wrote them. So the statements between the stops are read from the source: one pass
//! over the recording notes each write with the piece of memory that it went to, and a question then goes back from
//! write to write. The recorded values check each answer.

mod answer;
mod code;
mod many;
mod places;
mod reads;
mod replay;
mod retrace;
mod sources;
mod timeline;
mod tree;

use code::Code;
use timeline::{Execution, Timeline};
use tree::Builder;

use super::Recording;
use crate::abap::flow::Operand;
use crate::abap::path::Path;
use crate::engine::{At, Engine, Error, Kind, Result, Source, SourceUri, StopId, clean_name};

/// A value, the statement that last wrote it, and the values which that read.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    /// It is empty if the node stands for a whole statement.
    pub name: String,
    /// `None` if it was not read.
    pub value: Option<String>,
    /// Where `name` has this value.
    pub read_at: Option<StopId>,
    /// Where the statement was about to run.
    pub stop: Option<StopId>,
    pub place: Option<(SourceUri, u32)>,
    pub statement: Option<String>,
    pub from: Vec<Origin>,
    pub note: Option<String>,
    pub concern: Concern,
}

/// In the order in which they need attention.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    #[default]
    None,
    /// The recording cannot tell. A trace of the whole run can.
    Gap,
    Suspicious,
}

/// What an origin starts from at a stop.
#[derive(Debug, Clone)]
pub enum Start {
    Value(String),
    /// Every value in the statement.
    Statement,
    /// What the statement gives an assertion as `act`, or else every value in it.
    Assertion,
}

impl Origin {
    /// This node and all below it, each parent before its children.
    pub fn walk(&self) -> Vec<&Self> {
        let mut all = vec![self];
        all.extend(self.from.iter().flat_map(Self::walk));
        all
    }

    /// The worst of its own and of those below it.
    pub fn worst_concern(&self) -> Concern {
        self.from.iter().map(Self::worst_concern).fold(self.concern, Concern::max)
    }
}

impl Engine {
    pub async fn origin(&self, at: At, start: Start) -> Result<Origin> {
        if let (Start::Value(name), false) = (&start, self.is_past(at.stop)) {
            // What is read at the present stop is kept with it.
            let name = clean_name(name)?;
            self.evaluate(at, std::slice::from_ref(&name)).await?.require(&name)?;
        }
        let run = self.past(at.stop)?.run;
        self.complete_sources(run).await;
        let recording = self.recording(Some(run), Recording::clone)?;
        let search = tokio::task::spawn_blocking(move || recording.origin(at, &start));
        search.await.map_err(|_| Error::closing())?
    }
}

impl Recording {
    fn origin(&self, at: At, start: &Start) -> Result<Origin> {
        let sources: Vec<&Source> = self.sources.values().flatten().map(|source| &**source).collect();
        let codes: Vec<Code> = sources.iter().map(|source| Code::new(source, &sources)).collect();
        let timeline = Timeline::of(self, &codes);
        let gone = || Error::new(Kind::NotFound, format!("Stop {} is no longer in the history.", at.stop));
        let index = self.index_of(at.stop).ok_or_else(gone)?;
        let by = timeline.execution_in_frame(index, at.frame).ok_or_else(|| {
            let place = self.stops[index].frames.get(at.frame).map(|frame| frame.position()).unwrap_or_default();
            Error::new(
                Kind::NotFound,
                format!("An origin is read from the source, and {place} is SAP's code or has none."),
            )
        })?;
        let builder = Builder::new(&timeline);
        let flow = timeline.flow(&by);
        let asserted = flow.calls.last().and_then(|assertion| {
            let mut arguments = assertion.arguments.iter();
            arguments.find(|argument| argument.formal.as_deref().is_none_or(|formal| formal == "ACT"))
        });
        match (start, asserted) {
            (Start::Value(name), _) => {
                let name = clean_name(name)?;
                let path = Path::parse(&name).ok_or_else(|| {
                    Error::invalid(format!("{name} is not a variable. Name one, or a part of one, such as ls_a-b."))
                })?;
                let mut origin = builder.of_value(timeline.read(&path, &[], &Execution { stop: index, ..by }));
                let in_frame = self.stops[index].values.get(&at.frame);
                origin.value = in_frame.and_then(|values| Some(values.text(&values.find(&name)?))).or(origin.value);
                if origin.value.is_none() && origin.statement.is_none() && !timeline.is_known(&path, &by) {
                    return Err(Error::new(
                        Kind::NotFound,
                        format!("{name} is not a variable at that stop. Check the name."),
                    ));
                }
                Ok(origin)
            }
            (Start::Assertion, Some(argument)) => Ok(match argument.value.path() {
                Some(path) => builder.of_value(timeline.read(path, &[], &by)),
                None => builder.of_operand(argument.text.to_uppercase(), &argument.value, &by),
            }),
            _ => {
                // A call that has no result still takes values.
                let mut all =
                    Operand { calls: flow.input.calls.clone(), reads: flow.input.reads.clone(), ..Operand::default() };
                for argument in flow.calls.last().iter().flat_map(|call| &call.arguments) {
                    all.absorb(&argument.value);
                }
                Ok(builder.of_operand(String::new(), &all, &by))
            }
        }
    }
}

impl Timeline<'_> {
    /// The statement that a frame of a stop is in.
    fn execution_in_frame(&self, stop: usize, frame: usize) -> Option<Execution> {
        let frames = &self.recording.stops[stop].frames;
        let mut execution = self.moments[stop]?;
        for _ in frames.get(1..=frame).unwrap_or_default().iter().filter(|frame| !frame.is_system) {
            execution = self.calls[execution.call].site?.0;
        }
        if frames.get(frame)?.is_system { None } else { Some(execution) }
    }

    fn is_known(&self, path: &Path, by: &Execution) -> bool {
        !path.is_root() || self.variable(path.root(), by).storage != code::Storage::Unknown
    }
}
