//! The common view of timers, by their wall time, and changes to them.

use std::cmp::Reverse;

use super::profile::{Timer, TimerProfile, group_total};
use crate::error::Result;
use crate::family::{Change, Item, Ratio, Row, Section, View, ViewTraits};

fn nanoseconds(timer: &Timer) -> u64 {
    (timer.times()[0] * 1e9).round() as u64
}

pub(super) struct TimerView<'a> {
    timers: &'a [Timer],
    /// The groups, the longest first.
    sections: Vec<Section>,
}

impl TimerView<'_> {
    pub fn new(profile: &TimerProfile) -> TimerView<'_> {
        let totals = profile.totals();
        let mut sections: Vec<_> = totals
            .groups()
            .map(group_total)
            .map(|total| Section { weight: nanoseconds(&total), name: total.group })
            .collect();
        sections.sort_by_key(|section| Reverse(section.weight));
        sections.resize_with(sections.len().max(1), Section::default);
        TimerView { timers: &totals.timers, sections }
    }
}

impl View for TimerView<'_> {
    fn traits(&self) -> ViewTraits {
        ViewTraits { is_time: true, ..ViewTraits::default() }
    }

    fn sections(&self) -> &[Section] {
        &self.sections
    }

    fn items(&self) -> Vec<Item<'_>> {
        let sections: hashbrown::HashMap<_, _> =
            self.sections.iter().map(|section| &section.name).zip(0..).collect();
        self.timers
            .iter()
            .map(|timer| Item {
                name: &timer.name,
                section: sections[&timer.group],
                weight: nanoseconds(timer),
                ..Item::default()
            })
            .collect()
    }

    fn rows<'v>(&'v self, index: usize, rows: &mut Vec<Row<'v>>) -> Result<()> {
        *rows = vec![Row::count([0; 2], nanoseconds(&self.timers[index]))];
        Ok(())
    }

    fn place(&self, _: [u64; 2]) -> String {
        "wall time".into()
    }
}

impl TimerProfile {
    /// Counters and numbers of runs stay as they are.
    pub(super) fn change(&self, change: &Change<'_>) -> Result<TimerProfile> {
        let (mut totals, mut index) = (self.totals().clone(), 0..);
        totals.timers.retain(|_| index.next().is_some_and(|index| change.keeps(index)));
        for timer in &mut totals.timers {
            timer.name = change.name(&timer.name).into();
            if let Some(Ratio(above, below)) = change.scale {
                timer
                    .measures
                    .iter_mut()
                    .flatten()
                    .for_each(|value| *value *= above as f64 / below as f64);
            }
        }
        Ok(TimerProfile::new(self.encoding, totals.to_readings()?))
    }
}
