//! What differs between operating systems, and all of the crate's `unsafe`.
#![allow(unsafe_code)]

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;

use memmap2::Mmap;

/// Maps all of `file` for reading.
pub(super) fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the mapping is sound unless another process changes the file meanwhile. Changed
    // bytes can only give a wrong profile, as with `read`, because every access is bounds-checked
    // against a length that is fixed here. A shortened file raises SIGBUS: see `set_up_signals`.
    unsafe { Mmap::map(file) }
}

/// Lets the kernel take back the resident pages of `range`. They return when read again.
pub(super) fn release(map: &Mmap, range: Range<usize>) {
    #[cfg(unix)]
    {
        let advice = memmap2::UncheckedAdvice::DontNeed;
        // SAFETY: the mapping is read-only and backed by a file, so its contents stay the same.
        let _ = unsafe { map.unchecked_advise_range(advice, range.start, range.len()) };
    }
    #[cfg(not(unix))]
    let _ = (map, range);
}

/// Sets up signals and the allocator. For a command's `main`; a library has no business calling it.
pub fn set_up_process() {
    set_up_signals();
    // By default glibc gives each file's buffers back to the kernel, and faults them in for the next.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes the allocator's lock and only sets thresholds.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
    }
}

/// Makes a closed pipe end the process silently, and a shortened mapped input end it with a
/// message and status 1.
fn set_up_signals() {
    #[cfg(unix)]
    {
        extern "C" fn input_shrank(_: libc::c_int) {
            const MESSAGE: &[u8] =
                b"error: an input file was cut short while it was being read\n  \
                hint: wait until its writer has finished, then run this again\n";
            // SAFETY: both calls are async-signal-safe, and the buffer is a constant.
            unsafe {
                libc::write(2, MESSAGE.as_ptr().cast(), MESSAGE.len());
                libc::_exit(1);
            }
        }
        // SAFETY: the handler touches no state of the program and does not return.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            // Ignored, a file size limit shows as a failed write, and the output is cleaned up.
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::signal(libc::SIGBUS, input_shrank as *const () as libc::sighandler_t);
        }
    }
}

/// Asks for a large pipe buffer, which saves most of the switches between two stages.
pub(super) fn enlarge_pipe(file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(file, 1 << 20);
    #[cfg(not(target_os = "linux"))]
    let _ = file;
}

/// For a thread that is about to be started: what it should call first, to get off this core.
///
/// Linux may queue a new thread behind its parent although a core is idle, notably in virtual
/// machines, and move it only at the next tick. That costs milliseconds for each parallel step.
pub(super) fn leave_this_core() -> impl FnOnce() + Send {
    #[cfg(target_os = "linux")]
    {
        use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};
        let taken = sched_getcpu();
        move || {
            if sched_getcpu() == taken
                && let Ok(allowed) = sched_getaffinity(None)
            {
                let mut others = allowed;
                others.unset(taken);
                let _ = sched_setaffinity(None, &others)
                    .and_then(|()| sched_setaffinity(None, &allowed));
            }
        }
    }
    #[cfg(not(target_os = "linux"))]
    || ()
}

/// A standard stream as a plain file, past the standard library's line buffer.
#[cfg(unix)]
pub(super) fn as_file(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

/// A standard stream as a plain file, past the standard library's line buffer.
#[cfg(windows)]
pub(super) fn as_file(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}

/// Whether both describe one file, under whatever names.
pub(super) fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        (a.dev(), a.ino()) == (b.dev(), b.ino())
    }
    #[cfg(not(unix))]
    {
        let identity = |m: &Metadata| (m.len(), m.created().ok(), m.modified().ok());
        identity(a) == identity(b)
    }
}

/// Makes `link` another name for the program at `target`.
pub fn link(target: &std::path::Path, link: &std::path::Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(not(unix))]
    return std::fs::hard_link(target, link);
}
