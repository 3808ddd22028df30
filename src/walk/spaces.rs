//! A GPU's address spaces: casts between them, and accesses that see through a cast.
//!
//! Front ends cast their local and private variables to flat pointers at once. Each flat pointer
//! that is made so keeps its narrow twin, which accesses use, so the cast usually ends up unused.

use dialects::{IntCondition, Op, Type};
use lowering::ir::{Access, GpuOp, Hints, Opcode, Ordering, Value, space};
use melior::ir::operation::OperationLike;
use rustc_hash::FxHashMap;

use super::function::Walker;
use crate::{
    failure::Reading,
    langref::stated,
    ops::properties::{Operation, Properties},
};

/// The null of the local and private spaces, where zero is an address.
const NARROW_NULL: i64 = -1;

/// For some flat pointers, the same place in a narrow space.
pub type NarrowTwins = FxHashMap<Value, (Value, u8)>;

fn is_narrow(space: u8) -> bool {
    matches!(space, space::LOCAL | space::PRIVATE)
}

fn is_wide(space: u8) -> bool {
    matches!(space, space::FLAT | space::GLOBAL | space::CONSTANT)
}

/// What an operation promises about the memory of its access.
pub fn hints(operation: Operation, access: Access) -> Hints {
    /// Each as MLIR spells it, and as LLVM does.
    const ON_ATOMICS: [(&str, &str, Hints); 3] = [
        (
            "rocdl.no_remote_memory",
            "amdgpu.no.remote.memory",
            Hints::NOT_REMOTE,
        ),
        (
            "rocdl.no_fine_grained_memory",
            "amdgpu.no.fine.grained.memory",
            Hints::COARSE_GRAINED,
        ),
        (
            "rocdl.ignore_denormal_mode",
            "amdgpu.ignore.denormal.mode",
            Hints::MAY_FLUSH,
        ),
    ];
    let is_atomic = access.ordering != Ordering::NotAtomic;
    let given = ON_ATOMICS.into_iter();
    let given = given.filter(|(attribute, metadata, _)| {
        is_atomic
            && (operation.has_attribute(attribute) || stated::find(operation, metadata).is_some())
    });
    let streaming = operation.has("nontemporal").then_some(Hints::STREAMING);
    given.map(|(.., hint)| hint).chain(streaming).collect()
}

impl Walker<'_, '_, '_> {
    #[inline]
    pub fn is_on_gpu(&self) -> bool {
        self.module.is_gpu
    }

    #[inline]
    pub fn check_space(&self, space: u8) -> Reading<()> {
        match !self.is_on_gpu() || is_wide(space) || is_narrow(space) {
            true => Ok(()),
            false if space == space::BUFFER => Err(format!(
                "this operation is not supported in address space {space}"
            )),
            false => Err(format!("address space {space} is not supported")),
        }
    }

    /// Null stays null.
    pub fn cast_space(&mut self, pointer: Value, from: u8, to: u8) -> Reading<Value> {
        let ty = self.builder.ty(pointer);
        let [narrow, wide] = [32, 64].map(|bits| ty.with_int_lanes(bits));
        let nulls = [
            self.builder.int(narrow, NARROW_NULL),
            self.builder.int(wide, 0),
        ];
        if from == to || is_wide(from) && is_wide(to) {
            Ok(pointer)
        } else if is_narrow(from) && to == space::FLAT {
            let aperture = self.wave_input(GpuOp::Aperture(from), Type::I32);
            let aperture = self.broadcast(aperture, ty);
            let b = &mut self.builder;
            let [low, high] = [pointer, aperture].map(|half| b.resize(half, wide, Op::ZExt));
            let high = b.binary_int(Op::Shl, high, 32);
            let mut flat = b.binary(Op::Or, high, low);
            if !matches!(b.opcode(pointer), Opcode::Slot(_) | Opcode::Symbol(_)) {
                let is_null = b.compare(IntCondition::Eq, pointer, nulls[0]);
                flat = b.select(is_null, nulls[1], flat);
            }
            let flat = b.unary(Op::IntToPtr, flat);
            self.narrow_twins.insert(flat, (pointer, from));
            Ok(flat)
        } else if from == space::FLAT && is_narrow(to) {
            let b = &mut self.builder;
            let is_null = b.compare(IntCondition::Eq, pointer, nulls[1]);
            let low = b.resize(pointer, narrow, Op::ZExt);
            let low = b.select(is_null, nulls[0], low);
            Ok(b.unary(Op::IntToPtr, low))
        } else {
            Err(format!(
                "no cast leads from address space {from} to address space {to}"
            ))
        }
    }

    /// The address that an access should use. Its space may change to match.
    #[inline]
    pub fn narrowed(&self, address: Value, access: &mut Access) -> Value {
        match self.narrow_twin(address) {
            Some((twin, space)) if access.space == space::FLAT => {
                access.space = space;
                twin
            }
            _ => address,
        }
    }

    #[inline]
    pub fn narrow_twin(&self, address: Value) -> Option<(Value, u8)> {
        self.narrow_twins.get(&address).copied()
    }

    /// Brings the two pointers of a copy into one space, which becomes that of `access`.
    pub fn share_space(
        &mut self,
        [to, from]: [Value; 2],
        access: &mut Access,
        mut source: Access,
    ) -> Reading<[Value; 2]> {
        let pointers = [self.narrowed(to, access), self.narrowed(from, &mut source)];
        let spaces = [access.space, source.space];
        if spaces[0] == spaces[1] || spaces == [space::GLOBAL, space::CONSTANT] {
            return Ok(pointers);
        }
        access.space = space::FLAT;
        Ok([
            self.cast_space(pointers[0], spaces[0], space::FLAT)?,
            self.cast_space(pointers[1], spaces[1], space::FLAT)?,
        ])
    }
}
