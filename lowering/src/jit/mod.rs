//! The JIT: compiles a module into this process's memory, with no linker and no file.
//!
//! [`layout`] places and relocates the object that the pipeline writes, [`pages`] holds it, and an
//! [`Image`] ties it to the process: the unwinder, constructors and destructors, and `perf`.

pub mod layout;
mod libraries;
mod pages;

use std::{
    ffi::c_void,
    fs::OpenOptions,
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    process,
};

use layout::{CODE, Fault, Layout, READ_ONLY};
pub use libraries::{Library, find_in_process};
use pages::Pages;
use rustc_hash::FxHashMap;

use crate::{
    Error, Journal, Options, Output, Result, SourceLoc, compile_explained,
    ir::{Module, SymbolKind, Visibility},
};

unsafe extern "C" {
    fn __register_frame(table: *const c_void);
    fn __deregister_frame(table: *const c_void);
    fn __cxa_finalize(handle: *const c_void);
}

/// A module's code and data in memory. Dropping it runs the destructors, and frees all of it.
pub struct Image {
    pages: Pages,
    /// The addresses of the symbols that other modules could see.
    exported: FxHashMap<Box<str>, usize>,
    /// Each function's address, size and name.
    functions: Vec<(usize, usize, Box<str>)>,
    unwind_table: Option<usize>,
    /// The addresses of those that have yet to run.
    constructors: Vec<usize>,
    destructors: Vec<usize>,
    has_started: bool,
}

/// Compiles for the host, which `options` must name. No code of the module runs yet.
///
/// `resolve` gives the address of each symbol that the module uses and does not define.
pub fn compile(
    mut module: Module,
    options: &Options,
    journal: Option<&Journal>,
    resolve: &dyn Fn(&str) -> Option<usize>,
) -> Result<Image> {
    let nowhere = SourceLoc::default();
    let loading = options.target.assembler().loading();
    let loading = loading.ok_or_else(|| Error::new(nowhere, "only a CPU's code can be run"))?;
    let places = bind_symbols(&mut module)?;
    let options = Options {
        output: Output::Object,
        ..*options
    };
    let object = compile_explained(module, &options, journal)?;

    let layout = Layout::new(&object, loading, pages::page_size());
    let no_memory = |error| Error::new(nowhere, format!("cannot map the module: {error}"));
    let pages = Pages::new(layout.size(), layout.align).map_err(no_memory)?;
    let base = pages.addresses().start;
    let resolve = |name: &str| resolve(name).map(|address| address as u64);
    let filled = pages.fill(
        |image| layout.write(image, base as u64, &resolve),
        [CODE, READ_ONLY].map(|number| &layout.segments[number]),
    );
    let pages = filled.map_err(|fault| {
        let (name, problem) = match fault {
            Fault::Unresolved(name) => (name, "is not in the module, its libraries or the process"),
            Fault::OutOfReach(name) => (name, "is too far away for a relative address"),
        };
        let loc = places.get(name).copied().unwrap_or(nowhere);
        Error::new(loc, format!("`{name}` {problem}"))
    })?;
    Ok(Image::new(&layout, pages.map_err(no_memory)?))
}

/// Makes each definition final, and lets each declaration be anywhere in the address space.
/// Gives the places of the declarations.
fn bind_symbols(module: &mut Module) -> Result<FxHashMap<String, SourceLoc>> {
    let mut places = FxHashMap::default();
    for symbol in module.symbols.values_mut() {
        if symbol.kind == SymbolKind::ThreadLocal {
            let message = format!("`{}` is thread-local, which the JIT lacks", symbol.name);
            return Err(Error::new(symbol.loc, message));
        }
        symbol.is_dso_local = symbol.is_defined;
        if !symbol.is_defined {
            symbol.visibility = Visibility::Default;
            places.insert(symbol.name.clone(), symbol.loc);
        }
    }
    Ok(places)
}

impl Image {
    fn new(layout: &Layout, pages: Pages) -> Self {
        let base = pages.addresses().start;
        let (mut exported, mut functions) = (FxHashMap::default(), Vec::new());
        for each in layout.definitions() {
            let address = base + each.extent.start;
            if each.is_global {
                exported.insert(each.name.into(), address);
            }
            if each.is_function {
                functions.push((address, each.extent.len(), each.name.into()));
            }
        }
        // SAFETY: each offset is that of an address in the image.
        let read = |offset| unsafe { ((base + offset) as *const usize).read_unaligned() };
        let structors = |array| layout.structors(array).into_iter().map(read).collect();
        let unwind_table = layout.unwind_table().map(|offset| base + offset);
        if let Some(table) = unwind_table {
            // SAFETY: the table is relocated and terminated, and is withdrawn before it is freed.
            unsafe { __register_frame(table as _) };
        }
        Self {
            pages,
            exported,
            functions,
            unwind_table,
            constructors: structors(".init_array"),
            destructors: structors(".fini_array"),
            has_started: false,
        }
    }

    /// Runs the constructors. The destructors run only if this has.
    ///
    /// # Safety
    ///
    /// Both must be sound to run, and the code must be for this processor.
    pub unsafe fn start(&mut self) {
        self.has_started = true;
        for constructor in self.constructors.drain(..) {
            // SAFETY: the caller vouches for it.
            unsafe { call(constructor) };
        }
    }

    /// The address of a function or a global that is not local to the module.
    pub fn lookup(&self, name: &str) -> Option<usize> {
        self.exported.get(name).copied()
    }

    /// Names the functions in the file where `perf` looks for this process's.
    pub fn add_to_perf_map(&self) -> io::Result<()> {
        let line = |(address, size, name): &(usize, usize, Box<str>)| {
            format!("{address:x} {size:x} {}\n", name.escape_debug())
        };
        let mut options = OpenOptions::new();
        // Anyone may have put a link at that path.
        (options.append(true).create(true).mode(0o600)).custom_flags(libc::O_NOFOLLOW);
        let mut file = options.open(format!("/tmp/perf-{}.map", process::id()))?;
        file.write_all(String::from_iter(self.functions.iter().map(line)).as_bytes())
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: whoever started the image vouched for these, and the pages are still mapped.
        unsafe {
            if self.has_started {
                __cxa_finalize(self.pages.addresses().start as _);
                self.destructors.iter().rev().for_each(|&each| call(each));
            }
            if let Some(table) = self.unwind_table {
                __deregister_frame(table as _);
            }
        }
    }
}

unsafe fn call(address: usize) {
    // SAFETY: the caller vouches for the function.
    unsafe { std::mem::transmute::<usize, unsafe extern "C" fn()>(address)() }
}
