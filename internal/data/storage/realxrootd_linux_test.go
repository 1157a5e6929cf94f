//go:build cgo

package storage

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/athrun/athrun/internal/testenv"
)

// isolated reports whether the test is in a network of its own. If not, it has run the test again in one.
// xrootd cannot be told to listen on loopback only, and does not run as root. A process for each test
// also lets XRootD's client read the environment afresh.
func isolated(t *testing.T) bool {
	const variable, user = "ATHRUN_TEST_ISOLATED", 54321
	testenv.ROOT(t, "xrootd") // ROOT's installation has XRootD's
	if os.Getenv(variable) != "" {
		raiseLoopback(t)
		return true
	}
	t.Parallel()
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
	command.Env = append(os.Environ(), variable+"=1")
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
	}
	output, err := command.CombinedOutput()
	if command.ProcessState == nil {
		testenv.Missing(t, "needs user namespaces: %v", err)
	}
	if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(socket)
	request, _ := unix.NewIfreq("lo") // the name is short enough
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		t.Fatal(err)
	}
}

// Parts of xrootd's configuration, in which $G is the grid's folder.
const (
	withTLS   = "xrd.tls $G/host.pem $G/host.key\nxrd.tlsca certdir $G/authorities\n"
	withLogin = "xrootd.seclib libXrdSec.so\n"
	withToken = "sec.protocol ztn -tokenlib none\n"
	withProxy = "sec.protocol gsi -certdir:$G/authorities -cert:$G/host.pem -key:$G/host.key -crl:0 -gmapopt:0 -vomsat:0\n"
	withHTTPS = "xrd.protocol http:$PORT libXrdHttp.so\nhttp.httpsmode auto\n"
	// withOwner lets nobody but the user read.
	withOwner = "ofs.authorize\nacc.authdb $G/permissions\n"
)

// xrootd starts a server that has the file /f, and gives its address.
func (g *grid) xrootd(port int, config string) string {
	t, address := g.t, fmt.Sprintf("localhost:%d", port)
	g.write("data/f", content)
	config = "all.export /\noss.localroot $G/data\nxrd.network nodnr\n" + config
	config = strings.NewReplacer("$G", g.dir, "$PORT", fmt.Sprint(port)).Replace(config)
	command := testenv.ROOT(t, "xrootd", "-p", fmt.Sprint(port), "-n", fmt.Sprint("s", port), "-a", g.dir, "-c", g.write(fmt.Sprint(port, ".cfg"), []byte(config)))
	var log bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = g.dir, &log, &log
	command.Env = append(command.Env, "XRDNET_IDENTITY=localhost")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = command.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = command.Process.Kill()
		<-ended
		if t.Failed() {
			t.Log(log.String())
		}
	})
	for {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
			return address
		}
		select {
		case <-ended:
			t.Fatal("xrootd did not start")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func TestRealXRootDWithTLS(t *testing.T) {
	if !isolated(t) {
		return
	}
	g := newGrid(t)
	plain, optional, strict := g.xrootd(2000, ""), g.xrootd(2001, withTLS+"xrootd.tls capable all\n"), g.xrootd(2002, withTLS+"xrootd.tls all\n")
	downgrade := g.xrootd(2003, withTLS+"xrootd.redirect "+plain+" /\n")
	for url, want := range map[string]string{
		"root://" + plain: "", "root://" + optional: "", "roots://" + optional: "", "root://" + strict: "", "roots://" + strict: "",
		"root://" + downgrade: "", "roots://" + downgrade: "TLS", "roots://" + plain: "TLS",
	} {
		t.Log(url)
		expect(t, check(t.Context(), url+"//f", quick), want)
	}
	expect(t, check(t.Context(), "roots://"+strict+"//absent", quick), "no such file")

	job := quick
	job.Session = new(Session)
	expect(t, check(t.Context(), "root://"+plain+"//f", job), "")
	if err := os.Chtimes(filepath.Join(g.dir, "data/f"), time.Time{}, time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	expect(t, check(t.Context(), "root://"+plain+"//f", job), "changed on the server")

	t.Setenv("X509_CERT_DIR", t.TempDir())
	expect(t, check(t.Context(), "root://"+strict+"//f", quick), "unknown authority")
	expect(t, check(t.Context(), "root://"+optional+"//f", quick), "")
}

func TestRealXRootDWithToken(t *testing.T) {
	if !isolated(t) {
		return
	}
	g := newGrid(t)
	server := g.xrootd(2000, withTLS+withLogin+withToken)
	redirected := "root://" + g.xrootd(2001, "xrootd.redirect 127.0.0.1:2000 /\n") + "//f"
	expect(t, check(t.Context(), "root://"+server+"//f", quick), "could not authenticate by ztn; there is no bearer token")
	t.Setenv("BEARER_TOKEN", secretToken)
	expect(t, check(t.Context(), "root://"+server+"//f", quick), "")
	expect(t, check(t.Context(), "roots://"+server+"//f", quick), "")
	expect(t, check(t.Context(), redirected, quick), "was not sent on to 127.0.0.1")
	t.Setenv("ATHRUN_TOKEN_HOSTS", "*")
	expect(t, check(t.Context(), redirected, quick), "")
}

func TestRealXRootDWithProxy(t *testing.T) {
	if !isolated(t) {
		return
	}
	g := newGrid(t)
	server := "root://" + g.xrootd(2000, withTLS+withLogin+withProxy)
	withoutTLS := "root://" + g.xrootd(2001, withLogin+withProxy) + "//f"
	redirected := "root://" + g.xrootd(2002, withTLS+withLogin+withProxy+"xrootd.redirect localhost:2000 /\n") + "//f"
	expect(t, check(t.Context(), server+"//f", quick), "could not authenticate by gsi; there is no X.509 proxy")
	g.useProxy(-time.Hour)
	expect(t, check(t.Context(), server+"//f", quick), "expired at")
	g.useProxy(time.Hour)
	t.Setenv("PATH", filepath.Dir(testenv.ROOT(t, "xrdcp").Path))
	expect(t, check(t.Context(), server+"//f", quick), "")
	expect(t, check(t.Context(), server+"//absent", quick), "no such file")
	expect(t, check(t.Context(), redirected, quick), "")
	expect(t, check(t.Context(), withoutTLS, quick), "is used only over TLS, which the server does not offer; XRD_NOTLSOK=1 allows it")
	t.Setenv("XRD_NOTLSOK", "1")
	expect(t, check(t.Context(), withoutTLS, quick), "")
}

func TestRealXRootDRefusesAStrangersProxy(t *testing.T) {
	if !isolated(t) {
		return
	}
	g := newGrid(t)
	g.write("permissions", []byte("u somebody / lr\n"))
	server := "root://" + g.xrootd(2000, withTLS+withLogin+withProxy+withOwner) + "//f"
	g.useProxy(time.Hour)
	t.Setenv("PATH", filepath.Dir(testenv.ROOT(t, "xrdcp").Path))
	expect(t, check(t.Context(), server, quick), "permission denied; the proxy in")
}

func TestRealXRootDOverHTTPS(t *testing.T) {
	if !isolated(t) {
		return
	}
	g := newGrid(t)
	g.write("permissions", []byte("u user / lr\n"))
	g.write("names", []byte(`"/CN=user" user`+"\n"))
	url := "https://" + g.xrootd(2000, withTLS+withHTTPS+withOwner+"http.gridmap $G/names\n") + "/f"
	expect(t, check(t.Context(), url, quick), "there is no X.509 proxy")
	g.useProxy(time.Hour)
	expect(t, check(t.Context(), url, quick), "")
}
