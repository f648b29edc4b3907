//! Running the real commands in a scratch folder.
#![allow(dead_code, reason = "each test crate uses a part")]

pub mod exercise;
pub mod raw;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;

pub struct Scratch(tempfile::TempDir);

/// How a command line ended.
#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Scratch {
    /// A folder with these files in it.
    pub fn with(files: &[(&str, &str)]) -> Scratch {
        let scratch = Scratch(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Runs `line` in `sh`, which like `make` has no `pipefail`.
    pub fn run(&self, line: &str) -> Outcome {
        let binaries = Path::new(env!("CARGO_BIN_EXE_prof-json")).parent().unwrap();
        let path = env::var_os("PATH").unwrap_or_default();
        let path =
            env::join_paths([binaries.to_path_buf()].into_iter().chain(env::split_paths(&path)));
        let output = Command::new("sh")
            .args(["-c", line])
            .current_dir(self.0.path())
            .env("PATH", path.unwrap())
            .env_remove("PROF_LLVM")
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(!stderr.contains("panicked"), "{line}\n{stderr}");
        Outcome { status: output.status.code(), stdout: output.stdout, stderr }
    }

    /// The output of a line that must succeed, whatever it says on standard error.
    #[track_caller]
    pub fn bytes(&self, line: &str) -> Vec<u8> {
        let outcome = self.run(line);
        assert_eq!(outcome.status, Some(0), "{line}\n{}", outcome.stderr);
        outcome.stdout
    }

    /// The same as text.
    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        String::from_utf8_lossy(&self.bytes(line)).into_owned()
    }

    /// The output of a line that must succeed quietly.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!((outcome.status, &*outcome.stderr), (Some(0), ""), "{line}");
        String::from_utf8_lossy(&outcome.stdout).into_owned()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_slice(&self.bytes(line)).unwrap()
    }

    /// The output of a line that must end with `status` and say all of `words`.
    #[track_caller]
    pub fn ends(&self, line: &str, status: i32, words: &[&str]) -> String {
        let outcome = self.run(line);
        assert_eq!(outcome.status, Some(status), "{line}\n{}", outcome.stderr);
        assert_says(&outcome.stderr, words);
        String::from_utf8_lossy(&outcome.stdout).into_owned()
    }

    #[track_caller]
    pub fn warns(&self, line: &str, words: &[&str]) -> String {
        self.ends(line, 0, words)
    }

    #[track_caller]
    pub fn fails(&self, line: &str, words: &[&str]) -> String {
        self.ends(line, 1, words)
    }
}

#[track_caller]
pub fn assert_says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "`{word}` is missing from:\n{text}");
    }
}

/// `text` as PowerShell's `>` saves it.
pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

/// Assembles a binary file field by field.
#[derive(Clone, Default)]
pub struct Assembly(pub Vec<u8>);

impl Assembly {
    pub fn bytes(mut self, bytes: impl AsRef<[u8]>) -> Assembly {
        self.0.extend_from_slice(bytes.as_ref());
        self
    }

    pub fn ulebs(mut self, values: &[u64]) -> Assembly {
        for &value in values {
            let groups = (64 - (value | 1).leading_zeros()).div_ceil(7);
            self.0.extend(
                (0..groups)
                    .map(|i| (value >> (7 * i)) as u8 & 0x7f | u8::from(i + 1 < groups) << 7),
            );
        }
        self
    }

    pub fn u32s(self, values: &[u32]) -> Assembly {
        values.iter().fold(self, |assembly, value| assembly.bytes(value.to_le_bytes()))
    }

    pub fn u64s(self, values: &[u64]) -> Assembly {
        values.iter().fold(self, |assembly, value| assembly.bytes(value.to_le_bytes()))
    }
}

impl AsRef<[u8]> for Assembly {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
