# joboptions/regions.yaml without views: one algorithm takes all of an event's regions in single tasks.
ApplicationMgr:
  EvtMax: 1000
  TopAlg: [SimulateBarrel, BinHits/BinAllHits, Sequencer/Trigger]
EventLoopMgr: {EventPrintoutInterval: 10000}

BinAllHits: {Hits: AllHits, Edges: AllHitBinEdges}

Trigger:
  Sequential: true
  Members: [FindRegions, TrackAllRegions, IsolatedTracks, PlotLeaders]
