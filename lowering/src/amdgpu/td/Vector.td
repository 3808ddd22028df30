// The vector ALU.

// Integers and bits.

defm V_MOV_B32 : Vop1<["v_mov_b32"], [0x01, 0x01, 0x01], V32, Src32>;
defm V_BFREV_B32 : Vop1<["v_bfrev_b32"], [0x2c, 0x38, 0x38], V32, Src32>;
defm V_FFBH_U32 : Vop1<["v_ffbh_u32", "v_ffbh_u32", "v_clz_i32_u32"], [0x2d, 0x39, 0x39], V32,
    Src32>;
defm V_FFBL_B32 : Vop1<["v_ffbl_b32", "v_ffbl_b32", "v_ctz_i32_b32"], [0x2e, 0x3a, 0x3a], V32,
    Src32>;
defm V_MOV_B64 : Vop1<["v_mov_b64"], [OnlyIf<isGfx94, 0x38>.value, -1, -1], V64, Src64>;
let properties = ["REMATERIALIZABLE"] in
def V_CONSTANT_B32 : Row<["v_mov_b32"], [0x01, 0x01, 0x01], "_e32 $0, $1", 0x7e000000, 9, 4,
    [Def<V32, 17>, Use<Src32>], Valu>;
def V_SWAP_B32 : Row<["v_swap_b32"], [0x51, 0x65, 0x65], " $0, $1", 0x7e000000, 9, 4,
    [Def<V32, 17>, Def<Src32>], Valu>;
defm V_ADD_U32 : Vop2<["v_add_u32", "v_add_nc_u32", "v_add_nc_u32"], [0x34, 0x25, 0x25], V32, Src32,
    Src32>;
defm V_SUB_U32 : Vop2<["v_sub_u32", "v_sub_nc_u32", "v_sub_nc_u32"], [0x35, 0x26, 0x26], V32, Src32,
    Src32>;
defm V_SUBREV_U32 : Vop2<["v_subrev_u32", "v_subrev_nc_u32", "v_subrev_nc_u32"], [0x36, 0x27, 0x27],
    V32, Src32, Src32>;
defm V_MUL_U32_U24 : Vop2<["v_mul_u32_u24"], [0x08, 0x0b, 0x0b], V32, Src32, Src32>;
defm V_MUL_I32_I24 : Vop2<["v_mul_i32_i24"], [0x06, 0x09, 0x09], V32, Src32, Src32>;
defm V_MIN_I32 : Vop2<["v_min_i32"], [0x0c, 0x11, 0x11], V32, Src32, Src32>;
defm V_MAX_I32 : Vop2<["v_max_i32"], [0x0d, 0x12, 0x12], V32, Src32, Src32>;
defm V_MIN_U32 : Vop2<["v_min_u32"], [0x0e, 0x13, 0x13], V32, Src32, Src32>;
defm V_MAX_U32 : Vop2<["v_max_u32"], [0x0f, 0x14, 0x14], V32, Src32, Src32>;
defm V_LSHLREV_B32 : Vop2<["v_lshlrev_b32"], [0x12, 0x1a, 0x18], V32, Src32, Src32>;
defm V_LSHRREV_B32 : Vop2<["v_lshrrev_b32"], [0x10, 0x16, 0x19], V32, Src32, Src32>;
defm V_ASHRREV_I32 : Vop2<["v_ashrrev_i32"], [0x11, 0x18, 0x1a], V32, Src32, Src32>;
defm V_AND_B32 : Vop2<["v_and_b32"], [0x13, 0x1b, 0x1b], V32, Src32, Src32>;
defm V_OR_B32 : Vop2<["v_or_b32"], [0x14, 0x1c, 0x1c], V32, Src32, Src32>;
defm V_XOR_B32 : Vop2<["v_xor_b32"], [0x15, 0x1d, 0x1d], V32, Src32, Src32>;
defm V_ADD_CO_U32 : CarryOut<["v_add_co_u32"], [0x19, 0x30f, 0x300]>;
defm V_SUB_CO_U32 : CarryOut<["v_sub_co_u32"], [0x1a, 0x310, 0x301]>;
defm V_ADDC_CO_U32 : CarryInOut<["v_addc_co_u32", "v_add_co_ci_u32", "v_add_co_ci_u32"],
    [0x1c, 0x28, 0x20]>;
defm V_SUBB_CO_U32 : CarryInOut<["v_subb_co_u32", "v_sub_co_ci_u32", "v_sub_co_ci_u32"],
    [0x1d, 0x29, 0x21]>;
def V_CNDMASK_B32 : Long<["v_cndmask_b32"], [0x00, 0x01, 0x01], [Def<V32>], [Src32, Src32, Mask],
    Valu, "_e64", 0x100>;
