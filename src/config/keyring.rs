//! The operating system's store for secrets.

use anyhow::Result;
use keyring_core::Entry;
use secrecy::{ExposeSecret, SecretString};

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

    #[cfg(feature = "keyring")]
    fn entry(&self) -> keyring_core::Result<Entry> {
        #[cfg(target_os = "macos")]
        use apple_native_keyring_store::keychain::Store;
        #[cfg(all(unix, not(target_os = "macos")))]
        use dbus_secret_service_keyring_store::Store;
        use keyring_core::api::CredentialStoreApi;
        #[cfg(windows)]
        use windows_native_keyring_store::Store;

        Store::new()?.build("abapdbg", &self.0, None)
    }

    /// With no store built in, this fails as on a machine that has none.
    #[cfg(not(feature = "keyring"))]
    fn entry(&self) -> keyring_core::Result<Entry> {
        Entry::new("abapdbg", &self.0)
    }
}
