//! The operating system's store for secrets.

use anyhow::Result;
#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
#[cfg(all(unix, not(target_os = "macos")))]
use dbus_secret_service_keyring_store::Store;
use keyring_core::Entry;
use keyring_core::api::CredentialStoreApi;
use secrecy::{ExposeSecret, SecretString};
#[cfg(windows)]
use windows_native_keyring_store::Store;

use super::Profile;

/// One system's entry. Its calls block.
#[derive(Clone)]
pub struct Keyring(String);

impl Keyring {
    /// The entry is named by address and method, so that a secret cannot be sent to a system that it was not given for.
    pub fn of(profile: &Profile) -> Self {
        Self(format!("{} {:?} {}", profile.url.scheme(), profile.auth, profile.key()))
    }

    /// A keyring that cannot be read counts as empty, since many machines have none.
    pub fn get(&self) -> Option<SecretString> {
        self.entry().and_then(|entry| entry.get_password()).ok().map(Into::into)
    }

    pub fn set(&self, secret: &SecretString) -> Result<()> {
        Ok(self.entry()?.set_password(secret.expose_secret())?)
    }

    fn entry(&self) -> keyring_core::Result<Entry> {
        Store::new()?.build("abapdbg", &self.0, None)
    }
}
