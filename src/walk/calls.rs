//! Calls of functions and of intrinsics.

use std::sync::Arc;

use dialects::Type;
use lowering::ir::{Builtin, CallMarks, CallSite, Callee, MemoryEffect, Signature};
use melior::ir::{Attribute, AttributeLike, ValueLike, operation::OperationLike};
use rustc_hash::FxHashMap;

use super::{
    function::{Walker, inlining},
    kernels::{check_for_gpu, is_kernel},
    kinds::Kind,
    signatures::{memory_effect, signature},
};
use crate::{
    failure::Reading,
    langref::{
        Place, Setting,
        stated::{self, SymbolChecker},
    },
    lower::host::Leaves,
    ops::{
        Parts,
        properties::{Contents, FunctionType, Operation, Properties, function_type, llvm_number},
    },
};

/// LLVM's numbers for a call that must reuse its caller's frame, and for one that must not.
const MUST_TAIL: u32 = 2;
const NO_TAIL: u32 = 3;

/// What a callee's declaration and a call's types say.
#[derive(Clone)]
struct Description {
    signature: Arc<Signature>,
    memory: MemoryEffect,
    allocates: Option<(u8, Option<u8>)>,
}

/// What earlier calls have taught, by the addresses of their attributes.
#[derive(Default)]
pub struct Callees {
    intrinsics: FxHashMap<usize, Kind>,
    /// For direct calls without unnamed arguments.
    signatures: FxHashMap<[usize; 5], Description>,
    checker: SymbolChecker,
}

fn key(attribute: Option<Attribute>) -> usize {
    attribute.map_or(0, |attribute| attribute.to_raw().ptr as usize)
}

/// The value of an `allocsize`: the size's index in the high half, and the count's or -1 below.
fn size_arguments(packed: &str) -> Option<(u8, Option<u8>)> {
    let packed: u64 = packed.parse().ok()?;
    let count = match packed as u32 {
        u32::MAX => None,
        index => Some(index.try_into().ok()?),
    };
    Some(((packed >> 32).try_into().ok()?, count))
}

impl<'c> Walker<'_, '_, 'c> {
    /// A call of the intrinsic that `property` names.
    pub fn call_intrinsic(&mut self, call: Operation<'c>, property: &str) -> Reading<()> {
        let name = || String::from_utf8_lossy(call.text(property).unwrap_or_default());
        let known = self
            .caches
            .callees
            .intrinsics
            .entry(key(call.property(property)));
        let kind = *known.or_insert_with(|| Kind::of_intrinsic(&name()));
        match kind {
            Kind::Unsupported => Err(format!("the intrinsic `{}` is not supported", name())),
            Kind::Machine => self.machine_intrinsic(call, &name()),
            Kind::Pure(op)
                if call.operand_count() < op.info().arity || call.result_count() == 0 =>
            {
                Err(format!("the call does not fit the intrinsic `{}`", name()))
            }
            _ => self.operation(call, kind),
        }
    }

    pub fn call(&mut self, call: Operation<'c>) -> Reading<()> {
        let name = call.text("callee");
        if name.is_some_and(|name| name.starts_with(b"llvm.")) {
            return self.call_intrinsic(call, "callee");
        }
        if self.is_on_gpu() && self.call_device_library(call)? {
            return Ok(());
        }
        if (call.property("op_bundle_sizes")).is_some_and(|sizes| sizes.numbers().len() > 0) {
            Setting::new(Place::Instruction, "operand bundles").check(true)?;
        }
        let tail = llvm_number(call, "TailCallKind");
        if tail == Some(MUST_TAIL) {
            Setting::new(Place::Instruction, "musttail").check(true)?;
        }
        let first_argument = usize::from(name.is_none());
        let mut operands = Leaves::new();
        for index in first_argument..call.operand_count() {
            self.append_leaves(call.input(index), &mut operands);
        }
        let target = name
            .map(|name| self.module.symbols.address(name))
            .transpose()?;
        let (callee, declaration) = match target {
            Some(target) if target.offset == 0 => {
                (Callee::Symbol(target.symbol), Some(target.declaration))
            }
            _ => {
                operands.push(match name {
                    Some(name) => self.address_of(name, Type::I64)?,
                    None => self.value(call.input(0))?,
                });
                (Callee::Indirect, None)
            }
        };
        let described = self.describe_call(call, declaration, first_argument)?;
        if let Callee::Symbol(symbol) = callee {
            self.builder.attributes.is_reentered |=
                self.module.symbols.returning_twice.contains(&symbol);
        }
        let mut marks = CallMarks {
            inlining: inlining(call),
            keeps_caller: tail == Some(NO_TAIL),
            allocates: described.allocates,
            builtin: declaration.and_then(|callee| self.builtin(call, callee)),
        };
        for (setting, _) in stated::carried(call) {
            match setting.name {
                "returns_twice" => self.builder.attributes.is_reentered = true,
                "allocsize" => marks.allocates = size_arguments(setting.value),
                _ => {}
            }
        }
        // An aggregate among the arguments would change their numbers.
        let is_whole = |index| self.leaf(call.input(index)).is_some();
        marks
            .allocates
            .take_if(|_| !(0..call.operand_count()).all(is_whole));
        let site = CallSite {
            callee,
            signature: described.signature,
            memory: described.memory,
            marks,
        };
        let results = self.builder.call(site, &operands);
        match call.result_count() {
            0 => Ok(()),
            _ => self.define_leaves(call.output(), Leaves::from_slice(&results)),
        }
    }

