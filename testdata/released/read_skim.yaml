ApplicationMgr: {EvtMax: -1, TopAlg: [Outside::ReadSkim/Read]}
