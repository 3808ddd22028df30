//! An input file, and which language it is in.

use std::{
    fs,
    io::{self, Read},
    path::Path,
};

use melior::{
    Context,
    ir::{Module, Operation, operation::OperationLike},
};

use rustc_hash::FxHashMap;

use crate::{failure::Reported, native, stack::MAX_NESTING};

/// MLIR text or bytecode, or LLVM text or bitcode.
pub struct Source {
    name: String,
    /// Ends in a zero byte that is no part of the input, for the lexers.
    terminated: Vec<u8>,
    is_llvm: bool,
}

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

impl Source {
    /// Reads a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        let (name, read) = if path == Path::new("-") {
            ("<stdin>".into(), io::stdin().read_to_end(&mut bytes))
        } else {
            let read = fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes));
            (path.display().to_string(), read)
        };
        read.map_err(|error| format!("cannot read '{name}': {error}"))?;
        Self::new(name, bytes)
    }

    /// The name appears in diagnostics, and its extension says the language of text.
    pub fn new(name: String, mut bytes: Vec<u8>) -> Result<Self, String> {
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(format!("'{name}' is UTF-16; save it as UTF-8"));
        }
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(.."\u{feff}".len());
        }
        let is_bitcode = bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b");
        let is_bytecode = bytes.starts_with(BYTECODE_MAGIC);
        let is_llvm = match name.rsplit('.').next() {
            _ if is_bitcode || is_bytecode => is_bitcode,
            Some("bc" | "mlirbc") if bytes.is_empty() => return Err(format!("'{name}' is empty")),
            Some("ll" | "bc") => true,
            Some("mlir") => false,
            _ => starts_like_llvm(&bytes),
        };
        if !is_bitcode && !is_bytecode {
            let comment: &[u8] = if is_llvm { b";" } else { b"//" };
            if let Some(offset) = first_too_deep(&bytes, comment) {
                let line = bytes[..offset].split(|&byte| byte == b'\n').count();
                return Err(format!(
                    "{name}:{line}: brackets nest more than {MAX_NESTING} deep"
                ));
            }
        }
        if is_llvm
            && !is_bitcode
            && let Some(line) = first_too_deep_type(&bytes)
        {
            return Err(format!(
                "{name}:{line}: types nest more than {MAX_NESTING} deep"
            ));
        }
        bytes.reserve_exact(1);
        bytes.push(0);
        Ok(Self {
            name,
            terminated: bytes,
            is_llvm,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn bytes(&self) -> &[u8] {
        &self.terminated[..self.terminated.len() - 1]
    }

    pub fn is_llvm(&self) -> bool {
        self.is_llvm
    }

    pub fn is_bytecode(&self) -> bool {
        self.terminated.starts_with(BYTECODE_MAGIC)
    }

    /// Parses and verifies it. Errors go to the context's diagnostic handler.
    pub fn parse<'c>(&self, context: &'c Context) -> Result<Module<'c>, Reported> {
        let (name, text) = (
            native::string_ref(&self.name),
            native::string_ref(self.bytes()),
        );
        // SAFETY: a zero byte follows the text, and the new module has no other owner.
        let module = unsafe {
            let operation = match self.is_llvm {
                true => native::rustOptImportLlvm(context.to_raw(), name, text, true),
                false => native::rustOptParseMlir(context.to_raw(), name, text),
            };
            Operation::from_option_raw(operation).and_then(Module::from_operation)
        };
        module
            .filter(|module| module.as_operation().verify())
            .ok_or(Reported)
    }
}

/// Whether the first word could open LLVM's text, which none of MLIR's does.
fn starts_like_llvm(text: &[u8]) -> bool {
    let line = text.trim_ascii_start().split(|&byte| byte == b'\n').next();
    let line = String::from_utf8_lossy(line.unwrap_or_default());
    let openings = [
        ";",
        "@",
        "$",
        "define ",
        "declare ",
        "target ",
        "source_filename",
        "attributes #",
    ];
    openings.iter().any(|opening| line.starts_with(opening)) || line.contains(" = type ")
}

/// The line of the first named type that nests past the limit. LLVM's parser is quadratic in that.
fn first_too_deep_type(text: &[u8]) -> Option<usize> {
    fn name(rest: &str) -> Option<&str> {
        match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split([' ', '=', ',', ']', '}', '>', '\r']).next(),
        }
    }
    let mut depths = FxHashMap::default();
    let is_too_deep = |line: &[u8]| {
        let (own, body) = str::from_utf8(line.trim_ascii_start().strip_prefix(b"%")?)
            .ok()?
            .split_once('=')?;
        let members = body.trim_start().strip_prefix("type")?.split('%').skip(1);
        let depth = 1 + members
            .filter_map(|member| depths.get(name(member)?))
            .max()
            .unwrap_or(&0);
        depths.insert(name(own)?.to_owned(), depth);
        Some(depth > MAX_NESTING)
    };
    let mut verdicts = text.split(|&byte| byte == b'\n').map(is_too_deep);
    Some(1 + verdicts.position(|verdict| verdict == Some(true))?)
}

/// The offset of the first bracket that nests past the limit, outside strings and comments.
fn first_too_deep(text: &[u8], comment: &[u8]) -> Option<usize> {
    // `<` is also a comparison, so a bracket of another kind closes those that are still open.
    let mut open = Vec::new();
    let mut matters = [false; 256];
    (b"()[]{}<>\"/;".iter()).for_each(|&byte| matters[usize::from(byte)] = true);
    let mut bytes = text.iter().enumerate();
    while let Some((offset, &byte)) = bytes.find(|&(_, &byte)| matters[usize::from(byte)]) {
        match byte {
            b'(' | b'[' | b'{' | b'<' if open.len() == MAX_NESTING => return Some(offset),
            b'(' | b'[' | b'{' | b'<' => open.push(byte),
            b')' | b']' | b'}' => while open.pop() == Some(b'<') {},
            b'>' if open.last() == Some(&b'<') && text[offset - 1] != b'-' => drop(open.pop()),
            b'"' => loop {
                match bytes.next()?.1 {
                    b'"' => break,
                    b'\\' => drop(bytes.next()),
                    _ => {}
                }
            },
            b'/' | b';' if text[offset..].starts_with(comment) => {
                bytes.find(|&(_, &byte)| byte == b'\n');
            }
            _ => {}
        }
    }
    None
}
