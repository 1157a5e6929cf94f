"""Writes the fixtures in this folder with ROOT and pyarrow: python make.py

Every column follows one rule, which the tests repeat. Entry i of a list has i % 4 values, and
value j is made from n = (7 * i + 3 * j) % 101: n % 2 for a bool, n - 50 for a signed integer, the
type's largest value less n for an unsigned one, and n / 4 - 12 for a float.

Two more files, of one column i, are not written here. ROOT 6.40 left never_closed.root after an
AutoSave of 1000 entries, and gave empty_folder.root a folder with no list of keys.
"""

import os

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import ROOT

os.chdir(os.path.dirname(os.path.abspath(__file__)))
ENTRIES = 300

ROOT.gInterpreter.Declare(r"""
#include <ROOT/RVec.hxx>
#include <ROOT/TIOFeatures.hxx>
template <class T> T value(int i, int j) {
  const int n = (7 * i + 3 * j) % 101;
  if constexpr (std::is_same_v<T, bool>) return n % 2;
  else if constexpr (std::is_floating_point_v<T>) return n / 4.0 - 12;
  else if constexpr (std::is_unsigned_v<T>) return std::numeric_limits<T>::max() - n;
  else return n - 50;
}

struct Filler {
  TTree* tree;
  std::vector<std::function<void(int)>> setters;

  template <class T> void leaf(std::string name, std::string shape, char code) {
    T* data = new T[4];
    tree->Branch(name.c_str(), data, (name + shape + "/" + code).c_str(), 600);
    setters.push_back([=](int i) { for (int j = 0; j < 4; j++) data[j] = value<T>(i, j); });
  }
  template <class V> void vector(std::string name) {
    V* data = new V;
    tree->Branch(name.c_str(), data, 2000);
    setters.push_back([=](int i) {
      data->clear();
      for (int j = 0; j < i % 4; j++) data->push_back(value<typename V::value_type>(i, j));
    });
  }
  template <class T> void both(std::string name, char code) {
    leaf<T>(name, "", code);
    leaf<T>(name + "_list", "[n]", code);
  }
};

// With everything, the last baskets stay in the tree's own record.
void write(const char* path, int compression, int entries, bool everything, bool noOffsets) {
  TFile file(path, "RECREATE", "", compression);
  if (everything) file.mkdir("analysis")->cd();
  TTree tree("events", "");
  ROOT::TIOFeatures features;
  if (noOffsets) features.Set(ROOT::Experimental::EIOFeatures::kGenerateOffsetMap);
  tree.SetIOFeatures(features);
  Filler f{&tree};
  int n;
  tree.Branch("n", &n, "n/I", 500);
  f.both<float>("float32", 'F');
  f.both<Long64_t>("int64", 'L');
  f.vector<std::vector<double>>("float64_vector");
  struct { double a; int b; } pair;
  char label[] = "text";
  std::vector<std::string> names;
  if (everything) {
    f.both<bool>("bool", 'O');
    f.both<signed char>("int8", 'B');
    f.both<unsigned char>("uint8", 'b');
    f.both<short>("int16", 'S');
    f.both<unsigned short>("uint16", 's');
    f.both<int>("int32", 'I');
    f.both<unsigned>("uint32", 'i');
    f.both<ULong64_t>("uint64", 'l');
    f.both<double>("float64", 'D');
    f.leaf<float>("float32_three", "[3]", 'F');
    f.leaf<float>("bad_matrix", "[2][2]", 'F');
    f.vector<std::vector<bool>>("bool_vector");
    f.vector<std::vector<unsigned short>>("uint16_vector");
    f.vector<ROOT::RVec<float>>("float32_rvec");
    tree.Branch("pair", &pair, "float64/D:int32/I");
    tree.Branch("bad_text", label, "bad_text/C");
    tree.Branch("bad_names", &names);
  }
  for (int i = 0; i < entries; i++) {
    n = i % 4;
    pair = {value<double>(i, 0), value<int>(i, 0)};
    for (auto& set : f.setters) set(i);
    tree.Fill();
  }
  if (everything) gDirectory->WriteTObject(&tree);
  else tree.Write();
}
""")

ROOT.write("types.root", 101, ENTRIES, True, False)
ROOT.write("no_offsets.root", 101, ENTRIES, False, True)
for name, setting in dict(zlib=101, lzma=209, lz4=404, zstd=505, plain=0).items():
    ROOT.write(f"{name}.root", setting, ENTRIES, False, False)


def value(kind, i, j):
    n = (7 * i + 3 * j) % 101
    if kind == "bool":
        return n % 2 == 1
    if kind.startswith("float"):
        return n / 4 - 12
    return int(np.iinfo(kind).max) - n if kind.startswith("u") else n - 50


def table(*kinds):
    columns = {}
    for kind in kinds:
        element = pa.from_numpy_dtype(np.dtype(kind))
        lists = [[value(kind, i, j) for j in range(i % 4)] for i in range(ENTRIES)]
        columns[kind] = pa.array([value(kind, i, 0) for i in range(ENTRIES)], element)
        columns[kind + "_list"] = pa.array(lists, pa.list_(element))
    return pa.table(columns)


def parquet(name, data, **options):
    pq.write_table(data, name + ".parquet", row_group_size=170, data_page_size=1, write_batch_size=70,
                   write_statistics=False, store_schema=False, **options)


every = table("bool", *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)), "float32", "float64")
objects = [[{"int16": value("int16", i, j), "float64": value("float64", i, j)} for j in range(i % 4)] for i in range(ENTRIES)]
fields = pa.struct([("int16", pa.int16()), ("float64", pa.float64())])
every = every.append_column("object", pa.array(objects, pa.list_(fields)))
every = every.append_column("bad_text", pa.array(["text"] * ENTRIES))
every = every.append_column("bad_nested", pa.array([[[1.0]]] * ENTRIES))
every = every.append_column("bad_time", pa.array([0] * ENTRIES, pa.timestamp("ms")))
parquet("types", every)
few = table("bool", "int64", "float32")
for codec in "zstd", "gzip", "brotli", "lz4":
    parquet(codec, few, compression=codec, use_dictionary=False, write_page_checksum=True)
parquet("version2", few, data_page_version="2.0", use_dictionary=False, column_encoding={
    "int64": "DELTA_BINARY_PACKED", "int64_list.list.element": "DELTA_BINARY_PACKED",
    "float32": "BYTE_STREAM_SPLIT", "float32_list.list.element": "BYTE_STREAM_SPLIT"})
parquet("nulls", pa.table({"flat": [1.0, None, 3.0], "list": [[1.0], [], None], "element": [[1.0, None], [], []]}))
