package jobfiles

import (
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/athrun/athrun/internal/safefile"
)

// A claim is a locked file that lists, each before a zero byte, the names that a job will write in its
// folder. So a thousand plots cost one open file, and jobs with different outputs can share a folder. A
// claim that is not locked is a dead job's, and means nothing.
const claimPrefix = ".athrun-writing-"

var errClaimed = errors.New("another job is writing it; choose another name or --output-dir")

// claim returns the locked claims on all of some files, or on none.
func claim(files []*destination) ([]*os.File, error) {
	// Each job states its claims before it reads the others', so two can never both go ahead. Two that
	// start together may both step back, and then chance decides which is first.
	const tries, longestPause = 6, 40 * time.Millisecond
	for try := 1; ; try++ {
		claims, err := tryClaim(files)
		if try == tries || !errors.Is(err, errClaimed) {
			return claims, err
		}
		time.Sleep(mathrand.N(longestPause))
	}
}

func tryClaim(files []*destination) ([]*os.File, error) {
	var folders []string
	inFolder := map[string][]*destination{}
	for _, d := range files {
		folder := filepath.Dir(d.target)
		if inFolder[folder] == nil {
			folders = append(folders, folder)
		}
		inFolder[folder] = append(inFolder[folder], d)
	}
	var claims []*os.File
	for _, folder := range folders {
		own, err := stateClaim(folder, inFolder[folder])
		if err != nil {
			release(claims)
			return nil, inFolder[folder][0].blame(err)
		}
		claims = append(claims, own)
		if err := checkRivals(own.Name(), inFolder[folder]); err != nil {
			release(claims)
			return nil, err
		}
	}
	return claims, nil
}

func stateClaim(folder string, files []*destination) (*os.File, error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	own, err := safefile.TryLock(filepath.Join(folder, claimPrefix+rand.Text()))
	if errors.Is(err, safefile.ErrHeld) { // another job took the new file for a dead job's
		return stateClaim(folder, files)
	}
	if err != nil {
		return nil, err
	}
	var names strings.Builder
	for _, d := range files {
		names.WriteString(filepath.Base(d.target) + "\x00")
	}
	_, err = own.WriteString(names.String())
	if err == nil {
		err = own.Sync() // for other machines to see
	}
	if err != nil {
		return nil, errors.Join(err, safefile.RemoveLock(own))
	}
	return own, nil
}

// checkRivals refuses files that another claim in their folder lists. It also clears away what dead
// jobs have left: their claims, and their drafts of these files.
func checkRivals(own string, files []*destination) error {
	folder := filepath.Dir(own)
	wanted := map[string]*destination{}
	for _, d := range files {
		wanted[filepath.Base(d.target)] = d
	}
	entries, _ := os.ReadDir(folder) // one that can only be written to shows no rival
	for _, e := range entries {
		path := filepath.Join(folder, e.Name())
		if !strings.HasPrefix(e.Name(), claimPrefix) || !e.Type().IsRegular() || path == own {
			continue
		}
		for _, name := range readClaim(path) {
			if d := wanted[name]; d != nil {
				return d.blame(errClaimed)
			}
		}
	}
	for _, e := range entries {
		if name, ok := safefile.DraftOf(e.Name()); ok && wanted[name] != nil {
			os.Remove(filepath.Join(folder, e.Name()))
		}
	}
	return nil
}

// readClaim returns the names in a running job's claim, and removes a dead job's.
func readClaim(path string) []string {
	if safefile.Held(path) {
		text, _ := os.ReadFile(path) // its job may just have ended
		names := strings.Split(string(text), "\x00")
		return names[:len(names)-1]
	}
	if dead, err := safefile.TryLock(path); err == nil {
		_ = safefile.RemoveLock(dead)
	}
	return nil
}

func release(claims []*os.File) {
	for _, own := range claims {
		_ = safefile.RemoveLock(own) // nothing in it has to last
	}
}
