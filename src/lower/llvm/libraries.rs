//! Calls of libc, libm and MLIR's runtime, which must not reach a function of the module's own.

use dialects::Op;
use lowering::{
    ir::space,
    runtime::{libm_name, substitute},
};
use melior::ir::{Type as MlirType, ValueLike};

use super::LlvmHost;
use crate::{
    failure::Reading,
    lower::build::set_attribute,
    native::string_ref,
    ops::{
        Parts,
        properties::{FunctionType, Operand, Operation, Properties, llvm_number},
        structure,
    },
};

impl<'c> LlvmHost<'_, '_, 'c> {
    /// Calls a function of the libraries by name, and declares it unless the module has.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        operands: &[Operand<'c>],
        result: Option<MlirType<'c>>,
    ) -> Reading<Operation<'c>> {
        let ty = self.b.function_type(&FunctionType {
            parameters: operands.iter().map(ValueLike::r#type).collect(),
            result,
            is_variadic: false,
        });
        let name = &*match self.symbols.get(name.as_bytes()) {
            Some(&own) if is_defined(own) && !is_local(own) => {
                substitute(name, own.property("function_type") == Some(ty))?
            }
            _ => name.to_owned(),
        };
        let own = self.symbols.get(name.as_bytes()).copied();
        let declared = own.filter(|&own| !is_local(own)).unwrap_or_else(|| {
            // Until a local symbol has given up the name, the library's goes by another.
            let stand_in = own.map_or(name.into(), |_| self.free_name(name));
            *self.libraries.entry(name.into()).or_insert_with(|| {
                let b = (self.b).at_end(self.module.entry_of(0).expect("it holds this function"));
                b.symbol("llvm.func", &stand_in, &[("function_type", ty)])
            })
        });
        if declared.property("function_type") == Some(ty) {
            return Ok(self.b.call(Some(declared), operands, result));
        }
        let address = self.symbol_address(declared, space::FLAT);
        Ok(self.b.call(None, &[&[address], operands].concat(), result))
    }

    /// The module's own symbol that LLVM might call for `op`.
    pub(super) fn captor_of(&self, op: Op, is_wide: bool) -> Option<String> {
        let name = libm_name(op).filter(|_| self.has_libm)?;
        let suffixes = if is_wide { ["l", "f128"] } else { ["", "f"] };
        let merged = matches!(op, Op::Sin | Op::Cos).then_some("sincos");
        let stems = [name].into_iter().chain(merged);
        let mut names = stems.flat_map(|stem| suffixes.map(|suffix| format!("{stem}{suffix}")));
        names.find(|name| (self.symbols.get(name.as_bytes())).is_some_and(|&own| is_defined(own)))
    }

    fn free_name(&self, stem: &str) -> String {
        let mut names = (0..).map(|number| format!("{stem}.{number}"));
        (names.find(|name| !self.symbols.contains_key(name.as_bytes())))
            .expect("the numbers never end")
    }

    /// Swaps the names of each library function and of the local symbol that had its name.
    pub(super) fn give_libraries_their_names(&self) {
        for (name, &library) in &self.libraries {
            if let Some(&local) = self.symbols.get(name.as_bytes()) {
                let stand_in = self.free_name(name);
                self.rename(local, &self.free_name(&stand_in));
                self.rename(library, name);
            }
        }
    }

    fn rename(&self, symbol: Operation<'c>, new: &str) {
        let old = string_ref(symbol.text("sym_name").unwrap_or_default());
        for user in structure::children(self.module) {
            // SAFETY: the caller lets us change the module.
            unsafe {
                mlir_sys::mlirSymbolTableReplaceAllSymbolUses(old, string_ref(new), user.to_raw())
            };
        }
        set_attribute(symbol, "sym_name", self.b.text(new.as_bytes()));
    }
}

fn is_defined(symbol: Operation) -> bool {
    symbol.entry_of(0).is_some() || symbol.has("value")
}

/// Whether no other module sees this function or global.
fn is_local(symbol: Operation) -> bool {
    const PRIVATE: u32 = 8;
    const INTERNAL: u32 = 7;
    matches!(llvm_number(symbol, "linkage"), Some(PRIVATE | INTERNAL))
}
