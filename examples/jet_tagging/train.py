"""Trains tagger.onnx, a small deep-sets network, on toy jets. It needs PyTorch, onnx and pyarrow.

    echo '{ApplicationMgr: {TopAlg: [ToyJets, OutputStream], EvtMax: 20000, RandomSeed: 7}, OutputStream: {File: jets.parquet}}' >toys.yaml
    athrun toys.yaml
    python train.py output/jets.parquet tagger.onnx
"""
import sys
import pyarrow.parquet, torch
from torch import nn

FEATURES, TRACKS = ["Jet_track_d0", "Jet_track_z0", "Jet_track_share"], 16


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.track = nn.Sequential(nn.Linear(len(FEATURES), 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU())
        self.jet = nn.Sequential(nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 3), nn.Softmax(1))

    def forward(self, tracks, mask):
        return self.jet((self.track(tracks) * mask.unsqueeze(2)).sum(1))


events = pyarrow.parquet.read_table(sys.argv[1]).to_pydict()
jets = {name: [jet for event in column for jet in event] for name, column in events.items()}
padded = lambda lists: torch.tensor([(values + [0.0] * TRACKS)[:TRACKS] for values in lists])
tracks = torch.stack([padded(jets[name]) for name in FEATURES], 2)
mask = padded([1.0] * len(values) for values in jets[FEATURES[0]])
flavours = torch.tensor(jets["Jet_flavour"])

torch.manual_seed(1)
tagger = Tagger()
optimiser = torch.optim.Adam(tagger.parameters(), 0.003)
for _ in range(2000):
    some = torch.randint(len(flavours), (256,))
    optimiser.zero_grad()
    nn.functional.nll_loss(tagger(tracks[some], mask[some]).clamp(1e-9).log(), flavours[some]).backward()
    optimiser.step()
torch.onnx.export(tagger.eval(), (tracks[:2], mask[:2]), sys.argv[2], input_names=["tracks", "mask"], output_names=["flavour"],
                  dynamic_axes={name: {0: "jets"} for name in ("tracks", "mask", "flavour")}, dynamo=False)
