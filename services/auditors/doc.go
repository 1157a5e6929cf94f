// Package auditors declares the standard auditors, which a job lists in ApplicationMgr.ExtSvc.
package auditors
