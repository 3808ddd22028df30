//! `vector.print`, which calls MLIR's runtime for each number and each mark.

use dialects::{Op, Type};
use lowering::ir::Value;
use melior::ir::{TypeLike, ValueLike, operation::OperationLike};

use super::{dot, outer, positions, strides};
use crate::{
    failure::Reading,
    lower::{
        function::Lowerer,
        host::Callee,
        types::{Form, element},
    },
    ops::properties::{Operation, Properties},
};

impl<'c> Lowerer<'_, 'c> {
    pub(super) fn print(&mut self, operation: Operation<'c>) -> Reading<()> {
        if operation.has("stringLiteral") {
            let text = self.own_global(operation, 0)?;
            return self.say("printString", &[text]);
        } else if operation.operand_count() > 0 {
            let form = self.lanes_of(operation.input(0).r#type())?;
            form.refuse_wide()?;
            let leaves = self.leaves(operation.input(0));
            match form.source.is_vector() {
                true => self.print_elements(&leaves, &form)?,
                false => self.print_number(leaves[0], &form)?,
            }
        }
        match &*self.keyword_of(operation, "punctuation") {
            "no_punctuation" => Ok(()),
            "comma" => self.say("printComma", &[]),
            "open" => self.say("printOpen", &[]),
            "close" => self.say("printClose", &[]),
            _ => self.say("printNewline", &[]),
        }
    }

    fn say(&mut self, function: &'static str, arguments: &[Value]) -> Reading<()> {
        self.host.call(Callee::Runtime(function, None), arguments)?;
        Ok(())
    }

    fn print_elements(&mut self, rows: &[Value], form: &Form) -> Reading<()> {
        let shape = if form.shape.is_empty() {
            &[1]
        } else {
            &form.shape[..]
        };
        let row_strides = strides(outer(shape));
        for position in positions(shape) {
            let inner_first = || position.iter().zip(shape).rev();
            let opened = inner_first().take_while(|&(&index, _)| index == 0).count();
            let closed = inner_first()
                .take_while(|&(&index, &size)| index + 1 == size)
                .count();
            (0..opened).try_for_each(|_| self.say("printOpen", &[]))?;
            let row = rows[dot(&position, &row_strides) as usize];
            let number = self.lane(row, position[shape.len() - 1] as u32);
            self.print_number(number, form)?;
            (0..closed).try_for_each(|_| self.say("printClose", &[]))?;
            if closed < shape.len() {
                self.say("printComma", &[])?;
            }
        }
        Ok(())
    }

    fn print_number(&mut self, number: Value, form: &Form) -> Reading<()> {
        let (number, lane) = (self.as_float(number, form), element(form.source));
        // SAFETY: it is an integer type.
        let is_unsigned = lane.is_index()
            || lane.is_integer() && unsafe { mlir_sys::mlirIntegerTypeIsUnsigned(lane.to_raw()) };
        let (function, argument) = match self.ty(number) {
            Type::F32 => ("printF32", number),
            Type::F64 => ("printF64", number),
            Type::F16 => ("printF16", self.bitcast(number, Type::I16)),
            Type::BF16 => ("printBF16", self.bitcast(number, Type::I16)),
            ty if ty.bits() > 64 => return Err(form.unsupported()),
            _ if is_unsigned => ("printU64", self.resize(number, 64, Op::ZExt)),
            Type::I1 => ("printI64", self.resize(number, 64, Op::ZExt)),
            _ => ("printI64", self.resize(number, 64, Op::SExt)),
        };
        self.say(function, &[argument])
    }
}
