//! Reading the dictionary: fields, data elements, domains, messages and service bindings.

use serde::Deserialize;

use super::call::{Query, Request, encode};
use super::navigation::ElementInfo;
use super::repository::Object;
use super::xml::List;

fn object(collection: &str, name: &str) -> Request {
    Request::get(&format!("{collection}/{}", encode(&name.to_lowercase()))).accept("application/*")
}

/// The fields of a table or a structure, or with `is_view` those of a CDS view.
pub fn fields(name: &str, is_view: bool) -> Query<Option<ElementInfo>> {
    let request = Request::get(if is_view { "/ddic/ddl/elementinfo" } else { "/ddic/elementinfo" });
    let request = request.query("path", name.to_lowercase()).accept("application/vnd.sap.adt.elementinfo+xml");
    let call = request.reading(|response| {
        let mut info = ElementInfo::read(response)?;
        if let Some(info) = &mut info {
            // An include and the package are listed among the fields.
            info.parts.retain(|part| !part.name.starts_with('.') && !part.kind.starts_with("DEVC"));
        }
        Ok(info)
    });
    call.explained(ElementInfo::explain).read_only()
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct DataElement {
    pub description: String,
    pub label: String,
    /// Such as `CHAR(1)`.
    pub data_type: String,
    pub domain: Option<String>,
}

/// A dictionary type with its length, such as `CURR(13,2)`. SAP writes the numbers with leading zeros.
pub fn type_text(data_type: &str, length: &str, decimals: &str) -> String {
    let [length, decimals] = [length, decimals].map(|text| text.trim().parse::<u32>().unwrap_or(0));
    match (length, decimals) {
        (0, _) => data_type.to_uppercase(),
        (length, 0) => format!("{}({length})", data_type.to_uppercase()),
        (length, decimals) => format!("{}({length},{decimals})", data_type.to_uppercase()),
    }
}

/// `None` if there is none of this name.
pub fn data_element(name: &str) -> Query<Option<DataElement>> {
    #[derive(Deserialize)]
    struct Answer {
        #[serde(rename = "@description", default)]
        description: String,
        #[serde(rename = "dataElement")]
        element: Element,
    }
    #[derive(Deserialize, Default)]
    #[serde(default, rename_all = "camelCase")]
    struct Element {
        type_kind: String,
        type_name: String,
        data_type: String,
        data_type_length: String,
        data_type_decimals: String,
        medium_field_label: String,
        long_field_label: String,
        short_field_label: String,
    }

    let call = object("/ddic/dataelements", name).reading(|response| {
        let Answer { description, element } = response.xml("wbobj")?;
        let labels = [&element.medium_field_label, &element.long_field_label, &element.short_field_label];
        let label = labels.into_iter().find(|label| !label.trim().is_empty()).unwrap_or(&description);
        Ok(Some(DataElement {
            label: label.trim().into(),
            data_type: type_text(&element.data_type, &element.data_type_length, &element.data_type_decimals),
            domain: (element.type_kind == "domain").then(|| element.type_name.to_uppercase()),
            description,
        }))
    });
    let call = call.if_not_found(None);
    call.explained(|found| found.as_ref().map_or("no data element".into(), |element| element.label.clone())).read_only()
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct FixedValue {
    pub low: String,
    /// Empty unless this is an interval.
    pub high: String,
    pub text: String,
}

impl FixedValue {
    /// Such as `S`, `1 to 9`, or `(blank)`.
    pub fn range_text(&self) -> String {
        let low = if self.low.trim().is_empty() { "(blank)" } else { &self.low };
        if self.high.trim().is_empty() { low.into() } else { format!("{low} to {}", self.high) }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Domain {
    pub description: String,
    pub data_type: String,
    pub values: Vec<FixedValue>,
    pub entry: EntryRules,
}

/// What a screen does to a value that is typed into a field.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EntryRules {
    /// Such as `ALPHA`, which gives a number its leading zeros.
    pub conversion_exit: String,
    #[serde(rename = "lowercase")]
    pub keeps_case: bool,
}

/// `None` if there is none of this name, or no such resource.
pub fn domain(name: &str) -> Query<Option<Domain>> {
    #[derive(Deserialize, Default)]
    #[serde(default, rename_all = "camelCase")]
    struct Node {
        #[serde(rename = "@description")]
        description: String,
        content: Option<Box<Node>>,
        type_information: Type,
        output_information: EntryRules,
        value_information: Option<Box<Node>>,
        fix_values: List<FixedValue>,
    }
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Type {
        datatype: String,
        length: String,
        decimals: String,
    }

    let call = object("/ddic/domains", name).reading(|response| {
        let root: Node = response.xml("domain")?;
        let content = root.content.unwrap_or_default();
        let Type { datatype, length, decimals } = &content.type_information;
        Ok(Some(Domain {
            description: root.description,
            data_type: type_text(datatype, length, decimals),
            values: content.value_information.unwrap_or_default().fix_values.items,
            entry: content.output_information,
        }))
    });
    let call = call.if_not_found(None).explained(|found| match found {
        Some(domain) => format!("{} fixed values", domain.values.len()),
        None => "no domain".into(),
    });
    call.read_only()
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct MessageClass {
    #[serde(rename = "@description")]
    pub description: String,
    pub messages: Vec<Message>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Message {
    #[serde(rename = "@msgno")]
    pub number: String,
    #[serde(rename = "@msgtext")]
    pub text: String,
}

pub fn message_class(name: &str) -> Query<MessageClass> {
    let call = object("/messageclass", name).reading(|response| response.xml::<MessageClass>("messageClass"));
    call.explained(|class| format!("{} messages", class.messages.len())).read_only()
}

/// The names of the service definitions that a RAP binding publishes. Empty if there is no such binding.
pub fn service_definitions(binding: &str) -> Query<Vec<String>> {
    #[derive(Deserialize, Default)]
    #[serde(default, rename_all = "camelCase")]
    struct Node {
        services: Vec<Node>,
        content: Vec<Node>,
        service_definition: Vec<Object>,
    }
    let media_types = "application/vnd.sap.adt.businessservices.servicebinding.v2+xml, \
                       application/vnd.sap.adt.businessservices.servicebinding.v1+xml";
    let call = object("/businessservices/bindings", binding).accept(media_types).reading(|response| {
        let services = response.xml::<Node>("serviceBinding")?.services.into_iter();
        let definitions = services.flat_map(|service| service.content).flat_map(|content| content.service_definition);
        Ok(definitions.map(|definition| definition.name.to_uppercase()).collect::<Vec<_>>())
    });
    call.if_not_found(Vec::new()).explained(|names| format!("{} service definitions", names.len())).read_only()
}
