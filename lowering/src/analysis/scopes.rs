//! Keeps what `noalias` parameters promise when their function is inlined, as scopes of the caller.

use smallvec::SmallVec;

use super::{Flow, Object};
use crate::{
    cfg::Block,
    ir::{AliasClass, Function, Opcode, Value},
};

/// The caller's bits for one inlined call. The default keeps none.
#[derive(Default)]
pub struct InlinedScopes {
    /// For the callee's own scopes, in order.
    inherited: SmallVec<[u8; 8]>,
    /// For its parameters, each with its number.
    parameters: SmallVec<[(u32, u8); 8]>,
}

impl InlinedScopes {
    /// For a call that runs at most once: the promises say nothing about two runs.
    pub fn new(caller: &mut Function, callee: &Function) -> Self {
        let own = 0..callee.attributes.alias_scopes;
        let inherited = own.map_while(|_| caller.add_alias_scope()).collect();
        let promising = (0..)
            .zip(&callee.signature.parameters)
            .filter(|(_, each)| each.no_alias);
        let parameters = promising.map_while(|(index, _)| Some((index, caller.add_alias_scope()?)));
        Self {
            inherited,
            parameters: parameters.collect(),
        }
    }

    /// The opcode for the caller's copy of `value`.
    #[inline]
    pub fn opcode(&self, callee: &Function, value: Value) -> Opcode {
        let mut opcode = callee.opcode(value);
        let has_one_address = !matches!(opcode, Opcode::MemoryCopy(_) | Opcode::MemoryMove(_));
        if let Some(access) = opcode.access_mut() {
            let AliasClass { within, apart, .. } = &mut access.class;
            [*within, *apart] = [*within, *apart].map(|mask| self.renumbered(mask));
            if has_one_address && !self.parameters.is_empty() {
                let object = Object::of(callee, callee.operand(value, 0));
                for &(number, bit) in &self.parameters {
                    match object {
                        Object::Unknown => {}
                        Object::Parameter { index, .. } if index == number => *within |= bit,
                        _ => *apart |= bit,
                    }
                }
            }
        }
        opcode
    }

    fn renumbered(&self, mask: u8) -> u8 {
        let bits = (0..).zip(&self.inherited);
        bits.fold(0, |all, (index, bit)| all | (bit * (mask >> index & 1)))
    }
}

impl Function {
    /// Scopes that are declared in `blocks` start afresh each time that control comes there.
    pub fn limit_alias_scopes(&mut self, blocks: &[Block]) {
        if !blocks.is_empty() && Flow::new(self).may_repeat(self, blocks) {
            self.forget_alias_scopes();
        }
    }
}
