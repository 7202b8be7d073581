//! The node of a field of `SY`: the statement or the loop that has set it.

use super::reads::{Inputs, Read};
use super::timeline::{Execution, Timeline};
use super::tree::{Builder, Question};
use super::{Concern, Origin};

/// Code looks at such a field soon after it was set.
const MAX_STOPS_BACK: usize = 500;

impl Builder<'_, '_> {
    pub fn system_field(&self, node: &mut Origin, read: &Read) -> Vec<Question> {
        let timeline = self.timeline;
        let field = node.name.clone();
        let pass = timeline
            .passes_from(read.by.pass)
            .find(|pass| timeline.statement(&pass.head).block().and_then(|block| block.kind.counter()) == Some(&field));

        let since = pass.map_or(timeline.stretch_start(read.by.stop), |pass| pass.begun_after + 1);
        if let Some(setter) = timeline.setter_of(&field, since, &read.by) {
            self.place_at(node, &setter);
            let mut inputs = Inputs::default();
            timeline.add_inputs(&timeline.flow(&setter).input.clone().computed(), &[], &setter, &mut inputs);
            // What a call did is no input of its `sy-subrc`.
            inputs.unrecorded.clear();
            return self.questions(node, inputs, &setter, None);
        }

        match pass {
            Some(pass) => self.place_at(node, &pass.head),
            None => node.remark("The system sets it.", Concern::None),
        }
        Vec::new()
    }
}

impl Timeline<'_> {
    /// The last statement from the stop `since` on that sets the field, or across which it has changed.
    fn setter_of(&self, field: &str, since: usize, by: &Execution) -> Option<Execution> {
        let now = self.system_value(field, by.stop);
        for stop in (since..by.stop).rev().take(MAX_STOPS_BACK) {
            let Some(at) = self.moments[stop] else { continue };
            let statement = self.statement(&at);
            let has_changed =
                field == "SY-SUBRC" && now.zip(self.system_value(field, stop)).is_some_and(|(a, b)| a != b);
            if !has_changed && !statement.sets_system_field(field) {
                continue;
            }

            // The end of a loop stands for its head.
            let own_pass = self
                .passes_from(at.pass)
                .next()
                .filter(|_| statement.closed_block().is_some_and(|block| block.kind.is_loop()));
            return Some(own_pass.map_or(at, |pass| pass.head));
        }
        None
    }

    fn system_value(&self, name: &str, stop: usize) -> Option<&str> {
        Some(&self.recording.stops[stop].values.get(&0)?.answer_to(name)?.value)
    }
}
