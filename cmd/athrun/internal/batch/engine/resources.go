package engine

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Resources is what each task asks for. A zero leaves the choice to the site.
type Resources struct {
	CPUs      int     `json:"cpus,omitempty"`
	GPUs      int     `json:"gpus,omitempty"`
	Memory    MiB     `json:"memory_mib,omitempty"`
	Time      Seconds `json:"seconds,omitempty"`
	Partition string  `json:"partition,omitempty"`
	// Directives are lines of the submit file, in the engine's own syntax.
	Directives []string `json:"directives,omitempty"`
	// Parallel is the most tasks that run at once.
	Parallel int `json:"parallel,omitempty"`
	// Retries is how often a shard may be started after the first time.
	Retries int `json:"retries"`
}

const maxRetries = 1000

func (r Resources) check() error {
	var errs []error
	for _, count := range []struct {
		flag string
		n    int
	}{{"--cpus", r.CPUs}, {"--gpus", r.GPUs}, {"--parallel", r.Parallel}} {
		if count.n < 0 {
			errs = append(errs, fmt.Errorf("%s is %d; it cannot be negative", count.flag, count.n))
		}
	}
	if r.Retries < 0 || r.Retries > maxRetries {
		errs = append(errs, fmt.Errorf("--retries is %d; want 0 to %d", r.Retries, maxRetries))
	}
	for _, line := range append([]string{r.Partition}, r.Directives...) {
		if strings.ContainsFunc(line, func(c rune) bool { return unicode.IsControl(c) && c != '\t' }) {
			errs = append(errs, fmt.Errorf("%q has a line break or another control character; a directive or partition is one line", line))
		}
	}
	return errors.Join(errs...)
}

// given lists those of the named flags that have a value.
func (r Resources) given(flags ...string) []string {
	set := map[string]bool{
		"--gpus": r.GPUs > 0, "--memory": r.Memory > 0, "--time": r.Time > 0, "--partition": r.Partition != "",
		"--directive": len(r.Directives) > 0, "--parallel": r.Parallel > 0,
	}
	return slices.DeleteFunc(flags, func(flag string) bool { return !set[flag] })
}

// MiB is an amount of memory, and a flag's value.
type MiB int64

var memoryPattern = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?) ?(?:([kmgt])(?:i?b?))?$`)

// Set reads "4G", "1.5GB", "512MiB" or a number of MiB. As in both engines, every unit is a power of 1024.
func (m *MiB) Set(text string) error {
	if parts := memoryPattern.FindStringSubmatch(text); parts != nil {
		n, _ := strconv.ParseFloat(parts[1], 64)
		n = math.Ceil(n * map[string]float64{"k": 1.0 / 1024, "": 1, "m": 1, "g": 1 << 10, "t": 1 << 20}[strings.ToLower(parts[2])])
		if n > 0 && n <= math.MaxInt32 {
			*m = MiB(n)
			return nil
		}
	}
	return errors.New("want a size above zero, such as 4G or 500M")
}

func (m *MiB) String() string { return strconv.FormatInt(int64(*m), 10) }

// Type implements pflag.Value.
func (*MiB) Type() string { return "size" }

// Seconds is a time limit, and a flag's value.
type Seconds int64

var clockPattern = regexp.MustCompile(`^(?:(\d{1,6})-)?(\d{1,6})(?::(\d{1,6}))?(?::(\d{1,6}))?$`)

// Set reads "1h30m", or one of sbatch's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S.
func (s *Seconds) Set(text string) error {
	var total int64
	if parts := clockPattern.FindStringSubmatch(text); parts != nil {
		units := []int64{86400, 3600, 60, 1}
		if parts[1] == "" && parts[4] == "" {
			units = []int64{0, 60, 1, 0}
		}
		for i, unit := range units {
			n, _ := strconv.ParseInt(parts[i+1], 10, 64) // an absent field is 0
			total += n * unit
		}
	} else if d, err := time.ParseDuration(text); err == nil {
		total = int64(math.Ceil(d.Seconds()))
	}
	if total <= 0 || total > math.MaxInt32 {
		return errors.New("want a time above zero, such as 90m, 2h, 02:30:00 or 1-12:00:00")
	}
	*s = Seconds(total)
	return nil
}

func (s *Seconds) String() string { return strconv.FormatInt(int64(*s), 10) }

// Type implements pflag.Value.
func (*Seconds) Type() string { return "time" }
