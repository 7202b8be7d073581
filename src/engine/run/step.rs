//! The ways to move a run, and where to go on when a breakpoint on the way does not count.

use super::Stop;
use crate::engine::SourceUri;

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Into,
    Over,
    Out,
    Continue,
    RunTo(SourceUri, u32),
    JumpTo(SourceUri, u32),
}

impl std::fmt::Display for Step {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Into => write!(out, "step into"),
            Self::Over => write!(out, "step over"),
            Self::Out => write!(out, "step out"),
            Self::Continue => write!(out, "continue"),
            Self::RunTo(_, line) => write!(out, "run to line {line}"),
            Self::JumpTo(_, line) => write!(out, "jump to line {line}"),
        }
    }
}

impl Step {
    /// How to go on from `here` towards the goal of this step, which began with `start_depth` frames on the stack.
    /// `None` if the goal has been reached.
    pub(super) fn onward(&self, start_depth: usize, here: &Stop) -> Option<Self> {
        match self {
            Self::Over => (here.frames.len() > start_depth).then_some(Self::Out),
            Self::Out => (here.frames.len() >= start_depth).then_some(Self::Out),
            Self::RunTo(source, line) => (!here.top().is_at(source, *line)).then(|| self.clone()),
            Self::Continue => Some(Self::Continue),
            Self::Into | Self::JumpTo(..) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Frame;

    #[test]
    fn a_passed_breakpoint_leads_on_to_the_goal_and_no_further() {
        let source = SourceUri::parse("/sap/bc/adt/programs/programs/z").unwrap();
        let frame = std::sync::Arc::new(Frame { source: Some(source.clone()), line: 7, ..Frame::default() });
        let at_depth = |depth| Stop { frames: vec![frame.clone(); depth], ..Stop::default() };
        let cases = [
            (Step::Over, 3, Some(Step::Out)),
            (Step::Over, 2, None),
            (Step::Out, 2, Some(Step::Out)),
            (Step::Out, 1, None),
            (Step::Into, 3, None),
            (Step::Continue, 1, Some(Step::Continue)),
            (Step::RunTo(source.clone(), 8), 2, Some(Step::RunTo(source.clone(), 8))),
            (Step::RunTo(source.clone(), 7), 3, None),
            (Step::JumpTo(source, 8), 2, None),
        ];
        for (step, depth, expected) in cases {
            assert_eq!(step.onward(2, &at_depth(depth)), expected, "{step} at depth {depth}");
        }
    }
}
