// Reads every value of an RNTuple into C++ objects, and writes those to another file.
// The argument has pairs of files: from, to.
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>

void rewrite(std::vector<std::string> files) {
  for (size_t k = 0; k < files.size(); k += 2) {
    auto reader = ROOT::RNTupleReader::Open("Events", files[k]);
    auto writer = ROOT::RNTupleWriter::Recreate(reader->GetDescriptor().CreateModel(), "Events", files[k + 1]);
    auto in = reader->CreateEntry(), out = writer->CreateEntry();
    for (auto& value : *in) out->BindValue(value.GetField().GetFieldName(), value.GetPtr<void>());
    for (auto entry : *reader) {
      reader->LoadEntry(entry, *in);
      writer->Fill(*out);
    }
  }
}
