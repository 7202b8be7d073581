//! From the path of an OData call to the class that serves it. SAP has no one resource for that.

use percent_encoding::percent_decode_str;

use super::{Location, Locations};
use crate::adt::{ObjectKind, SourceUri, dictionary, preview};
use crate::error::{Error, Kind, Result};
use crate::repository::Repository;

const MAX_PATH_BYTES: usize = 10_000;
/// A projection stands on a view that may be a projection itself.
const MAX_PROJECTIONS: usize = 4;

#[derive(Debug, PartialEq)]
pub struct Path {
    /// With its namespace, in upper case. In V4 it is the service group, which RAP names after the binding.
    service: String,
    version: u32,
    is_v4: bool,
    /// The entity set, in upper case. It may be empty.
    entity: String,
}

impl Path {
    /// `None` if the text is no OData path or URL.
    pub fn parse(text: &str) -> Option<Result<Self>> {
        let text = text[..text.floor_char_boundary(MAX_PATH_BYTES)].trim();
        let path = percent_decode_str(text.split(['?', '#']).next()?).decode_utf8_lossy().to_uppercase();
        let segments: Vec<&str> = path.split_once("SAP/OPU/")?.1.split('/').collect();

        let (is_v4, namespace, service, entity) = match segments[..] {
            ["ODATA", namespace, service, ref rest @ ..] if !service.is_empty() => {
                (false, namespace, service, rest.first())
            }
            ["ODATA4", namespace, group, ref rest @ ..] if !group.is_empty() => (true, namespace, group, rest.get(4)),
            _ => return Some(Err(Error::invalid("An OData path starts like /sap/opu/odata/sap/SERVICE."))),
        };

        let mut options = service.split(';');
        let name = options.next()?;
        Some(Ok(Self {
            service: if namespace == "SAP" { name.into() } else { format!("/{namespace}/{name}") },
            version: options.find_map(|option| option.strip_prefix("V=")?.parse().ok()).unwrap_or(1),
            is_v4,
            entity: entity.and_then(|entity| entity.split('(').next()).unwrap_or_default().into(),
        }))
    }
}

