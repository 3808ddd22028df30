// Loads and stores. An access is `[data, base, offset or index]`.

// What an access moves, numbered as `Transfer` in `shape.rs`.
class Transfer<int number_, OperandKind register_, int latency_> {
  int number = number_;
  OperandKind register = register_;
  int latency = latency_;
}

def MovesU8 : Transfer<0, Gpr, 4>;
def MovesU16 : Transfer<1, Gpr, 4>;
def MovesU32 : Transfer<2, Gpr, 4>;
def MovesU64 : Transfer<3, Gpr, 4>;
def MovesS16 : Transfer<4, Gpr, 6>;
def MovesS32 : Transfer<5, Gpr, 6>;
def MovesSingle : Transfer<6, MovedFpr, 7>;
def MovesDouble : Transfer<7, MovedFpr, 4>;
def MovesVector : Transfer<8, Vsr, 5>;
def MovesHighSingle : Transfer<9, Vr, 8>;
def MovesHighDouble : Transfer<10, Vr, 5>;
def MovesByte : Transfer<11, Scalar, 5>;
def MovesHalfword : Transfer<12, Scalar, 5>;
def MovesWord : Transfer<13, Scalar, 5>;
def MovesSignedWord : Transfer<14, Scalar, 7>;
def MovesSplatWord : Transfer<15, Vsr, 5>;
def MovesSplatDouble : Transfer<16, Vsr, 8>;
def MovesReversed16 : Transfer<17, Gpr, 4>;
def MovesReversed32 : Transfer<18, Gpr, 4>;
def MovesReversed64 : Transfer<19, Gpr, 4>;

class Access<string family_, Transfer transfer, string syntax_, int bits_, Operand data,
             Operand last>
    : Instruction<syntax_, bits_, [data, A<Base>, last],
                  !if(!eq(data.role, "Def"), Load<transfer.latency>, Store)> {
  let properties = [!if(!eq(data.role, "Def"), "LOADS", "STORES")];
  let family = family_;
  let member = transfer.number;
}

class LoadAt<Transfer transfer, string mnemonic, int bits_, OperandKind offset = Offset1,
             OperandKind data = transfer.register>
    : Access<"LOAD", transfer, mnemonic # " $0, $2($1)", bits_, T<data>, Use<offset>>;
class StoreAt<Transfer transfer, string mnemonic, int bits_, OperandKind offset = Offset1,
              OperandKind data = transfer.register>
    : Access<"STORE", transfer, mnemonic # " $0, $2($1)", bits_, S<data>, Use<offset>>;
class LoadIndexed<Transfer transfer, string mnemonic, int bits_, OperandKind data = transfer.register>
    : Access<"LOAD_INDEXED", transfer, mnemonic # " $0, $1, $2", bits_, T<data>, B<Gpr>>;
class StoreIndexed<Transfer transfer, string mnemonic, int bits_,
                   OperandKind data = transfer.register>
    : Access<"STORE_INDEXED", transfer, mnemonic # " $0, $1, $2", bits_, S<data>, B<Gpr>>;
// These also write the address back to the base.
class LoadUpdating<Transfer transfer, string mnemonic, int bits_, OperandKind offset = Offset1>
    : Access<"LOAD_UPDATE", transfer, mnemonic # " $0, $2($1)", bits_, T<transfer.register>,
             Use<offset>>;
class StoreUpdating<Transfer transfer, string mnemonic, int bits_, OperandKind offset = Offset1>
    : Access<"STORE_UPDATE", transfer, mnemonic # " $0, $2($1)", bits_, S<transfer.register>,
             Use<offset>>;

def LOAD_U8 : LoadAt<MovesU8, "lbz", 0x88000000>;
def LOAD_U16 : LoadAt<MovesU16, "lhz", 0xa0000000>;
def LOAD_U32 : LoadAt<MovesU32, "lwz", 0x80000000>;
def LOAD_U64 : LoadAt<MovesU64, "ld", 0xe8000000, Offset4>;
def LOAD_S16 : LoadAt<MovesS16, "lha", 0xa8000000>;
def LOAD_S32 : LoadAt<MovesS32, "lwa", 0xe8000002, Offset4>;
def LOAD_SINGLE : LoadAt<MovesSingle, "lfs", 0xc0000000>;
def LOAD_DOUBLE : LoadAt<MovesDouble, "lfd", 0xc8000000>;
def LOAD_VECTOR : LoadAt<MovesVector, "lxv", 0xf4000001, Offset16, MovedVsr>;
def LOAD_HIGH_SINGLE : LoadAt<MovesHighSingle, "lxssp", 0xe4000003, Offset4>;
def LOAD_HIGH_DOUBLE : LoadAt<MovesHighDouble, "lxsd", 0xe4000002, Offset4>;

