// Loads, stores, atomics and cache control.

def S_LOAD_B32 : ScalarLoad<["s_load_dword", "s_load_dword", "s_load_b32"], [0x00, 0x00, 0x00],
    S32>;
def S_LOAD_B64 : ScalarLoad<["s_load_dwordx2", "s_load_dwordx2", "s_load_b64"], [0x01, 0x01, 0x01],
    S64>;
def S_LOAD_B128 : ScalarLoad<["s_load_dwordx4", "s_load_dwordx4", "s_load_b128"],
    [0x02, 0x02, 0x02], S128>;
def S_LOAD_B256 : ScalarLoad<["s_load_dwordx8", "s_load_dwordx8", "s_load_b256"],
    [0x03, 0x03, 0x03], S256>;
def S_LOAD_B512 : ScalarLoad<["s_load_dwordx16", "s_load_dwordx16", "s_load_b512"],
    [0x04, 0x04, 0x04], S512>;

defm LOAD_U8 : Load<["load_ubyte", "load_ubyte", "load_u8"], [0x10, 0x08, 0x10],
    ["read_u8", "read_u8", "load_u8"], 0x3a, V32>;
defm LOAD_I8 : Load<["load_sbyte", "load_sbyte", "load_i8"], [0x11, 0x09, 0x11],
    ["read_i8", "read_i8", "load_i8"], 0x39, V32>;
defm LOAD_U16 : Load<["load_ushort", "load_ushort", "load_u16"], [0x12, 0x0a, 0x12],
    ["read_u16", "read_u16", "load_u16"], 0x3c, V32>;
defm LOAD_I16 : Load<["load_sshort", "load_sshort", "load_i16"], [0x13, 0x0b, 0x13],
    ["read_i16", "read_i16", "load_i16"], 0x3b, V32>;
defm LOAD_B32 : Load<["load_dword", "load_dword", "load_b32"], [0x14, 0x0c, 0x14],
    ["read_b32", "read_b32", "load_b32"], 0x36, V32>;
defm LOAD_B64 : Load<["load_dwordx2", "load_dwordx2", "load_b64"], [0x15, 0x0d, 0x15],
    ["read_b64", "read_b64", "load_b64"], 0x76, V64>;
defm LOAD_B96 : Load<["load_dwordx3", "load_dwordx3", "load_b96"], [0x16, 0x0f, 0x16],
    ["read_b96", "read_b96", "load_b96"], 0xfe, V96>;
defm LOAD_B128 : Load<["load_dwordx4", "load_dwordx4", "load_b128"], [0x17, 0x0e, 0x17],
    ["read_b128", "read_b128", "load_b128"], 0xff, V128>;
defm STORE_B8 : Store<["store_byte", "store_byte", "store_b8"], [0x18, 0x18, 0x18],
    ["write_b8", "write_b8", "store_b8"], 0x1e, V32>;
defm STORE_B16 : Store<["store_short", "store_short", "store_b16"], [0x1a, 0x1a, 0x19],
    ["write_b16", "write_b16", "store_b16"], 0x1f, V32>;
defm STORE_HIGH_HALF : Store<["store_short_d16_hi", "store_short_d16_hi", "store_d16_hi_b16"], [0x1b, 0x1b, 0x25],
    ["write_b16_d16_hi", "write_b16_d16_hi", "store_b16_d16_hi"], !if(isGfx9, 0x55, 0xa1), V32>;
defm STORE_B32 : Store<["store_dword", "store_dword", "store_b32"], [0x1c, 0x1c, 0x1a],
    ["write_b32", "write_b32", "store_b32"], 0x0d, V32>;
defm STORE_B64 : Store<["store_dwordx2", "store_dwordx2", "store_b64"], [0x1d, 0x1d, 0x1b],
    ["write_b64", "write_b64", "store_b64"], 0x4d, V64>;
defm STORE_B96 : Store<["store_dwordx3", "store_dwordx3", "store_b96"], [0x1e, 0x1f, 0x1c],
    ["write_b96", "write_b96", "store_b96"], 0xde, V96>;
defm STORE_B128 : Store<["store_dwordx4", "store_dwordx4", "store_b128"], [0x1f, 0x1e, 0x1d],
    ["write_b128", "write_b128", "store_b128"], 0xdf, V128>;

// It keeps the register's low half, which CDNA's memory unit does not.
let properties = ["LOADS"] in
def DS_READ_HIGH_HALF : Local<["read_u16_d16_hi", "read_u16_d16_hi", "load_u16_d16_hi"], [-1, 0xa7, 0xa7],
    " $0, $2", [TiedDef<V32, 56, 1>, Use<Hidden>]>;

