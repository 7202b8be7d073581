//! What a recording shows of one call, as far as a test needs it to make that call again.

use indexmap::IndexSet;

use super::NoOrigin;
use super::code::{Parameter, Storage};
use super::timeline::{CallId, Timeline, with_timeline};
use crate::abap::path::{ME, Step};
use crate::abap::source::declarations::Section;
use crate::abap::source::{BlockKind, Statement, StatementKind};
use crate::adt::SourceUri;
use crate::recording::{At, Recording, StopId};

pub struct Repetition {
    pub source: SourceUri,
    pub name: String,
    pub target: Target,
    /// Each with the place at which it has the value that it was given, if the recording has one.
    pub parameters: Vec<(Parameter, Option<At>)>,
    /// The attributes that it reads, in the same way.
    pub attributes: Vec<(String, Option<At>)>,
    /// Its last stop, if that is at its end.
    pub end: Option<At>,
    /// What its result rests on besides its inputs, each as a sentence.
    pub dependencies: IndexSet<String>,
    /// Whether a statement of it, or a call that the recording lacks, may change the database.
    pub may_change_database: bool,
}

pub enum Target {
    Static {
        class: String,
    },
    /// With the parameters of its constructor.
    Instance {
        class: String,
        constructor: Vec<(Parameter, Option<At>)>,
    },
    Form,
    Function,
}

/// For the call that a frame of a stop is in. It goes through the whole recording, so it blocks.
pub fn repetition(recording: &Recording, at: At) -> Result<Repetition, NoOrigin> {
    let stop = recording.index_of(at.stop).ok_or(NoOrigin::Forgotten(at.stop))?;
    let position = recording.stops[stop].frames.get(at.frame).map(|frame| frame.position()).unwrap_or_default();
    with_timeline(recording, |timeline| timeline.repetition(stop, at)).ok_or(NoOrigin::NoCall(position))
}

fn top_of(stop: StopId) -> At {
    At { stop, frame: 0 }
}

impl Timeline<'_> {
    fn repetition(&self, stop: usize, at: At) -> Option<Repetition> {
        let here = self.execution_in_frame(stop, at.frame)?;
        let (call, statement) = (&self.calls[here.call], self.statement(&here));
        let procedure = call.code.source.procedure_at(statement.first_line())?;
        let start = self.start_of(here.call);

        let mut parameters = Vec::new();
        for parameter in call.procedure.parameters.clone()? {
            // What cannot be changed still has its value, and a present stop has more of it than a past one.
            let is_constant = parameter.section == Section::Importing && !parameter.additions.is_by_value;
            parameters.push((parameter, if is_constant { Some(at) } else { start }));
        }

        let is_function = statement.blocks().any(|block| block.kind == BlockKind::Function);
        let target = match procedure.class.clone() {
            Some(class) if call.object.is_some() || !call.code.is_in_static_method(statement) => {
                Target::Instance { class, constructor: self.construction(here.call, statement) }
            }
            Some(class) => Target::Static { class },
            None if is_function => Target::Function,
            None => Target::Form,
        };

        let last = self.moments[call.last_stop].map(|last| self.statement(&last));
        let is_at_end = last.is_some_and(|last| last.kind().ends_procedure());
        let mut repetition = Repetition {
            source: call.code.source.uri.clone(),
            name: procedure.name.clone(),
            target,
            parameters,
            attributes: Vec::new(),
            end: is_at_end.then(|| top_of(self.recording.stops[call.last_stop].id)),
            dependencies: IndexSet::new(),
            may_change_database: false,
        };
        self.add_surroundings(here.call, &mut repetition);
        Some(repetition)
    }

    fn start_of(&self, call: CallId) -> Option<At> {
        let call = &self.calls[call];
        call.is_whole.then(|| top_of(self.recording.stops[call.first_stop].id))
    }

    fn construction(&self, call: CallId, statement: Statement) -> Vec<(Parameter, Option<At>)> {
        let object = &self.calls[call].object;
        let birth = object.as_ref().and_then(|object| self.births.get(object));
        let start = birth.and_then(|stop| self.start_of(self.moments[*stop]?.call));

        let parameters = self.code(call).constructor_parameters(statement);
        parameters.into_iter().map(|parameter| (parameter, start)).collect()
    }

    /// Goes through the code of the call, and of the recorded calls that it has made.
    fn add_surroundings(&self, call: CallId, repetition: &mut Repetition) {
        let own = &self.calls[call];
        let is_inside = |mut other: CallId| {
            while other != call {
                let Some((site, _)) = self.calls[other].site else { return false };
                other = site.call;
            }
            true
        };
        let inside: Vec<CallId> = (call..self.calls.len()).filter(|other| is_inside(*other)).collect();
        let entered: IndexSet<&str> = inside.iter().map(|id| self.name_of(*id)).collect();

        let (mut procedures, mut attributes) = (IndexSet::new(), IndexSet::new());
        for id in inside {
            let Some(first) = self.moments[self.calls[id].first_stop] else { continue };
            let source = self.code(id).source;
            let Some(procedure) = source.procedure_at(self.statement(&first).first_line()) else { continue };
            if !procedures.insert((&source.uri, procedure.first_line)) {
                continue;
            }

            for statement in source.statements_in(procedure.first_line..=procedure.last_line) {
                repetition.note(statement, &entered);
                for path in statement.flow().variables() {
                    let name = match path.first_step() {
                        Some(Step::Member(name)) if path.root() == ME => name.to_string(),
                        _ => path.root().to_owned(),
                    };
                    let variable = self.variable(&name, &first);
                    match &variable.storage {
                        Storage::Attribute if self.calls[id].object == own.object => drop(attributes.insert(name)),
                        Storage::Static(_) | Storage::Global if !variable.is_constant() => {
                            repetition.dependencies.insert(format!("It uses {name}, which outlives the call."));
                        }
                        _ if SYSTEM_INPUTS.contains(&path.as_str()) => {
                            repetition.dependencies.insert(format!("It reads {path}."));
                        }
                        _ => {}
                    }
                }
            }
        }
        repetition.attributes = attributes.into_iter().map(|name| (name, self.start_of(call))).collect();
    }

    fn name_of(&self, call: CallId) -> &str {
        crate::abap::names::without_interface(&self.recording.stops[self.calls[call].first_stop].top().procedure)
    }
}

/// The system fields that differ from one run to the next.
const SYSTEM_INPUTS: [&str; 6] = ["SY-DATUM", "SY-DATLO", "SY-UZEIT", "SY-UNAME", "SY-LANGU", "SY-MANDT"];

impl Repetition {
    /// `entered` are the procedures whose code is known.
    fn note(&mut self, statement: Statement, entered: &IndexSet<&str>) {
        let (kind, line) = (statement.kind(), statement.first_line());
        if kind == StatementKind::ChangeDatabase || statement.tokens().first().is_some_and(|first| first.is("COMMIT")) {
            self.may_change_database = true;
            self.dependencies.insert(format!("It changes the database in line {line}."));
        } else if kind.is_query() {
            self.dependencies.insert(format!("It reads the database in line {line}."));
        }

        let unknown = statement.flow().calls.iter().filter(|call| !call.may_be_built_in() && !call.name.is_empty());
        for call in unknown.filter(|call| call.name != "CONSTRUCTOR" && !entered.contains(&*call.name)) {
            self.may_change_database = true;
            self.dependencies.insert(format!("It calls {}, which the recording does not show.", call.name));
        }
    }
}
