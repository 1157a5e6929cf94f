// Package interfaces holds athrun's contracts: what an algorithm, a service and a kernel task are,
// and what each standard service offers. Services know each other only through it, so a job file
// can put a user's type in the place of any of them.
//
// Interfaces that users implement stay as they are; new abilities come as optional interfaces.
// [IApplicationMgr] is not one of them, and may gain methods. Structs may gain fields, so name those
// that you set.
package interfaces
