package storage

import (
	"crypto/x509"
	"sync"

	"github.com/athrun/athrun/internal/data/credentials"
)

// The copies that a session keeps of files from servers without ranges. Others are downloaded again.
const mostCopies, mostCopiedBytes = 512, 32 << 30

// Session is what a job remembers about servers from one opening of a file to the next. The zero value
// is ready for use. It has no goroutines, so the garbage collector can stand in for Close.
type Session struct {
	oneFile bool // nobody will close it, so it keeps no copies

	mu          sync.Mutex // guards the rest
	authorities *x509.CertPool
	versions    map[string]version   // by the place where a file was read
	copies      map[string]localFile // by URL
	copiedBytes int64
	wantsToken  map[string]bool // by the address of a server that has refused a request without one
}

// version is what a server says to tell one content of a file from the next. A part that it does not give is "".
type version struct{ tag, modified string }

// checkVersion returns errChanged if the file at a place had another version before.
func (s *Session) checkVersion(place string, now version) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, known := s.versions[place]
	switch {
	case !known || before == version{}:
		put(&s.versions, place, now)
	case before.tag != "" && now.tag != "":
		if before.tag != now.tag {
			return errChanged
		}
	case before.modified != "" && now.modified != "" && before.modified != now.modified:
		return errChanged
	}
	return nil
}

func (s *Session) trusted() *x509.CertPool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.authorities == nil {
		s.authorities = credentials.Authorities()
	}
	return s.authorities
}

func (s *Session) needsToken(address string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wantsToken[address]
}

func (s *Session) noteNeedsToken(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	put(&s.wantsToken, address, true)
}

// A keptCopy stays open until its session is closed.
type keptCopy struct{ localFile }

func (keptCopy) Close() error { return nil }

// copyOf returns nil if the session has none.
func (s *Session) copyOf(url string) File {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept, ok := s.copies[url]
	if !ok {
		return nil
	}
	return keptCopy{kept}
}

// keep takes over a copy if there is room for it. The caller closes the result in either case.
func (s *Session) keep(url string, f localFile) File {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, kept := s.copies[url]
	full := len(s.copies) >= mostCopies || len(s.copies) > 0 && s.copiedBytes+f.size > mostCopiedBytes
	if s.oneFile || kept || full {
		return f
	}
	put(&s.copies, url, f)
	s.copiedBytes += f.size
	return keptCopy{f}
}

// Close deletes the copies. No file of the session may still be read.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.copies {
		_ = f.Close() // it has no name, so nothing can be lost
	}
	s.copies, s.copiedBytes = nil, 0
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
