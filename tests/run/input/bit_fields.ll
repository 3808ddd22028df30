; Integers of more than 128 bits, as clang makes of long runs of bit-fields.
; skip llvm on gfx90a: a run of its accesses loads into what one of them stores, and so could not start again

@initial = global i136 -81985529216486896, align 8

; run: @set_field(i64[0x97b750923ceb3ffd, 0x216363698b529b4a, 0x5e],
;   i64[0x9a9a80fdea7b5bf5, 0xa02f34a6795b929e, 0x94],
;   i64[0 x 3] => [0xfab750923ceb3ffd, 0x216363698b529dad, 0x5e])
define void @set_field(ptr %p, ptr %q, ptr %out) {
  %a = load i136, ptr %p, align 8
  %b = load i136, ptr %q, align 8
  %kept = and i136 %a, -37778895834160142745601
  %word = trunc i136 %b to i20
  %wide = zext i20 %word to i136
  %field = shl i136 %wide, 55
  %r = or i136 %kept, %field
  store i136 %r, ptr %out, align 8
  ret void
}

; run: @signed_field(i64[0x9b08923d10c67fd9, 0xe8a8529f035efa25, 0x781f9c58d6645fa9, 0x42],
;   i64[0x3bfd1d338d0038ec, 0xfee2947631162427, 0x78633074b7970386, 0x8a],
;   i64[0 x 4] => [0xb1a7d6e2c90cd3f6, 0x879ccf8b4868fc7b, 0xffffffffffffff75, 0xff])
; run: @signed_field(i64[0x8cb4a0d7d6225675, 0x65aa9c8279f248b0, 0xdc6bf1e1a399f02a, 0x26],
;   i64[0xa2863a7f3b5f3d86, 0xde38378426d0b944, 0x85ef3430ed038db4, 0x63],
;   i64[0 x 4] => [0x8d156360351f2b01, 0x85ef3430ed038db5, 0x63, 0x0])
define void @signed_field(ptr %p, ptr %q, ptr %out) {
  %a = load i200, ptr %p, align 8
  %b = load i200, ptr %q, align 8
  %top = shl i200 %a, 60
  %field = ashr i200 %top, 129
  %low = lshr i200 %b, 64
  %r = xor i200 %field, %low
  store i200 %r, ptr %out, align 8
  ret void
}

; run: @through_i100(i64[0x3e0a813bdc2ae99, 0xc6f8da3eabe19f58, 0x2810645d51],
;   i64[0x0, 0x0, 0x0],
;   i64[0 x 3] => [0xfd3c128bcb969c89, 0x1541e60a7, 0xffffffff00])
define void @through_i100(ptr %p, ptr %q, ptr %out) {
  %a = load i168, ptr %p, align 8
  %b = load i168, ptr %q, align 8
  %half = trunc i168 %a to i100
  %signed = sext i100 %half to i256
  %back = trunc i256 %signed to i168
  %global = load i136, ptr @initial
  %unsigned = zext i136 %global to i168
  %r = xor i168 %back, %unsigned
  store i168 %r, ptr %out, align 8
  ret void
}

; run: @sum(i64[0xffffffffffffffff, 0xffffffffffffffff, 0x0],
;   i64[0x1, 0x0, 0x0],
;   i64[0 x 3] => [0x0, 0x0, 0x1])
; run: @sum(i64[0xffffffffffffffff, 0xffffffffffffffff, 0x0],
;   i64[0xffffffffffffffff, 0xffffffffffffffff, 0x0],
;   i64[0 x 3] => [0xfffffffffffffffe, 0xffffffffffffffff, 0x1])
; run: @sum(i64[0xf51e8722c21b6092, 0xaf438d297524d6a, 0xc7b317d94d1fe09f],
;   i64[0xd2d5844307f062ce, 0x44f9794cdd933160, 0x9841811779061596],
;   i64[0 x 3] => [0xc7f40b65ca0bc360, 0x4fedb21f74e57ecb, 0x5ff498f0c625f635])
define void @sum(ptr %p, ptr %q, ptr %out) {
  %a = load i192, ptr %p, align 8
  %b = load i192, ptr %q, align 8
  %r = add i192 %a, %b
  store i192 %r, ptr %out, align 8
  ret void
}

