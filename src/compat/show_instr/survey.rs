//! Which functions `show` is asked for, and what one pass over all of them finds.

use std::cmp::Reverse;

use memchr::memmem::Finder;

use super::function::{Printer, SiteSizes};
use crate::compat::options::Options;
use crate::error::Result;
use crate::instr::{Chosen, Flag, Record, Scan, Spot, Statistics, Tally};
use crate::rank::Leaders;

#[inline(always)]
pub(super) fn largest(record: &Record<'_>) -> u64 {
    record.counts.iter().copied().max().unwrap_or(0)
}

/// What is printed of the functions.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Listing {
    /// Those asked for, in the text format, and nothing else.
    Text,
    /// The names of those that ran, and nothing else.
    Covered,
    /// Those asked for, and then the summary.
    Report,
}

pub(super) struct Request<'a> {
    pub listing: Listing,
    pub cutoff: u64,
    pub lists_below: bool,
    pub top: usize,
    pub printer: Printer,
    /// In an IR profile, whether the functions are the context-sensitive ones.
    has_context_bit: Option<bool>,
    shows_all: bool,
    part_of_name: Option<Finder<'a>>,
    pub lists_hot: bool,
}

/// A function's largest counter and its place, in the order of the list of the hottest.
pub(super) type Ranked<'a> = (Reverse<u64>, Spot<'a>);

#[derive(Default)]
pub(super) struct Findings<'a> {
    pub shown: u64,
    pub below: u64,
    pub hottest: Leaders<Ranked<'a>>,
    /// The functions that ran, if the hot ones are to be listed.
    pub reached: Vec<Ranked<'a>>,
    pub sites: SiteSizes,
}

pub(super) struct Survey<'a> {
    pub statistics: Statistics,
    pub found: Findings<'a>,
    /// The functions that get printed in some way.
    pub chosen: Chosen,
}

impl<'a> Request<'a> {
    pub fn new(options: &'a Options, scan: &Scan<'_>) -> Result<Request<'a>> {
        let (is_ir, top) = (scan.header.flags.has(Flag::IR), options.parsed("topn")?.unwrap_or(0));
        Ok(Request {
            listing: match (options.flag("text"), options.flag("covered")) {
                (true, _) => Listing::Text,
                (_, true) => Listing::Covered,
                _ => Listing::Report,
            },
            cutoff: options.parsed("value-cutoff")?.unwrap_or(0),
            lists_below: options.flag("list-below-cutoff"),
            top,
            printer: Printer::new(options, is_ir),
            has_context_bit: is_ir.then(|| options.flag("showcs")),
            shows_all: options.flag("all-functions"),
            part_of_name: options.get("function").map(|name| Finder::new(name.as_encoded_bytes())),
            lists_hot: options.flag("hot-func-list"),
        })
    }

    pub fn asks_for_some(&self) -> bool {
        self.shows_all || self.part_of_name.is_some()
    }

    #[inline(always)]
    pub fn includes(&self, record: &Record<'_>) -> bool {
        self.has_context_bit.is_none_or(|wanted| record.has_context_bit() == wanted)
    }

    #[inline(always)]
    pub fn is_below(&self, record: &Record<'_>) -> bool {
        self.cutoff > 0 && largest(record) < self.cutoff && !record.is_marked()
    }

    #[inline(always)]
    fn is_listed(&self, record: &Record<'_>) -> bool {
        record.is_marked() || !(self.lists_below || self.is_below(record))
    }

    #[inline(always)]
    fn is_ranked(&self, record: &Record<'_>) -> bool {
        self.is_listed(record) && !record.is_marked()
    }

    /// The functions that the survey leaves out of those that may be hot.
    pub fn idle<'s>(&self, scan: &Scan<'s>) -> Result<Vec<Ranked<'s>>> {
        let (idle, _) = scan.gather(|idle: &mut Vec<_>, spot, record| {
            let is_idle = self.includes(record) && self.is_ranked(record) && largest(record) == 0;
            idle.extend(is_idle.then_some((Reverse(0), spot)));
            false
        })?;
        Ok(idle.concat())
    }

    #[inline(always)]
    pub fn shows(&self, record: &Record<'_>) -> bool {
        let is_asked_for = self.shows_all
            || self.part_of_name.as_ref().is_some_and(|part| part.find(record.name).is_some());
        match self.listing {
            Listing::Text => is_asked_for,
            Listing::Covered => largest(record) > 0,
            Listing::Report => is_asked_for && self.is_listed(record),
        }
    }

    /// Goes through all functions without printing any, so that a damaged file prints nothing.
    pub fn survey<'s>(&self, scan: &Scan<'s>) -> Result<Survey<'s>> {
        let (gathered, chosen) = scan.gather(
            #[inline(always)]
            |(tally, found): &mut (Tally, Findings<'s>), spot, record| {
                if !self.includes(record) {
                    return false;
                }
                tally.add(record);
                let (is_below, is_shown) = (self.is_below(record), self.shows(record));
                found.below += u64::from(is_below);
                if (self.top > 0 || self.lists_hot) && self.is_ranked(record) {
                    let ranked = (Reverse(largest(record)), spot);
                    found.hottest.offer(ranked, self.top);
                    found.reached.extend((self.lists_hot && ranked.0.0 > 0).then_some(ranked));
                }
                if is_shown {
                    found.shown += 1;
                    self.printer.count_sites(record, &mut found.sites);
                }
                is_shown || (is_below && self.lists_below)
            },
        )?;
        let (mut tallies, mut all) = (Vec::new(), Findings::default());
        for (tally, found) in gathered {
            tallies.push(tally);
            all.shown += found.shown;
            all.below += found.below;
            all.hottest.absorb(found.hottest);
            all.reached.extend(found.reached);
            all.sites.absorb(found.sites);
        }
        Ok(Survey { statistics: Statistics::join(tallies), found: all, chosen })
    }
}
