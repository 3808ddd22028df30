//! Reads operations, types and attributes. Each `unsafe` reads a verified module that outlives it.

use std::{iter, marker::PhantomData, slice};

use melior::ir::{Attribute, Location, Module};
use mlir_sys::*;

use super::Element;

/// Names an SSA value.
pub type Id = usize;

/// How shapes and layouts say that a number is given at run time.
pub const DYNAMIC: i64 = i64::MIN;

#[derive(Clone, Copy)]
pub struct Op<'m>(MlirOperation, PhantomData<&'m ()>);

#[derive(Clone, Copy)]
pub struct Block<'m>(MlirBlock, PhantomData<&'m ()>);

impl<'m> Block<'m> {
    pub fn arguments(self) -> impl Iterator<Item = Id> {
        let count = unsafe { mlirBlockGetNumArguments(self.0) };
        (0..count).map(move |index| unsafe { mlirBlockGetArgument(self.0, index) }.ptr as Id)
    }

    pub fn operations(self) -> impl Iterator<Item = Op<'m>> {
        let present = |raw: MlirOperation| (!raw.ptr.is_null()).then_some(Op(raw, PhantomData));
        let first = present(unsafe { mlirBlockGetFirstOperation(self.0) });
        iter::successors(first, move |op| {
            present(unsafe { mlirOperationGetNextInBlock(op.0) })
        })
    }
}

fn text<'m>(raw: MlirStringRef) -> &'m str {
    str::from_utf8(unsafe { slice::from_raw_parts(raw.data.cast(), raw.length) }).unwrap()
}

impl<'m> Op<'m> {
    pub fn of_module(module: &'m Module) -> Self {
        Self(module.as_operation().to_raw(), PhantomData)
    }

    pub fn name(self) -> &'m str {
        text(unsafe { mlirIdentifierStr(mlirOperationGetName(self.0)) })
    }

    pub fn place(self) -> String {
        let location = unsafe { Location::from_raw(mlirOperationGetLocation(self.0)) };
        format!("{} at {location}", self.name())
    }

    pub fn is_last(self) -> bool {
        unsafe { mlirOperationGetNextInBlock(self.0) }.ptr.is_null()
    }

    pub fn operands(self) -> impl Iterator<Item = Id> {
        let count = unsafe { mlirOperationGetNumOperands(self.0) };
        (0..count).map(move |index| unsafe { mlirOperationGetOperand(self.0, index) }.ptr as Id)
    }

    pub fn results(self) -> impl Iterator<Item = Id> {
        let count = unsafe { mlirOperationGetNumResults(self.0) };
        (0..count).map(move |index| unsafe { mlirOperationGetResult(self.0, index) }.ptr as Id)
    }

    /// The first block of a region.
    pub fn block(self, region: usize) -> Block<'m> {
        let region = unsafe { mlirOperationGetRegion(self.0, region as isize) };
        Block(unsafe { mlirRegionGetFirstBlock(region) }, PhantomData)
    }

    pub fn has_block(self, region: usize) -> bool {
        !self.block(region).0.ptr.is_null()
    }

    pub fn successor(self, index: usize) -> Block<'m> {
        Block(
            unsafe { mlirOperationGetSuccessor(self.0, index as isize) },
            PhantomData,
        )
    }

    fn result_type(self) -> MlirType {
        assert!(self.results().next().is_some(), "it has no result");
        unsafe { mlirValueGetType(mlirOperationGetResult(self.0, 0)) }
    }

    /// The shape in the first result's type. A scalar's is empty.
    pub fn shape(self) -> Vec<i64> {
        let ty = self.result_type();
        unsafe {
            let rank = if mlirTypeIsAShaped(ty) {
                mlirShapedTypeGetRank(ty)
            } else {
                0
            };
            (0..rank as isize)
                .map(|axis| mlirShapedTypeGetDimSize(ty, axis))
                .collect()
        }
    }

    /// The scalars in the first result.
    pub fn element(self) -> Element {
        let mut ty = self.result_type();
        unsafe {
            if mlirTypeIsAShaped(ty) {
                ty = mlirShapedTypeGetElementType(ty);
            }
            if mlirTypeIsAIndex(ty) {
                Element::Index
            } else if mlirTypeIsAInteger(ty) {
                Element::Integer(mlirIntegerTypeGetWidth(ty))
            } else {
                Element::Float(mlirFloatTypeGetWidth(ty))
            }
        }
    }

    fn attribute(self, name: &str) -> MlirAttribute {
        let (data, length) = (name.as_ptr().cast(), name.len());
        unsafe { mlirOperationGetAttributeByName(self.0, MlirStringRef { data, length }) }
    }

    pub fn has(self, name: &str) -> bool {
        !self.attribute(name).ptr.is_null()
    }

    /// The attribute, as MLIR prints it.
    pub fn printed(self, name: &str) -> String {
        assert!(self.has(name), "there is no `{name}`");
        unsafe { Attribute::from_raw(self.attribute(name)) }.to_string()
    }

    pub fn symbol(self, name: &str) -> String {
        self.printed(name).trim_matches(['@', '"']).into()
    }

    /// The integers in an attribute, however deep its arrays nest.
    pub fn integers(self, name: &str) -> Vec<i64> {
        assert!(self.has(name), "there is no `{name}`");
        integers(self.attribute(name))
    }

    pub fn integer(self, name: &str) -> i64 {
        self.integers(name)[0]
    }

    /// The lengths of the groups in a `reassociation`.
    pub fn group_lengths(self) -> Vec<usize> {
        let groups = elements(self.attribute("reassociation"));
        groups.map(|group| integers(group).len()).collect()
    }

    pub fn map(self, name: &str) -> Map {
        Map(unsafe { mlirAffineMapAttrGetValue(self.attribute(name)) })
    }

    pub fn maps(self, name: &str) -> Vec<Map> {
        let map = |each| Map(unsafe { mlirAffineMapAttrGetValue(each) });
        elements(self.attribute(name)).map(map).collect()
    }

    /// The bits of each scalar in a constant's `value`.
    pub fn constant(self) -> Vec<u64> {
        let (value, element) = (self.attribute("value"), self.element());
        let scalar = |each| match element {
            Element::Float(_) => element.of_float(unsafe { mlirFloatAttrGetValueDouble(each) }),
            _ => element.wrap(integers(each)[0].into()),
        };
        unsafe {
            if !mlirAttributeIsADenseElements(value) {
                return vec![scalar(value)];
            }
            let at = |mut point: Vec<i64>| {
                let (rank, indices) = (point.len() as isize, point.as_mut_ptr().cast());
                scalar(mlirElementsAttrGetValue(value, rank, indices))
            };
            super::points(&self.shape()).map(at).collect()
        }
    }
}

