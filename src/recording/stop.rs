//! One stop of a run: why, where, and the values that have been read there.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Change, Values, bytes_of_text};
use crate::adt::dumps::Dump;
use crate::adt::{Place, SourceUri};

/// SAP does not mark these as system programs, though they only carry the request to the user's code.
const FRAMEWORK: [&str; 9] = [
    "CL_OO_ADT_",
    "CL_ADT_",
    "CL_REST_",
    "CL_HTTP_",
    "CL_AUNIT_",
    "CL_SEDI_ADT_",
    "SAPMHTTP",
    "SAPLHTTP_RUNTIME",
    "SAPLSAUNIT_",
];

/// The namespaces of SAP's that a customer's run often passes through. Any other may be a customer's or a partner's.
const SAP_NAMESPACES: [&str; 16] = [
    "/1BCDWB/", "/1WDA/", "/AIF/", "/BOBF/", "/BOFU/", "/IWBEP/", "/IWCOR/", "/IWFND/", "/SAPAPO/", "/SCMB/",
    "/SCMTMS/", "/SCWM/", "/SDF/", "/SPE/", "/UI2/", "/UI5/",
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub struct RunId(pub u32);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BreakpointId(pub u32);

/// One frame of one stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct At {
    pub stop: StopId,
    pub frame: usize,
}

/// Never reused.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StopId(pub u64);

impl std::fmt::Display for StopId {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    #[default]
    Step,
    /// `None` for one that is not ours, such as a BREAK-POINT statement.
    Breakpoint(Option<BreakpointId>),
    /// Holds the class that was raised, or the breakpoint's if SAP does not say.
    Exception(String),
    /// These two hold the breakpoint's target.
    Statement(String),
    Message(String),
    BrokenCondition(String),
    Watchpoint(Change),
    Dump,
    /// The answer to the move was lost, and the position was read afresh.
    Recovered,
}

impl Reason {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Breakpoint(_) | Self::BrokenCondition(_) => "breakpoint",
            Self::Exception(_) => "exception",
            Self::Statement(_) => "statement",
            Self::Message(_) => "message",
            Self::Watchpoint(_) => "watchpoint",
            Self::Dump => "dump",
            Self::Recovered => "recovered",
        }
    }

    pub fn detail(&self) -> Option<String> {
        match self {
            Self::Exception(target) | Self::Statement(target) | Self::Message(target) => Some(target.clone()),
            Self::BrokenCondition(condition) => Some(format!("SAP cannot evaluate the condition {condition}")),
            Self::Watchpoint(Change { name, old, value }) if old == value => {
                Some(format!("{name}: the content of {value}"))
            }
            Self::Watchpoint(Change { name, old, value }) => Some(format!("{name}: {old} → {value}")),
            Self::Recovered => Some("the answer to the step was lost; this is where the run stands".into()),
            Self::Step | Self::Breakpoint(_) | Self::Dump => None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// `None` for a frame with no text source, such as a screen's.
    pub source: Option<SourceUri>,
    /// 0 if it is not known.
    pub line: u32,
    /// In place of `line`, where that would have cost fetching the source of a system program. See `Engine::located`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unresolved: Option<crate::adt::Position>,
    /// For a frame whose line in its source is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub technical: Option<TechnicalPosition>,
    pub procedure: String,
    pub program: String,
    pub is_system: bool,
}

/// Where SAP's kernel says that a frame stands.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TechnicalPosition {
    /// Such as `ZCL_A=====CM003`, or the number of a screen.
    pub include: String,
    pub line: u32,
}

impl Frame {
    pub fn is_framework(program: &str) -> bool {
        FRAMEWORK.iter().any(|prefix| program.starts_with(prefix))
    }

    /// Whether the code is SAP's, going by its name. The form exits of SAP's programs, such as `MV45AFZZ`, are not.
    pub fn is_saps(&self) -> bool {
        let name = self.object();
        if self.is_system {
            return true;
        }
        if name.starts_with('/') {
            return SAP_NAMESPACES.iter().any(|namespace| name.starts_with(namespace));
        }

        let program = self.program.trim_start_matches("SAPL").trim_start_matches("SAPM");
        let is_exit = self.procedure.starts_with("USEREXIT_");
        !(name.starts_with(['Y', 'Z']) || program.starts_with(['Y', 'Z']) || is_exit)
    }

    pub fn object(&self) -> &str {
        self.source.as_ref().map_or(self.program.split('=').next().unwrap_or_default(), SourceUri::name)
    }