let properties = ["LOADS"] in
def DS_READ2_B32 : LocalPair<["ds_read2_b32", "ds_read2_b32", "ds_load_2addr_b32"], 0x37, " $0, $1",
    [Def<V64, 56>]>;
let properties = ["STORES"] in
def DS_WRITE2_B32 : LocalPair<["ds_write2_b32", "ds_write2_b32", "ds_store_2addr_b32"], 0x0e,
    " $2, $0, $1", [Use<V32, 40>, Use<V32, 48>]>;
let properties = ["LOADS"] in
def DS_READ2ST64_B32 : LocalPair<
    ["ds_read2st64_b32", "ds_read2st64_b32", "ds_load_2addr_stride64_b32"], 0x38, " $0, $1",
    [Def<V64, 56>]>;
let properties = ["STORES"] in
def DS_WRITE2ST64_B32 : LocalPair<
    ["ds_write2st64_b32", "ds_write2st64_b32", "ds_store_2addr_stride64_b32"], 0x0f, " $2, $0, $1",
    [Use<V32, 40>, Use<V32, 48>]>;
let properties = ["LOADS"] in
def DS_READ2_B64 : LocalPair<["ds_read2_b64", "ds_read2_b64", "ds_load_2addr_b64"], 0x77, " $0, $1",
    [Def<V128, 56>]>;
let properties = ["STORES"] in
def DS_WRITE2_B64 : LocalPair<["ds_write2_b64", "ds_write2_b64", "ds_store_2addr_b64"], 0x4e,
    " $2, $0, $1", [Use<V64, 40>, Use<V64, 48>]>;
let properties = ["LOADS"] in
def DS_READ2ST64_B64 : LocalPair<
    ["ds_read2st64_b64", "ds_read2st64_b64", "ds_load_2addr_stride64_b64"], 0x78, " $0, $1",
    [Def<V128, 56>]>;
let properties = ["STORES"] in
def DS_WRITE2ST64_B64 : LocalPair<
    ["ds_write2st64_b64", "ds_write2st64_b64", "ds_store_2addr_stride64_b64"], 0x4f, " $2, $0, $1",
    [Use<V64, 40>, Use<V64, 48>]>;

defm ATOMIC_ADD_32 : Atomic<["atomic_add", "atomic_add", "atomic_add_u32"], [0x42, 0x32, 0x35], V32,
    V32>;
defm ATOMIC_ADD_32 : LocalAtomic<"add", "u32", 0x00, [0x20, 0x20, 0x20], V32>;
defm ATOMIC_SUB_32 : Atomic<["atomic_sub", "atomic_sub", "atomic_sub_u32"], [0x43, 0x33, 0x36], V32,
    V32>;
defm ATOMIC_SUB_32 : LocalAtomic<"sub", "u32", 0x01, [0x21, 0x21, 0x21], V32>;
defm ATOMIC_SMIN_32 : Atomic<["atomic_smin", "atomic_smin", "atomic_min_i32"], [0x44, 0x35, 0x38],
    V32, V32>;
defm ATOMIC_SMIN_32 : LocalAtomic<"min", "i32", 0x05, [0x25, 0x25, 0x25], V32>;
defm ATOMIC_SMAX_32 : Atomic<["atomic_smax", "atomic_smax", "atomic_max_i32"], [0x46, 0x37, 0x3a],
    V32, V32>;
defm ATOMIC_SMAX_32 : LocalAtomic<"max", "i32", 0x06, [0x26, 0x26, 0x26], V32>;
defm ATOMIC_UMIN_32 : Atomic<["atomic_umin", "atomic_umin", "atomic_min_u32"], [0x45, 0x36, 0x39],
    V32, V32>;
defm ATOMIC_UMIN_32 : LocalAtomic<"min", "u32", 0x07, [0x27, 0x27, 0x27], V32>;
defm ATOMIC_UMAX_32 : Atomic<["atomic_umax", "atomic_umax", "atomic_max_u32"], [0x47, 0x38, 0x3b],
    V32, V32>;
defm ATOMIC_UMAX_32 : LocalAtomic<"max", "u32", 0x08, [0x28, 0x28, 0x28], V32>;
defm ATOMIC_AND_32 : Atomic<["atomic_and", "atomic_and", "atomic_and_b32"], [0x48, 0x39, 0x3c], V32,
    V32>;
defm ATOMIC_AND_32 : LocalAtomic<"and", "b32", 0x09, [0x29, 0x29, 0x29], V32>;
defm ATOMIC_OR_32 : Atomic<["atomic_or", "atomic_or", "atomic_or_b32"], [0x49, 0x3a, 0x3d], V32,
    V32>;
