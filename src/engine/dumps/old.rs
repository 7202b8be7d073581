//! An old dump as a stop in the history, made from its text and today's source.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::abap::scope::{Components, Scope};
use crate::adt::dump_text::{self, Kept, KeptCall, KeptValue};
use crate::engine::{Dump, Engine, Frame, Place, Progress, Reason, Recording, Result, Source, SourceUri, Stop, StopId};
use crate::recording::{FieldNames, TechnicalPosition, Values};

/// The sources of further frames are read when they are looked at.
const MAX_SOURCES: usize = 8;

pub struct OpenedDump {
    pub dump: Dump,
    pub text: String,
    /// `None` if the text does not give one.
    pub stop: Option<StopId>,
    /// Why there is no stop, or what is not sure of it.
    pub remark: Option<String>,
}

type Sources = HashMap<SourceUri, Arc<Source>>;

impl Engine {
    /// Takes the id of a dump or of a Gateway error. It starts no run.
    pub async fn open_dump(&self, id: &str) -> Result<OpenedDump> {
        let (mut dump, text) = self.dump(id).await?;
        if dump.chapters.is_empty() {
            return Ok(OpenedDump { dump, text, stop: None, remark: None });
        }
        let kept = match dump_text::read(&text, &dump.chapters) {
            Ok(kept) => kept,
            Err(cause) => {
                let remark = Some(format!("This dump is shown as text only, since {cause}."));
                return Ok(OpenedDump { dump, text, stop: None, remark });
            }
        };

        self.repository().begin_question(None);
        let mut frames: Vec<Frame> = kept.calls.iter().map(frame_of).collect();
        let sources = self.sources_of_frames(&frames).await;
        for frame in &mut frames {
            place_in(frame, &sources);
        }
        let remark = follow_failing_line(&mut frames[0], &kept, &sources);
        if remark.is_some() {
            dump.place = frames[0]
                .source
                .as_ref()
                .filter(|_| frames[0].line > 0)
                .and_then(|uri| Place::parse(&uri.at(frames[0].line)));
        }

        // In a source that has changed, a structure may have other fields now.
        let names = if remark.is_none() { self.field_names(&kept, &frames, &sources).await } else { Vec::new() };
        let mut stop =
            Stop { reason: Reason::Dump, frames: frames.into_iter().map(Arc::new).collect(), ..Stop::default() };
        for (index, call) in
            kept.calls.iter().enumerate().filter(|(index, call)| *index == 0 || !call.variables.is_empty())
        {
            let system_fields = if index == 0 { &kept.system_fields[..] } else { &[] };
            let values = Values::kept_in_dump(&call.variables, system_fields, names.get(index));
            self.note_secrets_in(values.variables());
            stop.values.insert(index, values.into());
        }

        dump.exceptions = kept.exceptions;
        let stop = Some(self.keep_old_dump(dump.clone(), stop, sources));
        Ok(OpenedDump { dump, text, stop, remark })
    }

    /// A source that cannot be read leaves its frames with SAP's technical position.
    async fn sources_of_frames(&self, frames: &[Frame]) -> Sources {
        let wanted = frames.iter().enumerate().filter(|(index, frame)| *index == 0 || !frame.is_saps());
        let uris: IndexSet<&SourceUri> = wanted.filter_map(|(_, frame)| frame.source.as_ref()).collect();

        let jobs = uris.into_iter().take(MAX_SOURCES).map(|uri| self.repository().source(uri)).collect();
        Progress::default().run(jobs).await.into_iter().flatten().map(|source| (source.uri.clone(), source)).collect()
    }

