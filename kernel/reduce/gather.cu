constexpr int kThreads = 256;

struct Args : Header {
  Span gathered, values, positions;
  i64 element_bytes;
};

template <class Unit> INLINE void copy_element(const Args& a, i64 to, i64 from) {
  const i64 units = a.element_bytes / sizeof(Unit);
  for (i64 k = 0; k < units; k++) a.gathered.as<Unit>()[to * units + k] = a.values.as<Unit>()[from * units + k];
}

PASS(gather, kThreads) {
  const Args a = launch.mine();
  const u64 misalignment = a.element_bytes | a.gathered.addr | a.values.addr;
  for (i64 i = i64(blockIdx.x) * kThreads + threadIdx.x; i < a.positions.len; i += i64(gridDim.x) * kThreads) {
    const int from = a.positions.as<int>()[i];
    if (from < 0 || from >= a.values.len) return a.fail(0, i);
    if (misalignment % 16 == 0) copy_element<uint4>(a, i, from);
    else if (misalignment % 4 == 0) copy_element<u32>(a, i, from);
    else copy_element<u8>(a, i, from);
  }
}
