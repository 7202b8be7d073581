//! Files as Windows saves them, client certificates in its forms, and SAP Logon's list.

use std::io::Write;
use std::process::Stdio;

use p12_keystore::{Certificate, EncryptionAlgorithm, KeyStore, KeyStoreEntry, PrivateKey, PrivateKeyChain};

use crate::support::*;

/// As PowerShell's `>` writes it.
fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn with_mark(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").into()
}

/// A sandbox behind TLS that takes a client certificate for the logon.
fn wanting_a_certificate() -> (Sandbox, Tls, User) {
    let sandbox = Sandbox::start(&[]);
    let mapping = Proxy::to(&sandbox.url);
    mapping.rule(|request| Verdict::Forward(request.logged_on()));
    let tls = Tls::before(&mapping.url, "127.0.0.1", true);
    let user = User::new();
    user.write("ca", &tls.ca);
    (sandbox, tls, user)
}

fn profile(tls: &Tls, more: &str) -> String {
    format!(
        "# Müller\n[systems.dev]\nurl = \"{}\"\nuser = \"developer\"\nca_file = 'ca'\nclient_cert = 'me'\n{more}",
        tls.url
    )
}

#[track_caller]
fn logs_on(user: &User) {
    let found = user.client(&["--config", "~/my config.toml"]).call("search", json!({"query": "ycl_demo01"}));
    assert_eq!(found["objects"][0]["name"], "YCL_DEMO01");
}

fn refusal(user: &User) -> String {
    let (status, text) = user.run(&["doctor", "--config", "my config.toml"]);
    assert_eq!(status, 1, "{text}");
    text
}

#[test]
fn a_config_and_its_certificates_are_read_in_each_encoding_and_as_der() {
    let (_sandbox, tls, user) = wanting_a_certificate();
    for encoded in [utf_16, with_mark] {
        user.write("my config.toml", encoded(&profile(&tls, "")));
        user.write("ca", encoded(&tls.ca));
        user.write("me", encoded(&tls.client_cert));
        logs_on(&user);
    }
    user.write("ca", pem::parse(&tls.ca).unwrap().contents());
    logs_on(&user);
}

#[test]
fn a_pkcs12_file_opens_with_the_passphrase_from_where_a_password_is() {
    let (_sandbox, tls, user) = wanting_a_certificate();
    let [certificate, key] = &pem::parse_many(&tls.client_cert).unwrap()[..] else { panic!() };
    let certificates = [Certificate::from_der(certificate.contents()).unwrap()];
    let chain = PrivateKeyChain::new(&b"id"[..], PrivateKey::from_der(key.contents()).unwrap(), certificates);
    let mut store = KeyStore::new();
    store.add_entry("me", KeyStoreEntry::PrivateKeyChain(chain));
    let exported = |passphrase, way| {
        store.writer(passphrase).encryption_algorithm(way).encryption_iterations(2).mac_iterations(2).write().unwrap()
    };

    user.write("my config.toml", profile(&tls, ""));
    user.write("me", exported("", EncryptionAlgorithm::PbeWithHmacSha256AndAes256));
    logs_on(&user);
    user.write("me", exported("geheim-ä", EncryptionAlgorithm::PbeWithShaAnd3KeyTripleDesCbc));
    assert!(refusal(&user).contains("there is no passphrase for it"));
    let user = user.with("SAP_PASSWORD", "wrong-one");
    assert!(refusal(&user).contains("the passphrase is wrong"));
    let user = user.with("SAP_PASSWORD", "geheim-ä");
    logs_on(&user);

    // With a command and no method, the logon is by password, and a passphrase must not be sent as one.
    user.write("my config.toml", profile(&tls, "password_command = 'echo geheim-ä'"));
    assert!(refusal(&user).contains("Only with auth = \"certificate\""));
}

#[test]
fn an_encrypted_pem_key_opens_with_its_passphrase() {
    let (_sandbox, tls, user) = wanting_a_certificate();
    let [certificate, key] = &pem::parse_many(&tls.client_cert).unwrap()[..] else { panic!() };
    let way = pkcs8::pkcs5::pbes2::Parameters::generate_pbkdf2_sha256_aes256cbc(2, b"saltsalt", [7; 16]).unwrap();
    let sealed =
        pkcs8::PrivateKeyInfoRef::try_from(key.contents()).unwrap().encrypt_with_params(way, "geheim").unwrap();
    user.write("me", pem::encode(certificate));
    user.write("key", pem::encode(&pem::Pem::new("ENCRYPTED PRIVATE KEY", sealed.as_bytes())));
    let with_command = |command: &str| {
        profile(&tls, &format!("client_key = 'key'\nauth = 'certificate'\npassword_command = '{command}'"))
    };
    user.write("my config.toml", with_command("echo other"));
    assert!(refusal(&user).contains("the passphrase is wrong"));
    user.write("my config.toml", with_command("echo geheim"));
    logs_on(&user);
}

