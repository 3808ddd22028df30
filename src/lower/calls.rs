//! `func`: calls and returns, and the casts between a value and the parameters that stand for it.

use lowering::ir::Value;
use melior::ir::{ValueLike, operation::OperationLike};

use super::{
    function::{Lowerer, operands_from, results},
    host::{Callee, Leaves, Transfer},
    module::{BARE_POINTERS, GLOBAL},
    table::Lower,
    types::{Sort, fits_pointer, signature},
};
use crate::{
    failure::{Reading, refusal},
    ops::{
        properties::{Operand, Operation, Properties},
        symbol_attribute,
    },
};

pub const CAST: &str = "builtin.unrealized_conversion_cast";

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        CAST => |l, op| l.regroup(op),
        "func.return" => |l, op| l.return_from(op),
        "func.constant" => |l, op| {
            let address = l.host.address_of(op.text("value").unwrap_or_default(), 0)?;
            l.give(op, address)
        },
        "func.call" => |l, op| {
            let callee = l.host.declaration(op.text("callee").unwrap_or_default())?;
            l.call(
                op,
                Callee::Declared(callee),
                0,
                callee.has_attribute(BARE_POINTERS),
            )
        },
        "func.call_indirect" => |l, op| {
            let (address, ty) = (l.input(op, 0), signature(op.input(0).r#type(), false)?);
            let has_same_places =
                ty.parameters.len() + 1 == op.operand_count() && op.result_count() < 2;
            if !has_same_places && (op.has("arg_attrs") || op.has("res_attrs")) {
                return Err("an indirect call with memrefs or several results cannot have attributes on them".into());
            }
            l.call(
                op,
                Callee::Indirect(address, &ty, has_same_places.then_some(op)),
                1,
                false,
            )
        },
        _ => return None,
    })
}

impl<'c> Lowerer<'_, 'c> {
    /// The address of the global that was made for this operation.
    pub fn own_global(&mut self, operation: Operation<'c>, space: u8) -> Reading<Value> {
        let name = symbol_attribute(operation, GLOBAL).expect("the survey made it");
        self.host.address_of(name.as_bytes(), space)
    }

    /// A cast keeps the leaves. One from a plain pointer to a static memref adds the rest.
    fn regroup(&mut self, cast: Operation<'c>) -> Reading<()> {
        let leaves = self.gather(cast.operands());
        if leaves.len() == 1 && cast.result_count() == 1 && fits_pointer(cast.output().r#type()) {
            return self.define_by_pointer(cast.output(), leaves[0]);
        }
        let mut wanted = Leaves::new();
        for result in results(cast) {
            wanted.extend(self.poison(result.r#type())?);
        }
        let ty = |&leaf: &Value| self.ty(leaf);
        if !leaves.iter().map(ty).eq(wanted.iter().map(ty)) {
            return Err(refusal(CAST));
        }
        self.give_all(cast, &leaves)
    }

    /// What crosses a call for this value.
    fn passed(&mut self, source: Operand<'c>, is_bare: bool) -> Reading<Leaves> {
        Ok(match self.form(source)?.sort {
            Sort::MemRef(_) if is_bare => [self.memref(source)?.aligned][..].into(),
            _ => self.leaves(source),
        })
    }

    pub fn return_from(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (is_bare, mut leaves) = (self.function.has_attribute(BARE_POINTERS), Leaves::new());
        for source in operation.operands() {
            let mut own = self.passed(source, is_bare)?;
            if let Sort::Unranked(_) = self.form(source)?.sort {
                own[1] = self.descriptor_to_heap(source, &own)?;
            }
            leaves.extend(own);
        }
        self.host.terminate(Transfer::Return(&leaves), &[]);
        Ok(())
    }

    fn call(
        &mut self,
        call: Operation<'c>,
        callee: Callee<'_, 'c>,
        first: usize,
        is_bare: bool,
    ) -> Reading<()> {
        let mut arguments = Leaves::new();
        for source in operands_from(call, first) {
            arguments.extend(self.passed(source, is_bare)?);
        }
        let returned = self.host.call(callee, &arguments)?;
        let mut rest = &returned[..];
        for result in results(call) {
            let form = self.form(result)?;
            if is_bare && form.buffer().is_some() {
                let pointer = rest.split_off_first().expect("it is in the signature");
                self.define_by_pointer(result, *pointer)?;
                continue;
            }
            let mut own = Leaves::from(rest.split_off(..form.leaf_count).expect("as above"));
            if let Sort::Unranked(_) = form.sort {
                own[1] = self.descriptor_from_heap(result, &own)?;
            }
            self.define(result, own)?;
        }
        Ok(())
    }
}
