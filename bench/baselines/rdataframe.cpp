// ROOT RDataFrame baselines for the dimuon job and the ADL queries q1 to q8, as defined in
// examples/: compiled and typed throughout (no JIT), float64, one event loop per job.
// Prints the event loop's rate, then one line per histogram: underflow, bins, overflow.
//
//   micromamba create -n root -c conda-forge root_base=6.40 cxx-compiler && micromamba activate root
//   $(root-config --cxx) -O3 -march=native rdataframe.cpp $(root-config --cflags --libs) -o rdataframe
//   ./rdataframe dimuon|adl THREADS FILE...
#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <TROOT.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <string>
#include <vector>

using Floats = const ROOT::RVecF&;
using Ints = const ROOT::RVecI&;
using Histograms = std::vector<ROOT::RDF::RResultPtr<TH1D>>;
constexpr double kNone = -1;  // "no fill", for quantities that cannot be negative

struct P4 {
  double x, y, z, e;
  P4 operator+(const P4& o) const { return {x + o.x, y + o.y, z + o.z, e + o.e}; }
  double pt() const { return std::sqrt(x * x + y * y); }
  double mass() const { return std::sqrt(std::max(0.0, e * e - (x * x + y * y + z * z))); }
};
using P4s = ROOT::RVec<P4>;

P4 p4(double pt, double eta, double phi, double m) {
  const double x = pt * std::cos(phi), y = pt * std::sin(phi), z = pt * std::sinh(eta);
  return {x, y, z, std::sqrt(x * x + y * y + z * z + m * m)};
}

// pairable is the leptons' four-vectors, or nothing if they are too few to make a pair.
P4s pairable(Floats pt, Floats eta, Floats phi, Floats m) {
  return pt.size() < 2 ? P4s() : ROOT::VecOps::Map(pt, eta, phi, m, p4);
}

// forPairs calls f(i, j, mass) for each opposite-charge pair, in index order.
template <class F>
void forPairs(const P4s& p, Ints charge, F f) {
  for (size_t i = 0; i < p.size(); i++)
    for (size_t j = i + 1; j < p.size(); j++)
      if (charge[i] * charge[j] < 0) f(i, j, (p[i] + p[j]).mass());
}

// nearLepton reports whether a lepton of pt > 10 lies within dR < 0.4 of a direction.
bool nearLepton(double jetEta, double jetPhi, Floats pt, Floats eta, Floats phi) {
  for (size_t i = 0; i < pt.size(); i++) {
    const double dEta = jetEta - eta[i];
    if (pt[i] <= 10 || std::abs(dEta) >= 0.4) continue;
    const double dPhi = std::remainder(jetPhi - phi[i], 2 * std::numbers::pi);
    if (std::sqrt(dEta * dEta + dPhi * dPhi) < 0.4) return true;
  }
  return false;
}

struct Trijet {
  double pt, btag;
};

Trijet nearestTop(Floats pt, Floats eta, Floats phi, Floats m, Floats btag) {
  const P4s p = ROOT::VecOps::Map(pt, eta, phi, m, p4);
  Trijet best{};
  double nearest = INFINITY;
  for (size_t i = 0; i < p.size(); i++)
    for (size_t j = i + 1; j < p.size(); j++)
      for (size_t k = j + 1; k < p.size(); k++) {
        const P4 sum = p[i] + p[j] + p[k];
        if (const double d = std::abs(sum.mass() - 172.5); d < nearest)
          nearest = d, best = {sum.pt(), std::max({btag[i], btag[j], btag[k]})};
      }
  return best;
}

double isolatedJetPt(Floats pt, Floats eta, Floats phi, Floats muPt, Floats muEta, Floats muPhi,
                     Floats elPt, Floats elEta, Floats elPhi) {
  double sum = 0;
  for (size_t i = 0; i < pt.size(); i++)
    if (pt[i] > 30 && !nearLepton(eta[i], phi[i], muPt, muEta, muPhi) &&
        !nearLepton(eta[i], phi[i], elPt, elEta, elPhi))
      sum += pt[i];
  return sum > 0 ? sum : kNone;
}

// transverseMass is that of the MET and the leading lepton outside the best Z candidate.
double transverseMass(const P4s& mu, Ints muCharge, Floats muPt, Floats muPhi, const P4s& el,
                      Ints elCharge, Floats elPt, Floats elPhi, float met, float metPhi) {
  const size_t muons = muPt.size();
  size_t a = 0, b = 0;
  double nearest = INFINITY, pt = -INFINITY, phi = 0;
  auto consider = [&](size_t i, size_t j, double mass) {
    if (const double d = std::abs(mass - 91.2); d < nearest) nearest = d, a = i, b = j;
  };
  forPairs(mu, muCharge, consider);
  forPairs(el, elCharge, [&](size_t i, size_t j, double mass) { consider(muons + i, muons + j, mass); });
  if (a == b) return kNone;
  for (size_t i = 0; i < muons + elPt.size(); i++) {
    const double candidate = i < muons ? muPt[i] : elPt[i - muons];
    if (i != a && i != b && candidate > pt) pt = candidate, phi = i < muons ? muPhi[i] : elPhi[i - muons];
  }
  return std::sqrt(2 * pt * met * (1 - std::cos(metPhi - phi)));
}

