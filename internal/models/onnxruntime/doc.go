// Package onnxruntime runs the models that the kernels cannot, with the library ONNX Runtime, which it loads
// when first asked. A call has the rows of one event and uses only the caller's thread, so a score cannot
// depend on which other events are in flight.
package onnxruntime

// Variable is the environment variable that has the library's path.
const Variable = "ATHRUN_ONNXRUNTIME"