def V_CNDMASK_B32_e32 : Short<["v_cndmask_b32"], [0x00, 0x01, 0x01], "_e32 $0, $1, $2, $3", 0, 25,
    [Def<V32, 17>, Use<Src32>, Use<V32, 9>, Use<Vcc>]>;
def V_MUL_LO_U32 : Long<["v_mul_lo_u32"], [0x285, 0x169, 0x32c], [Def<V32>], [Src32, Src32],
    SlowValu>;
def V_MUL_HI_U32 : Long<["v_mul_hi_u32"], [0x286, 0x16a, 0x32d], [Def<V32>], [Src32, Src32],
    SlowValu>;
def V_MUL_HI_I32 : Long<["v_mul_hi_i32"], [0x287, 0x16c, 0x32e], [Def<V32>], [Src32, Src32],
    SlowValu>;
def V_ADD_I32 : Long<["v_add_i32", "v_add_nc_i32", "v_add_nc_i32"], [0x29c, 0x37f, 0x326],
    [Def<V32>], [Src32, Src32]>;
def V_SUB_I32 : Long<["v_sub_i32", "v_sub_nc_i32", "v_sub_nc_i32"], [0x29d, 0x376, 0x325],
    [Def<V32>], [Src32, Src32]>;
def V_BCNT_U32_B32 : Long<["v_bcnt_u32_b32"], [0x28b, 0x364, 0x31e], [Def<V32>], [Src32, Src32]>;
def V_MBCNT_LO_U32_B32 : Long<["v_mbcnt_lo_u32_b32"], [0x28c, 0x365, 0x31f], [Def<V32>],
    [Src32, Src32]>;
def V_MBCNT_HI_U32_B32 : Long<["v_mbcnt_hi_u32_b32"], [0x28d, 0x366, 0x320], [Def<V32>],
    [Src32, Src32]>;
def V_MAD_U32_U24 : Long<["v_mad_u32_u24"], [0x1c3, 0x143, 0x20b], [Def<V32>],
    [Src32, Src32, Src32]>;
def V_MAD_I32_I24 : Long<["v_mad_i32_i24"], [0x1c2, 0x142, 0x20a], [Def<V32>],
    [Src32, Src32, Src32]>;
def V_ADD3_U32 : Long<["v_add3_u32"], [0x1ff, 0x36d, 0x255], [Def<V32>], [Src32, Src32, Src32]>;
def V_LSHL_ADD_U32 : Long<["v_lshl_add_u32"], [0x1fd, 0x346, 0x246], [Def<V32>],
    [Src32, Src32, Src32]>;
def V_ADD_LSHL_U32 : Long<["v_add_lshl_u32"], [0x1fe, 0x347, 0x247], [Def<V32>],
    [Src32, Src32, Src32]>;
def V_LSHL_OR_B32 : Long<["v_lshl_or_b32"], [0x200, 0x36f, 0x256], [Def<V32>],
    [Src32, Src32, Src32]>;
def V_AND_OR_B32 : Long<["v_and_or_b32"], [0x201, 0x371, 0x257], [Def<V32>], [Src32, Src32, Src32]>;
def V_OR3_B32 : Long<["v_or3_b32"], [0x202, 0x372, 0x258], [Def<V32>], [Src32, Src32, Src32]>;
def V_XOR3_B32 : Long<["v_xor3_b32"], [-1, 0x178, 0x240], [Def<V32>], [Src32, Src32, Src32]>;
def V_BFE_U32 : Long<["v_bfe_u32"], [0x1c8, 0x148, 0x210], [Def<V32>], [Src32, Src32, Src32]>;
def V_BFE_I32 : Long<["v_bfe_i32"], [0x1c9, 0x149, 0x211], [Def<V32>], [Src32, Src32, Src32]>;
def V_BFI_B32 : Long<["v_bfi_b32"], [0x1ca, 0x14a, 0x212], [Def<V32>], [Src32, Src32, Src32]>;
def V_ALIGNBIT_B32 : Long<["v_alignbit_b32"], [0x1ce, 0x14e, 0x216], [Def<V32>],
    [Src32, Src32, Src32]>;
