//! Atomic access to 16 bytes, through libatomic as gcc does it.

use dialects::Type;

use super::Site;
use crate::{
    ir::{Access, MemoryEffect, Opcode, StackSlot, Value},
    legalize::calls::runtime_call,
};

/// C's `memory_order_seq_cst`, which satisfies every ordering.
const SEQUENTIAL: i64 = 5;

impl Site<'_> {
    /// Whether the root is an atomic access for this module.
    pub(super) fn is_wide_atomic(&self) -> bool {
        let accessed = match self.build.opcode(self.root) {
            Opcode::Store(_) => self.build.operand(self.root, 1),
            _ => self.root,
        };
        self.build.ty(accessed).bits() == 128 && self.machine.rules.has_runtime()
    }

    /// Replaces a load or a store.
    pub(super) fn expand_wide_access(&mut self) -> Option<Value> {
        let address = self.build.operand(self.root, 0);
        let order = self.build.int(Type::I32, SEQUENTIAL);
        if let Opcode::Store(_) = self.build.opcode(self.root) {
            let bits = self.bitcast(self.build.operand(self.root, 1), Type::I128);
            return self.call_libatomic("__atomic_store_16", &[address, bits, order], None);
        }
        let bits = self.call_libatomic("__atomic_load_16", &[address, order], Some(Type::I128))?;
        Some(self.bitcast(bits, self.build.ty(self.root)))
    }

    /// A compare-and-exchange of an `i128`.
    pub(super) fn exchange_wide(&mut self, [address, expected, new]: [Value; 3]) -> Value {
        let slot = self.build.slots.push(StackSlot {
            size: 16,
            align_log2: 4,
        });
        let found = self.build.floating(Opcode::Slot(slot), Type::I64);
        self.build.store(found, expected, Access::default());
        let order = self.build.int(Type::I32, SEQUENTIAL);
        let arguments = [address, found, new, order, order];
        self.call_libatomic("__atomic_compare_exchange_16", &arguments, None);
        self.build.load(Type::I128, found, Access::default())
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