; run: @difference(i64[0x0, 0x0, 0x1],
;   i64[0x1, 0x0, 0x0],
;   i64[0 x 3] => [0xffffffffffffffff, 0xffffffffffffffff, 0x0])
; run: @difference(i64[0x5, 0x0, 0x0],
;   i64[0xffffffffffffffff, 0xffffffffffffffff, 0x0],
;   i64[0 x 3] => [0x6, 0x0, 0xffffffffffffffff])
; run: @difference(i64[0xeb8f624fb804d820, 0x633a50eee0f9e038, 0xc9c18070b6d13089],
;   i64[0x6d4b9adbebcd1f5e, 0xba6676b3651c5253, 0x93b05a04cd085b71],
;   i64[0 x 3] => [0x7e43c773cc37b8c2, 0xa8d3da3b7bdd8de5, 0x3611266be9c8d517])
define void @difference(ptr %p, ptr %q, ptr %out) {
  %a = load i192, ptr %p, align 8
  %b = load i192, ptr %q, align 8
  %r = sub i192 %a, %b
  store i192 %r, ptr %out, align 8
  ret void
}

; run: @signed_minimum(i64[0xffffffffffffffff, 0xffffffffffffffff, 0xff],
;   i64[0x1, 0x0, 0x0],
;   i64[0 x 3] => [0xffffffffffffffff, 0xffffffffffffffff, 0xff])
; run: @signed_minimum(i64[0x0, 0x8000000000000000, 0x0],
;   i64[0x8000000000000000, 0x0, 0x0],
;   i64[0 x 3] => [0x8000000000000000, 0x0, 0x0])
; run: @signed_minimum(i64[0x8000000000000000, 0x0, 0x0],
;   i64[0x7, 0x0, 0x0],
;   i64[0 x 3] => [0x7, 0x0, 0x0])
define void @signed_minimum(ptr %p, ptr %q, ptr %out) {
  %a = load i136, ptr %p, align 8
  %b = load i136, ptr %q, align 8
  %less = icmp slt i136 %a, %b
  %r = select i1 %less, i136 %a, i136 %b
  store i136 %r, ptr %out, align 8
  ret void
}

; run: @orders(i64[0xffffffffffffffff, 0xffffffffffffffff, 0xff],
;   i64[0x1, 0x0, 0x0],
;   i64[0 x 3] => [0x1, 0x0, 0x0])
; run: @orders(i64[0x1, 0x1, 0x0],
;   i64[0x1, 0x1, 0x0],
;   i64[0 x 3] => [0xfffffffffffffffe, 0xffffffffffffffff, 0xff])
; run: @orders(i64[0x1, 0x1, 0x0],
;   i64[0x1, 0x2, 0x0],
;   i64[0 x 3] => [0x0, 0x0, 0x0])
define void @orders(ptr %p, ptr %q, ptr %out) {
  %a = load i136, ptr %p, align 8
  %b = load i136, ptr %q, align 8
  %at_least = icmp uge i136 %a, %b
  %same = icmp eq i136 %a, %b
  %low = zext i1 %at_least to i136
  %high = sext i1 %same to i136
  %r = xor i136 %low, %high
  store i136 %r, ptr %out, align 8
  ret void
}

; run: @variable_shl(i64[0x4164d8399f767c45, 0x5bc8fbbcbde5c099, 0xb0c11fdecb91ce37, 0xf1], 0,
;   i64[0 x 4] => [0x4164d8399f767c45, 0x5bc8fbbcbde5c099, 0xb0c11fdecb91ce37, 0xf1])
; run: @variable_shl(i64[0x4164d8399f767c45, 0x5bc8fbbcbde5c099, 0xb0c11fdecb91ce37, 0xf1], 13,
;   i64[0 x 4] => [0x9b0733eecf88a000, 0x1f7797bcb813282c, 0x23fbd97239c6eb79, 0x18])
; run: @variable_shl(i64[0x4164d8399f767c45, 0x5bc8fbbcbde5c099, 0xb0c11fdecb91ce37, 0xf1], 64,
;   i64[0 x 4] => [0x0, 0x4164d8399f767c45, 0x5bc8fbbcbde5c099, 0x37])
; run: @variable_shl(i64[0x4164d8399f767c45, 0x5bc8fbbcbde5c099, 0xb0c11fdecb91ce37, 0xf1], 150,
;   i64[0 x 4] => [0x0, 0x0, 0xe67dd9f11400000, 0x36])
; run: @variable_shl(i64[0x4164d8399f767c45, 0x5bc8fbbcbde5c099, 0xb0c11fdecb91ce37, 0xf1], 199,
;   i64[0 x 4] => [0x0, 0x0, 0x0, 0x80])
define void @variable_shl(ptr %p, i32 %n, ptr %out) {
  %a = load i200, ptr %p, align 8
  %amount = zext i32 %n to i200
  %r = shl i200 %a, %amount
  store i200 %r, ptr %out, align 8
  ret void
}

