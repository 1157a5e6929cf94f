package storage

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go-hep.org/x/hep/xrootd"
)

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

func goHEPServer(t *testing.T) (address string) {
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
	t.Cleanup(func() { _ = server.Shutdown(context.Background()) })
	return l.Addr().String()
}

func TestXRootD(t *testing.T) {
	address := goHEPServer(t)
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

	var opens atomic.Int32
	redirector := fakeXRootD(t, func(string) (uint16, []byte) {
		if opens.Add(1) == 1 {
			return xrdWait, make([]byte, 4)
		}
		return redirectTo("127.0.0.1", address)
	})
	expect(t, check(t.Context(), "root://"+redirector+"//f", quick), "")
}

// fakeXRootD lets anyone in, and answers each request to open a file with a status and a body.
func fakeXRootD(t *testing.T, open func(path string) (uint16, []byte)) string {
	return listen(t, func(conn net.Conn) {
		reply := func(status uint16, body []byte) {
			header := binary.BigEndian.AppendUint16([]byte{0, 1}, status)
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32(header, uint32(len(body))), body...))
		}
		_, _ = io.ReadFull(conn, make([]byte, 20))
		reply(xrdOK, make([]byte, 8))
		for {
			var request [24]byte
			if _, err := io.ReadFull(conn, request[:]); err != nil {
				return
			}
			body := make([]byte, binary.BigEndian.Uint32(request[20:]))
			_, _ = io.ReadFull(conn, body)
			if binary.BigEndian.Uint16(request[2:]) == xrdOpen {
				reply(open(string(body)))
			} else {
				reply(xrdOK, make([]byte, 16))
			}
		}
	})
}

func redirectTo(host, address string) (uint16, []byte) {
	port := netip.MustParseAddrPort(address).Port()
	return xrdRedirect, append(binary.BigEndian.AppendUint32(nil, uint32(port)), host...)
}

func notFound(path string) (uint16, []byte) {
	return xrdError, append(binary.BigEndian.AppendUint32(nil, 3011), "no such file "+path...)
}

func TestBackToTheRedirector(t *testing.T) {
	good := goHEPServer(t)
	for name, bad := range map[string]string{
		"dead":   listen(t, func(net.Conn) {}),
		"stale":  fakeXRootD(t, notFound),
		"silent": listen(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }),
	} {
		t.Run(name, func(t *testing.T) {
			redirector := fakeXRootD(t, func(path string) (uint16, []byte) {
				if path == "/f?tried=localhost" {
					return redirectTo("127.0.0.1", good)
				}
				return redirectTo("localhost", bad)
			})
			expect(t, check(t.Context(), "root://"+redirector+"//f", Options{Retries: 20, Timeout: 300 * time.Millisecond}), "")
		})
	}
}

func TestTheOnlyServerGetsAnotherChance(t *testing.T) {
	var connections atomic.Int32
	only := relay(t, goHEPServer(t), func(client, upstream net.Conn) {
		limit := int64(1 << 30)
		if connections.Add(1) == 1 {
			limit = 20000 // in the middle of the first read
		}
		_, _ = io.CopyN(client, upstream, limit)
	})
	redirector := fakeXRootD(t, func(path string) (uint16, []byte) {
		if strings.Contains(path, "tried=") {
			return notFound(path)
		}
		return redirectTo("127.0.0.1", only)
	})
	expect(t, check(t.Context(), "root://"+redirector+"//f", quick), "")
}

func TestServersMessageLacksTheQuery(t *testing.T) {
	stale := fakeXRootD(t, notFound)
	redirector := fakeXRootD(t, func(string) (uint16, []byte) { return redirectTo("127.0.0.1", stale) })
	err := check(t.Context(), "root://"+redirector+"//f?authz=secret", quick)
	if err == nil || err.Error() != stale+": the server answered: no such file /f" {
		t.Errorf("got %v", err)
	}
}
