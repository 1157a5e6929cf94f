ApplicationMgr:
  EvtMax: 40
  TopAlg: [Outside::Simulate/Simulate, Outside::Measure/Measure]
HistogramSvc: {Plots: []}