def V_PERM_B32 : Long<["v_perm_b32"], [0x1ed, 0x344, 0x244], [Def<V32>], [Src32, Src32, Src32]>;
def V_MIN3_I32 : Long<["v_min3_i32"], [0x1d1, 0x152, 0x21a], [Def<V32>], [Src32, Src32, Src32]>;
def V_MAX3_I32 : Long<["v_max3_i32"], [0x1d4, 0x155, 0x21d], [Def<V32>], [Src32, Src32, Src32]>;
def V_MIN3_U32 : Long<["v_min3_u32"], [0x1d2, 0x153, 0x21b], [Def<V32>], [Src32, Src32, Src32]>;
def V_MAX3_U32 : Long<["v_max3_u32"], [0x1d5, 0x156, 0x21e], [Def<V32>], [Src32, Src32, Src32]>;
def V_MED3_I32 : Long<["v_med3_i32"], [0x1d7, 0x158, 0x220], [Def<V32>], [Src32, Src32, Src32]>;
def V_MED3_U32 : Long<["v_med3_u32"], [0x1d8, 0x159, 0x221], [Def<V32>], [Src32, Src32, Src32]>;
def V_LSHLREV_B64 : Long<["v_lshlrev_b64"], [0x28f, 0x2ff, 0x33c, 0x11f], [Def<V64>], [Src32, Src64],
                         SlowValu, !if(isGfx12, "_e64", "")>;
def V_LSHRREV_B64 : Long<["v_lshrrev_b64"], [0x290, 0x300, 0x33d], [Def<V64>], [Src32, Src64],
    SlowValu>;
def V_ASHRREV_I64 : Long<["v_ashrrev_i64"], [0x291, 0x301, 0x33e], [Def<V64>], [Src32, Src64],
    SlowValu>;
def V_LSHL_ADD_U64 : Long<["v_lshl_add_u64"], [OnlyIf<isGfx94, 0x208>.value, -1, -1], [Def<V64>],
    [Src64, Src32, Src64]>;
// GFX11 reads the factors again after it has written half of the result.
defvar wideProduct = [!if(isGfx11, EarlyDef<V64>, Def<V64>), Def<Mask, 8>];
def V_MAD_U64_U32 : Long<Renamed<"v_mad_u64_u32", "v_mad_co_u64_u32">.names, [0x1e8, 0x176, 0x2fe], wideProduct,
    [Src32, Src32, Src64], SlowValu>;
def V_MAD_I64_I32 : Long<Renamed<"v_mad_i64_i32", "v_mad_co_i64_i32">.names, [0x1e9, 0x177, 0x2ff], wideProduct,
    [Src32, Src32, Src64], SlowValu>;

// CDNA's accumulator registers.

def V_ACCVGPR_READ_B32 : Row<["v_accvgpr_read_b32"], [0x58, -1], listed[2], 0x18000100d3804000, 16, 8,
                             [Def<V32>, Use<Accumulator, 32>], Valu>;
def V_ACCVGPR_WRITE_B32 : Row<["v_accvgpr_write_b32"], [0x59, -1], listed[2], 0x18000000d3804000, 16, 8,
                              [Def<Accumulator>, Use<Src32, 32>], Valu>;
def V_ACCVGPR_MOV_B32 : Row<["v_accvgpr_mov_b32"], [0x52, -1], listed[2], 0x7e000100, 9, 4,
                            [Def<Accumulator, 17>, Use<Accumulator>], Valu>;

// One lane.

def V_READFIRSTLANE_B32 : Row<["v_readfirstlane_b32"], [0x02, 0x02, 0x02], " $0, $1", 0x7e000000, 9,
    4, [Def<S32, 17>, Use<Src32>], Valu>;
def V_READLANE_B32 : Long<["v_readlane_b32"], [0x289, 0x360, 0x360], [Def<S32>], [Src32, SSrc32]>;
def V_WRITELANE_B32 : Long<["v_writelane_b32"], [0x28a, 0x361, 0x361], [Def<V32>],
    [SSrc32, SSrc32]>;

// Floats.

defm V_ADD_F32 : Vop2<["v_add_f32"], [0x01, 0x03, 0x03], V32, Src32, Src32>;
defm V_SUB_F32 : Vop2<["v_sub_f32"], [0x02, 0x04, 0x04], V32, Src32, Src32>;
defm V_SUBREV_F32 : Vop2<["v_subrev_f32"], [0x03, 0x05, 0x05], V32, Src32, Src32>;
defm V_MUL_F32 : Vop2<["v_mul_f32"], [0x05, 0x08, 0x08], V32, Src32, Src32>;
defm V_MIN_F32 : Vop2<Renamed<"v_min_f32", "v_min_num_f32">.names, [0x0a, 0x0f, 0x0f, 0x15], V32, Src32, Src32>;
defm V_MAX_F32 : Vop2<Renamed<"v_max_f32", "v_max_num_f32">.names, [0x0b, 0x10, 0x10, 0x16], V32, Src32, Src32>;
defm V_ADD_F16 : Vop2<["v_add_f16"], [0x1f, 0x32, 0x32], V16, SrcF16, SrcF16>;
defm V_SUB_F16 : Vop2<["v_sub_f16"], [0x20, 0x33, 0x33], V16, SrcF16, SrcF16>;
defm V_MUL_F16 : Vop2<["v_mul_f16"], [0x22, 0x35, 0x35], V16, SrcF16, SrcF16>;
defm V_MIN_F16 : Vop2<Renamed<"v_min_f16", "v_min_num_f16">.names, [0x2e, 0x3a, 0x3a, 0x30], V16, SrcF16, SrcF16>;
defm V_MAX_F16 : Vop2<Renamed<"v_max_f16", "v_max_num_f16">.names, [0x2d, 0x39, 0x39, 0x31], V16, SrcF16, SrcF16>;
// GFX12 has short forms of these too, and so marks the long ones.
defvar doubled = !if(isGfx12, "_e64", "");
class DoubleBinary<list<string> names, list<int> opcodes>
    : Long<names, opcodes, [Def<V64>], [SrcF64, SrcF64], SlowValu, doubled>;
