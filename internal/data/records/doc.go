// Package records holds an output stream's events between the event loop and the final file.
//
// Events are appended to segments, row by row. The final file is made from all the segments at
// once, in clusters whose ends depend on the rows alone. That is why it has the same bytes however
// the job was cut into checkpoints or shards.
//
// A row is its columns in order, and each column is its type's tree from the top down. A node has,
// for all the entries that it has in the row:
//
//	number          the values, in big-endian
//	string          the lengths, then the bytes
//	list or array   the lengths, then the node of the elements
//	record          the nodes of the fields
//	optional        the number of nulls and their positions, then the node of the elements
//
// Lengths, numbers of nulls and positions are uvarints. A segment is a header line and frames of whole
// rows; a frame is the length and CRC-32C of an S2 block, and the block. Version 1 has only numbers and lists of
// numbers, and no nulls, so there an optional is just its elements.
package records
