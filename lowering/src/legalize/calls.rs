//! Signatures, and the values that cross them.

use std::{borrow::Cow, sync::Arc};

use dialects::{Element, Op, Signedness, Type};

use super::{
    builder::Legalizer,
    machine::{Layout, Machine},
    parts::Values,
    shuffles::{Lane, Lanes},
};
use crate::ir::{CallSite, Callee, MemoryEffect, Opcode, Parameter, Part, Signature, Value, Whole};

/// The call of a runtime function that takes and gives plain values.
pub fn runtime_call(
    name: impl Into<Cow<'static, str>>,
    parameters: impl IntoIterator<Item = Type>,
    result: Option<Type>,
    memory: MemoryEffect,
) -> CallSite {
    CallSite {
        callee: Callee::Runtime(name.into()),
        signature: Arc::new(Signature {
            parameters: parameters.into_iter().map(Parameter::new).collect(),
            results: result.into_iter().map(Parameter::new).collect(),
            named_parameters: None,
        }),
        memory,
        marks: Default::default(),
    }
}

impl Machine<'_> {
    /// The type whose legal values stand for `ty` in a signature: a scalar if each lane goes alone.
    fn passed_type(&self, mut ty: Type) -> Type {
        if ty.element() == Element::BF16 {
            ty = ty.with_element(Element::F16);
        }
        if let Layout::Carried(carrier) = self.layout(ty) {
            if ty.is_vector() && !ty.is_float() && self.has_masks {
                return self.passed_with_odd_lanes(ty, carrier);
            }
            ty = carrier;
        }
        if !ty.is_vector() || !self.has_masks {
            return ty;
        }
        // As in LLVM, a vector that no register holds is split only if it halves evenly into some.
        let padded = ty.vector(ty.lanes().next_power_of_two());
        let mut passed = self.rules.passed_as(padded);
        if self.is_mask(passed) {
            passed = passed.with_int_lanes(8);
        }
        let (is_padded, is_widened) = (padded != ty, passed.element() != ty.element());
        let fits = match self.is_legal(passed) {
            true => !(is_padded && (is_widened || passed.lanes() > padded.lanes())),
            false => !is_padded && !is_widened,
        };
        let lane = self.rules.passed_as(ty.vector(1));
        match (fits, lane.is_vector()) {
            (true, _) => passed,
            (false, true) => ty.scalar(),
            (false, false) => lane,
        }
    }

    /// As in LLVM, lanes of an odd width are widened if that fills one register, and else go alone.
    fn passed_with_odd_lanes(&self, ty: Type, carrier: Type) -> Type {
        let may_widen = ty.lanes() > 1 && ty.lanes().is_power_of_two();
        let widened = may_widen.then(|| self.rules.passed_as(ty));
        let widened = widened.map(|each| if each == ty { carrier } else { each });
        (widened.filter(|&each| each.is_vector() && self.is_legal(each)))
            .unwrap_or(carrier.scalar())
    }

    /// The type of the legal values that stand for `whole` in a signature, and their number.
    fn passed_parts(&self, whole: Type) -> (Type, u32) {
        let mut ty = self.passed_type(whole);
        let mut total = if ty.is_vector() { 1 } else { whole.lanes() };
        while !self.is_legal(ty) {
            let (part, count) = self.part_types(ty);
            (ty, total) = (part, total * count);
        }
        (ty, total)
    }

    pub fn legal_parameters(&self, parameters: &[Parameter]) -> Vec<Parameter> {
        let mut legal = Vec::with_capacity(parameters.len());
        for parameter in parameters {
            let (ty, count) = self.passed_parts(parameter.ty);
            let whole = if parameter.ty.is_vector() {
                Whole::Vector
            } else {
                Whole::Integer
            };
            let unit = Part {
                whole,
                index: 0,
                count: 1,
            };
            let outer = parameter.part.or((count > 1).then_some(unit));
            legal.extend((0..count).map(|index| Parameter {
                ty,
                part: outer.map(|outer| Part {
                    whole: outer.whole,
                    index: outer.index * count + index,
                    count: outer.count * count,
                }),
                split_bytes: (count > 1 && index == 0).then_some(parameter.ty.bytes()),
                ..*parameter
            }));
        }
        legal
    }

    pub fn legal_signature(&self, signature: &Signature) -> Arc<Signature> {
        let named = |count| self.legal_parameters(&signature.parameters[..count]).len();
        Arc::new(Signature {
            parameters: self.legal_parameters(&signature.parameters),
            results: self.legal_parameters(&signature.results),
            named_parameters: signature.named_parameters.map(named),
        })
    }
}

