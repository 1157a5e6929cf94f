package storage

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// An httpClient makes the requests for one URL, and for those that it is redirected to.
type httpClient struct {
	named     *url.URL
	session   *Session
	transport *http.Transport
}

func newHTTPClient(named *url.URL, session *Session) *httpClient {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	transport.TLSClientConfig = &tls.Config{RootCAs: session.trusted(), GetClientCertificate: showProxy}
	return &httpClient{named: named, session: session, transport: transport}
}

// get asks for n bytes. The response has the status 200, 206 or 416.
func (c *httpClient) get(ctx context.Context, from *url.URL, at int64, n int) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from.String(), nil)
	if err != nil {
		return nil, final{withoutName(err)}
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", at, at+int64(n)-1))
	client := http.Client{Transport: c, CheckRedirect: checkRedirect}
	response, err := client.Do(request)
	if err != nil {
		return nil, explainTLS(err)
	}
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		return response, nil
	}
	discard(response)
	return nil, c.refusal(response)
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > mostRedirections {
		return errTooManyRedirections
	}
	next.Header.Del("Referer") // it has the last URL's query, which may be a secret
	return nil
}

// RoundTrip adds the token for a server that refuses without. Since it does so for each request by
// itself, a redirection cannot carry the token along.
func (c *httpClient) RoundTrip(request *http.Request) (*http.Response, error) {
	token, _ := tokenFor(request.URL.Hostname(), c.named.Hostname(), request.URL.Scheme == "https")
	if token == nil || request.Header.Get("Authorization") != "" {
		return c.transport.RoundTrip(request)
	}
	if !c.session.needsToken(request.URL.Host) {
		response, err := c.transport.RoundTrip(request)
		if err != nil || !isDenied(response) {
			return response, err
		}
		discard(response)
		c.session.noteNeedsToken(request.URL.Host)
	}
	withToken := request.Clone(request.Context())
	withToken.Header.Set("Authorization", "Bearer "+token.Secret)
	return c.transport.RoundTrip(withToken)
}

func isDenied(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
}

// discard ends a response whose body is of no use. Reading a short one keeps the connection.
func discard(response *http.Response) {
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10)
	response.Body.Close()
}

func (c *httpClient) refusal(response *http.Response) error {
	status, asked := response.StatusCode, response.Request.URL
	err := fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	switch {
	case isDenied(response):
		token, noToken := tokenFor(asked.Hostname(), c.named.Hostname(), asked.Scheme == "https")
		if noToken == nil {
			noToken = fmt.Errorf("%v was not enough, or has expired", token)
		}
		if asked.Scheme != "https" {
			return final{fmt.Errorf("%w; %w, and a proxy needs https://", err, noToken)}
		}
		return final{fmt.Errorf("%w; %w, and %s", err, noToken, proxyAdvice())}
	case status < 500 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests:
		return final{err}
	}
	return busy{err, retryAfter(response.Header)}
}

// retryAfter is 0 if the server has not said. A date is taken by the server's own clock.
func retryAfter(header http.Header) time.Duration {
	seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	date, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return time.Until(date)
	}
	return date.Sub(now)
}
