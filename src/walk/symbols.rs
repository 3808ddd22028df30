//! The module's symbols: what each name stands for, and how the linker is to see it.

use lowering::{
    Error, SourceLoc,
    ir::{Linkage, Symbol, SymbolId, SymbolKind, Symbols, Visibility, space},
};
use melior::ir::operation::OperationLike;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{LocationList, body, kernels::is_kernel, linking::Linking, name_of, operations};
use crate::{
    failure::{Reading, refusal},
    langref::stated::{self, SymbolChecker},
    layout::{align_log2, shapes::TypeShapes},
    ops::properties::{Contents, Operation, Properties, llvm_number},
};

/// LLVM's number for `available_externally`: a definition that is only there to be looked at.
const AVAILABLE_EXTERNALLY: u32 = 1;
const APPENDING: u32 = 6;

/// A place in a function or global.
#[derive(Clone, Copy)]
pub struct Address<'c> {
    pub symbol: SymbolId,
    pub offset: i64,
    /// The function or global.
    pub declaration: Operation<'c>,
}

#[derive(Default)]
pub struct SymbolTable<'c> {
    pub symbols: Symbols,
    /// An alias enters once its initializer has been read.
    pub addresses: FxHashMap<&'c [u8], Address<'c>>,
    /// The functions and globals that this module defines.
    pub functions: Vec<Address<'c>>,
    pub globals: Vec<Address<'c>>,
    pub aliases: Vec<Operation<'c>>,
    /// The lists of constructors and of destructors.
    pub structors: Vec<Operation<'c>>,
    /// `llvm.used` and `llvm.compiler.used`.
    pub used_lists: Vec<Operation<'c>>,
    /// The functions like `setjmp`.
    pub returning_twice: FxHashSet<SymbolId>,
    checker: SymbolChecker,
    linking: Linking<'c>,
    marked_names: Vec<&'c [u8]>,
    pub is_gpu: bool,
    /// The LDS that a launch adds, which every undefined variable there names.
    dynamic_local: Option<Address<'c>>,
}

impl<'c> SymbolTable<'c> {
    pub fn read(
        module: Operation<'c>,
        is_gpu: bool,
        shapes: &mut TypeShapes,
        locations: &mut LocationList<'c>,
    ) -> Result<Self, Error> {
        let mut table = Self {
            is_gpu,
            linking: Linking::read(module, locations)?,
            ..Self::default()
        };
        let mut assembly = module
            .attribute("llvm.module_asm")
            .into_iter()
            .flat_map(Contents::elements);
        if assembly.any(|line| {
            line.text()
                .is_some_and(|text| !text.trim_ascii().is_empty())
        }) {
            let message = "module-level assembly is not supported";
            return Err(Error::new(locations.add(module), message));
        }
        for operation in body(module).into_iter().flat_map(operations) {
            let loc = locations.add(operation);
            (table.add(operation, shapes, loc)).map_err(|message| Error::new(loc, message))?;
        }
        table.merge_marked_names()?;
        Ok(table)
    }

    /// MLIR takes a name with LLVM's mark and the same name without it for two.
    fn merge_marked_names(&mut self) -> Result<(), Error> {
        for marked in std::mem::take(&mut self.marked_names) {
            let Some(&plain) = self.addresses.get(&marked[1..]) else {
                continue;
            };
            let own = self.addresses[marked].symbol;
            let (name, kept) = match [own, plain.symbol].map(|id| self.symbols[id].is_defined) {
                [true, true] => {
                    let symbol = &self.symbols[own];
                    let message = format!("`{}` is defined twice", symbol.name);
                    return Err(Error::new(symbol.loc, message));
                }
                [true, false] => (&marked[1..], own),
                [false, _] => (marked, plain.symbol),
            };
            self.addresses
                .entry(name)
                .and_modify(|address| address.symbol = kept);
        }
        Ok(())
    }

    /// The symbol of a function, a global or an alias.
    pub fn describe(
        &mut self,
        operation: Operation<'c>,
        kind: SymbolKind,
        loc: SourceLoc,
    ) -> Reading<Symbol> {
        let mut symbol = plain_symbol(operation, kind, loc)?;
        // A function that is only declared is checked where it is called.
        if symbol.is_defined || kind != SymbolKind::Function {
            self.checker.check(operation, symbol.is_defined)?;
        }
        symbol.is_interposable = self.linking.allows_interposition;
        if symbol.is_defined {
            symbol.group = self.linking.group(operation)?;
        }
        // A code object has no groups, and weak symbols are merged too.
        if let Some(group) = symbol.group.take_if(|_| self.is_gpu)
            && group.is_deduplicated
            && symbol.linkage == Linkage::External
        {
            symbol.linkage = Linkage::Weak;
        }
        Ok(symbol)
    }

