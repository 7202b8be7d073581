//! The dictionary's resources: sources, field lists, data elements, domains, message classes and service bindings.

use super::http::{ADT, Answer, Request, Response, not_found};
use super::navigation::{self, info_answer};
use super::xml::{Element, element};
use crate::sandbox::Release;
use crate::sandbox::dictionary::{self, Definition, Elementary, Entry, Field};
use crate::sandbox::repository::{package_uri, plain, uri_name};

const COLLECTIONS: [(&str, &str); 9] = [
    ("TABL/DT", "ddic/tables"),
    ("TABL/DS", "ddic/structures"),
    ("DTEL/DE", "ddic/dataelements"),
    ("DOMA/DD", "ddic/domains"),
    ("DDLS/DF", "ddic/ddl/sources"),
    ("BDEF/BDO", "bo/behaviordefinitions"),
    ("SRVD/SRV", "ddic/srvd/sources"),
    ("SRVB/SVB", "businessservices/bindings"),
    ("MSAG/N", "messageclass"),
];
const NOT_IN_750: [&str; 5] = ["TABL/DT", "DOMA/DD", "BDEF/BDO", "SRVD/SRV", "SRVB/SVB"];

fn collection(kind: &str, release: Release) -> Option<&'static str> {
    let (_, collection) = COLLECTIONS.iter().find(|(known, _)| *known == kind)?;
    (release != Release::R750 || !NOT_IN_750.contains(&kind)).then_some(collection)
}

/// An object that has no resource is named by its screen in SAP GUI.
pub fn uri(entry: &Entry, release: Release) -> String {
    let name = uri_name(entry.name);
    match collection(entry.kind, release) {
        Some(collection) => format!("{ADT}/{collection}/{name}"),
        None => {
            let kind = entry.kind.replace('/', "").to_lowercase();
            format!("{ADT}/vit/wb/object_type/{kind}/object_name/{}", name.to_uppercase())
        }
    }
}

pub fn entry_at(home: &str, release: Release) -> Option<&'static Entry> {
    let home = plain(home);
    dictionary::entries().iter().find(|entry| is_at(entry, &home, release))
}

fn is_at(entry: &Entry, home: &str, release: Release) -> bool {
    if plain(&uri(entry, release)) == home {
        return true;
    }

    // On 7.50, the resource for structures serves tables too.
    release == Release::R750
        && entry.kind == "TABL/DT"
        && home == format!("{ADT}/ddic/structures/{}", entry.name.to_lowercase())
}

/// Where navigation to an object, or to a field of it, leads.
pub fn place(entry: &Entry, field: Option<&str>, release: Release) -> String {
    let home = uri(entry, release);
    if home.contains("/vit/") {
        return home;
    }
    let Some(text) = source(entry, release) else { return home };

    let name = field.unwrap_or(entry.name).to_lowercase();
    let (line, column) = find_name(&text, &name).unwrap_or((1, 0));
    format!("{home}/source/main#start={line},{column}")
}

/// The line, from 1, and the column, from 0, where a name first stands outside the annotations.
fn find_name(source: &str, name: &str) -> Option<(usize, usize)> {
    for (line, number) in source.lines().zip(1..).filter(|(line, _)| !line.starts_with('@')) {
        let words = format!("{} ", line.to_lowercase()).replace([',', ';'], " ");
        if let Some(blank) = words.find(&format!(" {name} ")) {
            return Some((number, blank + 1));
        }
    }
    None
}

pub fn package_reference(name: &str) -> Element {
    let reference = element("adtcore:packageRef").with("adtcore:uri", package_uri(name));
    reference.with("adtcore:type", "DEVC/K").with("adtcore:name", name)
}

pub fn read(request: &Request, release: Release) -> Answer {
    let missing = || not_found(&request.path);
    let home = request.path.trim_end_matches("/source/main");
    if home.contains("/vit/") {
        return Err(missing());
    }

    let entry = entry_at(home, release).ok_or_else(missing)?;
    if home != request.path {
        return source(entry, release).map(Response::text).ok_or_else(missing);
    }

    let (media_type, root) = match (entry.kind, elementary(entry.name)) {
        ("DTEL/DE", Some(ty)) => ("dataelements.v2", object_root("blue:wbobj", entry).child(data_element(entry, ty))),
        ("DOMA/DD", Some(ty)) => ("domains.v2", object_root("doma:domain", entry).child(domain(entry, ty))),
        ("MSAG/N", _) => {
            let messages = dictionary::messages()[entry.name].iter();
            let message = |(number, text)| element("mc:messages").with("mc:msgno", number).with("mc:msgtext", text);
            ("mc.messageclass", object_root("mc:messageClass", entry).children(messages.map(message)))
        }
        ("SRVB/SVB", _) => (
            "businessservices.servicebinding.v2",
            object_root("srvb:serviceBinding", entry).child(services(entry, release)),
        ),
        _ => return Err(missing()),
    };
    Ok(Response::typed(&format!("application/vnd.sap.adt.{media_type}+xml"), root))
}

fn object_root(tag: &'static str, entry: &Entry) -> Element {
    element(tag)
        .with("adtcore:name", entry.name)
        .with("adtcore:type", entry.kind)
        .with_fixed("adtcore:version=active adtcore:language=EN")
        .with("adtcore:description", entry.label)
        .child(package_reference(entry.package()))
}

