//! Who the owner is, settled by file locks. A lock ends with its process, so no file can be stale.

use std::fs::{File, TryLockError};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::config::{Store, write_private};

const VERSION: u32 = 1;
pub const ADDRESS_FILE: &str = "owner.json";

/// How to reach the owner.
#[derive(Clone, Serialize, Deserialize)]
pub struct Address {
    version: u32,
    pub socket: SocketAddr,
    /// The owner greets with this, so that no other program that has got its port is taken for it.
    pub instance: String,
    pub token: String,
    pub process: Option<u32>,
    pub has_screen: bool,
    /// For an owner without a screen, its `Profile::logon_key`.
    pub logon: String,
}

/// Makes its holder the owner.
pub struct OwnerLock {
    pub address: Address,
    path: PathBuf,
    _lock: File,
}

pub enum Found {
    /// The owner's lock was free, and is now ours.
    Taken(OwnerLock, TcpListener),
    Owner(Address),
    /// A screen is about to take the owner's lock, or the owner is leaving it.
    Changing,
    /// The owner is an abapdbg of another version.
    Incompatible,
    Nobody,
}

/// What the caller wants of the owner's lock, if it is free.
#[derive(Clone, Copy, PartialEq)]
pub enum Claim<'a> {
    None,
    /// With the `Profile::logon_key`.
    Headless(&'a str),
    /// Only for the screen that holds the `ScreenLock`.
    Screen,
}

/// The first screen on a system holds this, and no other process takes the owner's lock meanwhile.
pub struct ScreenLock {
    _lock: File,
}

/// Looking at a lock takes it for a moment, so processes look in turn.
fn take_turn(store: &Store) -> Result<File> {
    let turn = store.lock_file("turn")?;
    turn.lock()?;
    Ok(turn)
}

/// `None` if another process holds it.
fn try_lock(store: &Store, name: &str) -> Result<Option<File>> {
    let file = store.lock_file(name)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// Fails if the state folder cannot be written.
pub fn find(store: &Store, claim: Claim) -> Result<Found> {
    let _turn = take_turn(store)?;
    let path = store.path(ADDRESS_FILE);
    let Some(lock) = try_lock(store, "owner")? else {
        let Ok(bytes) = std::fs::read(&path) else { return Ok(Found::Changing) };
        return Ok(match serde_json::from_slice::<Address>(&bytes) {
            Ok(address) if address.version == VERSION && address.socket.ip().is_loopback() => Found::Owner(address),
            _ => Found::Incompatible,
        });
    };

    if claim == Claim::None {
        return Ok(Found::Nobody);
    }
    if matches!(claim, Claim::Headless(_)) && try_lock(store, "screen")?.is_none() {
        return Ok(Found::Changing);
    }

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let address = Address {
        version: VERSION,
        socket: listener.local_addr()?,
        instance: Uuid::new_v4().to_string(),
        token: Uuid::new_v4().to_string(),
        process: Some(std::process::id()),
        has_screen: claim == Claim::Screen,
        logon: if let Claim::Headless(logon) = claim { logon.into() } else { String::new() },
    };

    // A killed owner leaves its file, and ext4 makes a rename onto a file wait for the disk.
    drop(std::fs::remove_file(&path));
    write_private(&path, &serde_json::to_vec(&address)?)?;
    Ok(Found::Taken(OwnerLock { address, path, _lock: lock }, listener))
}

impl Drop for OwnerLock {
    fn drop(&mut self) {
        // A file that stays is never read, since its lock is free.
        drop(std::fs::remove_file(&self.path));
    }
}

impl ScreenLock {
    /// `None` if another screen is open.
    pub fn try_take(store: &Store) -> Result<Option<Self>> {
        let _turn = take_turn(store)?;
        Ok(try_lock(store, "screen")?.map(|lock| Self { _lock: lock }))
    }

    /// Returns when the screens before this one have closed.
    pub async fn take(store: &Store) -> Result<Self> {
        let file = store.lock_file("screen")?;
        let (sender, receiver) = tokio::sync::oneshot::channel();
        // If nobody waits any more, dropping the file gives the lock back.
        std::thread::spawn(move || drop(sender.send(file.lock().map(|()| Self { _lock: file }))));
        Ok(receiver.await??)
    }
}