impl Repository<'_> {
    pub(super) async fn locate_service(self, path: &Path) -> Result<Locations> {
        // The gateway's tables name only a generic class for a RAP service, so its binding is tried first.
        let definitions = match self.look_up(dictionary::service_definitions(&path.service)).await {
            Err(error) if error.is_refusal() => Vec::new(),
            answer => answer?,
        };
        if let Some(definition) = definitions.first() {
            return self.locate_behaviour(definition, &path.entity).await;
        }

        let service = &path.service;
        if path.is_v4 {
            return Err(not_found(format!(
                "SAP has no service binding {service}. For a V4 service outside RAP, /IWBEP/V4_ADMIN names the class."
            )));
        }

        let Some(class) = self.gateway_class(path).await? else {
            return Err(not_found(format!(
                "SAP's gateway tables name no class for the service {service}, version {}. It may be implemented on \
                 another system: /IWFND/MAINT_SERVICE shows where.",
                path.version
            )));
        };
        let all = vec![Location::of_source(self.resolve(&class, None).await?)];
        Ok(Locations { all, note: Some(format!("{class} serves {service}.")) })
    }

    async fn gateway_class(self, path: &Path) -> Result<Option<String>> {
        let version = preview::literal(&format!("{:04}", path.version))?;
        if let Some(class) = self.class_of_service(&path.service, &version).await? {
            return Ok(Some(class));
        }

        // The name in the path may be an alias under which the service was registered.
        let alias = preview::literal(&path.service)?;
        let query = format!(
            "SELECT namespace, service_name FROM /iwfnd/i_med_srh \
             WHERE ( service_name = {alias} OR object_name = {alias} ) AND service_version = {version}"
        );
        let rows = self.system_table("/IWFND/I_MED_SRH", &query).await?;
        if rows.count() == 0 {
            return Ok(None);
        }

        let namespace = Some(rows.cell(0, "NAMESPACE").to_uppercase()).filter(|namespace| namespace != "/SAP/");
        let service = namespace.unwrap_or_default() + &rows.cell(0, "SERVICE_NAME").to_uppercase();
        self.class_of_service(&service, &version).await
    }

    /// `version` is an SQL literal.
    async fn class_of_service(self, service: &str, version: &str) -> Result<Option<String>> {
        let service = preview::literal(service)?;
        let query =
            format!("SELECT class_name FROM /iwbep/i_mgw_srh WHERE technical_name = {service} AND version = {version}");
        let rows = self.system_table("/IWBEP/I_MGW_SRH", &query).await?;
        Ok(Some(rows.cell(0, "CLASS_NAME").to_owned()).filter(|class| !class.is_empty()))
    }

    /// Follows a service definition to the entity's view, and from there to the class of its behaviour.
    async fn locate_behaviour(self, definition: &str, entity: &str) -> Result<Locations> {
        let words = self.words_of(ObjectKind::Service, definition).await?;
        let mut exposed = words.windows(4).filter(|words| words[0] == "EXPOSE");
        let first = words.iter().skip_while(|word| *word != "EXPOSE").nth(1);
        let named = exposed.find(|words| words[1] == entity || (words[2] == "AS" && words[3] == entity));
        let Some(view) = named.map(|words| &words[1]).or(first) else {
            return Err(not_found(format!("The service definition {definition} exposes nothing.")));
        };

        let mut base = view.clone();
        for _ in 0..MAX_PROJECTIONS {
            let behaviour = self.words_of(ObjectKind::Behaviour, &base).await?;
            if let Some(class) = word_after(&behaviour, ["IN", "CLASS"]) {
                // A behaviour's handlers are the local classes of its class.
                let main = self.resolve(class, None).await?;
                let handlers = self.siblings(&main).await?.into_iter().find(|uri| uri.include() == "implementations");
                let all = vec![Location::of_source(handlers.unwrap_or(main))];
                return Ok(Locations { all, note: Some(format!("{class} implements the behaviour of {base}.")) });
            }

            let text = self.words_of(ObjectKind::View, &base).await?;
            let Some(below) = word_after(&text, ["PROJECTION", "ON"]) else { break };
            base = below.into();
        }

        let all = vec![Location::of_source(self.resolve(view, None).await?)];
        let note =
            format!("No behaviour definition of this name has a class, so this is the view that serves it: {view}.");
        Ok(Locations { all, note: Some(note) })
    }

    /// The words of a dictionary source in upper case, without its line comments. None if there is no such source.
    async fn words_of(self, kind: ObjectKind, name: &str) -> Result<Vec<String>> {
        let Some(uri) = SourceUri::in_dictionary(kind, name) else { return Ok(Vec::new()) };
        let source = match self.source(&uri).await {
            Err(error) if error.kind == Kind::NotFound => return Ok(Vec::new()),
            source => source?,
        };

        let mut words = Vec::new();
        for line in source.text.lines() {
            let code = line.split("//").next().unwrap_or_default().replace(';', " ; ").replace('{', " { ");
            words.extend(code.split_whitespace().map(str::to_uppercase));
        }
        Ok(words)
    }
}

fn word_after<'a>(words: &'a [String], before: [&str; 2]) -> Option<&'a str> {
    words.windows(3).find(|words| words[..2] == before).map(|words| words[2].as_str())
}

fn not_found(message: String) -> Error {
    Error::new(Kind::NotFound, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_names_its_service_however_it_was_copied() {
        let read = |text| Path::parse(text).unwrap().map(|path| (path.service, path.version, path.entity)).unwrap();
        let order = ("ZSRV".into(), 1, "ORDERSET".into());
        assert_eq!(read(" https://host:44300/sap/opu/odata/sap/ZSRV/OrderSet('1')?$format=json "), order);
        assert_eq!(read("/sap/opu/odata4/sap/zsrv/srvd/sap/zdef/0001/OrderSet%28'1'%29"), order);
        assert_eq!(
            read("/sap/opu/odata/IWFND/CATALOGSERVICE;o=A;v=2/"),
            ("/IWFND/CATALOGSERVICE".into(), 2, "".into())
        );
        assert!(Path::parse("zcl_a").is_none() && Path::parse("/sap/opu/odata/sap").unwrap().is_err());
    }
}
