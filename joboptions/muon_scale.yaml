# The Z peak after a muon momentum scale that depends on the run.
#
#   athrun joboptions/muon_scale.yaml --input FILE --set MuonScale.File=examples/muon_scale/scales.csv
#
# That table is also the default. Its factors are invented; toy events, which are in run 1, get 1.05.
Include: [dimuon.yaml]
ApplicationMgr:
  TopAlg: [MuonScale, ScaleMuons, Dimuon]
Dimuon: {Muons: ScaledMuon}
