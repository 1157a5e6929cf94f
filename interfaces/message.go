package interfaces

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rs/zerolog"
)

// Level is the least severe kind of message that a component prints. The numbers are Gaudi's.
type Level int

// The levels. LevelUnset follows MessageSvc.OutputLevel.
const (
	LevelUnset Level = iota
	LevelVerbose
	LevelDebug
	LevelInfo
	LevelWarning
	LevelError
	LevelFatal
)

var levelNames = [...]string{"NIL", "VERBOSE", "DEBUG", "INFO", "WARNING", "ERROR", "FATAL"}

func (l Level) String() string {
	if l < 0 || int(l) >= len(levelNames) {
		return strconv.Itoa(int(l))
	}
	return levelNames[l]
}

// MarshalText returns the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads a level's name, in any letter case, or its number.
func (l *Level) UnmarshalText(text []byte) error {
	word := strings.ToUpper(string(text))
	for i, name := range levelNames {
		if word == name || word == strconv.Itoa(i) || word == "WARN" && Level(i) == LevelWarning {
			*l = Level(i)
			return nil
		}
	}
	return fmt.Errorf("want one of %s, got %q", strings.Join(levelNames[1:], ", "), text)
}

// IMessageSvc makes the job's loggers.
type IMessageSvc interface {
	IService
	// Logger returns the logger of a component. Messages about an event carry the integer fields
	// "event" and "slot".
	Logger(component string, level Level) zerolog.Logger
}
