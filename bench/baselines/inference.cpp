// Scores rows on one thread with XGBoost or ONNX Runtime, through their own C and C++ interfaces, and prints
// the rows per second. bench/inference.py builds and runs it.
//
//   inference MODEL.json|MODEL.ubj FEATURES.f32   all the file's rows as one batch, predicted in place
//   inference MODEL.onnx ROWS                     that many rows a call, into tensors that are made once
#include <onnxruntime_cxx_api.h>
#include <xgboost/c_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

// Repeats a call for a second, after one to warm up.
template <class Call> double calls_per_second(Call call) {
  call();
  const auto start = std::chrono::steady_clock::now();
  for (long calls = 1;; calls++) {
    call();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (seconds > 1) return calls / seconds;
  }
}

void check(int status) {
  if (status != 0) throw std::runtime_error(XGBGetLastError());
}

double xgboost(const char* model, const char* file) {
  BoosterHandle booster;
  bst_ulong features;
  check(XGBoosterCreate(nullptr, 0, &booster));
  check(XGBoosterLoadModel(booster, model));
  check(XGBoosterSetParam(booster, "nthread", "1"));
  check(XGBoosterGetNumFeature(booster, &features));
  std::vector<float> values(std::filesystem::file_size(file) / sizeof(float));
  std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(float));
  const size_t rows = values.size() / features;
  const std::string array = R"({"version": 3, "typestr": "<f4", "data": [)" + std::to_string(reinterpret_cast<size_t>(values.data())) +
                            R"(, true], "shape": [)" + std::to_string(rows) + ", " + std::to_string(features) + "]}";
  const char* config = R"({"type": 0, "training": false, "iteration_begin": 0, "iteration_end": 0, "strict_shape": false, "missing": NaN, "cache_id": 0})";
  return rows * calls_per_second([&] {
           const bst_ulong* shape;
           bst_ulong rank;
           const float* scores;
           check(XGBoosterPredictFromDense(booster, array.c_str(), config, nullptr, &shape, &rank, &scores));
         });
}

double onnxruntime(const char* model, int rows) {
  Ort::Env environment;
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1).SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  Ort::Session session(environment, model, options);
  Ort::AllocatorWithDefaultOptions allocator;
  const auto tensor = [&](const Ort::TypeInfo& type) {
    auto shape = type.GetTensorTypeAndShapeInfo().GetShape();
    shape[0] = rows;
    return Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size());
  };
  std::mt19937 random;
  std::normal_distribution<float> normal;
  const auto input_names = session.GetInputNames(), output_names = session.GetOutputNames();
  std::vector<const char*> names;
  std::vector<Ort::Value> inputs;
  for (const auto& name : input_names) {
    auto& input = inputs.emplace_back(tensor(session.GetInputTypeInfo(names.size())));
    std::generate_n(input.GetTensorMutableData<float>(), input.GetTensorTypeAndShapeInfo().GetElementCount(), [&] { return name == "mask" ? 1 : normal(random); });
    names.push_back(name.c_str());
  }
  auto output = tensor(session.GetOutputTypeInfo(0));
  const char* output_name = output_names[0].c_str();
  const Ort::RunOptions run;
  return rows * calls_per_second([&] { session.Run(run, names.data(), inputs.data(), inputs.size(), &output_name, &output, 1); });
}

int main(int argc, char** argv) {
  if (argc != 3) return std::puts("usage: inference MODEL FEATURES.f32|ROWS"), 2;
  const bool onnx = std::filesystem::path(argv[1]).extension() == ".onnx";
  std::printf("%.0f rows/s\n", onnx ? onnxruntime(argv[1], std::stoi(argv[2])) : xgboost(argv[1], argv[2]));
}
