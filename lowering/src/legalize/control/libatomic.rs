//! Atomic access through libatomic: to 16 bytes, as gcc does it, and below its own alignment.

use dialects::Type;

use super::Site;
use crate::{
    ir::{Access, Function, MemoryEffect, Opcode, Ordering, StackSlot, Value},
    legalize::calls::runtime_call,
};

/// C's `memory_order_seq_cst`, which satisfies every ordering.
const SEQUENTIAL: i64 = 5;

fn accessed_type(function: &Function, access: Value) -> Type {
    function.ty(match function.opcode(access) {
        Opcode::Store(_) => function.operand(access, 1),
        _ => access,
    })
}

/// Whether `value` is an atomic access that may straddle what the hardware keeps whole.
#[inline]
pub fn is_misaligned_atomic(function: &Function, value: Value) -> bool {
    function.opcode(value).access().is_some_and(|access| {
        access.ordering != Ordering::NotAtomic
            && 1 << access.align_log2 < u64::from(accessed_type(function, value).bytes())
    })
}

impl Site<'_> {
    /// Whether the root is an atomic access for this module.
    pub(super) fn needs_libatomic(&self) -> bool {
        let is_wide = accessed_type(&self.build, self.root).bits() == 128;
        (is_wide || self.is_misaligned()) && self.machine.rules.has_runtime()
    }

    pub(super) fn is_misaligned(&self) -> bool {
        is_misaligned_atomic(&self.build, self.root)
    }

    /// The address of a new slot, which holds `value` if there is one.
    fn temporary(&mut self, value: Option<Value>) -> Value {
        let size = accessed_type(&self.build, self.root).bytes().into();
        let slot = self.build.slots.push(StackSlot {
            size,
            align_log2: 4,
        });
        let address = self.build.floating(Opcode::Slot(slot), Type::I64);
        if let Some(value) = value {
            self.build.store(address, value, Access::default());
        }
        address
    }

    fn byte_count(&mut self) -> Value {
        let bytes = accessed_type(&self.build, self.root).bytes();
        self.build.int(Type::I64, bytes.into())
    }

    /// Replaces a load or a store.
    pub(super) fn access_by_library(&mut self) -> Option<Value> {
        let address = self.build.operand(self.root, 0);
        let order = self.build.int(Type::I32, SEQUENTIAL);
        let is_store = matches!(self.build.opcode(self.root), Opcode::Store(_));
        // The functions with a size in their names take the alignment for granted.
        if self.is_misaligned() {
            let value = self.temporary(is_store.then(|| self.build.operand(self.root, 1)));
            let arguments = [self.byte_count(), address, value, order];
            let name = if is_store {
                "__atomic_store"
            } else {
                "__atomic_load"
            };
            self.call_libatomic(name, &arguments, None);
            let ty = self.build.ty(self.root);
            return (!is_store).then(|| self.build.load(ty, value, Access::default()));
        }
        if is_store {
            let bits = self.bitcast(self.build.operand(self.root, 1), Type::I128);
            return self.call_libatomic("__atomic_store_16", &[address, bits, order], None);
        }
        let bits = self.call_libatomic("__atomic_load_16", &[address, order], Some(Type::I128))?;
        Some(self.bitcast(bits, self.build.ty(self.root)))
    }

    /// A compare-and-exchange of an integer.
    pub(super) fn exchange_by_library(&mut self, [address, expected, new]: [Value; 3]) -> Value {
        let found = self.temporary(Some(expected));
        let order = self.build.int(Type::I32, SEQUENTIAL);
        if self.is_misaligned() {
            let (bytes, new) = (self.byte_count(), self.temporary(Some(new)));
            let arguments = [bytes, address, found, new, order, order];
            self.call_libatomic("__atomic_compare_exchange", &arguments, None);
        } else {
            let arguments = [address, found, new, order, order];
            self.call_libatomic("__atomic_compare_exchange_16", &arguments, None);
        }
        let ty = self.build.ty(expected);
        self.build.load(ty, found, Access::default())
    }

    fn call_libatomic(
        &mut self,
        name: &'static str,
        arguments: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        let types = arguments.iter().map(|&argument| self.build.ty(argument));
        let site = runtime_call(name, types, result, MemoryEffect::Writes);
        self.build.call(site, arguments).pop()
    }
}
