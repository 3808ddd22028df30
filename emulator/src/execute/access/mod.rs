//! Loads, stores and atomics, in every address space.

mod together;

use std::{mem::discriminant, ops::Range};

use super::{buffer::Buffer, float, integer};
use crate::{
    Chip, Result,
    check::Request,
    fail,
    memory::{Address, Workgroup, within},
    number::{Kind, Type},
    syntax::{Inst, Operand, Place, Unit},
    wave::{EXEC, Reg, Wave},
};

/// One instruction's traffic.
struct Access<'a, 'g> {
    wave: &'a mut Wave,
    group: &'a mut Workgroup<'g>,
    inst: &'a Inst,
    stored: Vec<Address>,
    loaded: Range<u64>,
    buffer: Option<Buffer>,
}

/// Returns `None` for an instruction that only controls caches.
pub fn execute(wave: &mut Wave, group: &mut Workgroup, inst: &Inst) -> Result<Option<Request>> {
    if inst.operands.is_empty() {
        return Ok(None);
    }
    let mut access = Access {
        wave,
        group,
        inst,
        stored: Vec::new(),
        loaded: 0..0,
        buffer: None,
    };
    if inst.name == "memtime" {
        access
            .wave
            .write_scalar(inst.operands[0], access.wave.instructions)?;
    } else if inst.unit == Unit::ScalarMemory {
        access.scalar_load()?;
    } else {
        access.wave.read(access.wave.mask_at(EXEC), Type::U64)?;
        match inst.name.as_str() {
            _ if inst.has("lds") => access.load_to_local()?,
            name if name.contains("_tr_") => access.load_transposed()?,
            name if name.starts_with("load") || name.starts_with("read") => access.load()?,
            "storexchg_rtn" => access.atomic()?,
            name if name.starts_with("store") || name.starts_with("write") => access.store()?,
            "bpermute" | "permute" => access.permute()?,
            "swizzle" => access.swizzle()?,
            _ => access.atomic()?,
        }
    }
    let returns_data = !access.wave.touched.writes.is_empty() || inst.has("lds");
    Ok(Some(Request {
        unit: inst.unit,
        returns_data,
        fills_local: inst.has("lds"),
        stored: access.stored,
        loaded: access.loaded,
    }))
}

impl Access<'_, '_> {
    fn scalar_load(&mut self) -> Result<()> {
        let [to, base, offset] = self.inst.operands[..] else {
            fail!("the operands are not emulated")
        };
        let offset = match offset.place {
            Place::Integer(offset) => offset as u64,
            _ => self.wave.read_scalar(offset, Type::U32)?,
        };
        let start = self.wave.read_scalar(base, Type::U64)?.wrapping_add(offset);
        let start = start.wrapping_add_signed(self.inst.number("offset").unwrap_or(0));
        if let Some(ty) = self.element() {
            let bytes = self.bytes(Address::Global(start), ty.bits as usize / 8, 0, false)?;
            let number = ty.integer(little_endian(bytes));
            return self.wave.write_scalar(to, number as u64);
        }
        if !start.is_multiple_of(4) {
            fail!("a scalar load is misaligned");
        }
        let (base, registers) = (registers(base)?, registers(to)?);
        self.loaded = start..start + 4 * registers.len() as u64;
        // Only a load that is not aligned to its size can lie in two pages.
        if self.wave.chip.replays()
            && !start.is_multiple_of(4 * registers.len() as u64)
            && base.iter().any(|reg| registers.contains(reg))
        {
            fail!("hazard: a scalar load that may start again overwrites its base");
        }
        let bytes = self
            .bytes(Address::Global(start), 4 * registers.len(), 0, false)?
            .to_vec();
        self.fill(&registers, 0, &bytes);
        self.wave.touched.writes.extend(registers);
        Ok(())
    }

