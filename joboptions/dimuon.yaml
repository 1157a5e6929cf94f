# The Z peak in the mass of muon pairs, from any NanoAOD-style ROOT or Parquet file:
#
#   athrun joboptions/dimuon.yaml --input FILE
#
# With no input the job runs on toy events.
ApplicationMgr:
  EvtMax: -1
  TopAlg: [Dimuon]
EventSelector:
  Fallback: ToyMuons