def STORE_U8 : StoreAt<MovesU8, "stb", 0x98000000>;
def STORE_U16 : StoreAt<MovesU16, "sth", 0xb0000000>;
def STORE_U32 : StoreAt<MovesU32, "stw", 0x90000000>;
def STORE_U64 : StoreAt<MovesU64, "std", 0xf8000000, Offset4>;
def STORE_SINGLE : StoreAt<MovesSingle, "stfs", 0xd0000000>;
def STORE_DOUBLE : StoreAt<MovesDouble, "stfd", 0xd8000000>;
def STORE_VECTOR : StoreAt<MovesVector, "stxv", 0xf4000005, Offset16, MovedVsr>;
def STORE_HIGH_SINGLE : StoreAt<MovesHighSingle, "stxssp", 0xf4000003, Offset4>;
def STORE_HIGH_DOUBLE : StoreAt<MovesHighDouble, "stxsd", 0xf4000002, Offset4>;

def LOAD_INDEXED_U8 : LoadIndexed<MovesU8, "lbzx", 0x7c0000ae>;
def LOAD_INDEXED_U16 : LoadIndexed<MovesU16, "lhzx", 0x7c00022e>;
def LOAD_INDEXED_U32 : LoadIndexed<MovesU32, "lwzx", 0x7c00002e>;
def LOAD_INDEXED_U64 : LoadIndexed<MovesU64, "ldx", 0x7c00002a>;
def LOAD_INDEXED_S16 : LoadIndexed<MovesS16, "lhax", 0x7c0002ae>;
def LOAD_INDEXED_S32 : LoadIndexed<MovesS32, "lwax", 0x7c0002aa>;
def LOAD_INDEXED_SINGLE : LoadIndexed<MovesSingle, "lfsx", 0x7c00042e>;
def LOAD_INDEXED_DOUBLE : LoadIndexed<MovesDouble, "lfdx", 0x7c0004ae>;
def LOAD_INDEXED_VECTOR : LoadIndexed<MovesVector, "lxvx", 0x7c000218>;
def LOAD_INDEXED_HIGH_SINGLE : LoadIndexed<MovesHighSingle, "lxsspx", 0x7c000418, Scalar>;
def LOAD_INDEXED_HIGH_DOUBLE : LoadIndexed<MovesHighDouble, "lxsdx", 0x7c000498, Scalar>;
def LOAD_INDEXED_BYTE : LoadIndexed<MovesByte, "lxsibzx", 0x7c00061a>;
def LOAD_INDEXED_HALFWORD : LoadIndexed<MovesHalfword, "lxsihzx", 0x7c00065a>;
def LOAD_INDEXED_WORD : LoadIndexed<MovesWord, "lxsiwzx", 0x7c000018>;
def LOAD_INDEXED_SIGNED_WORD : LoadIndexed<MovesSignedWord, "lxsiwax", 0x7c000098>;
def LOAD_INDEXED_SPLAT_WORD : LoadIndexed<MovesSplatWord, "lxvwsx", 0x7c0002d8>;
def LOAD_INDEXED_SPLAT_DOUBLE : LoadIndexed<MovesSplatDouble, "lxvdsx", 0x7c000298>;
def LOAD_INDEXED_REVERSED16 : LoadIndexed<MovesReversed16, "lhbrx", 0x7c00062c>;
def LOAD_INDEXED_REVERSED32 : LoadIndexed<MovesReversed32, "lwbrx", 0x7c00042c>;
def LOAD_INDEXED_REVERSED64 : LoadIndexed<MovesReversed64, "ldbrx", 0x7c000428>;