    fn load(&mut self) -> Result<()> {
        let registers = registers(self.inst.operands[0])?;
        let (element, offsets) = (self.element(), self.offsets());
        let size = element.map_or(4 * registers.len() / offsets.len(), |ty| {
            ty.bits as usize / 8
        });
        for (lane, address) in self.addresses(&self.inst.operands[1..])? {
            let mut bytes = Vec::new();
            for &offset in &offsets {
                let (address, end) = (address(offset * size as u64), bytes.len() + size);
                if let size @ 1.. = self.in_bounds(address, size)? {
                    bytes.extend_from_slice(self.bytes(address, size, lane, false)?);
                }
                bytes.resize(end, 0);
            }
            match element {
                Some(ty) => {
                    let value = ty.integer(little_endian(&bytes)) as u32;
                    let (name, word) = (&self.inst.name, self.wave.word(registers[0], lane));
                    *word = match (name.contains("d16"), name.contains("d16_hi")) {
                        (_, true) => *word & 0xffff | value << 16,
                        (true, _) => *word & !0xffff | value & 0xffff,
                        _ => value,
                    };
                }
                None => self.fill(&registers, lane, &bytes),
            }
        }
        self.wave.touched.writes.extend(registers);
        Ok(())
    }

    fn in_bounds(&self, address: Address, size: usize) -> Result<usize> {
        self.buffer
            .map_or(Ok(size), |buffer| buffer.bytes_in_bounds(address, size))
    }

    fn store(&mut self) -> Result<()> {
        let (data, addressing) = self.split_data(&self.inst.operands);
        let (element, offsets) = (self.element(), self.offsets());
        let addresses = self.addresses(&addressing)?;
        for (operand, offset) in data.into_iter().zip(offsets) {
            let registers = self.sent_registers(operand)?;
            let size = element.map_or(4 * registers.len(), |ty| ty.bits as usize / 8);
            let skipped = if self.inst.name.contains("d16_hi") {
                2
            } else {
                0
            };
            for (lane, address) in &addresses {
                let (bytes, address) = (
                    self.gather(&registers, *lane),
                    address(offset * size as u64),
                );
                if let size @ 1.. = self.in_bounds(address, size)? {
                    self.bytes(address, size, *lane, true)?
                        .copy_from_slice(&bytes[skipped..][..size]);
                    self.stored.push(address);
                }
            }
        }
        Ok(())
    }

    fn atomic(&mut self) -> Result<()> {
        let inst = self.inst;
        let returns = inst.name.contains("rtn")
            || inst.has("glc")
            || inst.has("sc0")
            || inst
                .modifier("th")
                .is_some_and(|hint| hint.ends_with("RETURN"));
        let (name, ty) = atomic_operation(inst);
        let (results, rest) = match inst.operands[0].place {
            // The old value replaces the data.
            Place::Registers(first, _) if returns && inst.unit == Unit::Buffer => (
                Some(Operand::registers(first, ty.bits as u16 / 32)),
                &inst.operands[..],
            ),
            _ if returns => (Some(inst.operands[0]), &inst.operands[1..]),
            _ => (None, &inst.operands[..]),
        };
        let (data, addressing) = self.split_data(rest);
        let data = data.into_iter().map(|operand| self.sent_registers(operand));
        let data = data.collect::<Result<Vec<_>>>()?.concat();
        let size = ty.bits as usize / 8;
        let mut old = [0; 64];
        for (lane, address) in self.addresses(&addressing)? {
            if self.in_bounds(address(0), size)? < size {
                continue;
            }
            let sent = self.gather(&data, lane);
            let (first, second) = sent.split_at(size);
            let (Address::Global(at) | Address::Local(at) | Address::Private(at)) = address(0);
            if !at.is_multiple_of(size as u64) {
                fail!("an atomic access is misaligned");
            }
            match address(0) {
                Address::Private(_) if size == 8 => fail!("a 64-bit update of scratch is lost"),
                Address::Global(_) if !self.reaches_memory(name, ty) => {
                    fail!("PCIe cannot do this update of the host's memory")
                }
                _ => {}
            }
            let bytes = self.bytes(address(0), size, lane, true)?;
            old[lane] = little_endian(bytes);
            let new = update(
                name,
                ty,
                old[lane],
                little_endian(first),
                little_endian(second),
            )?;
            bytes.copy_from_slice(&new.to_le_bytes()[..size]);
            self.stored.push(address(0));
        }
        results
            .iter()
            .try_for_each(|&to| self.wave.write(to, &old, self.wave.exec()))
    }

