// What Rust knows about a pure operation. Each record becomes a variant of `Op`.
#ifndef RUST_OPT_OPCODE_TD
#define RUST_OPT_OPCODE_TD

class Opcode<string variant, int arity, list<string> twins = []> {
  string rustVariant = variant;
  int rustArity = arity;
  // The Rust type that the variant carries, if any.
  string rustPayload = "";
  // Upstream operations that mean the same. One that MLIR lacks is named as LLVM's intrinsic.
  list<string> upstreamTwins = twins;
  // Whether the first two operands may be swapped.
  bit swapsOperands = false;
  // Whether each lane of the result depends on that lane of the operands alone.
  bit isLanewise = true;
  // Whether some operands are undefined behaviour, so that it may not run speculatively.
  bit mayTrap = false;
  // The C function that computes it on doubles.
  string libmFunction = "";
  // For a reduction, the variant that combines two lanes.
  string laneCombiner = "";
}

#endif
