//! The text of each kind of operand.

use crate::{
    aarch64::{
        fields::{self, Bitfield},
        immediates,
        registers::{SP, ZERO},
        table::Kind,
    },
    emit::Text,
    mir::{Operand, PhysReg},
};

pub fn operand(text: &mut Text, operand: Operand, kind: Kind) {
    match operand {
        Operand::Reg(reg) => register(text, reg.phys, kind),
        Operand::Imm(number) => immediate(text, number, kind),
        Operand::Block(block) => text.block(block),
        Operand::Address(reference, offset) => {
            write!(text, "{}", address_prefix(kind));
            text.address(reference, offset.into());
        }
        Operand::Slot(..) => unreachable!("the finishing pass replaces slots"),
    }
}

fn register(text: &mut Text, register: PhysReg, kind: Kind) {
    use Kind::*;
    if let Some(rank) = (kind as u8)
        .checked_sub(List2B as u8)
        .filter(|&rank| rank < 12)
    {
        let lanes = ["16b", "2d", "8h", "4s"][usize::from(rank % 4)];
        for offset in 0..2 + rank / 4 {
            let comma = if offset > 0 { ", " } else { "" };
            write!(text, "{comma}v{}.{lanes}", register.index + offset);
        }
        return;
    }
    let (prefix, suffix) = match kind {
        W | WSp => ("w", ""),
        X | XSp => ("x", ""),
        B => ("b", ""),
        H => ("h", ""),
        S => ("s", ""),
        D => ("d", ""),
        Q => ("q", ""),
        V8B => ("v", ".8b"),
        V16B | Twice => ("v", ".16b"),
        V4H => ("v", ".4h"),
        V8H => ("v", ".8h"),
        V2S => ("v", ".2s"),
        V4S => ("v", ".4s"),
        V2D => ("v", ".2d"),
        LaneB => ("v", ".b"),
        LaneH | LowLaneH => ("v", ".h"),
        LaneS => ("v", ".s"),
        LaneD => ("v", ".d"),
        Lane4B => ("v", ".4b"),
        Lane2H => ("v", ".2h"),
        _ => unreachable!("{kind:?} takes no register"),
    };
    debug_assert!(register != if matches!(kind, WSp | XSp) { ZERO } else { SP });
    match register {
        ZERO => write!(text, "{prefix}zr"),
        SP => write!(text, "{}", if kind == WSp { "wsp" } else { "sp" }),
        _ => write!(text, "{prefix}{}{suffix}", register.index),
    }
}

fn immediate(text: &mut Text, number: i64, kind: Kind) {
    use Kind::*;
    let index = number as usize;
    match kind {
        U1 | U2 | U3 | U4 | U5 | U6 | HighBit => write!(text, "{number}"),
        FactorH | FactorS | FactorD | MovedB | MovedH | MovedS | MovedD => write!(text, "{number}"),
        Arithmetic if number > 0xfff => write!(text, "#{}, lsl #12", number >> 12),
        Bitmask32 => write!(text, "#{:#x}", number as u32),
        Bitmask64 | VectorByte => write!(text, "#{number:#x}"),
        Halfword32 | Halfword64 if number > 0xffff => {
            write!(text, "#{}, lsl #{}", number & 0xffff, 16 * (number >> 16));
        }
        Shift32 | Shift64 => {
            write!(
                text,
                "{} #{}",
                ["lsl", "lsr", "asr", "ror"][index >> 12],
                number & 63
            );
        }
        Extend => {
            write!(
                text,
                "{}xt{}",
                ["u", "s"][index >> 5],
                ["b", "h", "w"][index >> 3 & 3]
            );
            if number & 7 != 0 {
                write!(text, " #{}", number & 7);
            }
        }
        Extracted32 | Extracted64 | Inserted32 | Inserted64 => {
            let Bitfield { start, width } = Bitfield::of(number.into());
            write!(text, "#{start}, #{width}");
        }
        Condition | InverseCondition => {
            write!(text, "{}", fields::Condition::of(number.into()).name());
        }
        Float | VectorFloat => write!(text, "#{:?}", immediates::float_value(number)),
        VectorMask => {
            let bytes = std::array::from_fn(|byte| 0xff * (number >> byte & 1) as u8);
            write!(text, "#{:#x}", u64::from_le_bytes(bytes));
        }
        ByteShift16 | ByteShift32 | Offset1 | Offset2 | Offset4 | Offset8 | Offset16
            if number == 0 => {}
        ByteShift16 | ByteShift32 => write!(text, ", lsl #{}", 8 * number),
        Offset1 | Offset2 | Offset4 | Offset8 | Offset16 => write!(text, ", #{number}"),
        UpdateOrder | SwapOrder => write!(text, "{}", ["", "l", "a", "al"][index]),
        Target14 | Target19 | Target26 => write!(text, ".{number:+}"),
        _ => write!(text, "#{number}"),
    }
}

fn address_prefix(kind: Kind) -> &'static str {
    use Kind::*;
    match kind {
        Offset1 | Offset2 | Offset4 | Offset8 | Offset16 => ", :lo12:",
        Low12 => ":lo12:",
        GotPage => ":got:",
        GotLow12 => ":got_lo12:",
        TlsPage => ":tlsdesc:",
        TlsLoadLow12 | TlsLow12 => ":tlsdesc_lo12:",
        _ => "",
    }
}
