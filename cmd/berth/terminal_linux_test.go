package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// openTerminal returns a pseudo-terminal and what it displays.
func openTerminal(t *testing.T) (terminal *os.File, screen *bufio.Reader) {
	t.Helper()
	control, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { control.Close() })
	must(t, unix.IoctlSetPointerInt(int(control.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetInt(int(control.Fd()), unix.TIOCGPTN)
	must(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	return terminal, bufio.NewReader(control)
}

func onTerminal(t *testing.T, args ...string) string {
	t.Helper()
	terminal, screen := openTerminal(t)
	go func() {
		run(args, terminal, terminal, terminal)
		terminal.Close()
	}()
	shown, _ := io.ReadAll(screen) // a closed terminal ends with an error
	return string(shown)
}

func TestColourOnlyOnATerminal(t *testing.T) {
	tree{"che.yaml": legacyChe}.enter(t)
	for _, c := range []struct {
		line, term, noColor string
		want                bool
	}{
		{"check .", "xterm", "", true},
		{"migrate .", "xterm", "", true},
		{"migrate .", "xterm", "1", false},
		{"migrate .", "dumb", "", false},
		{"check . --format json", "xterm", "", false},
	} {
		t.Setenv("TERM", c.term)
		t.Setenv("NO_COLOR", c.noColor)
		if shown := onTerminal(t, words(c.line)...); strings.Contains(shown, "\x1b[") != c.want || !strings.Contains(shown, "che.yaml") {
			t.Errorf("%+v showed %q", c, shown)
		}
		if piped := berth("", words(c.line)...); strings.Contains(piped.stdout+piped.stderr, "\x1b") {
			t.Errorf("%+v put colour in a pipe", c)
		}
	}
}

func TestNoArgumentsOnATerminalShowHelp(t *testing.T) {
	if shown := onTerminal(t); !strings.Contains(shown, "Common commands:") {
		t.Errorf("got %q", shown)
	}
}

func TestProgressShowsAndIsErased(t *testing.T) {
	terminal, screen := openTerminal(t)
	stdin, feed := io.Pipe()
	go func() {
		run([]string{"migrate", "-"}, stdin, io.Discard, terminal)
		terminal.Close()
	}()
	// The run stays slow until the line has appeared.
	const line = "\rberth: reading,"
	shown, err := screen.ReadString(',')
	must(t, err)
	equal(t, shown, line)
	_, err = io.WriteString(feed, plainObject)
	must(t, err)
	must(t, feed.Close())
	if rest, _ := io.ReadAll(screen); !strings.Contains(string(rest), strings.Repeat(" ", len(line))+"\rberth: ") {
		t.Errorf("the line was not erased: %q", rest)
	}
}
