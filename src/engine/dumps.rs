//! The runtime errors of the user who is being debugged.

use futures_util::StreamExt;

use super::error::typed;
use super::{Dump, Engine, Result};
use crate::adt::dumps;

/// The clocks of this machine and the system may differ by this much.
const CLOCK_SKEW: jiff::SignedDuration = jiff::SignedDuration::from_secs(10);
const PARALLEL_REQUESTS: usize = 4;

impl Engine {
    /// Newest first. The feed has no positions, so each dump takes a request.
    pub async fn dumps(&self, max: usize) -> Result<Vec<Dump>> {
        let user = self.read(|state| state.identity.user.clone());
        let listed = self.core.control.call(dumps::list(&user, max)).await?;
        let detailed = futures_util::stream::iter(listed)
            .take(max)
            .map(|dump| async { self.core.control.call(dumps::detail(dump.clone())).await.unwrap_or(dump) });
        Ok(detailed.buffered(PARALLEL_REQUESTS).collect().await)
    }

    /// With the whole text, as transaction ST22 shows it.
    pub async fn dump(&self, id: &str) -> Result<(Dump, String)> {
        let known = Dump { id: typed("dump id", id, 200).map(|_| id.to_owned())?, ..Dump::default() };
        Ok(tokio::try_join!(
            self.core.control.call(dumps::detail(known)),
            self.core.control.call(dumps::formatted(id))
        )?)
    }

    pub(super) async fn dump_since(&self, start: jiff::Timestamp) -> Option<Dump> {
        let earlier = self.read(|state| state.earlier_dump.clone());
        let newest = self.dumps(1).await.ok()?.pop().filter(|newest| Some(&newest.id) != earlier.as_ref())?;
        (newest.time.parse::<jiff::Timestamp>().ok()?.duration_since(start) > -CLOCK_SKEW).then_some(newest)
    }
}
