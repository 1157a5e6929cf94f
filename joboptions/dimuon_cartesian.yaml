# The Z peak from a file with the branches Muon_Px, Muon_Py, Muon_Pz, Muon_E and Muon_Charge:
#
#   athrun joboptions/dimuon_cartesian.yaml --input FILE
ApplicationMgr:
  EvtMax: -1
  TopAlg: [CartesianDimuon/Dimuon]
