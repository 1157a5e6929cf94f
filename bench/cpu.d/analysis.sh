# The dimuon and ADL jobs beside RDataFrame, on a TTree and on an RNTuple.
measure() { limited bench/analysis.py "$sample" --work "$bin/analysis"; }
