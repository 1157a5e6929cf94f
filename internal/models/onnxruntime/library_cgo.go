//go:build cgo

package onnxruntime

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/athrun/athrun/internal/models/onnx"
)

// loading guards the binding's one environment, which lasts as long as the process.
var loading sync.Mutex

func load() error {
	loading.Lock()
	defer loading.Unlock()
	if ort.IsInitialized() {
		return nil
	}
	ort.SetSharedLibraryPath(cmp.Or(os.Getenv(Variable), "libonnxruntime.so"))
	// Errors come back from the calls, so the library need not print them.
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return AbsentError(fmt.Sprintf("Install version 1.22 or later, as with 'micromamba create -p DIR -c conda-forge onnxruntime-cpp', "+
			"and set %s=DIR/lib/libonnxruntime.so (%v)", Variable, err))
	}
	return ort.DisableTelemetry()
}

// session is a model within the library. It is freed with the garbage.
type session struct {
	loaded  *ort.DynamicAdvancedSession
	outputs int
}

func newSession(contents []byte, inputs, outputs []string) (*session, error) {
	if err := load(); err != nil {
		return nil, err
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer func() { _ = options.Destroy() }()
	if err := errors.Join(options.SetIntraOpNumThreads(1), options.SetInterOpNumThreads(1)); err != nil {
		return nil, err
	}
	loaded, err := ort.NewDynamicAdvancedSessionWithONNXData(contents, inputs, outputs, options)
	if err != nil {
		return nil, fmt.Errorf("ONNX Runtime refuses it: %w", err)
	}
	s := &session{loaded, len(outputs)}
	runtime.AddCleanup(s, func(loaded *ort.DynamicAdvancedSession) { _ = loaded.Destroy() }, loaded)
	return s, nil
}

func (s *session) run(inputs []tensor) ([]tensor, error) {
	defer runtime.KeepAlive(s)
	var values []ort.Value
	defer func() {
		for _, v := range values {
			_ = v.Destroy()
		}
	}()
	for _, in := range inputs {
		v, err := converters[in.element].give(in)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	results := make([]ort.Value, s.outputs)
	if err := s.loaded.Run(values, results); err != nil {
		return nil, fmt.Errorf("ONNX Runtime: %w", err)
	}
	values = append(values, results...)
	outputs := make([]tensor, s.outputs)
	for i, v := range results {
		out := &outputs[i]
		for _, length := range v.GetShape()[1:] { // onnx.Model.Wrapped has added an axis
			out.dims = append(out.dims, int(length))
		}
		converter, ok := converters[onnx.Element(v.DataType())]
		if !ok {
			return nil, errors.New("an output is not of the type that the model declares")
		}
		out.numbers = converter.take(v)
	}
	return outputs, nil
}

// converter leads from float32 to the library's tensors of one type, and back.
type converter struct {
	give func(tensor) (ort.Value, error)
	take func(ort.Value) []float32
}

var converters = map[onnx.Element]converter{
	onnx.Float32: numeric[float32](),
	onnx.Float64: numeric[float64](),
	onnx.Uint8:   numeric[uint8](),
	onnx.Int8:    numeric[int8](),
	onnx.Uint16:  numeric[uint16](),
	onnx.Int16:   numeric[int16](),
	onnx.Int32:   numeric[int32](),
	onnx.Int64:   numeric[int64](),
	onnx.Bool: converting(func(x float32) bool { return x != 0 }, func(set bool) (x float32) {
		if set {
			x = 1
		}
		return x
	}),
}

func numeric[T ort.FloatData | ort.IntData]() converter {
	return converting(func(x float32) T { return T(x) }, func(x T) float32 { return float32(x) })
}

func converting[T ort.TensorData](to func(float32) T, from func(T) float32) converter {
	give := func(t tensor) (ort.Value, error) {
		data := converted(t.numbers, to)
		if len(t.dims) == 0 {
			return ort.NewScalar(data[0])
		}
		return ort.NewTensor(converted(t.dims, func(length int) int64 { return int64(length) }), data)
	}
	return converter{give, func(v ort.Value) []float32 { return converted(v.(*ort.Tensor[T]).GetData(), from) }}
}

func converted[From, To any](values []From, convert func(From) To) []To {
	if same, ok := any(values).([]To); ok {
		return same
	}
	result := make([]To, len(values))
	for i, x := range values {
		result[i] = convert(x)
	}
	return result
}