def V_ADD_F64 : DoubleBinary<["v_add_f64"], [0x280, 0x164, 0x327, 0x102]>;
def V_MUL_F64 : DoubleBinary<["v_mul_f64"], [0x281, 0x165, 0x328, 0x106]>;
def V_MIN_F64 : DoubleBinary<Renamed<"v_min_f64", "v_min_num_f64">.names, [0x282, 0x166, 0x329, 0x10d]>;
def V_MAX_F64 : DoubleBinary<Renamed<"v_max_f64", "v_max_num_f64">.names, [0x283, 0x167, 0x32a, 0x10e]>;
def V_MUL_LEGACY_F32 : Long<["v_mul_legacy_f32", "v_mul_legacy_f32", "v_mul_dx9_zero_f32"],
    [0x2a1, 0x107, 0x107], [Def<V32>], [Src32, Src32], Valu, !if(isGfx9, "", "_e64")>;
def V_MUL_LEGACY_F32_e32 : Short<["v_mul_legacy_f32", "v_mul_legacy_f32", "v_mul_dx9_zero_f32"],
    [-1, 0x07, 0x07], "_e32 $0, $1, $2", 0, 25, [Def<V32, 17>, Use<Src32>, Use<V32, 9>]>;

// Each multiply-add is followed by all of its short forms.
def V_FMA_F32 : Long<["v_fma_f32"], [0x1cb, 0x14b, 0x213], [HintedDef<V32, 0, 3>],
    [Src32, Src32, Src32]>;
def V_FMAC_F32 : Accumulate<["v_fmac_f32"], [0x3b, 0x2b, 0x2b], V32, Src32>;
def V_FMAMK_F32 : LiteralFactor<["v_fmamk_f32"], [OnlyIf<isGfx94, 0x17>.value, 0x2c, 0x2c]>;
def V_FMAAK_F32 : LiteralAddend<["v_fmaak_f32"], [OnlyIf<isGfx94, 0x18>.value, 0x2d, 0x2d]>;
def V_FMA_F16 : Long<["v_fma_f16"], [0x206, 0x34b, 0x248], [HintedDef<V16, 0, 3>],
    [SrcF16, SrcF16, SrcF16]>;
def V_FMAC_F16 : Accumulate<["v_fmac_f16"], [-1, 0x36, 0x36], V16, SrcF16>;
def V_FMA_F64 : Long<["v_fma_f64"], [0x1cc, 0x14c, 0x214], [HintedDef<V64, 0, 3>],
    [SrcF64, SrcF64, SrcF64], SlowValu>;
def V_FMAC_F64 : Accumulate<["v_fmac_f64"], [0x04, -1, -1], V64, SrcF64>;
def V_MAD_F32 : Long<["v_mad_f32"], [-1, OnlyIf<isGfx1010, 0x141>.value, -1], [HintedDef<V32, 0, 3>], [Src32, Src32, Src32]>;
def V_MAC_F32 : Accumulate<["v_mac_f32"], [-1, OnlyIf<isGfx1010, 0x1f>.value, -1], V32, Src32>;
def V_MADMK_F32 : LiteralFactor<["v_madmk_f32"], [-1, OnlyIf<isGfx1010, 0x20>.value, -1]>;
def V_MADAK_F32 : LiteralAddend<["v_madak_f32"], [-1, OnlyIf<isGfx1010, 0x21>.value, -1]>;
def V_FMA_LEGACY_F32 : Long<["v_fma_legacy_f32", "v_fma_legacy_f32", "v_fma_dx9_zero_f32"],
    [-1, !if(isGfx1010, -1, 0x140), 0x209], [HintedDef<V32, 0, 3>], [Src32, Src32, Src32]>;

