// The scalar ALU, and what steers a wave.

let statusWrites = Scc in {
  def S_ADD_U32 : Sop2<Renamed<"s_add_u32", "s_add_co_u32">.names, [0x00, 0x00, 0x00], S32, SSrc32, SSrc32>;
  def S_SUB_U32 : Sop2<Renamed<"s_sub_u32", "s_sub_co_u32">.names, [0x01, 0x01, 0x01], S32, SSrc32, SSrc32>;
  def S_ADD_I32 : Sop2<Renamed<"s_add_i32", "s_add_co_i32">.names, [0x02, 0x02, 0x02], S32, SSrc32, SSrc32>;
  def S_SUB_I32 : Sop2<Renamed<"s_sub_i32", "s_sub_co_i32">.names, [0x03, 0x03, 0x03], S32, SSrc32, SSrc32>;
  def S_MIN_I32 : Sop2<["s_min_i32"], [0x06, 0x06, 0x12], S32, SSrc32, SSrc32>;
  def S_MIN_U32 : Sop2<["s_min_u32"], [0x07, 0x07, 0x13], S32, SSrc32, SSrc32>;
  def S_MAX_I32 : Sop2<["s_max_i32"], [0x08, 0x08, 0x14], S32, SSrc32, SSrc32>;
  def S_MAX_U32 : Sop2<["s_max_u32"], [0x09, 0x09, 0x15], S32, SSrc32, SSrc32>;
  def S_AND_B32 : Sop2<["s_and_b32"], [0x0c, 0x0e, 0x16], S32, SSrc32, SSrc32>;
  def S_OR_B32 : Sop2<["s_or_b32"], [0x0e, 0x10, 0x18], S32, SSrc32, SSrc32>;
  def S_XOR_B32 : Sop2<["s_xor_b32"], [0x10, 0x12, 0x1a], S32, SSrc32, SSrc32>;
  def S_ANDN2_B32 : Sop2<["s_andn2_b32", "s_andn2_b32", "s_and_not1_b32"], [0x12, 0x14, 0x22], S32,
      SSrc32, SSrc32>;
  def S_ORN2_B32 : Sop2<["s_orn2_b32", "s_orn2_b32", "s_or_not1_b32"], [0x14, 0x16, 0x24], S32,
      SSrc32, SSrc32>;
  def S_XNOR_B32 : Sop2<["s_xnor_b32"], [0x1a, 0x1c, 0x20], S32, SSrc32, SSrc32>;
  def S_LSHL_B32 : Sop2<["s_lshl_b32"], [0x1c, 0x1e, 0x08], S32, SSrc32, SSrc32>;
  def S_LSHR_B32 : Sop2<["s_lshr_b32"], [0x1e, 0x20, 0x0a], S32, SSrc32, SSrc32>;
  def S_ASHR_I32 : Sop2<["s_ashr_i32"], [0x20, 0x22, 0x0c], S32, SSrc32, SSrc32>;
  def S_BFE_U32 : Sop2<["s_bfe_u32"], [0x25, 0x27, 0x26], S32, SSrc32, SSrc32>;
  def S_BFE_I32 : Sop2<["s_bfe_i32"], [0x26, 0x28, 0x27], S32, SSrc32, SSrc32>;
  def S_AND_B64 : Sop2<["s_and_b64"], [0x0d, 0x0f, 0x17], S64, SSrc64, SSrc64>;
  def S_OR_B64 : Sop2<["s_or_b64"], [0x0f, 0x11, 0x19], S64, SSrc64, SSrc64>;
  def S_XOR_B64 : Sop2<["s_xor_b64"], [0x11, 0x13, 0x1b], S64, SSrc64, SSrc64>;
  def S_ANDN2_B64 : Sop2<["s_andn2_b64", "s_andn2_b64", "s_and_not1_b64"], [0x13, 0x15, 0x23], S64,
      SSrc64, SSrc64>;
  def S_ORN2_B64 : Sop2<["s_orn2_b64", "s_orn2_b64", "s_or_not1_b64"], [0x15, 0x17, 0x25], S64,
      SSrc64, SSrc64>;
  def S_XNOR_B64 : Sop2<["s_xnor_b64"], [0x1b, 0x1d, 0x21], S64, SSrc64, SSrc64>;
  def S_LSHL_B64 : Sop2<["s_lshl_b64"], [0x1d, 0x1f, 0x09], S64, SSrc64, SSrc32>;
  def S_LSHR_B64 : Sop2<["s_lshr_b64"], [0x1f, 0x21, 0x0b], S64, SSrc64, SSrc32>;
  def S_ASHR_I64 : Sop2<["s_ashr_i64"], [0x21, 0x23, 0x0d], S64, SSrc64, SSrc32>;
  def S_ABS_I32 : Sop1<["s_abs_i32"], [0x30, 0x34, 0x15], [Def<S32, 16>, Use<SSrc32>]>;
  def S_BCNT1_I32_B32 : Sop1<["s_bcnt1_i32_b32"], [0x0c, 0x0f, 0x18], [Def<S32, 16>, Use<SSrc32>]>;
  def S_ADD_NEAR_LOW : Sop2<Renamed<"s_add_u32", "s_add_co_u32">.names, [0x00, 0x00, 0x00], S32, SSrc32, NearLow>;
  def S_ADD_FAR_LOW : Sop2<Renamed<"s_add_u32", "s_add_co_u32">.names, [0x00, 0x00, 0x00], S32, SSrc32, FarLow>;
  def S_ADD_GOT_LOW : Sop2<Renamed<"s_add_u32", "s_add_co_u32">.names, [0x00, 0x00, 0x00], S32, SSrc32, GotLow>;
}

