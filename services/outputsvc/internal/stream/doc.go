// Package stream is OutputStream, the algorithm that writes events.
//
// Each event is encoded as a row, waits in a queue until all earlier events have ended, and is then
// appended to a segment. When the output service asks for the file, the segments are given to the
// writer of its format. The stream knows that service through package interfaces alone.
package stream
