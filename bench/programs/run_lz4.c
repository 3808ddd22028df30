// Packs and unpacks blocks, streams and frames.

#include "lz4.h"
#include "lz4frame.h"
#include "lz4hc.h"
#include "sample.h"
#include "xxhash.h"

static void stream(int level) {
  enum { BLOCK = SIZE / 30 };
  LZ4_stream_t *fast = LZ4_createStream();
  LZ4_streamHC_t *high = LZ4_createStreamHC();
  LZ4_streamDecode_t *decoder = LZ4_createStreamDecode();
  LZ4_resetStreamHC_fast(high, level);
  int total = 0;
  for (int at = 0; at < SIZE; at += BLOCK) {
    char *block = packed + total;
    int size = level ? LZ4_compress_HC_continue(high, plain + at, block, BLOCK, ROOM - total)
                     : LZ4_compress_fast_continue(fast, plain + at, block, BLOCK, ROOM - total, 1);
    CHECK(LZ4_decompress_safe_continue(decoder, block, unpacked + at, size, BLOCK) == BLOCK);
    total += size;
  }
  report("stream", level, total);
}

static void frame(int level) {
  LZ4F_preferences_t preferences = {
      .frameInfo = {.blockMode = level % 2, .contentChecksumFlag = 1, .blockChecksumFlag = 1},
      .compressionLevel = level};
  size_t size = LZ4F_compressFrame(packed, ROOM, plain, SIZE, &preferences);
  LZ4F_dctx *context;
  CHECK(!LZ4F_isError(size) && !LZ4F_createDecompressionContext(&context, LZ4F_VERSION));
  for (size_t read = 0, written = 0, wanted = 1; wanted;) {
    size_t input = 1 + random_below(5000), output = SIZE - written;
    wanted = LZ4F_decompress(context, unpacked + written, &output, packed + read, &input, NULL);
    CHECK(!LZ4F_isError(wanted));
    read += input;
    written += output;
  }
  report("frame", level, size);
}

int main(void) {
  make_sample();
  for (int size = 0; size < SIZE; size = 3 * size + 1)
    printf("%08x %016llx\n", XXH32(plain + 1, size, 7), XXH64(plain + 1, size, 7));
  int size;
  for (int level = -3; level <= LZ4HC_CLEVEL_MAX; level++) {
    size = level > 0 ? LZ4_compress_HC(plain, packed, SIZE, ROOM, level)
                     : LZ4_compress_fast(plain, packed, SIZE, ROOM, 1 - 4 * level);
    CHECK(LZ4_decompress_safe(packed, unpacked, size, SIZE) == SIZE);
    report("block", level, size);
  }
  printf("partial: %d\n", LZ4_decompress_safe_partial(packed, unpacked, size, 777, SIZE));
  for (int damage = 0; damage < 20; damage++) {
    packed[random_below(size)] ^= 0x94;
    printf("damaged: %d\n", LZ4_decompress_safe(packed, unpacked, size, SIZE));
  }
  for (int level = 0; level <= 10; level += 5) {
    stream(level);
    frame(level);
  }
}
