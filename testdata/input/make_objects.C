// Writes objects.root, with_friends.root and friend.root in the working directory: root -l -b -q make_objects.C+
//
// objects.root has the same events three times: split, whole, and whole with the objects in containers
// stored one by one. Its tree "leaves" has the C types that are not plain numbers.
#include <TBuffer.h>
#include <TClass.h>
#include <TClonesArray.h>
#include <TFile.h>
#include <TLorentzVector.h>
#include <TRef.h>
#include <TRefArray.h>
#include <TTree.h>
#include <TVirtualStreamerInfo.h>

#include <bitset>
#include <map>
#include <set>
#include <string>
#include <vector>

struct Link {
  unsigned key = 0, index = 0;
};

struct Hit : Link {
  float cov[2][2] = {};
  std::string name;
  std::vector<short> cells;
  int n = 0;
  Double32_t* samples = nullptr;  //[n]
};

class Track : public TObject {
 public:
  TLorentzVector p4;
  TRef next;
  TRefArray all;
  Float16_t chi2 = 0;  //[0,16,8]
  ClassDefOverride(Track, 1)
};

// Its Streamer writes less than the file says that it has.
class Packed {
 public:
  virtual ~Packed() {}
  int a = 1, b = 2;
  ClassDef(Packed, 1)
};

void Packed::Streamer(TBuffer& buffer) {
  buffer.TagStreamerInfo(Class()->GetStreamerInfo());
  buffer << short(a + b);
}

enum Colour { red, green };

struct Event {
  std::string text;
  TString label;
  std::vector<float> numbers;
  std::vector<std::vector<int>> nested;
  std::vector<std::string> words;
  std::set<int> ids;
  std::map<std::string, std::vector<double>> table;
  std::vector<Colour> colours;
  std::bitset<3> bits;
  std::vector<Hit> hits;
  std::vector<std::vector<Link>> links;
  float vertex[3] = {};
  short grid[2][3] = {};
  Double32_t coarse = 0;  //[0,0,10]
  Double32_t angle = 0;   //[-pi,pi,16]
  TLorentzVector p4;
  Link* maybe = nullptr;
  TObject* anything = nullptr;
  int last = 0;
};

#ifdef __ROOTCLING__
#pragma link C++ class Link+;
#pragma link C++ class Hit+;
#pragma link C++ class Track+;
#pragma link C++ class Packed-;
#pragma link C++ class Event+;
#pragma link C++ class std::vector<Hit>+;
#pragma link C++ class std::vector<Link>+;
#pragma link C++ class std::vector<Colour>+;
#pragma link C++ class std::vector<std::vector<Link>>+;
#pragma link C++ class std::map<std::string, std::vector<double>>+;
#endif

const int entries = 7;

Event event(int i) {
  Event e;
  e.text = std::string(i == 6 ? 300 : i, 'x');
  e.label = TString::Format("e%d", i);
  for (int j = 0; j < i % 4; j++) {
    e.numbers.push_back(i + j / 2.0);
    e.nested.emplace_back(j, i);
    e.words.emplace_back(j + 1, 'w');
    e.ids.insert(i - j);
    e.table[std::string(1, 'a' + j)] = std::vector<double>(j, 0.5);
    e.colours.push_back(Colour(j % 2));
    Hit h;
    h.key = i, h.index = j, h.cov[0][1] = 1 + j, h.cov[1][0] = -i, h.name = std::string(j + 1, 'h');
    h.cells.assign(j, 7), h.n = j, h.samples = j ? new Double32_t[2]{1.5, 2.5} : nullptr;
    e.hits.push_back(h);
    e.links.emplace_back(j, Link{unsigned(i), unsigned(j)});
  }
  e.bits = i;
  e.vertex[2] = i, e.grid[1][0] = i, e.coarse = -1.5 * i, e.angle = 0;
  e.p4.SetXYZT(1, 2, 3, i);
  if (i % 2 == 0) e.maybe = new Link{9, unsigned(i)};
  if (i % 3) e.anything = new TNamed("any", "thing");
  e.last = i;
  return e;
}

