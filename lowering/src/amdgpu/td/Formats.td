// The encodings. Names and opcodes are listed for GFX9, GFX10, GFX11 and GFX12. A list's last entry
// serves the later generations too, and the opcode -1 means that one lacks the instruction.

defvar generation = !cond(!eq(!size(variant), 6) : 0, !eq(variant, "gfx1100") : 2,
                          !eq(variant, "gfx1200") : 3, true : 1);
defvar isGfx9 = !eq(generation, 0);
defvar isGfx10 = !eq(generation, 1);
defvar isGfx11 = !eq(generation, 2);
defvar isGfx12 = !eq(generation, 3);
defvar fromGfx11 = !ge(generation, 2);
defvar isGfx1010 = !eq(variant, "gfx1010");
defvar isGfx90a = !eq(variant, "gfx90a");
defvar isGfx950 = !eq(variant, "gfx950");
defvar isGfx94 = !and(isGfx9, !not(isGfx90a));
defvar hasScratchBuffer = !or(isGfx10, isGfx90a);
defvar replays = !or(isGfx9, isGfx1010);
defvar nullRegister = !if(fromGfx11, 124, 125);

// This generation's place in a list of so many.
defvar column = !foreach(count, !range(5), !if(!lt(generation, count), generation, !sub(count, 1)));

