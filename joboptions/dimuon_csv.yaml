# The Z peak from a table with one muon pair in each row.
#
# It needs a CSV file or a tree with the columns E1, px1, py1, pz1, Q1 and the same with 2, such as
# Zmumu_Run2011A_masses.csv of CMS Open Data:
#
#   athrun dimuon_csv --input FILE
ApplicationMgr:
  EvtMax: -1
  TopAlg: [PairedDimuon/Dimuon]
