package adaptive

import "testing"

func TestAIMDCutsByTheRatioDownToTheMinimum(t *testing.T) {
	l := newAIMD()
	for i, want := range []int{7, 4, 2, 1, 1} {
		l.refuse(int64(i)*second, 0)
		l.want(t, want)
	}
}

func TestAIMDRisesByOneAfterThreeCompletedWindows(t *testing.T) {
	l := newAIMD()
	for _, at := range []int64{0, minute, 2 * minute, 3*minute - 1} {
		l.succeed(at)
		l.want(t, 10)
	}
	if l.succeed(3*minute) == "" {
		t.Error("a rise has no note")
	}
	l.want(t, 11)
	for i := range int64(100) {
		l.succeed((4 + i) * minute)
	}
	l.want(t, 20)
}

func TestAIMDDoesNotCountIdleWindows(t *testing.T) {
	l := newAIMD()
	for _, at := range []int64{0, 10 * minute, 20 * minute} {
		l.succeed(at)
	}
	l.want(t, 10)
	l.succeed(21 * minute)
	l.want(t, 11)
}

func TestAIMDCountsAgainAfterARefusal(t *testing.T) {
	l := newAIMD()
	for i := range int64(3) {
		l.succeed(i * minute)
	}
	l.refuse(2*minute+second, 0)
	for i := range int64(3) {
		l.succeed((3 + i) * minute)
	}
	l.want(t, 7)
	l.succeed(6 * minute)
	l.want(t, 8)
}
