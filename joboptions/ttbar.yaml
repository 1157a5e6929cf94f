# A top-pair analysis with weights and systematic variations, of samples that you supply.
#
# It needs a folder of samples, which the variable TTBAR names:
#
#   TTBAR=FOLDER athrun ttbar --output-dir out
#
# FOLDER has NanoAOD files in the subfolders ttbar, ttbar_ME, wjets_low, wjets_high, single_top and data, the
# luminosity mask golden.json, and the correctionlib file corrections.json with "electron" and "btag".
# athrun comes with none of these. For an analysis that makes its own toy samples:
#
#   athrun new top --template analysis
ApplicationMgr:
  TopAlg: [Sequencer/Analysis]
Analysis:
  Sequential: true
  Members: [OneLepton, VaryJets, FourJets, ScaleFactors, ConstantWeight/Scale, TopRegions]
ScaleFactors:
  Electron: {File: $TTBAR/corrections.json, Name: electron}
  BTag: {File: $TTBAR/corrections.json, Name: btag}
Scale:
  Samples: [wjets]
  Variations: {scale_up: 1.025, scale_down: 0.975}
TopRegions:
  HT:
    Name: 4j1b
    Title: 4 jets or more, 1 b-tag
    X: {Label: "H_{T} [GeV]", Bins: 25, Low: 50, High: 550}
  Mass:
    Name: 4j2b
    Title: 4 jets or more, 2 b-tags or more
    X: {Label: "m_{bjj} [GeV]", Bins: 25, Low: 50, High: 550}
SampleSvc:
  Luminosity: 3378/pb
  Samples:
    ttbar:      {Input: ["$TTBAR/ttbar/*.root"], CrossSection: 729.84*pb}
    ttbar_ME:   {Input: ["$TTBAR/ttbar_ME/*.root"], CrossSection: 729.84*pb, Process: ttbar, Variation: ME_var}
    wjets_low:  {Input: ["$TTBAR/wjets_low/*.root"], CrossSection: 15*nb, Process: wjets}
    wjets_high: {Input: ["$TTBAR/wjets_high/*.root"], CrossSection: 487.164*pb, Process: wjets}
    single_top: {Input: ["$TTBAR/single_top/*.root"], CrossSection: 211*pb}
    data:       {Input: ["$TTBAR/data/*.root"], Mask: $TTBAR/golden.json}
HistogramSvc:
  Legend: {ttbar: "t#bar{t}", wjets: W + jets, single_top: Single top, data: Data}
