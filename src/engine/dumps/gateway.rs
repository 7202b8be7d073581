//! The Gateway's errors of the user who is being debugged, in the shape of dumps.

use super::RecentDumps;
use crate::adt::ErrorKind;
use crate::adt::gateway::{self, Page};
use crate::engine::{Dump, Engine, Error, Frame, Kind, Place, Result};
use crate::secrets::names_a_secret;

/// A system that passes over the filter by user lists everybody's errors, so more are asked for than are wanted.
const SPARE_ERRORS: usize = 50;

impl Engine {
    /// The feed has no positions, so each error takes a request.
    pub async fn gateway_errors(&self, max: usize) -> Result<RecentDumps> {
        Ok(self.latest_of(self.gateway_feed(max + SPARE_ERRORS).await?, max).await)
    }

    async fn gateway_feed(&self, max: usize) -> Result<Vec<Dump>> {
        let user = self.read(|state| state.listener.identity().user.clone());
        let mut answer = self.core.control.call(gateway::errors(Some(&user), max)).await;
        if answer.as_ref().is_err_and(|error| error.status == Some(400)) {
            answer = self.core.control.call(gateway::errors(None, max)).await;
        }

        let mut errors = answer.map_err(|error| match error.kind {
            ErrorKind::NotFound => Error::new(
                Kind::NotFound,
                "This system does not list the Gateway's errors. Transaction /IWFND/ERROR_LOG does.",
            ),
            _ => error.into(),
        })?;
        errors.retain(|error| error.user == user || error.user.is_empty());
        Ok(errors)
    }

    /// With the page as text.
    pub(super) async fn gateway_error(&self, known: Dump) -> Result<(Dump, String)> {
        let page = self.core.control.call(gateway::page(&known.id)).await?;
        let has_secret_in_path = self.note_secrets_on(&page);

        // A breakpoint is of most use in the user's own code, also where that has called on SAP's to raise.
        let is_own = |place: &&Place| !Frame { source: Some(place.source.clone()), ..Frame::default() }.is_saps();
        let place = page.places.iter().find(is_own).or(page.places.first()).cloned();
        let said = page.facts.iter().find(|(label, _)| label == "ERROR_INFO").map(|(_, text)| text.clone());

        let text = if known.text.is_empty() { said.unwrap_or_default() } else { known.text.clone() };
        let path = page.path.filter(|_| !has_secret_in_path);
        Ok((Dump { place, exception: page.exception, path, text, ..known }, page.text))
    }

    /// Tells whether its path has one.
    fn note_secrets_on(&self, page: &Page) -> bool {
        let facts = page.facts.iter().map(|(label, value)| (label.clone(), value.as_str()));
        for (_, value) in facts.chain(page.parameters()).filter(|(name, _)| names_a_secret(name)) {
            self.traffic().secrets.note(value);
        }
        page.parameters().any(|(name, _)| names_a_secret(&name) && !name.ends_with("skiptoken"))
    }
}