let statusReads = Scc, statusWrites = Scc in {
  def S_ADDC_U32 : Sop2<Renamed<"s_addc_u32", "s_add_co_ci_u32">.names, [0x04, 0x04, 0x04], S32, SSrc32, SSrc32>;
  def S_SUBB_U32 : Sop2<Renamed<"s_subb_u32", "s_sub_co_ci_u32">.names, [0x05, 0x05, 0x05], S32, SSrc32, SSrc32>;
  def S_ADD_NEAR_HIGH : Sop2<Renamed<"s_addc_u32", "s_add_co_ci_u32">.names, [0x04, 0x04, 0x04], S32, SSrc32, NearHigh>;
  def S_ADD_FAR_HIGH : Sop2<Renamed<"s_addc_u32", "s_add_co_ci_u32">.names, [0x04, 0x04, 0x04], S32, SSrc32, FarHigh>;
  def S_ADD_GOT_HIGH : Sop2<Renamed<"s_addc_u32", "s_add_co_ci_u32">.names, [0x04, 0x04, 0x04], S32, SSrc32, GotHigh>;
}

let statusReads = Scc in {
  def S_CSELECT_B32 : Sop2<["s_cselect_b32"], [0x0a, 0x0a, 0x30], S32, SSrc32, SSrc32>;
  def S_CSELECT_B64 : Sop2<["s_cselect_b64"], [0x0b, 0x0b, 0x31], S64, SSrc64, SSrc64>;
}

def S_ADD_NC_U64 : Sop2<["s_add_nc_u64"], [-1, -1, -1, 0x53], S64, SSrc64, SSrc64>;
def S_SUB_NC_U64 : Sop2<["s_sub_nc_u64"], [-1, -1, -1, 0x54], S64, SSrc64, SSrc64>;
def S_MUL_I32 : Sop2<["s_mul_i32"], [0x24, 0x26, 0x2c], S32, SSrc32, SSrc32>;
def S_MUL_HI_U32 : Sop2<["s_mul_hi_u32"], [0x2c, 0x35, 0x2d], S32, SSrc32, SSrc32>;
def S_MUL_HI_I32 : Sop2<["s_mul_hi_i32"], [0x2d, 0x36, 0x2e], S32, SSrc32, SSrc32>;
def S_PACK_LL_B32_B16 : Sop2<["s_pack_ll_b32_b16"], [0x32, 0x32, 0x32], S32, SSrc32, SSrc32>;
def S_PACK_LH_B32_B16 : Sop2<["s_pack_lh_b32_b16"], [0x33, 0x33, 0x33], S32, SSrc32, SSrc32>;
def S_PACK_HH_B32_B16 : Sop2<["s_pack_hh_b32_b16"], [0x34, 0x34, 0x34], S32, SSrc32, SSrc32>;
def S_MOV_B32 : Sop1<["s_mov_b32"], [0x00, 0x03, 0x00], [Def<S32, 16>, Use<SSrc32>]>;
def S_SEXT_I32_I16 : Sop1<["s_sext_i32_i16"], [0x17, 0x1a, 0x0f], [Def<S32, 16>, Use<S32>]>;
def S_BREV_B32 : Sop1<["s_brev_b32"], [0x08, 0x0b, 0x04], [Def<S32, 16>, Use<SSrc32>]>;
def S_FF1_I32_B32 : Sop1<["s_ff1_i32_b32", "s_ff1_i32_b32", "s_ctz_i32_b32"], [0x10, 0x13, 0x08],
    [Def<S32, 16>, Use<SSrc32>]>;
def S_FLBIT_I32_B32 : Sop1<["s_flbit_i32_b32", "s_flbit_i32_b32", "s_clz_i32_u32"],
    [0x12, 0x15, 0x0a], [Def<S32, 16>, Use<SSrc32>]>;
