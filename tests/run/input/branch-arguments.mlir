// A terminator may reach one block twice, with different arguments.

// run: @either(1, 2) -> 1
// run: @either(5, 2) -> 2
func.func @either(%a: i32, %b: i32) -> i32 {
  %less = arith.cmpi slt, %a, %b : i32
  cf.cond_br %less, ^done(%a : i32), ^done(%b : i32)
^done(%r: i32):
  return %r : i32
}

// run: @cases(1, 10, 20) -> 10
// run: @cases(2, 10, 20) -> 20
// run: @cases(3, 10, 20) -> 10
// run: @cases(4, 10, 20) -> 4
func.func @cases(%x: i32, %a: i32, %b: i32) -> i32 {
  cf.switch %x : i32, [
    default: ^done(%x : i32),
    1: ^done(%a : i32),
    2: ^done(%b : i32),
    3: ^done(%a : i32)
  ]
^done(%r: i32):
  return %r : i32
}
