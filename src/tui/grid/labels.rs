//! What the dictionary says about the cursor's column. No key waits for it, and it is left out if it cannot be had.

use std::collections::HashMap;

use super::{Grid, Grids};
use crate::engine::{Engine, FieldInfo};
use crate::tui::context::Context;

/// A column is known by its names in the dictionary, which outlive the table of one stop.
#[derive(Default)]
pub(super) struct Labels {
    known: HashMap<Vec<String>, Option<FieldInfo>>,
    /// One column is asked for at a time, so that those which the cursor only passes cost nothing.
    asked: Option<Vec<String>>,
}

async fn first_known(engine: Engine, names: &[String]) -> Option<FieldInfo> {
    for name in names {
        // The rows are of use without a label, so a failure is not worth a message. The traffic pane has it.
        if let Ok(Some(info)) = engine.repository().field_info(name).await {
            return Some(info);
        }
    }
    None
}

impl Grid {
    fn dictionary_names(&self) -> Option<Vec<String>> {
        Some(self.table.as_ref()?.dictionary_names(self.selected_column()?))
    }

    pub(super) fn load_label(&mut self, cx: &Context) {
        let Some(names) = self.dictionary_names() else { return };
        if self.labels.asked.is_some() || self.labels.known.contains_key(&names) {
            return;
        }

        self.labels.asked = Some(names.clone());
        cx.spawn(
            |engine| async move { (first_known(engine, &names).await, names) },
            |grids: &mut Grids, _, (info, names)| {
                for Grid { labels, .. } in &mut grids.stack {
                    if labels.asked.take_if(|asked| *asked == names).is_some() {
                        labels.known.insert(names.clone(), info.clone());
                    }
                }
            },
        );
    }

    /// Such as `Debit or credit: S = Debit`, for the cell under the cursor.
    pub(super) fn label(&self) -> Option<String> {
        let info = self.labels.known.get(&self.dictionary_names()?)?.as_ref()?;
        let mut parts = Vec::new();
        if !info.label.is_empty() {
            parts.push(info.label.clone());
        }

        if let Some(value) = self.selected_text()
            && let Some(text) = info.text_of(value)
        {
            parts.push(format!("{} = {text}", if value.is_empty() { "(blank)" } else { value }));
        }
        (!parts.is_empty()).then(|| parts.join(": "))
    }
}
