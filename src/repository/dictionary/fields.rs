//! The label and the fixed values of a field, by way of its data element and its domain.

use std::cmp::Ordering;
use std::collections::HashMap;

use indexmap::IndexSet;

use super::{Field, FixedValue, filled};
use crate::abap::keywords::is_built_in_type;
use crate::abap::types::{Rules, Type, Value};
use crate::adt::checkup::Feature;
use crate::adt::dictionary::{self, Domain};
use crate::adt::navigation::ElementInfo;
use crate::adt::preview;
use crate::error::Result;
use crate::repository::{Progress, Repository};

const FIELD_LISTS: Feature =
    Feature { path: "/ddic/elementinfo", name: "field lists of the dictionary", without: "open the table as source" };
/// The fields of a wider table are listed without the labels that would each take a request.
const MAX_LABELS_FETCHED: usize = 100;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct FieldInfo {
    pub data_element: String,
    /// Such as `CHAR(1)`.
    pub data_type: String,
    pub label: String,
    pub description: String,
    pub values: Vec<FixedValue>,
    pub entry: dictionary::EntryRules,
    /// Why the fixed values are not known.
    pub lack: Option<String>,
}

impl FieldInfo {
    /// The text of a value, if it is a fixed one.
    pub fn text_of(&self, value: &str) -> Option<&str> {
        let is_numeric = ["NUMC", "INT", "DEC"].iter().any(|start| self.data_type.starts_with(start));
        let technical_type = if is_numeric { Type::Digits } else { Type::Characters };
        let fixed = self.values.iter().find(|fixed| is_within(&technical_type, value, fixed))?;
        Some(fixed.text.as_str()).filter(|text| !text.is_empty())
    }
}

/// A fixed value with no upper bound is a single value.
fn is_within(technical_type: &Type, value: &str, fixed: &FixedValue) -> bool {
    let high = if fixed.high.trim().is_empty() { &fixed.low } else { &fixed.high };
    let [value, low, high] = [value, &fixed.low, high].map(|text| Value::read(technical_type, 0, text));
    Rules::Abap.order(&value, &low).is_ok_and(Ordering::is_ge)
        && Rules::Abap.order(&value, &high).is_ok_and(Ordering::is_le)
}

fn is_dictionary_name(name: &str) -> bool {
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_/".contains(letter));
    is_plain && (1..=30).contains(&name.len()) && !is_built_in_type(name)
}

