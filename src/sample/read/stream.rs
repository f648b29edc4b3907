//! Building a sample profile from the records of a stream.

use std::sync::Arc;

use serde::Deserialize;

use super::json;
use crate::error::Result;
use crate::family::{Assembler, Encoding, Profile};
use crate::io::parallel::Pool;
use crate::json::read::{Located, Name};
use crate::names::{NameList, name_hash};
use crate::sample::builder::Builder;
use crate::sample::names::{Names, has_unique_suffix};
use crate::sample::profile::{SampleProfile, Traits};
use crate::sample::records::Provenance;
use crate::text::prefixed_hex;

#[derive(Deserialize)]
struct Header<'a> {
    #[serde(default)]
    md5: bool,
    #[serde(borrow, default)]
    symbols: Vec<Name<'a>>,
}

pub(in crate::sample) struct StreamAssembler {
    encoding: Encoding,
    traits: Traits,
    is_hashed: bool,
    symbols: NameList,
    provenance: Provenance,
    builders: Pool<Builder>,
}

impl StreamAssembler {
    pub fn new(encoding: Encoding, header: Located<'_>, name: Arc<str>) -> Result<StreamAssembler> {
        let Header { md5, symbols } = header.parse()?;
        Ok(StreamAssembler {
            encoding,
            traits: header.parse()?,
            is_hashed: md5,
            symbols: symbols.iter().map(|symbol| &**symbol).collect(),
            provenance: Provenance { file: name, kind: "record stream".into() },
            builders: Pool::default(),
        })
    }
}

impl Assembler for StreamAssembler {
    fn add(&self, records: &[Located<'_>]) -> Result<()> {
        let mut builder = self.builders.take();
        records.iter().try_for_each(|&record| json::read_function(record, &mut builder))?;
        self.builders.put(builder);
        Ok(())
    }

    fn finish(&self) -> Result<Box<dyn Profile>> {
        let mut builders = self.builders.take_all();
        builders.resize_with(builders.len().max(1), Builder::default);
        let (found, mut parts) = Builder::finish(builders, &self.provenance);
        let mut traits = self.traits.or(found);
        for part in parts.iter_mut().filter(|_| self.is_hashed) {
            // A filter may have put a real name among the hashes.
            let spelled = part.names.list.iter();
            traits.hashes_unique_suffixes |= spelled.clone().any(has_unique_suffix);
            part.names = Names::hashed(
                spelled.map(|name| prefixed_hex(name).unwrap_or_else(|| name_hash(name))),
            );
        }
        traits.hashes_unique_suffixes &= self.is_hashed;
        Ok(Box::new(
            SampleProfile::new(self.encoding, traits, parts)?.with_symbols(self.symbols.clone()),
        ))
    }
}
