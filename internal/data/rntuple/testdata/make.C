// Makes the files in this folder with ROOT 6.40: root -l -b -q make.C
//
// Every value follows from number(entry, position). rules_test.go says the same in Go.
#include <ROOT/RField.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriteOptions.hxx>
#include <ROOT/RNTupleWriter.hxx>

using Column = ROOT::ENTupleColumnType;
using Fills = std::vector<std::function<void(ROOT::REntry&, int)>>;
constexpr int kEntries = 300;

int number(int i, int j = 0) { return (7 * i + 3 * j) % 101 - 50; }
std::string text(int i, int j = 0) { return std::string(i % 3, 'x') + (j % 2 ? "é" : "") + (i % 5 ? std::to_string(number(i, j)) : ""); }

// sized fills every byte of a type. Unsigned numbers wrap round.
template <class T>
T sized(int i) {
  if constexpr (std::is_floating_point_v<T>) return number(i) / 4.0;
  else return T(number(i) * (std::int64_t(0x0102030405060708) >> (64 - 8 * sizeof(T))));
}

std::vector<float> floats(int i) {
  std::vector<float> all;
  for (int j = 0; j < (i == 77 ? 700 : i % 4); j++) all.push_back(number(i, j) / 4.0);
  return all;
}

struct Base { int id; float x; };
struct Hit : Base { float x; std::vector<std::string> tags; };
struct Nothing {};
enum class Colour : short { kRed = -50 };

template <class T, class Model, class Rule>
void add(Model& model, Fills& fills, const std::string& name, Rule rule, std::function<void(ROOT::RField<T>&)> tune = nullptr) {
  auto field = std::make_unique<ROOT::RField<T>>(name);
  if (tune) tune(*field);
  model.AddField(std::move(field));
  fills.push_back([=](ROOT::REntry& entry, int i) { *entry.GetPtr<T>(name) = rule(i); });
}

template <class T, class Rule>
void addAs(ROOT::RNTupleModel& model, Fills& fills, const std::string& name, Column column, Rule rule) {
  add<T>(model, fills, name, rule, [=](auto& f) { f.SetColumnRepresentatives({{column}}); });
}

template <class T>
void addBoth(ROOT::RNTupleModel& model, Fills& fills, const std::string& name, Column plain) {
  add<T>(model, fills, name, sized<T>);
  addAs<T>(model, fills, name + "_plain", plain, sized<T>);
}

using Either = std::variant<int, std::string, std::vector<float>>;
Either either(int i) { return i % 4 == 0 ? Either(text(i)) : i % 4 == 1 ? Either(floats(i)) : Either(number(i)); }
std::optional<int> maybe(int i) { return i % 5 < 2 ? std::nullopt : std::optional<int>(number(i)); }
std::array<std::array<short, 3>, 2> matrix(int i) {
  std::array<std::array<short, 3>, 2> m;
  for (int j = 0; j < 6; j++) m[j / 3][j % 3] = number(i, j);
  return m;
}
std::vector<Hit> hits(int i) {
  std::vector<Hit> all(i % 3);
  for (int j = 0; j < i % 3; j++) {
    all[j].id = number(i, j), all[j].Base::x = j, all[j].x = -j - 1;
    for (int k = 0; k <= j; k++) all[j].tags.push_back(text(i, k));
  }
  return all;
}