defm ATOMIC_OR_32 : LocalAtomic<"or", "b32", 0x0a, [0x2a, 0x2a, 0x2a], V32>;
defm ATOMIC_XOR_32 : Atomic<["atomic_xor", "atomic_xor", "atomic_xor_b32"], [0x4a, 0x3b, 0x3e], V32,
    V32>;
defm ATOMIC_XOR_32 : LocalAtomic<"xor", "b32", 0x0b, [0x2b, 0x2b, 0x2b], V32>;
defm ATOMIC_SWAP_32 : Atomic<["atomic_swap", "atomic_swap", "atomic_swap_b32"], [0x40, 0x30, 0x33],
    V32, V32>;
defm ATOMIC_CMPSWAP_32 : Atomic<["atomic_cmpswap", "atomic_cmpswap", "atomic_cmpswap_b32"],
    [0x41, 0x31, 0x34], V32, V64>;
let properties = ["LOADS", "STORES"] in {
  def ATOMIC_SWAP_32_LOCAL_RTN : Local<["wrxchg_rtn_b32", "wrxchg_rtn_b32", "storexchg_rtn_b32"],
      [0x2d, 0x2d, 0x2d], " $0, $2, $1",
      [Def<V32, 56>, Use<V32, 40>]> {
    let family = "ATOMIC_SWAP_32";
    let member = 7;
  }
  // The expected value comes first, before GFX11.
  def DS_CMPST_RTN_B32 : Local<["cmpst_rtn_b32", "cmpst_rtn_b32", "cmpstore_rtn_b32"],
      [0x30, 0x30, 0x30], " $0, $3, $1, $2", [Def<V32, 56>, Use<V32, 40>, Use<V32, 48>]>;
}

defm ATOMIC_ADD_64 : Atomic<["atomic_add_x2", "atomic_add_x2", "atomic_add_u64"],
    [0x62, 0x52, 0x43], V64, V64>;
defm ATOMIC_ADD_64 : LocalAtomic<"add", "u64", 0x40, [0x60, 0x60, 0x60], V64>;
defm ATOMIC_SUB_64 : Atomic<["atomic_sub_x2", "atomic_sub_x2", "atomic_sub_u64"],
    [0x63, 0x53, 0x44], V64, V64>;
defm ATOMIC_SUB_64 : LocalAtomic<"sub", "u64", 0x41, [0x61, 0x61, 0x61], V64>;
defm ATOMIC_SMIN_64 : Atomic<["atomic_smin_x2", "atomic_smin_x2", "atomic_min_i64"],
    [0x64, 0x55, 0x45], V64, V64>;
defm ATOMIC_SMIN_64 : LocalAtomic<"min", "i64", 0x45, [0x65, 0x65, 0x65], V64>;
defm ATOMIC_SMAX_64 : Atomic<["atomic_smax_x2", "atomic_smax_x2", "atomic_max_i64"],
    [0x66, 0x57, 0x47], V64, V64>;
defm ATOMIC_SMAX_64 : LocalAtomic<"max", "i64", 0x46, [0x66, 0x66, 0x66], V64>;
defm ATOMIC_UMIN_64 : Atomic<["atomic_umin_x2", "atomic_umin_x2", "atomic_min_u64"],
    [0x65, 0x56, 0x46], V64, V64>;
defm ATOMIC_UMIN_64 : LocalAtomic<"min", "u64", 0x47, [0x67, 0x67, 0x67], V64>;
defm ATOMIC_UMAX_64 : Atomic<["atomic_umax_x2", "atomic_umax_x2", "atomic_max_u64"],
    [0x67, 0x58, 0x48], V64, V64>;
defm ATOMIC_UMAX_64 : LocalAtomic<"max", "u64", 0x48, [0x68, 0x68, 0x68], V64>;
defm ATOMIC_AND_64 : Atomic<["atomic_and_x2", "atomic_and_x2", "atomic_and_b64"],
    [0x68, 0x59, 0x49], V64, V64>;
defm ATOMIC_AND_64 : LocalAtomic<"and", "b64", 0x49, [0x69, 0x69, 0x69], V64>;
defm ATOMIC_OR_64 : Atomic<["atomic_or_x2", "atomic_or_x2", "atomic_or_b64"], [0x69, 0x5a, 0x4a],
    V64, V64>;
defm ATOMIC_OR_64 : LocalAtomic<"or", "b64", 0x4a, [0x6a, 0x6a, 0x6a], V64>;
defm ATOMIC_XOR_64 : Atomic<["atomic_xor_x2", "atomic_xor_x2", "atomic_xor_b64"],
    [0x6a, 0x5b, 0x4b], V64, V64>;
