//! Reading a stream on many threads.

use std::io::Read;
use std::sync::Arc;

use super::envelope::{Event, Events};
use crate::error::{Error, Result};
use crate::family::Profile;
use crate::io::parallel;

/// One profile of a stream.
pub struct Streamed {
    /// The profile.
    pub profile: Box<dyn Profile>,
    /// The `source` member of its `profile` record.
    pub source: Option<Vec<u8>>,
    /// What messages call it.
    pub name: Arc<str>,
}

/// Passes each profile of the stream called `name` to `consume`, in order.
///
/// The profiles can be trusted only once this has returned `Ok`: the envelope closes last.
pub fn read(
    reader: impl Read + Send,
    name: &Arc<str>,
    mut consume: impl FnMut(Streamed) -> Result<()> + Send,
) -> Result<()> {
    let parse = |event: Result<Event>| match event? {
        Event::Records(open, block, run) => {
            open.assembler.add(&run.map(|index| block.record(index)).collect::<Vec<_>>())?;
            Ok(None)
        }
        Event::Complete(open) => Ok(Some(open)),
    };
    parallel::pipeline(
        Events::new(reader, name.clone()),
        |(): &mut (), event| parse(event).map_err(|error| blame(error, name)),
        |complete| {
            let Some(open) = complete else { return Ok(()) };
            let profile = open.assembler.finish().map_err(|error| blame(error, name))?;
            consume(Streamed { profile, source: open.source.clone(), name: open.name.clone() })
        },
    )
    .map(drop)
}

/// The first profile of a stream without its functions, if it has one.
pub fn first_header(reader: impl Read, name: &Arc<str>) -> Result<Option<Box<dyn Profile>>> {
    let header = |event| match event? {
        Event::Records(open, ..) | Event::Complete(open) => open.assembler.finish(),
    };
    Events::new(reader, name.clone())
        .next()
        .map(header)
        .transpose()
        .map_err(|error| blame(error, name))
}

fn blame(error: Error, name: &str) -> Error {
    error.about("record stream").in_file(name)
}
