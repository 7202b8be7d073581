//! A server of somebody else's, which lives as long as its test.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use crate::support::eventually;

/// Servers are installed in folders that only root has in its path.
const PATH: &str = "/usr/sbin:/usr/bin:/sbin:/bin";

pub struct Daemon(Child);

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub fn program(name: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(name);
    command.args(arguments).env_clear().env("PATH", PATH).stdin(Stdio::null()).stdout(Stdio::null());
    command
}

impl Daemon {
    /// Returns when it listens on the port.
    pub fn start(command: &mut Command, port: u16) -> Self {
        let name = format!("{:?}", command.get_program());
        let mut daemon = Self(command.spawn().unwrap_or_else(|error| panic!("{name}: {error}. .ci/run installs it")));
        eventually(
            || format!("{name} to listen"),
            || {
                assert_eq!(daemon.0.try_wait().unwrap(), None, "{name} has ended");
                TcpStream::connect(("127.0.0.1", port)).ok()
            },
        );
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        drop(self.0.kill());
        drop(self.0.wait());
    }
}
