//! `scf.index_switch`, of whose argument and cases upstream compares only the low 32 bits.

use melior::ir::{
    BlockLike, Identifier, RegionLike, Type, ValueLike,
    attribute::DenseI32ArrayAttribute,
    operation::{OperationBuilder, OperationLike},
};
use mlir_sys::{
    mlirBlockDetach, mlirOperationGetRegion, mlirRegionAppendOwnedBlock, mlirRewriterBaseInsert,
};

use super::build::Builder;
use crate::walk::properties::{Contents, Properties};

/// Makes it a region that begins with a `cf.switch` on 64 bits.
pub fn branch_on_whole_index(b: Builder) -> Option<()> {
    let cases: Vec<i64> = b.root.property("cases")?.numbers().collect();
    // The default comes first, among the regions as among a switch's successors.
    let arms = b.root.regions().map(|region| region.first_block());
    let arms: Vec<_> = arms.collect::<Option<_>>()?;
    let segments = |name, sizes: &[i32]| {
        let sizes = DenseI32ArrayAttribute::new(b.context, sizes);
        (Identifier::new(b.context, name), sizes.into())
    };
    let mut attributes = vec![
        segments("operandSegmentSizes", &[1, 0, 0]),
        segments("case_operand_segments", &vec![0; cases.len()]),
    ];
    if !cases.is_empty() {
        let values = b.attribute(&format!("dense<{cases:?}> : vector<{}xi64>", cases.len()));
        attributes.push((Identifier::new(b.context, "case_values"), values));
    }
    let integer = b.with_int_lanes(Type::index(b.context), 64);
    let switch = OperationBuilder::new("cf.switch", b.root.location())
        .add_operands(&[b.value("arith.index_cast", &[b.root.input(0)], integer)])
        .add_successors(&arms.iter().map(|arm| &**arm).collect::<Vec<_>>())
        .add_attributes(&attributes)
        .build()
        .expect("nothing is inferred, so nothing can fail");

    let types: Vec<_> = b.root.results().map(|result| result.r#type()).collect();
    let scope = b.create_with_regions("scf.execute_region", &[], &types, &[], &[&[]]);
    // SAFETY: the rewriter takes the switch, and each arm passes from one live region to another.
    unsafe {
        b.fill(scope, 0, |_| {
            mlirRewriterBaseInsert(b.rewriter, switch.into_raw());
        });
        for arm in arms {
            mlirBlockDetach(arm.to_raw());
            mlirRegionAppendOwnedBlock(mlirOperationGetRegion(scope.to_raw(), 0), arm.to_raw());
        }
    }
    b.replace_by(scope);
    Some(())
}