    pub fn position(&self) -> String {
        match (&self.source, &self.technical) {
            (Some(source), _) if self.line > 0 => format!("{}:{}", source.title(), self.line),
            (_, Some(TechnicalPosition { include, line })) => {
                let own_part = include.rsplit('=').next().filter(|part| *part != self.object()).unwrap_or_default();
                format!("{}:{line}", format!("{} {own_part}", self.object()).trim())
            }
            _ => self.object().into(),
        }
    }

    pub fn is_at(&self, source: &SourceUri, line: u32) -> bool {
        self.line == line && self.source.as_ref() == Some(source)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Stop {
    pub id: StopId,
    pub reason: Reason,
    /// Whether a step into, over or out has led here, and no continue.
    pub is_single_step: bool,
    /// Whether that was a step into, which leaves out no call that can be seen.
    pub is_step_into: bool,
    /// Whether a trace has skipped passes of a loop to come here.
    pub is_leap: bool,
    /// Innermost first, and never empty.
    pub frames: Vec<Arc<Frame>>,
    /// By frame.
    pub values: BTreeMap<usize, Arc<Values>>,
    /// The stop before this one in the same call of the procedure, and what differs from it.
    pub compared_with: Option<StopId>,
    pub changed: Vec<Change>,
    /// The line that made a watchpoint's change, which SAP reports only at the next one.
    pub changed_at: Option<u32>,
    /// At an exception stop, where it was raised. The stop itself may be at the CATCH.
    pub raised_at: Option<(SourceUri, u32)>,
    /// Rises when a value is written.
    pub revision: u32,
    /// The values that were changed by hand here.
    pub written: Vec<Change>,
}

impl Stop {
    pub fn top(&self) -> &Frame {
        &self.frames[0]
    }

    /// Notes what differs from the last stop in the same call.
    pub fn compare_with(&mut self, earlier: &Stop) {
        // With one of the two unread, "nothing has changed" would be a guess.
        if let (Some(values), Some(before)) = (self.values.get(&0), earlier.values.get(&0))
            && values.is_read()
            && before.is_read()
        {
            self.changed = values.changes_since(before);
            self.compared_with = Some(earlier.id);
        }
    }

    /// Lets go of the copies of what `earlier` holds too, so that a history of stops stays small.
    pub fn share_with(&mut self, earlier: &Stop) {
        if let (Some(values), Some(before)) = (self.values.get_mut(&0), earlier.values.get(&0)) {
            Arc::make_mut(values).share_with(before);
        }
        for (frame, before) in self.frames.iter_mut().rev().zip(earlier.frames.iter().rev()) {
            if frame == before {
                *frame = before.clone();
            }
        }
    }

    /// Roughly how much memory it takes, without what it shares with `previous`.
    pub fn bytes_beyond(&self, previous: Option<&Stop>) -> usize {
        let mut bytes = 800 + 8 * self.frames.len();
        let mut earlier_frames = previous.into_iter().flat_map(|previous| previous.frames.iter().rev());
        for frame in self.frames.iter().rev() {
            if !earlier_frames.next().is_some_and(|earlier| Arc::ptr_eq(earlier, frame)) {
                bytes += 500;
            }
        }
        for change in &self.changed {
            bytes += 200 + change.name.len() + bytes_of_text(&change.old) + bytes_of_text(&change.value);
        }
        for (frame, values) in &self.values {
            bytes += values.bytes_beyond(previous.and_then(|previous| previous.values.get(frame)).map(Arc::as_ref));
        }
        bytes
    }

    /// What a post-mortem tells of its dump by itself.
    pub fn bare_dump(&self) -> Dump {
        let place = self.top().source.as_ref().and_then(|source| Place::parse(&source.at(self.top().line)));
        Dump { error: "Runtime error".into(), place, ..Dump::default() }
    }

    pub fn change_of(&self, path: &str) -> Option<&Change> {
        self.changed.iter().find(|change| change.name == path)
    }

    /// Whether the call that `self` is in is still on the stack of `later`.
    pub fn is_still_open_in(&self, later: &Stop) -> bool {
        let Some(frames) = later.frames.len().checked_sub(self.frames.len()).map(|skip| &later.frames[skip..]) else {
            return false;
        };
        frames[0].procedure == self.top().procedure
            && frames[0].program == self.top().program
            && frames[1..] == self.frames[1..]
    }
}
