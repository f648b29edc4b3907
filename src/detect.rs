//! Saying what a file is.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::family::{Description, Version};
use crate::io::Input;
use crate::json::write;
use crate::load::{Opened, read_source};
use crate::stream::{self, STREAM};
use crate::text::{Append, printable};

/// What is known about one file.
#[derive(Debug, Default)]
pub struct Detection {
    /// The path, as given.
    pub path: Vec<u8>,
    /// The family, if it is a profile.
    pub family: Option<&'static str>,
    /// The encoding, if it is a profile; `empty` for an empty file.
    pub encoding: Option<&'static str>,
    /// `gzip` or `zstd`, if the file is packed.
    pub compression: Option<&'static str>,
    /// What its headers say.
    pub description: Description,
    /// Whether all of it was read and found sound.
    pub is_checked: bool,
    /// What the file says about itself that is not true, though it can be read.
    pub findings: Vec<String>,
    /// Why it cannot be read.
    pub error: Option<Error>,
}

/// Looks at the headers of `input`, and with `check` at all of it.
pub fn detect(input: &Input, check: bool) -> Detection {
    let path = input.path.as_os_str().as_encoded_bytes().to_vec();
    let mut detection = Detection { path, ..Detection::default() };
    detection.error = detection.examine(input, check).err();
    detection.is_checked = check && detection.error.is_none();
    detection
}

impl Detection {
    fn examine(&mut self, input: &Input, check: bool) -> Result<()> {
        let name: Arc<str> = input.to_string().into();
        let content = input.open()?;
        self.compression = content.compression();
        match Opened::new(content, &name)? {
            Opened::Empty => self.encoding = Some("empty"),
            Opened::File(family, source) => {
                (self.family, self.encoding) = (Some(family.name()), Some(source.encoding.name));
                self.description = family.describe(&source);
                if check {
                    self.findings = read_source(family, &source)?.audit()?;
                }
            }
            Opened::Stream(reader) => {
                self.encoding = Some(STREAM.name);
                self.description.version = Some(Version::Number(stream::VERSION));
                let mut note = |profile: &dyn crate::family::Profile| {
                    if self.family.is_none() {
                        self.family = Some(profile.family().name());
                        self.description.traits = profile.traits();
                    }
                };
                if check {
                    stream::read(reader, &name, |next| {
                        note(&*next.profile);
                        next.profile.check()
                    })?;
                } else if let Some(header) = stream::first_header(reader, &name)? {
                    note(&*header);
                }
            }
        }
        Ok(())
    }

    /// A line for people, and one more for each finding. Empty if the file is of no known kind.
    pub fn to_text(&self) -> String {
        let Some(encoding) = self.encoding else { return String::new() };
        let path = printable(&self.path);
        let Description { version, traits, readers } = &self.description;
        let mut line = format!("{path}: ");
        line.extend(self.family.map(|family| format!("{family} profile, ")));
        line += encoding;
        line.extend(version.map(|version| format!(" version {version}")));
        line.extend(self.compression.map(|compression| format!(", {compression}")));
        if !traits.is_empty() {
            line += &format!(" ({})", printable(&traits.join(", ")));
        }
        if !readers.is_empty() {
            let readers: Vec<_> = readers.iter().map(ToString::to_string).collect();
            line += &format!("; read by {}", readers.join(", "));
        }
        line += if self.is_checked && self.findings.is_empty() { "; ok\n" } else { "\n" };
        line.extend(
            self.findings.iter().map(|finding| format!("{path}: {}\n", printable(finding))),
        );
        line
    }

    /// A line of JSON.
    pub fn to_json(&self) -> Vec<u8> {
        fn optional(out: &mut Vec<u8>, key: &str, value: Option<&str>) {
            write::member(out, key);
            match value {
                Some(value) => write::string(out, value.as_bytes()),
                None => out.put("null"),
            }
        }
        fn strings(out: &mut Vec<u8>, key: &str, values: &[String]) {
            write::member(out, key);
            write::array(out, values, |out, value| write::string(out, value.as_bytes()));
        }
        let mut line = Vec::from(r#"{"path":"#);
        let out = &mut line;
        write::name(out, &self.path);
        optional(out, "family", self.family);
        optional(out, "encoding", self.encoding);
        match self.description.version {
            Some(Version::Number(number)) => out.put(format!(r#","version":{number}"#)),
            Some(Version::Tag(tag)) => optional(out, "version", Some(tag)),
            None => optional(out, "version", None),
        }
        optional(out, "compression", self.compression);
        strings(out, "traits", &self.description.traits);
        write::member(out, "readers");
        write::array(out, &self.description.readers, |out, releases| {
            out.put(format!(r#"{{"tool":"{}""#, releases.tool));
            optional(out, "oldest", releases.oldest.as_deref());
            optional(out, "newest", releases.newest.as_deref());
            out.push(b'}');
        });
        if self.is_checked {
            strings(out, "findings", &self.findings);
        }
        if let Some(error) = &self.error {
            optional(out, "error", error.to_string().lines().next());
        }
        out.put("}\n");
        line
    }
}
