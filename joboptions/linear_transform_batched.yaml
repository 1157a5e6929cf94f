# The linear transform with hundreds of events in flight, so that waiting tasks share launches.
Include: [linear_transform_task.yaml]
ApplicationMgr: {EvtMax: 1000000}
CUDAKernelRunnerSvc: {Placement: gpu}
Transform: {Blocking: false}
# One processor polls the GPU; further idle ones would only slow the switch between events.
AvalancheSchedulerSvc: {SpareThreads: 1}
EventDataSvc: {EventSlots: 256}
EventLoopMgr: {EventPrintoutInterval: 100000}
