package worker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

func descend(n int) int {
	if n < 0 {
		return 0
	}
	return descend(n+1) + 1
}

var testJob = Job[string, int]{Name: "test", Do: func(what string, log io.Writer) int {
	fmt.Fprintln(log, "doing", what)
	switch what {
	case "loop":
		time.Sleep(time.Hour)
	case "grow":
		for text := "x"; text != ""; {
			text += text
		}
	case "descend":
		return descend(0)
	case "panic":
		panic("a password")
	}
	return os.Getpid()
}}

func init() { testJob.Serve() }

func TestAFailedCallCostsOnlyItsWorker(t *testing.T) {
	for what, want := range map[string]error{"loop": ErrTime, "grow": ErrMemory, "descend": ErrStack, "panic": nil} {
		limits := Limits{Memory: 128 << 20}
		if what == "loop" {
			limits.Time = 500 * time.Millisecond
		}
		pool := testJob.Pool(limits)
		defer pool.Close()
		do := func(what string) (pid int, err error) {
			err = pool.With(func(call func(string) (int, error)) error {
				pid, err = call(what)
				return err
			})
			return pid, err
		}
		first, _ := do("")
		if again, err := do(""); err != nil || again != first || first == os.Getpid() {
			t.Fatalf("two calls ran in %d and %d: %v", first, again, err)
		}
		if _, err := do(what); err == nil || want != nil && !errors.Is(err, want) || strings.Contains(err.Error(), "password") {
			t.Errorf("%s: got %v, want %v", what, err, want)
		}
		if next, err := do(""); err != nil || next == first {
			t.Errorf("after %s a call ran in %d, as in %d before: %v", what, next, first, err)
		}
	}
}

func TestTheLogOutlivesACrash(t *testing.T) {
	var log strings.Builder
	if _, err := testJob.Once("panic", Limits{Memory: 1 << 30}, &log); err == nil || log.String() != "doing panic\n" {
		t.Errorf("got %q and %v", log.String(), err)
	}
}