def S_MOV_B64 : Sop1<["s_mov_b64"], [0x01, 0x04, 0x01], [Def<S64, 16>, Use<SSrc64>]>;

let properties = ["REMATERIALIZABLE"] in
def S_CONSTANT_B32 : Sop1<["s_mov_b32"], [0x00, 0x03, 0x00], [Def<S32, 16>, Use<SSrc32>]>;

// Members are numbered as `IntCondition`.
let family = "S_CMP_32" in {
  def S_CMP_EQ_U32 : Sopc<["s_cmp_eq_u32"], [0x06, 0x06, 0x06], SSrc32> { let member = 0; }
  def S_CMP_LG_U32 : Sopc<["s_cmp_lg_u32"], [0x07, 0x07, 0x07], SSrc32> { let member = 1; }
  def S_CMP_LT_I32 : Sopc<["s_cmp_lt_i32"], [0x04, 0x04, 0x04], SSrc32> { let member = 2; }
  def S_CMP_LE_I32 : Sopc<["s_cmp_le_i32"], [0x05, 0x05, 0x05], SSrc32> { let member = 3; }
  def S_CMP_GT_I32 : Sopc<["s_cmp_gt_i32"], [0x02, 0x02, 0x02], SSrc32> { let member = 4; }
  def S_CMP_GE_I32 : Sopc<["s_cmp_ge_i32"], [0x03, 0x03, 0x03], SSrc32> { let member = 5; }
  def S_CMP_LT_U32 : Sopc<["s_cmp_lt_u32"], [0x0a, 0x0a, 0x0a], SSrc32> { let member = 6; }
  def S_CMP_LE_U32 : Sopc<["s_cmp_le_u32"], [0x0b, 0x0b, 0x0b], SSrc32> { let member = 7; }
  def S_CMP_GT_U32 : Sopc<["s_cmp_gt_u32"], [0x08, 0x08, 0x08], SSrc32> { let member = 8; }
  def S_CMP_GE_U32 : Sopc<["s_cmp_ge_u32"], [0x09, 0x09, 0x09], SSrc32> { let member = 9; }
}
let family = "S_CMP_64" in {
  def S_CMP_EQ_U64 : Sopc<["s_cmp_eq_u64"], [0x12, 0x12, 0x10], SSrc64> { let member = 0; }
  def S_CMP_LG_U64 : Sopc<["s_cmp_lg_u64"], [0x13, 0x13, 0x11], SSrc64> { let member = 1; }
}

// These also write `exec`.
let properties = ["BARRIER"], statusWrites = Scc in {
  def S_AND_SAVEEXEC_B32 : Sop1<["s_and_saveexec_b32"], [-1, 0x3c, 0x20],
      [Def<S32, 16>, Use<SSrc32>]>;
  def S_ANDN1_SAVEEXEC_B32 : Sop1<
      ["s_andn1_saveexec_b32", "s_andn1_saveexec_b32", "s_and_not0_saveexec_b32"], [-1, 0x44, 0x2c],
      [Def<S32, 16>, Use<SSrc32>]>;
  def S_OR_SAVEEXEC_B32 : Sop1<["s_or_saveexec_b32"], [-1, 0x3d, 0x22],
      [Def<S32, 16>, Use<SSrc32>]>;
  def S_AND_SAVEEXEC_B64 : Sop1<["s_and_saveexec_b64"], [0x20, 0x24, 0x21],
      [Def<S64, 16>, Use<SSrc64>]>;
  def S_ANDN1_SAVEEXEC_B64 : Sop1<
      ["s_andn1_saveexec_b64", "s_andn1_saveexec_b64", "s_and_not0_saveexec_b64"],
      [0x33, 0x37, 0x2d], [Def<S64, 16>, Use<SSrc64>]>;
  def S_OR_SAVEEXEC_B64 : Sop1<["s_or_saveexec_b64"], [0x21, 0x25, 0x23],
      [Def<S64, 16>, Use<SSrc64>]>;
}

def S_GETPC_B64 : Sop1<["s_getpc_b64"], [0x1c, 0x1f, 0x47], [Def<S64, 16>]>;
let properties = ["CALL"] in
def S_SWAPPC_B64 : Sop1<["s_swappc_b64"], [0x1e, 0x21, 0x49], [Def<S64, 16>, Use<SSrc64>]>;
let properties = ["TERMINATOR", "NO_FALLTHROUGH", "RETURN"] in {
  def S_SETPC_B64 : Sop1<["s_setpc_b64"], [0x1d, 0x20, 0x48], [Use<SSrc64>]>;
  def S_ENDPGM : Sopp<["s_endpgm"], [0x01, 0x01, 0x30]>;
}

