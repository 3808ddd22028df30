// The functions that `test_checks.py` calls.
func.func @positive(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %holds = arith.cmpi sgt, %x, %zero : i32
  cf.assert %holds, "x must be positive"
  return %x : i32
}
func.func @add(%x: tensor<?xi64>, %y: tensor<?xi64>) -> tensor<?xi64> {
  %z = arith.addi %x, %y : tensor<?xi64>
  return %z : tensor<?xi64>
}
func.func @convolve(%x: memref<?xi64>, %w: memref<?xi64>, %y: memref<?xi64>) {
  linalg.conv_1d ins(%x, %w : memref<?xi64>, memref<?xi64>) outs(%y : memref<?xi64>)
  return
}
func.func @at(%x: tensor<?xi64>, %i: index) -> i64 {
  %element = tensor.extract %x[%i] : tensor<?xi64>
  return %element : i64
}
func.func @slice(%x: tensor<?xi64>, %i: index, %n: index) -> tensor<?xi64> {
  %y = tensor.extract_slice %x[%i] [%n] [1] : tensor<?xi64> to tensor<?xi64>
  return %y : tensor<?xi64>
}
func.func @pair(%x: tensor<?xi64>) -> tensor<2xi64> {
  %y = tensor.cast %x : tensor<?xi64> to tensor<2xi64>
  return %y : tensor<2xi64>
}
func.func @copy(%x: memref<?xi64>, %y: memref<?xi64>) {
  memref.copy %x, %y : memref<?xi64> to memref<?xi64>
  return
}
func.func @two(%x: memref<?xi64>, %i: index) -> i64 {
  %lanes = vector.load %x[%i] : memref<?xi64>, vector<2xi64>
  %sum = vector.reduction <add>, %lanes : vector<2xi64> into i64
  return %sum : i64
}
func.func @fill(%x: i64, %n: index) -> tensor<?xi64> {
  %y = tensor.splat %x[%n] : tensor<?xi64>
  return %y : tensor<?xi64>
}
func.func @divide(%x: tensor<?xi64>, %y: tensor<?xi64>) -> tensor<?xi64> {
  %z = arith.divsi %x, %y : tensor<?xi64>
  return %z : tensor<?xi64>
}
func.func @sum(%x: memref<?xi64>, %rows: index, %columns: index, %step: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %all = scf.for %i = %c0 to %rows step %c1 iter_args(%above = %zero) -> i64 {
    %start = arith.muli %i, %columns : index
    %row = scf.for %j = %c0 to %columns step %step iter_args(%left = %above) -> i64 {
      %at = arith.addi %start, %j : index
      %element = memref.load %x[%at] : memref<?xi64>
      %next = arith.addi %left, %element : i64
      scf.yield %next : i64
    }
    scf.yield %row : i64
  }
  return %all : i64
}
func.func @backwards(%x: memref<?xi64>, %n: index) -> i64 {
  %zero = arith.constant 0 : i64
  %all = affine.for %i = 0 to %n iter_args(%sum = %zero) -> i64 {
    %element = affine.load %x[3 - %i] : memref<?xi64>
    %next = arith.addi %sum, %element : i64
    affine.yield %next : i64
  }
  return %all : i64
}
func.func @masked(%x: memref<?xi64>, %n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %zeros = arith.constant dense<0> : vector<4xi64>
  %mask = vector.create_mask %n : vector<4xi1>
  %lanes = vector.maskedload %x[%c0], %mask, %zeros : memref<?xi64>, vector<4xi1>, vector<4xi64> into vector<4xi64>
  %sum = vector.reduction <add>, %lanes : vector<4xi64> into i64
  return %sum : i64
}
func.func @scatter(%x: memref<?xi64>, %at: i64) {
  %c0 = arith.constant 0 : index
  %all = arith.constant dense<true> : vector<2xi1>
  %places = vector.broadcast %at : i64 to vector<2xi64>
  vector.scatter %x[%c0] [%places], %all, %places : memref<?xi64>, vector<2xi64>, vector<2xi1>, vector<2xi64>
  return
}
func.func @transfer(%x: memref<?x?xi64>, %i: index) -> i64 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %lanes = vector.transfer_read %x[%i, %c0], %zero {in_bounds = [true, false]} : memref<?x?xi64>, vector<2x4xi64>
  %sum = vector.multi_reduction <add>, %lanes, %zero [0, 1] : vector<2x4xi64> to i64
  return %sum : i64
}
func.func @pairs(%x: tensor<?xi64>, %n: index) -> tensor<?x2xi64> {
  %y = tensor.expand_shape %x [[0, 1]] output_shape [%n, 2] : tensor<?xi64> into tensor<?x2xi64>
  return %y : tensor<?x2xi64>
}
func.func @reshape(%x: tensor<?xi64>, %shape: tensor<2xi64>) -> tensor<?x?xi64> {
  %y = tensor.reshape %x(%shape) : (tensor<?xi64>, tensor<2xi64>) -> tensor<?x?xi64>
  return %y : tensor<?x?xi64>
}
!any = memref<?x?xi64, strided<[?, ?], offset: ?>>
func.func @flat(%x: memref<?x?xi64>, %n: index) -> memref<?xi64, strided<[?], offset: ?>> {
  %part = memref.subview %x[0, 0] [2, %n] [1, 1] : memref<?x?xi64> to memref<2x?xi64, strided<[?, 1]>>
  %any = memref.cast %part : memref<2x?xi64, strided<[?, 1]>> to !any
  %y = memref.collapse_shape %any [[0, 1]] : !any into memref<?xi64, strided<[?], offset: ?>>
  return %y : memref<?xi64, strided<[?], offset: ?>>
}
func.func @row(%x: memref<*xi64>) -> memref<?xi64> {
  %y = memref.cast %x : memref<*xi64> to memref<?xi64>
  return %y : memref<?xi64>
}
func.func @size(%x: memref<*xi64>, %i: index) -> index {
  %size = memref.dim %x, %i : memref<*xi64>
  return %size : index
}
func.func @window(%x: memref<*xi64>, %n: index) -> memref<?xi64> {
  %y = memref.reinterpret_cast %x to offset: [0], sizes: [%n], strides: [1] : memref<*xi64> to memref<?xi64>
  return %y : memref<?xi64>
}
func.func @block(%x: memref<*xi64>, %n: index) -> memref<?xi64, strided<[1]>> {
  %block = memref.reinterpret_cast %x to offset: [0], sizes: [64], strides: [1] : memref<*xi64> to memref<64xi64>
  %y = memref.subview %block[0] [%n] [1] : memref<64xi64> to memref<?xi64, strided<[1]>>
  return %y : memref<?xi64, strided<[1]>>
}
func.func @scratch(%n: index, %i: index) -> index {
  %m = memref.alloca(%n) : memref<?xindex>
  memref.store %n, %m[%i] : memref<?xindex>
  %last = affine.load %m[symbol(%n) - 1] : memref<?xindex>
  return %last : index
}
func.func @depth(%n: i64) -> i64 {
  %one = arith.constant 1 : i64
  %is_last = arith.cmpi eq, %n, %one : i64
  cf.cond_br %is_last, ^end(%n : i64), ^deeper
^deeper:
  %less = arith.subi %n, %one : i64
  %below = call @depth(%less) : (i64) -> i64
  %more = arith.xori %below, %n : i64
  cf.br ^end(%more : i64)
^end(%result: i64):
  return %result : i64
}
func.func @share(%x: index, %n: index) -> index {
  %y = affine.apply affine_map<(x)[n] -> (x floordiv n)>(%x)[%n]
  return %y : index
}
// The rest can be shown to be safe before their loops, but not to fail.
func.func @triangle(%x: memref<?xi64>, %n: index) -> i64 {
  %zero = arith.constant 0 : i64
  %all = affine.for %i = 0 to %n iter_args(%above = %zero) -> i64 {
    %row = affine.for %j = 0 to affine_map<(i) -> (i)>(%i) iter_args(%left = %above) -> i64 {
      %element = affine.load %x[%i - %j] : memref<?xi64>
      %next = arith.addi %left, %element : i64
      affine.yield %next : i64
    }
    affine.yield %row : i64
  }
  return %all : i64
}
func.func @shifted(%x: memref<?xi64>, %y: memref<?xi64>, %first: i32, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %i = %c0 to %n step %c1 : i32 {
    %exists = arith.cmpi sge, %i, %first : i32
    scf.if %exists {
      %before = arith.subi %i, %c1 : i32
      %from = arith.index_cast %before : i32 to index
      %to = arith.index_cast %i : i32 to index
      %element = memref.load %x[%from] : memref<?xi64>
      memref.store %element, %y[%to] : memref<?xi64>
    }
  }
  return
}
#each = affine_map<(i) -> (i)>
func.func @look_up(%table: tensor<?xi64>, %keys: tensor<?xi64>) -> tensor<?xi64> {
  %y = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%keys : tensor<?xi64>) {
  ^bb0(%key: i64):
    %three = arith.constant 3 : i64
    %low = arith.andi %key, %three : i64
    %at = arith.index_cast %low : i64 to index
    %element = tensor.extract %table[%at] : tensor<?xi64>
    linalg.yield %element : i64
  } -> tensor<?xi64>
  return %y : tensor<?xi64>
}
func.func @folded_tail(%x: memref<?xi64>, %n: index) -> i64 {
  %zeros = arith.constant dense<0> : vector<4xi64>
  %all = affine.for %i = 0 to %n step 4 iter_args(%sums = %zeros) -> vector<4xi64> {
    %left = affine.min affine_map<(i)[n] -> (n - i, 4)>(%i)[%n]
    %mask = vector.create_mask %left : vector<4xi1>
    %lanes = vector.maskedload %x[%i], %mask, %zeros : memref<?xi64>, vector<4xi1>, vector<4xi64> into vector<4xi64>
    %next = arith.addi %sums, %lanes : vector<4xi64>
    affine.yield %next : vector<4xi64>
  }
  %sum = vector.reduction <add>, %all : vector<4xi64> into i64
  return %sum : i64
}
llvm.func @remainder(%x: i32, %y: i32) -> i32 {
  %z = llvm.urem %x, %y : i32
  llvm.return %z : i32
}
func.func @copy_any(%x: memref<*xi64>, %y: memref<?x?xi64>) -> memref<?x?xi64> {
  memref.copy %x, %y : memref<*xi64> to memref<?x?xi64>
  return %y : memref<?x?xi64>
}
