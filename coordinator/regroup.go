package coordinator

import (
	"runtime"
	"sync/atomic"
	"time"
)

// regroupPatience bounds the pause, since a caller may be busy in OnWait.
const regroupPatience = time.Millisecond

// regroup lets the callers that one call has granted run before the next is made.
// Those who come straight back then share it, instead of splitting into two halves
// that each pay for a call.
type regroup struct {
	// asleep counts the callers who have been granted and have yet to notice.
	asleep atomic.Int64
	awake  chan struct{}
}

func (g *regroup) noticed() {
	if g.asleep.Add(-1) == 0 {
		select {
		case g.awake <- struct{}{}:
		default:
		}
	}
}

func (g *regroup) wait() {
	timeout := time.After(regroupPatience)
	for g.asleep.Load() > 0 {
		select {
		case <-g.awake:
		case <-timeout:
			return
		}
	}
	runtime.Gosched()
}