def V_MIN3_F32 : Long<Renamed<"v_min3_f32", "v_min3_num_f32">.names, [0x1d0, 0x151, 0x219, 0x229], [Def<V32>], [Src32, Src32, Src32]>;
def V_MAX3_F32 : Long<Renamed<"v_max3_f32", "v_max3_num_f32">.names, [0x1d3, 0x154, 0x21c, 0x22a], [Def<V32>], [Src32, Src32, Src32]>;
def V_MED3_F32 : Long<Renamed<"v_med3_f32", "v_med3_num_f32">.names, [0x1d6, 0x157, 0x21f, 0x231], [Def<V32>], [Src32, Src32, Src32]>;
def V_DIV_FIXUP_F32 : Long<["v_div_fixup_f32"], [0x1de, 0x15f, 0x227], [Def<V32>],
    [Src32, Src32, Src32]>;
def V_DIV_FMAS_F32 : Long<["v_div_fmas_f32"], [0x1e2, 0x16f, 0x237], [Def<V32>],
    [Src32, Src32, Src32]>;
def V_MED3_F16 : Long<Renamed<"v_med3_f16", "v_med3_num_f16">.names, [0x1fa, 0x357, 0x24f, 0x232], [Def<V16>], [SrcF16, SrcF16, SrcF16]>;
def V_DIV_FIXUP_F64 : Long<["v_div_fixup_f64"], [0x1df, 0x160, 0x228], [Def<V64>],
    [SrcF64, SrcF64, SrcF64], SlowValu>;
def V_DIV_FMAS_F64 : Long<["v_div_fmas_f64"], [0x1e3, 0x170, 0x238], [Def<V64>],
    [SrcF64, SrcF64, SrcF64], SlowValu>;
def V_DIV_SCALE_F32 : Long<["v_div_scale_f32"], [0x1e0, 0x16d, 0x2fc], [Def<V32>, Def<Mask, 8>],
    [Src32, Src32, Src32]>;
def V_DIV_SCALE_F64 : Long<["v_div_scale_f64"], [0x1e1, 0x16e, 0x2fd], [Def<V64>, Def<Mask, 8>],
    [SrcF64, SrcF64, SrcF64], SlowValu>;
def V_LDEXP_F32 : Long<["v_ldexp_f32"], [0x288, 0x362, 0x31c], [Def<V32>], [Src32, Src32]>;
def V_LDEXP_F64 : Long<["v_ldexp_f64"], [0x284, 0x168, 0x32b], [Def<V64>], [SrcF64, Src32],
    SlowValu>;
