package storage

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/athrun/athrun/internal/data/credentials"
)

// showProxy answers a verified server that asks for a certificate. Without a usable proxy it shows
// none, since the server may not insist; proxyAdvice explains that if it does.
func showProxy(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	proxy, _ := credentials.FindProxy()
	if proxy == nil {
		return new(tls.Certificate), nil
	}
	return &proxy.Certificate, nil
}

// explainTLS makes a failed handshake final, and says what to do. Other errors stay as they are.
func explainTLS(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return final{fmt.Errorf("%w; athrun trusts the system's authorities and those in %s, which X509_CERT_DIR changes", withoutName(err), credentials.AuthoritiesFolder())}
	case strings.Contains(err.Error(), "remote error: tls:"): // crypto/tls does not export its alerts
		return final{fmt.Errorf("%w; %s", withoutName(err), proxyAdvice())}
	}
	return err
}

// proxyAdvice is for the message about a server that has refused the user.
func proxyAdvice() string {
	proxy, err := credentials.FindProxy()
	switch {
	case err != nil:
		return err.Error()
	case proxy == nil:
		return "there is no X.509 proxy (run voms-proxy-init, or set X509_USER_PROXY)"
	}
	return proxy.String() + " was not enough"
}

// tokenFor gives the token for a host that a URL for the host named has led to, or the reason why there is none.
func tokenFor(host, named string, overTLS bool) (*credentials.Token, error) {
	token, err := credentials.FindToken()
	switch {
	case err != nil:
		return nil, err
	case token == nil:
		return nil, errors.New("there is no bearer token (set BEARER_TOKEN_FILE)")
	case !overTLS:
		return nil, fmt.Errorf("%v is sent only over TLS", token)
	case !credentials.TokenMayGoTo(host, named):
		return nil, fmt.Errorf("%v was not sent on to %s, since %s does not list that host", token, host, credentials.TokenHostsVariable)
	}
	return token, nil
}
