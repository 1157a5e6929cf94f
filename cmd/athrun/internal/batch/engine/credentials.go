package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/athrun/athrun/internal/data/credentials"
)

// Credentials says where the user's token and proxy are. It is stored, so it holds no secret:
// those travel by the engine's own means.
type Credentials struct {
	// The paths are absolute, or "" for what the user lacks.
	TokenFile string `json:"token_file,omitempty"`
	ProxyFile string `json:"proxy_file,omitempty"`
	// TokenHosts is the value of credentials.TokenHostsVariable.
	TokenHosts string `json:"token_hosts,omitempty"`
}

// FindCredentials also returns the reasons why some will not reach the shards.
func FindCredentials(engine string) (c *Credentials, problems []error) {
	if engine == Local { // its shards find what the user does
		return nil, nil
	}
	place := func(file string) string {
		path, err := filepath.Abs(file)
		if err == nil && engine == HTCondor && !plainPath.MatchString(path) {
			err = fmt.Errorf("HTCondor cannot send %q; copy it to a path of letters, digits and -._/", path)
		}
		if err != nil {
			problems = append(problems, err)
			return ""
		}
		return path
	}
	c = &Credentials{TokenHosts: os.Getenv(credentials.TokenHostsVariable)}
	token, err := credentials.FindToken()
	switch {
	case err != nil:
		problems = append(problems, err)
	case token != nil && token.File != "":
		c.TokenFile = place(token.File)
	case token != nil && engine == HTCondor:
		problems = append(problems, fmt.Errorf("%v is not sent, since anyone can see a job's environment in HTCondor's queue; put it in a file, and set %s", token, credentials.TokenFileVariable))
	}
	proxy, err := credentials.FindProxy()
	if err != nil {
		problems = append(problems, err)
	} else if proxy != nil {
		c.ProxyFile = place(proxy.File)
	}
	return c, problems
}

// plainPath needs no quoting in a submit file.
var plainPath = regexp.MustCompile(`^[\w./@+-]+$`)

func (c *Credentials) files() (proxy, token string) {
	if c == nil {
		return "", ""
	}
	return c.ProxyFile, c.TokenFile
}

// proxyTextVariable carries a proxy itself to a Slurm task.
const proxyTextVariable = "ATHRUN_X509_PROXY_TEXT"

// slurmEnv gives what a task's environment needs. Slurm sends no files, so a credential that the nodes
// cannot see goes in a variable. One that they can see is read where it is, and so can be renewed.
func (c *Credentials) slurmEnv() (env []string) {
	proxy, token := c.files()
	for _, file := range []struct{ path, pathVariable, textVariable string }{
		{token, credentials.TokenFileVariable, credentials.TokenVariable},
		{proxy, credentials.ProxyVariable, proxyTextVariable},
	} {
		if file.path == "" {
			continue
		}
		env = append(env, file.pathVariable+"="+file.path)
		text, err := os.ReadFile(file.path)
		if err == nil && onThisNodeOnly(file.path) {
			env = append(env, file.textVariable+"="+string(text))
		}
	}
	return env
}

func onThisNodeOnly(path string) bool {
	for _, folder := range []string{"/tmp/", "/var/tmp/", "/run/", "/var/run/", "/dev/shm/"} {
		if strings.HasPrefix(path, folder) {
			return true
		}
	}
	return false
}

// OnNode gives the variables by which a shard finds what the engine has sent. Call forget when the shard has ended.
func (c *Credentials) OnNode(transferred bool) (env []string, forget func(), err error) {
	if c == nil {
		return nil, func() {}, nil
	}
	env = append(env, credentials.TokenHostsVariable+"="+c.TokenHosts)
	token := c.TokenFile
	if token != "" && transferred {
		token, err = filepath.Abs(filepath.Base(token))
	}
	if token != "" {
		env = append(env, credentials.TokenFileVariable+"="+token)
	}
	proxy := os.Getenv(proxyTextVariable)
	if proxy == "" || err != nil {
		return env, func() {}, err
	}
	file, err := os.CreateTemp("", "athrun-proxy-") // which only its owner can read
	if err != nil {
		return nil, nil, fmt.Errorf("cannot store the proxy on this node: %w", err)
	}
	forget = func() { _ = os.Remove(file.Name()) }
	_, err = file.WriteString(proxy)
	err = errors.Join(err, file.Close())
	if err != nil {
		forget()
		return nil, nil, fmt.Errorf("cannot store the proxy on this node: %w", err)
	}
	return append(env, credentials.ProxyVariable+"="+file.Name()), forget, nil
}
