package runbook

import (
	"os/exec"
	"strings"
	"testing"
)

func TestShellWordIsOneWordToAShell(t *testing.T) {
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Skip(err)
	}
	for _, text := range []string{"", "plain/a.yaml", "a b", "it's", `"$HOME"`, "`id`", "$(id)", `a\b`, "*", "~", "=x", "a=b", "é", "50%", "a\n```\nb", "\x1b1"} {
		word := shellWord(text)
		got, err := exec.Command(sh, "-c", "printf '[%s]' "+word).Output()
		if err != nil || string(got) != "["+text+"]" || strings.Contains(word, "\n") {
			t.Errorf("%q became %s, which a shell reads as %q, %v", text, word, got, err)
		}
	}
}

func TestMarkdownShowsTextAsItIs(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{escape("<username>-che *a* [b](c) `d`"), "\\<username\\>-che \\*a\\* \\[b\\](c) \\`d\\`"},
		{escape("NODE__SELECTOR _a_"), `NODE__SELECTOR \_a\_`},
		{escape("a\n# b"), `a\\n# b`},
		{escapeAround("run `a_*` on *"), "run `a_*` on \\*"},
		{Code("a`b``"), "``` a`b`` ```"},
		{Code("a\nb"), "`a\\nb`"},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}
