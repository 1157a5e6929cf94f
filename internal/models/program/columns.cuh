constexpr int kThreads = 256, kColumns = 16;

struct Args : Header {
  Span rows, columns[kColumns];
  int places[kColumns];
  i64 width;
};

PASS(set_columns, kThreads) {
  const Args& a = launch.table ? launch.table[blockIdx.y].args : launch.only.args;
  const i64 row = (i64(blockIdx.x) * kThreads + threadIdx.x) / kColumns;
  const int c = threadIdx.x % kColumns;
  if (a.skip != 0 && row < a.columns[c].len) a.rows.as<float>()[row * a.width + a.places[c]] = a.columns[c].as<float>()[row];
}
