// Intrinsics that are one instruction.
//
// A row is named after its intrinsic, and has the same operands in the same order. The name starts
// with `PURE_` if the result depends on the lane's own operands alone, and else with `WAVE_`.

// In a field that takes any source: a vector register.
defvar vectorSources = [!shl(1, 40), !shl(1, 49), !shl(1, 58)];
defvar longFormat = !if(isGfx9, 0xd0000000, 0xd4000000);
defvar packedFormat = !if(isGfx9, 0xd3800000, 0xcc000000);
// Each source's high half goes to the high half, as it does unless the instruction says otherwise.
defvar highHalves = !or(!shl(3, 59), !shl(1, 14));

class Plain<list<string> names, list<int> opcodes, OperandKind result, list<OperandKind> sources,
            Timing timing_ = Valu>
    : Row<names, opcodes, listed[!add(1, !size(sources))], longFormat, 16, 8,
          !listconcat([Def<result>], !foreach(i, !range(sources), Use<sources[i], sourceShifts[i]>)),
          timing_>;

def PURE_PERM : Plain<["v_perm_b32"], [0x1ed, 0x344, 0x244], V32, [Src32, Src32, Src32]>;
def PURE_ALIGNBYTE : Plain<["v_alignbyte_b32"], [0x1cf, 0x14f, 0x217], V32, [Src32, Src32, Src32]>;
def PURE_CVT_PKRTZ : Plain<["v_cvt_pkrtz_f16_f32", "v_cvt_pkrtz_f16_f32_e64", "v_cvt_pk_rtz_f16_f32_e64"],
    [0x296, 0x12f, 0x12f], V32, [Src32, Src32]>;
def PURE_CVT_PK_BF16_F32 : Plain<["v_cvt_pk_bf16_f32"], [OnlyIf<isGfx950, 0x268>.value], V32, [Src32, Src32]>;
def WAVE_TRIG_PREOP : Plain<["v_trig_preop_f64"], [0x292, 0x174, 0x32f], V64, [SrcF64, Src32], SlowValu>;

// Dot products.

class DotProduct<string name_, list<int> opcodes>
    : Row<[name_], [opcodes[0], OnlyIf<!not(isGfx1010), opcodes[1]>.value, opcodes[2]], listed[4] # "$4",
          !or(packedFormat, highHalves, vectorSources[0], vectorSources[1]), 16, 8,
          [Def<V32>, Use<V32, 32>, Use<V32, 41>, Use<Src32, 50>, Use<Clamp, 15>], Dot>;

// Each factor follows a bit that says whether it is signed.
class MixedDotProduct<string name_, int opcode>
    : Row<[name_], [-1, -1, opcode], " $0, $2, $4, $5 neg_lo:[$1,$3,0]$6",
          !or(packedFormat, highHalves, vectorSources[0], vectorSources[1]), 16, 8,
          [Def<V32>, Use<Bit, 61>, Use<V32, 32>, Use<Bit, 62>, Use<V32, 41>, Use<Src32, 50>,
           Use<Clamp, 15>], Dot>;