Histograms dimuon(ROOT::RDataFrame& events) {
  auto mass = [](Floats pt, Floats eta, Floats phi, Floats m) {
    return (p4(pt[0], eta[0], phi[0], m[0]) + p4(pt[1], eta[1], phi[1], m[1])).mass();
  };
  return {events.Filter([](unsigned n) { return n == 2; }, {"nMuon"})
              .Filter([](Ints q) { return q[0] * q[1] < 0; }, {"Muon_charge"})
              .Define("mass", mass, {"Muon_pt", "Muon_eta", "Muon_phi", "Muon_mass"})
              .Histo1D<double>({"mass", "", 120, 0, 120}, "mass")};
}

Histograms adl(ROOT::RDataFrame& events) {
  auto filled = [](double x) { return x != kNone; };
  auto hasZ = [](const P4s& p, Ints charge) {
    bool found = false;
    forPairs(p, charge, [&](size_t, size_t, double mass) { found |= 60 < mass && mass < 120; });
    return found;
  };
  auto all = events.Define("mu", pairable, {"Muon_pt", "Muon_eta", "Muon_phi", "Muon_mass"})
                 .Define("el", pairable, {"Electron_pt", "Electron_eta", "Electron_phi", "Electron_mass"});
  auto q3 = all.Define("central", [](Floats pt, Floats eta) { return pt[abs(eta) < 1]; }, {"Jet_pt", "Jet_eta"});
  auto q4 = all.Filter([](Floats pt) { return std::ranges::count_if(pt, [](float x) { return x > 40; }) >= 2; },
                       {"Jet_pt"});
  auto q5 = all.Filter([](unsigned n) { return n >= 2; }, {"nMuon"}).Filter(hasZ, {"mu", "Muon_charge"});
  auto q6 = all.Filter([](unsigned n) { return n >= 3; }, {"nJet"})
                .Define("top", nearestTop, {"Jet_pt", "Jet_eta", "Jet_phi", "Jet_mass", "Jet_btag"})
                .Define("pt", [](const Trijet& t) { return t.pt; }, {"top"})
                .Define("btag", [](const Trijet& t) { return t.btag; }, {"top"});
  auto q7 = all.Filter([](Floats pt) { return std::ranges::any_of(pt, [](float x) { return x > 30; }); }, {"Jet_pt"})
                .Define("sum", isolatedJetPt,
                        {"Jet_pt", "Jet_eta", "Jet_phi", "Muon_pt", "Muon_eta", "Muon_phi", "Electron_pt",
                         "Electron_eta", "Electron_phi"})
                .Filter(filled, {"sum"});
  auto q8 = all.Filter([](unsigned mu, unsigned el) { return mu + el >= 3; }, {"nMuon", "nElectron"})
                .Define("mt", transverseMass,
                        {"mu", "Muon_charge", "Muon_pt", "Muon_phi", "el", "Electron_charge", "Electron_pt",
                         "Electron_phi", "MET_pt", "MET_phi"})
                .Filter(filled, {"mt"});
  return {all.Histo1D<float>({"q1", "", 100, 0, 200}, "MET_pt"),
          all.Histo1D<ROOT::RVecF>({"q2", "", 100, 15, 60}, "Jet_pt"),
          q3.Histo1D<ROOT::RVecF>({"q3", "", 100, 15, 60}, "central"),
          q4.Histo1D<float>({"q4", "", 100, 0, 200}, "MET_pt"),
          q5.Histo1D<float>({"q5", "", 100, 0, 200}, "MET_pt"),
          q6.Histo1D<double>({"q6a", "", 100, 0, 200}, "pt"),
          q6.Histo1D<double>({"q6b", "", 100, 0, 1}, "btag"),
          q7.Histo1D<double>({"q7", "", 100, 15, 200}, "sum"),
          q8.Histo1D<double>({"q8", "", 100, 0, 200}, "mt")};
}

int main(int argc, char** argv) {
  const std::string job = argc > 3 ? argv[1] : "";
  const int threads = argc > 3 ? std::atoi(argv[2]) : 0;
  if ((job != "dimuon" && job != "adl") || threads < 1)
    return std::fprintf(stderr, "usage: %s dimuon|adl THREADS FILE...\n", argv[0]), 2;
  if (threads > 1) ROOT::EnableImplicitMT(threads);

  const std::vector<std::string> files(argv + 3, argv + argc);
  Histograms histograms;
  unsigned long long n = 0;
  std::array<double, 4> seconds;  // a warm-up, then three runs
  for (double& s : seconds) {
    ROOT::RDataFrame events("Events", files);  // fresh, so that no run inherits unpacked baskets
    histograms = job == "adl" ? adl(events) : dimuon(events);
    auto count = events.Count();
    auto start = std::chrono::steady_clock::now();
    n = *count;  // runs the one loop that fills everything booked
    s = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(seconds.begin() + 1, seconds.end());
  std::printf("%s threads=%d events=%llu %.0f events/s\n", job.c_str(), threads, n, n / seconds[2]);
  for (auto& h : histograms) {
    std::printf("%s", h->GetName());
    for (int bin = 0; bin <= h->GetNbinsX() + 1; bin++) std::printf(" %.0f", h->GetBinContent(bin));
    std::printf("\n");
  }
}