    fn reaches_memory(&self, update: &str, ty: Type) -> bool {
        let is_done_in_cache = self.wave.chip.is_gfx94() && !self.inst.has("sc1")
            || self.wave.chip.generation() == 12
                && self.inst.modifier("scope") != Some("SCOPE_SYS");
        // Whoever makes a descriptor answers for where it points.
        self.wave.conditions.has_device_memory
            || self.buffer.is_some()
            || is_done_in_cache
            || matches!(update, "add" | "swap" | "cmpswap") && !ty.is_float()
    }

    /// The type in memory, if it is narrower than a register.
    fn element(&self) -> Option<Type> {
        let spelled = self.inst.name.split('_').find_map(|word| match word {
            "byte" | "ubyte" => Type::parse("u8"),
            "sbyte" => Type::parse("i8"),
            "short" | "ushort" => Type::parse("u16"),
            "sshort" => Type::parse("i16"),
            _ => Type::parse(word),
        });
        spelled
            .or(self.inst.types.first().copied())
            .filter(|ty| ty.bits < 32)
    }

    /// The places that a lane touches, in elements. Some LDS instructions have two.
    fn offsets(&self) -> Vec<u64> {
        let name = &self.inst.name;
        if self.inst.unit != Unit::Local || !name.contains('2') {
            return vec![0];
        }
        let stride = if name.ends_with("64") { 64 } else { 1 };
        ["offset0", "offset1"]
            .map(|key| stride * self.inst.number(key).unwrap_or(0) as u64)
            .to_vec()
    }

    /// Separates the operands that hold data from those that make the address.
    fn split_data(&self, operands: &[Operand]) -> (Vec<Operand>, Vec<Operand>) {
        let mut addressing = operands.to_vec();
        let data = match self.inst.unit {
            Unit::Local => 1..operands.len(),
            Unit::Buffer => 0..1,
            _ => 1..2,
        };
        (addressing.drain(data).collect(), addressing)
    }

    /// For each active lane, its address as a function of some more bytes.
    fn addresses(
        &mut self,
        operands: &[Operand],
    ) -> Result<Vec<(usize, impl Fn(u64) -> Address + use<>)>> {
        let (inst, wave) = (self.inst, &mut *self.wave);
        let offset = inst.number("offset").unwrap_or(0) as u64;
        let per_lane = wave.read(operands[0], Type::U64)?;
        let uniform = match operands[1..].last() {
            Some(&operand) => wave.read_scalar(operand, Type::U64)?,
            None => 0,
        };
        let space: fn(u64) -> Address = match inst.unit {
            Unit::Global => Address::Global,
            Unit::Flat if wave.chip == Chip::Gfx1010 && offset != 0 => {
                fail!("gfx1010 ignores a flat offset")
            }
            Unit::Flat => Address::from_flat,
            Unit::Local => |address| Address::Local(address & Type::U32.mask()),
            _ => |address| Address::Private(address & Type::U32.mask()),
        };
        if inst.unit == Unit::Buffer {
            self.buffer = Some(Buffer::read(wave, operands[1], uniform as u32)?);
        }
        let (buffer, uniform) = (self.buffer, if self.buffer.is_some() { 0 } else { uniform });
        let start = |lane: usize| per_lane[lane].wrapping_add(uniform).wrapping_add(offset);
        let space = move |at: u64| buffer.map_or(space(at), |buffer| buffer.address(at as u32));
        // The hardware chooses the space before it adds the offset.
        let changes_space =
            |lane: usize| discriminant(&space(per_lane[lane])) != discriminant(&space(start(lane)));
        if wave.active_lanes().any(changes_space) {
            fail!("the offset takes a flat address into another space");
        }
        let is_private = |lane| matches!(space(start(lane)), Address::Private(_));
        if inst.unit != Unit::Buffer
            && !wave.has_flat_scratch()
            && wave.active_lanes().any(is_private)
        {
            fail!("flat scratch is not set up");
        }
        let starts = wave.active_lanes().map(|lane| (lane, start(lane)));
        Ok(starts
            .map(|(lane, start)| (lane, move |more| space(start.wrapping_add(more))))
            .collect())
    }

