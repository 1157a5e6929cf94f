package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var quick = Options{Retries: 2, Timeout: 30 * time.Second, Pause: time.Millisecond}

var content = func() []byte {
	data := make([]byte, 100000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}()

// check reads the middle and the end of the file.
func check(ctx context.Context, name string, opt Options) error {
	f, err := Open(ctx, name, opt)
	if err != nil {
		return err
	}
	defer f.Close()
	got := make([]byte, 50000)
	if _, err := f.ReadAt(got, 1234); err != nil {
		return err
	}
	if f.Size() != int64(len(content)) || !bytes.Equal(got, content[1234:][:len(got)]) {
		return errors.New("wrong data")
	}
	if n, err := f.ReadAt(got, 99990); n != 10 || !errors.Is(err, io.EOF) {
		return errors.Join(errors.New("wrong end of file"), err)
	}
	return nil
}

func expect(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

// listen serves each connection on loopback, and gives the address.
func listen(t *testing.T, handle func(net.Conn)) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return l.Addr().String()
}

func TestSilentServer(t *testing.T) {
	address := listen(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	for _, scheme := range []string{"http://", "root://"} {
		impatient := Options{Retries: 1, Timeout: 20 * time.Millisecond}
		expect(t, check(t.Context(), scheme+address+"//f", impatient), "did not answer within 20ms (tried 2 times)")
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(10*time.Millisecond, cancel)
		expect(t, check(ctx, scheme+address+"//f", DefaultOptions), "context canceled")
	}
}

func TestLocal(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	expect(t, check(t.Context(), path, quick), "no such file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, check(t.Context(), "file://"+path, quick), "")
	expect(t, check(t.Context(), dir, quick), "it is a directory")
	expect(t, check(t.Context(), "s3://bucket/f", quick), "s3:// is not supported")
}

func TestRedact(t *testing.T) {
	if got := Redact("https://me:secret@example.org/f.root?token=secret"); got != "https://me:xxxxx@example.org/f.root" {
		t.Errorf("got %s", got)
	}
}