void addEverything(ROOT::RNTupleModel& m, Fills& f) {
  add<bool>(m, f, "bool", [](int i) { return number(i) % 2 != 0; });
  add<char>(m, f, "char", [](int i) { return char(number(i) + 50); });
  add<std::byte>(m, f, "byte", [](int i) { return std::byte(number(i)); });
  add<std::int8_t>(m, f, "int8", sized<std::int8_t>);
  add<std::uint8_t>(m, f, "uint8", sized<std::uint8_t>);
  addBoth<std::int16_t>(m, f, "int16", Column::kInt16);
  addBoth<std::int32_t>(m, f, "int32", Column::kInt32);
  addBoth<std::int64_t>(m, f, "int64", Column::kInt64);
  addBoth<std::uint16_t>(m, f, "uint16", Column::kUInt16);
  addBoth<std::uint32_t>(m, f, "uint32", Column::kUInt32);
  addBoth<std::uint64_t>(m, f, "uint64", Column::kUInt64);
  addBoth<float>(m, f, "float32", Column::kReal32);
  addBoth<double>(m, f, "float64", Column::kReal64);
  addAs<float>(m, f, "float32_half", Column::kReal16, sized<float>);
  addAs<double>(m, f, "float64_half", Column::kReal16, sized<double>);
  addAs<double>(m, f, "float64_single", Column::kSplitReal32, sized<double>);
  add<float>(m, f, "float32_truncated", sized<float>, [](auto& field) { field.SetTruncated(15); });
  add<double>(m, f, "float64_truncated", sized<double>, [](auto& field) { field.SetTruncated(29); });
  add<float>(m, f, "float32_quantised", sized<float>, [](auto& field) { field.SetQuantized(7, {-16, 15.75}); });
  add<double>(m, f, "float64_quantised", sized<double>, [](auto& field) { field.SetQuantized(9, {-16, 47.875}); });
  add<float>(m, f, "float32_changing", sized<float>,
             [](auto& field) { field.SetColumnRepresentatives({{Column::kSplitReal32}, {Column::kReal16}}); });

  add<std::vector<float>>(m, f, "list", floats);
  addAs<std::vector<float>>(m, f, "list_32", Column::kIndex32, floats);
  addAs<std::vector<float>>(m, f, "list_64", Column::kIndex64, floats);
  addAs<std::vector<float>>(m, f, "list_split32", Column::kSplitIndex32, floats);
  add<std::vector<float>>(m, f, "list_changing", floats,
                          [](auto& field) { field.SetColumnRepresentatives({{Column::kSplitIndex64}, {Column::kIndex32}}); });
  add<std::string>(m, f, "text", [](int i) { return text(i); });
  add<std::vector<std::vector<float>>>(m, f, "lists", [](int i) { return std::vector<std::vector<float>>(i % 3, floats(i)); });
  add<std::array<std::array<short, 3>, 2>>(m, f, "matrix", matrix);
  add<std::bitset<70>>(m, f, "bits", [](int i) { return std::bitset<70>().set(i % 70); });
  add<std::optional<int>>(m, f, "maybe", maybe);
  add<std::unique_ptr<std::optional<int>>>(m, f, "pointer", [](int i) { return i % 2 ? std::make_unique<std::optional<int>>(maybe(i)) : nullptr; });
  add<Either>(m, f, "either", either);
  add<std::map<std::string, int>>(m, f, "map", [](int i) { return std::map<std::string, int>{{text(i), number(i)}}; });
  add<std::vector<Hit>>(m, f, "hits", hits);
  add<std::vector<Nothing>>(m, f, "nothings", [](int i) { return std::vector<Nothing>(i % 3); });
  add<Colour>(m, f, "colour", [](int i) { return Colour(number(i)); });
  m.AddField(std::make_unique<ROOT::RStreamerField>("unsplit", "TNamed"));

  auto count = ROOT::RFieldBase::Create("nHit", "ROOT::RNTupleCardinality<std::uint64_t>").Unwrap();
  m.AddProjectedField(std::move(count), [](const std::string&) { return "hits"; }).ThrowOnError();
  auto xs = ROOT::RFieldBase::Create("Hit_x", "ROOT::RVec<float>").Unwrap();
  m.AddProjectedField(std::move(xs), [](const std::string& name) { return name == "Hit_x" ? "hits" : "hits._0.x"; }).ThrowOnError();
}

// addLate adds fields in the middle of a cluster.
void addLate(ROOT::RNTupleWriter& writer, Fills& f) {
  auto m = writer.CreateModelUpdater();
  m->BeginUpdate();
  add<float>(*m, f, "late_float32", sized<float>);
  add<bool>(*m, f, "late_bool", [](int i) { return number(i) % 2 != 0; });
  add<std::string>(*m, f, "late_text", [](int i) { return text(i); });
  add<std::vector<float>>(*m, f, "late_list", floats);
  add<std::array<std::array<short, 3>, 2>>(*m, f, "late_matrix", matrix);
  add<std::optional<int>>(*m, f, "late_maybe", maybe);
  add<Either>(*m, f, "late_either", either);
  m->CommitUpdate();
}

void write(const char* file, bool everything, int entries, std::function<void(ROOT::RNTupleWriteOptions&)> tune) {
  auto model = ROOT::RNTupleModel::CreateBare();
  Fills fills;
  if (everything) {
    addEverything(*model, fills);
  } else {
    add<std::int32_t>(*model, fills, "int32", sized<std::int32_t>);
    add<std::vector<float>>(*model, fills, "list", floats);
    add<std::string>(*model, fills, "text", [](int i) { return text(i); });
  }
  ROOT::RNTupleWriteOptions options;
  tune(options);
  auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", file, options);
  for (int i = 0; i < entries; i++) {
    if (i == 1 || i == 100 || i == 170) writer->CommitCluster(i == 100);  // the second also ends a group
    if (everything && i == 130) addLate(*writer, fills);
    if (everything && (i == 100 || i == 170))
      for (auto name : {"float32_changing", "list_changing"})
        ROOT::Internal::RFieldRepresentationModifier::SetPrimaryColumnRepresentation(
            const_cast<ROOT::RFieldBase&>(writer->GetModel().GetConstField(name)), i == 100);
    auto entry = writer->CreateEntry();
    for (auto& fill : fills) fill(*entry, i);
    writer->Fill(*entry);
  }
}

void make() {
  write("types.root", true, kEntries, [](auto& o) { o.SetInitialUnzippedPageSize(64), o.SetMaxUnzippedPageSize(360); });
  write("zlib.root", false, kEntries, [](auto& o) { o.SetCompression(101); });
  write("lzma.root", false, kEntries, [](auto& o) { o.SetCompression(201); });
  write("lz4.root", false, kEntries, [](auto& o) { o.SetCompression(404); });
  write("plain.root", false, kEntries, [](auto& o) { o.SetCompression(0), o.SetEnablePageChecksums(false); });
  write("pieces.root", false, kEntries, [](auto& o) { o.SetCompression(0), ROOT::Internal::RNTupleWriteOptionsManip::SetMaxKeySize(o, 300); });
  write("empty.root", false, 0, [](auto&) {});
}
