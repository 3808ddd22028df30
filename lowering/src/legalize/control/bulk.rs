//! `memcpy`, `memmove` and `memset`: in line when short, and otherwise a call or a loop.

use dialects::{IntCondition, Op, Type};
use smallvec::SmallVec;

use super::Site;
use crate::{
    ir::{Access, MemoryEffect, Opcode, Value},
    legalize::{calls::runtime_call, machine::with_lanes},
};

/// The most stores that are better than a call.
const MOST_STORES: u64 = 8;

impl Site<'_> {
    pub(super) fn expand_bulk(&mut self) {
        let opcode = self.build.opcode(self.root);
        let access = opcode.access().expect("these have an access");
        let [to, source, length] = self.build.operand_array(self.root);
        let widest = (self.machine.max_lanes(8))
            .max(4 * self.machine.rules.max_tuple_words(access).min(4))
            .max(8);
        match self.build.as_bits(length) {
            Some(bytes) if bytes <= (MOST_STORES * u64::from(widest)).into() => {
                self.move_in_line(bytes as u32, widest, access);
            }
            _ if self.machine.rules.has_runtime() && !access.in_line => {
                let (name, source) = match opcode {
                    Opcode::MemoryCopy(_) => ("memcpy", source),
                    Opcode::MemoryMove(_) => ("memmove", source),
                    _ => ("memset", self.build.resize(source, Type::I32, Op::ZExt)),
                };
                let length = self.build.resize(length, self.build.ty(to), Op::ZExt);
                let operands = [to, source, length];
                let types = operands.map(|operand| self.build.ty(operand));
                let site = runtime_call(name, types, None, MemoryEffect::Writes);
                self.build.call(site, &operands);
            }
            known => {
                let twos = known.map_or(0, u128::trailing_zeros);
                let aligned = match self.may_misalign(access) {
                    true => twos,
                    false => access.align_log2.into(),
                };
                let unit = widest.min(1 << twos.min(aligned).min(4));
                self.move_in_loop(unit, access);
            }
        }
    }

    /// Where there is no libc, misaligned accesses are slow.
    fn may_misalign(&self, access: Access) -> bool {
        access.is_plain() && self.machine.rules.has_runtime()
    }

    /// The type that moves `bytes`, a power of two, at once.
    fn unit_type(&self, bytes: u32) -> Type {
        match bytes {
            ..=8 => Type::int(8 * bytes),
            _ if self.machine.max_lanes(8) >= bytes => Type::I8.vector(bytes),
            _ => with_lanes(Type::I32, bytes / 4),
        }
    }

    /// What to store `offset` bytes on.
    fn fetch(&mut self, ty: Type, offset: Value, access: Access) -> Value {
        let source = self.build.operand(self.root, 1);
        if !matches!(self.build.opcode(self.root), Opcode::MemorySet(_)) {
            let address = self.advance(source, offset);
            return self.build.load(ty, address, access);
        }
        let ones = u128::MAX / 0xff;
        if let Some(byte) = self.build.as_bits(source) {
            return self.build.bits(ty, byte * ones);
        }
        let mut lane = self.build.resize(source, ty.scalar(), Op::ZExt);
        if ty.lane_bits() > 8 {
            let ones = self.build.bits(ty.scalar(), ones);
            lane = self.build.binary(Op::Mul, lane, ones);
        }
        match ty.is_vector() {
            true => self.build.emit(Op::Splat, ty, &[lane]),
            false => lane,
        }
    }

    fn advance(&mut self, address: Value, offset: Value) -> Value {
        let ty = self.build.ty(address);
        if let Some(bytes) = self.build.as_signed(offset) {
            return self.build.offset(address, bytes);
        }
        let offset = self.build.resize(offset, ty, Op::ZExt);
        self.build.binary(Op::PtrAdd, address, offset)
    }

    /// Every load comes before the first store, so the two ranges may overlap.
    fn move_in_line(&mut self, bytes: u32, widest: u32, access: Access) {
        let mut stores = SmallVec::<[_; 16]>::new();
        let may_repeat = self.may_misalign(access);
        let mut done = 0;
        while done < bytes {
            let left = bytes - done;
            // One access that goes over some bytes again beats several short ones.
            let size = widest.min(match may_repeat && left.next_power_of_two() <= bytes {
                true => left.next_power_of_two(),
                false => 1 << left.ilog2(),
            });
            let start = done.min(bytes - size);
            let (offset, access) = (
                self.build.int(Type::I64, start.into()),
                access.at_offset(start.into()),
            );
            stores.push((
                offset,
                self.fetch(self.unit_type(size), offset, access),
                access,
            ));
            done = start + size;
        }
        for (offset, value, access) in stores {
            let address = self.advance(self.build.operand(self.root, 0), offset);
            self.build.store(address, value, access);
        }
    }

    fn move_in_loop(&mut self, unit: u32, access: Access) {
        let [to, source, length] = self.build.operand_array(self.root);
        let (ty, access) = (self.unit_type(unit), access.at_offset(unit.into()));
        let may_overlap = matches!(self.build.opcode(self.root), Opcode::MemoryMove(_))
            && self.build.ty(to) == self.build.ty(source);
        let counter = self.build.ty(length);
        let zero = self.build.int(counter, 0);
        let has_bytes = self.build.compare(IntCondition::Ne, length, zero);
        let body = |site: &mut Self, [done]: [Value; 1]| {
            let next = site.build.binary_int(Op::Add, done, unit.into());
            let mut offset = done;
            if may_overlap {
                let goes_down = site.build.compare(IntCondition::Ugt, to, source);
                let from_end = site.build.binary(Op::Sub, length, next);
                offset = site.build.select(goes_down, from_end, done);
            }
            let (value, address) = (site.fetch(ty, offset, access), site.advance(to, offset));
            site.build.store(address, value, access);
            ([next], site.build.compare(IntCondition::Ne, next, length))
        };
        self.choose(has_bytes, |site, has_bytes| {
            if has_bytes {
                site.repeat([zero], body);
            }
            None
        });
    }
}
