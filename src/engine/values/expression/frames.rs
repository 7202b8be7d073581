//! Saying why something has no value, and in which frame a name is at home.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Expression, NoValue, tree_of};
use crate::engine::{At, Engine, Error, Node, Result, Stop, Values};

/// Looking into a frame takes two round trips.
const MAX_PROBED_FRAMES: usize = 5;

/// The variable that a path starts from.
fn root(path: &str) -> &str {
    path.split(['-', '[']).next().unwrap_or(path)
}

/// A name that SAP has not known may be a row past the end, or lie behind an initial reference.
fn reason_in(values: &Values, text: &str) -> Option<NoValue> {
    let reason = values.value_of(text).err()?;
    if let Some(expression) = Expression::parse(text) {
        return expression.evaluate(&Values::default()).mistake.or(Some(reason));
    }
    let Some(tree) = tree_of(text) else {
        let has_operator = text.contains(['*', '/', '+', '(']) && !text.starts_with(['{', '(']);
        let advice = format!("SAP knows no variable {text}. In an expression, put blanks around each operator.");
        return Some(if has_operator && values.is_unknown(text) { NoValue::Invalid(advice) } else { reason });
    };
    match (Expression { text: text.into(), tree: Ok(tree) }).node(values) {
        Err(fault @ NoValue::Fault(_)) => Some(fault),
        _ => Some(reason),
    }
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
        let reasons: Vec<_> = texts.iter().filter_map(|text| Some((text, reason_in(values, text)?))).collect();
        let stranger = |reason: &NoValue| match reason {
            NoValue::Unknown(name) | NoValue::Unread(name) if values.find(root(name)).is_none() => {
                Some(root(name).to_owned())
            }
            _ => None,
        };
        let homes = self.homes(at, &stop, reasons.iter().filter_map(|(_, reason)| stranger(reason)).collect()).await;
        let mut explained = Vec::new();
        for (text, reason) in reasons {
            let name = stranger(&reason);
            let message = match homes.iter().find(|(known, _)| Some(known) == name.as_ref()) {
                Some((name, index)) => {
                    let frame = &stop.frames[*index];
                    format!(
                        "{name} belongs to frame {index}, {} at {}. Choose that frame.",
                        frame.procedure,
                        frame.position()
                    )
                }
                None => reason.to_string(),
            };
            explained.push((text.clone(), message));
        }
        Ok(explained)
    }

    /// The nearest other frame that has each of these names, as far as one is found.
    async fn homes(&self, at: At, stop: &Stop, mut names: Vec<String>) -> Vec<(String, usize)> {
        let mut homes = Vec::new();
        let mut probed = HashSet::new();
        for (index, frame) in
            stop.frames.iter().enumerate().filter(|(index, frame)| *index != at.frame && !frame.is_system)
        {
            if names.is_empty() {
                break;
            }
            let mut values = stop.values.get(&index).cloned().or_else(|| self.last_values_of_call(stop, index));
            let has = |values: &Option<Arc<Values>>, name: &str| {
                values.as_ref().is_some_and(|values| values.find(name).is_some())
            };
            let may_probe = !self.is_past(at.stop) && probed.len() < MAX_PROBED_FRAMES;
            if may_probe
                && let Some(uri) = &frame.source
                && !probed.contains(&(&frame.program, &frame.procedure))
                && let Ok(source) = self.source(uri).await
            {
                // A misspelt name is in no source, and so costs no look into a frame.
                let text = source.text.to_uppercase();
                if names.iter().any(|name| !has(&values, name) && text.contains(name.as_str())) {
                    probed.insert((&frame.program, &frame.procedure));
                    // The reason stands without the hint.
                    values = self.evaluate(At { frame: index, ..at }, &names).await.ok().or(values);
                }
            }
            homes.extend(names.extract_if(.., |name| has(&values, name)).map(|name| (name, index)));
        }
        homes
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
