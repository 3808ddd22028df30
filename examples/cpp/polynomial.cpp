// A front end on MLIR's C++ API. It compiles a polynomial to `double f(double x)`.
//
// Usage: polynomial TARGET OUTPUT COEFFICIENT..., the highest power first.
#include "rust-opt.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

#include <fstream>

using namespace mlir;

static OwningOpRef<ModuleOp> buildPolynomial(MLIRContext &context, ArrayRef<char *> coefficients) {
  OpBuilder builder(&context);
  Location location = builder.getUnknownLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  builder.setInsertionPointToEnd(module->getBody());
  Type f64 = builder.getF64Type();
  auto function = func::FuncOp::create(builder, location, "f", builder.getFunctionType(f64, f64));
  builder.setInsertionPointToEnd(function.addEntryBlock());

  auto constant = [&](const char *text) -> Value {
    return arith::ConstantOp::create(builder, location, builder.getF64FloatAttr(std::atof(text)));
  };
  Value x = function.getArgument(0), sum = constant(coefficients.front());
  for (const char *coefficient : coefficients.drop_front()) {
    OperationState fma(location, "rarith.fma", {sum, x, constant(coefficient)}, f64);
    sum = builder.create(fma)->getResult(0);
  }
  func::ReturnOp::create(builder, location, sum);
  return module;
}

int main(int argc, char **argv) {
  if (argc < 4) {
    llvm::errs() << "usage: polynomial TARGET OUTPUT COEFFICIENT...\n";
    return 1;
  }
  MLIRContext context;
  context.loadDialect<arith::ArithDialect, func::FuncDialect>();
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__rarith__(), wrap(&context));
  OwningOpRef<ModuleOp> module = buildPolynomial(context, {argv + 3, argv + argc});

  MlirRustOptOptions options = {};
  options.target = mlirStringRefCreateFromCString(argv[1]);
  MlirRustOptBuffer object;
  if (mlirLogicalResultIsFailure(mlirRustOptCompile(wrap(*module), &options, &object)))
    return 1;
  bool written = std::ofstream(argv[2]).write(object.data, object.length).flush().good();
  mlirRustOptBufferDestroy(object);
  return !written;
}
