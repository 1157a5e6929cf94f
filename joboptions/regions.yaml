# A two-step trigger on the events of tracking.yaml. The first step finds regions of interest from the outer
# layers. The second runs the tracking algorithms, unchanged, in an event view for each region.
ApplicationMgr:
  EvtMax: 1000
  TopAlg: [SimulateBarrel, BinHits/BinAllHits, Sequencer/Trigger]
EventLoopMgr: {EventPrintoutInterval: 10000}

BinAllHits: {Hits: AllHits, Edges: AllHitBinEdges}

Trigger:
  Sequential: true
  Members: [FindRegions, EventViews/InRegions, GatherTracks, IsolatedTracks, PlotLeaders]

InRegions: {ForEach: Regions, As: Region, Run: Sequencer/Tracking}

# CutRegion writes Digits, so in a view that key means the region's.
Tracking:
  Members: [CutRegion, BinHits, FindSeeds, FollowSeeds, FitTracks]
