// Deflates and inflates at each level and strategy, in one piece and in many.

#include <unistd.h>

#include "sample.h"
#include "zlib.h"

// Feeds a stream in small pieces. Returns the status that stopped it.
static int pump(z_stream *stream, int (*step)(z_streamp, int), char *from, size_t size, char *to, size_t room) {
  stream->next_in = (Bytef *)from;
  stream->next_out = (Bytef *)to;
  for (;;) {
    size_t left = size - stream->total_in, space = room - stream->total_out;
    size_t input = 1 + random_below(3000), output = 1 + random_below(3000);
    stream->avail_in = input < left ? input : left;
    stream->avail_out = output < space ? output : space;
    int status = step(stream, left ? Z_NO_FLUSH : Z_FINISH);
    if (status != Z_OK && (status != Z_BUF_ERROR || !left || !space))
      return status;
  }
}

int main(void) {
  make_sample();
  uLong crc = crc32(0, (Bytef *)plain + 1, SIZE - 1), adler = adler32(1, (Bytef *)plain, SIZE);
  printf("%lx %lx %lx %lx\n", crc, adler, crc32_combine(crc, crc, SIZE), adler32_combine(adler, adler, SIZE));

  uLongf size;
  for (int level = 0; level <= 9; level++) {
    uLongf unpacked_size = SIZE;
    size = ROOM;
    CHECK(compress2((Bytef *)packed, &size, (Bytef *)plain, SIZE, level) == Z_OK);
    CHECK(uncompress((Bytef *)unpacked, &unpacked_size, (Bytef *)packed, size) == Z_OK);
    report("level", level, size);
  }
  for (int damage = 0; damage < 20; damage++) {
    z_stream in = {0};
    int at = random_below(damage < 15 ? 60 : size);
    packed[at] ^= 0x14;
    CHECK(inflateInit(&in) == Z_OK);
    int status = pump(&in, inflate, packed, size, unpacked, SIZE);
    printf("damaged: %d after %lu, %s\n", status, in.total_out, in.msg ? in.msg : "no message");
    inflateEnd(&in);
    packed[at] ^= 0x14;
  }
  for (int strategy = Z_DEFAULT_STRATEGY; strategy <= Z_FIXED; strategy++) {
    z_stream out = {0}, in = {0};
    int window = (int[]){31, -15, 9, 28, -11}[strategy];
    CHECK(deflateInit2(&out, 6, Z_DEFLATED, window, 9 - 2 * strategy, strategy) == Z_OK);
    CHECK(pump(&out, deflate, plain, SIZE, packed, ROOM) == Z_STREAM_END);
    CHECK(inflateInit2(&in, window) == Z_OK);
    CHECK(pump(&in, inflate, packed, out.total_out, unpacked, SIZE) == Z_STREAM_END);
    report("strategy", strategy, out.total_out);
    CHECK(deflateEnd(&out) == Z_OK && inflateEnd(&in) == Z_OK);
  }

  int descriptor = fileno(tmpfile());
  gzFile file = gzdopen(dup(descriptor), "wb7");
  CHECK(gzprintf(file, "%s %d %.2f\n", "heading", 7, 0.5) > 0 && gzwrite(file, plain, SIZE) == SIZE);
  CHECK(gzclose(file) == Z_OK && lseek(descriptor, 0, SEEK_SET) == 0);
  size = pread(descriptor, packed, ROOM, 0);
  file = gzdopen(descriptor, "rb");
  fputs(gzgets(file, unpacked, 99), stdout);
  CHECK(gzread(file, unpacked, SIZE) == SIZE && gzgetc(file) == -1 && gzclose(file) == Z_OK);
  report("file", 7, size);
}
