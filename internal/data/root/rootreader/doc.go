// Package rootreader reads the columns of ROOT TTrees.
//
// It exists because a reader of large samples has to meet damaged files. Every
// length here is checked against the bytes that are present before anything is
// allocated, and every checksum that the format has is verified. go-hep's
// groot does neither, for baskets or for the tree's own record, and does not
// expose where baskets lie, so both are decoded here. The tests compare the
// two readers.
//
// The layouts of TTree, TBranch and TLeaf are known by class version, and a
// version newer than those is refused.
//
// Plain numbers and their lists are decoded a basket at a time, by a cursor.
// Anything else is read an entry at a time, by an objectCursor, with a codec that
// a dictionary makes from the file's streamer records. An object that is not split
// is a record of its members and of those that it inherits, without TObject's.
// A member that cannot be read is passed over, and listed as a column that says why.
package rootreader
