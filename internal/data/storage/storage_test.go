package storage

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go-hep.org/x/hep/xrootd"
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
		return errors.New("wrong end of file")
	}
	return nil
}

func expect(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func serve(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

// cutOff sends half of each write.
type cutOff struct{ http.ResponseWriter }

func (w cutOff) Write(p []byte) (int, error) {
	n, _ := w.ResponseWriter.Write(p[:len(p)/2])
	return n, io.ErrClosedPipe
}

func TestHTTP(t *testing.T) {
	for name, c := range map[string]struct {
		handle   func(request int32, w http.ResponseWriter, r *http.Request)
		requests int32
		want     string
	}{
		"sound":     {func(_ int32, w http.ResponseWriter, r *http.Request) { serve(w, r) }, 3, ""},
		"no ranges": {func(_ int32, w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }, 1, ""},
		"missing":   {func(_ int32, w http.ResponseWriter, r *http.Request) { http.NotFound(w, r) }, 1, "404 Not Found"},
		"down":      {func(_ int32, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) }, 3, "503 Service Unavailable (tried 3 times)"},
		"recovers": {func(n int32, w http.ResponseWriter, r *http.Request) {
			switch n {
			case 2:
				w.WriteHeader(503)
			case 3:
				serve(cutOff{w}, r)
			default:
				serve(w, r)
			}
		}, 5, ""},
		"replaced": {func(n int32, w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", map[bool]string{true: `"old"`, false: `"new"`}[n == 1])
			serve(w, r)
		}, 2, "changed on the server"},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { c.handle(requests.Add(1), w, r) }))
			defer server.Close()
			expect(t, check(t.Context(), server.URL+"/f", quick), c.want)
			if requests.Load() != c.requests {
				t.Errorf("got %d requests, want %d", requests.Load(), c.requests)
			}
		})
	}
}

func TestHTTPS(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(serve))
	defer server.Close()
	expect(t, check(t.Context(), server.URL, quick), "certificate")
	defer func(old http.RoundTripper) { http.DefaultTransport = old }(http.DefaultTransport)
	http.DefaultTransport = server.Client().Transport
	expect(t, check(t.Context(), server.URL, quick), "")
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

// relay stands before a server, and leaves it to answer to pass the responses on.
func relay(t *testing.T, address string, answer func(client, upstream net.Conn)) string {
	return listen(t, func(client net.Conn) {
		upstream, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer upstream.Close()
		go func() {
			_, _ = io.Copy(upstream, client)
			upstream.Close()
		}()
		answer(client, upstream)
	})
}

func TestXRootD(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "f"), content, 0o600); err != nil {
		t.Fatal(err)
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := xrootd.NewServer(xrootd.NewFSHandler(dir), func(error) {})
	go func() { _ = server.Serve(l) }()
	defer func() { _ = server.Shutdown(context.Background()) }()
	address := l.Addr().String()
	expect(t, check(t.Context(), "root://"+address+"//f", quick), "")
	expect(t, check(t.Context(), "root://"+address+"//absent", quick), "no such file")

	// This server holds back its first connection's data until a second has been made.
	var connections atomic.Int32
	second := make(chan struct{})
	patient := relay(t, address, func(client, upstream net.Conn) {
		switch connections.Add(1) {
		case 1:
			_, _ = io.CopyN(client, upstream, 20000)
			<-second
		case 2:
			close(second)
		}
		_, _ = io.Copy(client, upstream)
	})
	f, err := Open(t.Context(), "root://"+patient+"//f", quick)
	if err != nil {
		t.Fatal(err)
	}
	var reads sync.WaitGroup
	for at := range 3 * RequestsAtOnce {
		reads.Go(func() {
			got := make([]byte, 50000)
			if _, err := f.ReadAt(got, int64(at)); err != nil || !bytes.Equal(got, content[at:][:len(got)]) {
				t.Errorf("the read at %d is wrong: %v", at, err)
			}
		})
	}
	reads.Wait()
	if f.Close(); connections.Load() > RequestsAtOnce {
		t.Errorf("it made %d connections", connections.Load())
	}

	var drops atomic.Int32
	flaky := relay(t, address, func(client, upstream net.Conn) {
		limit := int64(1 << 30)
		if drops.Add(-1) >= 0 {
			limit = 20000 // in the middle of the first read
		}
		_, _ = io.CopyN(client, upstream, limit)
	})
	drops.Store(2)
	expect(t, check(t.Context(), "root://"+flaky+"//f", quick), "")
	drops.Store(3)
	expect(t, check(t.Context(), "root://"+flaky+"//f", quick), "the connection was lost: unexpected EOF (tried 3 times)")

	redirector := listen(t, func(conn net.Conn) {
		reply := func(requestLen int, status uint16, body []byte) {
			_, _ = io.ReadFull(conn, make([]byte, requestLen))
			header := binary.BigEndian.AppendUint16([]byte{0, 1}, status)
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32(header, uint32(len(body))), body...))
		}
		const handshake, request = 20, 24
		reply(handshake, xrdOK, make([]byte, 8))
		reply(request, xrdOK, make([]byte, 16))
		reply(request+len("/f"), xrdWait, make([]byte, 4))
		reply(request+len("/f"), xrdRedirect, append(binary.BigEndian.AppendUint32(nil, uint32(l.Addr().(*net.TCPAddr).Port)), "127.0.0.1"...))
	})
	expect(t, check(t.Context(), "root://"+redirector+"//f", quick), "")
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