#[test]
fn a_source_is_read_in_utf_16_and_refused_in_a_code_page() {
    let user = User::new();
    let text = class("zcl_own", "out->write( `Müller` ).");
    for bytes in [utf_16(&text), text.replace('\n', "\r").into()] {
        user.write("abap/zcl_own.clas.abap", bytes);
        assert_eq!(user.client(&["--source", "~/abap"]).run("zcl_own")["output"].as_str().unwrap().trim(), "Müller");
    }
    user.write("abap/zcl_own.clas.abap", text.chars().map(|letter| letter as u8).collect::<Vec<_>>());
    let (status, message) = user.run(&["sandbox", "--source", "abap"]);
    assert!(status == 1 && message.contains("zcl_own.clas.abap is not a UTF-8 text file"), "{message}");
}

#[test]
fn a_recording_is_read_in_utf_16() {
    let user = User::new();
    let text = include_str!("../fixtures/recording-v1.abaprun");
    let stops = |bytes: Vec<u8>| user.client(&["--replay", &user.write("a.abaprun", bytes)]).call("history", json!({}));
    assert_eq!(stops(utf_16(text)), stops(text.into()));
}

#[test]
fn a_service_key_is_read_under_a_line_of_text_and_a_windows_path_gets_its_advice() {
    let user = User::new();
    let key = json!({"credentials": {"url": "ftp://sap.invalid", "uaa": {"url": "https://uaa.invalid", "clientid": "a", "clientsecret": "b"}}});
    user.write("key.json", utf_16(&format!("Getting key k for service instance abap as me...\n\n{key:#}\n")));
    user.write("my config.toml", "[systems.dev]\nservice_key = 'key.json'");
    // The key's own address is reached, and is the first thing that is wrong.
    assert!(refusal(&user).contains("the url is not an http or https address"));

    for path in [r"C:\Users\me\ca.pem", r"D:\certs\ca.pem"] {
        user.write("my config.toml", format!("[systems.dev]\nca_file = \"{path}\""));
        assert!(refusal(&user).contains("line 2: between double quotes, a backslash starts an escape"), "{path}");
    }
}

#[test]
fn sap_logon_s_systems_are_offered_and_nothing_is_sent_before_an_address_is_confirmed() {
    let (_sandbox, proxy, _) = behind_proxy(&[]);
    let user = User::new();
    let servers = r#"<Landscape><Messageservers><Messageserver uuid="m" host="ms.example.invalid" port="3601"/></Messageservers></Landscape>"#;
    let global = url::Url::from_file_path(user.write("global list.xml", servers)).unwrap();
    let list = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><Landscape><Services>
        <Service name="Qualität" systemid="QAS" msid="m" server="PUBLIC"/>
        <Service name="Development" systemid="DEV" server="SapDev:3207" routerid="r"/><Service name="A portal" url="x"/>
        </Services><Includes><Include url="{global}"/></Includes></Landscape>"#
    );
    let file = user.write("SAPUILandscape.xml", utf_16(&list));
    let user = user.with("SAPLOGON_LSXML_FILE", &file);
    let login = |answers: &str| {
        let mut command = user.command(&["login", "--config", "config.toml", "--from-sap-logon"]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        process.stdin.take().unwrap().write_all(answers.as_bytes()).unwrap();
        let output = process.wait_with_output().unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };
    let (is_saved, said) = login("QUALITÄT\n\n");
    assert!(
        !is_saved && said.contains("2  QAS  Qualität") && said.contains("1  https://ms.example.invalid\n"),
        "{said}"
    );
    assert!(said.contains("no address was confirmed") && !said.contains("portal"), "{said}");

    let (is_saved, said) = login(&format!("dev\n{}\n\n001\ndeveloper\n\nsandbox\n", proxy.url));
    assert!(
        is_saved && said.contains("2  https://sapdev:44307\n") && said.contains("3  http://sapdev:8007  (the password"),
        "{said}"
    );
    assert!(said.contains("has no domain") && said.contains("SAProuter"), "{said}");
    let config = std::fs::read_to_string(user.file("config.toml").unwrap()).unwrap();
    assert!(config.contains(&format!("[systems.dev]\nurl = \"{}\"", proxy.url)), "{config}");
}
