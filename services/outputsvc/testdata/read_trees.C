// Prints parts of one of the reports of trees_test.go. Nested vectors go through a TTreeFormula, which
// needs no dictionary for them.
void read_trees(const char* path) {
  TFile file(path);
  auto tree = file.Get<TTree>("Events");
  TTreeReader reader(tree);
  TTreeReaderValue<std::string> trigger(reader, "Report_trigger");
  TTreeReaderValue<std::vector<std::string>> names(reader, "Report_names"), fits(reader, "Report_vertices_fit_name");
  reader.SetEntry(3);
  auto value = [&](const char* expression) {
    TTreeFormula formula("formula", expression, tree);
    formula.GetNdata();
    return formula.EvalInstance();
  };
  printf("entry 3: %zu name[2]=%s matrix=%g position=%g fit=%s layer=%g track=%g flag=%g\n", trigger->size(), names->at(2).c_str(),
         value("Report_matrix[1][0]"), value("Report_vertices_position[2][1]"), fits->at(2).c_str(), value("Report_layers[2][1]"),
         value("Report_vertices_tracks[2][1]"), value("Sum$(Report_seeds > 0)"));
}
