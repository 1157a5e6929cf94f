package storage

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

// A grid is an authority with a host and a user, whose files are in a folder.
type grid struct {
	t                     *testing.T
	dir                   string
	authority, host, user identity
}

type identity struct {
	certificate *x509.Certificate
	key         *rsa.PrivateKey
}

var testKeys = sync.OnceValue(func() (keys [4]*rsa.PrivateKey) {
	for i := range keys {
		keys[i], _ = rsa.GenerateKey(rand.Reader, 2048) // the size is valid
	}
	return keys
})

const secretToken = "eyJhbGciOiJub25lIiwidHlwIjoiSldUIn0.eyJzdWIiOiJ0ZXN0In0.c2VjcmV0"

// newGrid trusts the authority, and leaves the user with neither token nor proxy.
func newGrid(t *testing.T) *grid {
	for _, file := range []string{fmt.Sprintf("/tmp/bt_u%d", os.Geteuid()), fmt.Sprintf("/tmp/x509up_u%d", os.Getuid())} {
		if exists(file) {
			t.Skipf("the user's own %s would be found", file)
		}
	}
	g := &grid{t: t, dir: t.TempDir()}
	for _, name := range []string{"BEARER_TOKEN", "BEARER_TOKEN_FILE", "XDG_RUNTIME_DIR", "X509_USER_PROXY", "ATHRUN_TOKEN_HOSTS", "XRD_NOTLSOK"} {
		t.Setenv(name, "")
	}
	t.Setenv("X509_CERT_DIR", filepath.Join(g.dir, "authorities"))
	keys, usage := testKeys(), x509.KeyUsageDigitalSignature|x509.KeyUsageKeyEncipherment
	g.authority = g.issue(identity{}, keys[0], &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, "authority")
	g.host = g.issue(g.authority, keys[1], &x509.Certificate{KeyUsage: usage, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{{127, 0, 0, 1}}}, "localhost")
	g.user = g.issue(g.authority, keys[2], &x509.Certificate{KeyUsage: usage}, "user")
	// OpenSSL finds an authority by a hash of its name, which is already in canonical form.
	var name asn1.RawValue
	_, _ = asn1.Unmarshal(g.authority.certificate.RawSubject, &name)
	hash := sha1.Sum(name.Bytes)
	g.write(fmt.Sprintf("authorities/%08x.0", binary.LittleEndian.Uint32(hash[:])), g.authority.certificatePEM())
	g.write("host.pem", g.host.certificatePEM())
	g.write("host.key", g.host.keyPEM())
	return g
}

func (g *grid) issue(by identity, key *rsa.PrivateKey, template *x509.Certificate, commonNames ...string) identity {
	var name pkix.RDNSequence
	for _, common := range commonNames {
		name = append(name, []pkix.AttributeTypeAndValue{{Type: []int{2, 5, 4, 3}, Value: asn1.RawValue{Tag: asn1.TagUTF8String, Bytes: []byte(common)}}})
	}
	template.RawSubject, _ = asn1.Marshal(name)
	template.SerialNumber, template.NotBefore = big.NewInt(time.Now().UnixNano()%1e9), time.Now().Add(-2*time.Hour)
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(24 * time.Hour)
	}
	if by.key == nil {
		by = identity{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, by.certificate, key.Public(), by.key)
	if err != nil {
		g.t.Fatal(err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		g.t.Fatal(err)
	}
	return identity{certificate, key}
}

// useProxy gives the user a proxy of RFC 3820, laid out as voms-proxy-init does.
func (g *grid) useProxy(lifetime time.Duration) {
	type policy struct{ Language asn1.ObjectIdentifier }
	inheritAll, _ := asn1.Marshal(struct{ Policy policy }{policy{[]int{1, 3, 6, 1, 5, 5, 7, 21, 1}}})
	proxy := g.issue(g.user, testKeys()[3], &x509.Certificate{
		NotAfter:        time.Now().Add(lifetime),
		KeyUsage:        g.user.certificate.KeyUsage,
		ExtraExtensions: []pkix.Extension{{Id: []int{1, 3, 6, 1, 5, 5, 7, 1, 14}, Critical: true, Value: inheritAll}},
	}, "user", "12345")
	g.t.Setenv("X509_USER_PROXY", g.write("proxy", slices.Concat(proxy.certificatePEM(), proxy.keyPEM(), g.user.certificatePEM())))
}

func (g *grid) write(name string, data []byte) (path string) {
	path = filepath.Join(g.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		g.t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		g.t.Fatal(err)
	}
	return path
}

func (id identity) certificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.certificate.Raw})
}

func (id identity) keyPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(id.key)})
}

func (id identity) forTLS() []tls.Certificate {
	return []tls.Certificate{{Certificate: [][]byte{id.certificate.Raw}, PrivateKey: id.key}}
}
