package generators

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// The annotations from which the DevWorkspace Operator places a namespace's workspaces.
const (
	NodeSelectorAnnotation = "controller.devfile.io/node-selector"
	TolerationsAnnotation  = "controller.devfile.io/pod-tolerations"
)

const (
	userName     = "<username>"
	userID       = "<userid>"
	digestLength = 12
)

var nameGaps = regexp.MustCompile(`[^a-z0-9]+`)

// Workspaces holds the settings from which workspace namespaces are made.
type Workspaces struct {
	NodeSelector map[string]string
	Tolerations  []corev1.Toleration
	// NameTemplate names a user's namespace. The default is "<username>-che".
	NameTemplate string
	// UserLabels and UserAnnotations are further marks by which Che knows a
	// user's namespace. In an annotation's value "<username>" is filled in.
	UserLabels, UserAnnotations map[string]string
}

// Annotations returns the placement annotations with exactly the bytes that
// che-operator writes. An empty setting has no annotation.
func (w Workspaces) Annotations() (map[string]string, error) {
	if err := cmp.Or(ValidateNodeSelector(w.NodeSelector), ValidateTolerations(w.Tolerations)); err != nil {
		return nil, err
	}
	annotations := map[string]string{}
	put := func(key string, length int, value any) {
		if length > 0 {
			data, _ := json.Marshal(value) // strings and numbers always marshal
			annotations[key] = string(data)
		}
	}
	put(NodeSelectorAnnotation, len(w.NodeSelector), w.NodeSelector)
	put(TolerationsAnnotation, len(w.Tolerations), w.Tolerations)
	return annotations, nil
}

// Namespace returns a namespace with the placement annotations. Che does not
// manage it, so che-operator leaves them alone.
func (w Workspaces) Namespace(name string) (*corev1.Namespace, error) {
	if !isNamespaceName(name) {
		return nil, fmt.Errorf("%q is not a valid namespace name (up to 63 lower-case letters, digits and '-' that start and end with a letter or digit)", name)
	}
	annotations, err := w.Annotations()
	if err != nil {
		return nil, err
	}
	return &corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations},
	}, nil
}

// UserNamespace returns a pre-provisioned namespace that Che takes for the user's.
//
// asChe reports whether it has the name that Che would give it. Where Che would
// add a random suffix or the user's id, the name ends in a digest of the user name
// instead. Che still finds it by its marks, but a user who already has a namespace
// then has two.
func (w Workspaces) UserNamespace(user string) (ns *corev1.Namespace, asChe bool, err error) {
	template := cmp.Or(w.NameTemplate, userName+"-che")
	switch {
	case user == "" || user != strings.TrimSpace(user) || strings.ContainsFunc(user, unicode.IsControl):
		return nil, false, fmt.Errorf("%q is not a user name: it is empty, has white space around it or holds a control character", user)
	case !strings.Contains(template, userName) && !strings.Contains(template, userID):
		return nil, false, fmt.Errorf("the namespace template %q holds neither %s nor %s", template, userName, userID)
	}
	if err := ValidateNodeSelector(w.UserLabels); err != nil {
		return nil, false, err
	}
	name := strings.NewReplacer(userName, user, userID, user).Replace(template)
	if asChe = isNamespaceName(name) && !strings.Contains(template, userID); !asChe {
		name = stableName(name, user)
	}
	if ns, err = w.Namespace(name); err != nil {
		return nil, false, err
	}
	ns.Labels = map[string]string{"app.kubernetes.io/part-of": "che.eclipse.org", "app.kubernetes.io/component": "workspaces-namespace"}
	maps.Copy(ns.Labels, w.UserLabels)
	ns.Annotations["che.eclipse.org/username"] = user
	for key, value := range w.UserAnnotations {
		if err := validateLabelKey(strings.ToLower(key)); err != nil {
			return nil, false, err
		}
		ns.Annotations[key] = strings.ReplaceAll(value, userName, user)
	}
	return ns, asChe, nil
}

// isNamespaceName checks what is around the placeholders in name.
func isNamespaceName(name string) bool {
	return len(validation.IsDNS1123Label(placeholderPattern.ReplaceAllString(name, "x"))) == 0
}

// stableName tidies name as Che does. The digest keeps apart the users whose
// names are tidied to the same text, such as "a.b" and "A_B".
func stableName(name, user string) string {
	name = strings.Trim(nameGaps.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if strings.HasPrefix(name+"-", "kube-") {
		name = "che-" + name
	}
	name = strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength-digestLength-1)], "-")
	digest := sha256.Sum256([]byte(user))
	return fmt.Sprintf("%s-%x", cmp.Or(name, "che"), digest[:digestLength/2])
}
