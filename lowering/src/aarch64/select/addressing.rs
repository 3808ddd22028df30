//! Chooses the addressing mode of a load or store.

use dialects::{Op, Signedness, Type};

use super::{Selector, both_orders};
use crate::{
    aarch64::{
        immediates::{is_arithmetic, is_scaled_offset, is_unscaled_offset},
        registers::SP,
        shape::{Shape, Transfer},
        table::op,
    },
    ir::Value,
    mir::{Family, Opcode, Operand, Reference},
    operands,
};

/// The families of loads or of stores, by addressing mode.
pub struct Modes {
    offset: Family,
    unscaled: Family,
    /// With a whole index, then with a word that is extended; each plain, then scaled.
    indexed: [Family; 2],
    unsigned: [Family; 2],
    signed: [Family; 2],
}

pub const LOADS: Modes = Modes {
    offset: op::LDR,
    unscaled: op::LDR_UNSCALED,
    indexed: [op::LDR_INDEXED, op::LDR_INDEXED_SCALED],
    unsigned: [op::LDR_UXTW, op::LDR_UXTW_SCALED],
    signed: [op::LDR_SXTW, op::LDR_SXTW_SCALED],
};

pub const STORES: Modes = Modes {
    offset: op::STR,
    unscaled: op::STR_UNSCALED,
    indexed: [op::STR_INDEXED, op::STR_INDEXED_SCALED],
    unsigned: [op::STR_UXTW, op::STR_UXTW_SCALED],
    signed: [op::STR_SXTW, op::STR_SXTW_SCALED],
};

/// A row, and its two operands for the address.
pub type Addressed = (Opcode, [Operand; 2]);

impl Selector<'_> {
    pub(super) fn addressed(
        &mut self,
        modes: &Modes,
        transfer: Transfer,
        address: Value,
    ) -> Addressed {
        let fits = |offset| is_scaled_offset(offset, transfer) || is_unscaled_offset(offset);
        let (base, offset) = self.split_offset(address, |base, offset| {
            fits(offset) || self.fixed_address(base, offset).is_some()
        });
        match self.fixed_address(base, offset) {
            Some(slot @ Operand::Slot(..)) => {
                return (modes.offset.row(transfer), [SP.into(), slot]);
            }
            // A loop does better with the whole address in a register.
            Some(symbol) if !self.is_in_loop() && is_aligned(self, symbol, transfer) => {
                let page = self.build(op::ADRP, [symbol]);
                return (modes.offset.row(transfer), [page.into(), symbol]);
            }
            _ => {}
        }
        if offset == 0
            && let Some(sum) = self.split_index(base)
        {
            return self.indexed(modes, transfer, sum);
        }
        let base = self.reg(base);
        self.at_offset(modes, transfer, base.into(), offset)
    }

    /// An access at any constant distance from a register.
    pub(super) fn at_offset(
        &mut self,
        modes: &Modes,
        transfer: Transfer,
        base: Operand,
        offset: i64,
    ) -> Addressed {
        if is_scaled_offset(offset, transfer) {
            (modes.offset.row(transfer), [base, offset.into()])
        } else if is_unscaled_offset(offset) {
            (modes.unscaled.row(transfer), [base, offset.into()])
        } else {
            let index = self.literal(Type::I64, (offset as u64).into());
            (modes.indexed[0].row(transfer), [base, index.into()])
        }
    }

    fn indexed(&mut self, modes: &Modes, transfer: Transfer, sum: [Value; 2]) -> Addressed {
        if let Some(offset) = self.function.as_signed(sum[1])
            && is_arithmetic(offset.wrapping_abs())
        {
            // An addition is as short as a constant, and holds no register.
            let (family, base) = (
                if offset < 0 { op::SUB_IMM } else { op::ADD_IMM },
                self.reg(sum[0]),
            );
            let address = self.apply(family, Shape::X, operands![base, offset.abs()]);
            return (modes.offset.row(transfer), operands![address, 0]);
        }
        let scaled = both_orders(sum).into_iter().find_map(|[base, index]| {
            let (index, shift) = self.split_scale(index)?;
            (shift == transfer.bytes().ilog2()).then_some([base, index])
        });
        let [base, index] = scaled.unwrap_or(sum);
        let (families, index) = match self.as_extension(index) {
            Some((word, signedness))
                if self.ty(word) == Type::I32 && !self.extends_freely(word, signedness) =>
            {
                (
                    if signedness == Signedness::Signed {
                        modes.signed
                    } else {
                        modes.unsigned
                    },
                    word,
                )
            }
            _ => match self.absorb(index, Op::And) {
                Some([word, mask]) if self.function.as_bits(mask) == Some(u32::MAX.into()) => {
                    (modes.unsigned, word)
                }
                _ => (modes.indexed, index),
            },
        };
        let family = families[usize::from(scaled.is_some())];
        (
            family.row(transfer),
            operands![self.reg(base), self.reg(index)],
        )
    }
}

/// Whether the linker can scale the low bits of `address` for this access.
fn is_aligned(s: &Selector, address: Operand, transfer: Transfer) -> bool {
    let Operand::Address(Reference::Symbol(symbol), offset) = address else {
        return false;
    };
    let align_log2 = u32::from(s.symbols[symbol].align_log2).min(offset.trailing_zeros());
    align_log2 >= transfer.bytes().ilog2()
}
