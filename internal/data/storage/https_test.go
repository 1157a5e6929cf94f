package storage

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func (g *grid) https(clientAuth tls.ClientAuthType, handle http.HandlerFunc) string {
	s := httptest.NewUnstartedServer(handle)
	s.TLS = &tls.Config{Certificates: g.host.forTLS(), ClientAuth: clientAuth}
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	g.t.Cleanup(s.Close)
	return s.URL
}

// guarded serves those who have the token, and counts the requests that had any.
func guarded(tokens *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			tokens.Add(1)
		}
		if r.Header.Get("Authorization") != "Bearer "+secretToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		serve(w, r)
	}
}

func TestTokenDiscovery(t *testing.T) {
	g := newGrid(t)
	url := g.https(tls.NoClientCert, guarded(new(atomic.Int32)))
	expect(t, check(t.Context(), url, quick), "401 Unauthorized; there is no bearer token (set BEARER_TOKEN_FILE), and there is no X.509 proxy")

	// Each place wins over the one before.
	g.write(fmt.Sprintf("bt_u%d", os.Geteuid()), []byte(secretToken+"\r\n"))
	t.Setenv("XDG_RUNTIME_DIR", g.dir)
	expect(t, check(t.Context(), url, quick), "")
	t.Setenv("BEARER_TOKEN_FILE", g.write("token", []byte("old")))
	expect(t, check(t.Context(), url, quick), "/token was not enough, or has expired")
	g.write("token", []byte(secretToken))
	expect(t, check(t.Context(), url, quick), "")
	t.Setenv("BEARER_TOKEN", "two secrets")
	err := check(t.Context(), url, quick)
	expect(t, err, "the token in BEARER_TOKEN is not a bearer token")
	if strings.Contains(fmt.Sprint(err), "secrets") {
		t.Errorf("the message has the token: %v", err)
	}
}

func TestWhereATokenGoes(t *testing.T) {
	g := newGrid(t)
	t.Setenv("BEARER_TOKEN", secretToken)
	var tokens atomic.Int32
	secure := g.https(tls.NoClientCert, guarded(&tokens))
	elsewhere := strings.Replace(secure, "127.0.0.1", "localhost", 1)
	plain := httptest.NewServer(guarded(&tokens))
	defer plain.Close()
	public := g.https(tls.NoClientCert, func(w http.ResponseWriter, r *http.Request) {
		tokens.Add(int32(len(r.Header.Values("Authorization"))))
		serve(w, r)
	})
	redirector := g.https(tls.NoClientCert, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		http.Redirect(w, r, r.FormValue("to"), http.StatusTemporaryRedirect)
	}) + "/?to="

	for url, want := range map[string]string{
		public:                 "",
		redirector + public:    "",
		plain.URL:              "is sent only over TLS",
		redirector + plain.URL: "is sent only over TLS",
		redirector + elsewhere: "was not sent on to localhost, since ATHRUN_TOKEN_HOSTS does not list that host",
	} {
		expect(t, check(t.Context(), url, quick), want)
	}
	authorities := os.Getenv("X509_CERT_DIR")
	t.Setenv("X509_CERT_DIR", t.TempDir())
	expect(t, check(t.Context(), secure, quick), "unknown authority; athrun trusts the system's authorities and those in")
	if tokens.Load() != 0 {
		t.Errorf("the token went astray %d times", tokens.Load())
	}

	t.Setenv("X509_CERT_DIR", authorities)
	expect(t, check(t.Context(), redirector+secure, quick), "")
	t.Setenv("ATHRUN_TOKEN_HOSTS", "*.example.org, Local*")
	expect(t, check(t.Context(), redirector+elsewhere, quick), "")
}

func TestExpiredProxy(t *testing.T) {
	g := newGrid(t)
	g.useProxy(-time.Hour)
	expect(t, check(t.Context(), g.https(tls.RequestClientCert, serve), quick), "")
	insistent := g.https(tls.RequireAnyClientCert, serve)
	expect(t, check(t.Context(), insistent, Options{Retries: 20, Timeout: time.Minute}), "renew it with voms-proxy-init")
	g.useProxy(time.Hour)
	expect(t, check(t.Context(), insistent, quick), "")
}
