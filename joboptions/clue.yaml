# Clusters calorimeter hits with CLUE, on a GPU if there is one.
#
#   CLUE_HITS=hits.csv athrun joboptions/clue.yaml
#
# Each event has the file's hits on each of 100 layers. Without CLUE_HITS they are toy hits.
ApplicationMgr:
  EvtMax: 100
  TopAlg: [CalorimeterHits, CLUE, ClusterSizes]
CalorimeterHits:
  File: $CLUE_HITS