    /// For each frame, the fields of its structures and of its tables' rows, as far as their declarations are found.
    async fn field_names(&self, kept: &Kept, frames: &[Frame], sources: &Sources) -> Vec<FieldNames> {
        let mut names = vec![FieldNames::new(); frames.len()];
        let mut from_dictionary = Vec::new();

        for (index, (call, frame)) in kept.calls.iter().zip(frames).enumerate() {
            let Some(source) = frame.source.as_ref().and_then(|uri| sources.get(uri)).filter(|_| frame.line > 0) else {
                continue;
            };
            let others = sources
                .values()
                .filter(|other| other.uri != source.uri && other.uri.object_uri() == source.uri.object_uri());
            let scope = Scope { units: [source].into_iter().chain(others).map(|unit| unit.model()).collect() };

            for (name, _) in call.variables.iter().filter(|(_, value)| has_fields(value)) {
                let word = name.trim_start_matches("ME->").trim_end_matches("[]");
                match scope.components(0, source.start_of(frame.line), word) {
                    Some(Components::Declared(fields)) => drop(names[index].insert(name.clone(), fields)),
                    Some(Components::InDictionary(structure)) => from_dictionary.push((index, name, structure)),
                    None => {}
                }
            }
        }

        let jobs = from_dictionary.iter().map(|(.., structure)| self.repository().component_names(structure)).collect();
        for ((index, name, _), fields) in from_dictionary.iter().zip(Progress::default().run(jobs).await) {
            names[*index].insert((*name).clone(), fields);
        }
        names
    }

    fn keep_old_dump(&self, dump: Dump, mut stop: Stop, sources: Sources) -> StopId {
        let (run, id) = self.change(|state| state.runs.ids_for_old_dump());
        stop.id = id;

        let mut recording = Recording::of_old_dump(run, dump, stop);
        recording.sources.extend(sources.into_iter().map(|(uri, source)| (uri, Some(source))));
        self.core.history.add_old_dump(recording)
    }

    /// Whether the stop is that of an old dump, which has only the values that SAP kept.
    pub fn is_of_old_dump(&self, stop: StopId) -> bool {
        self.past(stop).is_ok_and(|past| past.old_dump.is_some())
    }
}

fn has_fields(value: &KeptValue) -> bool {
    match value {
        KeptValue::Table { rows, .. } => rows.iter().any(has_fields),
        other => matches!(other, KeptValue::Structure(_)),
    }
}

fn frame_of(call: &KeptCall) -> Frame {
    let (source, unresolved) = call.place().map(|place| (place.source, place.position)).unzip();
    Frame {
        source,
        line: 0,
        unresolved: unresolved.flatten(),
        technical: Some(TechnicalPosition { include: call.include.clone(), line: call.line }),
        procedure: call.procedure().into(),
        program: call.program.clone(),
        is_system: Frame::is_framework(&call.program) || call.program.starts_with("SAPMSSY"),
    }
}

fn place_in(frame: &mut Frame, sources: &Sources) {
    let source = frame.source.as_ref().and_then(|uri| sources.get(uri));
    if let Some(line) = source.zip(frame.unresolved.as_ref()).and_then(|(source, position)| source.line_of(position)) {
        *frame = Frame { line, unresolved: None, technical: None, ..frame.clone() };
    }
}

/// Checks the frame against the line as the dump quotes it, and moves it with that line. Says so if the source has changed.
fn follow_failing_line(frame: &mut Frame, kept: &Kept, sources: &Sources) -> Option<String> {
    let (source, quoted) = (sources.get(frame.source.as_ref()?)?, kept.failing_line.as_deref()?);
    let is_that_line = |line: &u32| source.line(*line).trim().starts_with(quoted);
    if is_that_line(&frame.line) {
        return None;
    }

    let procedure = source.procedure(None, &frame.procedure);
    let lines = procedure.map_or(1..=source.line_count(), |own| own.first_line..=own.last_line);
    let changed = format!("{} has changed since the dump", source.uri.title());
    if let [only] = lines.filter(is_that_line).collect::<Vec<_>>()[..] {
        frame.line = only;
        return Some(format!("{changed}. The failing line has moved to {only}, and the lines of callers may be off."));
    }

    let technical = frame_of(&kept.calls[0]).technical;
    *frame = Frame { line: 0, unresolved: None, technical, ..frame.clone() };
    Some(format!("{changed}, and the failing line is no longer found in it. The dump's text has that line."))
}
