# The linear transform with hand-written CUDA C and explicit calls, without the kernel runner.
ApplicationMgr:
  EvtMax: 10000
  TopAlg: [LinearTransformStandaloneExampleAlg/Transform]
  ExtSvc: [StreamPoolSvc/CUDAStreamPoolSvc]
CUDAStreamPoolSvc: {NStreams: 5}
Transform: {StreamPoolSvc: CUDAStreamPoolSvc, Blocking: true}
AvalancheSchedulerSvc: {ThreadPoolSize: 4, PreemptiveBlockingTasks: true, MaxBlockingAlgosInFlight: 5}
EventDataSvc: {EventSlots: 4}
EventLoopMgr: {EventPrintoutInterval: 1000}
