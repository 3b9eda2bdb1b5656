package storage

import (
	"errors"
	"fmt"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/generators"
)

var bindingMode = manifest.Path{"volumeBindingMode"}

// waitForConsumer makes c provision each volume where its pod was scheduled.
func (s *splitter) waitForConsumer(c *class) {
	if c.Get(bindingMode).Text() == string(storagev1.VolumeBindingWaitForFirstConsumer) {
		return
	}
	waiting, err := s.waiting(c)
	if err != nil {
		f := rule.Finding{
			Severity: rule.Error, Object: c.Object, At: topologies,
			Message: fmt.Sprintf("this class cannot wait for its consumer: %v", err), Advice: "correct that, and run berth again",
		}
		if refusal, ok := errors.AsType[*generators.ProvisioningError](err); ok {
			f.Advice = refusal.Advice
		}
		s.Report(f)
		return
	}
	f := rule.Finding{
		Severity: rule.Warning, Object: c.Object, At: bindingMode,
		Message: "berth sets volumeBindingMode to WaitForFirstConsumer, so each new volume is made where its pod runs",
		Advice:  "a cluster that has the class must delete and re-create it, and existing claims do not move; `berth runbook` plans both",
		Fix:     []manifest.Edit{manifest.Set(c.Object, bindingMode, storagev1.VolumeBindingWaitForFirstConsumer).After("provisioner")},
	}
	if len(waiting.Parameters) < len(c.Typed.Parameters) {
		f.Fix = append(f.Fix, manifest.Set(c.Object, topologies, waiting.AllowedTopologies))
		for _, e := range c.Get(parameters).Entries() {
			_, had := c.Typed.Parameters[e.Key]
			if _, kept := waiting.Parameters[e.Key]; had && !kept {
				f.Fix = append(f.Fix, manifest.Delete(c.Object, parameters.Key(e.Key)).Prune(nil).CommentsTo(topologies))
			}
		}
		f.Message += fmt.Sprintf("; the zones of its parameters (%s) move to allowedTopologies, where the scheduler sees them", list(c.zones))
	}
	if zone := c.StorageZone(); zone != "" {
		f.Message = "berth sets volumeBindingMode to WaitForFirstConsumer, but the class's parameters still put each volume in the storage zone " + zone
	}
	s.Report(f)
}

// waiting returns c as it would be if it waited, or why it then might not provision.
func (s *splitter) waiting(c *class) (*storagev1.StorageClass, error) {
	reported := s.scheduler.ReportedKeys(c.Class)
	waiting, err := generators.WaitingClass(c.Typed, reported)
	keysUnknown := reported == nil && c.Driver.TopologyKeys == nil
	if err != nil && keysUnknown && s.Key != "" {
		// With the flag, the user vouches that the driver reports its key.
		if vouched, err := generators.WaitingClass(c.Typed, []string{s.Key}); err == nil {
			return vouched, nil
		}
	}
	return waiting, err
}
