//! The sandbox's objects: the built-in ones, and a folder of abapGit-named files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use include_dir::{Dir, include_dir};
use percent_encoding::percent_decode_str;

use super::folder::{abap_files, read_source};
use super::syntax::{Procedure, Program, compile};
use crate::abap::source::{SourceModel, StatementKind};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/abap");

pub const SYSTEM_PACKAGE: &str = "SANDBOX_SYSTEM";
/// The one package whose changes go into transport requests.
pub const RECORDED_PACKAGE: &str = "ZSTOCK";
pub const ALL_PACKAGES: [&str; 4] = [super::PACKAGES[0], super::PACKAGES[1], RECORDED_PACKAGE, SYSTEM_PACKAGE];
/// The type pool whose types and constants every program sees.
pub const TYPE_POOL: &str = "ABAP";

/// In the order of compilation: abapGit's suffix, ADT's name, and the technical include's ending.
const CLASS_INCLUDES: [(&str, &str, &str); 5] = [
    ("locals_def", "definitions", "CCDEF"),
    ("locals_imp", "implementations", "CCIMP"),
    ("macros", "macros", "CCMAC"),
    ("", "main", "CM"),
    ("testclasses", "testclasses", "CCAU"),
];

pub struct SourceFile {
    pub object: String,
    /// ADT's type, such as `CLAS/OC`.
    pub kind: &'static str,
    pub package: &'static str,
    /// The object's URI.
    pub home: String,
    /// `main`, or a class include.
    pub include: &'static str,
    /// A function module's group.
    pub group: Option<String>,
    pub text: String,
    /// Its file in the `--source` folder.
    pub path: Option<PathBuf>,
    model: OnceLock<SourceModel>,
}

impl SourceFile {
    pub fn relative_uri(&self) -> String {
        if self.include == "main" { "source/main".into() } else { format!("includes/{}", self.include) }
    }

    pub fn uri(&self) -> String {
        format!("{}/{}", self.home, self.relative_uri())
    }

    pub fn title(&self) -> String {
        if self.include == "main" { self.object.clone() } else { format!("{} ({})", self.object, self.include) }
    }

    pub fn description(&self) -> &str {
        self.text.lines().next().and_then(|line| line.strip_prefix("\"!")).unwrap_or_default().trim()
    }

    /// The same source with another text.
    pub fn with_text(&self, text: &str) -> Arc<Self> {
        let (object, home, group) = (self.object.clone(), self.home.clone(), self.group.clone());
        Arc::new(Self {
            object,
            home,
            group,
            path: self.path.clone(),
            text: text.into(),
            model: OnceLock::new(),
            ..*self
        })
    }

    /// For a class's main source.
    pub fn empty_test_include(&self) -> Arc<Self> {
        let path = self.path.as_ref().map(|main| main.with_extension("testclasses.abap"));
        let (object, home, text) = (self.object.clone(), self.home.clone(), String::new());
        Arc::new(Self {
            object,
            home,
            group: None,
            path,
            text,
            include: "testclasses",
            model: OnceLock::new(),
            ..*self
        })
    }

    pub fn model(&self) -> &SourceModel {
        self.model.get_or_init(|| SourceModel::parse(self.text.clone()))
    }

    /// The line of a byte, from 1, and its column, from 0 and in UTF-16 units.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text[..offset];
        (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap_or_default().encode_utf16().count())
    }

    /// The byte at a line and a column, which count as in `position`.
    pub fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let start: usize = self.text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();

        let mut units = 0;
        for (index, character) in self.text[start..].lines().next()?.char_indices() {
            units += character.len_utf16();
            if units > column {
                return Some(start + index);
            }
        }
        None
    }

    pub fn uri_at(&self, offset: usize) -> String {
        let (line, column) = self.position(offset);
        format!("{}#start={line},{column}", self.uri())
    }

    /// The object's name in SAP's cross reference.
    pub fn full_name(&self) -> String {
        let tag = match self.kind {
            "CLAS/OC" | "INTF/OI" => "TY",
            "FUGR/FF" => "FU",
            _ => "PR",
        };
        format!("\\{tag}:{}", self.object)
    }

    /// What the name of a class's technical include ends in.
    pub fn include_ending(&self) -> &'static str {
        CLASS_INCLUDES.iter().find(|(_, name, _)| *name == self.include).map_or("", |(.., ending)| ending)
    }

    pub fn program_name(&self) -> &str {
        self.group.as_ref().unwrap_or(&self.object)
    }

    /// The technical name of the main program.
    pub fn program(&self) -> String {
        match (&self.group, self.kind) {
            (Some(group), _) => format!("SAPL{group}"),
            (_, "CLAS/OC") => format!("{:=<30}CP", self.object),
            _ => self.object.clone(),
        }
    }

    /// The technical include that holds a line, and its number in there.
    pub fn technical_position(&self, procedure: &Procedure, line: u32) -> (String, u32) {
        let ending = self.include_ending();
        match (&self.group, self.kind, self.include) {
            (Some(group), ..) => (format!("L{group}U01"), line),
            (_, "CLAS/OC", "main") => {
                (format!("{:=<30}CM{:03X}", self.object, procedure.spot.line), line - procedure.spot.line + 1)
            }
            (_, "CLAS/OC", _) => (format!("{:=<30}{ending}", self.object), line),
            _ => (self.object.clone(), line),
        }
    }
}

pub struct Repository {
    /// By decoded, lower-case URI.
    files: BTreeMap<String, Arc<SourceFile>>,
    programs: BTreeMap<String, ProgramFiles>,
    /// By full name. A client asks for one list in many requests.
    pub usages: parking_lot::Mutex<BTreeMap<String, Vec<super::index::Usage>>>,
}

