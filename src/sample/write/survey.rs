//! One pass over a profile before it is written: which names and features does it really use?
//!
//! The pass also finds any damage, so that a writer never fails halfway because of its input.

use crate::error::Result;
use crate::family::Encoding;
use crate::names::NameId;
use crate::sample::entry::{Entry, Kind};
use crate::sample::names::Names;
use crate::sample::records::{Function, Records};

/// The ways in which a name can be used, as bits.
pub(super) mod role {
    use crate::sample::entry::Kind;

    pub const FUNCTION: u16 = 1 << Kind::Root as u16;
    pub const TARGET: u16 = 1 << Kind::Call as u16 | 1 << Kind::Vtable as u16;
    pub const INLINEE: u16 = 1 << Kind::Inlinee as u16;
    pub const NAMED_ENTRY: u16 = TARGET | INLINEE;
}

#[derive(Default)]
pub(super) struct Survey {
    /// For each name its roles; 0 if it is not used.
    roles: Vec<u16>,
    /// A bit for each kind of entry that occurs.
    kinds: u16,
    pub has_inlinee_metadata: bool,
    /// The union of the bits of all line offsets of body lines.
    pub body_line_bits: u32,
    /// The same for every kind of entry, and for discriminators.
    pub line_bits: u32,
    pub discriminator_bits: u32,
}

impl Survey {
    pub fn of(records: &Records) -> Result<Survey> {
        let parts = records.gather(|survey: &mut Survey, function, tree| {
            survey.add(records, function, &tree.entries)
        })?;
        let mut all = Survey { roles: vec![0; records.names.list.len()], ..Survey::default() };
        for part in parts {
            all.roles.iter_mut().zip(part.roles).for_each(|(all, roles)| *all |= roles);
            all.kinds |= part.kinds;
            all.has_inlinee_metadata |= part.has_inlinee_metadata;
            all.body_line_bits |= part.body_line_bits;
            all.line_bits |= part.line_bits;
            all.discriminator_bits |= part.discriminator_bits;
        }
        Ok(all)
    }

    fn add(&mut self, records: &Records, function: &Function, entries: &[Entry]) {
        self.roles.resize(records.names.list.len(), 0);
        for frame in records.context(function) {
            self.roles[frame.name as usize] |= role::FUNCTION;
        }
        for entry in entries {
            let (kind, location) = (entry.kind(), entry.location());
            self.roles[entry.name() as usize] |= 1 << kind as u16 & role::NAMED_ENTRY;
            self.kinds |= 1 << kind as u16;
            self.has_inlinee_metadata |= !kind.is_count() & (entry.depth() > 1);
            self.body_line_bits |= location.line * u32::from(kind == Kind::Line);
            self.line_bits |= location.line;
            self.discriminator_bits |= location.discriminator;
        }
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.kinds & 1 << kind as u16 != 0
    }

    /// The names in use, in order, with their roles.
    pub fn used<'n>(&self, names: &'n Names) -> impl Iterator<Item = (&'n [u8], u16)> + Clone {
        names.list.iter().zip(self.roles.iter().copied()).filter(|&(_, roles)| roles != 0)
    }

    /// For each name in use, its position among those.
    pub fn table_indices(&self) -> Vec<NameId> {
        let number = |next: &mut NameId, &roles: &u16| {
            Some(std::mem::replace(next, *next + NameId::from(roles != 0)))
        };
        self.roles.iter().scan(0, number).collect()
    }

    /// Refuses the first name in use that would not be read back from `encoding` as itself.
    pub fn check_names(
        &self,
        names: &Names,
        encoding: Encoding,
        fits: impl Fn(&[u8], u16) -> bool,
    ) -> Result<()> {
        match self.used(names).find(|&(name, roles)| !fits(name, roles)) {
            Some((name, _)) => Err(encoding.refuse_name(name)),
            None => Ok(()),
        }
    }
}
