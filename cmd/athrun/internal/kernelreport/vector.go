package kernelreport

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/athrun/athrun/internal/device/launch"
)

// vectorMark ends the line before each loop that the kernel compiler means to be vectorised.
const vectorMark = "// vector"

// vectorising says what the kernel compiler found, and what the C compiler makes of the rest.
func vectorising(ctx context.Context, k *launch.Kernel) string {
	switch {
	case k.Dimensions == 0:
		return "not known: run go generate with this athrun"
	case k.Scalar != "":
		return "scalar: " + k.Scalar
	}
	meant, done, err := askCompiler(ctx, k.CUDA)
	verdict := "vectorised"
	if k.Partly != "" {
		verdict = "partly vectorised: " + k.Partly
	}
	switch {
	case err != nil:
		return fmt.Sprintf("%s (not confirmed: %v)", verdict, err)
	case done == meant:
		return verdict
	}
	const usualCauses = "it mostly balks at subscripts that the data decide, integer division, and structs with fields of mixed sizes"
	if done == 0 {
		return "scalar: the C compiler declined; " + usualCauses
	}
	return fmt.Sprintf("partly vectorised: the C compiler declined %d of %d loops; %s", meant-done, meant, usualCauses)
}

var (
	entry      = regexp.MustCompile(`static u64 (cpu_\w+)\(`)
	vectorised = regexp.MustCompile(`<stdin>:(\d+):\d+: (?:optimized: loop vectorized|remark: vectorized loop)`)
)

// askCompiler counts the marked loops in a kernel's C, and those that the compiler vectorises.
func askCompiler(ctx context.Context, source string) (meant, done int, err error) {
	compiler := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	run := func(input string, args ...string) (string, error) {
		command := exec.CommandContext(ctx, compiler[0], append(compiler[1:len(compiler):len(compiler)], args...)...)
		command.Stdin = strings.NewReader(input)
		output, err := command.CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("%s: %w", compiler[0], err)
		}
		return string(output), nil
	}
	version, err := run("", "--version")
	if err != nil {
		return 0, 0, err
	}
	remarks := "-fopt-info-vec-optimized"
	if strings.Contains(version, "clang") {
		remarks = "-Rpass=loop-vectorize"
	}
	// The entry is static, and would be dropped.
	used := "\nvoid *used = " + entry.FindStringSubmatch(source)[1] + ";\n"
	log, err := run(source+used, "-O3", remarks, "-S", "-o", os.DevNull, "-x", "c", "-")
	if err != nil {
		return 0, 0, err
	}
	lines := map[int]bool{}
	for _, match := range vectorised.FindAllStringSubmatch(log, -1) {
		line, _ := strconv.Atoi(match[1]) // the pattern matches digits
		lines[line] = true
	}
	for i, text := range strings.Split(source, "\n") {
		if strings.HasSuffix(text, vectorMark) {
			meant++
			if mark := i + 1; lines[mark] || lines[mark+1] {
				done++
			}
		}
	}
	return meant, done, nil
}
