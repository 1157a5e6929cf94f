//go:build unix

package batch_test

import (
	"reflect"
	"testing"
)

func TestSamplesMergeToTheBytesOfASingleRun(t *testing.T) {
	u := newUser(t)
	u.writeTables(130, 1, 400, 90)
	u.write("job.yaml", `
ApplicationMgr: {TopAlg: [Sequencer/Selected]}
Selected: {Sequential: true, Members: [ConstantWeight/Scale, Weigh, OutputStream/Skim]}
Scale: {Samples: [w], Variations: {scale_up: 1.1, scale_down: 0.9}}
Skim: {File: skim.parquet}
SampleSvc:
  Luminosity: 2/fb
  Weight: x
  SumOfWeights: events
  Samples:
    low:  {Input: ["in put/[01]*.csv"], CrossSection: 3*pb, Process: w}
    high: {Input: ["in put/2*.csv"], CrossSection: 7*fb, Process: w, SumOfWeights: 1e5}
    data: {Input: ["in put/3*.csv"]}
`)
	flags := []string{"--skip-events=2", "--evt-max=300"}
	u.runSingly(flags...)
	u.submit(0, `Divided 517 event\(s\) into 3`, append(flags, wait, merged)...)
	u.sameAsSingle("out")
	got, want := u.summary("merged.json"), u.summary("single.json")
	if !reflect.DeepEqual(got.Samples, want.Samples) || !reflect.DeepEqual(got.CutFlows, want.CutFlows) || len(got.Histograms) != 4 {
		t.Errorf("the merged summary is %+v, and that of a single run %+v", got, want)
	}
}
