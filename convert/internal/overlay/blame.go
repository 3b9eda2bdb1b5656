package overlay

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// blame moves a finding on a stand-in to the patch or variable that sets the value at fault.
func (res *resource) blame(f rule.Finding, d *deployment) rule.Finding {
	if f.Object.Wrapper != nil {
		return res.blameWrapper(f, d)
	}
	if res.steps == nil && !d.hasVariables() {
		return res.place(f, nil)
	}
	suspects := suspectsOf(f)
	f = res.place(f, suspects)
	if len(suspects) != 1 {
		return f
	}
	// A variable's value may itself be one of the parent's variables.
	for text := res.state.Get(suspects[0]...).Text(); d != nil && d.variables.usedIn(text) != ""; d = d.parent {
		at := substitutePath.Key(d.variables.usedIn(text))
		variable := d.object.place(rule.Finding{At: at, Line: d.object.source.Line(at)}, []manifest.Path{at})
		f.File, f.Line, text = variable.File, variable.Line, d.object.state.Get(at...).Text()
	}
	return f
}

// blameWrapper is blame for a wrapped object, whose patches are those of its wrapper.
func (res *resource) blameWrapper(f rule.Finding, d *deployment) rule.Finding {
	path, at := f.Object.PathInWrapper(), f.At
	f.Object, f.At = f.Object.Wrapper, path.Key(at...)
	f = res.blame(f, d)
	for _, source := range res.source.Wrapped() {
		if slices.Equal(source.PathInWrapper(), path) {
			f.Object, f.At = source, at
		}
	}
	return f
}

// place moves a finding to the source or, if one changes a suspect, to the last patch that does.
func (res *resource) place(f rule.Finding, suspects []manifest.Path) rule.Finding {
	f.Object, f.File = res.source, res.source.File
	for _, s := range res.steps {
		isSet := func(at manifest.Path) bool { return !s.before.Get(at...).Equal(s.after.Get(at...)) }
		if i := slices.IndexFunc(suspects, isSet); i >= 0 {
			line, writes := s.patch.lineIn(newSide, s.before, f.At)
			if !writes {
				line, _ = s.patch.lineIn(newSide, s.before, suspects[i])
			}
			f.File, f.Line = s.patch.home(), s.patch.homeLine(line)
		}
	}
	return f
}

// suspectsOf returns the values that a finding may be about: the labels that its
// advice names as KEY=VALUE, or else all that are or were in its field.
func suspectsOf(f rule.Finding) []manifest.Path {
	if len(f.At) < 2 {
		return nil
	}
	all := values(f.Object.Get(f.At), f.At)
	words := strings.FieldsFunc(f.Advice, func(r rune) bool { return strings.ContainsRune(" ,;()\n", r) })
	named := slices.DeleteFunc(slices.Clone(all), func(at manifest.Path) bool {
		return !slices.Contains(words, at[len(at)-1]+"="+f.Object.Get(at).Text())
	})
	switch {
	case len(named) > 0:
		return named
	case slices.Equal(all[0], f.At):
		return all
	}
	return append(all, f.At)
}
