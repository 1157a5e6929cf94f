package appmgr_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
)

type bookingAlg struct {
	core.Algorithm
	ByName   map[string]core.Histogram
	Pointers map[string]*core.Histogram
	Grid     [][]core.Histogram
	Keys     map[string]core.Out[int]
	List     []core.Histogram
	Uses     bool
}

func init() { core.Declare("BookingAlg", func() *bookingAlg { return new(bookingAlg) }) }

func (a *bookingAlg) Validate() error {
	if a.Uses {
		a.Use(a.Pointers["pt"])
	}
	return nil
}

func (a *bookingAlg) Execute(evt *core.Event) error {
	for _, h := range a.Pointers {
		h.Fill(evt, 0.5)
	}
	return nil
}

func TestUnconnectedHandlesAreRefused(t *testing.T) {
	const histogram, top = "{Name: pt, X: {Bins: 1, High: 1}}", "ApplicationMgr.TopAlg+=[BookingAlg/N]"
	for field, value := range map[string]string{"ByName": "{pt: " + histogram + "}", "Pointers": "{pt: " + histogram + "}", "Grid": "[[" + histogram + "]]", "Keys": "{a: A}"} {
		_, _, err := runSteps(t, io.Discard, top, "N."+field+"="+value)
		if !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), "N."+field+" holds a core.") || !strings.Contains(err.Error(), "make the field a []core.") {
			t.Errorf("%s: %v", field, err)
		}
	}
	for _, advised := range [][]string{{top, "N.List=[" + histogram + "]"}, {top, "N.Pointers={pt: " + histogram + "}", "N.Uses=true"}} {
		if _, summary, err := runSteps(t, io.Discard, advised...); err != nil || len(summary.Histograms["pt"].Counts) != 1 {
			t.Errorf("%s: %v", advised, err)
		}
	}
}
