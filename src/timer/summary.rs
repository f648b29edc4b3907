//! The summary of timers: which pass or check costs most, group by group.

use super::profile::{Timer, Totals, group_total};
use crate::sheet::{Field, Sheet, SummaryOptions, Table, Value};

pub(super) fn summarize(totals: &Totals, options: &SummaryOptions, sheet: &mut Sheet) {
    sheet.add("timers", "Timers", Value::Count(totals.timers.len() as u64));
    let mut groups: Vec<(Timer, &[Timer])> =
        totals.groups().map(|timers| (group_total(timers), timers)).collect();
    groups.sort_by(|a, b| b.0.times()[0].total_cmp(&a.0.times()[0]));
    let times = [Field("wall", "Wall"), Field("user", "User"), Field("sys", "System")];
    let cells = |timer: &Timer| timer.times().map(Value::Real);

    let rows = groups.iter().map(|(total, timers)| {
        [&cells(total)[..], &[Value::Count(timers.len() as u64), Value::text(&total.group)]]
            .concat()
    });
    sheet.tables.push(Table {
        field: Field("groups", "Groups (they overlap, so they have no total)"),
        columns: [&times[..], &[Field("timers", "Timers"), Field("group", "Group")]].concat(),
        rows: rows.collect(),
    });

    let mut rows = Vec::new();
    for (total, timers) in &groups {
        let mut slowest: Vec<&Timer> = timers.iter().collect();
        slowest.sort_by(|a, b| b.times()[0].total_cmp(&a.times()[0]));
        rows.extend(slowest.into_iter().take(options.top).map(|timer| {
            let share = Value::share(timer.times()[0], total.times()[0]);
            [
                &cells(timer)[..],
                &[
                    share,
                    Value::Count(timer.runs),
                    Value::text(&timer.group),
                    Value::text(&timer.name),
                ],
            ]
            .concat()
        }));
    }
    let columns = [
        Field("share", "Share"),
        Field("runs", "Runs"),
        Field("group", "Group"),
        Field("name", "Timer"),
    ];
    sheet.tables.push(Table {
        field: Field("top", "Slowest in each group"),
        columns: [&times[..], &columns].concat(),
        rows,
    });

    let rows = totals.counters.iter().map(|(name, counter)| {
        vec![Value::Count(counter.value), Value::Count(counter.runs), Value::text(name)]
    });
    sheet.tables.push(Table {
        field: Field("counters", "Counters"),
        columns: vec![Field("value", "Value"), Field("runs", "Runs"), Field("name", "Counter")],
        rows: rows.collect(),
    });
}
