package runbook

import (
	"slices"
	"strings"
)

const crownLabsTemplate = "Template.crownlabs.polito.it"

var crownLabs = system{
	rows: []row{{
		rules: []string{"template-selector", poolMove, modernize}, kind: crownLabsTemplate,
		method:  updateTogether("Apply the Templates"),
		paths:   []string{"spec.nodeSelector", "spec.environmentList[].nodeSelector"},
		effect:  "Only CrownLabs instances that are made from now on get the Template's selector. Running ones do not move or restart.",
		lasting: "Instances that were made meanwhile keep the selector that they got.",
	}},
	check: checkOtherTemplates,
}

// oldSelector returns the path that a Template's selector leaves for the other layout, if it does.
func (i item) oldSelector() []string {
	for _, f := range i.Fields {
		if i.kind() == crownLabsTemplate && f.Removed {
			return f.Path
		}
	}
	return nil
}

func (i item) movesLayout() bool { return i.oldSelector() != nil }

func checkOtherTemplates(s *step, templates []item) {
	moved := slices.DeleteFunc(templates, func(i item) bool { return !i.movesLayout() })
	if len(moved) == 0 {
		return
	}
	s.text += "\n\nIt fails if the cluster has other Templates whose selector the new CRD would drop. Export those, and add them to the input."
	field := ".spec.nodeSelector"
	if slices.ContainsFunc(moved[0].oldSelector(), isIndex) {
		field = ".spec.environmentList[*].nodeSelector"
	}
	s.run(`%s get %s --all-namespaces \`, kubectl, moved[0].resource())
	s.run(`  -o jsonpath='{range .items[*]}{.metadata.namespace}/{.metadata.name} {%s}{"\n"}{end}' > "$BACKUP/selectors"`, field)
	s.run(`if awk 'NF > 1 { print $1 }' "$BACKUP/selectors" | grep -vx \`)
	for _, i := range moved {
		pattern := i.qualified(i.Object.Name)
		if i.Object.Namespace == "" {
			pattern = ".*/" + pattern
		}
		s.run(`  -e %s \`, shellWord(pattern))
	}
	s.lines[len(s.lines)-1] = strings.TrimSuffix(s.lines[len(s.lines)-1], ` \`)
	s.run(`then fail "the Templates above are not in this plan, and would lose their selectors"; fi`)
}
