package storage

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	neturl "net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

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

// server counts its requests from 1.
func server(t *testing.T, handle func(request int32, w http.ResponseWriter, r *http.Request)) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(requests.Add(1), w, r) }))
	t.Cleanup(s.Close)
	return s.URL, requests
}

func TestReplacedWithoutETag(t *testing.T) {
	var day atomic.Int64
	url, _ := server(t, func(_ int32, w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Unix(1e9+86400*day.Load(), 0), bytes.NewReader(content))
	})
	opt := quick
	opt.Session = new(Session)
	f, err := Open(t.Context(), url, opt)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	day.Add(1)
	_, err = f.ReadAt(make([]byte, 10), 10)
	expect(t, err, "changed on the server")
	expect(t, check(t.Context(), url, opt), "changed on the server") // when the job opens it again
	expect(t, check(t.Context(), url, quick), "")                    // in another job
}

func TestRetryAfter(t *testing.T) {
	const now = "Wed, 21 Oct 2015 07:28:00 GMT"
	for text, want := range map[string]time.Duration{"5": 5 * time.Second, "Wed, 21 Oct 2015 07:29:00 GMT": time.Minute, "": 0, "-1": 0, "soon": 0} {
		synctest.Test(t, func(t *testing.T) {
			response := &http.Response{StatusCode: 429, Header: http.Header{"Retry-After": {text}, "Date": {now}}, Request: new(http.Request)}
			start := time.Now()
			err := retrier{t.Context(), Options{Retries: 1, Timeout: time.Second}}.do(func(attempt) error { return new(httpClient).refusal(response) })
			expect(t, err, "429 Too Many Requests (tried 2 times)")
			if time.Since(start) != want {
				t.Errorf("Retry-After: %s gave a wait of %v, want %v", text, time.Since(start), want)
			}
		})
	}
	url, _ := server(t, func(_ int32, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "99999999999999")
		w.WriteHeader(503)
	})
	expect(t, check(t.Context(), url, quick), "athrun waits for at most 10m0s")
}

func TestOtherRanges(t *testing.T) {
	for name, c := range map[string]struct {
		change func(request int32, first, last int) string
		want   string
	}{
		"short":    {func(_ int32, first, last int) string { return fmt.Sprintf("bytes=%d-%d", first, min(last, first+9999)) }, ""},
		"in pages": {func(_ int32, first, last int) string { return fmt.Sprintf("bytes=%d-%d", first&^4095, last|4095) }, ""},
		"whole once": {func(n int32, first, last int) string {
			return map[bool]string{false: fmt.Sprintf("bytes=%d-%d", first, last)}[n == 2]
		}, ""},
		"elsewhere": {func(int32, int, int) string { return "bytes=0-0" }, `the range "bytes 0-0/100000" when it was asked for byte 1234`},
	} {
		t.Run(name, func(t *testing.T) {
			url, _ := server(t, func(n int32, w http.ResponseWriter, r *http.Request) {
				var first, last int
				_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
				r.Header.Set("Range", c.change(n, first, last))
				serve(w, r)
			})
			expect(t, check(t.Context(), url, quick), c.want)
		})
	}
}

func TestEmptyFileOnServer(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusRequestedRangeNotSatisfiable} {
		url, _ := server(t, func(_ int32, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		f, err := Open(t.Context(), url, quick)
		if err != nil || f.Size() != 0 {
			t.Fatalf("status %d: got %v, %v", status, f, err)
		}
		f.Close()
	}
}

func TestMirrors(t *testing.T) {
	other := slices.Clone(content)
	other[2000]++
	for want, second := range map[string][]byte{"": content, "its mirrors differ": other} {
		// The link to the first mirror expires before the end of the file is read.
		first, _ := server(t, func(n int32, w http.ResponseWriter, r *http.Request) {
			if n > 2 {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			if r.Referer() != "" {
				t.Errorf("the mirror was told %s", r.Referer())
			}
			w.Header().Set("ETag", `"first"`)
			serve(w, r)
		})
		next, _ := server(t, func(_ int32, w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `"second"`)
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(second))
		})
		url, requests := server(t, func(n int32, w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, []string{next, first}[n%2], http.StatusFound)
		})
		expect(t, check(t.Context(), url+"/f?authz=secret", quick), want)
		if requests.Load() != 2 {
			t.Errorf("the redirector was asked %d times, want 2", requests.Load())
		}
	}
	loop, _ := server(t, func(_ int32, w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) })
	expect(t, check(t.Context(), loop, quick), "redirected more than 16 times")
}

func TestOneDownloadForAJob(t *testing.T) {
	url, requests := server(t, func(_ int32, w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
	opt := quick
	opt.Session = new(Session)
	defer opt.Session.Close()
	for range 3 {
		expect(t, check(t.Context(), url, opt), "")
	}
	if requests.Load() != 1 {
		t.Errorf("it was downloaded %d times", requests.Load())
	}
}

func TestTimeoutCoversAStallOfADownload(t *testing.T) {
	for pause, want := range map[time.Duration]string{59 * time.Second: "", 61 * time.Second: "did not answer within 1m0s"} {
		synctest.Test(t, func(t *testing.T) {
			f := &httpFile{retrier: retrier{t.Context(), Options{Timeout: time.Minute, Session: new(Session)}}, client: &httpClient{named: new(neturl.URL)}, size: -1}
			defer f.Session.Close()
			expect(t, f.do(func(try attempt) error {
				body, sender := io.Pipe()
				var sending sync.WaitGroup
				defer sending.Wait()
				sending.Go(func() {
					for part := range slices.Chunk(content, 10000) {
						time.Sleep(pause)
						if try.Err() == nil {
							_, _ = sender.Write(part)
						}
					}
					sender.CloseWithError(try.Err())
				})
				return f.download(try, &http.Response{Body: body})
			}), want)
		})
	}
}