defm V_FLOOR_F16 : Vop1<["v_floor_f16"], [0x44, 0x5b, 0x5b], V16, SrcF16>;
defm V_CEIL_F16 : Vop1<["v_ceil_f16"], [0x45, 0x5c, 0x5c], V16, SrcF16>;
defm V_TRUNC_F16 : Vop1<["v_trunc_f16"], [0x46, 0x5d, 0x5d], V16, SrcF16>;
defm V_RNDNE_F16 : Vop1<["v_rndne_f16"], [0x47, 0x5e, 0x5e], V16, SrcF16>;
defm V_FRACT_F16 : Vop1<["v_fract_f16"], [0x48, 0x5f, 0x5f], V16, SrcF16>;
defm V_FREXP_MANT_F16 : Vop1<["v_frexp_mant_f16"], [0x42, 0x59, 0x59], V16, SrcF16>;
defm V_RCP_F16 : Vop1<["v_rcp_f16"], [0x3d, 0x54, 0x54], V16, SrcF16, Transcendental>;
defm V_RSQ_F16 : Vop1<["v_rsq_f16"], [0x3f, 0x56, 0x56], V16, SrcF16, Transcendental>;
defm V_SQRT_F16 : Vop1<["v_sqrt_f16"], [0x3e, 0x55, 0x55], V16, SrcF16, Transcendental>;
defm V_EXP_F16 : Vop1<["v_exp_f16"], [0x41, 0x58, 0x58], V16, SrcF16, Transcendental>;
defm V_LOG_F16 : Vop1<["v_log_f16"], [0x40, 0x57, 0x57], V16, SrcF16, Transcendental>;
defm V_SIN_F16 : Vop1<["v_sin_f16"], [0x49, 0x60, 0x60], V16, SrcF16, Transcendental>;
defm V_COS_F16 : Vop1<["v_cos_f16"], [0x4a, 0x61, 0x61], V16, SrcF16, Transcendental>;
defm V_FLOOR_F32 : Vop1<["v_floor_f32"], [0x1f, 0x24, 0x24], V32, Src32>;
defm V_CEIL_F32 : Vop1<["v_ceil_f32"], [0x1d, 0x22, 0x22], V32, Src32>;
defm V_TRUNC_F32 : Vop1<["v_trunc_f32"], [0x1c, 0x21, 0x21], V32, Src32>;
defm V_RNDNE_F32 : Vop1<["v_rndne_f32"], [0x1e, 0x23, 0x23], V32, Src32>;
defm V_FRACT_F32 : Vop1<["v_fract_f32"], [0x1b, 0x20, 0x20], V32, Src32>;
defm V_FREXP_MANT_F32 : Vop1<["v_frexp_mant_f32"], [0x34, 0x40, 0x40], V32, Src32>;
defm V_RCP_F32 : Vop1<["v_rcp_f32"], [0x22, 0x2a, 0x2a], V32, Src32, Transcendental>;
defm V_RSQ_F32 : Vop1<["v_rsq_f32"], [0x24, 0x2e, 0x2e], V32, Src32, Transcendental>;
defm V_SQRT_F32 : Vop1<["v_sqrt_f32"], [0x27, 0x33, 0x33], V32, Src32, Transcendental>;
defm V_EXP_F32 : Vop1<["v_exp_f32"], [0x20, 0x25, 0x25], V32, Src32, Transcendental>;
defm V_LOG_F32 : Vop1<["v_log_f32"], [0x21, 0x27, 0x27], V32, Src32, Transcendental>;
defm V_SIN_F32 : Vop1<["v_sin_f32"], [0x29, 0x35, 0x35], V32, Src32, Transcendental>;
defm V_COS_F32 : Vop1<["v_cos_f32"], [0x2a, 0x36, 0x36], V32, Src32, Transcendental>;
defm V_FLOOR_F64 : Vop1<["v_floor_f64"], [0x1a, 0x1a, 0x1a], V64, SrcF64, SlowValu>;
defm V_CEIL_F64 : Vop1<["v_ceil_f64"], [0x18, 0x18, 0x18], V64, SrcF64, SlowValu>;
defm V_TRUNC_F64 : Vop1<["v_trunc_f64"], [0x17, 0x17, 0x17], V64, SrcF64, SlowValu>;
defm V_RNDNE_F64 : Vop1<["v_rndne_f64"], [0x19, 0x19, 0x19], V64, SrcF64, SlowValu>;
defm V_FRACT_F64 : Vop1<["v_fract_f64"], [0x32, 0x3e, 0x3e], V64, SrcF64, SlowValu>;
defm V_FREXP_MANT_F64 : Vop1<["v_frexp_mant_f64"], [0x31, 0x3d, 0x3d], V64, SrcF64, SlowValu>;
defm V_RCP_F64 : Vop1<["v_rcp_f64"], [0x25, 0x2f, 0x2f], V64, SrcF64, Transcendental>;
defm V_RSQ_F64 : Vop1<["v_rsq_f64"], [0x26, 0x31, 0x31], V64, SrcF64, Transcendental>;
defm V_SQRT_F64 : Vop1<["v_sqrt_f64"], [0x28, 0x34, 0x34], V64, SrcF64, Transcendental>;
defm V_FREXP_EXP_I32_F32 : Vop1<["v_frexp_exp_i32_f32"], [0x33, 0x3f, 0x3f], V32, Src32>;
defm V_FREXP_EXP_I32_F64 : Vop1<["v_frexp_exp_i32_f64"], [0x30, 0x3c, 0x3c], V32, SrcF64>;

// Conversions.

defm V_CVT_F32_I32 : Vop1<["v_cvt_f32_i32"], [0x05, 0x05, 0x05], V32, Src32>;
defm V_CVT_F32_U32 : Vop1<["v_cvt_f32_u32"], [0x06, 0x06, 0x06], V32, Src32>;
defm V_CVT_I32_F32 : Vop1<["v_cvt_i32_f32"], [0x08, 0x08, 0x08], V32, Src32>;
defm V_CVT_U32_F32 : Vop1<["v_cvt_u32_f32"], [0x07, 0x07, 0x07], V32, Src32>;
foreach byte = !range(4) in
  defm V_CVT_F32_UBYTE # byte : Vop1<["v_cvt_f32_ubyte" # byte], !listsplat(!add(0x11, byte), 3), V32, Src32>;
