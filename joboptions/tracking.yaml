# Simulates about 6,500 hits an event in a silicon barrel, then finds, fits and checks the tracks.
# The kernels run on a GPU if there is one; --device cpu gives the same histograms without it.
ApplicationMgr:
  EvtMax: 1000
  TopAlg: [SimulateBarrel, BinHits, FindSeeds, FollowSeeds, FitTracks, CheckTracks]
EventLoopMgr: {EventPrintoutInterval: 10000}
