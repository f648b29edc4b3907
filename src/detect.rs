//! Saying what a file is.

use std::sync::Arc;

use crate::error::{Error, ErrorKind, Result};
use crate::family::{Description, Profile, Session, Version, kind_of};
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
    /// What is wrong with it.
    pub error: Option<Error>,
}

/// Looks at the headers of `input`, and with `check` at all of it.
pub fn detect(input: &Input, check: bool, session: &Session) -> Detection {
    let path = input.path.as_os_str().as_encoded_bytes().to_vec();
    let mut detection = Detection { path, ..Detection::default() };
    detection.error = detection.examine(input, check, session).err();
    detection.is_checked = check && detection.error.is_none();
    detection
}

impl Detection {
    fn examine(&mut self, input: &Input, check: bool, session: &Session) -> Result<()> {
        let name: Arc<str> = input.to_string().into();
        let content = input.open()?;
        self.compression = content.compression();
        match Opened::new(content, &name)? {
            Opened::Empty => self.encoding = Some("empty"),
            Opened::File(family, source) => {
                (self.family, self.encoding) = (Some(family.name()), Some(source.encoding.name));
                self.description = family.describe(&source);
                if check {
                    let untruths = read_source(family, &source, session)?.audit()?;
                    if !untruths.is_empty() {
                        return Err(Error::new(ErrorKind::Damaged, untruths.join("; "))
                            .about(kind_of(family, source.encoding))
                            .in_file(name)
                            .advise(
                                "its counts can be read, and prof-encode writes a sound copy",
                            ));
                    }
                }
            }
            Opened::Stream(reader) => {
                self.encoding = Some(STREAM.name);
                self.description.version = Some(Version::Number(stream::VERSION));
                let mut note = |profile: &dyn Profile| {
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

    /// A line for people. Empty if the file is of no known kind.
    pub fn to_text(&self) -> String {
        let Some(encoding) = self.encoding else { return String::new() };
        let path = printable(&self.path);
        let Description { version, traits, build_ids, readers } = &self.description;
        let mut line = format!("{path}: ");
        line.extend(self.family.map(|family| format!("{family} profile, ")));
        line += encoding;
        line.extend(version.map(|version| format!(" version {version}")));
        line.extend(self.compression.map(|compression| format!(", {compression}")));
        if !traits.is_empty() {
            line += &format!(" ({})", printable(&traits.join(", ")));
        }
        if !build_ids.is_empty() {
            line += &format!("; build id {}", printable(&build_ids.join(", ")));
        }
        if !readers.is_empty() {
            let readers: Vec<_> = readers.iter().map(ToString::to_string).collect();
            line += &format!("; read by {}", readers.join(", "));
        }
        line + if self.is_checked { "; ok\n" } else { "\n" }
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
        write::member(out, "traits");
        write::array(out, &self.description.traits, |out, word| {
            write::string(out, word.as_bytes())
        });
        write::member(out, "build_ids");
        write::array(out, &self.description.build_ids, |out, id| write::string(out, id.as_bytes()));
        write::member(out, "readers");
        write::array(out, &self.description.readers, |out, releases| {
            out.put(format!(r#"{{"tool":"{}""#, releases.tool));
            optional(out, "oldest", releases.oldest.as_deref());
            optional(out, "newest", releases.newest.as_deref());
            out.push(b'}');
        });
        write::flag(out, "ok", self.is_checked);
        if let Some(error) = &self.error {
            optional(out, "error", error.to_string().lines().next());
        }
        out.put("}\n");
        line
    }
}
