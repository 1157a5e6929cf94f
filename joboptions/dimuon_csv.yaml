# The Z peak from a table with one muon pair in each row (E1, px1, py1, pz1, Q1, E2, ...), such as
# Zmumu_Run2011A_masses.csv of CMS Open Data. A ROOT tree with those branches works too.
#
#   athrun joboptions/dimuon_csv.yaml --input FILE
ApplicationMgr:
  EvtMax: -1
  TopAlg: [PairedDimuon/Dimuon]
