//! Atomic updates, and the waits and cache control that order memory.

use dialects::Type;

use super::{Select, memory::member, words};
use crate::{
    amdgpu::{
        chip::{Generation, Quirks},
        finish::WaitCounts,
        registers::{VECTOR, tuple_class},
        table::{cache, op},
    },
    ir::{Access, AtomicOp, Ordering, Scope, Value, space},
    mir::{Opcode as Row, VReg},
    operands,
};

/// A family's rows that return the old value start here.
const RETURNING: usize = 5;

/// The row for an update, if any chip has one.
pub fn atomic_row(update: AtomicOp, ty: Type, space: u8, returns: bool) -> Option<Row> {
    let families = match update {
        AtomicOp::Exchange => [op::ATOMIC_SWAP_32, op::ATOMIC_SWAP_64],
        AtomicOp::Add => [op::ATOMIC_ADD_32, op::ATOMIC_ADD_64],
        AtomicOp::Sub => [op::ATOMIC_SUB_32, op::ATOMIC_SUB_64],
        AtomicOp::And => [op::ATOMIC_AND_32, op::ATOMIC_AND_64],
        AtomicOp::Or => [op::ATOMIC_OR_32, op::ATOMIC_OR_64],
        AtomicOp::Xor => [op::ATOMIC_XOR_32, op::ATOMIC_XOR_64],
        AtomicOp::SMin => [op::ATOMIC_SMIN_32, op::ATOMIC_SMIN_64],
        AtomicOp::SMax => [op::ATOMIC_SMAX_32, op::ATOMIC_SMAX_64],
        AtomicOp::UMin => [op::ATOMIC_UMIN_32, op::ATOMIC_UMIN_64],
        AtomicOp::UMax => [op::ATOMIC_UMAX_32, op::ATOMIC_UMAX_64],
        AtomicOp::FAdd if matches!(ty, Type::F32 | Type::F64) => {
            [op::ATOMIC_FADD_32, op::ATOMIC_FADD_64]
        }
        _ => return None,
    };
    let family = families[[32, 64].iter().position(|&bits| bits == ty.bits())?];
    family.member(member(space) + if returns { RETURNING } else { 0 })
}

/// For any space but the local one. Its data are the new value, and then the expected one.
pub fn compare_exchange_row(words: u32, space: u8, returns: bool) -> Row {
    let family = [op::ATOMIC_CMPSWAP_32, op::ATOMIC_CMPSWAP_64][words as usize - 1];
    family.row(member(space) + if returns { RETURNING } else { 0 })
}

impl Select<'_, '_> {
    pub(super) fn select_atomic(&mut self, update: AtomicOp, access: Access) -> Option<VReg> {
        let [address, operand] = self.function.operand_array(self.root());
        let find = |returns| atomic_row(update, self.function.ty(operand), access.space, returns);
        let quiet = find(false).filter(|_| !self.is_needed(self.root()));
        let row = quiet.or(find(true)).expect("legality checked it");
        let data = self.register(operand, VECTOR);
        let address =
            self.address_operands(address, access, self.update_policy(access, quiet.is_none()));
        let operands = std::iter::once(data.into()).chain(address);
        self.before_access(access, access.ordering.releases());
        let old = match quiet {
            Some(_) => {
                self.emit(row, operands);
                None
            }
            None => Some(self.build(row, operands)),
        };
        self.after_access(access);
        old
    }

    pub(super) fn select_compare_exchange(&mut self, access: Access) -> VReg {
        let [address, expected, new] = self.function.operand_array(self.root());
        let words = words(self.function.ty(new));
        let [expected, new] = [expected, new].map(|operand| self.register(operand, VECTOR));
        let address = self.address_operands(address, access, self.update_policy(access, true));
        let (row, data) = if access.space == space::LOCAL {
            let data = if self.state.chip.generation() >= Generation::Gfx11 {
                operands![new, expected]
            } else {
                operands![expected, new]
            };
            (
                [op::DS_CMPST_RTN_B32, op::DS_CMPST_RTN_B64][words as usize - 1],
                data.to_vec(),
            )
        } else {
            let both = self.build_in(
                tuple_class(VECTOR, 2 * words),
                op::COLLECT,
                operands![new, expected],
            );
            (
                compare_exchange_row(words, access.space, true),
                vec![both.into()],
            )
        };
        self.before_access(access, access.ordering.releases());
        let old = self.build(row, data.into_iter().chain(address));
        self.after_access(access);
        old
    }

