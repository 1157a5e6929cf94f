package launch

import (
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
)

// maxMoveBytes is the size up to which copies and fills are gathered into one launch of the move
// kernel. Each call to the driver costs microseconds; larger ones are worth a copy engine.
const maxMoveBytes = 1 << 20

// move is a copy of a whole buffer or, without src, a fill.
type move struct {
	dst, src gpu.Addr
	bytes    int64
	value    byte

	host     []byte
	staging  gpu.Block // stands in for host
	pageable bool
}

// gathered reports whether the move kernel can do it. Both ends are then pool blocks, which are
// aligned and padded to 16 bytes.
func (m *move) gathered() bool { return m.bytes <= maxMoveBytes && !m.pageable }

func (m *move) op(label string) gpu.Op {
	if m.src == 0 {
		return gpu.Op{Kind: gpu.OpFill, Dst: m.dst, Bytes: m.bytes, Value: m.value}
	}
	return gpu.Op{Kind: gpu.OpCopy, Dst: m.dst, Src: m.src, Bytes: m.bytes, Keep: unsafe.Pointer(unsafe.SliceData(m.host)), Label: label}
}

// finish ends a move, first copying its staging block to the host memory if deliver is set.
func (m *move) finish(deliver bool) {
	if deliver && m.staging.Pool() != nil {
		copy(m.host, m.staging.Addr.Bytes(len(m.host)))
	}
	m.staging.Release()
	*m = move{}
}

// moveEntry is a move as the kernel sees it. Lengths are in words of 16 bytes.
type moveEntry struct {
	dst, src gpu.Addr
	words    int64
	value    uint64
}

func (m *move) entry() moveEntry {
	return moveEntry{m.dst, m.src, (m.bytes + 15) / 16, uint64(m.value)}
}

var moveProgram = gpu.Program{
	Name: "athrun.move",
	CUDA: `
struct __align__(16) Move { uint4* dst; const uint4* src; long long words; unsigned long long value; };

extern "C" __global__ void athrun_move(const Move* table) {
  __shared__ Move m;
  if (threadIdx.x == 0) m = table[blockIdx.y];
  __syncthreads();
  const unsigned v = (unsigned)m.value * 0x01010101u;
  for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < m.words; i += gridDim.x * blockDim.x)
    m.dst[i] = m.src ? m.src[i] : make_uint4(v, v, v, v);
}
`,
	Entries: []gpu.Entry{{Name: "athrun_move", Host: hostMove}},
}

func hostMove(grid [3]int, params []byte) {
	for _, m := range entriesAt[moveEntry](addrIn(params), grid[1]) {
		dst := m.dst.Bytes(int(m.words * 16))
		if m.src == 0 {
			gpu.Fill(dst, byte(m.value))
		} else {
			copy(dst, m.src.Bytes(len(dst)))
		}
	}
}

func entriesAt[T any](addr gpu.Addr, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&addr.Bytes(1)[0])), n)
}
