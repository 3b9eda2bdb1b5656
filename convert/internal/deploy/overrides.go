package deploy

import (
	"cmp"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/trace"
)

// This file has the places in which a release can override what it shares with others.

// Original returns the release as it is before the fixes.
func (rel *Release) Original() *Release { return cmp.Or(rel.Before, rel) }

// Folders returns the outermost kustomizations of the release that are in a file. It has several if its deployer takes all of a folder.
func (rel *Release) Folders() (folders []*trace.Kustomization) {
	switch k := rel.Recipe.Kustomization; {
	case k == nil:
	case k.Overlay == nil || k.Base != nil:
		return []*trace.Kustomization{cmp.Or(k.Base, k)}
	default:
		for _, ref := range k.Resources {
			if ref.Inner != nil {
				folders = append(folders, ref.Inner)
			}
		}
	}
	return folders
}

// Patches returns the list of patches of its deployer, which may have none yet.
func (rel *Release) Patches() (render.Slot, bool) {
	if rel.Deployer == nil || rel.Recipe.Kustomization == nil || rel.Recipe.AsWritten {
		return render.Slot{}, false
	}
	return rel.Deployer.slot(kindOf(rel.Deployer.Object.Kind).patches)
}

// InlineValues returns the map of values in its deployer, which may have none yet.
func (rel *Release) InlineValues() (render.Slot, bool) {
	if rel.Deployer == nil || rel.Recipe.Chart == nil {
		return render.Slot{}, false
	}
	// Argo CD would drop its text of values for the map.
	if d := rel.Deployer; d.Object.Get(d.at.Key("helm", "values")).IsSet() {
		return render.Slot{}, false
	}
	return rel.Deployer.slot(kindOf(rel.Deployer.Object.Kind).values)
}

func (d *Deployer) slot(at manifest.Path) (render.Slot, bool) {
	// A hub that deploys to the clusters need not be one of them, so nothing would take an edit on to the source.
	if d.in != nil && d.in.Cluster == nil && d.in.Source(d.Object) != nil {
		return slotIn(nil, d.Source, d.at.Key(at...)), at != nil
	}
	return slotIn(d.in, d.Object, d.at.Key(at...)), at != nil
}

func slotIn(in *Release, o *manifest.Object, at manifest.Path) render.Slot {
	if in == nil {
		return render.Slot{Object: o, At: at}
	}
	return render.Slot{Release: &in.Release, Object: o, At: at}
}
