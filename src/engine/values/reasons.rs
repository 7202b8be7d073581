//! Saying why something has no value, and in which frame a name is at home.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::NoValue;
use crate::abap::path::Path;
use crate::engine::{At, Engine, Error, Frame, Node, Result, Stop, Values};

/// Looking into a frame takes two round trips.
const MAX_PROBED_FRAMES: usize = 5;

/// The variable that a reason is about, if this frame does not have it.
fn foreign_name(reason: &NoValue, values: &Values) -> Option<String> {
    let (NoValue::Unknown(path) | NoValue::Unread(path)) = reason else { return None };
    Some(Path::new(path).root().to_owned()).filter(|name| values.find(name).is_none())
}

impl Engine {
    /// The value of one clean name or expression.
    pub async fn value_of(&self, at: At, text: &str) -> Result<Node> {
        let texts = [text.to_owned()];
        let values = self.compute(at, &texts).await?;
        match values.value_of(text) {
            Ok(node) => Ok(node),
            Err(reason) => {
                let message = self.reasons(at, &values, &texts).await?.pop().map(|(_, message)| message);
                Err(Error { message: message.unwrap_or_default(), ..reason.into() })
            }
        }
    }

    /// For each of `texts` that has no value among `values`, why not.
    pub async fn reasons(&self, at: At, values: &Values, texts: &[String]) -> Result<Vec<(String, String)>> {
        let stop = self.stop(at.stop)?;
        let reasons: Vec<_> = texts.iter().filter_map(|text| Some((text, values.reason_for_no_value(text)?))).collect();
        let foreign_names = reasons.iter().filter_map(|(_, reason)| foreign_name(reason, values));
        let homes = self.frames_that_have(at, &stop, foreign_names.collect()).await;

        let mut explained = Vec::new();
        for (text, reason) in reasons {
            let message = match foreign_name(&reason, values).and_then(|name| homes.get_key_value(&name)) {
                Some((name, index)) => {
                    let frame = &stop.frames[*index];
                    let place = format!("{} at {}", frame.procedure, frame.position());
                    format!("{name} belongs to frame {index}, {place}. Choose that frame.")
                }
                None => match reason {
                    NoValue::Unread(path) if self.is_of_old_dump(at.stop) => {
                        format!("SAP did not keep {path} in this dump.")
                    }
                    reason => reason.to_string(),
                },
            };
            explained.push((text.clone(), message));
        }
        Ok(explained)
    }

    /// The nearest other frame that has each of these names, as far as one is found.
    async fn frames_that_have(&self, at: At, stop: &Stop, mut names: Vec<String>) -> HashMap<String, usize> {
        let mut homes = HashMap::new();
        let mut probed = HashSet::new();
        for (index, frame) in stop.frames.iter().enumerate() {
            if names.is_empty() {
                break;
            }
            if index == at.frame || frame.is_system {
                continue;
            }

            let known = stop.values.get(&index).cloned().or_else(|| self.last_values_of_call(stop, index));
            let mut values = known.unwrap_or_default();
            let procedure = (&frame.program, &frame.procedure);
            let may_probe = !self.is_past(at.stop) && probed.len() < MAX_PROBED_FRAMES && !probed.contains(&procedure);
            if may_probe && self.mentions_unread_name(frame, &names, &values).await {
                probed.insert(procedure);
                // If the frame cannot be read, the reason is given without it.
                values = self.evaluate(At { frame: index, ..at }, &names).await.unwrap_or(values);
            }
            homes.extend(names.extract_if(.., |name| values.find(name).is_some()).map(|name| (name, index)));
        }
        homes
    }

    /// A misspelt name is in no source, and so costs no look into a frame.
    async fn mentions_unread_name(&self, frame: &Frame, names: &[String], values: &Values) -> bool {
        let Some(uri) = &frame.source else { return false };
        let Ok(source) = self.repository().source(uri).await else { return false };
        let text = source.text.to_uppercase();
        names.iter().any(|name| values.find(name).is_none() && text.contains(name.as_str()))
    }

    /// What was read when the run last stood in the call that is now this frame.
    fn last_values_of_call(&self, stop: &Stop, frame: usize) -> Option<Arc<Values>> {
        let past = self.past(stop.id).ok()?;
        let found = self.recording(Some(past.run), |recording| {
            let mut earlier = recording.stops.iter().take(past.index).rev();
            let same = earlier.find(|earlier| earlier.frames.len() + frame == stop.frames.len())?;
            if same.is_still_open_in(stop) { same.values.get(&0).cloned() } else { None }
        });
        found.ok()?
    }
}
