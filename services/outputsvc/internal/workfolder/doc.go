// Package workfolder owns the folder in which a job keeps its checkpoint and its streams' segments:
// its name, its lock, and what is removed from it. It does not look into the files.
package workfolder
