//! Loads and stores, and the addressing modes of each space.

use dialects::{Op, Type};

use super::{Select, sources::VECTOR_LITERAL, words};
use crate::{
    amdgpu::{
        chip::{Generation, Quirks},
        registers::{SCALAR, VECTOR},
        table::{cache, op},
    },
    analysis::KnownBits,
    ir::{Access, GpuOp, Hints, Opcode, Ordering, Scope, Value, space},
    mir::{Family, Launch, Opcode as Row, Operand, VReg},
    operands,
};

/// In place of a register: this part of the address is left out.
pub const NONE: Operand = Operand::Imm(0);

/// Half of the offsets that a scalar load can add, which leaves room for a kernel's arguments.
const SCALAR_OFFSETS: std::ops::Range<i64> = 0..1 << 19;

/// A space's number in the families of memory instructions.
pub fn member(space: u8) -> usize {
    match space {
        space::FLAT => 0,
        space::LOCAL => 2,
        space::PRIVATE => 3,
        space::BUFFER => 4,
        _ => 1,
    }
}

pub fn load_family(bytes: u32) -> Family {
    match bytes {
        1 => op::LOAD_U8,
        2 => op::LOAD_U16,
        _ => [op::LOAD_B32, op::LOAD_B64, op::LOAD_B96, op::LOAD_B128][bytes as usize / 4 - 1],
    }
}

pub fn store_family(bytes: u32) -> Family {
    match bytes {
        1 => op::STORE_B8,
        2 => op::STORE_B16,
        _ => [op::STORE_B32, op::STORE_B64, op::STORE_B96, op::STORE_B128][bytes as usize / 4 - 1],
    }
}

fn row(family: Family, access: Access) -> Row {
    family
        .member(member(access.space))
        .expect("every space has loads and stores")
}

impl Select<'_, '_> {
    pub(super) fn select_load(&mut self, load: Value, access: Access) -> Option<VReg> {
        let function = self.function;
        let (ty, address) = (function.ty(load), function.operand(load, 0));
        let loaded = if self.is_scalar(load) {
            self.scalar_load(load, address, words(ty))?
        } else {
            let family = load_family(ty.bytes());
            let operands = self.address_operands(address, access, self.cache_policy(access, true));
            self.before_access(access, access.ordering == Ordering::Sequential);
            let loaded = self.build(row(family, access), operands);
            self.after_access(access);
            loaded
        };
        if ty.is_vector() && ty.lane_bits() == 32 {
            let parts = self.split(
                loaded,
                self.bank_of(load),
                std::iter::repeat_n(1, ty.lanes() as usize),
            );
            for user in function.users(load) {
                let index = function
                    .as_bits(function.operand(user, 1))
                    .expect("only its words are used");
                self.define(user, parts[index as usize]);
            }
        }
        Some(loaded)
    }

    /// A narrow load that extends its sign, if `value` is a load that the root can take over.
    pub(super) fn select_signed_load(&mut self, value: Value) -> Option<VReg> {
        let family = match self.function.ty(value) {
            Type::I8 => op::LOAD_I8,
            Type::I16 => op::LOAD_I16,
            _ => return None,
        };
        let access = self.function.opcode(value).access()?;
        let address = self.absorb_load(value)?;
        let operands = self.address_operands(address, access, 0);
        Some(self.build(row(family, access), operands))
    }

    /// Gives nothing for a load that the kernel's entry makes.
    fn scalar_load(&mut self, load: Value, address: Value, words: u32) -> Option<VReg> {
        let fits = |_, offset| SCALAR_OFFSETS.contains(&offset) && offset % 4 == 0;
        let (base, offset) = self.split_offset(address, fits);
        let (base, offset) = match (self.function.opcode(base), &self.function.attributes.kernel) {
            (Opcode::Gpu(GpuOp::HiddenArguments), Some(kernel)) => {
                let (base, start) = (self.hidden_argument_base(), kernel.hidden_offset());
                if words == 1 && offset < Launch::HIDDEN_BYTES.into() {
                    self.state
                        .inputs
                        .hidden_words
                        .push((load, start + offset as u32));
                    return None;
                }
                (base, offset + i64::from(start))
            }
            _ => (self.register(base, SCALAR), offset),
        };
        let is_overwritten = i64::from(self.state.waves.may_be_overwritten(load));
        Some(self.build(
            scalar_load_row(words),
            operands![base, offset, is_overwritten],
        ))
    }

    pub(super) fn select_store(&mut self, access: Access) {
        let [address, value] = self.function.operand_array(self.root());
        let ty = self.function.ty(value);
        let (family, value) = match (ty.bits() == 16).then(|| self.find_lane(value, 0)) {
            Some((word, 1)) => (op::STORE_HIGH_HALF, word),
            _ => (store_family(ty.bytes()), value),
        };
        let is_tuple = ty.is_vector() && ty.lane_bits() == 32;
        let data = if is_tuple {
            self.tuple(value)
        } else {
            self.register(value, VECTOR)
        };
        let policy = self.cache_policy(access, false);
        let operands = self.address_operands(address, access, policy);
        if access.ordering == Ordering::NotAtomic && access.space != space::LOCAL {
            self.before_plain_store(policy);
        }
        self.before_access(access, access.ordering.releases());
        self.emit(
            row(family, access),
            std::iter::once(data.into()).chain(operands),
        );
        self.after_access(Access {
            ordering: Ordering::NotAtomic,
            ..access
        });
    }

