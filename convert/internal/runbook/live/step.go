package live

import "fmt"

// Step does for a plan what a shell cannot:
//
//	patch LIVE FROM TO [DEFAULTS]   gives the merge patch that makes an edit in a live object
//	object LIVE FROM TO [DEFAULTS]  gives the edited object, fit to be created
//	managers LIVE [PATCH]           says who manages live objects
func Step(name string, o []Object) (text []byte, err error) {
	required := map[string]int{"patch": 3, "object": 3, "managers": 1}[name]
	if required == 0 || len(o) < required || len(o) > required+1 {
		return nil, fmt.Errorf("there is no step %q with %d files; use the berth that made the plan", name, len(o))
	}
	if o = append(o, nil); name == "managers" {
		for _, sentence := range Managers(o[0], o[1]) {
			text = fmt.Appendln(text, sentence)
		}
		return text, nil
	}
	edited, err := Edit{From: o[1], To: o[2]}.Apply(o[0], o[3])
	switch {
	case err != nil:
		return nil, err
	case name == "patch":
		return Patch(o[0], edited)
	}
	return append(Encode(Fresh(edited)), '\n'), nil
}
