package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/generators"
)

func generateNamespaceCommand() *cli.Command {
	return &cli.Command{
		Name:      "namespace",
		Usage:     "print Namespaces whose annotations place their DevWorkspaces",
		ArgsUsage: "[NAME...]",
		Description: "Each NAME is a namespace that Che does not manage. Each --user is one that it does.\n\n" +
			"Examples:\n" +
			"  berth generate namespace team-a --node-selector pool=ide\n" +
			"  berth generate namespace --from checluster.yaml --user alice --user bob",
		Flags: []cli.Flag{
			nodeSelectorFlag("the `LABELS` of the nodes, as k=v,k=v"),
			&cli.StringSliceFlag{Name: "tolerations", Usage: "the tolerations, as a `JSON` array", KeepSpace: true},
			&cli.StringFlag{Name: "from", Usage: "take the placement and the name template from the CheCluster in `FILE`"},
			&cli.StringSliceFlag{Name: "user", Usage: "make the Che namespace of the user `NAME`", KeepSpace: true},
		},
		Action: generateNamespace,
	}
}

func generateNamespace(c *cli.Context) error {
	users := userNames(c.StringSlice("user"))
	if !c.Args().Present() && len(users) == 0 {
		return errors.New("no namespace to make; give a NAME or --user NAME")
	}
	w, err := workspaceSettings(c)
	if err != nil {
		return err
	}
	list := namespaceList{owners: map[string]string{}}
	for _, name := range c.Args().Slice() {
		ns, err := w.Namespace(name)
		if err != nil {
			return err
		}
		list.add(ns, "a NAME")
	}
	for _, user := range users {
		ns, asChe, err := w.UserNamespace(user)
		if err != nil {
			return err
		}
		if list.add(ns, fmt.Sprintf("user %q", user)) && !asChe {
			list.warn(fmt.Sprintf("Che would name the namespace of %q with a random suffix or the user's id, so berth chose %s", user, ns.Name),
				"Che finds it by its labels and annotation; leave it out if the user already has a namespace, or there will be two")
		}
	}
	if list.clash != nil {
		return list.clash
	}
	switch placed := len(w.NodeSelector)+len(w.Tolerations) > 0; {
	case placed && len(users) > 0 && !c.IsSet("from"):
		list.warn("che-operator replaces the placement annotations of a user's namespace with the CheCluster's values", "set the same values there, or use --from")
	case !placed && (c.Args().Present() || c.IsSet("node-selector") || c.IsSet("tolerations")):
		list.warn("there is no node selector and no toleration, so the namespaces get no placement annotation", "give --node-selector, --tolerations, or --from with a CheCluster that sets them")
	}
	return errors.Join(printFindings(c, list.warnings), printYAML(c.App.Writer, list.items...))
}

// userNames splits lists at commas, as the other flags do, but leaves whole a
// distinguished name such as "cn=al,dc=example".
func userNames(values []string) (users []string) {
	for _, value := range values {
		if strings.Contains(value, "=") {
			users = append(users, value)
			continue
		}
		for user := range strings.SplitSeq(value, ",") {
			users = append(users, strings.TrimSpace(user))
		}
	}
	return users
}

func workspaceSettings(c *cli.Context) (w generators.Workspaces, err error) {
	if c.IsSet("from") {
		if c.IsSet("node-selector") || c.IsSet("tolerations") {
			return w, errors.New("--from gives the whole placement; drop it, or drop --node-selector and --tolerations")
		}
		file, err := readOneFile(c, c.String("from"))
		if err != nil {
			return w, err
		}
		w, findings := convert.Workspaces(file)
		return w, printFindings(c, findings)
	}
	if w.NodeSelector, err = generators.ParseNodeSelector(nodeSelectorText(c)); err != nil {
		return w, fmt.Errorf("node-selector: %w", err)
	}
	for _, text := range c.StringSlice("tolerations") {
		tolerations, err := generators.ParseTolerations(text)
		if err != nil {
			return w, fmt.Errorf("tolerations: %w", err)
		}
		w.Tolerations = append(w.Tolerations, tolerations...)
	}
	return w, nil
}

// A namespaceList holds each namespace once.
type namespaceList struct {
	items    []metav1.PartialObjectMetadata // a Namespace would print an empty spec and status
	owners   map[string]string
	clash    error
	warnings []convert.Finding
}

// add reports whether ns is new.
func (l *namespaceList) add(ns *corev1.Namespace, owner string) bool {
	earlier, taken := l.owners[ns.Name]
	if !taken {
		l.owners[ns.Name] = owner
		l.items = append(l.items, metav1.PartialObjectMetadata{TypeMeta: ns.TypeMeta, ObjectMeta: ns.ObjectMeta})
	} else if earlier != owner {
		l.clash = fmt.Errorf("namespace %q is asked for twice, for %s and for %s; drop one", ns.Name, earlier, owner)
	}
	return !taken
}

func (l *namespaceList) warn(message, advice string) {
	l.warnings = append(l.warnings, convert.Finding{Rule: "namespace-annotations", Severity: convert.Warning, Message: message, Advice: advice})
}
