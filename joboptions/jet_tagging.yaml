# Tags toy jets with a deep-sets network, on a GPU if that is quicker; run it in athrun's checkout.
#
#   athrun joboptions/jet_tagging.yaml
#
# The model's path is from the checkout. Elsewhere, give it with --set Tagger.Model=FILE.
ApplicationMgr:
  EvtMax: 20000
  TopAlg: [ToyJets, Inference/Tagger, TagScores]
Tagger:
  Model: examples/jet_tagging/tagger.onnx
  Inputs: {tracks: [Jet_track_d0, Jet_track_z0, Jet_track_share]}
  Mask: mask
  Outputs: [Jet_light, Jet_c, Jet_b]