void writeEvents(const char* name, int split) {
  TTree tree(name, "");
  Event e;
  tree.Branch("event.", &e, 2000, split);
  TClonesArray tracks("Track");
  if (split) tree.Branch("Track", &tracks, 2000, split);
  for (int i = 0; i < entries; i++) {
    e = event(i);
    tracks.Delete();
    TProcessID::SetObjectCount(0);
    for (int j = 0; j < i % 4; j++) {
      auto* t = new (tracks[j]) Track;
      t->p4.SetXYZT(j, 0, 0, i), t->chi2 = j + 0.5;
      for (int k = 0; k < j; k++) t->all.Add(tracks[k]);
      if (j) t->next = tracks[j - 1];
    }
    tree.Fill();
    if (i == 3 && !split) tree.FlushBaskets();
  }
  gDirectory->WriteTObject(&tree);
}

void writeLeaves() {
  TTree tree("leaves", "");
  int n, twin = 1, other = 2;
  char text[8];
  float matrix[2][2], rows[3][2];
  Float16_t half[3];
  Double32_t ranged;
  struct { int n; float x[3]; } list;
  std::string word;
  TLorentzVector p4;
  tree.Branch("n", &n, "n/I");
  tree.Branch("text", text, "text/C");
  tree.Branch("matrix", matrix, "matrix[2][2]/F");
  tree.Branch("rows", rows, "rows[n][2]/F");
  tree.Branch("half", half, "half[n]/f");
  tree.Branch("ranged", &ranged, "ranged/d[0,8,4]");
  tree.Branch("list", &list, "m/I:x[m]/F");
  tree.Branch("word", &word);
  tree.Branch("p4", &p4, 2000, 0);
  auto* old = &p4;
  tree.BranchOld("old", "TLorentzVector", &old, 2000, 0);
  Packed packed;
  tree.Branch("packed", &packed, 2000, 0);
  tree.Branch("twin", &twin, "twin/I");
  tree.Branch("twin", &other, "twin/I");
  for (int i = 0; i < entries; i++) {
    list.n = n = i % 4;
    word = std::string(n, 't');
    strcpy(text, word.c_str());
    for (int j = 0; j < 4; j++) matrix[j / 2][j % 2] = i + j;
    for (int j = 0; j < 3; j++) rows[j][0] = i, rows[j][1] = j, half[j] = -0.75 * j, list.x[j] = j;
    ranged = i + 0.5;
    p4.SetXYZT(1, 2, 3, i);
    tree.Fill();
    if (i == 3) tree.FlushBaskets();
  }
  tree.Write();
}

// Entry i of each branch is i plus the start.
TTree* numbered(const char* name, std::vector<const char*> branches, int start, int n = entries) {
  auto* tree = new TTree(name, "");
  int x;
  for (auto* branch : branches) tree->Branch(branch, &x);
  for (x = start; x < start + n; x++) tree->Fill();
  tree->ResetBranchAddresses();
  return tree;
}

void make_objects() {
  {
    TFile file("objects.root", "RECREATE", "", 0);
    writeEvents("Events", 99);
    writeEvents("whole", 0);
    TVirtualStreamerInfo::SetStreamMemberWise(false);
    writeEvents("objectwise", 0);
    writeLeaves();
  }
  for (auto* name : {"friend.root", "gone.root"}) {
    TFile file(name, "RECREATE");
    numbered("scores", {"x", "score"}, 100)->Write();
  }
  TFile file("with_friends.root", "RECREATE");
  TTree *events = numbered("Events", {"x"}, 0), *indexed = numbered("indexed", {"id"}, 0);
  indexed->BuildIndex("id");
  events->AddFriend(numbered("weights", {"weight"}, 10));
  events->AddFriend("far=scores", "friend.root");
  events->AddFriend("gone=scores", "gone.root");
  events->AddFriend(indexed);
  events->AddFriend(numbered("few", {"y"}, 0, 3));
  file.Write();
  remove("gone.root");
}
