//! `prof-report`.

use std::path::PathBuf;

use super::Command;
use super::args::{Common, Inputs, OutputPath};
use crate::diff::comparable;
use crate::error::{Error, Result};
use crate::io::Output;
use crate::monitor::Monitor;
use crate::report::{self, ReportFormat};

/// Draw a profile: as one HTML page, for pprof, or as folded stacks
#[derive(clap::Parser)]
#[command(name = "prof-report", version, after_help = EXAMPLES)]
pub struct Report {
    #[command(flatten)]
    inputs: Inputs,

    /// Colour what changed since this profile
    #[arg(long, value_name = "PROFILE")]
    base: Option<PathBuf>,

    /// What to write
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,

    #[command(flatten)]
    output: OutputPath,
}

const EXAMPLES: &str = "Examples:
  prof-report app.afdo -o app.html
  prof-report new.afdo --base old.afdo -o changes.html
  prof-merge raw/ | prof-report --format pprof -o app.pb.gz";

impl Command for Report {
    fn common(&self) -> &Common {
        &self.inputs.common
    }

    fn is_downstream(&self) -> bool {
        self.inputs.is_only_stdin()
    }

    fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let test = self.inputs.one(self.output.path(), monitor)?;
        // Pages get passed around, so they name a file but not the folders above it.
        let title = |loaded: &crate::load::Loaded| {
            let name = loaded
                .source
                .as_deref()
                .and_then(|path| path.rsplit(|byte| b"/\\".contains(byte)).next());
            name.map_or("Merged profile".into(), |name| String::from_utf8_lossy(name).into_owned())
        };
        let test_title = title(&test);
        let (profile, base) = match &self.base {
            Some(path) => {
                let base = self.common().one(path, monitor)?;
                let (base_title, [base, test]) = (title(&base), comparable([base, test])?);
                (test, Some((base, base_title)))
            }
            None => (test.profile, None),
        };
        let mut output = Output::create(self.output.path(), monitor)?;
        if output.is_terminal() && self.format != ReportFormat::Folded {
            return Err(Error::usage("this report is not for a terminal")
                .advise("write it to a file with -o"));
        }
        monitor.stage("drawing", None);
        report::write(
            (&*profile, &test_title),
            base.as_ref().map(|(base, title)| (&**base, &**title)),
            self.format,
            &mut output,
        )?;
        output.commit()
    }
}
