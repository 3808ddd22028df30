//! Masked loads and stores and gathers that the target has, a register at a time.

use dialects::{Op, Type};

use super::{
    builder::Legalizer,
    machine::Machine,
    parts::Values,
    shuffles::{Lane, Lanes},
};
use crate::ir::{Function, Opcode, Value};

/// The mask of `value`, if it is an access that has one.
pub fn mask_of(function: &Function, value: Value) -> Option<Value> {
    positions(function.opcode(value)).map(|[mask, _]| function.operand(value, mask))
}

/// Which operands are the mask and the data: what is stored, or what the lanes that are off get.
pub fn positions(opcode: Opcode) -> Option<[usize; 2]> {
    match opcode {
        Opcode::MaskedLoad(_) | Opcode::Gather(_) => Some([1, 2]),
        Opcode::MaskedStore(_) | Opcode::Scatter(_) => Some([2, 1]),
        _ => None,
    }
}

impl Machine<'_> {
    /// The data of one instruction for the masked access `value`, if the target has such.
    pub fn masked_part(&self, function: &Function, value: Value) -> Option<Type> {
        let opcode = function.opcode(value);
        let ty = function.ty(function.operand(value, positions(opcode)?[1]));
        let addresses = function.ty(function.operand(value, 0));
        let widest = if addresses.is_vector() { addresses } else { ty };
        let lanes = (self.max_lanes(widest.lane_bits())).min(ty.lanes().next_power_of_two());
        let part = ty.vector(lanes);
        (self.is_legal(part) && self.rules.supports(opcode, part, part)).then_some(part)
    }
}

impl Legalizer<'_> {
    /// Builds the masked access `value` from instructions on `part`. Gives what it loads.
    pub fn access_masked(&mut self, value: Value, part: Type) -> Option<Value> {
        let opcode = self.function.opcode(value);
        let [mask_at, data_at] = positions(opcode).expect("the access is masked");
        let whole: [Value; 3] = self.function.operand_array(value);
        let (ty, is_load) = (self.ty(whole[data_at]), data_at == 2);
        let mask = self.resize(whole[mask_at], part.lane_bits(), Op::SExt);
        let off = Lane::Scalar(self.function.bits(part.as_int().scalar(), 0));
        let mut pieces = Values::new();
        for start in (0..ty.lanes()).step_by(part.lanes() as usize) {
            let (mut operands, mut opcode) = (whole, opcode);
            if self.ty(whole[0]).is_vector() {
                operands[0] = self.piece(whole[0], start, part.lanes());
            } else {
                let offset = start * part.scalar().bytes();
                operands[0] = self.binary_bits(Op::PtrAdd, whole[0], offset);
                let access = opcode.access_mut().expect("it has an access");
                *access = access.at_offset(offset.into());
            }
            let end = ty.lanes().min(start + part.lanes());
            let mut lanes: Lanes = (start..end).map(|lane| Lane::Of(mask, lane)).collect();
            lanes.resize(part.lanes() as usize, off);
            operands[mask_at] = self.gather(part.as_int(), lanes);
            operands[data_at] = self.piece(whole[data_at], start, part.lanes());
            pieces.push(self.place(opcode, if is_load { part } else { Type::VOID }, &operands));
        }
        is_load.then(|| self.join_pieces(ty, &pieces))
    }
}
