//! A Kerberos domain: MIT's KDC, and Apache with mod_auth_gssapi in front of a sandbox.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use base64::prelude::*;

use crate::daemon::{Daemon, free_port, program};
use crate::support::*;

/// When the server wants a ticket.
#[derive(Clone, Copy, PartialEq)]
pub enum Asks {
    /// As SAP does: its session cookie counts from then on.
    AtLogon,
    /// As a proxy in front of SAP may.
    EachTime,
}

pub struct Domain {
    pub url: String,
    _daemons: Vec<Daemon>,
    folder: User,
}

fn krb5_conf(folder: &str, port: u16, clock_skew: u32) -> String {
    format!(
        "[libdefaults]\ndefault_realm = EXAMPLE.TEST\ndns_lookup_kdc = false\ndns_lookup_realm = false\nrdns = false\n\
         clockskew = {clock_skew}\ndns_canonicalize_hostname = false\nqualify_shortname = \"\"\n\
         [realms]\nEXAMPLE.TEST = {{\nkdc = 127.0.0.1:{port}\nkdc_listen = 127.0.0.1:{port}\n\
         kdc_tcp_listen = 127.0.0.1:{port}\ndatabase_name = {folder}/principals\nkey_stash_file = {folder}/stash\n}}\n\
         [logging]\nkdc = FILE:{folder}/kdc.log\n"
    )
}

/// The sandbox knows only passwords, so Apache gives it one in place of the ticket that it has checked.
fn httpd_conf(folder: &str, port: u16, upstream: &str, asks: Asks) -> String {
    let mut modules = String::new();
    for name in ["mpm_event", "authn_core", "authz_core", "authz_user", "auth_gssapi", "headers", "proxy", "proxy_http"]
    {
        modules += &format!("LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n");
    }
    let has_session = "%{HTTP_COOKIE} =~ /SAP_SESSIONID/";
    let is_let_in = if asks == Asks::AtLogon { has_session } else { "false" };
    let password = BASE64_STANDARD.encode("developer:sandbox");
    format!(
        "{modules}ServerName localhost\nListen 127.0.0.1:{port}\nUser #65534\nGroup #65534\n\
         PidFile {folder}/httpd.pid\nErrorLog {folder}/httpd.log\nProxyPass / {upstream}/ nocanon\nAllowEncodedSlashes NoDecode\n\
         <Location /sap/bc>\nAuthType GSSAPI\nAuthName SAP\nGssapiAllowedMech krb5\n\
         GssapiCredStore keytab:{folder}/http.keytab\nGssapiCredStore rcache:file2:{folder}/replays\n\
         Require expr {is_let_in}\nRequire valid-user\nRequestHeader unset Authorization\n\
         RequestHeader set Authorization \"Basic {password}\" \"expr=-n %{{REMOTE_USER}}\"\n</Location>\n"
    )
}

impl Domain {
    pub fn before(upstream: &str, asks: Asks) -> Self {
        Self::with_clock_skew(upstream, asks, 300)
    }

    /// A ticket counts for as many seconds past its end as clocks may differ.
    pub fn with_clock_skew(upstream: &str, asks: Asks, clock_skew: u32) -> Self {
        let (kdc_port, http_port) = (free_port(), free_port());
        let mut domain =
            Self { url: format!("http://localhost:{http_port}"), _daemons: Vec::new(), folder: User::new() };
        let folder = domain.folder.home().to_str().unwrap().to_owned();
        domain.folder.write("krb5.conf", krb5_conf(&folder, kdc_port, clock_skew));
        domain.run("kdb5_util", &["create", "-s", "-P", "master"]);
        for (principal, keytab) in [("developer", "user.keytab"), ("HTTP/localhost", "http.keytab")] {
            domain.run("kadmin.local", &["addprinc", "-randkey", principal]);
            domain.run("kadmin.local", &["ktadd", "-k", &format!("{folder}/{keytab}"), principal]);
        }
        // Started by root, Apache goes on as nobody.
        domain.folder.write("replays", "");
        for (name, mode) in [("", 0o755), ("http.keytab", 0o644), ("replays", 0o666)] {
            fs::set_permissions(domain.folder.home().join(name), Permissions::from_mode(mode)).unwrap();
        }
        let config = domain.folder.write("httpd.conf", httpd_conf(&folder, http_port, upstream, asks));
        domain._daemons = vec![
            Daemon::start(&mut domain.command("krb5kdc", &["-n"]), kdc_port),
            Daemon::start(&mut domain.command("apache2", &["-X", "-d", &folder, "-f", &config]), http_port),
        ];
        domain
    }

    fn variables(&self) -> [(&'static str, String); 3] {
        let path = |name: &str| self.folder.home().join(name).to_str().unwrap().to_owned();
        [("KRB5_CONFIG", path("krb5.conf")), ("KRB5_KDC_PROFILE", path("krb5.conf")), ("KRB5CCNAME", path("tickets"))]
    }

    fn command(&self, name: &str, arguments: &[&str]) -> Command {
        let mut command = program(name, arguments);
        command.envs(self.variables()).current_dir(self.folder.home());
        command
    }

    #[track_caller]
    pub fn run(&self, name: &str, arguments: &[&str]) {
        assert!(self.command(name, arguments).status().unwrap().success(), "{name} {arguments:?}");
    }

    pub fn get_ticket(&self, lifetime: &str) {
        self.run("kinit", &["-l", lifetime, "-k", "-t", "user.keytab", "developer"]);
    }

    /// The user's programs then find this domain and its tickets.
    pub fn admit(&self, mut user: User) -> User {
        for (name, value) in self.variables() {
            user = user.with(name, &value);
        }
        user
    }
}

/// A client whose profile names neither a user nor a password.
pub fn by_kerberos(user: &User, url: &str) -> Client {
    user.write("config.toml", format!("[systems.dev]\nurl = \"{url}\"\nauth = \"kerberos\"\n"));
    user.client(&["--config", "config.toml"])
}
