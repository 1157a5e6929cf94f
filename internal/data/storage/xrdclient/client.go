//go:build cgo && linux

package xrdclient

/*
#cgo CFLAGS: -D_FILE_OFFSET_BITS=64
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int (*xrd_open)(const char *, int, ...);
static off_t (*xrd_lseek)(int, off_t, int);
static ssize_t (*xrd_pread)(int, void *, size_t, off_t);
static int (*xrd_close)(int);

// The library also has its own open and read, for LD_PRELOAD. RTLD_LOCAL keeps those from everyone else.
static int load(const char *path) {
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library) return 0;
	xrd_open = dlsym(library, "XrdPosix_Open");
	xrd_lseek = dlsym(library, "XrdPosix_Lseek");
	xrd_pread = dlsym(library, "XrdPosix_Pread");
	xrd_close = dlsym(library, "XrdPosix_Close");
	return xrd_open && xrd_lseek && xrd_pread && xrd_close;
}

static int open_file(const char *url) { return xrd_open(url, O_RDONLY); }
static off_t file_size(int fd) { return xrd_lseek(fd, 0, SEEK_END); }
static ssize_t read_file(int fd, void *p, size_t n, off_t at) { return xrd_pread(fd, p, n, at); }
static void close_file(int fd) { xrd_close(fd); }
*/
import "C"

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"unsafe"
)

const libraryName = "libXrdPosixPreload.so"

var (
	loading sync.Mutex // guards loaded
	loaded  bool
)

// Load finds the client: in the installation that has xrdcp, or else where the system looks for libraries.
func Load() error {
	loading.Lock()
	defer loading.Unlock()
	for _, library := range candidates() {
		if loaded {
			break
		}
		path := C.CString(library)
		loaded = C.load(path) != 0
		C.free(unsafe.Pointer(path))
	}
	if !loaded {
		return errors.New("install XRootD's client and put its xrdcp on PATH: the package xrootd-client of your system, or xrootd of conda-forge")
	}
	return nil
}

func candidates() (libraries []string) {
	program, err := exec.LookPath("xrdcp")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err == nil {
		prefix := filepath.Dir(filepath.Dir(program))
		for _, folder := range []string{"lib64", "lib", "lib/*-linux-gnu"} {
			found, _ := filepath.Glob(filepath.Join(prefix, folder, libraryName+"*")) // a bad pattern finds nothing
			libraries = append(libraries, found...)
		}
	}
	return append(libraries, libraryName)
}

// File is open for reading, by several goroutines at once.
type File struct {
	descriptor C.int
	size       int64
}

// Open needs a successful Load.
func Open(url string) (*File, error) {
	name := C.CString(url)
	defer C.free(unsafe.Pointer(name))
	descriptor, err := C.open_file(name)
	if descriptor < 0 {
		return nil, failure(err)
	}
	size, err := C.file_size(descriptor)
	if size < 0 {
		C.close_file(descriptor)
		return nil, failure(err)
	}
	return &File{descriptor, int64(size)}, nil
}

// Size is the file's length.
func (f *File) Size() int64 { return f.size }

// ReadAt gives fewer bytes than p holds, and no error, at the end of the file.
func (f *File) ReadAt(p []byte, at int64) (int, error) {
	n, err := C.read_file(f.descriptor, unsafe.Pointer(unsafe.SliceData(p)), C.size_t(len(p)), C.off_t(at))
	if n < 0 {
		return 0, failure(err)
	}
	return int(n), nil
}

// Close must follow the last read.
func (f *File) Close() { C.close_file(f.descriptor) }

func failure(errno error) error {
	switch {
	case errno == nil:
		errno = syscall.EIO
	case errors.Is(errno, syscall.EBADE), errors.Is(errno, syscall.ENETRESET): // XRootD's numbers for failed authentication and failed TLS
		errno = ErrAuthentication
	}
	return fmt.Errorf("XRootD's client says: %w", errno)
}
