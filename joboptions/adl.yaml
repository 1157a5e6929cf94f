# The eight ADL benchmark queries in one pass over a NanoAOD-style file.
#
# It needs a file with NanoAOD's muons, electrons, jets and missing energy:
#
#   athrun adl --input FILE
#
# The b-tag column differs between files; choose it with --set Q6.BTag=Jet_btagCSVV2.
ApplicationMgr:
  EvtMax: -1
  TopAlg: [ADLQuery1/Q1, ADLQuery2/Q2, ADLQuery3/Q3, ADLQuery4/Q4,
           ADLQuery5/Q5, ADLQuery6/Q6, ADLQuery7/Q7, ADLQuery8/Q8]
Q6:
  BTag: Jet_btag
