//! The accesses in which a lane's data go to, or come from, the place of another or of its number.

use super::{Access, registers};
use crate::{Result, fail, memory::Address, number::Type, syntax::Operand, wave::M0};

impl Access<'_, '_> {
    /// Each lane's data follow those of the lane before, from where `m0` points.
    pub(super) fn load_to_local(&mut self) -> Result<()> {
        let (size, stride) = match self.inst.name.as_str() {
            "load_dwordx4" => (16, 16),
            "load_dwordx3" => (12, 16),
            _ => (self.element().map_or(4, |ty| ty.bits as usize / 8), 4),
        };
        let start = self
            .wave
            .read_scalar(Operand::registers(M0, 1), Type::U32)?
            + self.inst.number("offset").unwrap_or(0) as u64;
        for (lane, address) in self.addresses(&self.inst.operands)? {
            let mut bytes = Vec::new();
            if let size @ 1.. = self.in_bounds(address(0), size)? {
                bytes.extend_from_slice(self.bytes(address(0), size, lane, false)?);
            }
            bytes.resize(size.max(4), 0);
            for (word, at) in bytes
                .chunks(4)
                .zip((start + stride * lane as u64..).step_by(4))
            {
                self.bytes(Address::Local(at), 4, lane, true)?
                    .copy_from_slice(word);
                self.stored.push(Address::Local(at));
            }
        }
        Ok(())
    }

    /// Each row of 16 lanes reads a tile by rows, and gets it by columns.
    pub(super) fn load_transposed(&mut self) -> Result<()> {
        let size = if self.inst.name.ends_with("b16") {
            2
        } else {
            1
        };
        let (registers, count) = (registers(self.inst.operands[0])?, 8 / size);
        let mut read = Vec::new();
        for (lane, address) in self.addresses(&self.inst.operands[1..])? {
            read.extend_from_slice(self.bytes(address(0), 8, lane, false)?);
        }
        if read.len() != 8 * self.wave.size() {
            fail!("a transposing load needs every lane");
        }
        for lane in 0..self.wave.size() {
            let tile = &read[lane / 16 * 128..];
            let column = (0..count).flat_map(|row| &tile[(16 * row + lane % 16) * size..][..size]);
            self.fill(&registers, lane, &column.copied().collect::<Vec<_>>());
        }
        self.wave.touched.writes.extend(registers);
        Ok(())
    }

    pub(super) fn swizzle(&mut self) -> Result<()> {
        let (pattern, exec) = (self.inst.first_word as usize & 0xffff, self.wave.exec());
        let from = |lane: usize| match pattern >> 14 {
            2 => lane & !3 | pattern >> (2 * (lane % 4)) & 3,
            // The two halves of a wave of 64 keep to themselves.
            _ => lane & 32 | (((lane & pattern | pattern >> 5) % 32) ^ (pattern >> 10)),
        };
        if pattern >> 14 == 3 {
            fail!("the pattern is not emulated");
        }
        let data = self.wave.read(self.inst.operands[1], Type::U32)?;
        let values = std::array::from_fn(|lane| data[from(lane)] * (exec >> from(lane) & 1));
        self.wave.write(self.inst.operands[0], &values, exec)
    }

    pub(super) fn permute(&mut self) -> Result<()> {
        let [to, index, data] = self.inst.operands[..] else {
            fail!("the operands are not emulated")
        };
        let (index, data) = (
            self.wave.read(index, Type::U32)?,
            self.wave.read(data, Type::U32)?,
        );
        let (exec, offset) = (
            self.wave.exec(),
            self.inst.number("offset").unwrap_or(0) as u64,
        );
        let mut values = [0; 64];
        for lane in self.wave.active_lanes() {
            let other = (index[lane] + offset) as usize / 4 % self.wave.size();
            match self.inst.name.as_str() {
                "permute" => values[other] = data[lane],
                _ if exec >> other & 1 != 0 => values[lane] = data[other],
                _ => {}
            }
        }
        self.wave.write(to, &values, exec)
    }
}
