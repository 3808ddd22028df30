//! Writes a result so that nothing is lost: a failure leaves the old file as it was.

mod interrupts;

use std::{
    ffi::CString,
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Write},
    iter,
    os::{
        fd::{AsFd, BorrowedFd, FromRawFd},
        unix::{ffi::OsStrExt, fs::MetadataExt},
    },
    path::{Path, PathBuf},
    sync::OnceLock,
};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// A regular file, whichever path, link or descriptor leads to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    /// The file at `path`, or behind standard input for `-`.
    pub fn of_input(path: &Path) -> Option<Self> {
        Self::of(path, io::stdin().as_fd())
    }

    fn of(path: &Path, standard: BorrowedFd) -> Option<Self> {
        let metadata = match path == Path::new("-") {
            true => File::from(standard.try_clone_to_owned().ok()?).metadata(),
            false => fs::metadata(path),
        };
        metadata.ok().filter(Metadata::is_file).map(|file| Self {
            device: file.dev(),
            inode: file.ino(),
        })
    }
}

/// The file that the command is reading. A pass cannot always tell it from the module.
pub static COMMAND_INPUT: OnceLock<FileId> = OnceLock::new();

/// Fails if writing to `output` would change one of the `inputs`.
pub fn spare<'a>(
    inputs: impl IntoIterator<Item = &'a FileId>,
    output: &Path,
) -> Result<(), String> {
    let written = FileId::of(output, io::stdout().as_fd());
    match inputs.into_iter().any(|&input| Some(input) == written) {
        true => Err(cannot_write(output, "it is the input")),
        false => Ok(()),
    }
}

/// Writes `bytes` to a file, or to standard output for `-`. A closed pipe is no failure.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let written = if path == Path::new("-") {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes).and_then(|()| stdout.flush())
    } else {
        write_file(path, bytes)
    };
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(cannot_write(path, &error.to_string()))
        }
        _ => Ok(()),
    }
}

fn cannot_write(path: &Path, reason: &str) -> String {
    format!("cannot write '{}': {reason}", path.display())
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    let mut end = path.to_owned();
    for step in iter::successors(Some(end.clone()), follow).take(MAX_LINKS) {
        if let Some(stream) = open_descriptor(&step) {
            return stream?.write_all(bytes);
        }
        end = step;
    }
    match fs::metadata(path) {
        Ok(old) if old.is_file() => {
            check_writable(path, &old)?;
            replace(&end, bytes, Some(old))
        }
        // Renaming would put a plain file in the place of a device or a pipe.
        Ok(_) => fs::write(path, bytes),
        Err(error) if error.kind() == ErrorKind::NotFound => replace(&end, bytes, None),
        Err(error) => Err(error),
    }
}

fn folder_of(path: &Path) -> &Path {
    let folder = path.parent().filter(|folder| *folder != Path::new(""));
    folder.unwrap_or(Path::new("."))
}

/// The stream that a path such as `/dev/fd/1` stands for. What it already holds must stay.
fn open_descriptor(path: &Path) -> Option<io::Result<File>> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = fs::canonicalize(folder_of(path)).ok()?;
    if !(folder.starts_with("/proc") && folder.ends_with("fd")) {
        return None;
    }
    if !folder.starts_with(fs::canonicalize("/proc/self").ok()?) {
        return Some(File::options().append(true).open(path));
    }
    // A copy shares its offset with whoever writes next.
    // SAFETY: any number may be passed, and the copy has no other owner.
    Some(unsafe {
        match libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) {
            -1 => Err(io::Error::last_os_error()),
            copy => Ok(File::from_raw_fd(copy)),
        }
    })
}

/// Renaming asks only the folder's permissions, and the superuser is never refused.
fn check_writable(path: &Path, file: &Metadata) -> io::Result<()> {
    if file.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the string outlives the call.
    match unsafe { libc::faccessat(libc::AT_FDCWD, path.as_ptr(), libc::W_OK, libc::AT_EACCESS) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn replace(path: &Path, bytes: &[u8], old: Option<Metadata>) -> io::Result<()> {
    let interrupts = interrupts::defer();
    let create = |temporary: &Path| File::create_new(temporary);
    let file = tempfile::Builder::new().make_in(folder_of(path), create)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().write_all(bytes)?;
    if interrupts.have_arrived() {
        return Err(ErrorKind::Interrupted.into());
    }
    file.persist(path)?;
    Ok(())
}
