// Package messagesvc declares MessageSvc, which writes the job's log through zerolog: in Athena's
// columns (component, event, slot, level, text), or as one JSON object a line.
package messagesvc

import (
	"cmp"
	"fmt"
	"io"
	"sync"

	"github.com/rs/zerolog"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
)

func init() { core.Declare("MessageSvc", func() *service { return &service{Format: "text"} }) }

type service struct {
	core.Service `doc:"writes the job's log"`

	Format         string `doc:"text or json"`
	ApplicationMgr interfaces.IApplicationMgr

	once sync.Once
	root zerolog.Logger
}

var levels = map[interfaces.Level]zerolog.Level{
	interfaces.LevelVerbose: zerolog.TraceLevel,
	interfaces.LevelDebug:   zerolog.DebugLevel,
	interfaces.LevelInfo:    zerolog.InfoLevel,
	interfaces.LevelWarning: zerolog.WarnLevel,
	interfaces.LevelError:   zerolog.ErrorLevel,
	interfaces.LevelFatal:   zerolog.FatalLevel,
}

func (s *service) Validate() error {
	if s.Format != "text" && s.Format != "json" {
		return fmt.Errorf("the Format is %q; want text or json", s.Format)
	}
	return nil
}

func (s *service) Logger(component string, level interfaces.Level) zerolog.Logger {
	s.once.Do(func() {
		out := zerolog.SyncWriter(s.ApplicationMgr.Settings().Log)
		if s.Format == "json" {
			s.root = zerolog.New(out).With().Timestamp().Logger()
		} else {
			s.root = zerolog.New(columns(out))
		}
	})
	return s.root.With().Str("component", component).Logger().Level(levels[cmp.Or(level, s.OutputLevel, interfaces.LevelInfo)])
}

func columns(out io.Writer) io.Writer {
	widths := map[string]int{"component": -24, "event": 8, "slot": 3}
	return zerolog.ConsoleWriter{
		Out:           out,
		NoColor:       true,
		PartsOrder:    []string{"component", "event", "slot", zerolog.LevelFieldName, zerolog.MessageFieldName},
		FieldsExclude: []string{"component", "event", "slot"},
		FormatPartValueByName: func(value any, name string) string {
			return fmt.Sprintf("%*v", widths[name], cmp.Or(value, ""))
		},
		FormatLevel: func(value any) string {
			for ours, theirs := range levels {
				if value == theirs.String() {
					return fmt.Sprintf("%7s", ours)
				}
			}
			return fmt.Sprintf("%7v", value)
		},
	}
}