    /// The lane address, scalar base, offset and cache policy.
    pub(super) fn address_operands(
        &mut self,
        address: Value,
        access: Access,
        policy: i64,
    ) -> [Operand; 4] {
        let (function, chip) = (self.function, self.state.chip);
        // The place of a slot that is aligned beyond the stack is only known at run time.
        let placed_slot = |value| match function.opcode(value) {
            Opcode::Slot(slot) if function.slots[slot].align_log2 <= 4 => Some(slot),
            _ => None,
        };
        let fits = |base, offset| {
            chip.folds_offset(access.space, offset)
                && match access.space {
                    // The bounds are checked, or the space is chosen, before the offset is added.
                    space::PRIVATE => matches!(function.opcode(base), Opcode::Slot(_)),
                    space::FLAT => self.is_accessed_here(base),
                    _ => true,
                }
        };
        // LDS has no cache policy. That operand tells how far an access can be widened.
        let policy = match access.space {
            space::LOCAL => KnownBits::of(function, address)
                .trailing_zeros()
                .max(access.align_log2.into())
                .into(),
            _ => policy,
        };
        if access.space == space::LOCAL
            && let Some(offset) = function
                .as_signed(address)
                .filter(|&offset| fits(address, offset))
        {
            return operands![self.literal(VECTOR_LITERAL, 0), NONE, offset, policy];
        }
        let (base, offset) = self.split_offset(address, fits);
        let [lane, scalar] = match placed_slot(base) {
            Some(slot) => return operands![NONE, Operand::Slot(slot, offset as i32), 0, 0],
            _ if member(access.space) == member(space::GLOBAL) => self.global_address(base),
            _ => [self.register(base, VECTOR).into(), NONE],
        };
        operands![lane, scalar, offset, policy]
    }

    /// Whether this block reaches memory at `address`, which shows that it is in bounds.
    fn is_accessed_here(&self, address: Value) -> bool {
        const SEARCH_LIMIT: usize = 32;
        let function = self.function;
        (function.uses(address).take(SEARCH_LIMIT)).any(|(user, index)| {
            index == 0
                && function.opcode(user).access().is_some()
                && function.block_of(user) == Some(self.block())
        })
    }

    fn global_address(&mut self, address: Value) -> [Operand; 2] {
        let function = self.function;
        if self.is_scalar(address) {
            return operands![
                self.literal(VECTOR_LITERAL, 0),
                self.register(address, SCALAR)
            ];
        }
        if let Some([base, offset]) = function.matches(address, Op::PtrAdd)
            && let Some([word]) = function.matches(offset, Op::ZExt)
            && self.is_scalar(base)
            && function.ty(word) == Type::I32
        {
            return operands![self.register(word, VECTOR), self.register(base, SCALAR)];
        }
        [self.register(address, VECTOR).into(), NONE]
    }

    fn streaming_policy(&self, is_load: bool) -> i64 {
        let chip = self.state.chip;
        let past_first = if is_load { 0 } else { cache::COHERENT };
        match chip.generation() {
            _ if chip.has_quirk(Quirks::SCOPED_CACHES) => cache::STREAMING,
            Generation::Gfx9 => cache::STREAMING | cache::COHERENT,
            Generation::Gfx10 => cache::STREAMING | past_first,
            Generation::Gfx11 => cache::STREAMING | past_first | cache::DEVICE,
            Generation::Gfx12 => cache::scoped::NON_TEMPORAL,
        }
    }

    /// Goes past the caches that the threads in the access's scope do not share.
    fn cache_policy(&self, access: Access, is_load: bool) -> i64 {
        let scope = match access.ordering {
            _ if access.space == space::PRIVATE => return 0,
            _ if access.volatile => Scope::System,
            Ordering::NotAtomic if access.hints.contains(Hints::STREAMING) => {
                return self.streaming_policy(is_load);
            }
            Ordering::NotAtomic => return 0,
            _ => access.scope,
        };
        let chip = self.state.chip;
        match (chip.has_quirk(Quirks::SCOPED_CACHES), scope) {
            _ if chip.is_gfx12() => self.scope_policy(scope),
            (_, Scope::Thread | Scope::Wavefront) => 0,
            (true, Scope::Workgroup) => cache::COHERENT,
            (true, Scope::Agent) => cache::DEVICE,
            (true, Scope::System) => cache::COHERENT | cache::DEVICE,
            // Elsewhere, stores always go through to the last level.
            _ if !is_load => 0,
            (_, Scope::Workgroup) if chip.is_gfx9() => 0,
            (_, Scope::Workgroup) => cache::COHERENT,
            _ if chip.generation() == Generation::Gfx10 => cache::COHERENT | cache::DEVICE,
            _ => cache::COHERENT,
        }
    }
}

pub fn scalar_load_row(words: u32) -> Row {
    [
        op::S_LOAD_B32,
        op::S_LOAD_B64,
        op::S_LOAD_B128,
        op::S_LOAD_B256,
        op::S_LOAD_B512,
    ][words.ilog2() as usize]
}