defm V_CVT_F16_I16 : Vop1<["v_cvt_f16_i16"], [0x3a, 0x51, 0x51], V16, SrcF16>;
defm V_CVT_F64_I32 : Vop1<["v_cvt_f64_i32"], [0x04, 0x04, 0x04], V64, Src32, SlowValu>;
defm V_CVT_F64_U32 : Vop1<["v_cvt_f64_u32"], [0x16, 0x16, 0x16], V64, Src32, SlowValu>;
defm V_CVT_F64_F32 : Vop1<["v_cvt_f64_f32"], [0x10, 0x10, 0x10], V64, Src32, SlowValu>;
defm V_CVT_I32_F64 : Vop1<["v_cvt_i32_f64"], [0x03, 0x03, 0x03], V32, SrcF64, SlowValu>;
defm V_CVT_U32_F64 : Vop1<["v_cvt_u32_f64"], [0x15, 0x15, 0x15], V32, SrcF64, SlowValu>;
defm V_CVT_F32_F64 : Vop1<["v_cvt_f32_f64"], [0x0f, 0x0f, 0x0f], V32, SrcF64, SlowValu>;
defm V_CVT_F16_F32 : Vop1<["v_cvt_f16_f32"], [0x0a, 0x0a, 0x0a], V16, Src32>;
defm V_CVT_F32_F16 : Vop1<["v_cvt_f32_f16"], [0x0b, 0x0b, 0x0b], V32, SrcF16>;

def V_CVT_PK_F16_F32 : Long<["v_cvt_pk_f16_f32"], [OnlyIf<isGfx950, 0x267>.value, -1, -1], [Def<V32>],
    [Src32, Src32]>;

// Two 16-bit lanes.

def V_PK_ADD_U16 : Packed<["v_pk_add_u16"], [0x0a, 0x0a, 0x0a], [SrcPackedI16, SrcPackedI16]>;
def V_PK_SUB_U16 : Packed<["v_pk_sub_u16"], [0x0b, 0x0b, 0x0b], [SrcPackedI16, SrcPackedI16]>;
def V_PK_MUL_LO_U16 : Packed<["v_pk_mul_lo_u16"], [0x01, 0x01, 0x01], [SrcPackedI16, SrcPackedI16]>;
def V_PK_LSHLREV_B16 : Packed<["v_pk_lshlrev_b16"], [0x04, 0x04, 0x04],
    [SrcPackedI16, SrcPackedI16]>;
def V_PK_LSHRREV_B16 : Packed<["v_pk_lshrrev_b16"], [0x05, 0x05, 0x05],
    [SrcPackedI16, SrcPackedI16]>;
def V_PK_ASHRREV_I16 : Packed<["v_pk_ashrrev_i16"], [0x06, 0x06, 0x06],
    [SrcPackedI16, SrcPackedI16]>;
def V_PK_MIN_I16 : Packed<["v_pk_min_i16"], [0x08, 0x08, 0x08], [SrcPackedI16, SrcPackedI16]>;
def V_PK_MAX_I16 : Packed<["v_pk_max_i16"], [0x07, 0x07, 0x07], [SrcPackedI16, SrcPackedI16]>;
def V_PK_MIN_U16 : Packed<["v_pk_min_u16"], [0x0d, 0x0d, 0x0d], [SrcPackedI16, SrcPackedI16]>;
def V_PK_MAX_U16 : Packed<["v_pk_max_u16"], [0x0c, 0x0c, 0x0c], [SrcPackedI16, SrcPackedI16]>;
def V_PK_ADD_F16 : Packed<["v_pk_add_f16"], [0x0f, 0x0f, 0x0f], [SrcPackedF16, SrcPackedF16]>;
def V_PK_MUL_F16 : Packed<["v_pk_mul_f16"], [0x10, 0x10, 0x10], [SrcPackedF16, SrcPackedF16]>;
def V_PK_MIN_F16 : Packed<Renamed<"v_pk_min_f16", "v_pk_min_num_f16">.names, [0x11, 0x11, 0x11, 0x1b], [SrcPackedF16, SrcPackedF16]>;
def V_PK_MAX_F16 : Packed<Renamed<"v_pk_max_f16", "v_pk_max_num_f16">.names, [0x12, 0x12, 0x12, 0x1c], [SrcPackedF16, SrcPackedF16]>;
def V_PK_FMA_F16 : Packed<["v_pk_fma_f16"], [0x0e, 0x0e, 0x0e],
    [SrcPackedF16, SrcPackedF16, SrcPackedF16]>;

// Each source is a single, or either half of its register.
def V_FMA_MIX_F32 : Packed<["v_fma_mix_f32"], [0x20, 0x20, 0x20], [Src32, Src32, Src32], V32,
    MixedModifiers>;

// `x * 1 - 0` converts from a register's high half, or into it.
class HalfConversion<string name_, int opcode, string text, int halves, list<Operand> operands_>
    : Row<[name_], [opcode], " $0, $1, 1.0, neg(0)" # text,
          !or(!if(isGfx9, 0xd3800000, 0xcc000000), halves, !shl(1, 40), !shl(242, 41), !shl(128, 50),
              !shl(1, 63)), 16, 8, operands_, Valu>;
