// Package credentials finds what a user has for proving who they are to a grid's servers, where the
// grid's own tools look for it. No error of this package shows a secret.
//
// Files are read at every call, so that a long job sees them renewed.
package credentials

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The environment variables. All but TokenHostsVariable are the grid's conventions.
const (
	TokenVariable      = "BEARER_TOKEN"
	TokenFileVariable  = "BEARER_TOKEN_FILE"
	TokenHostsVariable = "ATHRUN_TOKEN_HOSTS"
	ProxyVariable      = "X509_USER_PROXY"
)

// Token is a bearer token. Whoever sees its Secret can act as the user.
type Token struct {
	Secret string
	// File is where it was found, or "" for TokenVariable.
	File string
}

// String names the token by its origin, so that printing one gives nothing away.
func (t Token) String() string { return "the token in " + cmp.Or(t.File, TokenVariable) }

var tokenSyntax = regexp.MustCompile(`^[A-Za-z0-9._~+/-]+=*$`) // RFC 6750, section 2.1

// FindToken follows the WLCG's rules for bearer token discovery. It returns nil if there is none.
func FindToken() (*Token, error) {
	token := Token{Secret: strings.TrimSpace(os.Getenv(TokenVariable))}
	for _, file := range tokenFiles() {
		if token.Secret != "" {
			break
		}
		text, err := read(file)
		if err != nil && !os.IsNotExist(err) {
			return nil, fmt.Errorf("cannot read the token: %w", err)
		}
		token = Token{Secret: strings.TrimSpace(string(text)), File: file}
	}
	if token.Secret == "" {
		return nil, nil
	}
	if !tokenSyntax.MatchString(token.Secret) {
		return nil, fmt.Errorf("%v is not a bearer token: it must be one word of letters, digits and -._~+/", token)
	}
	return &token, nil
}

func tokenFiles() (files []string) {
	name := fmt.Sprintf("bt_u%d", os.Geteuid())
	named, runtimeDir := os.Getenv(TokenFileVariable), os.Getenv("XDG_RUNTIME_DIR")
	if named != "" {
		files = append(files, named)
	}
	if runtimeDir != "" {
		files = append(files, filepath.Join(runtimeDir, name))
	}
	return append(files, filepath.Join("/tmp", name))
}

// TokenMayGoTo reports whether the token may be sent to a host that a URL for the host named has led to.
func TokenMayGoTo(host, named string) bool {
	patterns := strings.FieldsFunc(os.Getenv(TokenHostsVariable), func(r rune) bool { return r == ',' || r == ' ' })
	return strings.EqualFold(host, named) || slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(host)) // a bad pattern allows nothing
		return matches
	})
}

// Proxy is an X.509 proxy certificate with its chain and its key.
type Proxy struct {
	Certificate tls.Certificate
	File        string
}

// String names the proxy by its file.
func (p Proxy) String() string { return "the proxy in " + p.File }

// FindProxy returns nil if there is none, and an error for one that cannot be used.
func FindProxy() (*Proxy, error) {
	named := os.Getenv(ProxyVariable)
	proxy := Proxy{File: cmp.Or(named, fmt.Sprintf("/tmp/x509up_u%d", os.Getuid()))}
	text, err := read(proxy.File)
	if os.IsNotExist(err) && named == "" {
		return nil, nil
	}
	if err == nil {
		proxy.Certificate, err = tls.X509KeyPair(text, text)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %v: %w", proxy, err)
	}
	expiry := proxy.Certificate.Leaf.NotAfter
	if time.Now().After(expiry) {
		return nil, fmt.Errorf("%v expired at %s; renew it with voms-proxy-init", proxy, expiry.UTC().Format(time.RFC3339))
	}
	return &proxy, nil
}

// read gives the start of a file, enough for any credential.
func read(file string) ([]byte, error) {
	const longest = 1 << 20
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe would wait for its writer
		return nil, fmt.Errorf("%s is not a regular file", file)
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, longest))
}

// AuthoritiesFolder is where the certificates of the grid's authorities are.
func AuthoritiesFolder() string {
	return cmp.Or(os.Getenv("X509_CERT_DIR"), "/etc/grid-security/certificates")
}

var authorityFile = regexp.MustCompile(`\.([0-9]+|pem|crt)$`)

// Authorities gives those that may vouch for a server: the system's, and the grid's. What cannot be
// read is left out, and shows as a server that is not trusted.
func Authorities() *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	folder := AuthoritiesFolder()
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if authorityFile.MatchString(entry.Name()) {
			text, _ := read(filepath.Join(folder, entry.Name()))
			pool.AppendCertsFromPEM(text)
		}
	}
	return pool
}