    fn update_policy(&self, access: Access, returns: bool) -> i64 {
        if self.state.chip.is_gfx12() {
            return self.scope_policy(access.scope) | if returns { cache::COHERENT } else { 0 };
        }
        let reaches_host =
            self.state.chip.has_quirk(Quirks::SCOPED_CACHES) && access.scope == Scope::System;
        (if returns { cache::COHERENT } else { 0 }) | if reaches_host { cache::DEVICE } else { 0 }
    }

    /// GFX12's name for a scope.
    pub(super) fn scope_policy(&self, scope: Scope) -> i64 {
        match scope {
            Scope::Thread | Scope::Wavefront => 0,
            Scope::Workgroup if self.workgroup_shares_cache() => 0,
            Scope::Workgroup => cache::scoped::ENGINE,
            Scope::Agent => cache::scoped::DEVICE,
            Scope::System => cache::scoped::SYSTEM,
        }
    }

    /// Whether a workgroup's waves are all on one compute unit.
    pub(super) fn workgroup_shares_cache(&self) -> bool {
        let kernel = self.function.attributes.kernel.as_ref();
        self.state.chip.is_gfx9() || kernel.is_some_and(|kernel| kernel.has_one_compute_unit)
    }

    /// On GFX12, a plain store of the system's scope must follow all earlier accesses.
    /// Source: `insertWaitsBeforeSystemScopeStore` in LLVM's `SIMemoryLegalizer.cpp`.
    pub(super) fn before_plain_store(&mut self, policy: i64) {
        if self.state.chip.is_gfx12() && policy >= cache::scoped::SYSTEM {
            self.wait_for_memory(true);
        }
    }

    pub(super) fn before_access(&mut self, access: Access, releases: bool) {
        if releases {
            self.fence(Ordering::Release, visible_scope(access));
        }
    }

    pub(super) fn after_access(&mut self, access: Access) {
        if access.ordering.acquires() {
            self.fence(Ordering::Acquire, visible_scope(access));
        } else if access.volatile && !matches!(access.space, space::LOCAL | space::PRIVATE) {
            self.wait_for_memory(true);
        }
    }

    pub(super) fn fence(&mut self, ordering: Ordering, scope: Scope) {
        let chip = self.state.chip;
        if scope < Scope::Workgroup {
            // A wave's own accesses stay in order. This only holds back the scheduler.
            return self.emit(op::S_WAITCNT, operands![WaitCounts::NONE.pack()]);
        }
        let by_scope = |agent, system| match scope {
            Scope::Workgroup => None,
            Scope::Agent => Some(agent),
            _ => Some(system),
        };
        let control = |s: &mut Self, row: Option<Row>| {
            if let Some(row) = row.filter(|&row| chip.has(row)) {
                s.emit(row, []);
            }
        };
        if ordering.releases() {
            control(
                self,
                by_scope(op::BUFFER_WBL2_AGENT, op::BUFFER_WBL2_SYSTEM),
            );
            if chip.is_gfx12() && scope == Scope::System {
                self.emit(op::GLOBAL_WB, operands![cache::scoped::SYSTEM]);
            }
        }
        // On GFX9, a workgroup's waves share one cache, which serves them in order.
        self.wait_for_memory(!chip.is_gfx9() || scope != Scope::Workgroup);
        if !ordering.acquires() || scope == Scope::Workgroup && self.workgroup_shares_cache() {
            return;
        }
        if chip.is_gfx12() {
            self.emit(op::GLOBAL_INV, operands![self.scope_policy(scope)]);
        } else {
            control(self, by_scope(op::BUFFER_INV_AGENT, op::BUFFER_INV_SYSTEM));
            control(self, by_scope(op::BUFFER_GL1_INV, op::BUFFER_GL1_INV));
            control(self, Some(op::BUFFER_GL0_INV));
        }
    }

    /// Waits are counted later, so one in the input can only be there to order memory.
    pub(super) fn select_wait(&mut self, counts: Value) {
        let counts = self.function.as_signed(counts).expect("it is a constant");
        self.wait_for_memory(WaitCounts::counts_vector_memory(
            self.state.chip,
            counts as u16,
        ));
    }

    /// Finishing keeps as much of these waits as has something to wait for.
    fn wait_for_memory(&mut self, includes_global: bool) {
        let counts = WaitCounts {
            vector: includes_global.then_some(0),
            local: Some(0),
        };
        self.emit(op::S_WAITCNT, operands![counts.pack()]);
        if includes_global && self.state.chip.has(op::S_WAITCNT_VSCNT) {
            self.emit(op::S_WAITCNT_VSCNT, operands![0]);
        }
    }
}

/// Only one workgroup can see LDS, and so only it can synchronize through it.
fn visible_scope(access: Access) -> Scope {
    if access.space == space::LOCAL {
        access.scope.min(Scope::Workgroup)
    } else {
        access.scope
    }
}
