// Package records holds an output stream's events between the event loop and the final file.
//
// Events are appended to segments, row by row. The final file is made from all the segments at
// once, in clusters whose ends depend on the rows alone. That is why it has the same bytes however
// the job was cut into checkpoints or shards.
//
// A row is its columns in order: a number in big-endian, or a list's length as a uvarint and then
// its numbers. A segment is a header line and frames of whole rows; a frame is the length and
// CRC-32C of an S2 block, and the block.
package records
