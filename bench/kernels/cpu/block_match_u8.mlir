// compare: exact
// Motion search: the sum of absolute differences of a 16x16 u8 block at each offset, and the best.
func.func @block_match_u8(%block: memref<16x16xi8>, %frame: memref<?x?xi8>, %costs: memref<8x8xi32>)
    -> i32 attributes {llvm.emit_c_interface} {
  %zero = arith.constant dense<0> : vector<16xi16>
  %worst = arith.constant -1 : i32
  %best = affine.for %dy = 0 to 8 iter_args(%outer = %worst) -> i32 {
    %row_best = affine.for %dx = 0 to 8 iter_args(%so_far = %outer) -> i32 {
      %sums = affine.for %y = 0 to 16 iter_args(%acc = %zero) -> vector<16xi16> {
        %a = affine.vector_load %block[%y, 0] : memref<16x16xi8>, vector<16xi8>
        %b = affine.vector_load %frame[%y + %dy, %dx] : memref<?x?xi8>, vector<16xi8>
        %wide_a = arith.extui %a : vector<16xi8> to vector<16xi16>
        %wide_b = arith.extui %b : vector<16xi8> to vector<16xi16>
        %difference = arith.subi %wide_a, %wide_b : vector<16xi16>
        %distance = math.absi %difference : vector<16xi16>
        %sum = arith.addi %acc, %distance : vector<16xi16>
        affine.yield %sum : vector<16xi16>
      }
      %wide = arith.extui %sums : vector<16xi16> to vector<16xi32>
      %cost = vector.reduction <add>, %wide : vector<16xi32> into i32
      affine.store %cost, %costs[%dy, %dx] : memref<8x8xi32>
      %lower = arith.minui %so_far, %cost : i32
      affine.yield %lower : i32
    }
    affine.yield %row_best : i32
  }
  return %best : i32
}
