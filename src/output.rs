//! Writes a result so that a failure leaves the old file as it was.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
};

/// Writes `bytes` to a file, or to standard output for `-`. A closed pipe is no failure.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let written = if path == Path::new("-") {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes).and_then(|()| stdout.flush())
    } else {
        replace(path, bytes)
    };
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write '{}': {error}", path.display()))
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // Renaming would put a plain file in the place of a device, a pipe or a dangling link.
    if old.as_ref().map_or(path.is_symlink(), |old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| *folder != Path::new(""));
    let create = |temporary: &Path| fs::File::create_new(temporary);
    let file = tempfile::Builder::new().make_in(folder.unwrap_or(Path::new(".")), create)?;
    file.as_file().write_all(bytes)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}
