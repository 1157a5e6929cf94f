//go:build unix

package engine

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// withCredentials gives the user a token and a proxy in /tmp, where the grid's tools put them.
func withCredentials(t *testing.T) (tokenFile, proxyFile, proxy string) {
	t.Setenv("TMPDIR", "/tmp")
	dir := t.TempDir()
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	proxy = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})) + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	tokenFile, proxyFile = filepath.Join(dir, "token"), filepath.Join(dir, "proxy")
	for file, text := range map[string]string{tokenFile: "secret", proxyFile: proxy} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("BEARER_TOKEN", "")
	t.Setenv("BEARER_TOKEN_FILE", tokenFile)
	t.Setenv("X509_USER_PROXY", proxyFile)
	t.Setenv("ATHRUN_TOKEN_HOSTS", "*.example.org")
	return tokenFile, proxyFile, proxy
}

func TestHTCondorSendsCredentials(t *testing.T) {
	token, proxy, _ := withCredentials(t)
	found, problems := FindCredentials(HTCondor)
	a := Array{Name: "a", Shards: []int{0}, Credentials: found, Transfer: &Transfer{Common: []string{"plan"}, Own: func(int) (string, []string) { return "own", nil }}}
	_, script := htcondor{}.Script(a)
	for _, want := range []string{"x509userproxy = " + proxy + "\n", "transfer_input_files = plan, " + token + ", ", "encrypt_input_files = " + token + "\n"} {
		if !strings.Contains(script, want) || problems != nil {
			t.Errorf("%v; %q is not in:\n%s", problems, want, script)
		}
	}
	stored, _ := json.Marshal(a)
	if text := script + string(stored); strings.Contains(text, "secret") || strings.Contains(text, "PRIVATE") {
		t.Errorf("a secret is stored in %s", text)
	}

	node := t.TempDir()
	t.Chdir(node)
	env, _, err := found.OnNode(true)
	if want := []string{"ATHRUN_TOKEN_HOSTS=*.example.org", "BEARER_TOKEN_FILE=" + node + "/token"}; err != nil || !slices.Equal(env, want) {
		t.Errorf("the shard gets %q, %v; want %q", env, err, want)
	}

	t.Setenv("BEARER_TOKEN", "secret")
	_, problems = FindCredentials(HTCondor)
	if !strings.Contains(fmt.Sprint(problems), "put it in a file") {
		t.Errorf("a token in a variable gives %v", problems)
	}
}

func TestSlurmSendsWhatTheNodesCannotSee(t *testing.T) {
	_, _, proxy := withCredentials(t)
	found, _ := FindCredentials(Slurm)
	for _, entry := range found.slurmEnv() {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	env, forget, err := found.OnNode(false)
	if err != nil {
		t.Fatal(err)
	}
	onNode := strings.TrimPrefix(env[len(env)-1], "X509_USER_PROXY=")
	text, _ := os.ReadFile(onNode)
	if string(text) != proxy || onNode == found.ProxyFile || os.Getenv("BEARER_TOKEN") != "secret" {
		t.Errorf("the shard gets %q, and the token %q", env, os.Getenv("BEARER_TOKEN"))
	}
	forget()
	if _, err := os.Stat(onNode); !os.IsNotExist(err) {
		t.Errorf("the proxy stays on the node: %v", err)
	}
}