    fn bytes(
        &mut self,
        address: Address,
        size: usize,
        lane: usize,
        writes: bool,
    ) -> Result<&mut [u8]> {
        let is_foreign = |&wave: &usize| wave != self.wave.index;
        if !writes && self.group.unpublished.get(&address).is_some_and(is_foreign) {
            fail!("another wave reached the barrier without a wait for its store to {address:x?}");
        }
        match address {
            Address::Global(at)
                if writes
                    && !self.wave.conditions.excuses_llvm
                    && self.wave.waits.overtakes_scalar_load(at..at + size as u64) =>
            {
                fail!("a store may overtake a scalar load, without a wait")
            }
            Address::Local(at) if self.wave.waits.is_filling(at) && !self.inst.has("lds") => {
                fail!("LDS is used before a wait for the load that fills it")
            }
            Address::Global(at) => self.group.global.bytes(at, size, writes),
            Address::Local(at) => within(&mut self.group.local, at, size, "LDS"),
            Address::Private(at) => within(&mut self.wave.private[lane], at, size, "scratch"),
        }
    }

    fn sent_registers(&mut self, operand: Operand) -> Result<Vec<Reg>> {
        let registers = registers(operand)?;
        self.wave.touched.reads.extend(&registers);
        self.wave.touched.stored.extend(&registers);
        Ok(registers)
    }

    fn gather(&mut self, registers: &[Reg], lane: usize) -> Vec<u8> {
        registers
            .iter()
            .flat_map(|&reg| self.wave.word(reg, lane).to_le_bytes())
            .collect()
    }

    fn fill(&mut self, registers: &[Reg], lane: usize, bytes: &[u8]) {
        for (&reg, word) in registers.iter().zip(bytes.chunks(4)) {
            *self.wave.word(reg, lane) = little_endian(word) as u32;
        }
    }
}

/// The older mnemonics put the type in the name, as in `atomic_smin_x2`.
fn atomic_operation(inst: &Inst) -> (&str, Type) {
    let name = inst
        .name
        .trim_start_matches("atomic_")
        .trim_end_matches("_rtn");
    if let Some(&ty) = inst.types.first() {
        return (name, ty);
    }
    let (name, bits) = name
        .strip_suffix("_x2")
        .map_or((name, 32), |name| (name, 64));
    let (name, kind) = match name.split_at(1) {
        ("s", name @ ("min" | "max")) => (name, Kind::Signed),
        ("u", name @ ("min" | "max")) => (name, Kind::Unsigned),
        ("f", name @ ("min" | "max")) => (name, Kind::Float),
        _ => (name, Kind::Unsigned),
    };
    (name, Type { kind, bits })
}

fn update(name: &str, ty: Type, old: u64, first: u64, second: u64) -> Result<u64> {
    Ok(match name {
        "swap" | "wrxchg" | "storexchg" => first,
        "cmpswap" | "cmpstore" => {
            if old == second {
                first
            } else {
                old
            }
        }
        "cmpst" => {
            if old == first {
                second
            } else {
                old
            }
        }
        "inc" => {
            if old >= first {
                0
            } else {
                old + 1
            }
        }
        "dec" => {
            if old == 0 || old > first {
                first
            } else {
                old - 1
            }
        }
        _ if ty.is_float() => ty.round(float::compute(
            name,
            ty,
            [ty.float(old), ty.float(first), 0.0],
            &mut false,
            false,
        )?),
        _ => integer::compute(name, ty, [ty.integer(old), ty.integer(first), 0])? as u64,
    })
}

fn registers(operand: Operand) -> Result<Vec<Reg>> {
    match operand.place {
        Place::Registers(first, count) => Ok((first..first + count).collect()),
        _ => fail!("the data is not in registers"),
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rev()
        .fold(0, |high, &byte| high << 8 | u64::from(byte))
}
