//! Which sources a recording lacks, so that arguments cannot be followed into the methods that ran.

use std::collections::HashSet;

use super::code::has_signature;
use crate::abap::names::interface_of;
use crate::adt::SourceUri;
use crate::recording::{Recording, Source};

/// A method that a stop is in, and whose parameters no source of the recording declares.
#[derive(Debug, PartialEq)]
pub struct MissingSignature {
    pub source: SourceUri,
    /// Where it may be declared: its interface, or else what the recording's sources inherit from or have an alias for.
    pub holders: Vec<String>,
}

pub fn missing_signatures(recording: &Recording) -> Vec<MissingSignature> {
    let all = recording.sources_at_hand();
    let mut seen = HashSet::new();
    let mut missing = Vec::new();

    for top in recording.stops.iter().map(|stop| stop.top()).filter(|top| !top.is_system) {
        let Some(uri) = &top.source else { continue };
        if !seen.insert((uri, &top.procedure)) {
            continue;
        }
        if recording.source(uri).is_none_or(|source| has_signature(&source, &all, top.line)) {
            continue;
        }

        let holders = match interface_of(&top.procedure) {
            // Its caller is SAP's, so there is no argument to follow.
            Some("IF_OO_ADT_CLASSRUN") => continue,
            Some(interface) => vec![interface.to_owned()],
            None => all.iter().flat_map(|source| possible_holders(source, &top.procedure)).collect(),
        };
        missing.push(MissingSignature { source: uri.clone(), holders });
    }
    missing
}

/// The superclasses that a source names, and the interface for whose method it has this alias.
fn possible_holders(source: &Source, method: &str) -> Vec<String> {
    let heads = source.blocks.iter().map(|block| source.statement(block.head));
    let superclasses = heads.filter_map(|head| Some(head.superclass()?.text.to_uppercase()));

    let aliases = source.declarations.aliases.iter().filter(|alias| alias.name == method);
    superclasses.chain(aliases.map(|alias| alias.interface.clone())).collect()
}