defm ATOMIC_XOR_64 : LocalAtomic<"xor", "b64", 0x4b, [0x6b, 0x6b, 0x6b], V64>;
defm ATOMIC_SWAP_64 : Atomic<["atomic_swap_x2", "atomic_swap_x2", "atomic_swap_b64"],
    [0x60, 0x50, 0x41], V64, V64>;
defm ATOMIC_CMPSWAP_64 : Atomic<["atomic_cmpswap_x2", "atomic_cmpswap_x2", "atomic_cmpswap_b64"],
    [0x61, 0x51, 0x42], V64, V128>;
let properties = ["LOADS", "STORES"] in {
  def ATOMIC_SWAP_64_LOCAL_RTN : Local<["wrxchg_rtn_b64", "wrxchg_rtn_b64", "storexchg_rtn_b64"],
      [0x6d, 0x6d, 0x6d], " $0, $2, $1",
      [Def<V64, 56>, Use<V64, 40>]> {
    let family = "ATOMIC_SWAP_64";
    let member = 7;
  }
  // The expected value comes first, before GFX11.
  def DS_CMPST_RTN_B64 : Local<["cmpst_rtn_b64", "cmpst_rtn_b64", "cmpstore_rtn_b64"],
      [0x70, 0x70, 0x70], " $0, $3, $1, $2", [Def<V64, 56>, Use<V64, 40>, Use<V64, 48>]>;
}

defm ATOMIC_FADD_32 : GlobalAtomic<["atomic_add_f32"], [0x4d, -1, 0x56], V32, V32>;
defm ATOMIC_FADD_32 : LocalAtomic<"add", "f32", 0x15, [0x35, 0x55, 0x79], V32>;
defm ATOMIC_FADD_64 : GlobalAtomic<["atomic_add_f64"], [0x4f, -1, -1], V64, V64>;

def DS_BPERMUTE_B32 : Local<["bpermute_b32"], [0x3f, 0xb3, 0xb3], " $0, $2, $1",
    [Def<V32, 56>, Use<V32, 40>]>;

// From a buffer straight to LDS. GFX11 dropped these.
class BufferToLocal<string name_, list<int> opcodes>
    : Row<["buffer_load_" # name_], !listconcat(opcodes, [-1]), " $0, $4, $1$2$3 lds", 0xe0010000, 18, 8,
          [Use<BufferLaneOffset, 32>, Use<SSrc32, 56>, Use<BufferOffset>, Use<BufferPolicy>,
           Use<Descriptor, 48>, Use<LocalTarget>], VectorMemory> {
  let properties = ["LOADS", "STORES", "BARRIER"];
}
def BUFFER_TO_LOCAL_B8 : BufferToLocal<"ubyte", [0x10, 0x08]>;
def BUFFER_TO_LOCAL_B16 : BufferToLocal<"ushort", [0x12, 0x0a]>;
def BUFFER_TO_LOCAL_B32 : BufferToLocal<"dword", [0x14, 0x0c]>;
def BUFFER_TO_LOCAL_B96 : BufferToLocal<"dwordx3", [OnlyIf<isGfx950, 0x16>.value, -1]>;
def BUFFER_TO_LOCAL_B128 : BufferToLocal<"dwordx4", [OnlyIf<isGfx950, 0x17>.value, -1]>;

def BUFFER_GL0_INV : CacheControl<["buffer_gl0_inv"], [-1, 0x71, 0x2b, -1]>;
def BUFFER_GL1_INV : CacheControl<["buffer_wbinvl1_vol", "buffer_gl1_inv", "buffer_gl1_inv"],
    [OnlyIf<isGfx90a, 0x3f>.value, 0x72, 0x2c, -1]>;
def BUFFER_INV_AGENT : CacheControl<["buffer_inv"], [OnlyIf<isGfx94, 0x29>.value, -1, -1], " sc1", 0x8000>;
def BUFFER_WBL2_AGENT : CacheControl<["buffer_wbl2"], [OnlyIf<isGfx94, 0x28>.value, -1, -1], " sc1", 0x8000>;
if isGfx90a then {
  def BUFFER_INV_SYSTEM : CacheControl<["buffer_invl2"], [0x29, -1, -1]>;
  def BUFFER_WBL2_SYSTEM : CacheControl<["buffer_wbl2"], [0x28, -1, -1]>;
} else {
  def BUFFER_INV_SYSTEM : CacheControl<["buffer_inv"], [0x29, -1, -1], " sc0 sc1", 0xc000>;
  def BUFFER_WBL2_SYSTEM : CacheControl<["buffer_wbl2"], [0x28, -1, -1], " sc0 sc1", 0xc000>;
}
def GLOBAL_INV : ScopedCacheControl<"global_inv", 0x2b>;
def GLOBAL_WB : ScopedCacheControl<"global_wb", 0x2c>;