let properties = ["TERMINATOR", "NO_FALLTHROUGH"] in
def S_BRANCH : Branch<["s_branch"], [0x02, 0x02, 0x20]>;
let statusReads = Scc in {
  def S_CBRANCH_SCC0 : Branch<["s_cbranch_scc0"], [0x04, 0x04, 0x21]>;
  def S_CBRANCH_SCC1 : Branch<["s_cbranch_scc1"], [0x05, 0x05, 0x22]>;
}
def S_CBRANCH_EXECZ : Branch<["s_cbranch_execz"], [0x08, 0x08, 0x25]>;
def S_CBRANCH_EXECNZ : Branch<["s_cbranch_execnz"], [0x09, 0x09, 0x26]>;

def S_BARRIER : Sopp<["s_barrier"], [0x0a, 0x0a, 0x3d, -1]>;
let properties = ["BARRIER"] in {
  def S_BARRIER_SIGNAL : Row<["s_barrier_signal"], [-1, -1, -1, 0x4e], " -1", 0xbe8000c1, 8, 4, [], Control>;
  def S_BARRIER_WAIT : Row<["s_barrier_wait"], [-1, -1, -1, 0x14], " -1", 0xbf80ffff, 16, 4, [], Control>;
}
def V_NOP : Row<["v_nop"], [0, 0, 0], "", 0x7e000000, 9, 4, [], Valu>;
def S_NOP : Sopp<["s_nop"], [0x00, 0x00, 0x00], [Use<Immediate16>]>;
def S_CLAUSE : Sopp<["s_clause"], [-1, 0x21, 0x05], [Use<Immediate16>]>;
def S_DELAY_ALU : Sopp<["s_delay_alu"], [-1, -1, 0x07], [Use<Immediate16>]>;
def S_TRAP : Sopp<["s_trap"], [0x12, 0x12, 0x10], [Use<Immediate16>]>;
def S_SETHALT : Sopp<["s_sethalt"], [0x0d, 0x0d, 0x02], [Use<Immediate16>]>;
def S_SENDMSG : Sopp<["s_sendmsg"], [0x10, 0x10, 0x36], [Use<Immediate16>]>;
let properties = ["BARRIER"] in {
  def S_SET_M0 : Sop1<["s_mov_b32"], [0x00, 0x03, 0x00], [Def<S32, 16>, Use<SSrc32>]>;
  def S_REPEAT_PREVIOUS : Row<["s_branch"], [0x02, 0x02, 0x20], " -2", 0xbf80fffe, 16, 4, [], Control>;
}
// The reply is counted as a scalar load is.
let properties = ["LOADS", "STORES"] in
def S_SENDMSG_RTN_B32 : Row<["s_sendmsg_rtn_b32"], [-1, -1, 0x4c], listed[2], 0xbe800000, 8, 4,
    [Def<S32, 16>, Use<Immediate16>], ScalarMemory>;
def S_WAITCNT_DEPCTR : Sopp<Renamed<"s_waitcnt_depctr", "s_wait_alu">.names, [-1, 0x23, 0x08], [Use<Immediate16>]>;
def S_DENORM_MODE : Sopp<["s_denorm_mode"], [-1, 0x25, 0x12], [Use<Immediate16>]>;
def S_WAITCNT : Sopp<["s_waitcnt"], [0x0c, 0x0c, 0x09], [Use<WaitCounts>]>;
if isGfx12 then
  def S_WAITCNT_VSCNT : Sopp<["s_wait_storecnt"], [0x41], [Use<Immediate16>]>;
else
  def S_WAITCNT_VSCNT : Sopk<["s_waitcnt_vscnt"], [-1, 0x17, 0x18], " null, $0",
                             !shl(nullRegister, 16), [Use<Immediate16>]>;
// On GFX12, finishing puts these in the place of `s_waitcnt`.
class CounterWait<string counter, int opcode>
    : Sopp<["s_wait_" # counter], [-1, -1, -1, opcode], [Use<Immediate16>]>;
def S_WAIT_LOADCNT : CounterWait<"loadcnt", 0x40>;
def S_WAIT_SAMPLECNT : CounterWait<"samplecnt", 0x42>;
def S_WAIT_BVHCNT : CounterWait<"bvhcnt", 0x43>;
def S_WAIT_EXPCNT : CounterWait<"expcnt", 0x44>;
def S_WAIT_DSCNT : CounterWait<"dscnt", 0x46>;
def S_WAIT_KMCNT : CounterWait<"kmcnt", 0x47>;
def S_WAIT_LOADCNT_DSCNT : CounterWait<"loadcnt_dscnt", 0x48>;
def S_SETREG_IMM32_B32 : Sopk<["s_setreg_imm32_b32"], [0x14, 0x15, 0x13], " $0, $1", 0,
    [Use<Immediate16>, Use<Literal>]>;
