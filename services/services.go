// Package services declares the standard services and built-in algorithms. Import it for its effect;
// each lives in the folder named for it, and is used through package interfaces.
package services

import (
	// Each of these declares its components.
	_ "github.com/athrun/athrun/services/auditors"
	_ "github.com/athrun/athrun/services/avalancheschedulersvc"
	_ "github.com/athrun/athrun/services/cpucrunchsvc"
	_ "github.com/athrun/athrun/services/eventdatasvc"
	_ "github.com/athrun/athrun/services/eventloopmgr"
	_ "github.com/athrun/athrun/services/histogramsvc"
	_ "github.com/athrun/athrun/services/incidentsvc"
	_ "github.com/athrun/athrun/services/inferencesvc"
	_ "github.com/athrun/athrun/services/inputsvc"
	_ "github.com/athrun/athrun/services/kernelrunnersvc"
	_ "github.com/athrun/athrun/services/messagesvc"
	_ "github.com/athrun/athrun/services/outputsvc"
	_ "github.com/athrun/athrun/services/precedencesvc"
	_ "github.com/athrun/athrun/services/streampoolsvc"
	_ "github.com/athrun/athrun/services/variationsvc"
)
