//! `abapdbg sandbox`: the stand-in system alone.

use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;

use super::{Shared, lifetime};
use crate::config::loopback_address;
use crate::sandbox::{self, CLIENT, Options, PASSWORD, Release, USER};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to listen; loopback only [default: a free port]
    #[arg(long, value_name = "ADDR", value_parser = loopback_address)]
    listen: Option<SocketAddr>,
    /// Delay every answer by this many milliseconds
    #[arg(long, value_name = "MS", default_value_t = 0)]
    latency: u32,
    /// The SAP release to imitate
    #[arg(long, default_value = "7.58")]
    release: Release,
}

pub async fn run(Arguments { listen, latency, release }: Arguments, shared: Shared) -> Result<()> {
    let url = sandbox::start(Options {
        listen,
        source: shared.source,
        writes_back: false,
        latency: Duration::from_millis(latency.into()),
        release,
    })?;

    writeln!(std::io::stdout(), "{url}")?;
    lifetime::report(&format!(
        "this is a sandbox, not an SAP system. Log on to client {CLIENT} as {USER} with the password {PASSWORD}."
    ));
    lifetime::until_the_end(std::future::pending::<Result<()>>()).await.map(drop)
}
