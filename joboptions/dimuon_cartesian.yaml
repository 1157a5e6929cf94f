# The Z peak from a file that has the muons' momenta as Cartesian components.
#
# It needs a file with the columns Muon_Px, Muon_Py, Muon_Pz, Muon_E and Muon_Charge:
#
#   athrun dimuon_cartesian --input FILE
ApplicationMgr:
  EvtMax: -1
  TopAlg: [CartesianDimuon/Dimuon]
