package clue

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/internal/testenv"
)

// onEachDevice runs a subtest on the CPU, on the host device and on a GPU.
func onEachDevice(t *testing.T, test func(*testing.T, athruntest.Option)) {
	poisoned := func(settings ...string) athruntest.Option {
		return athruntest.Set(append(settings, "KernelRunnerSvc.PoisonMemory=true")...)
	}
	t.Run("CPU", func(t *testing.T) { test(t, poisoned("KernelRunnerSvc.Placement=cpu")) })
	t.Run("host", func(t *testing.T) { test(t, poisoned("KernelRunnerSvc.Placement=gpu", "StreamPoolSvc.Backend=host")) })
	t.Run("GPU", func(t *testing.T) {
		gpu, err := device.OpenGPU(0, device.Limits{})
		if err != nil {
			testenv.NoGPU(t, err)
		}
		if err := gpu.Close(); err != nil {
			t.Fatal(err)
		}
		test(t, poisoned("KernelRunnerSvc.Placement=gpu"))
	})
}

func shippedJob(t *testing.T, events int, file string) []athruntest.Option {
	t.Setenv("CLUE_HITS", file)
	return []athruntest.Option{
		athruntest.File(testenv.Root(t, "joboptions", "clue.yaml")),
		athruntest.Set(fmt.Sprint("ApplicationMgr.EvtMax=", events), "HistogramSvc.Plots=[]"),
	}
}

// readAnswer returns the last column, which is each hit's cluster.
func readAnswer(t *testing.T, name string) (clusters []int32) {
	text, err := os.ReadFile(testenv.Shared(t, "clue", name))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		cluster, err := strconv.Atoi(row[len(row)-1])
		if err != nil {
			t.Fatal(err)
		}
		clusters = append(clusters, int32(cluster))
	}
	return clusters
}

func TestPublishedAnswers(t *testing.T) {
	const events, copies = 2, 3
	for name, cuts := range map[string][4]int{
		"aniso_1000": {20, 20, 50, 50}, "sissa_1000": {20, 20, 80, 25}, "toyDetector_1000": {5, 10, 5, 8}, "toyDetector_10000": {5, 10, 5, 8},
	} {
		t.Run(name, func(t *testing.T) {
			answer := readAnswer(t, fmt.Sprintf("%s_%d_%d_%d_%d.csv", name, cuts[0], cuts[1], cuts[2], cuts[3]))
			count := slices.Max(answer) + 1
			var want []int32
			sizes := map[int32]int{}
			for layer := range int32(copies) {
				for _, cluster := range answer {
					if cluster >= 0 {
						cluster += layer * count
						sizes[cluster]++
					}
					want = append(want, cluster)
				}
			}
			wantCounts := make([]float64, 101)
			for _, size := range sizes {
				wantCounts[min(size, 100)] += events
			}
			onEachDevice(t, func(t *testing.T, where athruntest.Option) {
				var got [][]int32
				summary := athruntest.Run(t, append(shippedJob(t, events, testenv.Shared(t, "clue", name+".csv")), where,
					athruntest.Set(fmt.Sprint("CalorimeterHits.Layers=", copies), fmt.Sprint("CLUE.Dc=", cuts[0]),
						fmt.Sprint("CLUE.DeltaO=", cuts[1]), fmt.Sprint("CLUE.DeltaC=", cuts[2]), fmt.Sprint("CLUE.RhoC=", cuts[3])),
					athruntest.Output("Hit_cluster", &got))...)
				if !reflect.DeepEqual(got, [][]int32{want, want}) {
					t.Error("the clusters are not the published ones")
				}
				if h := summary.Histograms["cluster_size"]; !slices.Equal(append(h.Counts, h.Overflow), wantCounts) {
					t.Errorf("the sizes are %v, want %v", h, wantCounts)
				}
			})
		})
	}
}

// byDefinition compares every pair of hits, with the default cuts. It adds weights in the given order.
func byDefinition(hits []hit, layer []int32, order []int) []int32 {
	distance := func(i, j int) float32 {
		if layer[i] != layer[j] {
			return float32(math.Inf(1))
		}
		dx, dy := hits[i].x-hits[j].x, hits[i].y-hits[j].y
		return float32(math.Sqrt(float64(float32(dx*dx) + float32(dy*dy))))
	}
	rho := make([]float32, len(hits))
	for i := range hits {
		for _, j := range order {
			if distance(i, j) <= 5 {
				rho[i] += hits[j].weight
			}
		}
	}
	const follower = -2
	clusters, higher, seeds := make([]int32, len(hits)), make([]int, len(hits)), int32(0)
	for i := range hits {
		delta := float32(math.Inf(1))
		for j := range hits {
			if d := distance(i, j); (rho[j] > rho[i] || rho[j] == rho[i] && j > i) && d <= 10 && d < delta {
				delta, higher[i] = d, j
			}
		}
		switch {
		case delta > 5 && rho[i] >= 8:
			clusters[i] = seeds
			seeds++
		case delta > 10 && rho[i] < 8:
			clusters[i] = -1
		default:
			clusters[i] = follower
		}
	}
	for i := range hits {
		for j := i; clusters[i] == follower; j = higher[j] {
			clusters[i] = clusters[j]
		}
	}
	return clusters
}

