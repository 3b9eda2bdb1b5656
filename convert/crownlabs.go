package convert

import "github.com/berth/berth/convert/internal/rules/crownlabs"

func (c Config) templateOptions() crownlabs.Options {
	return crownlabs.Options{Selector: c.TemplateSelector, Layout: crownlabs.Layout(c.CrownLabsLayout), Templates: c.Templates}
}
