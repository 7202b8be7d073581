//! Runs: starting one, attaching to it, moving it, reading its stops, and letting it go.

mod arming;
mod attach;
mod batches;
mod consent;
mod expressions;
mod frames;
mod globals;
mod hits;
mod http;
mod inputs;
mod launch;
mod launches;
mod leaping;
mod left_out;
mod list;
mod moving;
mod preparing;
mod reading;
mod release;
mod results;
mod secrets;
mod session;
mod settling;
mod skipping;
mod spare;
mod starts;
mod step;
mod structures;
mod trace;
mod traced;
mod trigger;
mod unshown;

pub use consent::Occasion;
pub use http::HttpCall;
pub use launch::Launcher;
pub use launches::{Launch, Launches};
pub use list::{Ending, Run, Runs};
pub use session::{RunSession, Sessions};
pub use starts::{Beginning, BrowserStart, InputField, Inputs, Runnable};
pub use step::Step;
pub use trace::{MAX_STEPS, Plan, Trace, TraceEnd, Traced, Until};
pub use traced::TracedLaunch;
pub use trigger::POST_MORTEM_PATIENCE;
pub use unshown::Comparison;

pub use crate::recording::{Frame, Reason, RunId, Stop, StopId};
