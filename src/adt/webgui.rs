//! The address at which a browser starts a transaction. It rests on live reports, and on no recording.

use url::Url;

pub const PATH: &str = "/sap/bc/gui/sap/its/webgui";
/// The OK code of F8 on a selection screen.
pub const EXECUTE: (&str, &str) = ("DYNP_OKCODE", "ONLI");

/// A semicolon would end the value, and what follows would be taken for another field or an OK code.
pub fn can_carry(value: &str) -> bool {
    !value.contains(';') && !value.contains(char::is_control)
}

/// SAP fills only the first screen, and passes over a field that it does not know.
pub fn address(system: &Url, client: &str, transaction: &str, fields: &[(&str, &str)]) -> String {
    let assignments: Vec<String> = fields.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let start =
        if fields.is_empty() { transaction.into() } else { format!("*{transaction} {}", assignments.join(";")) };

    let client = if client.is_empty() { String::new() } else { format!("sap-client={}&", super::encode(client)) };
    format!("{}{PATH}?{client}~transaction={}", system.origin().ascii_serialization(), super::encode(&start))
}

/// For a report with no transaction of its own. This leads to its selection screen, which stays empty.
pub fn address_of_report(system: &Url, client: &str, report: &str) -> String {
    address(system, client, "SE38", &[("RS38M-PROGRAMM", report), ("DYNP_OKCODE", "STRT")])
}