def V_WIDEN_HIGH_HALF : HalfConversion<"v_fma_mix_f32", 0x20, " op_sel:[1,0,0] op_sel_hi:[1,0,0]",
                                       !or(!shl(1, 11), !shl(1, 59)), [Def<V32>, Use<V32, 32>]>;
def V_ROUND_TO_HIGH_HALF : HalfConversion<"v_fma_mixhi_f16", 0x22, "", 0,
                                          [TiedDef<V32, 0, 2>, Use<V32, 32>, Use<Hidden>]>;

// Two operations in one instruction, which finishing makes of neighbours.

def V_PK_FMA_F32 : Packed<["v_pk_fma_f32"], [0x30, -1, -1], !listsplat(SrcPackedF32, 3), V64>;
def V_PK_MUL_F32 : Packed<["v_pk_mul_f32"], [0x31, -1, -1], !listsplat(SrcPackedF32, 2), V64>;
def V_PK_ADD_F32 : Packed<["v_pk_add_f32"], [0x32, -1, -1], !listsplat(SrcPackedF32, 2), V64>;

// In the order of `pairs::Simple`. The last three can only come second.
defvar dualNames = ["fmac_f32", "mul_f32", "add_f32", "sub_f32", "subrev_f32", "mov_b32",
                    !if(isGfx12, "max_num_f32", "max_f32"), !if(isGfx12, "min_num_f32", "min_f32"),
                    "add_nc_u32", "lshlrev_b32", "and_b32"];
defvar dualOpcodes = [0, 3, 4, 5, 6, 8, 10, 11, 16, 17, 18];
foreach x = !range(8) in
foreach y = !range(11) in
let family = "V_DUAL", member = !add(!mul(x, 11), y) in
def "V_DUAL_" # x # "_" # y : Dual<dualNames[x], dualNames[y], !or(!shl(dualOpcodes[x], 5), dualOpcodes[y])>;

// Comparisons. Members are numbered as `IntCondition` and `FloatCondition`.

multiclass IntComparisons<int width, OperandKind kind, list<int> signed, list<int> unsigned> {
  foreach member = !range(10) in {
    defvar condition = ["eq", "ne", "lt", "le", "gt", "ge", "lt", "le", "gt", "ge"][member];
    defvar isSigned = !and(!ge(member, 2), !lt(member, 6));
    defvar name = condition # !if(isSigned, "_i", "_u") # width;
    defvar step = [2, 5, 1, 3, 4, 6, 1, 3, 4, 6][member];
    defm _ # !toupper(name) : Vopc<["v_cmp_" # name],
        !foreach(first, !if(isSigned, signed, unsigned), !add(first, step)), kind, kind, NAME, member>;
  }
}

multiclass FloatComparisons<string type, OperandKind kind, list<int> first> {
  foreach member = !range(1, 15) in {
    defvar condition = ["f", "eq", "gt", "ge", "lt", "le", "lg", "o",
                        "nlg", "nle", "nlt", "nge", "ngt", "neq", "u"][member];
    defvar step = [0, 2, 4, 6, 1, 3, 5, 7, 10, 12, 14, 9, 11, 13, 8][member];
    // GFX10 has its second eight comparisons of halves elsewhere.
    defvar gap = !if(!and(isGfx10, !eq(type, "f16"), !ge(step, 8)), 0x18, 0);
    defm _ # !toupper(condition) : Vopc<["v_cmp_" # condition # "_" # type],
        !foreach(opcode, first, !add(opcode, step, gap)), kind, kind, NAME, member>;
  }
}

defm V_CMP_32 : IntComparisons<32, Src32, [0xc0, 0x80, 0x40], [0xc8, 0xc0, 0x48]>;
defm V_CMP_64 : IntComparisons<64, Src64, [0xe0, 0xa0, 0x50], [0xe8, 0xe0, 0x58]>;
defm V_CMP_F16 : FloatComparisons<"f16", SrcF16, [0x20, 0xc8, 0x00]>;
defm V_CMP_F32 : FloatComparisons<"f32", Src32, [0x40, 0x00, 0x10]>;
defm V_CMP_F64 : FloatComparisons<"f64", SrcF64, [0x60, 0x20, 0x20]>;
defm V_CMP_CLASS_F32 : Vopc<["v_cmp_class_f32"], [0x10, 0x88, 0x7e], Src32, Src32>;
defm V_CMP_CLASS_F64 : Vopc<["v_cmp_class_f64"], [0x12, 0xa8, 0x7f], SrcF64, Src32>;