    pub fn address(&self, name: &[u8]) -> Reading<Address<'c>> {
        self.addresses
            .get(name)
            .copied()
            .ok_or_else(|| format!("`{}` has no address", String::from_utf8_lossy(name)))
    }

    fn add(
        &mut self,
        operation: Operation<'c>,
        shapes: &mut TypeShapes,
        loc: SourceLoc,
    ) -> Reading<()> {
        match name_of(operation).as_str() {
            "llvm.func" => {
                let mut symbol = self.describe(operation, SymbolKind::Function, loc)?;
                // The launcher uses it, though nothing here may.
                if self.is_gpu && symbol.linkage == Linkage::Local && is_kernel(operation) {
                    symbol.linkage = Linkage::External;
                }
                let is_defined = symbol.is_defined;
                let address = self.declare(operation, symbol);
                if is_defined {
                    self.functions.push(address);
                } else if body(operation).is_some() && operation.has("always_inline") {
                    // C's headers define such functions, and no library has them.
                    self.checker.check(operation, true)?;
                    self.functions.push(address);
                }
                if returns_twice(operation, &self.symbols[address.symbol].name) {
                    self.returning_twice.insert(address.symbol);
                }
            }
            "llvm.mlir.global" if llvm_number(operation, "linkage") == Some(APPENDING) => {
                match operation.text("sym_name") {
                    Some(b"llvm.used" | b"llvm.compiler.used") => self.used_lists.push(operation),
                    _ if operation.text("section") == Some(b"llvm.metadata") => {}
                    _ => return Err("`appending` linkage is not supported".into()),
                }
            }
            "llvm.mlir.global" => {
                let mut symbol = self.describe(operation, SymbolKind::Data, loc)?;
                if !operation.has("alignment") {
                    let ty = operation.type_property("global_type");
                    symbol.align_log2 = shapes.of(ty.expect("a global has a type"))?.align_log2;
                }
                if self.is_gpu && symbol.kind == SymbolKind::ThreadLocal {
                    return Err("a GPU has no thread-local storage".into());
                } else if self.is_gpu && symbol.space == space::LOCAL && !symbol.is_defined {
                    self.declare_dynamic_local(operation, symbol);
                    return Ok(());
                }
                let is_defined = symbol.is_defined;
                let address = self.declare(operation, symbol);
                self.globals.extend(is_defined.then_some(address));
            }
            "llvm.mlir.alias" => self.aliases.push(operation),
            "llvm.mlir.global_ctors" | "llvm.mlir.global_dtors" => self.structors.push(operation),
            "llvm.comdat" | "llvm.module_flags" | "llvm.linker_options" => {}
            name => return Err(refusal(name)),
        }
        Ok(())
    }

    fn declare_dynamic_local(&mut self, declaration: Operation<'c>, symbol: Symbol) {
        let Some(first) = self.dynamic_local else {
            self.dynamic_local = Some(self.declare(declaration, symbol));
            return;
        };
        let align_log2 = &mut self.symbols[first.symbol].align_log2;
        *align_log2 = symbol.align_log2.max(*align_log2);
        let name = declaration.text("sym_name").expect("a symbol has a name");
        self.addresses.insert(name, first);
    }

    fn declare(&mut self, declaration: Operation<'c>, symbol: Symbol) -> Address<'c> {
        let address = Address {
            symbol: self.symbols.push(symbol),
            offset: 0,
            declaration,
        };
        let name = declaration.text("sym_name").expect("a symbol has a name");
        self.addresses.insert(name, address);
        self.marked_names
            .extend(name.starts_with(b"\x01").then_some(name));
        address
    }
}

/// Front ends other than clang seldom set the attribute, so libc's names count too.
fn returns_twice(function: Operation, name: &str) -> bool {
    matches!(
        name.trim_start_matches('_'),
        "setjmp" | "sigsetjmp" | "vfork" | "getcontext"
    ) || stated::find(function, "returns_twice").is_some()
}

fn checked_text(bytes: &[u8]) -> Reading<&str> {
    let text = str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'));
    Ok(text.ok_or("the name of a symbol or section must be UTF-8, with no zero byte")?)
}

/// A name without LLVM's mark for one that is not to be mangled.
pub fn linker_name(bytes: &[u8]) -> Reading<&str> {
    match checked_text(bytes)?.trim_start_matches('\u{1}') {
        "" => Err("a symbol's name cannot be empty".into()),
        name => Ok(name),
    }
}

/// What a symbol's own operation says of it.
fn plain_symbol(operation: Operation, kind: SymbolKind, loc: SourceLoc) -> Reading<Symbol> {
    let number = llvm_number(operation, "linkage").unwrap_or(0);
    let linkage = match number {
        2 | 4 | 9 => Linkage::Weak,
        3 | 5 => Linkage::Mergeable,
        7 | 8 => Linkage::Local,
        10 => Linkage::Common,
        _ => Linkage::External,
    };
    // A global without an initializer is undefined memory, unless it can be another module's.
    let is_declaration = number == AVAILABLE_EXTERNALLY
        || body(operation).is_none()
            && !operation.has("value")
            && (kind == SymbolKind::Function || matches!(number, 0 | 9));
    let space = operation.number("addr_space").unwrap_or(0);
    let name = linker_name(operation.text("sym_name").unwrap_or_default())?;
    let kind = match operation.has("thread_local_") {
        true => SymbolKind::ThreadLocal,
        false => kind,
    };
    let section = checked_text(operation.text("section").unwrap_or_default())?;
    Ok(Symbol {
        visibility: match operation.number("visibility_") {
            Some(1) => Visibility::Hidden,
            Some(2) => Visibility::Protected,
            _ => Visibility::Default,
        },
        is_defined: !is_declaration,
        is_dso_local: operation.has("dso_local"),
        is_constant: operation.has("constant") && !operation.has("externally_initialized"),
        is_set_from_outside: operation.has("externally_initialized"),
        // What is in `llvm.metadata` is for tools, and goes once nothing uses it.
        section: (!matches!(section, "" | "llvm.metadata")).then(|| section.to_owned()),
        align_log2: align_log2(operation.number("alignment"))?.unwrap_or(0),
        space: u8::try_from(space)
            .map_err(|_| format!("address space {space} is not supported"))?,
        loc,
        ..Symbol::new(name, kind, linkage)
    })
}