impl Legalizer<'_> {
    /// `vector` with more or fewer lanes.
    fn with_lane_count(&mut self, vector: Value, lanes: u32) -> Value {
        let ty = self.ty(vector);
        if ty.lanes() == lanes {
            return vector;
        }
        let mut all: Lanes = (0..ty.lanes()).map(|i| Lane::Of(vector, i)).collect();
        all.resize(lanes as usize, Lane::Any);
        self.gather(ty.vector(lanes), all)
    }

    /// The legal values that carry `values` as `parameters`.
    pub fn send(&mut self, values: &[Value], parameters: &[Parameter]) -> Values {
        let mut leaves = Values::new();
        for (&value, parameter) in values.iter().zip(parameters) {
            let (ty, passed) = (parameter.ty, self.machine.passed_type(parameter.ty));
            let bits = passed.lane_bits();
            let value = match parameter.extension.map(Signedness::extension) {
                _ if ty.is_float() => value,
                Some(extension) => self.resize(value, bits, extension),
                None if ty.lane_bits() == 1 => self.resize(value, bits, Op::SExt),
                None => self.widen_loosely(value, bits),
            };
            let value = self.bitcast(value, ty.with_element(passed.element()));
            if passed.is_vector() || !ty.is_vector() {
                let value = self.with_lane_count(value, passed.lanes());
                self.collect_leaves(value, &mut leaves);
                continue;
            }
            for index in 0..ty.lanes() {
                let lane = self.lane(value, index);
                self.collect_leaves(lane, &mut leaves);
            }
        }
        leaves
    }

    /// The values of `parameters`, which `arrivals` of their legal form carry.
    fn receive(&mut self, arrivals: &[Value], parameters: &[Parameter]) -> Values {
        let mut arrivals = arrivals.iter().copied();
        let mut next = |_: &mut Self, _| arrivals.next().expect("each leaf arrives");
        let convert = |parameter: &Parameter| {
            let (passed, lanes) = (self.machine.passed_type(parameter.ty), parameter.ty.lanes());
            let value = if passed.is_vector() || !parameter.ty.is_vector() {
                let whole = self.assemble(passed, &mut next);
                self.with_lane_count(whole, lanes)
            } else {
                let scalars: Values = (0..lanes)
                    .map(|_| self.assemble(passed, &mut next))
                    .collect();
                self.join_pieces(passed.vector(lanes), &scalars)
            };
            if parameter.ty.is_float() {
                return self.bitcast(value, parameter.ty);
            }
            let integer = self.as_int(value);
            self.resize(integer, parameter.ty.lane_bits(), Op::ZExt)
        };
        parameters.iter().map(convert).collect()
    }

    /// Builds the function's new parameters, and gives the values of the `original` ones.
    pub fn receive_parameters(&mut self, original: &Signature) -> Values {
        let legal = self.function.signature.clone();
        let arrivals: Values = ((0..).zip(&legal.parameters))
            .map(|(index, parameter)| self.place(Opcode::Parameter(index), parameter.ty, &[]))
            .collect();
        self.receive(&arrivals, &original.parameters)
    }

    /// Builds a call with any signature, and gives its results.
    pub fn call(&mut self, site: CallSite, operands: &[Value]) -> Values {
        let original = site.signature.clone();
        let (arguments, callee) = operands.split_at(original.parameters.len());
        let mut leaves = self.send(arguments, &original.parameters);
        leaves.extend_from_slice(callee);
        let signature = self.machine.legal_signature(&original);
        let results = signature.clone();
        let id = self.function.calls.push(CallSite { signature, ..site });
        let call = self.place(Opcode::Call(id), Type::VOID, &leaves);
        let arrivals: Values = ((0..).zip(&results.results))
            .map(|(index, result)| self.place(Opcode::CallResult(index), result.ty, &[call]))
            .collect();
        self.receive(&arrivals, &original.results)
    }

    /// Calls a function of libm or libgcc.
    pub fn call_runtime(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        ty: Type,
        operands: &[Value],
    ) -> Value {
        let types = operands.iter().map(|&operand| self.ty(operand));
        let site = runtime_call(name, types, Some(ty), MemoryEffect::None);
        self.call(site, operands)[0]
    }
}
