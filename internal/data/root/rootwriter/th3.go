package rootwriter

import (
	"go-hep.org/x/hep/groot/rbase"
	"go-hep.org/x/hep/groot/rbytes"
	"go-hep.org/x/hep/groot/rdict"
	"go-hep.org/x/hep/groot/rmeta"
)

// The versions of the classes behind a TH3D, which groot does not describe. The checksums below are ROOT's.
const (
	versionAtt3D = 1
	versionH3    = 6
	versionH3D   = 4
)

// describe finds a class's streamer information.
func describe(class string) (info rbytes.StreamerInfo, ok bool) {
	switch class {
	case "TAtt3D":
		return rdict.NewCxxStreamerInfo(class, versionAtt3D, 0x757a, nil), true
	case "TH3":
		elements := []rbytes.StreamerElement{baseClass("TH1"), baseClass("TAtt3D")}
		for _, moment := range []string{"y", "y2", "xy", "z", "z2", "xz", "yz"} {
			member := rdict.Element{Name: *rbase.NewNamed("fTsumw"+moment, ""), Type: rmeta.Double, Size: 8, EName: "double"}
			elements = append(elements, &rdict.StreamerBasicType{StreamerElement: member.New()})
		}
		return rdict.NewCxxStreamerInfo(class, versionH3, 0x42d2445f, elements), true
	case "TH3D":
		return rdict.NewCxxStreamerInfo(class, versionH3D, 0x64b9ff86, []rbytes.StreamerElement{baseClass("TH3"), baseClass("TArrayD")}), true
	}
	return rdict.StreamerInfos.Get(class, -1)
}

func baseClass(class string) rbytes.StreamerElement {
	info, _ := describe(class) // only known classes are named above
	base := rdict.Element{Name: *rbase.NewNamed(class, ""), Type: rmeta.Base, MaxIdx: [5]int32{1: int32(info.CheckSum())}, EName: "BASE"}
	return rdict.NewStreamerBase(base.New(), int32(info.ClassVersion()))
}
