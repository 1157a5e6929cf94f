# Each event fills 10,000 floats, multiplies them in a kernel task and checks the result.
ApplicationMgr:
  EvtMax: 10000
  TopAlg: [LinearTransformTaskExampleAlg/Transform]
  ExtSvc: [StreamPoolSvc/CUDAStreamPoolSvc, KernelRunnerSvc/CUDAKernelRunnerSvc]
CUDAStreamPoolSvc: {NStreams: 5}
CUDAKernelRunnerSvc: {StreamPoolSvc: CUDAStreamPoolSvc, NParallelKernels: 5, Placement: overflow}
Transform: {KernelRunnerSvc: CUDAKernelRunnerSvc, Blocking: true}
AvalancheSchedulerSvc: {ThreadPoolSize: 4, PreemptiveBlockingTasks: true, MaxBlockingAlgosInFlight: 5}
EventDataSvc: {EventSlots: 4}
EventLoopMgr: {EventPrintoutInterval: 1000}
