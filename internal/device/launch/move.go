package launch

import (
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
)

// maxMoveBytes is the size up to which copies and fills are gathered into one launch of the move
// kernel. Each call to the driver costs microseconds; larger ones are worth a copy engine.
const maxMoveBytes = 1 << 20

// wordBytes is how much a thread of the move kernel copies at once.
const wordBytes = 16

// move is a copy of a range of a buffer or, without src, a fill.
type move struct {
	dst, src gpu.Addr
	bytes    int64
	value    byte

	host     []byte
	staging  gpu.Block // stands in for host
	pageable bool
}

// gathered reports whether the move kernel can do it. Both ends are then equally far from the start
// of a word.
func (m *move) gathered() bool { return m.bytes <= maxMoveBytes && !m.pageable }

func (m *move) op(label string) gpu.Op {
	if m.src == 0 {
		return gpu.Op{Kind: gpu.OpFill, Dst: m.dst, Bytes: m.bytes, Value: m.value}
	}
	return gpu.Op{Kind: gpu.OpCopy, Dst: m.dst, Src: m.src, Bytes: m.bytes, Keep: unsafe.Pointer(unsafe.SliceData(m.host)), Label: label}
}

// finish ends a move, first copying its staging block to the host memory if deliver is set.
func (m *move) finish(deliver bool) {
	if m.staging.Pool() == nil {
		return
	}
	if deliver {
		copy(m.host, m.dst.Bytes(len(m.host)))
	}
	m.staging.Release()
}

// moveEntry is a move as the kernel sees it.
type moveEntry struct {
	dst, src gpu.Addr
	bytes    int64
	value    uint64
}

func (m *move) entry() moveEntry { return moveEntry{m.dst, m.src, m.bytes, uint64(m.value)} }

var moveProgram = gpu.Program{
	Name: "athrun.move",
	CUDA: `
struct __align__(16) Move { char* dst; const char* src; long long bytes; unsigned long long value; };

extern "C" __global__ void athrun_move(const Move* table) {
  __shared__ Move m;
  if (threadIdx.x == 0) m = table[blockIdx.y];
  __syncthreads();
  const long long head = min(m.bytes, (long long)(-(unsigned long long)m.dst % 16));
  const long long words = (m.bytes - head) / 16, tail = head + 16 * words;
  const long long first = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x;
  if (first < head) m.dst[first] = m.src ? m.src[first] : (char)m.value;
  if (tail + first < m.bytes) m.dst[tail + first] = m.src ? m.src[tail + first] : (char)m.value;

  // All of a thread's loads are under way before its first store, as each may take a trip over the bus.
  const unsigned v = (unsigned)m.value * 0x01010101u;
  for (long long i = first; i < words; i += 4 * stride) {
    uint4 word[4];
#pragma unroll
    for (int j = 0; j < 4; j++)
      word[j] = m.src && i + j * stride < words ? ((const uint4*)(m.src + head))[i + j * stride] : make_uint4(v, v, v, v);
#pragma unroll
    for (int j = 0; j < 4; j++)
      if (i + j * stride < words) ((uint4*)(m.dst + head))[i + j * stride] = word[j];
  }
}
`,
	Entries: []gpu.Entry{{Name: "athrun_move", Host: hostMove}},
}

func hostMove(grid [3]int, params []byte) {
	for _, m := range entriesAt[moveEntry](addrIn(params), grid[1]) {
		dst := m.dst.Bytes(int(m.bytes))
		switch {
		case m.src == 0:
			gpu.Fill(dst, byte(m.value))
		case (m.dst^m.src)%wordBytes != 0:
			panic("a misaligned address") // as on a GPU
		default:
			copy(dst, m.src.Bytes(len(dst)))
		}
	}
}

func entriesAt[T any](addr gpu.Addr, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&addr.Bytes(1)[0])), n)
}