; run: @variable_lshr(i64[0xbd69fe29d76d4330, 0xec1d7da0a6eb8c9e, 0x76ce2ef87b0b125, 0xd7], 0,
;   i64[0 x 4] => [0xbd69fe29d76d4330, 0xec1d7da0a6eb8c9e, 0x76ce2ef87b0b125, 0xd7])
; run: @variable_lshr(i64[0xbd69fe29d76d4330, 0xec1d7da0a6eb8c9e, 0x76ce2ef87b0b125, 0xd7], 13,
;   i64[0 x 4] => [0x64f5eb4ff14ebb6a, 0x892f60ebed05375c, 0x6b83b67177c3d85, 0x0])
; run: @variable_lshr(i64[0xbd69fe29d76d4330, 0xec1d7da0a6eb8c9e, 0x76ce2ef87b0b125, 0xd7], 64,
;   i64[0 x 4] => [0xec1d7da0a6eb8c9e, 0x76ce2ef87b0b125, 0xd7, 0x0])
; run: @variable_lshr(i64[0xbd69fe29d76d4330, 0xec1d7da0a6eb8c9e, 0x76ce2ef87b0b125, 0xd7], 150,
;   i64[0 x 4] => [0x35c1db38bbe1e, 0x0, 0x0, 0x0])
; run: @variable_lshr(i64[0xbd69fe29d76d4330, 0xec1d7da0a6eb8c9e, 0x76ce2ef87b0b125, 0xd7], 199,
;   i64[0 x 4] => [0x1, 0x0, 0x0, 0x0])
define void @variable_lshr(ptr %p, i32 %n, ptr %out) {
  %a = load i200, ptr %p, align 8
  %amount = zext i32 %n to i200
  %r = lshr i200 %a, %amount
  store i200 %r, ptr %out, align 8
  ret void
}

; run: @variable_ashr(i64[0xc6a5387777330bdb, 0x3fc1ea36f17fd374, 0xd464138a6233255, 0xe6], 0,
;   i64[0 x 4] => [0xc6a5387777330bdb, 0x3fc1ea36f17fd374, 0xd464138a6233255, 0xe6])
; run: @variable_ashr(i64[0xc6a5387777330bdb, 0x3fc1ea36f17fd374, 0xd464138a6233255, 0xe6], 13,
;   i64[0 x 4] => [0x9ba63529c3bbb998, 0x92a9fe0f51b78bfe, 0xff306a3209c53119, 0xff])
; run: @variable_ashr(i64[0xc6a5387777330bdb, 0x3fc1ea36f17fd374, 0xd464138a6233255, 0xe6], 64,
;   i64[0 x 4] => [0x3fc1ea36f17fd374, 0xd464138a6233255, 0xffffffffffffffe6, 0xff])
; run: @variable_ashr(i64[0xc6a5387777330bdb, 0x3fc1ea36f17fd374, 0xd464138a6233255, 0xe6], 150,
;   i64[0 x 4] => [0xffff98351904e298, 0xffffffffffffffff, 0xffffffffffffffff, 0xff])
; run: @variable_ashr(i64[0xc6a5387777330bdb, 0x3fc1ea36f17fd374, 0xd464138a6233255, 0xe6], 199,
;   i64[0 x 4] => [0xffffffffffffffff, 0xffffffffffffffff, 0xffffffffffffffff, 0xff])
define void @variable_ashr(ptr %p, i32 %n, ptr %out) {
  %a = load i200, ptr %p, align 8
  %amount = zext i32 %n to i200
  %r = ashr i200 %a, %amount
  store i200 %r, ptr %out, align 8
  ret void
}

@table = global [2 x i136] [i136 37930958652038976924927231929420393965709, i136 -2]
@repeated = global [2 x i136] [i136 37930958652038976924927231929420393965709, i136 37930958652038976924927231929420393965709]

; run: @from_arrays(0, i64[0 x 3] => [0x39f621ec504ed11a, 0xf029d144be5bb2fe, 0xde])
; run: @from_arrays(1, i64[0 x 3] => [0x1cfb10f62827688b, 0x7814e8a25f2dd97f, 0x6f])
define void @from_arrays(i64 %index, ptr %out) {
  %p = getelementptr i136, ptr @table, i64 %index
  %q = getelementptr i136, ptr @repeated, i64 %index
  %a = load i136, ptr %p
  %b = load i136, ptr %q
  %r = add i136 %a, %b
  store i136 %r, ptr %out, align 8
  ret void
}