    /// A call of a function by an operation of another dialect, with the arguments that it declares.
    pub fn declared_site(
        &mut self,
        call: Operation<'c>,
        declaration: Operation<'c>,
    ) -> Reading<CallSite> {
        let name = declaration.property("sym_name");
        let cache_key = [key(name), 0, 0, 0, 0];
        if !self.caches.callees.signatures.contains_key(&cache_key) {
            let ty = function_type(declaration, "function_type").expect("it is a function");
            let described =
                self.describe(&ty, ty.parameters.len(), &[declaration], Some(declaration))?;
            self.caches.callees.signatures.insert(cache_key, described);
        }
        let described = self.caches.callees.signatures[&cache_key].clone();
        let symbols = &self.module.symbols;
        let symbol = (symbols.address(name.and_then(Contents::text).unwrap_or_default()))?.symbol;
        self.builder.attributes.is_reentered |= symbols.returning_twice.contains(&symbol);
        Ok(CallSite {
            callee: Callee::Symbol(symbol),
            signature: described.signature,
            memory: described.memory,
            marks: CallMarks {
                inlining: inlining(call),
                ..CallMarks::default()
            },
        })
    }

    /// Which of libc's functions the callee is, unless the input says not to assume so.
    fn builtin(&self, call: Operation<'c>, callee: Operation<'c>) -> Option<Builtin> {
        let name = std::str::from_utf8(callee.text("sym_name")?).ok()?;
        let builtin = Builtin::named(name)?;
        let is_own = callee.entry_of(0).is_some();
        let is_barred = |operation| stated::find(operation, "nobuiltin").is_some();
        let is_free =
            !self.builder.attributes.shuns_builtins && !is_barred(call) && !is_barred(callee);
        (is_free && !is_own).then_some(builtin)
    }

    fn describe_call(
        &mut self,
        call: Operation<'c>,
        declaration: Option<Operation<'c>>,
        first_argument: usize,
    ) -> Reading<Description> {
        let variadic = function_type(call, "var_callee_type");
        let cache_key = (declaration.is_some() && variadic.is_none()).then(|| {
            [
                "callee",
                "arg_attrs",
                "res_attrs",
                "memory_effects",
                "CConv",
            ]
            .map(|property| key(call.property(property)))
        });
        if let Some(known) = cache_key.and_then(|key| self.caches.callees.signatures.get(&key)) {
            return Ok(known.clone());
        }
        let ty = FunctionType {
            parameters: (call.operands().skip(first_argument))
                .map(|operand| operand.r#type())
                .collect(),
            result: (call.result_count() > 0).then(|| call.output().r#type()),
            is_variadic: variadic.is_some(),
        };
        let named = variadic.map_or(0, |ty| ty.parameters.len());
        let owners: Vec<_> = std::iter::once(call).chain(declaration).collect();
        let described = self.describe(&ty, named, &owners, declaration)?;
        (self.caches.callees.signatures).extend(cache_key.map(|key| (key, described.clone())));
        Ok(described)
    }

    fn describe(
        &mut self,
        ty: &FunctionType,
        named: usize,
        owners: &[Operation<'c>],
        declaration: Option<Operation<'c>>,
    ) -> Reading<Description> {
        if self.is_on_gpu() {
            if declaration.is_some_and(is_kernel) {
                return Err("a kernel can be launched, but not called".into());
            }
            owners
                .iter()
                .try_for_each(|&owner| check_for_gpu(owner, self.module.target))?;
        }
        let signature = signature(&mut self.caches.shapes, ty, named, owners)?;
        if let Some(declaration) = declaration {
            self.caches.callees.checker.check(declaration, false)?;
        }
        let sizes = declaration.and_then(|declaration| stated::find(declaration, "allocsize"));
        Ok(Description {
            signature: Arc::new(signature),
            memory: memory_effect(owners),
            allocates: sizes.and_then(size_arguments),
        })
    }
}
