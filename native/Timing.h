// Rows of `--mlir-timing`.
#ifndef RUST_OPT_TIMING_H
#define RUST_OPT_TIMING_H

#include "mlir-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct RustOptTiming RustOptTiming;

// Starts and ends a row.
void rustOptStartTiming(RustOptTiming *timing, MlirStringRef name);
void rustOptStopTiming(RustOptTiming *timing);
bool rustOptIsTiming(RustOptTiming *timing);
// Adds a row below the last one, with this share of its time.
void rustOptAddTimingShare(RustOptTiming *timing, MlirStringRef name, double share);

#ifdef __cplusplus
}
#endif
#endif