// From GFX11 on, there is only the mixed form.
class SignedDotProduct<string name_, string mixedName, list<int> opcodes>
    : DotProduct<!if(fromGfx11, mixedName, name_), opcodes> {
  let syntax = !cond(fromGfx11 : mixedName # " $0, $1, $2, $3 neg_lo:[1,1,0]$4", isGfx1010 : "",
                     true : name_ # " $0, $1, $2, $3$4");
  let encoding = !or(packedFormat, highHalves, vectorSources[0], vectorSources[1],
                     !shl(opcodes[column[3]], 16), !if(fromGfx11, !shl(3, 61), 0));
}

def PURE_FDOT2 : DotProduct<"v_dot2_f32_f16", [0x23, 0x13, 0x13]>;
def PURE_SDOT2 : DotProduct<"v_dot2_i32_i16", [0x26, 0x14, -1]>;
def PURE_UDOT2 : DotProduct<"v_dot2_u32_u16", [0x27, 0x15, -1]>;
def PURE_SDOT4 : SignedDotProduct<"v_dot4_i32_i8", "v_dot4_i32_iu8", [0x28, 0x16, 0x16]>;
def PURE_UDOT4 : DotProduct<"v_dot4_u32_u8", [0x29, 0x17, 0x17]>;
def PURE_SDOT8 : SignedDotProduct<"v_dot8_i32_i4", "v_dot8_i32_iu4", [0x2a, 0x18, 0x18]>;
def PURE_UDOT8 : DotProduct<"v_dot8_u32_u4", [0x2b, 0x19, 0x19]>;
def PURE_SUDOT4 : MixedDotProduct<"v_dot4_i32_iu8", 0x16>;
def PURE_SUDOT8 : MixedDotProduct<"v_dot8_i32_iu4", 0x18>;

// Floats of eight bits. What overflows depends on the wave's mode.

foreach format = [0, 1] in {
  defvar type = ["fp8", "bf8"][format];
  if isGfx12 then {
    def "PURE_CVT_F32_" # !toupper(type)
        : Row<["v_cvt_f32_" # type # "_e64"], [!add(0x1ec, format)], " $0, $1 byte_sel:$2",
              !or(longFormat, vectorSources[0]), 16, 8,
              [Def<V32>, Use<V32, 32>, Use<ByteIndex, 11>], Valu>;
    def "WAVE_CVT_PK_F32_" # !toupper(type)
        : Row<["v_cvt_pk_f32_" # type # "_e64"], [!add(0x1ee, format)], " $0, $1 op_sel:[$2,0]",
              !or(longFormat, vectorSources[0]), 16, 8, [Def<V64>, Use<V32, 32>, Use<Bit, 11>], Valu>;
  } else {
    // The second word chooses a part of the source: a byte from 0 on, or a half from 4 on.
    defvar selected = !or(0x7e0000f9, !shl(6, 40));
    def "PURE_CVT_F32_" # !toupper(type)
        : Row<["v_cvt_f32_" # type # "_sdwa"], [OnlyIf<isGfx94, !add(0x54, format)>.value],
              " $0, $1 src0_sel:BYTE_$2", selected, 9, 8,
              [Def<V32, 17>, Use<V32, 32>, Use<ByteIndex, 48>], Valu>;
    def "WAVE_CVT_PK_F32_" # !toupper(type)
        : Row<["v_cvt_pk_f32_" # type # "_sdwa"], [OnlyIf<isGfx94, !add(0x56, format)>.value],
              " $0, $1 src0_sel:WORD_$2", !or(selected, !shl(4, 48)), 9, 8,
              [Def<V64, 17>, Use<V32, 32>, Use<Bit, 48>], Valu>;
  }
  def "WAVE_CVT_PK_" # !toupper(type) # "_F32"
      : Row<["v_cvt_pk_" # type # "_f32"], [OnlyIf<isGfx94, !add(0x2a2, format)>.value, -1, -1, !add(0x369, format)],
            " $0, $1, $2 op_sel:[0,0,$4]", longFormat, 16, 8,
            [TiedDef<V32, 0, 3>, Use<Src32, 32>, Use<Src32, 41>, Use<Hidden>, Use<Bit, 14>], Valu>;
  def "WAVE_CVT_SR_" # !toupper(type) # "_F32"
      : Row<["v_cvt_sr_" # type # "_f32"], [OnlyIf<isGfx94, !add(0x2a4, format)>.value, -1, -1, !add(0x36b, format)],
            " $0, $1, $2 " # !if(isGfx12, "byte_sel:$4", "op_sel:[0,0,$4]"), longFormat, 16, 8,
            [TiedDef<V32, 0, 3>, Use<Src32, 32>, Use<Src32, 41>, Use<Hidden>, Use<ByteChoice, 13>], Valu>;
}

// Conversions with a scale, of which only the exponent counts. A part is a half or a byte.

class Scaled<string name_, int opcode, string text, int fields, list<Operand> operands_>
    : Row<["v_cvt_scalef32_" # name_], [OnlyIf<isGfx950, opcode>.value, -1], text,
          !or(longFormat, fields), 16, 8, operands_, Valu>;

multiclass Widen<string name_, int opcode, OperandKind result, OperandKind part> {
  def !if(!eq(result, V32), "PURE", "WAVE") # "_CVT_SCALEF32_" # !toupper(name_) # NAME
      : Scaled<name_, opcode, " $0, $1, $2 op_sel:[$3," # !if(!eq(part, Bit), "0,0]", "0]"), vectorSources[0],
               [Def<result>, Use<V32, 32>, Use<Src32, 41>, Use<part, 11>]>;
}

class NarrowSingles<string type, int opcode, Operand part>
    : Scaled<"pk_" # type # "_f32", opcode,
             " $0, $2, $3, $4 op_sel:[0,0," # !if(!eq(type, "fp4"), "$5]", "0,$5]"), 0,
             [TiedDef<V32, 0, 1>, Use<Hidden>, Use<Src32, 32>, Use<Src32, 41>, Use<Src32, 50>, part]>;

class NarrowHalves<string types, int opcode, Operand part>
    : Scaled<"pk_" # types, opcode, " $0, $2, $3 op_sel:[0,0,$4]", vectorSources[0],
             [TiedDef<V32, 0, 1>, Use<Hidden>, Use<V32, 32>, Use<Src32, 41>, part]>;

defm "" : Widen<"f32_fp8", 0x23b, V32, ByteChoice>;
defm "" : Widen<"f32_bf8", 0x23c, V32, ByteChoice>;
// The opcodes are for `f32`, `f16` and `bf16`.
multiclass Pairs<string type, list<int> from, list<int> to, OperandKind part, int shift> {
  defm "" : Widen<"pk_f32_" # type, from[0], V64, part>;
  defm "" : Widen<"pk_f16_" # type, from[1], V32, part>;
  defm "" : Widen<"pk_bf16_" # type, from[2], V32, part>;
  defvar stem = "WAVE_CVT_SCALEF32_PK_" # !toupper(type);
  def stem # "_F32" # NAME : NarrowSingles<type, to[0], Use<part, shift>>;
  def stem # "_F16" # NAME : NarrowHalves<type # "_f16", to[1], Use<part, shift>>;
  def stem # "_BF16" # NAME : NarrowHalves<type # "_bf16", to[2], Use<part, shift>>;
}
defm "" : Pairs<"fp8", [0x239, 0x248, 0x269], [0x235, 0x240, 0x244], Bit, 14>;
defm "" : Pairs<"bf8", [0x23a, 0x249, 0x26a], [0x236, 0x241, 0x245], Bit, 14>;
defm "" : Pairs<"fp4", [0x23f, 0x250, 0x251], [0x23d, 0x24c, 0x24d], ByteChoice, 13>;

// Between lanes.

// The operands are the old value, the one that moves, any second source, and how it moves.
class Dpp<list<string> names, list<int> opcodes, int format, int shift, list<Operand> second>
    : Row<!foreach(name, names, name # "_dpp"), opcodes,
          !if(!empty(second), " $0, $2 $3 row_mask:$4 bank_mask:$5$6",
                              " $0, $2, $3 $4 row_mask:$5 bank_mask:$6$7"),
          !or(format, 0xfa), shift, 8,
          !listconcat([TiedDef<V32, 17, 1>, Use<Hidden>, Use<V32, 32>], second,
                      [Use<DppControl, 40>, Use<Nibble, 60>, Use<Nibble, 56>, Use<DppBound, 51>]), Valu>;

def WAVE_UPDATE_DPP : Dpp<["v_mov_b32"], [0x01, 0x01, 0x01], 0x7e000000, 9, []>;
def WAVE_MOV_DPP8 : Row<["v_mov_b32_dpp"], [-1, 0x01], " $0, $1 dpp8:[$2]", 0x7e0000e9, 9, 8,
    [Def<V32, 17>, Use<V32, 32>, Use<LaneChoices, 40>], Valu>;

// Operations whose sources may change places.
class Combine<list<string> names, list<int> opcodes> : Dpp<names, opcodes, 0, 25, [Use<V32, 9>]>;
def V_ADD_F32_DPP : Combine<["v_add_f32"], [0x01, 0x03, 0x03]>;
def V_MUL_F32_DPP : Combine<["v_mul_f32"], [0x05, 0x08, 0x08]>;
def V_MIN_F32_DPP : Combine<Renamed<"v_min_f32", "v_min_num_f32">.names, [0x0a, 0x0f, 0x0f, 0x15]>;
def V_MAX_F32_DPP : Combine<Renamed<"v_max_f32", "v_max_num_f32">.names, [0x0b, 0x10, 0x10, 0x16]>;
def V_ADD_U32_DPP : Combine<["v_add_u32", "v_add_nc_u32", "v_add_nc_u32"], [0x34, 0x25, 0x25]>;
def V_MIN_I32_DPP : Combine<["v_min_i32"], [0x0c, 0x11, 0x11]>;
def V_MAX_I32_DPP : Combine<["v_max_i32"], [0x0d, 0x12, 0x12]>;
def V_MIN_U32_DPP : Combine<["v_min_u32"], [0x0e, 0x13, 0x13]>;
def V_MAX_U32_DPP : Combine<["v_max_u32"], [0x0f, 0x14, 0x14]>;
def V_AND_B32_DPP : Combine<["v_and_b32"], [0x13, 0x1b, 0x1b]>;
def V_OR_B32_DPP : Combine<["v_or_b32"], [0x14, 0x1c, 0x1c]>;
def V_XOR_B32_DPP : Combine<["v_xor_b32"], [0x15, 0x1d, 0x1d]>;

class PermuteRows<string name_, list<int> opcodes>
    : Row<[name_], opcodes, " $0, $2, $3, $4 op_sel:[$5,$6]", !or(longFormat, vectorSources[0]), 16, 8,
          [TiedDef<V32, 0, 1>, Use<Hidden>, Use<V32, 32>, Use<SSrc32, 41>, Use<SSrc32, 50>,
           Use<Bit, 11>, Use<Bit, 12>], Valu>;
def WAVE_PERMLANE16 : PermuteRows<"v_permlane16_b32", [-1, 0x377, 0x25b]>;
def WAVE_PERMLANEX16 : PermuteRows<"v_permlanex16_b32", [-1, 0x378, 0x25c]>;

// It only tells which chips accept the intrinsic: in their waves of 32, the walk needs no instruction.
def WAVE_PERMLANE64 : Row<["v_permlane64_b32"], [-1, -1, 0x67], " $0, $1", 0x7e000100, 9, 4,
    [Def<V32, 17>, Use<V32, 0>], Valu>;

// Each lane says which one it reads.
class GatherRows<string name_, int opcode>
    : Row<[name_], [-1, -1, -1, opcode], " $0, $2, $3 op_sel:[$4,$5]",
          !or(longFormat, vectorSources[0], vectorSources[1]), 16, 8,
          [TiedDef<V32, 0, 1>, Use<Hidden>, Use<V32, 32>, Use<V32, 41>, Use<Bit, 11>, Use<Bit, 12>], Valu>;
def WAVE_PERMLANE16_VAR : GatherRows<"v_permlane16_var_b32", 0x30f>;
def WAVE_PERMLANEX16_VAR : GatherRows<"v_permlanex16_var_b32", 0x310>;

class SwapRows<string name_, int opcode>
    : Row<[name_], [OnlyIf<isGfx950, opcode>.value, -1, -1], " $0, $1", 0x7e000100, 9, 4,
          [TiedDef<V32, 17, 2>, TiedDef<V32, 0, 3>, Use<Hidden>, Use<Hidden>, Use<Zero>, Use<Zero>], Valu>;
def WAVE_PERMLANE16_SWAP : SwapRows<"v_permlane16_swap_b32_e32", 0x59>;
def WAVE_PERMLANE32_SWAP : SwapRows<"v_permlane32_swap_b32_e32", 0x5a>;

class ThroughLds<string name_, list<int> opcodes, string text, list<Operand> operands_>
    : Row<[name_], opcodes, text, 0xd8000000, !if(isGfx9, 17, 18), 8, operands_, LocalMemory>;
def WAVE_DS_SWIZZLE : ThroughLds<"ds_swizzle_b32", [0x3d, 0x35, 0x35], " $0, $1$2",
    [Def<V32, 56>, Use<V32, 32>, Use<LocalOffset>]>;
def WAVE_DS_PERMUTE : ThroughLds<"ds_permute_b32", [0x3e, 0xb2, 0xb2], listed[3],
    [Def<V32, 56>, Use<V32, 32>, Use<V32, 40>]>;

// The intrinsics lack the last operand, which selection finds in the address.
let properties = ["LOADS"] in
foreach bits_ = [8, 16] in
def "WAVE_DS_READ_TR" # bits_ # "_B64"
    : ThroughLds<"ds_read_b64_tr_b" # bits_, [OnlyIf<isGfx950, !if(!eq(bits_, 8), 0xe2, 0xe3)>.value, -1, -1],
                 " $0, $1$2", [Def<V64, 56>, Use<V32, 32>, Use<LocalOffset>]>;

// The wave's own state.

def WAVE_S_SETPRIO : Sopp<["s_setprio"], [0x0f, 0x0f, 0x35], [Use<Immediate16>]>;
def WAVE_S_SLEEP : Sopp<["s_sleep"], [0x0e, 0x0e, 0x03], [Use<Immediate16>]>;
def WAVE_S_SETREG : Sopk<["s_setreg_b32"], [0x12, 0x13, 0x12], " $0, $1", 0,
    [Use<Immediate16>, Use<S32, 16>]>;
def WAVE_S_GETREG : Sopk<["s_getreg_b32"], [0x11, 0x12, 0x11], " $0, $1", 0,
    [Def<S32, 16>, Use<Immediate16>]>;
let properties = ["LOADS", "STORES"] in
def WAVE_S_MEMTIME : Row<["s_memtime"], [0x24, 0x24, -1], " $0", !if(isGfx9, 0xc0000000, 0xf4000000),
    18, 8, [Def<S64, 6>], ScalarMemory>;
