// The shape that the operations of both dialects share.
#ifndef RUST_OPT_FLOAT_OP_TD
#define RUST_OPT_FLOAT_OP_TD

include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/Dialect/Arith/IR/ArithOpsInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/VectorInterfaces.td"
include "Opcode.td"

class RuleDialect : Dialect {
  let hasConstantMaterializer = 1;
  // Rules build constants, splats and conversions in the dialects of the code around them.
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect", "::mlir::vector::VectorDialect"];
}

class LanesOf<list<Type> elements, string text>
    : AnyTypeOf<!listconcat(elements, [FixedVectorOfAnyRank<elements>]),
                text # ", or a fixed-length vector of that">;

def FloatLanes : LanesOf<[F16, BF16, F32, F64], "f16, bf16, f32 or f64">;
def IntegerLanes : LanesOf<[AnySignlessInteger], "a signless integer">;

// Folded and rewritten in Rust.
class LanewiseOp<Dialect dialect, string mnemonic, list<Trait> traits>
    : Op<dialect, mnemonic,
         traits # [Pure, Elementwise, Scalarizable, Vectorizable,
                   DeclareOpInterfaceMethods<VectorUnrollOpInterface>]> {
  let hasFolder = 1;
  let hasCanonicalizer = 1;
  let extraClassDefinition = [{
    ::mlir::OpFoldResult $cppClass::fold(FoldAdaptor adaptor) {
      return ::rust_opt::fold(*this, adaptor.getOperands());
    }
    void $cppClass::getCanonicalizationPatterns(::mlir::RewritePatternSet &patterns,
                                                ::mlir::MLIRContext *) {
      ::rust_opt::addRules(patterns, getOperationName());
    }
  }];
}

defvar FastMath = DefaultValuedAttr<Arith_FastMathAttr, "::mlir::arith::FastMathFlags::none">;

class FloatOp<Dialect dialect, string mnemonic, string variant, list<string> names,
              list<string> twins, list<Trait> traits>
    : LanewiseOp<dialect, mnemonic,
                 traits # [SameOperandsAndResultType,
                           DeclareOpInterfaceMethods<ArithFastMathInterface>]>,
      Opcode<variant, !size(names), twins> {
  let arguments = !con(!dag(ins, !listsplat(FloatLanes, !size(names)), names),
                       (ins FastMath:$fastmath));
  let results = (outs FloatLanes:$result);
  let assemblyFormat = !interleave(!foreach(name, names, "$" # name), " `,` ")
      # " (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
}

#endif
