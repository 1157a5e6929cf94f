package inputsvc

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/athrun/athrun/interfaces"
)

type store struct {
	interfaces.IEventDataSvc
	slots int
}

func (s store) Slots() int { return s.slots }

func TestReadingStopsBehindASlowEvent(t *testing.T) {
	p := &plan{blockLen: 4, eventBytes: mostHeld / 40}
	for slots, want := range map[int]int{1: 11, 100: 26} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			r := &reader{selector: &selector{EventDataSvc: store{slots: slots}, ctx: ctx}, wake: make(chan struct{}, 1)}
			made := make(chan *block, 1000) // as if the loop had taken each at once
			go func() {
				for {
					b, err := r.emptyBlock(p)
					if errors.Is(err, context.Canceled) {
						return
					}
					b.reset(p, 0, 0, int(p.blockLen))
					r.hold(b, 1)
					made <- b
				}
			}()
			for range 3 { // each release makes room for one more
				if synctest.Wait(); len(made) != want {
					t.Errorf("with %d slot(s), %d blocks are held; want %d", slots, len(made), want)
				}
				(<-made).Release()
			}
			cancel()
		})
	}
}