def STORE_INDEXED_U8 : StoreIndexed<MovesU8, "stbx", 0x7c0001ae>;
def STORE_INDEXED_U16 : StoreIndexed<MovesU16, "sthx", 0x7c00032e>;
def STORE_INDEXED_U32 : StoreIndexed<MovesU32, "stwx", 0x7c00012e>;
def STORE_INDEXED_U64 : StoreIndexed<MovesU64, "stdx", 0x7c00012a>;
def STORE_INDEXED_SINGLE : StoreIndexed<MovesSingle, "stfsx", 0x7c00052e>;
def STORE_INDEXED_DOUBLE : StoreIndexed<MovesDouble, "stfdx", 0x7c0005ae>;
def STORE_INDEXED_VECTOR : StoreIndexed<MovesVector, "stxvx", 0x7c000318>;
def STORE_INDEXED_HIGH_SINGLE : StoreIndexed<MovesHighSingle, "stxsspx", 0x7c000518, Scalar>;
def STORE_INDEXED_HIGH_DOUBLE : StoreIndexed<MovesHighDouble, "stxsdx", 0x7c000598, Scalar>;
def STORE_INDEXED_BYTE : StoreIndexed<MovesByte, "stxsibx", 0x7c00071a>;
def STORE_INDEXED_HALFWORD : StoreIndexed<MovesHalfword, "stxsihx", 0x7c00075a>;
def STORE_INDEXED_WORD : StoreIndexed<MovesWord, "stxsiwx", 0x7c000118>;
def STORE_INDEXED_REVERSED16 : StoreIndexed<MovesReversed16, "sthbrx", 0x7c00072c>;
def STORE_INDEXED_REVERSED32 : StoreIndexed<MovesReversed32, "stwbrx", 0x7c00052c>;
def STORE_INDEXED_REVERSED64 : StoreIndexed<MovesReversed64, "stdbrx", 0x7c000528>;

def LOAD_UPDATE_U8 : LoadUpdating<MovesU8, "lbzu", 0x8c000000>;
def LOAD_UPDATE_U16 : LoadUpdating<MovesU16, "lhzu", 0xa4000000>;
def LOAD_UPDATE_U32 : LoadUpdating<MovesU32, "lwzu", 0x84000000>;
def LOAD_UPDATE_U64 : LoadUpdating<MovesU64, "ldu", 0xe8000001, Offset4>;
def LOAD_UPDATE_SINGLE : LoadUpdating<MovesSingle, "lfsu", 0xc4000000>;
def LOAD_UPDATE_DOUBLE : LoadUpdating<MovesDouble, "lfdu", 0xcc000000>;

def STORE_UPDATE_U8 : StoreUpdating<MovesU8, "stbu", 0x9c000000>;
def STORE_UPDATE_U16 : StoreUpdating<MovesU16, "sthu", 0xb4000000>;
def STORE_UPDATE_U32 : StoreUpdating<MovesU32, "stwu", 0x94000000>;
def STORE_UPDATE_U64 : StoreUpdating<MovesU64, "stdu", 0xf8000001, Offset4>;
def STORE_UPDATE_SINGLE : StoreUpdating<MovesSingle, "stfsu", 0xd4000000>;
def STORE_UPDATE_DOUBLE : StoreUpdating<MovesDouble, "stfdu", 0xdc000000>;

def STDUX : Row<"stdux", 0x7c00016a, [S<Gpr>, A<Base>, B<Gpr>], Store>;

// A load that reserves its address, and a store that succeeds only if the reservation still holds.
class Reserve<string mnemonic, int bits_>
    : Row<mnemonic, bits_, [T<Gpr>, A<Base>, B<Gpr>], Load<4>>;
class StoreReserved<string mnemonic, int bits_>
    : Row<mnemonic, bits_, [S<Gpr>, A<Base>, B<Gpr>], Store>;

def LARX_B : Reserve<"lbarx", 0x7c000068>;
def LARX_H : Reserve<"lharx", 0x7c0000e8>;
def LARX_W : Reserve<"lwarx", 0x7c000028>;
def LARX_D : Reserve<"ldarx", 0x7c0000a8>;
def STCX_B : StoreReserved<"stbcx.", 0x7c00056d>;
def STCX_H : StoreReserved<"sthcx.", 0x7c0005ad>;
def STCX_W : StoreReserved<"stwcx.", 0x7c00012d>;
def STCX_D : StoreReserved<"stdcx.", 0x7c0001ad>;
