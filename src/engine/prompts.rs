//! The file that keeps what was entered at a front end's prompts. The front end decides what is fit for it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::Engine;
use crate::config::Store;

const MAX_LINES: usize = 200;

/// Lines by the name of their list, the oldest first.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct EnteredLines {
    lists: BTreeMap<String, Vec<String>>,
}

impl EnteredLines {
    pub fn of(&self, list: &str) -> &[String] {
        self.lists.get(list).map_or(&[], Vec::as_slice)
    }

    /// A line that is there already moves to the end.
    pub fn push(&mut self, list: &str, line: String) {
        let lines = self.lists.entry(list.into()).or_default();
        lines.retain(|known| *known != line);
        lines.push(line);
        lines.drain(..lines.len().saturating_sub(MAX_LINES));
    }

    pub fn append(&mut self, later: Self) {
        for (list, lines) in later.lists {
            for line in lines {
                self.push(&list, line);
            }
        }
    }
}

#[derive(Default)]
pub struct PromptSaver {
    /// The next write takes all of these, so they keep their order whichever thread comes first.
    unsaved: Mutex<EnteredLines>,
    has_warned: AtomicBool,
}

impl Engine {
    fn prompt_store(&self) -> Option<Store> {
        self.core.setup.keeps_state.then(|| self.store().beside("prompts"))
    }

    /// Reads the file, so it blocks.
    pub fn saved_prompts(&self) -> EnteredLines {
        let Some(store) = self.prompt_store() else { return EnteredLines::default() };
        match store.load() {
            Ok((lines, None)) => return lines,
            Ok((_, Some(damage))) => self.warn(format!("The history of the prompts is empty now. {damage}")),
            Err(error) => self.warn_of_prompts(&error),
        }
        EnteredLines::default()
    }

    /// Saves on another thread, and keeps what other instances have saved.
    pub fn save_prompt(&self, list: &str, line: String) {
        let Some(store) = self.prompt_store() else { return };
        self.core.prompts.unsaved.lock().push(list, line);
        self.on_another_thread(move |engine| {
            let take_unsaved = || std::mem::take(&mut *engine.core.prompts.unsaved.lock());
            if let Err(error) = store.update(|saved: &mut EnteredLines| saved.append(take_unsaved())) {
                engine.warn_of_prompts(&error);
            }
        });
    }

    fn warn_of_prompts(&self, error: &anyhow::Error) {
        if !self.core.prompts.has_warned.swap(true, Ordering::Relaxed) {
            self.warn(format!("The history of the prompts will not survive a restart: {error:#}."));
        }
    }
}
