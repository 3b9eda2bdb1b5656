package generators

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	csitranslation "k8s.io/csi-translation-lib"
	"k8s.io/csi-translation-lib/plugins"
	"k8s.io/klog/v2"
)

// CSIClass returns the twin of an in-tree class, named as in "gp2-csi", which
// asks the CSI driver for what Kubernetes asks of it on behalf of class. It does
// not modify class. Like the copies of ZoneClasses, the twin is never the default.
func CSIClass(class *storagev1.StorageClass) (*storagev1.StorageClass, error) {
	translator := csitranslation.New()
	driver, err := translator.GetCSINameFromInTreeName(class.Provisioner)
	if err != nil {
		return nil, fmt.Errorf("no CSI driver takes the place of %s", class.Provisioner)
	}
	if len(zoneParameters(class)) > 1 {
		return nil, errors.New("it has more than one parameter that names zones; keep one")
	}
	class = class.DeepCopy()
	for _, name := range zoneParameters(class) { // the in-tree plugins allowed blanks, which the translation keeps
		class.Parameters[name] = strings.ReplaceAll(class.Parameters[name], " ", "")
	}
	twin, err := translator.TranslateInTreeStorageClassToCSI(klog.Logger{}, class.Provisioner, class)
	if err != nil {
		return nil, err
	}
	if driver == plugins.VSphereDriverName {
		if err := makeNative(twin, class); err != nil {
			return nil, err
		}
	}
	twin.TypeMeta = classType
	twin.ObjectMeta = metav1.ObjectMeta{Name: class.Name + "-csi", Labels: twin.Labels, Annotations: without(twin.Annotations, isOwnAnnotation)}
	twin.Provisioner = driver
	if problems := validation.IsDNS1123Subdomain(twin.Name); problems != nil {
		return nil, fmt.Errorf("%q is not a valid name for its twin: %s", twin.Name, problems[0])
	}
	return twin, nil
}

// makeNative takes off what vSphere's driver accepts only from the translation.
// Its own volumes are always thin.
func makeNative(twin, class *storagev1.StorageClass) error {
	for _, name := range slices.Sorted(maps.Keys(class.Parameters)) {
		isThin := strings.EqualFold(name, "diskformat") && class.Parameters[name] == "thin"
		if !isThin && !strings.EqualFold(name, "fstype") && !strings.EqualFold(name, "storagepolicyname") {
			return fmt.Errorf("%s has no parameter like %s; put that in a storage policy, or use datastoreurl", plugins.VSphereDriverName, name)
		}
	}
	twin.Parameters = without(twin.Parameters, func(name string) bool { return name == "csimigration" || strings.HasSuffix(name, "-migrationparam") })
	return nil
}
