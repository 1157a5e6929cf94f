ApplicationMgr:
  EvtMax: -1
  TopAlg: [Sequencer/Selected, CPUCruncher]
EventSelector:
  Input: [events.root, events.parquet]
Selected:
  Sequential: true
  Members: [Dimuon, OutputStream/Tree, OutputStream/Table]
Dimuon:
  Spectrum: {X: {Bins: 12}}
Tree: {File: skim.root, Keep: ["Muon_*", DimuonMass]}
Table: {File: skim.parquet, Keep: ["Muon_*", DimuonMass]}
HistogramSvc: {Plots: []}
CPUCruncher: {AvgRuntime: 0.0005, SleepFraction: 1}   # leaves time to interrupt the job
