//! Finds the row of `td/Intrinsics.td` or `td/Matrix.td` that an intrinsic names.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{
    chip::{Chip, Model},
    table::{Kind, Unit},
};
use crate::{
    ir::{Conduct, GpuOp, Input, Intrinsic},
    mir::{InstructionInfo, Properties, Role},
};

/// Gives an error for one that only other chips have.
pub fn find(chip: Chip, name: &str) -> Option<Result<Intrinsic, String>> {
    static ROWS: LazyLock<FxHashMap<&str, u16>> = LazyLock::new(|| {
        let stem = |info: &InstructionInfo| {
            (info.name.strip_prefix("PURE_")).or(info.name.strip_prefix("WAVE_"))
        };
        let rows = (0..).zip(Model::Gfx942.chip().table());
        rows.filter_map(|(row, info)| Some((stem(info)?, row)))
            .collect()
    });
    let row = *ROWS.get(name.to_uppercase().replace('.', "_").as_str())?;
    let info = &chip.table()[usize::from(row)];
    if info.is_pseudo() {
        return Some(Err(format!(
            "{} has no instruction for `{name}`",
            chip.names().name
        )));
    }
    let conduct = match info.properties {
        _ if info.name.starts_with("PURE_") => Conduct::Pure,
        none if none.is_empty() => Conduct::Collective,
        Properties::LOADS => Conduct::ReadsTogether,
        _ => Conduct::Writes,
    };
    let words = |index| Kind::of(&info.operands[index]).words(chip.wave_size());
    let results = info
        .operands
        .iter()
        .take_while(|listed| listed.role != Role::Use)
        .count();
    let inputs = (results..listed_count(info)).map(|index| match Kind::of(&info.operands[index]) {
        Kind::Hidden | Kind::Addend => Input::Words(words(0)),
        kind => kind
            .field_bits()
            .map_or(Input::Words(words(index)), Input::Field),
    });
    Some(Ok(Intrinsic {
        op: GpuOp::Named(row.to_le_bytes(), conduct),
        inputs: inputs.collect(),
        result_words: (0..results).map(words).sum(),
    }))
}

/// How many of a row's operands its intrinsic has. A load's offset is found in its address.
pub fn listed_count(info: &InstructionInfo) -> usize {
    let has_offset = Unit::of(info) == Unit::LocalMemory && info.is(Properties::LOADS);
    info.operands.len() - usize::from(has_offset)
}
