//! Calls of ROCm's maths library, which the back end writes out itself.

use dialects::{Op, Type};
use melior::ir::{RegionLike, operation::OperationLike};

use super::function::Walker;
use crate::{
    failure::Reading,
    ops::{
        Parts, op_named,
        properties::{Operation, Properties},
    },
};

/// The operation of a function such as `__ocml_tanh_f32`, and whether to take its reciprocal.
fn meaning(name: &str) -> Option<(Op, bool)> {
    let (stem, "f16" | "f32" | "f64") = name.strip_prefix("__ocml_")?.rsplit_once('_')? else {
        return None;
    };
    let op = match stem {
        "rsqrt" => return Some((op_named("math.sqrt")?, true)),
        "pow" => op_named("math.powf"),
        "fabs" => op_named("math.absf"),
        "fmod" => op_named("arith.remf"),
        "fmin" => op_named("arith.minnumf"),
        "fmax" => op_named("arith.maxnumf"),
        "rint" => op_named("math.roundeven"),
        _ => op_named(&format!("math.{stem}")),
    };
    Some((op?, false))
}

impl<'c> Walker<'_, '_, 'c> {
    /// Returns whether the call was one of these. A module's own definition stays in use.
    pub fn call_device_library(&mut self, call: Operation<'c>) -> Reading<bool> {
        let name = call.text("callee").unwrap_or_default();
        let Some((op, inverts)) = str::from_utf8(name).ok().and_then(meaning) else {
            return Ok(false);
        };
        let body = self.module.symbols.address(name)?.declaration.region_at(0);
        let operands: Option<Vec<_>> = call.operands().map(|operand| self.leaf(operand)).collect();
        let Some(operands) =
            operands.filter(|given| given.len() == op.info().arity && call.result_count() == 1)
        else {
            return Ok(false);
        };
        let (ty, b) = (self.result_type(call)?, &mut self.builder);
        if body.is_some_and(|body| body.first_block().is_some())
            || !ty.is_float()
            || operands.iter().any(|&each| b.ty(each) != ty)
        {
            return Ok(false);
        }
        let mut result = b.emit(op, ty, &operands);
        if inverts {
            let one = b.int(Type::I32, 1);
            let one = b.emit(Op::UIToFP, ty, &[one]);
            result = b.binary(Op::FDiv, one, result);
        }
        self.give(call, result).map(|()| true)
    }
}
