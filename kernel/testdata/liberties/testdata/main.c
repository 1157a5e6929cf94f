// Runs the kernels on N+1 pairs of floats from standard input, in each vector width up to the
// argument. Exits with 3 if the self-test refuses the compiler.
#include <stdio.h>

#include "kernels_gen.h"

enum { N = 4096 };
static f32 in[N + 1][2], out[N][2];

int main(int argc, char **argv) {
  const int widest = argv[1][0] - '0';
  if (!exact(widest)) return 3;
  if (fread(in, sizeof in, 1, stdin) != 1) return 1;
  block_arithmetic block = {N, 1, 0, {0, N}, {0, N + 1}};
  block_complexProduct other = {N, 1, 0, {0, N}, {0, N + 1}};
  record outcome = {0};
  for (int wide = 0; wide <= widest; wide++) {
    if (cpu_arithmetic(wide, (char *)&block, (char *)&outcome, (char *)out, (char *)in)) return 1;
    fwrite(out, sizeof out, 1, stdout);
    if (cpu_complexProduct(wide, (char *)&other, (char *)&outcome, (char *)out, (char *)in)) return 1;
    fwrite(out, sizeof out, 1, stdout);
  }
  return 0;
}
