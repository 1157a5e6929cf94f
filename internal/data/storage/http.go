package storage

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
)

type httpFile struct {
	retrier
	url    string
	client *http.Client
	size   int64
	etag   string
}

// openHTTP reads ranges of the file on demand. From a server that does not
// serve ranges it copies the whole file to a temporary one.
func openHTTP(r retrier, url string) (File, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	f := &httpFile{retrier: r, url: url, client: &http.Client{Transport: transport}}
	var copied File
	err := r.do(func(ctx context.Context) error {
		response, err := f.get(ctx, 0, 1)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusPartialContent {
			copied, err = download(response.Body)
			return err
		}
		f.etag = response.Header.Get("ETag")
		if _, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes 0-0/%d", &f.size); err != nil {
			return final{errors.New("the server does not give the file's size")}
		}
		_, err = io.CopyN(io.Discard, response.Body, 1)
		return err
	})
	if err != nil || copied != nil {
		f.client.CloseIdleConnections()
		return copied, err
	}
	return f, nil
}

func download(body io.Reader) (File, error) {
	f, err := os.CreateTemp("", "athrun-input-")
	if err != nil {
		return nil, final{fmt.Errorf("the server needs the file copied whole: %w", err)}
	}
	// With no name, the copy cannot outlive the process.
	err = os.Remove(f.Name())
	var size int64
	if err == nil {
		size, err = io.Copy(f, body)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return localFile{f, size}, nil
}

func (f *httpFile) get(ctx context.Context, at int64, n int) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url, nil)
	if err != nil {
		return nil, final{withoutName(err)}
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", at, at+int64(n)-1))
	response, err := f.client.Do(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, final{withoutName(err)}
	} else if err != nil {
		return nil, err
	}
	status := response.StatusCode
	if status == http.StatusOK || status == http.StatusPartialContent {
		return response, nil
	}
	response.Body.Close()
	err = fmt.Errorf("the server answered %s", response.Status)
	if status < 500 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests {
		return nil, final{err}
	}
	return nil, err
}

func (f *httpFile) ReadAt(p []byte, at int64) (int, error) { return f.readAt(p, at, f.size, f.fetch) }

func (f *httpFile) fetch(ctx context.Context, p []byte, at int64) error {
	response, err := f.get(ctx, at, len(p))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	want := fmt.Sprintf("bytes %d-%d/%d", at, at+int64(len(p))-1, f.size)
	if response.Header.Get("Content-Range") != want || response.Header.Get("ETag") != f.etag {
		return errChanged
	}
	_, err = io.ReadFull(response.Body, p)
	return err
}

func (f *httpFile) Size() int64 { return f.size }

func (f *httpFile) Close() error {
	f.client.CloseIdleConnections()
	return nil
}
