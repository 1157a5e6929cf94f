# The dimuon job, which also writes the events that it selects:
#
#   athrun joboptions/dimuon_skim.yaml --input FILE --output-dir out
Include: [dimuon.yaml]
ApplicationMgr:
  TopAlg: [Sequencer/Selected]
Selected:
  Sequential: true   # so that the streams get only the events that pass Dimuon
  Members: [Dimuon, OutputStream/Skim, OutputStream/Masses]
Skim:
  File: skim.root
  Keep: ["*"]
  Drop: ["Tau_*", nTau, "Photon_*", nPhoton]
Masses:
  File: masses.parquet
  Keep: [DimuonMass]