// Weights are random tenths, so many densities would be equal, or on the cut, but for rounding. Hits lie
// on a grid, so many distances are equal too, and some lie beyond the last tile.
func TestRandomWeights(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var xs, ys, weights [][]float32
	var layerNumbers, want [][]int32
	orderMatters := false
	for _, n := range []int{1500, 0, 1, 1400, 300, 1600} {
		x, y, weight, layer := make([]float32, n), make([]float32, n), make([]float32, n), make([]int32, n)
		hits, order := make([]hit, n), make([]int, n)
		for i := range hits {
			x[i], y[i] = float32(210+rng.IntN(70)), float32(rng.IntN(70)-280)
			weight[i], layer[i] = float32(5+rng.IntN(4))/10, int32(99*rng.IntN(2))
			hits[i], order[i] = hit{x[i], y[i], weight[i]}, i
		}
		inIndexOrder := byDefinition(hits, layer, order)
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(bin(x[i])*side+bin(y[i]), bin(x[j])*side+bin(y[j])) })
		inTileOrder := byDefinition(hits, layer, order)
		orderMatters = orderMatters || !slices.Equal(inIndexOrder, inTileOrder)
		xs, ys, weights = append(xs, x), append(ys, y), append(weights, weight)
		layerNumbers, want = append(layerNumbers, layer), append(want, inTileOrder)
	}
	if !orderMatters {
		t.Fatal("these hits would not show a sum in another order")
	}
	onEachDevice(t, func(t *testing.T, where athruntest.Option) {
		var got [][]int32
		athruntest.Run(t, where, athruntest.Algorithm("CLUE"), athruntest.Output("Hit_cluster", &got),
			athruntest.Input("Hit_x", xs...), athruntest.Input("Hit_y", ys...),
			athruntest.Input("Hit_weight", weights...), athruntest.Input("Hit_layer", layerNumbers...))
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Error("the clusters are not those of the definition")
		}
	})
}

func TestToyHits(t *testing.T) {
	toys, order := toyHits(), make([]int, 1000)
	for i := range order {
		order[i] = i
	}
	want := layers * float64(slices.Max(byDefinition(toys, make([]int32, len(toys)), order))+1)
	job := shippedJob(t, 1, "")
	os.Unsetenv("CLUE_HITS")
	if got := floats.Sum(athruntest.Run(t, job...).Histograms["cluster_size"].Counts); got != want || want == 0 {
		t.Errorf("got %v clusters, want %v", got, want)
	}
}

func TestFilesOfHits(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff1, 2, 0, 9 \r\n\r\n\"1.5\",2,0,1": "",
		"":                                       "want lines of x, y, layer and weight",
		"1;2;0;1\n":                              "with commas between them",
		"x,y,layer,weight\n1,2,0,1\n":            `line 1: want a finite number, got "x"`,
		"1,2,0,1\n1,NaN,0,1\n":                   `line 2: want a finite number, got "NaN"`,
	} {
		file := filepath.Join(t.TempDir(), "hits.csv")
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		summary, err := athruntest.Try(t, shippedJob(t, 1, file)...)
		switch {
		case want == "" && (err != nil || summary.Histograms["cluster_size"].Counts[2] != layers):
			t.Errorf("%q gave %v and %v, want a cluster of two on each layer", text, summary.Histograms, err)
		case want != "" && (err == nil || !strings.Contains(err.Error(), want)):
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for setting, want := range map[string]string{
		"CLUE.Dc=-1": "each must be 0 or more", "CalorimeterHits.Layers=101": "from 1 to 100", "CalorimeterHits.File=absent.csv": "absent.csv",
	} {
		_, err := athruntest.Try(t, append(shippedJob(t, 1, ""), athruntest.Set(setting))...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", setting, err)
		}
	}
	one := []float32{1}
	_, err := athruntest.Try(t, athruntest.Algorithm("CLUE"), athruntest.Input("Hit_layer", []int32{100}),
		athruntest.Input("Hit_x", one), athruntest.Input("Hit_y", one), athruntest.Input("Hit_weight", one))
	if err == nil || !strings.Contains(err.Error(), "layer must be from 0 to 99") {
		t.Errorf("a hit on layer 100 gave %v", err)
	}
}
