// Package rootreader reads the columns of ROOT TTrees.
//
// It exists because a reader of large samples has to meet damaged files. Every
// length here is checked against the bytes that are present before anything is
// allocated, and every checksum that the format has is verified. go-hep's
// groot does neither, for baskets or for the tree's own record, and does not
// expose where baskets lie, so both are decoded here. The tests compare the
// two readers.
//
// No streamer information is read: the layouts of TTree, TBranch and TLeaf are
// known by class version, and a version newer than those is refused.
package rootreader
