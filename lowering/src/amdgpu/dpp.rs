//! Data-parallel primitives: a source that comes from another lane, at no cost.

use super::{chip::Chip, table::op};
use crate::mir::Opcode;

/// A control as the assembler reads it, if the chip has it.
pub fn spell(chip: Chip, control: i64) -> Option<String> {
    let amount = control & 15;
    Some(match (control, chip.is_gfx9()) {
        (0..=0xff, _) => {
            let [a, b, c, d] = [0, 2, 4, 6].map(|shift| control >> shift & 3);
            format!("quad_perm:[{a},{b},{c},{d}]")
        }
        (0x101..=0x10f, _) => format!("row_shl:{amount}"),
        (0x111..=0x11f, _) => format!("row_shr:{amount}"),
        (0x121..=0x12f, _) => format!("row_ror:{amount}"),
        (0x130, true) => "wave_shl:1".into(),
        (0x134, true) => "wave_rol:1".into(),
        (0x138, true) => "wave_shr:1".into(),
        (0x13c, true) => "wave_ror:1".into(),
        (0x140, _) => "row_mirror".into(),
        (0x141, _) => "row_half_mirror".into(),
        (0x142, true) => "row_bcast:15".into(),
        (0x143, true) => "row_bcast:31".into(),
        (0x150..=0x15f, true) => format!("row_newbcast:{amount}"),
        (0x150..=0x15f, false) => format!("row_share:{amount}"),
        (0x160..=0x16f, false) => format!("row_xmask:{amount}"),
        _ => return None,
    })
}

/// The form of a commutative row whose first source comes from another lane.
pub fn combined_row(row: Opcode) -> Option<Opcode> {
    Some(match row {
        op::V_ADD_F32 => op::V_ADD_F32_DPP,
        op::V_MUL_F32 => op::V_MUL_F32_DPP,
        op::V_MIN_F32 => op::V_MIN_F32_DPP,
        op::V_MAX_F32 => op::V_MAX_F32_DPP,
        op::V_ADD_U32 => op::V_ADD_U32_DPP,
        op::V_MIN_I32 => op::V_MIN_I32_DPP,
        op::V_MAX_I32 => op::V_MAX_I32_DPP,
        op::V_MIN_U32 => op::V_MIN_U32_DPP,
        op::V_MAX_U32 => op::V_MAX_U32_DPP,
        op::V_AND_B32 => op::V_AND_B32_DPP,
        op::V_OR_B32 => op::V_OR_B32_DPP,
        op::V_XOR_B32 => op::V_XOR_B32_DPP,
        _ => return None,
    })
}
