# Matrix products whose tiles are reduced while the rest compute, timed with and without that overlap.
ApplicationMgr:
  EvtMax: 3
  TopAlg: [TiledGemmExampleAlg/Product]
Product:
  Size: 0        # 20,000 on a GPU, which takes 13 GB of host memory; 1,024 on the CPU
  ReduceTime: 1  # reducing takes as long as multiplying
StreamPoolSvc: {NStreams: 1}
EventDataSvc: {EventSlots: 1}
