package batch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/athrun/athrun/cmd/athrun/internal/batch/engine"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/data/storage"
)

// inputIndex finds the files that hold a range of entries.
type inputIndex struct {
	files []inputcatalog.File
	ends  []int64 // of each file, among the entries of all
}

func indexInputs(catalog *inputcatalog.Catalog) (x inputIndex) {
	if catalog == nil {
		return x
	}
	var end int64
	for _, file := range catalog.Files {
		end += file.Entries - file.Unread
		x.ends = append(x.ends, end)
	}
	x.files = catalog.Files
	return x
}

func (x inputIndex) mayNeedCredentials() bool {
	return slices.ContainsFunc(x.files, func(file inputcatalog.File) bool {
		return storage.IsRemote(file.Path) && !strings.HasPrefix(file.Path, "http:")
	})
}

func inputLink(file int) string { return path.Join(inputsName, strconv.Itoa(file)) }

// links lists those of the local files that hold the entries from first up to end.
func (x inputIndex) links(first, end int64) (links []string) {
	from := sort.Search(len(x.ends), func(i int) bool { return x.ends[i] > first })
	for i := from; i < len(x.files) && x.ends[i]-x.files[i].Entries+x.files[i].Unread < end; i++ {
		if x.files[i].Entries > x.files[i].Unread && !storage.IsRemote(x.files[i].Path) {
			links = append(links, inputLink(i))
		}
	}
	return links
}

func (f *Folder) transferOf(s *submission, inputs inputIndex, hasFiles bool) *engine.Transfer {
	t := &engine.Transfer{
		Common: []string{planName, path.Join(s.Folder(), submissionName), path.Join(s.Folder(), optionsName)},
		Own:    func(shard int) (string, []string) { return shardFolder(shard), inputs.links(f.plan.entries(shard)) },
	}
	if len(inputs.files) > 0 {
		t.Common = append(t.Common, catalogName)
	}
	if hasFiles {
		t.Common = append(t.Common, filesName)
	}
	return t
}

// linkInputs gives the input files names that any list of files can hold, and that do not collide.
func (f *Folder) linkInputs(inputs inputIndex) error {
	if err := os.MkdirAll(f.path(inputsName), 0o777); err != nil {
		return err
	}
	for i, file := range inputs.files {
		link := f.path(inputLink(i))
		if target, _ := os.Readlink(link); target == file.Path || storage.IsRemote(file.Path) {
			continue
		}
		os.Remove(link)
		if err := os.Symlink(file.Path, link); err != nil {
			return err
		}
	}
	return nil
}

// listFiles replaces the folders among some names by the files in them.
func (f *Folder) listFiles(names []string) (files []string, err error) {
	own, _ := os.Stat(f.root)
	for _, name := range names {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("cannot transfer %s: the job must name it by a relative path within the working directory", name)
		}
		err := fs.WalkDir(os.DirFS("."), filepath.ToSlash(filepath.Clean(name)), func(file string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			switch info, err := os.Stat(file); {
			case err != nil:
				return err
			case info.Mode().IsRegular():
				files = append(files, file)
			case os.SameFile(info, own):
				return fs.SkipDir
			case !entry.IsDir():
				return errors.New(file + " is neither a file nor a folder, or is a link to a folder")
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("cannot transfer %s: %w", name, err)
		}
	}
	return files, nil
}

// transferredCatalog writes a catalog whose paths are those of the copies on this node.
func (f *Folder) transferredCatalog() (string, error) {
	catalog, err := inputcatalog.Read(f.path(catalogName))
	if err != nil {
		return "", err
	}
	for i, file := range catalog.Files {
		if !storage.IsRemote(file.Path) {
			catalog.Files[i].Path = f.path(inputLink(i))
		}
	}
	path := f.path("transferred-" + catalogName)
	return path, writeCatalog(path, catalog)
}

func writeCatalog(path string, catalog *inputcatalog.Catalog) error {
	text, err := catalog.Marshal()
	if err != nil {
		return err
	}
	if err := replace(path, private, bytes.NewReader(text)); err != nil || len(catalog.Trees) == 0 {
		return err
	}
	text, err = catalog.MarshalTrees()
	if err != nil {
		return err
	}
	return replace(path+inputcatalog.TreesEnding, 0o666, bytes.NewReader(text))
}
