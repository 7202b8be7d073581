//! Starting tasks. tokio's task code is compiled again for each type of job, so every job is boxed into one type here.
#![expect(clippy::disallowed_methods, reason = "this is the one place that calls them")]

use futures_util::FutureExt;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

/// What a job has come to. It fails only if the job has panicked or the program is ending. The job goes on without it.
pub type Outcome<T> = oneshot::Receiver<T>;

pub fn spawn(job: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    tokio::spawn(job.boxed())
}

pub fn spawn_with_outcome<T: Send + 'static>(job: impl Future<Output = T> + Send + 'static) -> Outcome<T> {
    let (sender, outcome) = oneshot::channel();
    let job = job.boxed();
    spawn(async move { drop(sender.send(job.await)) });
    outcome
}

/// For work that would hold up other tasks: on the disk, on the processor, or waiting for the person.
pub fn spawn_blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Outcome<T> {
    let (sender, outcome) = oneshot::channel();
    let work: Box<dyn FnOnce() + Send> = Box::new(move || drop(sender.send(work())));
    tokio::task::spawn_blocking(work);
    outcome
}
