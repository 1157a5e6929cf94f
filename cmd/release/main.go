// Release builds the archive that is given to users: the binary, the job files, the manual and the
// licence. Run it at the top of the checkout:
//
//	go run ./cmd/release --version v1.2.3 [--cuda] [--output dist]
//
// GOOS and GOARCH choose another platform. The same sources and tools give the same bytes.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/mod/semver"

	"github.com/athrun/athrun/internal/device/toolkit"
	"github.com/athrun/athrun/internal/version"
)

func main() {
	tag := pflag.String("version", "", "the release's tag, such as v1.2.3")
	cuda := pflag.Bool("cuda", false, "build for GPUs; the binary still runs without one")
	output := pflag.StringP("output", "o", "dist", "write the archive and its checksum to `DIR`")
	pflag.Parse()
	if err := release(*tag, *cuda, *output); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(tag string, cuda bool, dir string) error {
	if tag == "" || semver.Canonical(tag) != tag || pflag.NArg() > 0 {
		return errors.New("give the tag, as in --version v1.2.3")
	}
	files, err := companions()
	if err != nil {
		return fmt.Errorf("%w; run this at the top of the checkout", err)
	}
	platform, err := exec.Command("go", "env", "GOOS", "GOARCH").Output()
	if err != nil {
		return fmt.Errorf("running the go command: %w", err)
	}
	name := strings.Join(append([]string{"athrun", tag}, strings.Fields(string(platform))...), "-")
	if cuda {
		name += "-cuda"
	}
	if files["athrun"], err = build(tag, cuda); err != nil {
		return err
	}
	archive, err := pack(name, files)
	if err != nil {
		return err
	}
	name += ".tar.gz"
	fmt.Println(filepath.Join(dir, name))
	return errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(filepath.Join(dir, name), archive, 0o666),
		os.WriteFile(filepath.Join(dir, name+".sha256"), fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(archive), name), 0o666))
}

// companions reads what goes beside the binary.
func companions() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, top := range []string{"LICENSE", "README.md", "docs", "joboptions", "examples/jet_tagging/tagger.onnx"} {
		err := fs.WalkDir(os.DirFS("."), top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && path.Ext(name) != ".go" {
				files[name], err = os.ReadFile(name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func build(tag string, cuda bool) ([]byte, error) {
	dir, err := os.MkdirTemp("", "athrun-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "athrun")
	command := exec.Command("go", "build", "-trimpath", "-o", binary, "-ldflags=-s -w -X "+version.Module+"/internal/version.release="+tag, "./cmd/athrun")
	command.Stderr = os.Stderr
	if cuda {
		found, err := toolkit.Find()
		if err != nil {
			return nil, err
		}
		if command.Env, err = found.Env(); err != nil {
			return nil, err
		}
	}
	if err := command.Run(); err != nil {
		return nil, fmt.Errorf("go build: %w", err)
	}
	return os.ReadFile(binary)
}

// pack puts the files in one folder of a compressed archive, with no date or owner of their own.
func pack(folder string, files map[string][]byte) ([]byte, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: path.Join(folder, name), Mode: 0o644, Size: int64(len(files[name])), ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		if name == "athrun" {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return out.Bytes(), err
}
