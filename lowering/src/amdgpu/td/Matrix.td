// Matrix products, named as in `Intrinsics.td`. A result overlaps no source, unless selection finds
// that it can replace its addend.

// `passes` is how long it keeps the matrix unit.
class Mfma<bit exists, string name_, int opcode, OperandKind result, OperandKind factor, int passes>
    : Row<["v_mfma_" # name_], [OnlyIf<exists, opcode>.value, -1, -1], listed[4] # "$4$5$6",
          !or(packedFormat, vectorSources[0], vectorSources[1]), 16, 8,
          [EarlyDef<result>, Use<factor, 32>, Use<factor, 41>, Use<Addend, 50, !add(passes, 3)>,
           Use<BroadcastSize, 8>, Use<BroadcastBlock, 11>, Use<LanePattern, 61>], Matrix<passes>>;

// gfx90a spells each as its intrinsic does.
multiclass Cdna2<string name_, list<int> opcodes, OperandKind result, OperandKind factor,
                 list<int> passes> {
  defvar chip = !if(isGfx90a, 0, 1);
  def WAVE_MFMA_ # NAME : Mfma<!ge(opcodes[chip], 0), !if(isGfx90a, !tolower(NAME), name_), opcodes[chip],
                               result, factor, passes[chip]>;
}

defm F32_32X32X1F32 : Cdna2<"f32_32x32x1_2b_f32", [0x40, 0x40], V1024, V32, [16, 16]>;
defm F32_16X16X1F32 : Cdna2<"f32_16x16x1_4b_f32", [0x41, 0x41], V512, V32, [8, 8]>;
defm F32_4X4X1F32 : Cdna2<"f32_4x4x1_16b_f32", [0x42, 0x42], V128, V32, [2, 2]>;
defm F32_32X32X2F32 : Cdna2<"f32_32x32x2_f32", [0x44, 0x44], V512, V32, [16, 16]>;
defm F32_16X16X4F32 : Cdna2<"f32_16x16x4_f32", [0x45, 0x45], V128, V32, [8, 8]>;
defm F32_32X32X4F16 : Cdna2<"f32_32x32x4_2b_f16", [0x48, 0x48], V1024, V64, [16, 16]>;
defm F32_16X16X4F16 : Cdna2<"f32_16x16x4_4b_f16", [0x49, 0x49], V512, V64, [8, 8]>;
defm F32_4X4X4F16 : Cdna2<"f32_4x4x4_16b_f16", [0x4a, 0x4a], V128, V64, [2, 2]>;
defm F32_32X32X8F16 : Cdna2<"f32_32x32x8_f16", [0x4c, 0x4c], V512, V64, [16, 8]>;
defm F32_16X16X16F16 : Cdna2<"f32_16x16x16_f16", [0x4d, 0x4d], V128, V64, [8, 4]>;
defm I32_32X32X4I8 : Cdna2<"i32_32x32x4_2b_i8", [0x50, 0x50], V1024, V32, [16, 16]>;
defm I32_16X16X4I8 : Cdna2<"i32_16x16x4_4b_i8", [0x51, 0x51], V512, V32, [8, 8]>;
defm I32_4X4X4I8 : Cdna2<"i32_4x4x4_16b_i8", [0x52, 0x52], V128, V32, [2, 2]>;
defm I32_32X32X8I8 : Cdna2<"", [0x54, -1], V512, V32, [16, 16]>;
defm I32_16X16X16I8 : Cdna2<"", [0x55, -1], V128, V32, [8, 8]>;
defm F32_32X32X4BF16_1K : Cdna2<"f32_32x32x4_2b_bf16", [0x63, 0x5d], V1024, V64, [16, 16]>;
defm F32_16X16X4BF16_1K : Cdna2<"f32_16x16x4_4b_bf16", [0x64, 0x5e], V512, V64, [8, 8]>;
defm F32_4X4X4BF16_1K : Cdna2<"f32_4x4x4_16b_bf16", [0x65, 0x5f], V128, V64, [2, 2]>;
defm F32_32X32X8BF16_1K : Cdna2<"f32_32x32x8_bf16", [0x66, 0x60], V512, V64, [16, 8]>;
defm F32_16X16X16BF16_1K : Cdna2<"f32_16x16x16_bf16", [0x67, 0x61], V128, V64, [8, 4]>;
defm F32_32X32X2BF16 : Cdna2<"", [0x68, -1], V1024, V32, [16, 16]>;
defm F32_16X16X2BF16 : Cdna2<"", [0x69, -1], V512, V32, [8, 8]>;
defm F32_4X4X2BF16 : Cdna2<"", [0x6b, -1], V128, V32, [2, 2]>;
defm F32_32X32X4BF16 : Cdna2<"", [0x6c, -1], V512, V32, [16, 16]>;
defm F32_16X16X8BF16 : Cdna2<"", [0x6d, -1], V128, V32, [8, 8]>;

// On doubles, the last three fields mean something else, and must be zero. The passes are those of
// the other products whose hazards cover theirs.
class DoubleMfma<string old, string new, int opcode, OperandKind result, int passes>
    : Mfma<isGfx9, !if(isGfx90a, old, new), opcode, result, V64, passes> {
  let syntax = !if(isGfx9, "v_mfma_" # !if(isGfx90a, old, new) # " $0, $1, $2, $3", "");
  let operands = [EarlyDef<result>, Use<V64, 32>, Use<V64, 41>, Use<Addend, 50, !add(passes, 3)>,
                  Use<Zero>, Use<Zero>, Use<Zero>];
}
def WAVE_MFMA_F64_16X16X4F64 : DoubleMfma<"f64_16x16x4f64", "f64_16x16x4_f64", 0x6e, V256, 16>;
def WAVE_MFMA_F64_4X4X4F64 : DoubleMfma<"f64_4x4x4f64", "f64_4x4x4_4b_f64", 0x6f, V64, 8>;

// The later ones come in two sizes: 16 by 16, and 32 by 32 of half the depth.
multiclass Sizes<bit exists, string result, int depth, string type, list<int> opcodes, OperandKind factor> {
  defvar small = result # "_16x16x" # depth # "_" # type;
  defvar large = result # "_32x32x" # !srl(depth, 1) # "_" # type;
  def NAME # !toupper(small) : Mfma<exists, small, opcodes[0], V128, factor, 4>;
  def NAME # !toupper(large) : Mfma<exists, large, opcodes[1], V512, factor, 8>;
}

defm WAVE_MFMA_ : Sizes<isGfx94, "i32", 32, "i8", [0x57, 0x56], V64>;
defm WAVE_MFMA_ : Sizes<!eq(variant, "gfx942"), "f32", 8, "xf32", [0x3e, 0x3f], V64>;
defm WAVE_MFMA_ : Sizes<isGfx94, "f32", 32, "bf8_bf8", [0x70, 0x74], V64>;
defm WAVE_MFMA_ : Sizes<isGfx94, "f32", 32, "bf8_fp8", [0x71, 0x75], V64>;
defm WAVE_MFMA_ : Sizes<isGfx94, "f32", 32, "fp8_bf8", [0x72, 0x76], V64>;
defm WAVE_MFMA_ : Sizes<isGfx94, "f32", 32, "fp8_fp8", [0x73, 0x77], V64>;
defm WAVE_MFMA_ : Sizes<isGfx950, "f32", 32, "f16", [0x54, 0x55], V128>;
defm WAVE_MFMA_ : Sizes<isGfx950, "f32", 32, "bf16", [0x35, 0x37], V128>;
defm WAVE_MFMA_ : Sizes<isGfx950, "i32", 64, "i8", [0x36, 0x38], V128>;

// Without scales, and with factors of eight bits: each is fp8 for 0, and bf8 for 1.
class Unscaled<string name_, int opcode, OperandKind result, int passes>
    : Mfma<isGfx950, name_, opcode, result, V256, passes> {
  let syntax = !if(isGfx950, "v_mfma_" # name_ # " $0, $1, $2, $3 cbsz:$4 blgp:$5", "");
  let operands = [EarlyDef<result>, Use<V256, 32>, Use<V256, 41>, Use<Addend, 50, !add(passes, 3)>,
                  Use<Bit, 8>, Use<Bit, 61>, Use<Zero>, Use<Zero>, Use<Zero>, Use<Zero>];
}
def WAVE_MFMA_SCALE_F32_16X16X128_F8F6F4 : Unscaled<"f32_16x16x128_f8f6f4", 0x2d, V128, 8>;
def WAVE_MFMA_SCALE_F32_32X32X64_F8F6F4 : Unscaled<"f32_32x32x64_f8f6f4", 0x2e, V512, 16>;

class Wmma<string name_, list<int> opcodes, string text, OperandKind result, list<Operand> sources>
    : Row<["v_wmma_" # name_], !listconcat([-1, -1], opcodes), text,
          !or(packedFormat, highHalves, vectorSources[0], vectorSources[1]), 16, 8,
          !listconcat([EarlyDef<result>], sources), Matrix<!if(isGfx12, 8, 16)>>;

// On GFX11 both halves of the wave hold all of the factors. On GFX12 they share them out.
class Factors<OperandKind kind> {
  list<Operand> plain = [Use<kind, 32>, Use<kind, 41>, Use<Addend, 50>];
  list<Operand> signed = [Use<Bit, 61>, Use<kind, 32>, Use<Bit, 62>, Use<kind, 41>, Use<Addend, 50>,
                          Use<Clamp, 15>];
}
defvar halves = Factors<!if(isGfx12, V128, V256)>.plain;
defvar signedText = " $0, $2, $4, $5 neg_lo:[$1,$3,0]$6";
foreach i = [0, 1] in {
  defvar type = ["f16", "bf16"][i];
  def "WAVE_WMMA_F32_16X16X16_" # !toupper(type)
      : Wmma<"f32_16x16x16_" # type, [!add(0x40, i)], listed[4], V256, halves>;
  // On GFX11, the result takes the low or the high half of each register.
  def "WAVE_WMMA_" # !toupper(type) # "_16X16X16_" # !toupper(type)
      : Wmma<type # "_16x16x16_" # type, [!add(0x42, i)],
             listed[4] # !if(isGfx12, "", " op_sel:[0,0,$4]"), !if(isGfx12, V128, V256),
             !listconcat(halves, [Use<!if(isGfx12, Zero, Bit), 13>])>;
  defvar factor = [V128, V64, V32][!add(i, !if(isGfx12, 1, 0))];
  def "WAVE_WMMA_I32_16X16X16_IU" # !srl(8, i)
      : Wmma<"i32_16x16x16_iu" # !srl(8, i), [!add(0x44, i)], signedText, V256,
             Factors<factor>.signed>;
}
def WAVE_WMMA_I32_16X16X32_IU4 : Wmma<"i32_16x16x32_iu4", [-1, 0x4a], signedText, V256, Factors<V64>.signed>;
foreach i = !range(4) in {
  defvar types = ["fp8_fp8", "fp8_bf8", "bf8_fp8", "bf8_bf8"][i];
  def "WAVE_WMMA_F32_16X16X16_" # !toupper(types)
      : Wmma<"f32_16x16x16_" # types, [-1, !add(0x46, i)], listed[4], V256, Factors<V64>.plain>;
}
