// Package browser runs a test's script in headless Chromium.
package browser

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/athrun/athrun/internal/testenv"
)

const harness = `<!DOCTYPE html><meta charset="utf-8"><link rel="icon" href="data:,"><body><script>
(async () => { %s })().then((value) => ({value}), (error) => ({error: String(error.stack ?? error)}))
  .then((result) => fetch("/result", {method: "POST", body: JSON.stringify(result)}));
</script>`

// Run serves files, by name, on the loopback interface beside a page that runs script as the body of
// an asynchronous function. It returns what that returns, by way of JSON.
func Run[T any](t *testing.T, files map[string][]byte, script string) T {
	t.Helper()
	chromium, results := testenv.Program(t, "chromium"), make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name := r.URL.Path[1:]; {
		case name == "":
			fmt.Fprintf(w, harness, script)
		case name == "result":
			body, _ := io.ReadAll(r.Body) // a short one is not JSON
			results <- body
		case files[name] != nil:
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(files[name]))
		default:
			t.Errorf("the page asked for %s", r.URL)
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	// The browser's children may still write here as they end, which t.TempDir would count as a failure.
	profile, err := os.MkdirTemp("", "chromium")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(profile)
	command := exec.Command(chromium, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--window-size=1240,900", "--user-data-dir="+profile, server.URL)
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox") // it will not start otherwise
	}
	var log bytes.Buffer
	command.Stderr, command.WaitDelay = &log, 5*time.Second
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	var body []byte
	select {
	case err := <-ended:
		t.Fatalf("the browser ended early: %v\n%s", err, &log)
	case body = <-results:
	case <-time.After(3 * time.Minute):
	}
	_ = command.Process.Signal(syscall.SIGTERM) // it may have ended
	kill := time.AfterFunc(10*time.Second, func() { _ = command.Process.Kill() })
	<-ended
	kill.Stop()

	var result struct {
		Value T
		Error string
	}
	if err := json.Unmarshal(body, &result); err != nil || result.Error != "" {
		t.Fatalf("the script gave no result: %s %v\n%s", result.Error, err, &log)
	}
	return result.Value
}