/// The files of one program, compiled when first needed.
#[derive(Default)]
struct ProgramFiles {
    files: Vec<Arc<SourceFile>>,
    compiled: OnceLock<Arc<Program>>,
}

impl Repository {
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let folders = [
            (Some(&BUILT_IN), "$DEMO"),
            (BUILT_IN.get_dir("system"), SYSTEM_PACKAGE),
            (BUILT_IN.get_dir("zstock"), RECORDED_PACKAGE),
        ];
        let mut sources = Vec::new();
        for (directory, package) in folders {
            let files = directory.into_iter().flat_map(Dir::files);
            sources.extend(files.filter_map(|file| source_file(file.path(), file.contents_utf8()?.into(), package)));
        }

        if let Some(folder) = folder {
            for path in abap_files(folder)? {
                if let Some(file) = source_file(&path, read_source(&path)?, "$TMP") {
                    sources.push(SourceFile { path: Some(path), ..file });
                }
            }
        }

        Ok(Self::of(sources.into_iter().map(Arc::new)))
    }

    /// The same repository with other texts for some sources.
    pub fn with(&self, changed: impl IntoIterator<Item = Arc<SourceFile>>) -> Self {
        Self::of(self.files().cloned().chain(changed))
    }

    /// Of two files with one URI, the later counts.
    fn of(files: impl Iterator<Item = Arc<SourceFile>>) -> Self {
        let files: BTreeMap<_, _> = files.map(|file| (plain(&file.uri()), file)).collect();

        let mut programs: BTreeMap<String, ProgramFiles> = BTreeMap::new();
        for file in files.values().filter(|file| file.kind != "PROG/I") {
            let members = &mut programs.entry(file.program_name().into()).or_default().files;
            members.push(file.clone());
            members.sort_by_key(|file| CLASS_INCLUDES.iter().position(|(_, include, _)| *include == file.include));
        }
        Self { files, programs, usages: Default::default() }
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.files.values()
    }

    /// One file for each object.
    pub fn objects(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.files().filter(|file| file.include == "main")
    }

    pub fn file(&self, uri: &str) -> Option<&Arc<SourceFile>> {
        self.files.get(&plain(uri))
    }

    pub fn object_at(&self, uri: &str) -> Option<&Arc<SourceFile>> {
        self.file(&format!("{uri}/source/main"))
    }

    pub fn program(&self, name: &str) -> Option<Arc<Program>> {
        let unit = self.programs.get(name)?;
        let include = |name: &str| self.files().find(|file| file.kind == "PROG/I" && file.object == name).cloned();
        Some(unit.compiled.get_or_init(|| compile(name, &unit.files, &include).into()).clone())
    }

    pub fn programs(&self) -> Vec<Arc<Program>> {
        self.programs.keys().filter_map(|name| self.program(name)).collect()
    }

    /// The program that a file belongs to or, for an include, those that name it.
    pub fn programs_with(&self, file: &SourceFile) -> Vec<Arc<Program>> {
        if file.kind != "PROG/I" {
            return self.program(file.program_name()).into_iter().collect();
        }
        let mut programs = self.programs();
        programs.retain(|program| program.includes.iter().any(|name| **name == file.object));
        programs
    }

    pub fn group_of(&self, function: &str) -> Option<&String> {
        self.objects().find(|file| file.kind == "FUGR/FF" && file.object == function)?.group.as_ref()
    }
}

/// A URI or a name, decoded and in lower case, so that two spellings of it are equal.
pub fn plain(uri: &str) -> String {
    percent_decode_str(uri).decode_utf8_lossy().to_lowercase()
}

pub fn uri_name(name: &str) -> String {
    name.to_lowercase().replace('/', "%2f").replace('$', "%24")
}

pub fn package_uri(name: &str) -> String {
    format!("/sap/bc/adt/packages/{}", uri_name(name))
}

fn is_main_program(text: &str) -> bool {
    SourceModel::parse(text.to_owned()).statements().any(|statement| statement.kind() == StatementKind::Report)
}

/// The source that a file stands for by abapGit's rules for names. `None` if the name follows none of them.
fn source_file(path: &Path, text: String, package: &'static str) -> Option<SourceFile> {
    let file_name = path.file_name()?.to_string_lossy().to_lowercase().replace('#', "/");
    let (mut include, mut group) = ("main", None);
    let (name, kind, collection) = match file_name.split('.').collect::<Vec<_>>()[..] {
        [name, "clas", "abap"] => (name, "CLAS/OC", "oo/classes".into()),
        [name, "clas", suffix, "abap"] => {
            include = CLASS_INCLUDES.iter().find(|(known, ..)| *known == suffix)?.1;
            (name, "CLAS/OC", "oo/classes".into())
        }
        [name, "intf", "abap"] => (name, "INTF/OI", "oo/interfaces".into()),
        [name, "type", "abap"] => (name, "TYPE/DG", "ddic/typegroups".into()),
        [name, "prog", "abap"] if is_main_program(&text) => (name, "PROG/P", "programs/programs".into()),
        [name, "prog", "abap"] => (name, "PROG/I", "programs/includes".into()),
        [owner, "fugr", name, "abap"] => {
            group = Some(owner.to_uppercase());
            (name, "FUGR/FF", format!("functions/groups/{}/fmodules", uri_name(owner)))
        }
        _ => return None,
    };

    let home = format!("/sap/bc/adt/{collection}/{}", uri_name(name));
    Some(SourceFile {
        object: name.to_uppercase(),
        kind,
        package,
        home,
        include,
        group,
        text,
        path: None,
        model: OnceLock::new(),
    })
}
