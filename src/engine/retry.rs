//! Trying again while the system is out of reach.

use std::time::Duration;

use crate::adt::{self, ErrorKind};

/// So many tries take about ten minutes, which is how long SAP keeps a run whose debugger is silent.
pub const PATIENT_TRIES: usize = 65;

/// The pauses between the tries of something that may work again soon.
pub fn back_off() -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(Duration::from_millis(50)), |pause| Some((*pause * 2).min(Duration::from_secs(10))))
}

/// Only for a request that may be sent twice.
pub async fn patiently<T, Try: Future<Output = adt::Result<T>>>(
    tries: usize,
    attempt: impl Fn() -> Try,
) -> adt::Result<T> {
    for pause in back_off().take(tries - 1) {
        match attempt().await {
            Err(error) if error.is_passing() && error.kind != ErrorKind::SessionLost => tokio::time::sleep(pause).await,
            outcome => return outcome,
        }
    }
    attempt().await
}
