//! Messages and progress on standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::error::Error;
use crate::io::parallel::lock;
use crate::monitor::Monitor;
use crate::text::printable;

/// Work that ends sooner than this shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);

pub(super) struct Console {
    command: String,
    /// `None` once progress must not be shown any more.
    bar: Arc<Mutex<Option<ProgressBar>>>,
}

impl Console {
    pub fn new(command: &str, wants_progress: bool) -> Console {
        let shows_progress = wants_progress && io::stderr().is_terminal();
        let bar = shows_progress.then(|| ProgressBar::hidden().with_prefix(command.to_string()));
        let bar = Arc::new(Mutex::new(bar));
        if shows_progress {
            let bar = Arc::clone(&bar);
            let _ = std::thread::Builder::new().spawn(move || {
                std::thread::sleep(PATIENCE);
                if let Some(bar) = &*lock(&bar) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    bar.enable_steady_tick(Duration::from_millis(100));
                }
            });
        }
        Console { command: command.to_string(), bar }
    }

    pub fn error(&self, error: &Error) {
        for error in error.causes().iter().chain([error]) {
            self.print("error", &error.to_string());
        }
    }

    fn print(&self, level: &str, message: &str) {
        // One write, so that the lines of a pipeline's stages do not mix. A closed stderr is no failure.
        let line = format!("{}: {level}: {message}\n", self.command);
        let print = || drop(io::stderr().write_all(line.as_bytes()));
        match &*lock(&self.bar) {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Monitor for Console {
    fn stage(&self, label: &'static str, steps: Option<u64>) {
        let Some(bar) = &*lock(&self.bar) else { return };
        let template = match steps {
            Some(_) => "{prefix}: {msg} [{wide_bar}] {pos}/{len} files, {eta} left",
            None => "{prefix}: {msg} {spinner} {elapsed}",
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        bar.set_style(style.progress_chars("=> "));
        bar.set_message(label);
        bar.set_length(steps.unwrap_or(0));
        bar.set_position(0);
    }

    fn step(&self) {
        if let Some(bar) = &*lock(&self.bar) {
            bar.inc(1);
        }
    }

    fn hide_progress(&self) {
        if let Some(bar) = lock(&self.bar).take() {
            bar.finish_and_clear();
        }
    }

    fn warn(&self, message: &str) {
        self.print("warning", &printable(message));
    }
}
