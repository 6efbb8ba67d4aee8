package adaptive

import (
	"encoding/json"
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/camel-coord/camel-coord/policy"
)

const (
	second = int64(1000)
	minute = 60 * second
	epoch  = int64(1_800_000_000_000)
)

func TestMain(m *testing.M) {
	// Set before the flags are parsed, so that the command line can change them.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// learner replays a timeline whose times count from epoch.
type learner struct {
	State
	settings policy.Adaptive
	known    int
}

func newAIMD() *learner     { return &learner{settings: policy.Default().Adaptive} }
func newMeasured() *learner { return &learner{settings: policy.Auto().Adaptive} }

func (l *learner) observe(o Observation) string {
	o.Now += epoch
	o.GrantedAt += epoch
	o.Known = l.known
	o.Admitted = l.Limit
	if l.Limit == 0 {
		o.Admitted = l.settings.InitialRequests
	}
	var note string
	l.State, note = Next(l.State, o, l.settings)
	return note
}

// succeed reports a success with the window full and requests waiting.
func (l *learner) succeed(at int64) string {
	return l.observe(Observation{Now: at, GrantedAt: at - 1, Successes: 1, InWindow: max(l.Limit, l.settings.InitialRequests), Waiting: true})
}

func (l *learner) refuse(at int64, accepted int) string {
	return l.observe(Observation{Now: at, GrantedAt: at - 1, Refused: true, InWindow: accepted, Waiting: true})
}

// tell reports a refusal that names a wait.
func (l *learner) tell(at int64, accepted int) string {
	return l.observe(Observation{Now: at, GrantedAt: at - 1, Refused: true, InWindow: accepted, HasWait: true})
}

func (l *learner) want(t *testing.T, limit int) {
	t.Helper()
	if l.Limit != limit {
		t.Fatalf("limit = %d, want %d (%+v)", l.Limit, limit, l.State)
	}
}

func TestTwentySimultaneousRefusalsCutOnce(t *testing.T) {
	for want, l := range map[int]*learner{28: newAIMD(), 25: newMeasured()} {
		l.Limit = 40
		notes := 0
		for i := range int64(20) {
			if l.observe(Observation{Now: second + i, Refused: true, InWindow: 25}) != "" {
				notes++
			}
		}
		l.want(t, want)
		if notes != 1 {
			t.Errorf("%s: %d events, want 1", l.settings.Strategy, notes)
		}
	}
}

func TestBoundsNeverRewriteTheSharedLimit(t *testing.T) {
	for _, l := range []*learner{newAIMD(), newMeasured()} {
		l.settings.MinRequests, l.settings.MaxRequests = 5, 20
		l.Limit = 50
		for i := range int64(30) {
			l.succeed(i * minute)
		}
		l.want(t, 50)

		l.Limit = 2
		l.refuse(40*minute, 1)
		l.want(t, 2)
	}
}

func TestSuccessesInSteadyStateWriteNothing(t *testing.T) {
	for _, l := range []*learner{newAIMD(), newMeasured()} {
		l.tell(0, 8)
		l.succeed(second)
		settled := l.State
		for at := 2 * second; at < minute; at += second {
			if l.succeed(at); l.State != settled {
				t.Fatalf("%s: %+v became %+v", l.settings.Strategy, settled, l.State)
			}
		}
	}
}

func TestAnyHistoryKeepsTheStateSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := rapid.SampledFrom([]func() *learner{newAIMD, newMeasured}).Draw(t, "strategy")()
		l.settings.MinRequests, l.settings.MaxRequests, l.Limit = 2, 60, 10
		now := int64(0)
		for range 60 {
			now += rapid.Int64Range(1, 4*minute).Draw(t, "pause")
			o := Observation{
				Now: now, GrantedAt: now - rapid.Int64Range(0, minute).Draw(t, "age"),
				Refused: rapid.Bool().Draw(t, "refused"), HasWait: rapid.Bool().Draw(t, "wait"),
				InWindow: rapid.IntRange(0, 80).Draw(t, "count"), Waiting: true,
			}
			if !o.Refused {
				o.Successes = rapid.IntRange(1, 5).Draw(t, "successes")
			}
			before := l.Limit
			l.observe(o)
			if l.Limit < 2 || l.Limit > 60 || o.Refused && l.Limit > before || !o.Refused && l.Limit < before {
				t.Fatalf("%+v took the limit from %d to %d", o, before, l.Limit)
			}
			var stored State
			if data, err := json.Marshal(l.State); err != nil || json.Unmarshal(data, &stored) != nil || stored != l.State {
				t.Fatalf("%+v came back from JSON as %+v", l.State, stored)
			}
		}
	})
}