// `text` follows the mnemonic. The opcode goes at `shift`, among the bits of `format`.
class Row<list<string> names, list<int> opcodes, string text, int format, int shift, int bytes,
          list<Operand> operands_, Timing timing_>
    : Instruction<!if(!lt(opcodes[column[!size(opcodes)]], 0), "", names[column[!size(names)]] # text),
                  !or(format, !shl(!and(opcodes[column[!size(opcodes)]], 0x3ff), shift)), operands_,
                  timing_> {
  let size = bytes;
}

// The names of an instruction that GFX12 spells anew.
class Renamed<string old, string new> { list<string> names = [old, old, old, new]; }

// The opcode, on the chips for which the condition holds.
class OnlyIf<bit condition, int opcode> { int value = !if(condition, opcode, -1); }

// ` $0, $1` and so on, for the first `count` operands.
defvar listed = !foreach(count, !range(7),
    !if(count, " ", "") # !interleave(!foreach(i, !range(count), "$" # i), ", "));

// The scalar ALU.

class Sop2<list<string> names, list<int> opcodes, OperandKind result, OperandKind a, OperandKind b>
    : Row<names, opcodes, listed[3], 0x80000000, 23, 4,
          [Def<result, 16>, Use<a, 0>, Use<b, 8>], Salu>;

class Sop1<list<string> names, list<int> opcodes, list<Operand> operands_>
    : Row<names, opcodes, listed[!size(operands_)], 0xbe800000, 8, 4, operands_, Salu>;

class Sopc<list<string> names, list<int> opcodes, OperandKind kind>
    : Row<names, opcodes, listed[2], 0xbf000000, 16, 4, [Use<kind, 0>, Use<kind, 8>], Salu> {
  let statusWrites = Scc;
}

class Sopk<list<string> names, list<int> opcodes, string text, int fields, list<Operand> operands_>
    : Row<names, opcodes, text, !or(0xb0000000, fields), 23, 4, operands_, Control> {
  let properties = ["BARRIER"];
}

class Sopp<list<string> names, list<int> opcodes, list<Operand> operands_ = []>
    : Row<names, opcodes, listed[!size(operands_)], 0xbf800000, 16, 4, operands_, Control> {
  let properties = ["BARRIER"];
}

class Branch<list<string> names, list<int> opcodes> : Sopp<names, opcodes, [Use<Label>]> {
  let properties = ["TERMINATOR"];
  let reachBits = 18;
}

// The vector ALU. Selection uses the long form, which takes any operands. Where a short form
// exists it is the next row, with the same operands, and finishing switches to it if they fit.

defvar sourceShifts = [32, 41, 50];

class Long<list<string> names, list<int> opcodes, list<Operand> results, list<OperandKind> sources,
           Timing timing_ = Valu, string suffix = "", int offset = 0>
    : Row<names, !foreach(opcode, opcodes, !if(!lt(opcode, 0), -1, !add(opcode, offset))),
          !strconcat(suffix, listed[!add(!size(results), !size(sources))],
                     "$" # !add(!size(results), !size(sources))),
          !if(isGfx9, 0xd0000000, 0xd4000000), 16, 8,
          !listconcat(results, !foreach(i, !range(sources), Use<sources[i], sourceShifts[i]>),
                      [Use<Modifiers>]), timing_>;

// From GFX11 on, the short forms of 16-bit operations reach only half of the registers, so they are left out.
class Short<list<string> names, list<int> opcodes, string text, int format, int shift,
            list<Operand> operands_, Timing timing_ = Valu>
    : Row<names, !if(!and(fromGfx11, !ne(!find(names[0], "f16"), -1)), [-1, -1, -1], opcodes), text,
          format, shift, 4, !listconcat(operands_, [Use<Hidden>]), timing_> {
  let properties = ["ALTERNATIVE"];
}

multiclass Vop1<list<string> names, list<int> opcodes, OperandKind result, OperandKind source,
                Timing timing = Valu> {
  def "" : Long<names, opcodes, [Def<result>], [source], timing, "_e64", !if(isGfx9, 0x140, 0x180)>;
  def _e32 : Short<names, opcodes, "_e32 $0, $1", 0x7e000000, 9,
                   [Def<result, 17>, Use<source>], timing>;
}

multiclass Vop2<list<string> names, list<int> opcodes, OperandKind result, OperandKind a,
                OperandKind b> {
  def "" : Long<names, opcodes, [Def<result>], [a, b], Valu, "_e64", 0x100>;
  def _e32 : Short<names, opcodes, "_e32 $0, $1, $2", 0, 25,
                   [Def<result, 17>, Use<a>, Use<V32, 9>]>;
}

multiclass Vopc<list<string> names, list<int> opcodes, OperandKind a, OperandKind b,
                string family_ = "", int member_ = 0> {
  let family = family_, member = member_ in
  def "" : Long<names, opcodes, [Def<Mask>], [a, b], Valu, "_e64">;
  def _e32 : Short<names, opcodes, "_e32 $0, $1, $2", 0x7c000000, 17,
                   [Def<Vcc>, Use<a>, Use<!if(!or(!eq(b, Src64), !eq(b, SrcF64)), V64, V32), 9>]>;
}

// With a carry out. After GFX9 only the long form exists.
multiclass CarryOut<list<string> names, list<int> opcodes> {
  def "" : Long<names, opcodes, [Def<V32>, Def<Mask, 8>], [Src32, Src32], Valu,
                !if(isGfx9, "_e64", ""), !if(isGfx9, 0x100, 0)>;
  def _e32 : Short<names, [opcodes[0], -1, -1], "_e32 $0, $1, $2, $3", 0, 25,
                   [Def<V32, 17>, Def<Vcc>, Use<Src32>, Use<V32, 9>]>;
}

multiclass CarryInOut<list<string> names, list<int> opcodes> {
  def "" : Long<names, opcodes, [Def<V32>, Def<Mask, 8>], [Src32, Src32, Mask], Valu, "_e64", 0x100>;
  def _e32 : Short<names, opcodes, "_e32 $0, $1, $2, $3, $4", 0, 25,
                   [Def<V32, 17>, Def<Vcc>, Use<Src32>, Use<V32, 9>, Use<Vcc>]>;
}

// The short form of a multiply-add overwrites its addend.
class Accumulate<list<string> names, list<int> opcodes, OperandKind result, OperandKind source>
    : Short<names, opcodes, "_e32 $0, $1, $2", 0, 25,
            [Def<result, 17>, Use<source>, Use<!if(!eq(source, SrcF64), V64, V32), 9>, Use<Hidden>]>;

// Multiply-adds with a literal factor or addend.
class LiteralFactor<list<string> names, list<int> opcodes>
    : Short<names, opcodes, listed[4], 0, 25,
            [Def<V32, 17>, Use<Src32>, Use<Literal>, Use<V32, 9>]>;
class LiteralAddend<list<string> names, list<int> opcodes>
    : Short<names, opcodes, listed[4], 0, 25,
            [Def<V32, 17>, Use<Src32>, Use<V32, 9>, Use<Literal>]>;

class Packed<list<string> names, list<int> opcodes, list<OperandKind> sources,
             OperandKind result = V32, OperandKind modifiers = PackedModifiers>
    : Row<names, opcodes,
          !strconcat(listed[!add(1, !size(sources))], "$" # !add(1, !size(sources))),
          !if(isGfx9, 0xd3800000, 0xcc000000), 16, 8,
          !listconcat([Def<result>], !foreach(i, !range(sources), Use<sources[i], sourceShifts[i]>),
                      [Use<modifiers>]), Valu>;

// GFX11 runs two independent operations as one instruction. A move has no second source.
class Dual<string x, string y, int opcode>
    : Row<["v_dual_" # x], [-1, -1, opcode],
          " $0, $2" # !if(!eq(x, "mov_b32"), "", ", $3") # " :: v_dual_" # y # " $1, $4" #
              !if(!eq(y, "mov_b32"), "", ", $5"),
          0xc8000000, 17, 8,
          [Def<V32, 56>, Def<DualResult, 49>, Use<Src32>, Use<!if(!eq(x, "mov_b32"), Hidden, V32), 9>,
           Use<Src32, 32>, Use<!if(!eq(y, "mov_b32"), Hidden, V32), 41>], Valu>;

// Memory. Every row ends in the same operands: lane address, scalar base, offset and cache policy.
// A family has a member for each of flat, global, local and private memory and buffers, in that order.

// A wide load may get one page's words, fault on the next and start again, so it must keep its base.
// The last operand says whether a store may later change what it reads.
class ScalarLoad<list<string> names, list<int> opcodes, OperandKind result>
    : Row<names, opcodes, listed[3],
          !if(isGfx9, 0xc0020000, !or(0xf4000000, !shl(nullRegister, 57))), !if(isGfx12, 13, 18), 8,
          [!if(!and(replays, !ne(result, S32)), EarlyDef<result, 6>, Def<result, 6>),
           Use<ScalarBase>, Use<ScalarOffset, 32>, Use<Hidden>], ScalarMemory> {
  let properties = ["LOADS"];
}

// Where the fields of vector memory instructions start. GFX12 has a third word.
defvar accessBytes = !if(isGfx12, 12, 8);
defvar accessOpcode = !if(isGfx12, 14, 18);
defvar segmentField = !cond(isGfx12 : 24, isGfx11 : 16, true : 14);
defvar laneField = !if(isGfx12, 64, 32);
defvar offsetField = !if(isGfx12, 72, 0);
defvar baseField = !if(isGfx12, 0, 48);
defvar loadedField = !if(isGfx12, 32, 56);
defvar storedField = !if(isGfx12, 55, 40);
defvar bufferField = !if(isGfx12, 32, 40);

// `data` are the operands before the address. `segment` is 0 for flat, 1 for scratch, 2 for global.
class Flat<string prefix, list<string> names, list<int> opcodes, string text, int segment, int bits_,
           list<Operand> data, list<Operand> address, Timing timing_ = VectorMemory>
    : Row<!foreach(name, names, prefix # name), opcodes,
          text # "$" # !add(!size(data), 2) # "$" # !add(!size(data), 3),
          !or(!if(isGfx12, 0xec000000, 0xdc000000), !shl(segment, segmentField), bits_),
          accessOpcode, accessBytes,
          !listconcat(data, address, [Use<FlatOffset, offsetField>, Use<CachePolicy>]), timing_>;

class Local<list<string> names, list<int> opcodes, string text, list<Operand> data>
    : Row<!foreach(name, names, "ds_" # name), opcodes, text # "$" # !add(!size(data), 2), 0xd8000000,
          !if(isGfx9, 17, 18), 8,
          !listconcat(data, [Use<V32, 32>, Use<Hidden>, Use<LocalOffset>, Use<Hidden>]), LocalMemory>;

// The descriptor follows the usual operands. `data` is one operand, or two that are tied.
class Buffer<list<string> names, list<int> opcodes, list<Operand> data, int first = !size(data)>
    : Row<!foreach(name, names, "buffer_" # name), opcodes,
          " $0, $" # first # ", $" # !add(first, 4) # ", $" # !add(first, 1) # "$" # !add(first, 2) #
              "$" # !add(first, 3),
          !if(isGfx12, 0x800000c4000000, 0xe0000000), accessOpcode, accessBytes,
          !listconcat(data, [Use<BufferLaneOffset, laneField>, Use<SSrc32, !if(isGfx12, 0, 56)>,
                             Use<BufferOffset, offsetField>, Use<BufferPolicy>,
                             Use<Descriptor, !if(isGfx12, 43, 48)>]), VectorMemory>;

// Some chips' calling convention reaches scratch through the buffer that `s[0:3]` describes.
class ScratchBuffer<list<string> names, list<int> opcodes, Operand data>
    : Row<!foreach(name, names, "buffer_" # name), opcodes, " $0, $1, s[0:3], $2$3$4", 0xe0000000, 18, 8,
          [data, Use<PrivateLaneAddress, 32>, Use<PrivateBase, 56>, Use<FlatOffset>, Use<CachePolicy>],
          VectorMemory>;

defvar flatAddress = [Use<V64, laneField>, Use<Hidden>];
defvar noBase = !if(isGfx9, 0, !shl(nullRegister, baseField));
defvar globalAddress = [Use<GlobalLaneAddress, laneField>, Use<GlobalBase, baseField>];
defvar scratchAddress = [Use<PrivateLaneAddress, laneField>, Use<PrivateBase, baseField>];

multiclass Load<list<string> names, list<int> opcodes, list<string> localNames, int localOpcode,
                OperandKind kind> {
  defvar data = [Def<kind, loadedField>];
  let properties = ["LOADS"], family = NAME in {
    def _FLAT : Flat<"flat_", names, opcodes, " $0, $1", 0, noBase, data, flatAddress, FlatMemory>;
    let member = 1 in
    def _GLOBAL : Flat<"global_", names, opcodes, " $0, $1, $2", 2, 0, data, globalAddress>;
    let member = 2 in
    def _LOCAL : Local<localNames, !listsplat(localOpcode, 3), " $0, $1", [Def<kind, 56>]>;
    let member = 3 in
    if hasScratchBuffer then
      def _PRIVATE : ScratchBuffer<names, opcodes, Def<kind, 40>>;
    else
      def _PRIVATE : Flat<"scratch_", names, opcodes, " $0, $1, $2", 1, 0, data, scratchAddress>;
    let member = 4 in
    def _BUFFER : Buffer<names, opcodes, [Def<kind, bufferField>]>;
  }
}

multiclass Store<list<string> names, list<int> opcodes, list<string> localNames, int localOpcode,
                 OperandKind kind> {
  defvar data = [Use<kind, storedField>];
  let properties = ["STORES"], family = NAME in {
    def _FLAT : Flat<"flat_", names, opcodes, " $1, $0", 0, noBase, data, flatAddress, FlatMemory>;
    let member = 1 in
    def _GLOBAL : Flat<"global_", names, opcodes, " $1, $0, $2", 2, 0, data, globalAddress>;
    let member = 2 in
    def _LOCAL : Local<localNames, !listsplat(localOpcode, 3), " $1, $0", [Use<kind, 40>]>;
    let member = 3 in
    if hasScratchBuffer then
      def _PRIVATE : ScratchBuffer<names, opcodes, data[0]>;
    else
      def _PRIVATE : Flat<"scratch_", names, opcodes, " $1, $0, $2", 1, 0, data, scratchAddress>;
    let member = 4 in
    def _BUFFER : Buffer<names, opcodes, [Use<kind, bufferField>]>;
  }
}

// Members 5 to 9 return the old value. In global memory, that is a bit of the cache policy.
multiclass GlobalAtomic<list<string> names, list<int> opcodes, OperandKind result, OperandKind operand> {
  defvar data = [Use<operand, storedField>];
  let properties = ["LOADS", "STORES"], family = NAME in {
    let member = 1 in
    def _GLOBAL : Flat<"global_", names, opcodes, " $1, $0, $2", 2, 0, data, globalAddress>;
    let member = 4 in
    def _BUFFER : Buffer<names, opcodes, [Use<operand, bufferField>]>;
    let member = 6 in
    def _GLOBAL_RTN : Flat<"global_", names, opcodes, " $0, $2, $1, $3", 2, 0,
                           [Def<result, loadedField>, data[0]], globalAddress>;
    let member = 9 in
    def _BUFFER_RTN : Buffer<names, opcodes, [TiedDef<operand, bufferField, 1>, Use<Hidden>]>;
  }
}

multiclass Atomic<list<string> names, list<int> opcodes, OperandKind result, OperandKind operand>
    : GlobalAtomic<names, opcodes, result, operand> {
  defvar data = [Use<operand, storedField>];
  let properties = ["LOADS", "STORES"], family = NAME in {
    def _FLAT : Flat<"flat_", names, opcodes, " $1, $0", 0, noBase, data, flatAddress, FlatMemory>;
    let member = 5 in
    def _FLAT_RTN : Flat<"flat_", names, opcodes, " $0, $2, $1", 0, noBase,
                         [Def<result, loadedField>, data[0]], flatAddress, FlatMemory>;
  }
}

multiclass LocalAtomic<string operation, string type, int opcode, list<int> returningOpcodes,
                       OperandKind kind> {
  let properties = ["LOADS", "STORES"], family = NAME in {
    let member = 2 in
    def _LOCAL : Local<[operation # "_" # type], !listsplat(opcode, 3), " $1, $0", [Use<kind, 40>]>;
    let member = 7 in
    def _LOCAL_RTN : Local<[operation # "_rtn_" # type], returningOpcodes,
                           " $0, $2, $1", [Def<kind, 56>, Use<kind, 40>]>;
  }
}

// Two elements, at two offsets from one address.
class LocalPair<list<string> names, int opcode, string text, list<Operand> data>
    : Row<names, !listsplat(opcode, 3), text # "$" # !add(!size(data), 1) # "$" # !add(!size(data), 2),
          0xd8000000, !if(isGfx9, 17, 18), 8,
          !listconcat(data, [Use<V32, 32>, Use<FirstOffset>, Use<SecondOffset, 8>]), LocalMemory>;

class CacheControl<list<string> names, list<int> opcodes, string text = "", int bits_ = 0>
    : Row<names, opcodes, text, !or(0xe0000000, bits_), 18, 8, [], VectorMemory> {
  let properties = ["BARRIER"];
}

// GFX12's, whose operand is a scope.
class ScopedCacheControl<string name_, int opcode>
    : Row<[name_], [-1, -1, -1, opcode], "$0", !or(0xee000000, nullRegister), 14, 12,
          [Use<CachePolicy>], VectorMemory> {
  let properties = ["BARRIER"];
}
