//! Memory for an image. It starts writable, and no page is ever writable and executable at once.

use std::{io, ops::Range, ptr, slice};

pub struct Pages {
    mapping: Range<usize>,
    image: Range<usize>,
}

pub fn page_size() -> usize {
    // SAFETY: it only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

impl Pages {
    /// Zeros, at a multiple of `align`.
    pub fn new(size: usize, align: usize) -> io::Result<Self> {
        let length = (size + align - page_size()).max(1);
        let (access, flags) = (
            libc::PROT_READ | libc::PROT_WRITE,
            libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
        );
        // SAFETY: the kernel picks addresses that nothing uses.
        let start = unsafe { libc::mmap(ptr::null_mut(), length, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = start.expose_provenance();
        let base = start.next_multiple_of(align);
        Ok(Self {
            mapping: start..start + length,
            image: base..base + size,
        })
    }

    pub fn addresses(&self) -> &Range<usize> {
        &self.image
    }

    /// Lets `fill` write the image, and then makes `code` executable and `constants` read-only.
    pub fn fill<E>(
        mut self,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
        [code, constants]: [&Range<usize>; 2],
    ) -> Result<io::Result<Self>, E> {
        // SAFETY: the pages are ours, and still writable.
        let image = unsafe { slice::from_raw_parts_mut(self.image.start as _, self.image.len()) };
        fill(image)?;
        synchronize_instructions(&mut image[code.clone()]);
        let sealed = (self.protect(code, libc::PROT_READ | libc::PROT_EXEC))
            .and_then(|()| self.protect(constants, libc::PROT_READ));
        Ok(sealed.map(|()| self))
    }

    fn protect(&mut self, offsets: &Range<usize>, access: i32) -> io::Result<()> {
        let start = self.image.start + offsets.start;
        // SAFETY: the pages are ours, and nothing borrows them.
        match unsafe { libc::mprotect(start as _, offsets.len(), access) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours.
        unsafe { libc::munmap(self.mapping.start as _, self.mapping.len()) };
    }
}

/// Linux does this itself on PowerPC when a page first becomes executable, and x86 needs nothing.
fn synchronize_instructions(code: &mut [u8]) {
    unsafe extern "C" {
        fn __clear_cache(start: *mut u8, end: *mut u8);
    }
    if cfg!(target_arch = "aarch64") {
        let Range { start, end } = code.as_mut_ptr_range();
        // SAFETY: the range is mapped.
        unsafe { __clear_cache(start, end) };
    }
}
