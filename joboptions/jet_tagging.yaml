# Tags toy jets with a deep-sets network, on a GPU if that is quicker.
#
# It needs the network's file, which is in athrun's checkout and in its release archive.
# Run the job at the top of either, or name the file:
#
#   athrun jet_tagging --set Tagger.Model=CHECKOUT/examples/jet_tagging/tagger.onnx
ApplicationMgr:
  EvtMax: 20000
  TopAlg: [ToyJets, Inference/Tagger, TagScores]
Tagger:
  Model: examples/jet_tagging/tagger.onnx
  Inputs: {tracks: [Jet_track_d0, Jet_track_z0, Jet_track_share]}
  Mask: mask
  Outputs: [Jet_light, Jet_c, Jet_b]