fn source(entry: &Entry, release: Release) -> Option<String> {
    if entry.kind == "SRVB/SVB" {
        return None;
    }
    if !entry.kind.starts_with("TABL/") {
        return entry.text.map(|text| text.replace('\n', "\r\n"));
    }

    let word = if release == Release::R750 {
        "type"
    } else if entry.kind == "TABL/DT" {
        "table"
    } else {
        "structure"
    };
    let mut text =
        format!("@EndUserText.label : '{}'\ndefine {word} {} {{\n\n", entry.label, entry.name.to_lowercase());
    for (index, field) in entry.fields.iter().enumerate() {
        let (start, end) = if index < entry.key { ("key ", " not null") } else { ("", "") };
        text += &format!("  {:<16} : {}{end};\n", format!("{start}{}", field.name), field.element).to_lowercase();
    }
    Some(text + "\n}")
}

fn elementary(element: &str) -> Option<Elementary> {
    if let Definition::Element(ty) = dictionary::definition(element)? { Some(ty) } else { None }
}

fn data_element(entry: &Entry, ty: Elementary) -> Element {
    let domain = dictionary::entry(entry.name, "DOMA/DD");
    // A label that is too long for its place is left out, as SAP's own often are.
    let label = |length| if entry.label.chars().count() <= length { entry.label } else { "" };
    element("dtel:dataElement")
        .field("dtel:typeKind", if domain.is_some() { "domain" } else { "predefinedAbapType" })
        .field("dtel:typeName", domain.map_or("", |domain| domain.name))
        .field("dtel:dataType", ty.data_type.name())
        .field("dtel:dataTypeLength", format!("{:06}", ty.length))
        .field("dtel:dataTypeDecimals", format!("{:06}", ty.decimals))
        .field("dtel:shortFieldLabel", label(10))
        .field("dtel:mediumFieldLabel", label(20))
        .field("dtel:longFieldLabel", label(40))
        .field("dtel:headingFieldLabel", label(55))
}

fn domain(entry: &Entry, ty: Elementary) -> Element {
    let typing = element("doma:typeInformation")
        .field("doma:datatype", ty.data_type.name())
        .field("doma:length", format!("{:06}", ty.length))
        .field("doma:decimals", format!("{:06}", ty.decimals));

    let mut values = element("doma:fixValues");
    for ((low, text), position) in dictionary::domains()[entry.name].iter().zip(1..) {
        let value = element("doma:fixValue").field("doma:position", format!("{position:04}")).field("doma:low", low);
        values = values.child(value.field("doma:high", "").field("doma:text", text));
    }

    let output = element("doma:outputInformation").field("doma:length", format!("{:06}", ty.length));
    let output = output.field("doma:conversionExit", if dictionary::has_alpha_exit(entry.name) { "ALPHA" } else { "" });
    element("doma:content").child(typing).child(output).child(element("doma:valueInformation").child(values))
}

fn services(binding: &Entry, release: Release) -> Element {
    let definition = binding.text.and_then(|name| dictionary::entry(name, "SRVD/SRV")).map(|definition| {
        let reference = element("srvb:serviceDefinition").with("adtcore:uri", uri(definition, release));
        reference.with("adtcore:type", definition.kind).with("adtcore:name", definition.name)
    });
    let content = element("srvb:content").with("srvb:version", "0001").children(definition);
    element("srvb:services").with("srvb:name", binding.name).child(content)
}

/// The fields of a table, a structure or, with `is_view`, a CDS view. What is unknown has an empty answer.
pub fn field_list(request: &Request, is_view: bool) -> Answer {
    let entry = dictionary::with_fields(&request.required("path")?.to_uppercase());
    let entry = entry.filter(|entry| is_view || entry.kind != "DDLS/DF");
    Ok(entry.map_or_else(Response::empty, |entry| info_answer(info(entry, None))))
}

/// Describes an object with all its fields, or only one field.
pub fn info(entry: &Entry, only: Option<&str>) -> Element {
    let fields = entry.fields.iter().enumerate();
    if let Some((index, field)) = fields.clone().find(|(_, field)| Some(field.name.as_str()) == only) {
        return field_info(field, index < entry.key);
    }

    let object = navigation::info(&entry.name.to_lowercase(), Some(entry.kind), &[], entry.label);
    object.children(fields.map(|(index, field)| field_info(field, index < entry.key)))
}

fn field_info(field: &Field, is_key: bool) -> Element {
    let mut properties = vec![("ddicIsKey", is_key.to_string()), ("ddicDataElement", field.element.to_lowercase())];
    if let Some(ty) = elementary(&field.element) {
        properties.push(("ddicDataType", ty.data_type.name().to_lowercase()));
        properties.push(("ddicLength", format!("{:06}", ty.length)));
        properties.push(("ddicDecimals", format!("{:06}", ty.decimals)));
    }

    let label = dictionary::entry(&field.element, "DTEL/DE").map_or("", |element| element.label);
    navigation::info(&field.name.to_lowercase(), Some("TABL/DTF"), &properties, label)
}