fn elements(array: MlirAttribute) -> impl Iterator<Item = MlirAttribute> {
    let count = unsafe { mlirArrayAttrGetNumElements(array) };
    (0..count).map(move |index| unsafe { mlirArrayAttrGetElement(array, index) })
}

fn integers(attribute: MlirAttribute) -> Vec<i64> {
    unsafe {
        let indices = || 0..mlirDenseArrayGetNumElements(attribute);
        if mlirAttributeIsAArray(attribute) {
            elements(attribute).flat_map(integers).collect()
        } else if mlirAttributeIsADenseI32Array(attribute) {
            indices()
                .map(|at| mlirDenseI32ArrayGetElement(attribute, at).into())
                .collect()
        } else if mlirAttributeIsADenseI64Array(attribute) {
            indices()
                .map(|at| mlirDenseI64ArrayGetElement(attribute, at))
                .collect()
        } else if mlirAttributeIsABool(attribute) {
            vec![mlirBoolAttrGetValue(attribute).into()]
        } else {
            assert!(mlirAttributeIsAInteger(attribute));
            vec![mlirIntegerAttrGetValueInt(attribute)]
        }
    }
}

/// An affine map.
#[derive(Clone, Copy)]
pub struct Map(MlirAffineMap);

impl Map {
    pub fn dimensions(self) -> usize {
        unsafe { mlirAffineMapGetNumDims(self.0) as usize }
    }

    fn results(self) -> impl Iterator<Item = MlirAffineExpr> {
        let count = unsafe { mlirAffineMapGetNumResults(self.0) };
        (0..count).map(move |index| unsafe { mlirAffineMapGetResult(self.0, index) })
    }

    /// For each result, the dimension that it is, if it is nothing more.
    pub fn plain_dimensions(self) -> Vec<Option<usize>> {
        let plain = |each| unsafe {
            mlirAffineExprIsADim(each).then(|| mlirAffineDimExprGetPosition(each) as usize)
        };
        self.results().map(plain).collect()
    }

    /// `inputs` are the dimensions, and then the symbols.
    pub fn apply(self, inputs: &[i64]) -> Vec<i64> {
        self.results()
            .map(|each| self.value(each, inputs))
            .collect()
    }

    fn value(self, expression: MlirAffineExpr, inputs: &[i64]) -> i64 {
        unsafe {
            if mlirAffineExprIsAConstant(expression) {
                return mlirAffineConstantExprGetValue(expression);
            } else if mlirAffineExprIsADim(expression) {
                return inputs[mlirAffineDimExprGetPosition(expression) as usize];
            } else if mlirAffineExprIsASymbol(expression) {
                return inputs
                    [self.dimensions() + mlirAffineSymbolExprGetPosition(expression) as usize];
            }
            let a = self.value(mlirAffineBinaryOpExprGetLHS(expression), inputs);
            let b = self.value(mlirAffineBinaryOpExprGetRHS(expression), inputs);
            // A divisor is positive.
            if mlirAffineExprIsAAdd(expression) {
                a + b
            } else if mlirAffineExprIsAMul(expression) {
                a * b
            } else if mlirAffineExprIsAMod(expression) {
                a.rem_euclid(b)
            } else if mlirAffineExprIsAFloorDiv(expression) {
                a.div_euclid(b)
            } else {
                -(-a).div_euclid(b)
            }
        }
    }
}