impl Repository<'_> {
    /// `type_name` is a data element, or `TABLE-FIELD`. `None` if the dictionary does not have it.
    pub async fn field_info(self, type_name: &str) -> Result<Option<FieldInfo>> {
        let type_name = type_name.trim().to_uppercase();
        let Some((table, field)) = type_name.split_once('-') else { return self.element_info(&type_name).await };
        let mut list = self.field_list(if table == "SY" { "SYST" } else { table }, false).await?;
        if list.is_none() {
            // It may be a CDS view. A release that cannot list those knows no such field either.
            list = self.field_list(table, true).await.ok().flatten();
        }
        let Some(list) = list else { return Ok(None) };

        let Some(field) = list.parts.iter().find(|part| part.name.eq_ignore_ascii_case(field)) else { return Ok(None) };
        let plain = FieldInfo { data_type: data_type(field), label: label(field).into(), ..FieldInfo::default() };
        Ok(Some(self.element_info(&field.property("ddicDataElement").to_uppercase()).await?.unwrap_or(plain)))
    }

    /// What the dictionary says of these types. Labels are a courtesy, so a type that cannot be read is left out.
    pub async fn field_infos(self, type_names: Vec<String>) -> HashMap<String, FieldInfo> {
        let distinct: IndexSet<String> = type_names.into_iter().collect();
        let jobs: Vec<_> = distinct.iter().take(MAX_LABELS_FETCHED).map(|name| self.field_info(name)).collect();
        let answers = Progress::default().run(jobs).await;

        let mut found = HashMap::new();
        for (name, answer) in distinct.into_iter().zip(answers) {
            if let Ok(Some(info)) = answer {
                found.insert(name, info);
            }
        }
        found
    }

    /// The fields of a table, structure or view, each with its data type. There are none if they cannot be read.
    pub async fn field_types(self, name: &str) -> HashMap<String, String> {
        for is_view in [false, true] {
            if let Ok(Some(list)) = self.field_list(name, is_view).await {
                return list.parts.iter().map(|field| (field.name.to_uppercase(), data_type(field))).collect();
            }
        }
        HashMap::new()
    }

    /// The components of a structure or table of the dictionary, in their order. There are none if they cannot be read.
    pub async fn component_names(self, name: &str) -> Vec<String> {
        let list = if is_dictionary_name(name) { self.field_list(name, false).await.ok().flatten() } else { None };
        list.iter().flat_map(|list| &list.parts).map(|field| field.name.to_uppercase()).collect()
    }

    /// The data type of a data element, if that can be read.
    pub async fn element_type(self, name: &str) -> Option<String> {
        if !is_dictionary_name(name) || self.debugger.is_replay() {
            return None;
        }
        Some(self.look_up(dictionary::data_element(name)).await.ok()??.data_type)
    }

    async fn element_info(self, name: &str) -> Result<Option<FieldInfo>> {
        if !is_dictionary_name(name) || self.debugger.is_replay() {
            return Ok(None);
        }
        let Some(element) = self.look_up(dictionary::data_element(name)).await? else { return Ok(None) };
        let mut info = FieldInfo {
            data_element: name.into(),
            data_type: element.data_type,
            label: element.label,
            description: element.description,
            ..FieldInfo::default()
        };

        if let Some(domain) = element.domain {
            match self.domain(&domain).await {
                Ok(domain) => (info.values, info.entry) = (domain.values, domain.entry),
                Err(error) => info.lack = Some(format!("Its fixed values are not known. {error}")),
            }
        }
        Ok(Some(info))
    }

    /// 7.50 has no resource for domains, so there the values are read from SAP's view of them.
    pub(super) async fn domain(self, name: &str) -> Result<Domain> {
        match self.look_up(dictionary::domain(name)).await {
            Ok(Some(domain)) => return Ok(domain),
            Err(error) if !error.is_refusal() => return Err(error),
            _ => {}
        }

        let query = format!(
            "SELECT valpos, domvalue_l, domvalue_h, ddtext FROM dd07v WHERE domname = {} AND ddlanguage = @sy-langu \
             ORDER BY valpos",
            preview::literal(name)?
        );
        let rows = self.system_table("DD07V", &query).await?;
        let value = |row| FixedValue {
            low: rows.cell(row, "DOMVALUE_L").into(),
            high: rows.cell(row, "DOMVALUE_H").into(),
            text: rows.cell(row, "DDTEXT").into(),
        };
        Ok(Domain { values: (0..rows.count()).map(value).collect(), ..Domain::default() })
    }

    /// `None` if there is no table, structure or view of this name.
    pub(super) async fn field_list(self, name: &str, is_view: bool) -> Result<Option<ElementInfo>> {
        if !is_dictionary_name(name) || self.debugger.is_replay() {
            return Ok(None);
        }
        self.look_up_in(FIELD_LISTS, dictionary::fields(name, is_view)).await
    }

    /// A field that the list gives no label takes that of its data element.
    pub(super) async fn labelled_fields(self, list: &ElementInfo, progress: &Progress) -> Vec<Field> {
        let mut fields = Vec::new();
        let mut unlabelled = Vec::new();
        for part in &list.parts {
            let element = part.property("ddicDataElement").to_uppercase();
            if label(part).is_empty() && is_dictionary_name(&element) && unlabelled.len() < MAX_LABELS_FETCHED {
                unlabelled.push((fields.len(), element.clone()));
            }
            fields.push(Field {
                name: part.name.to_uppercase(),
                type_text: format!("{element} {}", data_type(part)).trim().into(),
                is_key: matches!(part.property("ddicIsKey"), "true" | "X"),
                label: filled(label(part)),
            });
        }

        let jobs: Vec<_> = unlabelled.iter().map(|(_, name)| self.look_up(dictionary::data_element(name))).collect();
        for ((index, _), answer) in unlabelled.iter().zip(progress.run(jobs).await) {
            // A label that cannot be read leaves its field without one.
            fields[*index].label = answer.ok().flatten().and_then(|element| filled(&element.label));
        }
        fields
    }
}

fn data_type(field: &ElementInfo) -> String {
    dictionary::type_text(field.property("ddicDataType"), field.property("ddicLength"), field.property("ddicDecimals"))
}

fn label(field: &ElementInfo) -> &str {
    let texts = [field.property("ddicLabelMedium"), field.property("ddicLabelLong"), field.short_text()];
    texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
}
