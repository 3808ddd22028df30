// compare: rtol 1e-4
// Sparse matrix times vector in CSR form, as the sparsifier vectorises it: masked gathers.
func.func @spmv_gather(%starts: memref<?xi32>, %columns: memref<?xi32>, %values: memref<?xf32>,
                       %x: memref<?xf32>, %y: memref<?xf32>) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant dense<0.0> : vector<4xf32>
  %no_column = arith.constant dense<0> : vector<4xi32>
  %rows = memref.dim %y, %c0 : memref<?xf32>
  scf.for %row = %c0 to %rows step %c1 {
    %next_row = arith.addi %row, %c1 : index
    %begin32 = memref.load %starts[%row] : memref<?xi32>
    %end32 = memref.load %starts[%next_row] : memref<?xi32>
    %begin = arith.index_castui %begin32 : i32 to index
    %end = arith.index_castui %end32 : i32 to index
    %sums = scf.for %k = %begin to %end step %c4 iter_args(%acc = %zero) -> vector<4xf32> {
      %left = affine.min affine_map<(k, end) -> (end - k, 4)>(%k, %end)
      %mask = vector.create_mask %left : vector<4xi1>
      %at = vector.maskedload %columns[%k], %mask, %no_column : memref<?xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
      %a = vector.maskedload %values[%k], %mask, %zero : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
      %b = vector.gather %x[%c0][%at], %mask, %zero : memref<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
      %ab = arith.mulf %a, %b fastmath<contract> : vector<4xf32>
      %sum = arith.addf %acc, %ab fastmath<contract> : vector<4xf32>
      %kept = arith.select %mask, %sum, %acc : vector<4xi1>, vector<4xf32>
      scf.yield %kept : vector<4xf32>
    }
    %total = vector.reduction <add>, %sums fastmath<reassoc> : vector<4xf32> into f32
    memref.store %total, %y[%row] : memref<?xf32>
  }
  return
}
